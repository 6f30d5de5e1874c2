//! Metrics in plain words, for readers who have not seen the scenario.

use crate::experiment::{Cell, Percentile};

/// Any other metric or histogram reads well enough with spaces for its dots, as `workunits failed` does.
const PHRASES: &[(&str, &str)] = &[
    ("waste", "computing wasted"),
    ("unsettled", "computing not yet settled"),
    ("makespan", "time to finish all work"),
    ("end", "length of the run"),
    ("batches.t50", "time to finish half of a batch"),
    ("batches.t90", "time to finish 90% of a batch"),
    ("batches.t99", "time to finish 99% of a batch"),
    ("batches.t100", "time to finish a batch"),
    ("workunits.wrong", "wrong answers accepted"),
    ("workunits.killed", "jobs killed at their requested time"),
    ("workunits.dropped", "jobs dropped from the log"),
    ("chains.wrong", "chains with a wrong answer"),
    ("tasks.valid", "valid results"),
    ("tasks.invalid", "invalid results"),
    ("tasks.error", "tasks that ended in an error"),
    ("tasks.pending", "results not yet judged"),
    ("cpu.useful", "useful computing"),
    ("cpu.overhead", "computing spent on overhead"),
    ("cpu.redundant", "redundant computing"),
    ("cpu.invalid", "computing of invalid results"),
    ("cpu.error", "computing that ended in an error"),
    ("cpu.lost", "computing lost"),
    ("cpu.aborted", "computing aborted"),
    ("cpu.redone", "computing redone"),
    ("cpu.checkpoints", "time spent on checkpoints"),
    ("cpu.unsettled", "unsettled computing"),
    ("population.joined", "workers that joined"),
    ("population.left", "workers that left"),
    ("population.starved", "workers starved"),
    ("network.bytes", "data moved"),
    ("network.transfer_time", "transfer time"),
    ("count", "workers"),
    ("bytes", "data carried"),
    ("wait", "wait to start"),
    ("unfinished_age", "age of unfinished work"),
    ("turnaround_floor", "turnaround with unfinished work"),
    ("chain_turnaround_floor", "chain turnaround with unfinished work"),
    ("batch_turnaround_floor", "batch turnaround with unfinished work"),
];

/// As in `99th percentile of turnaround for dock`. A formula stays as it was written.
pub fn of(cell: &Cell, metric: &str) -> String {
    let Some(described) = cell.metrics.describe(metric) else { return metric.to_owned() };
    match &Vec::from_iter(described.path.iter().map(String::as_str))[..] {
        ["custom", name] => name.replace('_', " "),
        ["custom", name @ .., figure] => {
            of_figure(figure, &name.join(" ").replace('_', " ")).unwrap_or(metric.into())
        }
        ["workloads", workload, "open_batches", batch, "failed"] => {
            format!("failures in batch {batch} of {workload}")
        }
        ["workloads", workload, "open_batches", batch, _] => {
            format!("time until batch {batch} of {workload} is over")
        }
        ["workloads" | "workers", owner, rest @ ..] | ["network", "links", owner, rest @ ..] => {
            format!("{} for {owner}", unscoped(rest))
        }
        [formula] if !formula.chars().all(|c| c.is_ascii_alphabetic() || c == '_') => metric.to_owned(),
        path => unscoped(path),
    }
}

/// The same, to start a line.
pub fn capitalised(cell: &Cell, metric: &str) -> String {
    let mut words = of(cell, metric);
    let is_formula = words == metric && !words.chars().all(|c| c.is_alphabetic());
    words.get_mut(..1).filter(|_| !is_formula).into_iter().for_each(str::make_ascii_uppercase);
    words
}

fn unscoped(path: &[&str]) -> String {
    let phrase = |parts: &[&str]| match PHRASES.iter().find(|(name, _)| *name == parts.join(".")) {
        Some((_, phrase)) => (*phrase).to_owned(),
        None => parts.join(" ").replace('_', " "),
    };
    let of_histogram = path.split_last().filter(|(_, family)| !family.is_empty());
    of_histogram
        .and_then(|(figure, family)| of_figure(figure, &phrase(family)))
        .unwrap_or_else(|| phrase(path))
}

fn of_figure(figure: &str, subject: &str) -> Option<String> {
    let which = match figure {
        "mean" | "last" => figure,
        "p50" => "median",
        "min" => "least",
        "max" => "greatest",
        "count" => "number of values of",
        "stddev" => "standard deviation of",
        _ => &format!("{} percentile of", ordinal(Percentile::named(figure)?.percent)),
    };
    Some(format!("{which} {subject}"))
}

fn ordinal(number: f64) -> String {
    let digits = number.to_string();
    let ending = match digits.as_bytes() {
        [.., b'1', _] => "th",
        [.., b'1'] => "st",
        [.., b'2'] => "nd",
        [.., b'3'] => "rd",
        _ => "th",
    };
    digits + ending
}
