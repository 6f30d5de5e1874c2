//! How much of one thing is free over time. The comments speak of cores, and a resource works the same way.

use crate::kernel::Time;

/// A step function. A plan that takes more cores than there are goes below zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct StepFunction {
    /// The free cores from each time until the next. The times rise, neighbouring counts differ, and the first
    /// step also stands for all earlier times.
    steps: Vec<(Time, i64)>,
}

impl StepFunction {
    /// `held` are cores in use at `now`, each number with the later time at which those come free.
    pub fn new(now: Time, cores: i64, mut held: Vec<(Time, i64)>) -> StepFunction {
        held.sort_unstable_by_key(|&(end, _)| end);
        let mut free = cores - held.iter().map(|(_, cores)| cores).sum::<i64>();
        let mut steps = Vec::with_capacity(held.len() + 1);
        steps.push((now, free));
        for (end, cores) in held.into_iter().take_while(|&(end, _)| end != Time::NEVER) {
            free += cores;
            steps.pop_if(|step| step.0 == end);
            steps.push((end, free));
        }
        StepFunction { steps }
    }

    /// The fewest cores that are free from `start` until just before `end`, or else at `start`.
    pub fn least(&self, start: Time, end: Time) -> i64 {
        let steps = &self.steps[self.step_at(start)..];
        steps[1..].iter().take_while(|step| step.0 < end).fold(steps[0].1, |least, step| least.min(step.1))
    }

    /// The first time from `from` on at which so many cores stay free for so long.
    pub fn earliest(&self, cores: i64, length: Time, from: Time) -> Time {
        let steps = &self.steps[self.step_at(from)..];
        let mut start = from;
        for (index, &(_, free)) in steps.iter().enumerate() {
            let end = steps.get(index + 1).map_or(Time::NEVER, |next| next.0);
            if free < cores {
                start = end;
            } else if start + length <= end {
                break;
            }
        }
        start
    }

    /// The first later time at which the number of free cores changes.
    pub fn next_change(&self, after: Time) -> Time {
        self.steps.get(self.step_at(after) + 1).map_or(Time::NEVER, |next| next.0)
    }

    /// A copy with `change` more cores from `start` until just before `end`.
    pub fn shifted(&self, change: i64, start: Time, end: Time) -> StepFunction {
        let mut copy = StepFunction { steps: Vec::with_capacity(self.steps.len() + 2) };
        copy.steps.extend_from_slice(&self.steps);
        let (first, last) = (copy.split(start), copy.split(end));
        copy.steps[first..last].iter_mut().for_each(|step| step.1 += change);
        for border in [last, first] {
            if (1..copy.steps.len()).contains(&border) && copy.steps[border].1 == copy.steps[border - 1].1 {
                copy.steps.remove(border);
            }
        }
        copy
    }

    fn step_at(&self, time: Time) -> usize {
        self.steps.partition_point(|step| step.0 <= time).saturating_sub(1)
    }

    /// Makes a step begin at `time`, and returns its index.
    fn split(&mut self, time: Time) -> usize {
        if time == Time::NEVER {
            return self.steps.len();
        }
        let index = self.step_at(time);
        if self.steps[index].0 >= time {
            return index;
        }
        self.steps.insert(index + 1, (time, self.steps[index].1));
        index + 1
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const HORIZON: u64 = 60;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_profile_agrees_with_a_count_for_every_tick(
            held in prop::collection::vec((1..20u64, 1..3i64), 0..5),
            changes in prop::collection::vec((-4..4i64, 0..20u64, 0..20u64), 0..8),
            cores in 1..12i64, length in 1..15u64, from in 0..25u64,
        ) {
            let time = Time::from_micros;
            let mut ticks = [10; HORIZON as usize];
            let mut profile = StepFunction::new(Time::ZERO, 10, held.iter().map(|&(end, n)| (time(end), n)).collect());
            for (end, cores) in held {
                ticks[..end as usize].iter_mut().for_each(|free| *free -= cores);
            }
            for (change, start, length) in changes {
                profile = profile.shifted(change, time(start), time(start + length));
                ticks[start as usize..][..length as usize].iter_mut().for_each(|free| *free += change);
            }
            let least = |start: u64| *ticks[start as usize..][..length as usize].iter().min().unwrap();
            prop_assert_eq!(profile.least(time(from), time(from + length)), least(from));
            let fit = (from..HORIZON - length).find(|&start| least(start) >= cores);
            prop_assert_eq!(profile.earliest(cores, time(length), time(from)), fit.map_or(Time::NEVER, time));
            let change = (from..HORIZON).find(|&at| ticks[at as usize] != ticks[from as usize]);
            prop_assert_eq!(profile.next_change(time(from)), change.map_or(Time::NEVER, time));
        }
    }

    #[test]
    fn cores_can_be_held_for_ever() {
        let time = Time::from_micros;
        let profile = StepFunction::new(time(5), 4, vec![(Time::NEVER, 1)]).shifted(-2, time(9), Time::NEVER);
        assert_eq!(profile.earliest(3, time(4), time(5)), time(5));
        assert_eq!(profile.earliest(2, time(5), time(5)), Time::NEVER);
        assert_eq!(profile.earliest(1, Time::NEVER, time(5)), time(5));
        assert_eq!(profile.shifted(-1, Time::NEVER, Time::NEVER), profile);
    }
}
