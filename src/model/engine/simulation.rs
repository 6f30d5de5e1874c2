//! The main loop. A run is played one instant at a time: its events in a fixed order, and then dispatch.

use super::prefetch::prefetch_for_events;
use super::{Event, run_agenda};
use crate::diagnostic::Problem;
use crate::kernel::Time;
use crate::model::dispatch::dispatch;
use crate::model::meters::{Feed, IdleSurvey};
use crate::model::network::handle_network;
use crate::model::work::{restore_open_work, start_arrivals};
use crate::model::workers::{change_state, handle_alarm};
use crate::model::{Decided, Foresight, Notice, Observer, Policy, SensorSpec, Spec, Tally, WorkerId, World};

/// Runs a model once. The same spec, seed and policy give the same tally.
pub fn simulate(
    spec: &Spec,
    seed: u64,
    policy: &mut impl Policy,
    observer: &mut dyn Observer,
) -> Decided<Tally> {
    let mut simulation = Simulation::start(spec, seed, policy, observer)?;
    while simulation.step(policy, observer)? {}
    simulation.finish(policy, observer)
}

/// A run in progress. Its world is held by the policy, so every call must be given the same one.
pub struct Simulation {
    /// The run ends at this time, if not before.
    limit: Time,
    /// The instant that [`Simulation::step`] plays next, unless the run is over.
    next: Option<Time>,
    feed: Feed,
    survey: IdleSurvey,
}

impl Simulation {
    /// Makes the workers and the initial work. Time zero is the first instant to play.
    pub fn start(
        spec: &Spec,
        seed: u64,
        policy: &mut impl Policy,
        observer: &mut dyn Observer,
    ) -> Decided<Simulation> {
        *policy.world_mut() = World::new(spec, seed, policy, observer.wants_journal());
        let mut feed = Feed::default();
        start_run(policy).inspect_err(|_| feed.pass_on(policy.world_mut(), observer, Time::NEVER))?;
        let traces = policy.world().spec.workers.iter().filter_map(|group| group.availability.as_ref());
        let limit = spec.duration.or(traces.map(|trace| trace.end).min()).unwrap_or(Time::NEVER);
        Ok(Simulation { limit, next: Some(Time::ZERO), feed, survey: IdleSurvey::new(spec.warmup) })
    }

    /// The instant that is played next. `None` once only [`Simulation::finish`] is left to do.
    pub fn next_instant(&self) -> Option<Time> {
        self.next
    }

    /// Plays the next instant, and says whether another follows.
    pub fn step(&mut self, policy: &mut impl Policy, observer: &mut dyn Observer) -> Decided<bool> {
        let Some(now) = self.next.take() else { return Ok(false) };
        if now > Time::ZERO {
            policy.world_mut().begin_instant(now);
        }
        // What led up to a failure is worth seeing too.
        play_instant(policy).inspect_err(|_| self.feed.pass_on(policy.world_mut(), observer, Time::NEVER))?;
        let world = policy.world_mut();
        let is_open_ended = world.spec.duration.is_none();
        if is_open_ended && world.has_run_its_course() {
            return Ok(false);
        }
        world.skip_cancelled_timers();
        if world.events.look_ahead() {
            prefetch_for_events(policy);
        }
        let world = policy.world_mut();
        let next = world.events.next_time();
        if is_open_ended && next == Time::NEVER {
            return Ok(false);
        }
        let unchanged_until = next.min(self.limit);
        if self.survey.due < unchanged_until {
            self.survey.take(world, unchanged_until, self.limit);
        }
        self.feed.end_instant(world, observer, unchanged_until);
        if next > self.limit {
            world.events.advance(self.limit);
        } else {
            self.next = Some(next);
        }
        Ok(self.next.is_some())
    }

    /// Call once the last instant has been played.
    pub fn finish(mut self, policy: &mut impl Policy, observer: &mut dyn Observer) -> Decided<Tally> {
        let world = policy.world_mut();
        let (end, traces_ended) = (world.end_of_progress(), world.now() == self.limit);
        self.feed.pass_on(world, observer, end);
        if end < world.now() {
            self.go_back_to(end, policy)?;
        }
        policy.world_mut().give_up_on_late_answers();
        run_agenda(policy)?;
        let world = policy.world_mut();
        world.make_all_deferred();
        if let Some((name, ends)) = world.spec.signal_ended_by(world.now()) {
            let message =
                format!("the signal `{name}` ends at {ends}, but the run went on until {}", world.now());
            return Err(Problem::new(message)
                .hint("give the signal more data or a `repeat`, or the run a `duration`"));
        }
        let stuck = match world.spec.duration {
            _ if world.is_work_finished() => None,
            Some(_) => world.why_hopeless(),
            None if traces_ended => Some("the availability trace has ended".into()),
            None => Some(world.why_stuck()),
        };
        world.agenda.notify(Notice::End);
        run_agenda(policy)?;
        let world = std::mem::take(policy.world_mut());
        observer.sample(&world.gauges());
        Ok(Tally { stuck, custom: policy.take_metrics(), ..world.into_tally(&self.survey) })
    }

    /// A run can tell that it has stopped making progress only by simulating past that point. This replays it from the
    /// start up to `end`, so that neither the metrics nor `on_end` see anything of the time after that.
    fn go_back_to(&mut self, end: Time, policy: &mut impl Policy) -> Decided<()> {
        let (spec, seed) = (policy.world().spec.clone(), policy.world().seed);
        policy.replay(|policy| {
            *self = Simulation { limit: end, ..Simulation::start(&spec, seed, policy, &mut ())? };
            while self.step(policy, &mut ())? {}
            Ok(())
        })
    }
}

/// Runs the workers alone, to learn when they will be available in the run with this spec and seed.
pub fn rehearse(spec: &Spec, seed: u64, policy: &mut impl Policy) -> Decided<Foresight> {
    if spec.duration.is_none() {
        return Err(Problem::new("`foresee` cannot look to the end of a run that has no `duration`")
            .hint("give the scenario one"));
    }
    let mut spec = spec.clone();
    let (period, retrain) = spec.sensor.map_or((Time::TICK, Time::NEVER), |it| (it.period, it.retrain));
    spec.sensor = Some(SensorSpec { period, history: Time::NEVER, retrain });
    for workload in &mut spec.workloads {
        (workload.initial, workload.every, workload.jobs) = (0, None, None);
        (workload.arrivals, workload.in_progress) = (None, None);
    }
    let mut simulation = Simulation::start(&spec, seed, policy, &mut ())?;
    while simulation.step(policy, &mut ())? {}
    Ok(Foresight::of(std::mem::take(policy.world_mut())))
}

fn start_run(policy: &mut impl Policy) -> Decided<()> {
    policy.world_mut().begin_run();
    for workload in 0..policy.world().spec.workloads.len() {
        start_arrivals(policy, workload)?;
    }
    policy.world_mut().agenda.notify(Notice::Start);
    run_agenda(policy)?;
    // Scripts have now given every worker its class.
    let world = policy.world_mut();
    world.dispatch.open_waiting_list(&world.spec, world.workers.classes());
    restore_open_work(policy)?;
    for worker in (0..policy.world().workers.len() as u32).map(WorkerId) {
        change_state(policy, worker)?;
        policy.world_mut().give_turn(worker);
    }
    run_agenda(policy)
}

fn play_instant(policy: &mut impl Policy) -> Decided<()> {
    loop {
        let world = policy.world_mut();
        world.count_step()?;
        if let Some(event) = world.events.pop_due() {
            match event {
                Event::Network => handle_network(policy)?,
                Event::Worker(worker) => handle_alarm(policy, worker)?,
                Event::Deadline(task) => world.expire(task),
                Event::Arrival(workload) => world.arrive(workload)?,
                Event::Timer(number) => world.handle_timer(number),
                Event::Recovery => world.dispatch.request_plan(),
            }
            run_agenda(policy)?;
        } else if !dispatch(policy)? && !policy.world_mut().update_network() {
            return Ok(());
        }
    }
}
