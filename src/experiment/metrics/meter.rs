//! From a run's tally to its named metrics. One walk over the catalogue gives both the names and the values.

use std::mem::{Discriminant, discriminant};

use indexmap::IndexMap;
use smallvec::SmallVec;

use super::catalogue::{self, BILL, CPU, GROUP, LINK, NETWORK, OPEN_BATCH, RUN, TASKS, WORK};
use super::declaration::{Entry, FLOOR, Source};
use super::{Metric, Metrics, Percentile, Schema, Unit};
use crate::diagnostic::Problem;
use crate::experiment::Detail;
use crate::kernel::Time;
use crate::model::{CustomMetric, GroupTally, Histogram, NetworkTally, Spec, Tally, WorkloadTally};

/// All that decides which metrics a run has.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub workloads: Vec<String>,
    pub groups: Vec<String>,
    /// For each workload, the batches that are open at time zero.
    open_batches: Vec<Vec<String>>,
    /// `None` without a network.
    links: Option<Vec<String>>,
    /// The names of the percentiles that each histogram has.
    pub percentiles: Vec<String>,
    /// A curve comes with its axis and points.
    custom: Vec<(String, Discriminant<CustomMetric>, Vec<String>)>,
}

impl Shape {
    pub fn new(spec: &Spec, custom: &IndexMap<String, CustomMetric>, percentiles: &[String]) -> Shape {
        Shape {
            percentiles: percentiles.to_vec(),
            workloads: spec.workloads.iter().map(|workload| workload.name.clone()).collect(),
            groups: spec.workers.iter().map(|group| group.name.clone()).collect(),
            open_batches: (spec.workloads.iter())
                .map(|workload| workload.open_batches().iter().map(|batch| batch.name.clone()).collect())
                .collect(),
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
pub struct Meter {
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
    /// The users' names and the keys that the metrics being written lie under.
    prefix: Vec<&'a str>,
    /// Each name with its share.
    percentiles: Vec<(&'a str, f64)>,
    values: Vec<Option<f64>>,
    names: Option<Vec<Metric>>,
    detail: Option<Detail>,
}

impl<'a> Sheet<'a> {
    /// The `parts` of the name may themselves be dotted.
    fn put(&mut self, parts: &[&str], unit: Unit, value: Option<f64>) {
        self.values.push(value);
        if let Some(names) = &mut self.names {
            let own = parts.iter().flat_map(|part| part.split('.'));
            let path: Vec<_> = self.prefix.iter().copied().chain(own).map(str::to_owned).collect();
            names.push(Metric { declaration: catalogue::declaration_of(&path), path, unit });
        }
    }

    fn under(&mut self, names: &[&'a str], fill: impl FnOnce(&mut Self)) {
        self.prefix.extend(names);
        fill(self);
        self.prefix.truncate(self.prefix.len() - names.len());
    }

    fn run(&mut self, shape: &'a Shape, tally: &'a Tally) {
        let with_share = |name: &'a String| Some((name.as_str(), Percentile::named(name)?.share()));
        self.percentiles = shape.percentiles.iter().filter_map(with_share).collect();
        match tally.workloads.as_slice() {
            [only] => self.work(only),
            several => {
                let mut all = WorkloadTally::default();
                several.iter().for_each(|workload| all.merge(workload));
                self.work(&all);
            }
        }
        let whole_run = 0..self.values.len();
        self.table(RUN, tally);
        self.table(BILL, &tally.groups.iter().map(|group| group.bill).sum());
        for (name, workload) in shape.workloads.iter().zip(&tally.workloads) {
            // Percentiles are most of a tiny run's cost, and a lone workload's are the run's.
            if tally.workloads.len() == 1 && self.names.is_none() && self.detail.is_none() {
                self.values.extend_from_within(whole_run.clone());
            } else {
                self.under(&["workloads", name], |sheet| sheet.work(workload));
            }
        }
        for ((name, batches), work) in shape.workloads.iter().zip(&shape.open_batches).zip(&tally.workloads) {
            for (index, batch) in batches.iter().enumerate() {
                let finish = work.open_batches.get(index).copied().flatten();
                self.under(&["workloads", name, "open_batches", batch], |sheet| {
                    sheet.table(OPEN_BATCH, &finish)
                });
            }
        }
        for (name, group) in shape.groups.iter().zip(&tally.groups) {
            self.under(&["workers", name], |sheet| {
                sheet.table(GROUP, group);
                sheet.table(BILL, &group.bill);
                sheet.table(TASKS, &group.tasks);
                sheet.table(CPU, &group.cpu);
            });
        }
        if let Some((links, network)) = shape.links.as_ref().zip(tally.network.as_ref()) {
            self.table(NETWORK, network);
            for (name, link) in links.iter().zip(&network.links) {
                self.under(&["network", "links", name], |sheet| sheet.table(LINK, link));
            }
        }
        for (name, metric) in &tally.custom {
            self.under(&["custom", name], |sheet| sheet.custom(name, metric));
        }
    }

    fn work(&mut self, work: &WorkloadTally) {
        self.table(TASKS, &work.tasks);
        self.table(CPU, &work.cpu);
        self.table(WORK, work);
        for entry in WORK.iter().filter(|entry| entry.declaration.unit == Unit::Seconds) {
            match entry.source {
                Source::Histogram(read) => self.keep(&[entry.declaration.name], read(work)),
                Source::Turnaround(read) => self.keep(&[entry.declaration.name], read(work)[0]),
                Source::Count(_) | Source::Value(_) => {}
            }
        }
    }

    fn table<T>(&mut self, table: &[Entry<T>], part: &T) {
        for Entry { declaration, source } in table {
            let (name, unit) = (declaration.name, declaration.unit);
            match source {
                Source::Count(read) => self.put(&[name], unit, Some(read(part).into())),
                Source::Value(read) => self.put(&[name], unit, read(part)),
                Source::Histogram(read) => self.figures(&[name], unit, read(part)),
                Source::Turnaround(read) => self.turnaround(name, read(part)),
            }
        }
    }

    fn turnaround(&mut self, name: &str, [done, ages]: [&Histogram; 2]) {
        let first = self.values.len();
        self.figures(&[name], Unit::Seconds, done);
        if ages.count() == 0 && self.names.is_none() {
            return self.values.extend_from_within(first..);
        }
        let mut pooled = done.clone();
        pooled.merge(ages);
        self.figures(&[&format!("{name}{FLOOR}")], Unit::Seconds, &pooled);
    }

    fn custom(&mut self, name: &str, metric: &'a CustomMetric) {
        match metric {
            CustomMetric::Counter(total) => self.put(&[], Unit::Number, Some(*total)),
            CustomMetric::Histogram(samples) => {
                self.keep(&[], samples);
                self.figures(&[], Unit::Number, samples);
            }
            CustomMetric::Series(points) => self.series(name, points),
            CustomMetric::Curve(curve) => {
                for (point, values) in &curve.points {
                    self.under(&[&curve.axis, point], |sheet| {
                        sheet.put(&["count"], Unit::Count, Some(values.count as f64));
                        sheet.put(&["mean"], Unit::Number, values.mean());
                        sheet.put(&["stddev"], Unit::Number, values.stddev());
                    });
                }
            }
        }
    }

    fn series(&mut self, name: &str, points: &[(Time, f64)]) {
        if let Some(detail) = &mut self.detail {
            detail.series.insert(name.to_owned(), points.to_vec());
        }
        let values = || points.iter().map(|&(_, value)| value);
        let count = points.len() as f64;
        self.put(&["count"], Unit::Count, Some(count));
        self.put(&["last"], Unit::Number, values().next_back());
        self.put(&["mean"], Unit::Number, values().reduce(|sum, value| sum + value).map(|sum| sum / count));
        self.put(&["min"], Unit::Number, values().reduce(f64::min));
        self.put(&["max"], Unit::Number, values().reduce(f64::max));
    }

    /// Keeps the samples themselves, for charts.
    fn keep(&mut self, name: &[&str], samples: &Histogram) {
        if let Some(detail) = self.detail.as_mut().filter(|_| samples.count() > 0) {
            detail.histograms.insert([self.prefix.as_slice(), name].concat().join("."), samples.clone());
        }
    }

    fn figures(&mut self, name: &[&str], unit: Unit, samples: &Histogram) {
        let put = |sheet: &mut Self, figure: &str, unit, value| {
            let parts: SmallVec<[&str; 2]> = name.iter().copied().chain([figure]).collect();
            sheet.put(&parts, unit, value);
        };
        put(self, "count", Unit::Count, Some(samples.count() as f64));
        put(self, "mean", unit, samples.mean());
        put(self, "stddev", unit, samples.stddev());
        put(self, "min", unit, samples.min());
        for index in 0..self.percentiles.len() {
            let (figure, share) = self.percentiles[index];
            put(self, figure, unit, samples.quantile(share));
        }
        put(self, "max", unit, samples.max());
    }
}
