//! Like `on_off`, with each worker's own exponential periods, which follow from its traits.
//!
//! `available` is the share of time for which it is on, and `absence` the mean time for which it is off.
//! The two factors multiply them. A worker that joins after time zero is on as it joins. For the others,
//! `chance_on` is the chance that it starts on. Without that it starts in equilibrium.
//!
//! With a `lifespan`, a worker leaves after that long on average, and one like it takes its place
//! `replaced_after` later. That keeps the population as it is, while tasks are stranded as by real departures.

const AVAILABILITY_FACTOR = param("availability_factor", 1.0);
const ABSENCE_FACTOR = param("absence_factor", 1.0);
const LIFESPAN = param("lifespan", forever());
const REPLACED_AFTER = param("replaced_after", days(7));
const UNIT = exponential(1.0);

require(has_trait("available") && has_trait("absence"), "the traits `available` and `absence`");
if AVAILABILITY_FACTOR <= 0.0 || ABSENCE_FACTOR <= 0.0 { throw "the factors must be above 0"; }
if LIFESPAN <= 0.0 { throw "`lifespan` must be above 0"; }

fn next_state(worker) {
    require_share("available", worker.number("available"));
    let share = min(worker.number("available") * AVAILABILITY_FACTOR, 1.0);
    let away = worker.number("absence") * ABSENCE_FACTOR;
    if share == 0.0 { return off(forever()); }
    if share == 1.0 || away == 0.0 { return idle(forever()); }
    let cycle = away / (1.0 - share);

    let is_on = last_state() == "off";
    if last_state() == "" {
        is_on = now() > 0.0 || chance(if worker.has("chance_on") { worker.number("chance_on") } else { share });
    }
    if is_on { return idle(share * cycle * UNIT.draw()); }
    let leaves = last_state() == "idle" && chance(cycle / (cycle + LIFESPAN));
    off(away * UNIT.draw() + if leaves { REPLACED_AFTER } else { 0.0 })
}
