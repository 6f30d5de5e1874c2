//! The work that a worker holds. Long lists are summed exactly, so the sum is the same whether or not they are kept.

use super::{HeldOrder, List};
use crate::model::collections::{ExactSum, Item, SHORT_LIST};
use crate::model::{TaskId, WorkerId, World};

impl World {
    /// The core-seconds that a worker's tasks are expected to need still.
    pub fn backlog(&mut self, id: WorkerId) -> f64 {
        let worker = &self.workers[id];
        if worker.queued.len().max(worker.running.len()) <= SHORT_LIST {
            let work = |(task, left): (TaskId, f64)| left * f64::from(self.tasks[task].cores);
            return self.seconds_left_on(id).fold(0.0, |sum, held| sum + work(held));
        }
        self.queued_work(id) + self.running_core_micros(id) as f64 / 1e6
    }

    fn queued_work(&mut self, id: WorkerId) -> f64 {
        if let Some(listing) = self.listed_queue(id, HeldOrder::Due) {
            return listing.total.value();
        }
        let work = |task: TaskId| {
            self.seconds_left(task, id, self.tasks[task].progress) * f64::from(self.tasks[task].cores)
        };
        self.workers[id].queued.iter().fold(ExactSum::default(), |sum, &task| sum.plus(work(task))).value()
    }

    fn running_core_micros(&mut self, id: WorkerId) -> u128 {
        let clock = self.workers[id].clock(self.now()).micros();
        let item_of = |world: &World, task: TaskId| {
            let end = u64::try_from(world.expected_end(task, id)).ok().filter(|&end| end > clock)?;
            let cores = world.tasks[task].cores;
            Some(Item::new([end, cores.into(), 0], task.bits()).weighing(cores.into()))
        };
        if let Some(listing) = self.listed_running(id, List::ExpectedEnds, item_of) {
            listing.drop_while(|item| item.key[0] <= clock);
            return listing.products - u128::from(clock) * listing.total.value() as u128;
        }
        let items = self.workers[id].running.iter().filter_map(|(_, task)| item_of(self, task));
        items.map(|Item { key: [end, cores, _], .. }| u128::from(end - clock) * u128::from(cores)).sum()
    }
}
