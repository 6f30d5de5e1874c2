//! Finding the best task that a worker may have.

use super::unsent::{Lane, Rank, Unsent};
use super::*;
use crate::kernel::seldom;

/// A shorter walk than this costs less than keeping a bookmark.
const WORTH_A_BOOKMARK: u32 = 16;

/// Which tasks a request is matched against.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Offer {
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

/// The task of highest priority, then score, then age, among those that the worker may have.
#[inline(always)]
pub(super) fn best_task(
    run: &mut impl Policy,
    worker: WorkerId,
    only: Option<usize>,
    offer: Offer,
) -> Decided<Option<TaskId>> {
    let (mut best, Worker { group, class, .. }) = (None, &run.workers[worker]);
    let (group, class) = (*group as usize, *class);
    for workload in only.map_or(0..run.spec.workloads.len(), |only| only..only + 1) {
        if run.speedup(group, workload) > 0.0 {
            search(run, worker, Lane { workload, class: None }, offer, &mut best)?;
            search(run, worker, Lane { workload, class: Some(class) }, offer, &mut best)?;
        }
    }
    Ok(best.map(|best| best.task))
}

/// Looks along one lane for a task that beats the best so far.
#[inline(always)]
fn search(
    run: &mut impl Policy,
    worker: WorkerId,
    lane: Lane,
    offer: Offer,
    best: &mut Option<Candidate>,
) -> Decided<()> {
    let mut after = None;
    while let Some((rank, task)) = run.on_offer(offer).next(lane, after) {
        if best.is_some_and(|best| best.ends_search_at(rank)) {
            break;
        }
        let is_first = after.replace(rank).is_none();
        let workunit = &run.workunits[run.tasks[task].workunit];
        if seldom(workunit.settings.cores > run.workers[worker].cores || run.rules_out(workunit, worker)) {
            if is_first && offer == Offer::All {
                after = after.max(run.skip_had(worker, lane, *best));
            }
            continue;
        }
        run.passing_over = false;
        if seldom(!run.accept(worker, task)?) {
            run.note(Happening::Refused, Some(worker), None, Some(task));
            if run.passing_over {
                after = Some(rank.last_of_tier());
            }
            continue;
        }
        let candidate = Candidate { rank, score: run.score(worker, task)?, task };
        *best = best.filter(|best| best.beats(&candidate)).or(Some(candidate));
        if candidate.score.is_none() {
            break;
        }
    }
    Ok(())
}

impl World {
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
