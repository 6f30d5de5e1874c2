//! When the batches that were open at time zero will finish.

use super::lines;
use crate::experiment::{BatchForecast, LEAST_RUNS_FOR_A_BOUND, Results, Unit};
use crate::report::format::{self, NO_DATA};
use crate::report::table::Table;
use crate::trace::format_date;

const MAX_ROWS: usize = 60;

pub fn render(results: &Results) -> String {
    let of_cells =
        results.cells.iter().flat_map(|cell| cell.forecasts().into_iter().map(move |it| (cell, it)));
    let mut rows = Vec::from_iter(of_cells);
    if rows.is_empty() {
        return String::new();
    }
    // The cells of a batch are put together, so that they can be compared.
    let order = indexmap::IndexSet::<_>::from_iter(rows.iter().map(|(_, it)| name(it)));
    rows.sort_by_cached_key(|(_, it)| order.get_index_of(&name(it)));

    let mut table = Table::new([0, 1, 3, 5]);
    let has_failures = rows.iter().any(|(_, it)| it.failed > Some(0.0));
    table.row(
        ["Open batches finish in", "", "median", "", "90% bound", ""]
            .into_iter()
            .chain(has_failures.then_some("failed")),
    );
    for (cell, forecast) in rows.iter().take(MAX_ROWS) {
        let times = [forecast.median, forecast.bound].into_iter().flat_map(|time| {
            // A date is given to the minute.
            let date = time.zip(results.start).map(|(time, start)| format_date(start + time));
            [
                format::value(Unit::Seconds, time),
                date.map_or(String::new(), |it| format!("{} UTC", &it[..16])),
            ]
        });
        let failed = has_failures.then(|| format::value(Unit::Count, forecast.failed));
        table.row([format!("  {}", name(forecast)), cell.label()].into_iter().chain(times).chain(failed));
    }
    let more = rows.len().saturating_sub(MAX_ROWS);
    let has_few_runs = rows.iter().any(|(cell, _)| cell.runs.len() < LEAST_RUNS_FOR_A_BOUND);
    let sentences = [
        has_failures.then(|| {
            "A batch does not wait for work that fails; `failed` is its mean number of such chains.".into()
        }),
        (more > 0).then(|| format!("`--format json` has the other {more}.")),
        has_few_runs.then(|| format!("A 90% bound needs {LEAST_RUNS_FOR_A_BOUND} `replications` or more.")),
        (rows.iter().any(|(_, it)| it.median.is_none() || (it.bound.is_none() && !has_few_runs)))
            .then(|| format!("Where there is {NO_DATA}, too many runs ended before the batch did.")),
    ];
    table.render() + &lines(sentences.into_iter().flatten())
}

fn name(forecast: &BatchForecast) -> String {
    format!("{}, batch {}", forecast.workload, forecast.batch)
}
