//! The tasks that workers hold, in the orders and sums that scripts ask for.

mod backlog;
mod running_tasks;
mod unreported_tasks;

use smallvec::SmallVec;

pub(in crate::model) use self::running_tasks::RunningTasks;
pub(super) use self::unreported_tasks::UnreportedTasks;
use crate::kernel::Time;
use crate::model::collections::{Item, Listing, Listings, SHORT_LIST};
use crate::model::{Snapshot, Task, TaskId, TaskState, Whereabouts, Worker, WorkerId, World};

/// What a worker's tasks can be sorted by, least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum HeldOrder {
    Due,
    /// The time that a task is expected to need still.
    TimeLeft,
}

/// A list of one worker's tasks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum List {
    /// Each weighs the core-seconds that it is expected to need.
    Queued(HeldOrder),
    Running(HeldOrder),
    /// The running tasks by the reading of its clock at which each is planned to end, with their cores.
    PlannedEnds,
    /// The same by expected ends, for those that have not outrun their estimates.
    ExpectedEnds,
}

#[derive(Default)]
pub(in crate::model) struct HeldLists {
    /// `None` stands for the running tasks of all workers, oldest first.
    listings: Listings<Option<(WorkerId, List)>>,
    /// By a task's slot, a number that rises along its worker's queue, for the queues that are listed.
    places: Vec<i64>,
    last_place: i64,
    /// By a task's slot, its end among the [`RunningTasks`] of a worker that may run many.
    ends: Vec<Time>,
}

/// All the lists of a worker.
fn lists_of(worker: WorkerId) -> std::ops::RangeInclusive<Option<(WorkerId, List)>> {
    Some((worker, List::Queued(HeldOrder::Due)))..=Some((worker, List::ExpectedEnds))
}

/// An unsigned number that sorts as the signed one does.
fn ascending(number: i64) -> u64 {
    number.cast_unsigned() ^ 1 << 63
}

fn may_run_many(worker: &Worker) -> bool {
    worker.cores as usize > SHORT_LIST || worker.is_time_shared
}

impl HeldLists {
    fn set_place(&mut self, task: TaskId, is_first: bool) {
        self.last_place += 1;
        self.places.resize(self.places.len().max(task.slot() + 1), 0);
        self.places[task.slot()] = if is_first { -self.last_place } else { self.last_place };
    }

    /// Call when the expected times of all of a worker's tasks have changed.
    pub fn forget_times(&mut self, worker: WorkerId) {
        self.listings.forget_each(lists_of(worker));
    }

    fn touch(&mut self, task: TaskId, worker: WorkerId) {
        self.listings.touch(None, task.bits());
        self.listings.touch_each(lists_of(worker), task.bits());
    }
}

impl World {
    /// Lists a task as running until its worker's clock reads `end`.
    pub(super) fn run_until(&mut self, task: TaskId, id: WorkerId, end: Time) {
        let (worker, ends) = (&mut self.workers[id], &mut self.held.ends);
        worker.running.insert(end, task);
        if may_run_many(worker) {
            ends.resize(ends.len().max(task.slot() + 1), Time::ZERO);
            ends[task.slot()] = end;
        }
        self.note_held(task);
    }

    /// The reading of its worker's clock at which a running task ends.
    pub(super) fn end_of(&self, task: TaskId, id: WorkerId) -> Time {
        let worker = &self.workers[id];
        match worker.running.first() {
            (end, first) if first == task => end,
            _ if may_run_many(worker) => self.held.ends[task.slot()],
            _ => worker.running.iter().find(|&(_, other)| other == task).expect("the task is running").0,
        }
    }

    /// Call when a task leaves a worker's queue or its cores, or changes its deadline or its expected time.
    pub(in crate::model) fn note_held(&mut self, task: TaskId) {
        if !self.held.listings.is_empty()
            && let Some(worker) = self.tasks[task].worker
        {
            self.held.touch(task, worker);
        }
    }

    /// Call when a task joins a worker's queue, at its head or its tail.
    pub(super) fn note_queued(&mut self, task: TaskId, worker: WorkerId, is_first: bool) {
        if !self.held.listings.is_empty() {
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
        let Some(mut listing) = self.held.listings.take(None, cost) else {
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
        Snapshot::of_sorted(&self.held.listings.put(None, listing).list)
    }

    /// Tasks that are equal in this order stay in that of the queue.
    pub fn queue_in_order(&mut self, id: WorkerId, order: HeldOrder) -> Snapshot {
        if let Some(listing) = self.listed_queue(id, order) {
            return Snapshot::of_sorted(&listing.list);
        }
        let mut tasks: SmallVec<[_; 8]> = self.workers[id].queued.iter().copied().collect();
        tasks.sort_by_key(|&task| self.queued_key(task, id, order));
        Snapshot::of_tasks(tasks)
    }

    /// Of tasks that are equal in this order, the older goes first.
    pub fn running_in_order(&mut self, id: WorkerId, order: HeldOrder) -> Snapshot {
        let key = |world: &World, task: TaskId| match order {
            HeldOrder::Due => world.tasks[task].due.micros(),
            HeldOrder::TimeLeft => ascending(world.expected_end(task, id)),
        };
        let item = |world: &World, task| Some(Item::new([key(world, task), 0, 0], task.bits()));
        if let Some(listing) = self.listed_running(id, List::Running(order), item) {
            return Snapshot::of_sorted(&listing.list);
        }
        let mut tasks = self.workers[id].running.oldest_first();
        tasks.sort_by_cached_key(|&task| key(self, task));
        Snapshot::of_tasks(tasks)
    }

    /// For each of a worker's running tasks, the time until it has had its planned time and its cores, soonest
    /// first. `None` unless that is worth keeping.
    pub(super) fn planned_ends(&mut self, worker: WorkerId) -> Option<Vec<(Time, i64)>> {
        let clock = self.workers[worker].clock(self.now());
        let listing = self.listed_running(worker, List::PlannedEnds, |world, id| {
            let task = &world.tasks[id];
            let late = world.end_of(id, worker) + world.planned_time(&world.workunits[task.workunit], worker);
            let planned_end = if late == Time::NEVER { late } else { late - task.run_time.min(late) };
            Some(Item::new([planned_end.micros(), task.cores.into(), 0], id.bits()))
        })?;
        let mut ends = Vec::with_capacity(listing.list.len());
        listing.list.each(|&Item { key: [end, cores, _], .. }| {
            let end = Time::from_micros(end);
            ends.push((if end == Time::NEVER { end } else { end - clock.min(end) }, cores as i64));
        });
        Some(ends)
    }

    /// The reading of its worker's clock, in microseconds, at which a running task will have had its expected time.
    fn expected_end(&self, task: TaskId, worker: WorkerId) -> i64 {
        let expected = Time::from_seconds(self.expected_task_seconds(&self.tasks[task], worker));
        let clock = self.workers[worker].clock(self.now());
        (clock.micros() + expected.micros()).cast_signed() - self.progress(task).micros().cast_signed()
    }

    fn queued_key(&self, task: TaskId, worker: WorkerId, order: HeldOrder) -> u64 {
        match order {
            HeldOrder::Due => self.tasks[task].due.micros(),
            // The bits of floats that are not negative sort as the floats do.
            HeldOrder::TimeLeft => {
                (self.seconds_left(task, worker, self.tasks[task].progress) + 0.0).to_bits()
            }
        }
    }

    fn listed_queue(&mut self, worker: WorkerId, order: HeldOrder) -> Option<&Listing> {
        let (list, queued) = (Some((worker, List::Queued(order))), &self.workers[worker].queued);
        let mut listing = self.held.listings.take(list, queued.len())?;
        if listing.is_new() {
            // The places of a queue that another list still follows are in order already, and must stay as they are.
            let is_listed = |order| self.held.listings.is_kept(Some((worker, List::Queued(order))));
            if ![HeldOrder::Due, HeldOrder::TimeLeft].into_iter().any(is_listed) {
                queued.iter().for_each(|&task| self.held.set_place(task, false));
            }
            listing.fill(queued.iter().map(|task| task.bits()));
        }
        listing.refresh(|bits| {
            let (id, task) = self.held_by_worker(bits, worker, Whereabouts::Queued)?;
            let key = [self.queued_key(id, worker, order), ascending(self.held.places[id.slot()]), 0];
            let work = self.seconds_left(id, worker, task.progress) * f64::from(task.cores);
            Some(Item::new(key, bits).weighing(work))
        });
        Some(self.held.listings.put(list, listing))
    }

    fn listed_running(
        &mut self,
        worker: WorkerId,
        list: List,
        item_of: impl Fn(&World, TaskId) -> Option<Item>,
    ) -> Option<&mut Listing> {
        let running = &self.workers[worker].running;
        // While checkpoints take time, progress does not keep step with the worker's clock.
        let is_steady = !self.checkpoints.take_time() || list == List::Running(HeldOrder::Due);
        let mut listing =
            self.held.listings.take(Some((worker, list)), if is_steady { running.len() } else { 0 })?;
        if listing.is_new() {
            listing.fill(running.iter().map(|(_, task)| task.bits()));
        }
        listing.refresh(|bits| item_of(self, self.held_by_worker(bits, worker, Whereabouts::Running)?.0));
        Some(self.held.listings.put(Some((worker, list)), listing))
    }

    fn held_by_worker(&self, bits: u64, worker: WorkerId, at: Whereabouts) -> Option<(TaskId, &Task)> {
        let id = TaskId::from_bits(bits);
        self.tasks
            .get(id)
            .filter(|task| (task.worker, task.whereabouts) == (Some(worker), at))
            .map(|it| (id, it))
    }
}
