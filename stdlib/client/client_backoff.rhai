//! Waits longer after each request that brings nothing, as BOINC's client does.
//!
//! After an empty reply the interval is `first`, and doubles up to `longest`. The wait is from half to
//! one and a half intervals. Receiving or finishing a task starts it afresh, and so does being off.
//! While the server is down, the interval doubles from two minutes to four hours, and the wait is from half of it to all.

const FIRST = param("first", minutes(10));
const LONGEST = param("longest", days(1));

track("worker", "failures", 0);
track("worker", "sent_at_failure", 0);
// The empty replies that came before the worker was last off.
track("worker", "forgotten", 0);

fn on_state(worker) {
    if worker.state == "off" && worker.empty_replies > 0 && worker.failures == 0 {
        worker.forgotten = worker.empty_replies;
        wake(worker);
    }
}

fn retry_after(worker) {
    if !run.server_up {
        let served_since = worker.sent != worker.sent_at_failure;
        worker.sent_at_failure = worker.sent;
        if served_since { worker.failures = 0; }
        return after_failure(worker);
    }
    worker.failures = 0;
    if worker.empty_replies <= worker.forgotten { worker.forgotten = 0; }
    if worker.empty_replies == 0 { return minutes(1); }
    after_empty_replies(worker.empty_replies - worker.forgotten)
}

fn after_failure(worker) {
    worker.failures = worker.failures % 10 + 1;
    min(60.0 * 2.0 ** worker.failures, hours(4)) * (0.5 + 0.5 * random())
}

fn after_empty_replies(count) {
    min(FIRST * 2.0 ** min(count - 1, 60), LONGEST) * (0.5 + random())
}
