//! Replicates a workunit only if its first worker is not trusted.
//!
//! This is BOINC's rule. A worker with fewer than `streak` checked, valid answers in a row is never
//! trusted. With c of them, a request of its is trusted with probability 1 - 1/c. Workunits start with
//! one task, and an untrusted worker raises that to `quorum`, or to the workload's if that is larger.
//!
//! A worker starts with the streak in its `reported` trait `consecutive_valid`, if all have one. Work that was
//! sent before the run keeps the quorum that `in_progress` gives it.

const QUORUM = param("quorum", 2);
const STREAK = param("streak", 10);

if QUORUM < 2 || STREAK < 1 { throw "`quorum` must be at least 2, and `streak` at least 1"; }

track("worker", "streak", 0);
track("worker", "trusted", false);
track("worker", "drawn_at", -1.0);
track("chain", "full_quorum", QUORUM);
track("workunit", "given_quorum", 1);

fn on_start() {
    if !has_trait("consecutive_valid") { return; }
    for worker in workers() { worker.streak = worker.number("consecutive_valid").to_int(); }
}

fn on_create(workunit) {
    workunit.given_quorum = workunit.quorum;
    workunit.full_quorum = max(workunit.full_quorum, workunit.quorum);
    workunit.quorum = 1;
    workunit.replicas = 1;
}

fn on_send(task) {
    if task.sent_at < 0.0 {
        task.workunit.quorum = task.workunit.given_quorum;
        return;
    }
    let worker = task.worker;
    // One draw serves all the tasks of a reply.
    if worker.drawn_at != now() {
        worker.drawn_at = now();
        worker.trusted = worker.streak >= STREAK && chance(1.0 - 1.0 / worker.streak);
    }
    if !worker.trusted { task.workunit.quorum = max(task.workunit.quorum, task.workunit.full_quorum); }
}

fn on_result(task) {
    if task.state == "error" || task.state == "timed_out" || task.state == "aborted" { task.worker.streak = 0; }
}

fn on_verdict(task) {
    if !task.valid {
        task.worker.streak = 0;
    } else if task.workunit.quorum > 1 {
        task.worker.streak += 1;
    }
}
