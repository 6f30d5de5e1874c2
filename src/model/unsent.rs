//! The server's queue, split into lanes so that a worker never looks at a task that it cannot have.

use super::bookmarks::Bookmarks;
use super::sorted::Sorted;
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

    pub fn last_of_tier(self) -> Rank {
        Rank(self.0 | u64::from(u32::MAX))
    }

    pub fn next(self) -> Rank {
        Rank(self.0.saturating_add(1))
    }

    pub fn previous(self) -> Rank {
        Rank(self.0.saturating_sub(1))
    }
}

/// The tasks of one workload that are bound to one class, or to none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Lane {
    pub workload: usize,
    pub class: Option<ClassId>,
}

#[derive(Default)]
pub(super) struct Unsent {
    lanes: Vec<Sorted<Rank, TaskId>>,
    workloads: usize,
    /// The lanes that hold tasks.
    occupied: Vec<Lane>,
    /// For each of those lanes, its place among them.
    places: Vec<usize>,
    len: usize,
    pub bookmarks: Bookmarks,
}

impl Unsent {
    pub fn new(workloads: usize, classes: usize) -> Unsent {
        let mut unsent = Unsent { workloads, ..Unsent::default() };
        unsent.make_room(classes);
        unsent
    }

    #[inline(always)]
    pub fn insert(&mut self, workunit: &Workunit, task: TaskId) {
        let (lane, index) = self.lane_of(workunit);
        if self.lanes[index].is_empty() {
            self.places[index] = self.occupied.len();
            self.occupied.push(lane);
        }
        self.lanes[index].insert(Rank::new(workunit, task), task);
        self.len += 1;
        if !self.bookmarks.is_empty() {
            self.rewind_bookmarks(workunit, task);
        }
    }

    pub fn rewind_bookmarks(&mut self, workunit: &Workunit, task: TaskId) {
        self.bookmarks.rewind(self.lane_of(workunit).0, Rank::new(workunit, task));
    }

    #[inline(always)]
    pub fn remove(&mut self, workunit: &Workunit, task: TaskId) {
        let (_, index) = self.lane_of(workunit);
        if self.lanes[index].remove(Rank::new(workunit, task)) {
            self.len -= 1;
            if self.lanes[index].is_empty() {
                self.vacate(self.places[index]);
            }
        }
    }

    #[inline(never)]
    fn vacate(&mut self, place: usize) {
        self.occupied.swap_remove(place);
        if let Some(index) = self.occupied.get(place).map(|&moved| self.index(moved)) {
            self.places[index] = place;
        }
    }

    /// Makes lanes for classes that scripts have added.
    pub fn make_room(&mut self, classes: usize) {
        self.lanes.resize(self.workloads * (classes + 1), Sorted::default());
        self.places.resize(self.lanes.len(), 0);
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn head(&self) -> Option<TaskId> {
        self.occupied
            .iter()
            .filter_map(|&lane| self.next(lane, None))
            .min_by_key(|(rank, _)| *rank)
            .map(|(_, task)| task)
    }

    pub fn clear(&mut self) {
        self.len = 0;
        while let Some(lane) = self.occupied.pop() {
            let index = self.index(lane);
            self.lanes[index].clear();
        }
    }

    pub fn occupied(&self) -> &[Lane] {
        &self.occupied
    }

    /// The first task of a lane, or the first after a rank.
    #[inline(always)]
    pub fn next(&self, lane: Lane, after: Option<Rank>) -> Option<(Rank, TaskId)> {
        self.lanes[self.index(lane)].next(after)
    }

    /// The lane that a workunit's tasks wait in.
    #[inline(always)]
    pub fn lane(&self, workunit: &Workunit) -> &Sorted<Rank, TaskId> {
        &self.lanes[self.lane_of(workunit).1]
    }

    /// The first `limit` tasks that are `wanted`, of the `open` lanes together.
    pub fn first(
        &self,
        limit: usize,
        open: impl Fn(Lane) -> bool,
        wanted: impl Fn(TaskId) -> bool,
    ) -> Vec<TaskId> {
        let head =
            |&lane| self.lanes[self.index(lane)].after(None).filter(|(_, task)| wanted(*task)).take(limit);
        let mut lanes = self.occupied.iter().filter(|&&lane| open(lane)).map(head);
        let Some(first) = lanes.next() else { return Vec::new() };
        let Some(second) = lanes.next() else { return first.map(|(_, task)| task).collect() };
        let mut tasks: Vec<_> = first.chain(second).chain(lanes.flatten()).collect();
        tasks.sort_by_key(|(rank, _)| *rank);
        tasks.into_iter().take(limit).map(|(_, task)| task).collect()
    }

    fn lane_of(&self, workunit: &Workunit) -> (Lane, usize) {
        let lane = Lane { workload: workunit.workload, class: workunit.settings.class };
        (lane, self.index(lane))
    }

    fn index(&self, lane: Lane) -> usize {
        lane.class.map_or(0, |class| class.0 as usize + 1) * self.workloads + lane.workload
    }
}
