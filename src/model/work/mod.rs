//! Workunits and their tasks: where they come from, and their lives on the server.

mod arrivals;
mod batches;
mod chains;
mod deferred;
mod open_work;
mod outcome;
mod task;
mod task_lifecycle;
mod traits;
mod workunit;
mod workunit_lifecycle;

pub(in crate::model) use self::arrivals::{Arrivals, start_arrivals};
pub use self::batches::{BATCH_MILESTONES, Batch, BatchId};
pub(in crate::model) use self::chains::conclude;
pub(in crate::model) use self::open_work::restore_open_work;
pub use self::outcome::Outcome;
pub(in crate::model) use self::task::{Carried, Leg};
pub use self::task::{Task, TaskId, TaskState, Whereabouts};
pub use self::traits::TraitValue;
pub use self::workunit::{ChainState, Failure, KeptApart, Settings, Status, Workunit, WorkunitId};
pub(in crate::model) use self::workunit_lifecycle::{revalidate, validate};
use crate::diagnostic::Problem;

fn out_of_numbers(things: &str) -> Problem {
    Problem::new(format!("the run has created {} {things}, which is the limit", u32::MAX))
}
