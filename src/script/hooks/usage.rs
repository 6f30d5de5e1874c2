//! What a hook's calls cost, for `--profile`.

use std::time::Duration;

/// The most stretches into which a run's calls are cut.
const STRETCHES: usize = 16;

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub calls: u64,
    /// How many of them ran in the interpreter.
    pub interpreted: u64,
    pub time: Duration,
    /// The time that all the calls would have taken at the pace of the first ones of their run, and at that of the
    /// last ones.
    pub at_first: Duration,
    pub at_last: Duration,
}

impl std::ops::Add for Usage {
    type Output = Usage;

    fn add(self, other: Usage) -> Usage {
        Usage {
            calls: self.calls + other.calls,
            interpreted: self.interpreted + other.interpreted,
            time: self.time + other.time,
            at_first: self.at_first + other.at_first,
            at_last: self.at_last + other.at_last,
        }
    }
}

/// Times the calls of one run, in stretches of equal length that double as the run goes on.
#[derive(Default)]
pub struct UsageMeter {
    total: Usage,
    stretches: Vec<Duration>,
    /// Each stretch has two to this power of calls. The last may have fewer.
    power: u32,
}

impl UsageMeter {
    pub fn record(&mut self, time: Duration, is_interpreted: bool) {
        if self.total.calls >> self.power == STRETCHES as u64 {
            self.stretches = self.stretches.chunks(2).map(|pair| pair.iter().sum()).collect();
            self.power += 1;
        }
        let stretch = (self.total.calls >> self.power) as usize;
        self.stretches.resize(stretch + 1, Duration::ZERO);
        self.stretches[stretch] += time;
        self.total =
            self.total + Usage { calls: 1, interpreted: is_interpreted.into(), time, ..Usage::default() };
    }

    pub fn usage(&self) -> Usage {
        let full = &self.stretches[..(self.total.calls >> self.power) as usize];
        // A busy machine only adds time, so the quicker of two stretches is the truer.
        let pace = |two: Option<&[Duration; 2]>| match two.filter(|_| self.power > 0) {
            Some([one, other]) => {
                one.min(other).mul_f64(self.total.calls as f64 / (1_u64 << self.power) as f64)
            }
            None => self.total.time,
        };
        Usage { at_first: pace(full.first_chunk()), at_last: pace(full.last_chunk()), ..self.total }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nanoseconds_a_call(cost: impl Fn(u64) -> u64) -> [u128; 2] {
        let mut meter = UsageMeter::default();
        (0..1000).for_each(|call| meter.record(Duration::from_nanos(cost(call)), false));
        [meter.usage().at_first, meter.usage().at_last].map(|time| time.as_nanos() / 1000)
    }

    #[test]
    fn a_rising_cost_shows_and_one_slow_call_does_not() {
        // The stretches have 64 calls. The quicker ones begin at calls 0 and 832.
        assert_eq!(nanoseconds_a_call(|call| call), [31, 863]);
        assert_eq!(nanoseconds_a_call(|call| if call == 950 { 1_000_000 } else { 100 }), [100, 100]);
    }
}
