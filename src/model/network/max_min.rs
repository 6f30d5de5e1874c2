//! Shares bandwidth among flows by max-min fairness. A change recomputes only the routes that are connected
//! to it through shared channels, and its cost is logarithmic in the number of flows. Where many
//! routes meet only in one trunk, they are handed to a [`Star`], which does not look at them all.
//!
//! A channel is one direction of a link. A flow is *capped* if it runs at its own rate limit. The other flows
//! of a route all run at one fair-share rate, which is called the route's *level*.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use slab::Slab;

use super::route_flows::{Flow, Key, RouteFlows, key};
use super::routes::Channel;
use super::star::{Parts, Star};
use crate::kernel::Time;

/// Fewer routes than this are quicker to recompute than to keep as a star. One is dissolved at half as many.
const STAR_ROUTES: usize = 16;

#[derive(Clone, Default)]
pub(super) struct Pipe {
    pub capacity: f64,
    /// The star whose routes use it, if any. No other route then does.
    star: Option<usize>,
    /// The routes through it that hold flows.
    routes: Vec<usize>,
    /// Whether it is among [`Sharing::stale`].
    stale: bool,
    /// These two are used while rates are being computed. `room` is the capacity left after the capped flows
    /// and those whose rates are already fixed, and `sharers` is the number of other flows, which share it.
    room: f64,
    sharers: u32,
    /// `carried` is the bytes carried since [`Sharing::measured_from`]. `offered` is the bytes that the
    /// channel could have carried at full capacity, with the time up to which that has been summed.
    carried: f64,
    offered: (f64, Time),
}

impl Pipe {
    /// The fair-share rate at which the channel would be saturated, if the same flows stay capped. This is a
    /// lower bound on the true rate.
    fn level(&self) -> f64 {
        Pipe::level_for(self.room, self.sharers)
    }

    pub fn level_for(room: f64, sharers: u32) -> f64 {
        match sharers {
            0 if room >= 0.0 => f64::INFINITY,
            0 => 0.0,
            sharers => room / f64::from(sharers),
        }
    }
}

/// A route and its flows.
pub(super) struct Traffic {
    pub channels: Box<[Channel]>,
    pub flows: RouteFlows,
    /// The time up to which the flows have moved.
    pub moved_until: Time,
    /// While rates are being computed, this is true until the route's rate has been fixed.
    unsettled: bool,
    /// Its place in [`Sharing::active`], while it holds flows and is in no star.
    place: usize,
}

impl Traffic {
    /// Accounts for the bytes that the flows have moved up to `now`. Call it before changing the flows or their rate.
    pub fn advance(&mut self, now: Time, pipes: &mut [Pipe], measured_from: Time) {
        let before = std::mem::replace(&mut self.moved_until, now);
        if before != now && !self.flows.is_empty() {
            let seconds = (now - before).seconds();
            let is_early = before < measured_from;
            let measured =
                if is_early { (now.max(measured_from) - measured_from).seconds() } else { seconds };
            let bytes = self.flows.load() * measured;
            self.channels.iter().for_each(|&channel| pipes[channel].carried += bytes);
            self.flows.advance(seconds);
        }
    }

    /// With a `sign` of 1, adds the route's flows to the `room` and `sharers` of each of its channels, as
    /// flows whose rate is not fixed yet. With -1, removes them again.
    fn enter(&self, pipes: &mut [Pipe], sign: i32) {
        for &channel in &self.channels {
            let pipe = &mut pipes[channel];
            pipe.room -= f64::from(sign) * self.flows.capped_load;
            pipe.sharers = pipe.sharers.wrapping_add_signed(sign * self.flows.sharers.cast_signed());
        }
    }

    /// When its first flow ends, to the nearest tick, and that flow's id.
    fn first_end(&self) -> (Time, u32) {
        let end = self.flows.next_end();
        end.map_or((Time::NEVER, 0), |(seconds, id)| (self.moved_until + Time::from_seconds(seconds), id))
    }
}

#[derive(Default)]
pub(super) struct Sharing {
    pipes: Vec<Pipe>,
    routes: Vec<Traffic>,
    /// An entry for each route with flows that is in no star: the end time and id of its first flow to end, and the route's index.
    active: Vec<((Time, u32), usize)>,
    /// Caches the earliest end in `active`. It is `None` if something has changed since that was computed.
    first_end: Option<(Time, u32)>,
    /// The channels whose rates are out of date.
    stale: Vec<Channel>,
    /// While rates are being computed, a min-heap of channels keyed by the fair-share rate at which each is saturated.
    /// A key may be out of date and too low, in which case the channel is pushed again when it is popped.
    filling: BinaryHeap<Reverse<(Key, Channel)>>,
    stars: Slab<Star>,
    /// How often the rates of many routes have been computed since a star was last tried.
    since_star: usize,
    measured_from: Time,
}

impl Sharing {
    /// Channels start with no capacity.
    pub fn new(channels: usize, measured_from: Time) -> Sharing {
        let pipe = Pipe { offered: (0.0, measured_from), ..Pipe::default() };
        Sharing { pipes: vec![pipe; channels], measured_from, ..Sharing::default() }
    }

    /// Routes are numbered in the order that they are added.
    pub fn add_route(&mut self, channels: Vec<Channel>) {
        let (channels, flows) = (channels.into(), RouteFlows::new());
        self.routes.push(Traffic { channels, flows, moved_until: Time::ZERO, unsettled: false, place: 0 });
    }

    pub fn channels(&self, route: usize) -> &[Channel] {
        &self.routes[route].channels
    }

    pub fn capacity(&self, channel: Channel) -> f64 {
        self.pipes[channel].capacity
    }

    pub fn set_capacity(&mut self, now: Time, channel: Channel, capacity: f64) {
        self.dissolve_star(now, channel);
        self.pipes[channel].offered = (self.usage(now, channel).1, now.max(self.measured_from));
        self.pipes[channel].capacity = capacity;
        self.first_end = None;
        mark_stale(&mut self.pipes, &mut self.stale, &[channel]);
    }

    /// The bytes that a channel has carried, and those that it could have.
    pub fn usage(&mut self, now: Time, channel: Channel) -> (f64, f64) {
        self.dissolve_star(now, channel);
        for index in 0..self.pipes[channel].routes.len() {
            self.flows(now, self.pipes[channel].routes[index]);
        }
        let Pipe { capacity, carried, offered: (offered, since), .. } = self.pipes[channel];
        (carried, offered + capacity * (now.max(since) - since).seconds())
    }

    /// A route without channels needs a finite `cap`.
    pub fn start(&mut self, now: Time, route: usize, id: u32, bytes: f64, cap: f64) -> Flow {
        let star = self.take_from_star(now, route);
        let flows = self.flows(now, route);
        let (was_empty, flow) = (flows.is_empty(), flows.insert(id, bytes, cap));
        if was_empty {
            for &channel in &self.routes[route].channels {
                self.pipes[channel].routes.push(route);
                self.pipes[channel].star = star;
            }
            if star.is_none() {
                self.activate(route);
            }
        }
        match star {
            Some(star) => self.put_in_star(star, route),
            None => self.note_change(route),
        }
        flow
    }

    pub fn left(&mut self, now: Time, route: usize, flow: Flow) -> f64 {
        let star = self.take_from_star(now, route);
        let left = self.flows(now, route).left(flow);
        star.into_iter().for_each(|star| self.put_in_star(star, route));
        left
    }

    pub fn stop(&mut self, now: Time, route: usize, flow: Flow) {
        let star = self.take_from_star(now, route);
        self.flows(now, route).remove(flow);
        if star.is_none() {
            self.note_change(route);
        }
        let Traffic { channels, flows, .. } = &self.routes[route];
        if !flows.is_empty() {
            return star.into_iter().for_each(|star| self.put_in_star(star, route));
        }
        for &channel in channels {
            let Pipe { routes, star, .. } = &mut self.pipes[channel];
            if routes.pop_if(|last| *last == route).is_none() {
                routes
                    .remove(routes.iter().position(|&other| other == route).expect("it is on its channels"));
            }
            star.take_if(|_| routes.is_empty());
        }
        self.first_end = None;
        match star.map(|star| &self.stars[star]) {
            Some(star) if star.len() < STAR_ROUTES / 2 => self.dissolve_star(now, star.trunk[0]),
            Some(_) => {}
            None => self.deactivate(route),
        }
    }

    fn activate(&mut self, route: usize) {
        self.routes[route].place = self.active.len();
        self.active.push(((Time::NEVER, 0), route));
    }

    fn deactivate(&mut self, route: usize) {
        let place = self.routes[route].place;
        self.active.swap_remove(place);
        if let Some(&(_, moved)) = self.active.get(place) {
            self.routes[moved].place = place;
        }
    }

    fn split(&mut self) -> (&mut Slab<Star>, Parts<'_>) {
        let Sharing { stars, routes, pipes, measured_from, .. } = self;
        (stars, Parts { routes, pipes, measured_from: *measured_from })
    }

    /// Takes a route out of its star in order to change it, or finds the star that it can join. Any other star that
    /// it would touch is dissolved.
    fn take_from_star(&mut self, now: Time, route: usize) -> Option<usize> {
        if self.stars.is_empty() {
            return None;
        }
        let Traffic { channels, flows, .. } = &self.routes[route];
        let star = channels.iter().find_map(|&channel| self.pipes[channel].star)?;
        let trunk = &self.stars[star].trunk;
        let is_free =
            |channel: &Channel| self.pipes[*channel].routes.is_empty() && !self.pipes[*channel].stale;
        let may_join = || {
            trunk.iter().all(|it| channels.contains(it))
                && channels.iter().all(|it| trunk.contains(it) || is_free(it))
        };
        if flows.is_empty() && !may_join() {
            channels.clone().iter().for_each(|&channel| self.dissolve_star(now, channel));
            return None;
        }
        let (stars, mut parts) = self.split();
        stars[star].take(now, route, &mut parts);
        Some(star)
    }

    fn put_in_star(&mut self, star: usize, route: usize) {
        self.first_end = None;
        let (stars, mut parts) = self.split();
        stars[star].put(route, &mut parts);
    }

    /// If a channel is part of a star, its routes go back to being computed one by one.
    fn dissolve_star(&mut self, now: Time, channel: Channel) {
        let Some(star) = self.pipes[channel].star else { return };
        let mut star = self.stars.remove(star);
        for route in star.routes() {
            star.take(now, route, &mut self.split().1);
            self.activate(route);
            self.routes[route].channels.iter().for_each(|&channel| self.pipes[channel].star = None);
            mark_stale(&mut self.pipes, &mut self.stale, &self.routes[route].channels);
        }
        self.first_end = None;
    }

    /// Makes a star of the routes through a channel if they form one. Their rates must be up to date.
    fn form_star(&mut self, now: Time, channel: Channel) {
        let Pipe { routes, star: None, .. } = &self.pipes[channel] else { return };
        let shared =
            |route: usize| self.routes[route].channels.iter().filter(|&&it| self.pipes[it].routes.len() > 1);
        let trunk: Vec<_> = shared(routes[0]).copied().collect();
        let is_common = |&channel: &Channel| self.pipes[channel].routes.len() == routes.len();
        if !(trunk.iter().all(is_common) && routes.iter().all(|&route| shared(route).eq(&trunk))) {
            return;
        }
        let (routes, star) = (routes.clone(), self.stars.insert(Star::new(trunk, &self.pipes, now)));
        for route in routes {
            self.flows(now, route);
            self.deactivate(route);
            self.routes[route].channels.iter().for_each(|&channel| self.pipes[channel].star = Some(star));
            self.put_in_star(star, route);
        }
    }

    /// The time at which the next flow ends, to the nearest tick, and its id. A flow with a rate of zero never ends.
    /// This also recomputes the rates, so it must be called in every instant in which something has changed.
    pub fn next_end(&mut self, now: Time) -> Option<(Time, u32)> {
        let end = self.first_end.unwrap_or_else(|| self.find_first_end(now));
        Some(end).filter(|&(at, _)| at != Time::NEVER)
    }

    fn find_first_end(&mut self, now: Time) -> (Time, u32) {
        if !self.stale.is_empty() && !self.set_lone_level(now) {
            let busiest = self.unsettle(now);
            self.set_levels();
            // A star pays for itself only if it lasts, so it is not tried after every change that dissolves one.
            self.since_star += usize::from(self.pipes[busiest].routes.len() >= STAR_ROUTES);
            if self.since_star == STAR_ROUTES {
                self.since_star = 0;
                self.form_star(now, busiest);
            }
        }
        let mut end = self.active.iter().map(|&(end, _)| end).fold((Time::NEVER, 0), Ord::min);
        if !self.stars.is_empty() {
            let (stars, mut parts) = self.split();
            end = stars.iter_mut().map(|(_, star)| star.first_end(now, &mut parts)).fold(end, Ord::min);
        }
        *self.first_end.insert(end)
    }

    /// The channels without capacity that flows are waiting for.
    pub fn blocked(&self) -> impl Iterator<Item = Channel> {
        let is_blocked = |pipe: &Pipe| pipe.capacity == 0.0 && !pipe.routes.is_empty();
        (0..self.pipes.len()).filter(move |&channel| is_blocked(&self.pipes[channel]))
    }

    /// A route's flows as they are now.
    fn flows(&mut self, now: Time, route: usize) -> &mut RouteFlows {
        let traffic = &mut self.routes[route];
        traffic.advance(now, &mut self.pipes, self.measured_from);
        &mut traffic.flows
    }

    /// Marks a route's channels as stale after a flow has started or stopped on it. That is skipped if every
    /// flow on those channels runs at its cap and they all fit, since no rate can then change.
    fn note_change(&mut self, route: usize) {
        self.first_end = None;
        let traffic = &self.routes[route];
        let has_room = |&channel: &Channel| {
            let pipe = &self.pipes[channel];
            let mut all_flows = pipe.routes.iter().map(|&route| &self.routes[route].flows);
            let load = |sum, flows: &RouteFlows| (flows.sharers == 0).then_some(sum + flows.capped_load);
            !pipe.stale && all_flows.try_fold(0.0, load).is_some_and(|load| load <= pipe.capacity)
        };
        if traffic.channels.iter().all(has_room) {
            self.active[traffic.place].0 = traffic.first_end();
        } else {
            mark_stale(&mut self.pipes, &mut self.stale, &traffic.channels);
        }
    }

    /// A fast path for when a single route uses all the stale channels, and the same flows stay capped. The route's
    /// rate is then set by its bottleneck channel, without progressive filling. Returns whether the fast path applied.
    fn set_lone_level(&mut self, now: Time) -> bool {
        let Sharing { pipes, routes, active, stale, measured_from, .. } = self;
        let [route] = pipes[stale[0]].routes[..] else { return false };
        let traffic = &mut routes[route];
        let mut level = f64::INFINITY;
        for &channel in &traffic.channels {
            let pipe = &mut pipes[channel];
            if !pipe.stale || pipe.routes.len() > 1 {
                return false;
            }
            (pipe.room, pipe.sharers) = (pipe.capacity - traffic.flows.capped_load, traffic.flows.sharers);
            level = level.min(pipe.level().max(0.0));
        }
        let flows = &traffic.flows;
        if stale.len() > traffic.channels.len()
            || flows.misfit(true, level).or(flows.misfit(false, level)).is_some()
        {
            return false;
        }
        traffic.advance(now, pipes, *measured_from);
        traffic.flows.level = level;
        active[traffic.place].0 = traffic.first_end();
        mark_fresh(pipes, stale);
        true
    }

    /// Finds every route and channel that is connected to a stale channel, and prepares them for `set_levels`. Returns
    /// the one of those channels that has the most routes.
    fn unsettle(&mut self, now: Time) -> Channel {
        let Sharing { pipes, routes, stale, filling, measured_from, .. } = self;
        let mut reached = 0;
        while let Some(&channel) = stale.get(reached) {
            reached += 1;
            for index in 0..pipes[channel].routes.len() {
                let traffic = &mut routes[pipes[channel].routes[index]];
                if !std::mem::replace(&mut traffic.unsettled, true) {
                    traffic.advance(now, pipes, *measured_from);
                    mark_stale(pipes, stale, &traffic.channels);
                }
                let pipe = &mut pipes[channel];
                if index == 0 {
                    (pipe.room, pipe.sharers) = (pipe.capacity, 0);
                }
                pipe.room -= traffic.flows.capped_load;
                pipe.sharers += traffic.flows.sharers;
            }
            let pipe = &pipes[channel];
            if !pipe.routes.is_empty() {
                filling.push(Reverse((key(pipe.level()), channel)));
            }
        }
        let busiest = stale.iter().copied().max_by_key(|&channel| pipes[channel].routes.len());
        mark_fresh(pipes, stale);
        busiest.expect("a channel is stale")
    }

    /// Computes the rates by progressive filling. The channel that is saturated at the lowest fair-share rate
    /// fixes the rates of its routes, and this is repeated with the remaining channels.
    ///
    /// It starts by assuming that the same flows are capped as last time, and corrects that one group at a
    /// time. A correction can only raise the channel's estimated fair-share rate, so the loop terminates.
    fn set_levels(&mut self) {
        let Sharing { pipes, routes, active, filling, .. } = self;
        let mut level: f64 = 0.0;
        while let Some(Reverse((filed, channel))) = filling.pop() {
            let pipe = &pipes[channel];
            let held = || pipe.routes.iter().copied().filter(|&route| routes[route].unsettled);
            if held().next().is_none() {
                continue;
            } else if key(pipe.level()) > filed {
                filling.push(Reverse((key(pipe.level()), channel)));
                continue;
            }
            level = level.max(pipe.level());
            let misfit = |capped: bool| {
                let misfits = held()
                    .filter_map(|route| Some((routes[route].flows.misfit(capped, level)?, route, capped)));
                misfits.max_by(|a, b| a.0.total_cmp(&b.0))
            };
            if let Some((_, route, capped)) = misfit(true).or_else(|| misfit(false)) {
                let traffic = &mut routes[route];
                traffic.enter(pipes, -1);
                traffic.flows.flip_edge(capped);
                traffic.enter(pipes, 1);
                // Its other channels may now fill sooner.
                let refiled = |&channel: &Channel| Reverse((key(pipes[channel].level()), channel));
                filling.extend(traffic.channels.iter().map(refiled));
                continue;
            }
            for index in 0..pipe.routes.len() {
                let traffic = &mut routes[pipes[channel].routes[index]];
                if std::mem::take(&mut traffic.unsettled) {
                    traffic.flows.level = level;
                    traffic.enter(pipes, -1);
                    traffic.channels.iter().for_each(|&channel| pipes[channel].room -= traffic.flows.load());
                    active[traffic.place].0 = traffic.first_end();
                }
            }
        }
    }
}

fn mark_stale(pipes: &mut [Pipe], stale: &mut Vec<Channel>, channels: &[Channel]) {
    for &channel in channels {
        if !std::mem::replace(&mut pipes[channel].stale, true) {
            stale.push(channel);
        }
    }
}

fn mark_fresh(pipes: &mut [Pipe], stale: &mut Vec<Channel>) {
    stale.iter().for_each(|&channel| pipes[channel].stale = false);
    stale.clear();
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use rand::RngExt;

    use super::*;
    use crate::kernel::Seed;

    /// The textbook method, flow by flow: raise all rates together, and fix each that meets a limit.
    fn plain_rates(capacities: &[f64], flows: &[(&[Channel], f64)]) -> Vec<f64> {
        let mut rates: Vec<Option<f64>> = vec![None; flows.len()];
        loop {
            let mut channels: Vec<_> = capacities.iter().map(|&capacity| (capacity, 0.0)).collect();
            for (flow, rate) in flows.iter().zip(&rates) {
                for &channel in flow.0 {
                    let (room, open) = &mut channels[channel];
                    if let Some(rate) = rate { *room -= rate } else { *open += 1.0 }
                }
            }
            let share = |&channel: &Channel| channels[channel].0.max(0.0) / channels[channel].1;
            let limit = |index: usize| flows[index].0.iter().map(share).fold(flows[index].1, f64::min);
            let open = (0..flows.len()).filter(|&index| rates[index].is_none());
            match open.map(|index| (limit(index), index)).min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((rate, index)) => rates[index] = Some(rate),
                None => return rates.into_iter().flatten().collect(),
            }
        }
    }

    #[test]
    fn flows_move_as_by_the_textbook_method() {
        let routes: [&[Channel]; 9] = [&[0], &[1], &[0, 1], &[1, 2], &[0, 1, 2], &[2, 3], &[], &[4], &[4, 5]];
        compare(&routes, &[0.0; 6], 0..40, 150, 0.3);
    }

    #[test]
    fn so_do_those_of_a_star() {
        let spokes: Vec<_> = (2..42).map(|own| [0, 1, own]).collect();
        let mut routes: Vec<&[Channel]> = spokes.iter().map(|route| &route[..]).collect();
        let capacities =
            |trunk| [trunk, 2e3].into_iter().chain((2..42).map(|own| f64::from(own % 9 * 2 + 1)));
        for (trunk, seeds) in [(40.0, 0..2), (90.0, 2..4), (1e3, 4..6)] {
            assert!(compare(&routes, &Vec::from_iter(capacities(trunk)), seeds, 400, 0.01) > 200);
        }
        // These join the trunk, cut across it and share a spoke's own channel.
        routes.extend([&[0, 1][..], &[1], &[0, 1, 2]]);
        assert!(compare(&routes, &Vec::from_iter(capacities(90.0)), 6..14, 200, 0.01) > 0);
    }

    /// Makes random changes, some `share` of them to capacities. Returns after how many there was a star.
    fn compare(routes: &[&[Channel]], at_first: &[f64], seeds: Range<u64>, steps: u32, share: f64) -> usize {
        let (mut ended, mut starry, measured_from) = (0, 0, Time::from_seconds(30.5));
        let changes = (seeds.end - seeds.start) * u64::from(steps);
        for seed in seeds {
            let (mut random, mut now) = (Seed::new(seed).stream(), Time::ZERO);
            let (mut sharing, mut capacities) =
                (Sharing::new(at_first.len(), measured_from), at_first.to_vec());
            at_first.iter().enumerate().for_each(|(channel, &it)| sharing.set_capacity(now, channel, it));
            routes.iter().for_each(|route| sharing.add_route(route.to_vec()));
            let mut flows: Vec<(usize, f64, Flow, f64)> = Vec::new();
            let mut carried = vec![0.0; at_first.len()];
            for id in 0..steps {
                let (route, channel) =
                    (random.random_range(0..routes.len()), random.random_range(0..at_first.len()));
                let caps = [random.random_range(1.0..40.0), 10.0, 25.0, f64::INFINITY];
                let is_capped = routes[route].is_empty() || seed % 2 == 0;
                let cap = caps[random.random_range(0..if is_capped { 3 } else { 4 })];
                match random.random_range(0..10) {
                    _ if random.random_bool(share) => {
                        capacities[channel] = [0.0, 50.0, 100.0, 100.0, 333.0][random.random_range(0..5)];
                        sharing.set_capacity(now, channel, capacities[channel]);
                    }
                    draw if flows.len() > if draw == 3 { 0 } else { 50 } => {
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
                let measured = (until.max(measured_from) - now.max(measured_from)).seconds();
                starry += sharing.stars.len();
                for ((route, _, flow, left), rate) in flows.iter_mut().zip(plain_rates(&capacities, &asked)) {
                    *left -= rate * (until - now).seconds();
                    routes[*route].iter().for_each(|&on| carried[on] += rate * measured);
                    // `left` brings the route up to date as a side effect. Calling it at every step would
                    // hide a bug that leaves a route out of date.
                    if id % 5 == 0 {
                        let found = sharing.left(until, *route, *flow);
                        assert!((found - *left).abs() < 1e-3, "seed {seed}, step {id}: {found} for {left}");
                    }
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
            for (channel, carried) in carried.into_iter().enumerate() {
                assert!(
                    (sharing.usage(now, channel).0 - carried).abs() < 1e-3,
                    "seed {seed}, channel {channel}"
                );
            }
        }
        assert!(ended > changes / 12, "{ended} flows ended in {changes} changes");
        starry
    }
}
