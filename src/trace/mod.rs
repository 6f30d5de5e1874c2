//! Readers of formats that other people publish.

mod avt;
mod bandwidth;
mod cpu_table;
mod etc;
mod file;
pub mod fit;
mod format;
mod history;
mod host_export;
mod hosts;
mod intervals;
mod job_log;
mod job_table;
mod names;
mod notes;
mod playback;
mod recording;
mod replay;
mod samples;
mod summary;
mod swf;
mod table;
mod workflow;

pub use bandwidth::read_bandwidth;
pub use cpu_table::CpuTable;
pub use etc::{EtcMatrix, read_etc};
pub use format::{
    HostFile, Trace, read_any, read_availability, read_history, read_hosts, read_job_log, read_jobs,
};
pub use history::{Fates, History, RATES};
pub use hosts::Hosts;
pub use job_log::{JobLog, LoggedTask};
pub use names::{composed, matching};
pub use notes::oddity;
pub use playback::{Playback, Spell, with_starts};
pub use recording::{Reading, Recording, Style};
pub use replay::Replay;
pub use summary::{Figure, Summary};
pub use table::{format_date, origin, parse_date};
pub use workflow::read_workflow;
