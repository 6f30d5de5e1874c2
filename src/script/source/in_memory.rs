//! Scripts that an embedding program gives as text. They are named and imported as files are.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::{Problem, Source};

/// The text of each script, by its path from the scenario. Clones share the texts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScriptTexts(Arc<BTreeMap<PathBuf, String>>);

impl ScriptTexts {
    pub fn insert(&mut self, path: &Path, text: String) {
        Arc::make_mut(&mut self.0).insert(normalised(path), text);
    }

    pub fn has(&self, path: &Path) -> bool {
        self.0.contains_key(&normalised(path))
    }

    pub fn read(&self, path: &Path) -> Result<Source, Problem> {
        let name = path.to_string_lossy();
        let text = self.0.get(path).ok_or_else(|| {
            Problem::new(format!("the study has no script called `{name}`"))
                .suggest(&name, self.0.keys().filter_map(|known| known.to_str()))
                .hint("give it as text too: a study in memory reads no script from disk")
        })?;
        Ok(Source::from_text(name, text))
    }
}

/// Resolves `.` and `..` without asking the file system.
pub fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if result.file_name().is_some() => drop(result.pop()),
            other => result.push(other),
        }
    }
    result
}
