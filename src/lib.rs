//! A fast, scriptable simulator of volunteer computing and grids.

pub mod diagnostic;
pub mod quantity;
