//! Matching unsent tasks with workers: the server's queue, who may take what, and who is served when.

mod appetite;
mod bookmarks;
mod declines;
mod eligibility;
mod feeder;
mod lanes;
mod matching;
mod preferences;
mod queue_lists;
mod request;
mod rounds;
mod server_queue;
mod state;
mod waiting_list;

pub use self::eligibility::Obstacle;
pub(in crate::model) use self::eligibility::{Abilities, Repertoires, Requirements};
pub(in crate::model) use self::lanes::{Lane, Lanes};
pub(in crate::model) use self::rounds::dispatch;
pub(in crate::model) use self::server_queue::ServerQueue;
pub(in crate::model) use self::state::{Demand, Dispatch};
