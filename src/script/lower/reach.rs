//! What the type check learns that the check of names needs too.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::script::code::Location;
use crate::script::table::{Entry, Form, Table};

/// The code of a script that its constants do not rule out, and the host functions that this code calls.
#[derive(Default)]
pub struct Reach {
    /// The addresses of statements and expressions, which stay in place for as long as the script does.
    nodes: HashSet<usize>,
    /// Indexes into the table. A function that is called with several types may reach several.
    entries: HashMap<Location, BTreeSet<usize>>,
    /// Where one integer is divided by another.
    pub whole_divisions: HashSet<Location>,
}

impl Reach {
    pub fn add_node<Node>(&mut self, node: &Node) {
        self.nodes.insert(std::ptr::from_ref(node).addr());
    }

    pub fn add_call(&mut self, table: &Table, entry: &Entry, location: Location) {
        self.entries.entry(location).or_default().extend(table.entries().element_offset(entry));
    }

    pub fn includes<Node>(&self, node: &Node) -> bool {
        self.nodes.contains(&std::ptr::from_ref(node).addr())
    }

    pub fn entries<'a>(
        &'a self,
        table: &'a Table,
        form: Form,
        location: Location,
    ) -> impl Iterator<Item = &'a Entry> {
        let entries = self.entries.get(&location).into_iter().flatten().map(|&index| &table.entries()[index]);
        entries.filter(move |entry| entry.form == form)
    }
}
