//! Counts the operations of lowered code against a call's budget.

use rhai::{Dynamic, EvalAltResult, Position};

use super::Cx;
use crate::script::host::stopwatch::{overrun, renews_budget, restart, scale};
use crate::script::values::fault::RhaiResult;

/// The operations that lowered code may take between two looks at the stopwatch.
const LOWERED_OPERATIONS_A_GLANCE: u64 = 2048;

/// The part of a call's budget that is not yet in [`Cx::fuel`]. Lowered code gets its budget in portions and
/// checks the stopwatch whenever it draws one, so the time limit costs it no test of its own.
#[derive(Clone, Copy, Default)]
pub struct Reserve {
    operations: u64,
    /// The whole of it.
    budget: u64,
    scale: u32,
    is_drawn: bool,
}

impl Reserve {
    /// The first portion of a call's `operations`, and the rest. `budget` is the scenario's.
    pub fn split(operations: u64, budget: u64) -> (i64, Reserve) {
        let portion = operations.min(LOWERED_OPERATIONS_A_GLANCE);
        (
            portion.cast_signed(),
            Reserve {
                operations: operations - portion,
                budget: operations,
                scale: scale(budget),
                is_drawn: false,
            },
        )
    }
}

impl Cx {
    fn take_fuel(&mut self) -> u64 {
        std::mem::take(&mut self.fuel).max(0).cast_unsigned()
    }

    /// Pays for operations, from the reserve if the fuel does not cover them. If the budget is used up, the
    /// next loop or call fails.
    pub fn spend(&mut self, operations: u64) {
        let fuel = self.take_fuel();
        self.reserve.operations = self.reserve.operations.saturating_sub(operations.saturating_sub(fuel));
        self.fuel = fuel.saturating_sub(operations).cast_signed();
    }

    /// Makes the next loop or call check the stopwatch, after something that may have been slow.
    pub fn glance_soon(&mut self) {
        self.reserve.operations += self.take_fuel();
    }

    /// Pays for `operations` that the fuel does not cover, and draws another portion.
    pub fn refuel(&mut self, operations: u64) -> RhaiResult<()> {
        if !std::mem::replace(&mut self.reserve.is_drawn, true) {
            restart();
        }
        let mut left = self.take_fuel() + self.reserve.operations;
        if left < operations && renews_budget(&self.host.world) {
            left += self.reserve.budget;
        }
        let left = left
            .checked_sub(operations)
            .ok_or(EvalAltResult::ErrorTerminated(Dynamic::UNIT, Position::NONE))?;
        let portion = left.min(LOWERED_OPERATIONS_A_GLANCE);
        (self.fuel, self.reserve.operations) = (portion.cast_signed(), left - portion);
        match overrun(&self.host.world, self.reserve.scale) {
            Some(seconds) => Err(EvalAltResult::ErrorTerminated(seconds, Position::NONE).into()),
            None => Ok(()),
        }
    }
}
