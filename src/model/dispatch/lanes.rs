//! A set of unsent tasks, split into lanes so that a worker never looks at other workloads or classes.

use crate::model::collections::ChunkedMap;
use crate::model::{ClassId, Settings, TaskId, Workunit};

/// A task's place in the queue: higher priority first, then older first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::model) struct Rank {
    /// Tasks of one priority share a tier, and a lower tier goes first.
    pub tier: u64,
    /// One more than the task's id, which sorts by its number, so that every rank has one before it and one after it.
    age: u64,
}

/// A number that is lower for a higher float.
pub(super) fn descending(number: f64) -> u64 {
    // The bits of floats sort as the floats do once the negative ones are flipped. Adding zero makes -0 into 0.
    let bits = (number + 0.0).to_bits();
    if number < 0.0 { bits } else { !(bits | 1 << 63) }
}

impl Rank {
    pub fn new(priority: f64, task: TaskId) -> Rank {
        Rank { tier: descending(priority), age: task.bits() + 1 }
    }

    pub fn task(self) -> TaskId {
        TaskId::from_bits(self.age - 1)
    }

    /// The rank of another task with the same priority.
    pub fn of_peer(self, task: TaskId) -> Rank {
        Rank { age: task.bits() + 1, ..self }
    }

    pub fn last_of_tier(self) -> Rank {
        Rank { age: u64::MAX, ..self }
    }

    pub fn next(self) -> Rank {
        Rank { age: self.age.saturating_add(1), ..self }
    }

    pub fn previous(self) -> Rank {
        Rank { age: self.age - 1, ..self }
    }
}

/// The tasks of one workload that are bound to one class, or to none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::model) struct Lane {
    pub workload: usize,
    pub class: Option<ClassId>,
}

impl Lane {
    pub fn of(workunit: &Workunit) -> Lane {
        Lane { workload: workunit.workload, class: workunit.settings.class }
    }

    /// A number that no other lane has.
    pub fn number(self) -> u64 {
        (self.workload as u64) << 32 | self.class.map_or(0, |class| u64::from(class.0) + 1)
    }
}

/// Where a task waits.
#[derive(Clone, Copy)]
pub(in crate::model) struct Spot {
    pub lane: Lane,
    pub rank: Rank,
}

impl Spot {
    pub fn of(workunit: &Workunit, task: TaskId) -> Spot {
        Spot::new(workunit.workload, &workunit.settings, task)
    }

    pub fn new(workload: usize, settings: &Settings, task: TaskId) -> Spot {
        Spot { lane: Lane { workload, class: settings.class }, rank: Rank::new(settings.priority, task) }
    }
}

#[derive(Default)]
pub(in crate::model) struct Lanes {
    lanes: Vec<ChunkedMap<Rank, ()>>,
    workloads: usize,
    /// The lanes that hold tasks.
    occupied: Vec<Lane>,
    /// For each of those lanes, its place among them.
    places: Vec<usize>,
    len: usize,
}

impl Lanes {
    pub fn new(workloads: usize, classes: usize) -> Lanes {
        let mut lanes = Lanes { workloads, ..Lanes::default() };
        lanes.make_room(classes);
        lanes
    }

    #[inline(always)]
    pub fn insert(&mut self, Spot { lane, rank }: Spot) {
        let index = self.index(lane);
        let tasks = &mut self.lanes[index];
        if tasks.is_empty() {
            self.places[index] = self.occupied.len();
            self.occupied.push(lane);
        }
        tasks.insert(rank, ());
        self.len += 1;
    }

    /// Says whether the task was there.
    #[inline(always)]
    pub fn remove(&mut self, Spot { lane, rank }: Spot) -> bool {
        let index = self.index(lane);
        let tasks = &mut self.lanes[index];
        let was_there = tasks.remove(rank);
        if was_there {
            self.len -= 1;
            if tasks.is_empty() {
                self.vacate(self.places[index]);
            }
        }
        was_there
    }

    fn vacate(&mut self, place: usize) {
        self.occupied.swap_remove(place);
        if let Some(index) = self.occupied.get(place).map(|&moved| self.index(moved)) {
            self.places[index] = place;
        }
    }

    /// Makes lanes for classes that scripts have added.
    pub fn make_room(&mut self, classes: usize) {
        self.lanes.resize(self.workloads * (classes + 1), ChunkedMap::default());
        self.places.resize(self.lanes.len(), 0);
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn len_of(&self, workload: usize) -> usize {
        let lanes = self.occupied.iter().filter(|lane| lane.workload == workload);
        lanes.map(|&lane| self.lanes[self.index(lane)].len()).sum()
    }

    /// The first task of all, or of `only` one workload.
    pub fn head(&self, only: Option<usize>) -> Option<(Spot, TaskId)> {
        self.occupied
            .iter()
            .filter(|lane| only.is_none_or(|workload| lane.workload == workload))
            .filter_map(|&lane| self.next(lane, None).map(|(rank, task)| (Spot { lane, rank }, task)))
            .min_by_key(|(spot, _)| spot.rank)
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
    pub fn next(&self, lane: Lane, after: Option<Rank>) -> Option<(Rank, TaskId)> {
        self.lanes[self.index(lane)].next(after).map(|(rank, ())| (rank, rank.task()))
    }

    /// The same if each tier is taken from the task `start` on, and then round from its head. The ranks that this
    /// takes and gives are turned so that they rise in that order.
    pub fn next_from(
        &self,
        start: Option<TaskId>,
        lane: Lane,
        after: Option<Rank>,
    ) -> Option<(Rank, TaskId)> {
        let Some(start) = start.map(|task| Rank::new(0.0, task).age) else { return self.next(lane, after) };
        let in_tier = |tier, age| self.next(lane, Some(Rank { tier, age })).filter(|it| it.0.tier == tier);
        let before_start = |tier, age| in_tier(tier, age).filter(|it| it.0.age < start);
        let rest_of_tier = after.and_then(|Rank { tier, age }| match age.checked_add(start) {
            Some(age) => in_tier(tier, age).or_else(|| before_start(tier, 0)),
            None => before_start(tier, age.wrapping_add(start)),
        });
        let (rank, task) = rest_of_tier.or_else(|| {
            let head = self.next(lane, after.map(Rank::last_of_tier))?;
            in_tier(head.0.tier, start - 1).or(Some(head))
        })?;
        Some((Rank { age: rank.age.wrapping_sub(start), ..rank }, task))
    }

    /// The task at an index, counting through the lanes in no particular order.
    pub fn nth(&self, mut index: usize) -> Option<TaskId> {
        for &lane in &self.occupied {
            let tasks = &self.lanes[self.index(lane)];
            match index.checked_sub(tasks.len()) {
                Some(rest) => index = rest,
                None => return tasks.iter().nth(index).map(|(rank, ())| rank.task()),
            }
        }
        None
    }

    pub fn lane(&self, lane: Lane) -> impl Iterator<Item = (Rank, TaskId)> {
        self.lanes[self.index(lane)].iter().map(|(rank, ())| (rank, rank.task()))
    }

    /// Lane by lane.
    pub fn tasks(&self) -> impl Iterator<Item = TaskId> {
        self.occupied.iter().flat_map(|&lane| self.lane(lane)).map(|(_, task)| task)
    }

    pub fn contains(&self, Spot { lane, rank }: Spot) -> bool {
        self.len > 0 && self.next(lane, Some(rank.previous())).is_some_and(|(found, _)| found == rank)
    }

    /// The first `limit` tasks that are `wanted`, of the `open` lanes together.
    pub fn first(
        &self,
        limit: usize,
        open: impl Fn(Lane) -> bool,
        wanted: impl Fn(TaskId) -> bool,
    ) -> Vec<TaskId> {
        let head = |&lane| self.lane(lane).filter(|(_, task)| wanted(*task)).take(limit);
        let mut lanes = self.occupied.iter().filter(|&&lane| open(lane)).map(head);
        let Some(first) = lanes.next() else { return Vec::new() };
        let Some(second) = lanes.next() else { return first.map(|(_, task)| task).collect() };
        let mut tasks: Vec<_> = first.chain(second).chain(lanes.flatten()).collect();
        tasks.sort_by_key(|(rank, _)| *rank);
        tasks.into_iter().take(limit).map(|(_, task)| task).collect()
    }

    fn index(&self, lane: Lane) -> usize {
        lane.class.map_or(0, |class| class.0 as usize + 1) * self.workloads + lane.workload
    }
}
