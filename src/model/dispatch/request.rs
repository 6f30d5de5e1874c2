//! One request for work, and what the worker does about the reply.

use super::appetite::Appetite;
use super::feeder::feed;
use super::lanes::Lane;
use super::matching::{Offer, best_task};
use super::{Demand, Obstacle};
use crate::kernel::Time;
use crate::model::engine::{prefetch_queue, run_agenda};
use crate::model::workers::report_all;
use crate::model::{Decided, Happening, Notice, Policy, WorkerId, World};

pub(super) fn serve(policy: &mut impl Policy, id: WorkerId, offer: Offer) -> Decided<()> {
    let scripted = policy.request(id)?;
    let mut request = Appetite::new(policy.world_mut(), id, scripted);
    let (mut sent, mut allowed) = (0, 0);
    let is_asking = !request.is_met(&policy.world().workers[id]);
    let is_calling = is_asking || scripted.is_some_and(|it| it.only_reports);
    if is_calling && policy.world().is_server_up() {
        hear_call(policy, id)?;
    }
    if is_asking && policy.world().is_server_up() {
        allowed = allowance(policy, id)?;
        feed(policy, request.workload)?;
        let world = policy.world_mut();
        world.fill_cache(request.workload);
        // Scripts that heard of the request may have sent it work themselves.
        if allowed > 0 && world.queue.cached().len() > 0 && !request.is_met(&world.workers[id]) {
            sent = send_tasks(policy, id, &mut request, allowed, offer)?;
        }
    }
    let world = policy.world_mut();
    world.end_attribution();
    world.queue.scan_start = None;
    if is_calling {
        world.agenda.notify(Notice::Reply(id));
    }
    if is_asking && sent == 0 {
        world.note_empty_reply(id, allowed, offer);
    }

    let worker = &mut world.workers[id];
    let (is_met, is_free) = (request.is_met(worker), worker.free_cores() > 0);
    if is_met && (!is_free || sent > 0) {
        world.dispatch.set_demand(worker, if is_free { Demand::Ready } else { Demand::Satisfied });
        return Ok(());
    }
    let scripted_delay = policy.retry_after(id)?;
    let world = policy.world_mut();
    let delay = scripted_delay.or_else(|| world.dispatch.draw_retry(world.workers.membership(id)));
    let (now, is_server_up, worker) = (world.now(), world.is_server_up(), &mut world.workers[id]);
    let demand = if let Some(delay) = delay {
        let at = now + delay.max(Time::TICK);
        if !is_server_up {
            worker.unreported.put_off_until(at);
        }
        Demand::Polling(at)
    } else if is_asking && !is_server_up {
        Demand::Polling(world.dispatch.server_back())
    } else if sent == allowed && sent > 0 && worker.cores_claimed == 0 {
        // Scripts have already ended every task that the worker was just sent. A refused worker asks again
        // only when one of its tasks changes state, which would now never happen, so it asks again at once.
        Demand::Ready
    } else if sent == allowed {
        Demand::Refused
    } else {
        world.wait(id, &request);
        return Ok(());
    };
    world.dispatch.set_demand(worker, demand);
    Ok(())
}

/// Takes the worker's reports, and tells the scheduler of its call.
fn hear_call(policy: &mut impl Policy, id: WorkerId) -> Decided<()> {
    report_all(policy, id)?;
    if policy.world().dispatch.hears_requests {
        policy.hear_request(id)?;
        run_agenda(policy)?;
    }
    Ok(())
}

/// The most tasks that the worker may have.
fn allowance(policy: &mut impl Policy, id: WorkerId) -> Decided<u32> {
    let allowed = if policy.admit(id)? { policy.allowance(id)? } else { 0 };
    if allowed == 0 {
        policy.world_mut().note_worker(Happening::Refused, id);
    }
    Ok(allowed)
}

/// Returns how many it sent, and leaves in `request` what is still wanted.
fn send_tasks(
    policy: &mut impl Policy,
    id: WorkerId,
    request: &mut Appetite,
    allowed: u32,
    offer: Offer,
) -> Decided<u32> {
    let mut sent = 0;
    loop {
        let mut best =
            best_task(policy, id, |world, workload| request.wants_now(world, id, workload), offer)?;
        if best.is_none() && policy.world().has_resources() {
            let only_later =
                |world: &World, it| !request.wants_now(world, id, it) && request.wants_later(world, id, it);
            best = best_task(policy, id, only_later, offer)?;
        }
        let world = policy.world_mut();
        world.end_attribution();
        let Some(task) = best else { break };
        // A task too wide for the free cores is left for a worker that has room now. The first task of a
        // request is taken even so, or narrow tasks could keep a wide one waiting for ever.
        let is_extra = request.only_fills_cores() && (sent > 0 || offer == Offer::Fresh);
        if is_extra
            && world.workunits[world.tasks[task].workunit].settings.cores > world.workers[id].free_cores()
        {
            world.dispatch.declines.passed_over.extend((offer == Offer::Fresh).then_some(task));
            break;
        }
        request.take(world, task, id);
        world.queue.scan_past(task);
        world.send(task, id);
        prefetch_queue(policy, task);
        run_agenda(policy)?;
        sent += 1;
        if sent == allowed || request.is_met(&policy.world().workers[id]) {
            break;
        }
        policy.world_mut().fill_cache(request.workload);
    }
    Ok(sent)
}

impl World {
    fn note_empty_reply(&mut self, id: WorkerId, allowed: u32, offer: Offer) {
        if !self.is_server_up() {
            return self.note_worker(Happening::NoServer, id);
        }
        let (abilities, is_empty) = (self.abilities(id), self.workers[id].cores_claimed == 0);
        let is_wanted = |&lane: &Lane| {
            !matches!(
                abilities.lack_for_lane(&self.workers, lane),
                Some(Obstacle::OtherWorkload | Obstacle::TooFewResources)
            )
        };
        self.workers[id].starving =
            is_empty && (allowed == 0 || self.queue.cached().occupied().iter().any(is_wanted));
        self.workers[id].empty_replies += 1;
        if allowed > 0 && offer == Offer::All {
            self.note_worker(Happening::NoWork, id);
        }
    }

    /// Puts the worker on the waiting list, where it is offered no task that it lacks the resources to take.
    fn wait(&mut self, id: WorkerId, request: &Appetite) {
        let is_wanted =
            |it| self.runs(id, it) && (request.wants_now(self, id, it) || request.wants_later(self, id, it));
        let wanted = self.has_resources().then(|| (0..self.spec.workloads.len()).map(is_wanted).collect());
        self.dispatch.wait(id, &mut self.workers[id], wanted);
    }
}
