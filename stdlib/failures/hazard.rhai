//! Crashes a task once it has computed for a drawn `time_to_failure`, so that long tasks fail more.
//!
//! A Weibull distribution with a shape above 1 gives a hazard that grows with run time, and an
//! exponential one a constant hazard.

const TIME_TO_FAILURE = param("time_to_failure", weibull(2.0, days(2)));

fn outcome(worker, task) {
    let lasts = TIME_TO_FAILURE.draw();
    let needs = worker.true_time(task);
    if lasts < needs { crash(lasts / needs) } else { "correct" }
}
