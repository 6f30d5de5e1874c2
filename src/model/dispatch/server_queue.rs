//! The server's queue of unsent tasks, with its cache if it has one.

use smallvec::SmallVec;

use super::bookmarks::Bookmarks;
use super::feeder::Feeder;
use super::lanes::{Lanes, Spot};
use crate::model::engine::Step;
use crate::model::{Settings, Spec, TaskId, TaskState, WorkerId, WorkunitId, World};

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

    pub(super) fn take_fresh_grew(&mut self) -> bool {
        std::mem::take(&mut self.fresh_grew)
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, spot: Spot, is_cached: bool, takers: Takers) {
        self.lengths[spot.lane.workload] += 1;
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
    /// The first tasks of the queue, or of its cache: higher priority first, then older first.
    pub fn unsent_tasks(&self, limit: usize) -> Vec<TaskId> {
        self.queue.cached.first(limit, |_| true, |_| true)
    }

    /// The first of those that a worker may be sent.
    pub fn unsent_for(&self, worker: WorkerId, limit: usize) -> Vec<TaskId> {
        let abilities = self.abilities(worker);
        let is_open = |lane| abilities.lack_for_lane(&self.workers, lane).is_none();
        self.queue
            .cached
            .first(limit, is_open, |task| self.obstacle(self.tasks[task].workunit, worker).is_none())
    }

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
        self.checkpoints.matter |= after.loses_work();
        if after.cores < before.cores || after.kept_apart != before.kept_apart {
            self.rewind_bookmarks(id);
        }
        if (before.quorum, before.replicas) != (after.quorum, after.replicas) {
            self.agenda.push(Step::TopUp(id));
            self.rewind_bookmarks(id);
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
        let spot = Spot::of(&self.workunits[self.tasks[task].workunit], task);
        self.queue.insert(spot, self.queue.slots.is_none(), self.dispatch.takers());
    }

    #[inline(always)]
    pub(in crate::model) fn dequeue(&mut self, task: TaskId) {
        let spot = Spot::of(&self.workunits[self.tasks[task].workunit], task);
        self.queue.remove(spot);
        self.resume_arrivals(spot.lane.workload);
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
