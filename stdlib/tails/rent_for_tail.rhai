//! Rents machines for the last workunits of each batch, and gives each back as soon as it has nothing to do.
//!
//! It is `reliable_pool` with a pool that is switched off until it is needed, so give that group a `price`. A
//! machine takes `boot` to start. For spot machines, give the group a trace or an `on_off` of their market: the
//! tasks of one that is taken away move to another, as of their last checkpoints.

import "claims" as claims;
import "reliable_pool" as pool;

const BOOT = param("boot", minutes(2));
const GROUP = pool::GROUP;

track("run", "will_rent", false);
// How many machines are switched on, and those that the market has taken away with their tasks.
track("run", "rented", 0);
track("worker", "is_rented", false);
track("run", "taken", dictionary());

fn on_start() {
    pool::on_start();
    for machine in workers(GROUP) { machine.switch_off(); }
    rent();
}

fn admit(worker) { pool::admit(worker) }

fn on_batch(batch) {
    pool::on_batch(batch);
    rent_soon();
}

fn on_create(workunit) {
    pool::on_create(workunit);
    rent_soon();
}

fn on_result(task) {
    pool::on_result(task);
    rent_soon();
}

fn on_verdict(task) {
    pool::on_verdict(task);
    rent_soon();
}

fn on_request(worker) {
    if worker.group != GROUP { return; }
    for task in stranded_tasks() {
        if worker.has_room(task.workunit) { task.migrate(worker); }
    }
    pool::on_request(worker);
    // One that is still uploading asks again once it has reported.
    if worker.in_progress == 0 && worker.tasks.is_empty() { worker.switch_off(); }
    note_switch(worker);
}

fn on_state(worker) {
    if worker.group != GROUP { return; }
    note_switch(worker);
    if worker.state == "off" { run.taken[worker] = true; }
    if !worker.switched_on { return; }
    if worker.state == "off" { rent_soon(); } else { wake(worker); }
}

fn on_timer(name) {
    if name == "rent" { run.will_rent = false; }
    rent();
}

fn on_end() { pool::on_end(); }

private fn rent_soon() {
    if run.will_rent || run.wanted.is_empty() && run.rented == 0 { return; }
    run.will_rent = true;
    set_timer("rent", 0);
}

// Switches machines on until those that are up or booting have room for every copy that is lacking.
private fn rent() {
    let machines = workers(GROUP);
    if run.rented == machines.len() { return; }
    let lacking = stranded_tasks().map(|task| task.workunit);
    for workunit in run.wanted {
        if workunit.exists && workunit.open { lacking.pad(lacking.len() + max(pool::copies_lacking(workunit), 0), workunit); }
    }
    if lacking.is_empty() { return; }
    claims::forget();
    for workunit in lacking { claims::want(workunit); }
    for machine in machines {
        if run.unclaimed == 0 { return; }
        let is_coming = machine.switched_on && (machine.booting || machine.state != "off");
        if is_coming && machine.free_cores > 0 { claims::claim(machine, true); }
    }
    let has_started = false;
    for machine in machines {
        if run.unclaimed == 0 { break; }
        if !machine.switched_on && claims::claim(machine, true) {
            machine.switch_on(BOOT);
            note_switch(machine);
            has_started = true;
        }
    }
    // The market may turn out to have none of those that were asked for.
    if has_started { set_timer("booted", max(BOOT, 1.0)); }
}

private fn note_switch(machine) {
    if machine.is_rented != machine.switched_on { run.rented += if machine.switched_on { 1 } else { -1 }; }
    machine.is_rented = machine.switched_on;
}

// The tasks of machines that the market has taken away.
private fn stranded_tasks() {
    let tasks = [];
    for machine in run.taken.keys() {
        if machine.state != "off" || machine.tasks.is_empty() {
            run.taken.remove(machine);
        } else {
            tasks.append(machine.tasks.filter(|task| task.workunit.open));
        }
    }
    tasks
}
