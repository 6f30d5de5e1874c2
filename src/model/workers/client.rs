//! What a worker's client does: it holds tasks, keeps one alarm for its next event, and reports results.

use crate::kernel::Time;
use crate::model::dispatch::Demand;
use crate::model::engine::{Event, run_agenda};
use crate::model::workers::change_state;
use crate::model::{Activity, Decided, Outcome, Policy, TaskId, Whereabouts, WorkerId, World};

impl World {
    /// Puts a task that has just been sent in its worker's queue.
    pub(in crate::model) fn hand_over(&mut self, task: TaskId, id: WorkerId, due: Time, cores: u32) {
        self.watchdog.task_handed_over();
        self.queue_inputs(task, id);
        let uploads = self.network.iter().any(|network| network.uploading(id).next().is_some());
        let worker = &mut self.workers[id];
        let holds_others = uploads || worker.cores_claimed > 0 || !worker.unreported.is_empty();
        worker.first_due = if holds_others { due.min(worker.first_due) } else { due };
        worker.queued.push_back(task);
        (worker.starving, worker.empty_replies) = (false, 0);
        self.note_queued(task, id, false);
        self.update_claims(id, cores.into());
        self.dispatch.task_received(id, &mut self.workers[id]);
    }

    /// Removes a task from its worker, whether it is queued, running or finished. An unfinished task's
    /// `run_time` is cut to the progress that it has made.
    pub(in crate::model) fn take_back(&mut self, task: TaskId) {
        let id = self.tasks[task].worker.expect("a held task has a worker");
        self.drop_transfers(task, id);
        if self.tasks[task].whereabouts == Whereabouts::Finished {
            self.workers[id].unreported.remove(task);
        } else {
            if self.tasks[task].whereabouts == Whereabouts::Running {
                self.stop(task);
            } else {
                self.workers[id].queued.remove(task);
                self.note_held(task);
            }
            self.tasks[task].run_time = self.tasks[task].progress;
            self.update_claims(id, -i64::from(self.tasks[task].cores));
            self.wake(id);
        }
        self.release(task);
    }

    /// Ends a task that a worker holds, with this outcome, and tells the server at once.
    pub fn cut_short(&mut self, task: TaskId, outcome: Outcome) {
        if self.tasks[task].whereabouts != Whereabouts::Nowhere {
            self.take_back(task);
            self.tasks[task].outcome = outcome;
            self.receive(task);
        }
    }

    /// What a worker holds when it leaves the project is never heard of again.
    pub(in crate::model) fn lose_tasks(&mut self, id: WorkerId) {
        for task in self.held_by(id) {
            self.cut_short(task, Outcome::Lost);
        }
    }

    /// Every task on a worker. One that uploads several things comes once for each.
    fn held_by(&self, id: WorkerId) -> Vec<TaskId> {
        let mut tasks = self.workers[id].tasks();
        tasks.extend(self.network.iter().flat_map(|network| network.uploading(id)));
        tasks.extend(self.workers[id].unreported.tasks());
        tasks
    }

    fn release(&mut self, task: TaskId) {
        self.tasks[task].whereabouts = Whereabouts::Nowhere;
        self.watchdog.task_released();
    }

    /// Schedules the worker's one event, for whatever will happen to it first.
    pub(in crate::model) fn set_alarm(&mut self, id: WorkerId) {
        let (now, worker) = (self.now(), &mut self.workers[id]);
        let (mut alarm, mut computing) = (worker.next_change.min(worker.wake_at), 0);
        if worker.activity == Activity::Idle {
            (alarm, computing) = (alarm.min(worker.unreported.due()), worker.cores_running.min(worker.cores));
            alarm = alarm.min(worker.when_clock_reads(worker.running.first().0, now));
            if let Demand::Polling(at) = worker.demand {
                alarm = alarm.min(at);
            }
        }
        let before = std::mem::replace(&mut worker.cores_computing, computing);
        if before != computing {
            self.meters.computing_changed(worker, before, now);
        }
        if std::mem::replace(&mut worker.alarm, alarm) != alarm {
            self.events.schedule(alarm, Event::Worker(id));
        }
        if worker.first_due <= alarm && worker.first_due != Time::NEVER {
            self.watch_deadlines(id);
        }
        if self.meters.has_bills() {
            self.update_bill(id);
        }
    }

    #[inline(never)]
    fn watch_deadlines(&mut self, id: WorkerId) {
        self.workers[id].first_due = Time::NEVER;
        for task in self.held_by(id) {
            self.watch_deadline(task);
        }
    }
}

/// Handles a worker's alarm. Tasks end before availability changes, so a task that ends just as its worker
/// goes off is still reported.
pub(in crate::model) fn handle_alarm(policy: &mut impl Policy, id: WorkerId) -> Decided<()> {
    let world = policy.world_mut();
    let (now, worker) = (world.now(), &mut world.workers[id]);
    if worker.alarm != now {
        return Ok(());
    }
    worker.alarm = Time::NEVER;
    world.dispatch.give_turn(id, worker);
    let changes_state = worker.next_change <= now;
    while let Some(task) = policy.world().workers[id].ended(now) {
        complete(policy, task, id)?;
    }
    if changes_state {
        report_if_due(policy, id)?;
        change_state(policy, id)?;
    }
    report_if_due(policy, id)?;
    let world = policy.world_mut();
    if world.workers[id].wake_at <= now {
        world.workers[id].wake_at = Time::NEVER;
        world.wake(id);
    }
    Ok(())
}

fn complete(policy: &mut impl Policy, task: TaskId, id: WorkerId) -> Decided<()> {
    let world = policy.world_mut();
    world.stop_finished(task, id);
    world.charge_if_wasted(task);
    world.wake(id);
    world.watchdog.task_finished();
    if world.queue_outputs(task, id) { Ok(()) } else { hand_in(policy, task, id) }
}

/// Reports a task that has ended, or keeps it back until later.
pub(in crate::model) fn hand_in(policy: &mut impl Policy, task: TaskId, id: WorkerId) -> Decided<()> {
    if policy.world().tasks[task].outcome.reported_as().is_some() {
        let delay = policy.report_after(id, task)?;
        let world = policy.world_mut();
        if delay > Time::ZERO || !world.is_server_up() {
            let due = (world.now() + delay).max(world.dispatch.server_back());
            world.workers[id].unreported.push(task, due);
            return Ok(());
        }
        if !world.workers[id].unreported.is_empty() {
            report_all(policy, id)?;
            // A script may have aborted it on hearing of the others.
            if policy.world().tasks.get(task).is_none_or(|task| task.whereabouts != Whereabouts::Finished) {
                return run_agenda(policy);
            }
        }
    }
    report(policy, task)
}

#[inline(always)]
fn report_if_due(policy: &mut impl Policy, id: WorkerId) -> Decided<()> {
    let world = policy.world_mut();
    let (now, server_back, worker) = (world.now(), world.dispatch.server_back(), &mut world.workers[id]);
    if worker.unreported.due() > now || worker.activity != Activity::Idle {
        Ok(())
    } else if server_back > now {
        worker.unreported.put_off_until(server_back);
        Ok(())
    } else {
        report_all(policy, id)
    }
}

/// Every call to the server carries the results that the worker has kept back.
#[inline(always)]
pub(in crate::model) fn report_all(policy: &mut impl Policy, id: WorkerId) -> Decided<()> {
    while let Some(&task) = policy.world().workers[id].unreported.tasks().first() {
        policy.world_mut().workers[id].unreported.remove(task);
        report(policy, task)?;
    }
    Ok(())
}

fn report(policy: &mut impl Policy, task: TaskId) -> Decided<()> {
    let world = policy.world_mut();
    world.release(task);
    world.receive(task);
    run_agenda(policy)
}
