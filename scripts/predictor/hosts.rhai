//! Gives each host a rate of unsuccessful tasks and one of invalid answers, and fails its tasks by them.
//!
//! Most hosts are sound, and their rates are exponential about `unsuccessful` and `invalid`. The shares
//! `often_unsuccessful` and `often_invalid` are bad, and draw theirs from `bad_rate`. Of the unsuccessful
//! tasks, the share `timed_out` is never reported, and the rest end in an error.

const UNSUCCESSFUL = param("unsuccessful", 0.0);
const OFTEN_UNSUCCESSFUL = param("often_unsuccessful", 0.0);
const INVALID = param("invalid", 0.0);
const OFTEN_INVALID = param("often_invalid", 0.0);
const BAD_RATE = param("bad_rate", uniform(0.9, 1.0));
const TIMED_OUT = param("timed_out", 0.5);
const RELATIVE_RATE = exponential(1.0);

// The first group's script draws the rates of every group, so that one path of a search sets them all.
fn on_start() {
    if workers()[0].told("invalid_rate", -1.0) >= 0.0 { return; }
    for worker in workers() {
        worker.tell("unsuccessful_rate", draw_rate(UNSUCCESSFUL, OFTEN_UNSUCCESSFUL));
        worker.tell("invalid_rate", draw_rate(INVALID, OFTEN_INVALID));
    }
}

// Both rates are drawn for every host, so that other parameters meet the same hosts.
fn draw_rate(sound_mean, bad_share) {
    let sound = sound_mean * RELATIVE_RATE.draw();
    let bad = BAD_RATE.draw();
    if random() < bad_share { bad } else { min(sound, 1.0) }
}

fn outcome(worker, task) {
    if chance(worker.told("unsuccessful_rate", 0.0)) {
        if chance(TIMED_OUT) { "lost" } else { "error" }
    } else if chance(worker.told("invalid_rate", 0.0)) {
        "wrong"
    } else {
        "correct"
    }
}
