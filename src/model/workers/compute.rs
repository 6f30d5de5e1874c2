//! Starting a task on a worker's cores, and taking it off them.

use crate::kernel::Time;
use crate::model::{
    Choice, Decided, Happening, Outcome, Policy, Settings, Task, TaskId, Whereabouts, WorkerId, World,
};

impl World {
    /// Puts a running task back at the head of its worker's queue, as of its last checkpoint.
    pub fn preempt(&mut self, id: TaskId) {
        let Task { whereabouts: Whereabouts::Running, worker: Some(worker), .. } = self.tasks[id] else {
            return;
        };
        let saved = self.stop(id);
        self.fall_back(id, saved);
        self.tasks[id].whereabouts = Whereabouts::Queued;
        self.workers[worker].queued.push_front(id);
        self.note_queued(id, worker, true);
        self.update_claims(worker, 0);
        self.give_turn(worker);
    }

    /// Fixes how a task will go, the first time that it starts on a worker.
    fn begin(&mut self, id: TaskId, worker: WorkerId, mut outcome: Outcome, delay: f64) {
        let (now, task) = (self.now(), &self.tasks[id]);
        let workunit = &self.workunits[task.workunit];
        let Settings { mut size, mut time_limit, mut requested, .. } = workunit.settings;
        if let Some(carried) = &task.carried {
            let less_carried = |limit: Time| match limit {
                Time::NEVER => limit,
                _ => (limit - task.carried_time().min(limit)).max(Time::TICK),
            };
            (size, time_limit, requested) =
                ((size - carried.flop).max(0.0), less_carried(time_limit), less_carried(requested));
            outcome = carried.wrong.filter(|_| matches!(outcome, Outcome::Correct(_))).unwrap_or(outcome);
        }
        let (overhead, whole) = (self.overhead(task), self.seconds_for(size, workunit, worker));
        let (computing, work) = if Time::from_seconds(whole) > time_limit {
            (time_limit.seconds(), size * time_limit.seconds() / whole)
        } else {
            (whole, size)
        };
        let seconds = outcome.share_of_run() * (overhead.seconds() + computing + delay).max(0.0);
        // No task ends in the instant that it starts, so time always passes.
        let run_time = Time::from_seconds(seconds).max(Time::TICK);
        let task = &mut self.tasks[id];
        (task.outcome, task.run_time) =
            if run_time > requested { (Outcome::Killed, requested) } else { (outcome, run_time) };
        (task.started, task.started_at, task.work) = (true, now, task.carried_flop() + work);
        task.overhead = overhead.min(task.run_time);
        let host = &self.workers[worker];
        let is_crowded = host.is_time_shared && host.cores_running + task.cores > host.cores;
        self.meters.task_started(&mut self.workunits[task.workunit], is_crowded, now);
    }

    /// Gives a queued task this share of its run time, as computing from before time zero.
    pub(in crate::model) fn begin_part_way(
        &mut self,
        id: TaskId,
        worker: WorkerId,
        outcome: Outcome,
        share: f64,
    ) {
        self.begin(id, worker, outcome, 0.0);
        let task = &mut self.tasks[id];
        task.progress = Time::from_seconds(task.run_time.seconds() * share).min(task.run_time - Time::TICK);
    }

    fn take_cores(&mut self, id: TaskId, worker_id: WorkerId, is_restart: bool) {
        let length = self.begin_stint(id, is_restart);
        let (now, task, worker) = (self.now(), &mut self.tasks[id], &mut self.workers[worker_id]);
        task.whereabouts = Whereabouts::Running;
        worker.queued.remove(id);
        worker.set_cores_running(worker.cores_running + task.cores, now);
        let end = worker.clock(now) + length;
        self.run_until(id, worker_id, end);
        if self.has_resources() {
            self.hold_resources(id, worker_id, true);
            self.update_claims(worker_id, 0);
        }
        self.note_task(Happening::TaskStarted, id);
        self.end_attribution();
    }

    /// Returns the reading of the worker's clock at which the task would have ended.
    #[inline(always)]
    fn leave_cores(&mut self, id: TaskId, worker_id: WorkerId) -> Time {
        if self.has_resources() {
            self.hold_resources(id, worker_id, false);
        }
        self.note_held(id);
        self.note_task(Happening::TaskStopped, id);
        let (now, end, worker) = (self.now(), self.end_of(id, worker_id), &mut self.workers[worker_id]);
        worker.set_cores_running(worker.cores_running - self.tasks[id].cores, now);
        worker.running.remove(end, id);
        end
    }

    /// Takes a task that has run to its end off its cores.
    pub(in crate::model) fn stop_finished(&mut self, id: TaskId, worker: WorkerId) {
        self.leave_cores(id, worker);
        self.complete_stint(id);
        self.update_claims(worker, -i64::from(self.tasks[id].cores));
        self.workers[worker].empty_replies = 0;
        let task = &mut self.tasks[id];
        (task.progress, task.whereabouts) = (task.run_time, Whereabouts::Finished);
    }

    /// Takes any running task off its cores, and returns the part of its progress that is saved.
    pub(in crate::model) fn stop(&mut self, id: TaskId) -> Time {
        let worker = self.tasks[id].worker.expect("a running task has a worker");
        let end = self.leave_cores(id, worker);
        self.end_stint(id, end - self.workers[worker].clock(self.now()).min(end))
    }

    /// The oldest of a worker's queued tasks that does not have to wait for a resource.
    fn next_queued(&self, id: WorkerId) -> Option<TaskId> {
        let queued = &self.workers[id].queued;
        queued
            .first()
            .filter(|_| self.has_resources())
            .map_or(queued.first(), |_| queued.iter().copied().find(|&task| !self.lacks_resources(task, id)))
    }

    /// Whether the tasks running on its worker leave the cores and resources that a queued task needs.
    pub fn fits_now(&self, task: TaskId, worker: WorkerId) -> bool {
        self.tasks[task].cores <= self.workers[worker].startable_cores()
            && !self.lacks_resources(task, worker)
    }
}

/// Starts queued tasks on an idle worker, until the next one does not fit or lacks an input.
#[inline(always)]
pub(in crate::model) fn start_tasks(policy: &mut impl Policy, id: WorkerId) -> Decided<()> {
    policy.world_mut().download(id)?;
    if policy.world().workers[id].queued.first().is_some() { start_queued(policy, id) } else { Ok(()) }
}

fn start_queued(policy: &mut impl Policy, id: WorkerId) -> Decided<()> {
    while policy.world().workers[id].startable_cores() > 0
        && let Some(oldest) = policy.world().next_queued(id)
        && let Some(task) = choose(policy, id, oldest)?
    {
        let Task { started, ref carried, .. } = policy.world().tasks[task];
        let is_restart = started || carried.is_some();
        if !started {
            let outcome = policy.outcome(id, task)?;
            let delay = policy.delay(id, task)?;
            policy.world_mut().begin(task, id, outcome, delay);
        }
        policy.world_mut().take_cores(task, id, is_restart);
    }
    Ok(())
}

/// The task to start now, if any.
fn choose(policy: &mut impl Policy, id: WorkerId, oldest: TaskId) -> Decided<Option<TaskId>> {
    let mut task = match policy.pick(id)? {
        Choice::Usual => oldest,
        Choice::Task(task) => task,
        Choice::Nothing => return Ok(None),
    };
    if !policy.world().fits_now(task, id) {
        task = match policy.pick_instead(id, task)? {
            // A task that waits for cores holds up the others, but one that waits for a resource does not.
            Choice::Usual if policy.world().lacks_resources(task, id) => oldest,
            Choice::Task(other) => other,
            Choice::Usual | Choice::Nothing => return Ok(None),
        };
        if !policy.world().fits_now(task, id) {
            return Ok(None);
        }
    }
    Ok((!policy.world().tasks[task].lacks_input).then_some(task))
}
