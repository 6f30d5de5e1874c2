//! `sweep`: the values of each path, as a list, a range, paths that move together, or a table of designs.

use std::collections::HashSet;

use super::range::{Range, is_range};
use super::{MAX_RUNS, Variant};
use crate::diagnostic::{Problem, Problems};
use crate::scenario::Override;
use crate::scenario::data::file::Folder;
use crate::scenario::section::{Section, named, note};
use crate::scenario::tree::{Entry, Node, Value};
use crate::trace::Designs;

/// A swept value is rounded by less than this share of a step.
const ROUNDING: f64 = 0.001;
const TOGETHER: &str = r#"Together({ "workers.lab.count": [10, 20], "workloads.jobs.initial": [100, 200] })"#;

/// One direction of the grid.
#[derive(Clone, Debug)]
pub struct Axis {
    /// At least one. Each sets the same paths in the same order, and most axes have one path.
    pub points: Vec<Vec<Override>>,
    /// The index of the only variant that has it, if its paths are written `variants.NAME.PATH`.
    pub variant: Option<usize>,
}

impl Axis {
    pub fn applies_to(&self, variant: usize) -> bool {
        self.variant.is_none_or(|only| only == variant)
    }

    /// A setting of each path.
    pub(super) fn paths(&self) -> &[Override] {
        &self.points[0]
    }

    /// Gives one path the same value at every point, and drops the points that then repeat another.
    pub(super) fn pin(&mut self, path: usize, value: &Override) {
        self.points.iter_mut().for_each(|point| point[path] = value.clone());
        let mut seen = HashSet::new();
        self.points.retain(|point| seen.insert(texts(point)));
    }
}

fn texts(point: &[Override]) -> Vec<String> {
    point.iter().map(Override::text).collect()
}

pub(super) fn read(node: &Node, folder: Folder, variants: &[Variant], problems: &mut Problems) -> Vec<Axis> {
    let mut axes = Vec::new();
    for entry in named(node, r#"{ "workloads.jobs.deadline": ["1d", "2d"] }"#, problems) {
        let points = match &entry.node.value {
            Value::Tuple(Some(name), _) | Value::Table(Some(name), _) if name.text() == "Together" => {
                together(&entry.node, problems)
            }
            Value::Tuple(Some(name), _) | Value::Table(Some(name), _) if name.text() == "Table" => {
                note(table(&entry.node, folder), problems)
            }
            _ => values(entry, problems).map(|values| values.into_iter().map(|it| vec![it]).collect()),
        };
        let Some(points) = points else { continue };
        let mut seen = HashSet::new();
        if let Some(point) = points.iter().find(|point| !seen.insert(texts(point))) {
            let message = format!("`{}` is swept twice", texts(point).join(", "));
            problems.push(point[0].problem(message).hint("keep one of them"));
        }
        axes.extend(note(variant_of(&points[0], variants), problems).map(|variant| Axis { points, variant }));
    }
    axes
}

fn variant_of(paths: &[Override], variants: &[Variant]) -> Result<Option<usize>, Problem> {
    let variant = |path: &Override| {
        let Some(rest) = path.path().strip_prefix("variants.") else { return Ok(None) };
        // One name may be the start of another, since names can hold dots.
        let named = (0..variants.len()).filter(|&index| path.in_variant(&variants[index].name).is_some());
        named.max_by_key(|&index| variants[index].name.len()).map(Some).ok_or_else(|| {
            let name = rest.split('.').next().unwrap_or(rest);
            Problem::new(format!("`{}` is not a path in a variant", path.path()))
                .at(path.path_span.clone())
                .hint("write it like `variants.NAME.workloads.jobs.deadline`")
                .suggest(name, variants.iter().map(|it| it.name.as_str()).filter(|it| *it != name))
        })
    };
    let first = variant(&paths[0])?;
    for path in paths {
        if variant(path)? != first {
            return Err(Problem::new("paths that move together must all be of one variant, or of none")
                .at(path.path_span.clone())
                .hint("give each variant an entry of its own"));
        }
    }
    Ok(first)
}

/// The values of one path, of which there is at least one.
fn values(entry: &Entry, problems: &mut Problems) -> Option<Vec<Override>> {
    if is_range(&entry.node) {
        return steps(entry, problems);
    }
    let others = "a sweep also takes `Range(...)`, `Together(...)` and `Table(...)`";
    let items = note(entry.node.list().map_err(|problem| problem.hint(others)), problems)?;
    if items.is_empty() {
        problems.push(entry.node.problem(format!("`{}` has no values to sweep", entry.key)));
        return None;
    }
    Some(items.iter().map(|item| Override::new(entry, item)).collect())
}

fn steps(entry: &Entry, problems: &mut Problems) -> Option<Vec<Override>> {
    let mut section =
        Section::open(&entry.node, &entry.node.span, &["min", "max", "steps", "log"], problems)?;
    let range = Range::read(&mut section);
    let hint = "say how many values to take, as in `steps: 5`";
    let steps = section.required("steps", hint, |node| node.whole(2..=MAX_RUNS as u32));
    let (range, steps) = range.zip(steps)?;
    let last = f64::from(steps - 1);
    let mut texts: Vec<String> =
        (0..steps).map(|step| range.round(f64::from(step) / last, last / ROUNDING).1).collect();
    texts.dedup();
    if texts.len() < steps as usize {
        let message = format!("{steps} steps give only {} different whole numbers", texts.len());
        section.refuse("steps", message, "take fewer steps, or for fractions write a bound like `1.0`");
        return None;
    }
    let whole = Override::new(entry, &entry.node);
    Some(texts.iter().map(|text| whole.with_value(text)).collect())
}

fn together(node: &Node, problems: &mut Problems) -> Option<Vec<Vec<Override>>> {
    let known_problems = problems.len();
    let entries = match &node.value {
        Value::Tuple(_, items) if items.len() == 1 => named(&items[0], TOGETHER, problems),
        _ => Vec::new(),
    };
    if entries.is_empty() && problems.len() == known_problems {
        problems.push(node.problem("`Together` needs paths").hint(format!("write it like `{TOGETHER}`")));
    }
    let columns: Vec<_> = entries.iter().map(|entry| values(entry, problems)).collect();
    let columns: Vec<Vec<Override>> = columns.into_iter().collect::<Option<_>>()?;
    let length = columns.first()?.len();
    if let Some((entry, column)) = entries.iter().zip(&columns).find(|(_, column)| column.len() != length) {
        let (first, other) = (&entries[0].key, &entry.key);
        let message = format!("`{first}` has {length} values, but `{other}` has {}", column.len());
        problems.push(entry.node.problem(message).hint("paths that move together need as many values each"));
        return None;
    }
    Some((0..length).map(|row| columns.iter().map(|column| column[row].clone()).collect()).collect())
}

fn table(node: &Node, folder: Folder) -> Result<Vec<Vec<Override>>, Problems> {
    let file = match &node.value {
        Value::Tuple(_, items) if items.len() == 1 => &items[0],
        _ => node,
    };
    let file = folder.read::<Designs>(file)?;
    let point = |(index, row): (usize, &Vec<String>)| {
        let setting = |(path, value): (&String, &String)| {
            Override::placed(path, value, &file.node.span).map_err(|problem| {
                let message = format!("cannot read `{value}` in design {}: {}", index + 1, problem.message());
                file.node.problem(message).into()
            })
        };
        file.contents.paths.iter().zip(row).map(setting).collect()
    };
    file.contents.rows.iter().enumerate().map(point).collect()
}
