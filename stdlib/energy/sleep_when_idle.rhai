//! Switches a worker off once it has had no task for `idle`, and switches workers on as work waits for them.
//!
//! Attach it to the scheduler. A worker takes `boot` to start, and one that has begun to boot is not stopped. Workers are
//! started, the last to sleep first, until those that are booting have room for every unsent task.
//! While dozens of tasks wait, the queue is read only ten times in a `boot`, so a start may be that much late.
//!
//! `group`: the only group that sleeps. By default all do.

import "claims" as claims;

const IDLE = param("idle", minutes(10));
const BOOT = param("boot", minutes(1));
const GROUP = param("group", "");
// Work is handed out after the timers of an instant, so a timer must come a moment later to see what is left.
const MOMENT = 1e-6;
// A task that is lost or aborted ends unannounced, so a worker that has tasks is looked at again after this long.
const RECHECK = minutes(10);
// Reading more tasks and workers than this at every event would make a burst of work cost its square.
const LONG_LOOK = 24;

track("run", "asleep", []);
track("run", "booting", []);
track("worker", "up_at", 0.0);
track("run", "will_look", false);
track("run", "next_look", 0.0);
// The cores of the workers that have ever slept, which bounds how far the queue need be read.
track("run", "cores", 0);
track("worker", "has_slept", false);
// The tasks and the workloads that this look at the queue has covered.
track("run", "seen", dictionary());
track("run", "seen_workloads", []);
// When it was first seen with no task, and the timer for its next review.
track("worker", "empty_since", forever());
track("worker", "timer", ());

fn on_state(worker) {
    review(worker);
    look_soon();
}

fn on_send(task) { review(task.worker); }

fn on_result(task) {
    review(task.worker);
    look_soon();
}

fn on_create(workunit) { look_soon(); }

fn on_timer(name, worker) {
    switch name {
        "look" => wake_for_queue(),
        "booted" => look_soon(),
        _ => review(worker),
    }
}

private fn review(worker) {
    if !worker.switched_on || worker.state != "idle" || GROUP != "" && worker.group != GROUP {
        worker.empty_since = forever();
    } else if !worker.tasks.is_empty() || !worker.unreported.is_empty() {
        worker.empty_since = forever();
        review_in(worker, max(worker.backlog / worker.cores, RECHECK));
    } else {
        worker.empty_since = min(worker.empty_since, now());
        let left = worker.empty_since + max(IDLE, MOMENT) - now();
        if left > MOMENT / 2.0 {
            review_in(worker, left);
        } else if !worker.waiting(1).is_empty() {
            // It would only be switched on again for the work that it is being refused.
            require(false, "a scheduler that holds no work back (a worker that is refused waiting work is started and kept on)");
            review_in(worker, RECHECK);
        } else {
            worker.switch_off();
            worker.empty_since = forever();
            run.asleep.push(worker);
            if !worker.has_slept { run.cores += worker.cores; }
            worker.has_slept = true;
        }
    }
}

private fn review_in(worker, seconds) {
    cancel_timer(worker.timer);
    worker.timer = set_timer("review", seconds, worker);
}

private fn look_soon() {
    if run.will_look || run.asleep.is_empty() { return; }
    run.will_look = true;
    set_timer("look", max(MOMENT, run.next_look - now()), run.asleep[0]);
}

private fn wake_for_queue() {
    run.will_look = false;
    if run.unsent_tasks == 0 { return; }
    // One whose boot ends in this very instant has yet to take its work.
    run.booting = run.booting.filter(|worker| worker.switched_on && now() < worker.up_at + MOMENT / 2.0);
    claims::forget();
    run.seen.clear();
    run.seen_workloads.clear();
    for worker in run.booting { would_take_some(worker); }
    let sleepers = run.asleep.len();
    let index = sleepers;
    while index > 0 && run.seen.len() - run.unclaimed < run.unsent_tasks {
        index -= 1;
        let worker = run.asleep[index];
        if !would_take_some(worker) { continue; }
        run.asleep.remove(index);
        run.booting.push(worker);
        worker.switch_on(BOOT);
        worker.up_at = now() + BOOT;
        // Its trace or another script may keep it off, and another must then be started.
        set_timer("booted", BOOT, worker);
    }
    if run.seen.len() + run.booting.len() + sleepers - index > LONG_LOOK { run.next_look = now() + BOOT / 10.0; }
}

// Whether it would start a task that no other worker is booting for. Those that it would start then count as its own.
private fn would_take_some(worker) {
    let next = worker.waiting(1);
    if next.is_empty() { return false; }
    // Workers that are alike see the same queue, so only the first of them reads it.
    let unseen = workloads().filter(|name| name !in run.seen_workloads && worker.runs(name));
    if next[0] !in run.seen || !unseen.is_empty() {
        run.seen_workloads.append(unseen);
        for task in worker.waiting(run.cores) {
            if task !in run.seen { claims::want(task.workunit); }
            run.seen[task] = true;
        }
    }
    claims::claim(worker, false)
}
