//! Sends work only to workers whose availability and reliability keep up with the population's.
//!
//! Each threshold is `factor` times the mean of the workers that have a history, and is reviewed
//! `every` so often while results come in. So the bar drops when all do badly, as on a broken batch.
//! The ratios are those of `threshold`.

const FACTOR = param("factor", 0.8);
const EVERY = param("every", hours(6));

require_share("factor", FACTOR);

track("run", "availability", 0.0);
track("run", "reliability", 0.0);
track("run", "review_due", false);
track("worker", "refused", false);

series("availability_threshold");
series("reliability_threshold");

fn admit(worker) {
    worker.refused = !qualifies(worker);
    !worker.refused
}

fn on_result(task) {
    if !run.review_due {
        run.review_due = true;
        set_timer("review", EVERY);
    }
}

fn on_timer(name) {
    let availability = 0.0;
    let reliability = 0.0;
    let with_ended = 0;
    let with_judged = 0;
    for worker in workers() {
        if ended(worker) > 0 {
            availability += worker.returned.to_float() / ended(worker);
            with_ended += 1;
        }
        if judged(worker) > 0 {
            reliability += worker.valid.to_float() / judged(worker);
            with_judged += 1;
        }
    }
    run.availability = FACTOR * availability / max(with_ended, 1);
    run.reliability = FACTOR * reliability / max(with_judged, 1);
    run.review_due = false;
    record("availability_threshold", run.availability);
    record("reliability_threshold", run.reliability);
    for worker in workers() {
        if worker.refused && qualifies(worker) { wake(worker); }
    }
}

fn qualifies(worker) {
    worker.returned >= run.availability * ended(worker) && worker.valid >= run.reliability * judged(worker)
}

fn ended(worker) {
    worker.returned + worker.errors + worker.timeouts
}

fn judged(worker) {
    worker.valid + worker.invalid
}
