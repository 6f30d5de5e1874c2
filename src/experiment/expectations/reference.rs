//! A metric of a named cell, as in `variants.picky.waste` or `at["deadline=6h"].waste`, and finding that cell.

use std::collections::HashMap;

use indexmap::IndexSet;

use crate::diagnostic::Problem;
use crate::experiment::{Cell, Setting};

/// What it leaves unsaid of its cell is as in the cell that is being checked.
#[derive(Clone, Debug, Default)]
pub struct Reference {
    variant: Option<String>,
    /// Each path may be only the end of a swept one.
    at: Vec<Setting>,
    pub metric: String,
}

impl Reference {
    /// `None` for the name of a plain metric.
    pub fn read(mut parts: &[&str]) -> Result<Option<Reference>, Problem> {
        let mut reference = Reference::default();
        loop {
            match *parts {
                ["variants", name, _, ..] if reference.variant.is_none() => {
                    reference.variant = Some(name.into())
                }
                ["at", setting, _, ..] if let Some((path, value)) = setting.split_once('=') => {
                    reference.at.push(Setting::new(path.trim(), value.trim().to_owned()));
                }
                ["variants" | "at", ..] => {
                    return Err(Problem::new(format!("`{}` is no metric of a cell", parts.join(".")))
                        .hint(r#"write it like `variants.picky.waste`, or `at["deadline=6h"].waste`"#));
                }
                _ => break,
            }
            parts = &parts[2..];
        }
        let names_a_cell = reference.variant.is_some() || !reference.at.is_empty();
        Ok(names_a_cell.then(|| Reference { metric: parts.join("."), ..reference }))
    }

    pub fn names_variant(&self) -> bool {
        self.variant.is_some()
    }

    /// For each cell, the index of the one that this means when seen from there. There is none where it leaves
    /// the choice open, as from a baseline towards a variant that is swept alone.
    pub fn targets(&self, cells: &[Cell]) -> Result<Vec<Option<usize>>, Problem> {
        let mut named: Vec<usize> = (0..cells.len()).collect();
        if let Some(name) = &self.variant {
            named.retain(|&index| cells[index].variant.as_ref() == Some(name));
            if named.is_empty() {
                let variants =
                    IndexSet::<_>::from_iter(cells.iter().filter_map(|cell| cell.variant.as_deref()));
                return Err(Problem::new(format!("there is no variant `{name}`")).suggest(name, variants));
            }
        }
        let mut fixed = Vec::new();
        for wanted in &self.at {
            let settings = || named.iter().flat_map(|&index| &cells[index].settings);
            let path = full_path(&wanted.path, &settings().map(|it| it.path.as_str()).collect())?;
            let is_wanted = |it: &Setting| it.path == path && it.has_value_of(wanted);
            if !settings().any(is_wanted) {
                let values =
                    IndexSet::<_>::from_iter(settings().filter(|it| it.path == path).map(Setting::text));
                return Err(Problem::new(format!("no cell has `{path}={}`", wanted.text()))
                    .hint(format!("its values are `{}`", Vec::from_iter(values).join("`, `"))));
            }
            named.retain(|&index| cells[index].settings.iter().any(is_wanted));
            fixed.push(path);
        }

        // A path that moves together with a fixed one is fixed too.
        let open = |index: usize| -> Vec<&Setting> {
            let axes = cells[index].settings.chunk_by(|_, next| next.follows);
            axes.filter(|axis| !axis.iter().any(|it| fixed.contains(&it.path.as_str()))).flatten().collect()
        };
        let (mut open_paths, mut found) = (HashMap::new(), HashMap::new());
        for index in named {
            let (variant, open) = (&cells[index].variant, open(index));
            open_paths.entry(variant).or_insert_with(|| Vec::from_iter(open.iter().map(|it| &it.path)));
            let key = (variant, Vec::from_iter(open.iter().map(|it| it.text())));
            // Several points of `Together` may share the value of the fixed path.
            found.entry(key).and_modify(|only| *only = None).or_insert(Some(index));
        }
        let target = |cell: &Cell| {
            let variant = if self.variant.is_some() { &self.variant } else { &cell.variant };
            let value = |path: &&String| cell.setting(path).map(Setting::text);
            let values = open_paths.get(variant)?.iter().map(value).collect::<Option<Vec<_>>>()?;
            *found.get(&(variant, values))?
        };
        Ok(cells.iter().map(target).collect())
    }
}

fn full_path<'a>(end: &str, swept: &IndexSet<&'a str>) -> Result<&'a str, Problem> {
    let dotted = format!(".{end}");
    let matching = Vec::from_iter(swept.iter().copied().filter(|path| path.ends_with(&dotted)));
    match (swept.get(end), &matching[..]) {
        (Some(path), _) | (None, [path]) => Ok(path),
        (None, []) => Err(Problem::new(format!("`{end}` is not swept")).suggest(end, swept.iter().copied())),
        (None, several) => Err(Problem::new(format!("`{end}` is the end of several swept paths"))
            .hint(format!("write one of `{}`", several.join("`, `")))),
    }
}
