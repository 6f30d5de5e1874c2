//! A module with the parameters of `boinc_client`, and what a client learns of its own host.
//!
//! They have the names, units and defaults of BOINC's settings. Those that take a distribution are drawn once for
//! each worker, unless it has a trait of that name.

const WORK_BUF_MIN_DAYS = param("work_buf_min_days", fixed(0.1));
const WORK_BUF_ADDITIONAL_DAYS = param("work_buf_additional_days", fixed(0.5));
const PROJECT_MAX_CONCURRENT = param("project_max_concurrent", fixed(0));
const ON_FRAC = param("on_frac", fixed(1));
const ACTIVE_FRAC = param("active_frac", fixed(1));
export const MAX_CONCURRENT = param("max_concurrent", []).map(|limit| limit.to_int());
export const REPORT_RESULTS_IMMEDIATELY = param("report_results_immediately", false);
const MAX_OVERDUE_DAYS = param("max_overdue_days", -1.0);

export const UNLIMITED = 1_000_000;
const LEAST_BUFFER = 180.0;
// What a client knows of its host fades with this time constant, and it ignores a longer gap than the next.
const MEMORY = days(10);
const LONGEST_GAP = days(14);

fix_param("max_overdue", if MAX_OVERDUE_DAYS < 0.0 { forever() } else { days(MAX_OVERDUE_DAYS) });
fix_param("first", minutes(10));
fix_param("longest", days(1));
fix_param("at_most", hours(1));
fix_param("margin", days(1));
fix_param("count", 64);
fix_param("gpu_multiplier", 0);

require(MAX_CONCURRENT.len() in [0, workloads().len()], "one of its `max_concurrent` for each workload");
if MAX_CONCURRENT.some(|limit| limit < 0) { throw "`max_concurrent` cannot be negative"; }

track("worker", "least_buffer", 0.0);
track("worker", "full_buffer", 0.0);
track("worker", "most_running", UNLIMITED);
track("worker", "on_frac", 1.0);
track("worker", "active_frac", 1.0);
// The share of the time for which it expects to compute.
track("worker", "available", 1.0);
// Its state since `learned_at`, or "" until the client first runs.
track("worker", "known_state", "");
track("worker", "learned_at", 0.0);

fn choose(worker) {
    worker.least_buffer = max(days(preference(worker, "work_buf_min_days", WORK_BUF_MIN_DAYS)), LEAST_BUFFER);
    worker.full_buffer = worker.least_buffer + days(preference(worker, "work_buf_additional_days", WORK_BUF_ADDITIONAL_DAYS));
    let limit = preference(worker, "project_max_concurrent", PROJECT_MAX_CONCURRENT).round().to_int();
    worker.most_running = if limit > 0 { limit } else { UNLIMITED };
    worker.on_frac = min(preference(worker, "on_frac", ON_FRAC), 1.0);
    worker.active_frac = min(preference(worker, "active_frac", ACTIVE_FRAC), 1.0);
}

fn preference(worker, name, distribution) {
    max(if worker.has(name) { worker.number(name) } else { distribution.draw() }, 0.0)
}

// Brings the shares of time for which the client has run, and of that has been let compute, up to now.
fn learn(worker) {
    let gap = now() - worker.learned_at;
    let kept = exp(-gap / MEMORY);
    switch worker.known_state {
        "idle" => {
            worker.on_frac = 1.0 - kept * (1.0 - worker.on_frac);
            worker.active_frac = 1.0 - kept * (1.0 - worker.active_frac);
        }
        "busy" => {
            worker.on_frac = 1.0 - kept * (1.0 - worker.on_frac);
            worker.active_frac *= kept;
        }
        "off" => if gap <= LONGEST_GAP { worker.on_frac *= kept; },
        _ => {}
    }
    worker.known_state = worker.state;
    worker.learned_at = now();
    worker.available = max(worker.on_frac * worker.active_frac * worker.share, 0.01);
}
