//! Many routes that share one trunk and nothing else, as those between a server and its sites do. A change to one of
//! them costs time that is logarithmic in their number.
//!
//! The trunk has one fair-share rate, its *level*, and one clock, which counts the bytes that a flow at that rate has
//! moved. Each route's load is a linear function of the level over some range, so a route needs attention only when
//! its flows change or the level leaves that range.

use std::collections::{BTreeMap, BTreeSet};

use super::max_min::{Pipe, Traffic};
use super::route_flows::{Key, key};
use super::routes::Channel;
use crate::kernel::Time;
use crate::model::collections::ExactSum;

/// A route of the star, as it is filed there.
#[derive(Clone, Copy)]
struct Spoke {
    /// Whether its own channels hold it below the trunk's level. It then keeps a level of its own.
    is_held: bool,
    /// The level at which its own channels are full.
    own_level: f64,
    /// Its load is `fixed_load + sharers * level`, for levels from `lowest` to `highest`.
    fixed_load: f64,
    sharers: u32,
    lowest: Key,
    highest: Key,
    /// The trunk's clock when its flows were last moved.
    clock: f64,
    /// Its first flow to end among those at the trunk's level, by the trunk's clock, and among the others.
    shared_end: Option<(Key, u32)>,
    timed_end: Option<(Time, u32)>,
}

#[derive(Default)]
pub(super) struct Star {
    /// The channels that all the routes use, and the least of their capacities.
    pub trunk: Vec<Channel>,
    capacity: f64,
    level: f64,
    clock: f64,
    moved_until: Time,
    spokes: BTreeMap<usize, Spoke>,
    fixed_load: ExactSum,
    sharers: u32,
    by_lowest: BTreeSet<(Key, usize)>,
    by_highest: BTreeSet<(Key, usize)>,
    shared_ends: BTreeSet<(Key, u32)>,
    timed_ends: BTreeSet<(Time, u32)>,
}

/// The network's routes and channels, and the start of measuring.
pub(super) struct Parts<'a> {
    pub routes: &'a mut [Traffic],
    pub pipes: &'a mut [Pipe],
    pub measured_from: Time,
}

impl Star {
    pub fn new(trunk: Vec<Channel>, pipes: &[Pipe], now: Time) -> Star {
        let capacity = trunk.iter().map(|&channel| pipes[channel].capacity).fold(f64::INFINITY, f64::min);
        Star { trunk, capacity, moved_until: now, ..Star::default() }
    }

    pub fn routes(&self) -> Vec<usize> {
        self.spokes.keys().copied().collect()
    }

    pub fn len(&self) -> usize {
        self.spokes.len()
    }

    /// Takes a route out if it is in, with its flows as they are now and their level set.
    pub fn take(&mut self, now: Time, route: usize, parts: &mut Parts) {
        // Bytes are measured from a time, and a route's level may have varied since it was last moved.
        if self.moved_until < parts.measured_from && parts.measured_from <= now {
            self.advance(parts.measured_from);
            self.routes().into_iter().for_each(|route| self.move_flows(route, parts));
        }
        self.advance(now);
        if self.spokes.contains_key(&route) {
            self.move_flows(route, parts);
            self.unfile(route);
        }
    }

    /// Puts in a route that has flows, all of which have moved up to now.
    pub fn put(&mut self, route: usize, parts: &mut Parts) {
        let level = self.level;
        self.file(route, parts, 0.0, |own_level| own_level < level);
    }

    /// Sets the level after any changes, and gives the time and id of the first flow to end.
    pub fn first_end(&mut self, now: Time, parts: &mut Parts) -> (Time, u32) {
        self.take(now, usize::MAX, parts);
        // As in progressive filling, each correction can only raise the level.
        let mut level: f64 = 0.0;
        loop {
            let room = self.capacity - self.fixed_load.value();
            level = level.max(Pipe::level_for(room, self.sharers));
            let too_high = self.by_lowest.last().filter(|&&(lowest, _)| lowest > key(level));
            let too_low = self.by_highest.first().filter(|&&(highest, _)| highest < key(level));
            let Some(&(edge, route)) = too_high.or(too_low) else { break };
            let must_fall = too_high.is_some();
            self.move_flows(route, parts);
            let spoke = self.unfile(route);
            let crosses_own_level = if must_fall { spoke.is_held } else { edge == key(spoke.own_level) };
            if !crosses_own_level {
                parts.routes[route].flows.flip_edge(must_fall);
            }
            self.file(route, parts, if must_fall { 0.0 } else { spoke.own_level }, |_| {
                crosses_own_level && !must_fall
            });
        }
        self.level = level;
        let shared = self.shared_ends.first().map(|&(end, id)| {
            let left = f64::from_bits(end) - self.clock;
            (now + Time::from_seconds(if left > 0.0 { left / level } else { 0.0 }), id)
        });
        shared.into_iter().chain(self.timed_ends.first().copied()).min().unwrap_or((Time::NEVER, 0))
    }

    fn advance(&mut self, now: Time) {
        if self.sharers > 0 && now > self.moved_until {
            self.clock += self.level * (now - self.moved_until).seconds();
        }
        self.moved_until = now;
    }

    /// Brings a route's flows up to the star's time.
    fn move_flows(&mut self, route: usize, parts: &mut Parts) {
        let (spoke, traffic) =
            (self.spokes.get_mut(&route).expect("it is a spoke"), &mut parts.routes[route]);
        let seconds = (self.moved_until - traffic.moved_until).seconds();
        if !spoke.is_held && seconds > 0.0 {
            traffic.flows.level = (self.clock - spoke.clock) / seconds;
        }
        traffic.advance(self.moved_until, parts.pipes, parts.measured_from);
        spoke.clock = self.clock;
        traffic.flows.level = if spoke.is_held { spoke.own_level } else { self.level };
    }

    /// `own_level` is a lower bound on the route's own level, which keeps rounding from undoing a correction.
    fn file(&mut self, route: usize, parts: &mut Parts, mut own_level: f64, is_held: impl Fn(f64) -> bool) {
        let traffic = &mut parts.routes[route];
        let own = traffic.channels.iter().filter(|channel| !self.trunk.contains(channel));
        let (capacity, flows) =
            (own.map(|&it| parts.pipes[it].capacity).fold(f64::INFINITY, f64::min), &mut traffic.flows);
        // No flow may run at a cap that is above the level at which the route's own channels are full.
        loop {
            own_level = own_level.max(Pipe::level_for(capacity - flows.capped_load, flows.sharers));
            let is_cap_reached = || is_held(own_level) && flows.misfit(false, own_level).is_some();
            match flows.misfit(true, own_level) {
                Some(_) => flows.flip_edge(true),
                None if is_cap_reached() => flows.flip_edge(false),
                None => break,
            }
        }
        let is_held = is_held(own_level) && flows.sharers > 0;
        flows.level = if is_held { own_level } else { self.level };
        let (highest_capped, lowest_sharing) = flows.edge_caps();
        let [sharing, capped] = flows.first_ends();
        let after = |(seconds, id)| (self.moved_until + Time::from_seconds(seconds), id);
        let spoke = Spoke {
            is_held,
            own_level,
            fixed_load: if is_held { flows.load() } else { flows.capped_load },
            sharers: if is_held { 0 } else { flows.sharers },
            lowest: key(if is_held { own_level } else { highest_capped }),
            highest: key(if is_held { f64::INFINITY } else { lowest_sharing.min(own_level) }),
            clock: self.clock,
            shared_end: sharing.filter(|_| !is_held).map(|(bytes, id)| (key(self.clock + bytes), id)),
            timed_end: if is_held { flows.next_end() } else { capped }.map(after),
        };
        (self.fixed_load, self.sharers) =
            (self.fixed_load.plus(spoke.fixed_load), self.sharers + spoke.sharers);
        self.by_lowest.extend((spoke.lowest > 0).then_some((spoke.lowest, route)));
        self.by_highest.extend((spoke.highest < key(f64::INFINITY)).then_some((spoke.highest, route)));
        self.shared_ends.extend(spoke.shared_end);
        self.timed_ends.extend(spoke.timed_end);
        self.spokes.insert(route, spoke);
    }

    fn unfile(&mut self, route: usize) -> Spoke {
        let spoke = self.spokes.remove(&route).expect("it is a spoke");
        (self.fixed_load, self.sharers) =
            (self.fixed_load.plus(-spoke.fixed_load), self.sharers - spoke.sharers);
        self.by_lowest.remove(&(spoke.lowest, route));
        self.by_highest.remove(&(spoke.highest, route));
        spoke.shared_end.inspect(|end| _ = self.shared_ends.remove(end));
        spoke.timed_end.inspect(|end| _ = self.timed_ends.remove(end));
        spoke
    }
}
