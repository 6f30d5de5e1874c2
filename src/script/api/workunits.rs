use super::handles;
use super::tasks::answered;
use crate::model::{Failure, Obstacle, Status, Workunit, WorkunitId};
use crate::script::host::tracked::OwnerKey;
use crate::script::host::{Host, amount};
use crate::script::table::loads::{field, name};
use crate::script::table::{Permit, Table};
use crate::script::values::fault::Fault;
use crate::script::values::vocabulary::Vocabulary;
use crate::script::values::{Symbol, TaskRef, Type, WorkerRef, WorkunitRef};

pub fn declare(t: &mut Table) {
    t.getter("id", "Its number, from 0 in order of creation.", |_: &mut Host, w: WorkunitRef| {
        Ok(i64::from(WorkunitId::from(w).number()))
    });
    t.getter(
        "exists",
        "False once it is finished and its last task has ended.",
        |h: &mut Host, w: WorkunitRef| Ok(h.world.workunits.get(w.into()).is_some()),
    );
    t.field("workload", "The name of its workload.", field!(Workunit.workload).then(name!(workloads)))
        .gives(Vocabulary::Workload);
    t.getter("created", "When it was created.", |h: &mut Host, w: WorkunitRef| {
        h.workunit(w).map(|workunit| workunit.created.seconds() - workunit.age_at_start().seconds())
    });
    t.field("link", "Its place in its chain, from 0.", field!(Workunit.link));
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
    t.field("returned", "How many have answered.", field!(Workunit.returned));
    t.field("outstanding", "How many are unsent or in progress.", field!(Workunit.outstanding));
    t.method(
        "agreeing(task)",
        "How many answers match this one, itself included.",
        |h: &mut Host, w: WorkunitRef, task: TaskRef| {
            if answered(h, task)?.workunit != w.into() {
                return Err(Fault::new("the task belongs to another workunit"));
            }
            Ok(h.answers.agreeing(&h.world, task.into()) as i64)
        },
    );
    t.getter("canonical", "The task whose answer was accepted.", |h: &mut Host, w: WorkunitRef| {
        match h.workunit(w)?.status {
            Status::Done(task) => Ok(TaskRef::from(task)),
            _ => Err(Fault::new("the workunit is not done, so it has no canonical task")),
        }
    });
    t.getter(
        "failure",
        "Why it failed, such as `\"max_errors\"`, or `\"\"`.",
        |h: &mut Host, w: WorkunitRef| match h.workunit(w)?.status {
            Status::Failed(failure) => Ok(h.symbols.intern(failure.name())),
            _ => Ok(h.names.none),
        },
    )
    .gives(Vocabulary::Failure);
    t.getter(
        "chain_created",
        "When the first link of its chain was created.",
        |h: &mut Host, w: WorkunitRef| {
            h.workunit(w).map(|it| it.chain_created.seconds() - it.chain_age.seconds())
        },
    );
    t.getter(
        "resumes",
        "Whether it continues from the result of an earlier link of its chain.",
        |h: &mut Host, w: WorkunitRef| Ok(h.workunit(w)?.origin.is_some()),
    );
    t.getter("origin", "The worker that gave that answer.", |h: &mut Host, w: WorkunitRef| {
        h.workunit(w)?.origin.map(WorkerRef::from).ok_or_else(|| {
            Fault::new("no earlier link of the chain is done").hint("test `workunit.resumes` first")
        })
    });
    t.getter(
        "name",
        "Its name in the file that it comes from, or `\"\"`.",
        |h: &mut Host, w: WorkunitRef| {
            h.workunit(w)?;
            Ok(h.symbols.intern(h.world.job_name(&h.world.workunits[w.into()]).unwrap_or("")))
        },
    );
    t.field("waiting_for", "How many of its parents are not done.", field!(Workunit.waiting_for));
    t.getter("children", "The workunits that wait for it.", |h: &mut Host, w: WorkunitRef| {
        Ok(handles::<_, WorkunitRef>(
            h.workunit(w)?.children.iter().copied().filter(|&child| h.world.workunits.get(child).is_some()),
        ))
    });
    t.method(
        "after(parent)",
        "Makes a new workunit wait for the parent's chain, and fail if that does.",
        |h: &mut Host, w: WorkunitRef, parent: WorkunitRef| {
            h.workunit(w).and(h.workunit(parent))?;
            h.act("after")?.add_parent(w.into(), parent.into())
        },
    )
    .acts();
    t.method(
        "retry()",
        "In `on_done` or `on_failed`, makes the same link of its chain again.",
        |h: &mut Host, w: WorkunitRef| next_link(h, w, true),
    )
    .only(Permit::Hooks(&["on_done", "on_failed"]));
    t.method(
        "can_spare(worker)",
        "Whether `send_spare` would allow it.",
        |h: &mut Host, w: WorkunitRef, worker: WorkerRef| {
            spare_obstacle(h, w, worker).map(|obstacle| obstacle.is_none())
        },
    );
    t.method(
        "send_spare(worker)",
        "Sends an extra copy. Its answer counts, but the workunit does not wait for it, and does not replace it if it fails.",
        |h: &mut Host, w: WorkunitRef, worker: WorkerRef| {
            if let Some(obstacle) = spare_obstacle(h, w, worker)? {
                return Err(Fault::new(format!("no spare task can go to worker {}: {obstacle}", worker.0))
                    .hint("ask `can_spare(worker)` first"));
            }
            h.act("send_spare")?.send_spare(w.into(), worker.into()).map(TaskRef::from)
        },
    )
    .acts();

    t.function(
        "submit(workload)",
        "Makes a workunit, whose settings can be changed at once.",
        |h: &mut Host, name: Symbol| {
            let workload = h.workload(name)?;
            h.act("submit")?.submit(workload).map(WorkunitRef::from)
        },
    )
    .acts();
    t.function(
        "draw_size(workload)",
        "A further draw of that workload's `size`.",
        |h: &mut Host, name: Symbol| {
            let workload = h.workload(name)?;
            Ok(h.running("draw_size")?.draw_size(workload))
        },
    )
    .truth();
    t.method(
        "follow()",
        "In `on_done` or `on_failed`, makes the next link of its chain, with the same settings.",
        |h: &mut Host, w: WorkunitRef| next_link(h, w, false),
    )
    .only(Permit::Hooks(&["on_done", "on_failed"]));
    t.method(
        "add_tasks(count)",
        "Adds copies, if it is open.",
        |h: &mut Host, w: WorkunitRef, count: i64| {
            h.workunit(w)?;
            h.act("add_tasks")?.add_tasks(w.into(), amount(count)?)
        },
    )
    .acts();
    t.method(
        "revalidate()",
        "Has `validate` called for it after this hook, if it is then open and has an answer.",
        |h: &mut Host, w: WorkunitRef| {
            h.workunit(w)?;
            h.act("revalidate").map(|world| world.request_validation(w.into()))
        },
    )
    .acts();
    t.method(
        "abort()",
        "Makes it fail, if it is open. Tasks already sent run on.",
        |h: &mut Host, w: WorkunitRef| {
            h.workunit(w)?;
            h.act("abort").map(|world| world.fail(w.into(), Failure::Script))
        },
    )
    .acts();
}

fn next_link(h: &mut Host, previous: WorkunitRef, again: bool) -> Result<WorkunitRef, Fault> {
    let from = OwnerKey::of(h, Type::Workunit, previous.0)?;
    let next =
        WorkunitRef::from(h.act(if again { "retry" } else { "follow" })?.follow(previous.into(), again)?);
    let to = OwnerKey::of(h, Type::Workunit, next.0)?;
    h.state.inherit(from, to);
    h.job_traits.inherit(previous.into(), next.into());
    Ok(next)
}

fn spare_obstacle(h: &Host, workunit: WorkunitRef, worker: WorkerRef) -> Result<Option<&'static str>, Fault> {
    let found = h.workunit(workunit)?;
    Ok(if found.status != Status::Open || found.waiting_for > 0 {
        Some("the workunit is finished, or waits for a parent")
    } else if found.tasks.len() >= found.settings.max_total.into() {
        Some("the workunit has had its `max_total` of tasks")
    } else {
        h.world.obstacle(workunit.into(), worker.into()).map(Obstacle::explanation)
    })
}
