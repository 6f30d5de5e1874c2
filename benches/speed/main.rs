//! Times the `simdsl` binary beside the hard-coded `floor.rs`, and prints each figure by its target.
//!
//! `cargo bench` runs every subject, and `cargo bench -- reference` one. The reference project is
//! read from `$SIMDSL_SHARED`, or `../shared`.

mod basket;
mod boinc;
mod chains;
mod experiments;
mod fitting;
mod forecasting;
mod harness;
mod import;
mod loops;
mod network;
mod queues;
mod reference;
mod resources;
mod scaling;
mod seti;
mod studies;
mod traces;
mod tuning;

use harness::Bench;

type Subject = (&'static str, fn(&Bench));

#[rustfmt::skip]
const SUBJECTS: &[Subject] = &[
    ("reference", reference::run),
    ("loops", loops::run),
    ("basket", basket::run),
    ("boinc", boinc::run),
    ("experiments", experiments::run),
    ("traces", traces::run),
    ("import", import::run),
    ("import_truths", import::truths::run),
    ("chains", chains::run),
    ("network", network::run),
    ("forecasting", forecasting::run),
    ("queues", queues::run),
    ("resources", resources::run),
    ("scaling", scaling::run),
    ("cliffs", scaling::cases),
    ("studies", studies::run),
    ("tuning", tuning::run),
    ("fitting", fitting::run),
    ("million", reference::million),
    ("seti", seti::run),
];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let bench = Bench::new();
    for (name, run) in
        SUBJECTS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|want| want == name))
    {
        println!("\n{name}");
        run(&bench);
    }
}
