//! Lets answers match when they are within a `tolerance` of each other.
//!
//! It works with any validator. The tolerance is in the unit of the offsets that `platform_rounding`
//! and `saboteurs` give their answers, so one that is too wide lets wrong answers in.

const TOLERANCE = param("tolerance", 0.01);

if TOLERANCE < 0.0 { throw "`tolerance` cannot be negative"; }

fn on_create(workunit) {
    workunit.tolerance = TOLERANCE;
}
