//! A module for the records that a BOINC server keeps of a host.
//!
//! With `per_workload` a worker has one for each workload, as BOINC has for each version of an application.
//! Without it, the record of the first workload stands for all.

export const PER_WORKLOAD = param("per_workload", false);
// The workloads whose records are kept.
export const KEPT = if PER_WORKLOAD { workloads() } else { workloads().extract(0, 1) };
const FIRST = KEPT.get(0) ?? "";

fn of(worker, workload) {
    worker.history(if PER_WORKLOAD { workload } else { FIRST })
}

fn sent(worker, workload) {
    if PER_WORKLOAD { worker.history(workload).sent } else { worker.sent }
}

// The mean after one more sample, which is the `count`th. It is a plain mean of the first `plain` samples, and
// then a slow moving one that a stray sample cannot swamp.
fn moved_mean(mean, sample, count, plain, weight) {
    let capped = if count > 1 { min(sample, 10.0 * mean) } else { sample };
    mean + (capped - mean) * if count < plain { 1.0 / count } else { weight }
}
