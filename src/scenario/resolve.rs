//! The top level of a scenario, and the checks that span its parts.

use std::path::Path;

use super::context::Context;
use super::data::clock::Clock;
use super::section::{Section, named, note};
use super::tree::{Entry, Node, Value};
use super::{
    Files, Scenario, design, network, resources, running_costs, sensor, signals, traits, workers, workloads,
};
use crate::diagnostic::{Problem, Problems, Span};
use crate::kernel::Time;
use crate::model::{
    GroupSpec, Hardware, MAX_OPEN_WORKUNITS, NOMINAL_SPEED, PowerUse, Spec, Timing, WorkloadSpec,
};
use crate::script::Role;

pub(super) const OUTLINE: &str = "a scenario is written `Scenario(workers: { ... }, workloads: { ... })`";
const RUN_KEYS: &[&str] = &[
    "workers",
    "workloads",
    "scheduler",
    "network",
    "start",
    "duration",
    "warmup",
    "arrivals_until",
    "cache",
    "sensor",
    "signals",
    "slowdown_bound",
    "seed",
    "oracle",
    "budget",
];
const DEFAULT_SEED: u64 = 1;
/// Studies of batch queues usually bound a slowdown with this run time.
const DEFAULT_SLOWDOWN_BOUND: Time = Time::from_whole_seconds(10);
const MAX_INITIAL_TASKS: u32 = 200_000_000;

pub(super) fn keys() -> Vec<&'static str> {
    [RUN_KEYS, design::KEYS].concat()
}

pub(super) fn check_root(root: &Node) -> Result<(), Problem> {
    match &root.value {
        Value::Table(name, _) if name.as_ref().is_none_or(|name| name.text() == "Scenario") => Ok(()),
        _ => Err(root.expected("`Scenario(...)`").at(heading(root)).hint(OUTLINE)),
    }
}

/// Gives the place to underline for the scenario as a whole: the name before its outermost bracket, or else its
/// first character.
fn heading(root: &Node) -> Span {
    let start = root.span.range().start;
    match &root.value {
        Value::Table(Some(name), _) => name.clone(),
        _ => root.span.source().span(start..start + 1),
    }
}

pub(super) fn scenario(root: &Node, directory: &Path, files: &Files) -> Result<Scenario, Problems> {
    let (mut problems, keys, heading) = (Problems::new(), keys(), heading(root));
    let Some(mut top) = Section::open(root, &heading, &keys, &mut problems) else { return Err(problems) };
    let duration = top.optional("duration", Node::positive_time);
    let arrivals_until = top.optional("arrivals_until", Node::time);
    let warmup = top.optional("warmup", Node::time).unwrap_or_default();
    for (key, end) in [("duration", duration), ("arrivals_until", arrivals_until)] {
        if warmup > Time::ZERO && end.is_some_and(|end| warmup >= end) {
            top.refuse(
                "warmup",
                format!("`warmup` must end before `{key}`"),
                "nothing would be left to measure",
            );
        }
    }
    let seed = top.optional("seed", |node| node.whole(0..=u64::MAX)).unwrap_or(DEFAULT_SEED);
    let oracle = top.optional("oracle", Node::boolean).unwrap_or(false);
    let budget = top
        .optional("budget", |node| node.whole(1..=u64::MAX))
        .unwrap_or(crate::script::Options::DEFAULT_BUDGET);

    let arrivals_end = top.mentions("duration") || top.mentions("arrivals_until");
    let cache = top.optional("cache", |node| node.whole(1..=u32::MAX));
    let slowdown_bound =
        top.optional("slowdown_bound", Node::positive_time).unwrap_or(DEFAULT_SLOWDOWN_BOUND);
    let sensor = top.optional("sensor", sensor::read);
    let listed = top.get("workloads").map(|node| named(node, "", &mut Problems::new()));
    let workloads = listed.into_iter().flatten().map(|entry| &*entry.key).collect();
    let mut context = Context {
        directory,
        files,
        duration,
        clock: Clock::default(),
        arrivals_end,
        workers: Some(0),
        workloads,
        widest: None,
        are_groups_sound: false,
        signals: Default::default(),
        resources: Vec::new(),
        network: network::Known::Absent,
        scripts: Vec::new(),
        notes: Vec::new(),
    };
    context.clock = Clock::find(&mut top, &mut context);
    context.signals = signals::read(&mut top, &mut context);
    context.network = network::read(&mut top, &context);
    let known_problems = top.problems.len();
    let mut workers = members(&mut top, "workers", r#"{ "lab": (count: 10) }"#, |index, entry, problems| {
        let group = workers::read(index, entry, &mut context, problems);
        context.workers =
            context.workers.zip(group.as_ref()).map(|(sum, group)| sum + u64::from(group.count));
        group
    });
    context.are_groups_sound = top.problems.len() == known_problems;
    let resource_count = context.resources.len();
    for GroupSpec { resources, costs, .. } in &mut workers {
        resources.resize(resource_count, None);
        costs.power.resize(if costs.has_power() { PowerUse::NAMES.len() + resource_count } else { 0 }, 0.0);
    }
    if context.are_groups_sound {
        running_costs::check_groups(&mut top, &workers);
    }
    if context.workers == Some(0) {
        context.workers = None;
        if !workers.is_empty() {
            top.refuse("workers", "there are no workers", "give some group a `count` above zero");
        }
    }
    for message in traits::mixed_units(&workers) {
        top.refuse("workers", message, "give it in units of one kind in every group");
    }
    let example = r#"{ "jobs": (initial: 100, size: "1 TFLOP") }"#;
    let workloads = members(&mut top, "workloads", example, |index, entry, problems| {
        let runners: Vec<_> =
            workers.iter().filter(|group| group.count > 0 && group.can_run(index)).collect();
        context.widest = context.workers.and(runners.iter().map(|group| group.most_cores()).max());
        let workload = workloads::read(index, entry, &workers, &mut context, problems)?;
        if context.are_groups_sound {
            note(
                resources::check_needs(&entry.node, &workload.needs, &runners, &context.resources),
                problems,
            );
        }
        Some(workload)
    });
    context.attach(&mut top, "scheduler", Role::Scheduler);

    for (index, workload) in workloads.iter().enumerate() {
        let runners = workers.iter().filter(|group| group.speedup(index) > 0.0);
        let runners: u64 = runners.map(|group| u64::from(group.count)).sum();
        if top.problems.is_empty() && runners < workload.quorum.into() {
            let message = format!(
                "`{}` has a quorum of {}, but only {runners} workers run it",
                workload.name, workload.quorum
            );
            top.refuse("workloads", message, "add it to some group's `runs`");
        }
    }
    context.notes.extend(unused_speed(&workers, &workloads));
    check_initial_work(&mut top, &workloads);
    // Any script might submit work.
    let has_work =
        workloads.iter().any(|it| it.listed_workunits() > 0 || it.every.is_some() || it.jobs.is_some());
    if !has_work && context.scripts.is_empty() && top.problems.is_empty() {
        top.refuse("workloads", "no work ever arrives", "give a workload `initial` or `every`");
    }
    let network = context.network.spec();
    let signals = context.signals.into_iter().filter_map(|(name, signal)| Some((name, signal?))).collect();
    let resources = context.resources;
    let model = Spec {
        rows: Default::default(),
        network,
        duration,
        warmup,
        arrivals_until,
        time_of_week: context.clock.time_of_week(),
        cache,
        slowdown_bound,
        sensor,
        signals,
        resources,
        workers,
        workloads,
    };
    for (key, end) in
        [("duration", duration), ("arrivals_until", arrivals_until.filter(|_| duration.is_none()))]
    {
        if let Some((name, ends)) = end.and_then(|end| model.signal_ended_by(end)) {
            let message = format!("the signal `{name}` ends at {ends}, before `{key}`");
            top.refuse(key, message, "shorten the run, or give the signal more data or a `repeat`");
        }
    }
    problems.or_ok(Scenario {
        model,
        start: context.clock.date,
        scripts: context.scripts,
        seed,
        oracle,
        budget,
        notes: context.notes,
    })
}

/// A log gives run times, so a faster machine would otherwise seem to be of no use.
fn unused_speed(groups: &[GroupSpec], workloads: &[WorkloadSpec]) -> Option<String> {
    let has_speed = |group: &GroupSpec| match &group.hardware {
        Hardware::Drawn { speed, .. } => speed.bounds() != (NOMINAL_SPEED, NOMINAL_SPEED),
        Hardware::Table(_) => true,
    };
    workloads.iter().enumerate().find_map(|(index, WorkloadSpec { name, jobs, .. })| {
        jobs.as_ref().filter(|list| list.timing != Timing::Scaled)?;
        let group = groups.iter().find(|group| group.can_run(index) && (has_speed(group) || group.speedup(index) != 1.0))?;
        Some(format!(
            "the speed of `{}` changes nothing for `{name}`, whose file gives run times; a table of jobs with a `size` \
             column follows it",
            group.name
        ))
    })
}

/// Refuses more initial work than a run may hold. The model would notice only after it had taken tens of gigabytes.
fn check_initial_work(top: &mut Section, workloads: &[WorkloadSpec]) {
    let total = |each: fn(&WorkloadSpec) -> u32| -> u64 {
        let initial = |it: &WorkloadSpec| {
            let delivered: u64 = it.deliveries().iter().map(|delivery| u64::from(delivery.count)).sum();
            it.listed_workunits() - it.replayed_jobs().len() as u64 - delivered
        };
        workloads.iter().map(|workload| initial(workload) * u64::from(each(workload))).sum()
    };
    let totals = [
        (total(|_| 1), MAX_OPEN_WORKUNITS, "workunits"),
        (total(|it| it.replicas), MAX_INITIAL_TASKS, "tasks"),
    ];
    if let Some((count, limit, what)) = totals.into_iter().find(|&(count, limit, _)| count > limit.into()) {
        let message = format!("the run would start with {count} {what}, over the limit of {limit}");
        top.refuse("workloads", message, "let the work arrive with `every`, `count` and `max_unsent`");
    }
}

/// Reads the worker groups or the workloads: at least one, each with a name that can be part of a path.
fn members<T>(
    top: &mut Section,
    key: &str,
    example: &str,
    mut read: impl FnMut(usize, &Entry, &mut Problems) -> Option<T>,
) -> Vec<T> {
    let hint = format!("write it like `{key}: {example}`");
    let Some(node) = top.required(key, &hint, Ok::<_, Problem>) else { return Vec::new() };
    let known_problems = top.problems.len();
    let entries = named(node, example, top.problems);
    if entries.is_empty() && top.problems.len() == known_problems {
        top.refuse(key, format!("`{key}` is empty"), hint);
    }
    let mut members = Vec::new();
    for (index, entry) in entries.into_iter().enumerate() {
        if entry.key.is_empty() || entry.key.contains(|c: char| c == '.' || c == '=' || c.is_control()) {
            let problem = Problem::new("this name cannot be part of a path").at(entry.key_span.clone());
            top.problems
                .push(problem.hint("a name is not empty, and holds no `.`, `=` or control character"));
        }
        members.extend(read(index, entry, top.problems));
    }
    members
}
