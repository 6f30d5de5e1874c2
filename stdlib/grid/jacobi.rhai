//! Jacobi 2D: solves a grid in `strips`, one a host, with a barrier after each of `iterations`.
//!
//! Attach it to the scheduler; it submits to the first workload, from the time `start`. With `balanced`, `agent`
//! picks the hosts and sizes the strips, and again whenever an iteration's time surprises it. Otherwise all hosts
//! get equal strips. A strip takes all of its host's cores, and strips are cut afresh when a host has come or gone.
//! It records the seconds `predicted` and `actual`, and the series `hosts`.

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
// The hosts that they were chosen from, and the batch of the present iteration.
track("run", "available", []);
track("run", "batch_id", -1);
track("chain", "strip", -1);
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
    if batch.open || batch.id != run.batch_id { return; }
    count("predicted", run.expected);
    count("actual", now() - batch.created);
    run.left -= 1;
    run.last_hosts = run.hosts;
    run.last_rows = run.rows;
    if run.left > 0 { iterate(BALANCED && agent::adapt(run.expected, now() - batch.created)); }
    if run.left == 0 { agent::finish(); }
}

fn plan() {
    for task in unsent() {
        if task.workunit.strip >= 0 && !task.workunit.host[0].member { hand_on(task.workunit); }
    }
    let sent = agent::dispatch();
    if sent.is_empty() { return; }
    let gained = run.site_names.map(|site| strips::gains(run.hosts, run.rows, site));
    for task in sent {
        // The later links of a chain go on from the first, which had the edges.
        if task.workunit.link > 0 { continue; }
        let i = task.workunit.strip;
        if i > 0 { task.receive(strips::ROW, run.hosts[i - 1].site); }
        if i + 1 < run.hosts.len() { task.receive(strips::ROW, run.hosts[i + 1].site); }
        for (site, place) in run.site_names { task.receive(gained[place][i], site); }
    }
}

// The strongest host finishes the strip of one that has left.
fn hand_on(workunit) {
    let hosts = agent::discover(workunit.workload);
    if !hosts.is_empty() { settle(workunit, hosts.max_by(|host| host.speed * host.cores)); }
}

// Spreads a strip over all the cores of a host.
fn settle(workunit, host) {
    let size = workunit.estimate * workunit.cores / host.cores;
    workunit.host = [host];
    workunit.cores = host.cores;
    workunit.size = size;
    workunit.estimate = size;
}

fn iterate(afresh) {
    run.expected = run.steady;
    let available = agent::discover(workloads()[0]);
    if afresh || (!available.is_empty() && available != run.available) { schedule(available); }
    record("hosts", run.hosts.len());
    let batch = agent::execute(workloads()[0], run.hosts, run.rows.map(|rows| strips::size(rows)));
    run.batch_id = batch.id;
    for (workunit, i) in batch.workunits {
        workunit.strip = i;
        workunit.cores = 1;
        settle(workunit, run.hosts[i]);
    }
}

fn schedule(available) {
    if available.is_empty() && run.hosts.is_empty() { throw "no host is available at `start`; make that later"; }
    run.available = available;
    // Staying as it is costs no moves, and so is a candidate too.
    let may_stay = BALANCED && !run.hosts.is_empty() && run.hosts.all(|host| host in available);
    let sets = if may_stay { [run.hosts] } else { [] };
    let splits = if may_stay { [run.rows] } else { [] };
    for set in if BALANCED { agent::select(available) } else { [available] } {
        let rows = strips::split(set, BALANCED);
        if rows.is_empty() { continue; }
        sets.push(set.filter(|host, i| rows[i] > 0));
        splits.push(rows.filter(|count| count > 0));
    }
    // Hosts that are away for now may come back, so the strips wait for them.
    if sets.is_empty() && !run.hosts.is_empty() && (available.is_empty() || run.hosts.all(|host| host.member)) { return; }
    if sets.is_empty() { throw "the grid does not fit in the memory of the hosts that are available"; }
    let best = agent::choose(sets.map(|set, i| strips::predict(set, splits[i], run.left)));
    run.hosts = sets[best];
    run.rows = splits[best];
    run.expected = strips::predict(run.hosts, run.rows, 1);
    run.steady = strips::predict(run.hosts, run.rows, 2) - run.expected;
}
