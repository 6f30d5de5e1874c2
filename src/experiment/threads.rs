//! Work done in parallel and used in order.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, available_parallelism};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::spare_scripts;
use crate::diagnostic::{Problem, Problems};
use crate::script::STACK_BYTES;

const MOST_IDLE_POOLS: usize = 8;

/// Pools that earlier experiments have finished with, each with the id of its process. A new thread must set up
/// Rhai's library, which takes longer than a small run.
static IDLE: Mutex<Vec<(u32, Arc<ThreadPool>)>> = Mutex::new(Vec::new());

fn idle_pools() -> MutexGuard<'static, Vec<(u32, Arc<ThreadPool>)>> {
    let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    // A forked process has its parent's pools without their threads.
    idle.extract_if(.., |(process, _)| *process != std::process::id()).for_each(std::mem::forget);
    idle
}

/// Does `work` on a thread with a stack for scripts, and hands its outcome to `finish` there. A panic is an error.
pub fn in_background<T>(
    work: impl FnOnce() -> Result<T, Problems> + Send + 'static,
    finish: impl FnOnce(Result<T, Problems>) + Send + 'static,
) -> Result<(), Problem> {
    let threads = Threads::new(Some(1), 1)?;
    Arc::clone(&threads.0).spawn(move || {
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let _held = threads;
            work()
        }));
        finish(outcome.unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
            Err(Problem::new(format!("internal error: {text}")).hint("this is a bug in simdsl").into())
        }));
    });
    Ok(())
}

pub(super) struct Threads(Arc<ThreadPool>);

impl Drop for Threads {
    fn drop(&mut self) {
        // A panic may have left a thread in the middle of a hook.
        if thread::panicking() {
            return;
        }
        // Each thread takes broadcasts in order, so this comes before any later run.
        self.0.spawn_broadcast(|_| spare_scripts::forget());
        let mut idle = idle_pools();
        idle.insert(0, (std::process::id(), Arc::clone(&self.0)));
        idle.truncate(MOST_IDLE_POOLS);
    }
}

impl Threads {
    /// Starts no more threads than there are `jobs`.
    pub fn new(wanted: Option<usize>, jobs: usize) -> Result<Threads, Problem> {
        let count = wanted.unwrap_or_else(|| available_parallelism().map_or(1, NonZero::get)).clamp(1, jobs);
        if let Some((_, pool)) =
            idle_pools().extract_if(.., |(_, it)| it.current_num_threads() == count).next()
        {
            return Ok(Threads(pool));
        }
        let pool = ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES).build();
        pool.map(|pool| Threads(Arc::new(pool))).map_err(|error| {
            Problem::new(format!("cannot start {count} threads: {error}")).hint("lower `--threads`")
        })
    }

    pub fn count(&self) -> usize {
        self.0.current_num_threads()
    }

    /// Does one piece of work on a thread whose stack is large enough for scripts.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.0.install(work)
    }

    /// Hands the result of each job to `fold`, in order, until that fails. Jobs start in order too, so
    /// few results ever wait.
    pub fn in_order<T: Send, E: Send>(
        &self,
        jobs: usize,
        work: impl Fn(usize) -> T + Sync,
        fold: impl FnMut(usize, T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        const POISONED: &str = "no fold panics";
        let next_job = AtomicUsize::new(0);
        let queue = Mutex::new(Queue { waiting: BTreeMap::new(), folded: 0, fold, outcome: Ok(()) });
        self.0.broadcast(|_| {
            while let job = next_job.fetch_add(1, Ordering::Relaxed)
                && job < jobs
            {
                let result = work(job);
                if !queue.lock().expect(POISONED).hand_in(job, result) {
                    break;
                }
            }
        });
        queue.into_inner().expect(POISONED).outcome
    }
}

struct Queue<T, F, E> {
    waiting: BTreeMap<usize, T>,
    folded: usize,
    fold: F,
    outcome: Result<(), E>,
}

impl<T, F: FnMut(usize, T) -> Result<(), E>, E> Queue<T, F, E> {
    /// Returns whether more results are wanted.
    fn hand_in(&mut self, job: usize, result: T) -> bool {
        self.waiting.insert(job, result);
        while self.outcome.is_ok()
            && let Some(result) = self.waiting.remove(&self.folded)
        {
            self.outcome = (self.fold)(self.folded, result);
            self.folded += 1;
        }
        self.outcome.is_ok()
    }
}
