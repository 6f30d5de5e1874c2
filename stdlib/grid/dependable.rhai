//! Complib's scheduler: places at once the work that each worker can be depended on for, and
//! self-schedules the rest.
//!
//! A worker's dependable rate is its forecast less `caution` times the forecast's error, so it needs a
//! `sensor` and some history. With a `caution` of 0 all of the work is placed at once. The rest goes by the
//! parameters of `self_scheduling`. The counter `placed` is the tasks that were placed at once.

import "weather" as weather;
import "self_scheduling" as chunks;

const CAUTION = param("caution", 2.0);
if CAUTION < 0.0 { throw "`caution` cannot be negative"; }

counter("placed");

fn on_start() {
    weather::on_start();
    chunks::on_start();
}

fn on_timer(name) { weather::on_timer(name); }

fn plan() {
    if run.unsent_tasks > 0 && run.total == 0 { partition(unsent(1)[0].workunit, run.unsent_tasks); }
    if run.unsent_tasks == 0 { return; }
    // The tasks that are left are the loop to self-schedule.
    if run.total == 0 {
        run.total = run.unsent_tasks;
        run.chunks = 0;
    }
    chunks::plan();
}

fn partition(workunit, tasks) {
    let hosts = idle_workers().filter(|worker| worker.can_run(workunit));
    let forecast = hosts.reduce(|sum, worker| sum + rate(worker, workunit, 0.0), 0.0);
    // Rounding the running sum loses no task.
    let owed = 0.0;
    let placed = 0;
    for worker in hosts {
        owed += tasks * rate(worker, workunit, CAUTION) / forecast;
        placed += chunks::send_chunk(worker, max(owed.round().to_int() - placed, 0));
    }
    count("placed", placed);
}

// Tasks a second. Downloads overlap with computing, so the slower of the two decides.
fn rate(worker, workunit, caution) {
    let computing = (worker.expected_time(workunit) - workunit.overhead) / weather::cpu(worker, caution);
    let downloading = workunit.input / min(weather::rate(run.server, worker.site, caution), worker.line);
    1.0 / max(max(computing / worker.cores, downloading), 1e-12)
}
