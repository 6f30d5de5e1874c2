//! The entries of the table.

use super::table::Table;

pub fn declare(_table: &mut Table) {}
