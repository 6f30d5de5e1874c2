//! Divides a worker between several projects, a workload each, by their resource shares.
//!
//! `shares` are relative, in the order of the scenario's workloads. The worker asks the project whose
//! recent work is least for its share; recent work fades with a `half_life`. A project that sends nothing
//! is left alone for `retry`, or until a task ends. One with no share is asked only for cores that the
//! others leave unused, for lack of work or because their tasks are too wide. Each project has a `cache`
//! of its own. `min` and `additional` are those of `work_buffer`, and it includes `backfill`.

import "backfill" as backfill;
import "work_buffer" as buffer;

const SHARES = param("shares", [100.0]);
const HALF_LIFE = param("half_life", days(10));
const RETRY = param("retry", hours(1));
const NO_PROJECT = -1;

if HALF_LIFE <= 0.0 || RETRY < 1.0 { throw "`half_life` must be above 0, and `retry` at least a second"; }
if SHARES.some(|share| share < 0.0) { throw "`shares` cannot be negative"; }

track("worker", "recent", SHARES.map(|share| 0.0));
track("worker", "faded_at", 0.0);
track("worker", "left_until", SHARES.map(|share| 0.0));
// The cores of each project's last task, which is the best guess at those of its next.
track("worker", "widths", SHARES.map(|share| 1));
track("worker", "asked", NO_PROJECT);
track("worker", "answered", false);
track("worker", "tasks_ended", 0);

fn on_start() {
    if SHARES.len() != workloads().len() { throw "`shares` must have one entry for each workload"; }
}

fn request(worker) {
    let ended = worker.sent - worker.tasks.len();
    if ended != worker.tasks_ended {
        worker.tasks_ended = ended;
        for project in 0..SHARES.len() { worker.left_until[project] = 0.0; }
    }
    worker.answered = false;
    let seconds = buffer::shortfall(worker);
    let project = if seconds > 0.0 { neediest(worker, worker.cores, worker.free_cores > 0) } else { NO_PROJECT };
    if project != NO_PROJECT {
        worker.asked = project;
        return ask_seconds(if SHARES[project] > 0.0 { seconds } else { 0.0 }, workloads()[project]);
    }
    project = gap_filler(worker);
    worker.asked = project;
    if project == NO_PROJECT { 0 } else { ask(1, workloads()[project]) }
}

// The reply fell short, so the worker asks again. With no project to ask, it waits for one.
fn retry_after(worker) {
    if worker.asked != NO_PROJECT {
        if !worker.answered { worker.left_until[worker.asked] = (now() + RETRY).floor(); }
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
    worker.answered = true;
    for (workload, project) in workloads() {
        worker.recent[project] *= kept;
        if workload == task.workload {
            worker.recent[project] += worker.expected_time(task) * task.workunit.cores;
            worker.widths[project] = task.workunit.cores;
        }
    }
    buffer::on_send(task);
}

// A report tops the buffer up only if its project is the one to ask.
fn on_result(task) {
    let worker = task.worker;
    if neediest(worker, worker.cores, false) == workloads().index_of(task.workload) { buffer::on_result(task); }
}

fn pick_instead(worker, blocked) {
    let task = backfill::pick_instead(worker, blocked);
    if task == blocked && gap_filler(worker) != NO_PROJECT { wake(worker); }
    task
}

// The project to ask for the cores that no queued task is narrow enough to use.
fn gap_filler(worker) {
    let gap = worker.unused_cores;
    let has_gap = gap > 0 && worker.free_cores == 0 && worker.queue.all(|task| task.workunit.cores > gap);
    if has_gap { neediest(worker, gap, true) } else { NO_PROJECT }
}

// The project to ask, among those whose tasks take at most so many cores.
fn neediest(worker, cores, with_backups) {
    let best = NO_PROJECT;
    let least = forever();
    for (workload, project) in workloads() {
        if worker.left_until[project] > now() || worker.widths[project] > cores || !worker.runs(workload) { continue; }
        if SHARES[project] > 0.0 {
            let used = worker.recent[project] / SHARES[project];
            if used < least {
                best = project;
                least = used;
            }
        } else if best == NO_PROJECT && with_backups {
            best = project;
        }
    }
    best
}
