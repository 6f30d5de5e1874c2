//! Tests that use the `simdsl` program as its users do, a module per subject.

#[allow(dead_code)]
mod common;
mod cli;
mod snapshot_testing;
mod text_report;
mod traces;
