//! One self-contained page of an experiment's results, with its charts as inline SVG.

mod axis;
mod chart;
mod curve;
mod distribution;
mod gantt;
mod over_time;
mod recorder;
mod search;
mod sweep;
mod timeline;
mod trade_off;

use std::io::{self, Write};

use askama::Template;

use self::chart::{Chart, PALETTE};
pub use self::recorder::{Recorder, Recordings};
use super::findings::{self, NOTABLE_SHARE, best, cells, expectations, verdicts};
use super::format::{self, counted};
use super::text;
use crate::experiment::{Cell, Detail, Level, Results};

/// Longer lists and tables are cut short, and say so.
const MAX_SENTENCES: usize = 24;
const MAX_ROWS: usize = 2000;

const HEADLINES: [(&str, &str); 8] = [
    ("Workunits done", "workunits.done"),
    ("Unfinished", "workunits.unfinished"),
    ("Failed", "workunits.failed"),
    ("Wrong answers accepted", "workunits.wrong"),
    ("Mean turnaround", "turnaround.mean"),
    ("99th percentile", "turnaround.p99"),
    ("Throughput", "throughput"),
    ("Computing wasted", "waste"),
];

const QUEUE_HEADLINES: [(&str, &str); 4] = [
    ("Mean wait", "wait.mean"),
    ("Mean bounded slowdown", "bounded_slowdown.mean"),
    ("Utilisation", "utilisation"),
    ("Jobs dropped from the log", "workunits.dropped"),
];

const BILL_HEADLINES: [(&str, &str); 3] = [("Energy", "energy"), ("Carbon", "carbon"), ("Cost", "cost")];

/// Shown first, where their level applies.
const LEVEL_HEADLINES: [(Level, &str, &str); 5] = [
    (Level::Batches, "Mean time for a batch", "batches.t100"),
    (Level::Batches, "Batches failed", "batches.failed"),
    (Level::Chains, "Mean chain turnaround", "chain_turnaround.mean"),
    (Level::Chains, "Chains failed", "chains.failed"),
    (Level::Chains, "Chains with a wrong answer", "chains.wrong"),
];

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
        curve::section(results),
        distribution::turnaround(results, Level::Chains),
        distribution::turnaround(results, Level::Batches),
        distribution::turnaround(results, Level::Workunits),
        over_time::section(results, &recorded),
        gantt::section(&recorded),
        timeline::section(&recorded),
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
    headings: Vec<String>,
    /// Each with whether it is the best cell.
    rows: Vec<(Vec<String>, bool)>,
}

impl Page<'_> {
    fn title(&self) -> &str {
        self.results.inputs.first().map_or("simdsl", |scenario| &scenario.name)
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

    fn headlines(&self) -> Vec<(&str, String)> {
        let headline = |(label, metric)| {
            let cell = self.only_cell()?;
            Some((
                label,
                format::estimate(cell.metrics.unit(metric)?, cell.metrics.get(metric), cell.ci95.get(metric)),
            ))
        };
        let of_levels =
            LEVEL_HEADLINES.into_iter().filter(|(level, ..)| level.applies_to_any(&self.results.cells));
        let of_queues =
            QUEUE_HEADLINES.into_iter().filter(|_| self.only_cell().is_some_and(|it| it.has_batch_jobs));
        let of_levels = of_levels.map(|(_, label, metric)| (label, metric));
        let is_unsettled = self.only_cell().and_then(|it| it.metrics.get("unsettled")) >= Some(NOTABLE_SHARE);
        let unsettled = is_unsettled.then_some(("Computing not yet settled", "unsettled"));
        let bills = BILL_HEADLINES
            .into_iter()
            .filter(|(_, metric)| self.only_cell().is_some_and(|it| it.metrics.get(metric).is_some()));
        of_levels
            .chain(of_queues)
            .chain(HEADLINES)
            .chain(unsettled)
            .chain(bills)
            .filter_map(headline)
            .collect()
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
        let verdicts = results.comparisons.iter().map(|it| verdicts::sentence(results, it));
        best.chain(shortened(verdicts)).chain(verdicts::identical_cells(results)).collect()
    }

    fn expectations(&self) -> Vec<String> {
        let mut lines = expectations::lines(self.results);
        // The count stays first, and failures are never the ones cut.
        lines.sort_by_key(|line| line.starts_with("ok"));
        shortened(lines.into_iter())
    }

    fn warnings(&self) -> Vec<String> {
        let failures = self.results.failures.iter().map(|failure| {
            let cause = failure.problems.first().map_or("", |problem| problem.message());
            format!("A run failed: {cause}. Repeat it with: {}", failure.command)
        });
        [shortened(failures), shortened(self.results.warnings.iter().cloned())].concat()
    }

    fn table(&self) -> Option<CellTable> {
        let cells = &self.results.cells;
        let first = cells.first().filter(|_| cells.len() > 1)?;
        let mut headings: Vec<String> = cells::labels(first).into_iter().map(str::to_owned).collect();
        let labels = headings.len();
        let columns = cells::columns(self.results);
        headings.extend(columns.iter().map(|(metric, scale)| axis::caption(metric, *scale)));

        let winner =
            self.results.best.as_ref().and_then(|best| best.winner).filter(|_| self.results.fit().is_none());
        let shown = cells.iter().enumerate().filter(|&(index, _)| index < MAX_ROWS || Some(index) == winner);
        let rows = shown.map(|(index, cell)| (cells::row(cell, &columns), Some(index) == winner));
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

/// A cell's name where room is short: a swept path goes by its last key, if that is unambiguous.
fn short_label(cell: &Cell) -> String {
    let settings = (0..cell.settings.len()).map(|index| short_setting(cell, index));
    cell.variant.iter().cloned().chain(settings).collect::<Vec<_>>().join(", ")
}

fn short_setting(cell: &Cell, index: usize) -> String {
    let last_key = |path| str::rsplit(path, '.').next().unwrap_or_default();
    let setting = &cell.settings[index];
    let key = last_key(&setting.path);
    match cell.settings.iter().filter(|other| last_key(&other.path) == key).count() {
        1 => format!("{key}={}", setting.text()),
        _ => setting.to_string(),
    }
}

/// As in `Tasks by state: strikes`.
fn titled(title: &str, subject: &str) -> String {
    if subject.is_empty() { title.to_owned() } else { format!("{title}: {subject}") }
}
