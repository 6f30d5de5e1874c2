//! The machine code that the threads and runs of a process share.

use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use indexmap::IndexMap;

use super::link::Key;
use super::machine::Executable;

/// The code of older routines than these is freed once no run uses it.
pub const MOST_KEPT: usize = 512;

/// It is filled outside the cache's lock, so that threads wait only for the routine that they need. It holds `None`
/// if compiling failed.
pub type Shared = Arc<OnceLock<Option<Executable>>>;

/// The least recently used first.
static CACHE: LazyLock<Mutex<IndexMap<Key, Shared>>> = LazyLock::new(Mutex::default);

pub fn entry(key: Key) -> Shared {
    let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    let shared = cache.shift_remove(&key).unwrap_or_default();
    if cache.len() == MOST_KEPT {
        cache.shift_remove_index(0);
    }
    cache.insert(key, shared.clone());
    shared
}
