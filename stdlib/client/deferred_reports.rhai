//! Keeps finished tasks back until the next request, as BOINC's client does.
//!
//! It calls sooner when one has waited for `at_most`, when one is within `margin` of its deadline, or
//! when `count` are waiting. Without `work_buffer`, every finished task brings a request anyway.

const AT_MOST = param("at_most", hours(1));
const MARGIN = param("margin", days(1));
const COUNT = param("count", 64);

fn report_after(worker, task) {
    if worker.unreported.len() + 1 >= COUNT { 0.0 } else { min(AT_MOST, task.due - MARGIN - now()) }
}
