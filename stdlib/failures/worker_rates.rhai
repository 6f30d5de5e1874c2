//! Like `failure_rates`, with each worker's own rates, which are its traits.
//!
//! `error_rate` and `lost_rate` are shares of the tasks sent, and `valid_rate` is a share of the answers.
//! A rate that is missing spoils nothing.
//!
//! In place of `lost_rate`, SimBA's traces have a `timeout_rate`, which is a share of the unsuccessful
//! tasks, not of those sent. It goes with `error_rate`, or with `unsuccessful_rate` as a share of those sent.

fn outcome(worker, task) {
    let error = 0.0;
    let lost = 0.0;
    if worker.has("lost_rate") || !worker.has("timeout_rate") && !worker.has("unsuccessful_rate") {
        if !worker.has("lost_rate") && !worker.has("error_rate") && !worker.has("valid_rate") {
            throw "the worker has none of the traits `error_rate`, `lost_rate` and `valid_rate`";
        }
        error = rate_or(worker, "error_rate", 0.0);
        lost = rate_or(worker, "lost_rate", 0.0);
        require_share("error_rate + lost_rate", error + lost);
    } else {
        let timeout = rate(worker, "timeout_rate");
        let unsuccessful = unsuccessful_rate(worker, timeout);
        lost = unsuccessful * timeout;
        error = unsuccessful - lost;
    }
    let draw = random();
    if draw < lost {
        "lost"
    } else if draw < lost + error {
        "error"
    } else if chance(rate_or(worker, "valid_rate", 1.0)) {
        "correct"
    } else {
        "wrong"
    }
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
