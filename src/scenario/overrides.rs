//! Changing one value of a scenario by its path, as `--set`, variants and sweeps do.

use std::sync::Arc;

use indexmap::IndexSet;

use super::data::{availability, file, hosts, jobs, series};
use super::scripts::{EXTENSION, short_name};
use super::tree::{Entry, Node, Text, Value};
use super::{design, network, resolve, sensor, signals, syntax, workers, workloads};
use crate::diagnostic::{Problem, Source, Span, intended, nearest};

/// A path such as `workers.steady.count`, and the value to put there. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Override {
    path: Text,
    pub(super) path_span: Span,
    value: Node,
    /// The value's RON, if its span is of something else, such as the `Range` from which it was taken.
    written: Option<Arc<str>>,
}

impl Override {
    /// Reads `PATH=VALUE`. The value is RON, or else a string without its quotes.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let source = Source::new("--set", text.trim());
        let whole = source.text();
        let Some((path, value)) =
            whole.split_once('=').filter(|(path, value)| !path.is_empty() && !value.is_empty())
        else {
            return Err(Problem::new(format!("expected `PATH=VALUE`, found `{text}`"))
                .hint("write it like `workers.steady.count=500`"));
        };
        let (path, value) = (path.trim_end(), value.trim_start());
        let span = source.span(whole.len() - value.len()..whole.len());
        let after_name = value.trim_start_matches(char::is_alphabetic);
        let must_be_ron = value.starts_with(['"', '[', '{']) || after_name.starts_with('(');
        let value = match syntax::parse(&source, span.range().start) {
            parsed if must_be_ron => parsed?,
            Ok(node) if node.span == span && !matches!(node.value, Value::Word) => node,
            _ => Node { value: Value::Text(value.into()), span },
        };
        Ok(Self { path: path.into(), path_span: source.span(0..path.len()), value, written: None })
    }

    pub(super) fn new(path: &Entry, value: &Node) -> Self {
        Self { path: path.key.clone(), path_span: path.key_span.clone(), value: value.clone(), written: None }
    }

    /// A setting that comes from a data file. Errors point at `span`, where the scenario names that file.
    pub(super) fn placed(path: &str, value: &str, span: &Span) -> Result<Self, Problem> {
        let parsed = Self::parse(&format!("{path}={value}"))?;
        let node = Node { span: span.clone(), ..parsed.value };
        Ok(Self { path: parsed.path, path_span: span.clone(), value: node, written: Some(value.into()) })
    }

    /// The same path with a number, or else a string without its quotes. Errors still point at the old value.
    pub(super) fn with_value(&self, text: &str) -> Self {
        let value = syntax::number(text).unwrap_or_else(|| Value::Text(text.into()));
        Self {
            value: Node { value, span: self.value.span.clone() },
            written: Some(text.into()),
            ..self.clone()
        }
    }

    /// What a path such as `variants.NAME.PATH` sets in the scenario of that variant.
    pub fn in_variant(&self, name: &str) -> Option<Self> {
        let path = self.path.strip_prefix("variants.")?.strip_prefix(name)?.strip_prefix('.')?;
        Some(Self { path: path.into(), ..self.clone() })
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    /// The value as it was written, on one line, and without the quotes of a string.
    pub fn text(&self) -> String {
        match &self.value.value {
            Value::Text(text) => text.original().to_owned(),
            _ => self.ron().lines().map(str::trim).collect::<Vec<_>>().join(" "),
        }
    }

    fn ron(&self) -> &str {
        self.written.as_deref().unwrap_or(self.value.span.text())
    }

    /// The value in a form that `--set` reads back as the same.
    pub fn argument(&self) -> String {
        let plain = self.text();
        let is_same = Self::parse(&format!("path={plain}")).is_ok_and(|read| {
            match (&read.value.value, &self.value.value) {
                (Value::Text(read), Value::Text(own)) => read.original() == own.original(),
                (Value::Text(_), _) | (_, Value::Text(_)) => false,
                // On one line, a comment would swallow what follows it.
                _ => !self.ron().contains("//"),
            }
        });
        if is_same { plain } else { self.ron().to_owned() }
    }

    /// A problem with the value.
    pub(super) fn problem(&self, message: String) -> Problem {
        self.value.problem(message)
    }

    pub(super) fn is_of_same_path(&self, other: &Self) -> bool {
        self.steps().eq(other.steps())
    }

    /// Whether this override replaces everything that `other` sets.
    pub(super) fn covers(&self, other: &Self) -> bool {
        let mut theirs = other.steps();
        self.steps().all(|step| theirs.next() == Some(step))
    }

    /// Whether either of the two changes anything that the other sets.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.covers(other) || other.covers(self)
    }

    /// Gives the steps of the path. It drops a script's extension, since a script may be named with or without it.
    pub(super) fn steps(&self) -> impl Iterator<Item = &str> {
        self.path.split('.').filter(|step| *step != &EXTENSION[1..])
    }

    pub(super) fn apply(&self, root: &mut Node) -> Result<(), Problem> {
        self.set(root).map_err(|problem| match self.variant_with_path(root) {
            Some(name) => {
                problem.hint(format!("variant `{name}` has it, as `variants.{name}.{}`", self.path))
            }
            None => problem,
        })
    }

    /// Finds a variant that sets a table in which this path exists.
    fn variant_with_path(&self, root: &Node) -> Option<Text> {
        let Value::Table(_, variants) = &root.get("variants")?.value else { return None };
        let has_path = |variant: &&Entry| {
            let Value::Table(_, settings) = &variant.node.value else { return false };
            let mut cell = root.clone();
            let mut settings = settings.iter().map(|setting| Self::new(setting, &setting.node));
            settings.all(|setting| setting.path_span != self.path_span && setting.set(&mut cell).is_ok())
                && self.set(&mut cell).is_ok()
        };
        variants.iter().find(has_path).map(|variant| variant.key.clone())
    }

    fn set(&self, root: &mut Node) -> Result<(), Problem> {
        let (mut node, mut scope, mut rest) = (root, Scope::Top, &*self.path);
        loop {
            let Value::Table(_, entries) = &mut node.value else {
                let parent = self.parent(rest).trim_end_matches('.');
                return Err(self.unknown().hint(format!("`{parent}` has no keys, so set it as a whole")));
            };
            let entries = Arc::make_mut(entries);
            let (index, length) = match longest_match(entries, rest) {
                Some(found) => found,
                None => {
                    let key = self.new_key(scope, entries, rest)?;
                    let node = Node { value: Value::Absent, span: self.path_span.clone() };
                    entries.push(Entry { key: key.into(), key_span: self.path_span.clone(), node });
                    (entries.len() - 1, key.len())
                }
            };
            let entry = &mut entries[index];
            (scope, node) = (scope.inside(&entry.key), &mut entry.node);
            let Some(deeper) = rest[length..].strip_prefix('.') else {
                *node = self.value.clone();
                return Ok(());
            };
            rest = deeper;
            if node.is_absent() && scope != Scope::Value {
                node.value = Value::Table(None, Arc::default());
            } else if matches!((scope, &node.value), (Scope::DataFile(_), Value::Text(_))) {
                let file = Entry { key: "file".into(), key_span: node.span.clone(), node: node.clone() };
                node.value = Value::Table(None, Arc::new(vec![file]));
            }
        }
    }

    /// The key to add for the start of `rest`, if the scenario could have had it there.
    fn new_key<'a>(&self, scope: Scope, entries: &[Entry], rest: &'a str) -> Result<&'a str, Problem> {
        let step = rest.split('.').next().unwrap_or(rest);
        let fixed_keys = scope.keys();
        let known = fixed_keys
            .clone()
            .unwrap_or_else(|| entries.iter().map(|entry| short_name(&entry.key)).collect());
        let near = nearest(step, known.iter().copied());
        let adds_table = matches!(self.value.value, Value::Table(..));
        match scope {
            Scope::Scripts if adds_table && rest.ends_with(EXTENSION) => return Ok(rest),
            _ if step.is_empty() => {}
            _ if fixed_keys.is_some_and(|keys| keys.contains(&step)) => return Ok(step),
            // A name close to an existing one is more likely a slip than a new group.
            Scope::Groups | Scope::Workloads | Scope::Links | Scope::Files | Scope::Signals
                if step == rest && adds_table && near.is_none() =>
            {
                return Ok(step);
            }
            Scope::Traits if step == rest && near.is_none() && !self.value.is_absent() => return Ok(step),
            // Reading the scenario refuses a name that means nothing.
            Scope::Amounts if step == rest && !self.value.is_absent() => return Ok(step),
            Scope::Columns if step == rest => return Ok(step),
            Scope::Scripts if adds_table && step == rest => return Ok(rest),
            // A script refuses an unknown parameter itself. But a parameter set to `None` never reaches it, so that
            // is checked here.
            Scope::Params if step == rest && !self.value.is_absent() => return Ok(step),
            Scope::Settings if !self.value.is_absent() => return Ok(rest),
            _ => {}
        }
        let parent = self.parent(rest);
        Err(match intended(step, &known) {
            Some(near) => {
                self.unknown().hint(format!("did you mean `{parent}{near}{}`?", &rest[step.len()..]))
            }
            None if scope == Scope::Scripts => self.unknown().hint(format!(
                "no script `{step}` is attached there; setting `{parent}{step}` to `{{}}` attaches it"
            )),
            None if known.is_empty() => self.unknown().hint(format!("the scenario sets no `{step}` there")),
            None => {
                self.unknown().hint(format!("in place of `{step}`, expected one of `{}`", known.join("`, `")))
            }
        })
    }

    /// The part of the path before `rest`, with its final dot.
    fn parent(&self, rest: &str) -> &str {
        &self.path[..self.path.len() - rest.len()]
    }

    fn unknown(&self) -> Problem {
        Problem::new(format!("unknown path `{}`", self.path)).at(self.path_span.clone())
    }
}

/// The value at a path, if the scenario gives one.
pub(super) fn value_at<'a>(node: &'a Node, path: &str) -> Option<&'a Node> {
    let Value::Table(_, entries) = &node.value else { return None };
    let (index, length) = longest_match(entries, path)?;
    match path[length..].strip_prefix('.') {
        Some(deeper) => value_at(&entries[index].node, deeper),
        None => Some(&entries[index].node),
    }
}

/// The entry that `path` starts with, and the length of its name. Names of files and paths hold dots.
fn longest_match(entries: &[Entry], path: &str) -> Option<(usize, usize)> {
    let length = |entry: &Entry| {
        let mut rest = path.strip_prefix(short_name(&entry.key))?;
        if entry.key.ends_with(EXTENSION) {
            rest = rest.strip_prefix(EXTENSION).unwrap_or(rest);
        }
        (rest.is_empty() || rest.starts_with('.')).then_some(path.len() - rest.len())
    };
    let matches = entries.iter().enumerate().filter_map(|(index, entry)| Some((index, length(entry)?)));
    matches.max_by_key(|&(_, length)| length)
}

/// The kind of table that a path has reached, which decides the keys that may be added to it.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Top,
    Sensor,
    Groups,
    Group,
    /// A data file with these options. Its path alone becomes a table when an option is set.
    DataFile(&'static [&'static str]),
    Columns,
    Traits,
    /// A table of `resources`, `needs` or `power`.
    Amounts,
    Signals,
    Signal,
    Workloads,
    Workload,
    Network,
    Links,
    Link,
    Files,
    File,
    Scripts,
    Params,
    Best,
    Search,
    Replications,
    Variants,
    /// A variant, the sweep, a search's `over` or `observed`, whose keys are themselves dotted.
    Settings,
    Value,
}

impl Scope {
    fn keys(self) -> Option<Vec<&'static str>> {
        match self {
            Self::Top => Some(resolve::keys()),
            Self::Signal => {
                Some(IndexSet::<_>::from_iter([signals::KEYS, series::KEYS].concat()).into_iter().collect())
            }
            Self::Sensor => Some(sensor::KEYS.to_vec()),
            Self::Group => Some(workers::KEYS.to_vec()),
            Self::DataFile(keys) => Some(keys.to_vec()),
            Self::Best => Some(design::BEST_KEYS.to_vec()),
            Self::Search => Some(design::search::KEYS.to_vec()),
            Self::Replications => Some(design::replications::KEYS.to_vec()),
            Self::Network => Some(network::KEYS.to_vec()),
            Self::Link => Some(network::LINK_KEYS.to_vec()),
            Self::File => Some(network::FILE_KEYS.to_vec()),
            Self::Workload => Some(workloads::KEYS.to_vec()),
            _ => None,
        }
    }

    fn inside(self, key: &str) -> Self {
        match (self, key) {
            (Self::Top, "sensor") => Self::Sensor,
            (Self::Top, "workers") => Self::Groups,
            (Self::Top, "workloads") => Self::Workloads,
            (Self::Top, "best") => Self::Best,
            (Self::Top, "variants") => Self::Variants,
            (Self::Top, "search") => Self::Search,
            (Self::Top, "replications") => Self::Replications,
            (Self::Top, "sweep" | "observed") | (Self::Search, "over") | (Self::Variants, _) => {
                Self::Settings
            }
            (Self::Top | Self::Settings, "scheduler") | (Self::Group | Self::Workload, "scripts") => {
                Self::Scripts
            }
            (Self::Top, "network") => Self::Network,
            (Self::Network, "links") => Self::Links,
            (Self::Network, "files") => Self::Files,
            (Self::Links, _) => Self::Link,
            (Self::Files, _) => Self::File,
            (Self::Groups, _) => Self::Group,
            (Self::Group, "availability") => Self::DataFile(availability::KEYS),
            (Self::Group, "hosts") => Self::DataFile(hosts::KEYS),
            (Self::Workload, "trace") => Self::DataFile(jobs::KEYS),
            (Self::Group, "history")
            | (Self::Workload, "workflow" | "etc" | "arrivals" | "in_progress")
            | (Self::Link, "trace") => Self::DataFile(file::KEYS),
            (Self::DataFile(_) | Self::Signal, "columns") => Self::Columns,
            (Self::Group, "resources" | "power") | (Self::Workload, "needs") => Self::Amounts,
            (Self::Top, "signals") => Self::Signals,
            (Self::Signals, _) => Self::Signal,
            (Self::Group | Self::Workload, "traits") => Self::Traits,
            (Self::Workloads, _) => Self::Workload,
            (Self::Scripts, _) => Self::Params,
            _ => Self::Value,
        }
    }
}
