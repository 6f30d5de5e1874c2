//! All the flows of one route, kept so that a change of their rate touches none of them.
//!
//! A flow runs at the route's `level`, or at its own cap if that is lower. Flows with one cap are a
//! class. A class has a clock that counts the bytes that each member has moved, and a flow ends at a
//! fixed reading of it. The clock follows either the time, if the class is capped, or else the route's
//! own count of bytes. Only a class that the level passes has to be rewound.

use super::classes::Classes;
use crate::model::sorted::Sorted;

/// The bits of a float that is not negative, which sort as it does.
pub(super) type Key = u64;

pub(super) fn key(value: f64) -> Key {
    if value > 0.0 { value.to_bits() } else { 0 }
}

/// Where a flow is filed: its cap, and the reading of its class's clock at which it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Flow {
    cap: Key,
    end: Key,
    pub id: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Class {
    flows: u32,
    /// Its clock when its side's read `since`.
    reading: f64,
    since: f64,
    /// Its first flow, and the side's reading when that ends.
    first: Flow,
    due: Key,
}

/// The capped classes, or those that share.
#[derive(Default)]
struct Side {
    classes: Classes,
    /// Seconds since the route was last empty, or the bytes that a flow at its level has moved in them.
    reading: f64,
}

const SHARING: usize = 0;
const CAPPED: usize = 1;

/// How fast a class's clock runs against that of its side.
fn gear(side: usize, cap: Key) -> f64 {
    if side == CAPPED { f64::from_bits(cap) } else { 1.0 }
}

impl Class {
    /// A class of one flow, which starts when its side reads `now`.
    #[inline(always)]
    pub fn new(side: usize, now: f64, cap: Key, bytes: f64, id: u32) -> Class {
        let first = Flow { cap, end: key(bytes), id };
        let mut class = Class { flows: 1, reading: 0.0, since: now, first, due: 0 };
        class.set_first(side, first);
        class
    }

    pub fn cap(&self) -> Key {
        self.first.cap
    }

    /// Its place in the order in which classes are due.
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
pub(super) struct Bundle {
    /// Bytes a second of each flow that is not capped. Infinite if nothing but caps holds the flows back.
    pub level: f64,
    /// The flows that run at the level, and the summed rates of the others.
    pub sharers: u32,
    pub capped_load: f64,
    flows: u32,
    sides: [Side; 2],
    /// Every flow but the first of each class.
    followers: Sorted<Flow, ()>,
}

impl Bundle {
    pub fn new() -> Bundle {
        Bundle { level: f64::INFINITY, ..Bundle::default() }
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

    #[inline(always)]
    pub fn insert(&mut self, id: u32, bytes: f64, cap: f64) -> Flow {
        let usual = if cap < self.level { CAPPED } else { SHARING };
        let cap = key(cap);
        let (side, class, flow) = match self.take(cap) {
            None => {
                let class = Class::new(usual, self.sides[usual].reading, cap, bytes, id);
                (usual, class, class.first)
            }
            Some((side, mut class)) => {
                let flow = Flow { cap, end: key(class.clock(side, self.sides[side].reading) + bytes), id };
                class.flows += 1;
                self.followers.insert(flow.max(class.first), ());
                if flow < class.first {
                    class.set_first(side, flow);
                }
                (side, class, flow)
            }
        };
        self.sides[side].classes.put(class);
        self.count(side, cap, 1);
        flow
    }

    /// The bytes that a flow has yet to move.
    pub fn left(&self, flow: Flow) -> f64 {
        let clock =
            self.sides.iter().enumerate().find_map(|(side, Side { classes, reading })| {
                Some(classes.get(flow.cap)?.clock(side, *reading))
            });
        (f64::from_bits(flow.end) - clock.expect("a flow has a class")).max(0.0)
    }

    #[inline(always)]
    pub fn remove(&mut self, flow: Flow) {
        let (side, mut class) = self.take(flow.cap).expect("a flow has a class");
        class.flows -= 1;
        if class.flows > 0 {
            let mut follower = flow;
            if class.first == flow {
                (follower, ()) = self.followers.next(Some(flow)).expect("the class has another flow");
                class.set_first(side, follower);
            }
            self.followers.remove(follower);
            self.sides[side].classes.put(class);
        }
        self.count(side, flow.cap, -1);
        self.reset_if_empty(side);
    }

    /// The id of the flow that ends first at the present rates, and the seconds until it does.
    #[inline(always)]
    pub fn next_end(&self) -> Option<(f64, u32)> {
        let first = |side: usize, pace: f64| {
            let Side { classes, reading } = &self.sides[side];
            let class = classes.first()?;
            let left = f64::from_bits(class.due) - reading;
            Some((if left > 0.0 { left / pace } else { 0.0 }, class.first.id))
        };
        match (first(SHARING, self.level), first(CAPPED, 1.0)) {
            (Some(sharing), Some(capped)) => Some(if capped.0 < sharing.0 { capped } else { sharing }),
            (sharing, capped) => sharing.or(capped),
        }
    }

    /// How far the highest cap among the capped flows is above a level, or else the lowest among those
    /// that share is below it, if it is.
    #[inline(always)]
    pub fn misfit(&self, capped: bool, level: f64) -> Option<f64> {
        let cap =
            f64::from_bits(self.sides[if capped { CAPPED } else { SHARING }].classes.extreme_cap(capped)?);
        Some(if capped { cap - level } else { level - cap }).filter(|&excess| excess > 0.0)
    }

    /// Moves the class with that cap to the other side.
    pub fn flip_edge(&mut self, capped: bool) {
        let (from, to) = if capped { (CAPPED, SHARING) } else { (SHARING, CAPPED) };
        let classes = &mut self.sides[from].classes;
        let Some(mut class) = classes.extreme_cap(capped).and_then(|cap| classes.take(cap)) else { return };
        let cap = class.cap();
        (class.reading, class.since) = (class.clock(from, self.sides[from].reading), self.sides[to].reading);
        class.set_first(to, class.first);
        self.sides[to].classes.put(class);
        self.count(from, cap, -class.flows.cast_signed());
        self.count(to, cap, class.flows.cast_signed());
        self.reset_if_empty(from);
    }

    /// Takes out the class with a cap, and says on which side it was.
    #[inline(always)]
    fn take(&mut self, cap: Key) -> Option<(usize, Class)> {
        match self.sides[CAPPED].classes.take(cap) {
            Some(class) => Some((CAPPED, class)),
            None => Some((SHARING, self.sides[SHARING].classes.take(cap)?)),
        }
    }

    #[inline(always)]
    fn count(&mut self, side: usize, cap: Key, change: i32) {
        self.flows = self.flows.wrapping_add_signed(change);
        match side {
            CAPPED => self.capped_load += f64::from_bits(cap) * f64::from(change),
            _ => self.sharers = self.sharers.wrapping_add_signed(change),
        }
    }

    /// Keeps rounding errors from building up over a long run.
    #[inline(always)]
    fn reset_if_empty(&mut self, side: usize) {
        if self.sides[side].classes.first().is_none() {
            self.sides[side].reading = 0.0;
            if side == CAPPED {
                self.capped_load = 0.0;
            }
        }
    }
}
