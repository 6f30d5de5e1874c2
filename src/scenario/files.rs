//! The data files that scenarios name, each read once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::diagnostic::Problem;
use crate::model::{AvailabilityTrace, HostKind};
use crate::trace;

/// A cache that the cells of an experiment share, across threads.
#[derive(Debug, Default)]
pub struct Files {
    availability: Cache<AvailabilityTrace>,
    cpu_tables: Cache<Vec<HostKind>>,
    logs: Cache<trace::Replay>,
}

impl Files {
    /// Every file read so far, sorted.
    pub fn paths(&self) -> Vec<PathBuf> {
        let mut paths = [self.availability.paths(), self.cpu_tables.paths(), self.logs.paths()].concat();
        paths.sort();
        paths
    }

    pub(super) fn availability(&self, path: &Path) -> Result<Arc<AvailabilityTrace>, Problem> {
        self.availability.get(path, |path| trace::read_availability(path))
    }

    pub(super) fn swf(&self, path: &Path) -> Result<Arc<trace::Replay>, Problem> {
        self.logs.get(path, |path| trace::read_swf(path))
    }

    pub(super) fn cpu_table(&self, path: &Path) -> Result<Arc<Vec<HostKind>>, Problem> {
        self.cpu_tables.get(path, |path| trace::read_cpu_table(path))
    }
}

type Contents<T> = BTreeMap<PathBuf, Result<Arc<T>, Problem>>;

#[derive(Debug, Default)]
struct Cache<T>(Mutex<Contents<T>>);

impl<T> Cache<T> {
    /// The lock is held while reading, so that other threads wait rather than read the file again.
    fn get(&self, path: &Path, read: impl FnOnce(&Path) -> Result<T, Problem>) -> Result<Arc<T>, Problem> {
        self.lock().entry(path.to_owned()).or_insert_with_key(|path| read(path).map(Arc::new)).clone()
    }

    fn paths(&self) -> Vec<PathBuf> {
        self.lock().iter().filter(|(_, contents)| contents.is_ok()).map(|(path, _)| path.clone()).collect()
    }

    fn lock(&self) -> MutexGuard<'_, Contents<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
