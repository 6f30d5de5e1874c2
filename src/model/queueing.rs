//! Putting tasks into the server's queue and taking them out, through its cache if it has one.

use smallvec::SmallVec;

use super::*;

impl World {
    /// The first tasks of the queue, or of its cache: higher priority first, then older first.
    pub fn unsent_tasks(&self, limit: usize) -> Vec<TaskId> {
        self.unsent.first(limit, |_| true, |_| true)
    }

    /// The first of those that a worker may be sent. The lanes of other classes and workloads cost nothing.
    pub fn unsent_for(&self, id: WorkerId, limit: usize) -> Vec<TaskId> {
        let worker = &self.workers[id];
        let open = |lane: unsent::Lane| {
            lane.class.is_none_or(|class| class == worker.class)
                && self.speedup(worker.group as usize, lane.workload) > 0.0
        };
        self.unsent.first(limit, open, |task| self.obstacle(self.tasks[task].workunit, id).is_none())
    }

    /// Changes a workunit's settings. Tasks already sent keep their deadlines and cores.
    pub fn configure(&mut self, id: WorkunitId, after: Settings) {
        let before = self.workunits[id].settings;
        let moves = (before.priority, before.class) != (after.priority, after.class);
        let moving: SmallVec<[TaskId; 4]> =
            if moves { self.tasks_in(id, TaskState::Unsent).collect() } else { SmallVec::new() };
        moving.iter().for_each(|&task| self.unfile(task));
        self.workunits[id].settings = after;
        moving.iter().for_each(|&task| self.file(task));
        self.checkpoints_matter |= after.loses_work();
        if after.cores < before.cores {
            self.reopen(id);
        }
        if (before.quorum, before.replicas) != (after.quorum, after.replicas) {
            self.agenda.push_back(agenda::Step::TopUp(id));
            self.reopen(id);
        }
    }

    /// Has workers look again at a workunit that may no longer rule them out.
    pub(super) fn reopen(&mut self, id: WorkunitId) {
        if self.unsent.bookmarks.is_empty() {
            return;
        }
        for task in self.tasks_in(id, TaskState::Unsent).collect::<Vec<_>>() {
            self.unsent.rewind_bookmarks(&self.workunits[id], task);
        }
    }

    #[inline(always)]
    pub(super) fn enqueue(&mut self, task: TaskId) {
        self.arrivals[self.workunits[self.tasks[task].workunit].workload].backlog += 1;
        self.tasks[task].cached = self.spec.cache.is_none();
        self.file(task);
    }

    #[inline(always)]
    pub(super) fn dequeue(&mut self, task: TaskId) {
        self.unfile(task);
        self.shrink_backlog(self.workunits[self.tasks[task].workunit].workload);
    }

    /// Fills the cache's free slots with the best of the other tasks. A task keeps its slot until it leaves.
    #[inline(always)]
    pub(super) fn fill_cache(&mut self) {
        if let Some(slots) = self.spec.cache {
            self.fill_slots(slots);
        }
    }

    fn fill_slots(&mut self, slots: u32) {
        while self.unsent.len() < slots as usize {
            let Some(task) = self.uncached.head() else { return };
            self.unfile(task);
            self.tasks[task].cached = true;
            self.file(task);
        }
    }

    fn file(&mut self, id: TaskId) {
        let task = &self.tasks[id];
        let workunit = &self.workunits[task.workunit];
        if !task.cached {
            return self.uncached.insert(workunit, id);
        }
        self.unsent.insert(workunit, id);
        if self.lines.has_pulling() {
            self.fresh.insert(workunit, id);
            self.fresh_grew = true;
        }
        self.plan_due = true;
    }

    fn unfile(&mut self, id: TaskId) {
        let task = &self.tasks[id];
        let workunit = &self.workunits[task.workunit];
        if !task.cached {
            return self.uncached.remove(workunit, id);
        }
        self.unsent.remove(workunit, id);
        if self.fresh.len() > 0 {
            self.fresh.remove(workunit, id);
        }
    }
}
