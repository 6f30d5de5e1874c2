//! Hands out tasks in chunks, one for each core that runs dry. A chunk pays the workload's `overhead` once.
//!
//! With N tasks at the start, R of them left and room for P like the next to run at once, a chunk's size by
//! `strategy` is:
//!   "FIXED"  N / P, so that each gets one.
//!   "SS"     1.
//!   "FSC"    `size`, or if that is 0, (√2 N h / (σ P √ln P))^(2/3), for overhead h and the standard
//!            deviation σ of a task's time, `spread`. It is at most N / P.
//!   "GSS"    R / P.
//!   "TSS"    From N / 2P down to 1, in equal whole steps.
//!   "FAC2"   R / 2P, for P chunks in a row.
//! Sizes are rounded up, and recorded as the series `chunk`. N is counted afresh once the queue has emptied.
//! A chunk is cut short by the scenario's `cache`, and where it would take over half of its deadline.

import "commitments" as commitments;

const STRATEGY = param("strategy", "FAC2");
const SIZE = param("size", 0);
const SPREAD = param("spread", seconds(1));
const HAS_RESOURCES = !resources().is_empty();

if !(STRATEGY in ["FIXED", "SS", "FSC", "GSS", "TSS", "FAC2"]) {
    throw `unknown strategy "${STRATEGY}": write FIXED, SS, FSC, GSS, TSS or FAC2`;
}
if SIZE < 0 { throw "`size` cannot be negative"; }

series("chunk");
track("run", "total", 0);
// A chunk counts for the cores of its first task, so that wide and narrow ones can be added up. These are the sums
// since N was counted and since FAC2 began its round, and R at that time.
track("run", "dealt", 0);
track("run", "dealt_in_round", 0);
track("run", "left_at_round", 0);
// The cores of each worker that shares the work, and how many tasks of the latest width they have room for.
track("run", "crew", []);
track("run", "width", 0);
track("run", "room", 0);

fn plan() {
    if run.unsent_tasks == 0 { run.total = 0; }
    if run.unsent_tasks == 0 || idle_workers(1).is_empty() { return; }
    if run.total == 0 { begin(crew_to_count()); }
    deal(idle_workers());
}

// With a free worker for each task, every chunk is one task, however many other workers there are.
private fn crew_to_count() {
    let tasks = unsent();
    if tasks.len() < run.unsent_tasks { return workers(); }
    let first = tasks[0].workunit;
    let free = [];
    for worker in idle_workers() {
        if worker.has_room(first) && can_send(tasks[0], worker) { free.push(worker); }
        if free.len() == run.unsent_tasks { break; }
    }
    let is_plenty = free.len() == tasks.len() && tasks.all(|task| is_alike(task.workunit, first));
    if is_plenty { free } else { workers() }
}

private fn is_alike(workunit, other) {
    workunit.workload == other.workload && workunit.class == other.class && workunit.cores == other.cores
}

// Takes the tasks that wait now as the N to share among these workers.
fn begin(crew) {
    run.total = run.unsent_tasks;
    run.dealt = 0;
    run.dealt_in_round = 0;
    count_crew(crew);
}

// Workers that are away or yet to join count too, or the first to come would be dealt everything.
fn count_crew(crew) {
    let able = crew.filter(|worker| commitments::remains(worker) && !worker.waiting(1).is_empty());
    run.crew = able.map(|worker| worker.cores);
    run.width = 0;
}

// Gives the `hungry` workers their chunks. One for which the next task is too wide may get the task after it,
// once another worker has taken that one.
fn deal(hungry) {
    while !hungry.is_empty() && run.unsent_tasks > 0 {
        let before = run.unsent_tasks;
        let blocked = [];
        for worker in hungry {
            if feed(worker) { blocked.push(worker); }
            if run.unsent_tasks == 0 { break; }
        }
        hungry = if run.unsent_tasks < before { blocked } else { [] };
    }
    if run.unsent_tasks == 0 { run.total = 0; }
}

// Returns whether the worker has cores left that are too few for the next task.
private fn feed(worker) {
    let free = worker.free_cores;
    while free > 0 {
        let next = worker.waiting(1);
        if next.is_empty() { return false; }
        let workunit = next[0].workunit;
        if workunit.cores > free || HAS_RESOURCES && !worker.has_room(workunit) { return true; }
        if !commitments::may_queue(worker, workunit) { return false; }
        record("chunk", send_chunk(worker, next_size(workunit)));
        run.dealt += workunit.cores;
        run.dealt_in_round += workunit.cores;
        if run.dealt_in_round >= run.room * workunit.cores { run.dealt_in_round = 0; }
        free -= workunit.cores;
    }
    false
}

// Returns how many tasks were sent.
fn send_chunk(worker, size) {
    let sent = 0;
    while sent < size {
        let tasks = worker.waiting(size - sent);
        if tasks.is_empty() { break; }
        for task in tasks {
            // The chunk may hold another copy of the same workunit by now.
            if !can_send(task, worker) { continue; }
            if !commitments::may_queue(worker, task.workunit) { return sent; }
            if sent > 0 { task.waive_overhead(); }
            send(task, worker);
            sent += 1;
        }
    }
    sent
}

private fn next_size(workunit) {
    let width = workunit.cores;
    if width != run.width {
        run.width = width;
        run.room = max(run.crew.map(|cores| cores / width).sum(), 1);
    }
    let n = run.total;
    let r = run.unsent_tasks;
    let p = run.room;
    switch STRATEGY {
        "FIXED" => divide_up(n, p),
        "SS" => 1,
        "FSC" => if SIZE > 0 { SIZE } else { fixed_size(n, p, workunit.overhead) },
        "GSS" => divide_up(r, p),
        "TSS" => {
            let first = divide_up(n, 2 * p);
            let steps = max(divide_up(2 * n, first + 1) - 1, 1);
            max(first - run.dealt / width * ((first - 1) / steps), 1)
        }
        _ => {
            if run.dealt_in_round == 0 { run.left_at_round = r; }
            divide_up(run.left_at_round, 2 * p)
        }
    }
}

private fn fixed_size(n, p, overhead) {
    if p == 1 || SPREAD == 0.0 { return divide_up(n, p); }
    let size = (sqrt(2.0) * n * overhead / (SPREAD * p * sqrt(ln(p.to_float())))) ** (2.0 / 3.0);
    max(min(size, n.to_float() / p).ceiling().to_int(), 1)
}

private fn divide_up(a, b) { (a + b - 1) / b }
