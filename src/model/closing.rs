//! What is added to the tally as a run ends.

use super::*;
use crate::kernel::Time;

impl World {
    pub(super) fn into_tally(mut self) -> Tally {
        let (end, finished) = (self.end_of_progress(), self.is_work_finished());
        for (_, workunit) in self.workunits.iter() {
            if workunit.measured && workunit.status == Status::Open {
                self.tally.workloads[workunit.workload].unfinished_age.record(end - workunit.created);
            }
        }
        // No deadline will settle these, and the waste would be understated without them.
        let missing = self.tasks.iter().filter(|(_, task)| task.is_missing()).map(|(id, _)| id);
        missing.collect::<Vec<_>>().into_iter().for_each(|task| self.charge(task, CpuUse::Lost));
        self.tally_open_chains(end);
        self.tally_open_batches(end);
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
            tally.task_turnaround.close();
        }
        for WorkloadTally { turnaround, wait, chain_turnaround, slowdown, .. } in &mut self.tally.workloads {
            [turnaround, wait, chain_turnaround, slowdown].into_iter().for_each(Samples::close);
        }
        self.tally.network = self.network.take().map(|network| network.into_tally(self.events.now()));
        let makespan = (finished && self.gauges.workunits_created > 0).then_some(self.last_finish);
        let measured_until = self.spec.duration.unwrap_or(self.last_finish).max(self.spec.warmup);
        Tally { end, makespan, measured: measured_until - self.spec.warmup, ..self.tally }
    }
}
