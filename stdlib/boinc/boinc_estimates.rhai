//! A module of `boinc_server`: the run times that it learns from valid answers, and that its clients use too.
//!
//! It keeps the mean ratio of a task's time to what the estimate and the host's benchmark gave. A host's own mean
//! counts after 10 answers. Until then it is that of all hosts, after 100.

import "boinc_config" as config;
import "host_records" as records;

const HOST_SAMPLES = 10;
const VERSION_SAMPLES = 100;
const WORKLOADS = workloads();
const HAS_SEVERAL = WORKLOADS.len() > 1;
const IS_ESTABLISHED = !config::PFC_AVG.is_empty();

track("worker", "has_own_means", false);
track("record", "et_n", 0);
track("record", "et_ratio", 1.0);
track("run", "pfc_n", WORKLOADS.map(|workload| if IS_ESTABLISHED { VERSION_SAMPLES + 1 } else { 0 }));
track("run", "pfc_avg", if IS_ESTABLISHED { config::PFC_AVG } else { WORKLOADS.map(|workload| 1.0) });

// Until a host has a mean of its own for every workload, it hears the latest of all hosts when it calls.
fn revise(worker) {
    if worker.has_own_means { return; }
    worker.has_own_means = true;
    for (workload, index) in WORKLOADS {
        let record = worker.history(workload);
        if record.et_n > HOST_SAMPLES {
            record.time_factor = record.et_ratio;
        } else {
            worker.has_own_means = false;
            if run.pfc_n[index] > VERSION_SAMPLES { record.time_factor = run.pfc_avg[index]; }
        }
    }
}

fn learn(task) {
    let worker = task.worker;
    let record = worker.history(task.workload);
    let expected = worker.expected_time(task) - task.overhead;
    let computed = task.cpu_time - task.overhead;
    // A task that was stopped at its time limit says nothing of the whole.
    if expected <= 0.0 || computed <= 0.0 || task.workunit.time_limit < forever() { return; }
    let ratio = computed / expected * record.time_factor;
    record.et_n += 1;
    record.et_ratio = records::moved_mean(record.et_ratio, ratio, record.et_n, 20, 0.01);
    if record.et_n > HOST_SAMPLES { record.time_factor = record.et_ratio; }
    let index = if HAS_SEVERAL { WORKLOADS.index_of(task.workload) } else { 0 };
    run.pfc_n[index] += 1;
    run.pfc_avg[index] = records::moved_mean(run.pfc_avg[index], ratio, run.pfc_n[index], 100, 0.001);
}
