//! BOINC's server: its feeder, scheduler and transitioner, with the names and defaults of its own settings.
//!
//! Attach it to the scheduler. The parameters are declared in `boinc_config`. Times are plain numbers of seconds unless
//! the name says otherwise, and a list has an entry for each workload.
//!
//! | Subject | Parameters |
//! |---|---|
//! | Limits | `max_wus_to_send` 10, `max_wus_in_progress`, `max_wus_in_progress_gpu`, `app_max_wus_in_progress` (a list), `max_ncpus` 64, `gpu_multiplier` |
//! | Quota | `daily_result_quota` 500, `check_punitive` |
//! | Calls | `min_sendwork_interval`, `next_rpc_delay`, `send_result_abort`, `resend_lost_results` |
//! | Deadlines | `ignore_delay_bound`, `report_grace_period`, `delete_delay_hours` |
//! | Replicas | `one_result_per_user_per_wu`, `one_result_per_host_per_wu`, `homogeneous_redundancy`, `hr_class_static` |
//! | Retries | `reliable_on_priority`, `reliable_max_avg_turnaround`, `reliable_priority_on_over`, `reliable_priority_on_over_except_error`, `reliable_reduced_delay_bound` |
//! | Feeder | `shmem_work_items` 100, `feeder_order` "priority_order_create_time", `weights` (a list) |
//! | Estimates | `rte_no_stats`, `pfc_avg` (a list) |
//!
//! The others default to 0, `false` or an empty list. A host starts with the record that its `reported` traits give:
//! `consecutive_valid`, `max_jobs_per_day`, `n_jobs_today`, `turnaround_n`, `turnaround_avg`, `et_n` and `et_ratio`.
//! One whose name ends in `_` and a workload's holds for that workload.

import "boinc_config" as config;
import "boinc_estimates" as estimates;
import "boinc_feeder" as feeder;
import "boinc_results" as results;
import "daily_quota" as quota;
import "deadline_feasibility" as feasibility;
import "gpus" as gpus;
import "homogeneous_redundancy" as classes;
import "reliable_hosts" as reliable;
import "retries_first" as retries;
import "server_abort" as aborts;
import "task_limits" as limits;

const KEPT_APART = if config::ONE_RESULT_PER_USER { "owners" } else if config::ONE_RESULT_PER_HOST { "workers" } else { "nothing" };
const HAS_CLASSES = config::HOMOGENEOUS_REDUNDANCY > 0;
const HAS_RELIABLE = config::RELIABLE_ON_PRIORITY != 0;
const RETRY_PRIORITY = if config::PRIORITY_ON_OVER != 0 { config::PRIORITY_ON_OVER } else { config::PRIORITY_ON_OVER_EXCEPT_ERROR };
const INTERVAL = config::MIN_SENDWORK_INTERVAL;

track("worker", "called_at", -forever());
track("worker", "gets_work", true);
// The seconds that a host with GPUs still wants for its cores, and for its GPUs.
track("worker", "cpu_wanted", 0.0);
track("worker", "gpu_wanted", 0.0);
track("chain", "is_raised", false);
track("run", "sent_reliable", false);

fn on_start() {
    feeder::make_cache();
    if HAS_CLASSES { classes::on_start(); }
    for worker in workers() {
        // The margin allows for a client's clock.
        if INTERVAL > 0.0 { worker.tell("request_delay", max(1.01 * INTERVAL, INTERVAL + 1.0)); }
        if config::NEXT_RPC_DELAY > 0.0 { worker.tell("next_rpc_delay", config::NEXT_RPC_DELAY); }
        if config::REPORT_GRACE_PERIOD > 0.0 { worker.tell("report_grace_period", config::REPORT_GRACE_PERIOD); }
        if gpus::PRESENT { worker.tell("reads_gpu_req_secs", 1); }
        for workload in workloads() { read_record(worker, workload); }
        if !config::RTE_NO_STATS { estimates::revise(worker); }
    }
}

fn on_create(workunit) {
    workunit.kept_apart = KEPT_APART;
    workunit.awaits_late_answers = true;
    if HAS_CLASSES { classes::on_create(workunit); }
    // The next link of a chain inherits the priority of the last.
    if RETRY_PRIORITY != 0 { raise_priority(workunit, false); }
}

fn feed_rank(task) {
    feeder::rank(task)
}

fn on_request(worker) {
    if !config::RTE_NO_STATS { estimates::revise(worker); }
    feasibility::on_request(worker);
    // A reply that holds lost tasks holds no new ones.
    worker.gets_work = !(config::RESEND_LOST_RESULTS && results::resend_lost(worker));
    if config::SEND_RESULT_ABORT { aborts::on_request(worker); }
    if INTERVAL > 0.0 {
        if now() - worker.called_at < INTERVAL {
            worker.gets_work = false;
            wake_in(worker, worker.told("request_delay", 0.0));
        }
        worker.called_at = now();
    }
    if gpus::PRESENT {
        worker.cpu_wanted = worker.told("cpu_req_secs", forever());
        worker.gpu_wanted = worker.told("gpu_req_secs", forever());
    }
}

fn allowance(worker) {
    if !worker.gets_work { return 0; }
    // Most calls to a project that is short of work end here.
    if run.unsent_tasks == 0 { return 1; }
    scan_from(random());
    min(quota::allowance(worker), limits::allowance(worker))
}

fn accept(worker, task) {
    if gpus::PRESENT && !is_wanted(worker, task) {
        pass_over();
        return false;
    }
    (!HAS_RELIABLE || !needs_reliable(task) || reliable::accept_if_reliable(worker, task))
        && quota::accept(worker, task)
        && limits::accept(worker, task)
        && (config::IGNORE_DELAY_BOUND || feasibility::accept(worker, task))
}

fn on_send(task) {
    let worker = task.worker;
    if HAS_RELIABLE && needs_reliable(task) {
        run.sent_reliable = true;
        if config::REDUCED_DELAY_BOUND > 0.01 { shorten_deadline(worker, task); }
    }
    if config::REPORT_GRACE_PERIOD > 0.0 { task.deadline += config::REPORT_GRACE_PERIOD; }
    feasibility::on_send(task);
    limits::on_send(task);
    feeder::note_sent(task);
    if HAS_CLASSES { classes::on_send(task); }
    if config::RESEND_LOST_RESULTS { results::remember(task); }
    if gpus::PRESENT && gpus::are_used_by(task.workload) {
        worker.gpu_wanted -= worker.expected_time(task) * gpus::used_by(task.workload);
    } else if gpus::PRESENT {
        worker.cpu_wanted -= worker.expected_time(task) * task.workunit.cores;
    }
}

fn on_result(task) {
    quota::on_result(task);
    if HAS_RELIABLE { reliable::update_record(task); }
    if HAS_CLASSES { classes::on_result(task); }
    results::dismiss_if_too_late(task);
    if RETRY_PRIORITY != 0 && task.workunit.open { raise_priority(task.workunit, retries::needs_retry(task.workunit)); }
}

fn on_verdict(task) {
    quota::on_verdict(task);
    if HAS_RELIABLE { reliable::on_verdict(task); }
    if task.valid && !config::RTE_NO_STATS { estimates::learn(task); }
}

fn on_failed(workunit) {
    aborts::on_failed(workunit);
}

fn on_end() {
    reliable::on_end();
    // A retry has its priority raised, so a run that only lacked retries is in order.
    let could_need_them = run.sent_reliable || run.refused || RETRY_PRIORITY >= config::RELIABLE_ON_PRIORITY;
    require(!HAS_RELIABLE || could_need_them, "work whose priority reaches `reliable_on_priority`");
    require(HAS_RELIABLE || config::REDUCED_DELAY_BOUND == 0.0, "a `reliable_on_priority` for its `reliable_reduced_delay_bound`");
}

fn needs_reliable(task) {
    task.workunit.priority >= config::RELIABLE_ON_PRIORITY
}

fn raise_priority(workunit, is_raised) {
    if workunit.is_raised == is_raised { return; }
    workunit.is_raised = is_raised;
    workunit.priority += if is_raised { RETRY_PRIORITY } else { -RETRY_PRIORITY };
}

// A host gets up to twice the shorter deadline if it needs that, and the usual one if even so the task would not fit.
fn shorten_deadline(worker, task) {
    let reduced = task.deadline * config::REDUCED_DELAY_BOUND;
    let ample = 2.0 * feasibility::duration(worker, task);
    let deadline = if ample > reduced && ample < min(task.deadline, 2.0 * reduced) { ample } else { reduced };
    if config::IGNORE_DELAY_BOUND || feasibility::fits(worker, task, deadline) { task.deadline = deadline; }
}

// A host that asks for a kind of work gets at least enough for its free cores or GPUs.
fn is_wanted(worker, task) {
    let on_gpu = gpus::are_used_by(task.workload);
    let wanted = if on_gpu { worker.gpu_wanted } else { worker.cpu_wanted };
    if wanted > 0.0 { return true; }
    worker.told(if on_gpu { "gpu_req_secs" } else { "cpu_req_secs" }, 0.0) > 0.0 && worker.has_room(task.workunit)
}

fn read_record(worker, workload) {
    let record = worker.history(workload);
    record.streak = recorded(worker, workload, "consecutive_valid", 0).to_int();
    record.per_core = max(recorded(worker, workload, "max_jobs_per_day", record.per_core).to_int(), 1);
    record.sent_before_today = -recorded(worker, workload, "n_jobs_today", 0).to_int();
    record.samples = recorded(worker, workload, "turnaround_n", 0).to_int();
    record.turnaround = recorded(worker, workload, "turnaround_avg", 0);
    record.et_n = recorded(worker, workload, "et_n", 0).to_int();
    record.et_ratio = recorded(worker, workload, "et_ratio", 1);
    if reliable::is_reliable(record) { run.proved = true; }
}

fn recorded(worker, workload, name, missing) {
    let own = `${name}_${workload}`;
    if worker.has(own) { worker.number(own) } else if worker.has(name) { worker.number(name) } else { 1.0 * missing }
}
