//! A group's `power`, prices and `carbon`.

use super::context::Context;
use super::section::{Section, named};
use super::signals;
use super::tree::Node;
use crate::diagnostic::{Problem, Problems};
use crate::model::{GroupSpec, MAX_WATTS, PowerUse, RunningCosts};
use crate::quantity::Dimension;

pub(super) fn read(group: &mut Section, spec: &GroupSpec, context: &Context) -> RunningCosts {
    for key in ["energy_price", "carbon"] {
        if group.get(key).is_some() && !group.mentions("power") {
            group.refuse(
                key,
                format!("`{key}` needs the group's `power`"),
                r#"add it, like `power: { "on": "60 W" }`"#,
            );
        }
    }
    let mut varying =
        |key, dimension| group.optional(key, |node| signals::varying(node, key, dimension, &context.signals));
    RunningCosts {
        price: varying("price", None),
        energy_price: varying("energy_price", None),
        carbon: varying("carbon", Some(Dimension::CarbonIntensity)),
        power: group.optional("power", |node| power(node, spec, context)).unwrap_or_default(),
    }
}

fn power(node: &Node, spec: &GroupSpec, context: &Context) -> Result<Vec<f64>, Problems> {
    let mut names = PowerUse::NAMES.map(Some).to_vec();
    let supplied = context.resources.iter().zip(&spec.resources);
    names.extend(supplied.map(|(resource, supply)| supply.as_ref().map(|_| resource.name.as_str())));
    let (mut problems, mut watts) = (Problems::new(), vec![0.0; names.len()]);
    for entry in named(node, r#"{ "off": "2 W", "on": "60 W", "core": "10 W" }"#, &mut problems) {
        let index = names.iter().position(|&name| name == Some(&entry.key)).ok_or_else(|| {
            let problem = Problem::new(format!("`{}` is no state, and no resource of the group", entry.key));
            problem.at(entry.key_span.clone()).suggest(&entry.key, names.iter().flatten().copied())
        });
        watts[index?] = match entry.node.quantity(Dimension::Power)? {
            power if power > MAX_WATTS => {
                return Err(entry.node.problem("this is over the limit of 100 MW").into());
            }
            power => power,
        };
    }
    problems.or_ok(watts)
}

/// Refuses a group whose electricity would count as clean or free only because a key was forgotten.
pub(super) fn check_groups(top: &mut Section, groups: &[GroupSpec]) {
    let powered = || groups.iter().filter(|group| group.costs.power.iter().any(|&watts| watts > 0.0));
    let unpowered = groups.iter().find(|group| group.count > 0 && !group.costs.has_power());
    if let Some(GroupSpec { name, .. }) = unpowered.filter(|_| powered().next().is_some()) {
        let hint = r#"to leave it out of the energy and the carbon, write `power: { "on": "0 W" }`"#;
        top.refuse("workers", format!("`{name}` has no `power`, which another group has"), hint);
    }
    let mut refuse = |group: Option<&GroupSpec>, key: &str, hint: &str| {
        if let Some(GroupSpec { name, .. }) = group {
            top.refuse(
                "workers",
                format!("`{name}` has `power` but no `{key}`, which another group has"),
                hint,
            );
        }
    };
    if powered().any(|group| group.costs.carbon.is_some()) {
        let hint = r#"if its electricity is clean, write `carbon: "0 g/kWh"`"#;
        refuse(powered().find(|group| group.costs.carbon.is_none()), "carbon", hint);
    }
    if powered().any(|group| group.costs.energy_price.is_some()) {
        // An hourly price may well include the electricity.
        let is_free = |group: &&GroupSpec| group.costs.energy_price.is_none() && group.costs.price.is_none();
        refuse(powered().find(is_free), "energy_price", "if others pay for it, write `energy_price: 0`");
    }
}
