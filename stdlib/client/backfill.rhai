//! Starts a later task of a worker's queue while the next one is too wide for the unused cores.
//!
//! A task goes ahead only if, by the estimates, that does not delay the wide one. `work_buffer`,
//! `bundles` and `resource_share` include this, so attach it only beside a `request` of your own.

track("run", "was_asked", false);

fn pick_instead(worker, blocked) {
    run.was_asked = true;
    let fitting = fitting_tasks(worker);
    if fitting.is_empty() { return blocked; }
    // Cores are not kept for a task that waits for a resource.
    if blocked.lacks_resources { return fitting[0]; }
    let wait = wait_for(worker, blocked.workunit.cores);
    let spare = worker.unused_cores - blocked.workunit.cores;
    for task in worker.running_by_time_left {
        if time_left(task) > wait { break; }
        spare += task.workunit.cores;
    }
    for task in fitting {
        if task.workunit.cores <= spare || time_left(task) <= wait { return task; }
    }
    blocked
}

// The queued tasks that could start on the unused cores and resources.
fn fitting_tasks(worker) {
    worker.queue.filter(|task| task.workunit.cores <= worker.unused_cores && task.has_inputs && !task.lacks_resources)
}

// The seconds of computing until so many cores are expected to be unused.
fn wait_for(worker, cores) {
    let unused = worker.unused_cores;
    let wait = 0.0;
    for task in worker.running_by_time_left {
        if unused >= cores { break; }
        unused += task.workunit.cores;
        wait = time_left(task);
    }
    wait
}

fn time_left(task) {
    max(task.worker.expected_time(task) - task.progress, 0.0)
}

fn on_end() { require(run.was_asked, "a worker whose next task is too wide while others wait behind it, as under `work_buffer`"); }
