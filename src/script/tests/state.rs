use super::*;

#[test]
fn state_is_kept_for_each_owner_and_each_attachment() {
    let text = r#"
        track("worker", "seen", []);
        track("run", "calls", 10);
        fn probe(worker) {
            run.calls += 1;
            worker.seen.push(run.calls);
            `${worker.seen}`
        }"#;
    let mut bench = Bench::new();
    let (first, second) = (bench.load(text), bench.load(text));
    let calls = [(&first, 5), (&first, 2), (&second, 5), (&first, 5), (&first, 9)];
    let seen = calls.map(|(script, worker)| bench.call(script, &WORKER_PROBE, &[worker]));
    assert_eq!(seen, ["[11]", "[12]", "[11]", "[11, 13]", "[14]"]);
}

#[test]
fn state_holds_any_value_and_reads_are_copies() {
    let script = r#"
        track("run", "map", #{ a: [1] });
        fn probe() {
            run.map.a[0] += 1;
            let copy = run.map;
            copy.a.clear();
            [0].for_each(|| run.map.b = 3);
            `${run.map}`
        }"#;
    assert_eq!(probe(script), r#"#{"a": [2], "b": 3}"#);
}

#[test]
fn a_value_of_another_type_keeps_the_rest_and_ends_lowering() {
    let mut bench = Bench::new();
    let script = bench.load(
        r#"track("worker", "x", 0);
           fn probe() { "interpreted" }
           fn probe(worker) { let was = worker.x; worker.x = if was == 0 { 1 } else { 1.5 }; `${was}` }"#,
    );
    let mut hook = script.hook(&PROBE).unwrap();
    let lowered = bench.cx.host.symbols.intern("lowered").0;
    hook.install(super::lowered(Code::constant(lowered), Type::Text));
    let steps = [0, 1, 0, 1, 0, 2].map(|worker| {
        let was = bench.call(&script, &WORKER_PROBE, &[worker]);
        (was, hook.call(&mut bench.cx, &[]).unwrap().1.word() == lowered)
    });
    let expected = [("0", true), ("0", true), ("1", false), ("1", false), ("1.5", false), ("0", false)];
    assert_eq!(steps, expected.map(|(was, is_lowered)| (was.to_owned(), is_lowered)));
}

#[test]
fn a_refined_list_takes_its_elements_without_widening() {
    let mut bench = Bench::new();
    let script = bench.load(r#"track("run", "xs", []); fn probe() { run.xs.push(0.5); `${run.xs}` }"#);
    let host = &mut bench.cx.host;
    host.state.refine(0, Type::list(Type::Float), &host.symbols);
    assert_eq!(bench.call(&script, &PROBE, &[]), "[0.5]");
    assert!(!bench.cx.host.state.is_widened(script.id));
}

#[test]
fn a_bad_declaration_is_refused() {
    let cases = [
        (r#"track("task", "x", 0);"#, "«track» cannot track state for `task`"),
        (r#"track("run", "x", 0); track("run", "x", 1);"#, "«track» `run.x` is already tracked"),
        (r#"track("run", "new", 0);"#, "«track» `run.new` cannot be written in Rhai"),
        (r#"run.x = 1; track("run", "x", 0);"#, "«x» `run.x` is used before its `track` has run"),
        (r#"fn probe() { track("run", "x", 0) }"#, "«track» `track` cannot be called from a hook"),
        (
            r#"track("run", "x" + 1, 0);"#,
            "«track» the owner and name of tracked state must be string literals",
        ),
    ];
    for (script, problem) in cases {
        assert_eq!(probe(script), format!("main.rhai:1 {problem}"));
    }
}

#[test]
fn state_cannot_nest_without_end() {
    let script = r#"track("run", "log", []); fn probe() { loop { run.log = [#{ before: run.log }]; } }"#;
    assert_eq!(probe(script), "main.rhai:1 «log» tracked state is nested over the limit of 64");
}

#[test]
fn a_built_in_property_cannot_be_tracked() {
    assert_eq!(
        probe(r#"track("worker", "speed", 0);"#),
        "main.rhai:1 «track» `worker.speed` is a built-in property"
    );
}
