//! One group of workers.

use super::resolve::Context;
use super::section::Section;
use super::tree::{Entry, Node, Value};
use super::{distributions, traits};
use crate::diagnostic::Problems;
use crate::model::{AvailabilityTrace, GroupSpec, Hardware, MAX_CORES, NOMINAL_SPEED};
use crate::quantity::{Dimension, Distribution};
use crate::script::Role;

pub(super) const KEYS: &[&str] = &[
    "count",
    "speed",
    "cores",
    "class",
    "retry",
    "availability",
    "hosts",
    "joins",
    "lifespan",
    "traits",
    "reported",
    "runs",
    "keep_in_memory",
    "scripts",
];
const MAX_WORKERS: u32 = 20_000_000;

pub(super) fn read(
    index: usize,
    entry: &Entry,
    context: &mut Context,
    problems: &mut Problems,
) -> Option<GroupSpec> {
    let mut group = Section::open(&entry.node, &entry.key_span, KEYS, problems)?;
    let availability = group.optional("availability", |node| {
        context.data_file(node, |path| crate::trace::read_availability(path))
    });
    if let Some((trace, duration)) = availability.as_ref().zip(context.duration)
        && duration > trace.end
    {
        let message = format!("this trace ends after {}s, before the run does", trace.end.seconds());
        group.refuse(
            "availability",
            message,
            "nothing is known of its workers after that, so shorten `duration`",
        );
    }
    let count = count(&mut group, availability.as_deref(), context.workers.unwrap_or(0));
    let hardware = hardware(&mut group, context);
    let class =
        group.optional("class", traits::weighted_texts).unwrap_or_else(|| vec![("default".into(), 1.0)]);
    let retry = group.optional("retry", |node| distributions::gaps(node, "retry"));
    context.attach(&mut group, "scripts", Role::Workers(index));
    let mut spec = GroupSpec {
        name: entry.key.to_string(),
        class,
        retry,
        availability,
        table: None,
        joins: group.optional("joins", |node| distributions::read(node, Some(Dimension::Time))),
        lifespan: group
            .optional("lifespan", |node| distributions::positive(node, "lifespan", Some(Dimension::Time))),
        traits: group.optional("traits", traits::traits).unwrap_or_default(),
        reported: Vec::new(),
        runs: group.optional("runs", |node| traits::runs(node, &context.workloads)).unwrap_or_default(),
        keep_in_memory: group.optional("keep_in_memory", Node::boolean).unwrap_or(false),
        count: count?,
        hardware: hardware?,
    };
    let known: Vec<&str> = spec.trait_names().collect();
    spec.reported =
        group.optional("reported", |node| traits::names(node, "trait", &known)).unwrap_or_default();
    Some(spec)
}

fn count(group: &mut Section, trace: Option<&AvailabilityTrace>, earlier_workers: u64) -> Option<u32> {
    let read = |node: &Node| node.whole(0..=u32::MAX);
    let nodes = trace.map(|trace| u32::try_from(trace.nodes.len()).unwrap_or(u32::MAX));
    let count = match group.mentions("availability") && !group.mentions("count") {
        true => nodes?,
        false => group.required("count", "say how many workers the group has, like `count: 100`", read)?,
    };
    if let Some(nodes) = nodes.filter(|&nodes| count > nodes) {
        let message = format!("`count` is {count}, but the trace has only {nodes} nodes");
        group.refuse("count", message, "leave `count` out to have a worker for each node");
    }
    let total = earlier_workers + u64::from(count);
    if total > MAX_WORKERS.into() {
        let message = format!("this makes {total} workers, over the limit of {MAX_WORKERS}");
        group.refuse("count", message, "the limit counts the workers of all groups together");
        return None;
    }
    Some(count)
}

fn hardware(group: &mut Section, context: &Context) -> Option<Hardware> {
    if group.get("hosts").is_none() {
        let speed =
            group.optional("speed", |node| distributions::positive(node, "speed", Some(Dimension::Speed)));
        let cores = group.optional("cores", cores);
        return Some(Hardware::Drawn {
            speed: speed.or_else(|| Distribution::fixed(NOMINAL_SPEED).ok())?,
            cores: cores.or_else(|| Distribution::fixed(1.0).ok())?,
        });
    }
    for key in ["speed", "cores"] {
        if group.get(key).is_some() {
            let message = format!("`{key}` conflicts with `hosts`");
            group.refuse(
                key,
                message,
                "the table gives each worker its speed and cores, so remove one of them",
            );
        }
    }
    let table =
        group.optional("hosts", |node| context.data_file(node, |path| crate::trace::read_cpu_table(path)));
    table.map(Hardware::Table)
}

pub(super) fn cores(node: &Node) -> Result<Distribution, Problems> {
    if let Value::Int(_) | Value::Float(_) = node.value {
        node.whole(1..=MAX_CORES)?;
    }
    let cores = distributions::positive(node, "cores", None)?;
    let (_, most) = cores.bounds();
    if (if most.is_finite() { most } else { cores.mean() }) > MAX_CORES.into() {
        return Err(node.problem(format!("this is over the limit of {MAX_CORES} cores a worker")).into());
    }
    Ok(cores)
}
