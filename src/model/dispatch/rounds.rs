//! Handing out work at the end of an instant: first to the waiting workers, longest idle first, then to those
//! that have just asked, and last through `plan`.

use super::Demand;
use super::declines::FreshSorts;
use super::feeder::feed;
use super::matching::Offer;
use super::request::serve;
use crate::model::engine::run_agenda;
use crate::model::network::upload;
use crate::model::workers::start_tasks;
use crate::model::{Activity, Decided, Policy, WorkerId, World};

/// Performs the next step of dispatch. Returns false if there was nothing left to do.
pub(in crate::model) fn dispatch(policy: &mut impl Policy) -> Decided<bool> {
    feed(policy, None)?;
    let world = policy.world_mut();
    world.fill_cache(None);
    if world.queue.fresh().len() > 0 {
        offer_fresh_tasks(policy)?;
    } else if let Some(worker) = world.dispatch.turns.pop_front() {
        take_turn(policy, worker)?;
    } else if world.take_plan_due() && world.is_server_up() {
        policy.plan()?;
    } else {
        return Ok(false);
    }
    run_agenda(policy)?;
    Ok(true)
}

fn offer_fresh_tasks(policy: &mut impl Policy) -> Decided<()> {
    let (mut last_served, mut sorts) = (None, None::<FreshSorts>);
    loop {
        let World { queue, dispatch, workers, .. } = policy.world_mut();
        // If a new task was queued during this loop, start again from the head of the waiting list.
        if queue.take_fresh_grew() {
            (last_served, sorts) = (None, None);
        }
        let lanes = queue.fresh().occupied().iter();
        let Some((position, id)) =
            lanes.filter_map(|&lane| dispatch.waiting.next_taker(lane, last_served)).min()
        else {
            queue.clear_fresh();
            return Ok(());
        };
        last_served = Some(position);
        let offer = if std::mem::take(&mut workers[id].reconsider) { Offer::All } else { Offer::Fresh };
        dispatch.declines.passed_over.clear();
        serve(policy, id, offer)?;
        run_agenda(policy)?;
        let world = policy.world_mut();
        match world.workers[id].demand {
            Demand::Waiting(ticket) if ticket.position() == position && !world.queue.fresh_grew() => {
                last_served = Some(sorts.get_or_insert_default().skip(policy, (position, id)));
            }
            Demand::Waiting(_) => {}
            _ => world.give_turn(id),
        }
    }
}

/// Lets a worker start its tasks and ask for more.
fn take_turn(policy: &mut impl Policy, id: WorkerId) -> Decided<()> {
    let world = policy.world_mut();
    if world.workers[id].activity == Activity::Idle {
        upload(policy, id)?;
        start_tasks(policy, id)?;
        let world = policy.world_mut();
        if world.wants_work(id) {
            if world.dispatch.is_pushed(&world.workers[id]) {
                world.await_plan(id);
            } else {
                serve(policy, id, Offer::All)?;
                run_agenda(policy)?;
                start_tasks(policy, id)?;
            }
        }
    } else if world.workers[id].leaves <= world.now() {
        world.lose_tasks(id);
    }
    policy.world_mut().end_turn(id);
    Ok(())
}

impl World {
    fn take_plan_due(&mut self) -> bool {
        self.dispatch.is_any_pushed
            && (std::mem::take(&mut self.dispatch.is_plan_due) | self.queue.take_cache_grew())
    }

    /// Whether an idle worker asks now.
    fn wants_work(&mut self, id: WorkerId) -> bool {
        let (now, has_resources, worker) = (self.now(), self.has_resources(), &mut self.workers[id]);
        let reconsider = std::mem::take(&mut worker.reconsider);
        match worker.demand {
            Demand::Ready => true,
            Demand::Polling(at) => at <= now,
            // A request that can bring nothing is made only to carry reports, for `on_request`, or to wait
            // for the work that freed resources allow.
            Demand::Waiting(_) => {
                reconsider
                    && (self.queue.cached().len() > 0
                        || !worker.unreported.is_empty()
                        || self.dispatch.hears_requests
                        || has_resources)
            }
            Demand::Refused | Demand::Satisfied => false,
        }
    }

    fn await_plan(&mut self, id: WorkerId) {
        let worker = &mut self.workers[id];
        if worker.demand == Demand::Ready {
            self.dispatch.wait_if_free(id, worker);
            self.dispatch.is_plan_due |= worker.has_room();
        }
    }

    /// A worker that wants to ask again gets another turn.
    fn end_turn(&mut self, id: WorkerId) {
        let worker = &mut self.workers[id];
        if worker.demand == Demand::Ready && worker.activity == Activity::Idle {
            self.dispatch.turns.push_back(id);
        } else {
            worker.has_turn = false;
            self.set_alarm(id);
        }
    }
}
