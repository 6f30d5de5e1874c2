//! Asks an agent whether a worker gets work. It is shown the same record that `threshold` reads.

fn admit(worker) {
    // The two added to the count keep one early failure from looking like a habit.
    let ended = 2.0 + worker.returned + worker.errors + worker.timeouts;
    let shares = [worker.valid / ended, worker.invalid / ended, worker.errors / ended, worker.timeouts / ended];
    external("act", shares) > 0.0
}

// Each hour of each open workunit costs 1, so the rewards add up to about minus the sum of the turnarounds.
fn on_start() {
    set_timer("charge", hours(1));
}

fn on_timer(name) {
    external("reward", [-1.0 * run.open_workunits]);
    set_timer(name, hours(1));
}
