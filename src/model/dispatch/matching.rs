//! Finding the best task that a worker may have.

use super::lanes::{Lane, Lanes, Rank};
use crate::model::{Acceptance, Decided, Happening, Policy, TaskId, WorkerId, World};

/// A bookmark is set only after skipping at least this many tasks. Rescanning fewer is cheaper than maintaining one.
const WORTH_A_BOOKMARK: u32 = 16;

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

/// The task of highest priority, then score, then age, among those that the worker may have.
pub(super) fn best_task(
    policy: &mut impl Policy,
    worker: WorkerId,
    is_wanted: impl Fn(&World, usize) -> bool,
    offer: Offer,
) -> Decided<Option<TaskId>> {
    let (mut best, abilities) = (None, policy.world().abilities(worker));
    for workload in 0..policy.world().spec.workloads.len() {
        let world = policy.world();
        if let Some([of_any_class, of_own_class]) = abilities.lanes(&world.workers, workload)
            && is_wanted(world, workload)
        {
            search(policy, worker, of_any_class, offer, &mut best)?;
            search(policy, worker, of_own_class, offer, &mut best)?;
        }
    }
    Ok(best.map(|best| best.task))
}

/// Looks along one lane for a task that beats the best so far.
#[inline(always)]
fn search(
    policy: &mut impl Policy,
    worker: WorkerId,
    lane: Lane,
    offer: Offer,
    best: &mut Option<Candidate>,
) -> Decided<()> {
    let (mut after, start) = (None, policy.world().queue.scan_start);
    while let Some((rank, task)) = policy.world().on_offer(offer).next_from(start, lane, after) {
        if best.is_some_and(|best| best.ends_search_at(rank)) {
            break;
        }
        let (is_first, world) = (after.replace(rank).is_none(), policy.world_mut());
        if world.obstacle(world.tasks[task].workunit, worker).is_some() {
            if is_first && offer == Offer::All && start.is_none() {
                after = after.max(world.skip_ruled_out(worker, lane, *best));
            }
            continue;
        }
        let acceptance = policy.accept(worker, task)?;
        if acceptance != Acceptance::Accept {
            policy.world_mut().note(Happening::Refused, Some(worker), None, Some(task));
            if acceptance == Acceptance::RefuseSimilar {
                after = Some(rank.last_of_tier());
            }
            continue;
        }
        let candidate = Candidate { rank, score: policy.score(worker, task)?, task };
        *best = best.filter(|best| best.beats(&candidate)).or(Some(candidate));
        if candidate.score.is_none() {
            break;
        }
    }
    Ok(())
}

impl World {
    /// The rank up to which every task of a lane has a lasting obstacle for the worker.
    #[inline(never)]
    fn skip_ruled_out(&mut self, worker: WorkerId, lane: Lane, best: Option<Candidate>) -> Option<Rank> {
        let mut after = self.queue.bookmarks.get(worker, lane).map(Rank::previous);
        let mut walked = 0;
        while let Some((rank, task)) = self.queue.cached().next(lane, after) {
            let is_ruled_out = self.has_lasting_obstacle(&self.workunits[self.tasks[task].workunit], worker);
            if !is_ruled_out || best.is_some_and(|best| best.ends_search_at(rank)) {
                break;
            }
            (after, walked) = (Some(rank), walked + 1);
        }
        if let Some(last) = after.filter(|_| walked >= WORTH_A_BOOKMARK) {
            self.queue.bookmarks.set(worker, lane, last.next());
        }
        after
    }

    fn on_offer(&self, offer: Offer) -> &Lanes {
        if offer == Offer::All { self.queue.cached() } else { self.queue.fresh() }
    }
}
