//! What passes between a client and the server besides tasks, and the cache from which a request is served.

pub mod outlook;

use super::numbers::share;
use crate::script::host::{Host, amount, not_a};
use crate::script::table::{Permit, Table};
use crate::script::values::fault::Fault;
use crate::script::values::{Few, Symbol, TaskRef, WorkerRef};

pub fn declare(t: &mut Table) {
    t.method(
        "tell(name, value)",
        "Puts a number in the messages between it and the server, where any script may read it until it is replaced.",
        |h: &mut Host, w: WorkerRef, name: Symbol, value: f64| {
            if value.is_nan() {
                return Err(not_a("number to tell", value));
            }
            h.messages.set(w.into(), name, value);
            Ok(())
        },
    );
    t.method(
        "told(name, fallback)",
        "The last number of that name, or `fallback` if no script has told one.",
        |h: &mut Host, w: WorkerRef, name: Symbol, fallback: f64| {
            Ok(h.messages.get(w.into(), name).unwrap_or(fallback))
        },
    );
    t.getter(
        "lost",
        "Whether it is in progress, though its worker no longer has it.",
        |h: &mut Host, task: TaskRef| Ok(h.task(task)?.is_lost()),
    );
    t.method(
        "resend(deadline)",
        "Gives a lost task to its worker again, to start afresh, with so many seconds from now. `on_send` is not called.",
        |h: &mut Host, task: TaskRef, seconds: f64| {
            let workload = h.world.workunits[h.task(task)?.workunit].workload;
            let deadline = super::settings::deadline(h, workload, seconds)?;
            h.act("resend").map(|world| world.resend(task.into(), deadline))
        },
    )
    .acts();
    t.function("cache_slots()", "The slots of the server's `cache`, or 0 if it has none.", |h: &mut Host| {
        Ok(h.world.cache_slots().or(h.world.spec.cache.map(|slots| slots as usize)).unwrap_or(0) as i64)
    });
    t.function(
        "set_cache(slots)",
        "In `on_start`, replaces the `cache`. The list has one number for all workloads together, or one for each.",
        |h: &mut Host, slots: Few<i64>| {
            let slots = slots.into_iter().map(|it| Ok(amount(it)? as usize)).collect::<Result<Vec<_>, Fault>>()?;
            if slots.iter().all(|&it| it == 0) || ![1, h.names.workloads.len()].contains(&slots.len()) {
                return Err(Fault::new("a cache needs a slot, and one number of them or one for each workload"));
            }
            h.act("set_cache").map(|world| world.set_cache(&slots))
        },
    )
    .only(Permit::Hooks(&["on_start"]));
    t.function(
        "scan_from(share)",
        "In `allowance`, has this request take the tasks of each priority from that far through the cache and round, not oldest first.",
        |h: &mut Host, part: f64| {
            let part = share("share", part)?;
            h.running("scan_from").map(|world| world.scan_from(part))
        },
    )
    .only(Permit::Hooks(&["allowance"]));
}
