//! Runs two projects side by side, since a fit has only one variant and this one needs two rows.
//!
//! The thresholds of `ratios.rhai` spare the group `fcfs`. Every workunit has the same `size`, so that one
//! path sets it for both projects.

import "ratios.rhai" as ratios;

const SIZE = param("size", quantity("18 TFLOP"));

fn on_create(workunit) {
    workunit.size = SIZE;
    workunit.estimate = SIZE;
}

fn admit(worker) {
    worker.group == "fcfs" || ratios::admit(worker)
}
