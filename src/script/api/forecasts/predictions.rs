//! Forecasts of a worker's status.

use std::rc::Rc;

use super::sensor::history;
use crate::forecast::{Forecast, Method, Predictor, Slot};
use crate::kernel::Time;
use crate::model::{Activity, WorkerId};
use crate::script::api::numbers::share;
use crate::script::host::{Host, duration, not_a, stopwatch};
use crate::script::table::Table;
use crate::script::values::fault::Fault;
use crate::script::values::vocabulary::Vocabulary;
use crate::script::values::{Symbol, WorkerRef};

const MIN_PERIOD: Time = Time::from_whole_seconds(60);
const MAX_SLOTS: u64 = 1_000_000;
/// What a forecast calls its method when there was too little history to train the one asked for.
const FALLBACK: &str = "present";

pub fn declare(t: &mut Table) {
    t.method(
        "predict(method, horizon, period)",
        "Its status for `horizon` seconds, in slots of `period` starting with the present one.",
        predict,
    );
    t.method(
        "expect(method, statuses, period)",
        "A forecast of your own, of slots starting with the present one. Its accuracy is 0 until you give one.",
        |h: &mut Host, w: WorkerRef, method: Symbol, statuses: Vec<Symbol>, period: f64| {
            let slot = |status| {
                h.find("worker state", &h.names.activities, status).map(|at| Slot::from(Activity::ALL[at]))
            };
            Ok(Rc::new(Forecast {
                worker: w.into(),
                made: h.world.now(),
                period: length("period", period)?,
                method: h.symbols.text(method).to_owned(),
                accuracy: 0.0,
                slots: statuses.into_iter().map(slot).collect::<Result<_, _>>()?,
            }))
        },
    );
    t.method(
        "with_accuracy(share)",
        "A copy that claims this accuracy.",
        |_: &mut Host, f: Rc<Forecast>, accuracy: f64| {
            Ok(Rc::new(Forecast { accuracy: share("accuracy", accuracy)?, ..Rc::unwrap_or_clone(f) }))
        },
    );
    t.getter("statuses", "The likeliest status in each slot.", |h: &mut Host, f: Rc<Forecast>| {
        Ok(f.slots.iter().map(|slot| h.names.activities[slot.status as usize]).collect::<Vec<_>>())
    })
    .gives(Vocabulary::WorkerState);
    t.getter("idle_chances", "The chance of being idle in each slot.", |_: &mut Host, f: Rc<Forecast>| {
        Ok(f.slots.iter().map(|slot| f64::from(slot.idle_chance)).collect::<Vec<_>>())
    });
    t.getter("worker", "The worker that it is about.", |_: &mut Host, f: Rc<Forecast>| {
        Ok(WorkerRef::from(f.worker))
    });
    type Field = fn(&Forecast) -> f64;
    for (name, doc, field) in [
        ("made", "When it was made.", (|f| f.made.seconds()) as Field),
        ("start", "When its first slot begins.", |f| f.time_of(0).seconds()),
        ("end", "When its last slot ends.", |f| f.time_of(f.slots.len()).seconds()),
        ("period", "The seconds in a slot.", |f| f.period.seconds()),
        (
            "accuracy",
            "The share of recent samples that its method got right when trained without them.",
            |f| f.accuracy,
        ),
    ] {
        t.getter(name, doc, move |_: &mut Host, f: Rc<Forecast>| Ok(field(&f)));
    }
    t.getter(
        "method",
        "The method that made it. With under two days of history that is `\"present\"`, which holds the present state.",
        |h: &mut Host, f: Rc<Forecast>| Ok(h.symbols.intern(&f.method)),
    );
    t.method(
        "score(fallback)",
        "The share of the samples taken since it was made that it got right, or `fallback` if none is kept.",
        |h: &mut Host, f: Rc<Forecast>, fallback: f64| {
            Ok(f.score(history(&h.world, f.worker)?).unwrap_or(fallback))
        },
    );
}

fn predict(
    h: &mut Host,
    w: WorkerRef,
    name: Symbol,
    horizon: f64,
    period: f64,
) -> Result<Rc<Forecast>, Fault> {
    let (worker, now, name) = (WorkerId::from(w), h.world.now(), h.symbols.text(name));
    let history = history(&h.world, worker)?;
    let (method, _) = Method::ALL.into_iter().find(|(_, known)| *known == name).ok_or_else(|| {
        Fault::new(format!("unknown prediction method `{name}`"))
            .suggest(name, Method::ALL.map(|(_, name)| name))
    })?;
    let (horizon, period) = (length("horizon", horizon)?, length("period", period)?);
    let divides = |part: Time, whole: Time| whole.micros().is_multiple_of(part.micros());
    if period < MIN_PERIOD || !divides(period, Time::DAY) || !divides(history.period, period) {
        let rule = format!(
            "it must be a minute or more, divide a day, and be a multiple of the sensor's {}",
            history.period
        );
        return Err(Fault::new(format!("cannot predict with a period of {period}")).hint(rule));
    }
    let count = horizon.micros().div_ceil(period.micros());
    if count > MAX_SLOTS {
        return Err(Fault::new(format!("this forecast has {count} slots, over the limit of {MAX_SLOTS}")));
    }

    let (predictors, key) = (&mut h.forecasts.predictors, (h.attachment, worker.0, method, period.micros()));
    let retrain = h.world.spec.sensor.map_or(Time::NEVER, |sensor| sensor.retrain);
    if predictors.get(&key).is_none_or(|(trained, _)| *trained + retrain <= now)
        && let Some(predictor) = Predictor::train(method, history, period)
    {
        predictors.insert(key, (now, predictor));
        stopwatch::note_progress();
    }
    let (method, accuracy, slots) = match predictors.get(&key) {
        Some((_, predictor)) => (
            name,
            predictor.accuracy,
            predictor.slots(now.micros() / period.micros()).take(count as usize).collect(),
        ),
        None => (FALLBACK, 0.0, vec![h.world.workers[worker].activity.into(); count as usize]),
    };
    Ok(Rc::new(Forecast { worker, made: now, period, method: method.to_owned(), accuracy, slots }))
}

fn length(what: &str, seconds: f64) -> Result<Time, Fault> {
    duration(seconds)
        .ok()
        .filter(|&time| Time::ZERO < time && time < Time::NEVER)
        .ok_or_else(|| not_a(what, seconds))
}
