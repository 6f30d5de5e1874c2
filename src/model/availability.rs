//! A worker's state is the most restrictive of its layers: its life span, a trace, and one for each script.

use super::worker::Demand;
use super::*;
use crate::diagnostic::Problem;
use crate::kernel::Time;

/// More periods than this that all end as they begin are taken for an endless loop.
const MAX_EMPTY_PERIODS: u32 = 10_000;

/// What one layer, or all together, allow a worker until some time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Period {
    pub activity: Activity,
    /// The part of its speed that it gives while idle, from 0 to 1.
    pub share: f32,
    pub until: Time,
}

impl Period {
    pub fn new(activity: Activity, until: Time) -> Period {
        Period { activity, share: 1.0, until }
    }

    fn within(self, other: Period) -> Period {
        Period {
            activity: self.activity.max(other.activity),
            share: self.share * other.share,
            until: self.until.min(other.until),
        }
    }
}

/// The present period of each script's layer, for each worker of a group.
pub(super) struct Layers {
    depth: usize,
    periods: Vec<Option<Period>>,
}

impl Layers {
    pub fn new(workers: u32, depth: usize) -> Layers {
        Layers { depth, periods: vec![None; workers as usize * depth] }
    }

    pub fn preview(&self, member: usize) {
        self.periods.get(self.index(member, 0)).inspect(|period| prefetch(*period));
    }

    fn index(&self, member: usize, layer: usize) -> usize {
        member * self.depth + layer
    }
}

impl World {
    /// The state that a layer gave last for this worker.
    pub fn layer_state(&self, worker: WorkerId, layer: usize) -> Option<Activity> {
        let (group, member) = self.membership(worker);
        let layers = &self.groups[group].layers;
        layers.periods[layers.index(member, layer)].map(|period| period.activity)
    }

    pub(super) fn change_state(self: &mut Box<Self>, policy: &mut impl Policy, id: WorkerId) -> Decided<()> {
        let Period { activity, share, until } = self.read_layers(policy, id)?;
        // A worker that gives nothing is as good as busy.
        let activity = if share > 0.0 { activity } else { activity.max(Activity::Busy) };
        if let Some(sensor) = self.spec.sensor {
            self.sense(id, sensor, activity, share);
        }
        let now = self.now();
        let worker = &mut self.workers[id];
        worker.wind_clocks(now);
        (worker.next_change, worker.share) = (until, share);
        let before = std::mem::replace(&mut worker.activity, activity);
        if before == activity && now > Time::ZERO {
            return Ok(());
        }
        if before == Activity::Idle {
            self.gauges.workers_available -= 1;
            if matches!(worker.demand, Demand::Waiting(_) | Demand::Satisfied) {
                self.set_demand(id, Demand::Ready);
            }
            self.pause_transfers(id);
        }
        self.gauges.workers_available += u32::from(activity == Activity::Idle);
        self.end_attribution();
        self.note(Happening::Worker(activity), Some(id), None, None);
        if self.checkpoints_matter && activity != Activity::Idle {
            let stays_in_memory =
                activity == Activity::Busy && self.spec.workers[self.membership(id).0].keep_in_memory;
            if !stays_in_memory {
                self.fall_back_to_checkpoints(id);
            }
        }
        Ok(())
    }

    /// Moves on the layers whose periods have ended.
    fn read_layers(self: &mut Box<Self>, policy: &mut impl Policy, worker: WorkerId) -> Decided<Period> {
        let (now, (group, member)) = (self.now(), self.membership(worker));
        let Worker { joins, leaves, .. } = self.workers[worker];
        if now >= leaves {
            return Ok(Period::new(Activity::Off, Time::NEVER));
        } else if now < joins {
            return Ok(Period::new(Activity::Off, joins));
        }
        let mut allowed = Period::new(Activity::Idle, leaves);
        if let Some(trace) = &self.spec.workers[group].availability {
            allowed = allowed.within(trace.period(member, now));
        }
        for layer in 0..self.groups[group].layers.depth {
            let index = self.groups[group].layers.index(member, layer);
            for asked in 0.. {
                if let Some(period) =
                    self.groups[group].layers.periods[index].filter(|period| period.until > now)
                {
                    allowed = allowed.within(period);
                    break;
                } else if asked == MAX_EMPTY_PERIODS {
                    return Err(self.empty_periods(worker, group));
                }
                self.groups[group].layers.periods[index] = Some(policy.next_state(self, worker, layer)?);
            }
        }
        Ok(allowed)
    }

    #[cold]
    fn empty_periods(&self, worker: WorkerId, group: usize) -> Problem {
        let (name, now) = (&self.spec.workers[group].name, self.now());
        Problem::new(format!(
            "`next_state` gave worker {} of `{name}` {MAX_EMPTY_PERIODS} periods of no length in a row, at {now}",
            worker.0
        ))
        .hint("a period must last a microsecond for time to pass")
    }
}
