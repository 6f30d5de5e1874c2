//! A module with the parameters of `boinc_server`, which it hands on to the scripts that apply them.
//!
//! They have the names, units and defaults of BOINC's settings, so times are plain numbers of seconds unless the
//! name says otherwise. A list has an entry for each workload, in the scenario's order.

// BOINC's own default is 0, at which a host gets next to no work, so every project sets it. A new one has 500.
fix_param("quota", param("daily_result_quota", 500));
fix_param("punitive", param("check_punitive", false));
fix_param("per_workload", true);

fix_param("per_request", param("max_wus_to_send", 10));
fix_param("in_progress", param("max_wus_in_progress", 0));
fix_param("gpu_in_progress", param("max_wus_in_progress_gpu", 0));
fix_param("workloads_in_progress", param("app_max_wus_in_progress", []));
fix_param("max_cores", param("max_ncpus", 64));
fix_param("per_core", true);
fix_param("count_lost", false);

export const MIN_SENDWORK_INTERVAL = param("min_sendwork_interval", 0.0);
export const NEXT_RPC_DELAY = param("next_rpc_delay", 0.0);
fix_param("interval", max(MIN_SENDWORK_INTERVAL, minutes(1)));

export const IGNORE_DELAY_BOUND = param("ignore_delay_bound", false);
export const REPORT_GRACE_PERIOD = param("report_grace_period", 0.0);
export const DELETE_DELAY = 3600.0 * param("delete_delay_hours", 0.0);
fix_param("lookahead", 20);

export const SEND_RESULT_ABORT = param("send_result_abort", false);
export const RESEND_LOST_RESULTS = param("resend_lost_results", false);
fix_param("started", false);

export const ONE_RESULT_PER_USER = param("one_result_per_user_per_wu", false);
export const ONE_RESULT_PER_HOST = param("one_result_per_host_per_wu", false);

export const HOMOGENEOUS_REDUNDANCY = param("homogeneous_redundancy", 0);
fix_param("type", if HOMOGENEOUS_REDUNDANCY == 2 { "coarse" } else { "fine" });
fix_param("static", param("hr_class_static", false));

export const RELIABLE_ON_PRIORITY = param("reliable_on_priority", 0);
export const PRIORITY_ON_OVER = param("reliable_priority_on_over", 0);
export const PRIORITY_ON_OVER_EXCEPT_ERROR = param("reliable_priority_on_over_except_error", 0);
export const REDUCED_DELAY_BOUND = param("reliable_reduced_delay_bound", 0.0);
const MAX_AVG_TURNAROUND = param("reliable_max_avg_turnaround", 0.0);
fix_param("max_turnaround", if MAX_AVG_TURNAROUND > 0.0 { MAX_AVG_TURNAROUND } else { forever() });
fix_param("streak", 10);
fix_param("patience", forever());
fix_param("after_errors", PRIORITY_ON_OVER != 0);
fix_param("deadline_factor", 1.0);

export const SHMEM_WORK_ITEMS = param("shmem_work_items", 100);
export const FEEDER_ORDER = param("feeder_order", "priority_order_create_time");
export const WEIGHTS = param("weights", []).map(|weight| 1.0 * weight);

export const RTE_NO_STATS = param("rte_no_stats", false);
export const PFC_AVG = param("pfc_avg", []).map(|ratio| 1.0 * ratio);

if HOMOGENEOUS_REDUNDANCY !in [0, 1, 2] { throw "`homogeneous_redundancy` must be 0, 1 or 2"; }
if [MIN_SENDWORK_INTERVAL, NEXT_RPC_DELAY, REPORT_GRACE_PERIOD, DELETE_DELAY, MAX_AVG_TURNAROUND].min() < 0.0 {
    throw "a length of time cannot be negative";
}
require(is_for_each_workload(WEIGHTS), "one of its `weights` for each workload, each above 0");
require(is_for_each_workload(PFC_AVG), "one of its `pfc_avg` for each workload, each above 0");

private fn is_for_each_workload(list) {
    list.is_empty() || list.len() == workloads().len() && list.min() > 0.0
}
