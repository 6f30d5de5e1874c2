//! What came in and what came back on each day.

use super::axis::Axis;
use super::chart::{Chart, Point};
use super::{Labels, Recorder, Section, varies};
use crate::experiment::{Cell, Results};
use crate::kernel::Time;
use crate::model::{Gauges, TaskState};

/// A chart's title, what it counts, and the total of that so far.
type Flow = (&'static str, &'static str, fn(&Gauges) -> u32);

const FLOWS: [Flow; 4] = [
    ("Results each day", "answers returned", |it| it.answers),
    ("Errors each day", "tasks", |it| it.tasks[TaskState::Error]),
    ("Missed deadlines each day", "tasks", |it| it.missed_deadlines),
    ("Arrivals each day", "workunits", |it| it.workunits_created),
];

pub fn section(results: &Results, recorded: &[(&Cell, &Recorder)]) -> Section {
    let labels = Labels::new(results);
    let chart = |(title, what, total): Flow| {
        let line = |(cell, recorder): &(&Cell, &Recorder)| (labels.cell(cell), steps(recorder.days(), total));
        let lines: Vec<_> = recorded.iter().map(line).collect();
        let points = || lines.iter().flat_map(|line| &line.1);
        let end = Time::from_seconds(points().map(|point| point.0).fold(0.0, f64::max));
        let (x, y) = (Axis::clock(end), Axis::count(what, points().map(|point| point.1)));
        (end > Time::DAY && varies(points().map(|point| point.1)))
            .then(|| Chart::new(title, x, y).with_lines(lines))
    };
    let mut note =
        "Whole days, warm-up included. The work that is there at time zero is no arrival.".to_owned();
    if results.replications > 1 {
        note += " Each line is a cell's first run.";
    }
    Section { title: "Each day", note, charts: FLOWS.into_iter().filter_map(chart).collect() }
}

/// A level stretch between each two samples, at the daily rate.
fn steps(samples: &[Gauges], total: fn(&Gauges) -> u32) -> Vec<Point> {
    let step = |pair: &[Gauges]| {
        let days = (pair[1].time - pair[0].time).seconds() / Time::DAY.seconds();
        let rate = f64::from(total(&pair[1]) - total(&pair[0])) / days;
        [(pair[0].time.seconds(), rate), (pair[1].time.seconds(), rate)]
    };
    samples.windows(2).flat_map(step).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stretch_of_several_days_has_their_mean() {
        let at = |days: u32, answers| Gauges {
            time: Time::from_whole_seconds(days * 86_400),
            answers,
            ..Gauges::default()
        };
        let points = steps(&[at(0, 5), at(2, 25), at(4, 27)], |it| it.answers);
        assert_eq!(points, [(0.0, 10.0), (172_800.0, 10.0), (172_800.0, 1.0), (345_600.0, 1.0)]);
    }
}
