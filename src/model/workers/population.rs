//! Drawing a group's workers. Each worker has a stream for each trait, so a larger group starts
//! with the same workers, and a change to one trait leaves the others alone.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rand::RngExt;
use rand::distr::Distribution as _;
use rand::distr::weighted::WeightedIndex;

use super::stocks::Stock;
use super::{ClassId, Worker};
use crate::kernel::{Seed, Stream, Time};
use crate::model::{
    Column, GroupSpec, Hardware, HostKind, MAX_CORES, NOMINAL_SPEED, Owners, Resource, Supply, TaskState,
    TraitSpec,
};
use crate::quantity::Distribution;

/// These columns of a table of hosts count a worker's tasks from before time zero.
const PAST_RECORD: [(&str, TaskState); 4] = [
    ("past_valid", TaskState::Valid),
    ("past_invalid", TaskState::Invalid),
    ("past_errors", TaskState::Error),
    ("past_timeouts", TaskState::TimedOut),
];

/// Adds the group's workers to `workers`, and returns their traits.
pub(super) fn draw_group(
    workers: &mut Vec<Worker>,
    group: u32,
    spec: &GroupSpec,
    class_names: &IndexSet<String>,
    seed: Seed,
    layers: usize,
) -> IndexMap<String, Arc<Column>> {
    let draws = Draws { seed, count: spec.count };
    let given = |name: &str| spec.table.as_ref().and_then(|table| table.columns.get(name).cloned());
    let column =
        |name: &str, drawn: Option<&Distribution>| given(name).or_else(|| Some(draws.numbers(name, drawn?)));
    let (speeds, cores) = match &spec.hardware {
        Hardware::Drawn { speed, cores } => (column("speed", Some(speed)), column("cores", Some(cores))),
        Hardware::Table(kinds) => draws.hosts(kinds),
    };
    let classes = given("class").unwrap_or_else(|| draws.texts("class", &spec.class));
    let (joins, leaves) = (column("joins", spec.joins.as_ref()), given("leaves"));
    let lifespans = column("lifespan", spec.lifespan.as_ref()).filter(|_| spec.lifespan.is_some());
    let (chances_gone, mut departures) = (given("chance_gone"), seed.named("chance_gone").stream());
    let past = PAST_RECORD.map(|(name, state)| (state, given(name)));

    for row in 0..spec.count as usize {
        let number = |column: &Option<Arc<Column>>| column.as_ref().and_then(|column| column.number(row));
        let class = classes
            .text(row)
            .and_then(|name| class_names.get_index_of(name))
            .expect("the spec lists every class");
        let cores = (number(&cores).unwrap_or(1.0).round() as u32).clamp(1, MAX_CORES);
        let speed = number(&speeds).unwrap_or(NOMINAL_SPEED);
        let mut worker = Worker::new(group, ClassId(class as u32), speed, cores, layers);
        let joins = number(&joins).unwrap_or(0.0);
        let leaves = number(&leaves).or(number(&lifespans).map(|span| joins + span)).unwrap_or(f64::INFINITY);
        let is_gone = number(&chances_gone).is_some_and(|chance| departures.random::<f64>() < chance);
        let leaves = if is_gone { 0.0 } else { leaves };
        (worker.joins, worker.leaves) =
            (Time::from_seconds(joins.max(0.0)), Time::from_seconds(leaves.max(0.0)));
        worker.is_time_shared = spec.time_shared;
        for (state, counts) in &past {
            worker.record[*state] = number(counts).unwrap_or(0.0) as u32;
        }
        workers.push(worker);
    }

    let traits = spec.trait_names().map(|name| {
        let column = given(name).unwrap_or_else(|| match &spec.traits[name] {
            TraitSpec::Number(law, _) => draws.numbers(name, law),
            TraitSpec::Text(weights) => draws.texts(name, weights),
        });
        (name.to_owned(), column)
    });
    traits.collect()
}

/// Adds the resources of each of the group's workers to `stocks`.
pub(super) fn draw_stocks(
    stocks: &mut Vec<Stock>,
    spec: &GroupSpec,
    resources: &[Resource],
    traits: &IndexMap<String, Arc<Column>>,
    seed: Seed,
) {
    let draws = Draws { seed: seed.named("resources"), count: spec.count };
    let column = |(resource, supply): (&Resource, &Option<Supply>)| match supply.as_ref()? {
        Supply::Drawn(law) => Some(draws.numbers(&resource.name, law)),
        Supply::Column(name) => Some(traits[name].clone()),
    };
    let columns: Vec<_> = resources.iter().zip(&spec.resources).map(column).collect();
    for row in 0..spec.count as usize {
        stocks.extend(resources.iter().zip(&columns).map(|(resource, column)| {
            let amount = column.as_ref().and_then(|column| column.number(row));
            Stock { total: resource.units(amount.unwrap_or(0.0)), ..Stock::default() }
        }));
    }
}

/// Gives each owner the number of its first worker.
#[derive(Default)]
pub(super) struct OwnerNumbers {
    pub of_workers: Vec<u32>,
    by_name: HashMap<String, u32>,
}

impl OwnerNumbers {
    pub fn add_group(&mut self, spec: &GroupSpec, traits: &IndexMap<String, Arc<Column>>, seed: Seed) {
        let (mut stream, mut run) = (seed.named("owners").stream(), 0..0);
        for row in 0..spec.count as usize {
            let worker = self.of_workers.len() as u32;
            let mut named = |name: String| *self.by_name.entry(name).or_insert(worker);
            self.of_workers.push(match &spec.owners {
                None => worker,
                Some(Owners::Named(name)) => named(name.clone()),
                Some(Owners::Column(column)) => {
                    let number =
                        traits[column].number(row).filter(|it| !it.is_nan()).map(|it| it.to_string());
                    let text = traits[column].text(row).filter(|it| !it.is_empty()).map(str::to_owned);
                    text.or(number).map_or(worker, named)
                }
                Some(Owners::Each(count)) => {
                    if !run.contains(&worker) {
                        run = worker..worker.saturating_add((count.draw(&mut stream).round() as u32).max(1));
                    }
                    run.start
                }
            });
        }
    }
}

struct Draws {
    seed: Seed,
    count: u32,
}

impl Draws {
    fn streams(&self, name: &str) -> impl Iterator<Item = Stream> + use<> {
        let seed = self.seed.named(name);
        (0..self.count.into()).map(move |number| seed.numbered(number).stream())
    }

    fn numbers(&self, name: &str, law: &Distribution) -> Arc<Column> {
        Arc::new(Column::Numbers(self.streams(name).map(|mut stream| law.draw(&mut stream)).collect()))
    }

    fn texts(&self, name: &str, weights: &[(String, f64)]) -> Arc<Column> {
        let odds = weighted(weights.iter().map(|(_, weight)| *weight));
        let rows = self.streams(name).map(|mut stream| odds.sample(&mut stream) as u32).collect();
        Arc::new(Column::Texts(weights.iter().map(|(text, _)| text.clone()).collect(), rows))
    }

    /// Speeds and cores, each pair from one row of a CPU table.
    fn hosts(&self, kinds: &[HostKind]) -> (Option<Arc<Column>>, Option<Arc<Column>>) {
        let odds = weighted(kinds.iter().map(|kind| kind.count as f64));
        let hosts = self.streams("speed").map(|mut stream| {
            let kind = &kinds[odds.sample(&mut stream)];
            // Stochastic rounding: the count is rounded up with a probability equal to its fractional part,
            // which preserves the table's mean.
            (kind.speed, (kind.cores + stream.random::<f64>()).floor())
        });
        let (speeds, cores) = hosts.unzip();
        (Some(Arc::new(Column::Numbers(speeds))), Some(Arc::new(Column::Numbers(cores))))
    }
}

fn weighted(weights: impl Iterator<Item = f64>) -> WeightedIndex<f64> {
    WeightedIndex::new(weights).expect("a valid scenario has a positive weight")
}
