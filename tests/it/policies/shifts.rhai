//! A client that is driven by tables: office hours, and the shortest task first.

const DAY = [#{ ends: 9, state: "idle" }, #{ ends: 17.5, state: "busy" }, #{ ends: 24, state: "idle" }];

fn next_state(worker) {
    let hour = now() / hours(1) % 24;
    let part = DAY.find(|part| hour < part.ends);
    let length = hours(part.ends - hour) + 1;
    if part.state.starts_with("b") { busy(length) } else { idle(length) }
}

fn request(worker) { 3 - worker.tasks.len() }

fn pick(worker) {
    let best = ();
    for task in worker.queue {
        if best == () || task.estimate < best.estimate { best = task; }
    }
    best
}
