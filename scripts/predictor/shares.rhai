//! Reports the rows of SimBA's Table 1, in percent of the tasks sent.
//!
//! The table has no row for answers that wait for their quorum, so they count as in progress.

counter("valid");
counter("invalid");
counter("error");
counter("timed_out");
counter("in_progress");

fn on_end() {
    let sent = 0;
    for worker in workers() { sent += worker.sent; }
    let percent = 100.0 / sent;
    for worker in workers() {
        let pending = worker.returned - worker.valid - worker.invalid;
        count("valid", worker.valid * percent);
        count("invalid", worker.invalid * percent);
        count("error", worker.errors * percent);
        count("timed_out", worker.timeouts * percent);
        count("in_progress", (worker.in_progress + pending) * percent);
    }
}
