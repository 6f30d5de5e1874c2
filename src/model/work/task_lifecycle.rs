//! The life of a task on the server: creating, sending, and each way that it can end.

use super::out_of_numbers;
use crate::diagnostic::Problem;
use crate::kernel::Time;
use crate::model::engine::{Event, Step};
use crate::model::{
    CpuUse, Decided, Failure, Happening, MAX_TASKS_PER_WORKUNIT, Notice, Outcome, Status, Task, TaskId,
    TaskState, Whereabouts, WorkerId, Workunit, WorkunitId, World,
};

impl World {
    /// Sends an unsent task to a worker for which there is no obstacle.
    pub fn send(&mut self, id: TaskId, worker: WorkerId) {
        self.dequeue(id);
        let now = self.now();
        let task = &mut self.tasks[id];
        let settings = &self.workunits[task.workunit].settings;
        (task.worker, task.sent, task.due, task.cores) =
            (Some(worker), now, now + settings.deadline, settings.cores);
        task.whereabouts = Whereabouts::Queued;
        let (due, cores) = (task.due, task.cores);
        self.set_state(id, TaskState::InProgress);
        self.hand_over(id, worker, due, cores);
        self.agenda.notify(Notice::Sent(id));
    }

    /// Sends a copy that the workunit does not wait for or replace, though its answer counts.
    pub fn send_spare(&mut self, workunit: WorkunitId, worker: WorkerId) -> Decided<TaskId> {
        let task = self.create_task(workunit, true)?;
        self.send(task, worker);
        Ok(task)
    }

    /// Returns a task that its worker has not started to the queue, as if it had never been sent.
    pub fn recall(&mut self, id: TaskId) {
        self.unsend(id);
        let Task { spare, workunit, .. } = self.tasks[id];
        if spare || self.workunits[workunit].status != Status::Open {
            self.abort(id);
        }
    }

    pub(in crate::model) fn unsend(&mut self, id: TaskId) {
        self.take_back(id);
        self.set_state(id, TaskState::Unsent);
        let task = &mut self.tasks[id];
        (task.worker, task.sent, task.due, task.watched) = (None, Time::NEVER, Time::NEVER, false);
        task.overhead_waived = false;
        let workunit = task.workunit;
        self.task_ages.get_mut(id.number() as usize).map(std::mem::take);
        // Scripts that have not heard of its sending yet never do.
        self.agenda.withdraw(Notice::Sent(id));
        self.enqueue(id);
        self.rewind_bookmarks(workunit);
    }

    /// Gives a task that is in progress a deadline of its own, counted from its sending. One that has passed
    /// times it out now.
    pub fn set_deadline(&mut self, id: TaskId, deadline: Time) {
        let spent = if deadline == Time::NEVER { Time::ZERO } else { self.age_at_start(id).min(deadline) };
        let (now, deadline, task) = (self.now(), deadline - spent, &mut self.tasks[id]);
        if task.due != Time::NEVER {
            self.watchdog.deadline_lifted();
        }
        (task.due, task.watched) = ((task.sent + deadline).max(now), false);
        if task.due != Time::NEVER {
            self.watchdog.deadline_set();
        }
        self.watch_deadline(id);
        self.note_held(id);
    }

    /// Cancels an unsent task, or stops a sent one at once. An open workunit replaces it.
    pub fn abort(&mut self, id: TaskId) {
        let Task { state, whereabouts, .. } = self.tasks[id];
        if whereabouts != Whereabouts::Nowhere {
            self.take_back(id);
        }
        match state {
            TaskState::Unsent => self.cancel(id),
            TaskState::InProgress => self.settle(id, TaskState::Aborted, CpuUse::Aborted),
            // The time-out stays on the worker's record.
            TaskState::TimedOut if whereabouts != Whereabouts::Nowhere => self.charge(id, CpuUse::Aborted),
            _ => {}
        }
        self.after_failure(id, state);
    }

    /// Judges an answer invalid by itself, before its workunit is decided.
    pub fn reject(&mut self, id: TaskId) {
        let task = &mut self.tasks[id];
        if task.state == TaskState::Pending {
            task.compared = true;
            self.workunits[task.workunit].returned -= 1;
            self.settle(id, TaskState::Invalid, CpuUse::Invalid);
            self.agenda.notify(Notice::Judged(id));
            self.after_failure(id, TaskState::InProgress);
        }
    }

    /// Sets an answer aside unjudged, as if its workunit had failed.
    pub fn dismiss(&mut self, id: TaskId) {
        let Task { state: TaskState::Pending, workunit, .. } = self.tasks[id] else { return };
        self.workunits[workunit].returned -= 1;
        self.settle(id, TaskState::Aborted, CpuUse::Aborted);
        self.after_failure(id, TaskState::InProgress);
    }

    /// Gives a task that its worker has lost to that worker again, to be computed afresh by a new deadline.
    pub fn resend(&mut self, id: TaskId, deadline: Time) {
        let (now, task) = (self.now(), &mut self.tasks[id]);
        let Some(worker) = task.worker.filter(|_| task.is_lost()) else { return };
        let Task { workunit, spare, state, cores, due, .. } = *task;
        *task = Task {
            worker: Some(worker),
            state,
            cores,
            due,
            sent: now,
            whereabouts: Whereabouts::Queued,
            ..Task::new(workunit, spare)
        };
        self.set_deadline(id, deadline);
        self.hand_over(id, worker, self.tasks[id].due, cores);
    }

    /// Adds to the credit of a sent task's worker.
    pub fn grant(&mut self, id: TaskId, worker: WorkerId, credit: f64) {
        self.workers.add_credit(worker, credit);
        self.meters.credit_granted(&self.workunits[self.tasks[id].workunit], &self.workers[worker], credit);
    }

    /// Takes in a task that has left its worker.
    pub(in crate::model) fn receive(&mut self, id: TaskId) {
        let Task { workunit, state, outcome, .. } = self.tasks[id];
        self.charge_if_wasted(id);
        match outcome.reported_as() {
            None => {
                self.watch_deadline(id);
                return self.free_if_finished(workunit);
            }
            Some(TaskState::Pending) => return self.receive_answer(id),
            Some(failed) => self.set_state(id, failed),
        }
        self.agenda.notify(Notice::Result(id));
        if outcome == Outcome::Killed {
            self.agenda.push(Step::Fail(workunit, Failure::Killed));
        }
        self.after_failure(id, state);
    }

    fn receive_answer(&mut self, id: TaskId) {
        self.set_state(id, TaskState::Pending);
        let Task { workunit, worker, sent, .. } = self.tasks[id];
        self.workunits[workunit].returned += 1;
        if let Some(worker) = worker {
            let since_sent = self.now() - sent + self.age_at_start(id);
            self.meters.answer_returned(&self.workunits[workunit], &self.workers[worker], since_sent);
        }
        self.agenda.notify(Notice::Result(id));
        self.agenda.push(Step::Validate(id));
        self.free_if_finished(workunit);
    }

    /// Most tasks are back long before their deadlines, so one is scheduled only when it may be missed.
    pub(in crate::model) fn watch_deadline(&mut self, id: TaskId) {
        let task = &mut self.tasks[id];
        if task.state == TaskState::InProgress && !std::mem::replace(&mut task.watched, true) {
            self.events.schedule(task.due, Event::Deadline(id));
        }
    }

    pub(in crate::model) fn expire(&mut self, id: TaskId) {
        let Some(&Task { state: TaskState::InProgress, due, .. }) = self.tasks.get(id) else { return };
        // A task that was recalled and sent again has a later deadline.
        if due != self.now() {
            return;
        }
        self.meters.deadline_missed(&self.workunits[self.tasks[id].workunit]);
        self.set_state(id, TaskState::TimedOut);
        self.agenda.notify(Notice::Result(id));
        self.after_failure(id, TaskState::InProgress);
    }

    /// Scripts hear of a failure before the task is replaced, so they can give the workunit up instead.
    fn after_failure(&mut self, id: TaskId, state_before: TaskState) {
        let workunit = self.tasks[id].workunit;
        if state_before.is_outstanding() || self.tasks[id].state.is_error() {
            self.agenda.push(Step::Replace(workunit));
        }
        self.free_if_finished(workunit);
    }

    #[inline(always)]
    pub(in crate::model) fn create_task(&mut self, id: WorkunitId, spare: bool) -> Decided<TaskId> {
        if self.workunits[id].tasks.len() >= MAX_TASKS_PER_WORKUNIT as usize {
            return Err(self.too_many_tasks(id));
        }
        self.watch_backlog(self.workunits[id].workload)?;
        let task = self.tasks.insert(Task::new(id, spare)).ok_or_else(|| out_of_numbers("tasks"))?;
        self.workunits[id].tasks.push(task);
        self.count_state(task, None);
        self.enqueue(task);
        Ok(task)
    }

    #[cold]
    fn too_many_tasks(&self, id: WorkunitId) -> Problem {
        let [errors, timeouts, aborted] = [TaskState::Error, TaskState::TimedOut, TaskState::Aborted]
            .map(|state| self.tasks_in(id, state).count());
        let Workunit { workload, returned, .. } = self.workunits[id];
        let message = format!(
            "workunit {} of `{}` needs more than {MAX_TASKS_PER_WORKUNIT} tasks, which is the limit, at {}: \
             {errors} were errors, {timeouts} timed out, {aborted} were aborted and {returned} answered",
            id.number(),
            self.spec.workloads[workload].name,
            self.now(),
        );
        Problem::new(message).hint("check the failure rates and the deadline, or set `max_total`")
    }

    pub(in crate::model) fn cancel(&mut self, task: TaskId) {
        self.dequeue(task);
        self.set_state(task, TaskState::Cancelled);
        self.charge_legs(task, CpuUse::Aborted);
    }

    /// Puts a task in a final state, and charges its computing.
    pub(in crate::model) fn settle(&mut self, task: TaskId, state: TaskState, purpose: CpuUse) {
        self.set_state(task, state);
        self.charge(task, purpose);
    }

    /// Charges the computing of a task that has ended without an answer. This does not wait for the task to
    /// be reported.
    pub(in crate::model) fn charge_if_wasted(&mut self, task: TaskId) {
        if let Some(purpose) = self.tasks[task].outcome.wasted_as() {
            self.charge(task, purpose);
        }
    }

    /// Only the first charge of a task counts.
    pub(in crate::model) fn charge(&mut self, id: TaskId, purpose: CpuUse) {
        let task = &mut self.tasks[id];
        if std::mem::replace(&mut task.charged, true) {
            return;
        }
        let overhead = if purpose == CpuUse::Useful { task.overhead } else { Time::ZERO };
        let computing = task.run_time - overhead;
        self.charge_time(id, purpose, computing);
        self.charge_legs(id, purpose);
        if overhead > Time::ZERO {
            self.charge_time(id, CpuUse::Overhead, overhead);
        }
    }

    /// Charges what a task that has migrated did on its earlier workers.
    pub(in crate::model) fn charge_legs(&mut self, id: TaskId, purpose: CpuUse) {
        let task = &self.tasks[id];
        for leg in task.legs() {
            self.meters.charge(
                &self.workunits[task.workunit],
                &self.workers[leg.worker],
                purpose,
                leg.computing,
                leg.cores,
            );
        }
    }

    #[inline(always)]
    pub(in crate::model) fn charge_time(&mut self, task: TaskId, purpose: CpuUse, time: Time) {
        let Task { workunit, worker, cores, .. } = self.tasks[task];
        if let Some(worker) = worker {
            self.meters.charge(&self.workunits[workunit], &self.workers[worker], purpose, time, cores);
        }
    }

    /// Every change of a task's state goes through here.
    #[inline(always)]
    fn set_state(&mut self, id: TaskId, state: TaskState) {
        let before = std::mem::replace(&mut self.tasks[id].state, state);
        self.count_state(id, Some(before));
        if state.has_failed() {
            self.rewind_bookmarks(self.tasks[id].workunit);
        }
    }

    /// Keeps every count of tasks by state, so that they cannot drift apart. A new task comes `from` no state.
    #[inline(always)]
    fn count_state(&mut self, id: TaskId, from: Option<TaskState>) {
        let Task { workunit, worker, due, spare, state: to, .. } = self.tasks[id];
        let workunit = &mut self.workunits[workunit];
        let outstanding = if spare { &mut workunit.spares } else { &mut workunit.outstanding };
        *outstanding += u32::from(to.is_outstanding());
        *outstanding -= u32::from(from.is_some_and(TaskState::is_outstanding));
        self.meters.task_changed(workunit, from, to, self.events.now());
        if let Some(worker) = worker {
            // A worker's counts hold only the tasks that it was sent.
            let [from, to] = [from, Some(to)].map(|state| state.filter(|&state| state != TaskState::Unsent));
            match from {
                None if due != Time::NEVER => self.watchdog.deadline_set(),
                Some(TaskState::InProgress) if due != Time::NEVER => self.watchdog.deadline_lifted(),
                _ => {}
            }
            self.workers.shift_record(worker, workunit.workload, from, to);
            self.meters.sent_task_changed(workunit, &self.workers[worker], from, to);
            if from.is_some() {
                self.dispatch.record_changed(worker, &mut self.workers[worker]);
            }
        }
        self.note_task(Happening::Task(to), id);
    }
}
