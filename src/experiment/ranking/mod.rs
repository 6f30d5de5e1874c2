//! Saying which cell is better, without being fooled by luck, left-out work or unsettled computing.

mod best;
mod compare;
mod contest;
mod identical;
mod left_out;
mod objective;
mod unsettled;
mod volume;
mod wrong;

pub(super) use self::best::Goal;
pub(super) use self::compare::compare;
pub(super) use self::contest::{Contest, at_least, at_most};
pub(super) use self::identical::{idle_paths, mark_identical};
pub(super) use self::left_out::{Exposure, inherited_share, is_in_flight};
pub use self::left_out::{billed_for_less, held_back, left_out, left_out_by_size};
pub(super) use self::objective::{Objective, Scorer};
pub use self::unsettled::{MUCH_UNSETTLED, settling_range};
pub use self::volume::{is_paced_by_arrivals, larger_units, offered_less};
pub(super) use self::volume::{least_offered, offered_less_than};
pub use self::wrong::{accepts_more_wrong, wrong_share};

/// Which way a metric is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Better {
    Lower,
    Higher,
}

impl Better {
    /// The value with the sign that makes lower better.
    pub fn cost(self, value: f64) -> f64 {
        if self == Better::Higher { -value } else { value }
    }
}
