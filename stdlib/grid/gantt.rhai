//! A module with the chart on which `min_min` and the other list schedulers plan.
//!
//! Times are seconds from now, by estimates and forecasts. A slot is a core of an available worker.
//! Neighbours in the queue that would take the same times and data are one kind, and are judged once.
//! `reschedule` is the time after which unstarted tasks are taken back and planned again, or 0 for never.

import "weather" as weather;
import "staging" as staging;

const RESCHEDULE = param("reschedule", seconds(0));
export const NEVER = 1e300;

// For each slot. Rivals are slots of different rings. `changed` and `judged` are counts of placements.
track("run", "slots", []);
track("run", "store", []);
track("run", "ring", []);
track("run", "free_at", []);
track("run", "changed", []);
// For each kind: its tasks, last first; its run time on each slot; its best slot and that slot's rival.
track("run", "members", []);
track("run", "times", []);
track("run", "best", []);
track("run", "rival", []);
track("run", "best_finish", []);
track("run", "rival_finish", []);
track("run", "judged", []);
// The kinds that have tasks left to place, in the order of the queue.
track("run", "kinds", []);
track("run", "placements", 0);

fn on_start() {
    weather::on_start();
    if RESCHEDULE > 0.0 { set_timer("reschedule", RESCHEDULE); }
}

fn on_timer(name) {
    weather::on_timer(name);
    if name != "reschedule" { return; }
    for worker in workers() {
        for task in worker.queue {
            // A download longer than the period would never end if it were begun again each time.
            if !task.downloading || bandwidth(run.server, worker.site) == 0.0 { task.recall(); }
        }
    }
    set_timer(name, RESCHEDULE);
}

// Draws the chart afresh, and fills `run.kinds`. With `by_site`, a slot's rival is at another site.
fn open(by_site) {
    run.kinds = [];
    if run.unsent_tasks == 0 { return; }
    let cpus = draw_slots(by_site);
    run.members = [];
    run.times = [];
    for task in unsent() {
        let times = [];
        for slot in 0..cpus.len() {
            let worker = run.slots[slot];
            times.push(if can_send(task, worker) { worker.expected_time(task) / cpus[slot] } else { NEVER });
        }
        if !run.kinds.is_empty() && same(times, run.times[-1]) && same_data(task.workunit, run.members[-1][0].workunit) {
            run.members[-1].push(task);
        } else if !cpus.is_empty() {
            run.kinds.push(run.kinds.len());
            run.members.push([task]);
            run.times.push(times);
        }
    }
    for kind in run.kinds { run.members[kind].reverse(); }
    let count = run.kinds.len();
    run.best = filled(count, 0);
    run.rival = filled(count, 0);
    run.judged = filled(count, -1);
    run.best_finish = filled(count, NEVER);
    run.rival_finish = filled(count, NEVER);
}

// The earliest that a task of this kind could finish, the slot for that, and the loss if it took the rival.
fn finish(kind) {
    if run.judged[kind] < run.changed[run.best[kind]] { judge(kind); }
    run.best_finish[kind]
}

fn best_slot(kind) {
    finish(kind);
    run.best[kind]
}

fn sufferage(kind) {
    if run.judged[kind] < max(run.changed[run.best[kind]], run.changed[run.rival[kind]]) { judge(kind); }
    run.rival_finish[kind] - run.best_finish[kind]
}

// Sends the next task of a kind. Where it could never finish, the kind is left for a later plan.
fn place(kind, slot) {
    let task = run.members[kind][-1];
    let time = run.times[kind][slot];
    if time < NEVER {
        let store = run.store[slot];
        run.free_at[slot] = max(run.free_at[slot], staging::ready(task.workunit, store, true)) + time;
        run.placements += 1;
        run.changed[slot] = run.placements;
        if run.booked_bytes {
            // A download delays the store's other slots, and a file may make it the best place for any kind.
            for other in 0..run.slots.len() {
                if run.booked_file || run.store[other] == store { run.changed[other] = run.placements; }
            }
        }
        send(task, run.slots[slot]);
        run.members[kind].pop();
        if task.workunit.outstanding > 1 { bar_replicas(); }
    }
    if time >= NEVER || run.members[kind].is_empty() { run.kinds.remove(run.kinds.index_of(kind)); }
}

private fn judge(kind) {
    let workunit = run.members[kind][-1].workunit;
    let times = run.times[kind];
    let best = 0;
    let rival = 0;
    let least = NEVER;
    let second = NEVER;
    let store = -1;
    let ready = 0.0;
    let upload = 0.0;
    for slot in 0..times.len() {
        // Data can only delay a task, so most slots are ruled out without it.
        if run.free_at[slot] + times[slot] >= second { continue; }
        if run.store[slot] != store {
            store = run.store[slot];
            ready = staging::ready(workunit, store, false);
            upload = staging::upload_time(workunit, store);
        }
        let end = max(run.free_at[slot], ready) + times[slot] + upload;
        if end >= second { continue; }
        let is_rival = run.ring[slot] != run.ring[best];
        if end < least {
            if is_rival { rival = best; second = least; }
            best = slot;
            least = end;
        } else if is_rival {
            rival = slot;
            second = end;
        }
    }
    run.best[kind] = best;
    run.rival[kind] = rival;
    run.best_finish[kind] = least;
    run.rival_finish[kind] = second;
    run.judged[kind] = run.placements;
}

// Returns the share of its speed that each slot is forecast to give.
private fn draw_slots(by_site) {
    staging::clear();
    run.slots = [];
    run.store = [];
    run.ring = [];
    run.free_at = [];
    let cpus = [];
    for worker in workers() {
        if worker.state != "idle" { continue; }
        let cpu = weather::cpu(worker, 0.0);
        let store = staging::store_of(worker);
        let free_at = worker.backlog / cpu / worker.cores;
        for task in worker.queue {
            if task.has_inputs { continue; }
            free_at = max(free_at, staging::ready(task.workunit, store, true) + worker.expected_time(task) / cpu);
        }
        let busy = worker.cores - worker.free_cores;
        for core in 0..worker.cores {
            run.ring.push(if by_site && run.site_names.len() > 1 { weather::site_number(worker.site) } else { cpus.len() });
            run.slots.push(worker);
            run.store.push(store);
            run.free_at.push(if core < busy { free_at * worker.cores / busy } else { 0.0 });
            cpus.push(cpu);
        }
    }
    run.changed = filled(cpus.len(), 0);
    cpus
}

// A worker that has one replica may not have another.
private fn bar_replicas() {
    for kind in run.kinds {
        if run.members[kind].is_empty() { continue; }
        for slot in 0..run.slots.len() {
            if run.times[kind][slot] < NEVER && !can_send(run.members[kind][-1], run.slots[slot]) {
                run.times[kind][slot] = NEVER;
                run.judged[kind] = -1;
            }
        }
    }
}

private fn same_data(a, b) {
    a.outstanding == 1 && b.outstanding == 1 && a.input == b.input && a.output == b.output && same(a.reads, b.reads)
}

private fn same(a, b) {
    if a.len() != b.len() { return false; }
    for index in 0..a.len() {
        if a[index] != b[index] { return false; }
    }
    true
}

private fn filled(count, value) {
    let list = [];
    list.pad(count, value);
    list
}
