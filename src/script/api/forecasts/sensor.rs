//! A worker's past, as the sensor saw it, and for an oracle its future.

use crate::kernel::Time;
use crate::model::{History, Reading, WorkerId, World};
use crate::script::host::{Host, duration, not_a};
use crate::script::table::{Permit, Table, closed};
use crate::script::values::fault::Fault;
use crate::script::values::vocabulary::Vocabulary;
use crate::script::values::{RunRef, TaskRef, WorkerRef};

pub fn declare(t: &mut Table) {
    t.getter("has_sensor", "Whether the scenario has a `sensor`.", |h: &mut Host, _: RunRef| {
        Ok(h.world.spec.sensor.is_some())
    });
    t.getter("sensor_period", "The seconds between samples.", |h: &mut Host, _: RunRef| {
        h.world.spec.sensor.map(|sensor| sensor.period.seconds()).ok_or_else(no_sensor)
    });
    t.method(
        "sensed_states(seconds)",
        "Its samples from the last so many seconds, oldest first.",
        |h: &mut Host, w: WorkerRef, span: f64| {
            Ok(latest(h, w, span)?.map(|it| h.names.activities[it.activity as usize]).collect::<Vec<_>>())
        },
    )
    .gives(Vocabulary::WorkerState);
    t.method(
        "sensed_cpu(seconds)",
        "The part of its speed that it gave at each of them: 0 while busy or off.",
        |h: &mut Host, w: WorkerRef, span: f64| {
            Ok(latest(h, w, span)?.map(|it| f64::from(it.cpu)).collect::<Vec<_>>())
        },
    );
    t.method(
        "state_at(time)",
        "The last sample at or before a time, or `\"\"` if that is not kept or the time is yet to come.",
        |h: &mut Host, w: WorkerRef, time: f64| {
            let history = history(&h.world, w.into())?;
            if time.is_nan() {
                return Err(not_a("time", time));
            }
            let sample = Time::from_seconds(time).micros() / history.period.micros();
            let known =
                (0.0..=h.world.now().seconds()).contains(&time) && history.samples().contains(&sample);
            let reading = history.read(sample..sample + 1).next().filter(|_| known);
            Ok(reading.map_or(h.names.none, |it| h.names.activities[it.activity as usize]))
        },
    )
    .gives(Vocabulary::WorkerState);

    t.function(
        "foresee()",
        "At the top level, prepares `true_finish`. It needs `oracle: true`.",
        |h: &mut Host| {
            h.loading("foresee")?;
            // A script that is checked alone has no scenario to say whether there is an oracle.
            if !h.sees_truth && !h.names.groups.is_empty() {
                return Err(closed("foresee"));
            }
            h.forecasts.wants_future = true;
            Ok(())
        },
    )
    .only(Permit::TopLevel);
    t.method(
        "true_finish(task)",
        "When the task would end if it had a core from now on and lost no work; infinite if not within the run.",
        |h: &mut Host, w: WorkerRef, task: TaskRef| {
            let Some(future) = &h.forecasts.future else {
                return Err(Fault::new("`true_finish` needs `foresee()` at the script's top level"));
            };
            if !h.sees_truth {
                return Err(closed("true_finish"));
            }
            let workunit = &h.world.workunits[h.task(task)?.workunit];
            let seconds = h.world.seconds_with(workunit.settings.size, workunit, w.into());
            future.finish(&h.world, w.into(), seconds).ok_or_else(|| {
                Fault::new(format!("the future of worker {} cannot be foreseen", w.0))
                    .hint("its availability depends on the work that it gets")
            })
        },
    );
}

pub(super) fn history(world: &World, worker: WorkerId) -> Result<History<'_>, Fault> {
    world.history(worker).ok_or_else(no_sensor)
}

fn latest(h: &Host, worker: WorkerRef, span: f64) -> Result<impl Iterator<Item = Reading>, Fault> {
    let (history, after_now) = (history(&h.world, worker.into())?, h.world.now() + Time::TICK);
    Ok(history.read(history.between(after_now - duration(span)?.min(after_now), after_now)))
}

fn no_sensor() -> Fault {
    Fault::new("the scenario has no sensor").hint("add `sensor: (period: \"1min\")` to it")
}
