//! Recomputes a share of the answers on a trusted computer, and rejects those that are wrong.
//!
//! Attach it to a workload. `rate` is the share, and `spot_check_flop` reports what the checks cost.
//! That computer is outside the scenario, so no other metric includes them.
//! To ban the workers that it catches, give the scheduler `threshold` with a `reliability` of 1.

const RATE = param("rate", 0.1);

require_share("rate", RATE);

counter("spot_checks");
counter("spot_check_flop");

fn on_result(task) {
    if task.state == "pending" && task.workunit.open && chance(RATE) {
        count("spot_checks");
        count("spot_check_flop", task.work * task.workunit.cores);
        if !task.correct { task.reject(); }
    }
}

fn on_end() {
    require(RATE == 0.0 || !run.has_bills, "a scenario without `power` or `price` (energy, carbon and cost leave its checks out)");
}
