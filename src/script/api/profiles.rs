//! Planning a cluster's cores and resources.

use std::rc::Rc;

use crate::kernel::Time;
use crate::model::{Footprint, FreeProfile, MAX_CORES};
use crate::script::host::{Host, amount, duration, not_a};
use crate::script::table::Table;
use crate::script::values::fault::Fault;
use crate::script::values::{Listed, TaskRef, WorkerRef, WorkunitRef};

pub fn declare(t: &mut Table) {
    let waiting = |h: &mut Host, w: WorkerRef, limit: Option<usize>| {
        Ok(Listed::<TaskRef>::from(h.world.unsent_for(w.into(), limit)))
    };
    t.method(
        "waiting()",
        "The unsent tasks that it may be sent, in the queue's order.",
        move |h: &mut Host, w: WorkerRef| waiting(h, w, None),
    );
    t.method(
        "waiting(limit)",
        "The first `limit` of them.",
        move |h: &mut Host, w: WorkerRef, limit: i64| waiting(h, w, Some(amount(limit)? as usize)),
    );
    t.method(
        "first_waiting(cores, end)",
        "The first of them that takes at most so many cores and would end by then if it started now, in a list that may be empty.",
        |h: &mut Host, w: WorkerRef, cores: i64, end: f64| {
            let (cores, now, end) = (amount(cores.max(0))?, h.world.now(), instant(end)?);
            let time = if end == Time::NEVER { end } else { end - now.min(end) };
            let first = h.world.first_unsent_within(w.into(), cores, time).filter(|_| end >= now);
            Ok(super::handles::<_, TaskRef>(first))
        },
    );
    t.method(
        "planned_time(workunit)",
        "The seconds to allow for it: its requested time, or without one its expected time.",
        |h: &mut Host, w: WorkerRef, workunit: WorkunitRef| {
            Ok(h.world.planned_time(h.workunit(workunit)?, w.into()).seconds())
        },
    );
    t.getter(
        "profile",
        "Its free cores and resources from now on, if each task that it holds takes its planned time.",
        |h: &mut Host, w: WorkerRef| Ok(Rc::new(h.world.profile(w.into()))),
    );
    t.method(
        "free(start, seconds)",
        "The fewest cores that are free in that stretch; with 0 seconds, at `start`.",
        |_: &mut Host, profile: Rc<FreeProfile>, start: f64, seconds: f64| {
            stretch(start, seconds).map(|(start, end)| profile.least_cores(start, end))
        },
    );
    t.method(
        "earliest(cores, from, seconds)",
        "The first time from then on at which so many cores stay free for so long, or infinity.",
        |_: &mut Host, profile: Rc<FreeProfile>, cores: i64, from: f64, seconds: f64| {
            Ok(profile.earliest(core_count(cores)?, duration(seconds)?, instant(from)?).seconds())
        },
    );
    t.method(
        "earliest(workunit, from, seconds)",
        "The same for a workunit's cores and resources.",
        |h: &mut Host, profile: Rc<FreeProfile>, job: WorkunitRef, from: f64, seconds: f64| {
            Ok(profile
                .earliest(h.world.footprint(h.workunit(job)?), duration(seconds)?, instant(from)?)
                .seconds())
        },
    );
    t.method(
        "fits(workunit, start, seconds)",
        "Whether those are free all through that stretch.",
        |h: &mut Host, profile: Rc<FreeProfile>, job: WorkunitRef, start: f64, seconds: f64| {
            let (start, end) = stretch(start, seconds)?;
            Ok(profile.fits(h.world.footprint(h.workunit(job)?), start, end))
        },
    );
    t.method(
        "next_change(after)",
        "The first later time at which what is free changes, or infinity.",
        |_: &mut Host, profile: Rc<FreeProfile>, after: f64| {
            Ok(profile.next_change(instant(after)?).seconds())
        },
    );
    for (call, doc, sign) in [
        ("minus(cores, start, seconds)", "A copy with these cores taken, which may go below zero.", -1),
        ("plus(cores, start, seconds)", "A copy with these cores given back.", 1),
    ] {
        t.method(
            call,
            doc,
            move |_: &mut Host, profile: Rc<FreeProfile>, cores: i64, start: f64, seconds: f64| {
                let (start, end) = stretch(start, seconds)?;
                Ok(Rc::new(profile.shifted(sign, core_count(cores)?, start, end)))
            },
        );
    }
    for (call, doc, sign) in [
        ("minus(workunit, start, seconds)", "A copy with a workunit's cores and resources taken.", -1),
        ("plus(workunit, start, seconds)", "A copy with them given back.", 1),
    ] {
        t.method(
            call,
            doc,
            move |h: &mut Host, profile: Rc<FreeProfile>, job: WorkunitRef, start: f64, seconds: f64| {
                let (start, end) = stretch(start, seconds)?;
                Ok(Rc::new(profile.shifted(sign, h.world.footprint(h.workunit(job)?), start, end)))
            },
        );
    }
}

fn instant(seconds: f64) -> Result<Time, Fault> {
    duration(seconds).map_err(|_| not_a("time", seconds))
}

fn stretch(start: f64, seconds: f64) -> Result<(Time, Time), Fault> {
    let start = instant(start)?;
    Ok((start, start + duration(seconds)?))
}

fn core_count(cores: i64) -> Result<Footprint<'static>, Fault> {
    if (0..=MAX_CORES.into()).contains(&cores) {
        Ok(Footprint { cores, needs: &[] })
    } else {
        Err(not_a("number of cores", cores as f64))
    }
}
