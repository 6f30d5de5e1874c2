//! Turns a whole group off at once, as a power cut or a network failure does.
//!
//! The group starts up, and is `up` and `down` in turn, for whole seconds.

const UP = param("up", exponential(days(7)));
const DOWN = param("down", exponential(hours(6)));

track("run", "is_down", true);
track("run", "ends", 0.0);

// The first worker to reach the end of a period draws the next for all.
fn next_state(worker) {
    while run.ends <= now() {
        run.is_down = !run.is_down;
        run.ends += max(if run.is_down { DOWN.draw() } else { UP.draw() }, 1.0).round();
    }
    if run.is_down { off(run.ends - now()) } else { idle(run.ends - now()) }
}
