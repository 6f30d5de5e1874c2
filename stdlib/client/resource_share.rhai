//! Divides a worker between several projects, a workload each, by their resource shares.
//!
//! `shares` are relative, in the order of the scenario's workloads. The worker asks the project whose
//! recent work is least for its share; recent work fades with a `half_life`. A project with no work is
//! left alone for `retry`, and one with no share is asked only for idle cores, when no other has work.
//! `min` and `additional` are those of `work_buffer`.

import "work_buffer" as buffer;

const SHARES = param("shares", [100.0]);
const HALF_LIFE = param("half_life", days(10));
const RETRY = param("retry", hours(1));

if HALF_LIFE <= 0.0 || RETRY <= 0.0 { throw "`half_life` and `retry` must be above 0"; }
if SHARES.some(|share| share < 0.0) { throw "`shares` cannot be negative"; }

track("worker", "recent", SHARES.map(|share| 0.0));
track("worker", "faded_at", 0.0);
track("worker", "left_until", SHARES.map(|share| 0.0));
track("worker", "asked", -1);

fn on_start() {
    if SHARES.len() != workloads().len() { throw "`shares` must have one entry for each workload"; }
}

fn request(worker) {
    let seconds = buffer::shortfall(worker);
    let project = if seconds > 0.0 { neediest(worker) } else { -1 };
    worker.asked = project;
    if project < 0 { return 0; }
    ask_seconds(if SHARES[project] > 0.0 { seconds } else { 0.0 }, workloads()[project])
}

// The reply fell short, so the next project has its turn. With none to ask, the worker waits for one.
fn retry_after(worker) {
    if worker.asked >= 0 {
        worker.left_until[worker.asked] = (now() + RETRY).floor();
        return 1.0;
    }
    let wait = RETRY;
    for time in worker.left_until {
        if time > now() { wait = min(wait, time - now()); }
    }
    max(wait, 1.0)
}

fn on_send(task) {
    let worker = task.worker;
    let kept = 0.5 ** ((now() - worker.faded_at) / HALF_LIFE);
    worker.faded_at = now();
    for (workload, project) in workloads() {
        worker.recent[project] *= kept;
        if workload == task.workload { worker.recent[project] += worker.expected_time(task) * task.workunit.cores; }
    }
    buffer::on_send(task);
}

// The project to ask, or -1.
fn neediest(worker) {
    let best = -1;
    let least = forever();
    for project in 0..SHARES.len() {
        if worker.left_until[project] > now() || !worker.runs(workloads()[project]) { continue; }
        if SHARES[project] > 0.0 {
            let used = worker.recent[project] / SHARES[project];
            if used < least {
                best = project;
                least = used;
            }
        } else if best < 0 && worker.free_cores > 0 {
            best = project;
        }
    }
    best
}
