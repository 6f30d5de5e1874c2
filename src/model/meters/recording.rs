//! Counting what happens as it happens. The rest of the model tells [`Meters`] of each thing once.

use super::bills::Bills;
use super::journal::Journal;
use super::trend::TrendMeter;
use super::{CpuUse, Gauges, GroupTally, Tally, Volume, WorkloadTally};
use crate::kernel::Time;
use crate::model::{
    Activity, Batch, Failure, Outcome, Spec, Status, Task, TaskState, Worker, Workers, Workunit,
};

/// The gauges count everything. The tally leaves out whatever was created during the warm-up.
#[derive(Default)]
pub(in crate::model) struct Meters {
    pub(super) gauges: Gauges,
    pub(super) tally: Tally,
    pub(super) journal: Option<Box<Journal>>,
    pub(super) bills: Option<Box<Bills>>,
    /// For each workload.
    pub(super) trends: Vec<TrendMeter>,
    pub(super) volumes: Vec<Volume>,
    pub(super) last_finishes: Vec<Time>,
    /// The chains done after `steady_until`.
    pub(super) drained: Vec<u32>,
    /// For each group, in microseconds: the times at which its cores stopped computing, less those at which they
    /// started. Once every core has stopped, that is the time that they computed.
    pub(super) core_time: Vec<i128>,
    /// The part of that which came after `steady_until`.
    pub(super) drained_core_time: Vec<i128>,
    warmup: Time,
    pub(super) steady_until: Time,
    slowdown_bound: Time,
}

impl Meters {
    pub fn new(spec: &Spec, workers: &Workers, has_buffers: bool, keeps_journal: bool) -> Meters {
        let mut groups = vec![GroupTally::default(); spec.workers.len()];
        for worker in workers.iter() {
            let group = &mut groups[worker.group as usize];
            group.workers += 1;
            group.cores += u64::from(worker.cores);
            group.speed += worker.speed * f64::from(worker.cores);
        }
        let workloads = spec.workloads.len();
        let tallies = spec.workloads.iter().map(|workload| WorkloadTally {
            open_batches: vec![None; workload.open_batches().len()],
            ..WorkloadTally::default()
        });
        Meters {
            gauges: Gauges::default(),
            tally: Tally { groups, workloads: tallies.collect(), ..Tally::default() },
            bills: Bills::new(spec, workers.len()).map(Box::new),
            journal: Journal::new(keeps_journal, spec.rows),
            trends: (0..workloads).map(|workload| TrendMeter::new(spec, workload, has_buffers)).collect(),
            volumes: vec![Volume::default(); workloads],
            last_finishes: vec![Time::ZERO; workloads],
            drained: vec![0; workloads],
            core_time: vec![0; spec.workers.len()],
            drained_core_time: vec![0; spec.workers.len()],
            warmup: spec.warmup,
            steady_until: spec.steady_until(),
            slowdown_bound: spec.slowdown_bound,
        }
    }

    /// The present gauges. Their `time` field is not kept up to date; `World::gauges` fills it in.
    pub fn gauges(&self) -> &Gauges {
        &self.gauges
    }

    pub fn has_bills(&self) -> bool {
        self.bills.is_some()
    }

    /// When a workunit last finished.
    pub fn last_finish(&self) -> Time {
        self.last_finishes.iter().copied().max().unwrap_or(Time::ZERO)
    }

    /// Whether rates are taken between the warm-up and the end of arrivals, which leaves out the drain. A drain that is
    /// longer than the stretch before it, and in which most of the work is done, is the main part of the run.
    pub(super) fn has_steady_stretch(&self) -> bool {
        let done: u64 = self.tally.workloads.iter().map(|work| u64::from(work.completions)).sum();
        let drained: u64 = self.drained.iter().copied().map(u64::from).sum();
        let (last, until) = (self.last_finish(), self.steady_until);
        2 * drained < done || last - last.min(until) < until - self.warmup.min(until)
    }

    pub fn activity_changed(&mut self, before: Activity, after: Activity) {
        self.gauges.workers_available += u32::from(after == Activity::Idle);
        self.gauges.workers_available -= u32::from(before == Activity::Idle);
    }

    /// Records that the worker's `cores_computing` has just changed from `before` to its present value.
    pub fn computing_changed(&mut self, worker: &Worker, before: u32, now: Time) {
        self.gauges.workers_computing += u32::from(worker.cores_computing > 0);
        self.gauges.workers_computing -= u32::from(before > 0);
        self.stop_cores(worker, i64::from(before) - i64::from(worker.cores_computing), now);
    }

    /// Records that this many of the worker's cores stop computing now. A negative number means that they start.
    pub(super) fn stop_cores(&mut self, worker: &Worker, cores: i64, now: Time) {
        let (group, cores) = (worker.group as usize, i128::from(cores));
        self.core_time[group] += cores * i128::from(now.max(self.warmup).micros());
        if now > self.steady_until {
            self.drained_core_time[group] += cores * i128::from((now - self.steady_until).micros());
        }
    }

    pub fn task_changed(&mut self, workunit: &Workunit, from: Option<TaskState>, to: TaskState, now: Time) {
        self.gauges.tasks.shift(from, Some(to));
        if to == TaskState::Unsent || from == Some(TaskState::Unsent) {
            self.trends[workunit.workload].shift_unsent(to == TaskState::Unsent, now);
        }
        if workunit.measured {
            self.tally.workloads[workunit.workload].tasks.shift(from, Some(to));
        }
    }

    /// Updates the task counts of the worker's group. `from` is `None` if the task has just been sent, and
    /// `to` is `None` if it has been recalled.
    pub fn sent_task_changed(
        &mut self,
        workunit: &Workunit,
        worker: &Worker,
        from: Option<TaskState>,
        to: Option<TaskState>,
    ) {
        if workunit.measured {
            self.tally.groups[worker.group as usize].tasks.shift(from, to);
        }
    }

    pub fn deadline_missed(&mut self, workunit: &Workunit) {
        self.gauges.missed_deadlines += 1;
        self.tally.workloads[workunit.workload].missed_deadlines += u32::from(workunit.measured);
    }

    pub fn answer_returned(&mut self, workunit: &Workunit, worker: &Worker, since_sent: Time) {
        self.gauges.answers += 1;
        if workunit.measured {
            self.tally.groups[worker.group as usize].task_turnaround.record(since_sent);
        }
    }

    pub fn charge(&mut self, workunit: &Workunit, worker: &Worker, purpose: CpuUse, time: Time, cores: u32) {
        if workunit.measured {
            self.tally.workloads[workunit.workload].cpu.add(purpose, time, cores);
            self.tally.groups[worker.group as usize].cpu.add(purpose, time, cores);
        }
    }

    pub fn credit_granted(&mut self, workunit: &Workunit, worker: &Worker, credit: f64) {
        if workunit.measured {
            self.tally.workloads[workunit.workload].credit += credit;
            self.tally.groups[worker.group as usize].credit += credit;
        }
    }

    pub fn workunit_created(&mut self, workunit: &Workunit) {
        self.gauges.workunits_created += 1;
        self.trends[workunit.workload].start_waiting(workunit.first_size, workunit.created);
        self.tally.workloads[workunit.workload].workunits.created += u32::from(workunit.measured);
    }

    /// One of the workunit's tasks has started for the first time. If its worker is time-shared and has more tasks
    /// than cores, it `is_crowded`, and is as much part of a backlog as one in a queue.
    pub fn task_started(&mut self, workunit: &mut Workunit, is_crowded: bool, now: Time) {
        workunit.starts += 1;
        if workunit.starts == 1 && workunit.measured && !workunit.was_sent_before_start {
            self.tally.workloads[workunit.workload]
                .wait
                .record(now - workunit.created + workunit.age_at_start());
        }
        if workunit.status == Status::Open
            && !is_crowded
            && workunit.starts >= workunit.settings.quorum
            && !std::mem::replace(&mut workunit.is_under_way, true)
        {
            self.trends[workunit.workload].stop_waiting(workunit.first_size, now);
        }
    }

    pub fn upload_began(&mut self, workload: usize, now: Time) {
        self.trends[workload].begin_upload(now);
    }

    /// A task's outputs have all been uploaded, or never will be.
    pub fn upload_ended(&mut self, workload: usize, now: Time) {
        self.trends[workload].end_upload(now);
    }

    /// Records that a workunit has finished. `canonical` is its accepted task if it is done, and `None` if it failed.
    pub fn workunit_finished(&mut self, workunit: &Workunit, canonical: Option<&Task>, now: Time) {
        self.gauges.workunits_finished += 1;
        self.last_finishes[workunit.workload] = now;
        if !workunit.is_under_way {
            self.trends[workunit.workload].stop_waiting(workunit.first_size, now);
        }
        if let Some(task) = canonical.filter(|_| workunit.chain_created < self.warmup && now > self.warmup) {
            self.volumes[workunit.workload].inherited += task.work * f64::from(task.cores);
        }
        if !workunit.measured {
            return;
        }
        let tally = &mut self.tally.workloads[workunit.workload];
        if let Some(canonical) = canonical {
            let turnaround = now - workunit.created + workunit.age_at_start();
            tally.workunits.done += 1;
            if workunit.chain_created >= self.warmup {
                self.volumes[workunit.workload].done += canonical.work * f64::from(canonical.cores);
            }
            tally.workunits.wrong += u32::from(matches!(canonical.outcome, Outcome::Wrong(_)));
            tally.turnaround.record(turnaround);
            // A histogram counts in millionths, of a ratio as of a second.
            let slowdown = |run: Time| Time::from_seconds((turnaround.seconds() / run.seconds()).max(1.0));
            tally.slowdown.record(slowdown(canonical.cpu_time()));
            tally.bounded_slowdown.record(slowdown(canonical.cpu_time().max(self.slowdown_bound)));
        } else if workunit.status == Status::Failed(Failure::Surplus) {
            tally.workunits.surplus += 1;
        } else {
            tally.workunits.failed += 1;
            tally.workunits.killed += u32::from(workunit.status == Status::Failed(Failure::Killed));
        }
    }

    pub fn chain_created(&mut self, workload: usize, now: Time) {
        self.trends[workload].begin_chain(now);
        self.tally.workloads[workload].chains.created += u32::from(now >= self.warmup);
    }

    pub fn chain_ended(&mut self, last_link: &Workunit, is_wrong: bool, now: Time) {
        let Workunit { workload, chain_created, chain_age, status, .. } = *last_link;
        let (is_measured, tally) = (chain_created >= self.warmup, &mut self.tally.workloads[workload]);
        let is_completion = matches!(status, Status::Done(_)) && (is_measured || now > self.warmup);
        tally.completions += u32::from(is_completion);
        self.drained[workload] += u32::from(is_completion && now > self.steady_until);
        match status {
            _ if !is_measured => {}
            Status::Done(_) => {
                tally.chain_turnaround.record(now - chain_created + chain_age);
                tally.chains.wrong += u32::from(is_wrong);
                self.trends[workload].finish_chain(chain_created, now);
            }
            Status::Failed(Failure::Surplus) => {
                tally.chains.surplus += 1;
                self.volumes[workload].surplus += last_link.total_size();
            }
            _ => {
                tally.chains.failed += 1;
                self.volumes[workload].failed += last_link.total_size();
            }
        }
    }

    pub fn batch_created(&mut self, batch: &Batch) {
        self.tally.workloads[batch.workload].batches.created += u32::from(batch.created >= self.warmup);
    }

    /// `milestone` is an index into [`BATCH_MILESTONES`](crate::model::BATCH_MILESTONES).
    pub fn milestone_reached(&mut self, batch: &Batch, milestone: usize, now: Time) {
        if batch.created >= self.warmup {
            self.tally.workloads[batch.workload].batches.milestones[milestone]
                .record(now - batch.created + batch.age);
        }
    }

    pub fn batch_ended(&mut self, batch: &Batch, now: Time) {
        if let Some(index) = batch.listed {
            self.tally.workloads[batch.workload].open_batches[index as usize] = Some((now, batch.failed));
        }
    }

    pub fn batch_failed(&mut self, batch: &Batch) {
        self.tally.workloads[batch.workload].batches.failed += u32::from(batch.created >= self.warmup);
    }
}
