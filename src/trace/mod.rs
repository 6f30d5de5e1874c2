//! Readers of formats that other people publish. `formats.rs` lists them all.

mod availability;
mod bandwidth;
mod designs;
pub mod fit;
mod formats;
mod hosts;
mod jobs;
mod options;
mod recognise;
mod signal;
mod summary;
mod table;
mod text;
mod turnarounds;

pub use availability::playback::{Playback, Spell, with_starts};
pub use availability::recording::Recording;
pub use bandwidth::Bandwidth;
pub use designs::Designs;
pub use formats::{Content, FORMATS, FileFormat, Trace};
pub use hosts::cpu_table::CpuTable;
pub use hosts::history::{Fates, RATES, ResultHistory};
pub use hosts::{HostFile, Hosts};
pub use jobs::etc::EtcMatrix;
pub use jobs::job_log::JobLog;
pub use jobs::replay::Replay;
pub use jobs::timetable::{ListedWork, Timetable};
pub use options::FileOptions;
pub use recognise::{inspect, read};
pub use signal::Series;
pub use summary::{Figure, Summary};
pub use table::UnreadColumns;
pub use text::date::{format_date, origin, parse_date};
pub use text::file::files_at;
pub use text::names::matching;
pub use text::notes::oddity;
pub use turnarounds::Turnarounds;
