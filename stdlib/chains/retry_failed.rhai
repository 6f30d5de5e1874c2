//! Makes a failed link again, so that its chain goes on from the last one that was done.
//!
//! Attach it to a workload. A chain has `retries` in all. A workunit that a script gave up, or
//! whose parent failed, is not retried.

const RETRIES = param("retries", 3);
const NO_LIMIT = 65_535;

track("chain", "retries", 0);

track("run", "can_fail", false);

fn on_create(workunit) {
    let limit = min(min(workunit.max_errors, workunit.max_successes), workunit.max_total);
    if limit < NO_LIMIT || workunit.requested.is_finite() { run.can_fail = true; }
}

fn on_end() { require(run.can_fail, "work that can fail, as it can with a `max_errors` or a `max_total`"); }

fn on_failed(workunit) {
    run.can_fail = true;
    if workunit.retries < RETRIES && workunit.failure != "script" && workunit.waiting_for == 0 {
        workunit.retries += 1;
        workunit.retry();
    }
}
