//! Results as tidy CSV: a row for each run, a column for each metric.

use std::borrow::Cow;
use std::io::{self, Write};

use indexmap::IndexSet;
use serde_json::Value;

use crate::experiment::Results;

/// Writes a row for each run and a column for each metric.
pub fn write(results: &Results, out: impl Write) -> io::Result<()> {
    write_rows(results, csv::Writer::from_writer(out)).map_err(io_error)
}

/// Takes the I/O error out of a CSV error, so that callers can tell a closed pipe or a full disk from another fault.
pub(super) fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

fn write_rows(results: &Results, mut table: csv::Writer<impl Write>) -> csv::Result<()> {
    let metrics: IndexSet<&str> =
        results.cells.iter().flat_map(|cell| cell.metrics.iter()).map(|(name, ..)| name).collect();
    let runs = || results.cells.iter().flat_map(|cell| cell.runs.iter().map(move |run| (cell, run)));
    let settings = results.setting_columns(runs().map(|(cell, run)| (cell, Some(run))));
    // The prefix keeps a swept `workers.lab.count` apart from the metric of that name.
    let paths: Vec<String> = settings.keys().map(|path| format!("settings.{path}")).collect();
    let run_columns = ["cell", "variant", "replication", "seed"];
    let names =
        run_columns.into_iter().chain(paths.iter().map(String::as_str)).chain(metrics.iter().copied());
    table.write_record(names.map(|name| text_field(name).into_owned()))?;

    for (row, (cell, run)) in runs().enumerate() {
        table.write_field(cell.number.to_string())?;
        table.write_field(&*text_field(cell.variant.as_deref().unwrap_or_default()))?;
        table.write_field(run.replication.to_string())?;
        table.write_field(run.seed.to_string())?;
        for column in settings.values() {
            table.write_field(match &column[row] {
                None => String::new(),
                Some(Value::String(text)) => text_field(text).into_owned(),
                Some(plain) => plain.to_string(),
            })?;
        }
        let values = metrics.iter().map(|name| run.metrics.get(name));
        table.write_record(values.map(|value| value.map(|value| value.to_string()).unwrap_or_default()))?;
    }
    Ok(table.flush()?)
}

/// A user's text, behind an apostrophe if a spreadsheet would take it for a formula.
pub fn text_field(text: &str) -> Cow<'_, str> {
    if text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}
