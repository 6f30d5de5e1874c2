//! A module with the part of `gantt` that knows when each worker has cores free.
//!
//! A slot is an available worker, which starts its tasks in the order that they come. Slots of different rings
//! are rivals. A task that needs a scarce resource is planned as if it took that share of the cores.

import "weather" as weather;
import "staging" as staging;

// For each slot: its worker, store and ring, the share of its speed that it is forecast to give, when it could
// start a task of one core, and the last placement that changed that.
track("run", "slots", []);
track("run", "store", []);
track("run", "ring", []);
track("run", "cpus", []);
track("run", "free_at", []);
track("run", "changed", []);
// For each slot: the times at which cores come free, earliest first, and how many do at each.
track("run", "ends", []);
track("run", "widths", []);
track("run", "placements", 0);

// A ring is a site, or else one slot.
fn draw(by_site) {
    staging::clear();
    run.slots = workers().filter(|worker| worker.state == "idle");
    run.store = [];
    run.ring = [];
    run.cpus = [];
    run.free_at = run.slots.map(|worker| 0.0);
    run.changed = run.slots.map(|worker| 0);
    run.ends = run.slots.map(|worker| [0.0]);
    run.widths = run.slots.map(|worker| [worker.cores]);
    for (worker, slot) in run.slots {
        let cpu = weather::cpu(worker, 0.0);
        let store = staging::store_of(worker);
        run.cpus.push(cpu);
        run.store.push(store);
        run.ring.push(if by_site && run.site_names.len() > 1 { weather::site_number(worker.site) } else { slot });
        for task in worker.tasks {
            let ready = if task.has_inputs { 0.0 } else { staging::ready(task.workunit, store, true) };
            occupy(slot, worker.width(task.workunit), ready, max(worker.expected_time(task) - task.progress, 0.0) / cpu);
        }
    }
}

// When a slot could start a task of so many cores.
fn free_for(slot, cores) {
    let last = 0;
    let found = run.widths[slot][0];
    while found < cores && last + 1 < run.widths[slot].len() {
        last += 1;
        found += run.widths[slot][last];
    }
    max(run.free_at[slot], run.ends[slot][last])
}

// Plans a workunit's downloads, and then so many seconds of computing.
fn book(slot, workunit, seconds) {
    let store = run.store[slot];
    occupy(slot, run.slots[slot].width(workunit), staging::ready(workunit, store, true), seconds);
    run.placements += 1;
    run.changed[slot] = run.placements;
    if !run.booked_bytes { return; }
    // A download delays the store's other slots, and a file may make it the best place for any task.
    for other in 0..run.slots.len() {
        if run.booked_file || run.store[other] == store { run.changed[other] = run.placements; }
    }
}

// Takes the cores that come free first, from no sooner than `ready`.
private fn occupy(slot, cores, ready, seconds) {
    let start = max(free_for(slot, cores), ready);
    let place = run.ends[slot].len();
    while place > 0 && run.ends[slot][place - 1] > start + seconds { place -= 1; }
    run.ends[slot].insert(place, start + seconds);
    run.widths[slot].insert(place, cores);
    while cores >= run.widths[slot][0] {
        cores -= run.widths[slot].remove(0);
        run.ends[slot].remove(0);
    }
    run.widths[slot][0] -= cores;
    run.free_at[slot] = max(start, run.ends[slot][0]);
}
