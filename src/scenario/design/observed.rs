//! `observed`: what a real project measured. Which unit a figure needs is known only once its metric is.

use std::sync::Arc;

use super::Expression;
use crate::diagnostic::{Problem, Problems, Span};
use crate::scenario::data::file::Folder;
use crate::scenario::section::{named, note};
use crate::scenario::tree::{Entry, Node, Value};
use crate::trace::Turnarounds;

const EXAMPLE: &str = r#"{ "turnaround.mean": "39.6h", "tasks.error": 631 }"#;
/// The share of a table's rows that may lack a time without much effect on its mean and its 90th percentile.
const FEW_UNFINISHED: f64 = 0.05;

#[derive(Clone, Debug)]
pub struct Observed {
    pub metric: Expression,
    pub value: ObservedValue,
    /// Where the value is written.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ObservedValue {
    Number(f64),
    /// A number with a unit.
    Text(String),
    Times(Arc<Turnarounds>),
}

impl Observed {
    /// Says how many rows of a table were left out.
    pub fn note(&self) -> Option<String> {
        let ObservedValue::Times(times) = &self.value else { return None };
        let (unfinished, rows) = (times.unfinished, times.unfinished + times.seconds.len());
        (unfinished > 0).then(|| {
            format!(
                "the observed `{}` leaves out the {unfinished} of {rows} rows that have no time",
                self.metric.text
            )
        })
    }

    /// The rows that have no time are the slowest, so a fit to the others alone would make the project too fast.
    /// It is sound if the fit must also leave as much work unfinished or failed.
    pub fn hides_slow_work(&self, all: &[Observed]) -> Option<Problem> {
        let ObservedValue::Times(times) = &self.value else { return None };
        let (unfinished, rows) = (times.unfinished, times.unfinished + times.seconds.len());
        let is_counted =
            all.iter().any(|it| [".unfinished", ".failed"].iter().any(|end| it.metric.text.ends_with(end)));
        (unfinished as f64 > FEW_UNFINISHED * rows as f64 && !is_counted).then(|| {
            Problem::new(format!("{unfinished} of these {rows} rows have no time, and a fit to the rest would be too fast"))
                .at(self.span.clone())
                .hint("give the run the `duration` of the record, and observe `workunits.unfinished` or `workunits.failed` too")
                .hint("or keep only the work that was created early enough for nearly all of it to finish")
        })
    }
}

pub(super) fn read(node: &Node, folder: Folder, problems: &mut Problems) -> Vec<Observed> {
    let known_problems = problems.len();
    let entries = named(node, EXAMPLE, problems);
    if entries.is_empty() && problems.len() == known_problems {
        problems.push(node.problem("`observed` is empty").hint(format!("write it like `{EXAMPLE}`")));
    }
    entries.into_iter().filter_map(|entry| note(figure(entry, folder), problems)).collect()
}

fn figure(entry: &Entry, folder: Folder) -> Result<Observed, Problems> {
    // A figure with a unit may start with a digit and hold a point, but it never ends as a file's name does.
    let has_extension =
        |text: &str| text.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic));
    let value = match &entry.node.value {
        Value::Text(text) if !has_extension(text) => ObservedValue::Text(text.to_string()),
        Value::Text(_) | Value::Table(..) => ObservedValue::Times(folder.read(&entry.node)?.contents),
        _ => ObservedValue::Number(entry.node.number()?),
    };
    let metric = Expression { text: entry.key.to_string(), span: entry.key_span.clone() };
    Ok(Observed { metric, value, span: entry.node.span.clone() })
}
