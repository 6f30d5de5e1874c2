//! The server's queue, split into lanes so that a worker never looks at a task that it cannot have.

use std::collections::BTreeMap;
use std::ops::Bound;

use super::{ClassId, TaskId, Workunit};

/// A task's place in the queue: higher priority first, then older first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank(u64);

impl Rank {
    fn new(workunit: &Workunit, task: TaskId) -> Rank {
        Rank(u64::from(i32::MAX.abs_diff(workunit.settings.priority)) << 32 | u64::from(task.number()))
    }

    /// Lower goes first.
    pub fn tier(self) -> u32 {
        (self.0 >> 32) as u32
    }
}

/// The tasks of one workload that are bound to one class, or to none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Lane {
    pub workload: usize,
    pub class: Option<ClassId>,
}

#[derive(Default)]
pub(super) struct Unsent {
    lanes: Vec<BTreeMap<Rank, TaskId>>,
    workloads: usize,
    /// The lanes that hold tasks.
    occupied: Vec<Lane>,
}

impl Unsent {
    pub fn new(workloads: usize, classes: usize) -> Unsent {
        Unsent { lanes: vec![BTreeMap::new(); workloads * (classes + 1)], workloads, occupied: Vec::new() }
    }

    pub fn insert(&mut self, workunit: &Workunit, task: TaskId) {
        let (lane, index) = self.lane_of(workunit);
        if self.lanes[index].is_empty() {
            self.occupied.push(lane);
        }
        self.lanes[index].insert(Rank::new(workunit, task), task);
    }

    pub fn remove(&mut self, workunit: &Workunit, task: TaskId) {
        let (lane, index) = self.lane_of(workunit);
        if self.lanes[index].remove(&Rank::new(workunit, task)).is_some() && self.lanes[index].is_empty() {
            self.occupied.retain(|other| *other != lane);
        }
    }

    pub fn clear(&mut self) {
        while let Some(lane) = self.occupied.pop() {
            let index = self.index(lane);
            self.lanes[index].clear();
        }
    }

    pub fn occupied(&self) -> &[Lane] {
        &self.occupied
    }

    /// The first task of a lane, or the first after a rank.
    #[inline]
    pub fn next(&self, lane: Lane, after: Option<Rank>) -> Option<(Rank, TaskId)> {
        let tasks = &self.lanes[self.index(lane)];
        let next = match after {
            None => tasks.first_key_value(),
            Some(rank) => tasks.range((Bound::Excluded(rank), Bound::Unbounded)).next(),
        };
        next.map(|(rank, task)| (*rank, *task))
    }

    /// The first `limit` tasks of all lanes together.
    pub fn first(&self, limit: usize) -> Vec<TaskId> {
        let heads = self.occupied.iter().flat_map(|&lane| self.lanes[self.index(lane)].iter().take(limit));
        let mut tasks: Vec<_> = heads.collect();
        tasks.sort_by_key(|(rank, _)| **rank);
        tasks.into_iter().take(limit).map(|(_, task)| *task).collect()
    }

    fn lane_of(&self, workunit: &Workunit) -> (Lane, usize) {
        let lane = Lane { workload: workunit.workload, class: workunit.settings.class };
        (lane, self.index(lane))
    }

    fn index(&self, lane: Lane) -> usize {
        lane.class.map_or(0, |class| class.0 as usize + 1) * self.workloads + lane.workload
    }
}
