//! The tasks that workers hold, in the orders and sums that scripts ask for.

use smallvec::SmallVec;

use super::RunningTasks;
use crate::kernel::Time;
use crate::model::collections::{ExactSum, Item, Listing, Listings, SHORT_LIST};
use crate::model::{Snapshot, Task, TaskId, TaskState, Whereabouts, WorkerId, World};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    /// The running tasks of all workers, oldest first.
    Running,
    /// A worker's running tasks, by the reading of its clock at which each is planned to end, with their cores.
    PlannedEnds(WorkerId),
    /// A worker's queue by deadline. Each task weighs the core-seconds that it is expected to need.
    Deadlines(WorkerId),
}

#[derive(Default)]
pub(in crate::model) struct HeldLists {
    listings: Listings<Order>,
    /// By a task's slot, a number that rises along its worker's queue, for the queues that are listed.
    places: Vec<i64>,
    last_place: i64,
}

impl HeldLists {
    fn set_place(&mut self, task: TaskId, is_first: bool) {
        self.last_place += 1;
        self.places.resize(self.places.len().max(task.slot() + 1), 0);
        self.places[task.slot()] = if is_first { -self.last_place } else { self.last_place };
    }

    /// Call when the expected times of all of a worker's tasks have changed.
    pub fn forget_times(&mut self, worker: WorkerId) {
        self.listings.forget(Order::PlannedEnds(worker));
        self.listings.forget(Order::Deadlines(worker));
    }

    fn touch(&mut self, task: TaskId, worker: WorkerId) {
        for order in [Order::Running, Order::PlannedEnds(worker), Order::Deadlines(worker)] {
            self.listings.touch(order, task.bits());
        }
    }
}

impl World {
    /// Call when a task leaves a worker's queue, takes or leaves its cores, or changes its deadline or its
    /// expected time.
    pub(in crate::model) fn note_held(&mut self, task: TaskId) {
        if !self.held.listings.is_empty()
            && let Some(worker) = self.tasks[task].worker
        {
            self.held.touch(task, worker);
        }
    }

    /// Call when a task joins a worker's queue, at its head or its tail.
    pub(super) fn note_queued(&mut self, task: TaskId, worker: WorkerId, is_first: bool) {
        if !self.held.listings.is_empty() && self.held.listings.has(Order::Deadlines(worker)) {
            self.held.set_place(task, is_first);
            self.held.touch(task, worker);
        }
    }

    pub(in crate::model) fn lists_held_tasks(&self) -> bool {
        !self.held.listings.is_empty()
    }

    /// The tasks that a worker has yet to finish: the running ones, oldest first, and then its queue.
    pub fn tasks_on(&self, id: WorkerId) -> Snapshot {
        let worker = &self.workers[id];
        match worker.running.len() + worker.queued.len() {
            ..=SHORT_LIST => Snapshot::of_tasks(
                worker.running.oldest_first().into_iter().chain(worker.queued.iter().copied()),
            ),
            _ => Snapshot::of_held(&worker.running, &worker.queued),
        }
    }

    pub fn queue_of(&self, id: WorkerId) -> Snapshot {
        let queued = &self.workers[id].queued;
        match queued.len() {
            ..=SHORT_LIST => Snapshot::of_tasks(queued.iter().copied()),
            _ => Snapshot::of_held(&RunningTasks::default(), queued),
        }
    }

    /// Oldest first.
    pub fn running_tasks_on(&self, id: WorkerId) -> Snapshot {
        let running = &self.workers[id].running;
        match running.len() {
            ..=SHORT_LIST => Snapshot::of_tasks(running.oldest_first()),
            _ => Snapshot::of_held(running, &Default::default()),
        }
    }

    /// Those of all workers, oldest first.
    pub fn running_tasks(&mut self) -> Snapshot {
        let cost = self.workers.len() + self.gauges().tasks[TaskState::InProgress] as usize;
        let all = self.workers.iter().flat_map(|worker| worker.running.iter().map(|(_, task)| task.bits()));
        let Some(mut listing) = self.held.listings.take(Order::Running, cost) else {
            let mut tasks: Vec<_> = all.collect();
            tasks.sort_unstable();
            return Snapshot::Copied(tasks.into());
        };
        if listing.is_new() {
            listing.fill(all);
        }
        listing.refresh(|id| {
            let task = self.tasks.get(TaskId::from_bits(id))?;
            (task.whereabouts == Whereabouts::Running).then_some(Item::new([0; 3], id))
        });
        Snapshot::of_sorted(&self.held.listings.put(Order::Running, listing).list)
    }

    /// A worker's queue with the earliest deadline first, and otherwise in its own order.
    pub fn queue_by_deadline(&mut self, id: WorkerId) -> Snapshot {
        if let Some(listing) = self.deadlines(id) {
            return Snapshot::of_sorted(&listing.list);
        }
        let mut tasks: SmallVec<[_; 8]> = self.workers[id].queued.iter().copied().collect();
        tasks.sort_by_key(|&task| self.tasks[task].due);
        Snapshot::of_tasks(tasks)
    }

    /// The core-seconds that a worker's tasks are expected to need still.
    pub fn backlog(&mut self, id: WorkerId) -> f64 {
        let work = |world: &World, (task, left): (TaskId, f64)| left * f64::from(world.tasks[task].cores);
        if self.workers[id].queued.len() <= SHORT_LIST {
            return self.seconds_left_on(id).fold(0.0, |sum, held| sum + work(self, held));
        }
        let (queued, uncounted) = match self.deadlines(id).map(|listing| listing.total) {
            Some(queued) => (queued, self.workers[id].running.len()),
            None => (ExactSum::default(), usize::MAX),
        };
        self.seconds_left_on(id).take(uncounted).fold(queued, |sum, held| sum.plus(work(self, held))).value()
    }

    fn deadlines(&mut self, worker: WorkerId) -> Option<&Listing> {
        let (order, queued) = (Order::Deadlines(worker), &self.workers[worker].queued);
        let mut listing = self.held.listings.take(order, queued.len())?;
        if listing.is_new() {
            queued.iter().for_each(|&task| self.held.set_place(task, false));
            listing.fill(queued.iter().map(|task| task.bits()));
        }
        listing.refresh(|bits| {
            let (id, task) = self.held_by_worker(bits, worker, Whereabouts::Queued)?;
            let place = self.held.places[id.slot()].cast_unsigned() ^ 1 << 63;
            let work = self.seconds_left(id, worker, task.progress) * f64::from(task.cores);
            Some(Item::new([task.due.micros(), place, 0], bits).weighing(work))
        });
        Some(self.held.listings.put(order, listing))
    }

    /// For each of a worker's running tasks, the time until it has had its planned time and its cores, soonest
    /// first. `None` unless that is worth keeping.
    pub(super) fn planned_ends(&mut self, worker: WorkerId) -> Option<Vec<(Time, i64)>> {
        let (order, running) = (Order::PlannedEnds(worker), &self.workers[worker].running);
        // While checkpoints take time, progress does not keep step with the worker's clock.
        let cost = if self.checkpoints.take_time() { 0 } else { running.len() };
        let mut listing = self.held.listings.take(order, cost)?;
        if listing.is_new() {
            listing.fill(running.iter().map(|(_, task)| task.bits()));
        }
        listing.refresh(|bits| {
            let (id, task) = self.held_by_worker(bits, worker, Whereabouts::Running)?;
            let (end, _) = running.iter().find(|&(_, other)| other == id)?;
            let late = end + self.planned_time(&self.workunits[task.workunit], worker);
            let planned_end = if late == Time::NEVER { late } else { late - task.run_time.min(late) };
            Some(Item::new([planned_end.micros(), task.cores.into(), 0], bits))
        });
        let (clock, mut ends) = (self.workers[worker].clock(self.now()), Vec::with_capacity(cost));
        self.held.listings.put(order, listing).list.each(|&Item { key: [end, cores, _], .. }| {
            let end = Time::from_micros(end);
            ends.push((if end == Time::NEVER { end } else { end - clock.min(end) }, cores as i64));
        });
        Some(ends)
    }

    fn held_by_worker(&self, bits: u64, worker: WorkerId, at: Whereabouts) -> Option<(TaskId, &Task)> {
        let id = TaskId::from_bits(bits);
        self.tasks
            .get(id)
            .filter(|task| (task.worker, task.whereabouts) == (Some(worker), at))
            .map(|it| (id, it))
    }
}
