//! Runs the task with the least time left first (SRPT).
//!
//! With `preempt`, a new task takes the cores of running ones that have more time left, which fall back to their
//! checkpoints. Without it, this is shortest job first. The time left comes from the estimate, so give the workload
//! an `estimate_factor`: 1 makes it exact. The worker must hold the waiting tasks, as it does under `work_buffer`
//! or `power_of_d`.

import "backfill" as backfill;

const PREEMPT = param("preempt", true);

track("run", "had_choice", false);
track("run", "first_estimate", -1.0);
track("run", "estimates_differ", false);

fn pick(worker) {
    let queue = worker.queue_by_time_left;
    if queue.len() > 1 { run.had_choice = true; }
    queue[0]
}

fn on_send(task) {
    if run.first_estimate < 0.0 { run.first_estimate = task.estimate; }
    if task.estimate != run.first_estimate { run.estimates_differ = true; }
    if !PREEMPT || task.state != "in_progress" { return; }
    let worker = task.worker;
    let left = backfill::time_left(task);
    // The longest goes first. No more are needed than would make room for the queued tasks that are as short.
    let running = worker.running_by_time_left;
    let queue = worker.queue_by_time_left;
    let longer = [];
    let cores = worker.unused_cores;
    let wanted = 0;
    let next = 0;
    loop {
        if wanted > cores {
            if longer.len() == running.len() { break; }
            let other = running[-1 - longer.len()];
            if backfill::time_left(other) <= left { break; }
            longer.push(other);
            cores += other.workunit.cores;
        } else {
            if next == queue.len() || backfill::time_left(queue[next]) > left { break; }
            wanted += queue[next].workunit.cores;
            next += 1;
        }
    }
    // Checkpoints are not given up for a task that would still lack cores.
    if cores < task.workunit.cores { return; }
    for other in longer { other.preempt(); }
}

fn on_end() {
    if run.first_estimate < 0.0 { return; }
    require(run.had_choice, "a worker with tasks that wait their turn, as under `work_buffer`");
    require(run.estimates_differ, "tasks whose estimates differ, as with an `estimate_factor`");
}
