//! Chooses a master and its workers by the rate of work that they can keep up, then self-schedules.
//!
//! The master computes nothing, and its site becomes the server. A site's workers are taken fastest first,
//! until they can do as many tasks a second as the forecast bandwidth to and from the master can carry.
//! The choice is made for the first task, and again each time that the queue has emptied. It takes the
//! parameters of `self_scheduling`, and records the series `master` (a worker's number) and `crew`.

import "weather" as weather;
import "self_scheduling" as chunks;

series("master");
series("crew");
track("run", "chosen", []);

fn on_start() { weather::on_start(); }
fn on_timer(name) { weather::on_timer(name); }

fn plan() {
    if run.unsent_tasks == 0 { return; }
    if run.total == 0 { choose(unsent(1)[0].workunit); }
    chunks::deal(idle_workers().filter(|worker| worker in run.chosen), run.chosen.len());
}

fn choose(workunit) {
    let ranked = workers().filter(|worker| worker.state == "idle" && worker.can_run(workunit));
    ranked.sort_by_key(|worker| -work_rate(worker, workunit));
    // A lone worker has to serve itself.
    run.chosen = ranked;
    if ranked.len() < 2 { return; }
    let best = ranked[0];
    let most = -1.0;
    // Of equally good masters, the slowest is missed least.
    for master in ranked {
        let rate = enlist(master, ranked, workunit);
        if rate >= most {
            best = master;
            most = rate;
        }
    }
    enlist(best, ranked, workunit);
    move_server(best.site);
    record("master", best.id);
    record("crew", run.chosen.len());
}

// Sets `run.chosen` to the workers of this master, and returns their tasks a second.
fn enlist(master, ranked, workunit) {
    run.chosen = [];
    let total = 0.0;
    for site in run.site_names {
        let seconds = max(
            workunit.input / weather::rate(master.site, site, 0.0),
            workunit.output / weather::rate(site, master.site, 0.0),
        );
        let limit = 1.0 / max(seconds, 1e-12);
        let rate = 0.0;
        for worker in ranked {
            if worker.site != site || worker == master || rate >= limit { continue; }
            run.chosen.push(worker);
            rate += work_rate(worker, workunit);
        }
        total += min(rate, limit);
    }
    total
}

fn work_rate(worker, workunit) {
    let computing = worker.expected_time(workunit) / weather::cpu(worker, 0.0) / worker.cores;
    1.0 / max(computing, max(max(workunit.input, workunit.output) / worker.line, 1e-12))
}
