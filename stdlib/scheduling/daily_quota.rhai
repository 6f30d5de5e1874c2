//! Limits the tasks that a worker gets in a day, and punishes failures by lowering its limit.
//!
//! This is BOINC's rule. A worker's allowance for each core starts at `quota`. An error, a time-out or
//! a volunteer's abort lowers it by one, an answer doubles it up to `quota`, and a valid one adds one
//! without bound. At one, the whole worker gets one task a day. With `punitive`, an invalid answer
//! sets it to one. A worker's days count from its joining.

const QUOTA = param("quota", 500);
const PUNITIVE = param("punitive", false);
const MAX_CORES = 64;
const DAY = days(1);

if QUOTA < 1 { throw "`quota` must be at least 1"; }

track("worker", "per_core", QUOTA);
track("worker", "day_ends", 0.0);
track("worker", "sent_before_today", 0);

fn allowance(worker) {
    if now() >= worker.day_ends {
        let joined = worker.joined.floor();
        worker.day_ends = joined + DAY * (((now() - joined) / DAY).floor() + 1.0);
        worker.sent_before_today = worker.sent;
    }
    let left = daily_limit(worker) - (worker.sent - worker.sent_before_today);
    // If this reply could use up its day, the worker is told when to come back.
    if left <= run.unsent_tasks { wake_in(worker, max(worker.day_ends - now(), 0.0)); }
    left
}

fn on_result(task) {
    let worker = task.worker;
    let allowed = worker.per_core;
    switch task.state {
        "error" | "timed_out" | "aborted" => { worker.per_core = max(1, min(allowed, QUOTA) - 1); }
        _ => if allowed < QUOTA { worker.per_core = min(2 * allowed, QUOTA); }
    }
}

fn on_verdict(task) {
    let worker = task.worker;
    if task.valid {
        worker.per_core += 1;
    } else if PUNITIVE {
        worker.per_core = 1;
    } else if worker.per_core > QUOTA {
        worker.per_core -= 1;
    }
}

fn daily_limit(worker) {
    if worker.per_core == 1 { 1 } else { worker.per_core * min(worker.cores, MAX_CORES) }
}
