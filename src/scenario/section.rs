//! Reading a table key by key while collecting every problem.

use std::collections::HashMap;

use super::tree::{Entry, Node, Value, find};
use crate::diagnostic::{Problem, Problems, Span, intended};

/// Gives the value, or adds its problems to the others and gives `None`.
pub(super) fn note<T>(result: Result<T, impl Into<Problems>>, problems: &mut Problems) -> Option<T> {
    result.map_err(|error| problems.extend(error.into())).ok()
}

/// The entries of a table whose keys the user chooses, without repeats and without those set to `None`.
pub(super) fn named<'a>(node: &'a Node, example: &str, problems: &mut Problems) -> Vec<&'a Entry> {
    let mut entries = all_named(node, example, problems);
    entries.retain(|entry| !entry.node.is_absent());
    entries
}

/// Does as [`named`] does, but keeps those set to `None`.
pub(super) fn all_named<'a>(node: &'a Node, example: &str, problems: &mut Problems) -> Vec<&'a Entry> {
    match &node.value {
        Value::Table(None, entries) => distinct(entries, problems),
        _ => {
            problems.push(node.expected("names and values").hint(format!("write it like `{example}`")));
            Vec::new()
        }
    }
}

fn distinct<'a>(entries: &'a [Entry], problems: &mut Problems) -> Vec<&'a Entry> {
    let mut seen = HashMap::with_capacity(entries.len());
    let is_first = |entry: &&'a Entry| {
        let first: &Entry = seen.entry(&*entry.key).or_insert(*entry);
        let is_first = std::ptr::eq(first, *entry);
        if !is_first {
            let problem = Problem::new(format!("`{}` is given twice", entry.key)).at(entry.key_span.clone());
            problems.push(problem.hint("keep one of them"));
        }
        is_first
    };
    entries.iter().filter(is_first).collect()
}

/// A table with a fixed set of keys.
pub(super) struct Section<'a, 'p> {
    entries: &'a [Entry],
    /// What to underline when a key is missing.
    heading: &'a Span,
    keys: &'a [&'a str],
    pub problems: &'p mut Problems,
}

impl<'a, 'p> Section<'a, 'p> {
    /// Opens a table, and reports its unknown and repeated keys.
    pub fn open(
        node: &'a Node,
        heading: &'a Span,
        keys: &'a [&'a str],
        problems: &'p mut Problems,
    ) -> Option<Self> {
        let Value::Table(_, entries) = &node.value else {
            problems
                .push(node.expected("keys and values").hint(format!("write it like `({}: ...)`", keys[0])));
            return None;
        };
        for entry in distinct(entries, problems) {
            if !keys.contains(&&*entry.key) {
                let problem = Problem::new(format!("unknown key `{}`", entry.key)).at(entry.key_span.clone());
                problems.push(problem.suggest(&entry.key, keys.iter().copied()));
            }
        }
        Some(Self { entries, heading, keys, problems })
    }

    /// Makes a section in which no key is given.
    pub fn empty(heading: &'a Span, keys: &'a [&'a str], problems: &'p mut Problems) -> Self {
        Self { entries: &[], heading, keys, problems }
    }

    /// Gives the value, or adds its problems to the others and gives `None`.
    pub fn check<T>(&mut self, result: Result<T, impl Into<Problems>>) -> Option<T> {
        note(result, self.problems)
    }

    pub fn get(&self, key: &str) -> Option<&'a Node> {
        debug_assert!(self.keys.contains(&key));
        find(self.entries, key)
    }

    /// Whether the key is given, even wrongly or misspelt, so that one slip is reported once.
    pub fn mentions(&self, key: &str) -> bool {
        let misspells =
            |entry: &Entry| !self.keys.contains(&&*entry.key) && intended(&entry.key, self.keys) == Some(key);
        self.get(key).is_some() || self.entries.iter().any(misspells)
    }

    pub fn optional<T, E: Into<Problems>>(
        &mut self,
        key: &str,
        read: impl FnOnce(&'a Node) -> Result<T, E>,
    ) -> Option<T> {
        note(read(self.get(key)?), self.problems)
    }

    pub fn required<T, E: Into<Problems>>(
        &mut self,
        key: &str,
        hint: &str,
        read: impl FnOnce(&'a Node) -> Result<T, E>,
    ) -> Option<T> {
        if !self.mentions(key) {
            self.refuse(key, format!("`{key}` is missing"), hint);
        }
        self.optional(key, read)
    }

    /// Notes a problem at a key's value, or at the heading if the key is not given.
    pub fn refuse(&mut self, key: &str, message: impl Into<String>, hint: impl Into<String>) {
        let span = self.get(key).map_or(self.heading, |node| &node.span);
        self.problems.push(Problem::new(message).at(span.clone()).hint(hint));
    }
}
