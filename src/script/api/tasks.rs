use crate::model::{Obstacle, Outcome, Task, TaskId, TaskState, Whereabouts, WorkerId, Workunit};
use crate::script::host::{Host, amount};
use crate::script::table::Table;
use crate::script::table::loads::{field, name};
use crate::script::values::fault::Fault;
use crate::script::values::vocabulary::{Naming, Vocabulary};
use crate::script::values::{Listed, TaskRef, WorkerRef};

pub fn declare(t: &mut Table) {
    t.getter("id", "Its number, from 0 in order of creation.", |_: &mut Host, task: TaskRef| {
        Ok(i64::from(TaskId::from(task).number()))
    });
    t.getter("exists", "False once its workunit is forgotten.", |h: &mut Host, task: TaskRef| {
        Ok(h.world.tasks.get(task.into()).is_some())
    });
    t.field("workunit", "The workunit that it is a copy of.", field!(Task.workunit));
    t.field(
        "workload",
        "The name of its workload.",
        field!(Task.workunit).then(field!(Workunit.workload)).then(name!(workloads)),
    )
    .gives(Vocabulary::Workload);
    t.field(
        "estimate",
        "Its estimated size in FLOP.",
        field!(Task.workunit).then(field!(Workunit.settings.estimate)),
    );
    t.field("size", "Its true size in FLOP.", field!(Task.workunit).then(field!(Workunit.settings.size)))
        .truth();
    t.field("state", "Its state, by the name that reports give it, such as `\"timed_out\"`. An answer is `\"pending\"` until it is judged.", field!(Task.state).then(name!(task_states))).gives(Vocabulary::TaskState);
    t.getter("worker", "The worker that it was sent to.", |h: &mut Host, task: TaskRef| {
        Ok(WorkerRef::from(sent(h, task)?.1))
    });
    t.getter(
        "sent_at",
        "When it was sent. It is negative if that was before time zero.",
        |h: &mut Host, task: TaskRef| {
            Ok(sent(h, task)?.0.sent.seconds() - h.world.age_at_start(task.into()).seconds())
        },
    );
    t.getter("due", "When it times out; infinite without a deadline.", |h: &mut Host, task: TaskRef| {
        Ok(sent(h, task)?.0.due.seconds())
    });
    t.getter("deadline", "The seconds from its sending until then.", |h: &mut Host, task: TaskRef| {
        let age = h.world.age_at_start(task.into()).seconds();
        sent(h, task).map(|(task, _)| task.due.seconds() - task.sent.seconds() + age)
    });
    t.setter(
        "deadline",
        "Sets it for this task alone, as in `on_send`. It does nothing to a task that is no longer in progress.",
        |h: &mut Host, task: TaskRef, seconds: f64| {
            let (is_in_progress, workload) = (sent(h, task)?.0.state == TaskState::InProgress, workunit_of(h, task)?.workload);
            let deadline = super::settings::deadline(h, workload, seconds)?;
            let world = h.act("deadline")?;
            if is_in_progress {
                world.set_deadline(task.into(), deadline);
            }
            Ok(())
        },
    )
    .acts();
    t.getter("running", "Whether it has a core now.", |h: &mut Host, task: TaskRef| {
        Ok(h.task(task)?.whereabouts == Whereabouts::Running)
    });
    t.getter("cpu_time", "The seconds of computing that its answer took.", |h: &mut Host, task: TaskRef| {
        Ok(answered(h, task)?.cpu_time().seconds())
    });
    t.getter(
        "work",
        "The FLOP that its answer covers: less than the size if it met its time limit.",
        |h: &mut Host, task: TaskRef| Ok(answered(h, task)?.work),
    );
    t.field("spare", "Whether it came from `send_spare`.", field!(Task.spare));
    t.getter(
        "overhead",
        "Its workunit's overhead, or 0 if that is waived.",
        |h: &mut Host, task: TaskRef| Ok(h.world.overhead(h.task(task)?).seconds()),
    );
    t.method(
        "waive_overhead()",
        "Excuses it from the overhead, if it has not started. A recall undoes this.",
        |h: &mut Host, task: TaskRef| {
            h.task(task)?;
            h.act("waive_overhead").map(|world| world.waive_overhead(task.into()))
        },
    )
    .acts();
    t.method(
        "reject()",
        "Judges a pending answer invalid by itself. Its workunit replaces it.",
        |h: &mut Host, task: TaskRef| {
            answered(h, task)?;
            h.act("reject").map(|world| world.reject(task.into()))
        },
    )
    .acts();
    t.method(
        "dismiss()",
        "Sets a pending answer aside unjudged, and so makes it `\"aborted\"`. An open workunit replaces it.",
        |h: &mut Host, task: TaskRef| {
            answered(h, task)?;
            h.act("dismiss").map(|world| world.dismiss(task.into()))
        },
    )
    .acts();
    t.getter("valid", "Whether it was judged valid.", |h: &mut Host, task: TaskRef| {
        Ok(h.task(task)?.state == TaskState::Valid)
    })
    .names(Naming::TestsTaskState(TaskState::Valid.name()));
    t.field("compared", "Whether there was another answer when it was judged.", field!(Task.compared));
    t.getter("correct", "Whether its answer is really right.", |h: &mut Host, task: TaskRef| {
        Ok(matches!(answered(h, task)?.outcome, Outcome::Correct(_)))
    })
    .truth();
    t.method(
        "agrees(other)",
        "Whether two answers to one workunit are within its tolerance.",
        |h: &mut Host, a: TaskRef, b: TaskRef| distance(h, a, b).map(|_| h.world.agree(a.into(), b.into())),
    );
    t.method("distance(other)", "How far apart they are; infinite if either matches no other.", distance);
    t.method(
        "abort()",
        "Cancels it, or stops it at once. An open workunit replaces it.",
        |h: &mut Host, task: TaskRef| {
            h.task(task)?;
            h.act("abort").map(|world| world.abort(task.into()))
        },
    )
    .acts();

    let unsent = |h: &mut Host, limit: Option<usize>| {
        Ok(Listed::<TaskRef>::from(h.running("unsent")?.unsent_tasks(limit)))
    };
    t.function(
        "unsent()",
        "The server's queue: higher priority first, then older first.",
        move |h: &mut Host| unsent(h, None),
    );
    t.function("unsent(limit)", "The first `limit` of them.", move |h: &mut Host, limit: i64| {
        unsent(h, Some(amount(limit)? as usize))
    });
    t.function("running_tasks()", "The tasks on the cores of all workers, oldest first.", |h: &mut Host| {
        Ok(Listed::<TaskRef>::from(h.running("running_tasks")?.running_tasks()))
    });
    t.function(
        "can_send(task, worker)",
        "Whether `send` would allow it.",
        |h: &mut Host, task: TaskRef, w: WorkerRef| obstacle(h, task, w).map(|obstacle| obstacle.is_none()),
    );
    t.function(
        "send(task, worker)",
        "Puts an unsent task in a worker's queue.",
        |h: &mut Host, task: TaskRef, w: WorkerRef| {
            if let Some(obstacle) = obstacle(h, task, w)? {
                let message =
                    format!("task {} cannot go to worker {}: {obstacle}", TaskId::from(task).number(), w.0);
                return Err(Fault::new(message).hint("ask `can_send(task, worker)` first"));
            }
            h.act("send").map(|world| world.send(task.into(), w.into()))
        },
    )
    .acts();
}

fn workunit_of(h: &Host, task: TaskRef) -> Result<&Workunit, Fault> {
    Ok(&h.world.workunits[h.task(task)?.workunit])
}

pub(super) fn sent(h: &Host, task: TaskRef) -> Result<(&Task, WorkerId), Fault> {
    let found = h.task(task)?;
    found.worker.map(|worker| (found, worker)).ok_or_else(|| lacking(task, found, "has not been sent"))
}

/// Only an answer that has come back can be looked at.
pub(super) fn answered(h: &Host, task: TaskRef) -> Result<&Task, Fault> {
    let found = h.task(task)?;
    if found.state.is_answer() { Ok(found) } else { Err(lacking(task, found, "has no answer")) }
}

fn lacking(task: TaskRef, found: &Task, lack: &str) -> Fault {
    Fault::new(format!("task {} {lack}: its state is `{}`", TaskId::from(task).number(), found.state.name()))
}

/// Answers to different workunits say nothing of each other, and comparing them would tell which are right.
fn distance(h: &mut Host, a: TaskRef, b: TaskRef) -> Result<f64, Fault> {
    if answered(h, a)?.workunit != answered(h, b)?.workunit {
        return Err(Fault::new("only answers to the same workunit can be compared"));
    }
    Ok(h.world.distance(a.into(), b.into()))
}

fn obstacle(h: &Host, task: TaskRef, worker: WorkerRef) -> Result<Option<&'static str>, Fault> {
    let found = h.task(task)?;
    Ok(if found.state == TaskState::Unsent {
        h.world.obstacle(found.workunit, worker.into()).map(Obstacle::explanation)
    } else {
        Some("it is no longer unsent")
    })
}
