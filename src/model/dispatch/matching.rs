//! Finding the best task that a worker may have.

use super::bookmarks::Reader;
use super::lanes::{Lane, Lanes, Rank};
use super::preferences::search_tier;
use crate::model::{Acceptance, Decided, Happening, Policy, TaskId, WorkerId, World};

/// A bookmark is set only after skipping at least this many tasks. Rescanning fewer is cheaper than maintaining one.
const WORTH_A_BOOKMARK: usize = 16;
/// How many tasks of one priority the policy is asked about before the search turns to a sorted list of them.
const WORTH_A_SHORTCUT: u32 = 3;

/// Which tasks a request is matched against.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Offer {
    All,
    /// Only the tasks that the waiting workers have not been offered yet, since they have already declined or
    /// been refused the others.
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
        if self.rank.tier == other.rank.tier && self.score != other.score {
            self.score > other.score
        } else {
            self.rank < other.rank
        }
    }

    /// Whether no task from this rank on can beat it.
    fn ends_search_at(&self, rank: Rank) -> bool {
        if self.score.is_some() { rank.tier > self.rank.tier } else { rank > self.rank }
    }
}

/// One look for a task for a worker.
pub(super) struct Search {
    pub worker: WorkerId,
    pub offer: Offer,
    best: Option<Candidate>,
}

impl Search {
    /// Whether no task from this rank on can beat the best so far.
    pub fn ends_at(&self, rank: Rank) -> bool {
        self.best.is_some_and(|best| best.ends_search_at(rank))
    }

    /// Asks the policy about a task for which there is no obstacle, and keeps it if it is the best so far.
    pub fn consider(&mut self, policy: &mut impl Policy, rank: Rank, task: TaskId) -> Decided<Acceptance> {
        let acceptance = policy.accept(self.worker, task)?;
        if acceptance == Acceptance::Accept {
            let candidate = Candidate { rank, score: policy.score(self.worker, task)?, task };
            if let Some(best) = self.best.filter(|best| best.score.is_some() && best.rank.tier == rank.tier) {
                let differed = &mut policy.world_mut().dispatch.scores_differed;
                *differed = Some(*differed == Some(true) || best.score != candidate.score);
            }
            self.best = self.best.filter(|best| best.beats(&candidate)).or(Some(candidate));
        } else {
            let world = policy.world_mut();
            world.note(Happening::Refused, Some(self.worker), None, Some(task));
            world.dispatch.declines.passed_over.extend((self.offer == Offer::Fresh).then_some(task));
        }
        Ok(acceptance)
    }

    /// Looks along one lane for a task that beats the best so far.
    #[inline(always)]
    fn look_along(&mut self, policy: &mut impl Policy, lane: Lane) -> Decided<()> {
        let (mut after, mut asked, start) = (None::<Rank>, 0, policy.world().queue.scan_start);
        while let Some((rank, task)) = policy.world().on_offer(self.offer).next_from(start, lane, after)
            && !self.ends_at(rank)
        {
            let (before, world) = (after.replace(rank), policy.world_mut());
            if world.obstacle(world.tasks[task].workunit, self.worker).is_some() {
                if before.is_none() && start.is_none() && world.on_offer(self.offer).len() > WORTH_A_BOOKMARK
                {
                    after = after.max(world.skip_ruled_out(self, lane));
                }
                continue;
            }
            asked = if before.is_some_and(|before| before.tier == rank.tier) { asked + 1 } else { 1 };
            match self.consider(policy, rank, task)? {
                Acceptance::Accept if self.ends_at(rank.next()) => break,
                Acceptance::RefuseSimilar => after = Some(rank.last_of_tier()),
                _ if asked == WORTH_A_SHORTCUT && start.is_none() => {
                    after = Some(search_tier(policy, self, lane, rank)?)
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The task of highest priority, then score, then age, among those that the worker may have.
pub(super) fn best_task(
    policy: &mut impl Policy,
    worker: WorkerId,
    is_wanted: impl Fn(&World, usize) -> bool,
    offer: Offer,
) -> Decided<Option<TaskId>> {
    let (mut search, abilities) = (Search { worker, offer, best: None }, policy.world().abilities(worker));
    for workload in 0..policy.world().spec.workloads.len() {
        let world = policy.world();
        if let Some([of_any_class, of_own_class]) = abilities.lanes(&world.workers, workload)
            && is_wanted(world, workload)
        {
            search.look_along(policy, of_any_class)?;
            search.look_along(policy, of_own_class)?;
        }
    }
    Ok(search.best.map(|best| best.task))
}

impl World {
    /// The rank up to which every task of a lane has a lasting obstacle for the worker.
    #[inline(never)]
    fn skip_ruled_out(&mut self, search: &Search, lane: Lane) -> Option<Rank> {
        let (cores, mut after) = (self.workers[search.worker].cores, None);
        let by_width = (self.queue.widest > cores).then_some(Reader::Cores(cores));
        for reader in by_width.into_iter().chain([Reader::Worker(search.worker)]) {
            after = after.max(self.queue.bookmarks.get(reader, lane).map(Rank::previous));
            let mut walked = 0;
            while let Some((rank, task)) = self.queue.cached().next(lane, after) {
                let workunit = &self.workunits[self.tasks[task].workunit];
                let is_ruled_out = match reader {
                    Reader::Cores(cores) => workunit.settings.cores > cores,
                    Reader::Worker(worker) => self.has_lasting_obstacle(workunit, worker),
                };
                if !is_ruled_out || search.ends_at(rank) {
                    break;
                }
                (after, walked) = (Some(rank), walked + 1);
            }
            if let Some(last) = after.filter(|_| walked >= WORTH_A_BOOKMARK) {
                self.queue.bookmarks.set(reader, lane, last.next());
            }
        }
        after
    }

    fn on_offer(&self, offer: Offer) -> &Lanes {
        if offer == Offer::All { self.queue.cached() } else { self.queue.fresh() }
    }
}
