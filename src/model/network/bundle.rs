//! All the flows of one route, kept so that a change of their rate touches none of them.
//!
//! A flow runs at the route's `level`, or at its own cap if that is lower. Flows with one cap are a
//! class. A class has a clock that counts the bytes that each member has moved, and a flow ends at a
//! fixed reading of it. The clock follows either the time, if the class is capped, or else the route's
//! own count of bytes. Only a class that the level passes has to be rewound.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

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
struct Class {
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
    classes: BTreeMap<Key, Class>,
    /// The id of each class's first flow, by its `due` and its cap.
    by_due: BTreeMap<(Key, Key), u32>,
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
    sides: [Side; 2],
    /// Every flow but the first of each class.
    followers: BTreeSet<Flow>,
}

impl Bundle {
    pub fn new() -> Bundle {
        Bundle { level: f64::INFINITY, ..Bundle::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.sides.iter().all(|side| side.classes.is_empty())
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
        let side = if self.sides[1 - usual].classes.contains_key(&cap) { 1 - usual } else { usual };
        self.count(side, cap, 1);
        let Side { classes, by_due, reading } = &mut self.sides[side];
        let mut flow = Flow { cap, end: key(bytes), id };
        match classes.entry(cap) {
            Entry::Vacant(vacancy) => {
                let class =
                    vacancy.insert(Class { flows: 1, reading: 0.0, since: *reading, first: flow, due: 0 });
                class.set_first(side, flow);
                by_due.insert((class.due, cap), id);
            }
            Entry::Occupied(class) => {
                let class = class.into_mut();
                flow.end = key(class.clock(side, *reading) + bytes);
                class.flows += 1;
                self.followers.insert(flow.max(class.first));
                if flow < class.first {
                    by_due.remove(&(class.due, cap));
                    class.set_first(side, flow);
                    by_due.insert((class.due, cap), id);
                }
            }
        }
        flow
    }

    /// The bytes that a flow has yet to move.
    pub fn left(&self, flow: Flow) -> f64 {
        let side = self.side_of(flow);
        let clock = self.sides[side].classes[&flow.cap].clock(side, self.sides[side].reading);
        (f64::from_bits(flow.end) - clock).max(0.0)
    }

    pub fn remove(&mut self, flow: Flow) {
        let side = self.side_of(flow);
        let Side { classes, by_due, .. } = &mut self.sides[side];
        let Entry::Occupied(mut entry) = classes.entry(flow.cap) else { unreachable!("a flow has a class") };
        let class = entry.get_mut();
        class.flows -= 1;
        if class.first != flow {
            self.followers.remove(&flow);
        } else {
            by_due.remove(&(class.due, flow.cap));
            if class.flows == 0 {
                entry.remove();
            } else {
                let next = *self.followers.range(flow..).next().expect("the class has another flow");
                self.followers.remove(&next);
                class.set_first(side, next);
                by_due.insert((class.due, flow.cap), next.id);
            }
        }
        self.count(side, flow.cap, -1);
        self.reset_if_empty(side);
    }

    /// The id of the flow that ends first at the present rates, and the seconds until it does.
    pub fn next_end(&self) -> Option<(f64, u32)> {
        let first = |side: usize, pace: f64| {
            let Side { by_due, reading, .. } = &self.sides[side];
            let (&(due, _), &id) = by_due.first_key_value()?;
            let left = f64::from_bits(due) - reading;
            Some((if left > 0.0 { left / pace } else { 0.0 }, id))
        };
        match (first(SHARING, self.level), first(CAPPED, 1.0)) {
            (Some(sharing), Some(capped)) => Some(if capped.0 < sharing.0 { capped } else { sharing }),
            (sharing, capped) => sharing.or(capped),
        }
    }

    /// The highest cap among the capped flows, or else the lowest among those that share.
    pub fn edge(&self, capped: bool) -> Option<f64> {
        let edge = match capped {
            true => self.sides[CAPPED].classes.last_key_value(),
            false => self.sides[SHARING].classes.first_key_value(),
        };
        edge.map(|(&cap, _)| f64::from_bits(cap))
    }

    /// Moves the class at that edge to the other side.
    pub fn flip_edge(&mut self, capped: bool) {
        let (from, to) = if capped { (CAPPED, SHARING) } else { (SHARING, CAPPED) };
        let classes = &mut self.sides[from].classes;
        let Some((cap, mut class)) = (if capped { classes.pop_last() } else { classes.pop_first() }) else {
            return;
        };
        self.sides[from].by_due.remove(&(class.due, cap));
        (class.reading, class.since) = (class.clock(from, self.sides[from].reading), self.sides[to].reading);
        class.set_first(to, class.first);
        self.sides[to].by_due.insert((class.due, cap), class.first.id);
        self.sides[to].classes.insert(cap, class);
        self.count(from, cap, -class.flows.cast_signed());
        self.count(to, cap, class.flows.cast_signed());
        self.reset_if_empty(from);
    }

    fn side_of(&self, flow: Flow) -> usize {
        if self.sides[CAPPED].classes.contains_key(&flow.cap) { CAPPED } else { SHARING }
    }

    fn count(&mut self, side: usize, cap: Key, change: i32) {
        match side {
            CAPPED => self.capped_load += f64::from_bits(cap) * f64::from(change),
            _ => self.sharers = self.sharers.wrapping_add_signed(change),
        }
    }

    /// Keeps rounding errors from building up over a long run.
    fn reset_if_empty(&mut self, side: usize) {
        if self.sides[side].classes.is_empty() {
            self.sides[side].reading = 0.0;
            if side == CAPPED {
                self.capped_load = 0.0;
            }
        }
    }
}
