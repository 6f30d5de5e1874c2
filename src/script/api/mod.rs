//! The entries of the table, a file for each subject.

mod answers;
mod numbers;
mod run;
mod tasks;
mod workers;
mod workunits;

use super::table::Table;

pub fn declare(table: &mut Table) {
    for declare in [
        workers::declare,
        tasks::declare,
        workunits::declare,
        answers::declare,
        run::declare,
        numbers::declare,
    ] {
        declare(table);
    }
}

fn handles<Id, Handle: From<Id>>(ids: impl IntoIterator<Item = Id>) -> Vec<Handle> {
    ids.into_iter().map(Handle::from).collect()
}
