//! Tells a worker that calls to drop the tasks that are no longer needed.
//!
//! As in BOINC, a task that has timed out or whose workunit is finished is dropped only if it has not
//! started, unless `started` is set. One whose workunit a script cancelled is dropped in any case.

const STARTED = param("started", false);

fn on_request(worker) {
    for task in worker.tasks {
        let workunit = task.workunit;
        let needless = !workunit.open || task.state == "timed_out";
        if needless && (STARTED || !task.started || workunit.failure == "script") { task.abort(); }
    }
}
