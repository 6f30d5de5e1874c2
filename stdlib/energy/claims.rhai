//! A module for scripts that start workers for waiting work. It deals copies of workunits out to workers that are
//! yet to ask, by their cores, resources and owners, to tell which of them are worth starting.

import "extra_copies" as extra;

// A list for each workload, whose copies from `first` on are unclaimed.
track("run", "copies", []);
track("run", "first", []);
track("run", "unclaimed", 0);
// For each workunit, the workers that have claimed a copy of it.
track("run", "claimants", dictionary());

fn forget() {
    run.copies.clear();
    run.first.clear();
    run.unclaimed = 0;
    run.claimants.clear();
}

// Adds one copy that needs a worker.
fn want(workunit) {
    let index = 0;
    while index < run.copies.len() && run.copies[index][0].workload != workunit.workload { index += 1; }
    if index == run.copies.len() {
        run.copies.push([workunit]);
        run.first.push(0);
    } else {
        run.copies[index].push(workunit);
    }
    run.unclaimed += 1;
}

// Claims the copies that the worker has room for, which are extra ones if `as_spares`. True if there were any.
fn claim(worker, as_spares) {
    let before = run.unclaimed;
    let room = worker.profile;
    for list in 0..run.copies.len() {
        if !worker.runs(run.copies[list][0].workload) { continue; }
        for index in run.first[list]..run.copies[list].len() {
            let workunit = run.copies[list][index];
            if !worker.can_run(workunit) || as_spares && !extra::may_spare(workunit, worker) { continue; }
            if !room.fits(workunit, now(), 0) { break; }
            let others = run.claimants.get(workunit) ?? [];
            let is_replicated = max(workunit.replicas, workunit.quorum) > 1;
            if others.some(|other| other == worker || is_replicated && other.owner == worker.owner) { continue; }
            others.push(worker);
            run.claimants[workunit] = others;
            room = room.minus(workunit, now(), forever());
            // The copy that was first takes the place of this one, so that no later worker need step over it.
            run.copies[list][index] = run.copies[list][run.first[list]];
            run.first[list] += 1;
            run.unclaimed -= 1;
        }
    }
    run.unclaimed < before
}
