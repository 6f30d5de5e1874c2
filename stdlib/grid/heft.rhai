//! HEFT: maps a whole workflow when it arrives, longest remaining path first, each workunit to the gap
//! in which it finishes soonest.
//!
//! A file is sent on as soon as it is written, and each core runs its workunits in the planned order. The plan
//! gives each task one core, and is not revised. The series `planned_end` is when each plan should be done.

import "weather" as weather;
import "workflow_costs" as costs;
import "upward_rank" as upward_rank;

series("planned_end");
track("run", "unmapped", []);
// A slot is a core of a worker. Each has its workunits that are not done, by planned start.
track("run", "slots", []);
track("run", "agendas", []);
track("workunit", "slot", -1);
track("workunit", "start", 0.0);
track("workunit", "end", 0.0);

fn on_start() {
    weather::on_start();
    for worker in workers() { run.slots.pad(run.slots.len() + worker.cores, worker); }
    run.agendas.pad(run.slots.len(), []);
}

fn on_create(workunit) {
    // The timer rings once the whole workflow exists, and before any of it is sent.
    if run.unmapped.is_empty() { set_timer("map", 0); }
    run.unmapped.push(workunit);
}

fn on_timer(name) {
    weather::on_timer(name);
    if name != "map" { return; }
    drop_finished();
    let end = now();
    for workunit in upward_rank::order(run.unmapped.filter(|workunit| workunit.exists)) {
        place(workunit);
        end = max(end, workunit.end);
    }
    run.unmapped = [];
    record("planned_end", end);
}

fn place(workunit) {
    for (host, slot) in run.slots {
        if !host.can_run(workunit) { continue; }
        let time = costs::run_time(workunit, host);
        let start = costs::fetched_at(workunit, host);
        for parent in workunit.parents {
            let transfer = costs::transfer(costs::passed(parent, workunit), run.slots[parent.slot], host);
            start = max(start, parent.end + transfer);
        }
        for other in run.agendas[slot] {
            if other.end > start && other.start < start + time { start = other.end; }
        }
        if workunit.slot < 0 || start + time < workunit.end {
            workunit.slot = slot;
            workunit.start = start;
            workunit.end = start + time;
        }
    }
    if workunit.slot < 0 { throw "no worker can run one of the workunits"; }
    let earlier = run.agendas[workunit.slot].filter(|other| other.start <= workunit.start).len();
    run.agendas[workunit.slot].insert(earlier, workunit);
}

fn drop_finished() {
    for slot in 0..run.slots.len() { run.agendas[slot].retain(|workunit| workunit.exists && workunit.open); }
}

fn plan() {
    if run.unsent_tasks == 0 { return; }
    drop_finished();
    for (host, slot) in run.slots {
        for workunit in run.agendas[slot] {
            if workunit.waiting_for > 0 { break; }
            send_tasks(workunit, host);
        }
    }
}

// Further replicas go to whoever is free.
fn send_tasks(workunit, worker) {
    for task in workunit.tasks {
        if task.state != "unsent" { continue; }
        for host in if can_send(task, worker) { [worker] } else { idle_workers() } {
            if can_send(task, host) { send(task, host); }
        }
    }
}

fn on_result(task) {
    if task.state != "pending" { return; }
    for child in task.workunit.children {
        if !child.exists || child.slot < 0 || run.slots[child.slot].line.is_finite() { continue; }
        for file in task.workunit.writes {
            if file in child.reads { stage(file, run.slots[child.slot].site); }
        }
    }
}
