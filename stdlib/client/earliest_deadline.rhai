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
    if !has_later(worker.running_by_due, task) { return; }
    let wanted = 0;
    for other in worker.queue_by_due {
        if other.due > task.due || wanted > worker.cores { break; }
        if !other.lacks_resources { wanted += other.workunit.cores; }
    }
    if wanted <= worker.unused_cores { return; }
    if now() + backfill::wait_for(worker, wanted) + worker.expected_time(task) <= task.due { return; }
    let later = worker.running_tasks.filter(|other| other.due > task.due);
    // Checkpoints are not given up for a task that would still lack cores.
    if worker.unused_cores + later.map(|other| other.workunit.cores).sum() < task.workunit.cores { return; }
    later.sort_by_key(|other| -other.due);
    for other in later {
        if worker.unused_cores < wanted { other.preempt(); }
    }
}

private fn has_later(by_due, task) { !by_due.is_empty() && by_due[-1].due > task.due }

fn on_end() {
    require(run.waited || !run.picked, "a worker with tasks that wait their turn, as under `work_buffer`");
}
