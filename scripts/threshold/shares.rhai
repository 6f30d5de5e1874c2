//! Reports the columns of the paper's Table 3, in percent of the tasks created.
//!
//! With several workloads, each has columns of its own, such as `fcfs_valid`.

const WORKLOADS = workloads();
const PREFIXES = WORKLOADS.map(|workload| if WORKLOADS.len() > 1 { `${workload}_` } else { "" });

for prefix in PREFIXES {
    for column in ["valid", "invalid", "unsuccessful", "successful", "created"] { counter(prefix + column); }
}

track("run", "never_sent", WORKLOADS.map(|workload| 0));

fn on_done(workunit) {
    for task in workunit.tasks {
        if task.state == "cancelled" { note_never_sent(task); }
    }
}

fn on_end() {
    for task in unsent() { note_never_sent(task); }
    for (workload, index) in WORKLOADS {
        let prefix = PREFIXES[index];
        let created = run.never_sent[index];
        let valid = 0.0;
        let invalid = 0.0;
        let unsuccessful = 0.0;
        for worker in workers() {
            let history = worker.history(workload);
            created += history.sent;
            valid += history.valid;
            invalid += history.invalid;
            unsuccessful += history.errors + history.timeouts;
        }
        count(prefix + "created", created);
        count(prefix + "valid", 100 * valid / created);
        count(prefix + "invalid", 100 * invalid / created);
        count(prefix + "successful", 100 * (valid + invalid) / created);
        count(prefix + "unsuccessful", 100 * unsuccessful / created);
    }
}

fn note_never_sent(task) {
    run.never_sent[WORKLOADS.index_of(task.workload)] += 1;
}
