//! Sends tasks to the computers with the highest forecast productivity (Salinas, García Garino and
//! Zunino, 2014). It needs a `sensor`.
//!
//! - `method`, `horizon`, `period`: how each computer's status is predicted, how far, and in what slots.
//! - `waiting_threshold`: a computer replies only if it expects to be idle in less than this, counted in
//!   whole slots. Tasks that find no computer wait, and the question is put again a period later.
//! - `last_resort`: such tasks go instead to the computers that did not reply.
//! - Those of `placement`, which is the capability filter.
//!
//! To use a predictor of your own, import this and pass its forecasts to `choose`.

import "placement" as placement;

const METHOD = param("method", "c45");
export const HORIZON = param("horizon", hours(12));
export const PERIOD = param("period", minutes(10));
const WAITING_THRESHOLD = param("waiting_threshold", minutes(50));
const LAST_RESORT = param("last_resort", false);

fn plan() {
    let forecasts = [];
    for worker in placement::candidates() { forecasts.push(worker.predict(METHOD, HORIZON, PERIOD)); }
    choose(forecasts);
}

fn choose(forecasts) {
    let computers = [];
    let scores = [];
    for forecast in forecasts {
        let statuses = forecast.statuses;
        let first = wait(statuses);
        let replies = first < statuses.len() && first * forecast.period < WAITING_THRESHOLD;
        if replies || LAST_RESORT {
            computers.push(forecast.worker);
            // Productivity is at most 1, so every computer that replies goes first.
            scores.push(productivity(statuses) + if replies { 2.0 } else { 0.0 });
        }
    }
    placement::place(computers, scores);
    if run.unsent_tasks > 0 && computers.len() < forecasts.len() {
        wake_in(forecasts[0].worker, forecasts[0].period);
    }
}

// The slots before the first idle one.
fn wait(statuses) {
    let first = statuses.index_of("idle");
    if first < 0 { statuses.len() } else { first }
}

// The number of idle slots.
fn status_count(statuses) {
    statuses.filter(|status| status == "idle").len()
}

// The number of unbroken runs of them.
fn clustering(statuses) {
    let clusters = 0;
    let previous = "";
    for status in statuses {
        if status == "idle" && previous != "idle" { clusters += 1; }
        previous = status;
    }
    clusters
}

// The mean length of a run, or 0 without any.
fn cohesion(statuses) {
    status_count(statuses).to_float() / max(clustering(statuses), 1)
}

// The slots from the first idle one to the last, both included.
fn scope(statuses) {
    let first = wait(statuses);
    statuses.reverse();
    max(statuses.len() - first - wait(statuses), 0)
}

// 1 for any single run, however short or late, and 0 without any.
fn productivity(statuses) {
    cohesion(statuses) / max(scope(statuses), 1)
}
