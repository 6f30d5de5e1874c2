//! Refuses a task that the worker could not finish by its deadline, after the tasks that it holds.
//!
//! Times are estimates, stretched by the share of time that the worker has been available. As in
//! BOINC, a worker with nothing to do gets a task in any case, and each task that it holds delays the
//! next by its share of all the cores. A task for which there are free cores has no delay. A request looks
//! at `lookahead` tasks that do not fit before it gives up on the rest.
//!
//! `boinc_client` tells the server its own share of time and its delays, for its cores and for its GPUs. They
//! count only the tasks that are in danger, and they hold even if cores are free.

import "gpus" as gpus;

const LOOKAHEAD = param("lookahead", 20);
const UNTOLD = -1.0;

require_deadline();

track("worker", "is_told", false);
track("worker", "on_share", 1.0);
track("worker", "delay", 0.0);
track("worker", "gpu_delay", 0.0);
track("worker", "misfits", 0);

fn on_request(worker) {
    let told = worker.told("available_frac", UNTOLD);
    worker.is_told = told != UNTOLD;
    worker.misfits = 0;
    if worker.is_told {
        worker.on_share = max(told, 0.1);
        worker.delay = worker.told("estimated_delay", 0.0);
        if gpus::PRESENT { worker.gpu_delay = worker.told("gpu_estimated_delay", 0.0); }
    } else {
        let age = now() - worker.joined;
        worker.on_share = if age > 0.0 { max(worker.uptime / age, 0.1) } else { 1.0 };
        worker.delay = worker.backlog / worker.cores / worker.on_share;
    }
}

fn accept(worker, task) {
    if fits(worker, task, task.workunit.deadline) { return true; }
    worker.misfits += 1;
    if worker.misfits >= LOOKAHEAD { pass_over(); }
    false
}

fn on_send(task) {
    let worker = task.worker;
    if gpus::PRESENT && has_own_delay(worker, task) {
        worker.gpu_delay += duration(worker, task) * gpus::used_by(task.workload) / gpus::of(worker);
    } else {
        worker.delay += duration(worker, task) * worker.width(task.workunit) / worker.cores;
    }
}

fn fits(worker, task, deadline) {
    let delay = if gpus::PRESENT && has_own_delay(worker, task) { worker.gpu_delay } else { worker.delay };
    if delay == 0.0 { return true; }
    if !worker.is_told && worker.has_room(task.workunit) { delay = 0.0; }
    delay + duration(worker, task) <= deadline
}

fn has_own_delay(worker, task) {
    worker.is_told && gpus::are_used_by(task.workload)
}

fn duration(worker, task) {
    worker.expected_time(task) / worker.on_share
}
