//! A module with the part of `gantt` that knows when each core is free.
//!
//! A slot is a core of an available worker. Slots of different rings are rivals.

import "weather" as weather;
import "staging" as staging;

// For each slot: its worker, store and ring, when it is free, and the last placement that changed that.
track("run", "slots", []);
track("run", "store", []);
track("run", "ring", []);
track("run", "free_at", []);
track("run", "changed", []);
track("run", "placements", 0);

// Returns the share of its speed that each slot is forecast to give. A ring is a site, or else one slot.
fn draw(by_site) {
    staging::clear();
    run.slots = [];
    run.store = [];
    run.ring = [];
    run.free_at = [];
    let cpus = [];
    for worker in workers().filter(|worker| worker.state == "idle") {
        let cpu = weather::cpu(worker, 0.0);
        let store = staging::store_of(worker);
        let free_at = worker.backlog / cpu / worker.cores;
        for task in worker.queue.filter(|task| !task.has_inputs) {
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
    run.changed = cpus.map(|cpu| 0);
    cpus
}

// Plans a workunit's downloads, and then so many seconds of computing.
fn book(slot, workunit, seconds) {
    let store = run.store[slot];
    run.free_at[slot] = max(run.free_at[slot], staging::ready(workunit, store, true)) + seconds;
    run.placements += 1;
    run.changed[slot] = run.placements;
    if !run.booked_bytes { return; }
    // A download delays the store's other slots, and a file may make it the best place for any task.
    for other in 0..run.slots.len() {
        if run.booked_file || run.store[other] == store { run.changed[other] = run.placements; }
    }
}
