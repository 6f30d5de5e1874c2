//! One self-contained page of an experiment's results, with its charts as inline SVG.

mod axis;
mod chart;
mod curve;
mod daily;
mod distribution;
mod fitting;
mod gantt;
mod over_time;
mod recorder;
mod runs;
mod search;
mod sweep;
mod timeline;
mod trade_off;

use std::io::{self, Write};

use askama::Template;

use self::chart::{Chart, PALETTE};
pub use self::recorder::{Recorder, Recordings};
use super::findings::cells::{self, Labels};
use super::findings::{self, best, expectations, verdicts};
use super::format::{self, counted};
use super::{text, words};
use crate::experiment::{Cell, Detail, FailedRun, Level, Results};

/// Longer lists and tables are cut short, and say so.
const MAX_SENTENCES: usize = 24;
const MAX_ROWS: usize = 2000;

/// A single cell's page has these after the columns of the table of cells.
const HEADLINES: [&str; 2] = ["workunits.done", "workunits.wrong"];

pub fn write(results: &Results, recordings: Recordings, mut out: impl Write) -> io::Result<()> {
    let (scenario, recordings) = recordings.into_parts();
    // A failed run leaves a recording that stops short, and would pass for a whole one.
    let recorded: Vec<(&Cell, &Recorder)> = recordings
        .iter()
        .map(|(&index, recorder)| (&results.cells[index], recorder))
        .filter(|(cell, _)| has_first_run(cell))
        .collect();
    let mut sections = vec![
        trade_off::section(results),
        search::section(results),
        distribution::observed(results),
        sweep::section(results),
        runs::section(results),
        curve::section(results),
        distribution::turnaround(results, Level::Chains),
        distribution::turnaround(results, Level::Batches),
        distribution::turnaround(results, Level::Workunits),
        daily::section(results, &recorded),
        over_time::section(results, &recorded),
        gantt::section(results, &recorded),
        timeline::section(results, &recorded),
        Section {
            title: "Scripts' own metrics",
            note: "Series are from a cell's first run, and histograms from all its runs.".to_owned(),
            charts: [over_time::series(results), distribution::custom(results)]
                .into_iter()
                .flatten()
                .collect(),
        },
    ];
    sections.retain(|section| !section.charts.is_empty());
    Page { results, scenario, sections }.write_into(&mut out)?;
    out.flush()
}

#[derive(Default)]
struct Section {
    title: &'static str,
    /// How to read the charts, and what they leave out.
    note: String,
    charts: Vec<Chart>,
}

#[derive(Template)]
#[template(path = "page.html", config = "src/report/html/askama.toml")]
struct Page<'a> {
    results: &'a Results,
    /// The scenario file's text.
    scenario: String,
    sections: Vec<Section>,
}

struct CellTable {
    /// How many columns at the left name the cell.
    labels: usize,
    /// Each in words, and as it is typed.
    headings: Vec<(String, String)>,
    /// Each with whether it is the best cell.
    rows: Vec<(Vec<String>, bool)>,
}

impl Page<'_> {
    fn title(&self) -> &str {
        let Results { title, inputs, .. } = self.results;
        title.as_ref().or(inputs.first().map(|scenario| &scenario.name)).map_or("simdsl", String::as_str)
    }

    fn subtitle(&self) -> String {
        if let Some(search) = &self.results.search {
            return findings::search::heading(self.results, search);
        }
        let heading = cells::heading(self.results);
        heading.strip_prefix("1 cell, ").map_or_else(|| heading.clone(), |rest| rest.replacen(" each", "", 1))
    }

    /// The one cell of an experiment that has no others, if it has a finished run.
    fn only_cell(&self) -> Option<&Cell> {
        self.results.cells.first().filter(|cell| self.results.cells.len() == 1 && !cell.runs.is_empty())
    }

    /// Each with its name in words.
    fn headlines(&self) -> Vec<(String, String)> {
        let Some(cell) = self.only_cell() else { return Vec::new() };
        let headline = |metric| {
            let value =
                format::estimate(cell.metrics.unit(metric)?, cell.metrics.get(metric), cell.ci95.get(metric));
            Some((words::capitalised(cell, metric), value))
        };
        let mut metrics = cells::metrics(self.results);
        metrics.extend(HEADLINES);
        metrics.into_iter().filter_map(headline).collect()
    }

    fn full_report(&self) -> Option<String> {
        self.only_cell().map(|_| text::render(self.results))
    }

    /// The tables of forecasts, of a search and of what was observed, as the terminal has them.
    fn tables(&self) -> Vec<String> {
        let tables = [findings::forecasts::render, findings::search::render, findings::observed::render]
            .map(|render| render(self.results));
        tables.into_iter().filter(|table| !table.is_empty()).collect()
    }

    fn findings(&self) -> Vec<String> {
        let results = self.results;
        let of_sweep = results.best.iter().filter(|_| results.search.is_none());
        let best =
            of_sweep.flat_map(|best| best::sentences(results, best)).chain(findings::precision(results));
        let verdicts = verdicts::sentences(results, verdicts::Naming::InWords).into_iter();
        let others =
            verdicts::identical_cells(results).into_iter().chain(findings::spread::sentences(results));
        best.chain(shortened(verdicts)).chain(others).collect()
    }

    fn expectations(&self) -> Vec<String> {
        let mut lines = expectations::lines(self.results);
        // The count stays first, and failures are never the ones cut.
        lines.sort_by_key(|line| line.starts_with("ok"));
        shortened(lines.into_iter())
    }

    fn warnings(&self) -> Vec<String> {
        let failures = FailedRun::distinct(&self.results.failures).into_iter().map(|(failure, more)| {
            let cause = failure.problems.first().map_or("", |problem| problem.message());
            let runs = if more == 0 { "A run".to_owned() } else { counted(more + 1, "run") };
            let which = if more == 0 { "it" } else { "the first" };
            format!("{runs} failed: {cause}. Repeat {which} with: {}", failure.command)
        });
        [shortened(failures), shortened(self.results.warnings.iter().cloned())].concat()
    }

    fn table(&self) -> Option<CellTable> {
        let cells = &self.results.cells;
        cells.get(1)?;
        let (names, columns) = (Labels::new(self.results), cells::columns(self.results));
        let headings = names.headings(true).into_iter().map(str::to_owned).zip(names.headings(false));
        let mut headings: Vec<_> = headings.map(|(short, path)| (short, path.to_owned())).collect();
        let labels = headings.len();
        let heading = |&(metric, scale): &(&str, _)| {
            (axis::caption(&in_words(self.results, metric), scale), metric.to_owned())
        };
        headings.extend(columns.iter().map(heading));

        let winner =
            self.results.best.as_ref().and_then(|best| best.winner).filter(|_| self.results.fit().is_none());
        let shown = cells.iter().enumerate().filter(|&(index, _)| index < MAX_ROWS || Some(index) == winner);
        let rows = shown.map(|(index, cell)| (names.row(cell, &columns), Some(index) == winner));
        Some(CellTable { labels, headings, rows: rows.collect() })
    }
}

fn shortened(lines: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let more = lines.len().saturating_sub(MAX_SENTENCES);
    let note =
        (more > 0).then(|| format!("… and {}, which the text report has.", counted(more, "more line")));
    lines.take(MAX_SENTENCES).chain(note).collect()
}

fn has_first_run(cell: &Cell) -> bool {
    cell.runs.first().is_some_and(|run| run.replication == 0)
}

/// As many detailed cells as a chart has colours.
fn some_details(results: &Results) -> Vec<(&Cell, &Detail)> {
    let all: Vec<_> = results.cells.iter().filter_map(|cell| Some((cell, cell.detail.as_ref()?))).collect();
    spread(&all, PALETTE.len())
}

/// At most `most` of the items, evenly spaced, with the first and the last.
fn spread<T: Clone>(items: &[T], most: usize) -> Vec<T> {
    let chosen = items.len().min(most);
    (0..chosen).map(|index| items[index * (items.len() - 1) / (chosen - 1).max(1)].clone()).collect()
}

/// What a chart or a column calls a metric.
fn in_words(results: &Results, metric: &str) -> String {
    let cell = results.cells.iter().find(|cell| cell.metrics.unit(metric).is_some());
    cell.map_or(metric.to_owned(), |cell| words::capitalised(cell, metric))
}

/// Whether a chart of these values would show anything. The figure of a constant says as much.
fn varies(values: impl IntoIterator<Item = f64>) -> bool {
    let span = axis::extent(values);
    span.end - span.start > 1e-9 * span.end.abs()
}

/// As in `Tasks by state: strikes`.
fn titled(title: &str, subject: &str) -> String {
    if subject.is_empty() { title.to_owned() } else { format!("{title}: {subject}") }
}
