//! Runs the task with the earliest deadline first.
//!
//! With `preempt`, a new task that would be late if it waited for cores takes those of the running
//! tasks with the latest deadlines, which fall back to their checkpoints.

import "backfill" as backfill;

const PREEMPT = param("preempt", true);

require_deadline();

track("run", "picked", false);
track("run", "waited", false);

fn pick(worker) {
    let first = worker.queue[0];
    for task in worker.queue_by_due {
        if !task.lacks_resources { first = task; break; }
    }
    run.picked = true;
    if first.sent_at < now() { run.waited = true; }
    first
}

fn on_send(task) {
    if !PREEMPT || task.lacks_resources { return; }
    let worker = task.worker;
    let later = [];
    let later_cores = 0;
    for other in worker.running_tasks {
        if other.due > task.due {
            later.push(other);
            later_cores += other.workunit.cores;
        }
    }
    if later.is_empty() { return; }
    let wanted = 0;
    for other in worker.queue_by_due {
        if other.due > task.due || wanted > worker.cores { break; }
        if !other.lacks_resources { wanted += other.workunit.cores; }
    }
    if wanted <= worker.unused_cores { return; }
    // Checkpoints are not given up for a task that would still lack cores.
    if worker.unused_cores + later_cores < task.workunit.cores { return; }
    if now() + backfill::wait_for(worker, wanted) + worker.expected_time(task) <= task.due { return; }
    later.sort_by_key(|other| -other.due);
    for other in later {
        if worker.unused_cores < wanted { other.preempt(); }
    }
}

fn on_end() {
    require(run.waited || !run.picked, "a worker with tasks that wait their turn, as under `work_buffer`");
}
