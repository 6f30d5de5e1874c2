//! All the workers of a run, with side tables for the per-worker data that only some runs need.

use crate::model::ListLayout;
use std::collections::VecDeque;
use std::mem::offset_of;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::control::Control;
use super::population::{OwnerNumbers, draw_group, draw_stocks};
use super::stocks::{Stock, Stocks};
use super::{ClassId, Reading, Worker, WorkerId};
use crate::kernel::Seed;
use crate::model::dispatch::Repertoires;
use crate::model::{Column, Spec, TaskCounts, TaskState, World};

/// The workers of each group lie together. Each of the side tables is either empty or covers every worker.
#[derive(Default)]
pub struct Workers {
    all: Vec<Worker>,
    groups: Vec<Group>,
    classes: IndexSet<String>,
    workloads: usize,
    /// With several workloads, each worker's tasks by state for each of them. They sum to its `record`,
    /// less what that held at time zero.
    records: Vec<TaskCounts>,
    /// By [`Workers::record_index`], what expected times are multiplied by, once a script has set any.
    time_factors: Vec<f64>,
    /// Each worker's credit, once any has some.
    credits: Vec<f64>,
    /// What the sensor has kept of each worker, if there is a sensor.
    pub(super) readings: Vec<VecDeque<Reading>>,
    pub(super) stocks: Stocks,
    /// Once a script has controlled any worker.
    pub(super) controls: Vec<Control>,
    /// The number of each worker's owner, if any share one.
    owners: Vec<u32>,
    pub(in crate::model) repertoires: Repertoires,
}

struct Group {
    first_worker: u32,
    traits: IndexMap<String, Arc<Column>>,
}

impl Workers {
    pub const LAYOUT: ListLayout = ListLayout::of::<Worker>(offset_of!(Workers, all));

    /// It knows the scenario's classes, and has no worker yet.
    pub(in crate::model) fn new(spec: &Spec) -> Workers {
        Workers { classes: spec.classes(), workloads: spec.workloads.len(), ..Workers::default() }
    }

    /// Draws every group's workers. A group whose nodes are drawn from a trace gets that draw as its trace.
    /// `layers` gives the number of a group's scripted layers of availability.
    pub(in crate::model) fn populate(
        &mut self,
        spec: &mut Spec,
        seed: Seed,
        layers: impl Fn(usize) -> usize,
    ) {
        self.all.reserve_exact(spec.workers.iter().map(|group| group.count as usize).sum());
        let mut owners = spec.workers.iter().any(|group| group.owners.is_some()).then(OwnerNumbers::default);
        self.stocks.per_worker = spec.resources.len();
        for (index, group) in spec.workers.iter_mut().enumerate() {
            let (seed, first_worker) = (seed.named(&group.name), self.all.len() as u32);
            if let Some(trace) =
                group.availability.as_ref().and_then(|it| it.drawn(group.count, seed.named("trace")))
            {
                group.availability = Some(Arc::new(trace));
            }
            let traits = draw_group(&mut self.all, index as u32, group, &self.classes, seed, layers(index));
            draw_stocks(&mut self.stocks.all, group, &spec.resources, &traits, seed);
            owners.iter_mut().for_each(|owners| owners.add_group(group, &traits, seed));
            self.groups.push(Group { first_worker, traits });
        }
        self.owners = owners.map_or(Vec::new(), |owners| owners.of_workers);
        self.repertoires = Repertoires::new(spec, self);
        if self.workloads > 1 {
            self.records = vec![TaskCounts::default(); self.all.len() * self.workloads];
        }
        if spec.sensor.is_some() {
            self.readings.resize_with(self.all.len(), VecDeque::new);
        }
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Worker> {
        self.all.iter()
    }

    /// A worker's group, and its number within it.
    pub fn membership(&self, worker: WorkerId) -> (usize, usize) {
        let group = self[worker].group as usize;
        (group, (worker.0 - self.groups[group].first_worker) as usize)
    }

    /// A worker's column of a trait, by its place in [`GroupSpec::trait_names`](crate::model::GroupSpec), and
    /// the worker's row.
    pub fn trait_of(&self, worker: WorkerId, index: usize) -> (&Column, usize) {
        let (group, member) = self.membership(worker);
        (&self.groups[group].traits[index], member)
    }

    /// Numbers the pairs of a worker and a workload, from zero.
    pub fn record_index(&self, worker: WorkerId, workload: usize) -> usize {
        worker.0 as usize * self.workloads + workload
    }

    pub fn record_of_index(&self, index: usize) -> (WorkerId, usize) {
        (WorkerId((index / self.workloads) as u32), index % self.workloads)
    }

    pub fn time_factor(&self, record: usize) -> f64 {
        self.time_factors.get(record).copied().unwrap_or(1.0)
    }

    pub fn set_time_factor(&mut self, record: usize, factor: f64) {
        self.time_factors.resize(self.all.len() * self.workloads, 1.0);
        self.time_factors[record] = factor;
    }

    /// A worker's tasks of one workload, by state.
    pub fn record(&self, worker: WorkerId, workload: usize) -> &TaskCounts {
        self.records.get(self.record_index(worker, workload)).unwrap_or(&self[worker].record)
    }

    pub(in crate::model) fn shift_record(
        &mut self,
        worker: WorkerId,
        workload: usize,
        from: Option<TaskState>,
        to: Option<TaskState>,
    ) {
        self[worker].record.shift(from, to);
        let index = self.record_index(worker, workload);
        if let Some(record) = self.records.get_mut(index) {
            record.shift(from, to);
        }
    }

    /// For each of [`Spec::resources`].
    pub fn stocks(&self, worker: WorkerId) -> &[Stock] {
        self.stocks.of(worker)
    }

    pub fn control(&self, worker: WorkerId) -> Control {
        self.controls.get(worker.0 as usize).copied().unwrap_or_default()
    }

    /// The number of the first worker that has the same owner.
    pub fn owner(&self, worker: WorkerId) -> u32 {
        self.owners.get(worker.0 as usize).copied().unwrap_or(worker.0)
    }

    pub fn credit(&self, worker: WorkerId) -> f64 {
        self.credits.get(worker.0 as usize).copied().unwrap_or(0.0)
    }

    pub(in crate::model) fn add_credit(&mut self, worker: WorkerId, credit: f64) {
        self.credits.resize(self.all.len(), 0.0);
        self.credits[worker.0 as usize] += credit;
    }

    /// How many classes there are.
    pub(in crate::model) fn classes(&self) -> usize {
        self.classes.len()
    }

    pub(in crate::model) fn class_name(&self, class: ClassId) -> &str {
        &self.classes[class.0 as usize]
    }
}

impl Index<WorkerId> for Workers {
    type Output = Worker;

    fn index(&self, id: WorkerId) -> &Worker {
        &self.all[id.0 as usize]
    }
}

impl IndexMut<WorkerId> for Workers {
    fn index_mut(&mut self, id: WorkerId) -> &mut Worker {
        &mut self.all[id.0 as usize]
    }
}

impl World {
    /// Moves a worker to a class, which may be new. Only before the workers start.
    pub fn classify(&mut self, worker: WorkerId, name: &str) {
        let classes = &mut self.workers.classes;
        let class = classes.get_index_of(name).unwrap_or_else(|| classes.insert_full(name.to_owned()).0);
        self.queue.make_room(classes.len());
        self.workers[worker].class = ClassId(class as u32);
    }
}
