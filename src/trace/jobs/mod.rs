//! Files that say what work there is.

pub mod batsim;
pub mod etc;
pub mod job_log;
pub mod replay;
pub mod sacct;
pub mod swf;
pub mod table;
pub mod timetable;
pub mod workflow;
