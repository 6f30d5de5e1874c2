//! One workload.

use super::context::Context;
use super::data::{jobs, sizes, timetable};
use super::section::Section;
use super::tree::{Entry, Node};
use super::{distributions, network, resources, signals, traits, workers};
use crate::diagnostic::Problems;
use crate::kernel::Time;
use crate::model::{GroupSpec, MAX_OPEN_WORKUNITS, MAX_TASKS_PER_WORKUNIT, WorkloadSpec};
use crate::quantity::Dimension;
use crate::script::Role;

pub(super) const KEYS: &[&str] = &[
    "size",
    "initial",
    "every",
    "count",
    "max_unsent",
    "estimate",
    "quorum",
    "replicas",
    "deadline",
    "priority",
    "estimate_factor",
    "cores",
    "requested",
    "overhead",
    "checkpoint",
    "checkpoint_cost",
    "restart_cost",
    "needs",
    "rate_factor",
    "traits",
    "max_errors",
    "max_successes",
    "max_total",
    "batch",
    "arrivals",
    "in_progress",
    "trace",
    "workflow",
    "etc",
    "input",
    "output",
    "files",
    "scripts",
];

pub(super) fn read(
    index: usize,
    entry: &Entry,
    groups: &[GroupSpec],
    context: &mut Context,
    problems: &mut Problems,
) -> Option<WorkloadSpec> {
    let mut workload = Section::open(&entry.node, &entry.key_span, KEYS, problems)?;
    let initial = workload.optional("initial", |node| node.whole(0..=MAX_OPEN_WORKUNITS)).unwrap_or(0);
    let every = workload.optional("every", |node| distributions::gaps(node, "every"));
    let count = workload.optional("count", |node| node.whole(0..=u64::MAX));
    let max_unsent = workload.optional("max_unsent", |node| node.whole(1..=u32::MAX));
    let jobs = jobs::read(&mut workload, context);
    let size = if jobs::are_named(&workload) {
        if workload.get("workflow").is_some()
            && ["initial", "every", "count"].iter().any(|key| workload.mentions(key))
        {
            check_copies(&mut workload, initial, count, context);
        }
        workload
            .optional("size", |node| sizes::read(node, context))
            .or_else(|| jobs::mean_size(jobs.as_ref()?))
    } else {
        check_arrivals(&mut workload, initial.into(), count, context);
        workload.required("size", r#"say how much work a workunit is, like `size: "10 TFLOP"`"#, |node| {
            sizes::read(node, context)
        })
    };
    let estimate = workload.optional("estimate", |node| node.positive_quantity("estimate", Dimension::Work));
    let (quorum, replicas) = redundancy(&mut workload, context.workers);
    let deadline = workload.optional("deadline", Node::positive_time);
    let priority = workload.optional("priority", Node::number).unwrap_or(0.0);
    context.attach(&mut workload, "scripts", Role::Workload(index));
    if workload.get("estimate").is_some() && workload.get("estimate_factor").is_some() {
        workload.refuse(
            "estimate_factor",
            "`estimate_factor` conflicts with `estimate`",
            "remove one of them",
        );
    }
    let mut limit = |key, least: u32| {
        workload.optional(key, |node| node.whole(least..=MAX_TASKS_PER_WORKUNIT)).map(|most| most as u16)
    };
    let (max_errors, max_successes, max_total) =
        (limit("max_errors", 0), limit("max_successes", quorum), limit("max_total", replicas));
    let (checkpoint, checkpoint_cost) = checkpoints(&mut workload);
    if workload.get("rate_factor").is_some() && !workload.mentions("every") {
        workload.refuse("rate_factor", "`rate_factor` has no arrivals to vary", "add `every`, or remove it");
    }
    Some(WorkloadSpec {
        name: entry.key.to_string(),
        initial,
        every,
        count,
        max_unsent,
        estimate,
        quorum,
        replicas,
        deadline,
        priority,
        estimate_factor: workload
            .optional("estimate_factor", |node| distributions::positive(node, "estimate_factor", None)),
        cores: workload.optional("cores", workers::cores),
        requested: workload.optional("requested", Node::positive_time),
        overhead: workload.optional("overhead", Node::time).unwrap_or_default(),
        checkpoint,
        checkpoint_cost,
        restart_cost: workload.optional("restart_cost", Node::time).unwrap_or_default(),
        needs: resources::needs(&mut workload, &context.resources, context.are_groups_sound),
        rate_factor: workload
            .optional("rate_factor", |node| signals::varying(node, "rate_factor", None, &context.signals)),
        max_errors,
        max_successes,
        max_total,
        batch: workload
            .optional("batch", |node| node.whole(1..=MAX_OPEN_WORKUNITS))
            .or(jobs::batch(&workload)),
        jobs,
        arrivals: timetable::arrivals(&mut workload, context),
        in_progress: workload
            .optional("in_progress", |node| timetable::in_progress(node, index, groups, context)),
        traits: workload.optional("traits", |node| traits::traits(node, &[])).unwrap_or_default(),
        data: network::data(&mut workload, &context.network),
        size: size?,
    })
}

/// For a workflow that arrives by the workload's own keys.
fn check_copies(workload: &mut Section, initial: u32, count: Option<u64>, context: &Context) {
    if workload.get("batch").is_some() {
        workload.refuse(
            "batch",
            "`batch` conflicts with a `workflow` that is repeated",
            "each copy is one batch",
        );
    } else if initial == 0 && !workload.mentions("every") && count.is_none_or(|count| count == 0) {
        workload.refuse(
            "workflow",
            "no copy of this workflow ever arrives",
            "raise `initial`, or add `every`",
        );
    } else {
        check_arrivals(workload, initial.into(), count, context);
    }
}

fn check_arrivals(workload: &mut Section, initial: u64, count: Option<u64>, context: &Context) {
    if let Some(count) = count.filter(|&count| count < initial) {
        let message = format!("`count` is {count}, below the {initial} workunits of `initial`");
        workload.refuse("count", message, "`count` includes the initial workunits");
    }
    if workload.mentions("every") {
        if !context.arrivals_end && !workload.mentions("count") {
            let hint = "give the scenario a `duration` or `arrivals_until`, or this workload a `count`";
            workload.refuse("every", "these arrivals never end", hint);
        }
        return;
    }
    if count.is_some_and(|count| count > initial) {
        let hint =
            "`count` only stops arrivals: add `every`, or use `initial` for work that is there at the start";
        workload.refuse("count", "`count` is never reached without `every`", hint);
    }
    if workload.get("max_unsent").is_some() {
        workload.refuse("max_unsent", "`max_unsent` has no arrivals to pause", "add `every`, or remove it");
    }
    if workload.get("batch").is_some() && !workload.mentions("initial") {
        let hint = "add `initial` or `every`; a script makes its own batches with `submit_batch`";
        workload.refuse("batch", "`batch` has no arrivals to group", hint);
    }
}

/// The period between checkpoints, and the time that each takes.
fn checkpoints(workload: &mut Section) -> (Time, Time) {
    let period = workload.optional("checkpoint", |node| node.never_or("never", Node::time));
    let cost = workload.optional("checkpoint_cost", Node::time).unwrap_or_default();
    let is_left_to_scripts = !workload.mentions("checkpoint") && workload.mentions("scripts");
    if cost == Time::ZERO {
        return (period.unwrap_or_default(), cost);
    } else if period == Some(Time::ZERO) || (!workload.mentions("checkpoint") && !is_left_to_scripts) {
        let hint = "give `checkpoint` a time above zero, or attach a script that sets one, such as `daly`";
        workload.refuse("checkpoint_cost", "`checkpoint_cost` needs a period between checkpoints", hint);
    }
    (period.unwrap_or(Time::NEVER), cost)
}

/// Reads the quorum and the number of replicas.
fn redundancy(workload: &mut Section, workers: Option<u64>) -> (u32, u32) {
    let read = |node: &Node| node.whole(1..=MAX_TASKS_PER_WORKUNIT);
    let quorum = workload.optional("quorum", read).unwrap_or(1);
    let replicas = workload.optional("replicas", read).unwrap_or(quorum);
    if quorum > replicas {
        let message = format!("`quorum` is {quorum}, but `replicas` is only {replicas}");
        workload.refuse("quorum", message, "raise `replicas`, or leave it out to match the quorum");
    }
    if let Some(workers) = workers.filter(|&workers| u64::from(quorum) > workers) {
        let message = format!("`quorum` is {quorum}, but the number of workers is only {workers}");
        workload.refuse("quorum", message, "a worker never answers one workunit twice");
    }
    (quorum, replicas)
}
