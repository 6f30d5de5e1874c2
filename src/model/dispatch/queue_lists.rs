//! The server's queue in the orders that scripts ask for.

use super::lanes::{Rank, Spot};
use super::{Abilities, Requirements};
use crate::kernel::Time;
use crate::model::collections::{Item, Listing, SortedList};
use crate::model::{Snapshot, TaskId, TaskState, WorkerId, Workunit, World};

/// A list of the tasks that schedulers see.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Order {
    All,
    /// Those that such a worker is able to run.
    Suiting(Abilities),
    /// Those whose workunit has sent another task, which may rule a worker out.
    Contested,
    /// Those that the worker is able to run, narrowest first. Each weighs its planned time there.
    Widths(WorkerId),
    /// By lane and priority, and then by the policy's score or kind.
    Preferred,
}

fn ranked(rank: Rank, task: TaskId) -> Item {
    Item::new([rank.tier, 0, 0], task.bits())
}

impl World {
    /// The first tasks of the queue, or of its cache: higher priority first, then older first.
    pub fn unsent_tasks(&mut self, limit: Option<usize>) -> Snapshot {
        self.make_all_deferred();
        if limit.is_none()
            && let Some(list) = self.listed(Order::All, |_, _, rank, task| Some(ranked(rank, task)))
        {
            return Snapshot::of_sorted(&list);
        }
        Snapshot::of_tasks(self.queue.cached().first(limit.unwrap_or(usize::MAX), |_| true, |_| true))
    }

    /// The first of those that a worker may be sent.
    pub fn unsent_for(&mut self, worker: WorkerId, limit: Option<usize>) -> Snapshot {
        self.make_all_deferred();
        let abilities = self.abilities(worker);
        let may_have = |world: &World, task| world.obstacle(world.tasks[task].workunit, worker).is_none();
        match limit {
            // Tasks that are too wide for it may pile up at the head of the queue.
            Some(limit)
                if self.queue.widest > self.workers[worker].cores
                    && let Some(list) = self.suiting(abilities) =>
            {
                let tasks = list.from(Item::default()).map(|item| TaskId::from_bits(item.id));
                return Snapshot::of_tasks(tasks.filter(|&task| may_have(self, task)).take(limit));
            }
            None if let (Some(mut list), Some(contested)) = (self.suiting(abilities), self.contested()) => {
                contested.each(|&item| {
                    if list.find(item, |_| true) == Some(item) && !may_have(self, TaskId::from_bits(item.id))
                    {
                        list.remove(item);
                    }
                });
                return Snapshot::of_sorted(&list);
            }
            _ => {}
        }
        let is_open = |lane| abilities.lack_for_lane(&self.workers, lane).is_none();
        let limit = limit.unwrap_or(usize::MAX);
        Snapshot::of_tasks(self.queue.cached().first(limit, is_open, |task| may_have(self, task)))
    }

    /// The first of those that take at most so many cores, and at most so much planned time on the worker.
    pub fn first_unsent_within(&mut self, worker: WorkerId, cores: u32, time: Time) -> Option<TaskId> {
        self.make_all_deferred();
        let is_short = |seconds: f64| seconds <= time.seconds();
        let abilities = self.abilities(worker);
        let seconds = |world: &World, workunit: &Workunit| world.planned_time(workunit, worker).seconds();
        let may_have = |world: &World, task| world.obstacle(world.tasks[task].workunit, worker).is_none();
        let Some(list) = self.listed(Order::Widths(worker), |world, workunit, rank, task| {
            let item = Item::new([workunit.settings.cores.into(), rank.tier, 0], task.bits());
            world.suits(abilities, workunit).then(|| item.weighing(seconds(world, workunit)))
        }) else {
            let is_within = |task| {
                let workunit = &self.workunits[self.tasks[task].workunit];
                workunit.settings.cores <= cores && is_short(seconds(self, workunit)) && may_have(self, task)
            };
            return self.queue.cached().first(1, |_| true, is_within).first().copied();
        };
        let (mut from, mut first) = (Item::default(), None::<(u64, u64)>);
        while let Some(item @ Item { key: [width, tier, _], id, .. }) = list.find(from, is_short)
            && width <= cores.into()
        {
            from = item.successor();
            if may_have(self, TaskId::from_bits(id)) {
                first = first.into_iter().chain([(tier, id)]).min();
                from = Item::new([width + 1, 0, 0], 0);
            }
        }
        first.map(|(_, id)| TaskId::from_bits(id))
    }

    /// Sets what a workload's estimates are multiplied by on a worker, by the index of that record.
    pub fn set_time_factor(&mut self, record: usize, factor: f64) {
        if self.workers.time_factor(record) != factor {
            let (worker, _) = self.workers.record_of_index(record);
            self.workers.set_time_factor(record, factor);
            self.queue.listings.forget(Order::Widths(worker));
            self.held.forget_times(worker);
        }
    }

    fn suits(&self, abilities: Abilities, workunit: &Workunit) -> bool {
        abilities.lack(&self.workers, Requirements::of(workunit)).is_none()
    }

    fn suiting(&mut self, abilities: Abilities) -> Option<SortedList> {
        self.listed(Order::Suiting(abilities), |world, workunit, rank, task| {
            world.suits(abilities, workunit).then(|| ranked(rank, task))
        })
    }

    fn contested(&mut self) -> Option<SortedList> {
        self.listed(Order::Contested, |world, workunit, rank, task| {
            world.tasks_of(workunit).any(|other| other.worker.is_some()).then(|| ranked(rank, task))
        })
    }

    /// `None` if the list is not worth keeping.
    fn listed(
        &mut self,
        order: Order,
        item_of: impl Fn(&World, &Workunit, Rank, TaskId) -> Option<Item>,
    ) -> Option<SortedList> {
        let mut listing = self.take_listing(order)?;
        listing.refresh(|id| {
            let task = TaskId::from_bits(id);
            let rank = self.cached_spot(task)?.rank;
            item_of(self, &self.workunits[self.tasks[task].workunit], rank, task)
        });
        Some(self.queue.listings.put(order, listing).list.clone())
    }

    pub(super) fn take_listing(&mut self, order: Order) -> Option<Box<Listing>> {
        let mut listing = self.queue.listings.take(order, self.queue.cached().len())?;
        if listing.is_new() {
            listing.fill(self.queue.cached().tasks().map(TaskId::bits));
        }
        Some(listing)
    }

    /// Where a task waits, if it is among those that schedulers see.
    pub(super) fn cached_spot(&self, id: TaskId) -> Option<Spot> {
        let task = self.tasks.get(id).filter(|task| task.state == TaskState::Unsent)?;
        Some(Spot::of(&self.workunits[task.workunit], id))
            .filter(|&spot| !self.queue.uncached().contains(spot))
    }
}
