//! Turns each worker on and off in turn, for periods drawn from two distributions.
//!
//! Workers start in equilibrium, so the share that is on is the same at time zero as later.

const ON = param("on", exponential(hours(8)));
const OFF = param("off", exponential(hours(4)));

fn next_state(worker) {
    switch last_state() {
        "idle" => off(OFF.draw()),
        "off" => idle(ON.draw()),
        // A random moment is likelier to fall in a long period, and falls part-way through it.
        _ => if chance(ON.mean / (ON.mean + OFF.mean)) { idle(ON.residual()) } else { off(OFF.residual()) }
    }
}
