//! Drawing a group's workers. Each worker has a stream for each trait, so a larger group starts
//! with the same workers, and a change to one trait leaves the others alone.

use rand::RngExt;
use rand::distr::Distribution as _;
use rand::distr::weighted::WeightedIndex;

use super::{ClassId, GroupSpec, Hardware, MAX_CORES, Worker, World};
use crate::kernel::Seed;

impl World {
    pub(super) fn populate(&mut self, group: u32, spec: &GroupSpec, seed: Seed) {
        let classes: Vec<ClassId> = spec
            .class
            .iter()
            .map(|(name, _)| ClassId(self.classes.insert_full(name.clone()).0 as u32))
            .collect();
        let class_odds = weighted(spec.class.iter().map(|(_, weight)| *weight));
        let [speed_seed, cores_seed, class_seed] =
            ["speed", "cores", "class"].map(|purpose| seed.named(purpose));
        let mut add = |number: u64, speed: f64, cores: f64| {
            let class = classes[class_odds.sample(&mut class_seed.numbered(number).stream())];
            let cores = (cores as u32).clamp(1, MAX_CORES);
            self.workers.push(Worker::new(group, class, speed, cores, self.spec.workloads.len()));
        };
        let streams = (0..spec.count.into()).map(|number| {
            (number, speed_seed.numbered(number).stream(), cores_seed.numbered(number).stream())
        });
        match &spec.hardware {
            Hardware::Drawn { speed, cores } => {
                for (number, mut speeds, mut core_counts) in streams {
                    add(number, speed.draw(&mut speeds), cores.draw(&mut core_counts).round());
                }
            }
            Hardware::Table(kinds) => {
                let odds = weighted(kinds.iter().map(|kind| kind.count as f64));
                for (number, mut speeds, mut core_counts) in streams {
                    let kind = &kinds[odds.sample(&mut speeds)];
                    // Rounding up with the chance of the fraction keeps the table's mean.
                    add(number, kind.speed, (kind.cores + core_counts.random::<f64>()).floor());
                }
            }
        }
    }
}

fn weighted(weights: impl Iterator<Item = f64>) -> WeightedIndex<f64> {
    WeightedIndex::new(weights).expect("a valid scenario has a positive weight")
}
