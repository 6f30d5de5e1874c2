//! Jacobi 2D: solves a grid in `strips`, one a host, with a barrier after each of `iterations`.
//!
//! Attach it to the scheduler; it submits to the first workload, from the time `start`. With `balanced`, `agent`
//! picks the hosts and sizes the strips, and again whenever an iteration's time surprises it. Otherwise all hosts
//! get equal strips. It records the seconds `predicted` and `actual`, and the series `hosts`.

import "agent" as agent;
import "strips" as strips;

const ITERATIONS = param("iterations", 100);
const BALANCED = param("balanced", true);
const START = param("start", seconds(0));
if ITERATIONS < 1 { throw "`iterations` must be above zero"; }

counter("predicted");
counter("actual");
series("hosts");
// The strips.
track("run", "hosts", []);
track("run", "rows", []);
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
        if i > 0 { task.receive(strips::ROW, run.hosts[i - 1].site); }
        if i + 1 < run.hosts.len() { task.receive(strips::ROW, run.hosts[i + 1].site); }
        for site in run.site_names { task.receive(strips::gained(run.hosts, run.rows, i, site), site); }
    }
}

fn iterate(afresh) {
    run.expected = run.steady;
    if afresh { schedule(agent::discover(workloads()[0])); }
    record("hosts", run.hosts.len());
    agent::execute(workloads()[0], run.hosts, run.rows.map(|rows| strips::size(rows)));
}

fn schedule(available) {
    // Staying as it is costs no moves, and so is a candidate too.
    let sets = if run.hosts.is_empty() { [] } else { [run.hosts] };
    let splits = if run.hosts.is_empty() { [] } else { [run.rows] };
    for set in if BALANCED { agent::select(available) } else { [available] } {
        let rows = strips::split(set, BALANCED);
        if rows.is_empty() { continue; }
        sets.push(set.filter(|host, i| rows[i] > 0));
        splits.push(rows.filter(|count| count > 0));
    }
    if sets.is_empty() { throw "the grid does not fit in the memory of the hosts that are available"; }
    let best = agent::choose(sets.map(|set, i| strips::predict(set, splits[i], run.left)));
    run.hosts = sets[best];
    run.rows = splits[best];
    run.expected = strips::predict(run.hosts, run.rows, 1);
    run.steady = strips::predict(run.hosts, run.rows, 2) - run.expected;
}
