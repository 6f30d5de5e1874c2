//! Records: lists every offer, and takes the best that is left.

fn offer(task, worker) {
    #{ task: task, worker: worker, time: worker.expected_time(task) }
}

fn plan() {
    let offers = [];
    for task in unsent(20) {
        offers += idle_workers().map(|worker| offer(task, worker));
    }
    while !offers.is_empty() {
        let best = offers.min_by(|it| it.time);
        send(best.task, best.worker);
        offers.retain(|it| it.task != best.task && it.worker != best.worker);
    }
}
