//! Keeps a small group of reliable workers for the last workunits of each batch.
//!
//! Attach it to the scheduler. The workers of `group` get no other work. Once a batch is the share
//! `after` done, they run one copy of each of its open workunits, and drop it if another answers first.

const GROUP = param("group", "pool");
const AFTER = param("after", 0.9);

require_share("after", AFTER);

track("run", "tail", []);
track("batch", "ending", false);

fn on_start() {
    if workers(GROUP).len() == workers().len() { throw "no worker is outside the pool, so no batch could begin"; }
}

fn admit(worker) { worker.group != GROUP }

fn on_batch(batch) {
    if !batch.ending && batch.done >= AFTER * batch.needed {
        batch.ending = true;
        run.tail.append(batch.workunits);
    }
    if batch.ending { review_pool(); }
}

fn on_create(workunit) {
    if workunit.in_batch && workunit.batch.ending {
        run.tail.push(workunit);
        review_pool();
    }
}

fn review_pool() {
    for worker in workers(GROUP) {
        for task in worker.tasks {
            if !task.workunit.open { task.abort(); }
        }
        if worker.free_cores > 0 { wake(worker); }
    }
}

fn on_request(worker) {
    if worker.group != GROUP { return; }
    let index = 0;
    while index < run.tail.len() && worker.free_cores > 0 {
        let workunit = run.tail[index];
        if !workunit.exists || !workunit.open {
            run.tail.remove(index);
        } else if worker.free_cores >= workunit.cores && workunit.can_spare(worker) {
            workunit.send_spare(worker);
            run.tail.remove(index);
        } else {
            index += 1;
        }
    }
}
