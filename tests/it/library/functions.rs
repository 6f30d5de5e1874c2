//! Functions of the embedding program, called by scripts.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};

use simdsl::Options;
use simdsl::internals::embedded::in_background;

use super::{json, scenario, scheduled_by};
use crate::common::Project;

const POLICY: &str = "\nfn admit(worker) { external(\"limit\", [worker.id, 0.5]) > 1.0 }";

#[test]
fn a_function_decides_alike_lowered_or_interpreted() {
    let [lowered, interpreted] = [false, true].map(|interpret| {
        let options =
            Options::default().interpret(interpret).function("limit", |facts| Ok(facts.iter().sum()));
        simdsl::run(scheduled_by(POLICY, ""), options).unwrap()
    });
    // Only the second worker is admitted, and does all ten hours.
    assert_eq!(lowered.cells[0].metrics.get("makespan"), Some(36_000.0));
    assert_eq!(json(&lowered), json(&interpreted));
}

#[test]
fn a_failure_is_reported_at_the_script_s_line() {
    let failing = Options::default().function("limit", |_| Err("no model is loaded".into()));
    let not_a_number = Options::default().function("limit", |_| Ok(f64::NAN));
    let misnamed = Options::default().function("limits", |_| Ok(2.0));
    for (options, message) in [
        (failing, "the external function `limit` failed: no model is loaded"),
        (not_a_number, "the external function `limit` returned NaN"),
        (misnamed, "unknown external function `limit`"),
    ] {
        let said = simdsl::run(scheduled_by(POLICY, ""), options).unwrap_err().to_string();
        assert!(said.contains(message) && said.contains("policy.rhai:2"), "{said}");
    }
}

#[test]
fn the_program_refuses_a_script_that_needs_one() {
    let project = Project::new()
        .file("s.ron", scenario(r#"scheduler: { "policy.rhai": {} }"#))
        .file("policy.rhai", POLICY);
    let output = project.run(&["check", "s.ron"]);
    assert_eq!(output.status, 2);
    assert!(output.stderr.contains("only a program that embeds simdsl"), "{}", output.stderr);
}

#[test]
fn a_panic_in_the_background_is_an_error_and_spoils_no_later_run() {
    for interpret in [false, true] {
        let run = |function: fn(&[f64]) -> f64| {
            let options =
                Options::default().interpret(interpret).function("limit", move |it| Ok(function(it)));
            let (sender, outcome) = mpsc::channel();
            let work = || simdsl::run(scheduled_by(POLICY, ""), options);
            in_background(work, move |it| sender.send(it).unwrap()).unwrap();
            outcome.recv().unwrap()
        };
        let said = run(|_| panic!("no model")).unwrap_err().to_string();
        assert!(said.contains("internal error: no model"), "{said}");
        assert_eq!(run(|facts| facts.iter().sum()).unwrap().cells[0].metrics.get("makespan"), Some(36_000.0));
    }
}

#[test]
fn cancelling_stops_a_hook_in_the_middle() {
    const LOOP: &str = r#"fn on_start() { for turn in 0..100000 { external("cancel", [1.0]); } }"#;
    for interpret in [false, true] {
        let (options, calls) = (Options::default().interpret(interpret), Arc::new(AtomicUsize::new(0)));
        let (stop, counter) = (Arc::clone(&options.stop), Arc::clone(&calls));
        let options = options.function("cancel", move |_| {
            stop.store(true, Ordering::Release);
            Ok(counter.fetch_add(1, Ordering::Relaxed) as f64)
        });
        assert_eq!(simdsl::run(scheduled_by(LOOP, ""), options).unwrap().not_run, 1);
        assert!((1..10_000).contains(&calls.load(Ordering::Relaxed)), "{calls:?}");
    }
}
