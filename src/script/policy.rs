//! Answers the model's questions by calling hooks, and combines the answers of several scripts.

use indexmap::IndexMap;

use super::code::Cx;
use super::hooks::Kind;
use super::host::{OUTCOME_NAMES, Stage, amount, duration};
use super::scripts::{Bound, Scripts};
use super::value::{Native, PeriodWord, RequestWord, Symbol, Type, Value, VerdictWord};
use crate::diagnostic::Problem;
use crate::kernel::Time;
use crate::model::*;

/// What a hook is called about.
#[derive(Clone, Copy)]
enum Subject {
    Run,
    Timer(Symbol),
    Worker(WorkerId),
    Pair(WorkerId, TaskId),
    Task(TaskId),
    Workunit(WorkunitId),
    Batch(BatchId),
}

impl Bound {
    /// Calls the hook and has `read` make sense of its result.
    #[inline(always)]
    fn call<T>(
        &self,
        cx: &mut Cx,
        world: &mut Box<World>,
        stage: Stage,
        subject: Subject,
        read: impl FnOnce(Type, Value, &Cx) -> Result<T, Problem>,
    ) -> Decided<T> {
        world.attribute(|| format!("{}.{}", self.hook.script().name, self.hook.spec.name));
        let (args, worker) = match subject {
            Subject::Run => ([0, 0], 0),
            Subject::Timer(name) => ([name.0, 0], 0),
            Subject::Worker(worker) => ([worker.0.into(), 0], worker.0),
            Subject::Pair(worker, task) => ([worker.0.into(), task.bits()], worker.0),
            Subject::Task(task) => ([task.bits(), 0], 0),
            Subject::Batch(batch) => ([batch.bits(), 0], 0),
            Subject::Workunit(workunit) => ([workunit.bits(), 0], 0),
        };
        let host = &mut *cx.host;
        (host.stage, host.attachment) = (stage, self.attachment);
        host.stream = self.stream.wrapping_add(if self.stream_per_worker { worker as usize } else { 0 });
        std::mem::swap(world, &mut host.world);
        let result = self.hook.call_with(cx, &args, read);
        std::mem::swap(world, &mut cx.host.world);
        result.map_err(|problem| self.explain(problem, world, subject))
    }

    #[inline(always)]
    fn ask<T: Native>(&self, cx: &mut Cx, world: &mut Box<World>, subject: Subject) -> Decided<T> {
        self.call(cx, world, Stage::Answering, subject, |_, value, _| Ok(T::from_value(value)))
    }

    fn tell(&self, cx: &mut Cx, world: &mut Box<World>, stage: Stage, subject: Subject) -> Decided<()> {
        self.call(cx, world, stage, subject, |_, _, _| Ok(()))
    }

    #[cold]
    fn explain(&self, problem: Problem, world: &World, subject: Subject) -> Problem {
        let worker = |id: WorkerId| {
            format!("worker {} of `{}`", id.0, world.spec.workers[world.membership(id).0].name)
        };
        let task = |id: TaskId| match world.tasks[id].worker {
            Some(id_of_worker) => format!("task {} on {}", id.number(), worker(id_of_worker)),
            None => format!("task {}", id.number()),
        };
        let about = match subject {
            Subject::Run | Subject::Timer(_) => String::new(),
            Subject::Worker(id) => format!(", for {}", worker(id)),
            Subject::Pair(id, task) => format!(", for task {} and {}", task.number(), worker(id)),
            Subject::Task(id) => format!(", for {}", task(id)),
            Subject::Batch(id) => format!(", for batch {}", id.number()),
            Subject::Workunit(id) => format!(", for workunit {}", id.number()),
        };
        let context = format!("in `{}`{about}, at time {}", self.hook.spec.name, world.now());
        problem.or_at(self.hook.span().clone()).label(context)
    }
}

impl Scripts {
    #[inline(always)]
    fn client_hooks(&mut self, kind: Kind, world: &World, worker: WorkerId) -> (&[Bound], &mut Cx) {
        let defined = self.defined[kind as usize];
        (
            if defined { self.owners.groups[world.workers[worker].group as usize].of(kind) } else { &[] },
            &mut self.cx,
        )
    }

    #[inline(always)]
    fn all_agree(&mut self, kind: Kind, world: &mut Box<World>, subject: Subject) -> Decided<bool> {
        for bound in self.owners.scheduler.of(kind) {
            if !bound.ask::<bool>(&mut self.cx, world, subject)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A task is news to the scheduler, to its own workload and to its own worker's group, in that order.
    fn announce_task(&mut self, kind: Kind, world: &mut Box<World>, id: TaskId) -> Decided<()> {
        let task = &world.tasks[id];
        let workload = &self.owners.workloads[world.workunits[task.workunit].workload];
        let group = task.worker.map(|worker| &self.owners.groups[world.workers[worker].group as usize]);
        let mut hooks =
            [&self.owners.scheduler, workload].into_iter().chain(group).flat_map(|owned| owned.of(kind));
        hooks.try_for_each(|bound| bound.tell(&mut self.cx, world, Stage::Acting, Subject::Task(id)))
    }

    fn announce_work(
        &mut self,
        kind: Kind,
        world: &mut Box<World>,
        workload: usize,
        subject: Subject,
    ) -> Decided<()> {
        let mut hooks = self.owners.scheduler.of(kind).iter().chain(self.owners.workloads[workload].of(kind));
        hooks.try_for_each(|bound| bound.tell(&mut self.cx, world, Stage::Acting, subject))
    }

    fn announce_workunit(&mut self, kind: Kind, world: &mut Box<World>, id: WorkunitId) -> Decided<()> {
        self.announce_work(kind, world, world.workunits[id].workload, Subject::Workunit(id))
    }

    fn announce_run(&mut self, kind: Kind, world: &mut Box<World>, stage: Stage) -> Decided<()> {
        let mut hooks = self.owners.all().flat_map(|owned| owned.of(kind));
        hooks.try_for_each(|bound| bound.tell(&mut self.cx, world, stage, Subject::Run))
    }

    fn ring(&mut self, world: &mut Box<World>, timer: u64) -> Decided<()> {
        let (attachment, name) = self.cx.host.timers.take(timer);
        let hooks = self.owners.all().flat_map(|owned| owned.of(Kind::OnTimer));
        let mut own = hooks.filter(|bound| bound.attachment == attachment);
        own.try_for_each(|bound| bound.tell(&mut self.cx, world, Stage::Acting, Subject::Timer(name)))
    }
}

#[inline(always)]
fn read_outcome(_: Type, value: Value, cx: &Cx) -> Result<Outcome, Problem> {
    const SHORTHANDS: [Outcome; OUTCOME_NAMES.len()] =
        [Outcome::Correct(0.0), Outcome::Wrong(f64::NAN), Outcome::Error(1.0), Outcome::Lost];
    if let Value::Outcome(outcome) = value {
        return Ok(outcome);
    }
    SHORTHANDS.get(value.word() as usize).copied().ok_or_else(|| {
        let name = cx.host.symbols.text(Symbol(value.word()));
        Problem::new(format!("unknown outcome `{name}`")).suggest(name, OUTCOME_NAMES)
    })
}

impl Policy for Scripts {
    fn traits(&self, group: usize) -> GroupTraits {
        GroupTraits {
            layers: self.owners.groups[group].of(Kind::NextState).len(),
            pushed: self.pushed[group],
        }
    }

    #[inline]
    fn admit(&mut self, world: &mut Box<World>, worker: WorkerId) -> Decided<bool> {
        self.all_agree(Kind::Admit, world, Subject::Worker(worker))
    }

    #[inline]
    fn allowance(&mut self, world: &mut Box<World>, worker: WorkerId) -> Decided<u32> {
        let mut least = u32::MAX;
        for bound in self.owners.scheduler.of(Kind::Allowance) {
            // A quota less what is used may well be below zero.
            least =
                least.min(amount(bound.ask::<i64>(&mut self.cx, world, Subject::Worker(worker))?.max(0))?);
            if least == 0 {
                break;
            }
        }
        Ok(least)
    }

    #[inline]
    fn accept(&mut self, world: &mut Box<World>, worker: WorkerId, task: TaskId) -> Decided<bool> {
        self.all_agree(Kind::Accept, world, Subject::Pair(worker, task))
    }

    #[inline]
    fn score(&mut self, world: &mut Box<World>, worker: WorkerId, task: TaskId) -> Decided<Option<f64>> {
        let mut sum = None;
        for bound in self.owners.scheduler.of(Kind::Score) {
            sum = Some(bound.call(
                &mut self.cx,
                world,
                Stage::Answering,
                Subject::Pair(worker, task),
                |_, value, _| {
                    let sum = sum.unwrap_or(0.0) + f64::from_value(value);
                    if sum.is_nan() {
                        Err(Problem::new("infinite scores of both signs have no sum"))
                    } else {
                        Ok(sum)
                    }
                },
            )?);
        }
        Ok(sum)
    }

    fn plan(&mut self, world: &mut Box<World>) -> Decided<()> {
        self.announce_run(Kind::Plan, world, Stage::Acting)
    }

    #[inline]
    fn validate(&mut self, world: &mut Box<World>, id: WorkunitId) -> Decided<Verdict> {
        let bound = &self.owners.workloads[world.workunits[id].workload].of(Kind::Validate)[0];
        bound.call(&mut self.cx, world, Stage::Acting, Subject::Workunit(id), |_, value, cx| {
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

    #[inline]
    fn outcome(&mut self, world: &mut Box<World>, worker: WorkerId, task: TaskId) -> Decided<Outcome> {
        let (hooks, cx) = self.client_hooks(Kind::Outcome, world, worker);
        let mut offset = 0.0;
        for bound in hooks {
            match bound.call(cx, world, Stage::Answering, Subject::Pair(worker, task), read_outcome)? {
                Outcome::Correct(more) => offset += more,
                failure => return Ok(failure),
            }
        }
        Ok(Outcome::Correct(offset))
    }

    #[inline]
    fn delay(&mut self, world: &mut Box<World>, worker: WorkerId, task: TaskId) -> Decided<f64> {
        let (hooks, cx) = self.client_hooks(Kind::Delay, world, worker);
        hooks
            .iter()
            .try_fold(0.0, |sum, bound| Ok(sum + bound.ask::<f64>(cx, world, Subject::Pair(worker, task))?))
    }

    #[inline]
    fn report_after(&mut self, world: &mut Box<World>, worker: WorkerId, task: TaskId) -> Decided<Time> {
        let ([bound, ..], cx) = self.client_hooks(Kind::ReportAfter, world, worker) else {
            return Ok(Time::ZERO);
        };
        bound.call(cx, world, Stage::Answering, Subject::Pair(worker, task), |_, value, _| {
            duration(f64::from_value(value).max(0.0))
        })
    }

    #[inline]
    fn next_state(&mut self, world: &mut Box<World>, worker: WorkerId, layer: usize) -> Decided<Period> {
        let (hooks, cx) = self.client_hooks(Kind::NextState, world, worker);
        cx.host.share = 1.0;
        hooks[layer].call(cx, world, Stage::Layer(worker, layer), Subject::Worker(worker), |_, value, cx| {
            let (activity, length) = PeriodWord::from_value(value).parts();
            Ok(Period { activity, share: cx.host.share, until: cx.host.world.now() + length })
        })
    }

    #[inline]
    fn request(&mut self, world: &mut Box<World>, worker: WorkerId) -> Decided<Request> {
        let ([bound, ..], cx) = self.client_hooks(Kind::Request, world, worker) else {
            return Ok(Request::USUAL);
        };
        bound.call(cx, world, Stage::Answering, Subject::Worker(worker), |ty, value, _| {
            Ok(match ty {
                Type::Int => {
                    Request { amount: Amount::Tasks(amount(i64::from_value(value).max(0))?), workload: None }
                }
                _ => RequestWord::from_value(value).into(),
            })
        })
    }

    #[inline]
    fn retry_after(&mut self, world: &mut Box<World>, worker: WorkerId) -> Decided<Option<Time>> {
        let ([bound, ..], cx) = self.client_hooks(Kind::RetryAfter, world, worker) else { return Ok(None) };
        bound.call(cx, world, Stage::Answering, Subject::Worker(worker), |_, value, _| {
            match duration(f64::from_value(value))? {
                Time::ZERO => {
                    Err(Problem::new("`retry_after` returned no delay, so the worker would ask for ever"))
                }
                delay => Ok(Some(delay)),
            }
        })
    }

    #[inline]
    fn pick(&mut self, world: &mut Box<World>, worker: WorkerId) -> Decided<Option<TaskId>> {
        let ([bound, ..], cx) = self.client_hooks(Kind::Pick, world, worker) else { return Ok(None) };
        bound.call(cx, world, Stage::Answering, Subject::Worker(worker), |_, value, cx| {
            let id = TaskId::from_bits(value.word());
            let task = cx.host.task(id.into())?;
            if task.worker == Some(worker) && task.place == Place::Queued {
                Ok(Some(id))
            } else {
                Err(Problem::new(format!(
                    "`pick` returned task {}, which is not in `worker.queue`",
                    id.number()
                )))
            }
        })
    }

    #[inline]
    fn preview(&self, group: usize, worker: WorkerId) {
        for kind in [Kind::NextState, Kind::Outcome] {
            if let Some(bound) = self.owners.groups[group].of(kind).first() {
                prefetch(&self.cx.host.streams[bound.stream.wrapping_add(worker.0 as usize)]);
            }
        }
    }

    fn heard(&self) -> Heard {
        let kinds = [Kind::OnCreate, Kind::OnRequest, Kind::OnSend, Kind::OnResult, Kind::OnVerdict];
        let [created, request, sent, result, judged] = kinds.map(|kind| self.defined[kind as usize]);
        Heard { created, request, sent, result, judged }
    }

    fn notify(&mut self, world: &mut Box<World>, notice: Notice) -> Decided<()> {
        match notice {
            Notice::Start => {
                let future = self.rehearsal.take().map(|rehearsal| rehearsal.play(&world.spec));
                self.cx.host.forecasts.future = future.transpose()?;
                self.announce_run(Kind::OnStart, world, Stage::Starting)
            }
            Notice::End => self.announce_run(Kind::OnEnd, world, Stage::Ending),
            Notice::Timer(timer) => self.ring(world, timer),
            Notice::Sent(task) => self.announce_task(Kind::OnSend, world, task),
            Notice::Result(task) => self.announce_task(Kind::OnResult, world, task),
            Notice::Judged(task) => self.announce_task(Kind::OnVerdict, world, task),
            Notice::Done(id) => self.announce_workunit(Kind::OnDone, world, id),
            Notice::Failed(id) => self.announce_workunit(Kind::OnFailed, world, id),
            Notice::Created(id) => self.announce_workunit(Kind::OnCreate, world, id),
            Notice::Batch(id) => {
                self.announce_work(Kind::OnBatch, world, world.batches[id].workload, Subject::Batch(id))
            }
            Notice::Request(id) => {
                let mut hooks = self.owners.scheduler.of(Kind::OnRequest).iter();
                hooks
                    .try_for_each(|bound| bound.tell(&mut self.cx, world, Stage::Acting, Subject::Worker(id)))
            }
        }
    }

    fn take_metrics(&mut self) -> IndexMap<String, CustomMetric> {
        std::mem::take(&mut self.cx.host.metrics.values)
    }
}
