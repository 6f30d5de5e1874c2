//! From a RON file to a validated model.
//!
//! The text is parsed once into a tree whose nodes know their places. Overrides edit the tree, and
//! [`Document::resolve`] reads it, so a sweep never parses twice and every problem has a span.

mod context;
mod data;
mod design;
mod distributions;
mod network;
mod overrides;
mod resolve;
mod resources;
mod running_costs;
mod scripts;
mod section;
mod sensor;
mod signals;
mod syntax;
mod traits;
mod tree;
mod workers;
mod workloads;

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub use data::cache::Files;
pub use design::{
    Axis, Best, Design, Expression, Goal, MAX_RUNS, Observed, ObservedValue, Precision, REPORTING_KEYS,
    Search, Values, Variant,
};
pub use overrides::Override;

use crate::diagnostic::{Problems, Source};
use crate::model;
use crate::script::Attachment;
use tree::{Node, Value};

/// Everything that one run needs.
#[derive(Clone, Debug)]
pub struct Scenario {
    pub model: model::Spec,
    /// The date of time zero, if it has one.
    pub start: Option<crate::kernel::Time>,
    /// The scripts of the worker groups come first, then the workloads' and then the scheduler's, each in the
    /// file's order.
    pub scripts: Vec<Attachment>,
    pub seed: u64,
    /// Whether scheduler scripts may see what a real scheduler could not.
    pub oracle: bool,
    /// The operations that one hook call may use.
    pub budget: u64,
    /// The notes on what was odd in its data files. Each names its file.
    pub notes: Vec<String>,
}

/// A scenario file that is valid RON, with any overrides applied. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Document {
    root: Node,
    source: Source,
    directory: PathBuf,
    overrides: Vec<Override>,
    /// The user's settings of searched paths, which take the place of the search's own.
    pins: Vec<Override>,
}

impl Document {
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Problems> {
        let path = path.as_ref();
        Self::new(Source::read(path)?, path.parent().unwrap_or(Path::new("")))
    }

    /// The files that the scenario names are relative to `directory`.
    pub fn new(source: Source, directory: impl Into<PathBuf>) -> Result<Self, Problems> {
        let root = syntax::parse(&source, 0)?;
        resolve::check_root(&root)?;
        Ok(Self { root, source, directory: directory.into(), overrides: Vec::new(), pins: Vec::new() })
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    /// A copy with these overrides applied in order.
    pub fn with(&self, overrides: &[Override]) -> Result<Self, Problems> {
        let mut document = self.clone();
        let problems: Problems =
            overrides.iter().filter_map(|one| one.apply(&mut document.root).err()).collect();
        document.overrides.extend_from_slice(overrides);
        problems.or_ok(document)
    }

    /// Like [`Document::with`], for the user's overrides. One of a searched path is kept for the design, since
    /// the path may exist in a variant only.
    pub fn with_users(&self, overrides: &[Override]) -> Result<Self, Problems> {
        let (of_search, others): (Vec<_>, Vec<_>) =
            overrides.iter().cloned().partition(|it| it.steps().next() == Some("search"));
        let document = self.with(&of_search)?;
        let searched = design::search::paths(&document.root);
        let (pins, others): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|it| searched.iter().any(|path| path.is_of_same_path(it)));
        Ok(Self { pins, ..document.with(&others)? })
    }

    /// The value at a path, without the quotes of a string. `None` if it is left to its default.
    pub fn text_at(&self, path: &str) -> Option<String> {
        let node = overrides::value_at(&self.root, path)?;
        Some(if let Value::Text(text) = &node.value { text.original().to_owned() } else { node.ron() })
    }

    /// The text of each key of the file but those in [`REPORTING_KEYS`].
    pub fn text_of_runs(&self) -> String {
        let Ok(Node { value: Value::Table(_, entries), .. }) = syntax::parse(&self.source, 0) else {
            unreachable!("the source was a table when the document was made")
        };
        let others = entries.iter().filter(|entry| !REPORTING_KEYS.contains(&&*entry.key));
        others
            .map(|entry| format!("{}: {}\n", entry.key, entry.node.span.text().replace("\r\n", "\n")))
            .collect()
    }

    /// The run that the document describes, leaving its variants and sweep aside.
    pub fn resolve(&self, files: &Files) -> Result<Scenario, Problems> {
        resolve::scenario(&self.root, &self.directory, files)
    }

    /// The experiment around the run. The overrides applied so far count as the user's: one that sets a
    /// swept path pins it, and one that a variant or the sweep would undo is refused.
    pub fn design(&self, files: &Files) -> Result<Design, Problems> {
        design::read(
            &self.root,
            &self.overrides,
            &self.pins,
            data::file::Folder { directory: &self.directory, files },
        )
    }
}
