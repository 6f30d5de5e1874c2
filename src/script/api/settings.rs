//! A workunit's settings, each with a getter and a setter.

use crate::kernel::Time;
use crate::model::{ClassId, KeptApart, MAX_CORES, MAX_TASKS_PER_WORKUNIT, Settings, Workunit};
use crate::script::host::requirements::Feature;
use crate::script::host::{Host, duration, not_a};
use crate::script::table::loads::{Load, Reader, field};
use crate::script::table::{Entry, Form, Table};
use crate::script::values::fault::Fault;
use crate::script::values::vocabulary::{Naming, Vocabulary};
use crate::script::values::{Native, Symbol, WorkunitRef};

const SET: &str = "Sets it. Tasks that have already used the old value are not affected.";

/// A setting that scripts see as it is stored.
macro_rules! plain {
    ($name:ident) => {
        Plain::new(|of| &mut of.$name, field!(Workunit.settings.$name))
    };
}

pub fn declare(t: &mut Table) {
    number(t, "size", "Its true size in FLOP, on each of its cores.", plain!(size)).truth();
    number(
        t,
        "estimate",
        "The size that schedulers see. Setting `size` leaves it as it is.",
        plain!(estimate),
    );
    number(t, "tolerance", "Answers this close to each other match.", plain!(tolerance));
    plain(
        t,
        "deadline",
        "The seconds that each task has from its sending, or infinity.",
        plain!(deadline),
        deadline,
    );
    time(
        t,
        "time_limit",
        "After computing this long, a task answers for the work that it has done.",
        Time::TICK,
        plain!(time_limit),
    );
    time(
        t,
        "requested",
        "After computing this long, a task is killed and the workunit fails.",
        Time::TICK,
        plain!(requested),
    );
    time(t, "overhead", "Seconds added to each task's run time.", Time::ZERO, plain!(overhead));
    plain(
        t,
        "checkpoint",
        "The seconds of computing between checkpoints. With 0 an interruption loses nothing, and with `forever()` everything.",
        plain!(checkpoint),
        |h, workload, seconds: f64| {
            let takes_time = h.world.spec.workloads[workload].checkpoint_cost > Time::ZERO;
            time_from("checkpoint", if takes_time { Time::TICK } else { Time::ZERO }, seconds)
        },
    );
    t.getter("checkpoint_cost", "The seconds that each checkpoint takes.", |h: &mut Host, w: WorkunitRef| {
        Ok(h.world.spec.workloads[h.workunit(w)?.workload].checkpoint_cost.seconds())
    });
    t.getter("restart_cost", "The seconds that a task takes to resume.", |h: &mut Host, w: WorkunitRef| {
        Ok(h.world.spec.workloads[h.workunit(w)?.workload].restart_cost.seconds())
    });
    whole(t, "cores", "The cores that each task takes.", MAX_CORES, plain!(cores));
    whole(
        t,
        "quorum",
        "How many answers its validator should wait for. It gets at least as many tasks.",
        MAX_TASKS_PER_WORKUNIT,
        plain!(quorum),
    );
    whole(
        t,
        "replicas",
        "How many tasks it keeps. Lowering it removes none.",
        MAX_TASKS_PER_WORKUNIT,
        plain!(replicas),
    );
    limit(t, "max_errors", "It fails with more errors than this.", plain!(max_errors));
    limit(t, "max_successes", "It fails with more answers than this and no verdict.", plain!(max_successes));
    limit(t, "max_total", "It fails when it needs more tasks than this.", plain!(max_total));
    plain(
        t,
        "awaits_late_answers",
        "If set, passing `max_errors` or `max_total` fails it only once the tasks on workers can no longer make a quorum.",
        plain!(awaits_late_answers),
        |_, _, awaits: bool| Ok(awaits),
    );
    t.getter(
        "out_of_tasks",
        "Whether it has passed one of them, and so gets no more tasks.",
        |h: &mut Host, w: WorkunitRef| Ok(h.workunit(w)?.out_of_tasks.is_some()),
    );
    setting(
        t,
        "kept_apart",
        "Who gets at most one of its tasks: `\"owners\"`, `\"workers\"` or `\"nothing\"`. The default, `\"replicas\"`, is owners if it is replicated.",
        |of| &mut of.kept_apart,
        |h, apart| h.names.kept_apart[apart as usize],
        |h, _, name: Symbol| Ok(KeptApart::ALL[h.find("value of `kept_apart`", &h.names.kept_apart, name)?]),
    );
    plain(t, "priority", "Higher is sent first.", plain!(priority), |_, _, priority: f64| {
        if priority.is_nan() { Err(not_a("priority", priority)) } else { Ok(priority) }
    });
    setting(
        t,
        "class",
        "The only class of worker that gets its tasks, or `\"\"` for any.",
        |of| &mut of.class,
        |h, class| class.map_or(h.names.none, |class| h.names.classes[class.0 as usize]),
        |h, _, name: Symbol| (name != h.names.none).then(|| Ok(ClassId(h.class(name)? as u32))).transpose(),
    )
    .gives(Vocabulary::Class);
    t.entry_mut(Form::Set, "class").names(Naming::Takes(Vocabulary::Class));
}

pub(super) fn deadline(h: &mut Host, workload: usize, seconds: f64) -> Result<Time, Fault> {
    let deadline = time_from("deadline", Time::TICK, seconds)?;
    if deadline != Time::NEVER {
        h.requirements.supply(Feature::Deadline, workload);
    }
    Ok(deadline)
}

/// Selects a field of the settings. Each closure is a type of its own, so the compiler can read that field
/// without copying the rest.
trait Field<V>: Fn(&mut Settings) -> &mut V + Copy + 'static {}
impl<V, F: Fn(&mut Settings) -> &mut V + Copy + 'static> Field<V> for F {}

/// The ways to write a setting and to read it.
struct Plain<F, R>(F, Load<R>);

impl<F, R> Plain<F, R> {
    fn new<V>(field: F, load: Load<R>) -> Self
    where
        F: Field<V>,
    {
        Plain(field, load)
    }
}

/// Scripts see the field's `V` as a `T`. `check` is also told the workunit's workload.
fn setter<T: Native, V: Copy>(
    t: &mut Table,
    name: &'static str,
    field: impl Field<V>,
    check: impl Fn(&mut Host, usize, T) -> Result<V, Fault> + Copy + 'static,
) {
    t.setter(name, SET, move |h: &mut Host, w: WorkunitRef, value: T| {
        let workload = h.workunit(w)?.workload;
        let value = check(h, workload, value)?;
        h.act(name).map(|world| world.configure(w.into(), |settings| *field(settings) = value))
    })
    .acts();
}

/// Returns the getter.
fn plain<'t, T: Native, V: Copy>(
    t: &'t mut Table,
    name: &'static str,
    doc: &'static str,
    Plain(field, load): Plain<impl Field<V>, impl Reader<WorkunitRef, T>>,
    check: impl Fn(&mut Host, usize, T) -> Result<V, Fault> + Copy + 'static,
) -> &'t mut Entry {
    setter(t, name, field, check);
    t.field(name, doc, load)
}

/// The same for one that must be converted to be shown.
fn setting<'t, T: Native, V: Copy>(
    t: &'t mut Table,
    name: &'static str,
    doc: &'static str,
    field: impl Field<V>,
    show: impl Fn(&Host, V) -> T + Copy + 'static,
    check: impl Fn(&mut Host, usize, T) -> Result<V, Fault> + Copy + 'static,
) -> &'t mut Entry {
    setter(t, name, field, check);
    t.getter(name, doc, move |h: &mut Host, w: WorkunitRef| {
        Ok(show(h, *field(&mut { h.workunit(w)?.settings })))
    })
}

fn number<'t>(
    t: &'t mut Table,
    name: &'static str,
    doc: &'static str,
    field: Plain<impl Field<f64>, impl Reader<WorkunitRef, f64>>,
) -> &'t mut Entry {
    let check = move |_: &mut Host, _, value: f64| {
        if value.is_finite() && value >= 0.0 { Ok(value) } else { Err(not_a(name, value)) }
    };
    plain(t, name, doc, field, check)
}

fn time(
    t: &mut Table,
    name: &'static str,
    doc: &'static str,
    least: Time,
    field: Plain<impl Field<Time>, impl Reader<WorkunitRef, f64>>,
) {
    let check = move |_: &mut Host, _, seconds: f64| time_from(name, least, seconds);
    plain(t, name, doc, field, check);
}

fn time_from(name: &str, least: Time, seconds: f64) -> Result<Time, Fault> {
    Some(duration(seconds)?).filter(|&time| time >= least).ok_or_else(|| not_a(name, seconds))
}

fn whole(
    t: &mut Table,
    name: &'static str,
    doc: &'static str,
    most: u32,
    field: Plain<impl Field<u32>, impl Reader<WorkunitRef, i64>>,
) {
    let check = move |_: &mut Host, _, count: i64| {
        u32::try_from(count).ok().filter(|count| (1..=most).contains(count)).ok_or_else(|| {
            not_a(&format!("`{name}`"), count as f64).hint(format!("it must be from 1 to {most}"))
        })
    };
    plain(t, name, doc, field, check);
}

/// Declares a limit on a workunit's tasks. A value of 65,535 or more means no limit.
fn limit(
    t: &mut Table,
    name: &'static str,
    doc: &'static str,
    field: Plain<impl Field<u16>, impl Reader<WorkunitRef, i64>>,
) {
    let check = move |_: &mut Host, _, count: i64| {
        count.min(u16::MAX.into()).try_into().map_err(|_| not_a(&format!("`{name}`"), count as f64))
    };
    plain(t, name, doc, field, check);
}
