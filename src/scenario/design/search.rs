//! `search`: a budget of runs, and the paths whose values are to be found.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::MAX_RUNS;
use super::range::{Range, is_range};
use crate::diagnostic::{Problem, Problems, Span};
use crate::scenario::Override;
use crate::scenario::section::{Section, named, note};
use crate::scenario::tree::{Entry, Node};

pub(in crate::scenario) const KEYS: &[&str] = &["runs", "over"];
const OVER: &str = r#"{ "workloads.jobs.deadline": Range(min: "1h", max: "2d") }"#;
/// A few hundred trials say too little about more paths than this.
const MAX_PATHS: usize = 20;

#[derive(Clone, Debug)]
pub struct Search {
    pub runs: usize,
    /// Where `runs` is written.
    pub span: Span,
    /// The paths that have more than one value to try.
    pub paths: Vec<SearchedPath>,
    /// The paths that have one value only, because the list has no other or `--set` gave it.
    pub pinned: Vec<Override>,
}

#[derive(Clone, Debug)]
pub struct SearchedPath {
    pub values: Values,
    /// The path set to its `Range`, or to each item of its list. They give errors their places.
    written: Vec<Override>,
}

/// What a searched path may be set to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Values {
    Range(Range),
    /// Each as `--set` takes it.
    List(Vec<String>),
}

impl SearchedPath {
    pub fn path(&self) -> &str {
        self.written[0].path()
    }

    /// Stands for any setting of this path.
    pub fn example(&self) -> &Override {
        &self.written[0]
    }

    /// `value` is one that [`SearchedPath::values`] gave.
    pub fn setting(&self, value: &str) -> Override {
        let listed = match &self.values {
            Values::List(choices) => choices.iter().position(|choice| choice == value),
            Values::Range(_) => None,
        };
        listed.map_or_else(|| self.written[0].with_value(value), |index| self.written[index].clone())
    }
}

/// The settings that stand for the paths in the scenario's `search`, before anything of it is checked.
pub(in crate::scenario) fn paths(root: &Node) -> Vec<Override> {
    let over = root.get("search").and_then(|search| search.get("over"));
    let entries = over.map(|over| named(over, OVER, &mut Problems::new())).unwrap_or_default();
    entries.into_iter().map(|entry| Override::new(entry, &entry.node)).collect()
}

/// Each of `pins` replaces the values of its path.
pub(super) fn read(node: &Node, pins: &[Override], problems: &mut Problems) -> Option<Search> {
    let mut section = Section::open(node, &node.span, KEYS, problems)?;
    let runs = section.required("runs", "give the budget, as in `runs: 300`", |runs| {
        runs.whole(1..=MAX_RUNS as u32).map(|count| (count as usize, runs.span.clone()))
    });
    let hint = format!("write it like `over: {OVER}`");
    let over = section.required("over", &hint, Ok::<_, Problem>)?;
    let known_problems = section.problems.len();
    let entries = named(over, OVER, section.problems);
    if entries.is_empty() && section.problems.len() == known_problems {
        section.refuse("over", "there is no path to search", hint);
    }
    let (mut paths, mut pinned) = (Vec::new(), Vec::new());
    for entry in entries {
        let Some(path) = searched_path(entry, section.problems) else { continue };
        match (pins.iter().rfind(|pin| pin.is_of_same_path(path.example())), &path.values) {
            (Some(pin), _) => pinned.push(pin.clone()),
            (None, Values::List(choices)) if choices.len() == 1 => pinned.push(path.example().clone()),
            (None, _) => paths.push(path),
        }
    }
    if paths.len() > MAX_PATHS {
        let message = format!("{} paths are over the limit of {MAX_PATHS} for a search", paths.len());
        section.refuse("over", message, "search the ones that matter most");
    }
    runs.map(|(runs, span)| Search { runs, span, paths, pinned })
}

fn searched_path(entry: &Entry, problems: &mut Problems) -> Option<SearchedPath> {
    let node = &entry.node;
    if is_range(node) {
        let range = Range::read(&mut Section::open(node, &node.span, &["min", "max", "log"], problems)?)?;
        return Some(SearchedPath {
            values: Values::Range(range),
            written: vec![Override::new(entry, node)],
        });
    }
    let expected = |_| node.expected("a `Range(...)` or a list").hint(format!("write it like `{OVER}`"));
    let items = note(node.list().map_err(expected), problems)?;
    let written: Vec<Override> = items.iter().map(|item| Override::new(entry, item)).collect();
    let mut seen = HashSet::new();
    if written.is_empty() {
        problems.push(node.problem(format!("`{}` has no values to search", entry.key)));
    } else if let Some(repeat) = written.iter().find(|value| !seen.insert(value.argument())) {
        problems
            .push(repeat.problem(format!("`{}` is listed twice", repeat.text())).hint("keep one of them"));
    } else {
        return Some(SearchedPath {
            values: Values::List(written.iter().map(Override::argument).collect()),
            written,
        });
    }
    None
}
