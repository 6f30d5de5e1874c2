//! Sends tasks only to workers with enough memory.
//!
//! `needs` lists what each workload needs, in the order of the scenario. Write it as the `reported` trait
//! `memory` is written: `["8 GB", "1 GB"]` for quantities, or plain numbers in the trait's own unit.

const GIVEN = param("needs", []).map(|need| if type_of(need) == "string" { quantity(need) } else { 1.0 * need });
const NEEDS = if GIVEN.is_empty() { [0.0] } else { GIVEN };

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
