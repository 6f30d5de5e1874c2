//! The life of tasks and workunits on the server: creating, sending, results and verdicts.

use super::world::{Event, Step};
use super::*;
use crate::diagnostic::Problem;
use crate::kernel::Time;

pub(super) fn out_of_numbers(things: &str) -> Problem {
    Problem::new(format!("the run has created {} {things}, which is the limit", u32::MAX))
}

impl World {
    /// Changes a workunit's settings. Tasks already sent keep their deadlines.
    pub fn configure(&mut self, id: WorkunitId, after: Settings) {
        let before = self.workunits[id].settings;
        let moves = (before.priority, before.class) != (after.priority, after.class);
        let moving = if moves { self.tasks_in(id, TaskState::Unsent).collect() } else { Vec::new() };
        moving.iter().for_each(|&task| self.dequeue(task));
        self.workunits[id].settings = after;
        moving.iter().for_each(|&task| self.enqueue(task));
        if (before.quorum, before.replicas) != (after.quorum, after.replicas) {
            self.agenda.push_back(Step::TopUp(id));
        }
    }

    /// Adds tasks to an open workunit, and from then on replaces them too if they fail.
    pub fn add_tasks(&mut self, id: WorkunitId, count: u32) -> Decided<()> {
        self.top_up(id)?;
        let workunit = &mut self.workunits[id];
        let wanted = (workunit.outstanding + workunit.returned).saturating_add(count);
        workunit.extra = wanted.saturating_sub(workunit.first_tasks());
        self.top_up(id)
    }

    pub(super) fn top_up(&mut self, id: WorkunitId) -> Decided<()> {
        while self.workunits[id].lacks_tasks() {
            self.create_task(id)?;
        }
        Ok(())
    }

    /// Whether an earlier task of the workunit keeps this worker from having another.
    pub fn rules_out(&self, workunit: WorkunitId, worker: WorkerId) -> bool {
        let workunit = &self.workunits[workunit];
        workunit.tasks.iter().map(|&task| &self.tasks[task]).any(|task| {
            let may_answer = task.place != Place::Nowhere
                || !matches!(task.state, TaskState::Error | TaskState::TimedOut | TaskState::Aborted);
            task.worker == Some(worker) && (may_answer || workunit.first_tasks() > 1)
        })
    }

    /// The workunit's tasks that are in one state, oldest first.
    fn tasks_in(&self, workunit: WorkunitId, state: TaskState) -> impl Iterator<Item = TaskId> {
        self.workunits[workunit].tasks.iter().copied().filter(move |&task| self.tasks[task].state == state)
    }

    /// The workunit's tasks that have answered, oldest first.
    pub fn answers(&self, workunit: WorkunitId) -> impl Iterator<Item = TaskId> {
        self.workunits[workunit].tasks.iter().copied().filter(|&task| self.tasks[task].state.is_answer())
    }

    /// How far apart two answers are. Even one that matches no other matches itself.
    pub fn distance(&self, a: TaskId, b: TaskId) -> f64 {
        if a == b { 0.0 } else { self.tasks[a].outcome.distance(self.tasks[b].outcome) }
    }

    /// Sends an unsent task to a worker that it does not rule out.
    pub fn send(&mut self, id: TaskId, worker: WorkerId) {
        self.withdraw(id);
        let now = self.now();
        let task = &mut self.tasks[id];
        (task.worker, task.sent) = (Some(worker), now);
        task.due = now + self.workunits[task.workunit].settings.deadline;
        self.events.schedule(task.due, Event::Deadline(id.bits()));
        self.set_state(id, TaskState::InProgress);
        self.hand_over(id, worker);
        self.notify(Notice::Sent(id));
    }

    /// Cancels an unsent task, or stops a sent one at once. An open workunit replaces it.
    pub fn abort(&mut self, id: TaskId) -> Decided<()> {
        let Task { state, place, workunit, .. } = self.tasks[id];
        if place != Place::Nowhere {
            self.take_back(id);
        }
        match state {
            TaskState::Unsent => self.cancel(id),
            TaskState::InProgress => self.settle(id, TaskState::Aborted, CpuUse::Aborted),
            // The time-out stays on the worker's record.
            TaskState::TimedOut if place != Place::Nowhere => self.charge(id, CpuUse::Aborted),
            _ => {}
        }
        self.close_later(workunit);
        if state.is_outstanding() { self.replace(workunit) } else { Ok(()) }
    }

    /// Gives up an open workunit. Its running tasks run on, and count as aborted if they answer.
    pub fn fail(&mut self, id: WorkunitId) {
        if self.workunits[id].status == Status::Open {
            self.note(Happening::WorkunitFailed, None, Some(id), None);
            self.finish(id, Status::Failed);
        }
    }

    /// Takes in a task that its worker has finished.
    pub(super) fn receive(&mut self, id: TaskId) -> Decided<()> {
        let Task { workunit, state, outcome, .. } = self.tasks[id];
        self.close_later(workunit);
        match outcome {
            Outcome::Lost if state == TaskState::TimedOut => self.charge(id, CpuUse::Lost),
            Outcome::Lost => {}
            Outcome::Error(_) => {
                self.settle(id, TaskState::Error, CpuUse::Error);
                self.notify(Notice::Result(id));
                // A late error was replaced when it timed out.
                if state == TaskState::InProgress {
                    self.replace(workunit)?;
                }
            }
            Outcome::Correct(_) | Outcome::Wrong(_) => {
                self.set_state(id, TaskState::Pending);
                let (round_trip, unit) = (self.now() - self.tasks[id].sent, &mut self.workunits[workunit]);
                unit.returned += 1;
                if let (true, Some(worker)) = (unit.measured, self.tasks[id].worker) {
                    self.tally.groups[self.workers[worker].group as usize].task_turnaround.record(round_trip);
                }
                self.notify(Notice::Result(id));
                self.agenda.push_back(Step::Validate(id));
            }
        }
        Ok(())
    }

    pub(super) fn expire(&mut self, id: TaskId) -> Decided<()> {
        let Some(&Task { state: TaskState::InProgress, place, workunit, .. }) = self.tasks.get(id) else {
            return Ok(());
        };
        self.set_state(id, TaskState::TimedOut);
        if place == Place::Nowhere {
            self.charge(id, CpuUse::Lost);
        }
        self.notify(Notice::Result(id));
        self.close_later(workunit);
        self.replace(workunit)
    }

    pub(super) fn apply(&mut self, id: WorkunitId, verdict: Verdict) -> Decided<()> {
        if self.workunits[id].status != Status::Open {
            return Ok(());
        }
        match verdict {
            Verdict::Canonical(task) => {
                self.note_task(Happening::WorkunitDone, task);
                self.finish(id, Status::Done(task));
            }
            Verdict::GiveUp => self.fail(id),
            Verdict::Undecided => self.note(Happening::WorkunitUndecided, None, Some(id), None),
            Verdict::More(count) => {
                self.note(Happening::WorkunitUndecided, None, Some(id), None);
                self.add_tasks(id, count)?;
            }
        }
        Ok(())
    }

    /// Counts a chain as finished, unless scripts have just given it another link.
    pub(super) fn end_chain(&mut self, id: WorkunitId) {
        let workunit = &self.workunits[id];
        if !workunit.followed && workunit.chain_created >= self.spec.warmup {
            let turnaround = self.now() - workunit.chain_created;
            self.tally.workloads[workunit.workload].chain_turnaround.record(turnaround);
        }
    }

    /// Frees the finished workunits of which nothing is in flight any more.
    pub(super) fn close_finished(&mut self) {
        while let Some(id) = self.closing.pop() {
            let Some(workunit) = self.workunits.get(id) else { continue };
            if workunit.outstanding == 0
                && workunit.tasks.iter().all(|&task| self.tasks[task].place == Place::Nowhere)
            {
                workunit.tasks.iter().for_each(|&task| self.tasks.remove(task));
                self.workunits.remove(id);
            }
        }
    }

    fn close_later(&mut self, id: WorkunitId) {
        if self.workunits[id].status != Status::Open {
            self.closing.push(id);
        }
    }

    fn finish(&mut self, id: WorkunitId, status: Status) {
        self.last_finish = self.now();
        self.gauges.workunits_finished += 1;
        let workunit = &mut self.workunits[id];
        workunit.status = status;
        if workunit.measured {
            let tally = &mut self.tally.workloads[workunit.workload];
            if let Status::Done(canonical) = status {
                tally.workunits.done += 1;
                tally.workunits.wrong +=
                    u32::from(matches!(self.tasks[canonical].outcome, Outcome::Wrong(_)));
                tally.turnaround.record(self.last_finish - workunit.created);
            } else {
                tally.workunits.failed += 1;
            }
        }
        for index in 0..workunit.tasks.len() {
            let task = self.workunits[id].tasks[index];
            match self.tasks[task].state {
                TaskState::Unsent => self.cancel(task),
                TaskState::Pending => self.judge(task, CpuUse::Useful),
                _ => {}
            }
        }
        self.notify(if status == Status::Failed { Notice::Failed(id) } else { Notice::Done(id) });
        self.closing.push(id);
    }

    /// Settles an answer to a finished workunit.
    pub(super) fn judge(&mut self, id: TaskId, if_valid: CpuUse) {
        let workunit = &self.workunits[self.tasks[id].workunit];
        let Status::Done(canonical) = workunit.status else {
            return self.settle(id, TaskState::Aborted, CpuUse::Aborted);
        };
        self.tasks[id].compared = workunit.returned > 1;
        if self.distance(id, canonical) == 0.0 {
            self.settle(id, TaskState::Valid, if_valid);
        } else {
            self.settle(id, TaskState::Invalid, CpuUse::Invalid);
        }
        self.notify(Notice::Judged(id));
    }

    /// Makes up for a task that will not answer. An undecided workunit is never left with none outstanding.
    fn replace(&mut self, id: WorkunitId) -> Decided<()> {
        let workunit = &self.workunits[id];
        if workunit.lacks_tasks() || (workunit.status == Status::Open && workunit.outstanding == 0) {
            let task = self.create_task(id)?;
            self.note_task(Happening::TaskReplaced, task);
        }
        Ok(())
    }

    fn create_task(&mut self, id: WorkunitId) -> Decided<TaskId> {
        if self.workunits[id].tasks.len() >= MAX_TASKS_PER_WORKUNIT as usize {
            return Err(self.too_many_tasks(id));
        }
        let task = Task {
            workunit: id,
            worker: None,
            state: TaskState::Unsent,
            place: Place::Nowhere,
            compared: false,
            sent: Time::NEVER,
            due: Time::NEVER,
            outcome: Outcome::Lost,
            run_time: Time::ZERO,
        };
        let task = self.tasks.insert(task).ok_or_else(|| out_of_numbers("tasks"))?;
        self.workunits[id].tasks.push(task);
        self.arrivals[self.workunits[id].workload].backlog += 1;
        self.count_move(task, None, TaskState::Unsent);
        self.enqueue(task);
        Ok(task)
    }

    #[cold]
    fn too_many_tasks(&self, id: WorkunitId) -> Problem {
        let [errors, timeouts] =
            [TaskState::Error, TaskState::TimedOut].map(|state| self.tasks_in(id, state).count());
        let Workunit { workload, returned, .. } = self.workunits[id];
        let message = format!(
            "workunit {} of `{}` needs more than {MAX_TASKS_PER_WORKUNIT} tasks, which is the limit, at {}: \
             {errors} were errors, {timeouts} timed out and {returned} answered",
            id.number(),
            self.spec.workloads[workload].name,
            self.now(),
        );
        Problem::new(message).hint("check the failure rates and the deadline, or have a script give it up")
    }

    fn enqueue(&mut self, task: TaskId) {
        let workunit = &self.workunits[self.tasks[task].workunit];
        self.unsent.insert(workunit, task);
        if !self.lines.is_empty() {
            self.fresh.insert(workunit, task);
            self.fresh_grew = true;
        }
        self.plan_due = true;
    }

    fn dequeue(&mut self, task: TaskId) {
        let workunit = &self.workunits[self.tasks[task].workunit];
        self.unsent.remove(workunit, task);
        if !self.fresh.occupied().is_empty() {
            self.fresh.remove(workunit, task);
        }
    }

    /// Takes a task out of the queue for good.
    fn withdraw(&mut self, task: TaskId) {
        self.dequeue(task);
        self.shrink_backlog(self.workunits[self.tasks[task].workunit].workload);
    }

    fn cancel(&mut self, task: TaskId) {
        self.withdraw(task);
        self.set_state(task, TaskState::Cancelled);
    }

    fn settle(&mut self, task: TaskId, state: TaskState, purpose: CpuUse) {
        self.set_state(task, state);
        self.charge(task, purpose);
    }

    fn charge(&mut self, task: TaskId, purpose: CpuUse) {
        let Task { workunit, worker, run_time, .. } = self.tasks[task];
        let workunit = &self.workunits[workunit];
        if let (true, Some(worker)) = (workunit.measured, worker) {
            self.tally.workloads[workunit.workload].cpu.add(purpose, run_time);
            self.tally.groups[self.workers[worker].group as usize].cpu.add(purpose, run_time);
        }
    }

    #[inline]
    fn set_state(&mut self, task: TaskId, state: TaskState) {
        let before = std::mem::replace(&mut self.tasks[task].state, state);
        self.count_move(task, Some(before), state);
    }

    /// Every count of tasks by state is kept here, so they cannot drift apart.
    #[inline]
    fn count_move(&mut self, id: TaskId, from: Option<TaskState>, to: TaskState) {
        let Task { workunit, worker, due, .. } = self.tasks[id];
        let workunit = &mut self.workunits[workunit];
        let (workload, measured) = (workunit.workload, workunit.measured);
        workunit.outstanding += u32::from(to.is_outstanding());
        workunit.outstanding -= u32::from(from.is_some_and(TaskState::is_outstanding));
        self.gauges.tasks.shift(from, to);
        if measured {
            self.tally.workloads[workload].tasks.shift(from, to);
        }
        if let Some(worker) = worker {
            let from = from.filter(|&from| from != TaskState::Unsent);
            if due != Time::NEVER {
                self.expiring += u32::from(from.is_none());
                self.expiring -= u32::from(from == Some(TaskState::InProgress));
            }
            self.workers[worker].records[workload].shift(from, to);
            if measured {
                self.tally.groups[self.workers[worker].group as usize].tasks.shift(from, to);
            }
            if from.is_some() {
                self.record_changed(worker);
            }
        }
        self.note_task(Happening::Task(to), id);
    }
}
