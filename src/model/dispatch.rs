//! Handing out work at the end of an instant: first to the workers in line, longest idle first,
//! then to those that have just asked, and last through `plan`.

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
            groups.flat_map(|group| self.lines.after(group, None, 0).take(limit)).collect();
        line.sort();
        line.into_iter().take(limit).map(|(_, worker)| worker).collect()
    }

    #[inline]
    pub(super) fn is_pushed(&self, worker: WorkerId) -> bool {
        self.pushing && self.groups[self.workers[worker].group as usize].pushed
    }

    /// Does the next piece of handing out, and says whether there was one.
    pub(super) fn dispatch(self: &mut Box<Self>, policy: &mut impl Policy) -> Decided<bool> {
        self.fill_cache();
        if self.fresh.len() > 0 {
            self.offer_fresh_tasks(policy)?;
        } else if let Some(worker) = self.stirred.pop_front() {
            self.attend(policy, worker)?;
        } else if self.pushing && std::mem::take(&mut self.plan_due) && self.is_server_up() {
            policy.plan(self)?;
        } else {
            return Ok(false);
        }
        self.work_off_agenda(policy)?;
        Ok(true)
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

    fn offer_fresh_tasks(self: &mut Box<Self>, policy: &mut impl Policy) -> Decided<()> {
        let mut served = 0;
        loop {
            if std::mem::take(&mut self.fresh_grew) {
                served = 0;
            }
            let world = &**self;
            let takers = |lane: Lane| {
                let takes = move |&group: &usize| {
                    !world.groups[group].pushed && world.speedup(group, lane.workload) > 0.0
                };
                (0..world.groups.len()).filter(takes).map(move |group| (group, lane.class))
            };
            let lines = self.fresh.occupied().iter().copied().flat_map(takers);
            let Some((ticket, worker)) =
                lines.filter_map(|(group, class)| self.lines.after(group, class, served).next()).min()
            else {
                self.fresh.clear();
                return Ok(());
            };
            served = ticket;
            let offer =
                if std::mem::take(&mut self.workers[worker].reconsider) { Offer::All } else { Offer::Fresh };
            self.serve(policy, worker, offer)?;
            if !matches!(self.workers[worker].demand, Demand::Waiting(_)) {
                self.stir(worker);
            }
        }
    }

    /// Lets a stirred worker start its tasks and ask for more.
    fn attend(self: &mut Box<Self>, policy: &mut impl Policy, id: WorkerId) -> Decided<()> {
        if self.workers[id].activity == Activity::Idle {
            self.upload(policy, id)?;
            self.start_tasks(policy, id)?;
            let reconsider = std::mem::take(&mut self.workers[id].reconsider);
            let asks = match self.workers[id].demand {
                Demand::Ready => true,
                Demand::Polling(at) => at <= self.now(),
                // A request that can bring nothing is made only to carry reports, or for `on_request`.
                Demand::Waiting(_) => {
                    reconsider
                        && (self.unsent.len() > 0
                            || !self.workers[id].finished.is_empty()
                            || self.heard.request)
                }
                Demand::Refused | Demand::Satisfied => false,
            };
            if asks && self.is_pushed(id) {
                if self.workers[id].demand == Demand::Ready {
                    self.workers[id].demand = Demand::Satisfied;
                    self.join_line_if_free(id);
                    self.plan_due |= self.workers[id].free_cores() > 0;
                }
            } else if asks {
                self.serve(policy, id, Offer::All)?;
                self.start_tasks(policy, id)?;
            }
        }
        if self.workers[id].leaves <= self.now() {
            self.desert(id);
        }
        let worker = &mut self.workers[id];
        worker.stirred = false;
        if worker.activity == Activity::Idle && worker.demand == Demand::Ready {
            self.stir(id);
        } else {
            self.set_alarm(id);
        }
        Ok(())
    }

    /// One request, and what the worker does about the reply.
    fn serve(self: &mut Box<Self>, policy: &mut impl Policy, id: WorkerId, offer: Offer) -> Decided<()> {
        let mut request = policy.request(self, id)?;
        let (mut sent, mut allowed) = (0, 0);
        let asking = !self.is_met(request.amount, id);
        if asking && self.is_server_up() {
            allowed = self.open_request(policy, id)?;
            while sent < allowed && !self.is_met(request.amount, id) {
                self.fill_cache();
                if self.unsent.len() == 0 {
                    break;
                }
                let best = self.best_task(policy, id, request.workload, offer)?;
                self.end_attribution();
                let Some(task) = best else { break };
                request.amount = self.less(request.amount, task, id);
                self.send(task, id);
                self.work_off_agenda(policy)?;
                sent += 1;
            }
        }
        self.end_attribution();
        if asking && sent == 0 {
            self.note_empty_reply(id, allowed, offer);
        }

        let (met, free) = (self.is_met(request.amount, id), self.workers[id].free_cores() > 0);
        if met && !free {
            self.set_demand(id, Demand::Satisfied);
        } else if met && sent > 0 {
            self.set_demand(id, Demand::Ready);
        } else if let Some(delay) = self.retry_delay(policy, id)? {
            let at = self.now() + delay;
            self.set_demand(id, Demand::Polling(at));
            if !self.is_server_up() && !self.workers[id].finished.is_empty() {
                self.workers[id].report_at = self.workers[id].report_at.max(at);
            }
        } else if asking && !self.is_server_up() {
            self.set_demand(id, Demand::Polling(self.server_back));
        } else if sent == allowed && sent > 0 && self.workers[id].cores_claimed == 0 {
            // Scripts have already ended all that it was sent, so nothing else would change its record.
            self.set_demand(id, Demand::Ready);
        } else if sent == allowed {
            self.set_demand(id, Demand::Refused);
        } else {
            self.join_line(id);
        }
        Ok(())
    }

    /// Takes the worker's reports, and returns the most tasks that it may have.
    #[inline]
    fn open_request(self: &mut Box<Self>, policy: &mut impl Policy, id: WorkerId) -> Decided<u32> {
        self.report_all(policy, id)?;
        self.notify(Notice::Request(id));
        self.work_off_agenda(policy)?;
        let allowed = if policy.admit(self, id)? { policy.allowance(self, id)? } else { 0 };
        if allowed == 0 {
            self.note(Happening::Refused, Some(id), None, None);
        }
        Ok(allowed)
    }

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

    #[inline]
    fn is_met(&self, amount: Amount, worker: WorkerId) -> bool {
        match amount {
            Amount::Tasks(left) => left == 0,
            Amount::Seconds(0) => self.workers[worker].free_cores() == 0,
            Amount::Seconds(_) => false,
        }
    }

    /// What is left of a request once this task is sent.
    #[inline]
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

    fn retry_delay(self: &mut Box<Self>, policy: &mut impl Policy, id: WorkerId) -> Decided<Option<Time>> {
        let delay = policy.retry_after(self, id)?.or_else(|| {
            let (group, member) = self.membership(id);
            let World { spec, groups, .. } = &mut **self;
            let retry = spec.workers[group].retry.as_ref()?;
            Some(Time::from_seconds(retry.draw(&mut groups[group].retry[member])))
        });
        Ok(delay.map(|delay| delay.max(Time::TICK)))
    }

    /// The task of highest priority, then score, then age, among those that the worker may have.
    fn best_task(
        self: &mut Box<Self>,
        policy: &mut impl Policy,
        worker: WorkerId,
        only: Option<usize>,
        offer: Offer,
    ) -> Decided<Option<TaskId>> {
        let mut best: Option<Candidate> = None;
        for workload in only.map_or(0..self.spec.workloads.len(), |only| only..only + 1) {
            if self.speedup(self.workers[worker].group as usize, workload) == 0.0 {
                continue;
            }
            for class in [None, Some(self.workers[worker].class)] {
                let (lane, mut after) = (Lane { workload, class }, None);
                while let Some((rank, task)) = self.on_offer(offer).next(lane, after) {
                    if best.is_some_and(|best| best.ends_search_at(rank)) {
                        break;
                    }
                    let is_first = after.replace(rank).is_none();
                    let workunit = &self.workunits[self.tasks[task].workunit];
                    if workunit.settings.cores > self.workers[worker].cores
                        || self.rules_out(workunit, worker)
                    {
                        if is_first && offer == Offer::All {
                            after = after.max(self.skip_had(worker, lane, best));
                        }
                        continue;
                    }
                    self.passing_over = false;
                    if !policy.accept(self, worker, task)? {
                        self.note(Happening::Refused, Some(worker), None, Some(task));
                        if self.passing_over {
                            after = Some(rank.last_of_tier());
                        }
                        continue;
                    }
                    let candidate = Candidate { rank, score: policy.score(self, worker, task)?, task };
                    best = best.filter(|best| best.beats(&candidate)).or(Some(candidate));
                    if candidate.score.is_none() {
                        break;
                    }
                }
            }
        }
        Ok(best.map(|best| best.task))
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
