//! The main loop.

use std::sync::atomic::{AtomicBool, Ordering};

use super::world::{Event, Step};
use super::*;
use crate::diagnostic::Problem;
use crate::kernel::Time;

const INSTANTS_PER_PROGRESS: u64 = 1 << 16;

/// Runs a model once. The same spec, seed and policy give the same tally.
pub fn simulate<O: Observer + ?Sized>(
    spec: &Spec,
    seed: u64,
    policy: &mut impl Policy,
    observer: &mut O,
) -> Result<Tally, Problem> {
    simulate_until(&AtomicBool::new(false), spec, seed, policy, observer)
}

/// Like [`simulate`], but fails at the end of the instant in which `abandon` is raised.
pub fn simulate_until<O: Observer + ?Sized>(
    abandon: &AtomicBool,
    spec: &Spec,
    seed: u64,
    policy: &mut impl Policy,
    observer: &mut O,
) -> Result<Tally, Problem> {
    let mut world = Box::new(World::new(spec, seed, policy));
    world.journal = observer.wants_journal().then(Vec::new);
    let ran = world.run(policy, observer, abandon);
    // What led up to a failure is worth seeing too.
    world.flush_journal(observer);
    ran?;
    Ok(Tally { custom: policy.take_metrics(), ..world.into_tally() })
}

/// Runs the workers alone, to learn when they will be available in the run with this spec and seed.
pub fn rehearse(spec: &Spec, seed: u64, policy: &mut impl Policy) -> Result<Future, Problem> {
    if spec.duration.is_none() {
        return Err(Problem::new("`foresee` cannot look to the end of a run that has no `duration`")
            .hint("give the scenario one"));
    }
    let mut spec = spec.clone();
    let (period, retrain) = spec.sensor.map_or((Time::TICK, Time::NEVER), |it| (it.period, it.retrain));
    spec.sensor = Some(SensorSpec { period, history: Time::NEVER, retrain });
    for workload in &mut spec.workloads {
        (workload.initial, workload.every, workload.jobs) = (0, None, None);
    }
    let mut world = Box::new(World::new(&spec, seed, policy));
    world.run(policy, &mut () as &mut dyn Observer, &AtomicBool::new(false))?;
    Ok(Future::of(*world))
}

impl World {
    fn run<O: Observer + ?Sized>(
        self: &mut Box<Self>,
        policy: &mut impl Policy,
        observer: &mut O,
        abandon: &AtomicBool,
    ) -> Decided<()> {
        let traces = self.spec.workers.iter().filter_map(|group| group.availability.as_ref());
        let end = self.spec.duration.or(traces.map(|trace| trace.end).min()).unwrap_or(Time::NEVER);
        let mut next_sample = Time::ZERO;
        self.start_run(policy)?;
        for instant in 1u64.. {
            self.play_instant(policy)?;
            self.flush_journal(observer);
            if abandon.load(Ordering::Acquire) {
                return Err(Problem::new("the run was abandoned"));
            }
            if instant.is_multiple_of(INSTANTS_PER_PROGRESS) {
                observer.progress(&self.gauges());
            }
            let open_ended = self.spec.duration.is_none();
            if open_ended && self.has_run_its_course() {
                break;
            }
            if self.events.look_ahead() {
                self.preview_workers();
            }
            self.preview_work(policy);
            let next = self.events.next_time();
            if open_ended && next == Time::NEVER {
                break;
            }
            let stop = next.min(end);
            while next_sample < stop {
                next_sample = observer.sample(&Gauges { time: next_sample, ..self.gauges });
            }
            self.events.advance(stop);
            if next != stop {
                break;
            }
            self.begin_instant();
        }
        if self.spec.duration.is_none() && !self.is_work_finished() {
            let traces_ended = end == self.now();
            let cause =
                if traces_ended { "the availability trace has ended".into() } else { self.why_stuck() };
            self.tally.stuck = Some(cause);
        } else if !self.is_work_finished() {
            self.tally.stuck = self.why_stranded();
        }
        self.notify(Notice::End);
        self.work_off_agenda(policy)?;
        observer.sample(&self.gauges());
        Ok(())
    }

    fn start_run(self: &mut Box<Self>, policy: &mut impl Policy) -> Decided<()> {
        self.begin_run();
        for workload in 0..self.spec.workloads.len() {
            self.start_arrivals(policy, workload)?;
        }
        self.notify(Notice::Start);
        self.work_off_agenda(policy)?;
        // Scripts have now given every worker its class.
        self.lines = lines::Lines::new(self.groups.len(), self.classes.len());
        for worker in (0..self.workers.len() as u32).map(WorkerId) {
            self.change_state(policy, worker)?;
            self.stir(worker);
        }
        Ok(())
    }

    fn play_instant(self: &mut Box<Self>, policy: &mut impl Policy) -> Decided<()> {
        loop {
            self.count_step()?;
            if let Some(event) = self.events.pop_due() {
                match event {
                    Event::Network => self.ring_network(policy)?,
                    Event::Worker(worker) => self.ring_alarm(policy, worker)?,
                    Event::Deadline(task) => self.expire(task),
                    Event::Arrival(workload) => self.arrive(workload)?,
                    Event::Timer(timer) => self.ring_timer(timer),
                    Event::Recovery => self.plan_due = true,
                }
                self.work_off_agenda(policy)?;
            } else if !self.dispatch(policy)? && !self.settle_network() {
                return Ok(());
            }
        }
    }

    /// Follows up everything that the last change set off.
    #[inline(always)]
    pub(super) fn work_off_agenda(self: &mut Box<Self>, policy: &mut impl Policy) -> Decided<()> {
        self.end_attribution();
        if self.agenda.is_empty() && self.closing.is_empty() { Ok(()) } else { self.take_steps(policy) }
    }

    #[inline(never)]
    fn take_steps(self: &mut Box<Self>, policy: &mut impl Policy) -> Decided<()> {
        while let Some(step) = self.agenda.pop_front() {
            self.take_step(policy, step)?;
        }
        if !self.closing.is_empty() {
            self.close_finished();
        }
        Ok(())
    }

    fn take_step(self: &mut Box<Self>, policy: &mut impl Policy, step: Step) -> Decided<()> {
        self.count_step()?;
        match step {
            Step::Notify(notice) => policy.notify(self, notice)?,
            Step::Validate(task) => {
                let Task { workunit, state, .. } = self.tasks[task];
                if state == TaskState::Pending && self.workunits[workunit].status == Status::Open {
                    let verdict = policy.validate(self, workunit)?;
                    self.apply(workunit, verdict)?;
                } else if state == TaskState::Pending {
                    self.judge(task, CpuUse::Redundant);
                }
            }
            Step::TopUp(workunit) => self.top_up(workunit)?,
            Step::Replace(workunit) => self.replace(workunit)?,
            Step::Fail(workunit, failure) => self.fail(workunit, failure),
            Step::Conclude(workunit) => self.conclude(policy, workunit)?,
        }
        self.end_attribution();
        Ok(())
    }

    #[inline(always)]
    fn flush_journal<O: Observer + ?Sized>(&mut self, observer: &mut O) {
        if let Some(journal) = &mut self.journal {
            journal.drain(..).for_each(|entry| observer.entry(&entry));
        }
    }

    fn into_tally(mut self) -> Tally {
        let (end, finished) = (self.now(), self.is_work_finished());
        for (_, workunit) in self.workunits.iter() {
            if workunit.measured && workunit.status == Status::Open {
                self.tally.workloads[workunit.workload].unfinished_age.record(end - workunit.created);
            }
        }
        self.tally_open_chains();
        self.tally_open_batches();
        let until = self.watchdog.workless_since.unwrap_or(end);
        let from = self.spec.warmup.min(until);
        for worker in &self.workers {
            let (tally, group) =
                (&mut self.tally.groups[worker.group as usize], &mut self.groups[worker.group as usize]);
            let joined = worker.joins <= end && worker.joins < worker.leaves;
            tally.joined += u32::from(joined);
            tally.left += u32::from(joined && worker.leaves <= end);
            tally.starved += u32::from(worker.starving);
            let (first, last) = (worker.joins.clamp(from, until), worker.leaves.clamp(from, until));
            tally.capacity += (last.max(first) - first).seconds() * f64::from(worker.cores);
            group.core_time -= i128::from(worker.cores_computing)
                * i128::from((Time::NEVER - end.max(self.spec.warmup)).micros());
        }
        for (tally, group) in self.tally.groups.iter_mut().zip(&self.groups) {
            tally.computing = group.core_time as f64 / 1e6;
        }
        self.tally.network = self.network.take().map(|network| network.into_tally(end));
        let makespan = (finished && self.gauges.workunits_created > 0).then_some(self.last_finish);
        let measured_until = self.spec.duration.unwrap_or(self.last_finish).max(self.spec.warmup);
        Tally { end, makespan, measured: measured_until - self.spec.warmup, ..self.tally }
    }
}
