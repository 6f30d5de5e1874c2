//! Keeps a stock of work: when it falls to `min`, the worker asks for enough to last `additional` longer.
//!
//! The defaults are BOINC's. Both are time on the clock for every core, so a worker that is on half
//! the time stocks half as much. A worker with a free core asks in any case.

const MIN = param("min", days(0.1));
const ADDITIONAL = param("additional", days(0.5));

// The core-seconds that it holds above the minimum.
track("worker", "slack", 0.0);

fn request(worker) {
    ask_seconds(shortfall(worker))
}

fn on_send(task) {
    let worker = task.worker;
    worker.slack += worker.expected_time(task) * task.workunit.cores;
    wake_when_low(worker);
}

// The core-seconds to ask for now.
fn shortfall(worker) {
    let age = now() - worker.joined;
    let rate = worker.cores * if age > 0.0 { max(worker.uptime / age, 0.1) } else { 1.0 };
    worker.slack = worker.backlog - MIN * rate;
    if worker.slack > 0.0 && worker.free_cores == 0 {
        wake_when_low(worker);
        0.0
    } else {
        max(ADDITIONAL * rate - worker.slack, 1.0)
    }
}

// BOINC's client looks once a minute.
fn wake_when_low(worker) {
    if worker.slack > 0.0 { wake_in(worker, max(worker.slack / worker.cores, minutes(1))); }
}
