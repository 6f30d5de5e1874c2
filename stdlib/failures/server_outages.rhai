//! Takes the server down from time to time. Attach it to the scheduler.
//!
//! The server starts up, and is `up` and `down` in turn.

const UP = param("up", exponential(days(7)));
const DOWN = param("down", exponential(hours(6)));

fn on_start() {
    set_timer("outage", UP.draw());
}

fn on_timer(name) {
    let length = DOWN.draw();
    outage(length);
    set_timer("outage", length + UP.draw());
}
