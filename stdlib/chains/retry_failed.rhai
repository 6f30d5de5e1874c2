//! Makes a failed link again, so that its chain goes on from the last one that was done.
//!
//! Attach it to a workload. A chain has `retries` in all. A workunit that a script gave up, or
//! whose parent failed, is not retried.

const RETRIES = param("retries", 3);

track("chain", "retries", 0);

fn on_failed(workunit) {
    if workunit.retries < RETRIES && workunit.failure != "script" && workunit.waiting_for == 0 {
        workunit.retries += 1;
        workunit.retry();
    }
}
