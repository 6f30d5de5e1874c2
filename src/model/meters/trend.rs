//! Detects whether a workload reaches a steady state, by splitting its arrival period into quarters and comparing them.

use serde::{Deserialize, Serialize};

use super::Moments;
use crate::kernel::Time;
use crate::model::{Spec, WorkloadSpec};

const QUARTERS: usize = 4;

/// One workload's figures by quarter. They are all zero if the scenario does not determine when its arrivals end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trend {
    /// The chains that arrive, and wait until their workunit has started as many tasks as its quorum.
    pub unstarted: Backlog,
    /// The answers that are computed, and wait until their outputs are uploaded.
    pub uploads: Backlog,
    /// The tasks that wait on the server. They are counted only if clients keep buffers, which may hold the rest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unsent: Option<Backlog>,
    /// With steady arrivals, the mean turnaround of the chains created in the first quarter of the time after
    /// the warm-up, and of those created in the middle half. The last quarter is left out, because its
    /// slowest chains may not finish before the run ends.
    pub early_and_later_turnaround: Option<(f64, f64)>,
}

/// A place where work waits, in each quarter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Backlog {
    /// The fewest that were waiting. A backlog that only comes and goes leaves these near zero.
    pub least_waiting: [u32; QUARTERS],
    pub arrivals: [u32; QUARTERS],
    #[serde(skip)]
    waiting: u32,
}

impl Backlog {
    fn count_arrival(&mut self, quarter: usize) {
        if let Some(arrivals) = self.arrivals.get_mut(quarter) {
            *arrivals += 1;
        }
    }

    fn leave(&mut self, quarter: usize) {
        self.waiting -= 1;
        if let Some(least) = self.least_waiting.get_mut(quarter) {
            *least = self.waiting.min(*least);
        }
    }
}

pub(super) struct TrendMeter {
    trend: Trend,
    /// The present quarter, when it ends, and the length of each.
    quarter: usize,
    quarter_ends: Time,
    quarter_length: Time,
    /// For the early period and then the later one, the time at which it ends and the turnarounds of the
    /// chains that were created in it.
    periods: [(Time, Moments); 2],
}

impl TrendMeter {
    pub fn new(spec: &Spec, workload: usize, has_buffers: bool) -> TrendMeter {
        let end = spec.arrivals_end(workload).unwrap_or(Time::ZERO);
        let quarter_of = |time: Time| Time::from_micros(time.micros() / QUARTERS as u64);
        let (quarter_length, measured) = (quarter_of(end), quarter_of(end - spec.warmup.min(end)));
        // A fixed number of workunits with no warm-up is a finite job. Its start-up is part of what is being
        // measured, so it is not tested for a steady state.
        let WorkloadSpec { every, count, .. } = &spec.workloads[workload];
        let is_steady = every.is_some() && (count.is_none() || spec.warmup > Time::ZERO);
        let ends = if is_steady { [spec.warmup + measured, end - measured] } else { [Time::ZERO; 2] };
        TrendMeter {
            trend: Trend { unsent: has_buffers.then(Backlog::default), ..Trend::default() },
            quarter: 0,
            quarter_ends: quarter_length,
            quarter_length,
            periods: ends.map(|end| (end, Moments::default())),
        }
    }

    pub fn start_waiting(&mut self, now: Time) {
        self.advance(now);
        self.trend.unstarted.waiting += 1;
    }

    pub fn begin_chain(&mut self, now: Time) {
        self.advance(now);
        self.trend.unstarted.count_arrival(self.quarter);
    }

    pub fn stop_waiting(&mut self, now: Time) {
        self.advance(now);
        self.trend.unstarted.leave(self.quarter);
    }

    /// A task joins the unsent ones, or leaves them.
    pub fn shift_unsent(&mut self, joins: bool, now: Time) {
        if self.trend.unsent.is_some() {
            self.advance(now);
        }
        match &mut self.trend.unsent {
            Some(unsent) if joins => unsent.waiting += 1,
            Some(unsent) => unsent.leave(self.quarter),
            None => {}
        }
    }

    pub fn begin_upload(&mut self, now: Time) {
        self.advance(now);
        self.trend.uploads.waiting += 1;
        self.trend.uploads.count_arrival(self.quarter);
    }

    pub fn end_upload(&mut self, now: Time) {
        self.advance(now);
        self.trend.uploads.leave(self.quarter);
    }

    /// Call for each chain that was created after the warm-up, as it is done.
    pub fn finish_chain(&mut self, created: Time, now: Time) {
        if let Some((_, turnarounds)) = self.periods.iter_mut().find(|(end, _)| created < *end) {
            turnarounds.record((now - created).seconds());
        }
    }

    pub fn into_trend(mut self, end: Time) -> Trend {
        self.advance(end);
        let [early, later] = self.periods.map(|(_, turnarounds)| turnarounds.mean());
        Trend { early_and_later_turnaround: early.zip(later), ..self.trend }
    }

    fn advance(&mut self, now: Time) {
        while self.quarter < QUARTERS && now >= self.quarter_ends {
            self.quarter += 1;
            self.quarter_ends += self.quarter_length;
            let Trend { unstarted, uploads, unsent, .. } = &mut self.trend;
            for backlog in [unstarted, uploads].into_iter().chain(unsent) {
                if let Some(least) = backlog.least_waiting.get_mut(self.quarter) {
                    *least = backlog.waiting;
                }
            }
        }
    }
}
