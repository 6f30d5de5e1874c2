//! The curve along which one goal can be had only at the cost of the other.

use super::axis::Axis;
use super::chart::{Chart, GREY, Mark, PALETTE, Point};
use super::{Section, in_words};
use crate::experiment::{Cell, Results};
use crate::report::findings::unit;

pub fn section(results: &Results) -> Section {
    let (Some(best), &[across, up]) = (&results.best, &results.goals()[..]) else {
        return Section::default();
    };
    let point = |cell: &Cell| cell.metrics.get(across).zip(cell.metrics.get(up));
    let front: Vec<&Cell> = best.front.iter().map(|&index| &results.cells[index]).collect();
    let mut intervals: Vec<Vec<Point>> = Vec::new();
    for (cell, (x, y)) in front.iter().filter_map(|cell| Some((cell, point(cell)?))) {
        intervals.extend(cell.ci95.get(across).map(|half| vec![(x - half, y), (x + half, y)]));
        intervals.extend(cell.ci95.get(up).map(|half| vec![(x, y - half), (x, y + half)]));
    }
    let cells: Vec<Point> = results.cells.iter().filter_map(point).collect();
    if cells.is_empty() {
        return Section::default();
    }

    let all = || cells.iter().chain(intervals.iter().flatten());
    let x = Axis::around(&in_words(results, across), unit(results, across), all().map(|point| point.0));
    let y = Axis::around(&in_words(results, up), unit(results, up), all().map(|point| point.1));
    let mut chart = Chart::new("Trade-off", x, y);
    let curve: Vec<Point> = front.iter().filter_map(|cell| point(cell)).collect();
    chart.legend.push(("not beaten on both".to_owned(), PALETTE[0]));
    chart.legend.extend((curve.len() < cells.len()).then(|| ("others".to_owned(), GREY)));
    chart.marks.extend(cells.into_iter().map(|point| Mark::Speck(point, GREY)));
    chart.marks.extend(intervals.into_iter().map(|line| Mark::Line(line, GREY)));
    chart.marks.push(Mark::Line(curve.clone(), PALETTE[0]));
    chart.marks.extend(curve.into_iter().map(|point| Mark::Dot(point, PALETTE[0])));
    Section { title: "Two goals", note: "Means, with their 95% intervals.".to_owned(), charts: vec![chart] }
}
