//! All the flows of one route, stored so that changing their rate does not require updating each flow.
//!
//! A flow runs at the route's fair-share rate, `level`, or at its own rate cap if that is lower. Flows with
//! the same cap form a group. Each group has a virtual clock that counts the bytes moved per flow, and a flow
//! ends when that clock reaches a fixed value.
//!
//! The groups are kept in two sets, called *sides*: the capped groups, and those that share at `level`. A group's clock
//! is derived from that of its side, which counts seconds on the capped side and bytes per flow on the sharing side. A
//! group therefore needs updating only when `level` crosses its cap and it changes sides.

use super::cap_groups::CapGroups;
use crate::model::collections::ChunkedMap;

/// The bits of a float that is not negative, which sort as it does.
pub(super) type Key = u64;

pub(super) fn key(value: f64) -> Key {
    if value > 0.0 { value.to_bits() } else { 0 }
}

/// Identifies a flow by its rate cap, and by the value of its group's clock at which it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Flow {
    cap: Key,
    end: Key,
    pub id: u32,
}

#[derive(Clone, Copy)]
pub(super) struct CapGroup {
    flows: u32,
    /// The group's clock had the value `reading` when its side's clock had the value `since`.
    reading: f64,
    since: f64,
    /// `first` is the group's flow that ends first, and `due` is the value of the side's clock at which it ends.
    first: Flow,
    due: Key,
}

/// One of a route's two sets of groups: those that run at their caps, or those that run at the fair-share rate.
#[derive(Default)]
struct Side {
    groups: CapGroups,
    /// The side's clock, which restarts at zero whenever the side becomes empty. It counts seconds on the
    /// capped side, and the bytes moved per flow on the sharing side.
    reading: f64,
}

const SHARING: usize = 0;
const CAPPED: usize = 1;

/// The bytes by which a group's clock advances for each unit of its side's clock.
fn gear(side: usize, cap: Key) -> f64 {
    if side == CAPPED { f64::from_bits(cap) } else { 1.0 }
}

impl CapGroup {
    /// Makes a group of one flow. `now` is the present value of its side's clock.
    pub fn new(side: usize, now: f64, cap: Key, bytes: f64, id: u32) -> CapGroup {
        let first = Flow { cap, end: key(bytes), id };
        let mut group = CapGroup { flows: 1, reading: 0.0, since: now, first, due: 0 };
        group.set_first(side, first);
        group
    }

    pub fn cap(&self) -> Key {
        self.first.cap
    }

    /// A sort key that orders groups by when their first flows end.
    pub fn rank(&self) -> (Key, Key) {
        (self.due, self.cap())
    }

    fn clock(&self, side: usize, now: f64) -> f64 {
        self.reading + (now - self.since) * gear(side, self.first.cap)
    }

    fn set_first(&mut self, side: usize, first: Flow) {
        let left = f64::from_bits(first.end) - self.reading;
        (self.first, self.due) = (first, key(self.since + left / gear(side, first.cap)));
    }
}

#[derive(Default)]
pub(super) struct RouteFlows {
    /// Bytes a second of each flow that is not capped. Infinite if nothing but caps holds the flows back.
    pub level: f64,
    /// `sharers` is the number of flows that run at `level`, and `capped_load` is the total rate of the capped flows.
    pub sharers: u32,
    pub capped_load: f64,
    flows: u32,
    sides: [Side; 2],
    /// Every flow but the first of each group.
    followers: ChunkedMap<Flow, ()>,
}

impl RouteFlows {
    pub fn new() -> RouteFlows {
        RouteFlows { level: f64::INFINITY, ..RouteFlows::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.flows == 0
    }

    /// Bytes a second of all flows together.
    pub fn load(&self) -> f64 {
        self.capped_load + if self.sharers > 0 { self.level * f64::from(self.sharers) } else { 0.0 }
    }

    pub fn advance(&mut self, seconds: f64) {
        self.sides[CAPPED].reading += seconds;
        if self.sharers > 0 {
            self.sides[SHARING].reading += seconds * self.level;
        }
    }

    pub fn insert(&mut self, id: u32, bytes: f64, cap: f64) -> Flow {
        let usual = if cap < self.level { CAPPED } else { SHARING };
        let cap = key(cap);
        let (side, group, flow) = match self.take(cap) {
            None => {
                let group = CapGroup::new(usual, self.sides[usual].reading, cap, bytes, id);
                (usual, group, group.first)
            }
            Some((side, mut group)) => {
                let flow = Flow { cap, end: key(group.clock(side, self.sides[side].reading) + bytes), id };
                group.flows += 1;
                self.followers.insert(flow.max(group.first), ());
                if flow < group.first {
                    group.set_first(side, flow);
                }
                (side, group, flow)
            }
        };
        self.sides[side].groups.put(group);
        self.count(side, cap, 1);
        flow
    }

    /// The bytes that a flow has yet to move.
    pub fn left(&self, flow: Flow) -> f64 {
        let clock =
            self.sides.iter().enumerate().find_map(|(side, Side { groups, reading })| {
                Some(groups.get(flow.cap)?.clock(side, *reading))
            });
        (f64::from_bits(flow.end) - clock.expect("a flow has a group")).max(0.0)
    }

    pub fn remove(&mut self, flow: Flow) {
        let (side, mut group) = self.take(flow.cap).expect("a flow has a group");
        group.flows -= 1;
        if group.flows > 0 {
            let mut follower = flow;
            if group.first == flow {
                (follower, ()) = self.followers.next(Some(flow)).expect("the group has another flow");
                group.set_first(side, follower);
            }
            self.followers.remove(follower);
            self.sides[side].groups.put(group);
        }
        self.count(side, flow.cap, -1);
        self.reset_if_empty(side);
    }

    /// The id of the flow that ends first at the present rates, and the seconds until it does.
    pub fn next_end(&self) -> Option<(f64, u32)> {
        let [sharing, capped] = self.first_ends();
        match (sharing.map(|(left, id)| (if left > 0.0 { left / self.level } else { 0.0 }, id)), capped) {
            (Some(sharing), Some(capped)) => Some(if capped.0 < sharing.0 { capped } else { sharing }),
            (sharing, capped) => sharing.or(capped),
        }
    }

    /// The first sharing flow to end with the bytes that it has left, and the first capped one with its seconds.
    pub fn first_ends(&self) -> [Option<(f64, u32)>; 2] {
        self.sides.each_ref().map(|Side { groups, reading }| {
            groups.first().map(|group| ((f64::from_bits(group.due) - reading).max(0.0), group.first.id))
        })
    }

    /// The highest cap among the capped flows, and the lowest among the sharing ones.
    pub fn edge_caps(&self) -> (f64, f64) {
        let [sharing, capped] =
            [SHARING, CAPPED].map(|side| self.sides[side].groups.extreme_cap(side == CAPPED));
        (capped.map_or(0.0, f64::from_bits), sharing.map_or(f64::INFINITY, f64::from_bits))
    }

    /// Checks whether a group would be on the wrong side at this `level`. If `capped`, returns how far the
    /// highest cap among the capped flows is above `level`. Otherwise returns how far the lowest cap among
    /// the sharing flows is below it. Returns `None` if no group is on the wrong side.
    pub fn misfit(&self, capped: bool, level: f64) -> Option<f64> {
        let cap =
            f64::from_bits(self.sides[if capped { CAPPED } else { SHARING }].groups.extreme_cap(capped)?);
        Some(if capped { cap - level } else { level - cap }).filter(|&excess| excess > 0.0)
    }

    /// If `capped`, moves the capped group with the highest cap to the sharing side. Otherwise moves the sharing group
    /// with the lowest cap to the capped side. This is the group that [`RouteFlows::misfit`] checks.
    pub fn flip_edge(&mut self, capped: bool) {
        let (from, to) = if capped { (CAPPED, SHARING) } else { (SHARING, CAPPED) };
        let groups = &mut self.sides[from].groups;
        let Some(mut group) = groups.extreme_cap(capped).and_then(|cap| groups.take(cap)) else { return };
        let cap = group.cap();
        (group.reading, group.since) = (group.clock(from, self.sides[from].reading), self.sides[to].reading);
        group.set_first(to, group.first);
        self.sides[to].groups.put(group);
        self.count(from, cap, -group.flows.cast_signed());
        self.count(to, cap, group.flows.cast_signed());
        self.reset_if_empty(from);
    }

    /// Takes out the group with a cap, and says on which side it was.
    fn take(&mut self, cap: Key) -> Option<(usize, CapGroup)> {
        match self.sides[CAPPED].groups.take(cap) {
            Some(group) => Some((CAPPED, group)),
            None => Some((SHARING, self.sides[SHARING].groups.take(cap)?)),
        }
    }

    fn count(&mut self, side: usize, cap: Key, change: i32) {
        self.flows = self.flows.wrapping_add_signed(change);
        match side {
            CAPPED => self.capped_load += f64::from_bits(cap) * f64::from(change),
            _ => self.sharers = self.sharers.wrapping_add_signed(change),
        }
    }

    /// Keeps rounding errors from building up over a long run.
    fn reset_if_empty(&mut self, side: usize) {
        if self.sides[side].groups.first().is_none() {
            self.sides[side].reading = 0.0;
            if side == CAPPED {
                self.capped_load = 0.0;
            }
        }
    }
}
