//! A module for scripts that add copies of a workunit. The importer calls `on_create` from its own.

track("chain", "copies_allowed", 0);

// Raises `max_total`, as BOINC does, so that copies do not use up the tasks that are meant for failures.
fn allow(workunit, copies) {
    workunit.max_total += copies;
    workunit.copies_allowed += copies;
}

// The next link of a chain inherits the limit of the last.
fn on_create(workunit) {
    if workunit.copies_allowed > 0 {
        workunit.max_total -= workunit.copies_allowed;
        workunit.copies_allowed = 0;
    }
}

// Unlike `can_spare`, this rules out a worker whose own task of an unreplicated workunit has failed.
fn can_copy(workunit, worker) {
    workunit.can_spare(worker)
        && !workunit.tasks.some(|task| task.state != "unsent" && task.state != "cancelled" && task.worker == worker)
}

// The same for a worker of a group that runs only copies.
fn may_spare(workunit, worker) { can_copy(workunit, worker) && !could_strand(workunit, worker) }

// The first task of a workunit may bind it to its worker's class, which must then make up a quorum.
private fn could_strand(workunit, worker) {
    if workunit.quorum == 1 || workunit.tasks.some(|task| task.state != "unsent") { return false; }
    let class = worker.class;
    let peers = 0;
    for other in workers(worker.group) {
        if other.class == class { peers += 1; }
        if peers == workunit.quorum { return false; }
    }
    true
}
