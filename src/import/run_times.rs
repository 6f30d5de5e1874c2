//! Splitting the results' run times into the speeds of hosts and the sizes of workunits.
//!
//! A host's benchmark gives its speed to begin with. Its run times then correct that, as far as hosts are seen to
//! differ from their benchmarks by more than chance. A batch's sizes are corrected in the same way.

use indexmap::IndexMap;

use super::history::History;
use super::pooling::{Pool, Sums, quantile, ratio};
use crate::model::NOMINAL_SPEED;
use crate::trace::project::{Fate, NO_HOST, Task};

/// A task that hung before it crashed counts as having run for this many times its expected time.
const MAX_CRASH_POINT: f64 = 3.0;

/// The CPU and the GPUs of a host are each a processor, and become a worker each. This is the number of a task's.
pub fn processor(task: &Task) -> usize {
    2 * task.host as usize + usize::from(task.is_on_gpu)
}

pub struct RunTimes {
    /// For each processor, the FLOPS of a core or a card.
    pub speeds: Vec<f64>,
    /// For each application.
    pub sizes: Vec<Sizes>,
    /// For each application and batch, how much larger its sizes are than its estimates suggest.
    batch_factors: IndexMap<(usize, u32), f64>,
    /// The mean share of its run time after which a task crashed, if any has.
    pub crash_point: Option<f64>,
}

#[derive(Clone, Default)]
pub struct Sizes {
    /// The true size of each answer over its estimate and its batch's factor, from the least up.
    pub ratios: Vec<f32>,
    pub mean_ratio: f64,
    /// How many times its speed a CPU and a GPU reach on the application, or zero if no task was sent to one.
    pub speedups: [f64; 2],
    pub threads: u32,
}

impl RunTimes {
    pub fn estimate(history: &History) -> RunTimes {
        let (mut speeds, are_measured) = benchmarks(history);
        let log_ratio = |task: &Task, speeds: &[f64]| {
            let flop = f64::from(task.elapsed) * f64::from(task.threads) * speeds[processor(task)];
            (flop / f64::from(history.workunit(task).estimate)).ln()
        };
        let mut of_apps = vec![[Sums::default(); 2]; history.tables.apps.len()];
        for task in history.answers() {
            of_apps[history.app(task)][usize::from(task.is_on_gpu)].add(log_ratio(task, &speeds));
        }
        let usual =
            |task: &Task| of_apps[history.app(task)][usize::from(task.is_on_gpu)].mean().unwrap_or(0.0);
        let mut of_processors = vec![Sums::default(); speeds.len()];
        for task in history.answers() {
            of_processors[processor(task)].add(log_ratio(task, &speeds) - usual(task));
        }
        let estimate = Sums::estimator(of_processors.iter());
        for kind in 0..2 {
            let of_kind = || (kind..of_processors.len()).step_by(2);
            let pool =
                Pool::of(of_kind().filter(|&at| are_measured[at]).map(|at| estimate(&of_processors[at])));
            for at in of_kind() {
                let own = estimate(&of_processors[at]);
                speeds[at] /= if are_measured[at] { pool.shrink(own) } else { own.value }.exp();
            }
        }

        // A GPU reaches a small part of its peak, and which part depends on the application.
        let mut sizes = vec![Sizes::default(); of_apps.len()];
        for task in history.tables.tasks.iter().filter(|task| task.host != NO_HOST) {
            let [cpu, gpu] = of_apps[history.app(task)].map(|sums| sums.mean().unwrap_or(0.0));
            let speedup = if task.is_on_gpu { (cpu - gpu).exp() } else { 1.0 };
            sizes[history.app(task)].speedups[usize::from(task.is_on_gpu)] = speedup;
        }
        let speedups = Vec::from_iter(sizes.iter().map(|it| it.speedups));
        let log_size = |task: &Task| {
            log_ratio(task, &speeds) + speedups[history.app(task)][usize::from(task.is_on_gpu)].ln()
        };
        let batch_factors = batch_factors(history, log_size);
        let mut threads = vec![[Sums::default(); 2]; sizes.len()];
        for task in history.answers() {
            let app = history.app(task);
            let size = log_size(task).exp() / batch_factors[&(app, history.workunit(task).batch)];
            sizes[app].ratios.push(size as f32);
            threads[app][usize::from(task.is_on_gpu)].add(f64::from(task.threads).ln());
        }
        for (sizes, [threads, _]) in sizes.iter_mut().zip(threads) {
            sizes.ratios.sort_unstable_by(f32::total_cmp);
            let total = sizes.ratios.iter().copied().map(f64::from).sum();
            sizes.mean_ratio = ratio(total, sizes.ratios.len() as f64).unwrap_or(1.0);
            // A card takes one task at a time, so an application that also runs on cards has tasks of one core.
            let width = threads.mean().filter(|_| sizes.speedups[1] == 0.0).unwrap_or(0.0).exp();
            sizes.threads = width.round() as u32;
            if sizes.speedups == [0.0; 2] {
                sizes.speedups[0] = 1.0;
            }
        }
        let mut run_times = RunTimes { speeds, sizes, batch_factors, crash_point: None };
        let mut crashes = Sums::default();
        for task in history.tables.tasks.iter().filter(|task| task.fate == Fate::Error) {
            crashes.add(
                (f64::from(task.elapsed) / run_times.expected_seconds(history, task)).min(MAX_CRASH_POINT),
            );
        }
        run_times.crash_point = crashes.mean().map(|mean| mean.min(1.0));
        run_times
    }

    pub fn batch_factor(&self, app: usize, batch: u32) -> f64 {
        self.batch_factors.get(&(app, batch)).copied().unwrap_or(1.0)
    }

    /// How long a task like this one takes on its processor, on average.
    pub fn expected_seconds(&self, history: &History, task: &Task) -> f64 {
        let (app, workunit) = (history.app(task), history.workunit(task));
        let Sizes { mean_ratio, speedups, threads, .. } = &self.sizes[app];
        let flop = f64::from(workunit.estimate) * mean_ratio * self.batch_factor(app, workunit.batch);
        flop / (self.speeds[processor(task)] * speedups[usize::from(task.is_on_gpu)] * f64::from(*threads))
    }
}

/// The speed that each processor reported, and whether it did. One that did not gets the median of those that work.
fn benchmarks(history: &History) -> (Vec<f64>, Vec<bool>) {
    let reported = Vec::from_iter(history.tables.hosts.iter().flat_map(|host| {
        [host.speed, host.gpu_speed.map(|speed| speed / f64::from(host.gpus.unwrap_or(1).max(1)))]
    }));
    let mut has_answered = vec![false; reported.len()];
    history.answers().for_each(|task| has_answered[processor(task)] = true);
    let medians = [0, 1].map(|kind| {
        let working = (kind..reported.len()).step_by(2).filter(|&at| has_answered[at]);
        quantile(working.filter_map(|at| reported[at]), 0.5).unwrap_or(NOMINAL_SPEED)
    });
    reported.iter().enumerate().map(|(at, speed)| (speed.unwrap_or(medians[at % 2]), speed.is_some())).unzip()
}

/// The tasks of one workunit have the same size, so each workunit counts once.
fn batch_factors(history: &History, log_size: impl Fn(&Task) -> f64) -> IndexMap<(usize, u32), f64> {
    let (mut batches, mut previous) = (IndexMap::<_, Sums>::new(), None);
    for task in history.answers().filter(|task| previous.replace(task.workunit) != Some(task.workunit)) {
        batches.entry((history.app(task), history.workunit(task).batch)).or_default().add(log_size(task));
    }
    let mut factors = IndexMap::new();
    for app in 0..history.tables.apps.len() {
        let own = || batches.iter().filter(|((of, _), _)| *of == app);
        let estimate = Sums::estimator(own().map(|(_, sums)| sums));
        let pool = Pool::of(own().map(|(_, sums)| estimate(sums)));
        factors.extend(own().map(|(&key, sums)| (key, (pool.shrink(estimate(sums)) - pool.mean).exp())));
    }
    factors
}
