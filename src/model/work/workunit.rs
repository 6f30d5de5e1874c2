//! A workunit: a job to be answered once.

use smallvec::SmallVec;

use crate::kernel::Time;
use crate::model::{BatchId, ClassId, Id, TaskId, WorkerId, WorkloadSpec};

pub type WorkunitId = Id<Workunit>;

/// What a script may change, and what the next link of a chain inherits. Most fields are those of
/// [`WorkloadSpec`], with the largest value for no limit.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub size: f64,
    pub estimate: f64,
    /// Answers this close to each other match.
    pub tolerance: f64,
    pub deadline: Time,
    /// A task answers for the work that it has done after computing for this long.
    pub time_limit: Time,
    pub requested: Time,
    pub overhead: Time,
    pub checkpoint: Time,
    pub cores: u32,
    pub quorum: u32,
    pub replicas: u32,
    pub priority: f64,
    /// Only workers of this class get its tasks.
    pub class: Option<ClassId>,
    pub max_errors: u16,
    pub max_successes: u16,
    pub max_total: u16,
    pub kept_apart: KeptApart,
    /// Past `max_errors` or `max_total`, it stays open while the tasks that it has sent could still decide it.
    pub awaits_late_answers: bool,
}

/// Who is ruled out of a workunit by an earlier task of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeptApart {
    /// The workers of the same owner if it is replicated. If not, only a worker that has the task or has answered.
    Replicas,
    Owners,
    Workers,
    Nothing,
}

impl KeptApart {
    pub const ALL: [KeptApart; 4] =
        [KeptApart::Replicas, KeptApart::Owners, KeptApart::Workers, KeptApart::Nothing];

    pub const fn name(self) -> &'static str {
        match self {
            KeptApart::Replicas => "replicas",
            KeptApart::Owners => "owners",
            KeptApart::Workers => "workers",
            KeptApart::Nothing => "nothing",
        }
    }
}

impl Settings {
    pub(in crate::model) fn of(spec: &WorkloadSpec) -> Settings {
        Settings {
            size: 0.0,
            estimate: spec.estimate.unwrap_or_else(|| spec.size.mean()),
            tolerance: 0.0,
            deadline: spec.deadline.unwrap_or(Time::NEVER),
            time_limit: Time::NEVER,
            requested: spec.requested.unwrap_or(Time::NEVER),
            overhead: spec.overhead,
            checkpoint: spec.checkpoint,
            cores: 1,
            quorum: spec.quorum,
            replicas: spec.replicas,
            priority: spec.priority,
            class: None,
            max_errors: spec.max_errors.unwrap_or(u16::MAX),
            max_successes: spec.max_successes.unwrap_or(u16::MAX),
            max_total: spec.max_total.unwrap_or(u16::MAX),
            kept_apart: KeptApart::Replicas,
            awaits_late_answers: false,
        }
    }

    /// Whether an interruption can undo progress.
    pub(in crate::model) fn loses_work(&self) -> bool {
        self.checkpoint > Time::ZERO
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Open,
    /// With its canonical task.
    Done(TaskId),
    Failed(Failure),
}

/// Why a workunit ended without an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Script,
    Errors,
    Successes,
    Total,
    /// A task ran past the requested time.
    Killed,
    Parent,
    /// Its batch had enough without it. Reports count these apart from failures.
    Surplus,
}

impl Failure {
    pub const ALL: [Failure; 7] = [
        Failure::Script,
        Failure::Errors,
        Failure::Successes,
        Failure::Total,
        Failure::Killed,
        Failure::Parent,
        Failure::Surplus,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Failure::Script => "script",
            Failure::Errors => "max_errors",
            Failure::Successes => "max_successes",
            Failure::Total => "max_total",
            Failure::Killed => "killed",
            Failure::Parent => "parent",
            Failure::Surplus => "surplus",
        }
    }
}

/// Whether a workunit is the last link of its chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChainState {
    Unknown,
    /// It has just finished, and scripts are being told.
    Deciding,
    Followed,
    Ended,
}

#[derive(Debug)]
pub struct Workunit {
    pub workload: usize,
    pub created: Time,
    pub settings: Settings,
    pub status: Status,
    /// The limit that it has passed, if it is open only because it awaits late answers.
    pub out_of_tasks: Option<Failure>,
    /// In order of creation.
    pub tasks: SmallVec<[TaskId; 4]>,
    /// Its tasks that are unsent or in progress, apart from spare ones.
    pub outstanding: u32,
    /// Its spare tasks in progress.
    pub spares: u32,
    /// Answers that have come back, and were not rejected.
    pub returned: u32,
    /// Copies asked for beyond `replicas`.
    pub(in crate::model) extra: u32,
    /// Its place in its chain, from zero.
    pub link: u32,
    pub chain_created: Time,
    /// How long before time zero its chain was created, if the run started with that in progress.
    pub chain_age: Time,
    pub(in crate::model) chain: ChainState,
    /// The worker whose answer its chain continues from.
    pub origin: Option<WorkerId>,
    /// Its batch, and its chain's number in it.
    pub batch: Option<(BatchId, u32)>,
    /// The index of the job that it replays.
    pub job: Option<u32>,
    /// Its chain's place among the workload's arrivals. What scripts submit is counted down from the top.
    pub(in crate::model) ordinal: u32,
    /// How many of its parents are not done.
    pub waiting_for: u32,
    /// The workunits that wait for its chain. One that has failed may have been freed already.
    pub children: Vec<WorkunitId>,
    /// How many of its tasks have started.
    pub(in crate::model) starts: u32,
    /// Whether as many tasks as its quorum started while it was open, which took it out of the backlog.
    pub(in crate::model) is_under_way: bool,
    /// Its FLOP as it was created. The backlog must lose what it gained, whatever scripts have changed since.
    pub(in crate::model) first_size: f32,
    /// If so, nobody knows when it first started.
    pub(in crate::model) was_sent_before_start: bool,
    /// Created after the warm-up.
    pub(in crate::model) measured: bool,
    /// Whether an earlier link of its chain accepted a wrong answer.
    pub(in crate::model) follows_wrong: bool,
    /// A script submitted it after `arrivals_until`. It is discarded when the hook returns, and counted nowhere.
    pub(in crate::model) late: bool,
}

impl Workunit {
    pub(in crate::model) fn new(workload: usize, settings: Settings, now: Time, measured: bool) -> Workunit {
        Workunit {
            workload,
            created: now,
            settings,
            status: Status::Open,
            out_of_tasks: None,
            tasks: SmallVec::new(),
            outstanding: 0,
            spares: 0,
            returned: 0,
            extra: 0,
            link: 0,
            chain_created: now,
            chain_age: Time::ZERO,
            chain: ChainState::Unknown,
            origin: None,
            batch: None,
            job: None,
            ordinal: 0,
            waiting_for: 0,
            children: Vec::new(),
            starts: 0,
            is_under_way: false,
            first_size: (settings.size * f64::from(settings.cores)).min(f32::MAX.into()) as f32,
            was_sent_before_start: false,
            measured,
            follows_wrong: false,
            late: false,
        }
    }

    /// How long before time zero it was created. It is zero for every workunit that the run itself created.
    pub fn age_at_start(&self) -> Time {
        if self.created == Time::ZERO && self.link == 0 { self.chain_age } else { Time::ZERO }
    }

    /// How many tasks it starts with.
    pub fn first_tasks(&self) -> u32 {
        self.settings.replicas.max(self.settings.quorum)
    }

    /// Its size in FLOP over all of its cores.
    pub(in crate::model) fn total_size(&self) -> f64 {
        self.settings.size * f64::from(self.settings.cores)
    }

    pub(in crate::model) fn is_replicated(&self) -> bool {
        self.first_tasks() > 1
    }

    pub(in crate::model) fn lacks_tasks(&self) -> bool {
        let wanted = self.first_tasks().saturating_add(self.extra);
        self.status == Status::Open
            && self.out_of_tasks.is_none()
            && self.waiting_for == 0
            && self.outstanding + self.returned < wanted
    }
}
