//! Sends the replacement for a failed task ahead of newer work.
//!
//! Attach it to the scheduler or a workload. A workunit's priority rises by `boost` at its first
//! error or time-out, or when its validator needs more answers. The next link starts without it.

const BOOST = param("boost", 1);

track("chain", "boosted", false);

fn on_result(task) {
    let workunit = task.workunit;
    // An answer that leaves nothing outstanding either decides the workunit or brings a new task.
    if !workunit.boosted && (task.state != "pending" || workunit.outstanding == 0) {
        workunit.boosted = true;
        workunit.priority += BOOST;
    }
}

fn on_verdict(task) {
    let workunit = task.workunit;
    if workunit.boosted && !workunit.open {
        workunit.boosted = false;
        workunit.priority -= BOOST;
    }
}
