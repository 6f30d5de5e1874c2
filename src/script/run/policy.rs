//! Answers the model's questions by calling hooks, and combines the answers of several scripts.

use indexmap::IndexMap;

use super::owners::Bound;
use super::scripts::Scripts;
use crate::diagnostic::Problem;
use crate::kernel::{Time, prefetch_ends};
use crate::model::{
    Acceptance, Amount, BatchId, Choice, CustomMetric, Decided, GroupTraits, Heard, Kind, Notice, Outcome,
    Period, Policy, Request, Selection, TaskId, TaskState, Verdict, Whereabouts, WorkerId, WorkunitId, World,
};
use crate::script::code::Cx;
use crate::script::hooks::catalogue::HookId;
use crate::script::host::run_scope;
use crate::script::host::timers::Ringing;
use crate::script::host::{OUTCOME_NAMES, Stage, amount, duration};
use crate::script::interpreter::engine;
use crate::script::values::{Native, PeriodWord, RequestWord, Symbol, Type, Value, VerdictWord};

/// What a hook is called about.
#[derive(Clone, Copy)]
enum About {
    Run,
    Timer(Symbol),
    Worker(WorkerId),
    /// One of a worker's layers of availability.
    Layer(WorkerId, usize),
    Pair(WorkerId, TaskId),
    Task(TaskId),
    Workunit(WorkunitId),
    Batch(BatchId),
}

impl Bound {
    /// Calls the hook and converts its result with `read`.
    #[inline(always)]
    fn call<T>(
        &self,
        cx: &mut Cx,
        about: About,
        read: impl FnOnce(Type, Value, &Cx) -> Result<T, Problem>,
    ) -> Decided<T> {
        cx.host.world.attribute(|| self.author());
        let (args, worker) = match about {
            About::Run => ([0, 0], 0),
            About::Timer(name) => ([name.0, 0], 0),
            About::Worker(worker) | About::Layer(worker, _) => ([worker.0.into(), 0], worker.0),
            About::Pair(worker, task) => ([worker.0.into(), task.bits()], worker.0),
            About::Task(task) => ([task.bits(), 0], 0),
            About::Batch(batch) => ([batch.bits(), 0], 0),
            About::Workunit(workunit) => ([workunit.bits(), 0], 0),
        };
        let stage = if let About::Layer(worker, layer) = about {
            Stage::Layer(worker, layer)
        } else {
            self.hook.spec.stage
        };
        let host = &mut cx.host;
        (host.stage, host.attachment, host.stream) = (stage, self.attachment, self.streams.of(worker));
        self.hook.call_with(cx, &args, read).map_err(|problem| self.explain(problem, &cx.host.world, about))
    }

    fn author(&self) -> String {
        format!("{}.{}", self.hook.script().name, self.hook.spec.name)
    }

    #[inline(always)]
    fn ask<T: Native>(&self, cx: &mut Cx, about: About) -> Decided<T> {
        self.call(cx, about, |_, value, _| Ok(T::from_value(value)))
    }

    fn tell(&self, cx: &mut Cx, about: About) -> Decided<()> {
        self.call(cx, about, |_, _, _| Ok(()))
    }

    #[cold]
    fn explain(&self, problem: Problem, world: &World, about: About) -> Problem {
        let worker = |id: WorkerId| {
            format!("worker {} of `{}`", id.0, world.spec.workers[world.workers.membership(id).0].name)
        };
        let task = |id: TaskId| match world.tasks[id].worker {
            Some(id_of_worker) => format!("task {} on {}", id.number(), worker(id_of_worker)),
            None => format!("task {}", id.number()),
        };
        let which = match about {
            About::Run | About::Timer(_) => String::new(),
            About::Worker(id) | About::Layer(id, _) => format!(", for {}", worker(id)),
            About::Pair(id, task) => format!(", for task {} and {}", task.number(), worker(id)),
            About::Task(id) => format!(", for {}", task(id)),
            About::Batch(id) => format!(", for batch {}", id.number()),
            About::Workunit(id) => format!(", for workunit {}", id.number()),
        };
        let context = format!("in `{}`{which}, at time {}", self.hook.spec.name, world.now());
        problem.or_at(self.hook.span().clone()).label(context)
    }
}

impl Scripts {
    fn client_hooks(&mut self, hook_id: HookId, worker: WorkerId) -> (&[Bound], &mut Cx) {
        if !self.defined[hook_id as usize] {
            return (&[], &mut self.cx);
        }
        let group = self.world().workers[worker].group as usize;
        (self.owners.groups[group].of(hook_id), &mut self.cx)
    }

    #[inline(always)]
    fn all_agree(&mut self, hook_id: HookId, about: About) -> Decided<bool> {
        for bound in self.owners.scheduler.of(hook_id) {
            if !bound.ask::<bool>(&mut self.cx, about)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Tells of a task: first the scheduler's scripts, then those of its workload, then those of its worker's
    /// group.
    fn announce_task(&mut self, hook_id: HookId, id: TaskId) -> Decided<()> {
        let world = &self.cx.host.world;
        let task = &world.tasks[id];
        let workload = &self.owners.workloads[world.workunits[task.workunit].workload];
        let group = task.worker.map(|worker| &self.owners.groups[world.workers[worker].group as usize]);
        for hooks in
            [self.owners.scheduler.of(hook_id), workload.of(hook_id), group.map_or(&[], |it| it.of(hook_id))]
        {
            for bound in hooks {
                bound.tell(&mut self.cx, About::Task(id))?;
            }
        }
        Ok(())
    }

    fn announce_work(&mut self, hook_id: HookId, workload: usize, about: About) -> Decided<()> {
        let mut hooks =
            self.owners.scheduler.of(hook_id).iter().chain(self.owners.workloads[workload].of(hook_id));
        hooks.try_for_each(|bound| bound.tell(&mut self.cx, about))
    }

    fn announce_workunit(&mut self, hook_id: HookId, id: WorkunitId) -> Decided<()> {
        self.announce_work(hook_id, self.world().workunits[id].workload, About::Workunit(id))
    }

    fn announce_run(&mut self, hook_id: HookId) -> Decided<()> {
        let mut hooks = self.owners.all().flat_map(|owned| owned.of(hook_id));
        hooks.try_for_each(|bound| bound.tell(&mut self.cx, About::Run))
    }

    fn ring(&mut self, timer: u64) -> Decided<()> {
        let Ringing { attachment, name, has_payload } = self.cx.host.ring(timer);
        let hook_id = if has_payload { HookId::OnTimerWithPayload } else { HookId::OnTimer };
        let hooks = self.owners.all().flat_map(|owned| owned.of(hook_id));
        let mut own = hooks.filter(|bound| bound.attachment == attachment);
        own.try_for_each(|bound| bound.tell(&mut self.cx, About::Timer(name)))
    }
}

fn read_outcome(value: Value, cx: &Cx) -> Result<Outcome, Problem> {
    const SHORTHANDS: [Outcome; OUTCOME_NAMES.len()] =
        [Outcome::Correct(0.0), Outcome::Wrong(f64::NAN), Outcome::Error(1.0), Outcome::Lost];
    if let Value::Outcome(outcome) = value {
        return Ok(outcome);
    }
    let word = value.into_word();
    SHORTHANDS.get(word as usize).copied().ok_or_else(|| {
        let name = cx.host.symbols.text(Symbol(word));
        Problem::new(format!("unknown outcome `{name}`")).suggest(name, OUTCOME_NAMES)
    })
}

impl Policy for Scripts {
    fn world(&self) -> &World {
        &self.cx.host.world
    }

    fn world_mut(&mut self) -> &mut World {
        &mut self.cx.host.world
    }

    fn traits(&self, group: usize) -> GroupTraits {
        GroupTraits {
            layers: self.owners.groups[group].of(HookId::NextState).len(),
            pushed: self.pushed[group],
        }
    }

    fn hear_request(&mut self, worker: WorkerId) -> Decided<()> {
        let mut hooks = self.owners.scheduler.of(HookId::OnRequest).iter();
        hooks.try_for_each(|bound| bound.tell(&mut self.cx, About::Worker(worker)))
    }

    fn admit(&mut self, worker: WorkerId) -> Decided<bool> {
        self.all_agree(HookId::Admit, About::Worker(worker))
    }

    fn allowance(&mut self, worker: WorkerId) -> Decided<u32> {
        let mut least = u32::MAX;
        for bound in self.owners.scheduler.of(HookId::Allowance) {
            // A quota less what is used may well be below zero.
            least = least.min(amount(bound.ask::<i64>(&mut self.cx, About::Worker(worker))?.max(0))?);
            if least == 0 {
                break;
            }
        }
        Ok(least)
    }

    fn accept(&mut self, worker: WorkerId, task: TaskId) -> Decided<Acceptance> {
        self.cx.host.refuses_similar = self.dependence.is_accept_uniform;
        Ok(match self.all_agree(HookId::Accept, About::Pair(worker, task))? {
            true => Acceptance::Accept,
            false if self.cx.host.refuses_similar => Acceptance::RefuseSimilar,
            false => Acceptance::Refuse,
        })
    }

    fn score(&mut self, worker: WorkerId, task: TaskId) -> Decided<Option<f64>> {
        let mut sum = None;
        for bound in self.owners.scheduler.of(HookId::Score) {
            sum = Some(bound.call(&mut self.cx, About::Pair(worker, task), |_, value, _| {
                let sum = sum.unwrap_or(0.0) + f64::from_value(value);
                if sum.is_nan() {
                    Err(Problem::new("one script's score is infinite and another's is minus infinite, so they cannot be added"))
                } else {
                    Ok(sum)
                }
            })?);
        }
        Ok(sum)
    }

    fn plan(&mut self) -> Decided<()> {
        self.announce_run(HookId::Plan)
    }

    fn feed_rank(&mut self, task: TaskId) -> Decided<f64> {
        self.owners.scheduler.of(HookId::FeedRank)[0].ask(&mut self.cx, About::Task(task))
    }

    fn selection(&self) -> Selection {
        self.dependence.selection
    }

    fn kind(&mut self, task: TaskId, for_score: bool) -> Kind {
        self.kind_of(task, for_score)
    }

    fn note_changes(&mut self) -> bool {
        self.pass_on_changes()
    }

    fn validate(&mut self, id: WorkunitId) -> Decided<Verdict> {
        let workload = self.world().workunits[id].workload;
        let bound = self.owners.validators(workload).next().expect("a workload has a validator");
        bound.call(&mut self.cx, About::Workunit(id), |_, value, cx| {
            match VerdictWord::from_value(value).into() {
                Verdict::Canonical(task) if cx.host.task(task.into())?.workunit != id => {
                    Err(Problem::new("the canonical task belongs to another workunit"))
                }
                Verdict::Canonical(task) if cx.host.task(task.into())?.state == TaskState::Invalid => {
                    Err(Problem::new("the canonical task has been rejected")
                        .hint("choose one of `workunit.results`"))
                }
                verdict => Ok(verdict),
            }
        })
    }

    fn outcome(&mut self, worker: WorkerId, task: TaskId) -> Decided<Outcome> {
        let (hooks, cx) = self.client_hooks(HookId::Outcome, worker);
        let mut offset = 0.0;
        for bound in hooks {
            match bound.call(cx, About::Pair(worker, task), |_, value, cx| read_outcome(value, cx))? {
                Outcome::Correct(more) => offset += more,
                failure => return Ok(failure),
            }
        }
        Ok(Outcome::Correct(offset))
    }

    fn delay(&mut self, worker: WorkerId, task: TaskId) -> Decided<f64> {
        let (hooks, cx) = self.client_hooks(HookId::Delay, worker);
        hooks.iter().try_fold(0.0, |sum, bound| Ok(sum + bound.ask::<f64>(cx, About::Pair(worker, task))?))
    }

    fn report_after(&mut self, worker: WorkerId, task: TaskId) -> Decided<Time> {
        let ([bound, ..], cx) = self.client_hooks(HookId::ReportAfter, worker) else {
            return Ok(Time::ZERO);
        };
        bound.call(cx, About::Pair(worker, task), |_, value, _| duration(f64::from_value(value).max(0.0)))
    }

    fn next_state(&mut self, worker: WorkerId, layer: usize) -> Decided<Period> {
        let (hooks, cx) = self.client_hooks(HookId::NextState, worker);
        cx.host.share = 1.0;
        hooks[layer].call(cx, About::Layer(worker, layer), |_, value, cx| {
            let (activity, length) = PeriodWord::from_value(value).parts();
            Ok(Period { activity, share: cx.host.share, until: cx.host.world.now() + length })
        })
    }

    fn request(&mut self, worker: WorkerId) -> Decided<Option<Request>> {
        let ([bound, ..], cx) = self.client_hooks(HookId::Request, worker) else {
            return Ok(None);
        };
        bound.call(cx, About::Worker(worker), |ty, value, _| {
            Ok(Some(match ty {
                Type::Int => Request::new(Amount::Tasks(amount(i64::from_value(value).max(0))?), None),
                _ => RequestWord::from_value(value).into(),
            }))
        })
    }

    fn retry_after(&mut self, worker: WorkerId) -> Decided<Option<Time>> {
        let ([bound, ..], cx) = self.client_hooks(HookId::RetryAfter, worker) else { return Ok(None) };
        bound.call(cx, About::Worker(worker), |_, value, _| match duration(f64::from_value(value))? {
            Time::ZERO => {
                Err(Problem::new("`retry_after` returned a delay of zero, so the worker would ask for ever"))
            }
            delay => Ok(Some(delay)),
        })
    }

    fn pick(&mut self, worker: WorkerId) -> Decided<Choice> {
        let ([bound, ..], cx) = self.client_hooks(HookId::Pick, worker) else { return Ok(Choice::Usual) };
        bound.call(cx, About::Worker(worker), |ty, value, cx| picked("pick", ty, &value, worker, cx))
    }

    fn pick_instead(&mut self, worker: WorkerId, blocked: TaskId) -> Decided<Choice> {
        let ([bound, ..], cx) = self.client_hooks(HookId::PickInstead, worker) else {
            return Ok(Choice::Usual);
        };
        bound.call(cx, About::Pair(worker, blocked), |ty, value, cx| {
            picked("pick_instead", ty, &value, worker, cx)
        })
    }

    #[inline(always)]
    fn prefetch_worker(&self, worker: WorkerId) {
        let host = &self.cx.host;
        let streams = self.group_streams[self.world().workers[worker].group as usize];
        prefetch_ends(&host.streams[streams.of(worker.0)..streams.of(worker.0 + 1)]);
        host.state.prefetch(Type::Worker, worker.0 as usize);
        host.state.prefetch(Type::Record, host.world.workers.record_index(worker, 0));
        host.messages.prefetch(worker);
    }

    fn prefetch_workunit(&self, workunit: WorkunitId) {
        self.cx.host.state.prefetch(Type::Workunit, workunit.slot());
    }

    fn heard(&self) -> Heard {
        let kinds = [
            HookId::OnCreate,
            HookId::OnRequest,
            HookId::OnSend,
            HookId::OnResult,
            HookId::OnVerdict,
            HookId::OnState,
            HookId::OnReply,
            HookId::FeedRank,
        ];
        let [created, request, sent, result, judged, state, reply, feed_rank] =
            kinds.map(|hook_id| self.defined[hook_id as usize]);
        Heard { created, request, sent, result, judged, state, reply, feed_rank }
    }

    fn has_usual_requests(&self) -> bool {
        !self.defined[HookId::Request as usize]
    }

    fn takes_first_task(&self) -> bool {
        [HookId::Accept, HookId::Score, HookId::Plan, HookId::FeedRank]
            .iter()
            .all(|&hook_id| !self.defined[hook_id as usize])
    }

    fn hear(&mut self, notice: Notice) -> Decided<()> {
        match notice {
            Notice::Start => {
                let future = self.rehearsal.take().map(|rehearsal| rehearsal.play(&self.world().spec));
                self.cx.host.forecasts.future = future.transpose()?;
                self.announce_run(HookId::OnStart)
            }
            Notice::End => {
                self.note_idle_scores();
                self.announce_run(HookId::OnEnd)
            }
            Notice::State(worker) => {
                let group = &self.owners.groups[self.cx.host.world.workers[worker].group as usize];
                let mut hooks =
                    self.owners.scheduler.of(HookId::OnState).iter().chain(group.of(HookId::OnState));
                hooks.try_for_each(|bound| bound.tell(&mut self.cx, About::Worker(worker)))
            }
            Notice::Reply(worker) => {
                let (hooks, cx) = self.client_hooks(HookId::OnReply, worker);
                hooks.iter().try_for_each(|bound| bound.tell(cx, About::Worker(worker)))
            }
            Notice::Timer(timer) => self.ring(timer),
            Notice::Sent(task) => self.announce_task(HookId::OnSend, task),
            Notice::Result(task) => self.announce_task(HookId::OnResult, task),
            Notice::Judged(task) => self.announce_task(HookId::OnVerdict, task),
            Notice::Done(id) => self.announce_workunit(HookId::OnDone, id),
            Notice::Failed(id) => self.announce_workunit(HookId::OnFailed, id),
            Notice::Created(id) => self.announce_workunit(HookId::OnCreate, id),
            Notice::Batch(id) => {
                self.announce_work(HookId::OnBatch, self.world().batches[id].workload, About::Batch(id))
            }
        }
    }

    fn replay(&mut self, play: impl FnOnce(&mut Self) -> Decided<()>) -> Decided<()> {
        run_scope::with_earlier_answers(|| engine::silently(|| self.reload().and_then(|()| play(self))))
    }

    fn take_metrics(&mut self) -> IndexMap<String, CustomMetric> {
        std::mem::take(&mut self.cx.host.metrics.values)
    }
}

/// The task that a hook chose, which must be in the worker's queue.
fn picked(hook: &str, ty: Type, value: &Value, worker: WorkerId, cx: &Cx) -> Decided<Choice> {
    if ty == Type::Unit {
        return Ok(Choice::Nothing);
    }
    let id = TaskId::from_bits(value.word());
    let task = cx.host.task(id.into())?;
    if task.worker == Some(worker) && task.whereabouts == Whereabouts::Queued {
        Ok(Choice::Task(id))
    } else {
        Err(Problem::new(format!("`{hook}` returned task {}, which is not in `worker.queue`", id.number())))
    }
}
