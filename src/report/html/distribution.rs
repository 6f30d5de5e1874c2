//! Cumulative distributions and densities, from the cells' histograms.

use std::sync::LazyLock;

use indexmap::IndexMap;

use super::axis::{Axis, extent};
use super::chart::{Chart, PALETTE, Point};

use super::{Labels, Section, some_details, spread, titled, varies};
use crate::experiment::{Cell, Level, ObservedTimes, Results, Unit};
use crate::model::Histogram;
use crate::report::format::Scale;

/// How many points of a sweep get charts of their own.
const MAX_POINTS: usize = 4;
/// Times get a logarithmic axis when the longest is this many medians.
const LONG_TAIL: f64 = 20.0;
const CDF_STEPS: usize = 400;

/// One curve of a chart.
struct Sample<'a> {
    name: String,
    values: &'a Histogram,
    /// How many there would be if all had finished.
    whole: f64,
}

/// The heading of a level's section, and the moments between which its turnaround is measured.
fn wording(level: Level) -> (&'static str, &'static str) {
    match level {
        Level::Workunits => ("Turnaround", "a workunit's creation to its result"),
        Level::Chains => {
            ("Chain turnaround", "the creation of a chain's first link to the result of its last")
        }
        Level::Batches => {
            ("Batch turnaround", "a batch's creation until all the chains that it needs are done")
        }
    }
}

pub fn turnaround(results: &Results, level: Level) -> Section {
    // One batch in each run makes no distribution but that between the runs.
    let is_worth_drawing = |cell: &Cell| {
        level.applies(cell) && (level != Level::Batches || level.count(&cell.metrics, "", "created") > 1.0)
    };
    if !results.cells.iter().any(is_worth_drawing) {
        return Section::default();
    }
    let labels = Labels::new(results);
    let detailed: Vec<&Cell> = results.cells.iter().filter(|cell| cell.detail.is_some()).collect();
    // Variants belong side by side, so each point of the sweep is a group.
    let mut groups: IndexMap<String, Vec<&Cell>> = IndexMap::new();
    let has_variants = detailed.iter().any(|cell| cell.variant != detailed[0].variant);
    for &cell in &detailed {
        groups
            .entry(labels.of(None, cell.shared_settings().filter(|_| has_variants)))
            .or_default()
            .push(cell);
    }

    let name = |cell: &Cell| {
        labels
            .of(cell.variant.as_deref(), cell.settings.iter().filter(|it| !(has_variants && it.is_shared())))
    };
    let mut sets: Vec<(&str, Vec<Sample>)> = Vec::new();
    for (point, cells) in spread(&groups.iter().collect::<Vec<_>>(), MAX_POINTS) {
        let cells = spread(cells, PALETTE.len());
        sets.push((point, cells.into_iter().map(|cell| finished(cell, level, "", name(cell))).collect()));
    }
    let shown: usize = sets.iter().map(|(_, samples)| samples.len()).sum();
    if let [cell] = &results.cells[..]
        && cell.workloads.len() > 1
    {
        let workload = |name: &String| finished(cell, level, &format!("workloads.{name}."), name.clone());
        let chunks = cell.workloads.chunks(PALETTE.len());
        sets.extend(chunks.map(|names| ("by workload", names.iter().map(workload).collect())));
    }

    let ((title, span), things) = (wording(level), level.name());
    let mut note = format!(
        "From {span}, pooled over a cell's runs. A cumulative curve that stops short of 100% has {things} \
         that are not done, which the density leaves out."
    );
    if shown < results.cells.len() {
        note += &format!(" Shown for {shown} of the {} cells.", results.cells.len());
    }
    Section { title, note, charts: pairs(title, &sets) }
}

/// Each table of observed times beside the first cell's, as cumulative distributions.
pub fn observed(results: &Results) -> Section {
    let chart = |times: &ObservedTimes| {
        let simulated = histogram(results.cells.first()?, &times.histogram);
        let steps = (times.quantiles.len() - 1) as f64;
        let shares = (0..times.quantiles.len()).map(|step| step as f64 / steps);
        let real: Vec<Point> = times.quantiles.iter().copied().zip(shares.clone()).collect();
        let model: Vec<Point> =
            shares.filter_map(|share| Some((simulated.quantile(share)?, share))).collect();
        // The longest time of all the runs together would squeeze the rest of both curves.
        let end = [&real, &model]
            .into_iter()
            .filter_map(|it| it.iter().rev().nth(1))
            .map(|it| it.0)
            .fold(0.0, f64::max);
        let line =
            |name: String, points: Vec<Point>| (name, points.into_iter().filter(|it| it.0 <= end).collect());
        let mut lines = vec![line(format!("observed ({})", times.count), real)];
        lines.extend((!model.is_empty()).then(|| line("simulated".to_owned(), model)));
        let what = times.histogram.replace(['_', '.'], " ");
        let x = Axis::from_zero(&what, Unit::Seconds, [end]);
        let y = Axis::linear("at or below", Unit::Share, [0.0, 1.02]);
        Some(Chart::new(titled("Observed and simulated", &what), x, y).with_lines(lines))
    };
    Section {
        title: "Observed times",
        note: "Finished work only. The simulated curve pools all the runs of the first cell.".to_owned(),
        charts: results.observed_times.iter().filter_map(chart).collect(),
    }
}

/// A CDF and a density for each histogram that scripts recorded. Those named `x.a` and `x.b` share theirs.
pub fn custom(results: &Results) -> Vec<Chart> {
    let labels = Labels::new(results);
    let mut families: IndexMap<&str, Vec<Sample>> = IndexMap::new();
    for (cell, detail) in some_details(results) {
        for (key, values) in &detail.histograms {
            let Some(name) = key.strip_prefix("custom.") else { continue };
            let (family, member) = name.rsplit_once('.').unwrap_or((name, ""));
            let label = labels.cell(cell);
            let name = [&label, member].join(if label.is_empty() || member.is_empty() { "" } else { ", " });
            families.entry(family).or_default().push(Sample { name, values, whole: values.count() as f64 });
        }
    }
    let charts = |(name, samples): (&&str, &Vec<Sample>)| {
        let all: Vec<&Histogram> = samples.iter().map(|sample| sample.values).collect();
        let ruler = Ruler::new(name, Unit::Number, &all)?;
        let pair = |samples| {
            let mut cumulative = ruler.cumulative(titled("CDF", name), samples);
            cumulative.y.caption = "at or below (%)".to_owned();
            [cumulative, ruler.density(titled("Histogram", name), samples)]
        };
        Some(samples.chunks(PALETTE.len()).flat_map(pair).collect::<Vec<_>>())
    };
    families.iter().filter_map(charts).flatten().collect()
}

fn histogram<'a>(cell: &'a Cell, name: &str) -> &'a Histogram {
    static EMPTY: LazyLock<Histogram> = LazyLock::new(Histogram::default);
    cell.detail.as_ref().and_then(|detail| detail.histograms.get(name)).unwrap_or(&EMPTY)
}

fn created(cell: &Cell, level: Level, scope: &str) -> f64 {
    cell.runs.iter().map(|run| level.count(&run.metrics, scope, "created")).sum()
}

fn finished<'a>(cell: &'a Cell, level: Level, scope: &str, name: String) -> Sample<'a> {
    let values = histogram(cell, &format!("{scope}{}", level.turnaround()));
    Sample { name, values, whole: created(cell, level, scope) }
}

/// A CDF and a density for each set of curves, all on one axis so that they can be compared.
fn pairs(what: &str, sets: &[(&str, Vec<Sample>)]) -> Vec<Chart> {
    let all: Vec<&Histogram> = sets.iter().flat_map(|set| &set.1).map(|sample| sample.values).collect();
    let Some(ruler) = Ruler::new(&what.to_lowercase(), Unit::Seconds, &all) else { return Vec::new() };
    let pair = |(subject, samples): &(&str, Vec<Sample>)| {
        let cumulative = ruler.cumulative(titled(&format!("{what} CDF"), subject), samples);
        [cumulative, ruler.density(titled(&format!("{what} density"), subject), samples)]
    };
    sets.iter().flat_map(pair).collect()
}

/// The horizontal axis that some samples share.
struct Ruler {
    axis: Axis,
    unit: Unit,
    is_logarithmic: bool,
}

impl Ruler {
    /// `None` unless there are different values.
    fn new(what: &str, unit: Unit, samples: &[&Histogram]) -> Option<Ruler> {
        let over_all =
            |figure: fn(&Histogram) -> Option<f64>| extent(samples.iter().filter_map(|it| figure(it)));
        let (least, greatest) = (over_all(Histogram::min).start, over_all(Histogram::max).end);
        varies([least, greatest]).then_some(())?;
        let least_median = over_all(|values| values.quantile(0.5)).start;
        // A ratio has a long tail on each side.
        let bulk = if unit == Unit::Seconds { least_median } else { LONG_TAIL * least };
        let is_logarithmic = least > 0.0 && greatest > LONG_TAIL * bulk;
        let decades = least.log10() - 0.1..greatest.log10() + 0.1;
        let axis = match is_logarithmic {
            true if unit == Unit::Seconds => Axis::log_time(what, decades),
            true => Axis::log_number(what, decades),
            false => Axis::from_zero(what, unit, [greatest]),
        };
        Some(Ruler { axis, unit, is_logarithmic })
    }

    fn width(&self, bins: usize) -> f64 {
        (self.axis.span.end - self.axis.span.start) / bins as f64
    }

    /// The left edge and the count of each of `bins` equal parts of the axis.
    fn bins(&self, values: &Histogram, bins: usize) -> Vec<Point> {
        let (start, width) = (self.axis.span.start, self.width(bins));
        let mut counts: Vec<Point> = (0..bins).map(|bin| (start + bin as f64 * width, 0.0)).collect();
        for (value, count) in values.buckets() {
            let position = if self.is_logarithmic { value.log10() } else { value };
            counts[(((position - start) / width) as usize).min(bins - 1)].1 += count as f64;
        }
        counts
    }

    fn cumulative(&self, title: String, samples: &[Sample]) -> Chart {
        let line = |sample: &Sample| {
            let (mut points, mut so_far) = (vec![(self.axis.span.start, 0.0)], 0.0);
            for (left, count) in self.bins(sample.values, CDF_STEPS).into_iter().filter(|bin| bin.1 > 0.0) {
                points.push((left, so_far));
                so_far += count / sample.whole;
                points.push((left + self.width(CDF_STEPS), so_far));
            }
            points.push((self.axis.span.end, so_far));
            points.dedup_by(|next, last| next.0 - last.0 < self.width(CDF_STEPS) / 2.0 && next.1 == last.1);
            (sample.name.clone(), points)
        };
        let y = Axis::linear("done, of all created", Unit::Share, [0.0, 1.02]);
        Chart::new(title, self.axis.clone(), y).with_lines(samples.iter().map(line).collect())
    }

    fn density(&self, title: String, samples: &[Sample]) -> Chart {
        let most = samples.iter().map(|sample| sample.values.count()).max().unwrap_or(0);
        let bins = ((most as f64).sqrt() as usize).clamp(20, 80);
        let scale = Scale::fitting(self.unit, self.axis.span.end);
        let (width, caption) = match scale.symbol {
            _ if self.is_logarithmic => (self.width(bins), "density (per decade)".to_owned()),
            "" => (self.width(bins), "density".to_owned()),
            symbol => (scale.apply(self.width(bins)), format!("density (per {symbol})")),
        };
        let outline = |sample: &Sample| {
            let area = sample.values.count().max(1) as f64 * width;
            let step = |(left, count): Point| [(left, count / area), (left + self.width(bins), count / area)];
            (
                sample.name.clone(),
                self.bins(sample.values, bins).into_iter().flat_map(step).collect::<Vec<_>>(),
            )
        };
        let lines: Vec<_> = samples.iter().map(outline).collect();
        let y = Axis::from_zero(
            &caption,
            Unit::Number,
            lines.iter().flat_map(|line| &line.1).map(|point| point.1),
        );
        Chart::new(title, self.axis.clone(), y).with_lines(lines)
    }
}

#[cfg(test)]
mod tests {
    use super::super::chart::Mark;
    use super::*;
    use crate::kernel::Time;

    /// The cumulative curve and the density of `seconds`, out of `whole` workunits.
    fn curves(seconds: impl Iterator<Item = f64>, whole: f64) -> Vec<(Chart, Vec<Point>)> {
        let mut values = Histogram::default();
        seconds.for_each(|value| values.record(Time::from_seconds(value)));
        let charts =
            pairs("Turnaround", &[("", vec![Sample { name: String::new(), values: &values, whole }])]);
        let with_points = |mut chart: Chart| match chart.marks.pop() {
            Some(Mark::Line(points, _)) => (chart, points),
            _ => panic!("each chart has a line"),
        };
        charts.into_iter().map(with_points).collect()
    }

    fn height_at(points: &[Point], x: f64) -> f64 {
        points.iter().find(|point| point.0 >= x).unwrap().1
    }

    #[test]
    fn the_cdf_stops_at_the_share_that_finished_and_the_density_is_per_unit_shown() {
        // Evenly spread over ten hours, with as many again unfinished.
        let curves = curves((1..=3600).map(|step| f64::from(step) * 10.0), 7200.0);
        let ((_, cdf), (chart, density)) = (&curves[0], &curves[1]);
        assert!((height_at(cdf, 18_000.0) - 0.25).abs() < 0.005);
        assert!((cdf.last().unwrap().1 - 0.5).abs() < 1e-9);
        assert_eq!(chart.y.caption, "density (per h)");
        assert!((height_at(density, 18_000.0) - 0.1).abs() < 0.005);
    }

    #[test]
    fn a_long_tail_gets_a_logarithmic_axis() {
        // Evenly spread over the four decades from ten seconds.
        let curves = curves((0..4000).map(|step| 10f64.powf(1.0 + f64::from(step) / 1000.0)), 4000.0);
        assert_eq!(curves[0].0.x.caption, "turnaround (log scale)");
        assert!((height_at(&curves[0].1, 2.0) - 0.25).abs() < 0.005);
        assert!((height_at(&curves[1].1, 3.0) - 0.25).abs() < 0.01);
    }
}
