//! Tells a worker that calls to drop the tasks that are no longer needed.
//!
//! As in BOINC, a task that has timed out or whose workunit is finished is dropped only if it has not
//! started, unless `started` is set. One whose workunit a script cancelled is dropped in any case.

const STARTED = param("started", false);

// Until a workunit is cancelled, only a worker's queue need be looked at.
track("run", "has_cancelled", false);
track("run", "has_seen_queue", false);

fn on_request(worker) {
    for task in if STARTED || run.has_cancelled { worker.tasks } else { worker.queue } {
        run.has_seen_queue = true;
        let workunit = task.workunit;
        let needless = !workunit.open || task.state == "timed_out";
        if needless && (STARTED || !task.started || workunit.failure == "script") { task.abort(); }
    }
}

fn on_failed(workunit) {
    if workunit.failure == "script" { run.has_cancelled = true; }
}

fn on_end() {
    require(STARTED || run.has_seen_queue, "a worker with tasks that wait their turn, as under `work_buffer`");
}
