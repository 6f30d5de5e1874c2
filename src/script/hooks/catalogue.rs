//! Every hook, declared once.

use crate::diagnostic::Problem;
use crate::script::host::{Stage, top_level_only};
use crate::script::load::Script;
use crate::script::source::attachment::Role;
use crate::script::table::Permit;
use crate::script::values::Type::{
    self, Batch, Bool, Float, Int, Outcome, Period, Request, Task, Text, Unit, Unknown, Verdict, Worker,
    Workunit,
};

/// Makes [`HookId`] and [`HOOKS`] from one list, so that they are in the same order.
macro_rules! hooks {
    ($($id:ident: $spec:expr,)*) => {
        /// A hook's index in [`HOOKS`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum HookId {
            $($id),*
        }

        impl HookId {
            pub const ALL: &[HookId] = &[$(HookId::$id),*];
        }

        pub static HOOKS: [HookSpec; HookId::ALL.len()] = [$($spec),*];
    };
}

hooks! {
    Admit: hook("admit", Home::Scheduler, &[Worker]).returning(&[Bool]).pull_only(),
    Allowance: hook("allowance", Home::Scheduler, &[Worker]).returning(&[Int]).pull_only(),
    Accept: hook("accept", Home::Scheduler, &[Worker, Task]).returning(&[Bool]).pull_only(),
    Score: hook("score", Home::Scheduler, &[Worker, Task]).returning(&[Float]).pull_only(),
    Plan: hook("plan", Home::Scheduler, &[]).sweeping(),
    Validate: hook("validate", Home::Server, &[Workunit]).returning(&[Verdict]).at(Stage::Acting).closed().exclusive(),
    OnDone: hook("on_done", Home::Server, &[Workunit]),
    OnFailed: hook("on_failed", Home::Server, &[Workunit]),
    Outcome: hook("outcome", Home::Workers, &[Worker, Task]).returning(&[Text, Outcome]),
    NextState: hook("next_state", Home::Workers, &[Worker]).returning(&[Period]),
    Request: hook("request", Home::Workers, &[Worker]).returning(&[Int, Request]).exclusive().pull_only(),
    RetryAfter: hook("retry_after", Home::Workers, &[Worker]).returning(&[Float]).exclusive().pull_only(),
    Pick: hook("pick", Home::Workers, &[Worker]).returning(&[Task, Unit]).exclusive(),
    PickInstead: hook("pick_instead", Home::Workers, &[Worker, Task]).returning(&[Task, Unit]).exclusive(),
    Delay: hook("delay", Home::Workers, &[Worker, Task]).returning(&[Float]),
    ReportAfter: hook("report_after", Home::Workers, &[Worker, Task]).returning(&[Float]).exclusive(),
    OnRequest: hook("on_request", Home::Scheduler, &[Worker]).pull_only(),
    OnCreate: hook("on_create", Home::Server, &[Workunit]),
    OnBatch: hook("on_batch", Home::Server, &[Batch]).sweeping(),
    OnStart: hook("on_start", Home::Any, &[]).at(Stage::Starting).sweeping(),
    OnTimer: hook("on_timer", Home::Any, &[Text]).sweeping(),
    OnTimerWithPayload: hook("on_timer", Home::Any, &[Text, Unknown]).sweeping(),
    OnSend: hook("on_send", Home::Any, &[Task]),
    OnResult: hook("on_result", Home::Any, &[Task]),
    OnVerdict: hook("on_verdict", Home::Any, &[Task]),
    OnState: hook("on_state", Home::Machines, &[Worker]),
    OnReply: hook("on_reply", Home::Workers, &[Worker]).pull_only(),
    FeedRank: hook("feed_rank", Home::Scheduler, &[Task]).returning(&[Float]).exclusive(),
    OnEnd: hook("on_end", Home::Any, &[]).at(Stage::Ending).sweeping(),
}

impl HookId {
    pub fn spec(self) -> &'static HookSpec {
        &HOOKS[self as usize]
    }
}

/// What a script must be attached to for a hook to be called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Scheduler,
    Workers,
    /// The scheduler or a workload.
    Server,
    /// The scheduler or a group.
    Machines,
    Any,
}

impl Home {
    pub fn admits(self, role: Role) -> bool {
        matches!(
            (self, role),
            (Home::Any, _)
                | (Home::Scheduler | Home::Server, Role::Scheduler)
                | (Home::Server, Role::Workload(_))
                | (Home::Workers, Role::Workers(_))
                | (Home::Machines, Role::Scheduler | Role::Workers(_))
        )
    }
}

/// A function that the model calls if a script defines it.
#[derive(Debug)]
pub struct HookSpec {
    pub name: &'static str,
    pub home: Home,
    /// There are at most four, and each fits in a word, except that `Unknown` stands for a timer's payload.
    pub params: &'static [Type],
    /// The types that it may return. If there are none, its result is ignored.
    pub returns: &'static [Type],
    /// Whether it may change tasks and workunits.
    pub stage: Stage,
    /// Whether it sees only what a real server could, wherever it is attached.
    pub is_closed: bool,
    /// Whether it is an error for two scripts of one owner to define it.
    pub is_exclusive: bool,
    /// Whether it is called only for workers that ask for work, and never under `plan`.
    pub is_pull_only: bool,
    /// How many times the usual operation budget it gets.
    pub effort: u64,
}

/// A hook that returns nothing and may change the world. The methods below declare how one differs.
pub const fn hook(name: &'static str, home: Home, params: &'static [Type]) -> HookSpec {
    let (is_closed, is_exclusive, is_pull_only) = (false, false, false);
    HookSpec {
        name,
        home,
        params,
        returns: &[],
        stage: Stage::Acting,
        is_closed,
        is_exclusive,
        is_pull_only,
        effort: 1,
    }
}

impl HookSpec {
    /// It answers a question part-way through one of the model's steps, so it may not change the world.
    pub const fn returning(self, returns: &'static [Type]) -> HookSpec {
        HookSpec { returns, stage: Stage::Answering, ..self }
    }

    pub const fn at(self, stage: Stage) -> HookSpec {
        HookSpec { stage, ..self }
    }

    const fn closed(self) -> HookSpec {
        HookSpec { is_closed: true, ..self }
    }

    const fn exclusive(self) -> HookSpec {
        HookSpec { is_exclusive: true, ..self }
    }

    const fn pull_only(self) -> HookSpec {
        HookSpec { is_pull_only: true, ..self }
    }

    /// It may have to look at every worker and task.
    const fn sweeping(self) -> HookSpec {
        HookSpec { effort: 1000, ..self }
    }

    /// Why this hook of `script` may not call the host function, if it may not.
    pub fn refusal(&self, script: &Script, function: &str, permit: Permit) -> Option<Problem> {
        match permit {
            Permit::Anywhere => None,
            Permit::TopLevel => Some(top_level_only(function)),
            Permit::Acting => self.stage.check_acting(function).err(),
            Permit::Hooks(hooks) => (!hooks.contains(&self.name)).then(|| {
                Problem::new(format!("`{}` cannot use `{function}`", self.name))
                    .hint(format!("it belongs in `{}`", hooks.join("` or `")))
            }),
            Permit::WithHook(hook, params) => {
                let mut functions = script.files[script.root()].ast.iter_fn_def();
                functions.all(|it| it.name != hook || it.params.len() < params.len()).then(|| {
                    Problem::new(format!(
                        "this script calls `{function}`, but has no `fn {hook}({})`, so the call would do nothing",
                        params.join(", ")
                    ))
                })
            }
        }
    }

    pub fn mismatch(&self, found: impl std::fmt::Display) -> Problem {
        let wanted: Vec<String> = self.returns.iter().map(|ty| format!("`{ty}`")).collect();
        let problem =
            Problem::new(format!("`{}` must return {}, not `{found}`", self.name, wanted.join(" or ")));
        if found.to_string() == Type::Unit.to_string() {
            return problem
                .hint("a function that ends in a statement, or in an `if` with no `else`, returns `()`");
        }
        problem
    }
}
