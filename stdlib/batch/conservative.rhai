//! Conservative backfilling: each job is promised a start when it arrives, and no later job may delay it.
//!
//! Whenever cores come free, the waiting jobs are moved forward, one at a time in their order of arrival.
//!
//! `group`: as in `fcfs`.

import "fcfs" as fcfs;

// The tasks that have a promise, and their starts.
track("worker", "booked", []);
track("worker", "starts", []);
track("worker", "left_free", 0);

fn plan() {
    for cluster in fcfs::clusters() {
        if cluster.state == "idle" { schedule(cluster); }
    }
}

fn schedule(cluster) {
    let profile = cluster.profile;
    let booked = [];
    let starts = [];
    // An outage, or a job with no time limit, can break a promise. They are then all made anew.
    let broken = false;
    for start in cluster.starts { broken = broken || start < now(); }
    for index in 0..if broken { 0 } else { cluster.booked.len() } {
        let task = cluster.booked[index];
        if task.exists && can_send(task, cluster) {
            booked.push(task);
            starts.push(cluster.starts[index]);
            profile = profile.minus(task.workunit.cores, starts[-1], cluster.planned_time(task.workunit));
        }
    }

    let promised = booked.len();
    let has_room = cluster.free_cores > cluster.left_free || promised < cluster.booked.len();
    for task in cluster.waiting() {
        if !booked.contains(task) {
            booked.push(task);
            starts.push(forever());
        }
    }

    cluster.booked.clear();
    cluster.starts.clear();
    for index in 0..booked.len() {
        let task = booked[index];
        let start = starts[index];
        let cores = task.workunit.cores;
        if has_room || index >= promised {
            let seconds = cluster.planned_time(task.workunit);
            profile = profile.plus(cores, start, seconds);
            start = profile.earliest(cores, now(), seconds);
            profile = profile.minus(cores, start, seconds);
        }
        if start <= now() && cores <= cluster.free_cores && can_send(task, cluster) {
            send(task, cluster);
        } else {
            cluster.booked.push(task);
            cluster.starts.push(start);
        }
    }
    cluster.left_free = cluster.free_cores;
}
