//! A queue that is made on first use, and turned with `shift` and `push`.

track("run", "turns", ());

fn plan() {
    if run.turns == () { run.turns = workers(); }
    for task in unsent() {
        let worker = run.turns.shift();
        if worker == () { throw `no worker for task ${task.id}`; }
        send(task, worker);
        run.turns.push(worker);
    }
}
