//! A module for schedulers that rank computers: it finds the capable ones, and sends tasks to the best.
//!
//! A script that imports it gains these parameters.
//! - `min_speed`, `min_cores`, `class`: what a computer must have. The class `""` is any.
//! - `idle_first`: computers that are idle now go before the rest, whatever their scores.
//! - `one_each`: every computer gets a task before any gets a second. By default the best fill their cores first.

const MIN_SPEED = param("min_speed", quantity("0 FLOPS"));
const MIN_CORES = param("min_cores", 1);
const CLASS = param("class", "");
const IDLE_FIRST = param("idle_first", false);
export const ONE_EACH = param("one_each", false);

// Capable members with a free core and a waiting task that they may have, even if they are busy or off.
// They are shuffled, so that ties favour nobody.
fn candidates() {
    let found = [];
    if run.unsent_tasks == 0 { return found; }
    let any_capable = false;
    for worker in workers() {
        any_capable = any_capable || is_capable(worker);
        if is_candidate(worker) {
            found.push(worker);
            let place = random(found.len());
            found[-1] = found[place];
            found[place] = worker;
        }
    }
    require(any_capable, "a computer that meets `min_speed`, `min_cores` and `class`");
    found
}

fn is_candidate(worker) {
    worker.free_cores > 0 && is_capable(worker) && worker.member && !worker.waiting(1).is_empty()
}

private fn is_capable(worker) {
    worker.speed >= MIN_SPEED && worker.cores >= MIN_CORES && (CLASS == "" || worker.class == CLASS)
}

// Fills the computers' free cores, highest score first. Computers with equal scores take turns.
fn place(computers, scores) {
    let order = [];
    let later = [];
    for index in ranked(scores) {
        if is_deferred(computers[index]) { later.push(index); } else { order.push(index); }
    }
    order.append(later);
    let blocked = [];
    let equals = [];
    for (index, place) in order {
        equals.push(computers[index]);
        if place + 1 < order.len() {
            let next = order[place + 1];
            let is_tie = scores[next] == scores[index] && is_deferred(computers[next]) == is_deferred(computers[index]);
            if ONE_EACH || is_tie { continue; }
        }
        let before = run.unsent_tasks;
        let left = take_turns(equals);
        if run.unsent_tasks == 0 { return; }
        // These may have taken the task that was too wide for a better computer.
        if run.unsent_tasks < before { blocked = take_turns(blocked); }
        blocked.append(left);
        equals = [];
    }
}

// Whether a computer may have a task, and has the cores and resources free for it.
fn fits(task, worker) { can_send(task, worker) && worker.has_room(task.workunit) }

fn is_deferred(worker) { IDLE_FIRST && worker.state != "idle" }

// Sends each computer its next task, round after round. Returns those for which the next is too wide.
private fn take_turns(computers) {
    loop {
        let before = run.unsent_tasks;
        let again = [];
        for worker in computers {
            for task in worker.waiting(1) {
                if fits(task, worker) { send(task, worker); }
                if worker.free_cores > 0 { again.push(worker); }
            }
        }
        if run.unsent_tasks == before { return again; }
        computers = again;
    }
}
