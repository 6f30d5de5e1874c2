//! The life of a workunit on the server: keeping it supplied with tasks until it is done or fails.

use crate::model::engine::Step;
use crate::model::{
    CpuUse, Decided, Failure, Happening, Notice, Outcome, Policy, Settings, Status, Task, TaskId, TaskState,
    Verdict, Whereabouts, Workunit, WorkunitId, World,
};

/// Has the validator look at a workunit after this task has answered. If the workunit is already decided, the
/// answer is judged against its canonical one.
pub(in crate::model) fn validate(policy: &mut impl Policy, task: TaskId) -> Decided<()> {
    let world = policy.world_mut();
    let Task { workunit, state, .. } = world.tasks[task];
    if state == TaskState::Pending && world.workunits[workunit].status == Status::Open {
        ask_validator(policy, workunit)?;
    } else if state == TaskState::Pending {
        world.judge(task, CpuUse::Redundant);
    }
    Ok(())
}

/// Calls the validator again without a new answer. It is skipped if there is no answer, since validators rely on one.
pub(in crate::model) fn revalidate(policy: &mut impl Policy, id: WorkunitId) -> Decided<()> {
    let workunit = &policy.world().workunits[id];
    if workunit.status == Status::Open && workunit.returned > 0 { ask_validator(policy, id) } else { Ok(()) }
}

fn ask_validator(policy: &mut impl Policy, workunit: WorkunitId) -> Decided<()> {
    let verdict = policy.validate(workunit)?;
    policy.world_mut().apply(workunit, verdict)
}

impl World {
    pub fn request_validation(&mut self, workunit: WorkunitId) {
        self.agenda.push(Step::Revalidate(workunit));
    }

    pub(in crate::model) fn open_workunits(&self) -> impl Iterator<Item = &Workunit> {
        self.workunits.iter().map(|(_, workunit)| workunit).filter(|workunit| workunit.status == Status::Open)
    }

    pub(in crate::model) fn tasks_of(&self, workunit: &Workunit) -> impl Iterator<Item = &Task> {
        workunit.tasks.iter().map(|&task| &self.tasks[task])
    }

    /// The workunit's tasks that are in one state, oldest first.
    pub fn tasks_in(&self, workunit: WorkunitId, state: TaskState) -> impl Iterator<Item = TaskId> {
        self.workunits[workunit].tasks.iter().copied().filter(move |&task| self.tasks[task].state == state)
    }

    /// The workunit's tasks that have answered, oldest first. While it is open, rejected ones are left out.
    pub fn answers(&self, workunit: WorkunitId) -> impl Iterator<Item = TaskId> {
        let open = self.workunits[workunit].status == Status::Open;
        let counts =
            move |state: TaskState| if open { state == TaskState::Pending } else { state.is_answer() };
        self.workunits[workunit].tasks.iter().copied().filter(move |&task| counts(self.tasks[task].state))
    }

    /// How far apart two answers are. Even one that matches no other matches itself.
    pub fn distance(&self, a: TaskId, b: TaskId) -> f64 {
        if a == b { 0.0 } else { self.tasks[a].outcome.distance(self.tasks[b].outcome) }
    }

    /// Whether two answers to a workunit are within its tolerance.
    pub fn agree(&self, a: TaskId, b: TaskId) -> bool {
        a == b || self.distance(a, b) <= self.workunits[self.tasks[a].workunit].settings.tolerance
    }

    /// Adds tasks to an open workunit, and from then on replaces them too if they fail.
    pub fn add_tasks(&mut self, id: WorkunitId, count: u32) -> Decided<()> {
        let workunit = &mut self.workunits[id];
        let kept = (workunit.outstanding + workunit.returned)
            .max(workunit.first_tasks().saturating_add(workunit.extra));
        workunit.extra = kept.saturating_add(count) - workunit.first_tasks();
        self.top_up(id)
    }

    pub(in crate::model) fn top_up(&mut self, id: WorkunitId) -> Decided<()> {
        while self.workunits[id].lacks_tasks() {
            self.supply(id)?;
        }
        Ok(())
    }

    /// Makes up for a task that will not answer. An undecided workunit is never left with none outstanding.
    pub(in crate::model) fn replace(&mut self, id: WorkunitId) -> Decided<()> {
        let workunit = &self.workunits[id];
        if workunit.status != Status::Open {
            return Ok(());
        }
        if let Some(failure) = workunit.out_of_tasks {
            self.run_out(id, failure);
        } else if self.tasks_of(workunit).filter(|task| task.state.is_error()).count()
            > workunit.settings.max_errors.into()
        {
            self.run_out(id, Failure::Errors);
        } else if (workunit.lacks_tasks() || workunit.outstanding == 0)
            && let Some(task) = self.supply(id)?
        {
            self.note_task(Happening::TaskReplaced, task);
        }
        Ok(())
    }

    /// Creates one more task. If the workunit has already had `max_total` tasks, it fails instead.
    fn supply(&mut self, id: WorkunitId) -> Decided<Option<TaskId>> {
        let workunit = &self.workunits[id];
        if workunit.tasks.len() < workunit.settings.max_total.into() {
            return self.create_task(id, false).map(Some);
        }
        self.run_out(id, Failure::Total);
        Ok(None)
    }

    /// Fails a workunit that may have no more tasks, unless it awaits late answers and enough could still come.
    fn run_out(&mut self, id: WorkunitId, failure: Failure) {
        let workunit = &self.workunits[id];
        let may_answer =
            |task: &&Task| task.state == TaskState::InProgress || task.whereabouts != Whereabouts::Nowhere;
        let coming = self.tasks_of(workunit).filter(may_answer).count() as u32;
        let Settings { awaits_late_answers, quorum, .. } = workunit.settings;
        if !awaits_late_answers || coming == 0 || workunit.returned + coming < quorum {
            return self.fail(id, failure);
        }
        self.workunits[id].out_of_tasks = Some(failure);
        for task in self.tasks_in(id, TaskState::Unsent).collect::<Vec<_>>() {
            self.cancel(task);
        }
    }

    /// As the run ends, fails the workunits whose late answers have not come.
    pub(in crate::model) fn give_up_on_late_answers(&mut self) {
        let waiting = self.workunits.iter().filter_map(|(id, workunit)| Some((id, workunit.out_of_tasks?)));
        for (id, failure) in waiting.collect::<Vec<_>>() {
            self.fail(id, failure);
        }
    }

    fn apply(&mut self, id: WorkunitId, verdict: Verdict) -> Decided<()> {
        let workunit = &self.workunits[id];
        match verdict {
            _ if workunit.status != Status::Open => {}
            Verdict::Canonical(task) => {
                self.note_task(Happening::WorkunitDone, task);
                self.finish(id, Status::Done(task));
            }
            Verdict::GiveUp => self.fail(id, Failure::Script),
            _ if workunit.returned > workunit.settings.max_successes.into() => {
                self.fail(id, Failure::Successes)
            }
            Verdict::Undecided => self.note_workunit(Happening::WorkunitUndecided, id),
            Verdict::More(count) => {
                self.note_workunit(Happening::WorkunitUndecided, id);
                self.add_tasks(id, count)?;
            }
        }
        Ok(())
    }

    /// Gives up an open workunit. Its running tasks run on, and count as aborted if they answer.
    pub fn fail(&mut self, id: WorkunitId, failure: Failure) {
        if self.workunits[id].status == Status::Open {
            if !self.workunits[id].late {
                self.note_workunit(Happening::WorkunitFailed(failure), id);
            }
            self.finish(id, Status::Failed(failure));
        }
    }

    fn finish(&mut self, id: WorkunitId, status: Status) {
        self.workunits[id].status = status;
        let counts = !self.workunits[id].late;
        if counts {
            let canonical = if let Status::Done(task) = status { Some(&self.tasks[task]) } else { None };
            self.meters.workunit_finished(&self.workunits[id], canonical, self.events.now());
        }
        for index in 0..self.workunits[id].tasks.len() {
            let task = self.workunits[id].tasks[index];
            match self.tasks[task].state {
                TaskState::Unsent => self.cancel(task),
                TaskState::Pending => self.judge(task, CpuUse::Useful),
                _ => {}
            }
        }
        if counts {
            self.agenda.push(Step::Conclude(id));
        }
        self.agenda.free_later(id);
    }

    /// Whether the workunit, or an earlier link of its chain, accepted a wrong answer.
    pub(in crate::model) fn is_chain_wrong(&self, workunit: &Workunit) -> bool {
        workunit.follows_wrong
            || matches!(workunit.status, Status::Done(task) if matches!(self.tasks[task].outcome, Outcome::Wrong(_)))
    }

    /// Settles an answer to a finished workunit.
    fn judge(&mut self, id: TaskId, if_valid: CpuUse) {
        let workunit = &self.workunits[self.tasks[id].workunit];
        let Status::Done(canonical) = workunit.status else {
            return self.settle(id, TaskState::Aborted, CpuUse::Aborted);
        };
        self.tasks[id].compared = workunit.returned > 1;
        if self.agree(id, canonical) {
            self.settle(id, TaskState::Valid, if_valid);
        } else {
            self.settle(id, TaskState::Invalid, CpuUse::Invalid);
        }
        self.agenda.notify(Notice::Judged(id));
    }

    /// Call whenever one of a workunit's tasks has ended.
    pub(in crate::model) fn free_if_finished(&mut self, id: WorkunitId) {
        if self.workunits[id].status != Status::Open {
            self.agenda.free_later(id);
        } else if self.workunits[id].out_of_tasks.is_some() {
            self.agenda.push(Step::Replace(id));
        }
    }

    /// Frees a finished workunit and its tasks, unless the server expects one of them or a worker holds one.
    pub(in crate::model) fn free_if_settled(&mut self, id: WorkunitId) {
        let Some(workunit) = self.workunits.get(id) else { return };
        let expected = workunit.outstanding + workunit.spares;
        if expected == 0 && self.tasks_of(workunit).all(|task| task.whereabouts == Whereabouts::Nowhere) {
            self.note_freeing(id);
            let workunit = &self.workunits[id];
            workunit.tasks.iter().for_each(|&task| self.tasks.remove(task));
            if let Some((batch, _)) = workunit.batch {
                self.leave_batch(batch);
            }
            self.workunits.remove(id);
        }
    }
}
