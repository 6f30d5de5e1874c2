//! Sends retries first, and only to workers that have proved reliable.
//!
//! As in BOINC, a reliable worker has `streak` valid answers in a row, and once it has over ten
//! samples, a mean turnaround within `max_turnaround`. A retry waits for one for ever. To let anyone take it
//! after a while, give `patience`, which BOINC lacks. With `per_workload`, a worker is judged for each workload
//! apart. The other parameters are those of `retries_first`.

import "host_records" as records;
import "retries_first" as retries;

const STREAK = param("streak", 10);
const MAX_TURNAROUND = param("max_turnaround", forever());
const PATIENCE = param("patience", forever());

track("record", "streak", 0);
track("record", "samples", 0);
track("record", "turnaround", 0.0);
track("run", "refused", false);
track("run", "proved", false);

fn accept(worker, task) {
    !retries::is_retry(task.workunit) || accept_if_reliable(worker, task)
}

fn on_create(workunit) {
    retries::demote(workunit);
}

fn on_result(task) {
    update_record(task);
    if retries::promote(task.workunit) && PATIENCE < forever() { set_timer("release", PATIENCE, task.workunit); }
}

fn on_verdict(task) {
    let record = records::of(task.worker, task.workload);
    record.streak = if task.valid { record.streak + 1 } else { 0 };
    if is_reliable(record) { run.proved = true; }
}

fn on_timer(name, workunit) {
    if workunit.exists { retries::demote(workunit); }
}

fn on_end() {
    require(run.proved || !run.refused, `a reliable worker, with ${STREAK} valid answers in a row`);
}

fn accept_if_reliable(worker, task) {
    if is_reliable(records::of(worker, task.workload)) { return true; }
    run.refused = true;
    pass_over();
    false
}

fn is_reliable(record) {
    record.streak >= STREAK && (record.samples <= 10 || record.turnaround <= MAX_TURNAROUND)
}

fn update_record(task) {
    let record = records::of(task.worker, task.workload);
    if task.state == "pending" || task.state == "timed_out" {
        record.samples += 1;
        record.turnaround = records::moved_mean(record.turnaround, now() - task.sent_at, record.samples, 20, 0.01);
    }
    if retries::has_failed(task) { record.streak = 0; }
}
