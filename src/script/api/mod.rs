//! The entries of the table, a file for each subject.

mod batches;
mod calls;
mod clients;
mod constancy;
mod forecasts;
mod hook_results;
mod job_traits;
mod network;
mod numbers;
mod power;
mod profiles;
mod requirements;
mod resources;
mod run;
mod scales;
mod settings;
mod tasks;
mod timers;
mod workers;
mod workunits;

use self::forecasts::{forecasters, predictions, sensor};
use crate::script::table::Table;
use crate::script::values::Few;

type Declare = fn(&mut Table);

/// Each with its heading on the reference page.
pub const SUBJECTS: &[(&str, Declare)] = &[
    ("Workers", workers::declare),
    ("Inside a worker", clients::declare),
    ("Calls to the server", calls::declare),
    ("A client's outlook", calls::outlook::declare),
    ("Resources", resources::declare),
    ("Power, prices and signals", power::declare),
    ("Tasks", tasks::declare),
    ("Workunits", workunits::declare),
    ("A workunit's settings", settings::declare),
    ("A workunit's traits", job_traits::declare),
    ("Batches", batches::declare),
    ("Planning a cluster", profiles::declare),
    ("The sensor", sensor::declare),
    ("Forecasts of numbers", forecasters::declare),
    ("Forecasts of status", predictions::declare),
    ("Sites, links and files", network::declare),
    ("What hooks return", hook_results::declare),
    ("The run", run::declare),
    ("Timers", timers::declare),
    ("What a script needs", requirements::declare),
    ("Units and random draws", numbers::declare),
];

pub fn declare(table: &mut Table) {
    SUBJECTS.iter().for_each(|(_, declare)| declare(table));
    scales::declare(table);
    constancy::declare(table);
}

fn handles<Id, Handle: From<Id>>(ids: impl IntoIterator<Item = Id>) -> Few<Handle> {
    ids.into_iter().map(Handle::from).collect()
}
