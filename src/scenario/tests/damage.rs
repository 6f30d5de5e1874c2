use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::reading::EVERY_KEY;
use super::*;

const SPLINTERS: &[&str] = &[
    "",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "\"",
    "'",
    "\\",
    ",",
    ":",
    ".",
    "..",
    "=",
    "#",
    "//",
    "/*",
    "\n",
    "\r",
    "\t",
    "é",
    "\u{2028}",
    "\0",
    "-",
    "0",
    "e999",
    "NaN",
    "None",
    "Some(",
    "r#",
    "b",
    "()",
    "99999999999999999999",
    ".rhai",
];

fn damaged(text: &str, rng: &mut Pcg64Mcg) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.random_range(1..=2) {
        let start = text.floor_char_boundary(rng.random_range(0..=text.len()));
        let end = text.floor_char_boundary(start + [0, 0, 1, 4, 30][rng.random_range(0..5)]);
        text.replace_range(start..end, SPLINTERS[rng.random_range(0..SPLINTERS.len())]);
    }
    text
}

/// Some damage is harmless, so both outcomes must occur.
fn assert_explained(outcomes: impl Iterator<Item = Result<(), Problems>>) {
    let (accepted, refused): (Vec<_>, Vec<_>) = outcomes.partition(Result::is_ok);
    assert!(accepted.len() > 10 && refused.len() > accepted.len());
    for problems in refused.into_iter().filter_map(Result::err) {
        let text = problems.render(false);
        assert!(problems.has_errors() && text.contains('×') && !text.contains("Failed to read"), "{text}");
    }
}

#[test]
fn a_damaged_scenario_is_read_or_explained() {
    let mut rng = Pcg64Mcg::seed_from_u64(1);
    assert_explained((0..2000).map(|_| check(&damaged(EVERY_KEY, &mut rng), &[])));
}

#[test]
fn a_damaged_override_is_applied_or_explained() {
    let mut rng = Pcg64Mcg::seed_from_u64(2);
    let sets = [
        "workloads.jobs.scripts.my.check.n=6h",
        r#"workers.lab.retry=Gamma(shape: 2, scale: "1h")"#,
        "seed=1",
    ];
    assert_explained(sets.iter().cycle().take(2000).map(|set| check(SMALL, &[&damaged(set, &mut rng)])));
}
