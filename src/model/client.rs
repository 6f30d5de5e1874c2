//! What happens on a worker: starting, running and finishing tasks, between changes of state.

use super::worker::Demand;
use super::world::Event;
use super::*;
use crate::kernel::Time;

/// No task ends in the instant that it starts, so time always passes.
const SHORTEST_RUN: u64 = 1;

impl World {
    /// Makes a worker ask for work as soon as it can, or has `plan` called for it.
    pub fn wake(&mut self, id: WorkerId) {
        let worker = &mut self.workers[id];
        match worker.demand {
            Demand::Waiting(_) => worker.reconsider = true,
            _ => worker.demand = Demand::Ready,
        }
        self.plan_due |= self.groups[worker.group as usize].pushed;
        self.stir(id);
    }

    #[inline]
    pub(super) fn record_changed(&mut self, id: WorkerId) {
        let worker = &self.workers[id];
        if matches!(worker.demand, Demand::Refused | Demand::Waiting(_))
            && !self.groups[worker.group as usize].pushed
        {
            self.wake(id);
        }
    }

    /// Has the worker act, and set its alarm, before this instant ends.
    pub(super) fn stir(&mut self, id: WorkerId) {
        if !std::mem::replace(&mut self.workers[id].stirred, true) {
            self.stirred.push_back(id);
        }
    }

    pub(super) fn hand_over(&mut self, task: TaskId, id: WorkerId) {
        self.tasks[task].place = Place::Queued;
        self.held += 1;
        self.workers[id].queued.push_back(task);
        if matches!(self.workers[id].demand, Demand::Waiting(_)) {
            // A worker that has been served goes to the back of the line.
            self.set_demand(id, Demand::Satisfied);
            self.join_line_if_free(id);
        }
        self.stir(id);
    }

    /// Takes a task off its worker before its end.
    pub(super) fn take_back(&mut self, task: TaskId) {
        let (now, id) = (self.now(), self.tasks[task].worker.expect("a held task has a worker"));
        let worker = &mut self.workers[id];
        if let Some(index) = worker.running.iter().position(|&(_, running)| running == task) {
            let (end, _) = worker.running.remove(index);
            self.tasks[task].run_time = self.tasks[task].run_time - (end - worker.uptime(now));
            self.note_task(Happening::TaskStopped, task);
        } else {
            worker.queued.retain(|&queued| queued != task);
        }
        self.release(task, id);
    }

    /// Handles a worker's alarm. Tasks end first, so one that fills an on period exactly is reported.
    pub(super) fn ring_alarm(self: &mut Box<Self>, policy: &mut impl Policy, id: WorkerId) -> Decided<()> {
        let now = self.now();
        if self.workers[id].alarm != now {
            return Ok(());
        }
        self.workers[id].alarm = Time::NEVER;
        self.stir(id);
        let uptime = self.workers[id].uptime(now);
        while let Some(&(_, task)) = self.workers[id].running.last().filter(|(end, _)| *end <= uptime) {
            self.workers[id].running.pop();
            self.note_task(Happening::TaskStopped, task);
            self.release(task, id);
            self.receive(task)?;
            self.work_off_agenda(policy)?;
        }
        if self.workers[id].next_change <= now {
            self.change_state(policy, id)?;
        }
        Ok(())
    }

    pub(super) fn change_state(self: &mut Box<Self>, policy: &mut impl Policy, id: WorkerId) -> Decided<()> {
        let (activity, until) = self.read_availability(policy, id)?;
        let now = self.now();
        let worker = &mut self.workers[id];
        (worker.past_uptime, worker.since, worker.next_change) = (worker.uptime(now), now, until);
        let before = std::mem::replace(&mut worker.activity, activity);
        if before == activity && now > Time::ZERO {
            return Ok(());
        }
        if before == Activity::Idle {
            self.gauges.workers_available -= 1;
            if matches!(worker.demand, Demand::Waiting(_) | Demand::Satisfied) {
                self.set_demand(id, Demand::Ready);
            }
        }
        self.gauges.workers_available += u32::from(activity == Activity::Idle);
        self.author = None;
        self.note(Happening::Worker(activity), Some(id), None, None);
        Ok(())
    }

    /// Starts queued tasks on the free cores of an idle worker.
    pub(super) fn start_tasks(self: &mut Box<Self>, policy: &mut impl Policy, id: WorkerId) -> Decided<()> {
        loop {
            let worker = &self.workers[id];
            if worker.queued.is_empty() || worker.running.len() >= worker.cores as usize {
                return Ok(());
            }
            let task = policy.pick(self, id)?.unwrap_or(self.workers[id].queued[0]);
            let outcome = policy.outcome(self, id, task)?;
            self.start(task, id, outcome);
        }
    }

    fn start(&mut self, id: TaskId, worker: WorkerId, outcome: Outcome) {
        let (now, task, worker) = (self.now(), &mut self.tasks[id], &mut self.workers[worker]);
        let workunit = &mut self.workunits[task.workunit];
        let share = if let Outcome::Error(share) = outcome { share } else { 1.0 };
        let run_time = Time::from_seconds(share * workunit.settings.size / worker.speed);
        (task.place, task.outcome, task.run_time) =
            (Place::Running, outcome, run_time.max(Time::from_micros(SHORTEST_RUN)));
        let place = worker.queued.iter().position(|&queued| queued == id).expect("a picked task is queued");
        worker.queued.remove(place);
        let end = worker.uptime(now) + task.run_time;
        worker.running.insert(worker.running.partition_point(|&(other, _)| other > end), (end, id));
        if !std::mem::replace(&mut workunit.started, true) && workunit.measured {
            self.tally.workloads[workunit.workload].wait.record(now - workunit.created);
        }
        self.note_task(Happening::TaskStarted, id);
        self.author = None;
    }

    fn release(&mut self, task: TaskId, worker: WorkerId) {
        self.tasks[task].place = Place::Nowhere;
        self.held -= 1;
        self.wake(worker);
    }

    /// Schedules the worker's one event, for whatever will happen to it first.
    pub(super) fn set_alarm(&mut self, id: WorkerId) {
        let now = self.now();
        let worker = &mut self.workers[id];
        let (mut alarm, mut computing) = (worker.next_change, false);
        if worker.activity == Activity::Idle {
            if let Some(&(end, _)) = worker.running.last() {
                (alarm, computing) = (alarm.min(now + (end - worker.uptime(now))), true);
            }
            if let Demand::Polling(at) = worker.demand {
                alarm = alarm.min(at);
            }
        }
        self.gauges.workers_computing += u32::from(computing);
        self.gauges.workers_computing -= u32::from(std::mem::replace(&mut worker.computing, computing));
        if std::mem::replace(&mut worker.alarm, alarm) != alarm {
            self.events.schedule(alarm, Event::Worker(id));
        }
    }
}
