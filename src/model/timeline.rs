//! Recorded availability, as the model reads it.

use super::{Activity, Period};
use crate::kernel::Time;

/// When each of some real computers was on. Time zero of the trace is time zero of the run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AvailabilityTrace {
    /// For each node, the starts and ends of its on periods, in order and not overlapping.
    pub nodes: Vec<Vec<(Time, Time)>>,
    /// Nothing is known after this time, so a run may not last longer.
    pub end: Time,
}

impl AvailabilityTrace {
    /// What a worker of the group does from now on.
    pub(super) fn period(&self, member: usize, now: Time) -> Period {
        let periods = &self.nodes[member];
        match periods.get(periods.partition_point(|&(_, end)| end <= now)) {
            Some(&(start, end)) if start <= now => Period::new(Activity::Idle, end),
            Some(&(start, _)) => Period::new(Activity::Off, start),
            None => Period::new(Activity::Off, Time::NEVER),
        }
    }
}
