//! A worker's own affairs: its alarm, the tasks that it holds, and reporting them.

use super::worker::Demand;
use super::world::Event;
use super::*;
use crate::kernel::Time;

impl World {
    /// Makes a worker ask for work as soon as it can, or has `plan` called for it.
    #[inline]
    pub fn wake(&mut self, id: WorkerId) {
        let worker = &mut self.workers[id];
        match worker.demand {
            Demand::Waiting(_) => worker.reconsider = true,
            _ => worker.demand = Demand::Ready,
        }
        self.plan_due |= self.is_pushed(id);
        self.stir(id);
    }

    /// Wakes a worker after a delay, in place of any wake that was put off before.
    pub fn wake_in(&mut self, id: WorkerId, delay: Time) {
        self.workers[id].wake_at = self.now() + delay.max(Time::TICK);
        self.stir(id);
    }

    #[inline]
    pub(super) fn record_changed(&mut self, id: WorkerId) {
        if matches!(self.workers[id].demand, Demand::Refused | Demand::Waiting(_)) && !self.is_pushed(id) {
            self.wake(id);
        }
    }

    /// Has the worker act, and set its alarm, before this instant ends.
    #[inline]
    pub(super) fn stir(&mut self, id: WorkerId) {
        if !std::mem::replace(&mut self.workers[id].stirred, true) {
            self.stirred.push_back(id);
        }
    }

    pub(super) fn hand_over(&mut self, task: TaskId, id: WorkerId) {
        self.tasks[task].place = Place::Queued;
        self.held += 1;
        self.queue_inputs(task, id);
        let uploads = self.network.as_ref().is_some_and(|network| network.uploading(id).next().is_some());
        let worker = &mut self.workers[id];
        let holds_others = uploads || worker.cores_claimed > 0 || !worker.finished.is_empty();
        worker.first_due =
            self.tasks[task].due.min(if holds_others { worker.first_due } else { Time::NEVER });
        worker.queued.push_back(task);
        worker.cores_claimed += u64::from(self.tasks[task].cores);
        (worker.starving, worker.empty_replies) = (false, 0);
        if matches!(worker.demand, Demand::Waiting(_)) {
            // A worker that has been served goes to the back of the line.
            self.set_demand(id, Demand::Satisfied);
            self.join_line_if_free(id);
        }
        self.stir(id);
    }

    /// Takes a task off its worker, wherever it is there. Its run time becomes what it has had.
    pub(super) fn take_back(&mut self, task: TaskId) {
        let id = self.tasks[task].worker.expect("a held task has a worker");
        self.drop_transfers(task, id);
        if self.tasks[task].place == Place::Finished {
            self.workers[id].finished.retain(|finished| *finished != task);
            if self.workers[id].finished.is_empty() {
                self.workers[id].report_at = Time::NEVER;
            }
        } else {
            if self.tasks[task].place == Place::Running {
                self.stop(task);
            } else {
                self.workers[id].queued.remove(task);
            }
            self.tasks[task].run_time = self.tasks[task].progress;
            self.free_cores(task, id);
        }
        self.release(task);
    }

    /// Ends a task that a worker holds, with this outcome, and tells the server at once.
    pub fn cut_short(&mut self, task: TaskId, outcome: Outcome) {
        if self.tasks[task].place != Place::Nowhere {
            self.take_back(task);
            self.tasks[task].outcome = outcome;
            self.receive(task);
        }
    }

    /// Handles a worker's alarm. Tasks end first, so one that fills an on period exactly is reported.
    pub(super) fn ring_alarm(self: &mut Box<Self>, policy: &mut impl Policy, id: WorkerId) -> Decided<()> {
        let now = self.now();
        if self.workers[id].alarm != now {
            return Ok(());
        }
        self.workers[id].alarm = Time::NEVER;
        self.stir(id);
        let clock = self.workers[id].clock(now);
        while let Some(&(_, task)) = self.workers[id].running.last().filter(|(end, _)| *end <= clock) {
            self.complete(policy, task, id)?;
        }
        self.report_if_due(policy, id)?;
        if self.workers[id].next_change <= now {
            self.change_state(policy, id)?;
            self.report_if_due(policy, id)?;
        }
        if self.workers[id].wake_at <= now {
            self.workers[id].wake_at = Time::NEVER;
            self.wake(id);
        }
        Ok(())
    }

    fn complete(self: &mut Box<Self>, policy: &mut impl Policy, task: TaskId, id: WorkerId) -> Decided<()> {
        self.stop(task);
        self.tasks[task].place = Place::Finished;
        self.free_cores(task, id);
        self.workers[id].empty_replies = 0;
        self.watchdog.task_finished();
        if self.queue_outputs(task, id) { Ok(()) } else { self.hand_in(policy, task, id) }
    }

    /// Reports a task that has ended, or keeps it back until later.
    #[inline]
    pub(super) fn hand_in(
        self: &mut Box<Self>,
        policy: &mut impl Policy,
        task: TaskId,
        id: WorkerId,
    ) -> Decided<()> {
        let now = self.now();
        let due = match self.tasks[task].outcome {
            Outcome::Lost => now,
            _ => (now + policy.report_after(self, id, task)?).max(self.server_back),
        };
        if due > now {
            let worker = &mut self.workers[id];
            worker.finished.push(task);
            worker.report_at = worker.report_at.min(due);
            return Ok(());
        }
        if self.tasks[task].outcome != Outcome::Lost {
            self.report_all(policy, id)?;
        }
        // A script may have aborted it on hearing of the others.
        if self.tasks.get(task).is_some_and(|task| task.place == Place::Finished) {
            self.release(task);
            self.receive(task);
        }
        self.work_off_agenda(policy)
    }

    #[inline]
    fn report_if_due(self: &mut Box<Self>, policy: &mut impl Policy, id: WorkerId) -> Decided<()> {
        let now = self.now();
        let worker = &mut self.workers[id];
        if worker.report_at > now || worker.activity != Activity::Idle {
            Ok(())
        } else if self.server_back > now {
            worker.report_at = self.server_back;
            Ok(())
        } else {
            self.report_all(policy, id)
        }
    }

    /// Every call to the server carries the results that the worker has kept back.
    #[inline]
    pub(super) fn report_all(self: &mut Box<Self>, policy: &mut impl Policy, id: WorkerId) -> Decided<()> {
        let worker = &self.workers[id];
        if worker.report_at == Time::NEVER && worker.finished.is_empty() {
            Ok(())
        } else {
            self.report_kept(policy, id)
        }
    }

    #[inline(never)]
    fn report_kept(self: &mut Box<Self>, policy: &mut impl Policy, id: WorkerId) -> Decided<()> {
        self.workers[id].report_at = Time::NEVER;
        while !self.workers[id].finished.is_empty() {
            let task = self.workers[id].finished.remove(0);
            self.release(task);
            self.receive(task);
            self.work_off_agenda(policy)?;
        }
        Ok(())
    }

    /// What a worker holds when it leaves the project is never heard of again.
    pub(super) fn desert(&mut self, id: WorkerId) {
        for task in self.held_by(id) {
            self.cut_short(task, Outcome::Lost);
        }
    }

    /// Every task on a worker. One that uploads several things comes once for each.
    fn held_by(&self, id: WorkerId) -> Vec<TaskId> {
        let mut tasks = self.workers[id].tasks();
        tasks.extend(self.network.iter().flat_map(|network| network.uploading(id)));
        tasks.extend(&self.workers[id].finished);
        tasks
    }

    fn free_cores(&mut self, task: TaskId, worker: WorkerId) {
        self.workers[worker].cores_claimed -= u64::from(self.tasks[task].cores);
        self.wake(worker);
    }

    fn release(&mut self, task: TaskId) {
        self.tasks[task].place = Place::Nowhere;
        self.held -= 1;
    }

    /// Schedules the worker's one event, for whatever will happen to it first.
    pub(super) fn set_alarm(&mut self, id: WorkerId) {
        let now = self.now();
        let worker = &mut self.workers[id];
        let (mut alarm, mut computing) = (worker.next_change.min(worker.wake_at), 0);
        if worker.activity == Activity::Idle {
            (alarm, computing) = (alarm.min(worker.report_at), worker.cores_running);
            if let Some(&(end, _)) = worker.running.last() {
                alarm = alarm.min(worker.when_clock_reads(end, now));
            }
            if let Demand::Polling(at) = worker.demand {
                alarm = alarm.min(at);
            }
        }
        let before = std::mem::replace(&mut worker.cores_computing, computing);
        if before != computing {
            self.gauges.workers_computing += u32::from(computing > 0);
            self.gauges.workers_computing -= u32::from(before > 0);
            // Each core counts until the end of time when it starts, and the rest is taken off when it stops.
            let remaining = (Time::NEVER - now.max(self.spec.warmup)).micros();
            self.groups[worker.group as usize].core_time +=
                (i128::from(computing) - i128::from(before)) * i128::from(remaining);
        }
        if std::mem::replace(&mut worker.alarm, alarm) != alarm {
            self.events.schedule(alarm, Event::Worker(id));
        }
        if worker.first_due <= alarm && worker.first_due != Time::NEVER {
            self.watch_deadlines(id);
        }
    }

    #[cold]
    fn watch_deadlines(&mut self, id: WorkerId) {
        self.workers[id].first_due = Time::NEVER;
        for task in self.held_by(id) {
            self.watch_deadline(task);
        }
    }
}
