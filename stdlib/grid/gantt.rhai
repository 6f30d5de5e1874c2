//! A module with the chart on which `min_min` and the other list schedulers plan.
//!
//! It finds the best of the `slots` for each of the `kinds`, in seconds from now, by estimates and forecasts.
//! `reschedule` is the time after which unstarted tasks are taken back and planned again, or 0 for never.

import "weather" as weather;
import "staging" as staging;
import "slots" as slots;
import "kinds" as kinds;

const RESCHEDULE = param("reschedule", seconds(0));
export const NEVER = kinds::NEVER;

// For each kind: its best slot, that slot's rival, and when it would finish on each.
track("run", "best", []);
track("run", "rival", []);
track("run", "best_finish", []);
track("run", "rival_finish", []);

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
    kinds::gather(slots::draw(by_site));
    run.best = run.kinds.map(|kind| 0);
    run.rival = run.best;
    run.best_finish = run.kinds.map(|kind| NEVER);
    run.rival_finish = run.best_finish;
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
        slots::book(slot, task.workunit, time);
        send(task, run.slots[slot]);
        run.members[kind].pop();
        if task.workunit.outstanding > 1 { kinds::bar_replicas(); }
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
