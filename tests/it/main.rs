//! Tests that use the `simdsl` program as its users do, a module per subject.

mod boinc;
mod browser;
mod cli;
mod common;
mod curves;
mod desktop;
mod events;
mod experiments;
mod explain;
mod forecasts;
mod grid;
mod hooks;
mod html;
mod invariants;
mod model;
mod network;
mod queues;
mod ranking;
mod reference;
mod snapshot_testing;
mod swf;
mod text_report;
mod theory;
mod traces;
