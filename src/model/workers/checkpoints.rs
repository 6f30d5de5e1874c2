//! What an interruption undoes, and the time that checkpoints and restarts take.

use crate::kernel::Time;
use crate::model::{CpuUse, Happening, Spec, TaskId, WorkerId, Workunit, World};

#[derive(Default)]
pub(in crate::model) struct Checkpoints {
    /// Whether an interruption can cost any task anything. Until then it can ignore the tasks.
    pub matter: bool,
    /// By a running task's slot. It is `None` unless some workload's checkpoints or restarts take time.
    stints: Option<Vec<Stint>>,
}

impl Checkpoints {
    pub fn new(spec: &Spec) -> Checkpoints {
        let take_time = spec.workloads.iter().any(|it| it.checkpoint_cost + it.restart_cost > Time::ZERO);
        Checkpoints { matter: take_time, stints: take_time.then(Vec::new) }
    }

    /// Whether any checkpoint or restart takes time.
    pub fn take_time(&self) -> bool {
        self.stints.is_some()
    }
}

/// The course of a task from a start or a restart to its end, if nothing interrupts it: first the restart, and
/// then periods of computing with a checkpoint between each and the next.
#[derive(Clone, Copy, Default)]
struct Stint {
    restart: Time,
    /// With a period of zero, all computing is saved as it is done.
    period: Time,
    checkpoint: Time,
    computing: Time,
}

/// How far a running task has come.
pub(in crate::model) struct Headway {
    pub progress: Time,
    /// The part of that which an interruption would leave.
    saved: Time,
    /// The time that checkpoints and the restart have taken in this stint.
    spent: Time,
}

impl Stint {
    fn length(&self) -> Time {
        let checkpoints = self.computing.micros().saturating_sub(1).checked_div(self.period.micros());
        let writing = checkpoints.unwrap_or(0).saturating_mul(self.checkpoint.micros());
        self.restart + self.computing + Time::from_micros(writing)
    }

    /// For a task that had the progress `before` as the stint began.
    fn headway(&self, before: Time, left: Time) -> Headway {
        let elapsed = self.length() - left.min(self.length());
        let since_restart = elapsed - self.restart.min(elapsed);
        let (saved, unsaved) = if self.period == Time::ZERO {
            (since_restart, Time::ZERO)
        } else {
            let (micros, cycle) = (since_restart.micros(), (self.period + self.checkpoint).micros());
            (Time::from_micros(micros / cycle * self.period.micros()), Time::from_micros(micros % cycle))
        };
        let computed = saved + unsaved.min(self.period);
        Headway { progress: before + computed, saved: before + saved, spent: elapsed - computed }
    }
}

impl World {
    /// Lays out the rest of a task as it takes its cores, and returns how long that is on its worker's clock.
    pub(super) fn begin_stint(&mut self, id: TaskId, is_restart: bool) -> Time {
        let task = &self.tasks[id];
        let computing = task.run_time - task.progress;
        let Some(stints) = &mut self.checkpoints.stints else { return computing };
        let workunit = &self.workunits[task.workunit];
        let spec = &self.spec.workloads[workunit.workload];
        let restart = if is_restart { spec.restart_cost } else { Time::ZERO };
        stints.resize(stints.len().max(id.slot() + 1), Stint::default());
        stints[id.slot()] = Stint {
            restart,
            period: workunit.settings.checkpoint,
            checkpoint: spec.checkpoint_cost,
            computing,
        };
        stints[id.slot()].length()
    }

    /// How long so much computing takes with the checkpoints in it.
    pub(super) fn with_checkpoints(&self, computing: Time, workunit: &Workunit) -> Time {
        if self.checkpoints.stints.is_none() {
            return computing;
        }
        let checkpoint = self.spec.workloads[workunit.workload].checkpoint_cost;
        Stint { restart: Time::ZERO, period: workunit.settings.checkpoint, checkpoint, computing }.length()
    }

    /// `left` is the time on its worker's clock until the task ends.
    pub(in crate::model) fn headway(&self, id: TaskId, left: Time) -> Headway {
        let task = &self.tasks[id];
        if let Some(stints) = &self.checkpoints.stints {
            return stints[id.slot()].headway(task.progress, left);
        }
        let (progress, period) = (task.run_time - left, self.workunits[task.workunit].settings.checkpoint);
        let unsaved = Time::from_micros(progress.micros().checked_rem(period.micros()).unwrap_or(0));
        Headway { progress, saved: progress - unsaved, spent: Time::ZERO }
    }

    /// Gives a task the progress that it has made, and charges its checkpoints and restart. Returns the part of
    /// its progress that is saved.
    pub(in crate::model) fn end_stint(&mut self, id: TaskId, left: Time) -> Time {
        let Headway { progress, saved, spent } = self.headway(id, left);
        self.tasks[id].progress = progress;
        if spent > Time::ZERO {
            self.charge_time(id, CpuUse::Checkpoints, spent);
            // A worker that is never on for a whole restart gets nowhere either.
            self.watchdog.work_undone();
        }
        saved
    }

    /// The same for a task that has run to its end.
    pub(super) fn complete_stint(&mut self, id: TaskId) {
        if self.checkpoints.stints.is_some() {
            self.end_stint(id, Time::ZERO);
        }
    }

    /// Interrupts a worker's running tasks. They keep their cores, and go on from their last checkpoints.
    pub(super) fn fall_back_to_checkpoints(&mut self, id: WorkerId) {
        let clock = self.workers[id].clock(self.now());
        for (end, task) in std::mem::take(&mut self.workers[id].running).iter() {
            let saved = self.end_stint(task, end - clock.min(end));
            self.fall_back(task, saved);
            let end = clock + self.begin_stint(task, true);
            self.run_until(task, id, end);
        }
    }

    /// Undoes a task's progress beyond what is `saved`, and charges it as redone.
    pub(super) fn fall_back(&mut self, task: TaskId, saved: Time) {
        let undone = std::mem::replace(&mut self.tasks[task].progress, saved) - saved;
        if undone > Time::ZERO {
            self.charge_time(task, CpuUse::Redone, undone);
            self.watchdog.work_undone();
            self.note_task(Happening::TaskSetBack(undone), task);
        }
    }
}
