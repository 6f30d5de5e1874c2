//! The `signals` key, and the keys that a signal can drive.

use std::sync::Arc;

use indexmap::IndexMap;

use super::context::Context;
use super::data::series;
use super::section::{Section, named};
use super::tree::{Entry, Node, Value};
use crate::diagnostic::{Problem, Problems};
use crate::kernel::Time;
use crate::model::Signal;
use crate::quantity::{self, Dimension};

pub(super) const KEYS: &[&str] = &["steps", "repeat", "daily", "weekly", "file"];
const WEEK: Time = Time::from_whole_seconds(7 * 86_400);

/// By name. One that was refused is `None`, so that its uses are not refused too.
pub(super) type Signals = IndexMap<String, Option<Arc<Signal>>>;

/// Times with the values from then on, and the dimension that all those have.
struct Steps(Vec<(Time, f64)>, Option<Dimension>);

pub(super) fn read(top: &mut Section, context: &mut Context) -> Signals {
    let example = r#"{ "tariff": (daily: [0.1, 0.3]) }"#;
    let entries = top.get("signals").map(|node| named(node, example, top.problems)).unwrap_or_default();
    let mut read = |entry: &Entry| match entry.node.get("file") {
        Some(_) => top.check(series::read(&entry.node, context)),
        None => signal(entry, context.clock.time_of_week(), top.problems).map(Arc::new),
    };
    entries.into_iter().map(|entry| (entry.key.to_string(), read(entry))).collect()
}

fn signal(entry: &Entry, since_monday: Time, problems: &mut Problems) -> Option<Signal> {
    let mut signal = Section::open(&entry.node, &entry.key_span, KEYS, problems)?;
    let by_calendar = signal.mentions("daily") || signal.mentions("weekly");
    for key in ["steps", "repeat"] {
        if by_calendar && signal.get(key).is_some() {
            signal.refuse(key, format!("`{key}` conflicts with `daily` and `weekly`"), "remove one of them");
        }
    }
    let (Steps(steps, dimension), period) =
        if by_calendar { calendar(&mut signal)? } else { listed(&mut signal)? };
    let steps = if by_calendar { begun_at(&steps, since_monday, period) } else { steps };
    Some(Signal::new(&steps, period, dimension))
}

/// The same cycle of steps, for a run that starts so long after a cycle did.
fn begun_at(steps: &[(Time, f64)], elapsed: Time, period: Time) -> Vec<(Time, f64)> {
    let phase = Time::from_micros(elapsed.micros() % period.micros());
    let current = steps.partition_point(|&(at, _)| at <= phase) - 1;
    let rest_of_cycle = steps[current..].iter().map(|&(at, value)| (at.max(phase) - phase, value));
    let next_cycle = steps.iter().take_while(|&&(at, _)| at < phase);
    rest_of_cycle.chain(next_cycle.map(|&(at, value)| (at + period - phase, value))).collect()
}

fn listed(signal: &mut Section) -> Option<(Steps, Time)> {
    const EXAMPLE: &str = r#"{ "0h": 0.1, "8h": 0.3 }"#;
    let hint = format!("write it like `steps: {EXAMPLE}`, or give `daily`, `weekly` or a `file`");
    let steps = signal.required("steps", &hint, |node| {
        let mut problems = Problems::new();
        let entries = named(node, EXAMPLE, &mut problems);
        problems.or_ok(())?;
        let mut times: Vec<Time> = Vec::new();
        for Entry { key, key_span, .. } in &entries {
            let at = quantity::parse_as(key, Dimension::Time).map(Time::from_seconds).and_then(|at| {
                match times.last() {
                    None if at > Time::ZERO => Err(Problem::new("the first step must be at time zero")),
                    Some(&last) if at <= last => Err(Problem::new("this step is not after the one before")),
                    _ => Ok(at),
                }
            });
            times.push(at.map_err(|problem| problem.at(key_span.clone()))?);
        }
        Ok::<_, Problems>(values(node, times.into_iter().zip(entries.iter().map(|entry| &entry.node)))?)
    })?;
    let period = signal.optional("repeat", |node| match node.period()? {
        period if steps.0.iter().all(|&(at, _)| at < period) => Ok(period),
        _ => Err(node.problem("`repeat` must be longer than the time of the last step")),
    });
    Some((steps, period.unwrap_or(Time::NEVER)))
}

fn calendar(signal: &mut Section) -> Option<(Steps, Time)> {
    let equal_parts = |node: &Node, whole: Time| {
        let items = node.list()?;
        let start = |index: u64| Time::from_micros(whole.micros() * index / items.len() as u64);
        values(node, (0..).zip(items).map(|(index, item)| (start(index), item)))
    };
    let daily = signal.optional("daily", |node| equal_parts(node, Time::DAY));
    let weekly = signal.optional("weekly", |node| equal_parts(node, WEEK));
    match (daily, weekly) {
        (Some(Steps(day, dimension)), Some(Steps(factors, None))) if factors.len() == 7 => {
            let days = factors.iter().flat_map(|&(midnight, factor)| {
                day.iter().map(move |&(at, value)| (midnight + at, factor * value))
            });
            Some((Steps(days.collect(), dimension), WEEK))
        }
        (Some(_), Some(_)) => {
            let message = "beside `daily`, `weekly` must be seven plain numbers";
            signal.refuse("weekly", message, "each multiplies the values of one day, from Monday on");
            None
        }
        (daily, weekly) => daily.map(|steps| (steps, Time::DAY)).or(weekly.map(|steps| (steps, WEEK))),
    }
}

/// The first value says in which dimension all are.
fn values<'a>(whole: &Node, steps: impl Iterator<Item = (Time, &'a Node)>) -> Result<Steps, Problem> {
    let mut steps = steps.peekable();
    let &(_, first) = steps.peek().ok_or_else(|| whole.problem("a signal needs at least one value"))?;
    let dimension = first.dimension()?;
    let steps = steps.map(|(at, node)| Ok((at, node.amount(dimension)?)));
    Ok(Steps(steps.collect::<Result<_, Problem>>()?, dimension))
}

/// A value that is never negative: a constant, or `Signal("name")`.
pub(super) fn varying(
    node: &Node,
    key: &str,
    dimension: Option<Dimension>,
    signals: &Signals,
) -> Result<Arc<Signal>, Problem> {
    let Some(name) = node.reference("Signal")? else {
        if matches!(node.value, Value::Text(_)) && node.text().is_ok_and(|text| signals.contains_key(text)) {
            return Err(node
                .expected("a value or a signal")
                .hint(format!("write `Signal({:?})`", node.text()?)));
        }
        return match node.amount(dimension)? {
            ..0.0 => Err(node.problem(format!("`{key}` cannot be negative"))),
            value => Ok(Arc::new(Signal::constant(value))),
        };
    };
    let unknown =
        || node.problem(format!("unknown signal `{name}`")).suggest(name, signals.keys().map(String::as_str));
    let Some(signal) = signals.get(name).ok_or_else(unknown)? else {
        return Ok(Arc::new(Signal::constant(0.0)));
    };
    if signal.dimension != dimension {
        let (wanted, found) = (Dimension::describe(dimension), Dimension::describe(signal.dimension));
        Err(node.problem(format!("`{key}` must be {wanted}, but the signal `{name}` is {found}")))
    } else if let Some(negative) = signal.values().find(|&value| value < 0.0) {
        Err(node.problem(format!("`{key}` cannot be negative, but the signal `{name}` falls to {negative}")))
    } else {
        Ok(signal.clone())
    }
}
