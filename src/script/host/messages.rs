//! The named numbers that a worker's scripts and the scheduler's pass to each other.

use crate::kernel::prefetch;
use crate::model::WorkerId;
use crate::script::values::Symbol;

/// For each name, the last number for each worker. NaN stands for none.
#[derive(Default)]
pub struct Messages(Vec<(Symbol, Vec<f64>)>);

impl Messages {
    pub fn get(&self, worker: WorkerId, name: Symbol) -> Option<f64> {
        let (_, values) = self.0.iter().find(|column| column.0 == name)?;
        values.get(worker.0 as usize).copied().filter(|value| !value.is_nan())
    }

    pub fn prefetch(&self, worker: WorkerId) {
        self.0.iter().filter_map(|(_, values)| values.get(worker.0 as usize)).for_each(prefetch);
    }

    pub fn set(&mut self, worker: WorkerId, name: Symbol, value: f64) {
        let index = self.0.iter().position(|column| column.0 == name).unwrap_or_else(|| {
            self.0.push((name, Vec::new()));
            self.0.len() - 1
        });
        let (values, worker) = (&mut self.0[index].1, worker.0 as usize);
        if worker >= values.len() {
            values.resize(worker + 1, f64::NAN);
        }
        values[worker] = value;
    }
}
