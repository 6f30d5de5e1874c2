//! Python functions that scripts call, on the threads that do the runs.

use std::collections::VecDeque;
use std::ffi::c_ulong;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::{PyException, PyKeyboardInterrupt, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyList;
use simdsl::internals::embedded::AroundRuns;
use simdsl::{ExternalError, Options, Problems};

/// A script may catch any number of exceptions, so only the latest are kept.
const MOST_EXCEPTIONS: usize = 64;

/// What one job's functions have done. Its locks are never held while Python code runs.
#[derive(Default)]
pub struct Calls {
    /// Python's ids of the threads that are in a run.
    threads: Mutex<Vec<c_ulong>>,
    /// Each with the text that the script was given for it.
    exceptions: Mutex<VecDeque<(String, PyErr)>>,
    /// A `KeyboardInterrupt` or `SystemExit`, which ends the whole job.
    exit: Mutex<Option<PyErr>>,
    called: Mutex<Vec<(String, Arc<AtomicBool>)>>,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Calls {
    pub fn give(self: &Arc<Self>, mut options: Options, functions: Vec<(String, Py<PyAny>)>) -> Options {
        if !functions.is_empty() {
            let calls = Arc::clone(self);
            options.around_runs = Some(AroundRuns(Arc::new(move |run| calls.around(run))));
        }
        functions.into_iter().fold(options, |options, (name, function)| {
            let (calls, stop, is_called) = (Arc::clone(self), Arc::clone(&options.stop), Arc::default());
            lock(&self.called).push((name.clone(), Arc::clone(&is_called)));
            options.function(&name, move |arguments| {
                is_called.store(true, Ordering::Relaxed);
                let answer =
                    |py: Python| call(function.bind(py), arguments).map_err(|it| calls.note(py, it, &stop));
                let answer = (!stop.load(Ordering::Acquire)).then(|| Python::try_attach(answer));
                answer.flatten().unwrap_or_else(|| Err("the run was cancelled".into()))
            })
        })
    }

    /// Keeps one state of the interpreter for the thread throughout a run. Making one for each call would cost
    /// many times the call.
    fn around(&self, run: &mut (dyn FnMut() + Send)) {
        Python::try_attach(|py| {
            let thread = py.import("_thread").and_then(|it| it.call_method0("get_ident")?.extract()).ok();
            lock(&self.threads).extend(thread);
            py.detach(run);
            lock(&self.threads).retain(|other| Some(*other) != thread);
        });
    }

    fn note(&self, py: Python, exception: PyErr, stop: &AtomicBool) -> ExternalError {
        let text = exception.to_string();
        let _dropped_after_the_lock = if exception.is_instance_of::<PyException>(py) {
            let mut exceptions = lock(&self.exceptions);
            exceptions.push_back((text.clone(), exception));
            (exceptions.len() > MOST_EXCEPTIONS).then(|| exceptions.pop_front()).flatten().map(|(_, old)| old)
        } else {
            stop.store(true, Ordering::Release);
            lock(&self.exit).replace(exception)
        };
        text.into()
    }

    /// Raises `KeyboardInterrupt` in the functions that are running.
    pub fn interrupt(&self, py: Python) {
        for &thread in lock(&self.threads).iter() {
            let exception = py.get_type::<PyKeyboardInterrupt>();
            // SAFETY: this thread is attached, the pointer is to a live class, and an unknown id does nothing.
            unsafe { pyo3::ffi::PyThreadState_SetAsyncExc(thread as _, exception.as_ptr()) };
        }
    }

    pub fn take_exit(&self) -> Option<PyErr> {
        lock(&self.exit).take()
    }

    /// The error for these problems, caused by the exception behind the first that has one.
    pub fn error(&self, py: Python, problems: Problems) -> PyErr {
        let exceptions = std::mem::take(&mut *lock(&self.exceptions));
        let cause = problems.iter().find_map(|problem| {
            exceptions.iter().rfind(|(text, _)| problem.message().contains(&format!("failed: {text}")))
        });
        let cause = cause.map(|(_, exception)| exception.clone_ref(py));
        let error = crate::error(problems);
        error.set_cause(py, cause);
        error
    }

    pub fn never_called(&self) -> Vec<String> {
        let called = lock(&self.called);
        called.iter().filter(|(_, it)| !it.load(Ordering::Relaxed)).map(|(name, _)| name.clone()).collect()
    }
}

fn call(function: &Bound<PyAny>, arguments: &[f64]) -> PyResult<f64> {
    let answer = function.call1((PyList::new(function.py(), arguments)?,))?;
    // Models often answer with an array of one number.
    answer.extract().or_else(|_| answer.call_method0("item")?.extract()).or_else(|_: PyErr| {
        Err(PyTypeError::new_err(format!("it must return one number, not {}", answer.repr()?)))
    })
}
