//! One run that waits inside a script's call until Python answers it.
//!
//! The run has a thread of its own, and is not a coroutine: the interpreter keeps a running hook's state in
//! thread-locals, which two episodes on one thread would share.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, TryRecvError, channel};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use pyo3::prelude::*;

use crate::functions::lock;
use crate::job::{Job, Order, Request};

/// Waking a thread that sleeps costs more than a whole step, so each side looks for this long first.
const BEFORE_SLEEPING: Duration = Duration::from_micros(100);
const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(50);

/// `simdsl.gym._Bounds`: the observations that the space contains.
#[derive(FromPyObject)]
struct Bounds {
    low: Vec<f64>,
    high: Vec<f64>,
    are_whole: bool,
    are_single: bool,
}

impl Bounds {
    fn check(&self, observation: &[f64]) -> Result<(), String> {
        if observation.len() != self.low.len() {
            let (given, wanted) = (observation.len(), self.low.len());
            return Err(format!(
                "the observation has a length of {given}, and `observation_space` of {wanted}"
            ));
        }
        for (index, ((&value, &low), &high)) in observation.iter().zip(&self.low).zip(&self.high).enumerate()
        {
            let stored = if self.are_single { f64::from(value as f32) } else { value };
            if !(low..=high).contains(&stored) || (self.are_whole && value.fract() != 0.0) {
                let kind = if self.are_whole { "whole numbers" } else { "numbers" };
                return Err(format!(
                    "item {index} of the observation is {value}, and `observation_space` has {kind} from {low} to {high}"
                ));
            }
        }
        Ok(())
    }
}

/// Dropping it abandons the run.
#[pyclass(frozen, module = "simdsl._native")]
pub struct Episode {
    #[pyo3(get)]
    job: Py<Job>,
    /// `None` says that the run is over.
    observations: Mutex<Receiver<Option<Vec<f64>>>>,
    actions: Sender<f64>,
    /// Since it was last taken.
    reward: Arc<Mutex<f64>>,
}

#[pymethods]
impl Episode {
    #[new]
    fn new(py: Python, request: Request, act: &str, reward: &str, bounds: Bounds) -> PyResult<Episode> {
        let ((observe, observations), (actions, answers)) = (channel(), channel());
        let (end, answers, total) = (observe.clone(), Mutex::new(answers), Arc::new(Mutex::new(0.0)));
        let mut order = Order::from(request);
        let sum = Arc::clone(&total);
        order.options = (order.options)
            .function(act, move |observation| {
                bounds.check(observation)?;
                observe.send(Some(observation.to_vec()))?;
                Ok(receive(&lock(&answers), Duration::MAX)?)
            })
            .function(reward, move |amount| {
                match amount {
                    [amount] if amount.is_finite() => *lock(&sum) += amount,
                    _ => return Err(format!("it takes one finite number, not {amount:?}").into()),
                }
                Ok(0.0)
            });
        let job = Py::new(py, Job::start(order, Order::run, move || drop(end.send(None)))?)?;
        Ok(Episode { job, observations: Mutex::new(observations), actions, reward: total })
    }

    /// Waits for the script's next call, and gives `None` if the run ends first.
    fn observe(&self, py: Python) -> PyResult<Option<Vec<f64>>> {
        loop {
            match py.detach(|| receive(&lock(&self.observations), BETWEEN_SIGNAL_CHECKS)) {
                Err(RecvTimeoutError::Timeout) => py.check_signals()?,
                received => return Ok(received.ok().flatten()),
            }
        }
    }

    /// Answers the call. Gives the next observation, and the rewards since the last step.
    fn step(&self, py: Python, action: f64) -> PyResult<(Option<Vec<f64>>, f64)> {
        // If the run has gone, `observe` says so.
        let _ = self.actions.send(action);
        let observation = self.observe(py)?;
        Ok((observation, std::mem::take(&mut lock(&self.reward))))
    }
}

fn receive<T>(channel: &Receiver<T>, timeout: Duration) -> Result<T, RecvTimeoutError> {
    let start = Instant::now();
    while start.elapsed() < BEFORE_SLEEPING {
        match channel.try_recv() {
            Ok(message) => return Ok(message),
            // The other side may be waiting for this very core.
            Err(TryRecvError::Empty) => thread::yield_now(),
            Err(TryRecvError::Disconnected) => break,
        }
    }
    channel.recv_timeout(timeout)
}
