//! The scripts that a scenario attaches, and their parameters.

use std::collections::HashSet;
use std::path::Path;

use super::distributions;
use super::section::{named, note};
use super::tree::{Entry, Node, Value, file_path};
use crate::diagnostic::{Problem, Problems};
use crate::script::{Attachment, Origin, Param, ParamValue, Role, stdlib};

pub(super) const EXTENSION: &str = ".rhai";

/// Gives the name of a script in a path: a stdlib script's name, or a file's stem.
pub(super) fn short_name(key: &str) -> &str {
    key.strip_suffix(EXTENSION).and_then(|stem| stem.rsplit(['/', '\\']).next()).unwrap_or(key)
}

pub(super) fn read(
    node: Option<&Node>,
    role: Role,
    directory: &Path,
    problems: &mut Problems,
) -> Vec<Attachment> {
    let Some(node) = node else { return Vec::new() };
    let mut names = HashSet::new();
    let mut attachments = Vec::new();
    for entry in named(node, r#"{ "script": { "parameter": 1 } }"#, problems) {
        let name = short_name(&entry.key);
        if !names.insert(name) {
            let problem =
                Problem::new(format!("two scripts here are called `{name}`")).at(entry.key_span.clone());
            problems.push(problem.hint("a script file goes by its stem, so rename the file"));
        }
        let params = named(&entry.node, r#"{ "parameter": 1 }"#, problems);
        let params = params.into_iter().filter_map(|entry| note(param(entry), problems)).collect();
        let origin = match entry.key.ends_with(EXTENSION) {
            true => note(file_path(&entry.key, &entry.key_span, directory), problems).map(Origin::File),
            false if stdlib::get(name).is_ok_and(|script| script.is_module()) => {
                let problem = Problem::new(format!(
                    "`{name}` is a module for other scripts to import, and does nothing if attached"
                ));
                problems.push(
                    problem
                        .at(entry.key_span.clone())
                        .hint("give its parameters to the script that imports it"),
                );
                None
            }
            false => Some(Origin::Stdlib),
        };
        if let Some(origin) = origin {
            attachments.push(Attachment {
                name: name.into(),
                origin,
                role,
                span: entry.key_span.clone(),
                params,
            });
        }
    }
    attachments
}

fn param(entry: &Entry) -> Result<Param, Problems> {
    Ok(Param {
        name: entry.key.to_string(),
        name_span: entry.key_span.clone(),
        value: value(&entry.node)?,
        span: entry.node.span.clone(),
    })
}

fn value(node: &Node) -> Result<ParamValue, Problems> {
    Ok(match &node.value {
        Value::Bool(value) => ParamValue::Bool(*value),
        Value::Int(_) => ParamValue::Int(node.whole(i64::MIN..=i64::MAX)?),
        Value::Float(_) => ParamValue::Float(node.number()?),
        Value::Text(_) | Value::Word => ParamValue::Text(node.text()?.into()),
        Value::List(items) => ParamValue::List(items.iter().map(value).collect::<Result<_, _>>()?),
        Value::Table(Some(_), _) | Value::Tuple(Some(_), _) => {
            let (distribution, dimension) = distributions::inferred(node)?;
            ParamValue::Distribution(distribution, dimension)
        }
        _ => return Err(node.expected("a number, string, boolean, list or distribution").into()),
    })
}
