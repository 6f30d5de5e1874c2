//! The Supercomputer AppLeS: submits each moldable job of a workload in the size that is expected to finish first.
//!
//! For each size it plays the present queue forward, as if every job took its requested time and no more came.
//!
//! `reservations`: how many waiting jobs the cluster promises a start: 1 under `easy`, and more than ever wait
//! under `conservative`.
//! The parameters of `moldable` say which sizes a job may take.
//!
//! The cost of a choice grows with the square of the queue.

import "moldable" as moldable;

const RESERVATIONS = param("reservations", 1);

if RESERVATIONS < 1 { throw "`reservations` must be at least 1"; }

fn on_create(job) {
    for cluster in moldable::cluster_for(job) {
        let cores = choose(job, moldable::offer(job, cluster), cluster);
        moldable::mould(job, cores, moldable::stretch(job, cores));
    }
}

fn on_end() { moldable::on_end(); }

/// A tie goes to the earlier of `sizes`.
fn choose(job, sizes, cluster) {
    let best = sizes[0];
    if sizes.len() == 1 { return best; }
    let soonest = forever();
    let own_cores = job.cores;
    let own_seconds = cluster.planned_time(job);
    for cores in sizes {
        let seconds = own_seconds * moldable::stretch(job, cores);
        job.cores = cores;
        let finish = expected_start(cluster, job, seconds) + seconds;
        job.cores = own_cores;
        if finish < soonest {
            soonest = finish;
            best = cores;
        }
    }
    best
}

/// When a job would start if it joined the back of the queue now.
fn expected_start(cluster, job, seconds) {
    if job.cores > cluster.cores { return forever(); }
    let jobs = [];
    let lengths = [];
    let previous = -1;
    for task in cluster.waiting() {
        // The copies of a job are neighbours in the queue, and the cluster takes only one of them.
        if task.workunit.id == previous { continue; }
        previous = task.workunit.id;
        jobs.push(task.workunit);
        lengths.push(cluster.planned_time(task.workunit));
    }
    jobs.push(job);
    lengths.push(seconds);

    let profile = cluster.profile;
    let time = now();
    loop {
        // `profile` holds the jobs that have started, and `plan` this moment's reservations too.
        let plan = profile;
        let reserved = 0;
        let index = 0;
        while index < jobs.len() && (reserved < RESERVATIONS || plan.free(time, 0) > 0) {
            let fits = plan.fits(jobs[index], time, lengths[index]);
            if fits || reserved < RESERVATIONS {
                let start = plan.earliest(jobs[index], time, lengths[index]);
                if index == jobs.len() - 1 { return start; }
                plan = plan.minus(jobs[index], start, lengths[index]);
            }
            if fits {
                profile = profile.minus(jobs[index], time, lengths[index]);
                jobs.remove(index);
                lengths.remove(index);
            } else {
                reserved += 1;
                index += 1;
            }
        }
        time = profile.next_change(time);
        if time.is_infinite() { return time; }
    }
}
