//! A module that tells GPU work from the rest. A GPU is the resource named `gpu`.
//!
//! `gpu_multiplier` is how many CPUs a GPU counts as in `task_limits` and `daily_quota`, as in BOINC.

export const MULTIPLIER = param("gpu_multiplier", 0);
export const PRESENT = "gpu" in resources();

if MULTIPLIER < 0 { throw "`gpu_multiplier` cannot be negative"; }

// The GPUs that a task of the workload holds.
fn used_by(workload) {
    if PRESENT { workload_needs(workload, "gpu") } else { 0.0 }
}

fn are_used_by(workload) {
    PRESENT && workload_needs(workload, "gpu") > 0.0
}

fn of(worker) {
    if PRESENT { worker.capacity("gpu").ceiling().to_int() } else { 0 }
}
