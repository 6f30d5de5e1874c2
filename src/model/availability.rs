//! A worker's state is the most restrictive of its layers: a trace, and one for each script.

use super::*;
use crate::diagnostic::Problem;
use crate::kernel::Time;

/// More periods than this that all end as they begin are taken for an endless loop.
const MAX_EMPTY_PERIODS: u32 = 10_000;

/// The present period of each script's layer, for each worker of a group.
pub(super) struct Layers {
    depth: usize,
    periods: Vec<(Option<Activity>, Time)>,
}

impl Layers {
    pub fn new(workers: u32, depth: usize) -> Layers {
        Layers { depth, periods: vec![(None, Time::ZERO); workers as usize * depth] }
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
        layers.periods[layers.index(member, layer)].0
    }

    /// Moves on the layers whose periods have ended. Returns the worker's state, and when a layer next changes.
    pub(super) fn read_availability(
        self: &mut Box<Self>,
        policy: &mut impl Policy,
        worker: WorkerId,
    ) -> Decided<(Activity, Time)> {
        let (now, (group, member)) = (self.now(), self.membership(worker));
        let trace = self.spec.workers[group].availability.as_ref();
        let (mut state, mut until) =
            trace.map_or((Activity::Idle, Time::NEVER), |trace| trace.state(member, now));
        for layer in 0..self.groups[group].layers.depth {
            let index = self.groups[group].layers.index(member, layer);
            let mut periods = 0;
            while self.groups[group].layers.periods[index].1 <= now {
                let (next, length) = policy.next_state(self, worker, layer)?;
                self.groups[group].layers.periods[index] = (Some(next), now + length);
                periods += 1;
                if periods > MAX_EMPTY_PERIODS {
                    let name = &self.spec.workers[group].name;
                    let message = format!(
                        "`next_state` gave worker {} of `{name}` {MAX_EMPTY_PERIODS} periods of no length in a row, at {now}",
                        worker.0
                    );
                    return Err(
                        Problem::new(message).hint("a period must last a microsecond for time to pass")
                    );
                }
            }
            let (layer_state, layer_until) = self.groups[group].layers.periods[index];
            (state, until) = (state.max(layer_state.unwrap_or(Activity::Idle)), until.min(layer_until));
        }
        Ok((state, until))
    }
}

impl AvailabilityTrace {
    fn state(&self, node: usize, now: Time) -> (Activity, Time) {
        let periods = &self.nodes[node];
        match periods.get(periods.partition_point(|&(_, end)| end <= now)) {
            Some(&(start, end)) if start <= now => (Activity::Idle, end),
            Some(&(start, _)) => (Activity::Off, start),
            None => (Activity::Off, Time::NEVER),
        }
    }
}
