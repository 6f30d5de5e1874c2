//! Functional: the longest tasks go to the fastest of the workers that have not let the project down.

fn plan() {
    let trusted = idle_workers().filter(|w| w.timeouts <= w.valid + 1);
    trusted.sort(|a, b| b.speed - a.speed);
    let tasks = unsent();
    tasks.sort_by_key(|task| [-task.estimate, task.id]);
    for (worker, i) in trusted {
        if i >= tasks.len() { break; }
        send(tasks[i], worker);
    }
    let total = trusted.map(|w| w.speed).reduce(|sum, speed| sum + speed, 0);
    record("capacity", total);
}

series("capacity");
