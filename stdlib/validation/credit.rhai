//! Grants every valid answer the same credit, for the work in the canonical one.
//!
//! `work` is what earns one credit. The default is BOINC's: 200 for a day at 1 GFLOPS.

const WORK = param("work", quantity("432 GFLOP"));

if WORK <= 0.0 { throw "`work` must be above 0"; }

fn on_verdict(task) {
    if task.valid {
        let workunit = task.workunit;
        task.grant(workunit.canonical.work * workunit.cores / WORK);
    }
}
