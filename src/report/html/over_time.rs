//! Charts against simulated time: tasks by state, the queue, the workers and scripts' series.

use indexmap::IndexSet;

use super::axis::Axis;
use super::chart::{Chart, Mark, Point, state_key};
use super::{Labels, Recorder, Section, has_first_run, some_details, titled, varies};
use crate::experiment::{Cell, Results, Unit};
use crate::kernel::Time;
use crate::model::{Gauges, TaskState};

/// From the bottom up: states that last, then those that tasks pass through.
const LAYERS: [TaskState; TaskState::ALL.len()] = {
    use TaskState::{Aborted, Cancelled, Error, InProgress, Invalid, Pending, TimedOut, Unsent, Valid};
    [Valid, Invalid, Error, TimedOut, Aborted, Cancelled, Pending, InProgress, Unsent]
};
/// A longer series is cut into this many stretches, of which each keeps its extremes.
const STRETCHES: usize = 400;

pub fn section(results: &Results, recorded: &[(&Cell, &Recorder)]) -> Section {
    let labels = Labels::new(results);
    let line = |name: String, recorder: &Recorder, gauge: fn(&Gauges) -> u32| {
        let points = recorder.samples().into_iter().map(|it| (it.time.seconds(), gauge(&it).into()));
        (name, points.collect::<Vec<Point>>())
    };
    let by_cell =
        |gauge| recorded.iter().map(|(cell, recorder)| line(labels.cell(cell), recorder, gauge)).collect();
    let Some(end) = recorded.iter().map(|(_, recorder)| recorder.end()).max() else {
        return Section::default();
    };
    let counts = |title, what, lines: Vec<(String, Vec<Point>)>| {
        // What the end of a run does to a count is no news, so a count that is steady until then is left out.
        let before_end = lines.iter().flat_map(|line| line.1.iter().rev().skip(1));
        let y = Axis::count(what, lines.iter().flat_map(|line| &line.1).map(|point| point.1));
        varies(before_end.map(|point| point.1))
            .then(|| Chart::new(title, Axis::clock(end), y).with_lines(lines))
    };
    let (available, computing) = (|it: &Gauges| it.workers_available, |it: &Gauges| it.workers_computing);

    let mut charts = vec![
        counts("Queue length", "unsent tasks", by_cell(|gauges| gauges.tasks[TaskState::Unsent])),
        counts("Open workunits", "workunits", by_cell(|it| it.workunits_created - it.workunits_finished)),
    ];
    if let [(_, only)] = recorded {
        let lines =
            vec![line("available".into(), only, available), line("computing".into(), only, computing)];
        charts.push(counts("Active workers", "workers", lines));
    } else {
        charts.push(counts("Active workers: computing", "workers", by_cell(computing)));
        charts.push(counts("Active workers: available", "workers", by_cell(available)));
    }
    let mut charts: Vec<Chart> = charts.into_iter().flatten().collect();
    charts.extend(recorded.iter().map(|(cell, recorder)| tasks_by_state(&labels.cell(cell), recorder)));

    let mut note = "Sampled at even steps, warm-up included.".to_owned();
    if results.replications > 1 {
        note += " Each curve is a cell's first run.";
    }
    if recorded.len() < results.cells.len() {
        note += &format!(" Shown for {} of the {} cells.", recorded.len(), results.cells.len());
    }
    Section { title: "Over time", note, charts }
}

fn tasks_by_state(label: &str, recorder: &Recorder) -> Chart {
    let samples = recorder.samples();
    let y = Axis::count("tasks", samples.iter().map(|gauges| gauges.tasks.created().into()));
    let mut chart = Chart::new(titled("Tasks by state", label), Axis::clock(recorder.end()), y);
    let mut floor: Vec<Point> = samples.iter().map(|gauges| (gauges.time.seconds(), 0.0)).collect();
    for state in LAYERS.into_iter().filter(|&state| samples.iter().any(|gauges| gauges.tasks[state] > 0)) {
        let raised =
            floor.iter().zip(&samples).map(|(&(x, y), gauges)| (x, y + f64::from(gauges.tasks[state])));
        let ceiling: Vec<Point> = raised.collect();
        let (name, colour) = state_key(state);
        chart.marks.push(Mark::Polygon(ceiling.iter().chain(floor.iter().rev()).copied().collect(), colour));
        chart.legend.push((name, colour));
        floor = ceiling;
    }
    chart
}

/// A chart for each series that scripts recorded.
pub fn series(results: &Results) -> Vec<Chart> {
    let (mut cells, labels) = (some_details(results), Labels::new(results));
    cells.retain(|(cell, _)| has_first_run(cell));
    let names: IndexSet<&String> = cells.iter().flat_map(|(_, detail)| detail.series.keys()).collect();
    let chart = |name: &String| {
        let all = || {
            cells.iter().map(|(cell, detail)| (cell, detail.series.get(name).map_or(&[][..], Vec::as_slice)))
        };
        varies(all().flat_map(|(_, series)| series).map(|point| point.1)).then_some(())?;
        let end = cells
            .iter()
            .filter_map(|(cell, _)| cell.runs[0].metrics.get("end"))
            .map(Time::from_seconds)
            .max()?;
        let lines: Vec<_> = all().map(|(cell, series)| (labels.cell(cell), thinned(series))).collect();
        let y =
            Axis::from_zero(name, Unit::Number, lines.iter().flat_map(|line| &line.1).map(|point| point.1));
        Some(Chart::new(titled("Series", name), Axis::clock(end), y).with_lines(lines))
    };
    names.into_iter().filter_map(chart).collect()
}

/// Keeps the ends, and every peak and trough that a chart has room to show.
fn thinned(series: &[(Time, f64)]) -> Vec<Point> {
    let extremes = series.chunks(series.len().div_ceil(STRETCHES).max(1)).flat_map(|stretch| {
        let by_value = |a: &usize, b: &usize| stretch[*a].1.total_cmp(&stretch[*b].1);
        let (low, high) = ((0..stretch.len()).min_by(by_value), (0..stretch.len()).max_by(by_value));
        [low.min(high), low.max(high)].into_iter().flatten().map(|index| &stretch[index])
    });
    let kept = series.first().into_iter().chain(extremes).chain(series.last());
    let mut points: Vec<Point> = kept.map(|(time, value)| (time.seconds(), *value)).collect();
    points.dedup();
    points
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_series_keeps_its_ends_and_its_spike() {
        let value = |second| if second == 54_321 { 9.0 } else { f64::from(second % 2) };
        let series: Vec<_> =
            (0..100_000).map(|second| (Time::from_seconds(second.into()), value(second))).collect();
        let points = thinned(&series);
        assert!(points.len() <= 2 * STRETCHES + 2 && points.is_sorted_by_key(|point| point.0));
        assert!([(0.0, 0.0), (54_321.0, 9.0), (99_999.0, 1.0)].iter().all(|point| points.contains(point)));
    }
}
