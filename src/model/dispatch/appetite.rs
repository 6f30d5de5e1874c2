//! What a request still wants, as tasks are sent for it.

use crate::model::{Amount, Request, TaskId, Worker, WorkerId, World};

pub(super) struct Appetite {
    left: Amount,
    /// Any workload if none.
    pub workload: Option<usize>,
    /// A time-shared worker with no `request` of its own takes all that it has the resources to run.
    takes_all: bool,
    /// With resources: the seconds for which the worker's tasks, with all that it asks for, would keep its cores busy.
    horizon: f64,
}

impl Appetite {
    pub fn new(world: &mut World, id: WorkerId, scripted: Option<Request>) -> Appetite {
        let Request { amount, workload, .. } = scripted.unwrap_or(Request::USUAL);
        let horizon = match amount {
            Amount::Seconds(seconds @ 1..) if world.has_resources() => {
                (world.backlog(id) + f64::from(seconds)) / f64::from(world.workers[id].cores)
            }
            _ => 0.0,
        };
        Appetite {
            left: amount,
            workload,
            takes_all: world.workers[id].is_time_shared && scripted.is_none(),
            horizon,
        }
    }

    pub fn is_met(&self, worker: &Worker) -> bool {
        match self.left {
            Amount::Tasks(left) => left == 0,
            Amount::Seconds(left) => left == 0 && worker.free_cores() == 0 && !self.takes_all,
        }
    }

    /// Whether all that it still wants is work for its free cores.
    pub fn only_fills_cores(&self) -> bool {
        self.left == Request::USUAL.amount && !self.takes_all
    }

    fn asks_for(&self, workload: usize) -> bool {
        self.workload.is_none_or(|only| only == workload)
    }

    /// Whether it wants a task of the workload to start at once.
    pub fn wants_now(&self, world: &World, id: WorkerId, workload: usize) -> bool {
        self.asks_for(workload)
            && (!world.has_resources() || (world.workers[id].has_room() && world.has_unclaimed(id, workload)))
    }

    /// Whether it wants one for its buffer. It stocks no more of a resource than lasts as long as its cores' work,
    /// or else tasks for its one GPU could fill the buffer and leave the cores idle.
    pub fn wants_later(&self, world: &World, id: WorkerId, workload: usize) -> bool {
        let mut needs = world.spec.workloads[workload].needs.iter().enumerate();
        self.asks_for(workload)
            && match self.left {
                Amount::Seconds(0) => false,
                Amount::Seconds(_) => {
                    needs.all(|(at, &need)| need == 0 || world.resource_backlog(id, at) < self.horizon)
                }
                Amount::Tasks(_) => true,
            }
    }

    pub fn take(&mut self, world: &World, task: TaskId, worker: WorkerId) {
        self.left = match self.left {
            Amount::Seconds(0) => self.left,
            Amount::Tasks(left) => Amount::Tasks(left - 1),
            Amount::Seconds(left) => {
                let workunit = &world.workunits[world.tasks[task].workunit];
                let seconds = world.expected_seconds(workunit, worker) * f64::from(workunit.settings.cores);
                Amount::Seconds(left.saturating_sub(seconds.ceil().max(1.0) as u32))
            }
        }
    }
}
