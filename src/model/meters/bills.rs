//! Energy, carbon and cost. Each group's power is a step function, which is integrated as it changes.

use std::iter::Sum;

use crate::kernel::Time;
use crate::model::{Activity, Happening, PowerUse, RunningCosts, Signal, Spec, WorkerId, World};

const HOUR: f64 = 3600.0;
const WATTS_IN_A_KILOWATT: f64 = 1000.0;
/// Power is summed in whole microwatts, so that rounding cannot build up over a run.
const MICROWATTS_IN_A_WATT: f64 = 1e6;

/// What a group has used since the warm-up. A figure is `None` if the scenario gives nothing to work it out from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bill {
    /// In joules.
    pub energy: Option<f64>,
    /// In kilograms.
    pub carbon: Option<f64>,
    pub cost: Option<f64>,
}

impl Sum for Bill {
    fn sum<I: Iterator<Item = Bill>>(bills: I) -> Bill {
        let add = |one: Option<f64>, other: Option<f64>| Some(one? + other?);
        let total = bills.reduce(|sum, bill| Bill {
            energy: add(sum.energy, bill.energy),
            carbon: add(sum.carbon, bill.carbon),
            cost: add(sum.cost, bill.cost),
        });
        total.unwrap_or_default()
    }
}

pub(super) struct Bills {
    groups: Vec<Account>,
    workers: Vec<Consumption>,
    /// Each worker's own [`RunningCosts::power`], once a script has set any.
    own_power: Vec<Box<[f64]>>,
}

/// What a worker has been using since its last change.
#[derive(Clone, Copy, PartialEq)]
struct Consumption {
    microwatts: i128,
    share: f32,
    is_on: bool,
    is_booting: bool,
    holds_task: bool,
}

/// What some workers of one group are using together.
#[derive(Clone, Copy, Default)]
struct Draw {
    microwatts: i128,
    workers_on: i64,
}

impl Draw {
    /// Adds a worker's consumption, or with a `sign` of -1 takes it away.
    fn add(&mut self, sign: i64, consumption: Consumption) {
        self.microwatts += i128::from(sign) * consumption.microwatts;
        self.workers_on += sign * i64::from(consumption.is_on);
    }

    fn charge(self, bill: &mut Bill, costs: &RunningCosts, since: Time, now: Time) {
        let watts = self.microwatts as f64 / MICROWATTS_IN_A_WATT;
        let hours = |signal: Option<&Signal>| signal.map_or(0.0, |signal| signal.integral(since, now) / HOUR);
        let kilowatts = watts / WATTS_IN_A_KILOWATT;
        let cost = self.workers_on as f64 * hours(costs.price.as_deref())
            + kilowatts * hours(costs.energy_price.as_deref());
        bill.energy.iter_mut().for_each(|sum| *sum += watts * (now - since).seconds());
        bill.carbon.iter_mut().for_each(|sum| *sum += kilowatts * hours(costs.carbon.as_deref()));
        bill.cost.iter_mut().for_each(|sum| *sum += cost);
    }
}

#[derive(Clone, Copy, Default)]
struct Account {
    /// Everything before this time is in the bills. It starts at the end of the warm-up.
    settled_until: Time,
    of_all: Draw,
    /// Of the workers that hold a task.
    of_holders: Draw,
    bill: Bill,
    /// While the work is finished, the bill if none comes again: since then only the holders have been charged.
    if_last: Option<Bill>,
}

impl Account {
    fn settle(&mut self, costs: &RunningCosts, now: Time) {
        if now > self.settled_until {
            let since = std::mem::replace(&mut self.settled_until, now);
            self.of_all.charge(&mut self.bill, costs, since, now);
            self.if_last.iter_mut().for_each(|bill| self.of_holders.charge(bill, costs, since, now));
        }
    }

    fn add(&mut self, sign: i64, consumption: Consumption) {
        self.of_all.add(sign, consumption);
        if consumption.holds_task {
            self.of_holders.add(sign, consumption);
        }
    }
}

impl Bills {
    /// `None` if no group has power or a price.
    pub fn new(spec: &Spec, workers: usize) -> Option<Bills> {
        let zero_if =
            |test: fn(&RunningCosts) -> bool| spec.workers.iter().any(|it| test(&it.costs)).then_some(0.0);
        let bill = Bill {
            energy: zero_if(RunningCosts::has_power),
            carbon: zero_if(|costs| costs.carbon.is_some()),
            cost: zero_if(RunningCosts::has_price),
        };
        bill.energy.or(bill.cost).map(|_| Bills {
            groups: vec![
                Account { settled_until: spec.warmup, bill, ..Account::default() };
                spec.workers.len()
            ],
            workers: vec![
                Consumption {
                    microwatts: 0,
                    share: 1.0,
                    is_on: false,
                    is_booting: false,
                    holds_task: false
                };
                workers
            ],
            own_power: Vec::new(),
        })
    }
}

impl World {
    /// A group's bill up to now.
    pub fn bill(&self, group: usize) -> Bill {
        self.settled_account(group).bill
    }

    /// A group's bill as the run ends.
    pub(super) fn final_bill(&self, group: usize) -> Bill {
        let account = self.settled_account(group);
        account.if_last.unwrap_or(account.bill)
    }

    fn settled_account(&self, group: usize) -> Account {
        let mut account = self.meters.bills.as_ref().map(|bills| bills.groups[group]).unwrap_or_default();
        account.settle(&self.spec.workers[group].costs, self.now());
        account
    }

    /// A run without a duration may wait days for tasks that are no longer needed, and nobody would keep idle
    /// machines on for that. Call at the end of each instant of such a run.
    pub(in crate::model) fn bill_idle_workers(&mut self, is_work_left: bool) {
        let now = self.now();
        let Some(bills) = &mut self.meters.bills else { return };
        if bills.groups[0].if_last.is_some() == is_work_left {
            for (account, group) in bills.groups.iter_mut().zip(&self.spec.workers) {
                account.settle(&group.costs, now);
                account.if_last = (!is_work_left).then_some(account.bill);
            }
        }
    }

    /// Changes one entry of a worker's [`RunningCosts::power`], which its group must have.
    pub fn set_power(&mut self, id: WorkerId, entry: usize, watts: f64) {
        let usual = &self.spec.workers[self.workers[id].group as usize].costs.power;
        let own_power = &mut self.meters.bills.as_mut().expect("a group has power").own_power;
        own_power.resize(self.workers.len(), Box::default());
        let own = &mut own_power[id.0 as usize];
        if own.is_empty() {
            *own = usual.as_slice().into();
        }
        own[entry] = watts;
        self.give_turn(id);
    }

    /// What a worker draws now. One that is not part of the project draws nothing.
    pub fn watts(&self, id: WorkerId) -> f64 {
        let (now, worker) = (self.now(), &self.workers[id]);
        let own = self.meters.bills.as_ref().and_then(|bills| bills.own_power.get(id.0 as usize));
        let usual = self.spec.workers[worker.group as usize].costs.power.as_slice();
        let power = own.filter(|own| !own.is_empty()).map_or(usual, |own| own);
        if power.is_empty() || !(worker.joins..worker.leaves).contains(&now) {
            return 0.0;
        }
        let on = power[PowerUse::On as usize];
        match worker.activity {
            Activity::Off => power[PowerUse::Off as usize],
            Activity::Busy if self.workers.control(id).is_booting(now) => on + power[PowerUse::Boot as usize],
            Activity::Busy => on,
            Activity::Idle => {
                let cores = f64::from(worker.cores - worker.unused_cores()) * power[PowerUse::Core as usize];
                let held = self.spec.resources.iter().zip(self.workers.stocks(id));
                let held = held.map(|(resource, stock)| resource.powered_amount(stock.held));
                let resources =
                    held.zip(&power[PowerUse::NAMES.len()..]).map(|(amount, watts)| amount * watts);
                on + f64::from(worker.share) * resources.fold(cores, |sum, watts| sum + watts)
            }
        }
    }

    /// Call once a worker's state, share and running tasks are settled for this instant.
    pub(in crate::model) fn update_bill(&mut self, id: WorkerId) {
        let (now, worker) = (self.now(), &self.workers[id]);
        let after = Consumption {
            microwatts: (self.watts(id) * MICROWATTS_IN_A_WATT + 0.5) as i128,
            share: worker.share,
            is_on: worker.activity != Activity::Off,
            is_booting: self.workers.control(id).is_booting(now),
            holds_task: worker.cores_running > 0 || worker.queued.iter().next().is_some(),
        };
        let Some(bills) = &mut self.meters.bills else { return };
        let before = std::mem::replace(&mut bills.workers[id.0 as usize], after);
        if before == after {
            return;
        }
        let account = &mut bills.groups[worker.group as usize];
        account.settle(&self.spec.workers[worker.group as usize].costs, now);
        account.add(-1, before);
        account.add(1, after);
        if before.share != after.share {
            self.note_worker(Happening::WorkerShare(after.share), id);
        }
        if before.is_booting != after.is_booting {
            self.note_worker(Happening::WorkerBooting(after.is_booting), id);
        }
    }
}
