use super::handles;
use super::tasks::answered;
use crate::kernel::Time;
use crate::model::{ClassId, MAX_TASKS_PER_WORKUNIT, Settings, Status, WorkunitId};
use crate::script::code::Fault;
use crate::script::host::{Host, amount, duration, not_a};
use crate::script::table::Table;
use crate::script::value::{Native, Symbol, TaskRef, WorkunitRef};

pub fn declare(t: &mut Table) {
    t.getter("id", "Its number, from 0 in order of creation.", |_: &mut Host, w: WorkunitRef| {
        Ok(i64::from(WorkunitId::from(w).number()))
    });
    t.getter(
        "exists",
        "False once it is finished and its last task has ended.",
        |h: &mut Host, w: WorkunitRef| Ok(h.world.workunits.get(w.into()).is_some()),
    );
    t.getter("workload", "The name of its workload.", |h: &mut Host, w: WorkunitRef| {
        Ok(h.names.workloads[h.workunit(w)?.workload])
    });
    t.getter("created", "When it was created.", |h: &mut Host, w: WorkunitRef| {
        Ok(h.workunit(w)?.created.seconds())
    });
    t.getter("link", "Its place in its chain, from 0.", |h: &mut Host, w: WorkunitRef| {
        Ok(i64::from(h.workunit(w)?.link))
    });
    t.getter("open", "Whether it is neither done nor failed.", |h: &mut Host, w: WorkunitRef| {
        Ok(h.workunit(w)?.status == Status::Open)
    });
    t.getter("tasks", "All of its tasks, oldest first.", |h: &mut Host, w: WorkunitRef| {
        Ok(handles::<_, TaskRef>(h.workunit(w)?.tasks.iter().copied()))
    });
    t.getter("results", "Its tasks that have answered, oldest first.", |h: &mut Host, w: WorkunitRef| {
        h.workunit(w)?;
        Ok(handles::<_, TaskRef>(h.world.answers(w.into())))
    });
    t.getter("returned", "How many have answered.", |h: &mut Host, w: WorkunitRef| {
        Ok(i64::from(h.workunit(w)?.returned))
    });
    t.getter("outstanding", "How many are unsent or in progress.", |h: &mut Host, w: WorkunitRef| {
        Ok(i64::from(h.workunit(w)?.outstanding))
    });
    t.method(
        "agreeing(task)",
        "How many answers match this one, itself included.",
        |h: &mut Host, w: WorkunitRef, task: TaskRef| {
            if answered(h, task)?.workunit != w.into() {
                return Err(Fault::new("the task belongs to another workunit"));
            }
            Ok(h.world.answers(w.into()).filter(|&other| h.world.distance(task.into(), other) == 0.0).count()
                as i64)
        },
    );
    settings(t);

    t.function(
        "submit(workload)",
        "Makes a workunit, whose settings can be changed at once.",
        |h: &mut Host, name: Symbol| {
            let workload = h.workload(name)?;
            h.act("submit")?.submit(workload).map(WorkunitRef::from)
        },
    );
    t.method(
        "follow()",
        "Makes the next link of its chain, with the same settings.",
        |h: &mut Host, w: WorkunitRef| {
            h.workunit(w)?;
            h.act("follow")?.follow(w.into()).map(WorkunitRef::from)
        },
    );
    t.method(
        "add_tasks(count)",
        "Adds copies, if it is open.",
        |h: &mut Host, w: WorkunitRef, count: i64| {
            h.workunit(w)?;
            h.act("add_tasks")?.add_tasks(w.into(), amount(count)?)
        },
    );
    t.method(
        "abort()",
        "Makes it fail, if it is open. Tasks already sent run on.",
        |h: &mut Host, w: WorkunitRef| {
            h.workunit(w)?;
            h.act("abort").map(|world| world.fail(w.into()))
        },
    );
}

fn settings(t: &mut Table) {
    t.getter("size", "Its true size in FLOP.", |h: &mut Host, w: WorkunitRef| {
        Ok(h.workunit(w)?.settings.size)
    })
    .truth();
    setter(t, "size", "For tasks not yet started. The estimate stays as it is.", |_, to, flop| {
        size(flop).map(|flop| to.size = flop)
    });
    t.getter("estimate", "Its estimated size in FLOP.", |h: &mut Host, w: WorkunitRef| {
        Ok(h.workunit(w)?.settings.estimate)
    });
    setter(t, "estimate", "What schedulers see from now on.", |_, to, flop| {
        size(flop).map(|flop| to.estimate = flop)
    });
    t.getter(
        "deadline",
        "The seconds that each task has from its sending, or infinity.",
        |h: &mut Host, w: WorkunitRef| Ok(h.workunit(w)?.settings.deadline.seconds()),
    );
    setter(t, "deadline", "For tasks not yet sent.", |_, to, seconds: f64| {
        to.deadline = Some(duration(seconds)?)
            .filter(|&time| time > Time::ZERO)
            .ok_or_else(|| not_a("deadline", seconds))?;
        Ok(())
    });
    t.getter("quorum", "How many answers its validator should wait for.", |h: &mut Host, w: WorkunitRef| {
        Ok(i64::from(h.workunit(w)?.settings.quorum))
    });
    setter(t, "quorum", "It gets at least as many tasks.", |_, to, count| {
        copies(count).map(|count| to.quorum = count)
    });
    t.getter("replicas", "How many tasks it starts with.", |h: &mut Host, w: WorkunitRef| {
        Ok(i64::from(h.workunit(w)?.first_tasks()))
    });
    setter(t, "replicas", "Lowering it removes no task.", |_, to, count| {
        copies(count).map(|count| to.replicas = count)
    });
    t.getter("priority", "Higher is sent first.", |h: &mut Host, w: WorkunitRef| {
        Ok(i64::from(h.workunit(w)?.settings.priority))
    });
    setter(t, "priority", "Moves its unsent tasks in the queue.", |_, to, priority: i64| {
        to.priority = priority.try_into().map_err(|_| not_a("priority", priority as f64))?;
        Ok(())
    });
    t.getter(
        "class",
        "The class of worker that it is bound to, or `\"\"`.",
        |h: &mut Host, w: WorkunitRef| {
            Ok(h.workunit(w)?.settings.class.map_or(h.names.none, |class| h.names.classes[class.0 as usize]))
        },
    );
    setter(
        t,
        "class",
        "Only workers of that class get its tasks; `\"\"` frees it.",
        |h, to, name: Symbol| {
            let class =
                (name != h.names.none).then(|| h.find("class", &h.names.classes, name)).transpose()?;
            to.class = class.map(|class| ClassId(class as u32));
            Ok(())
        },
    );
}

fn setter<T: Native>(
    t: &mut Table,
    name: &'static str,
    doc: &'static str,
    change: impl Fn(&Host, &mut Settings, T) -> Result<(), Fault> + Copy + 'static,
) {
    t.setter(name, doc, move |h: &mut Host, w: WorkunitRef, value: T| {
        let mut settings = h.workunit(w)?.settings;
        change(h, &mut settings, value)?;
        h.act(name).map(|world| world.configure(w.into(), settings))
    });
}

fn size(flop: f64) -> Result<f64, Fault> {
    if flop.is_finite() && flop >= 0.0 { Ok(flop) } else { Err(not_a("size", flop)) }
}

fn copies(count: i64) -> Result<u32, Fault> {
    let allowed = u32::try_from(count).ok().filter(|count| (1..=MAX_TASKS_PER_WORKUNIT).contains(count));
    allowed.ok_or_else(|| {
        not_a("number of tasks", count as f64).hint(format!("it must be from 1 to {MAX_TASKS_PER_WORKUNIT}"))
    })
}
