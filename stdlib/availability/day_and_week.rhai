//! Makes workers available at set hours on set days.
//!
//! It follows the run's dates, in UTC, and without dates time zero is a Monday midnight.
//! The window runs `from` one time of day `until` another, past midnight
//! if that is earlier. It opens on the `days` listed, 0 being Monday, each time with the probability
//! `attendance`. A worker's state is `inside` within it and `outside` otherwise. Each worker draws once
//! how far its clock is ahead, its `shift`.

const FROM = param("from", hours(9)).round();
const UNTIL = param("until", hours(17)).round();
const DAYS = param("days", [0, 1, 2, 3, 4]);
const ATTENDANCE = param("attendance", 1.0);
const SHIFT = param("shift", fixed(hours(0)));
const INSIDE = param("inside", "idle");
const OUTSIDE = param("outside", "off");
const LENGTH = if UNTIL > FROM { UNTIL - FROM } else { UNTIL - FROM + days(1) };

require_share("attendance", ATTENDANCE);
if FROM >= days(1) || UNTIL > days(1) { throw "`from` and `until` must be times of day, up to 24h"; }
if DAYS.some(|day| day < 0 || day > 6) { throw "`days` run from 0 for Monday to 6"; }
if [INSIDE, OUTSIDE].some(|state| state !in ["idle", "busy", "off"]) {
    throw "`inside` and `outside` must be \"idle\", \"busy\" or \"off\"";
}

track("worker", "shift", 0.0);

fn next_state(worker) {
    if last_state() == "" { worker.shift = SHIFT.draw().round(); }
    let time = now() + run.week_offset + worker.shift - FROM;
    let day = (time / days(1)).floor();
    let past = time - days(day);
    if past >= LENGTH { return period(OUTSIDE, days(1) - past); }
    let opens = (day.to_int() + 7) % 7 in DAYS && chance(ATTENDANCE);
    period(if opens { INSIDE } else { OUTSIDE }, LENGTH - past)
}

fn period(state, length) {
    switch state {
        "idle" => idle(length),
        "busy" => busy(length),
        _ => off(length)
    }
}
