//! Makes a worker wait after a failure, twice as long for each further one. A valid answer halves the wait.

const FIRST = param("first", hours(6));
const CHECK_EVERY = hours(1);

track("worker", "penalty", 0.0);
track("worker", "barred_until", 0.0);
counter("failures");

fn admit(worker) {
    now() >= worker.barred_until
}

fn on_result(task) {
    if task.state == "error" || task.state == "timed_out" {
        punish(task.worker);
    }
}

fn on_verdict(task) {
    let worker = task.worker;
    if task.valid {
        worker.penalty = worker.penalty / 2.0;
    } else {
        punish(worker);
    }
}

fn punish(worker) {
    worker.penalty = max(FIRST, 2.0 * worker.penalty);
    worker.barred_until = now() + worker.penalty;
    count("failures");
}

// A refused worker does not ask again until it is woken.
fn on_start() {
    set_timer("release", CHECK_EVERY);
}

fn on_timer(name) {
    for worker in workers() {
        if worker.barred_until > now() - CHECK_EVERY && worker.barred_until <= now() {
            wake(worker);
        }
    }
    set_timer(name, CHECK_EVERY);
}
