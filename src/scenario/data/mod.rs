//! The keys that name data files, and how those files become parts of the model.

pub mod availability;
pub mod cache;
pub mod clock;
pub mod file;
pub mod history;
pub mod hosts;
pub mod jobs;
pub mod population;
pub mod series;
pub mod sizes;
pub mod timetable;
