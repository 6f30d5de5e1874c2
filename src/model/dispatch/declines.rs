//! Remembers which waiting workers have declined a sort of task, so that the next such task is not offered to them.
//!
//! A worker has declined if the task was too wide for it, or the policy refused it. That stands until something
//! happens to the worker, or to state that the policy reads.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use smallvec::SmallVec;

use super::Demand;
use super::lanes::Lane;
use super::waiting_list::{Position, WaitingList};
use crate::model::{Kind, Policy, TaskId, TaskState, WorkerId, World};

/// With more sorts than this, a decline seldom saves another offer.
const MOST_SORTS: usize = 128;
/// An offer costs about as much as sorting this many tasks.
const TASKS_AN_OFFER: usize = 2;

/// Tasks to which any one worker gives the same answer.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Sort {
    lane: Lane,
    cores: u32,
    kind: Kind,
}

impl Sort {
    fn of(policy: &mut impl Policy, task: TaskId) -> Sort {
        let kind = if policy.selection().is_steady { policy.kind(task, false) } else { Kind::new() };
        let workunit = &policy.world().workunits[policy.world().tasks[task].workunit];
        Sort { lane: Lane::of(workunit), cores: workunit.settings.cores, kind }
    }
}

/// Every worker up to the position `reached` has declined, apart from those that are `open`.
#[derive(Default)]
struct Record {
    reached: Position,
    open: BTreeMap<Position, WorkerId>,
}

impl Record {
    fn next_taker(
        &mut self,
        waiting: &WaitingList,
        lane: Lane,
        after: Position,
    ) -> Option<(Position, WorkerId)> {
        while let Some((&position, &id)) = self.open.range(after + 1..).next() {
            if waiting.next_taker(lane, Some(position - 1)) == Some((position, id)) {
                return Some((position, id));
            }
            self.open.remove(&position);
        }
        loop {
            let (position, id) = waiting.next_taker(lane, Some(self.reached))?;
            self.reached = position;
            self.open.insert(position, id);
            if position > after {
                return Some((position, id));
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Declines {
    records: IndexMap<Sort, Record>,
    /// The fresh tasks that the worker being served was refused, or had too few free cores for.
    pub passed_over: Vec<TaskId>,
}

impl Declines {
    /// Has a worker offered everything again, if it is waiting.
    pub fn reopen(&mut self, id: WorkerId, demand: Demand) {
        if !self.records.is_empty()
            && let Demand::Waiting(ticket) = demand
        {
            for record in self.records.values_mut().filter(|record| record.reached >= ticket.position()) {
                record.open.insert(ticket.position(), id);
            }
        }
    }

    pub fn reopen_all(&mut self) {
        self.records.clear();
    }
}

/// Calls [`Policy::note_changes`]. A refusal that came before a change may not be given again.
pub(super) fn note_changes(policy: &mut impl Policy) -> bool {
    let has_changed = policy.note_changes();
    if has_changed {
        policy.world_mut().dispatch.declines.passed_over.clear();
    }
    has_changed
}

/// The fresh tasks by sort, during one round of offers.
#[derive(Default)]
pub(super) struct FreshSorts {
    /// With the queue's revision at the time. It is empty until enough offers have been in vain.
    sorted: (u64, IndexMap<Sort, Vec<TaskId>>),
    vain_offers: usize,
}

impl FreshSorts {
    /// Call after an offer that left the worker waiting where it was. Returns a position up to which the later
    /// workers need no offer.
    pub fn skip(&mut self, policy: &mut impl Policy, (position, id): (Position, WorkerId)) -> Position {
        note_changes(policy);
        if !self.update(policy) {
            return position;
        }
        let mut passed_over = std::mem::take(&mut policy.world_mut().dispatch.declines.passed_over);
        if !policy.selection().is_steady {
            passed_over.clear();
        }
        let declined: SmallVec<[_; 2]> = passed_over.iter().map(|&task| Sort::of(policy, task)).collect();

        let World { dispatch, workers, .. } = policy.world_mut();
        let (declines, sorts, worker) = (&mut dispatch.declines, self.sorted.1.keys(), &workers[id]);
        declines.passed_over = passed_over;
        if declines.records.len() > MOST_SORTS {
            declines.reopen_all();
        }
        let next_takers = sorts.filter_map(|sort| {
            let record = declines.records.entry(sort.clone()).or_default();
            let next = record.next_taker(&dispatch.waiting, sort.lane, position);
            if !worker.has_turn && (sort.cores > worker.cores || declined.contains(sort)) {
                record.open.remove(&position);
            }
            next
        });
        next_takers.min().map_or(dispatch.waiting.last_position(), |(next, _)| next - 1)
    }

    /// Says whether the sorts are known.
    fn update(&mut self, policy: &mut impl Policy) -> bool {
        let (world, (revision, sorts)) = (policy.world(), &mut self.sorted);
        if *revision == world.queue.revision && !sorts.is_empty() {
            sorts.retain(|_, tasks| {
                let is_gone =
                    |id: &mut TaskId| world.tasks.get(*id).is_none_or(|it| it.state != TaskState::Unsent);
                while tasks.pop_if(is_gone).is_some() {}
                !tasks.is_empty()
            });
            return true;
        }
        self.vain_offers += 1;
        if self.vain_offers * TASKS_AN_OFFER < world.queue.fresh().len() {
            return false;
        }
        (*revision, self.vain_offers) = (world.queue.revision, 0);
        sorts.clear();
        for task in world.queue.fresh().tasks().collect::<SmallVec<[_; 4]>>() {
            sorts.entry(Sort::of(policy, task)).or_default().push(task);
        }
        if sorts.len() > MOST_SORTS {
            sorts.clear();
        }
        !sorts.is_empty()
    }
}
