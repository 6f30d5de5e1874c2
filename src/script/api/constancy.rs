//! Which functions only read, and whether the model knows when their results change.
//!
//! A hook that calls none but these may have its answers kept, so leaving a function out is always safe. None of them
//! may lead from a hook's own worker and task to another.

use crate::script::table::{Constancy, Table};
use crate::script::values::Type;

/// By the type of the first parameter, with `Unit` for any other than a handle. A change to one of these gives the
/// worker a turn, or has the workunit reconsidered.
const STEADY: [(Type, &str); 6] = [
    (
        Type::Worker,
        "id speed cores free_cores group class state sent in_progress returned valid invalid errors timeouts history \
         has number text owner time_shared runs capacity site line expected_time true_time planned_time width",
    ),
    (Type::Record, "sent in_progress returned valid invalid errors timeouts"),
    (Type::Task, "id workunit workload estimate size"),
    (
        Type::Workunit,
        "id workload created link chain_created in_batch batch size estimate deadline time_limit requested overhead \
         cores quorum replicas priority class needs has number text",
    ),
    (Type::Batch, "id workload created"),
    (
        Type::Unit,
        "workloads resources groups worker_count seconds minutes hours days quantity forever pass_over",
    ),
];

const CHANGING: [(Type, &str); 6] = [
    (
        Type::Worker,
        "unused_cores uptime share joined member credit backlog free unused resource_backlog told room has_room power price",
    ),
    (Type::Task, "overhead"),
    (Type::Workunit, "returned outstanding"),
    (Type::Batch, "chains done failed open needed"),
    (Type::Run, "server_up unsent_tasks open_workunits"),
    (Type::Unit, "now signal"),
];

pub fn declare(t: &mut Table) {
    for (lists, constancy) in [(STEADY, Constancy::Steady), (CHANGING, Constancy::Changing)] {
        for (receiver, names) in lists {
            names.split(' ').for_each(|name| t.set_constancy(receiver, name, constancy));
        }
    }
}
