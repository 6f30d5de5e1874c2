//! Waits longer after each request that brings nothing, as BOINC's client does.
//!
//! After an empty reply the interval is `first`, and doubles up to `longest`. The wait is from half to
//! one and a half intervals. Receiving or finishing a task starts it afresh. While the server is down,
//! the interval doubles from two minutes to four hours, and the wait is from half of it to all.

const FIRST = param("first", minutes(10));
const LONGEST = param("longest", days(1));

track("worker", "failures", 0);
track("worker", "sent_at_failure", 0);

fn retry_after(worker) {
    if !run.server_up {
        let served_since = worker.sent != worker.sent_at_failure;
        worker.sent_at_failure = worker.sent;
        worker.failures = if served_since { 1 } else { worker.failures % 10 + 1 };
        return min(60.0 * 2.0 ** worker.failures, hours(4)) * (0.5 + 0.5 * random());
    }
    worker.failures = 0;
    if worker.empty_replies == 0 { return minutes(1); }
    min(FIRST * 2.0 ** min(worker.empty_replies - 1, 60), LONGEST) * (0.5 + random())
}
