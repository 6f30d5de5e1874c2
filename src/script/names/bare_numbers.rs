//! Numbers without a unit that are far too small to be meant in base units, as in `task.deadline = 24`.

use super::evidence::Measure;
use crate::diagnostic::Problem;
use crate::model::{Column, Hardware, NOMINAL_SPEED, Spec, Timing};
use crate::script::values::vocabulary::Scale;

/// A bare number that is this many times below every such quantity of the scenario was meant in a larger unit.
const FAR_SMALLER: f64 = 1e5;
/// The same for a time beside the run time of a task. The units of time lie closer together.
const FAR_SHORTER: f64 = 100.0;
/// A smaller number than this may well stand for "more than zero".
const LEAST_MEANT: f64 = 0.01;
/// No memory or disk that matters is measured in fewer bytes.
const LEAST_BYTES: f64 = 1e4;

/// What is wrong with comparing such a quantity with this number, or setting it to that. 1 may stand for "any".
pub(super) fn problem(measure: &Measure, number: f64, spec: &Spec) -> Option<Problem> {
    let least = |values: Vec<f64>| values.into_iter().reduce(f64::min);
    let (limit, message, hint) = match measure {
        Measure::Of(Scale::Speed) => (
            least(speeds(spec))? / FAR_SMALLER,
            format!("{number} stands for {number} FLOPS, and the workers are far faster than that"),
            format!("`quantity(\"{number} GFLOPS\")`"),
        ),
        Measure::Of(Scale::Size) => (
            least(sizes(spec))? / FAR_SMALLER,
            format!("{number} stands for {number} FLOP, and the tasks are far larger than that"),
            format!("`quantity(\"{number} GFLOP\")`"),
        ),
        Measure::Of(Scale::Time) => (
            shortest_run_time(spec)? / FAR_SHORTER,
            format!("{number} stands for {number} seconds, and the tasks take far longer than that"),
            format!("`hours({number})`, or `seconds({number})` if that is meant"),
        ),
        Measure::Resource(name) => (
            spec.resources.iter().any(|it| it.is_data && it.name == name.as_str()).then_some(LEAST_BYTES)?,
            format!("{number} stands for {number} bytes of `{name}`"),
            format!("`quantity(\"{number} GB\")`"),
        ),
    };
    let is_doubtful = (LEAST_MEANT..limit).contains(&number) && number != 1.0;
    is_doubtful.then(|| Problem::new(message).hint(format!("give it a unit, as in {hint}")))
}

/// The groups' speeds in FLOPS, with the mean for one that is drawn.
fn speeds(spec: &Spec) -> Vec<f64> {
    let speeds = spec.workers.iter().flat_map(|group| {
        let column = group.table.as_ref().and_then(|table| table.columns.get("speed"));
        match (column.map(|column| &**column), &group.hardware) {
            (Some(Column::Numbers(speeds)), _) => speeds.clone(),
            (_, Hardware::Drawn { speed, .. }) => vec![speed.mean()],
            (_, Hardware::Table(kinds)) => kinds.iter().map(|kind| kind.speed).collect(),
        }
    });
    speeds.collect()
}

/// The mean size in FLOP of each workload that draws its sizes, and the size of each job that is replayed.
fn sizes(spec: &Spec) -> Vec<f64> {
    let sizes = spec.workloads.iter().flat_map(|workload| match &workload.jobs {
        Some(list) => list.jobs.iter().map(|job| job.size).collect(),
        None => vec![workload.size.mean()],
    });
    sizes.collect()
}

/// About the seconds that the smallest tasks take on the fastest workers.
fn shortest_run_time(spec: &Spec) -> Option<f64> {
    let mut logs = spec.workloads.iter().flat_map(|workload| &workload.jobs);
    let nominal = logs.any(|list| list.timing != Timing::Scaled).then_some(NOMINAL_SPEED);
    let fastest = speeds(spec).into_iter().chain(nominal).reduce(f64::max)?;
    Some(sizes(spec).into_iter().reduce(f64::min)? / fastest)
}
