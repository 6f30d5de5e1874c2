//! First come, first served on a cluster: no job starts before one that is ahead of it in the queue.
//!
//! `group`: the worker group that is the cluster, which leaves the others to pull. By default every worker is one.

const GROUP = param("group", "");

if GROUP != "" { push_to([GROUP]); }

fn plan() { start_everywhere(); }

/// Starts jobs in order on every cluster, and returns those on which the next job does not fit. When one cluster
/// takes a job that another was waiting to fit, the other tries the job behind it.
fn start_everywhere() {
    let open = if run.unsent_tasks == 0 { [] } else { idle_workers() };
    loop {
        let before = run.unsent_tasks;
        let blocked = [];
        for cluster in open {
            if start_in_order(cluster) && cluster.free_cores > 0 { blocked.push(cluster); }
            if run.unsent_tasks == 0 { return []; }
        }
        if blocked.is_empty() || run.unsent_tasks == before { return blocked; }
        open = blocked;
    }
}

/// Starts jobs from the head of the queue, and says whether one is left that does not fit.
fn start_in_order(cluster) {
    loop {
        let head = cluster.waiting(1);
        if head.is_empty() { return false; }
        if !cluster.has_room(head[0].workunit) { return true; }
        send(head[0], cluster);
    }
}

fn clusters() {
    if GROUP == "" { workers() } else { workers(GROUP) }
}
