//! Hands out tasks in chunks, one to each worker that runs dry. A chunk pays the workload's `overhead` once.
//!
//! With N tasks at the start, R of them left and P workers, a chunk's size by `strategy` is:
//!   "FIXED"  N / P, so that each worker gets one.
//!   "SS"     1.
//!   "FSC"    `size`, or if that is 0, (√2 N h / (σ P √ln P))^(2/3), for overhead h and the standard
//!            deviation σ of a task's time, `spread`. It is at most N / P.
//!   "GSS"    R / P.
//!   "TSS"    From N / 2P down to 1, in equal whole steps.
//!   "FAC2"   R / 2P, for P chunks in a row.
//! Sizes are rounded up, and recorded as the series `chunk`. N is counted afresh once the queue has emptied.

const STRATEGY = param("strategy", "FAC2");
const SIZE = param("size", 0);
const SPREAD = param("spread", seconds(1));

if !(STRATEGY in ["FIXED", "SS", "FSC", "GSS", "TSS", "FAC2"]) {
    throw `unknown strategy "${STRATEGY}": write FIXED, SS, FSC, GSS, TSS or FAC2`;
}
if SIZE < 0 { throw "`size` cannot be negative"; }

series("chunk");
track("run", "total", 0);
track("run", "chunks", 0);
track("run", "factored", 0);
track("run", "crew", 0);

fn on_start() {
    run.crew = workers().len();
}

fn plan() {
    if run.unsent_tasks > 0 { deal(idle_workers(), run.crew); }
}

// Gives a chunk to each of the `hungry` workers, out of a crew of `p`.
fn deal(hungry, p) {
    for worker in hungry {
        let first = worker.waiting(1);
        if first.is_empty() { continue; }
        if run.total == 0 {
            run.total = run.unsent_tasks;
            run.chunks = 0;
        }
        record("chunk", send_chunk(worker, next_size(run.total, run.unsent_tasks, p, first[0].workunit.overhead)));
        run.chunks += 1;
        if run.unsent_tasks == 0 { run.total = 0; }
    }
}

// Returns how many tasks were sent.
fn send_chunk(worker, size) {
    let sent = 0;
    for task in worker.waiting(size) {
        if !can_send(task, worker) { continue; }
        if sent > 0 { task.workunit.overhead = 0.0; }
        send(task, worker);
        sent += 1;
    }
    sent
}

private fn next_size(n, r, p, overhead) {
    switch STRATEGY {
        "FIXED" => divide_up(n, p),
        "SS" => 1,
        "FSC" => if SIZE > 0 { SIZE } else { fixed_size(n, p, overhead) },
        "GSS" => divide_up(r, p),
        "TSS" => {
            let first = divide_up(n, 2 * p);
            let steps = max(divide_up(2 * n, first + 1) - 1, 1);
            max(first - run.chunks * ((first - 1) / steps), 1)
        }
        _ => {
            if run.chunks % p == 0 { run.factored = divide_up(r, 2 * p); }
            run.factored
        }
    }
}

private fn fixed_size(n, p, overhead) {
    if p == 1 || SPREAD == 0.0 { return divide_up(n, p); }
    let size = (sqrt(2.0) * n * overhead / (SPREAD * p * sqrt(ln(p.to_float())))) ** (2.0 / 3.0);
    max(min(size, n.to_float() / p).ceiling().to_int(), 1)
}

private fn divide_up(a, b) { (a + b - 1) / b }
