//! Results as JSON, in one shape for a single run and a sweep.

use std::io::{self, BufWriter, Write};

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use crate::experiment::{
    Best, Cell, Comparison, Input, Metrics, PrecisionReached, Results, Search, Setting, Unit,
};

#[derive(Serialize)]
struct Report<'a> {
    format: u32,
    version: &'a str,
    title: &'a Option<String>,
    leading: &'a [&'a str],
    seed: u64,
    replications: usize,
    overrides: &'a [String],
    inputs: &'a [Input],
    #[serde(serialize_with = "one_cell_at_a_time")]
    cells: (&'a [Cell], &'a [&'a str]),
    comparisons: &'a [Comparison],
    best: &'a Option<Best>,
    #[serde(skip_serializing_if = "Option::is_none")]
    search: Option<&'a Search>,
    #[serde(skip_serializing_if = "Option::is_none")]
    precision: Option<&'a PrecisionReached>,
    failures: Vec<Value>,
    skipped: usize,
    warnings: &'a [String],
    notes: &'a [String],
}

/// Writes one shape for a single run and for a sweep.
pub fn write(results: &Results, out: impl Write) -> io::Result<()> {
    let failures = results.failures.iter().map(|failure| {
        let errors: Vec<&str> = failure.problems.iter().map(|problem| problem.message()).collect();
        json!({ "cell": failure.cell, "seed": failure.seed, "command": failure.command, "errors": errors })
    });
    let leading = results.leading_metrics();
    let report = Report {
        format: results.format,
        version: &results.version,
        title: &results.title,
        leading: &leading,
        seed: results.seed,
        replications: results.replications,
        overrides: &results.overrides,
        inputs: &results.inputs,
        cells: (&results.cells, &leading),
        comparisons: &results.comparisons,
        best: &results.best,
        search: results.search.as_ref(),
        precision: results.precision.as_ref(),
        failures: failures.collect(),
        skipped: results.skipped,
        warnings: &results.warnings,
        notes: &results.notes,
    };
    let mut out = BufWriter::new(out);
    serde_json::to_writer_pretty(&mut out, &report)?;
    writeln!(out)?;
    out.flush()
}

/// Cells are written one by one, since one JSON tree of a large sweep would take many times its results' memory.
fn one_cell_at_a_time<S: Serializer>(
    &(cells, leading): &(&[Cell], &[&str]),
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(cells.iter().map(|it| cell(it, leading)))
}

fn cell(cell: &Cell, leading: &[&str]) -> Value {
    let by_path =
        |settings: &[Setting]| Map::from_iter(settings.iter().map(|it| (it.path.clone(), it.value.clone())));
    let mut object = json!({
        "number": cell.number,
        "variant": cell.variant,
        "settings": by_path(&cell.settings),
        "variant_settings": by_path(&cell.variant_settings),
        "oracle": cell.oracle,
        "runs": cell.runs.len(),
        "identical_to": cell.identical_to,
        "expectations": cell.expectations,
    });
    let is_single = cell.runs.len() <= 1;
    object["metrics"] = nested(&cell.metrics, is_single, |_, mean| mean);
    object["ci95"] = if is_single {
        json!({})
    } else {
        nested(&cell.ci95, false, |name, half_width| cell.upper_bound(name).or(half_width))
    };
    if !is_single {
        object["spread"] = leading.iter().map(|&metric| (metric, json!(cell.spread(metric)))).collect();
    }
    if let Some(ci90) = &cell.ci90 {
        object["ci90"] = nested(ci90, false, |_, half_width| half_width);
    }
    if !cell.conditions.is_empty() {
        object["conditions"] = json!(cell.conditions);
    }
    let forecasts = cell.forecasts();
    if !forecasts.is_empty() {
        object["forecasts"] = json!(forecasts);
    }
    if !cell.observed.is_empty() {
        object["observed"] = json!(cell.observed);
    }
    object
}

fn nested(metrics: &Metrics, whole_counts: bool, shown: impl Fn(&str, Option<f64>) -> Option<f64>) -> Value {
    let mut root = json!({});
    for (name, metric, value) in metrics.iter() {
        *metric.path.iter().fold(&mut root, |object, key| &mut object[key]) = match shown(name, value) {
            Some(count) if whole_counts && metric.unit == Unit::Count => (count as u64).into(),
            value => value.into(),
        };
    }
    root
}
