//! Numbers with units, and the distributions that they are drawn from.

mod distribution;
mod units;

pub use distribution::Distribution;
pub use units::{Dimension, Quantity, parse, parse_as};

#[cfg(test)]
mod tests;
