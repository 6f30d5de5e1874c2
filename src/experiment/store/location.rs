//! Where a folder's scenario is, said without the path of anyone's home, so that the folder can be published.

use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct Location {
    /// From the working folder, or else only the file's name.
    scenario: PathBuf,
    /// From the folder of results.
    #[serde(default)]
    from_results: Option<PathBuf>,
    /// Only the first format has it.
    #[serde(default, skip_serializing)]
    working_folder: Option<PathBuf>,
}

impl Location {
    pub fn of(scenario: &Path, results: &Path) -> Location {
        let name = PathBuf::from(scenario.file_name().unwrap_or_default());
        let route =
            |from: &Path| Some(route(from, &Path::new(".").join(scenario).with_file_name(""))?.join(&name));
        let typed = (scenario.is_relative() && !scenario.starts_with("..")).then(|| scenario.to_owned());
        Location {
            from_results: route(results),
            scenario: typed.or_else(|| route(Path::new("."))).unwrap_or(name),
            working_folder: None,
        }
    }

    /// Where it was when the runs were made, if the two have stayed together.
    pub fn original(&self, results: &Path) -> Option<PathBuf> {
        let of_first_format = || Some(self.working_folder.as_ref()?.join(&self.scenario));
        self.from_results.as_ref().map(|route| results.join(route)).or_else(of_first_format)
    }

    /// The same path as then, from today's working folder.
    pub fn here(&self) -> &Path {
        &self.scenario
    }
}

/// The way from one folder to another, unless it would spell out a home or a whole path from the root.
fn route(from: &Path, to: &Path) -> Option<PathBuf> {
    let (from, to) = (fs::canonicalize(from).ok()?, fs::canonicalize(to).ok()?);
    let common =
        from.ancestors().find(|folder| to.starts_with(folder)).filter(|folder| folder.parent().is_some())?;
    let home = env::home_dir().and_then(|home| fs::canonicalize(home).ok());
    if home.is_some_and(|home| to.starts_with(&home) && !common.starts_with(&home)) {
        return None;
    }
    let up = from.strip_prefix(common).ok()?.components().map(|_| Component::ParentDir);
    Some(up.chain(to.strip_prefix(common).ok()?.components()).collect())
}
