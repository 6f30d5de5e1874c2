//! Forecasts from a record of the past. Nothing here can reach a run, and so nothing sees its future.

mod bayes;
mod c45;
mod cases;
mod status;
mod tournament;
mod week;

pub use status::{Forecast, Method, Predictor, Slot};
pub use tournament::Tournament;
