//! A master that serves one worker at a time, and takes `dispatch` over each chunk.
//!
//! A chunk's first task pays the workload's `overhead`, so the wait for the master is added to that.

const DISPATCH = param("dispatch", seconds(1));

track("run", "free_at", 0.0);

fn on_send(task) {
    if task.overhead == 0.0 { return; }
    run.free_at = max(run.free_at, now()) + DISPATCH;
    task.workunit.overhead += run.free_at - now();
}
