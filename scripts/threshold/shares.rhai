//! Reports the columns of the paper's Table 3, in percent of the tasks created.

track("run", "created", 0);

counter("valid");
counter("invalid");
counter("unsuccessful");
counter("successful");
counter("created");

// Tasks are numbered as they are created, and each is sent, ends with its workunit or is still unsent.
fn on_send(task) {
    note(task);
}

fn on_done(workunit) {
    note(workunit.tasks[-1]);
}

fn on_end() {
    for task in unsent() { note(task); }
    count("created", run.created);
    let percent = 100.0 / run.created;
    for worker in workers() {
        count("valid", worker.valid * percent);
        count("invalid", worker.invalid * percent);
        count("successful", (worker.valid + worker.invalid) * percent);
        count("unsuccessful", (worker.errors + worker.timeouts) * percent);
    }
}

fn note(task) {
    run.created = max(run.created, task.id + 1);
}
