//! Metrics across the cells of an experiment: lines with intervals, or heat maps for many.

use std::collections::BTreeSet;
use std::ops::Range;

use indexmap::IndexMap;
use plotters::style::RGBColor;

use super::axis::{Axis, caption, extent};
use super::chart::{Chart, Colour, INK, Mark, PALE, PALETTE, Point, WIDTH};

use super::{Labels, Section, in_words, spread, titled, varies};
use crate::experiment::{Cell, Results, Setting, Unit};
use crate::report::findings::cells;
use crate::report::format::Scale;
use crate::report::words;

/// The most rows, and the most columns, of a heat map, and the most points of a line.
const MAX_SIDE: usize = 100;
/// A grid with more cells is drawn for the first metric and the unfinished work only.
const LARGE_GRID: usize = 2500;
/// The most columns, and rows, of a heat map that has its figures written in it.
const WRITTEN: (usize, usize) = (10, 16);
/// Two swept paths with this many values each make a surface, which is drawn as a heat map.
const SURFACE: usize = 5;
const MAX_COUNTERS: usize = 8;
/// The ratio of greatest to least value beyond which shades go by ratios.
const SKEWED: f64 = 20.0;
/// From light to dark, so that the order survives printing in grey.
const SHADES: [Colour; 7] = [
    RGBColor(252, 246, 200),
    RGBColor(203, 232, 176),
    RGBColor(134, 206, 180),
    RGBColor(70, 174, 192),
    RGBColor(36, 128, 184),
    RGBColor(36, 80, 156),
    RGBColor(20, 36, 100),
];

pub fn section(results: &Results) -> Section {
    if results.cells.len() < 2 || (results.search.is_some() && results.fit().is_none()) {
        return Section::default();
    }
    let grids = Grid::all(results);
    let shown = BTreeSet::from_iter(grids.iter().flat_map(Grid::cells).map(|(_, cell)| cell.number)).len();
    let mut metrics = cells::metrics(results);
    let is_counter = |path: &[String]| matches!(path, [custom, _] if custom == "custom");
    let counters = results.cells.iter().flat_map(|cell| cell.metrics.iter());
    let most = metrics.len() + MAX_COUNTERS;
    metrics.extend(counters.filter(|(_, metric, _)| is_counter(&metric.path)).map(|(name, ..)| name));
    metrics.truncate(most);
    if shown > LARGE_GRID {
        let first = metrics[0];
        metrics.retain(|&name| name == first || name.ends_with(".unfinished"));
    }
    let values = |metric| results.cells.iter().map(move |cell| cell.metrics.get(metric));
    let (constant, varying): (Vec<&str>, Vec<&str>) = (metrics.into_iter())
        .partition(|&metric| values(metric).all(|it| it.is_some()) && !varies(values(metric).flatten()));
    let charts = |&metric: &&str| {
        let name = in_words(results, metric);
        grids.iter().flat_map(|grid| grid.charts(metric, &name)).collect::<Vec<_>>()
    };

    let mut note = match results.replications {
        1 => "One run a cell, so there are no intervals.".to_owned(),
        runs => format!("Means of {runs} runs, with their 95% intervals."),
    };
    if values("workunits.unfinished").any(|count| count > Some(0.0)) {
        note += " Turnaround counts only finished work, so read it beside the unfinished work.";
    }
    if !constant.is_empty() {
        let names = Vec::from_iter(constant.iter().map(|metric| words::of(&results.cells[0], metric)));
        note += &format!(" The same in every cell, and so not drawn: {}.", names.join(", "));
    }
    if shown < results.cells.len() {
        note += &format!(" Shown for {shown} of the {} cells, evenly spaced.", results.cells.len());
    }
    let title = if results.swept_paths().is_empty() { "Variants" } else { "Sweep" };
    Section { title, note, charts: varying.iter().flat_map(charts).collect() }
}

/// The swept path with the most values runs across, or without a sweep the variants do. Each
/// combination of the rest is a row.
struct Grid<'a> {
    /// The variant that it is about, if several have sweeps of their own.
    subject: &'a str,
    across: String,
    columns: Vec<String>,
    /// What the columns stand for, if they are all numbers.
    numbers: Option<Vec<f64>>,
    /// A variant that lacks the path across has the same cell in every column.
    rows: Vec<(String, Vec<&'a Cell>)>,
}

/// A cell's settings, in groups of those that move together.
fn axes(cell: &Cell) -> impl DoubleEndedIterator<Item = &[Setting]> {
    cell.settings.chunk_by(|_, next| next.follows)
}

impl<'a> Grid<'a> {
    /// One for each variant that has a sweep of its own, beside those that have none. Usually there is one in all.
    fn all(results: &'a Results) -> Vec<Grid<'a>> {
        let (labels, has_own) =
            (Labels::new(results), |cell: &Cell| !cell.settings.iter().all(Setting::is_shared));
        let mut models: Vec<&Cell> = results.cells.iter().filter(|cell| has_own(cell)).collect();
        models.dedup_by_key(|cell| &cell.variant);
        models.extend(results.cells.first().filter(|_| models.is_empty()));
        let grid = |model: &&'a Cell| {
            let cells = results.cells.iter().filter(|cell| !has_own(cell) || cell.variant == model.variant);
            let subject = model.variant.as_deref().filter(|_| models.len() > 1).unwrap_or_default();
            Grid { subject, ..Grid::new(&Vec::from_iter(cells), model, &labels) }
        };
        models.iter().map(grid).collect()
    }

    /// `model` is one of the cells that have every path.
    fn new(cells: &[&'a Cell], model: &'a Cell, labels: &Labels) -> Grid<'a> {
        let text = |cell: &Cell, axis: &[Setting]| {
            let values: Option<Vec<String>> =
                axis.iter().map(|it| Some(cell.setting(&it.path)?.text())).collect();
            Some(values?.join(", "))
        };
        let values =
            |axis: &[Setting]| BTreeSet::from_iter(cells.iter().filter_map(|cell| text(cell, axis))).len();
        let across = axes(model).rev().max_by_key(|axis| values(axis));
        let mut rows: IndexMap<String, Vec<&Cell>> = IndexMap::new();
        for cell in cells {
            let others = cell
                .settings
                .iter()
                .filter(|it| !across.into_iter().flatten().any(|own| own.path == it.path));
            rows.entry(labels.of(cell.variant.as_deref().filter(|_| across.is_some()), others))
                .or_default()
                .push(cell);
        }
        // Paths that move together go by the numbers of the first, if those tell the points apart.
        let numbered = across.filter(|axis| values(&axis[..1]) == values(axis));
        let number = |cell: &Cell| cell.setting(&numbered?[0].path)?.number();
        let full = rows.values().position(|row| row[0].variant == model.variant).unwrap_or(0);
        let (is_numeric, count) = (rows[full].iter().all(|cell| number(cell).is_some()), rows[full].len());
        for row in rows.values_mut() {
            if is_numeric {
                row.sort_by(|a, b| number(a).unwrap_or(0.0).total_cmp(&number(b).unwrap_or(0.0)));
            }
            row.resize(count, row[0]);
            *row = spread(row, MAX_SIDE);
        }
        let name = |cell: &&Cell| across.and_then(|axis| text(cell, axis)).unwrap_or_else(|| cell.label());
        let caption =
            |axis: &[Setting]| Vec::from_iter(axis.iter().map(|it| labels.path(&it.path))).join(", ");
        Grid {
            subject: "",
            across: across.map_or("variant".to_owned(), caption),
            columns: rows[full].iter().map(name).collect(),
            numbers: rows[full].iter().map(|cell| number(cell)).collect(),
            rows: spread(&Vec::from_iter(rows), MAX_SIDE),
        }
    }

    fn cells(&self) -> impl Iterator<Item = (Point, &'a Cell)> {
        let row = |(y, row): (usize, &(String, Vec<&'a Cell>))| {
            row.1.clone().into_iter().enumerate().map(move |(x, cell)| ((x as f64, y as f64), cell))
        };
        self.rows.iter().enumerate().flat_map(row)
    }

    fn charts(&self, metric: &str, name: &str) -> Vec<Chart> {
        let with_data = self.cells().find(|(_, cell)| cell.metrics.get(metric).is_some());
        let Some(unit) = with_data.and_then(|(_, cell)| cell.metrics.unit(metric)) else { return Vec::new() };
        let first = self.rows[0].1[0];
        let is_surface = first.variant.is_none() && axes(first).count() == 2 && self.rows.len() >= SURFACE;
        let title = titled(name, self.subject);
        if self.rows.len() <= PALETTE.len() && !is_surface {
            return vec![Chart { title, ..self.intervals(metric, name, unit) }];
        }
        let mut charts =
            vec![self.heat_map(&title, unit, |cell| (cell.metrics.get(metric), cell.ci95.get(metric)))];
        if !self.is_written() && self.cells().any(|(_, cell)| cell.ci95.get(metric) > Some(0.0)) {
            let title = format!("{title}: half-width of the 95% interval");
            charts.push(self.heat_map(&title, unit, |cell| (cell.ci95.get(metric), None)));
        }
        charts
    }

    fn named_columns(&self, width: u32) -> Axis {
        let longest = self.columns.iter().map(|name| name.chars().count()).max().unwrap_or(0);
        let room = (width as usize / 36 / (longest + 1)).max(4);
        Axis::names(&self.across, &self.columns, room)
    }

    /// The axis of numeric columns, and each one's place on it. They are to scale unless that would
    /// crowd them, as in a series that doubles.
    fn places(&self, numbers: &[f64]) -> (Axis, Vec<f64>) {
        let mut axis = self.named_columns(WIDTH);
        let (span, last) = (extent(numbers.iter().copied()), (numbers.len() - 1) as f64);
        let place =
            |number: &f64| (number - span.start) / (span.end - span.start).max(f64::MIN_POSITIVE) * last;
        let mut places: Vec<f64> = numbers.iter().map(place).collect();
        if places.windows(2).any(|pair| pair[1] - pair[0] < 0.5) {
            axis.caption += " (not to scale)";
            places = (0..numbers.len()).map(|at| at as f64).collect();
        }
        axis.ticks.iter_mut().for_each(|(at, _)| *at = places[*at as usize]);
        (axis, places)
    }

    /// Numbers run across and are joined by lines. Names have no order, and run down, where they fit.
    fn intervals(&self, metric: &str, name: &str, unit: Unit) -> Chart {
        let estimate = |cell: &Cell| Some((cell.metrics.get(metric)?, cell.ci95.get(metric)));
        let ends = self.cells().filter_map(|(_, cell)| estimate(cell));
        let ends = ends.flat_map(|(mean, half)| [-1.0, 1.0].map(|side| mean + side * half.unwrap_or(0.0)));
        let (values, count) = (Axis::around(name, unit, ends), self.columns.len());
        let (mut chart, places, gap) = match &self.numbers {
            Some(numbers) => {
                let (x, places) = self.places(numbers);
                (Chart::new(name, x, values), places, 0.04)
            }
            None => {
                let y = Axis::names(&self.across, &self.columns, count).reversed();
                let mut chart = Chart::new(name, values, y);
                chart.size.1 = chart.size.1.max(Chart::height_for(count));
                (chart, (0..count).map(|at| at as f64).collect(), 0.11)
            }
        };
        for (row, ((name, cells), colour)) in self.rows.iter().zip(PALETTE).enumerate() {
            // Rows stand a little apart, so that no interval hides another.
            let shift = (row as f64 - (self.rows.len() - 1) as f64 / 2.0) * gap;
            let point =
                |(cell, at): (&&Cell, &f64)| estimate(cell).map(|(mean, half)| (at + shift, mean, half));
            let points: Vec<_> = cells.iter().zip(&places).map(point).collect();
            let is_repeated = count > 1 && cells[0].number == cells[count - 1].number;
            let name = if is_repeated { format!("{name} (not swept)") } else { name.clone() };
            chart.add_estimates(&name, &points, self.numbers.is_some(), colour);
        }
        chart
    }

    fn is_written(&self) -> bool {
        self.columns.len() <= WRITTEN.0 && self.rows.len() <= WRITTEN.1
    }

    fn heat_map(
        &self,
        title: &str,
        unit: Unit,
        estimate: impl Fn(&Cell) -> (Option<f64>, Option<f64>),
    ) -> Chart {
        let span = extent(self.cells().filter_map(|(_, cell)| estimate(cell).0));
        let (scale, edges) = (Scale::covering(unit, [span.start, span.end]), band_edges(&span));
        let names: Vec<String> = self.rows.iter().map(|row| row.0.clone()).collect();
        let y = Axis::names("", &names, WRITTEN.1).reversed();
        let mut chart = Chart::new(caption(title, scale), self.named_columns(2 * WIDTH), y);
        chart.size = (2 * WIDTH, Chart::height_for(names.len().min(WRITTEN.1)));
        for ((x, y), cell) in self.cells() {
            let (value, half_width) = estimate(cell);
            let shade = value.map(|value| edges[1..SHADES.len()].partition_point(|&edge| edge < value));
            chart.marks.push(Mark::Block(
                [(x - 0.5, y - 0.5), (x + 0.5, y + 0.5)],
                shade.map_or(PALE, |it| SHADES[it]),
            ));
            if self.is_written() {
                let ink = if shade > Some(SHADES.len() / 2) { RGBColor(255, 255, 255) } else { INK };
                chart.marks.push(Mark::Text((x, y), scale.digits(value, half_width), ink));
            }
        }
        let band = |(edges, shade): (&[f64], Colour)| {
            let decimals = (1.0 - scale.apply(edges[1] - edges[0]).log10().floor()).clamp(0.0, 12.0) as usize;
            (format!("{:.decimals$} to {:.decimals$}", scale.apply(edges[0]), scale.apply(edges[1])), shade)
        };
        chart.legend = match span.is_empty() {
            true => vec![(scale.digits(Some(span.start), None), SHADES[0])],
            false => edges.windows(2).zip(SHADES).map(band).collect(),
        };
        if self.cells().any(|(_, cell)| estimate(cell).0.is_none()) {
            chart.legend.push(("no data".to_owned(), PALE));
        }
        chart
    }
}

/// Where the shades begin and end: at equal steps, or at equal ratios if a few large values would
/// leave all the others in one shade.
fn band_edges(span: &Range<f64>) -> Vec<f64> {
    let is_skewed = span.start > 0.0 && span.end > SKEWED * span.start;
    let edge = |index| match index as f64 / SHADES.len() as f64 {
        share if is_skewed => span.start * (span.end / span.start).powf(share),
        share => span.start + (span.end - span.start) * share,
    };
    (0..=SHADES.len()).map(edge).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shades_go_by_steps_or_for_a_wide_range_by_ratios() {
        let edges = |span| band_edges(&span).into_iter().map(f64::round).collect::<Vec<_>>();
        assert_eq!(edges(0.0..70.0), [0.0, 10.0, 20.0, 30.0, 40.0, 50.0, 60.0, 70.0]);
        assert_eq!(edges(1.0..128.0), [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0]);
    }
}
