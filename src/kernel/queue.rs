use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Time;

const DIGIT_BITS: u32 = 6;
const LEVELS: usize = u64::BITS.div_ceil(DIGIT_BITS) as usize;
/// A bucket this small goes to the heap whole, which is cheaper than splitting it again.
const SMALL_BUCKET: usize = 8;
/// Larger buffers are freed once emptied, or every bucket would keep its largest size ever.
const KEPT_CAPACITY: usize = 1024;

/// Events in order of time, and simultaneous ones in the order of `E`.
///
/// Only the next few events are kept sorted. Later ones wait in buckets, by the highest digit in
/// which their time differs from `horizon`, so the cost of an event hardly grows with their number.
pub struct EventQueue<E> {
    now: Time,
    horizon: u64,
    /// Every event up to and including `horizon`.
    near: BinaryHeap<Reverse<(Time, E)>>,
    buckets: Vec<Vec<(Time, E)>>,
    /// For each level, a bit for each bucket that holds events.
    occupied: [u64; LEVELS],
}

impl<E: Ord + Copy> Default for EventQueue<E> {
    fn default() -> Self {
        let buckets = vec![Vec::new(); LEVELS << DIGIT_BITS];
        EventQueue { now: Time::ZERO, horizon: 0, near: BinaryHeap::new(), buckets, occupied: [0; LEVELS] }
    }
}

impl<E: Ord + Copy> EventQueue<E> {
    pub fn now(&self) -> Time {
        self.now
    }

    /// An event at [`Time::NEVER`] is dropped.
    #[inline]
    pub fn schedule(&mut self, at: Time, event: E) {
        assert!(at >= self.now, "an event was scheduled in the past");
        if at.micros() <= self.horizon {
            self.near.push(Reverse((at, event)));
        } else if at != Time::NEVER {
            let level = (at.micros() ^ self.horizon).ilog2() / DIGIT_BITS;
            let digit = (at.micros() >> (level * DIGIT_BITS)) % (1 << DIGIT_BITS);
            self.occupied[level as usize] |= 1 << digit;
            self.buckets[(level << DIGIT_BITS) as usize + digit as usize].push((at, event));
        }
    }

    /// The time of the next event.
    #[inline]
    pub fn peek(&mut self) -> Option<Time> {
        if self.near.is_empty() {
            self.open_next_bucket();
        }
        self.near.peek().map(|Reverse((at, _))| *at)
    }

    /// Moves the clock to `time`, which must not be after the next event.
    pub fn advance(&mut self, time: Time) {
        self.now = time;
    }

    /// Takes the next event of the present instant.
    #[inline]
    pub fn pop_due(&mut self) -> Option<E> {
        let Reverse((at, _)) = self.near.peek()?;
        if *at > self.now {
            return None;
        }
        self.near.pop().map(|Reverse((_, event))| event)
    }

    fn open_next_bucket(&mut self) {
        let Some(level) = self.occupied.iter().position(|&bits| bits != 0) else { return };
        let digit = self.occupied[level].trailing_zeros() as usize;
        self.occupied[level] &= !(1 << digit);
        let index = (level << DIGIT_BITS) + digit;
        let mut bucket = std::mem::take(&mut self.buckets[index]);
        let times = bucket.iter().map(|(at, _)| at.micros());
        let horizon = if bucket.len() <= SMALL_BUCKET { times.max() } else { times.min() };
        self.horizon = horizon.expect("an occupied bucket holds an event");
        for (at, event) in bucket.drain(..) {
            self.schedule(at, event);
        }
        if bucket.capacity() <= KEPT_CAPACITY {
            self.buckets[index] = bucket;
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::kernel::Seed;

    #[test]
    fn events_come_out_as_from_a_plain_heap() {
        let mut random = Seed::new(1).stream();
        let (mut queue, mut heap) = (EventQueue::default(), BinaryHeap::new());
        for step in 0..60_000 {
            let pushes = if step < 30_000 { random.random_range(1..3) } else { random.random_range(0..2) };
            for _ in 0..pushes {
                let scale = 1u64 << random.random_range(0..45);
                let at = queue.now() + Time::from_micros(random.random_range(0..scale));
                let event: u8 = random.random();
                queue.schedule(at, event);
                heap.push(Reverse((at, event)));
            }
            let next = queue.peek().inspect(|&at| queue.advance(at));
            assert_eq!(next.zip(queue.pop_due()), heap.pop().map(|Reverse(entry)| entry));
        }
    }
}
