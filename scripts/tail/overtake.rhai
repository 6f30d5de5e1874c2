//! Keeps a batch from slow workers, and copies a straggler only to a worker that should overtake it.
//!
//! Attach it to the scheduler of workers that poll. A worker's pace is the mean turnaround of its
//! answers. One that is over `slowest` times the pace of all gets a workunit only once that has waited
//! as long as the worker would take.
//!
//! A task is expected to need its worker's pace less its age, or its age again if that is more. Once a
//! batch is the share `after` done, a worker that asks gets a copy of the workunit that is furthest
//! from done, if all its tasks are expected to need over `gain` times this worker's pace.

const SLOWEST = param("slowest", 1.7);
const AFTER = param("after", 0.85);
const GAIN = param("gain", 2.0);

require_share("after", AFTER);

track("worker", "answers", 0);
track("worker", "total", 0.0);
track("run", "answers", 0);
track("run", "total", 0.0);
track("batch", "ending", false);
track("run", "tail", []);

fn on_result(task) {
    if task.state == "pending" {
        task.worker.answers += 1;
        task.worker.total += now() - task.sent_at;
        run.answers += 1;
        run.total += now() - task.sent_at;
    }
}

fn accept(worker, task) {
    pace(worker) <= max(SLOWEST * pace(run), now() - task.workunit.created)
}

fn on_batch(batch) {
    if !batch.ending && batch.done >= AFTER * batch.needed {
        batch.ending = true;
        run.tail.append(batch.workunits);
    }
}

fn on_request(worker) {
    if worker.answers == 0 || worker.free_cores == 0 { return; }
    let longest = GAIN * pace(worker);
    let open = [];
    let chosen = -1;
    for workunit in run.tail {
        if !workunit.exists || !workunit.open { continue; }
        let needs = time_left(workunit);
        if needs > longest && workunit.can_spare(worker) {
            longest = needs;
            chosen = open.len();
        }
        open.push(workunit);
    }
    run.tail = open;
    if chosen >= 0 { open[chosen].send_spare(worker); }
}

// Of a worker, or of the whole run. Zero before the first answer.
fn pace(owner) {
    owner.total / max(owner.answers, 1)
}

fn time_left(workunit) {
    let least = forever();
    for task in workunit.tasks {
        if task.state == "unsent" { return 0.0; }
        if task.state == "in_progress" {
            let age = now() - task.sent_at;
            least = min(least, max(pace(task.worker) - age, age));
        }
    }
    least
}
