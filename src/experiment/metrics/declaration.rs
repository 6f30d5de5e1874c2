//! What must be said of a metric to declare it.

use super::{Level, Unit};
use crate::model::Histogram;

/// What a metric is measured over. From this a ranking knows how left-out work could flatter it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Over {
    /// The workers or the work on offer, whatever becomes of the work.
    Scenario,
    /// The work that was carried out, as a total or a rate of it is.
    Work,
    /// The same, apart from the computing that is not yet settled.
    SettledWork,
    /// All that was carried out after the warm-up, whenever the work was created, as a bill is.
    Period,
    /// Only what finished, as a turnaround is.
    Finished(Level),
    /// The time until the last of some work ends, which giving up any of it may shorten.
    Completion(Level),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Declaration {
    /// Dotted, and without the prefix of a workload, a group or a link.
    pub name: &'static str,
    pub unit: Unit,
    pub over: Over,
    /// For the manual.
    pub meaning: &'static str,
    /// With a label, reports show it whenever it is not zero.
    pub label: Option<&'static str>,
}

/// A metric, and how to read it from a part `T` of a run's tally.
pub struct Entry<T> {
    pub declaration: Declaration,
    pub source: Source<T>,
}

pub enum Source<T> {
    Count(fn(&T) -> u32),
    Value(fn(&T) -> Option<f64>),
    /// It has a metric for each figure of the histogram.
    Histogram(fn(&T) -> &Histogram),
    /// The times of what is done, and the ages of what is unfinished. It has the figures of the first,
    /// and under its name with [`FLOOR`] those of both together.
    Turnaround(fn(&T) -> [&Histogram; 2]),
}

/// What a turnaround's name is followed by in the name of its lower bound.
pub const FLOOR: &str = "_floor";

/// Has the text report show a metric under this label whenever it is not zero.
pub const fn shown_as<T>(label: &'static str, mut entry: Entry<T>) -> Entry<T> {
    entry.declaration.label = Some(label);
    entry
}

pub const fn declare(name: &'static str, unit: Unit, over: Over, meaning: &'static str) -> Declaration {
    Declaration { name, unit, over, meaning, label: None }
}

pub const fn count<T>(
    name: &'static str,
    over: Over,
    meaning: &'static str,
    read: fn(&T) -> u32,
) -> Entry<T> {
    Entry { declaration: declare(name, Unit::Count, over, meaning), source: Source::Count(read) }
}

pub const fn value<T>(
    name: &'static str,
    unit: Unit,
    over: Over,
    meaning: &'static str,
    read: fn(&T) -> Option<f64>,
) -> Entry<T> {
    Entry { declaration: declare(name, unit, over, meaning), source: Source::Value(read) }
}

pub const fn histogram<T>(
    name: &'static str,
    unit: Unit,
    over: Over,
    meaning: &'static str,
    read: fn(&T) -> &Histogram,
) -> Entry<T> {
    Entry { declaration: declare(name, unit, over, meaning), source: Source::Histogram(read) }
}

pub const fn turnaround<T>(
    name: &'static str,
    over: Over,
    meaning: &'static str,
    read: fn(&T) -> [&Histogram; 2],
) -> Entry<T> {
    Entry { declaration: declare(name, Unit::Seconds, over, meaning), source: Source::Turnaround(read) }
}
