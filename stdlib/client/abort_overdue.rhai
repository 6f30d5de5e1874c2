//! Drops a task that has not started by its deadline, as BOINC's client does.
//!
//! A started task runs on until it is `max_overdue` late. The server hears of an error, which replaces the
//! time-out. A worker that is away at that moment drops the task when it is back.

const MAX_OVERDUE = param("max_overdue", forever());

require_deadline();

track("worker", "has_overdue", false);

fn on_send(task) {
    if task.worker.told("report_grace_period", 0.0) > 0.0 { set_timer("overdue", max(deadline(task) - now(), 0.0), task); }
}

fn on_result(task) {
    if task.state == "timed_out" { drop_if_overdue(task); }
}

fn on_timer(name, task) {
    if task.exists && task.state != "unsent" && now() >= deadline(task) - 1e-6 { drop_if_overdue(task); }
}

fn on_state(worker) {
    if !worker.has_overdue || worker.state != "idle" { return; }
    worker.has_overdue = false;
    for task in worker.tasks {
        if now() >= dropped_at(task) { task.crash(); }
    }
}

// A server with a grace period waits longer than the deadline that it gives the client.
fn deadline(task) {
    task.due - task.worker.told("report_grace_period", 0.0)
}

fn dropped_at(task) {
    deadline(task) + if task.started { MAX_OVERDUE } else { 0.0 }
}

fn drop_if_overdue(task) {
    let worker = task.worker;
    let wait = dropped_at(task) - now();
    if wait == forever() || task !in worker.tasks { return; }
    // The clock counts whole microseconds.
    if wait > 1e-6 {
        set_timer("overdue", wait, task);
    } else if worker.state == "idle" {
        task.crash();
    } else {
        worker.has_overdue = true;
    }
}
