//! The paper's trials. In each of 15 half hours from 08:00, each load from 1 to 20 applications is launched
//! once, at a random moment. That is one repeat, and takes one day.
//!
//! - `start`: the midnight at which the first day begins.
//! - `early`: how much sooner than by the clock each day's trials run, for a trace whose days do not begin at midnight.
//! - `repeats`, `days`: how many repeats, and how many days there are to spread them over.
//! - `weekends`: whether Saturdays and Sundays count.
//! - `assess`: also measures the predictors' accuracy on each of those days.
//!
//! Every trial has a core of its own on each computer, so it meets an empty grid though trials overlap.

import "accuracy.rhai" as accuracy;

const START = param("start", days(49));
const EARLY = param("early", hours(0));
const REPEATS = param("repeats", 50);
const DAYS = param("days", 50);
const WEEKENDS = param("weekends", false);
const ASSESS = param("assess", false);

const HOURS = [8.0, 8.5, 9.0, 9.5, 10.0, 10.5, 11.0, 11.5, 12.0, 12.5, 13.0, 13.5, 14.0, 14.5, 15.0];
const LOADS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20];

curve("minutes", "hour", HOURS);
curve("minutes_by_load", "applications", LOADS);
// The loads of the paper's Figures 7 to 10.
for name in ["minutes_at_5%", "minutes_at_25%", "minutes_at_75%", "minutes_at_100%"] { curve(name, "hour", HOURS); }
if ASSESS { accuracy::declare(); }

track("run", "loads", []);

fn on_start() {
    let midnights = [];
    let day = (START / days(1)).to_int();
    while midnights.len() < min(DAYS, REPEATS) {
        if WEEKENDS || day % 7 < 5 { midnights.push(days(day) - EARLY); }
        day += 1;
    }
    for repeat in 0..REPEATS {
        for hour in HOURS { set_timer("window", midnights[repeat % DAYS] + hours(hour)); }
    }
    for midnight in midnights {
        if ASSESS { set_timer("predict", midnight + hours(8)); }
    }
}

fn on_timer(name) {
    switch name {
        "window" => for load in LOADS {
            run.loads.push(load);
            set_timer("trial", random() * minutes(30));
        },
        "trial" => {
            let place = random(run.loads.len());
            submit_batch("applications", run.loads[place]);
            run.loads.remove(place);
        }
        "predict" => accuracy::predict_day(),
        _ => accuracy::score_day(),
    }
}

// An application that outlasts its deadline is given up, and counts as having taken that long.
fn on_result(task) {
    if task.state == "timed_out" {
        task.workunit.abort();
        task.abort();
    }
}

fn on_failed(workunit) {
    on_done(workunit);
}

fn on_done(workunit) {
    let taken = (now() - workunit.created) / 60.0;
    let hour = ((workunit.created + EARLY) % days(1) / minutes(30)).floor() / 2.0;
    let load = workunit.batch.chains;
    record("minutes", hour, taken);
    record("minutes_by_load", load, taken);
    switch load {
        1 => record("minutes_at_5%", hour, taken),
        5 => record("minutes_at_25%", hour, taken),
        15 => record("minutes_at_75%", hour, taken),
        20 => record("minutes_at_100%", hour, taken),
    }
}
