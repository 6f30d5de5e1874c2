//! A cache that scripts shape: its slots, the order in which tasks enter it, and where a request starts to look.
//!
//! Such a cache is filled between replies, and not during one.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::lanes::{Rank, Spot};
use super::server_queue::{ServerQueue, Takers};
use crate::model::{Decided, Policy, TaskId, TaskState, World};

/// An index over the uncached tasks. An entry whose task has since left its spot is dropped when it comes up.
pub(super) struct Feeder {
    /// Whether the policy ranks the tasks. If not, they enter in the order of the queue.
    is_ranked: bool,
    unranked: VecDeque<Spot>,
    /// For each workload.
    ranked: Vec<Ranked>,
    /// Each workload's own slots. It is empty if they share the cache.
    shares: Vec<usize>,
}

/// A task's place by the policy's rank, and its place in the queue.
type Places = (Rank, Rank);

/// Most tasks rank after all before them, so only the others pay for a heap.
#[derive(Clone, Default)]
struct Ranked {
    in_order: VecDeque<Places>,
    others: BinaryHeap<Reverse<Places>>,
}

impl Ranked {
    fn push(&mut self, places: Places) {
        if self.in_order.back() <= Some(&places) {
            self.in_order.push_back(places);
        } else {
            self.others.push(Reverse(places));
        }
    }

    fn first(&self) -> Option<Reverse<Places>> {
        self.in_order.front().copied().map(Reverse).max(self.others.peek().copied())
    }

    fn pop(&mut self) -> Option<Places> {
        if self.first() == self.others.peek().copied() {
            self.others.pop().map(|Reverse(places)| places)
        } else {
            self.in_order.pop_front()
        }
    }
}

impl Feeder {
    pub fn new(workloads: usize, is_ranked: bool) -> Box<Feeder> {
        let ranked = vec![Ranked::default(); workloads];
        Box::new(Feeder { is_ranked, unranked: VecDeque::new(), ranked, shares: Vec::new() })
    }

    pub fn add(&mut self, spot: Spot) {
        self.unranked.push_back(spot);
    }
}

/// Fills the free slots, if there is a feeder. A request for `only` one workload has a whole cache of that one.
pub(super) fn feed(policy: &mut impl Policy, only: Option<usize>) -> Decided<()> {
    let queue = &policy.world().queue;
    let Some(feeder) = &queue.feeder else { return Ok(()) };
    let is_full = only.is_none() && feeder.shares.is_empty() && queue.slots == Some(queue.cached().len());
    if queue.uncached().len() == 0 || (is_full && feeder.unranked.is_empty()) {
        return Ok(());
    }
    rank_new_tasks(policy)?;
    let world = policy.world_mut();
    let (slots, workloads) = (world.queue.slots.unwrap_or(usize::MAX), world.spec.workloads.len());
    if only.is_some() || world.feeder().shares.is_empty() {
        world.feed_slots(slots, only);
    } else {
        for workload in 0..workloads {
            let slots = world.feeder().shares[workload];
            world.feed_slots(slots, Some(workload));
        }
    }
    Ok(())
}

fn rank_new_tasks(policy: &mut impl Policy) -> Decided<()> {
    while let Some(Spot { lane, rank }) = policy.world_mut().feeder().unranked.pop_front() {
        if policy.world().spot_at(rank).is_some() {
            let task = rank.task();
            let is_ranked = policy.world_mut().feeder().is_ranked;
            let place = if is_ranked { Rank::new(-policy.feed_rank(task)?, task) } else { rank };
            policy.world_mut().feeder().ranked[lane.workload].push((place, rank));
        }
    }
    policy.world_mut().end_attribution();
    Ok(())
}

impl ServerQueue {
    /// The rest of a reply need not look again at what its search has passed.
    pub(super) fn scan_past(&mut self, task: TaskId) {
        self.scan_start = self.scan_start.and(Some(task));
    }
}

impl World {
    /// Gives the cache so many slots: one number for all workloads together, or one for each.
    pub fn set_cache(&mut self, slots: &[usize]) {
        self.make_all_deferred();
        let workloads = self.spec.workloads.len();
        self.queue.feeder.get_or_insert_with(|| Feeder::new(workloads, false));
        self.queue.slots = Some(slots.iter().sum());
        self.feeder().shares = if slots.len() > 1 { slots.to_vec() } else { Vec::new() };
        let all =
            [self.queue.cached(), self.queue.uncached()].map(|it| it.first(usize::MAX, |_| true, |_| true));
        for task in all.into_iter().flatten() {
            let spot = Spot::of(&self.workunits[self.tasks[task].workunit], task);
            self.queue.remove(spot);
            self.queue.insert(spot, false, Takers::None);
        }
    }

    /// How many unsent tasks schedulers see at most.
    pub fn cache_slots(&self) -> Option<usize> {
        self.queue.slots
    }

    /// Has the request that is being heard start its search this share of the way through the cache.
    pub fn scan_from(&mut self, share: f64) {
        self.make_all_deferred();
        let cached = self.queue.cached();
        self.queue.scan_start = cached.nth((share * cached.len() as f64) as usize);
    }

    fn feeder(&mut self) -> &mut Feeder {
        self.queue.feeder.as_mut().expect("the queue has a feeder")
    }

    /// Where a task waits, if it is still unsent and has this rank in the queue.
    fn spot_at(&self, rank: Rank) -> Option<Spot> {
        let task = self.tasks.get(rank.task()).filter(|task| task.state == TaskState::Unsent)?;
        Some(Spot::of(&self.workunits[task.workunit], rank.task())).filter(|spot| spot.rank == rank)
    }

    /// A task has waited long by the time that it enters the cache, and its workunit is found through it.
    fn prefetch_next_to_feed(&self, workload: usize) {
        let Some(feeder) = &self.queue.feeder else { return };
        let ahead = |places: usize| feeder.ranked[workload].in_order.get(places).map(|(_, rank)| rank.task());
        ahead(8).into_iter().for_each(|task| self.tasks.prefetch(task));
        if let Some(task) = ahead(4).and_then(|task| self.tasks.get(task)) {
            self.workunits.prefetch(task.workunit);
        }
    }

    fn feed_slots(&mut self, slots: usize, only: Option<usize>) {
        let cached = self.queue.cached();
        let mut taken = only.map_or(cached.len(), |workload| cached.len_of(workload));
        while taken < slots {
            let ranked = &mut self.feeder().ranked;
            let wanted = if let Some(workload) = only { &mut ranked[workload..=workload] } else { ranked };
            let first = wanted.iter_mut().max_by_key(|tasks| tasks.first());
            let Some((_, rank)) = first.and_then(Ranked::pop) else { return };
            if let Some(spot) = self.spot_at(rank) {
                self.prefetch_next_to_feed(spot.lane.workload);
                let was_cached = self.queue.remove(spot);
                self.queue.insert(spot, true, if was_cached { Takers::None } else { self.dispatch.takers() });
                taken += usize::from(!was_cached);
            }
        }
    }
}
