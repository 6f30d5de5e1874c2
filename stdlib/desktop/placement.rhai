//! A module for schedulers that rank computers: it finds the capable ones, and sends tasks to the best.
//!
//! A script that imports it gains these parameters.
//! - `min_speed`, `min_cores`, `class`: what a computer must have. The class `""` is any.
//! - `idle_first`: computers that are idle now go before the rest, whatever their scores.

const MIN_SPEED = param("min_speed", quantity("0 FLOPS"));
const MIN_CORES = param("min_cores", 1);
const CLASS = param("class", "");
const IDLE_FIRST = param("idle_first", false);

// Capable members with a free core, even if they are busy or off, and none if no task is waiting.
// They are shuffled, so that ties favour nobody.
fn candidates() {
    let found = [];
    if run.unsent_tasks == 0 { return found; }
    for worker in workers() {
        let capable = worker.speed >= MIN_SPEED && worker.cores >= MIN_CORES && (CLASS == "" || worker.class == CLASS);
        if capable && worker.free_cores > 0 && worker.member {
            found.push(worker);
            let place = random(found.len());
            found[-1] = found[place];
            found[place] = worker;
        }
    }
    found
}

// Sends a task to each computer, highest score first, and goes round again while any has a free core.
fn place(computers, scores) {
    let order = [];
    let later = [];
    for index in ranked(scores) {
        if IDLE_FIRST && computers[index].state != "idle" { later.push(index); } else { order.push(index); }
    }
    order.append(later);
    while !order.is_empty() {
        let again = [];
        for index in order {
            if give_task(computers[index]) && computers[index].free_cores > 0 { again.push(index); }
        }
        order = again;
    }
}

// Looks no further down the queue than it must.
private fn give_task(worker) {
    let depth = 1;
    loop {
        for task in unsent(depth) {
            if can_send(task, worker) {
                send(task, worker);
                return true;
            }
        }
        if depth >= run.unsent_tasks { return false; }
        depth *= 8;
    }
}
