//! Files that appear whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{self, Path, PathBuf};

use tempfile::TempPath;

use crate::diagnostic::Problem;

const DRAFT_PREFIX: &str = ".simdsl-";

/// A place that has been found writable. It holds nothing open, so an interrupted run leaves no litter.
pub struct Destination {
    /// As the user wrote it.
    name: PathBuf,
    /// With links followed. None for a device or a pipe, which is written to and never replaced.
    file: Option<PathBuf>,
}

impl Destination {
    pub fn new(name: &Path) -> Result<Destination, Problem> {
        let file = resolve(name).map_err(|error| unwritable(name, &error))?;
        let destination = Destination { name: name.to_owned(), file };
        if destination.file.is_some() {
            destination.open()?;
        }
        Ok(destination)
    }

    /// Whether writing would replace the file at `other`.
    pub fn replaces(&self, other: &Path) -> bool {
        self.file.is_some() && resolve(other).is_ok_and(|other| other == self.file)
    }

    pub fn open(&self) -> Result<OutputFile, Problem> {
        let opened = match &self.file {
            Some(file) => draft_of(file).map(|(draft, path)| (draft, Some((path, file.clone())))),
            None => OpenOptions::new().append(true).open(&self.name).map(|device| (device, None)),
        };
        let (file, rename) = opened.map_err(|error| self.failed(&error))?;
        Ok(OutputFile { writer: BufWriter::new(file), rename })
    }

    pub fn write(&self, contents: impl FnOnce(&mut OutputFile) -> io::Result<()>) -> Result<(), Problem> {
        let mut file = self.open()?;
        self.finish(contents(&mut file).map(|()| file))
    }

    pub fn write_text(&self, text: &str) -> Result<(), Problem> {
        self.write(|file| file.write_all(text.as_bytes()))
    }

    /// Puts a file from [`Destination::open`] in its place, or says why writing it failed.
    pub fn finish(&self, written: io::Result<OutputFile>) -> Result<(), Problem> {
        match written.and_then(OutputFile::commit) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(self.failed(&error)),
            _ => Ok(()),
        }
    }

    fn failed(&self, error: &io::Error) -> Problem {
        unwritable(&self.name, error)
    }
}

/// Dropped unfinished, it leaves its destination as it was.
pub struct OutputFile {
    writer: BufWriter<File>,
    rename: Option<(TempPath, PathBuf)>,
}

impl OutputFile {
    fn commit(self) -> io::Result<()> {
        let file = self.writer.into_inner()?;
        let Some((draft, target)) = self.rename else { return Ok(()) };
        file.sync_all()?;
        Ok(draft.persist(target)?)
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

fn resolve(name: &Path) -> io::Result<Option<PathBuf>> {
    let names_a_folder = name.to_string_lossy().ends_with(path::is_separator) || name.is_dir();
    let (Some(file_name), false) = (name.file_name(), names_a_folder) else {
        return Err(io::ErrorKind::IsADirectory.into());
    };
    match name.metadata() {
        // `/dev/stdout` may be a link to a plain file that the shell holds open.
        Ok(existing) if !existing.is_file() || (name.starts_with("/dev") && name.is_symlink()) => Ok(None),
        Ok(existing) if existing.permissions().readonly() => Err(io::ErrorKind::PermissionDenied.into()),
        Ok(_) => fs::canonicalize(name).map(Some),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Ok(Some(fs::canonicalize(path::absolute(name)?.with_file_name(""))?.join(file_name)))
        }
        Err(error) => Err(error),
    }
}

/// A new file beside `target`, with the permissions that `target` has or would get.
fn draft_of(target: &Path) -> io::Result<(File, TempPath)> {
    let mut builder = tempfile::Builder::new();
    let draft =
        builder.prefix(DRAFT_PREFIX).make_in(target.with_file_name(""), |path| File::create_new(path))?;
    if let Ok(existing) = target.metadata() {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    Ok(draft.into_parts())
}

/// Removes, as far as it may, the drafts that killed processes left in a folder.
pub fn remove_drafts(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

pub fn unwritable(name: &Path, error: &io::Error) -> Problem {
    let cause = match error.kind() {
        io::ErrorKind::NotFound => "its folder does not exist".to_owned(),
        io::ErrorKind::StorageFull => "the disk is full".to_owned(),
        io::ErrorKind::IsADirectory => "it is a folder".to_owned(),
        io::ErrorKind::PermissionDenied => "permission denied".to_owned(),
        io::ErrorKind::AlreadyExists | io::ErrorKind::NotADirectory => "a file is in the way".to_owned(),
        _ => error.to_string().to_lowercase(),
    };
    Problem::new(format!("cannot write `{}`: {cause}", name.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report.html");
        fs::write(&path, "old").unwrap();
        let destination = Destination::new(&path).unwrap();
        let failed = destination.write(|file| {
            file.write_all(&[b'x'; 100_000])?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert!(failed.unwrap_err().message().contains("report.html`: the disk is full"));
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        destination.write_text("new").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn a_link_is_written_through() {
        let folder = tempfile::tempdir().unwrap();
        let (link, target) = (folder.path().join("link"), folder.path().join("target"));
        fs::write(&target, "old").unwrap();
        std::os::unix::fs::symlink(&target, &link).unwrap();
        Destination::new(&link).unwrap().write_text("new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(target).unwrap(), "new");
    }
}
