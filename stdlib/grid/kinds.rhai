//! A module with the part of `gantt` that sorts the queue into kinds.
//!
//! Neighbours in the queue that would take the same times and data are one kind, and are judged once.

import "slots" as slots;

export const NEVER = 1e300;

// The kinds that have tasks left to place, in the order of the queue.
track("run", "kinds", []);
// For each kind: its tasks, last first; its run time on each slot; and the placement after which it was judged.
track("run", "members", []);
track("run", "times", []);
track("run", "judged", []);

// `cpus` are the shares of their speeds that the slots give.
fn gather(cpus) {
    run.members = [];
    run.times = [];
    if cpus.is_empty() { return; }
    for task in unsent() {
        let times = [];
        for (worker, slot) in run.slots {
            times.push(if can_send(task, worker) { worker.expected_time(task) / cpus[slot] } else { NEVER });
        }
        if !run.kinds.is_empty() && same(times, run.times[-1]) && same_data(task.workunit, run.members[-1][0].workunit) {
            run.members[-1].push(task);
        } else {
            run.kinds.push(run.kinds.len());
            run.members.push([task]);
            run.times.push(times);
        }
    }
    for kind in run.kinds { run.members[kind].reverse(); }
    run.judged = run.kinds.map(|kind| -1);
}

// A worker that has one replica may not have another.
fn bar_replicas() {
    for kind in run.kinds {
        if run.members[kind].is_empty() { continue; }
        for (worker, slot) in run.slots {
            if run.times[kind][slot] < NEVER && !can_send(run.members[kind][-1], worker) {
                run.times[kind][slot] = NEVER;
                run.judged[kind] = -1;
            }
        }
    }
}

private fn same_data(a, b) {
    a.outstanding == 1 && b.outstanding == 1 && a.input == b.input && a.output == b.output && same(a.reads, b.reads)
}

// Quicker than `==`, which for lists is Rhai's own.
private fn same(a, b) { a.len() == b.len() && a.all(|value, i| value == b[i]) }
