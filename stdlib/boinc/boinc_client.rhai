//! BOINC's client, attached to one project: its buffer, calls, back-off and deadlines.
//!
//! Attach it to a group. It calls when a core or a GPU would fall idle within the least buffer, or when a report is
//! due, and every call tops the buffer up. The parameters are declared in `boinc_preferences`.
//!
//! | Parameter | Default | |
//! |---|---|---|
//! | `work_buf_min_days`, `work_buf_additional_days` | 0.1, 0.5 | ~ |
//! | `on_frac`, `active_frac` | 1 | ~ What it has learned of its host so far. A new client has 1 |
//! | `project_max_concurrent` | 0 | ~ The most tasks that run at once, or 0 for no limit |
//! | `max_concurrent` | | The same for each workload, as a list |
//! | `report_results_immediately` | false | |
//! | `max_overdue_days` | -1 | A started task is never dropped unless it is 0 or more |
//!
//! Those marked ~ take a number or a distribution, and a worker's trait of the same name goes before either.

import "boinc_preferences" as preferences;
import "abort_overdue" as overdue;
import "boinc_cpu_sched" as cpu_sched;
import "client_backoff" as backoff;
import "deferred_reports" as reports;
import "gpus" as gpus;

// A client looks at its buffer once a minute, and leaves a few seconds between calls.
const LOOKS_EVERY = minutes(1);
const BETWEEN_CALLS = 5.0;
const MOST_TASKS = 1000;
const LONGEST_REQUEST = days(28);
// GPU tasks have an outlook of their own, so none runs in that of the cores.
const CPU_LIMITS = if gpus::PRESENT { workloads().map(|workload| cpu_limit(workload)) } else { cpu_sched::LIMITS };

// The cores that it keeps a buffer for.
track("worker", "cpu_slots", 0);
track("worker", "report_at", forever());
track("worker", "quiet_until", 0.0);
// For its cores and for its GPUs: whether it waits for work from this call, and its back-off after calls without any.
track("worker", "cpu_awaited", false);
track("worker", "cpu_empty_replies", 0);
track("worker", "cpu_asks_at", 0.0);
track("worker", "gpu_awaited", false);
track("worker", "gpu_empty_replies", 0);
track("worker", "gpu_asks_at", 0.0);

counter("not_started");

fn on_state(worker) {
    if worker.known_state == "" {
        if worker.state == "off" { return; }
        preferences::choose(worker);
        worker.cpu_slots = cpu_slots(worker);
    }
    // The client saves its back-off as it exits, but does not read it back.
    if worker.state == "off" {
        clear_backoff(worker, false);
        clear_backoff(worker, true);
    }
    preferences::learn(worker);
    overdue::on_state(worker);
    if worker.state == "idle" { wake(worker); }
}

fn request(worker) {
    let cpu = cpu_outlook(worker);
    let wait = time_to_call(worker, cpu);
    if wait > 0.0 {
        wake_in(worker, wait);
        if worker.endangered > 0 || gpus::PRESENT { set_timer("preempt", 0, worker); }
        return 0;
    }
    worker.tell("available_frac", worker.available);
    let seconds = shortfall(worker, cpu);
    worker.cpu_awaited = seconds > 0.0;
    worker.tell("estimated_delay", estimated_delay(worker, cpu));
    if gpus::PRESENT && gpus::of(worker) > 0 { seconds = add_gpu_request(worker, seconds); }
    if seconds > 0.0 { ask_seconds(seconds) } else { ask_nothing() }
}

// `on_reply` decides when to call again.
fn retry_after(worker) {
    forever()
}

fn on_send(task) {
    clear_backoff(task.worker, gpus::PRESENT && gpus::are_used_by(task.workload));
    cpu_sched::note_sent(task);
    overdue::on_send(task);
}

fn on_reply(worker) {
    if run.server_up {
        worker.failures = 0;
        worker.report_at = now() + worker.told("next_rpc_delay", forever());
        worker.quiet_until = now() + max(worker.told("request_delay", 0.0), BETWEEN_CALLS);
        back_off(worker);
    } else {
        worker.quiet_until = now() + backoff::after_failure(worker);
    }
    preferences::learn(worker);
    wake_in(worker, max(time_to_call(worker, cpu_outlook(worker)), 0.0));
    cpu_sched::make_room(worker);
}

// Reports go with calls, so the model is told to keep them back.
fn report_after(worker, task) {
    clear_backoff(worker, gpus::PRESENT && gpus::are_used_by(task.workload));
    let deadline = overdue::deadline(task);
    let wait = min(reports::longest_wait(worker, deadline), deadline - worker.least_buffer - now());
    worker.report_at = min(worker.report_at, if preferences::REPORT_RESULTS_IMMEDIATELY { now() } else { now() + wait });
    wake(worker);
    forever()
}

fn on_result(task) {
    if task.state == "error" && !task.started {
        count("not_started");
        let worker = task.worker;
        worker.report_at = now();
    }
    overdue::on_result(task);
}

fn on_timer(name, subject) {
    if name == "preempt" { cpu_sched::make_room(subject); } else { overdue::on_timer(name, subject); }
}

fn pick(worker) {
    cpu_sched::first_to_run(worker)
}

fn pick_instead(worker, blocked) {
    cpu_sched::narrower_task(worker, blocked)
}

fn cpu_limit(workload) {
    if gpus::are_used_by(workload) { 0 } else { cpu_sched::LIMITS.get(workloads().index_of(workload)) ?? preferences::UNLIMITED }
}

fn cpu_slots(worker) {
    let slots = 0;
    for workload in workloads() {
        if worker.runs(workload) { slots += cpu_limit(workload); }
    }
    min(worker.cores, min(slots, worker.most_running))
}

fn cpu_outlook(worker) {
    let cores = worker.cpu_slots;
    // A GPU task takes a core too.
    if gpus::PRESENT { cores = min(cores, worker.cores - (worker.capacity("gpu") - worker.unused("gpu")).ceiling().to_int()); }
    worker.outlook(max(cores, 0), CPU_LIMITS)
}

fn gpu_outlook(worker) {
    worker.outlook("gpu", cpu_sched::LIMITS)
}

// The seconds until it should call, as things stand. It also counts the tasks that are in danger.
fn time_to_call(worker, cpu) {
    let is_disordered = now() < worker.disordered_until;
    worker.endangered = if is_disordered { cpu.late(worker.available, margin(worker)) } else { 0 };
    let wait = max(time_to_fetch(worker, cpu), worker.cpu_asks_at - now());
    if gpus::PRESENT && gpus::of(worker) > 0 {
        let gpu = gpu_outlook(worker);
        if is_disordered { worker.endangered += gpu.late(worker.available, margin(worker)); }
        wait = min(wait, max(time_to_fetch(worker, gpu), worker.gpu_asks_at - now()));
    }
    max(min(wait, worker.report_at - now()), worker.quiet_until - now())
}

// Tasks that wait for `max_concurrent` leave cores unused, so it also stops fetching once they fill the buffer.
fn time_to_fetch(worker, outlook) {
    if worker.in_progress > MOST_TASKS { return forever(); }
    let available = worker.available;
    let wait = max(outlook.saturated - worker.least_buffer * available, outlook.last_start - worker.full_buffer * available);
    if wait < 0.0 { 0.0 } else { max(wait, LOOKS_EVERY) }
}

// The seconds of computing that would fill the buffer.
fn shortfall(worker, outlook) {
    let available = worker.available;
    let full = worker.full_buffer * available;
    if outlook.saturated >= full || outlook.last_start > full || worker.in_progress > MOST_TASKS { return 0.0; }
    // The server takes no host to be available for less than a tenth of the time.
    max(min(outlook.unused(full) / available, LONGEST_REQUEST) * max(available, 0.1), 1.0)
}

// The seconds on the clock for which the tasks in danger keep the host from starting another.
fn estimated_delay(worker, outlook) {
    outlook.late_time(worker.available, margin(worker)) / worker.available
}

// A task is in danger if it would end within this long of the time at which the server gives up on it.
fn margin(worker) {
    worker.least_buffer + worker.told("report_grace_period", 0.0)
}

// Returns the seconds to ask for in all. A server that reads the two requests apart stops by itself.
fn add_gpu_request(worker, cpu_seconds) {
    let gpu = gpu_outlook(worker);
    let seconds = shortfall(worker, gpu);
    worker.gpu_awaited = seconds > 0.0;
    worker.tell("cpu_req_secs", cpu_seconds);
    worker.tell("gpu_req_secs", seconds);
    worker.tell("gpu_estimated_delay", estimated_delay(worker, gpu));
    if seconds > 0.0 && worker.told("reads_gpu_req_secs", 0.0) > 0.0 { LONGEST_REQUEST * worker.cores } else { cpu_seconds + seconds }
}

// A call that was made for another reason during a back-off does not lengthen it.
fn back_off(worker) {
    if worker.cpu_awaited && now() >= worker.cpu_asks_at {
        worker.cpu_empty_replies += 1;
        worker.cpu_asks_at = now() + backoff::after_empty_replies(worker.cpu_empty_replies);
    }
    if gpus::PRESENT && worker.gpu_awaited && now() >= worker.gpu_asks_at {
        worker.gpu_empty_replies += 1;
        worker.gpu_asks_at = now() + backoff::after_empty_replies(worker.gpu_empty_replies);
    }
}

fn clear_backoff(worker, on_gpu) {
    if on_gpu {
        worker.gpu_awaited = false;
        worker.gpu_empty_replies = 0;
        worker.gpu_asks_at = 0.0;
    } else {
        worker.cpu_awaited = false;
        worker.cpu_empty_replies = 0;
        worker.cpu_asks_at = 0.0;
    }
}
