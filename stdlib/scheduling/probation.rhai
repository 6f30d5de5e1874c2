//! Like `threshold`, but a worker below the bar can earn its way back on spare replicas.
//!
//! It gets one at a time, and at most one `every` so often. Each copies a workunit that a worker in good
//! standing has just taken, and that neither waits for it nor replaces it. A quorum of one is raised
//! to two, so that no answer is accepted on its word alone. The other parameters are those of `threshold`.

import "threshold" as threshold;

const EVERY = param("every", hours(1));
const REMEMBERED = 50;

if EVERY < 1.0 { throw "`every` must be at least a second"; }

track("run", "recent", []);
track("workunit", "listed", false);
track("worker", "on_probation", false);
track("worker", "next_trial", 0.0);

counter("trials");

// Probation ends only once every trial is judged.
fn admit(worker) {
    let unjudged = worker.returned - worker.valid - worker.invalid;
    worker.on_probation = !threshold::admit(worker) || worker.on_probation && unjudged > 0;
    !worker.on_probation
}

fn on_send(task) {
    let workunit = task.workunit;
    if !workunit.listed {
        workunit.listed = true;
        run.recent.push(workunit);
        if run.recent.len() > REMEMBERED { run.recent.shift(); }
    }
}

fn on_request(worker) {
    if worker.in_progress > 0 || threshold::admit(worker) { return; }
    if now() >= worker.next_trial {
        worker.next_trial = (now() + EVERY).ceiling();
        for age in 1..=run.recent.len() {
            let index = run.recent.len() - age;
            let workunit = run.recent[index];
            if workunit.exists && workunit.can_spare(worker) && !has_had(worker, workunit) {
                run.recent.remove(index);
                workunit.quorum = max(workunit.quorum, 2);
                workunit.send_spare(worker);
                count("trials");
                return;
            }
        }
    }
    wake_in(worker, worker.next_trial - now());
}

// Once a workunit is replicated, even a failed task of it rules its worker out.
fn has_had(worker, workunit) {
    for task in workunit.tasks {
        if task.state != "unsent" && task.state != "cancelled" && task.worker == worker { return true; }
    }
    false
}
