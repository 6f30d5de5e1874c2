//! What is added to the tally as a run ends.

use super::{CpuUse, Histogram, IdleSurvey, Meters, Tally, WorkloadTally};
use crate::kernel::Time;
use crate::model::{Status, TaskState, Whereabouts, WorkerId, World};

impl World {
    pub(in crate::model) fn into_tally(mut self, survey: &IdleSurvey) -> Tally {
        let end = self.now();
        let has_makespan = self.is_work_finished() && self.meters.gauges.workunits_created > 0;
        let makespan = has_makespan.then(|| self.meters.last_finish());
        let is_steady = self.meters.has_steady_stretch();
        self.charge_unsettled();
        self.meters.tally.ledger = self.close_ledger();
        self.tally_unfinished_work();
        self.tally_working_times(is_steady);
        self.tally_dropped_jobs();
        self.tally_workers(is_steady);
        for group in 0..self.spec.workers.len() {
            self.meters.tally.groups[group].bill = self.final_bill(group);
        }
        for workload in 0..self.arrivals.len() {
            self.meters.volumes[workload].held_back = self.held_back_share(workload);
        }
        let Meters { mut tally, trends, volumes, .. } = self.meters;
        for WorkloadTally { turnaround, wait, chain_turnaround, slowdown, bounded_slowdown, .. } in
            &mut tally.workloads
        {
            [turnaround, wait, chain_turnaround, slowdown, bounded_slowdown]
                .into_iter()
                .for_each(Histogram::close);
        }
        tally.groups.iter_mut().for_each(|group| group.task_turnaround.close());
        tally.symptoms.trends = trends.into_iter().map(|meter| meter.into_trend(end)).collect();
        tally.symptoms.volumes = volumes;
        tally.symptoms.has_duration = self.spec.duration.is_some();
        tally.symptoms.measured_time = (end - self.spec.warmup.min(end)).seconds();
        tally.symptoms.idle = survey.means();
        Tally {
            end,
            makespan,
            network: self.network.map(|network| network.into_tally(end, is_steady)),
            ..tally
        }
    }

    /// Work of the warm-up counts too if it is still open, or a run could hide any backlog by starting with it.
    fn tally_unfinished_work(&mut self) {
        let (end, warmup, tallies) = (self.now(), self.spec.warmup, &mut self.meters.tally.workloads);
        for (_, workunit) in self.workunits.iter().filter(|(_, workunit)| workunit.status == Status::Open) {
            let tally = &mut tallies[workunit.workload];
            tally.workunits.created += u32::from(!workunit.measured);
            tally.unfinished_age.record(end - workunit.created + workunit.age_at_start());
            tally.chains.created += u32::from(workunit.chain_created < warmup);
            tally.chains.unfinished_age.record(end - workunit.chain_created + workunit.chain_age);
            self.meters.volumes[workunit.workload].unfinished += workunit.total_size();
        }
        for (_, batch) in self.batches.iter().filter(|(_, batch)| !batch.over) {
            let tally = &mut tallies[batch.workload].batches;
            tally.created += u32::from(batch.created < warmup);
            tally.unfinished_age.record(end - batch.created + batch.age);
        }
    }

    /// Utilisation is taken until the last task left its worker, and not while the run only waited for deadlines.
    fn tally_workers(&mut self, is_steady: bool) {
        let end = self.now();
        let until = self.watchdog.workless_since().unwrap_or(end);
        let until = if is_steady { until.min(self.meters.steady_until) } else { until };
        let from = self.spec.warmup.min(until);
        for worker in self.workers.iter() {
            self.meters.stop_cores(worker, worker.cores_computing.into(), end);
            let tally = &mut self.meters.tally.groups[worker.group as usize];
            let joined = worker.joins <= end && worker.joins < worker.leaves;
            tally.joined += u32::from(joined);
            tally.left += u32::from(joined && worker.leaves <= end);
            tally.starved += u32::from(worker.starving);
            let (first, last) = (worker.joins.clamp(from, until), worker.leaves.clamp(from, until));
            tally.capacity += (last.max(first) - first).seconds() * f64::from(worker.cores);
        }
        let Meters { tally, core_time, drained_core_time, .. } = &mut self.meters;
        for (group, tally) in tally.groups.iter_mut().enumerate() {
            let drained = if is_steady { drained_core_time[group] } else { 0 };
            tally.computing = (core_time[group] - drained) as f64 / 1e6;
        }
    }

    /// Charges the computing of the tasks that are still running, or whose answers have not been judged.
    fn charge_unsettled(&mut self) {
        let running = (0..self.workers.len() as u32).flat_map(|worker| self.running_on(WorkerId(worker)));
        for (task, left) in running.collect::<Vec<_>>() {
            self.end_stint(task, left);
        }
        let unsettled = self.tasks.iter().filter(|(_, task)| {
            (task.started || task.carried.is_some()) && !task.charged && task.state != TaskState::Cancelled
        });
        for (task, progress) in unsettled.map(|(id, task)| (id, task.progress)).collect::<Vec<_>>() {
            self.charge_time(task, CpuUse::Unsettled, progress);
            self.charge_legs(task, CpuUse::Unsettled);
        }
    }

    /// Throughput is taken up to `duration`, or to a workload's last finish if its work ran out before that. After a
    /// warm-up it stops with the arrivals, or the work in hand at the start would count with none at the end to offset it.
    fn tally_working_times(&mut self, is_steady: bool) {
        let mut has_work: Vec<bool> = (0..self.arrivals.len()).map(|it| self.expects_arrivals(it)).collect();
        for workunit in self.open_workunits() {
            has_work[workunit.workload] |= self
                .tasks_of(workunit)
                .any(|task| task.state == TaskState::Unsent || task.whereabouts != Whereabouts::Nowhere);
        }
        let Meters { tally, gauges, last_finishes, drained, steady_until, .. } = &mut self.meters;
        let (warmup, mut windows) = (self.spec.warmup, Vec::new());
        for (&last_finish, has_work) in last_finishes.iter().zip(has_work) {
            let duration = self.spec.duration.filter(|_| has_work || gauges.workunits_finished == 0);
            windows.push((duration.unwrap_or(last_finish).max(warmup), duration.is_none()));
        }
        for (workload, (mut end, mut ran_out)) in windows.into_iter().enumerate() {
            let work = &mut tally.workloads[workload];
            if is_steady && end > *steady_until {
                (end, ran_out) = (*steady_until, false);
                work.completions -= drained[workload];
            }
            tally.symptoms.ran_out |= ran_out;
            work.working_time = end - warmup;
        }
    }

    fn tally_dropped_jobs(&mut self) {
        let last = [self.spec.duration, self.spec.arrivals_until].into_iter().flatten().min();
        let measured = self.spec.warmup..=last.unwrap_or(Time::NEVER);
        for (tally, workload) in self.meters.tally.workloads.iter_mut().zip(&self.spec.workloads) {
            let dropped = workload.jobs.iter().flat_map(|list| &list.dropped);
            tally.workunits.dropped = dropped.filter(|arrival| measured.contains(arrival)).count() as u32;
        }
    }
}
