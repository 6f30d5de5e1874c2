//! A volunteer's computer, which gives the project a share of its time. `share_in` names the trait that
//! holds that share. By default it is `on_frac`, which `boinc_client` reads too.
//!
//! Periods on and off are exponential, and add up to `cycle` on average. A task is dropped without
//! a word at a constant rate: on average after `dropped_after` of computing.

const SHARE_IN = param("share_in", "on_frac");
const CYCLE = param("cycle", hours(12));
const DROPPED_AFTER = exponential(param("dropped_after", hours(300)));
const PERIOD = exponential(CYCLE);

fn next_state(worker) {
    let gives = worker.number(SHARE_IN);
    let comes_on = if last_state() == "" { chance(gives) } else { last_state() == "off" };
    if comes_on { idle(gives * PERIOD.draw()) } else { off((1.0 - gives) * PERIOD.draw()) }
}

fn outcome(worker, task) {
    if DROPPED_AFTER.draw() < worker.true_time(task) { "lost" } else { "correct" }
}
