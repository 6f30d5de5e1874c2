//! The workers: who they are, when they are available, and what they do with their tasks.

mod availability;
mod checkpoints;
mod client;
mod compute;
mod control;
mod estimates;
mod held_lists;
mod migration;
mod oracle;
mod outlook;
mod population;
mod profile;
mod roster;
mod running_tasks;
mod sensor;
mod step_function;
mod stocks;
mod unreported_tasks;
mod worker;

pub use self::availability::Period;
pub(in crate::model) use self::availability::change_state;
pub(in crate::model) use self::checkpoints::Checkpoints;
pub(in crate::model) use self::client::{hand_in, handle_alarm, report_all};
pub(in crate::model) use self::compute::start_tasks;
pub(in crate::model) use self::held_lists::HeldLists;
pub use self::oracle::Foresight;
pub use self::outlook::Outlook;
pub use self::profile::{Footprint, FreeProfile};
pub use self::roster::Workers;
pub(in crate::model) use self::running_tasks::RunningTasks;
pub use self::sensor::{History, Reading, SensorSpec};
pub use self::stocks::Stock;
pub use self::worker::{Activity, ClassId, Worker, WorkerId};
