//! The walk over each of Rhai's statements and expressions.

pub mod assign;
pub mod call;
pub mod chain;
pub mod closures;
pub mod expr;
pub mod loops;
pub mod own_calls;
pub mod ranges;
pub mod stmt;
pub mod switch;
pub mod unions;
pub mod visits;
