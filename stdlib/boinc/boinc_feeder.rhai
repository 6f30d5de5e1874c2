//! A module of `boinc_server`: the cache of unsent tasks, and the order in which they enter it.

import "boinc_config" as config;

const ORDER = config::FEEDER_ORDER;
const SLOTS = if cache_slots() > 0 { cache_slots() } else { config::SHMEM_WORK_ITEMS };
// One step of priority outweighs any difference between ids.
const IDS = 2.0 ** 32;

if ORDER !in ["priority_order_create_time", "priority_order", "priority_asc", "random_order", "by_batch"] {
    throw "`feeder_order` must be \"priority_order_create_time\", \"priority_order\", \"priority_asc\", \"random_order\" or \"by_batch\"";
}
if config::SHMEM_WORK_ITEMS < 1 { throw "`shmem_work_items` must be at least 1"; }
require(config::SHMEM_WORK_ITEMS in [100, SLOTS], "the scenario's `cache` to be left out, since `shmem_work_items` sets it");

// Under `by_batch`, each batch puts one task in each round. Work that is in no batch counts as one batch.
track("run", "round_sent", 0);
track("run", "next_round", 0);
track("batch", "next_round", 0);
track("workunit", "round", 0);

// With `weights`, each workload has its own share of the slots, which stay empty if it has no work.
fn make_cache() {
    let all = config::WEIGHTS.sum();
    let shares = config::WEIGHTS.map(|weight| max((SLOTS * weight / all).round().to_int(), 1));
    set_cache(if shares.is_empty() { [SLOTS] } else { shares });
}

fn rank(task) {
    let workunit = task.workunit;
    switch ORDER {
        "priority_order_create_time" => workunit.id - IDS * workunit.priority,
        "priority_order" => -workunit.priority,
        "priority_asc" => workunit.priority,
        "random_order" => random(),
        _ => 1.0 * take_round(workunit),
    }
}

fn note_sent(task) {
    if ORDER == "by_batch" { run.round_sent = max(run.round_sent, task.workunit.round); }
}

fn take_round(workunit) {
    workunit.round = max(run.round_sent, if workunit.in_batch { workunit.batch.next_round } else { run.next_round });
    if workunit.in_batch { workunit.batch.next_round = workunit.round + 1; } else { run.next_round = workunit.round + 1; }
    workunit.round
}
