//! BOINC's words for things that have other names here.

/// Each of theirs with ours. Of several of ours, the first that fits the place is meant.
const SYNONYMS: &[(&str, &[&str])] = &[
    ("delay_bound", &["deadline"]),
    ("report_deadline", &["due", "deadline"]),
    ("min_quorum", &["quorum"]),
    ("target_nresults", &["replicas"]),
    ("max_error_results", &["max_errors"]),
    ("max_success_results", &["max_successes"]),
    ("max_total_results", &["max_total"]),
    ("rsc_fpops_est", &["estimate"]),
    ("rsc_memory_bound", &["needs"]),
    ("rsc_disk_bound", &["needs"]),
    ("canonical_resultid", &["canonical"]),
    ("create_time", &["created"]),
    ("sent_time", &["sent"]),
    ("hr_class", &["class"]),
    ("p_fpops", &["speed"]),
    ("p_ncpus", &["cores"]),
    ("ncpus", &["cores"]),
    ("avg_ncpus", &["cores"]),
    ("m_nbytes", &["resources"]),
    ("coprocs", &["resources"]),
    ("shmem_work_items", &["cache"]),
    ("host", &["worker"]),
    ("hostid", &["worker"]),
    ("hosts", &["workers"]),
    ("userid", &["owner"]),
    ("app", &["workload"]),
    ("appid", &["workload"]),
    ("apps", &["workloads"]),
    ("wu", &["workunit"]),
    ("workunitid", &["workunit"]),
];

/// The candidate that is our word for `name`, or else the one that it most probably misspells.
pub fn intended<'a>(name: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let mut ours = SYNONYMS.iter().filter(|(theirs, _)| *theirs == name).flat_map(|(_, ours)| *ours);
    let synonym = ours.find_map(|word| candidates.iter().copied().find(|it| it == word));
    synonym.or_else(|| super::nearest(name, candidates.iter().copied()))
}
