//! Detects whether a workload reaches a steady state, by splitting its arrival period into eighths and comparing them.

use serde::{Deserialize, Serialize};

use super::Moments;
use crate::kernel::Time;
use crate::model::{Spec, WorkloadSpec};

const EIGHTHS: usize = 8;

/// One workload's figures by eighth. They are all zero if the scenario does not determine when its arrivals end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trend {
    /// The chains that arrive, and wait until their workunit has started as many tasks as its quorum.
    pub unstarted: Backlog,
    /// With steady arrivals, the same workunits weighed by their FLOP. A scheduler may keep only a few large ones waiting.
    pub unstarted_size: Backlog,
    /// The answers that are computed, and wait until their outputs are uploaded.
    pub uploads: Backlog,
    /// The tasks that wait on the server, retries and further replicas among them.
    pub unsent: Backlog,
    /// Whether clients keep buffers, which may hold unstarted work that is no longer on the server.
    pub has_buffers: bool,
    /// Whether work arrives at a steady rate, so that a steady state is what is being measured.
    pub is_steady: bool,
    /// For how long it arrives, in seconds.
    pub period: f64,
    /// With steady arrivals, the mean turnaround of the chains created in the first quarter of the time after
    /// the warm-up, and of those created in the middle half. The last quarter is left out, because its
    /// slowest chains may not finish before the run ends.
    pub early_and_later_turnaround: Option<(f64, f64)>,
}

/// A place where work waits, in each eighth. Each piece of work has a weight, which is 1 if they are counted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Backlog {
    /// The least that was waiting. A backlog that only comes and goes leaves these near zero.
    pub least_waiting: [f64; EIGHTHS],
    pub arrivals: [f64; EIGHTHS],
    /// The sum of their squared weights, which is the variance of `arrivals` if they come at random.
    pub variances: [f64; EIGHTHS],
    #[serde(skip)]
    waiting: f64,
}

impl Backlog {
    fn count_arrival(&mut self, eighth: usize, weight: f64) {
        if eighth < EIGHTHS {
            self.arrivals[eighth] += weight;
            self.variances[eighth] += weight * weight;
        }
    }

    fn join(&mut self, eighth: usize, weight: f64) {
        self.waiting += weight;
        self.count_arrival(eighth, weight);
    }

    fn leave(&mut self, eighth: usize, weight: f64) {
        self.waiting -= weight;
        if let Some(least) = self.least_waiting.get_mut(eighth) {
            *least = self.waiting.min(*least);
        }
    }
}

pub(super) struct TrendMeter {
    trend: Trend,
    /// The present eighth, when it ends, and the length of each.
    eighth: usize,
    eighth_ends: Time,
    eighth_length: Time,
    /// For the early period and then the later one, the time at which it ends and the turnarounds of the
    /// chains that were created in it.
    periods: [(Time, Moments); 2],
}

impl TrendMeter {
    pub fn new(spec: &Spec, workload: usize, has_buffers: bool) -> TrendMeter {
        let end = spec.arrivals_end(workload).unwrap_or(Time::ZERO);
        let eighth_length = Time::from_micros(end.micros() / EIGHTHS as u64);
        let measured = Time::from_micros((end - spec.warmup.min(end)).micros() / 4);
        // A fixed number of workunits with no warm-up is a finite job. Its start-up is part of what is being
        // measured, so it is not tested for a steady state.
        let WorkloadSpec { every, count, .. } = &spec.workloads[workload];
        let is_steady = every.is_some() && (count.is_none() || spec.warmup > Time::ZERO);
        let ends = if is_steady { [spec.warmup + measured, end - measured] } else { [Time::ZERO; 2] };
        TrendMeter {
            trend: Trend { has_buffers, is_steady, period: end.seconds(), ..Trend::default() },
            eighth: 0,
            eighth_ends: eighth_length,
            eighth_length,
            periods: ends.map(|end| (end, Moments::default())),
        }
    }

    pub fn start_waiting(&mut self, size: f32, now: Time) {
        self.advance(now);
        self.trend.unstarted.waiting += 1.0;
        if self.trend.is_steady {
            self.trend.unstarted_size.join(self.eighth, size.into());
        }
    }

    pub fn begin_chain(&mut self, now: Time) {
        self.advance(now);
        self.trend.unstarted.count_arrival(self.eighth, 1.0);
    }

    pub fn stop_waiting(&mut self, size: f32, now: Time) {
        self.advance(now);
        self.trend.unstarted.leave(self.eighth, 1.0);
        if self.trend.is_steady {
            self.trend.unstarted_size.leave(self.eighth, size.into());
        }
    }

    /// A task joins the unsent ones, or leaves them.
    pub fn shift_unsent(&mut self, joins: bool, now: Time) {
        self.advance(now);
        if joins {
            self.trend.unsent.join(self.eighth, 1.0)
        } else {
            self.trend.unsent.leave(self.eighth, 1.0)
        }
    }

    pub fn begin_upload(&mut self, now: Time) {
        self.advance(now);
        self.trend.uploads.join(self.eighth, 1.0);
    }

    pub fn end_upload(&mut self, now: Time) {
        self.advance(now);
        self.trend.uploads.leave(self.eighth, 1.0);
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
        while self.eighth < EIGHTHS && now >= self.eighth_ends {
            self.eighth += 1;
            self.eighth_ends += self.eighth_length;
            let Trend { unstarted, unstarted_size, uploads, unsent, .. } = &mut self.trend;
            for backlog in [unstarted, unstarted_size, uploads, unsent] {
                if let Some(least) = backlog.least_waiting.get_mut(self.eighth) {
                    *least = backlog.waiting;
                }
            }
        }
    }
}
