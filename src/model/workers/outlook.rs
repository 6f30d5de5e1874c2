//! A client's forecast of how its tasks will run, from which it decides what to fetch and what is in danger.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use crate::kernel::Time;
use crate::model::{Task, TaskId, TaskState, WorkerId, World};

/// How a worker's tasks would use its cores, or one resource, if they ran in the order that they came. A task starts
/// whenever anything is unused, so the last to start may overfill the worker. Times are seconds of computing from now.
#[derive(Debug)]
pub struct Outlook {
    capacity: f64,
    /// In the order of the worker's tasks. One that never starts is left out.
    runs: Vec<Run>,
    /// When something is first unused.
    pub saturated: f64,
    pub last_start: f64,
}

#[derive(Clone, Copy, Debug)]
struct Run {
    workload: usize,
    /// The cores, or the amount of the resource.
    units: f64,
    length: f64,
    end: f64,
    /// The seconds on the clock until its deadline.
    until_due: f64,
}

impl Outlook {
    /// `limits` has the most tasks of each workload that run at once, or is empty.
    fn new(capacity: f64, mut runs: Vec<Run>, limits: &[u32]) -> Outlook {
        // Sums of fractions of a card are not exact.
        let full = capacity - 1e-6;
        // For each workload with a limit: how many more may run, and the tasks that wait for that.
        let mut limited: Vec<_> = limits.iter().map(|&limit| (limit, VecDeque::new())).collect();
        // The bits of floats that are not negative sort as the floats do.
        let mut running = BinaryHeap::with_capacity(runs.len().min(capacity as usize + 1));
        let (mut time, mut used, mut arrivals) = (0.0, 0.0, 0..runs.len());
        let (mut saturated, mut last_start) = (f64::INFINITY, 0.0);
        loop {
            while used < full {
                let released =
                    limited.iter_mut().find_map(|it| if it.0 > 0 { it.1.pop_front() } else { None });
                let Some(index) = released.or_else(|| arrivals.next()) else { break };
                let run = &mut runs[index];
                match limited.get_mut(run.workload) {
                    Some((0, waiting)) => {
                        waiting.push_back(index);
                        continue;
                    }
                    Some((free, _)) => *free -= 1,
                    None => {}
                }
                (run.end, last_start) = (time + run.length, time);
                used += run.units;
                running.push(Reverse((run.end.to_bits(), index)));
            }
            if used < full {
                saturated = saturated.min(time);
                if limited.iter().all(|it| it.1.is_empty()) {
                    break;
                }
            }
            let Some(Reverse((_, index))) = running.pop() else { break };
            let Run { end, units, workload, .. } = runs[index];
            (time, used) = (end, used - units);
            limited.get_mut(workload).into_iter().for_each(|it| it.0 += 1);
        }
        runs.retain(|run| run.end.is_finite());
        Outlook { capacity, runs, saturated, last_start }
    }

    /// The unit-seconds that are left unused before a time.
    pub fn idle(&self, until: f64) -> f64 {
        let used =
            self.runs.iter().map(|run| run.units * (run.end.min(until) - (run.end - run.length).min(until)));
        (self.capacity * until - used.sum::<f64>()).max(0.0)
    }

    fn late_runs(&self, available: f64, margin: f64) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(move |run| run.end > (run.until_due - margin) * available)
    }

    /// How many tasks end less than `margin` before their deadlines, on a worker that computes this share of the time.
    pub fn late(&self, available: f64, margin: f64) -> usize {
        self.late_runs(available, margin).count()
    }

    /// For how long those tasks alone would keep all of it in use.
    pub fn late_time(&self, available: f64, margin: f64) -> f64 {
        let late = || self.late_runs(available, margin);
        if late().map(|run| run.units).sum::<f64>() < self.capacity.floor() || self.capacity == 0.0 {
            return 0.0;
        }
        Outlook::new(self.capacity, late().copied().collect(), &[]).saturated
    }
}

impl World {
    /// The outlook for so many of a worker's cores.
    pub fn outlook_of_cores(&self, id: WorkerId, cores: u32, limits: &[u32]) -> Outlook {
        Outlook::new(cores.into(), self.runs_on(id, |task, _| task.cores.into()), limits)
    }

    /// The outlook for a resource, over the tasks that need it.
    pub fn outlook_of_resource(&self, id: WorkerId, resource: usize, limits: &[u32]) -> Outlook {
        let amount = |units| self.spec.resources[resource].amount(units);
        let runs = self.runs_on(id, |_, workload| amount(self.spec.workloads[workload].needs[resource]));
        Outlook::new(amount(self.workers.stocks(id)[resource].total), runs, limits)
    }

    fn runs_on(&self, id: WorkerId, units: impl Fn(&Task, usize) -> f64) -> Vec<Run> {
        let now = self.now().seconds();
        let run = |task: TaskId, progress: Time| {
            let task = &self.tasks[task];
            let workload = self.workunits[task.workunit].workload;
            let (length, until_due) = (self.seconds_to_go(task, id, progress), task.due.seconds() - now);
            Run { workload, units: units(task, workload), length, end: f64::INFINITY, until_due }
        };
        let worker = &self.workers[id];
        let mut runs = Vec::with_capacity(worker.record[TaskState::InProgress] as usize);
        runs.extend(self.running_on(id).map(|(task, left)| run(task, self.headway(task, left).progress)));
        worker.queued.iter().for_each(|&task| runs.push(run(task, self.tasks[task].progress)));
        runs.retain(|run| run.units > 0.0);
        runs
    }

    /// The share of the estimate that is not done, by the task's own report of its progress. Once a task has
    /// outrun its estimate, its pace so far is the better guide.
    fn seconds_to_go(&self, task: &Task, worker: WorkerId, progress: Time) -> f64 {
        let expected = self.expected_task_seconds(task, worker);
        if progress == Time::ZERO {
            return expected;
        }
        let elapsed = progress.seconds();
        let whole = task.run_time.seconds() / task.outcome.share_of_run().max(1e-9);
        if elapsed > expected { whole - elapsed } else { expected * (1.0 - elapsed / whole) }
    }
}
