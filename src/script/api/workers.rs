use std::ops::Range;

use super::handles;
use crate::model::{HeldOrder, Snapshot, TaskCounts, TaskState, Worker, WorkerId};
use crate::script::host::{Host, amount, not_a};
use crate::script::table::Table;
use crate::script::table::loads::{field, name, worker_id};
use crate::script::values::fault::Fault;
use crate::script::values::vocabulary::Vocabulary;
use crate::script::values::{Listed, RecordRef, Symbol, TaskRef, WorkerRef};

pub fn declare(t: &mut Table) {
    t.field("id", "Its number, from 0 through the groups in order.", worker_id());
    t.field("speed", "FLOPS a core.", field!(Worker.speed));
    t.field("cores", "How many it has. A task takes its workunit's `cores`.", field!(Worker.cores));
    t.getter("free_cores", "Cores with no task running or queued.", |h: &mut Host, w: WorkerRef| {
        Ok(i64::from(h.worker(w).free_cores()))
    });
    t.getter(
        "unused_cores",
        "Cores with no task running, whatever is queued.",
        |h: &mut Host, w: WorkerRef| Ok(i64::from(h.worker(w).unused_cores())),
    );
    t.field("group", "The name of its group.", field!(Worker.group).then(name!(groups)))
        .gives(Vocabulary::Group);
    t.getter("class", "The name of its class.", |h: &mut Host, w: WorkerRef| {
        Ok(h.names.classes[h.worker(w).class.0 as usize])
    })
    .gives(Vocabulary::Class);
    t.field(
        "state",
        "`\"idle\"` (able to compute), `\"busy\"` (with its owner) or `\"off\"`.",
        field!(Worker.activity).then(name!(activities)),
    )
    .gives(Vocabulary::WorkerState);
    t.getter("uptime", "Seconds that it has been idle so far.", |h: &mut Host, w: WorkerRef| {
        Ok(h.worker(w).uptime(h.world.now()).seconds())
    });
    t.getter("tasks", "The tasks that it has, running and then queued.", |h: &mut Host, w: WorkerRef| {
        Ok(Listed::<TaskRef>::from(h.world.tasks_on(w.into())))
    });
    t.getter("running_tasks", "The tasks on its cores, oldest first.", |h: &mut Host, w: WorkerRef| {
        Ok(Listed::<TaskRef>::from(h.world.running_tasks_on(w.into())))
    });
    t.getter(
        "queue",
        "The tasks that it has not started, in the order that they came.",
        |h: &mut Host, w: WorkerRef| Ok(Listed::<TaskRef>::from(h.world.queue_of(w.into()))),
    );
    for (queue, running, doc, order) in [
        ("queue_by_due", "running_by_due", "The queue with the earliest `due` first.", HeldOrder::Due),
        (
            "queue_by_time_left",
            "running_by_time_left",
            "The queue with the least expected time left first.",
            HeldOrder::TimeLeft,
        ),
    ] {
        t.getter(queue, doc, move |h: &mut Host, w: WorkerRef| {
            Ok(Listed::<TaskRef>::from(h.world.queue_in_order(w.into(), order)))
        });
        t.getter(running, "The running tasks likewise.", move |h: &mut Host, w: WorkerRef| {
            Ok(Listed::<TaskRef>::from(h.world.running_in_order(w.into(), order)))
        });
    }

    use TaskState::{InProgress, Invalid, Pending, TimedOut, Valid};
    count(t, "sent", "Tasks sent to it.", TaskCounts::sent);
    count(t, "in_progress", "Tasks neither reported nor timed out.", |n| n[InProgress]);
    count(t, "returned", "Answers that are valid, invalid or not yet judged.", |n| {
        n[Pending] + n[Valid] + n[Invalid]
    });
    count(t, "valid", "Answers judged valid.", |n| n[Valid]);
    count(t, "invalid", "Answers judged invalid.", |n| n[Invalid]);
    count(t, "errors", "Tasks that reported an error.", |n| {
        TaskState::ALL.into_iter().filter(|state| state.is_error()).map(|state| n[state]).sum()
    });
    count(t, "timeouts", "Tasks past their deadline. A late report takes one off.", |n| n[TimedOut]);
    t.method(
        "history(workload)",
        "The same counts for one workload.",
        |h: &mut Host, w: WorkerRef, workload: Symbol| {
            Ok(RecordRef(h.world.workers.record_index(w.into(), h.workload(workload)?) as u64))
        },
    );
    t.getter(
        "time_factor",
        "What the workload's estimates are multiplied by in the worker's expected times, backlog and requests: at first 1.",
        |h: &mut Host, record: RecordRef| Ok(h.world.workers.time_factor(record.0 as usize)),
    );
    t.setter("time_factor", "Sets it, for every script.", |h: &mut Host, record: RecordRef, factor: f64| {
        if !(factor.is_finite() && factor > 0.0) {
            return Err(not_a("`time_factor`", factor));
        }
        h.act("time_factor").map(|world| world.set_time_factor(record.0 as usize, factor))
    })
    .acts();

    t.function(
        "wake(worker)",
        "Makes it ask for work as soon as it is idle, or has `plan` called.",
        |h: &mut Host, w: WorkerRef| h.running("wake").map(|world| world.wake(w.into())),
    );
    t.function("workers()", "Every worker.", |h: &mut Host| {
        Ok(Listed::<WorkerRef>::from(Snapshot::of_workers(0..h.running("workers")?.workers.len() as u32)))
    });
    t.function("workers(group)", "The workers of a group.", |h: &mut Host, group: Symbol| {
        let group = h.find("worker group", &h.names.groups, group)?;
        Ok(Listed::<WorkerRef>::from(Snapshot::of_workers(h.running("workers")?.spec.members(group))))
    });
    t.function("worker(id)", "The worker with this `id`.", |h: &mut Host, id: i64| {
        let count = h.running("worker")?.workers.len();
        u64::try_from(id).ok().filter(|&id| id < count as u64).map(WorkerRef).ok_or_else(|| {
            Fault::new(format!("there is no worker {id}"))
                .hint(format!("the scenario has {count}, numbered from 0"))
        })
    });
    let sample = |h: &mut Host, ids: Range<u32>, count: i64| {
        let places = h.sample(ids.len(), count)?;
        Ok(handles::<_, WorkerRef>(places.map(|place| WorkerId(ids.start + place as u32))))
    };
    t.function(
        "sample_workers(count)",
        "The same as `sample(workers(), count)`.",
        move |h: &mut Host, count: i64| {
            let all = h.running("sample_workers")?.workers.len() as u32;
            sample(h, 0..all, count)
        },
    );
    t.function(
        "sample_workers(group, count)",
        "The same for a group.",
        move |h: &mut Host, group: Symbol, count: i64| {
            let group = h.find("worker group", &h.names.groups, group)?;
            let members = h.running("sample_workers")?.spec.members(group);
            sample(h, members, count)
        },
    );
    let idle = |h: &mut Host, limit: Option<usize>| {
        Ok(Listed::<WorkerRef>::from(h.running("idle_workers")?.idle_workers(limit)))
    };
    t.function(
        "idle_workers()",
        "Idle workers that wait for work, for a free core or a buffer, longest idle first. With `plan`, only those that it pushes to.",
        move |h: &mut Host| idle(h, None),
    );
    t.function("idle_workers(limit)", "The first `limit` of them.", move |h: &mut Host, limit: i64| {
        idle(h, Some(amount(limit)? as usize))
    });
}

/// A count of tasks, over all of a worker's workloads and in its history of one.
fn count(
    t: &mut Table,
    name: &'static str,
    doc: &'static str,
    of: impl Fn(&TaskCounts) -> u32 + Copy + 'static,
) {
    t.getter(name, doc, move |h: &mut Host, w: WorkerRef| Ok(i64::from(of(&h.worker(w).record))));
    t.getter(name, doc, move |h: &mut Host, RecordRef(record): RecordRef| {
        let (worker, workload) = h.world.workers.record_of_index(record as usize);
        Ok(i64::from(of(h.world.workers.record(worker, workload))))
    });
}
