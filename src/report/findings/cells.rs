//! The table of an experiment's cells, with its heading.

use indexmap::{IndexMap, IndexSet};

use super::{NOTABLE_SHARE, unit};
use crate::experiment::{Cell, Level, Results, Setting, headline_times};
use crate::report::format::{Scale, counted};
use crate::report::table::Table;

/// The metrics worth a column, each with one scale for all cells.
pub fn columns(results: &Results) -> Vec<(&str, Scale)> {
    let values = |metric| results.cells.iter().filter_map(move |cell| cell.metrics.get(metric));
    metrics(results)
        .into_iter()
        .map(|name| (name, Scale::covering(unit(results, name), values(name))))
        .collect()
}

pub fn metrics(results: &Results) -> IndexSet<&str> {
    let cells = &results.cells;
    let values = |metric| cells.iter().filter_map(move |cell| cell.metrics.get(metric));
    let exceeds = |metric, limit: f64| values(metric).any(|value| value > limit);
    let has_chains = Level::Chains.applies_to_any(cells) && exceeds("chains.wrong", -1.0);
    // A batch scheduler hardly moves throughput and waste.
    let usual = match cells.iter().find(|cell| cell.has_batch_jobs) {
        Some(cell) if bounded_slowdown(cell) == "slowdown" => {
            vec!["wait.mean", "slowdown.mean", "utilisation"]
        }
        Some(_) => vec!["wait.mean", "bounded_slowdown.mean", "utilisation"],
        None if exceeds("unsettled", NOTABLE_SHARE) => vec!["throughput", "waste", "unsettled"],
        None => vec!["throughput", "waste"],
    };
    let [unfinished, failed, surplus, wrong] = match has_chains {
        true => ["chains.unfinished", "chains.failed", "chains.surplus", "chains.wrong"],
        false => ["workunits.unfinished", "workunits.failed", "workunits.surplus", "workunits.wrong"],
    };
    let occasional = [
        failed,
        surplus,
        "workunits.dropped",
        "batches.failed",
        wrong,
        "makespan",
        "energy",
        "carbon",
        "cost",
    ];
    // The time of a lone batch is the makespan.
    let repeats_batch = |metric| metric == "makespan" && values(metric).eq(values("batches.t100"));
    (results.leading_metrics().into_iter())
        .chain(results.goals())
        .chain(headline_times(cells))
        .chain(usual)
        .chain([unfinished])
        .chain(occasional.into_iter().filter(|metric| exceeds(metric, 0.0) && !repeats_batch(*metric)))
        .collect()
}

/// The prefix of the metrics of bounded slowdown. In results of the first format it was `slowdown`.
pub fn bounded_slowdown(cell: &Cell) -> &'static str {
    if cell.metrics.unit("bounded_slowdown.mean").is_some() { "bounded_slowdown" } else { "slowdown" }
}

/// Names cells where room is short. Each swept path goes by as few of its last keys as tell it from the others.
pub struct Labels<'a> {
    has_variants: bool,
    short_paths: IndexMap<&'a str, &'a str>,
}

impl<'a> Labels<'a> {
    pub fn new(results: &'a Results) -> Labels<'a> {
        let paths = results.swept_paths();
        let shortest = |&path: &&'a str| {
            let is_own =
                |end: &&str| paths.iter().all(|other| *other == path || !format!(".{other}").ends_with(end));
            let mut ends = path.rmatch_indices('.').map(|(dot, _)| &path[dot..]);
            (path, ends.find(is_own).map_or(path, |end| &end[1..]))
        };
        Labels {
            has_variants: results.cells.iter().any(|cell| cell.variant.is_some()),
            short_paths: paths.iter().map(shortest).collect(),
        }
    }

    /// As in `strikes, deadline=6h`.
    pub fn cell(&self, cell: &Cell) -> String {
        self.of(cell.variant.as_deref(), &cell.settings)
    }

    pub fn of<'s>(&self, variant: Option<&str>, settings: impl IntoIterator<Item = &'s Setting>) -> String {
        let settings = settings.into_iter().map(|it| format!("{}={}", self.path(&it.path), it.text()));
        Vec::from_iter(variant.map(str::to_owned).into_iter().chain(settings)).join(", ")
    }

    pub fn path(&self, path: &str) -> &'a str {
        self.short_paths[path]
    }

    /// The headings of the columns that name a cell.
    pub fn headings(&self, are_short: bool) -> Vec<&'a str> {
        let paths = self.short_paths.iter().map(|(path, short)| if are_short { *short } else { *path });
        ["cell"].into_iter().chain(self.has_variants.then_some("variant")).chain(paths).collect()
    }

    /// A cell's row of the table: its number, variant and settings, and then its figures in these columns.
    pub fn row(&self, cell: &Cell, columns: &[(&str, Scale)]) -> Vec<String> {
        let settings =
            self.short_paths.keys().map(|path| cell.setting(path).map(Setting::text).unwrap_or_default());
        let figures =
            columns.iter().map(|(name, scale)| scale.digits(cell.metrics.get(name), cell.ci95.get(name)));
        [cell.number.to_string()]
            .into_iter()
            .chain(cell.variant.clone())
            .chain(settings)
            .chain(figures)
            .collect()
    }
}

pub fn table(results: &Results) -> String {
    let (labels, columns) = (Labels::new(results), columns(results));
    let rows: Vec<Vec<String>> = results.cells.iter().map(|cell| labels.row(cell, &columns)).collect();
    // A compact table has short paths, and puts the last part of a metric's name beside its unit.
    let build = |is_compact: bool| {
        let names = labels.headings(is_compact);
        let heading = |&(name, scale): &(&str, Scale)| {
            let name = name.trim_start_matches("workunits.");
            let is_name = |it: &(&str, &str)| {
                it.0.chars().chain(it.1.chars()).all(|c| c.is_alphanumeric() || "._".contains(c))
            };
            match (name.rsplit_once('.').filter(|it| is_compact && is_name(it)), scale.symbol) {
                (Some((family, figure)), "") => [family.to_owned(), figure.to_owned()],
                (Some((family, figure)), symbol) => [family.to_owned(), format!("{figure}, {symbol}")],
                (None, symbol) => [name.to_owned(), symbol.to_owned()],
            }
        };
        let headings =
            names.iter().map(|&name| [name.to_owned(), String::new()]).chain(columns.iter().map(heading));
        let (headings, mut table) = (Vec::from_iter(headings), Table::new(0..names.len()));
        (0..2).for_each(|line| table.row(headings.iter().map(|heading| &heading[line])));
        rows.iter().for_each(|row| table.row(row));
        table
    };
    let table = Some(build(false)).filter(Table::fits).unwrap_or_else(|| build(true));
    format!("{}\n\n{}", heading(results), table.render_fitted(1 + usize::from(labels.has_variants)))
}

pub fn heading(results: &Results) -> String {
    let cells = &results.cells;
    let mut heading =
        format!("{}, {} each", counted(cells.len(), "cell"), counted(results.replications, "run"));
    if !results.failures.is_empty() {
        let skipped = (results.skipped > 0).then(|| format!(", and {} not attempted", results.skipped));
        heading +=
            &format!(" ({} failed{})", counted(results.failures.len(), "run"), skipped.unwrap_or_default());
    }
    if results.not_run > 0 {
        heading += &format!(" (stopped with {} still to do)", counted(results.not_run, "run"));
    }
    heading += &format!(", seed {}", results.seed);
    if results.replications > 1 {
        heading += "; means with 95% intervals";
    }
    if results.fit().is_some() {
        heading += ", which include the doubt about the fitted settings";
    }
    if cells.iter().any(|cell| cell.oracle) {
        heading += "; with an oracle";
    }
    heading
}
