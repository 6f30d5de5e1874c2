//! EASY backfilling: first come, first served, but a job may jump the queue if it cannot delay the one at the head.
//!
//! `shortest_first`: tries the jobs behind the head in order of their requested time, rather than the queue's.
//! `group`: as in `fcfs`.

import "fcfs" as fcfs;

const SHORTEST_FIRST = param("shortest_first", false);
const HAS_RESOURCES = !resources().is_empty();
const TRIES_ALL = SHORTEST_FIRST || HAS_RESOURCES;

fn plan() {
    loop {
        let blocked = fcfs::start_everywhere();
        let before = run.unsent_tasks;
        for cluster in blocked { backfill(cluster); }
        // A job that one cluster has backfilled may have been at the head for another.
        if blocked.len() < 2 || run.unsent_tasks == before { return; }
    }
}

fn backfill(cluster) {
    if !fcfs::start_in_order(cluster) { return; }
    if cluster.first_waiting(cluster.free_cores, forever()).is_empty() { return; }

    // The head is promised a start, and leaves some cores spare then.
    let head = cluster.waiting(1)[0].workunit;
    let profile = cluster.profile;
    let promised = profile.earliest(head, now(), cluster.planned_time(head));
    let spare = profile.free(promised, 0) - head.cores;
    if HAS_RESOURCES { profile = profile.minus(head, promised, cluster.planned_time(head)); }

    loop {
        let before = run.unsent_tasks;
        for task in candidates(cluster, promised, spare) {
            let job = task.workunit;
            let overlap = if now() + cluster.planned_time(job) > promised { job.cores } else { 0 };
            // A cluster takes only one copy of a workunit.
            if overlap <= spare && cluster.has_room(job) && can_send(task, cluster) {
                if HAS_RESOURCES {
                    if !profile.fits(job, now(), cluster.planned_time(job)) { continue; }
                    profile = profile.minus(job, now(), cluster.planned_time(job));
                }
                spare -= overlap;
                send(task, cluster);
                if cluster.free_cores == 0 { return; }
            }
        }
        if TRIES_ALL || run.unsent_tasks == before { return; }
    }
}

// The jobs to try next. In the queue's order and with cores alone, that is just the first that can start.
private fn candidates(cluster, promised, spare) {
    let free = cluster.free_cores;
    if TRIES_ALL {
        let narrow = cluster.waiting().filter(|task| task.workunit.cores <= free);
        if SHORTEST_FIRST { narrow.sort_by_key(|task| cluster.planned_time(task.workunit)); }
        return narrow;
    }
    let short = cluster.first_waiting(free, promised);
    let narrow = cluster.first_waiting(min(free, spare), forever());
    if short.is_empty() || !narrow.is_empty() && is_ahead(narrow[0], short[0]) { narrow } else { short }
}

private fn is_ahead(task, other) {
    let lead = task.workunit.priority - other.workunit.priority;
    lead > 0.0 || !(lead < 0.0) && task.id < other.id
}
