//! Has volunteers abort tasks that run for longer than their `patience`.
//!
//! Each worker draws its patience once. An abort is reported, and is no error.

const PATIENCE = param("patience", log_normal(days(1), 1.0));

track("worker", "patience", -1.0);

fn outcome(worker, task) {
    if worker.patience < 0.0 { worker.patience = PATIENCE.draw(); }
    let needs = worker.true_time(task);
    if worker.patience < needs { abandon(worker.patience / needs) } else { "correct" }
}
