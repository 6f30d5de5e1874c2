//! Charts of a search: its progress, and what it learnt of each path.

use super::axis::{Axis, extent};
use super::chart::{Chart, GREY, INK, Mark, PALE, PALETTE, Point};
use super::{Section, in_words, spread};
use crate::experiment::{CurvePoint, Parameter, Results, Search, Unit};
use crate::report::findings::unit;

/// The progress chart leaves out this share of the trials at the bad end, which would squeeze the others.
const WORST: f64 = 0.1;
const TICKS: usize = 5;

pub fn section(results: &Results) -> Section {
    let Some((search, best)) = results.search.as_ref().zip(results.best.as_ref()) else {
        return Section::default();
    };
    let curves = search.parameters.iter().filter(|parameter| !parameter.curve.is_empty());
    if search.fit.is_some() {
        let note = "The misfit is the squared distance from the observed figures, in units of the spread between runs. \
                    The other charts show how plausible each value is, given those figures.";
        let charts = progress(search, "misfit", None, false).into_iter().chain(curves.map(plausibility));
        return Section { title: "Fit", note: note.to_owned(), charts: charts.collect() };
    }
    let (unit, name) = (unit(results, &best.metric), in_words(results, &best.metric));
    // One axis for all paths shows which of them matter.
    let ends = curves
        .clone()
        .flat_map(|it| &it.curve)
        .flat_map(|it| it.interval)
        .flat_map(|(low, high)| [low, high]);
    let values = Axis::around(&name, unit, ends);
    let effects = curves.map(|parameter| effect(parameter, values.clone()));
    let note = "Each trial is as noisy as a run. The other charts are estimates from all the trials, with 95% \
                intervals, for one path at a time while the others keep their best values.";
    let charts = progress(search, &name, Some(unit), best.maximise).into_iter().chain(effects);
    Section { title: "Search", note: note.to_owned(), charts: charts.collect() }
}

/// Without a unit, the axis is logarithmic.
fn progress(search: &Search, metric: &str, unit: Option<Unit>, maximise: bool) -> Option<Chart> {
    let place = |value: f64| if unit.is_some() { value } else { value.max(0.1).log10() };
    let trials = search
        .trials
        .iter()
        .filter_map(|it| Some(((it.after_runs as f64, place(*it.values.first()?)), it.allowed)));
    let mut trials: Vec<(Point, bool)> = trials.collect();
    trials.sort_by(|one, other| one.0.1.total_cmp(&other.0.1));
    if maximise {
        trials.reverse();
    }
    trials.first()?;
    trials.truncate(trials.len() - unit.map_or(0, |_| (WORST * trials.len() as f64) as usize));
    let line: Vec<Point> = search.progress.iter().map(|&(runs, value)| (runs as f64, place(value))).collect();
    let values = trials.iter().map(|(point, _)| point).chain(&line).map(|point| point.1);
    let y = match unit {
        Some(unit) => Axis::around(metric, unit, values),
        None => {
            let span = extent(values);
            Axis::log_number(metric, span.start.floor()..span.end + 0.2)
        }
    };
    let mut chart = Chart::new("Progress", Axis::count("runs", [search.trial_runs as f64]), y);
    chart.marks.extend(
        trials.iter().map(|&(point, allowed)| Mark::Speck(point, if allowed { PALETTE[0] } else { GREY })),
    );
    chart.marks.push(Mark::Line(line, PALETTE[1]));
    chart.legend = vec![("best so far".to_owned(), PALETTE[1]), ("trial".to_owned(), PALETTE[0])];
    chart
        .legend
        .extend(trials.iter().any(|(_, allowed)| !allowed).then(|| ("fails a condition".to_owned(), GREY)));
    Some(chart)
}

/// Labelled with the path's own values.
fn settings_axis(parameter: &Parameter) -> Axis {
    let curve = &parameter.curve;
    let nearest = |step: usize| {
        let distance = |point: &&CurvePoint| (point.position - step as f64 / (TICKS - 1) as f64).abs();
        curve.iter().min_by(|one, other| distance(one).total_cmp(&distance(other)))
    };
    let points = if parameter.ordered {
        (0..TICKS).filter_map(nearest).collect()
    } else {
        spread(&Vec::from_iter(curve), 2 * TICKS)
    };
    let mut ticks: Vec<(f64, String)> =
        points.into_iter().map(|it| (it.position, it.setting.clone())).collect();
    ticks.dedup();
    let room = (0.5 / (curve.len() - 1).max(1) as f64).max(0.03);
    Axis { caption: parameter.path.clone(), span: -room..1.0 + room, ticks }
}

fn effect(parameter: &Parameter, values: Axis) -> Chart {
    let mut chart = Chart::new(format!("Effect of {}", parameter.path), settings_axis(parameter), values);
    let curve = &parameter.curve;
    let colour = |point: &CurvePoint| if point.allowed { PALETTE[0] } else { GREY };
    let at = |point: &CurvePoint| (point.position, point.value);
    let ends = |point: &CurvePoint| {
        point.interval.map(|(low, high)| [(point.position, low), (point.position, high)])
    };
    if parameter.ordered {
        let outline = curve
            .iter()
            .filter_map(ends)
            .map(|it| it[0])
            .chain(curve.iter().rev().filter_map(ends).map(|it| it[1]));
        chart.marks.push(Mark::Polygon(outline.collect(), PALE));
        let segment = |pair: &[CurvePoint]| {
            Mark::Line(pair.iter().map(at).collect(), colour(&pair[usize::from(pair[0].allowed)]))
        };
        chart.marks.extend(curve.windows(2).map(segment));
    } else {
        chart
            .marks
            .extend(curve.iter().filter_map(|point| Some(Mark::Line(ends(point)?.to_vec(), colour(point)))));
        chart.marks.extend(curve.iter().map(|point| Mark::Dot(at(point), colour(point))));
    }
    let best = curve.iter().find(|point| Some(&point.setting) == parameter.value.as_ref());
    chart.marks.extend(best.map(|point| Mark::Dot(at(point), INK)));
    chart.legend = vec![("best".to_owned(), INK), ("allowed".to_owned(), PALETTE[0])];
    chart.legend.extend(curve.iter().any(|point| !point.allowed).then(|| ("not allowed".to_owned(), GREY)));
    chart
}

fn plausibility(parameter: &Parameter) -> Chart {
    let curve = &parameter.curve;
    let shares = Axis::from_zero("plausible settings", Unit::Share, curve.iter().map(|point| point.value));
    let mut chart = Chart::new(format!("Fit of {}", parameter.path), settings_axis(parameter), shares);
    let half_width =
        0.4 * curve.windows(2).map(|pair| pair[1].position - pair[0].position).fold(1.0, f64::min);
    let bar = |it: &CurvePoint| {
        Mark::Block([(it.position - half_width, 0.0), (it.position + half_width, it.value)], PALETTE[0])
    };
    chart.marks.extend(curve.iter().filter(|point| point.value > 0.0).map(bar));
    chart
}
