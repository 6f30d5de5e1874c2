//! A module of `boinc_client`: which tasks run.
//!
//! GPU tasks go first. Tasks run in the order of the replies that brought them, and in a random order within one.
//! While some are in danger, those with the earliest deadlines run, and take the cores of the others.

import "backfill" as backfill;
import "boinc_preferences" as preferences;
import "gpus" as gpus;

const WORKLOADS = workloads();
// The most tasks of each workload that run at once, or no entry if there is no limit on any.
export const LIMITS = preferences::MAX_CONCURRENT.map(|limit| if limit > 0 { limit } else { preferences::UNLIMITED });
const HAS_LIMITS = !LIMITS.is_empty();
const HAS_RESOURCES = !resources().is_empty();

// How many tasks are in danger. It is kept only while that matters, which is when a later task has an earlier deadline.
track("worker", "endangered", 0);
track("worker", "latest_due", 0.0);
track("worker", "disordered_until", 0.0);

fn note_sent(task) {
    let worker = task.worker;
    if task.due < worker.latest_due { worker.disordered_until = worker.latest_due; } else { worker.latest_due = task.due; }
}

fn first_to_run(worker) {
    let tasks = worker.queue;
    if is_limited(worker) { tasks = within_limits(worker, tasks); }
    if HAS_RESOURCES { tasks.retain(|task| !task.lacks_resources); }
    if gpus::PRESENT && tasks.some(|task| is_on_gpu(task)) { tasks.retain(|task| is_on_gpu(task)); }
    if tasks.is_empty() { return; }
    if worker.endangered > 0 {
        let due = tasks.min_by(|task| task.due).due;
        tasks.retain(|task| task.due == due);
    }
    let first = tasks[0];
    if first.started || tasks.len() == 1 || tasks[1].sent_at != first.sent_at { return first; }
    let task = tasks[(random() * in_first_reply(tasks)).to_int()];
    if task.has_inputs { task } else { first }
}

// How many of the tasks came in the same reply as the first.
fn in_first_reply(tasks) {
    let sent_at = tasks[0].sent_at;
    let inside = 0;
    let outside = tasks.len();
    while outside - inside > 1 {
        let middle = (inside + outside) / 2;
        if tasks[middle].sent_at == sent_at { inside = middle; } else { outside = middle; }
    }
    outside
}

fn narrower_task(worker, blocked) {
    let task = backfill::pick_instead(worker, blocked);
    if is_limited(worker) && within_limits(worker, [task]).is_empty() { blocked } else { task }
}

fn is_limited(worker) {
    HAS_LIMITS || worker.most_running < worker.cores
}

fn within_limits(worker, tasks) {
    let running = worker.running_tasks;
    if running.len() >= worker.most_running { return []; }
    if !HAS_LIMITS { return tasks; }
    let free = LIMITS;
    for task in running { free[WORKLOADS.index_of(task.workload)] -= 1; }
    tasks.filter(|task| free[WORKLOADS.index_of(task.workload)] > 0)
}

fn is_on_gpu(task) {
    gpus::are_used_by(task.workload)
}

// Takes cores from other tasks for those that must not wait.
fn make_room(worker) {
    if gpus::PRESENT { make_room_for_gpus(worker); }
    if worker.endangered == 0 { return; }
    let tasks = worker.tasks;
    tasks.sort_by_key(|task| task.due);
    tasks.truncate(min(worker.endangered, worker.cores));
    let wanted = 0;
    for task in tasks {
        if task.running || !task.has_inputs || task.lacks_resources && !is_on_gpu(task) { continue; }
        wanted += task.workunit.cores;
        let later = worker.running_tasks.filter(|other| other.due > task.due && is_on_gpu(other) == is_on_gpu(task));
        later.sort_by_key(|other| -other.due);
        // Checkpoints are not given up for a task that would still lack cores.
        if worker.unused_cores + later.map(|other| other.workunit.cores).sum() < wanted { return; }
        if is_limited(worker) && within_limits(worker, [task]).is_empty() { later.retain(|other| other.workload == task.workload); }
        for other in later {
            let is_blocked = task.lacks_resources || is_limited(worker) && within_limits(worker, [task]).is_empty();
            if is_blocked || worker.unused_cores < wanted { other.preempt(); }
        }
    }
}

fn make_room_for_gpus(worker) {
    let free = worker.unused("gpu");
    if free <= 0.0 { return; }
    let wanted = 0;
    for task in within_limits(worker, worker.queue) {
        if is_on_gpu(task) && task.has_inputs && !task.lacks_resources && gpus::used_by(task.workload) <= free {
            free -= gpus::used_by(task.workload);
            wanted += task.workunit.cores;
        }
    }
    let others = worker.running_tasks.filter(|task| !is_on_gpu(task));
    others.sort_by_key(|task| -task.due);
    for task in others {
        if worker.unused_cores < wanted { task.preempt(); }
    }
}
