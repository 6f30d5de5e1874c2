//! A dictionary: prefers the workload that has had the least of each group.

track("run", "used", #{});

fn key(worker, task) { `${worker.group}/${task.workload}` }

fn score(worker, task) {
    -(run.used.get(key(worker, task)) ?? 0)
}

fn on_send(task) {
    let key = key(task.worker, task);
    if key !in run.used { run.used[key] = 0; }
    run.used[key] += task.estimate / 1e12;
}

fn on_end() {
    for key in run.used.keys() { print(key + ": " + run.used[key].round()); }
}
