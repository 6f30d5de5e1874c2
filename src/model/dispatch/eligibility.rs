//! May this worker take this task? The rule is stated here and nowhere else.
//!
//! The server's queue and the waiting list are both indexed by [`Lane`], so that a search can skip what
//! [`Abilities::lack_for_lane`] would refuse.

use indexmap::IndexSet;

use super::lanes::Lane;
use crate::model::workers::Stock;
use crate::model::{
    ClassId, GroupSpec, KeptApart, Spec, Task, Whereabouts, Worker, WorkerId, Workers, WorkloadSpec,
    Workunit, WorkunitId, World,
};

/// Why a worker may not take a task. The variants are ordered from the most temporary to the most permanent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Obstacle {
    AlreadyHad,
    TooFewCores,
    OtherClass,
    TooFewResources,
    OtherWorkload,
}

impl Obstacle {
    pub fn explanation(self) -> &'static str {
        match self {
            Obstacle::AlreadyHad => "the worker, or its owner, has already had a task of that workunit",
            Obstacle::TooFewCores => "the worker has too few cores",
            Obstacle::OtherClass => "the workunit is bound to another class",
            Obstacle::TooFewResources => "the worker has too little of a resource that the task needs",
            Obstacle::OtherWorkload => "the worker's group does not run that workload",
        }
    }
}

/// What a workunit asks of any worker.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::model) struct Requirements {
    lane: Lane,
    cores: u32,
}

impl Requirements {
    pub fn of(workunit: &Workunit) -> Requirements {
        Requirements { lane: Lane::of(workunit), cores: workunit.settings.cores }
    }
}

/// A repertoire says for each workload why a worker can never run it, if it cannot.
#[derive(Default)]
pub(in crate::model) struct Repertoires {
    distinct: Vec<Box<[Option<Obstacle>]>>,
    /// For each worker. Without resources it is empty, and a worker's repertoire has the index of its group.
    of_workers: Vec<u32>,
}

impl Repertoires {
    pub fn new(spec: &Spec, workers: &Workers) -> Repertoires {
        let repertoire = |group: &GroupSpec, stocks: &[Stock]| -> Box<[_]> {
            let obstacle = |(index, workload): (usize, &WorkloadSpec)| match group.can_run(index) {
                true if stocks.iter().zip(&workload.needs).all(|(stock, &need)| need <= stock.total) => None,
                true => Some(Obstacle::TooFewResources),
                false => Some(Obstacle::OtherWorkload),
            };
            spec.workloads.iter().enumerate().map(obstacle).collect()
        };
        if spec.resources.is_empty() {
            let distinct = spec.workers.iter().map(|group| repertoire(group, &[])).collect();
            return Repertoires { distinct, of_workers: Vec::new() };
        }
        let mut distinct = IndexSet::new();
        let of_workers = (0..).map(WorkerId).zip(workers.iter()).map(|(id, worker)| {
            distinct.insert_full(repertoire(&spec.workers[worker.group as usize], workers.stocks(id))).0
                as u32
        });
        Repertoires { of_workers: of_workers.collect(), distinct: distinct.into_iter().collect() }
    }
}

/// All that decides whether a worker meets [`Requirements`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::model) struct Abilities {
    repertoire: u32,
    class: ClassId,
    cores: u32,
}

impl Abilities {
    /// Why such a worker can run no such workunit.
    pub fn lack(self, workers: &Workers, required: Requirements) -> Option<Obstacle> {
        let is_too_small = required.cores > self.cores;
        self.lack_for_lane(workers, required.lane).or(is_too_small.then_some(Obstacle::TooFewCores))
    }

    /// Why such a worker can run no task of a lane.
    pub fn lack_for_lane(self, workers: &Workers, lane: Lane) -> Option<Obstacle> {
        let is_other_class = lane.class.is_some_and(|class| class != self.class);
        workers.repertoires.distinct[self.repertoire as usize][lane.workload]
            .or(is_other_class.then_some(Obstacle::OtherClass))
    }

    /// The lanes of a workload from which it may take tasks: both or neither.
    pub(super) fn lanes(self, workers: &Workers, workload: usize) -> Option<[Lane; 2]> {
        let lanes = [None, Some(self.class)].map(|class| Lane { workload, class });
        self.lack_for_lane(workers, lanes[0]).is_none().then_some(lanes)
    }
}

impl World {
    pub(in crate::model) fn abilities(&self, id: WorkerId) -> Abilities {
        let Worker { group, class, cores, .. } = self.workers[id];
        let repertoire = self.workers.repertoires.of_workers.get(id.0 as usize).copied().unwrap_or(group);
        Abilities { repertoire, class, cores }
    }

    /// Whether the worker's group runs the workload, and the worker has the resources for it.
    pub fn runs(&self, worker: WorkerId, workload: usize) -> bool {
        self.abilities(worker).lanes(&self.workers, workload).is_some()
    }

    /// Why a workunit's next task could not go to this worker.
    #[inline(always)]
    pub fn obstacle(&self, workunit: WorkunitId, worker: WorkerId) -> Option<Obstacle> {
        self.obstacle_to(&self.workunits[workunit], worker)
    }

    #[inline(always)]
    pub(in crate::model) fn obstacle_to(&self, workunit: &Workunit, worker: WorkerId) -> Option<Obstacle> {
        // If the workunit has only one replica, a worker may by default be sent the replacement for its own task,
        // provided that the task has failed and is no longer on the worker.
        // Replicas that check each other go to different owners.
        let rules_out = |task: &Task| {
            task.worker.is_some_and(|other| match workunit.settings.kept_apart {
                KeptApart::Replicas if !workunit.is_replicated() => {
                    other == worker && (!task.state.has_failed() || task.whereabouts != Whereabouts::Nowhere)
                }
                KeptApart::Replicas | KeptApart::Owners => {
                    self.workers.owner(other) == self.workers.owner(worker)
                }
                KeptApart::Workers => other == worker,
                KeptApart::Nothing => false,
            })
        };
        let lack = self.abilities(worker).lack(&self.workers, Requirements::of(workunit));
        lack.or_else(|| self.tasks_of(workunit).any(rules_out).then_some(Obstacle::AlreadyHad))
    }

    /// Whether there is an obstacle that only a change of the workunit's settings, a recall or the failure of a
    /// task can lift.
    pub(super) fn has_lasting_obstacle(&self, workunit: &Workunit, worker: WorkerId) -> bool {
        let is_own = |task: &Task| task.worker == Some(worker) && !task.state.has_failed();
        self.obstacle_to(workunit, worker).is_some_and(|it| {
            it != Obstacle::AlreadyHad || workunit.is_replicated() || self.tasks_of(workunit).any(is_own)
        })
    }
}
