//! The state that host functions work on: the world, and all that scripts keep during a run.

mod agreement;
pub mod externals;
pub mod forecasts;
pub mod job_traits;
pub mod messages;
pub mod metrics;
pub mod requirements;
pub mod run_scope;
pub mod stopwatch;
pub mod timers;
pub mod tracked;
mod tracked_words;

use std::hash::BuildHasherDefault;
use std::mem::offset_of;

use ahash::AHasher;
use indexmap::IndexSet;

use self::agreement::SortedAnswers;
use self::externals::Externals;
use self::forecasts::Forecasts;
use self::job_traits::JobTraits;
use self::messages::Messages;
use self::metrics::Metrics;
use self::requirements::ScriptNeeds;
use self::timers::Timers;
use self::tracked::State;
use crate::diagnostic::Span;
use crate::kernel::{Seed, Stream, Time};
use crate::model::{
    Activity, Arena, Batch, BatchId, KeptApart, ListLayout, Spec, Task, TaskId, TaskState, Worker, WorkerId,
    Workers, Workunit, WorkunitId, World,
};
use crate::script::values::fault::Fault;
use crate::script::values::{BatchRef, Symbol, Symbols, TaskRef, WorkerRef, WorkunitRef};

/// What `outcome` may return as a string. They are interned first, so each is its own index.
pub const OUTCOME_NAMES: [&str; 4] = ["correct", "wrong", "error", "lost"];

/// Which part of a script is running, which decides what it may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// A script's top level, before there are workers or work.
    Loading,
    /// A hook that answers a question. The model is part-way through a step, so it must not change.
    Answering,
    /// `next_state`, for this layer of this worker.
    Layer(WorkerId, usize),
    /// `on_start`, which may act.
    Starting,
    Acting,
    /// `on_end`.
    Ending,
}

impl Stage {
    /// Fails unless the function of that name may change tasks or workunits.
    pub fn check_acting(self, name: &str) -> Result<(), Fault> {
        match self {
            Stage::Starting | Stage::Acting => Ok(()),
            Stage::Loading => Err(too_early(name)),
            Stage::Ending => Err(Fault::new(format!("`{name}` comes too late in `on_end`: the run is over"))),
            Stage::Answering | Stage::Layer(..) => {
                Err(Fault::new(format!("this hook only answers a question, so it cannot use `{name}`"))
                    .hint("work can be changed from `plan`, `validate` and the `on_` hooks"))
            }
        }
    }
}

/// The interned names of states and of the scenario's things, each list in the model's order.
#[derive(Clone)]
pub struct Names {
    pub none: Symbol,
    pub activities: Vec<Symbol>,
    pub task_states: Vec<Symbol>,
    pub kept_apart: [Symbol; KeptApart::ALL.len()],
    pub groups: Vec<Symbol>,
    pub workloads: Vec<Symbol>,
    pub resources: Vec<Symbol>,
    pub signals: Vec<Symbol>,
    pub classes: IndexSet<Symbol, BuildHasherDefault<AHasher>>,
    /// For each group.
    pub traits: Vec<Vec<Symbol>>,
}

pub struct Host {
    /// Until the run starts, the world holds the spec and no workers or work.
    pub world: World,
    pub symbols: Symbols,
    pub names: Names,
    pub state: State,
    pub metrics: Metrics,
    pub messages: Messages,
    pub timers: Timers,
    pub forecasts: Forecasts,
    pub externals: Externals,
    pub job_traits: JobTraits,
    pub requirements: ScriptNeeds,
    pub answers: SortedAnswers,
    /// Whether the running code may know what a real scheduler could not.
    pub sees_truth: bool,
    pub stage: Stage,
    /// The number of the running attachment.
    pub attachment: usize,
    /// Every script's streams, and the index of the running code's.
    pub streams: Vec<Stream>,
    pub stream: usize,
    /// Where the scenario gives each parameter of the loading script.
    pub given: Vec<(String, Span)>,
    /// The groups that the loading script has named with `push_to`.
    pub pushed_groups: Vec<usize>,
    /// The share of the worker's speed that the running `next_state` gives.
    pub share: f32,
    /// Whether the running `accept` has called `pass_over`.
    pub refuses_similar: bool,
}

impl Default for Host {
    fn default() -> Host {
        Host::new(&Spec::default())
    }
}

impl Host {
    pub const WORKERS: ListLayout = Workers::LAYOUT.within(offset_of!(Host, world.workers));
    pub const TASKS: ListLayout = Arena::<Task>::LAYOUT.within(offset_of!(Host, world.tasks));
    pub const WORKUNITS: ListLayout = Arena::<Workunit>::LAYOUT.within(offset_of!(Host, world.workunits));
    pub const BATCHES: ListLayout = Arena::<Batch>::LAYOUT.within(offset_of!(Host, world.batches));

    pub fn new(spec: &Spec) -> Host {
        let mut symbols = Symbols::new(&OUTCOME_NAMES);
        let names = Names {
            none: symbols.intern(""),
            activities: Activity::ALL.map(|activity| symbols.intern(activity.name())).into(),
            task_states: TaskState::ALL.map(|state| symbols.intern(state.name())).into(),
            kept_apart: KeptApart::ALL.map(|apart| symbols.intern(apart.name())),
            groups: spec.workers.iter().map(|group| symbols.intern(&group.name)).collect(),
            workloads: spec.workloads.iter().map(|workload| symbols.intern(&workload.name)).collect(),
            resources: spec.resources.iter().map(|resource| symbols.intern(&resource.name)).collect(),
            signals: spec.signals.keys().map(|signal| symbols.intern(signal)).collect(),
            traits: spec
                .workers
                .iter()
                .map(|group| group.trait_names().map(|name| symbols.intern(name)).collect())
                .collect(),
            classes: spec.classes().iter().map(|class| symbols.intern(class)).collect(),
        };
        Host {
            world: World::empty(spec),
            symbols,
            names,
            state: State::default(),
            metrics: Metrics::default(),
            messages: Messages::default(),
            timers: Timers::default(),
            forecasts: Forecasts::default(),
            externals: Externals::default(),
            job_traits: JobTraits::default(),
            requirements: ScriptNeeds::new(spec),
            answers: SortedAnswers::default(),
            sees_truth: false,
            stage: Stage::Loading,
            attachment: 0,
            streams: vec![Seed::new(0).stream()],
            stream: 0,
            given: Vec::new(),
            pushed_groups: Vec::new(),
            share: 1.0,
            refuses_similar: false,
        }
    }

    /// False for a script that is checked alone, which has no groups or workloads to look names up in.
    pub fn has_scenario(&self) -> bool {
        !self.names.groups.is_empty()
    }

    pub fn random(&mut self) -> &mut Stream {
        &mut self.streams[self.stream]
    }

    /// Draws `count` different indexes below `length`, or all of them if there are fewer, in a random order.
    pub fn sample(
        &mut self,
        length: usize,
        count: i64,
    ) -> Result<impl Iterator<Item = usize> + use<>, Fault> {
        let count = length.min(amount(count)? as usize);
        Ok(rand::seq::index::sample(self.random(), length, count).into_iter())
    }

    pub fn worker(&self, worker: WorkerRef) -> &Worker {
        &self.world.workers[WorkerId::from(worker)]
    }

    pub fn task(&self, task: TaskRef) -> Result<&Task, Fault> {
        self.world.tasks.get(task.into()).ok_or_else(|| gone("task", TaskId::from(task).number()))
    }

    pub fn workunit(&self, workunit: WorkunitRef) -> Result<&Workunit, Fault> {
        self.world
            .workunits
            .get(workunit.into())
            .ok_or_else(|| gone("workunit", WorkunitId::from(workunit).number()))
    }

    pub fn workunit_slot(&self, workunit: WorkunitRef) -> Result<usize, Fault> {
        self.workunit(workunit).map(|_| WorkunitId::from(workunit).slot())
    }

    pub fn batch(&self, batch: BatchRef) -> Result<&Batch, Fault> {
        self.world.batches.get(batch.into()).ok_or_else(|| gone("batch", BatchId::from(batch).number()))
    }

    /// The world, for a function that changes tasks or workunits.
    pub fn act(&mut self, name: &str) -> Result<&mut World, Fault> {
        self.stage.check_acting(name).map(|()| &mut self.world)
    }

    /// The world, for a function that has no meaning before the run.
    pub fn running(&mut self, name: &str) -> Result<&mut World, Fault> {
        if self.stage == Stage::Loading { Err(too_early(name)) } else { Ok(&mut self.world) }
    }

    pub fn loading(&self, name: &str) -> Result<(), Fault> {
        match self.stage {
            Stage::Loading => Ok(()),
            _ => Err(top_level_only(name)),
        }
    }

    /// The index of a name among those of a kind, such as [`Names::workloads`].
    pub fn find(&self, kind: &str, names: &[Symbol], name: Symbol) -> Result<usize, Fault> {
        names.iter().position(|known| *known == name).ok_or_else(|| self.unknown(kind, name, names))
    }

    /// The index of a class. It is looked up by hash, since there may be thousands of classes.
    pub fn class(&self, name: Symbol) -> Result<usize, Fault> {
        self.names.classes.get_index_of(&name).ok_or_else(|| self.unknown("class", name, &self.names.classes))
    }

    fn unknown<'a>(&self, kind: &str, name: Symbol, known: impl IntoIterator<Item = &'a Symbol>) -> Fault {
        let name = self.symbols.text(name);
        Fault::new(format!("unknown {kind} `{name}`"))
            .suggest(name, known.into_iter().map(|known| self.symbols.text(*known)))
    }

    pub fn workload(&self, name: Symbol) -> Result<usize, Fault> {
        self.find("workload", &self.names.workloads, name)
    }
}

#[cold]
fn gone(kind: &str, number: u32) -> Fault {
    Fault::new(format!("{kind} {number} is gone"))
        .hint("a finished workunit is forgotten once its last task ends; keep what you need of it, or test `.exists`")
}

pub fn top_level_only(name: &str) -> Fault {
    Fault::new(format!("`{name}` belongs at the script's top level, outside any function"))
}

fn too_early(name: &str) -> Fault {
    Fault::new(format!("`{name}` cannot be used at the top level, before the run starts"))
        .hint("move it into `fn on_start()`")
}

/// A script's seconds as a length of time. Infinity is for ever.
pub fn duration(seconds: f64) -> Result<Time, Fault> {
    if seconds >= 0.0 { Ok(Time::from_seconds(seconds)) } else { Err(not_a("length of time", seconds)) }
}

/// A script's integer as a number of things.
pub fn amount(count: i64) -> Result<u32, Fault> {
    if count >= 0 { Ok(count.min(u32::MAX.into()) as u32) } else { Err(not_a("count", count as f64)) }
}

pub fn not_a(what: &str, value: f64) -> Fault {
    Fault::new(format!("`{value}` is not a valid {what}"))
}
