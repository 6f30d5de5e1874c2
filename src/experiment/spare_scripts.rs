//! The scripts that a thread has finished a run with, kept for its next run of the same scenario.

use std::cell::RefCell;
use std::collections::VecDeque;

use super::plan::RunId;
use crate::diagnostic::Problems;
use crate::scenario::Scenario;
use crate::script::{Options, Scripts};

/// Enough for the cells whose runs take turns in a small study.
const MOST_KEPT: usize = 16;

thread_local! {
    /// Each with its cell and its searched values. A thread serves one experiment at a time, so they are all of one.
    static SPARE: RefCell<VecDeque<(usize, Vec<String>, Scripts)>> = RefCell::default();
}

pub(super) fn take_or_load(id: &RunId, scenario: &Scenario, options: Options) -> Result<Scripts, Problems> {
    let spare = SPARE.with_borrow_mut(|spare| {
        spare.remove(spare.iter().position(|(cell, values, _)| (*cell, values) == (id.cell, &id.values))?)
    });
    if let Some((.., mut scripts)) = spare {
        scripts.reseed(&scenario.model, options.seed);
        return Ok(scripts);
    }
    let mut scripts = Scripts::load(&scenario.model, &scenario.scripts, options)?;
    scripts.prepare_for_reuse();
    Ok(scripts)
}

pub(super) fn forget() {
    SPARE.take();
}

pub(super) fn keep(id: &RunId, scripts: Scripts) {
    SPARE.with_borrow_mut(|spare| {
        spare.truncate(MOST_KEPT - 1);
        scripts.cleared().into_iter().for_each(|it| spare.push_front((id.cell, id.values.clone(), it)));
    });
}
