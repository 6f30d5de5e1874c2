//! A policy's own loops, beside the same in plain Rust and, if it is installed, in LuaJIT.

use std::process::Command;

use crate::harness::{
    Bench, Target, command, geometric_mean, metric, report, shared, show, side_by_side, simdsl,
};

const ROUNDS: usize = 7;

/// Times the loops in a folder, and gives each one's ratio to Rust.
fn ratios(bench: &Bench, folder: &str, names: &[&str]) -> Vec<f64> {
    let (program, lua) = (bench.path("loops"), format!("{folder}/loops.lua"));
    side_by_side(
        1,
        [command("rustc", &["--edition", "2024", "-O", "-o", &program, &format!("{folder}/loops.rs")])],
    );
    let has_lua = Command::new("luajit").arg("-v").output().is_ok();
    let one = |name: &&str| {
        let ours =
            || simdsl(&[&format!("{folder}/scenario.ron"), "--set", &format!("scheduler.loops.loop={name}")]);
        let check = metric(&report(ours())["cells"][0]["metrics"], "custom.check");
        let agreeing = |mut other: Command| {
            let theirs: f64 =
                String::from_utf8(other.output().unwrap().stdout).unwrap().trim().parse().unwrap();
            assert!((theirs / check - 1.0).abs() < 1e-9, "{other:?} gives {theirs}, and simdsl {check}");
            other
        };
        let rust = || agreeing(command(&program, &[name]));
        let [ours, plain] = side_by_side(ROUNDS, [ours(), rust()]);
        show(&format!("{name}, in Rust"), plain.cpu, "s", Target::None);
        show(name, ours.cpu / plain.cpu, "× Rust", Target::AtMost(6.0));
        if has_lua {
            let [lua, plain] = side_by_side(ROUNDS, [agreeing(command("luajit", &[&lua, name])), rust()]);
            show(&format!("{name}, in LuaJIT"), lua.cpu / plain.cpu, "× Rust", Target::None);
        }
        ours.cpu / plain.cpu
    };
    names.iter().map(one).collect()
}

pub fn run(bench: &Bench) {
    let mut all = ratios(bench, &shared("reference/loops"), &["bandit", "min_min", "packing", "trust"]);
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/speed/loops");
    all.extend(ratios(bench, own, &["annealing", "backfill", "ranks", "regression"]));
    show("geometric mean", geometric_mean(&all), "× Rust", Target::AtMost(3.0));
}
