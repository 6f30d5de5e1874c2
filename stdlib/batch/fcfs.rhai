//! First come, first served on a cluster: no job starts before one that is ahead of it in the queue.
//!
//! `group`: the worker group that is the cluster, which leaves the others to pull. By default every worker is one.

const GROUP = param("group", "");

if GROUP != "" { push_to([GROUP]); }

fn plan() {
    for cluster in idle_workers() { start_in_order(cluster); }
}

/// Starts jobs from the head of the queue, and says whether one is left that does not fit.
fn start_in_order(cluster) {
    loop {
        let head = cluster.waiting(1);
        if head.is_empty() { return false; }
        if head[0].workunit.cores > cluster.free_cores { return true; }
        send(head[0], cluster);
    }
}

fn clusters() {
    if GROUP == "" { workers() } else { workers(GROUP) }
}
