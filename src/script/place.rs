//! Where a script's files are, and which of them it may import.

use std::path::{Path, PathBuf};

use super::attachment::{Attachment, Origin};
use super::stdlib;
use crate::diagnostic::{Problem, Source};

/// Where a unit comes from.
pub(super) enum Place {
    Stdlib(stdlib::Script),
    File {
        /// As the user would write it.
        path: PathBuf,
        real: PathBuf,
        /// The real folder of the attached script, which no import may leave.
        fence: PathBuf,
    },
}

fn real_path(path: &Path) -> Result<PathBuf, Problem> {
    path.canonicalize().map_err(|error| Problem::unreadable(path, &error))
}

impl Place {
    pub fn of(attachment: &Attachment) -> Result<Place, Problem> {
        let Origin::File(path) = &attachment.origin else {
            return stdlib::get(&attachment.name).map(Place::Stdlib);
        };
        Ok(Place::File {
            path: path.clone(),
            real: real_path(path)?,
            fence: real_path(&path.with_file_name("."))?,
        })
    }

    pub fn import(&self, name: &str) -> Result<Place, Problem> {
        match self {
            Place::File { path, fence, .. } if name.ends_with(".rhai") => {
                let path = path.with_file_name("").join(name);
                let real = real_path(&path)?;
                if !real.starts_with(fence) {
                    return Err(Problem::new(format!("`{name}` is outside the script's folder")).hint(
                        "a script may import only files beside or below the one that the scenario names",
                    ));
                }
                Ok(Place::File { path, real, fence: fence.clone() })
            }
            _ => stdlib::get(name).map(Place::Stdlib),
        }
    }

    /// The same for every way to name one unit. A real path is absolute, and a stdlib name is not.
    pub fn identity(&self) -> PathBuf {
        match self {
            Place::Stdlib(script) => script.name.into(),
            Place::File { real, .. } => real.clone(),
        }
    }

    pub fn read(&self) -> Result<Source, Problem> {
        match self {
            Place::Stdlib(script) => Ok(script.source()),
            Place::File { path, .. } => Source::read(path),
        }
    }
}
