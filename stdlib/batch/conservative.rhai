//! Conservative backfilling: each job is promised a start when it arrives, and no later job may delay it.
//!
//! Whenever cores come free, the waiting jobs are moved forward, one at a time in their order of arrival.
//!
//! `group`: as in `fcfs`.

import "fcfs" as fcfs;

const HAS_RESOURCES = !resources().is_empty();

// The jobs that have a promise, and their starts.
track("worker", "booked", []);
track("worker", "starts", []);
track("worker", "left_free", 0);
// Each call of `schedule` has a number, with which it marks the waiting jobs. It negates the mark of those that
// have a promise already.
track("run", "pass", 0);
track("workunit", "pass", 0);

fn plan() {
    let clusters = fcfs::clusters();
    let is_alone = clusters.len() == 1;
    loop {
        let before = run.unsent_tasks;
        // Of several clusters a full one promises nothing yet, since most of the jobs will start elsewhere.
        for cluster in if is_alone { clusters } else { idle_workers() } {
            if cluster.state == "idle" { schedule(cluster); }
            if run.unsent_tasks == 0 { return; }
        }
        // A job that one cluster has started frees the cores that the others had promised it.
        if is_alone || run.unsent_tasks == before { return; }
    }
}

fn schedule(cluster) {
    // A cluster takes only one copy of a job, so it books jobs rather than tasks.
    run.pass += 1;
    let waiting = [];
    for task in cluster.waiting() {
        let job = task.workunit;
        if job.pass != run.pass { waiting.push(job); }
        job.pass = run.pass;
    }

    let profile = cluster.profile;
    let booked = [];
    let starts = [];
    // An outage, or a job with no time limit, can break a promise. They are then all made anew.
    let broken = cluster.starts.some(|start| start < now());
    for index in 0..if broken { 0 } else { cluster.booked.len() } {
        let job = cluster.booked[index];
        if job.exists && job.pass == run.pass {
            job.pass = -run.pass;
            booked.push(job);
            starts.push(cluster.starts[index]);
            profile = profile.minus(job, starts[-1], cluster.planned_time(job));
        }
    }

    let promised = booked.len();
    let has_room = HAS_RESOURCES || cluster.free_cores > cluster.left_free || promised < cluster.booked.len();
    booked.append(waiting.filter(|job| job.pass == run.pass));
    starts.pad(booked.len(), forever());

    cluster.booked.clear();
    cluster.starts.clear();
    for (job, index) in booked {
        let start = starts[index];
        if has_room || index >= promised {
            let seconds = cluster.planned_time(job);
            profile = profile.plus(job, start, seconds);
            start = profile.earliest(job, now(), seconds);
            profile = profile.minus(job, start, seconds);
        }
        if start <= now() && cluster.has_room(job) {
            send(job.tasks.filter(|task| task.state == "unsent")[0], cluster);
        } else {
            cluster.booked.push(job);
            cluster.starts.push(start);
        }
    }
    cluster.left_free = cluster.free_cores;
}
