//! HEFT: maps a whole workflow when it arrives, longest remaining path first, each workunit to the gap
//! in which it finishes soonest.
//!
//! Paths count mean run times and the mean time to move the files between parent and child. A file is
//! sent on as soon as it is written, and each core runs its workunits in the planned order. The plan gives
//! each task one core, and is not revised. The series `planned_end` is when each plan should be done.

import "weather" as weather;

series("planned_end");
track("run", "unmapped", []);
// A slot is a core of a worker. Each has its workunits that are not done, by planned start.
track("run", "slots", []);
track("run", "agendas", []);
track("workunit", "parents", []);
track("workunit", "unplaced_parents", 0);
track("workunit", "rank", 0.0);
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
    let all = [];
    for workunit in run.unmapped {
        if !workunit.exists { continue; }
        all.push(workunit);
        for child in workunit.children { if child.exists { child.parents.push(workunit); } }
    }
    run.unmapped = [];
    let upward = in_order(all);
    upward.reverse();
    for workunit in upward { rank(workunit); }
    let end = now();
    for workunit in in_order(all) { end = max(end, place(workunit)); }
    record("planned_end", end);
}

fn plan() {
    for slot in 0..run.slots.len() {
        let agenda = [];
        let blocked = false;
        for workunit in run.agendas[slot] {
            if !workunit.exists || !workunit.open { continue; }
            agenda.push(workunit);
            blocked = blocked || workunit.waiting_for > 0;
            if !blocked { send_tasks(workunit, run.slots[slot]); }
        }
        run.agendas[slot] = agenda;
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

// Further replicas go to whoever is free.
fn send_tasks(workunit, worker) {
    for task in workunit.tasks {
        if task.state != "unsent" { continue; }
        for host in if can_send(task, worker) { [worker] } else { idle_workers() } {
            if can_send(task, host) { send(task, host); }
        }
    }
}

// Highest rank first, among those whose parents have come.
fn in_order(all) {
    let ready = [];
    for workunit in all {
        workunit.unplaced_parents = workunit.parents.len();
        if workunit.parents.is_empty() { ready.push(workunit); }
    }
    let order = [];
    while !ready.is_empty() {
        let best = 0;
        for i in 0..ready.len() { if ready[i].rank > ready[best].rank { best = i; } }
        order.push(ready[best]);
        ready.remove(best);
        for child in order[-1].children {
            if !child.exists { continue; }
            child.unplaced_parents -= 1;
            if child.unplaced_parents == 0 { ready.push(child); }
        }
    }
    order
}

fn rank(workunit) {
    let hosts = workers();
    let total = 0.0;
    for host in hosts { total += run_time(workunit, host); }
    let longest = 0.0;
    for child in workunit.children {
        if child.exists { longest = max(longest, mean_transfer(passed(workunit, child), hosts) + child.rank); }
    }
    workunit.rank = total / hosts.len() + longest;
}

// Returns its planned end.
fn place(workunit) {
    for slot in 0..run.slots.len() {
        let host = run.slots[slot];
        if !host.can_run(workunit) { continue; }
        let time = run_time(workunit, host);
        let start = inputs_ready(workunit, host);
        for other in run.agendas[slot] {
            if other.exists && other.end > start && other.start < start + time { start = other.end; }
        }
        if workunit.slot < 0 || start + time < workunit.end {
            workunit.slot = slot;
            workunit.start = start;
            workunit.end = start + time;
        }
    }
    if workunit.slot < 0 { throw "no worker can run one of the workunits"; }
    let agenda = run.agendas[workunit.slot];
    let i = agenda.len();
    agenda.push(workunit);
    while i > 0 && agenda[i - 1].exists && agenda[i - 1].start > workunit.start { agenda[i] = agenda[i - 1]; i -= 1; }
    agenda[i] = workunit;
    run.agendas[workunit.slot] = agenda;
    workunit.end
}

fn inputs_ready(workunit, host) {
    let ready = now() + weather::download_time(workunit.input, run.server, host);
    for file in workunit.reads {
        if file_sites(file).is_empty() { continue; }
        ready += weather::download_time(host.lacks(file), nearest_copy(file, host.site), host);
    }
    for parent in workunit.parents {
        ready = max(ready, parent.end + transfer(passed(parent, workunit), run.slots[parent.slot], host));
    }
    ready
}

fn run_time(workunit, host) {
    if host.can_run(workunit) { host.expected_time(workunit) / weather::cpu(host, 0.0) } else { 0.0 }
}

fn passed(parent, child) {
    let bytes = 0.0;
    for file in parent.writes { if file in child.reads { bytes += file_size(file); } }
    bytes
}

// A worker with a line of its own has uploaded its files to the server by the time that it is done.
fn transfer(bytes, from, to) {
    if from == to { 0.0 } else { weather::download_time(bytes, if from.line.is_finite() { run.server } else { from.site }, to) }
}

fn mean_transfer(bytes, hosts) {
    if bytes == 0.0 || hosts.len() == 1 { return 0.0; }
    let total = 0.0;
    for from in hosts { for to in hosts { total += transfer(bytes, from, to); } }
    total / (hosts.len() * (hosts.len() - 1))
}
