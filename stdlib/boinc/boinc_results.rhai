//! A module of `boinc_server`: what becomes of tasks that are late or lost.

import "boinc_config" as config;
import "deadline_feasibility" as feasibility;

track("workunit", "last_report", 0.0);
track("workunit", "files_deleted", false);
// With `resend_lost_results`, the tasks that it was sent and that may still be in progress.
track("worker", "awaited", []);

counter("too_late");

// A workunit's files are deleted once it is over, no task is in progress, and `delete_delay_hours` have passed since
// the last report. An answer that comes after that has nothing to be compared with.
fn dismiss_if_too_late(task) {
    if task.state == "timed_out" { return; }
    let workunit = task.workunit;
    if now() > task.due {
        let is_over = (!workunit.open || workunit.out_of_tasks) && workunit.outstanding == 0;
        if is_over && now() >= workunit.last_report + config::DELETE_DELAY { workunit.files_deleted = true; }
        if workunit.files_deleted && task.state == "pending" && workunit.returned > 1 && workunit.failure == "" {
            task.dismiss();
            count("too_late");
        }
    }
    if config::DELETE_DELAY > 0.0 { workunit.last_report = now(); }
}

fn remember(task) {
    let worker = task.worker;
    worker.awaited.push(task);
}

// Says whether it sent any. A task that is not needed, or has too little time left, times out at once.
fn resend_lost(worker) {
    let awaited = worker.awaited.filter(|task| task.exists && task.state == "in_progress" && task.worker == worker);
    worker.awaited = awaited;
    let resent = false;
    for task in awaited {
        if !task.lost { continue; }
        let workunit = task.workunit;
        let deadline = min(max(task.due - now(), task.deadline / 2.0), workunit.deadline);
        if workunit.open && !workunit.out_of_tasks && feasibility::duration(worker, task) <= deadline {
            task.resend(deadline + config::REPORT_GRACE_PERIOD);
            resent = true;
        } else {
            task.deadline = max(now() - task.sent_at, 1e-6);
        }
    }
    resent
}
