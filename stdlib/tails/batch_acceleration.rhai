//! BOINC's batch acceleration: the end of a batch goes first, to fast workers, with extra copies.
//!
//! Attach it to the scheduler. Every `period` it looks at the batches that are over the share `after`
//! done, or have fewer than `few` chains left. Their workunits gain a priority and go only to fast
//! workers, and each gets another copy unless one is unsent or younger than the batch's median.
//!
//! A batch has a median turnaround once it has `answers`. A worker is fast if its turnarounds in the
//! last 30 days' batches average below their medians, a time-out counting as ten medians. Nothing
//! happens unless over `workers` have answered for the workload, and over the share `fast` are fast.
//!
//! Unlike in BOINC, a workunit is kept for fast workers only if over that share of those that can run it are
//! fast, so that its class, its cores or its quorum cannot leave it waiting for workers that do not exist.

import "extra_copies" as extra;

const PERIOD = param("period", hours(1));
const AFTER = param("after", 0.85);
const FEW = param("few", 20);
const ANSWERS = param("answers", 100);
const WORKERS = param("workers", 100);
const FAST = param("fast", 0.25);
// Leads are counted in whole billionths of a median, so that they can be taken off again exactly.
const MEDIAN = 1_000_000_000;

require_share("after", AFTER);
require_share("fast", FAST);
require_batch();

// These outlive their batches, so they are lists by the batch's id.
track("run", "batches", []);
track("run", "created", []);
track("run", "workload", []);
track("run", "times", []);
track("run", "answerers", []);
track("run", "defaulters", []);
// What each batch has added to the ratings: the workers, the lead that each gained, and how many of them answered.
track("run", "rated", []);
track("run", "leads", []);
track("run", "rated_answers", []);
// The batches whose results have changed since then, those that may be open, and the first that is not old.
track("run", "changed", dictionary());
track("run", "open", []);
track("run", "first_recent", 0);
track("batch", "median", 0.0);
track("worker", "lead", 0);
// Its answers that count in the ratings, for each workload.
track("worker", "answers", workloads().map(|workload| 0));
track("chain", "rushed", false);
track("chain", "reserved", false);
// As of the last review: the fast workers, and whether they are enough for each kind of workunit.
track("run", "fast", []);
track("run", "enough", #{});
track("run", "released", false);
track("run", "acted", false);
track("run", "lacking", "a batch that is near its end when a `period` ends");

fn on_start() { set_timer("accelerate", PERIOD); }

fn on_create(workunit) {
    extra::on_create(workunit);
    if workunit.in_batch && workunit.batch.id == run.batches.len() {
        run.batches.push(workunit.batch);
        run.created.push(now());
        run.open.push(workunit.batch);
        run.workload.push(workloads().index_of(workunit.workload));
        run.times.push([]);
        run.answerers.push([]);
        run.defaulters.push([]);
        run.rated.push([]);
        run.leads.push([]);
        run.rated_answers.push(0);
    }
}

fn on_result(task) {
    if !task.workunit.in_batch { return; }
    let id = task.workunit.batch.id;
    if is_old(id) { return; }
    run.changed[id] = true;
    if task.state == "timed_out" {
        run.defaulters[id].push(task.worker);
    } else if task.state == "pending" {
        run.times[id].push(now() - task.sent_at);
        run.answerers[id].push(task.worker);
        // A late answer takes the place of its time-out.
        if now() > task.due { run.defaulters[id].remove(run.defaulters[id].index_of(task.worker)); }
    }
}

fn accept(worker, task) { !task.workunit.reserved || worker.lead > 0 }

fn on_timer(name) {
    set_timer(name, PERIOD);
    while run.first_recent < run.batches.len() && is_old(run.first_recent) {
        let id = run.first_recent;
        run.times[id] = [];
        run.answerers[id] = [];
        run.defaulters[id] = [];
        run.changed[id] = true;
        run.first_recent += 1;
    }
    // By workload. Rating looks at every worker, so it is done once for all of a workload's batches.
    let possible = #{};
    run.enough.clear();
    run.released = false;
    run.open.retain(|batch| batch.exists && batch.open);
    for batch in run.open {
        let left = batch.chains - batch.done - batch.failed;
        if batch.chains - left > AFTER * batch.chains || left < FEW {
            if !(batch.workload in possible) { possible[batch.workload] = rate_workers(batch.workload); }
            for workunit in batch.workunits { rush(workunit, possible[batch.workload]); }
        }
    }
    for worker in idle_workers() { if worker.lead > 0 || run.released { wake(worker); } }
}

fn on_end() {
    require(run.acted || run.batches.is_empty(), run.lacking);
}

fn is_old(id) { now() - run.created[id] >= days(30) }

// Gives each worker its lead on the medians, and says whether the workload has enough fast ones.
fn rate_workers(workload) {
    for id in run.changed.keys() { rate_batch(id); }
    run.changed.clear();
    let place = workloads().index_of(workload);
    let known = workers().filter(|worker| worker.answers[place] > 0);
    let fast = known.filter(|worker| worker.lead > 0).len();
    run.fast = workers().filter(|worker| worker.lead > 0 && worker.member);
    run.lacking = if known.is_empty() && worker_count() > WORKERS {
        "a batch with its `answers` of " + ANSWERS
    } else if known.len() <= WORKERS {
        "answers from more than its `workers` of " + WORKERS
    } else {
        "more than its share `fast` of the workers to be fast"
    };
    known.len() > WORKERS && fast > FAST * known.len()
}

// Replaces what a batch has added to the ratings.
fn rate_batch(id) {
    count_batch(id, -1);
    let times = run.times[id];
    if times.len() < max(ANSWERS, 1) {
        run.rated[id] = [];
        run.leads[id] = [];
        return;
    }
    let median = quantile(times, 0.5);
    if run.batches[id].exists { run.batches[id].median = median; }
    run.rated[id] = run.answerers[id] + run.defaulters[id];
    run.rated_answers[id] = times.len();
    run.leads[id] = times.map(|time| (max(1.0 - time / median, -1e6) * MEDIAN).round().to_int());
    run.leads[id].pad(run.rated[id].len(), (1 - 10) * MEDIAN);
    count_batch(id, 1);
}

fn count_batch(id, sign) {
    for (worker, index) in run.rated[id] {
        worker.lead += sign * run.leads[id][index];
        if index < run.rated_answers[id] { worker.answers[run.workload[id]] += sign; }
    }
}

fn suits_fast_workers(workunit) {
    let kind = `${workunit.workload} ${workunit.class} ${workunit.cores}`;
    if !(kind in run.enough) {
        let able = workers().filter(|worker| worker.answers.sum() > 0 && worker.member && meets_needs(worker, workunit));
        run.enough[kind] = able.filter(|worker| worker.lead > 0).len() > FAST * able.len();
    }
    if !run.enough[kind] { return false; }
    // Those that have had a task of it may not have another.
    for index in 0..run.fast.len() {
        if run.fast[index].can_run(workunit) { return true; }
    }
    false
}

fn meets_needs(worker, workunit) {
    worker.runs(workunit.workload) && worker.cores >= workunit.cores
        && (workunit.class == "" || workunit.class == worker.class)
}

fn rush(workunit, possible) {
    if workunit.rushed != possible { workunit.priority += if possible { 1 } else { -1 }; }
    workunit.rushed = possible;
    let reserved = possible && suits_fast_workers(workunit);
    if workunit.reserved && !reserved { run.released = true; }
    workunit.reserved = reserved;
    if possible { run.acted = true; }
    if !possible || workunit.waiting_for > 0 || workunit.tasks.len() >= workunit.max_total { return; }
    for task in workunit.tasks {
        if task.state == "unsent" { return; }
        if task.state == "in_progress" && now() - task.sent_at < workunit.batch.median { return; }
    }
    extra::allow(workunit, 1);
    workunit.add_tasks(1);
}
