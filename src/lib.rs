//! A fast, scriptable simulator of volunteer computing and grids.

pub mod cli;
pub mod diagnostic;
pub mod experiment;
pub mod forecast;
pub mod kernel;
pub mod model;
pub mod quantity;
pub mod report;
pub mod scenario;
pub mod script;
pub mod trace;
