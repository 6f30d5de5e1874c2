//! Sends tasks only to workers with enough memory.
//!
//! `needs` lists what each workload needs, in the order of the scenario and in the unit of the
//! `reported` trait `memory`.

const NEEDS = param("needs", [0.0]);

fn on_start() {
    if NEEDS.len() != workloads().len() { throw "`needs` must have one entry for each workload"; }
}

fn accept(worker, task) {
    for (workload, index) in workloads() {
        if workload == task.workload && worker.number("memory") >= NEEDS[index] { return true; }
    }
    pass_over();
    false
}
