//! Facts about workers, with a value for each worker of a group.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

/// A row for each worker. The columns `speed` (FLOPS a core, above zero), `cores`, `joins` and
/// `leaves` (seconds from time zero, and may be infinite) are numbers and `class` is text; each
/// takes the place of the group's own key. Every other column is a trait.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HostTable {
    pub rows: usize,
    pub columns: IndexMap<String, Arc<Column>>,
}

impl HostTable {
    pub const BUILT_IN: [&str; 5] = ["speed", "cores", "class", "joins", "leaves"];
}

#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// NaN where a value is missing, which a built-in column may not have.
    Numbers(Vec<f64>),
    /// Each row's index into the distinct texts.
    Texts(IndexSet<String>, Vec<u32>),
}

impl Column {
    pub fn number(&self, row: usize) -> Option<f64> {
        match self {
            Column::Numbers(values) => Some(values[row]),
            Column::Texts(..) => None,
        }
    }

    pub fn text(&self, row: usize) -> Option<&str> {
        match self {
            Column::Numbers(_) => None,
            Column::Texts(texts, rows) => Some(&texts[rows[row] as usize]),
        }
    }
}
