//! Keeps a small group of reliable workers for the last workunits of each batch.
//!
//! Attach it to the scheduler. The workers of `group` get no other work. Once a batch is the share
//! `after` done, they run as many copies of each of its open workunits as that still needs answers, and
//! drop them if others answer first.

import "batch_tail" as tail;
import "extra_copies" as extra;

export const GROUP = param("group", "pool");
const AFTER = param("after", 0.9);

require_share("after", AFTER);
require_batch();

// The workunits that may want another copy.
track("run", "wanted", []);
track("run", "asked_for", false);
track("run", "copied", false);
track("batch", "ending", false);
track("batch", "failures_seen", 0);
track("workunit", "listed", false);

fn on_start() {
    for workload in workloads() {
        if !workers().some(|worker| worker.group != GROUP && worker.runs(workload)) {
            throw `no worker is outside the pool to run "${workload}", so its work could not begin`;
        }
    }
}

fn admit(worker) { worker.group != GROUP }

fn on_batch(batch) {
    if batch.ending && (!batch.open || batch.failed > batch.failures_seen) {
        for worker in workers(GROUP) {
            for task in worker.tasks {
                if !task.workunit.open { task.abort(); }
            }
        }
    }
    batch.failures_seen = batch.failed;
    review(batch);
}

fn on_create(workunit) {
    extra::on_create(workunit);
    if workunit.in_batch {
        review(workunit.batch);
        want(workunit);
    }
}

// An error, a time-out or an answer that disagrees may call for another copy.
fn on_result(task) {
    if task.workunit.in_batch && (task.state != "pending" || task.workunit.quorum > 1) { want(task.workunit); }
}

fn on_verdict(task) {
    let workunit = task.workunit;
    if workunit.open {
        if workunit.in_batch { want(workunit); }
        return;
    }
    for other in workunit.tasks {
        if other.spare && other.worker.group == GROUP { other.abort(); }
    }
}

fn on_request(worker) {
    if worker.group != GROUP { return; }
    let index = 0;
    while index < run.wanted.len() && worker.free_cores > 0 {
        let workunit = run.wanted[index];
        if !workunit.exists || !workunit.open || copies_lacking(workunit) <= 0 {
            if workunit.exists { workunit.listed = false; }
            run.wanted.remove(index);
            continue;
        }
        if worker.has_room(workunit) && extra::may_spare(workunit, worker) {
            extra::allow(workunit, 1);
            workunit.send_spare(worker);
            run.copied = true;
        }
        index += 1;
    }
}

fn on_end() {
    require(run.copied || !run.asked_for, "a worker in its `group` that may run the last workunits of a batch");
}

fn review(batch) {
    if batch.ending || !batch.open || !tail::has_begun(batch, AFTER) { return; }
    batch.ending = true;
    for workunit in batch.workunits { list(workunit); }
    wake_pool();
}

fn want(workunit) {
    if workunit.batch.ending && workunit.open && copies_lacking(workunit) > 0 {
        list(workunit);
        wake_pool();
    }
}

fn list(workunit) {
    if !workunit.listed { run.wanted.push(workunit); }
    workunit.listed = true;
    run.asked_for = true;
}

fn wake_pool() {
    for worker in workers(GROUP) {
        if worker.free_cores > 0 { wake(worker); }
    }
}

// With a quorum of answers and no verdict, they disagree, and one more is needed.
fn copies_lacking(workunit) {
    let lacking = max(workunit.quorum - workunit.returned, 1);
    for task in workunit.tasks {
        if task.spare && task.state == "in_progress" && task.worker.group == GROUP { lacking -= 1; }
    }
    lacking
}
