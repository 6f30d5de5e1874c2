//! What workers have besides cores, and what tasks need of it.

use crate::model::{Stock, Units};
use crate::script::host::Host;
use crate::script::table::Table;
use crate::script::values::fault::Fault;
use crate::script::values::vocabulary::Vocabulary;
use crate::script::values::{Symbol, TaskRef, WorkerRef, WorkunitRef};

pub fn declare(t: &mut Table) {
    t.function("resources()", "The names of the resources.", |h: &mut Host| Ok(h.names.resources.clone()))
        .gives(Vocabulary::Resource);
    type Part = fn(Stock) -> Units;
    for (call, doc, part) in [
        ("capacity(resource)", "How much of it the worker has. Data is in bytes.", (|it| it.total) as Part),
        ("free(resource)", "How much no task holds or is queued to start with.", |it| it.total - it.claimed),
        ("unused(resource)", "How much no running task holds, whatever is queued.", |it| it.total - it.held),
    ] {
        t.method(call, doc, move |h: &mut Host, w: WorkerRef, name: Symbol| {
            let index = resource(h, name)?;
            Ok(h.world.spec.resources[index].amount(part(h.world.workers.stocks(w.into())[index])))
        });
    }
    t.method(
        "resource_backlog(resource)",
        "The seconds for which its tasks are expected to keep all of that resource in use.",
        |h: &mut Host, w: WorkerRef, name: Symbol| Ok(h.world.resource_backlog(w.into(), resource(h, name)?)),
    );
    t.method(
        "needs(resource)",
        "How much each of its tasks holds.",
        |h: &mut Host, w: WorkunitRef, name: Symbol| {
            let (index, spec) = (resource(h, name)?, &h.world.spec);
            Ok(spec.resources[index].amount(spec.workloads[h.workunit(w)?.workload].needs[index]))
        },
    );
    t.function(
        "workload_needs(workload, resource)",
        "The same for any task of a workload.",
        |h: &mut Host, workload: Symbol, name: Symbol| {
            let (index, spec) = (resource(h, name)?, &h.world.spec);
            Ok(spec.resources[index].amount(spec.workloads[h.workload(workload)?].needs[index]))
        },
    );
    t.method(
        "room(workunit)",
        "How many tasks of it the worker's free cores and resources are enough for.",
        |h: &mut Host, w: WorkerRef, job: WorkunitRef| Ok(h.world.room_for(w.into(), h.workunit(job)?) as i64),
    );
    t.method(
        "has_room(workunit)",
        "Whether that is at least one.",
        |h: &mut Host, w: WorkerRef, job: WorkunitRef| Ok(h.world.room_for(w.into(), h.workunit(job)?) > 0),
    );
    t.method(
        "width(workunit)",
        "The cores to plan for a task of it: its own, or the worker's cores over the tasks that its resources allow at once.",
        |h: &mut Host, w: WorkerRef, job: WorkunitRef| Ok(h.world.width_on(w.into(), h.workunit(job)?) as i64),
    );
    t.getter(
        "lacks_resources",
        "Whether it is queued on a worker whose running tasks hold a resource that it needs.",
        |h: &mut Host, task: TaskRef| {
            let worker = h.task(task).map(|found| found.worker.filter(|_| found.is_queued()))?;
            Ok(worker.is_some_and(|worker| h.world.lacks_resources(task.into(), worker)))
        },
    );
}

pub(super) fn resource(h: &Host, name: Symbol) -> Result<usize, Fault> {
    h.find("resource", &h.names.resources, name)
}
