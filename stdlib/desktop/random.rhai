//! Sends each task to a computer with a free core, chosen at random, whether or not it is idle.
//!
//! It takes the parameters of `placement`. With `idle_first` it is a baseline that is hard to beat.

import "placement" as placement;

// Among more computers than this, a few are drawn for each task in place of shuffling them all.
const MANY = 200;
const DRAWS_A_TASK = 8;

fn plan() {
    if worker_count() > max(MANY, 2 * DRAWS_A_TASK * run.unsent_tasks) { place_among_few(); }
    let computers = placement::candidates();
    placement::place(computers, computers.map(|worker| 0.0));
}

// The first computers of a shuffle are a sample, so this is the same lottery whenever they can take every task.
private fn place_among_few() {
    let drawn = sample_workers(DRAWS_A_TASK * run.unsent_tasks);
    drawn.retain(|worker| placement::is_candidate(worker) && !placement::is_deferred(worker));
    if drawn.len() < run.unsent_tasks { return; }
    for task in unsent() {
        for worker in drawn {
            if !placement::fits(task, worker) { return; }
        }
    }
    placement::place(drawn, drawn.map(|worker| 0.0));
}
