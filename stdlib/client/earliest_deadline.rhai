//! Runs the task with the earliest deadline first.
//!
//! With `preempt`, a new task that would be late if it waited for a core takes that of the running
//! task with the latest deadline, which falls back to its checkpoint.

const PREEMPT = param("preempt", true);

fn pick(worker) {
    let queue = worker.queue;
    let first = queue[0];
    for task in queue {
        if task.due < first.due { first = task; }
    }
    first
}

fn on_send(task) {
    if !PREEMPT { return; }
    let worker = task.worker;
    let latest = task;
    let wait = forever();
    let wanted = 0;
    for other in worker.tasks {
        if other.running || other.due <= task.due { wanted += other.workunit.cores; }
        if other.running {
            wait = min(wait, worker.expected_time(other) - other.progress);
            if other.due > latest.due { latest = other; }
        }
    }
    if latest != task && wanted > worker.cores && now() + wait + worker.expected_time(task) > task.due {
        latest.preempt();
    }
}
