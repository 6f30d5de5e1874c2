//! Limits the tasks that a worker gets in a day, and punishes failures by lowering its limit.
//!
//! This is BOINC's rule. A worker's allowance for each core starts at `quota`. An error, a time-out or
//! a volunteer's abort lowers it by one, an answer doubles it up to `quota`, and a valid one adds one
//! without bound. At one, the whole worker gets one task a day. With `punitive`, a crash is taken for
//! a lasting fault of the worker, and sets it to one. A worker's days count from its joining. A `quota` of 0
//! means no limit.
//!
//! With `per_workload`, each workload has its own allowance, and that of a GPU workload is for each GPU.

import "gpus" as gpus;
import "host_records" as records;

const QUOTA = param("quota", 500);
const PUNITIVE = param("punitive", false);
const DAY = days(1);
const HAS_SEVERAL = records::KEPT.len() > 1;

if QUOTA < 0 { throw "`quota` cannot be negative"; }

track("record", "per_core", QUOTA);
track("record", "sent_before_today", 0);
track("worker", "day_ends", 0.0);

fn allowance(worker) {
    if now() >= worker.day_ends { begin_day(worker); }
    if QUOTA == 0 { return run.unsent_tasks; }
    let all = 0;
    for workload in records::KEPT {
        let left = left_today(worker, workload);
        // If this reply could use up its day, the worker is told when to come back.
        if left <= run.unsent_tasks { wake_in(worker, max(worker.day_ends - now(), 0.0)); }
        all += max(left, 0);
    }
    all
}

fn accept(worker, task) {
    if QUOTA == 0 || !HAS_SEVERAL || left_today(worker, task.workload) > 0 { return true; }
    pass_over();
    false
}

fn on_result(task) {
    let record = records::of(task.worker, task.workload);
    let allowed = record.per_core;
    switch task.state {
        // A task that was dropped before it started shows no fault of the worker.
        "error" if PUNITIVE && task.started => { record.per_core = 1; }
        "error" | "timed_out" | "aborted" => { record.per_core = max(1, min(allowed, QUOTA) - 1); }
        _ => if allowed < QUOTA { record.per_core = min(2 * allowed, QUOTA); }
    }
}

fn on_verdict(task) {
    let record = records::of(task.worker, task.workload);
    if task.valid {
        record.per_core += 1;
    } else if record.per_core > QUOTA {
        record.per_core -= 1;
    }
}

fn begin_day(worker) {
    let joined = worker.joined.floor();
    // A count that the run started with holds for the first day.
    if worker.day_ends > 0.0 {
        for workload in records::KEPT {
            let record = worker.history(workload);
            record.sent_before_today = records::sent(worker, workload);
        }
    }
    worker.day_ends = joined + DAY * (((now() - joined) / DAY).floor() + 1.0);
}

fn left_today(worker, workload) {
    daily_limit(worker, workload) - records::sent(worker, workload) + worker.history(workload).sent_before_today
}

fn daily_limit(worker, workload) {
    let allowed = worker.history(workload).per_core;
    if allowed == 1 {
        1
    } else if gpus::PRESENT && records::PER_WORKLOAD && gpus::are_used_by(workload) {
        allowed * gpus::of(worker) * max(gpus::MULTIPLIER, 1)
    } else {
        allowed * worker.cores
    }
}
