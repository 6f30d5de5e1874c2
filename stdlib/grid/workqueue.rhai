//! Gives each free core the first task of the queue, with no estimate and no thought for its data.

fn plan() {
    if run.unsent_tasks == 0 { return; }
    for worker in idle_workers() {
        while worker.free_cores > 0 {
            let next = worker.waiting(1);
            if next.is_empty() || next[0].workunit.cores > worker.free_cores { break; }
            send(next[0], worker);
        }
    }
}
