//! Keeps finished tasks back until the next request, as BOINC's client does.
//!
//! It calls sooner when one has waited for `at_most`, when one is within `margin` of its deadline, or
//! when `count` are waiting. Without `work_buffer`, every finished task brings a request anyway.

const AT_MOST = param("at_most", hours(1));
const MARGIN = param("margin", days(1));
const COUNT = param("count", 64);

track("run", "finished", false);
track("run", "deferred", false);
track("worker", "finished_at", forever());

fn report_after(worker, task) {
    if !run.deferred {
        run.finished = true;
        if worker.unreported.is_empty() { worker.finished_at = now(); }
    }
    longest_wait(worker, task.due)
}

fn longest_wait(worker, deadline) {
    if worker.unreported.len() + 1 >= COUNT { 0.0 } else { min(AT_MOST, deadline - MARGIN - now()) }
}

fn on_result(task) {
    if !run.deferred && task.state == "pending" && now() > task.worker.finished_at { run.deferred = true; }
}

fn on_end() {
    let need = "workers that do not call after each task, as under `work_buffer`, and deadlines beyond its `margin`";
    require(run.deferred || !run.finished, need);
}
