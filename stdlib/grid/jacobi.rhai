//! Jacobi 2D: an `n` × `n` grid in strips of rows, one a host, with a barrier after each of `iterations`.
//!
//! Attach it to the scheduler; it submits to the first workload, from the time `start`. A point takes
//! `work` an iteration and `memory`, and each strip gets an edge row of 8 `n` bytes from each neighbour.
//! With `balanced`, `agent` picks the hosts and sizes the strips, within each host's reported trait `memory`,
//! and again whenever an iteration's time surprises it; rows that change hands are downloaded. Otherwise
//! all hosts get equal strips. It records the seconds `predicted` and `actual`, and the series `hosts`.

import "agent" as agent;
import "weather" as weather;

const N = param("n", 1000);
const ITERATIONS = param("iterations", 100);
const WORK = param("work", quantity("5 FLOP"));
const MEMORY = param("memory", quantity("16 B"));
const BALANCED = param("balanced", true);
const START = param("start", seconds(0));
const ROW = 8.0 * N;
if N < 1 || ITERATIONS < 1 || WORK == 0.0 { throw "`n`, `iterations` and `work` must be above zero"; }

counter("predicted");
counter("actual");
series("hosts");
// The strips, and those of the last iteration.
track("run", "hosts", []);
track("run", "rows", []);
track("run", "last_hosts", []);
track("run", "last_rows", []);
// What the schedule promised for the present iteration, and for those after it.
track("run", "expected", 0.0);
track("run", "steady", 0.0);
track("run", "left", ITERATIONS);

fn on_start() {
    agent::on_start();
    set_timer("start", START);
}

fn on_timer(name) {
    agent::on_timer(name);
    if name == "start" { iterate(true); }
}

fn on_batch(batch) {
    if batch.open { return; }
    count("predicted", run.expected);
    count("actual", now() - batch.created);
    run.left -= 1;
    run.last_hosts = run.hosts;
    run.last_rows = run.rows;
    if run.left > 0 { iterate(BALANCED && agent::adapt(run.expected, now() - batch.created)); }
    if run.left == 0 { agent::finish(); }
}

fn plan() {
    for task in agent::dispatch() {
        let i = run.hosts.index_of(task.worker);
        if i > 0 { task.receive(ROW, run.hosts[i - 1].site); }
        if i + 1 < run.hosts.len() { task.receive(ROW, run.hosts[i + 1].site); }
        for site in run.site_names { task.receive(gained(run.hosts, run.rows, i, site), site); }
    }
}

fn iterate(afresh) {
    run.expected = run.steady;
    if afresh { schedule(agent::discover(workloads()[0])); }
    let sizes = [];
    for rows in run.rows { sizes.push(WORK * N * rows); }
    record("hosts", run.hosts.len());
    agent::execute(workloads()[0], run.hosts, sizes);
}

fn schedule(available) {
    // Staying as it is costs no moves, and so is a candidate too.
    let sets = if run.hosts.is_empty() { [] } else { [run.hosts] };
    let splits = if run.hosts.is_empty() { [] } else { [run.rows] };
    for set in if BALANCED { agent::select(available) } else { [available] } {
        let rows = split(set);
        let hosts = [];
        let strips = [];
        for i in 0..rows.len() {
            if rows[i] > 0 { hosts.push(set[i]); strips.push(rows[i]); }
        }
        if !hosts.is_empty() { sets.push(hosts); splits.push(strips); }
    }
    if sets.is_empty() { throw "the grid does not fit in the memory of the hosts that are available"; }
    let times = [];
    for i in 0..sets.len() { times.push(predict(sets[i], splits[i], run.left)); }
    run.hosts = sets[agent::choose(times)];
    run.rows = splits[agent::choose(times)];
    run.expected = predict(run.hosts, run.rows, 1);
    run.steady = predict(run.hosts, run.rows, 2) - run.expected;
}

fn split(hosts) {
    let rates = [];
    let delays = [];
    let limits = [];
    for i in 0..hosts.len() {
        rates.push(if BALANCED { rows_a_second(hosts[i]) } else { 1.0 });
        delays.push(if BALANCED { exchange(hosts, i) } else { 0.0 });
        limits.push(if hosts[i].has("memory") { hosts[i].number("memory") / (MEMORY * N) } else { 1.0 * N });
    }
    agent::generate(N, rates, delays, limits)
}

// The seconds for some iterations, of which the first also moves rows.
fn predict(hosts, rows, iterations) {
    let first = 0.0;
    let later = 0.0;
    for i in 0..hosts.len() {
        let time = rows[i] / rows_a_second(hosts[i]) + exchange(hosts, i);
        later = max(later, time);
        for site in run.site_names { time += weather::download_time(gained(hosts, rows, i, site), site, hosts[i]); }
        first = max(first, time);
    }
    first + later * (iterations - 1)
}

// Less of the processor means more time: the available share divides the time of a strip.
fn rows_a_second(host) { host.speed * weather::cpu(host, 0.0) / (WORK * N) }

fn exchange(hosts, i) {
    let above = if i > 0 { weather::download_time(ROW, hosts[i - 1].site, hosts[i]) } else { 0.0 };
    above + if i + 1 < hosts.len() { weather::download_time(ROW, hosts[i + 1].site, hosts[i]) } else { 0.0 }
}

// The bytes of strip i that other hosts at a site held last.
fn gained(hosts, rows, i, site) {
    let top = 0;
    for before in 0..i { top += rows[before]; }
    let moved = 0;
    let edge = 0;
    for last in 0..run.last_hosts.len() {
        let overlap = min(top + rows[i], edge + run.last_rows[last]) - max(top, edge);
        if overlap > 0 && run.last_hosts[last] != hosts[i] && run.last_hosts[last].site == site { moved += overlap; }
        edge += run.last_rows[last];
    }
    ROW * moved
}
