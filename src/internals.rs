//! What the crate's own program, Python module, tests, benchmarks and generators of traces need beyond the public interface.
//! Any release may change it.

#[cfg(feature = "cli")]
pub use crate::cli::{embedded, main};
pub use crate::experiment::Experiment;
pub use crate::kernel::{Seed, Stream, Time};
pub use crate::report::events::EventLog;

/// For tests that check every event of a run.
pub mod model {
    pub use crate::model::{
        Activity, Entry, Gauges, Happening, Observer, Simulation, Tally, TaskState, simulate,
    };
}

pub mod scenario {
    pub use crate::diagnostic::Source;
    pub use crate::scenario::{Document, Files};
}

pub mod script {
    pub use crate::script::{Options, Scripts, stdlib};
}

pub mod trace {
    pub use crate::trace::{
        FORMATS, FileOptions, Playback, Recording, Replay, Trace, fit, format_date, inspect, read,
    };
}
