//! Like `failure_rates`, with each worker's own rates, which are its traits.
//!
//! `error_rate` and `lost_rate` are shares of the tasks sent, and `valid_rate` is a share of the answers.
//! A rate that is missing spoils nothing. An error comes after the share `crash_point` of the run time.
//!
//! In place of `lost_rate`, SimBA's traces have a `timeout_rate`, which is a share of the unsuccessful
//! tasks, not of those sent. It goes with `error_rate`, or with `unsuccessful_rate` as a share of those sent.

const CRASH_POINT = param("crash_point", fixed(1));

// A draw below each is at least that bad. They are worked out for a worker's first task.
track("worker", "lost_below", 0.0);
track("worker", "error_below", 0.0);
track("worker", "wrong_below", 2.0);

fn outcome(worker, task) {
    let draw = random();
    if draw >= worker.wrong_below { return "correct"; }
    if worker.wrong_below == 2.0 { read_rates(worker); }
    if draw < worker.lost_below {
        "lost"
    } else if draw < worker.error_below {
        crash(min(max(CRASH_POINT.draw(), 0.0), 1.0))
    } else if draw < worker.wrong_below {
        "wrong"
    } else {
        "correct"
    }
}

fn read_rates(worker) {
    if worker.has("lost_rate") || !worker.has("timeout_rate") && !worker.has("unsuccessful_rate") {
        if !worker.has("lost_rate") && !worker.has("error_rate") && !worker.has("valid_rate") {
            // BOINC's own files have no rates, so there the cause is not a misspelt trait.
            if !worker.has("os_name") && !worker.has("low_turnaround") {
                throw "the worker has none of the traits `error_rate`, `lost_rate` and `valid_rate`";
            }
            require(false, "a `history` from which BOINC's hosts take their rates of failure");
        }
        worker.lost_below = rate_or(worker, "lost_rate", 0.0);
        worker.error_below = worker.lost_below + rate_or(worker, "error_rate", 0.0);
        require_share("error_rate + lost_rate", worker.error_below);
    } else {
        let timeout = rate(worker, "timeout_rate");
        worker.error_below = unsuccessful_rate(worker, timeout);
        worker.lost_below = worker.error_below * timeout;
    }
    worker.wrong_below = 1.0 - (1.0 - worker.error_below) * rate_or(worker, "valid_rate", 1.0);
}

fn unsuccessful_rate(worker, timeout) {
    if worker.has("unsuccessful_rate") { return rate(worker, "unsuccessful_rate"); }
    // Errors are the unsuccessful tasks that did not time out.
    let error = rate(worker, "error_rate");
    if timeout == 1.0 || error + timeout > 1.0 {
        throw "`error_rate` and `timeout_rate` give no share of unsuccessful tasks; give `unsuccessful_rate`";
    }
    error / (1.0 - timeout)
}

fn rate_or(worker, name, missing) {
    if worker.has(name) { rate(worker, name) } else { missing }
}

fn rate(worker, name) {
    let value = worker.number(name);
    require_share(name, value);
    value
}
