//! What the sensor has seen, and what is forecast from it.

pub mod forecasters;
pub mod predictions;
pub mod sensor;
