//! The titles that mean something, in a table of any format.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::title::{Measure, Title, key};
use crate::quantity::Dimension;

/// One meaning that a column can have.
#[derive(Debug)]
pub struct Term {
    /// The usual name comes first, and then the others in order of preference. An empty one stands for a title that
    /// is only a unit.
    pub names: &'static [&'static str],
    pub measure: Option<Measure>,
}

impl Term {
    pub fn is_named(&self, name: &str) -> bool {
        self.names.iter().any(|own| !own.is_empty() && key(own) == key(name))
    }
}

const PLAIN: Option<Measure> = None;
const SECONDS: Option<Measure> = Some(Measure::Of(Dimension::Time));

macro_rules! terms {
    ($($term:ident: $measure:expr, $names:expr;)*) => {
        $(pub const $term: &Term = &Term { names: &$names, measure: $measure };)*
        const TERMS: &[&Term] = &[$($term),*];
    };
}

terms! {
    HOST: PLAIN, [
        "host", "node_id", "host_id", "client_id", "worker_id", "machine_id", "id", "node", "worker", "machine",
        "computer", "client", "hostname", "name",
    ];
    CORES: PLAIN, [
        "cores", "ncpus", "p_ncpus", "cpus", "processors", "alloc_cpus", "num_cores", "ncores", "num_cpus", "nprocs",
        "Avg. cores/computer",
    ];
    SPEED: Some(Measure::Of(Dimension::Speed)), ["speed", "p_fpops", "GFLOPS/core", "GFLOPS per core", ""];
    CLASS: PLAIN, ["class"];
    JOINS: SECONDS, ["joins", "create_time"];
    LEAVES: SECONDS, ["leaves", "rpc_time"];
    LIFESPAN: SECONDS, ["lifespan"];
    COMPUTERS: PLAIN, ["Number of computers"];
    LISTED_SPEED: PLAIN, ["GFLOPs/computer"];

    HOST_NUMBER: PLAIN, ["hostid"];
    OUTCOME: PLAIN, ["outcome"];
    VALIDATE_STATE: PLAIN, ["validate_state"];
    EXIT_STATUS: PLAIN, ["exit_status"];

    STATE: PLAIN, ["state", "event_type", "status", "available"];
    START: SECONDS, ["start", "event_start_time", "event_start", "start_time", "begin", "from"];
    END: SECONDS, ["end", "event_stop_time", "event_end_time", "event_end", "end_time", "stop_time", "stop", "until", "to"];
    TIME: SECONDS, ["time", "timestamp", "date_time", "date_and_time", "date"];
    LOAD: Some(Measure::Percentage), ["cpu_load", "load", "cpu", "cpu_usage", "cpu_utilization", "cpu_utilisation"];
    FREE_MEMORY: Some(Measure::Of(Dimension::Data)), ["free_memory", "free_ram", "mem_free", "free_mem"];
    BANDWIDTH: Some(Measure::Of(Dimension::Bandwidth)), ["bandwidth", ""];

    VALUE: PLAIN, ["value", "price", "carbon", "carbon_intensity"];

    JOB: PLAIN, ["job", "job_id", "job_id_raw", "id", "name"];
    ARRIVAL: SECONDS, ["arrival", "arrival_time", "submit", "submit_time", "submitted", "time"];
    SIZE: Some(Measure::Of(Dimension::Work)), ["size"];
    RUN_TIME: SECONDS, ["run_time"];
    ESTIMATED_SIZE: Some(Measure::Of(Dimension::Work)), ["estimate"];
    ESTIMATED_TIME: SECONDS, ["estimate"];
    REQUESTED: SECONDS, ["requested", "requested_time", "time_limit", "req_time"];
    // In columns of fixed width, `sacct` cuts this title short.
    REQUESTED_MINUTES: PLAIN, ["TimelimitRaw", "TimelimitR"];
    REQUESTED_CORES: PLAIN, ["ReqCPUS"];
    ELAPSED: SECONDS, ["Elapsed", "ElapsedRaw"];
    SUSPENDED: SECONDS, ["Suspended"];

    COUNT: PLAIN, ["count"];
    BATCH: PLAIN, ["batch"];
    RELATIVE_SIZE: PLAIN, ["relative_size"];
    RELATIVE_ESTIMATE: PLAIN, ["relative_estimate"];
    DEADLINE: SECONDS, ["deadline"];
    PRIORITY: PLAIN, ["priority"];
    QUORUM: PLAIN, ["quorum"];
    REPLICAS: PLAIN, ["replicas"];
    MAX_ERRORS: PLAIN, ["max_errors"];
    MAX_SUCCESSES: PLAIN, ["max_successes"];
    MAX_TOTAL: PLAIN, ["max_total"];
    WORKUNIT: PLAIN, ["workunit"];
    AGE: SECONDS, ["age"];
    BATCH_FINISHED: PLAIN, ["batch_finished"];
    SENT_AGO: SECONDS, ["sent_ago"];
    ENDED_AGO: SECONDS, ["ended_ago"];
    TIME_LEFT: SECONDS, ["time_left"];
    FRACTION_DONE: PLAIN, ["fraction_done"];

    TURNAROUND: SECONDS, ["turnaround", "turnaround_time"];
    CREATED: SECONDS, ["created", "created_at"];
    FINISHED: SECONDS, ["finished", "finished_at"];
}

/// Columns that are known not to hold a speed, cores or an arrival: the traits that stdlib's scripts read, and
/// labels that are often numbers.
const UNRELATED: &[&str] = &[
    "error_rate",
    "valid_rate",
    "lost_rate",
    "timeout_rate",
    "unsuccessful_rate",
    "memory",
    "available",
    "absence",
    "chance_on",
    "chance_gone",
    "past_valid",
    "past_invalid",
    "past_errors",
    "past_timeouts",
    "delay_mean",
    "delay_stddev",
    "app_version",
    "cpu_family",
    "batch",
    "user",
    "userid",
    "group",
    "project",
    "queue",
    "partition",
    "priority",
    "status",
];

pub(super) fn is_known(title: &Title) -> bool {
    static KEYS: LazyLock<HashSet<String>> = LazyLock::new(|| {
        TERMS
            .iter()
            .flat_map(|term| term.names)
            .filter(|name| !name.is_empty())
            .map(|name| key(name))
            .collect()
    });
    title.keys.iter().any(|key| KEYS.contains(key))
}

pub(super) fn is_unrelated(title: &Title) -> bool {
    let is_identifier = ["_id", " id", " ID", "_ID", "ID", "Id"].iter().any(|end| title.text.ends_with(end));
    is_identifier || UNRELATED.iter().any(|name| title.keys.contains(&key(name)))
}
