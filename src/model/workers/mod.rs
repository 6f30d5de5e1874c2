//! The workers: who they are, when they are available, and what they do with their tasks.

mod availability;
mod checkpoints;
mod client;
mod compute;
mod control;
mod estimates;
mod held;
mod migration;
mod oracle;
mod outlook;
mod population;
mod profile;
mod roster;
mod sensor;
mod step_function;
mod stocks;
mod worker;

pub use self::availability::Period;
pub(in crate::model) use self::availability::change_state;
pub(in crate::model) use self::checkpoints::Checkpoints;
pub(in crate::model) use self::client::{hand_in, handle_alarm, report_all};
pub(in crate::model) use self::compute::start_tasks;
pub use self::held::HeldOrder;
pub(in crate::model) use self::held::{HeldLists, RunningTasks};
pub use self::oracle::Foresight;
pub use self::outlook::Outlook;
pub use self::profile::{Footprint, FreeProfile};
pub use self::roster::Workers;
pub use self::sensor::{History, Reading, SensorSpec};
pub use self::stocks::Stock;
pub use self::worker::{Activity, ClassId, Worker, WorkerId};
