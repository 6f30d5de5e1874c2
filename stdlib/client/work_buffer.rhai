//! Keeps a stock of work: when it falls to `min`, the worker asks for enough to last `additional` longer.
//!
//! The defaults are BOINC's. Both are time on the clock for every core, so a worker that is on half
//! the time stocks half as much. A worker with a free core asks in any case, and one that reports a task
//! tops its stock up in the same call, even above `min`. It includes `backfill`.

import "backfill" as backfill;

const MIN = param("min", days(0.1));
const ADDITIONAL = param("additional", days(0.5));
// BOINC's client looks once a minute.
const SOONEST = minutes(1);

// The core-seconds that it held above the minimum when it last asked, with those that have come since.
track("worker", "slack", 0.0);
track("worker", "reported_at", -1.0);

fn request(worker) {
    ask_seconds(shortfall(worker))
}

fn on_send(task) {
    let worker = task.worker;
    let slack = worker.slack + worker.expected_time(task) * task.workunit.cores;
    worker.slack = slack;
    if slack > 0.0 { wake_in(worker, max(slack / worker.cores, SOONEST)); }
}

fn on_result(task) {
    if task.state == "timed_out" { return; }
    let worker = task.worker;
    worker.reported_at = now();
    wake(worker);
}

fn pick_instead(worker, blocked) {
    backfill::pick_instead(worker, blocked)
}

// The core-seconds to ask for now.
fn shortfall(worker) {
    let age = now() - worker.joined;
    let rate = worker.cores * if age > 0.0 { max(worker.uptime / age, 0.1) } else { 1.0 };
    let slack = worker.backlog - MIN * rate;
    let tops_up = worker.reported_at == now() && slack < ADDITIONAL * rate;
    worker.reported_at = -1.0;
    if slack > 0.0 && worker.free_cores == 0 && !tops_up {
        wake_in(worker, max(slack / worker.cores, SOONEST));
        return 0.0;
    }
    worker.slack = slack;
    max(ADDITIONAL * rate - slack, 1.0)
}
