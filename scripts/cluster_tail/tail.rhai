//! Keeps a batch with the volunteers until a share of it is done, and then queues the rest on the cluster too.
//!
//! `after`: that share. With 0 the cluster does it all, and with 1 nothing.

const AFTER = param("after", 0.9);
require_share("after", AFTER);

// The core-hours that the batch takes from the cluster.
counter("cluster_hours");
track("batch", "moved", false);

fn on_create(job) {
    if AFTER > 0 { job.class = "volunteer"; } else { move_to_cluster(job); }
}

fn on_batch(batch) {
    if AFTER == 0 || batch.moved || batch.done < AFTER * batch.chains { return; }
    batch.moved = true;
    for job in batch.workunits {
        move_to_cluster(job);
        // A volunteer that holds it carries on, and the first answer counts.
        if job.tasks[-1].state == "in_progress" { job.add_tasks(1); }
    }
}

fn move_to_cluster(job) {
    job.class = "cluster";
    job.requested = 1.25 * job.estimate / workers("cluster")[0].speed;
}

fn on_done(job) {
    for task in job.tasks {
        if task.state == "unsent" || task.state == "cancelled" || task.worker.group != "cluster" { continue; }
        count("cluster_hours", (now() - task.sent_at) / hours(1));
        if task.running { task.abort(); }
    }
}
