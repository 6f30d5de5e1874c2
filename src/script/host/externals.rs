//! The functions that an embedding program gives to scripts.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;

use super::{run_scope, stopwatch};
use crate::diagnostic::composed;
use crate::script::values::fault::Fault;

pub type ExternalError = Box<dyn Error + Send + Sync>;
type External = dyn Fn(&[f64]) -> Result<f64, ExternalError> + Send + Sync;

/// What to say of a script that calls a function which it was not given.
pub const WHERE_FROM: &str = "only a program that embeds simdsl can give one: with `functions=` in Python, or `Options::function` in Rust";

/// By name. Clones share the functions.
#[derive(Clone, Default)]
pub struct Externals(IndexMap<String, Arc<External>>);

impl Externals {
    pub(crate) fn insert(&mut self, name: &str, function: Arc<External>) {
        self.0.insert(composed(name.to_owned()), function);
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(crate) fn call(&self, name: &str, arguments: &[f64]) -> Result<f64, Fault> {
        let function = self.0.get(name).ok_or_else(|| {
            Fault::new(format!("unknown external function `{name}`"))
                .suggest(name, self.names())
                .hint(WHERE_FROM)
        })?;
        if let Some(answer) = run_scope::earlier_answer() {
            return Ok(answer);
        }
        let answer = function(arguments);
        run_scope::note_answer(answer.as_ref().ok().copied());
        // A solver may take long, and the budget of operations still ends a loop around it.
        stopwatch::note_progress();
        match answer {
            Ok(value) if value.is_nan() => {
                Err(Fault::new(format!("the external function `{name}` returned NaN")))
            }
            Ok(value) => Ok(value),
            Err(error) => Err(Fault::new(format!("the external function `{name}` failed: {error}"))),
        }
    }
}

impl fmt::Debug for Externals {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self.names()).finish()
    }
}
