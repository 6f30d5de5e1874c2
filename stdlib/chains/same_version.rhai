//! Keeps each chain on workers with the app version that began it.
//!
//! Attach it to the scheduler. `version` names a reported text trait that every worker has.

const VERSION = param("version", "version");

fn accept(worker, task) {
    let workunit = task.workunit;
    !workunit.resumes || worker.text(VERSION) == workunit.origin.text(VERSION)
}
