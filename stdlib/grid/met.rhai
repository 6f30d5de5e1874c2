//! Minimum execution time: places each task on the worker that runs it fastest, however long its queue.
//!
//! `reschedule` is the time after which unstarted tasks are planned again. By default they never are.

import "gantt" as gantt;

fn plan() {
    gantt::open(false);
    while !run.kinds.is_empty() {
        let kind = run.kinds[0];
        let times = run.times[kind];
        gantt::place(kind, times.index_of(times.min_by(|time| time)));
    }
}

fn on_start() { gantt::on_start(); }
fn on_timer(name) { gantt::on_timer(name); }
