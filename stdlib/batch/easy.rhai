//! EASY backfilling: first come, first served, but a job may jump the queue if it cannot delay the one at the head.
//!
//! `shortest_first`: tries the jobs behind the head in order of their requested time, rather than the queue's.
//! `group`: as in `fcfs`.

import "fcfs" as fcfs;

const SHORTEST_FIRST = param("shortest_first", false);

fn plan() {
    for cluster in idle_workers() {
        if fcfs::start_in_order(cluster) && cluster.free_cores > 0 { backfill(cluster); }
    }
}

fn backfill(cluster) {
    let queue = cluster.waiting();
    let free = cluster.free_cores;
    let candidates = queue.filter(|task| task.workunit.cores <= free);
    if candidates.is_empty() { return; }
    if SHORTEST_FIRST { candidates.sort_by_key(|task| cluster.planned_time(task.workunit)); }

    // The head is promised a start, and leaves some cores spare then.
    let head = queue[0].workunit;
    let profile = cluster.profile;
    let promised = profile.earliest(head.cores, now(), cluster.planned_time(head));
    let spare = profile.free(promised, 0) - head.cores;

    for task in candidates {
        let job = task.workunit;
        let overlap = if now() + cluster.planned_time(job) > promised { job.cores } else { 0 };
        // A cluster takes only one copy of a workunit.
        if overlap <= spare && job.cores <= cluster.free_cores && can_send(task, cluster) {
            spare -= overlap;
            send(task, cluster);
            if cluster.free_cores == 0 { return; }
        }
    }
}
