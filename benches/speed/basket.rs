//! Six unlike scenarios, beside another build of simdsl. A change for speed is judged on these together.

use std::env;

use crate::harness::{Bench, Target, command, geometric_mean, shared, show, side_by_side, simdsl};
use crate::{chains, network};

pub fn run(bench: &Bench) {
    let Ok(baseline) = env::var("SIMDSL_BASELINE") else {
        return println!("  skipped: set SIMDSL_BASELINE to the program to compare with");
    };
    let scenarios = [
        ("reference", shared("reference/scenario.ron")),
        ("boinc", "benches/speed/boinc.ron".to_owned()),
        ("buffered", "benches/speed/buffered.ron".to_owned()),
        ("chains", bench.file("chains.ron", chains::CHAINS)),
        ("the KTH log", shared("examples/backfill.ron")),
        ("a data server", network::served(bench, "")),
    ];
    let gains = scenarios.map(|(name, path)| {
        let args = [&path, "--threads", "1"];
        let [theirs, ours] = side_by_side(5, [command(&baseline, &args), simdsl(&args)]);
        show(name, theirs.cpu / ours.cpu, "× as fast", Target::None);
        theirs.cpu / ours.cpu
    });
    show("geometric mean", geometric_mean(&gains), "× as fast", Target::AtLeast(1.3));
}
