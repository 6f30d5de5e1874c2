//! The whole state of a run. Each folder of the model adds the methods for its own subject.

use std::collections::BTreeSet;

use super::dispatch::{Dispatch, ServerQueue};
use super::engine::{Agenda, BacklogLimit, Event, Watchdog};
use super::meters::Meters;
use super::work::Arrivals;
use super::workers::{Checkpoints, HeldLists};
use super::{Arena, Batch, Gauges, Network, Policy, Spec, Task, Workers, Workunit};
use crate::kernel::{EventQueue, Seed, Time};

#[derive(Default)]
pub struct World {
    pub spec: Spec,
    pub seed: u64,
    pub workers: Workers,
    pub workunits: Arena<Workunit>,
    pub tasks: Arena<Task>,
    pub batches: Arena<Batch>,
    pub network: Option<Box<Network>>,
    /// One for each workload.
    pub(super) arrivals: Vec<Arrivals>,
    pub(super) queue: ServerQueue,
    pub(super) dispatch: Dispatch,
    pub(super) events: EventQueue<Event>,
    /// The numbers of the cancelled timers that are still among the events.
    pub(super) cancelled_timers: BTreeSet<u64>,
    pub(super) agenda: Agenda,
    pub(super) meters: Meters,
    pub(super) watchdog: Watchdog,
    pub(super) backlog_limit: BacklogLimit,
    pub(super) checkpoints: Checkpoints,
    /// By their numbers, how long before time zero the first tasks were sent.
    pub(super) task_ages: Vec<Time>,
    pub(super) held: HeldLists,
}

impl World {
    /// A world with no workers or work, for scripts to be loaded against.
    pub fn empty(spec: &Spec) -> World {
        World { spec: spec.clone(), workers: Workers::new(spec), ..World::default() }
    }

    /// The world just before time zero. Its workers are off, and it has no work yet.
    pub(super) fn new(spec: &Spec, seed: u64, policy: &impl Policy, keeps_journal: bool) -> World {
        let (root, mut spec) = (Seed::new(seed), spec.clone());
        let network = Network::new(&spec, root);
        let mut workers = Workers::new(&spec);
        workers.populate(&mut spec, root.named("workers"), |group| policy.traits(group).layers);
        let workloads = spec.workloads.iter();
        World {
            seed,
            network,
            arrivals: workloads
                .map(|it| Arrivals::new(it, root.named("workloads").named(&it.name)))
                .collect(),
            queue: ServerQueue::new(&spec, workers.classes(), policy.heard().feed_rank),
            dispatch: Dispatch::new(&spec, root.named("workers"), policy),
            agenda: Agenda::new(policy.heard()),
            meters: Meters::new(&spec, &workers, !policy.has_usual_requests(), keeps_journal),
            checkpoints: Checkpoints::new(&spec),
            workers,
            spec,
            ..World::default()
        }
    }

    pub fn now(&self) -> Time {
        self.events.now()
    }

    pub fn gauges(&self) -> Gauges {
        Gauges { time: self.now(), ..*self.meters.gauges() }
    }
}
