//! A worker's free cores and resources over time, as a batch scheduler would plan them.

use super::step_function::StepFunction;
use crate::kernel::Time;
use crate::model::{TaskId, Units, WorkerId, Workunit, World};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FreeProfile {
    cores: StepFunction,
    /// For each of the scenario's resources.
    resources: Vec<StepFunction>,
}

/// What a job takes while it runs.
#[derive(Clone, Copy)]
pub struct Footprint<'a> {
    pub cores: i64,
    /// Empty for cores alone.
    pub needs: &'a [Units],
}

impl FreeProfile {
    /// The fewest cores that are free from `start` until just before `end`, or else at `start`.
    pub fn least_cores(&self, start: Time, end: Time) -> i64 {
        self.cores.least(start, end)
    }

    /// Whether there is room for a job over that stretch.
    pub fn fits(&self, job: Footprint, start: Time, end: Time) -> bool {
        self.parts(job).all(|(free, need)| free.least(start, end) >= need)
    }

    /// The first time from `from` on at which there is room for a job for so long.
    pub fn earliest(&self, job: Footprint, length: Time, from: Time) -> Time {
        let mut start = self.cores.earliest(job.cores, length, from);
        while !job.needs.is_empty() && start != Time::NEVER {
            let later = self.parts(job).fold(start, |start, (free, need)| free.earliest(need, length, start));
            if std::mem::replace(&mut start, later) == later {
                break;
            }
        }
        start
    }

    /// The first later time at which anything that is free changes.
    pub fn next_change(&self, after: Time) -> Time {
        self.resources
            .iter()
            .map(|free| free.next_change(after))
            .fold(self.cores.next_change(after), Time::min)
    }

    /// A copy with a job's footprint taken, for a `sign` of -1, or given back.
    pub fn shifted(&self, sign: i64, job: Footprint, start: Time, end: Time) -> FreeProfile {
        let needs = job.needs.iter().copied().chain(std::iter::repeat(0));
        let resources =
            self.resources.iter().zip(needs).map(|(free, need)| free.shifted(sign * need as i64, start, end));
        FreeProfile {
            cores: self.cores.shifted(sign * job.cores, start, end),
            resources: resources.collect(),
        }
    }

    /// Each thing that the job takes some of, with how much.
    fn parts<'a>(&'a self, job: Footprint<'a>) -> impl Iterator<Item = (&'a StepFunction, i64)> {
        let resources = self.resources.iter().zip(job.needs).map(|(free, &need)| (free, need as i64));
        std::iter::once((&self.cores, job.cores)).chain(resources.filter(|&(_, need)| need > 0))
    }
}

impl World {
    pub fn footprint(&self, workunit: &Workunit) -> Footprint<'_> {
        Footprint {
            cores: workunit.settings.cores.into(),
            needs: &self.spec.workloads[workunit.workload].needs,
        }
    }

    /// How long a scheduler must allow for a task: its requested time, or without one its expected time, and the
    /// checkpoints in that.
    pub fn planned_time(&self, workunit: &Workunit, worker: WorkerId) -> Time {
        let computing = match workunit.settings.requested {
            Time::NEVER => Time::from_seconds(self.expected_seconds(workunit, worker)).max(Time::TICK),
            requested => requested,
        };
        self.with_checkpoints(computing, workunit)
    }

    /// What is left free if each task that the worker holds takes its planned time. One that has
    /// outrun it is taken to be about to end.
    pub fn profile(&mut self, id: WorkerId) -> FreeProfile {
        let mut kept = (!self.has_resources()).then(|| self.planned_ends(id)).flatten();
        let (now, worker) = (self.now(), &self.workers[id]);
        let left = |task: TaskId, progress: Time| {
            let workunit = &self.workunits[self.tasks[task].workunit];
            let (planned, had) = (self.planned_time(workunit, id), self.with_checkpoints(progress, workunit));
            (planned - had.min(planned)).max(Time::TICK)
        };
        let ends = self
            .running_on(id)
            .map(|(task, until)| (task, now + left(task, self.headway(task, until).progress)));
        let ends: Vec<_> = if kept.is_some() { Vec::new() } else { ends.collect() };
        kept.iter_mut().flatten().for_each(|(end, _)| *end = now + Time::TICK.max(*end));
        let free = |total: i64, held: &dyn Fn(TaskId) -> i64| {
            StepFunction::new(
                now,
                total,
                ends.iter().map(|&(task, end)| (end, held(task))).filter(|it| it.1 > 0).collect(),
            )
        };
        let stocks = self.workers.stocks(id).iter().enumerate();
        let mut profile = FreeProfile {
            cores: match kept {
                Some(held) => StepFunction::new(now, worker.cores.into(), held),
                None => free(worker.cores.into(), &|task| self.tasks[task].cores.into()),
            },
            resources: stocks
                .map(|(at, it)| free(it.total as i64, &|task| self.needs_of(task)[at] as i64))
                .collect(),
        };
        let mut from = now;
        for &task in worker.queued.iter() {
            let job = Footprint { cores: self.tasks[task].cores.into(), needs: self.needs_of(task) };
            let length = left(task, self.tasks[task].progress);
            // Later tasks wait with this one for cores, but overtake it while it waits for a resource.
            from = profile.cores.earliest(job.cores, length, from);
            let start = profile.earliest(job, length, from);
            profile = profile.shifted(-1, job, start, start + length);
        }
        profile
    }
}
