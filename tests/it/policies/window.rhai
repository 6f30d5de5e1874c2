//! A sliding window: gives a worker only short tasks while its recent median is slow.

track("worker", "recent", []);

fn median(values) {
    values.sort();
    let middle = values.len() / 2;
    if values.len() % 2 == 1 { values[middle] } else { (values[middle - 1] + values[middle]) / 2 }
}

fn on_result(task) {
    let worker = task.worker;
    worker.recent.push(now() - task.sent_at);
    if worker.recent.len() > 5 { worker.recent.shift(); }
}

fn accept(worker, task) {
    task.workload == "short" || worker.recent.is_empty() || median(worker.recent) < minutes(45)
}
