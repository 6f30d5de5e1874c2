//! The server's queue of unsent tasks, with its cache if it has one.

use smallvec::SmallVec;

use super::bookmarks::Bookmarks;
use super::feeder::Feeder;
use super::lanes::{Lanes, Spot};
use super::queue_lists::Order;
use crate::model::collections::Listings;
use crate::model::engine::Step;
use crate::model::{Settings, Spec, TaskId, TaskState, WorkunitId, World};

/// Every unsent task is either `cached` or `uncached`, and the `fresh` ones are among the cached. Without a
/// cache, all count as cached.
#[derive(Default)]
pub(in crate::model) struct ServerQueue {
    /// The tasks that schedulers see. A task keeps its slot until it is sent or cancelled.
    cached: Lanes,
    uncached: Lanes,
    /// The cached tasks that the waiting workers have not been offered yet.
    fresh: Lanes,
    pub(super) slots: Option<usize>,
    /// For each workload, its unsent tasks.
    lengths: Vec<u32>,
    /// Whether a task has been cached, or has become fresh, since that was last asked.
    cache_grew: bool,
    fresh_grew: bool,
    pub(super) bookmarks: Bookmarks,
    /// It fills the cache in place of [`World::fill_cache`], if a script has a say in that.
    pub(super) feeder: Option<Box<Feeder>>,
    /// The task at which the present request's search of each priority starts, if not at the oldest.
    pub(super) scan_start: Option<TaskId>,
    pub(super) listings: Listings<Order>,
    /// It rises whenever something that a policy may read of a workunit changes.
    pub(super) revision: u64,
    /// No task has had more cores than this.
    pub(super) widest: u32,
}

/// Whether a task that comes into the cache is to be offered to workers on the waiting list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Takers {
    Waiting,
    None,
}

impl ServerQueue {
    pub fn new(spec: &Spec, classes: usize, is_ranked: bool) -> ServerQueue {
        let [cached, uncached, fresh] = [(); 3].map(|()| Lanes::new(spec.workloads.len(), classes));
        let (slots, lengths) = (spec.cache.map(|slots| slots as usize), vec![0; spec.workloads.len()]);
        let feeder = is_ranked.then(|| Feeder::new(spec.workloads.len(), is_ranked));
        ServerQueue { cached, uncached, fresh, slots, lengths, feeder, ..ServerQueue::default() }
    }

    /// Makes lanes for classes that scripts have added.
    pub fn make_room(&mut self, classes: usize) {
        [&mut self.cached, &mut self.uncached, &mut self.fresh]
            .into_iter()
            .for_each(|it| it.make_room(classes));
    }

    pub fn cached(&self) -> &Lanes {
        &self.cached
    }

    pub fn uncached(&self) -> &Lanes {
        &self.uncached
    }

    pub fn len_of(&self, workload: usize) -> u32 {
        self.lengths[workload]
    }

    pub(super) fn fresh(&self) -> &Lanes {
        &self.fresh
    }

    /// Call once the waiting workers have all been offered the fresh tasks.
    pub(super) fn clear_fresh(&mut self) {
        self.fresh.clear();
    }

    pub(super) fn take_cache_grew(&mut self) -> bool {
        std::mem::take(&mut self.cache_grew)
    }

    pub(super) fn fresh_grew(&self) -> bool {
        self.fresh_grew
    }

    pub(super) fn take_fresh_grew(&mut self) -> bool {
        std::mem::take(&mut self.fresh_grew)
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, spot: Spot, is_cached: bool, takers: Takers) {
        self.lengths[spot.lane.workload] += 1;
        if !self.listings.is_empty() {
            self.listings.touch_all(spot.rank.task().bits());
        }
        if !is_cached {
            self.feeder.iter_mut().for_each(|feeder| feeder.add(spot));
            return self.uncached.insert(spot);
        }
        self.cached.insert(spot);
        self.bookmarks.rewind(spot.lane, spot.rank);
        self.cache_grew = true;
        if takers == Takers::Waiting {
            self.fresh.insert(spot);
            self.fresh_grew = true;
        }
    }

    /// Says whether the task was cached.
    #[inline(always)]
    pub(super) fn remove(&mut self, spot: Spot) -> bool {
        self.lengths[spot.lane.workload] -= 1;
        let was_cached = self.cached.remove(spot);
        let others = if was_cached { &mut self.fresh } else { &mut self.uncached };
        if others.len() > 0 {
            others.remove(spot);
        }
        was_cached
    }

    #[inline(never)]
    fn fill_cache(&mut self, slots: usize, only: Option<usize>, takers: Takers) {
        let taken = only.map_or(self.cached.len(), |workload| self.cached.len_of(workload));
        for _ in taken..slots {
            let Some((spot, _)) = self.uncached.head(only) else { return };
            self.remove(spot);
            self.insert(spot, true, takers);
        }
    }
}

impl World {
    /// Changes a workunit's settings. Tasks already sent keep their deadlines and cores.
    #[inline(always)]
    pub fn configure(&mut self, id: WorkunitId, change: impl FnOnce(&mut Settings)) {
        let settings = &mut self.workunits[id].settings;
        let before = *settings;
        change(settings);
        let after = *settings;
        if (before.priority, before.class) != (after.priority, after.class) {
            self.requeue(id, &before);
        }
        self.reconsider_workunit(id);
        self.queue.widest = self.queue.widest.max(after.cores);
        self.checkpoints.matter |= after.loses_work();
        if after.cores < before.cores || after.kept_apart != before.kept_apart {
            self.rewind_bookmarks(id);
        }
        if (before.quorum, before.replicas) != (after.quorum, after.replicas) {
            self.agenda.push(Step::TopUp(id));
            self.rewind_bookmarks(id);
        }
    }

    /// Call when something that a policy may read of a workunit has changed. It may be gone by now.
    pub fn reconsider_workunit(&mut self, id: WorkunitId) {
        self.queue.revision += 1;
        if !self.queue.listings.is_empty() || self.lists_held_tasks() {
            self.relist(id);
        }
    }

    fn relist(&mut self, id: WorkunitId) {
        for index in 0..self.workunits.get(id).map_or(0, |workunit| workunit.tasks.len()) {
            let task = self.workunits[id].tasks[index];
            match self.tasks[task].state {
                TaskState::Unsent => self.queue.listings.touch_all(task.bits()),
                _ => self.note_held(task),
            }
        }
    }

    /// Moves a workunit's unsent tasks from where its settings put them `before`. They keep their cache slots.
    #[inline(never)]
    fn requeue(&mut self, id: WorkunitId, before: &Settings) {
        for task in self.tasks_in(id, TaskState::Unsent).collect::<SmallVec<[_; 4]>>() {
            let workunit = &self.workunits[id];
            let was_cached = self.queue.remove(Spot::new(workunit.workload, before, task));
            self.queue.insert(Spot::of(workunit, task), was_cached, self.dispatch.takers());
        }
    }

    /// Has workers look again at a workunit that may no longer rule them out.
    pub(in crate::model) fn rewind_bookmarks(&mut self, id: WorkunitId) {
        if self.queue.bookmarks.is_empty() {
            return;
        }
        for task in self.tasks_in(id, TaskState::Unsent).collect::<Vec<_>>() {
            let Spot { lane, rank } = Spot::of(&self.workunits[id], task);
            self.queue.bookmarks.rewind(lane, rank);
        }
    }

    #[inline(always)]
    pub(in crate::model) fn enqueue(&mut self, task: TaskId) {
        let workunit = &self.workunits[self.tasks[task].workunit];
        let spot = Spot::of(workunit, task);
        self.queue.widest = self.queue.widest.max(workunit.settings.cores);
        self.queue.insert(spot, self.queue.slots.is_none(), self.dispatch.takers());
    }

    #[inline(always)]
    pub(in crate::model) fn dequeue(&mut self, task: TaskId) {
        let spot = Spot::of(&self.workunits[self.tasks[task].workunit], task);
        self.queue.remove(spot);
        if !self.queue.listings.is_empty() {
            self.note_dequeued(task);
        }
        if self.has_deferred(spot.lane.workload) {
            self.make_deferred(spot.lane.workload);
        }
        self.resume_arrivals(spot.lane.workload);
    }

    /// Queues a task that has in effect been there all along, so that it is not offered as a new one.
    pub(in crate::model) fn enqueue_unannounced(&mut self, task: TaskId) {
        self.queue.insert(Spot::of(&self.workunits[self.tasks[task].workunit], task), true, Takers::None);
    }

    fn note_dequeued(&mut self, task: TaskId) {
        self.queue.listings.touch_all(task.bits());
        if self.queue.listings.has(Order::Contested) {
            for other in &self.workunits[self.tasks[task].workunit].tasks {
                self.queue.listings.touch(Order::Contested, other.bits());
            }
        }
    }

    /// Fills the cache's free slots with the highest-ranked uncached tasks. A request for `only` one workload
    /// is treated as a request to a separate project with its own cache, so other workloads' tasks do not
    /// count against the slots.
    #[inline(always)]
    pub(super) fn fill_cache(&mut self, only: Option<usize>) {
        if let (Some(slots), None) = (self.queue.slots, &self.queue.feeder) {
            self.queue.fill_cache(slots, only, self.dispatch.takers());
        }
    }
}
