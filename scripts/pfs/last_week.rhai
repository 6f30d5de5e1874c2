//! PFS with a predictor written in Rhai: each slot will be as it was a week ago.

import "placement" as placement;
import "pfs" as pfs;

fn predict(worker) {
    let start = now() - now() % pfs::PERIOD;
    let statuses = [];
    for slot in 0..(pfs::HORIZON / pfs::PERIOD).ceiling().to_int() {
        let status = worker.state_at(start + slot * pfs::PERIOD - days(7));
        statuses.push(if status == "" { worker.state } else { status });
    }
    worker.expect("last_week", statuses, pfs::PERIOD)
}

fn plan() {
    let forecasts = [];
    for worker in placement::candidates() { forecasts.push(predict(worker)); }
    pfs::choose(forecasts);
}
