//! Caps the tasks in one reply, and the tasks that a worker holds.
//!
//! `per_request` and `in_progress` are BOINC's `max_wus_to_send` and `max_wus_in_progress`, and 0 is
//! no limit. They are for each core, up to `max_cores`, unless `per_core` is off. A worker whose reply was cut
//! short may ask again after `interval`.
//!
//! Tasks that need a GPU count against `gpu_in_progress`, for each GPU, in place of `in_progress`.
//! `workloads_in_progress` has a further limit for each workload, in the scenario's order.
//!
//! A task that a worker has lost counts as in progress until its deadline, since the server still waits
//! for it. With `count_lost` off, only the client's own list counts, as in BOINC.

import "gpus" as gpus;

const PER_REQUEST = param("per_request", 10);
const IN_PROGRESS = param("in_progress", 0);
const GPU_IN_PROGRESS = param("gpu_in_progress", 0);
const WORKLOADS_IN_PROGRESS = param("workloads_in_progress", []).map(|limit| limit.to_int());
const PER_CORE = param("per_core", true);
const MAX_CORES = param("max_cores", 64);
const COUNT_LOST = param("count_lost", true);
const INTERVAL = param("interval", minutes(1));
const UNLIMITED = 1_000_000_000;
// Whether a limit holds for some of a worker's tasks and not for others.
const IS_SELECTIVE = !WORKLOADS_IN_PROGRESS.is_empty() || gpus::PRESENT && IN_PROGRESS + GPU_IN_PROGRESS > 0;

if ([PER_REQUEST, IN_PROGRESS, GPU_IN_PROGRESS] + WORKLOADS_IN_PROGRESS).min() < 0 { throw "a limit on tasks cannot be negative"; }
if MAX_CORES < 1 { throw "the cap on the cores that count must be at least 1"; }
require(WORKLOADS_IN_PROGRESS.len() in [0, workloads().len()], "a limit for each workload, if for any");

track("worker", "left_in_reply", 0);
track("worker", "cpu_tasks", 0);
track("worker", "gpu_tasks", 0);
track("record", "held", 0);

fn allowance(worker) {
    let scale = cpus(worker);
    if gpus::PRESENT && PER_CORE { scale += gpus::MULTIPLIER * gpus::of(worker); }
    worker.left_in_reply = if PER_REQUEST > 0 { PER_REQUEST * scale } else { UNLIMITED };
    if IS_SELECTIVE {
        count_held(worker);
    } else if IN_PROGRESS > 0 {
        return min(worker.left_in_reply, IN_PROGRESS * cpus(worker) - held(worker));
    }
    worker.left_in_reply
}

fn accept(worker, task) {
    if !IS_SELECTIVE || is_within_limits(worker, task.workload) { return true; }
    pass_over();
    false
}

fn on_send(task) {
    let worker = task.worker;
    worker.left_in_reply -= 1;
    if worker.left_in_reply == 0 { wake_in(worker, INTERVAL); }
    if IS_SELECTIVE { add_held(worker, task.workload, 1); }
}

fn cpus(worker) {
    if PER_CORE { min(worker.cores, MAX_CORES) } else { 1 }
}

fn held(worker) {
    if !COUNT_LOST { return worker.tasks.len(); }
    if worker.timeouts == 0 { return worker.in_progress; }
    // A task that has timed out is no longer in progress, but its worker may still have it.
    worker.in_progress + worker.tasks.filter(|task| task.state == "timed_out").len()
}

fn count_held(worker) {
    worker.cpu_tasks = 0;
    worker.gpu_tasks = 0;
    for workload in workloads() {
        let record = worker.history(workload);
        record.held = 0;
        if COUNT_LOST { add_held(worker, workload, record.in_progress); }
    }
    for task in worker.tasks {
        if !COUNT_LOST || task.state == "timed_out" { add_held(worker, task.workload, 1); }
    }
}

fn add_held(worker, workload, count) {
    let record = worker.history(workload);
    record.held += count;
    if gpus::are_used_by(workload) { worker.gpu_tasks += count; } else { worker.cpu_tasks += count; }
}

fn is_within_limits(worker, workload) {
    let on_gpu = gpus::are_used_by(workload);
    let scale = if on_gpu && PER_CORE { gpus::of(worker) } else { cpus(worker) };
    let limit = if on_gpu { GPU_IN_PROGRESS } else { IN_PROGRESS };
    let held = if on_gpu { worker.gpu_tasks } else { worker.cpu_tasks };
    let own_limit = WORKLOADS_IN_PROGRESS.get(workloads().index_of(workload)) ?? 0;
    (limit == 0 || held < limit * scale) && (own_limit == 0 || worker.history(workload).held < own_limit * scale)
}
