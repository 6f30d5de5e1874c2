//! The files that results rest on, and their hashes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use sha2::{Digest, Sha256};

use super::Input;
use crate::diagnostic::{Problem, Source};

#[derive(Default)]
pub(super) struct Inputs {
    sources: IndexMap<String, Source>,
    data: Vec<(PathBuf, String)>,
}

impl Inputs {
    pub fn add_source(&mut self, source: Source) {
        if !self.sources.contains_key(source.name()) {
            self.sources.insert(source.name().to_owned(), source);
        }
    }

    pub fn add_data(&mut self, path: PathBuf) -> Result<(), Problem> {
        let hash = File::open(&path).and_then(sha256).map_err(|error| Problem::unreadable(&path, &error))?;
        self.data.push((path, hash));
        Ok(())
    }

    /// Each run reads its scripts anew, and an edit must not slip in among the runs before it.
    pub fn check_unchanged(&self, source: &Source) -> Result<(), Problem> {
        match self.sources.get(source.name()) {
            Some(checked) if checked.text() == source.text() => Ok(()),
            _ => Err(Problem::new(format!("`{}` changed while the experiment was running", source.name()))),
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.sources.keys().map(Path::new).chain(self.data.iter().map(|(path, _)| path.as_path()))
    }

    /// Lists the inputs, with their names relative to `folder`.
    pub fn list(&self, folder: &Path) -> Vec<Input> {
        let sources = self.sources.values().map(|source| (Path::new(source.name()), text_hash(source)));
        let data = self.data.iter().map(|(path, hash)| (path.as_path(), hash.clone()));
        let name = |path: &Path| within(folder, path).unwrap_or(path).display().to_string();
        sources.chain(data).map(|(path, sha256)| Input { name: name(path), sha256 }).collect()
    }
}

/// The rest of `path` after `folder`, even if only one of the two was typed as an absolute path.
fn within<'a>(folder: &Path, path: &'a Path) -> Option<&'a Path> {
    path.strip_prefix(folder).ok().filter(|rest| rest.is_relative()).or_else(|| {
        let folder = Path::new(".").join(folder).canonicalize().ok()?;
        let same = path.ancestors().find(|it| it.canonicalize().is_ok_and(|it| it == folder))?;
        path.strip_prefix(same).ok()
    })
}

/// Whether there is a file at `path` that would not be listed with this hash.
pub(super) fn differs(path: &Path, listed: &str) -> bool {
    path.is_file()
        && File::open(path).and_then(sha256).is_ok_and(|hash| hash != listed)
        && !Source::read(path).is_ok_and(|source| text_hash(&source) == listed)
}

/// The same text has the same hash however an editor saved it.
fn text_hash(source: &Source) -> String {
    hash(source.text().replace("\r\n", "\n"))
}

pub(super) fn hash(bytes: impl AsRef<[u8]>) -> String {
    hex(Sha256::new_with_prefix(bytes))
}

fn sha256(file: impl Read) -> io::Result<String> {
    let (mut file, mut hasher) = (BufReader::new(file), Sha256::new());
    while let bytes @ [_, ..] = file.fill_buf()? {
        let length = bytes.len();
        hasher.update(bytes);
        file.consume(length);
    }
    Ok(hex(hasher))
}

fn hex(hasher: Sha256) -> String {
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}
