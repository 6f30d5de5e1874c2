//! The rows of BOINC's tables, with only what a simulation needs. Nothing that names a person or a computer is kept.

use super::Fate;

/// Zero stands for never.
pub type UnixTime = u32;

/// The host of a task that has not been sent.
pub const NO_HOST: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub struct App {
    pub id: u64,
    pub name: String,
    pub weight: f64,
    /// Above one, it is the quorum of adaptive replication.
    pub target_nresults: u32,
    pub homogeneous_redundancy: u32,
    /// The names of its other columns that change how it is scheduled, and are set.
    pub switches: Vec<&'static str>,
}

#[derive(Clone, Debug, Default)]
pub struct Host {
    pub id: u64,
    /// Zero if it is not known.
    pub user: u64,
    pub created: UnixTime,
    /// Each of these is `None` if the table lacks it, or has a value that cannot be believed.
    pub cores: Option<u32>,
    pub speed: Option<f64>,
    pub memory: Option<f64>,
    pub gpus: Option<u32>,
    /// The peak FLOPS of all its GPUs together.
    pub gpu_speed: Option<f64>,
    /// Its traits `os` and `vendor`.
    pub platform: [&'static str; 2],
    /// Each call to the server overwrites these three.
    pub last_call: UnixTime,
    pub on_frac: Option<f64>,
    pub active_frac: Option<f64>,
}

/// What most workunits of an application have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WorkunitSettings {
    /// An index into [`Tables::apps`](super::Tables).
    pub app: u32,
    pub delay_bound: u32,
    /// The server may have raised these two since it created the workunit.
    pub min_quorum: u16,
    pub target_nresults: u16,
    pub max_errors: u16,
    pub max_total: u16,
    pub max_successes: u16,
    /// `rsc_memory_bound`, to two digits.
    pub megabytes: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Workunit {
    pub id: u64,
    pub created: UnixTime,
    /// An index into [`Tables::settings`](super::Tables).
    pub settings: u32,
    /// Zero for none.
    pub batch: u32,
    pub priority: i32,
    pub estimate: f32,
    pub has_canonical: bool,
    pub has_error: bool,
    pub is_cancelled: bool,
    pub is_archived: bool,
}

/// A row of the table `result`.
#[derive(Clone, Copy, Debug)]
pub struct Task {
    /// The low half of its id, which tells it from the others of its workunit.
    pub serial: u32,
    /// These are indices into [`Tables`](super::Tables).
    pub workunit: u32,
    pub host: u32,
    pub created: UnixTime,
    pub sent: UnixTime,
    pub deadline: UnixTime,
    pub received: UnixTime,
    /// The seconds for which it ran.
    pub elapsed: f32,
    /// How many cores it kept busy, at least one.
    pub threads: u8,
    pub fate: Fate,
    pub is_on_gpu: bool,
    pub is_archived: bool,
}
