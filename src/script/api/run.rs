//! The run as a whole: its clock, its server and its metrics.

use crate::model::{CustomMetric, Histogram, TaskState};
use crate::script::host::{Host, duration};
use crate::script::table::{Permit, Table};
use crate::script::values::fault::Fault;
use crate::script::values::vocabulary::Vocabulary;
use crate::script::values::{RunRef, Symbol, Value};

pub fn declare(t: &mut Table) {
    t.function("now()", "Seconds since the start of the run.", |h: &mut Host| Ok(h.world.now().seconds()));
    t.getter(
        "week_offset",
        "The seconds from Monday midnight to time zero: 0, unless data files give the run a date or a later start.",
        |h: &mut Host, _: RunRef| Ok(h.world.spec.time_of_week.seconds()),
    );
    t.function(
        "assert(condition)",
        "Ends the run with an error at this line unless it is true.",
        |_: &mut Host, holds: bool| {
            if holds { Ok(()) } else { Err(Fault::new("assertion failed")) }
        },
    );
    t.function(
        "assert(condition, message)",
        "The same, with a string or another value to show.",
        |h: &mut Host, holds: bool, message: Value| {
            if holds {
                Ok(())
            } else {
                Err(Fault::new(format!("assertion failed: {}", message.shown(&h.symbols))))
            }
        },
    );
    t.function("workloads()", "The names of the workloads.", |h: &mut Host| Ok(h.names.workloads.clone()))
        .gives(Vocabulary::Workload);
    t.function(
        "push_to(groups)",
        "At the top level, limits `plan` to these groups; the others pull.",
        |h: &mut Host, groups: Vec<Symbol>| {
            h.loading("push_to")?;
            for name in if h.has_scenario() { groups } else { Vec::new() } {
                h.pushed_groups.push(h.find("worker group", &h.names.groups, name)?);
            }
            Ok(())
        },
    )
    .only(Permit::TopLevel);
    t.function(
        "outage(seconds)",
        "Takes the server down: it hears no report or request, and `plan` is not called.",
        |h: &mut Host, length: f64| {
            let length = duration(length)?;
            h.act("outage").map(|world| world.outage(length))
        },
    )
    .acts();
    t.function(
        "external(function, arguments)",
        "Calls a function of the [program that embeds simdsl](../library.md#functions-for-scripts).",
        |h: &mut Host, function: Symbol, arguments: Vec<f64>| {
            h.externals.call(h.symbols.text(function), &arguments)
        },
    );
    t.getter("server_up", "False during an outage.", |h: &mut Host, _: RunRef| Ok(h.world.is_server_up()));
    t.getter(
        "accepts_work",
        "False after `arrivals_until`, when whatever a script submits is discarded.",
        |h: &mut Host, _: RunRef| Ok(h.world.accepts_arrivals()),
    );
    t.getter("unsent_tasks", "The length of the server's queue.", |h: &mut Host, _: RunRef| {
        Ok(i64::from(h.world.gauges().tasks[TaskState::Unsent]))
    });
    t.getter("open_workunits", "Workunits neither done nor failed.", |h: &mut Host, _: RunRef| {
        let gauges = h.world.gauges();
        Ok(i64::from(gauges.workunits_created - gauges.workunits_finished))
    });

    for (call, doc, empty) in [
        ("counter(name)", "At the top level, declares a sum to report.", CustomMetric::Counter(0.0)),
        (
            "series(name)",
            "At the top level, declares a value to report over time.",
            CustomMetric::Series(Vec::new()),
        ),
        (
            "histogram(name)",
            "At the top level, declares values to summarise.",
            CustomMetric::Histogram(Histogram::default()),
        ),
    ] {
        t.function(call, doc, move |h: &mut Host, name: Symbol| h.declare_metric(name, empty.clone()))
            .only(Permit::TopLevel);
    }
    t.function(
        "curve(name, axis, points)",
        "At the top level, declares values to summarise at each of some points, such as hours.",
        |h: &mut Host, name: Symbol, axis: Symbol, points: Vec<f64>| {
            h.declare_curve(name, axis, points.iter().map(f64::to_string).collect())
        },
    )
    .only(Permit::TopLevel);
    t.function(
        "curve(name, axis, points)",
        "The same for points that have names.",
        |h: &mut Host, name: Symbol, axis: Symbol, points: Vec<Symbol>| {
            h.declare_curve(
                name,
                axis,
                points.iter().map(|&point| h.symbols.text(point).to_owned()).collect(),
            )
        },
    )
    .only(Permit::TopLevel);
    t.function("count(metric)", "Adds one to a counter.", |h: &mut Host, name: Symbol| {
        h.measure(name, 1.0, true)
    });
    t.function("count(metric, amount)", "Adds to a counter.", |h: &mut Host, name: Symbol, amount: f64| {
        h.measure(name, amount, true)
    });
    t.function(
        "record(metric, value)",
        "Adds a value to a series or a histogram.",
        |h: &mut Host, name: Symbol, value: f64| h.measure(name, value, false),
    );
    t.function(
        "record(metric, point, value)",
        "Adds a value to a point of a curve.",
        |h: &mut Host, name: Symbol, point: f64, value: f64| h.measure_at(name, &point.to_string(), value),
    );
    t.function(
        "record(metric, point, value)",
        "The same for a point that has a name.",
        |h: &mut Host, name: Symbol, point: Symbol, value: f64| {
            let point = h.symbols.text(point).to_owned();
            h.measure_at(name, &point, value)
        },
    );
}
