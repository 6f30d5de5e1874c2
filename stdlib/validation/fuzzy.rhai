//! Lets answers match when they are within a `tolerance` of each other.
//!
//! It works with any validator. The tolerance is in the unit of the offsets that `platform_rounding`
//! and `saboteurs` give their answers, so one that is too wide lets wrong answers in.

const TOLERANCE = param("tolerance", 0.01);

if TOLERANCE < 0.0 { throw "`tolerance` cannot be negative"; }

track("run", "answered", false);
track("run", "differed", false);

fn on_create(workunit) {
    workunit.tolerance = TOLERANCE;
}

fn on_result(task) {
    if run.differed || task.state != "pending" { return; }
    run.answered = true;
    // The earlier answers that match any are all alike, so one of them stands for the rest.
    for other in task.workunit.results {
        let distance = task.distance(other);
        if other == task || distance.is_infinite() { continue; }
        run.differed = distance > 0.0;
        return;
    }
}

fn on_end() {
    require(run.differed || !run.answered, "replicas whose answers differ a little, as under `platform_rounding`");
}
