//! From a run's tally to its named metrics. One walk gives both the names and the values.

use std::mem::{Discriminant, discriminant};

use indexmap::IndexMap;

use super::metrics::Schema;
use super::{Detail, Metric, Metrics, Unit};
use crate::diagnostic::Problem;
use crate::kernel::Time;
use crate::model::{
    BatchTally, Cpu, CpuUse, CustomMetric, GroupTally, NetworkTally, Samples, Spec, Tally, TaskCounts,
    TaskState, WorkloadTally,
};

/// All that decides which metrics a run has.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    pub workloads: Vec<String>,
    pub groups: Vec<String>,
    /// `None` without a network.
    links: Option<Vec<String>>,
    /// A curve comes with its axis and points.
    custom: Vec<(String, Discriminant<CustomMetric>, Vec<String>)>,
}

impl Shape {
    pub fn new(spec: &Spec, custom: &IndexMap<String, CustomMetric>) -> Shape {
        Shape {
            workloads: spec.workloads.iter().map(|workload| workload.name.clone()).collect(),
            groups: spec.workers.iter().map(|group| group.name.clone()).collect(),
            links: spec.network.as_ref().map(|network| network.links.keys().cloned().collect()),
            custom: custom
                .iter()
                .map(|(name, metric)| (name.clone(), discriminant(metric), labels(metric)))
                .collect(),
        }
    }
}

fn labels(metric: &CustomMetric) -> Vec<String> {
    let CustomMetric::Curve(curve) = metric else { return Vec::new() };
    std::iter::once(&curve.axis).chain(curve.points.keys()).cloned().collect()
}

/// Measures the runs of one shape.
#[derive(Debug)]
pub(super) struct Meter {
    pub shape: Shape,
    pub no_data: Metrics,
}

impl Meter {
    pub fn new(shape: Shape, custom: IndexMap<String, CustomMetric>) -> Result<Meter, Problem> {
        let blank = Tally {
            workloads: vec![WorkloadTally::default(); shape.workloads.len()],
            groups: vec![GroupTally::default(); shape.groups.len()],
            network: shape.links.as_ref().map(|links| NetworkTally {
                links: vec![Default::default(); links.len()],
                ..NetworkTally::default()
            }),
            custom,
            ..Tally::default()
        };
        let mut sheet = Sheet { names: Some(Vec::new()), ..Sheet::default() };
        sheet.run(&shape, &blank);
        let mut schema = Schema::new();
        for metric in sheet.names.into_iter().flatten() {
            let name = metric.path.join(".");
            if schema.insert(name.clone(), metric).is_some() {
                return Err(Problem::new(format!("two metrics are both called `{name}`"))
                    .hint("rename one, leaving dots out of its name"));
            }
        }
        Ok(Meter { shape, no_data: Metrics::without_data(schema) })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.no_data.iter().map(|(name, ..)| name)
    }

    pub fn measure(&self, tally: &Tally, detailed: bool) -> (Metrics, Option<Detail>) {
        let mut sheet = Sheet { detail: detailed.then(Detail::default), ..Sheet::default() };
        sheet.run(&self.shape, tally);
        (self.no_data.with_values(sheet.values), sheet.detail)
    }
}

#[derive(Default)]
struct Sheet<'a> {
    prefix: Vec<&'a str>,
    values: Vec<Option<f64>>,
    names: Option<Vec<Metric>>,
    detail: Option<Detail>,
}

impl<'a> Sheet<'a> {
    fn put(&mut self, name: &str, unit: Unit, value: Option<f64>) {
        self.values.push(value);
        if let Some(names) = &mut self.names {
            let path = self.prefix.iter().copied().chain([name]).map(str::to_owned).collect();
            names.push(Metric { path, unit });
        }
    }

    fn count(&mut self, name: &str, count: u32) {
        self.put(name, Unit::Count, Some(count.into()));
    }

    fn under(&mut self, names: &[&'a str], fill: impl FnOnce(&mut Self)) {
        self.prefix.extend(names);
        fill(self);
        self.prefix.truncate(self.prefix.len() - names.len());
    }

    fn run(&mut self, shape: &'a Shape, tally: &'a Tally) {
        match tally.workloads.as_slice() {
            [only] => self.work(only, tally.measured),
            several => self.work(&sum(several), tally.measured),
        }
        let whole_run = 0..self.values.len();
        self.put("makespan", Unit::Seconds, tally.makespan.map(Time::seconds));
        self.utilisation(&tally.groups);
        self.under(&["population"], |sheet| sheet.members(&tally.groups));
        self.put("end", Unit::Seconds, Some(tally.end.seconds()));
        for (name, workload) in shape.workloads.iter().zip(&tally.workloads) {
            // Percentiles are most of a tiny run's cost, and a lone workload's are the run's.
            if tally.workloads.len() == 1 && self.names.is_none() && self.detail.is_none() {
                self.values.extend_from_within(whole_run.clone());
            } else {
                self.under(&["workloads", name], |sheet| sheet.work(workload, tally.measured));
            }
        }
        for (name, group) in shape.groups.iter().zip(&tally.groups) {
            self.under(&["workers", name], |sheet| sheet.group(group));
        }
        if let Some((links, network)) = shape.links.as_ref().zip(tally.network.as_ref()) {
            self.under(&["network"], |sheet| sheet.network(links, network));
        }
        for (name, metric) in &tally.custom {
            self.under(&["custom"], |sheet| sheet.custom(name, metric));
        }
    }

    fn work(&mut self, work: &WorkloadTally, measured: Time) {
        self.computing(&work.tasks, &work.cpu);
        let workunits = work.workunits;
        self.under(&["workunits"], |sheet| {
            sheet.count("created", workunits.created);
            sheet.count("done", workunits.done);
            sheet.count("failed", workunits.failed);
            sheet.count("unfinished", workunits.unfinished());
            sheet.count("wrong", workunits.wrong);
            sheet.count("killed", workunits.killed);
            sheet.count("surplus", workunits.surplus);
        });
        self.under(&["chains"], |sheet| {
            sheet.count("created", work.chains.created);
            sheet.count("done", work.chain_turnaround.count() as u32);
            sheet.count("failed", work.chains.failed);
            sheet.count("surplus", work.chains.surplus);
            sheet.count("unfinished", work.chains.unfinished_age.count() as u32);
        });
        self.batches(&work.batches);
        self.put("credit", Unit::Number, Some(work.credit));
        let throughput = (measured > Time::ZERO).then(|| f64::from(work.completions) / measured.seconds());
        self.put("throughput", Unit::PerSecond, throughput);
        self.turnaround(["turnaround", "turnaround_floor"], &work.turnaround, &work.unfinished_age);
        self.histogram("wait", Unit::Seconds, &work.wait);
        let of_chains = ["chain_turnaround", "chain_turnaround_floor"];
        self.turnaround(of_chains, &work.chain_turnaround, &work.chains.unfinished_age);
        self.histogram("unfinished_age", Unit::Seconds, &work.unfinished_age);
        self.figures("slowdown", Unit::Number, &work.slowdown);
    }

    /// The times of what is done, and their floor, in which what is unfinished counts at its age.
    fn turnaround(&mut self, [name, floor]: [&'a str; 2], done: &Samples, ages: &Samples) {
        let first = self.values.len();
        self.histogram(name, Unit::Seconds, done);
        if ages.count() == 0 && self.names.is_none() {
            return self.values.extend_from_within(first..);
        }
        let mut pooled = done.clone();
        pooled.merge(ages);
        self.figures(floor, Unit::Seconds, &pooled);
    }

    /// A mean time has no data unless every batch got that far, or slow batches would make it look short.
    fn batches(&mut self, batches: &BatchTally) {
        let [.., whole] = &batches.milestones;
        self.under(&["batches"], |sheet| {
            sheet.count("created", batches.created);
            sheet.count("done", whole.count() as u32);
            sheet.count("failed", batches.failed);
            sheet.count("unfinished", batches.unfinished_age.count() as u32);
            for (name, times) in ["t50", "t90", "t99", "t100"].into_iter().zip(&batches.milestones) {
                sheet.put(
                    name,
                    Unit::Seconds,
                    times.mean().filter(|_| times.count() == u64::from(batches.created)),
                );
            }
        });
        self.turnaround(["batch_turnaround", "batch_turnaround_floor"], whole, &batches.unfinished_age);
    }

    fn members(&mut self, groups: &[GroupTally]) {
        let sum = |of: fn(&GroupTally) -> f64| groups.iter().map(of).sum::<f64>();
        self.put("joined", Unit::Count, Some(sum(|group| group.joined.into())));
        self.put("left", Unit::Count, Some(sum(|group| group.left.into())));
        self.put("starved", Unit::Count, Some(sum(|group| group.starved.into())));
    }

    fn utilisation(&mut self, groups: &[GroupTally]) {
        let (computing, capacity) =
            groups.iter().fold((0.0, 0.0), |sums, group| (sums.0 + group.computing, sums.1 + group.capacity));
        self.put("utilisation", Unit::Share, (capacity > 0.0).then(|| computing / capacity));
    }

    fn group(&mut self, group: &GroupTally) {
        self.count("count", group.workers);
        self.put("cores", Unit::Count, Some(group.cores as f64));
        self.put("speed", Unit::Flops, Some(group.speed));
        self.members(std::slice::from_ref(group));
        self.utilisation(std::slice::from_ref(group));
        self.computing(&group.tasks, &group.cpu);
        self.put("credit", Unit::Number, Some(group.credit));
        self.figures("task_turnaround", Unit::Seconds, &group.task_turnaround);
    }

    fn network(&mut self, links: &'a [String], network: &NetworkTally) {
        self.put("bytes", Unit::Bytes, Some(network.bytes));
        self.figures("transfer_time", Unit::Seconds, &network.transfer_time);
        for (name, link) in links.iter().zip(&network.links) {
            self.under(&["links", name], |sheet| {
                sheet.put("bytes", Unit::Bytes, Some(link.bytes));
                sheet.put("utilisation", Unit::Share, link.utilisation);
            });
        }
    }

    fn computing(&mut self, tasks: &TaskCounts, cpu: &Cpu) {
        self.under(&["tasks"], |sheet| {
            sheet.count("created", tasks.created());
            sheet.count("sent", tasks.sent());
            for state in TaskState::ALL {
                sheet.count(state.name(), tasks[state]);
            }
        });
        self.under(&["cpu"], |sheet| {
            for (purpose, name) in CpuUse::ALL {
                sheet.put(name, Unit::CoreSeconds, Some(cpu.seconds(purpose)));
            }
        });
        self.put("waste", Unit::Share, cpu.waste());
    }

    fn custom(&mut self, name: &'a str, metric: &'a CustomMetric) {
        match metric {
            CustomMetric::Counter(total) => self.put(name, Unit::Number, Some(*total)),
            CustomMetric::Histogram(samples) => self.histogram(name, Unit::Number, samples),
            CustomMetric::Series(points) => self.series(name, points),
            CustomMetric::Curve(curve) => {
                for (point, values) in &curve.points {
                    self.under(&[name, &curve.axis, point], |sheet| {
                        sheet.put("count", Unit::Count, Some(values.count as f64));
                        sheet.put("mean", Unit::Number, values.mean());
                        sheet.put("stddev", Unit::Number, values.stddev());
                    });
                }
            }
        }
    }

    fn series(&mut self, name: &'a str, points: &[(Time, f64)]) {
        if let Some(detail) = &mut self.detail {
            detail.series.insert(name.to_owned(), points.to_vec());
        }
        let values = || points.iter().map(|&(_, value)| value);
        let count = points.len() as f64;
        self.under(&[name], |sheet| {
            sheet.put("count", Unit::Count, Some(count));
            sheet.put("last", Unit::Number, values().next_back());
            sheet.put("mean", Unit::Number, values().reduce(|sum, value| sum + value).map(|sum| sum / count));
            sheet.put("min", Unit::Number, values().reduce(f64::min));
            sheet.put("max", Unit::Number, values().reduce(f64::max));
        });
    }

    /// The figures, and the samples themselves for charts.
    fn histogram(&mut self, name: &'a str, unit: Unit, samples: &Samples) {
        if let Some(detail) = self.detail.as_mut().filter(|_| samples.count() > 0) {
            detail.histograms.insert([self.prefix.as_slice(), &[name]].concat().join("."), samples.clone());
        }
        self.figures(name, unit, samples);
    }

    fn figures(&mut self, name: &'a str, unit: Unit, samples: &Samples) {
        self.under(&[name], |sheet| {
            sheet.put("count", Unit::Count, Some(samples.count() as f64));
            sheet.put("mean", unit, samples.mean());
            sheet.put("stddev", unit, samples.stddev());
            sheet.put("min", unit, samples.min());
            sheet.put("p50", unit, samples.quantile(0.5));
            sheet.put("p90", unit, samples.quantile(0.9));
            sheet.put("p99", unit, samples.quantile(0.99));
            sheet.put("max", unit, samples.max());
        });
    }
}

fn sum(workloads: &[WorkloadTally]) -> WorkloadTally {
    let mut all = WorkloadTally::default();
    for workload in workloads {
        all.tasks.merge(&workload.tasks);
        all.cpu.merge(&workload.cpu);
        all.workunits.merge(&workload.workunits);
        all.turnaround.merge(&workload.turnaround);
        all.wait.merge(&workload.wait);
        all.chain_turnaround.merge(&workload.chain_turnaround);
        all.chains.merge(&workload.chains);
        all.batches.merge(&workload.batches);
        all.slowdown.merge(&workload.slowdown);
        all.completions += workload.completions;
        all.credit += workload.credit;
        all.unfinished_age.merge(&workload.unfinished_age);
    }
    all
}
