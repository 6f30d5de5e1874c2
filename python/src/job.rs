//! Work in the background, so that the calling thread can show progress and hear Ctrl-C.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use simdsl::internals::Experiment;
use simdsl::internals::embedded::{self, Extras, Subject};
use simdsl::{Options, Problems, Study};

use crate::functions::{Calls, lock};
use crate::report::Report;

/// `simdsl._request.Request`, whose fields have been checked.
#[derive(FromPyObject)]
pub struct Request {
    /// The scenario file, or the folder of `text`.
    path: PathBuf,
    text: Option<String>,
    scripts: Vec<(String, String)>,
    overrides: Vec<String>,
    seed: Option<u64>,
    replications: Option<usize>,
    cell: Option<usize>,
    threads: Option<usize>,
    interpret: bool,
    functions: Vec<(String, Py<PyAny>)>,
    out: Option<PathBuf>,
    keep: Vec<String>,
}

/// What a job is to do, and how.
pub struct Order {
    pub study: Study,
    pub options: Options,
    out: Option<PathBuf>,
    extras: Extras,
    calls: Arc<Calls>,
}

impl From<Request> for Order {
    fn from(request: Request) -> Order {
        let Request { path, text, scripts, overrides, seed, replications, cell, threads, interpret, .. } =
            request;
        let keeps = |name: &str| request.keep.iter().any(|kept| kept == name);
        let study = text.map_or_else(|| Study::from(&path), |text| Study::from_text_in(&path, text));
        let study = scripts.into_iter().fold(study, |study, (name, text)| study.script(name, text));
        let mut options =
            Options { overrides, seed, replications, cell, threads, interpret, ..Options::default() };
        options = options.keep_tasks(keeps("tasks")).keep_workunits(keeps("workunits"));
        options.profile = keeps("profile");
        if keeps("histograms") || keeps("series") {
            options.detailed_cells = usize::MAX;
        }
        let (extras, calls) =
            (Extras { page: keeps("page"), events: keeps("events") }, Arc::<Calls>::default());
        let options = calls.give(options, request.functions);
        Order { study: study.with_script_files(), options, out: request.out, extras, calls }
    }
}

pub enum Product {
    Report(Box<embedded::Report>),
    Text(String),
}

impl Order {
    pub fn run(self) -> Result<Product, Problems> {
        let report = embedded::run(self.study, self.options, self.out.as_deref(), self.extras)?;
        Ok(Product::Report(Box::new(report)))
    }
}

#[derive(Default)]
struct State {
    share: f64,
    has_ended: bool,
    outcome: Option<Result<Product, Problems>>,
}

/// Dropping it cancels it.
#[pyclass(frozen, module = "simdsl._native")]
pub struct Job {
    state: Arc<(Mutex<State>, Condvar)>,
    stop: Arc<AtomicBool>,
    calls: Arc<Calls>,
}

impl Job {
    pub fn start(
        mut order: Order,
        work: impl FnOnce(Order) -> Result<Product, Problems> + Send + 'static,
        on_end: impl FnOnce() + Send + 'static,
    ) -> PyResult<Job> {
        let (stop, calls) = (Arc::clone(&order.options.stop), Arc::clone(&order.calls));
        let job = Job { state: Arc::default(), stop, calls };
        let (progressing, ending) = (Arc::clone(&job.state), Arc::clone(&job.state));
        order.options =
            order.options.on_progress(move |progress| lock(&progressing.0).share = progress.share);
        let finish = move |outcome| {
            *lock(&ending.0) = State { share: 1.0, has_ended: true, outcome: Some(outcome) };
            ending.1.notify_all();
            on_end();
        };
        embedded::in_background(move || work(order), finish).map_err(crate::error)?;
        Ok(job)
    }
}

#[pymethods]
impl Job {
    #[staticmethod]
    fn run(request: Request) -> PyResult<Job> {
        Job::start(request.into(), Order::run, || ())
    }

    #[staticmethod]
    fn run_shard(request: Request, out: PathBuf, shard: String) -> PyResult<Job> {
        let work =
            move |it: Order| embedded::run_shard(it.study, it.options, &out, &shard).map(Product::Text);
        Job::start(request.into(), work, || ())
    }

    /// The request's path is the folder.
    #[staticmethod]
    fn merge(request: Request) -> PyResult<Job> {
        let folder = request.path.clone();
        let work = move |it: Order| {
            Ok(Product::Report(embedded::merge(&folder, &it.options, it.extras.page)?.into()))
        };
        Job::start(request.into(), work, || ())
    }

    #[staticmethod]
    fn explain(request: Request, is_worker: bool, number: u32) -> PyResult<Job> {
        let subject = if is_worker { Subject::Worker(number) } else { Subject::Workunit(number) };
        let work = move |order: Order| {
            let explanation = embedded::explain(order.study, order.options, subject)?;
            explanation.failure.map_or(Ok(Product::Text(explanation.text)), Err)
        };
        Job::start(request.into(), work, || ())
    }

    /// Checks that the request could be an episode.
    #[staticmethod]
    fn check_episode(request: Request) -> PyResult<Job> {
        let work = |order: Order| {
            Experiment::prepare(order.study, order.options)?.require_one_cell("an episode")?;
            Ok(Product::Text(String::new()))
        };
        Job::start(request.into(), work, || ())
    }

    /// Whether it has ended within so many seconds.
    fn wait(&self, py: Python, seconds: f64) -> bool {
        let (state, ended) = &*self.state;
        py.detach(|| {
            let waited =
                ended.wait_timeout_while(lock(state), Duration::from_secs_f64(seconds), |it| !it.has_ended);
            waited.unwrap_or_else(PoisonError::into_inner).0.has_ended
        })
    }

    fn share(&self) -> f64 {
        lock(&self.state.0).share
    }

    fn cancel(&self) {
        self.stop.store(true, Ordering::Release);
    }

    fn interrupt_functions(&self, py: Python) {
        self.calls.interrupt(py);
    }

    fn functions_never_called(&self) -> Vec<String> {
        self.calls.never_called()
    }

    /// What it made, and the error for the runs of it that failed. Call once, after it has ended.
    fn take(&self, py: Python) -> PyResult<(Py<PyAny>, Option<PyErr>)> {
        self.calls.take_exit().map_or(Ok(()), Err)?;
        let outcome = lock(&self.state.0).outcome.take();
        match outcome.ok_or_else(|| crate::Error::new_err("the job has no outcome"))? {
            Ok(Product::Text(text)) => Ok((text.into_py_any(py)?, None)),
            Ok(Product::Report(report)) => {
                let failure = report.problems.clone().or_ok(()).err().map(|it| self.calls.error(py, it));
                Ok((Report::new(*report).into_py_any(py)?, failure))
            }
            Err(problems) => Err(self.calls.error(py, problems)),
        }
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.cancel();
    }
}
