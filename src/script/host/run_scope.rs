//! What a thread knows of the run that it is doing, whichever copy of the scripts is loaded.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Default)]
struct Current {
    stop: Option<Arc<AtomicBool>>,
    /// What external functions have answered, if the run may be replayed. NaN stands for an error.
    answers: Option<Vec<f64>>,
    /// Those of them that a replay has yet to use.
    replayed: std::vec::IntoIter<f64>,
}

thread_local!(static CURRENT: RefCell<Current> = RefCell::default());

/// Lasts as long as a run.
pub struct RunScope(());

impl RunScope {
    pub fn enter(stop: &Arc<AtomicBool>, may_replay: bool) -> RunScope {
        let answers = may_replay.then(Vec::new);
        CURRENT.set(Current { stop: Some(Arc::clone(stop)), answers, ..Current::default() });
        RunScope(())
    }
}

impl Drop for RunScope {
    fn drop(&mut self) {
        CURRENT.take();
    }
}

pub fn is_stopped() -> bool {
    CURRENT.with_borrow(|run| run.stop.as_ref().is_some_and(|stop| stop.load(Ordering::Acquire)))
}

pub fn note_answer(answer: Option<f64>) {
    CURRENT.with_borrow_mut(|run| run.answers.iter_mut().for_each(|it| it.push(answer.unwrap_or(f64::NAN))));
}

/// In a replay, what the same call was answered the first time.
pub fn earlier_answer() -> Option<f64> {
    CURRENT.with_borrow_mut(|run| run.replayed.next()).filter(|answer| !answer.is_nan())
}

/// A function that draws or learns would answer otherwise a second time, and the replay would be another run.
pub fn with_earlier_answers<T>(replay: impl FnOnce() -> T) -> T {
    CURRENT.with_borrow_mut(|run| run.replayed = run.answers.take().unwrap_or_default().into_iter());
    let result = replay();
    CURRENT.with_borrow_mut(|run| run.replayed = Default::default());
    result
}
