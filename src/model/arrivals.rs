//! Where workunits come from: a workload's own arrivals, and scripts.

use smallvec::SmallVec;

use super::world::{Event, Step};
use super::*;
use crate::diagnostic::Problem;
use crate::kernel::{Seed, Stream, Time};

/// The most workunits that scripts may make in a run that has no duration to stop them.
const MAX_SUBMITTED: u32 = 20_000_000;

pub(super) struct Arrivals {
    gaps: Stream,
    sizes: Stream,
    /// Apart from `sizes`, so that what scripts submit changes no arrival.
    submitted_sizes: Stream,
    estimate: f64,
    arrived: u64,
    pub flow: Flow,
    /// The workload's unsent tasks.
    pub backlog: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    /// The next arrival is scheduled.
    Due,
    /// An arrival is held back by `max_unsent`.
    Paused,
    Over,
}

impl Arrivals {
    pub fn new(spec: &WorkloadSpec, seed: Seed) -> Arrivals {
        let [gaps, sizes, submitted_sizes] =
            ["every", "size", "submitted"].map(|name| seed.named(name).stream());
        let estimate = spec.estimate.unwrap_or_else(|| spec.size.mean());
        Arrivals { gaps, sizes, submitted_sizes, estimate, arrived: 0, flow: Flow::Over, backlog: 0 }
    }
}

impl World {
    pub(super) fn start_arrivals(&mut self, workload: usize) -> Decided<()> {
        for _ in 0..self.spec.workloads[workload].initial {
            self.admit_arrival(workload)?;
        }
        self.schedule_arrival(workload);
        Ok(())
    }

    pub(super) fn arrive(&mut self, workload: usize) -> Decided<()> {
        if self.is_backlogged(workload) {
            self.arrivals[workload].flow = Flow::Paused;
        } else {
            self.admit_arrival(workload)?;
            self.schedule_arrival(workload);
        }
        Ok(())
    }

    /// Notes that a task has left the queue, which may let a held arrival in.
    pub(super) fn shrink_backlog(&mut self, workload: usize) {
        self.arrivals[workload].backlog -= 1;
        if self.arrivals[workload].flow == Flow::Paused && !self.is_backlogged(workload) {
            self.expect_arrival(workload, Some(self.now()));
        }
    }

    /// Makes a workunit with the workload's settings. Its tasks are created after the present
    /// decision, so the settings can still be changed.
    pub fn submit(&mut self, workload: usize) -> Decided<WorkunitId> {
        let size = self.spec.workloads[workload].size.draw(&mut self.arrivals[workload].submitted_sizes);
        self.create_for_script(workload, self.default_settings(workload, size))
    }

    /// Like [`World::submit`], for the next link of a chain, which inherits the settings.
    pub fn follow(&mut self, previous: WorkunitId) -> Decided<WorkunitId> {
        let Workunit { workload, settings, link, chain_created, .. } = self.workunits[previous];
        let id = self.create_for_script(workload, settings)?;
        self.workunits[previous].followed = true;
        let next = &mut self.workunits[id];
        (next.link, next.chain_created) = (link + 1, chain_created);
        Ok(id)
    }

    fn is_backlogged(&self, workload: usize) -> bool {
        self.spec.workloads[workload].max_unsent.is_some_and(|most| self.arrivals[workload].backlog >= most)
    }

    fn schedule_arrival(&mut self, workload: usize) {
        let (spec, arrivals) = (&self.spec.workloads[workload], &mut self.arrivals[workload]);
        let gaps = spec.every.as_ref().filter(|_| spec.count.is_none_or(|count| arrivals.arrived < count));
        let at = gaps.map(|gaps| self.events.now() + Time::from_seconds(gaps.draw(&mut arrivals.gaps)));
        self.expect_arrival(workload, at);
    }

    fn expect_arrival(&mut self, workload: usize, at: Option<Time>) {
        let at = at.filter(|&at| at != Time::NEVER && self.spec.arrivals_until.is_none_or(|last| at <= last));
        self.arrivals[workload].flow = if at.is_some() { Flow::Due } else { Flow::Over };
        self.events.schedule(at.unwrap_or(Time::NEVER), Event::Arrival(workload));
    }

    fn admit_arrival(&mut self, workload: usize) -> Decided<()> {
        let arrivals = &mut self.arrivals[workload];
        arrivals.arrived += 1;
        let size = self.spec.workloads[workload].size.draw(&mut arrivals.sizes);
        let workunit = self.create_workunit(workload, self.default_settings(workload, size))?;
        self.top_up(workunit)
    }

    fn default_settings(&self, workload: usize, size: f64) -> Settings {
        let WorkloadSpec { quorum, replicas, deadline, priority, .. } = self.spec.workloads[workload];
        let (estimate, deadline) = (self.arrivals[workload].estimate, deadline.unwrap_or(Time::NEVER));
        Settings { size, estimate, deadline, quorum, replicas, priority, class: None }
    }

    fn create_for_script(&mut self, workload: usize, settings: Settings) -> Decided<WorkunitId> {
        self.submitted += 1;
        if self.submitted > MAX_SUBMITTED && self.spec.duration.is_none() {
            let message = format!("scripts have submitted {MAX_SUBMITTED} workunits, and the run has no end");
            return Err(Problem::new(message).hint("stop submitting, or give the scenario a `duration`"));
        }
        let workunit = self.create_workunit(workload, settings)?;
        self.agenda.push_back(Step::TopUp(workunit));
        Ok(workunit)
    }

    fn create_workunit(&mut self, workload: usize, settings: Settings) -> Decided<WorkunitId> {
        if self.workunits.live() >= MAX_OPEN_WORKUNITS as usize {
            let message = format!("more than {MAX_OPEN_WORKUNITS} workunits are in flight at once");
            return Err(Problem::new(message).hint("slow the arrivals, or set `max_unsent`"));
        }
        let now = self.now();
        let measured = now >= self.spec.warmup;
        let workunit = Workunit {
            workload,
            created: now,
            settings,
            status: Status::Open,
            tasks: SmallVec::new(),
            outstanding: 0,
            returned: 0,
            extra: 0,
            link: 0,
            chain_created: now,
            followed: false,
            started: false,
            measured,
        };
        let id = self.workunits.insert(workunit).ok_or_else(|| server::out_of_numbers("workunits"))?;
        self.gauges.workunits_created += 1;
        self.tally.workloads[workload].workunits.created += u32::from(measured);
        self.note(Happening::WorkunitCreated, None, Some(id), None);
        Ok(id)
    }
}
