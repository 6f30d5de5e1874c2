//! Handing out work at the end of an instant: first to the workers in line, longest idle first,
//! then to those that have just asked, and last through `plan`.

use super::agenda::work_off_agenda;
use super::unsent::{Lane, Rank, Unsent};
use super::worker::Demand;
use super::*;
use crate::kernel::Time;

/// A shorter walk than this costs less than keeping a bookmark.
const WORTH_A_BOOKMARK: u32 = 16;

/// Which tasks a request is matched against.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Offer {
    All,
    /// A worker in line has already passed over the rest.
    Fresh,
}

#[derive(Clone, Copy)]
struct Candidate {
    rank: Rank,
    score: Option<f64>,
    task: TaskId,
}

impl Candidate {
    fn beats(&self, other: &Candidate) -> bool {
        if self.rank.tier() == other.rank.tier() && self.score != other.score {
            self.score > other.score
        } else {
            self.rank < other.rank
        }
    }

    /// Whether no task from this rank on can beat it.
    fn ends_search_at(&self, rank: Rank) -> bool {
        if self.score.is_some() { rank.tier() > self.rank.tier() } else { rank > self.rank }
    }
}

impl World {
    /// The first workers in line, longest idle first. If any group is pushed, only those of such groups.
    pub fn idle_workers(&self, limit: usize) -> Vec<WorkerId> {
        let groups = (0..self.groups.len()).filter(|&group| self.groups[group].pushed == self.pushing);
        let mut line: Vec<_> =
            groups.flat_map(|group| self.lines.line(group, None).after(None).take(limit)).collect();
        line.sort();
        line.into_iter().take(limit).map(|(_, worker)| worker).collect()
    }

    #[inline(always)]
    pub(super) fn is_pushed(&self, worker: WorkerId) -> bool {
        self.pushing && self.groups[self.workers[worker].group as usize].pushed
    }

    #[inline(always)]
    pub(super) fn set_demand(&mut self, id: WorkerId, demand: Demand) {
        let worker = &mut self.workers[id];
        if let Demand::Waiting(ticket) = std::mem::replace(&mut worker.demand, demand) {
            self.lines.leave(ticket, worker, self.groups[worker.group as usize].pushed);
        }
    }

    pub(super) fn join_line_if_free(&mut self, id: WorkerId) {
        if self.workers[id].free_cores() > 0 {
            self.join_line(id);
        }
    }

    /// A worker that is in line already keeps its place.
    fn join_line(&mut self, id: WorkerId) {
        let worker = &mut self.workers[id];
        if !matches!(worker.demand, Demand::Waiting(_)) {
            worker.demand =
                Demand::Waiting(self.lines.join(id, worker, self.groups[worker.group as usize].pushed));
        }
    }

    #[inline(always)]
    fn note_empty_reply(&mut self, id: WorkerId, allowed: u32, offer: Offer) {
        let (up, worker) = (self.is_server_up(), &mut self.workers[id]);
        if !up {
            return self.note(Happening::NoServer, Some(id), None, None);
        }
        worker.empty_replies += 1;
        let wanted =
            |lane: &Lane| self.spec.workers[worker.group as usize].runs.get(lane.workload) != Some(&0.0);
        worker.starving =
            worker.cores_claimed == 0 && (allowed == 0 || self.unsent.occupied().iter().any(wanted));
        if allowed > 0 && offer == Offer::All {
            self.note(Happening::NoWork, Some(id), None, None);
        }
    }

    #[inline(always)]
    fn is_met(&self, amount: Amount, worker: WorkerId) -> bool {
        match amount {
            Amount::Tasks(left) => left == 0,
            Amount::Seconds(0) => self.workers[worker].free_cores() == 0,
            Amount::Seconds(_) => false,
        }
    }

    /// What is left of a request once this task is sent.
    #[inline(always)]
    fn less(&self, amount: Amount, task: TaskId, worker: WorkerId) -> Amount {
        match amount {
            Amount::Seconds(0) => amount,
            Amount::Tasks(left) => Amount::Tasks(left - 1),
            Amount::Seconds(left) => {
                let workunit = &self.workunits[self.tasks[task].workunit];
                let seconds = self.expected_seconds(workunit, worker) * f64::from(workunit.settings.cores);
                Amount::Seconds(left.saturating_sub(seconds.ceil().max(1.0) as u32))
            }
        }
    }

    /// The rank up to which a lane holds only workunits that the worker has had, or that are too wide for it.
    #[inline(never)]
    fn skip_had(&mut self, worker: WorkerId, lane: Lane, best: Option<Candidate>) -> Option<Rank> {
        let mut after = self.unsent.bookmarks.get(worker, lane).map(Rank::previous);
        let mut walked = 0;
        while let Some((rank, task)) = self.unsent.next(lane, after) {
            let workunit = &self.workunits[self.tasks[task].workunit];
            let had = workunit.settings.cores > self.workers[worker].cores
                || (workunit.first_tasks() > 1 && self.rules_out(workunit, worker));
            if !had || best.is_some_and(|best| best.ends_search_at(rank)) {
                break;
            }
            (after, walked) = (Some(rank), walked + 1);
        }
        if let Some(last) = after.filter(|_| walked >= WORTH_A_BOOKMARK) {
            self.unsent.bookmarks.set(worker, lane, last.next());
        }
        after
    }

    fn on_offer(&self, offer: Offer) -> &Unsent {
        if offer == Offer::All { &self.unsent } else { &self.fresh }
    }
}

/// Does the next piece of handing out, and says whether there was one.
#[inline(always)]
pub(super) fn dispatch(run: &mut impl Policy) -> Decided<bool> {
    run.fill_cache();
    if run.fresh.len() > 0 {
        offer_fresh_tasks(run)?;
    } else if let Some(worker) = run.stirred.pop_front() {
        attend(run, worker)?;
    } else if run.pushing && std::mem::take(&mut run.plan_due) && run.is_server_up() {
        run.plan()?;
    } else {
        return Ok(false);
    }
    work_off_agenda(run)?;
    Ok(true)
}

#[inline(never)]
fn offer_fresh_tasks(run: &mut impl Policy) -> Decided<()> {
    let mut served = 0;
    loop {
        if std::mem::take(&mut run.fresh_grew) {
            served = 0;
        }
        let world = &**run;
        let takers = |lane: Lane| {
            let takes = move |&group: &usize| {
                !world.groups[group].pushed && world.speedup(group, lane.workload) > 0.0
            };
            (0..world.groups.len()).filter(takes).map(move |group| (group, lane.class))
        };
        let lines = run.fresh.occupied().iter().copied().flat_map(takers);
        let Some((ticket, worker)) =
            lines.filter_map(|(group, class)| run.lines.line(group, class).next(Some(served))).min()
        else {
            run.fresh.clear();
            return Ok(());
        };
        served = ticket;
        let offer =
            if std::mem::take(&mut run.workers[worker].reconsider) { Offer::All } else { Offer::Fresh };
        serve(run, worker, offer)?;
        if !matches!(run.workers[worker].demand, Demand::Waiting(_)) {
            run.stir(worker);
        }
    }
}

/// Lets a stirred worker start its tasks and ask for more.
#[inline(always)]
fn attend(run: &mut impl Policy, id: WorkerId) -> Decided<()> {
    if run.workers[id].activity == Activity::Idle {
        network::upload(run, id)?;
        compute::start_tasks(run, id)?;
        let reconsider = std::mem::take(&mut run.workers[id].reconsider);
        let asks = match run.workers[id].demand {
            Demand::Ready => true,
            Demand::Polling(at) => at <= run.now(),
            // A request that can bring nothing is made only to carry reports, or for `on_request`.
            Demand::Waiting(_) => {
                reconsider
                    && (run.unsent.len() > 0 || !run.workers[id].unreported.is_empty() || run.heard.request)
            }
            Demand::Refused | Demand::Satisfied => false,
        };
        if asks && run.is_pushed(id) {
            if run.workers[id].demand == Demand::Ready {
                run.workers[id].demand = Demand::Satisfied;
                run.join_line_if_free(id);
                let has_room = run.workers[id].free_cores() > 0;
                run.plan_due |= has_room;
            }
        } else if asks {
            serve(run, id, Offer::All)?;
            compute::start_tasks(run, id)?;
        }
    }
    if run.workers[id].leaves <= run.now() {
        run.desert(id);
    }
    let worker = &mut run.workers[id];
    worker.stirred = false;
    if worker.activity == Activity::Idle && worker.demand == Demand::Ready {
        run.stir(id);
    } else {
        run.set_alarm(id);
    }
    Ok(())
}

/// One request, and what the worker does about the reply.
fn serve(run: &mut impl Policy, id: WorkerId, offer: Offer) -> Decided<()> {
    let mut request = run.request(id)?;
    let (mut sent, mut allowed) = (0, 0);
    let asking = !run.is_met(request.amount, id);
    if asking && run.is_server_up() {
        allowed = open_request(run, id)?;
        while sent < allowed && !run.is_met(request.amount, id) {
            run.fill_cache();
            if run.unsent.len() == 0 {
                break;
            }
            let best = best_task(run, id, request.workload, offer)?;
            run.end_attribution();
            let Some(task) = best else { break };
            request.amount = run.less(request.amount, task, id);
            run.send(task, id);
            preview::preview_lane(run, task);
            work_off_agenda(run)?;
            sent += 1;
        }
    }
    run.end_attribution();
    if asking && sent == 0 {
        run.note_empty_reply(id, allowed, offer);
    }

    let (met, free) = (run.is_met(request.amount, id), run.workers[id].free_cores() > 0);
    if met && !free {
        run.set_demand(id, Demand::Satisfied);
    } else if met && sent > 0 {
        run.set_demand(id, Demand::Ready);
    } else if let Some(delay) = retry_delay(run, id)? {
        let at = run.now() + delay;
        run.set_demand(id, Demand::Polling(at));
        if !run.is_server_up() {
            run.workers[id].unreported.put_off_until(at);
        }
    } else if asking && !run.is_server_up() {
        let back = run.server_back;
        run.set_demand(id, Demand::Polling(back));
    } else if sent == allowed && sent > 0 && run.workers[id].cores_claimed == 0 {
        // Scripts have already ended all that it was sent, so nothing else would change its record.
        run.set_demand(id, Demand::Ready);
    } else if sent == allowed {
        run.set_demand(id, Demand::Refused);
    } else {
        run.join_line(id);
    }
    Ok(())
}

/// Takes the worker's reports, and returns the most tasks that it may have.
#[inline(always)]
fn open_request(run: &mut impl Policy, id: WorkerId) -> Decided<u32> {
    client::report_all(run, id)?;
    run.notify(Notice::Request(id));
    work_off_agenda(run)?;
    let allowed = if run.admit(id)? { run.allowance(id)? } else { 0 };
    if allowed == 0 {
        run.note(Happening::Refused, Some(id), None, None);
    }
    Ok(allowed)
}

fn retry_delay(run: &mut impl Policy, id: WorkerId) -> Decided<Option<Time>> {
    let delay = run.retry_after(id)?.or_else(|| {
        let (group, member) = run.membership(id);
        let World { spec, groups, .. } = &mut **run;
        let retry = spec.workers[group].retry.as_ref()?;
        Some(Time::from_seconds(retry.draw(&mut groups[group].retry[member])))
    });
    Ok(delay.map(|delay| delay.max(Time::TICK)))
}

/// The task of highest priority, then score, then age, among those that the worker may have.
fn best_task(
    run: &mut impl Policy,
    worker: WorkerId,
    only: Option<usize>,
    offer: Offer,
) -> Decided<Option<TaskId>> {
    let mut best: Option<Candidate> = None;
    for workload in only.map_or(0..run.spec.workloads.len(), |only| only..only + 1) {
        if run.speedup(run.workers[worker].group as usize, workload) == 0.0 {
            continue;
        }
        for class in [None, Some(run.workers[worker].class)] {
            let (lane, mut after) = (Lane { workload, class }, None);
            while let Some((rank, task)) = run.on_offer(offer).next(lane, after) {
                if best.is_some_and(|best| best.ends_search_at(rank)) {
                    break;
                }
                let is_first = after.replace(rank).is_none();
                let workunit = &run.workunits[run.tasks[task].workunit];
                if workunit.settings.cores > run.workers[worker].cores || run.rules_out(workunit, worker) {
                    if is_first && offer == Offer::All {
                        after = after.max(run.skip_had(worker, lane, best));
                    }
                    continue;
                }
                run.passing_over = false;
                if !run.accept(worker, task)? {
                    run.note(Happening::Refused, Some(worker), None, Some(task));
                    if run.passing_over {
                        after = Some(rank.last_of_tier());
                    }
                    continue;
                }
                let candidate = Candidate { rank, score: run.score(worker, task)?, task };
                best = best.filter(|best| best.beats(&candidate)).or(Some(candidate));
                if candidate.score.is_none() {
                    break;
                }
            }
        }
    }
    Ok(best.map(|best| best.task))
}
