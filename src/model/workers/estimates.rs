//! How long tasks take on a worker, or are expected to.

use crate::kernel::Time;
use crate::model::{NOMINAL_SPEED, Settings, Task, TaskId, Timing, Whereabouts, WorkerId, Workunit, World};

impl World {
    /// The seconds that `flop` of a workunit take on a worker that gives all of its speed.
    pub(in crate::model) fn seconds_for(&self, flop: f64, workunit: &Workunit, id: WorkerId) -> f64 {
        let worker = &self.workers[id];
        let replayed =
            workunit.job.and_then(|job| Some((job, self.spec.workloads[workunit.workload].jobs.as_ref()?)));
        match replayed.map(|(job, list)| (job as usize, &list.timing)) {
            Some((_, Timing::Fixed)) => flop / NOMINAL_SPEED,
            Some((job, Timing::Matrix(seconds))) => {
                seconds[job * self.workers.len() + id.0 as usize] * (flop / NOMINAL_SPEED)
            }
            _ => flop / (worker.speed * self.speedup(worker.group as usize, workunit.workload)),
        }
    }

    /// How long a scheduler would expect a task of the workunit to take on a worker.
    pub fn expected_seconds(&self, workunit: &Workunit, worker: WorkerId) -> f64 {
        self.seconds_with(self.corrected_estimate(workunit, worker), workunit, worker)
    }

    fn corrected_estimate(&self, workunit: &Workunit, worker: WorkerId) -> f64 {
        workunit.settings.estimate
            * self.workers.time_factor(self.workers.record_index(worker, workunit.workload))
    }

    /// The overhead that a task pays: its workunit's, unless that is waived.
    pub fn overhead(&self, task: &Task) -> Time {
        if task.overhead_waived { Time::ZERO } else { self.workunits[task.workunit].settings.overhead }
    }

    /// The same as [`World::expected_seconds`] for one task, whose overhead may be waived, and which may have
    /// done part of its work on other workers.
    pub fn expected_task_seconds(&self, task: &Task, worker: WorkerId) -> f64 {
        let workunit = &self.workunits[task.workunit];
        let Settings { size, overhead, .. } = workunit.settings;
        let mut estimate = self.corrected_estimate(workunit, worker);
        if task.carried.is_some() {
            estimate *= (1.0 - task.carried_flop() / size).max(0.0);
        }
        self.seconds_with(estimate, workunit, worker) - (overhead - self.overhead(task)).seconds()
    }

    /// How long a task of the workunit would take with this size, time limit and overhead included.
    pub fn seconds_with(&self, flop: f64, workunit: &Workunit, worker: WorkerId) -> f64 {
        let Settings { time_limit, overhead, .. } = workunit.settings;
        let seconds = self.seconds_for(flop, workunit, worker);
        seconds.min(time_limit.seconds()) + overhead.seconds()
    }

    pub(in crate::model) fn speedup(&self, group: usize, workload: usize) -> f64 {
        self.spec.workers[group].speedup(workload)
    }

    /// How much of its run time a held task has had, less what interruptions have undone.
    pub fn progress(&self, id: TaskId) -> Time {
        let task = &self.tasks[id];
        let Some(worker) = task.worker.filter(|_| task.whereabouts == Whereabouts::Running) else {
            return task.progress;
        };
        let (end, clock) = (self.end_of(id, worker), self.workers[worker].clock(self.now()));
        self.headway(id, end - clock.min(end)).progress
    }

    /// A worker's running tasks, each with the time on the worker's clock until it ends.
    pub(in crate::model) fn running_on(&self, id: WorkerId) -> impl Iterator<Item = (TaskId, Time)> {
        let clock = self.workers[id].clock(self.now());
        self.workers[id].running.iter().map(move |(end, task)| (task, end - clock.min(end)))
    }

    /// A worker's running and then its queued tasks, each with the seconds that it is expected to need still.
    /// One that has outrun its estimate is expected to end at any moment.
    pub(in crate::model) fn seconds_left_on(&self, id: WorkerId) -> impl Iterator<Item = (TaskId, f64)> {
        let running = self.running_on(id).map(|(task, left)| (task, self.headway(task, left).progress));
        let queued = self.workers[id].queued.iter().map(|&task| (task, self.tasks[task].progress));
        running.chain(queued).map(move |(task, progress)| (task, self.seconds_left(task, id, progress)))
    }

    pub(super) fn seconds_left(&self, task: TaskId, worker: WorkerId, progress: Time) -> f64 {
        (self.expected_task_seconds(&self.tasks[task], worker) - progress.seconds()).max(0.0)
    }

    /// Excuses a task that has not started from its workunit's overhead.
    pub fn waive_overhead(&mut self, id: TaskId) {
        let task = &mut self.tasks[id];
        task.overhead_waived |= !task.started;
        self.note_held(id);
    }

    /// The seconds for which a worker's tasks are expected to hold all that it has of a resource.
    pub fn resource_backlog(&self, id: WorkerId, resource: usize) -> f64 {
        let held = self.seconds_left_on(id).map(|(task, left)| left * self.needs_of(task)[resource] as f64);
        held.fold(0.0, |sum, held| sum + held) / self.workers.stocks(id)[resource].total.max(1) as f64
    }
}
