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
    let candidates = [];
    for task in queue {
        if task.workunit.cores <= cluster.free_cores { candidates.push(task); }
    }
    if candidates.is_empty() { return; }
    if SHORTEST_FIRST { candidates = by_length(candidates, cluster); }

    let head = queue[0].workunit;
    let seconds = cluster.planned_time(head);
    let profile = cluster.profile;
    profile = profile.minus(head.cores, profile.earliest(head.cores, now(), seconds), seconds);

    for task in candidates {
        let job = task.workunit;
        let seconds = cluster.planned_time(job);
        // A cluster takes only one copy of a workunit.
        if job.cores <= profile.free(now(), seconds) && can_send(task, cluster) {
            profile = profile.minus(job.cores, now(), seconds);
            send(task, cluster);
        }
    }
}

/// Equal ones keep their order.
fn by_length(tasks, cluster) {
    for index in 1..tasks.len() {
        let task = tasks[index];
        let seconds = cluster.planned_time(task.workunit);
        let at = index;
        while at > 0 && cluster.planned_time(tasks[at - 1].workunit) > seconds {
            tasks[at] = tasks[at - 1];
            at -= 1;
        }
        tasks[at] = task;
    }
    tasks
}
