//! The decisions that the model asks for. It makes none of them itself.

use indexmap::IndexMap;
use smallvec::SmallVec;

use super::{BatchId, CustomMetric, Outcome, Period, TaskId, WorkerId, WorkunitId, World};
use crate::diagnostic::Problem;
use crate::kernel::Time;

pub type Decided<T> = Result<T, Problem>;

/// A scheduler's answer to whether a task may go to a worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acceptance {
    Accept,
    Refuse,
    /// Refuses the later tasks of the same workload, class and priority too.
    RefuseSimilar,
}

/// What a worker's script wants started next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    /// No script has a say.
    Usual,
    Task(TaskId),
    Nothing,
}

/// What a validator makes of a workunit's answers so far.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Canonical(TaskId),
    More(u32),
    Undecided,
    GiveUp,
}

/// What a worker asks the server for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Request {
    pub amount: Amount,
    /// Any workload if none.
    pub workload: Option<usize>,
    /// The worker calls the server even though it wants no task.
    pub only_reports: bool,
}

impl Request {
    /// Enough for the worker's free cores.
    pub const USUAL: Request = Request::new(Amount::Seconds(0), None);
    pub const REPORT: Request = Request { only_reports: true, ..Request::new(Amount::Tasks(0), None) };

    pub const fn new(amount: Amount, workload: Option<usize>) -> Request {
        Request { amount, workload, only_reports: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Amount {
    Tasks(u32),
    /// Tasks whose estimates add up to this many core-seconds, and at least enough for its free cores.
    Seconds(u32),
}

/// Something that a policy may want to react to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notice {
    Start,
    /// Carries the number given to [`World::set_timer`].
    Timer(u64),
    Created(WorkunitId),
    Sent(TaskId),
    /// An answer, an error or a time-out.
    Result(TaskId),
    Judged(TaskId),
    Done(WorkunitId),
    Failed(WorkunitId),
    /// One of its chains has ended.
    Batch(BatchId),
    /// The worker has its first state, or another one.
    State(WorkerId),
    /// The worker's call to the server is over, whatever it brought.
    Reply(WorkerId),
    End,
}

/// Which of the frequent notices a policy reacts to. The model does not queue the others.
#[derive(Clone, Copy, Debug, Default)]
pub struct Heard {
    pub created: bool,
    pub request: bool,
    pub sent: bool,
    pub result: bool,
    pub judged: bool,
    pub state: bool,
    pub reply: bool,
    /// Whether it answers [`Policy::feed_rank`].
    pub feed_rank: bool,
}

impl Heard {
    pub(super) fn includes(&self, notice: Notice) -> bool {
        match notice {
            Notice::Created(_) => self.created,
            Notice::Sent(_) => self.sent,
            Notice::Result(_) => self.result,
            Notice::Judged(_) => self.judged,
            Notice::State(_) => self.state,
            Notice::Reply(_) => self.reply,
            _ => true,
        }
    }
}

/// What the model must know of a policy to run a worker group.
#[derive(Clone, Copy, Debug, Default)]
pub struct GroupTraits {
    /// How many availability layers [`Policy::next_state`] answers for.
    pub layers: usize,
    /// Work comes from [`Policy::plan`], and the workers never ask.
    pub pushed: bool,
}

/// All that a policy's answers depend on of a task. Tasks of one kind get the same answers.
pub type Kind = SmallVec<[u64; 4]>;

/// What a policy promises about the hooks that match tasks with workers, so that the model can ask them less often.
/// The promises hold while [`Policy::note_changes`] finds no change.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection {
    /// A task has the same score for every worker and at every time, and tasks may be asked about in any order.
    pub scores_tasks_alone: bool,
    /// Asking about a second task of the same [`Kind`] in one search gives the same answers, and has no effect.
    pub has_kinds: bool,
    /// The same holds from one request of a worker to its next, unless the worker has had a turn.
    pub is_steady: bool,
}

/// The decisions of a run. The policy owns the [`World`], so that a script can use it without a `RefCell`.
///
/// A policy may change the world while it decides. It hears of the consequences only after it has returned, so
/// one call never interrupts another.
pub trait Policy {
    fn world(&self) -> &World;
    fn world_mut(&mut self) -> &mut World;
    fn traits(&self, group: usize) -> GroupTraits;

    /// A worker is asking for work, and has reported all that it had.
    fn hear_request(&mut self, worker: WorkerId) -> Decided<()>;
    fn admit(&mut self, worker: WorkerId) -> Decided<bool>;
    fn allowance(&mut self, worker: WorkerId) -> Decided<u32>;
    fn accept(&mut self, worker: WorkerId, task: TaskId) -> Decided<Acceptance>;
    /// `None` if the policy does not score, so that the first acceptable task is the best.
    fn score(&mut self, worker: WorkerId, task: TaskId) -> Decided<Option<f64>>;
    fn plan(&mut self) -> Decided<()>;
    /// Unsent tasks enter the cache from the lowest rank up.
    fn feed_rank(&mut self, task: TaskId) -> Decided<f64>;

    fn selection(&self) -> Selection;
    /// As far as `accept` can tell, or `for_score` as far as either it or `score` can.
    fn kind(&mut self, task: TaskId, for_score: bool) -> Kind;
    /// Has the world reconsider whatever depends on state that the policy has changed since the last call, and says
    /// whether there was any.
    fn note_changes(&mut self) -> bool;

    fn validate(&mut self, workunit: WorkunitId) -> Decided<Verdict>;

    fn outcome(&mut self, worker: WorkerId, task: TaskId) -> Decided<Outcome>;
    fn next_state(&mut self, worker: WorkerId, layer: usize) -> Decided<Period>;
    /// `None` if no script has a say.
    fn request(&mut self, worker: WorkerId) -> Decided<Option<Request>>;
    /// `None` leaves it to the group's `retry`.
    fn retry_after(&mut self, worker: WorkerId) -> Decided<Option<Time>>;
    /// Seconds to add to a task's run time, or if negative to take off.
    fn delay(&mut self, worker: WorkerId, task: TaskId) -> Decided<f64>;
    /// The longest that the worker keeps a finished task before it reports it.
    fn report_after(&mut self, worker: WorkerId, task: TaskId) -> Decided<Time>;
    /// One of the worker's queued tasks. Usually they run in the order that they came.
    fn pick(&mut self, worker: WorkerId) -> Decided<Choice>;
    /// A queued task to start in place of one that lacks cores or a resource.
    fn pick_instead(&mut self, worker: WorkerId, blocked: TaskId) -> Decided<Choice>;

    fn heard(&self) -> Heard;
    /// Whether every request is [`Request::USUAL`], so that a worker with no free core wants nothing.
    fn has_usual_requests(&self) -> bool;
    /// Whether workers ask for work, and no script has a say in which task they get.
    fn takes_first_task(&self) -> bool;
    /// These prefetch the policy's own state for a worker or a workunit that it will soon be asked about.
    fn prefetch_worker(&self, worker: WorkerId);
    fn prefetch_workunit(&self, workunit: WorkunitId);
    fn hear(&mut self, notice: Notice) -> Decided<()>;

    /// Forgets the run so far, and has `play` do part of it again, during which the policy prints nothing.
    fn replay(&mut self, play: impl FnOnce(&mut Self) -> Decided<()>) -> Decided<()>;

    /// The policy's own metrics, once the run is over.
    fn take_metrics(&mut self) -> IndexMap<String, CustomMetric>;
}
