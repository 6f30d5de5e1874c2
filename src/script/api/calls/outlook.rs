//! A client's forecast of its own work.

use std::rc::Rc;

use crate::model::Outlook;
use crate::script::api::resources::resource;
use crate::script::host::{Host, amount};
use crate::script::table::Table;
use crate::script::values::fault::Fault;
use crate::script::values::{Few, Symbol, WorkerRef};

pub fn declare(t: &mut Table) {
    t.method(
        "outlook(cores, limits)",
        "How its tasks would run on so many cores, in the order that they came, by their estimates and progress. `limits` has the most that run at once for each workload, or is empty.",
        |h: &mut Host, w: WorkerRef, cores: i64, limits: Few<i64>| {
            Ok(Rc::new(h.world.outlook_of_cores(w.into(), amount(cores)?, &read_limits(h, &limits)?)))
        },
    )
    .truth();
    t.method(
        "outlook(resource, limits)",
        "The same for the tasks that need a resource, on all that it has of that.",
        |h: &mut Host, w: WorkerRef, name: Symbol, limits: Few<i64>| {
            Ok(Rc::new(h.world.outlook_of_resource(w.into(), resource(h, name)?, &read_limits(h, &limits)?)))
        },
    )
    .truth();
    t.getter(
        "saturated",
        "The seconds of computing until something is unused.",
        |_: &mut Host, it: Rc<Outlook>| Ok(it.saturated),
    );
    t.getter(
        "last_start",
        "The seconds of computing until the last task starts.",
        |_: &mut Host, it: Rc<Outlook>| Ok(it.last_start),
    );
    t.method(
        "unused(seconds)",
        "The core-seconds, or those of the resource, that are left unused in so many seconds of computing.",
        |_: &mut Host, it: Rc<Outlook>, seconds: f64| Ok(it.idle(seconds)),
    );
    t.method(
        "late(available, margin)",
        "How many tasks end less than `margin` before they are due, if the worker computes for that share of the time.",
        |_: &mut Host, it: Rc<Outlook>, available: f64, margin: f64| Ok(it.late(available, margin) as i64),
    );
    t.method(
        "late_time(available, margin)",
        "The seconds of computing for which those tasks alone would leave nothing unused.",
        |_: &mut Host, it: Rc<Outlook>, available: f64, margin: f64| Ok(it.late_time(available, margin)),
    );
}

fn read_limits(h: &Host, limits: &[i64]) -> Result<Few<u32>, Fault> {
    if !limits.is_empty() && limits.len() != h.names.workloads.len() {
        return Err(Fault::new("`limits` must be empty, or have one entry for each workload"));
    }
    limits.iter().map(|&limit| amount(limit)).collect()
}
