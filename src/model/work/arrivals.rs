//! Where workunits come from: a workload's own arrivals, a list of jobs, and scripts.

use super::deferred::{Deferred, defer_initial};
use super::out_of_numbers;
use crate::kernel::{Seed, Stream, Time};
use crate::model::engine::{Event, Step, run_agenda};
use crate::model::network::Provenance;
use crate::model::{
    BatchId, Decided, Failure, Happening, Job, MAX_CORES, Notice, Policy, Settings, Variation, WorkloadSpec,
    Workunit, WorkunitId, World,
};

/// The arrivals of one workload.
pub(in crate::model) struct Arrivals {
    gaps: Stream,
    arriving: Draws,
    /// Scripts draw from streams of their own, so that what they submit changes no arrival.
    submitted: Draws,
    /// So does the work in progress at time zero.
    restored: Draws,
    /// The settings that a workunit starts with, before its own draws.
    pub(super) settings: Settings,
    pub(super) deferred: Deferred,
    arrived: u64,
    /// How many of the workload's deliveries have come.
    delivered: usize,
    submitted_count: u32,
    next: NextArrival,
    /// For how long after the warm-up `max_unsent` has held arrivals back, apart from a pause that still lasts.
    paused: Time,
    /// When a script last submitted to the workload, and the longest time between two submissions.
    submissions: Option<(Time, Time)>,
}

struct Draws {
    size: Stream,
    estimate: Stream,
    cores: Stream,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum NextArrival {
    /// The next arrival is scheduled.
    Due,
    /// An arrival is held back by `max_unsent`, since this time.
    Paused(Time),
    Over,
}

impl Arrivals {
    pub fn new(spec: &WorkloadSpec, seed: Seed) -> Arrivals {
        let draws = |seed: Seed| {
            let [size, estimate, cores] = ["size", "estimate", "cores"].map(|name| seed.named(name).stream());
            Draws { size, estimate, cores }
        };
        let (gaps, arriving, submitted) =
            (seed.named("every").stream(), draws(seed), draws(seed.named("submitted")));
        Arrivals {
            gaps,
            arriving,
            submitted,
            restored: draws(seed.named("in_progress")),
            settings: Settings::of(spec),
            deferred: Deferred::default(),
            arrived: 0,
            delivered: 0,
            submitted_count: 0,
            next: NextArrival::Over,
            paused: Time::ZERO,
            submissions: None,
        }
    }

    /// The settings and the ordinal of the next arrival, which is not replayed from a list.
    pub(super) fn draw_next(&mut self, spec: &WorkloadSpec) -> (Settings, u32) {
        self.arrived += 1;
        (self.arriving.settings(spec, self.settings, None), self.arrived as u32 - 1)
    }
}

impl Draws {
    fn settings(&mut self, spec: &WorkloadSpec, usual: Settings, job: Option<&Job>) -> Settings {
        let mut settings = usual;
        if let Some(job) = job {
            (settings.size, settings.estimate, settings.cores) = (job.size, job.estimate, job.cores);
            settings.requested = job.requested.min(usual.requested);
        } else {
            settings.size = spec.size.draw(&mut self.size);
            if let Some(cores) = &spec.cores {
                settings.cores = (cores.draw(&mut self.cores).round() as u32).clamp(1, MAX_CORES);
            }
        }
        if let Some(factor) = &spec.estimate_factor {
            settings.estimate = settings.size * factor.draw(&mut self.estimate);
        }
        settings
    }
}

impl World {
    /// Makes a workunit with the workload's settings. Its tasks are created after the present
    /// decision, so the settings can still be changed. After `arrivals_until` it is discarded instead.
    pub fn submit(&mut self, workload: usize) -> Decided<WorkunitId> {
        self.count_submission()?;
        let (now, arrivals) = (self.now(), &mut self.arrivals[workload]);
        let settings = arrivals.submitted.settings(&self.spec.workloads[workload], arrivals.settings, None);
        let longest_gap = arrivals.submissions.map_or(Time::ZERO, |(last, longest)| longest.max(now - last));
        arrivals.submissions = Some((now, longest_gap));
        let id = if self.accepts_arrivals() {
            self.begin_chain(workload, settings)?
        } else {
            self.turn_away(workload, settings)?
        };
        let submitted = &mut self.arrivals[workload].submitted_count;
        self.workunits[id].ordinal = u32::MAX - std::mem::replace(submitted, *submitted + 1);
        self.assign_files(id, Provenance::Script);
        Ok(id)
    }

    /// False once `arrivals_until` has passed.
    pub fn accepts_arrivals(&self) -> bool {
        self.spec.arrivals_until.is_none_or(|last| self.now() <= last)
    }

    /// Whether more work is to be expected of the workload. Scripts are taken to have stopped submitting
    /// once they have paused for longer than ever before.
    pub(in crate::model) fn expects_arrivals(&self, workload: usize) -> bool {
        let Arrivals { next, submissions, .. } = self.arrivals[workload];
        let is_submitting = submissions.is_some_and(|(last, longest_gap)| self.now() <= last + longest_gap);
        next != NextArrival::Over || (is_submitting && self.accepts_arrivals())
    }

    /// The script still gets a workunit, so that the lines with which it sets one up do not fail.
    fn turn_away(&mut self, workload: usize, settings: Settings) -> Decided<WorkunitId> {
        let workunit = Workunit { late: true, ..Workunit::new(workload, settings, self.now(), false) };
        let id = self.workunits.insert(workunit).ok_or_else(|| out_of_numbers("workunits"))?;
        self.agenda.push(Step::Fail(id, Failure::Surplus));
        Ok(id)
    }

    /// A further draw of the workload's size, as for a submitted workunit.
    pub fn draw_size(&mut self, workload: usize) -> f64 {
        self.spec.workloads[workload].size.draw(&mut self.arrivals[workload].submitted.size)
    }

    /// Makes a batch of at least one workunit, each as [`World::submit`] would.
    pub fn submit_batch(&mut self, workload: usize, count: u32) -> Decided<BatchId> {
        let members = (0..count).map(|_| self.submit(workload)).collect::<Decided<_>>()?;
        self.create_batch(workload, members)
    }

    /// The name of a replayed workunit in its file.
    pub fn job_name(&self, workunit: &Workunit) -> Option<&str> {
        let names = &self.spec.workloads[workunit.workload].jobs.as_ref()?.names;
        names.get(workunit.job? as usize).map(String::as_str)
    }

    pub(in crate::model) fn arrive(&mut self, workload: usize) -> Decided<()> {
        if self.is_backlogged(workload) {
            self.arrivals[workload].next = NextArrival::Paused(self.now());
            return Ok(());
        }
        let spec = &self.spec.workloads[workload];
        if spec.arrivals.is_some() {
            return self.deliver(workload);
        }
        let left = spec.count.map_or(u64::MAX, |count| count - self.arrivals[workload].arrived);
        let is_replayed = !spec.replayed_jobs().is_empty();
        let count = if is_replayed {
            self.jobs_due(workload)
        } else {
            left.min(spec.batch.unwrap_or(1).into()) as u32
        };
        self.admit_arrivals(workload, count)?;
        self.schedule_arrival(workload);
        Ok(())
    }

    pub(in crate::model) fn is_arrival_due(&self) -> bool {
        self.arrivals.iter().any(|arrivals| arrivals.next == NextArrival::Due)
    }

    /// Call when a task has left the queue, which may let in an arrival that `max_unsent` held back.
    pub(in crate::model) fn resume_arrivals(&mut self, workload: usize) {
        if let NextArrival::Paused(since) = self.arrivals[workload].next
            && !self.is_backlogged(workload)
        {
            let pause = self.arrival_time_since(since);
            self.arrivals[workload].paused += pause;
            self.expect_arrival(workload, Some(self.now()));
        }
    }

    /// How much of the time from then until now lay after the warm-up and before `arrivals_until`.
    fn arrival_time_since(&self, since: Time) -> Time {
        let until = self.now().min(self.spec.arrivals_until.unwrap_or(Time::NEVER));
        until - since.max(self.spec.warmup).min(until)
    }

    /// The workload's [`Volume::held_back`](crate::model::Volume), as the run ends.
    pub(in crate::model) fn held_back_share(&self, workload: usize) -> f64 {
        let Arrivals { next, mut paused, submissions, .. } = self.arrivals[workload];
        let end = [self.spec.duration, self.spec.arrivals_until].into_iter().flatten().min();
        if submissions.zip(end).is_some_and(|((last, longest_gap), end)| end <= last + longest_gap) {
            return 1.0;
        }
        if let NextArrival::Paused(since) = next {
            paused += self.arrival_time_since(since);
        }
        paused.seconds() / self.arrival_time_since(Time::ZERO).max(Time::TICK).seconds()
    }

    fn is_backlogged(&self, workload: usize) -> bool {
        self.spec.workloads[workload].max_unsent.is_some_and(|most| self.queue.len_of(workload) >= most)
    }

    fn jobs_to_come(&self, workload: usize) -> &[Job] {
        self.spec.workloads[workload]
            .replayed_jobs()
            .get(self.arrivals[workload].arrived as usize..)
            .unwrap_or(&[])
    }

    fn jobs_due(&self, workload: usize) -> u32 {
        self.jobs_to_come(workload).iter().take_while(|job| job.arrival <= self.now()).count() as u32
    }

    fn schedule_arrival(&mut self, workload: usize) {
        let next_job = self.jobs_to_come(workload).first().map(|job| job.arrival);
        let (spec, arrivals) = (&self.spec.workloads[workload], &mut self.arrivals[workload]);
        let next_job = next_job.or(spec.deliveries().get(arrivals.delivered).map(|delivery| delivery.time));
        let gaps = spec.every.as_ref().filter(|_| spec.count.is_none_or(|count| arrivals.arrived < count));
        let (now, gap) = (self.events.now(), gaps.map(|gaps| gaps.draw(&mut arrivals.gaps)));
        // Under a `rate_factor` of 2, a gap passes twice as fast.
        let drawn = gap.map(|gap| match &spec.rate_factor {
            Some(factor) => factor.time_to_reach(now, gap),
            None => now + Time::from_seconds(gap),
        });
        self.expect_arrival(workload, next_job.or(drawn));
    }

    fn expect_arrival(&mut self, workload: usize, at: Option<Time>) {
        let at = at.filter(|&at| at != Time::NEVER && self.spec.arrivals_until.is_none_or(|last| at <= last));
        self.arrivals[workload].next = if at.is_some() { NextArrival::Due } else { NextArrival::Over };
        self.events.schedule(at.unwrap_or(Time::NEVER), Event::Arrival(workload));
    }

    /// Brings in workunits that arrive together, or one copy of a workflow that is repeated.
    fn admit_arrivals(&mut self, workload: usize, count: u32) -> Decided<()> {
        let (spec, arrivals) = (&self.spec.workloads[workload], &mut self.arrivals[workload]);
        let (jobs, batched, before) = (spec.jobs.clone(), spec.batch.is_some(), arrivals.arrived as usize);
        arrivals.arrived += u64::from(count);
        let (mut first, mut count, mut earlier_copies) = (before, count as usize, 0);
        if let Some(workflow) = spec.repeated_workflow().filter(|_| count > 0) {
            (first, count, earlier_copies) = (0, workflow.jobs.len(), before * workflow.jobs.len());
            self.network.iter_mut().for_each(|network| network.begin_copy(workload, spec, before));
        }
        let mut made = smallvec::SmallVec::<[WorkunitId; 1]>::new();
        for index in first..first + count {
            let (arrivals, job) = (&mut self.arrivals[workload], jobs.as_ref().map(|list| &list.jobs[index]));
            let settings = arrivals.arriving.settings(&self.spec.workloads[workload], arrivals.settings, job);
            let id = self.begin_chain(workload, settings)?;
            let workunit = &mut self.workunits[id];
            (workunit.job, workunit.ordinal) = (job.map(|_| index as u32), (earlier_copies + index) as u32);
            self.assign_files(id, Provenance::Arrival(job.map(|_| index as u32)));
            made.push(id);
        }
        for (child, parents) in made.iter().zip(jobs.iter().flat_map(|list| list.parents.iter().skip(first)))
        {
            parents.iter().for_each(|&parent| self.link_parent(*child, made[parent as usize - first]));
        }
        if batched && count > 0 {
            self.create_batch(workload, made.into_vec())?;
        }
        Ok(())
    }

    /// Brings in the deliveries that are due, and schedules the next.
    fn deliver(&mut self, workload: usize) -> Decided<()> {
        let (now, timetable) =
            (self.now(), self.spec.workloads[workload].arrivals.clone().unwrap_or_default());
        let to_come = &timetable[self.arrivals[workload].delivered..];
        let due = &to_come[..to_come.partition_point(|delivery| delivery.time <= now)];
        self.arrivals[workload].delivered += due.len();
        for together in due.chunk_by(|one, next| one.batch == next.batch) {
            let each = together.iter().flat_map(|it| std::iter::repeat_n(&it.variation, it.count as usize));
            let made = each.map(|it| self.admit_varied(workload, it, None)).collect::<Decided<_>>()?;
            if together[0].batch.is_some() {
                self.create_batch(workload, made)?;
            }
        }
        self.schedule_arrival(workload);
        Ok(())
    }

    /// Brings in a workunit that a table lists. It has an `age` if it was created before time zero.
    pub(super) fn admit_varied(
        &mut self,
        workload: usize,
        variation: &Variation,
        age: Option<Time>,
    ) -> Decided<WorkunitId> {
        let Arrivals { arriving, restored, settings, arrived, submitted_count, .. } =
            &mut self.arrivals[workload];
        let (draws, ordinal) = match age {
            None => (arriving, std::mem::replace(arrived, *arrived + 1) as u32),
            Some(_) => (restored, u32::MAX - std::mem::replace(submitted_count, *submitted_count + 1)),
        };
        let settings = variation.apply(draws.settings(&self.spec.workloads[workload], *settings, None));
        let id = self.begin_chain(workload, settings)?;
        (self.workunits[id].ordinal, self.workunits[id].chain_age) = (ordinal, age.unwrap_or_default());
        self.assign_files(id, Provenance::Arrival(None));
        Ok(id)
    }

    fn begin_chain(&mut self, workload: usize, settings: Settings) -> Decided<WorkunitId> {
        self.meters.chain_created(workload, self.events.now());
        self.create_workunit(workload, settings)
    }

    pub(in crate::model) fn create_workunit(
        &mut self,
        workload: usize,
        settings: Settings,
    ) -> Decided<WorkunitId> {
        self.watch_backlog(workload)?;
        let measured = self.now() >= self.spec.warmup;
        let workunit = Workunit::new(workload, settings, self.now(), measured);
        let id = self.workunits.insert(workunit).ok_or_else(|| out_of_numbers("workunits"))?;
        self.meters.workunit_created(&self.workunits[id]);
        self.checkpoints.matter |= settings.loses_work();
        self.note_workunit(Happening::WorkunitCreated, id);
        self.agenda.notify(Notice::Created(id));
        self.agenda.push(Step::TopUp(id));
        Ok(id)
    }
}

/// Brings in a workload's work of time zero, and schedules its first arrival.
pub(in crate::model) fn start_arrivals(policy: &mut impl Policy, workload: usize) -> Decided<()> {
    let WorkloadSpec { initial, batch, .. } = policy.world().spec.workloads[workload];
    let initial = if defer_initial(policy, workload) { 0 } else { initial };
    for first in (0..initial).step_by(batch.unwrap_or(1) as usize) {
        policy.world_mut().admit_arrivals(workload, batch.unwrap_or(1).min(initial - first))?;
        run_agenda(policy)?;
    }
    let world = policy.world_mut();
    world.admit_arrivals(workload, world.jobs_due(workload))?;
    world.schedule_arrival(workload);
    run_agenda(policy)
}
