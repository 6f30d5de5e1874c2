//! Max-min fair rates. An event costs the logarithm of the number of flows, and otherwise depends only
//! on the routes in use.

use super::bundle::{Bundle, Flow};
use super::routes::Channel;
use crate::kernel::Time;

#[derive(Clone, Copy, Default)]
struct Pipe {
    capacity: f64,
    /// While rates are being set: what capped and settled flows leave, and how many others share it.
    room: f64,
    sharers: u32,
}

impl Pipe {
    /// The level at which it fills, if its capped flows stay as they are. The true one is no lower.
    fn level(&self) -> f64 {
        match self.sharers {
            0 if self.room >= 0.0 => f64::INFINITY,
            0 => 0.0,
            sharers => self.room / f64::from(sharers),
        }
    }
}

#[derive(Default)]
pub(super) struct Sharing {
    pipes: Vec<Pipe>,
    bundles: Vec<Bundle>,
    /// The bundles that hold flows.
    active: Vec<usize>,
    unsettled: Vec<usize>,
    /// The time up to which the flows have moved.
    now: Time,
    /// Whether the rates are out of date.
    changed: bool,
    /// The flow that ends first at those rates.
    first_end: Option<(Time, u32)>,
    /// The bytes that each channel has carried since `measured_from`, and could have.
    carried: Vec<f64>,
    offered: Vec<(f64, Time)>,
    measured_from: Time,
}

impl Sharing {
    /// Channels start with no capacity.
    pub fn new(channels: usize, measured_from: Time) -> Sharing {
        Sharing {
            pipes: vec![Pipe::default(); channels],
            carried: vec![0.0; channels],
            offered: vec![(0.0, measured_from); channels],
            measured_from,
            ..Sharing::default()
        }
    }

    /// Routes are numbered in the order that they are added.
    pub fn add_route(&mut self, channels: Vec<Channel>) {
        self.bundles.push(Bundle::new(channels));
    }

    pub fn channels(&self, route: usize) -> &[Channel] {
        &self.bundles[route].channels
    }

    pub fn capacity(&self, channel: Channel) -> f64 {
        self.pipes[channel].capacity
    }

    pub fn set_capacity(&mut self, now: Time, channel: Channel, capacity: f64) {
        self.offered[channel] = (self.usage(now, channel).1, now.max(self.measured_from));
        self.pipes[channel].capacity = capacity;
        self.changed = true;
    }

    /// The bytes that a channel has carried, and those that it could have.
    pub fn usage(&mut self, now: Time, channel: Channel) -> (f64, f64) {
        self.advance(now);
        let (offered, since) = self.offered[channel];
        (self.carried[channel], offered + self.capacity(channel) * (now.max(since) - since).seconds())
    }

    /// A route without channels needs a finite `cap`.
    pub fn start(&mut self, now: Time, route: usize, id: u32, bytes: f64, cap: f64) -> Flow {
        self.advance(now);
        self.changed = true;
        if self.bundles[route].is_empty() {
            self.active.push(route);
        }
        self.bundles[route].insert(id, bytes, cap)
    }

    pub fn left(&mut self, now: Time, route: usize, flow: Flow) -> f64 {
        self.advance(now);
        self.bundles[route].left(flow)
    }

    pub fn stop(&mut self, now: Time, route: usize, flow: Flow) {
        self.advance(now);
        self.changed = true;
        self.bundles[route].remove(flow);
        if self.bundles[route].is_empty() {
            self.active.retain(|&active| active != route);
        }
    }

    /// The flow that ends first, and when, to the nearest tick. Those that cannot move never end. It must
    /// be asked in each instant with a change.
    #[inline]
    pub fn next_end(&mut self, now: Time) -> Option<(Time, u32)> {
        if std::mem::take(&mut self.changed) {
            self.set_levels();
            let ends = self.active.iter().filter_map(|&route| self.bundles[route].next_end());
            let first = ends.map(|(seconds, flow)| (now + Time::from_seconds(seconds), flow.id)).min();
            self.first_end = first.filter(|&(at, _)| at != Time::NEVER);
        }
        self.first_end
    }

    /// The channels without capacity that flows are waiting for.
    pub fn blocked(&self) -> impl Iterator<Item = Channel> {
        let used = self.active.iter().flat_map(|&route| self.channels(route));
        used.copied().filter(|&channel| self.capacity(channel) == 0.0)
    }

    #[inline]
    fn advance(&mut self, now: Time) {
        let before = std::mem::replace(&mut self.now, now);
        if before == now {
            return;
        }
        debug_assert!(!self.changed || self.active.is_empty(), "rates are set before time passes");
        let measured = (now.max(self.measured_from) - before.max(self.measured_from)).seconds();
        for &route in &self.active {
            let bundle = &mut self.bundles[route];
            bundle.advance((now - before).seconds());
            bundle.channels.iter().for_each(|&channel| self.carried[channel] += bundle.load() * measured);
        }
    }

    /// Progressive filling: the channel that fills at the lowest level settles its routes, and so on.
    ///
    /// Which flows are capped is taken over from last time, and put right one class at a time. Each such
    /// step can only raise the level at which a channel seems to fill, so the steps come to an end.
    fn set_levels(&mut self) {
        let Sharing { pipes, bundles, active, unsettled, .. } = self;
        unsettled.clone_from(active);
        for &channel in active.iter().flat_map(|&route| &bundles[route].channels) {
            (pipes[channel].room, pipes[channel].sharers) = (pipes[channel].capacity, 0);
        }
        active.iter().for_each(|&route| enter(pipes, &bundles[route], 1));
        let mut level = 0.0;
        while !unsettled.is_empty() {
            let used = unsettled.iter().flat_map(|&route| &bundles[route].channels);
            let lowest =
                used.map(|&channel| (pipes[channel].level(), channel)).min_by(|a, b| a.0.total_cmp(&b.0));
            level = lowest.map_or(f64::INFINITY, |(lowest, _)| lowest.max(level));
            let is_held = |bundle: &Bundle| lowest.is_none_or(|(_, full)| bundle.channels.contains(&full));
            let held = || unsettled.iter().copied().filter(|&route| is_held(&bundles[route]));
            let misfit = |capped: bool| {
                let excess = |cap: f64| if capped { cap - level } else { level - cap };
                let edges =
                    held().filter_map(|route| Some((excess(bundles[route].edge(capped)?), route, capped)));
                edges.filter(|edge| edge.0 > 0.0).max_by(|a, b| a.0.total_cmp(&b.0))
            };
            if let Some((_, route, capped)) = misfit(true).or_else(|| misfit(false)) {
                enter(pipes, &bundles[route], -1);
                bundles[route].flip_edge(capped);
                enter(pipes, &bundles[route], 1);
                continue;
            }
            unsettled.retain(|&route| {
                let bundle = &mut bundles[route];
                let settles = is_held(bundle);
                if settles {
                    bundle.level = level;
                    enter(pipes, bundle, -1);
                    bundle.channels.iter().for_each(|&channel| pipes[channel].room -= bundle.load());
                }
                !settles
            });
        }
    }
}

/// Counts an unsettled bundle in its channels, or with -1 takes it out again.
fn enter(pipes: &mut [Pipe], bundle: &Bundle, sign: i32) {
    for &channel in &bundle.channels {
        let pipe = &mut pipes[channel];
        pipe.room -= f64::from(sign) * bundle.capped_load;
        pipe.sharers = pipe.sharers.wrapping_add_signed(sign * bundle.sharers.cast_signed());
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::kernel::Seed;

    /// The textbook method, flow by flow: raise all rates together, and fix each that meets a limit.
    fn plain_rates(capacities: &[f64], flows: &[(&[Channel], f64)]) -> Vec<f64> {
        let mut rates: Vec<Option<f64>> = vec![None; flows.len()];
        loop {
            let share = |channel: Channel| {
                let on = || flows.iter().zip(&rates).filter(move |(flow, _)| flow.0.contains(&channel));
                let taken: f64 = on().filter_map(|(_, rate)| *rate).sum();
                (capacities[channel] - taken).max(0.0)
                    / on().filter(|(_, rate)| rate.is_none()).count() as f64
            };
            let limit = |index: usize| {
                flows[index].0.iter().map(|&channel| share(channel)).fold(flows[index].1, f64::min)
            };
            let open = (0..flows.len()).filter(|&index| rates[index].is_none());
            match open.map(|index| (limit(index), index)).min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((rate, index)) => rates[index] = Some(rate),
                None => return rates.into_iter().flatten().collect(),
            }
        }
    }

    #[test]
    fn flows_move_as_by_the_textbook_method() {
        let routes: [&[Channel]; 7] = [&[0], &[1], &[0, 1], &[1, 2], &[0, 1, 2], &[2, 3], &[]];
        let mut ended = 0;
        for seed in 0..20 {
            let (mut random, mut now) = (Seed::new(seed).stream(), Time::ZERO);
            let (mut sharing, mut capacities) = (Sharing::new(4, Time::ZERO), [0.0; 4]);
            routes.iter().for_each(|route| sharing.add_route(route.to_vec()));
            let mut flows: Vec<(usize, f64, Flow, f64)> = Vec::new();
            for id in 0..150 {
                let (route, channel) = (random.random_range(0..routes.len()), random.random_range(0..4));
                let caps = [random.random_range(1.0..40.0), 10.0, 25.0, f64::INFINITY];
                let cap = caps[random.random_range(0..if routes[route].is_empty() { 3 } else { 4 })];
                match random.random_range(0..10) {
                    0..3 => {
                        capacities[channel] = [0.0, 50.0, 100.0, 100.0, 333.0][random.random_range(0..5)];
                        sharing.set_capacity(now, channel, capacities[channel]);
                    }
                    3 if !flows.is_empty() => {
                        let (route, _, flow, _) = flows.swap_remove(random.random_range(0..flows.len()));
                        sharing.stop(now, route, flow);
                    }
                    _ => {
                        let bytes = random.random_range(1.0..200.0);
                        flows.push((route, cap, sharing.start(now, route, id, bytes, cap), bytes));
                    }
                }
                let asked: Vec<_> = flows.iter().map(|&(route, cap, ..)| (routes[route], cap)).collect();
                let next = sharing.next_end(now);
                let until = next.map_or(Time::NEVER, |(at, _)| at).min(now + Time::from_seconds(1.0));
                for ((route, _, flow, left), rate) in flows.iter_mut().zip(plain_rates(&capacities, &asked)) {
                    *left -= rate * (until - now).seconds();
                    let found = sharing.left(until, *route, *flow);
                    assert!((found - *left).abs() < 1e-3, "seed {seed}, step {id}: {found} for {left}");
                }
                now = until;
                while let Some((_, id)) = sharing.next_end(now).filter(|&(at, _)| at == now) {
                    let (route, _, flow, left) =
                        flows.remove(flows.iter().position(|flow| flow.2.id == id).unwrap());
                    assert!(left.abs() < 1e-3, "a flow ended with {left} bytes left");
                    sharing.stop(now, route, flow);
                    ended += 1;
                }
            }
        }
        assert!(ended > 500);
    }
}
