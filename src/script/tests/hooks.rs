use rhai::{EvalAltResult, Position};

use super::*;
use crate::script::code::helper::Helper;
use crate::script::limits::STACK_BYTES;

#[test]
fn constants_reach_every_function_and_closure_unless_hidden() {
    let script = r#"
        const BASE = 10;
        const TWICE = double();
        fn double() { BASE * 2 }
        fn hidden(BASE) { BASE }
        fn probe() { `${double()} ${TWICE} ${hidden(1)} ${[1, 2].map(|x| x + BASE)} ${global::BASE}` }"#;
    assert_eq!(probe(script), "20 20 1 [11, 12] 10");
}

#[test]
fn a_top_level_variable_is_not_visible_in_a_function() {
    assert_eq!(probe("let n = 1;\nfn probe() { n }"), "main.rhai:2 «n» unknown variable `n`");
}

#[test]
fn a_copy_of_a_constant_can_be_changed() {
    let script = "const N = 1; const LIST = [1, 2]; fn next(n) { n += 1; n }
        fn probe() { let a = []; for x in LIST { x += next(N); a.push(x); } a.push(N); a[2] += 1; `${a} ${LIST}` }";
    assert_eq!(probe(script), "[3, 4, 2] [1, 2]");
    assert_eq!(probe("const L = [1, 2]; fn probe() { `${L.map(|x| x + L[0] + L.len())}` }"), "[4, 5]");
}

#[test]
fn a_constant_cannot_be_changed_from_a_function() {
    for change in ["LIST.push(2)", "LIST[0] = 2", "LIST = []", "LIST.sort(|a, b| a - b)"] {
        let problem = probe(&format!("const LIST = [1];\nfn probe() {{ {change}; `changed` }}"));
        assert!(problem.starts_with("main.rhai:2") && problem.contains("constant"), "{change}: {problem}");
    }
}

#[test]
fn an_error_is_at_its_innermost_line() {
    let script = "fn inner(x) {\n throw `no ${x}`;\n}\nfn probe() {\n [1].map(|x| inner(x))\n}";
    assert_eq!(probe(script), "main.rhai:2 «throw» no 1");
    assert_eq!(evaluate("1 / 0"), "main.rhai:1 «/» division by zero: 1 / 0");
    assert_eq!(
        evaluate(r#"nope(1, 2.0, "a")"#),
        "main.rhai:1 «nope» no function fits `nope(int, float, string)`"
    );
}

#[test]
fn a_syntax_error_has_a_place_in_a_file_saved_on_windows() {
    let problem = probe("\u{feff}const A = 1;\r\nconst é = ;\r\n");
    assert!(problem.starts_with("main.rhai:2 «é» syntax error"), "{problem}");
    assert_eq!(probe("\u{feff}const A = `a`;\r\nfn probe() {\r\n A\r\n}\r\n"), "a");
}

#[test]
fn limits_stop_a_runaway_script_and_cannot_be_caught() {
    let cases = [
        ("loop {}", "the script ran past its budget of 10000 operations"),
        ("probe()", "calls are nested over the limit of 64"),
        ("let s = `x`; loop { s += s; }", "a value is too large"),
        ("let a = []; a.pad(30_000_000, 0)", "a value is too large"),
    ];
    for (body, message) in cases {
        let script = format!("\nfn probe() {{\n try {{ {body} }} catch {{ }} `survived` }}");
        assert_eq!(probe(&script), format!("main.rhai:2 «probe» {message}"));
    }
    assert!(probe("\n\nloop {}").starts_with("main.rhai:3"));
    let nested = evaluate(&format!("{}1{}", "(".repeat(100), ")".repeat(100)));
    assert!(nested.ends_with("the script is nested over the limit of 64"), "{nested}");
}

#[test]
fn calls_may_be_nested_up_to_the_limit() {
    let dive = |calls: usize| {
        let script = format!(
            "fn dive(n) {{ if n > 1 {{ dive(n - 1) }} else {{ `deep` }} }} fn probe() {{ dive({calls} - 1) }}"
        );
        std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || probe(&script))
            .unwrap()
            .join()
            .unwrap()
    };
    assert_eq!(dive(64), "deep");
    assert!(dive(65).ends_with("calls are nested over the limit of 64"));
}

#[test]
fn each_call_has_a_whole_budget_even_after_a_failure() {
    let mut bench = Bench::new();
    let script = bench.load("fn probe(turns) { for i in 0..turns { } `done` }");
    const USUAL: HookSpec = spec(&[Type::Int], &[Type::Text]);
    const HARD: HookSpec = HookSpec { effort: 10, ..USUAL };
    for _ in 0..100 {
        assert!(bench.call(&script, &USUAL, &[20_000]).contains("budget of 10000"));
        assert_eq!(bench.call(&script, &USUAL, &[2_000]), "done");
    }
    assert_eq!(bench.call(&script, &HARD, &[20_000]), "done");
}

#[test]
fn results_are_checked_alike_in_both_modes() {
    const SCORE: HookSpec = spec(&[], &[Type::Float]);
    let cases = [
        ("3", Type::Int, 3, Ok(3.0)),
        ("0.0 / 0.0", Type::Float, f64::NAN.to_bits(), Err("`probe` returned NaN")),
        ("true", Type::Bool, 1, Err("`probe` must return `float`, not `bool`")),
        ("", Type::Unit, 0, Err("`probe` must return `float`, not `()`")),
    ];
    for (body, returns, word, expected) in cases {
        let mut bench = Bench::new();
        let mut hook = bench.load(&format!("fn probe() {{ {body} }}")).hook(&SCORE).unwrap();
        for _mode in 0..2 {
            let result = hook.call(&mut bench.cx, &[]);
            assert_eq!(
                result
                    .map(|(ty, value)| (ty, f64::from_bits(value.word())))
                    .map_err(|problem| brief(&problem)),
                expected
                    .map(|score| (Type::Float, score))
                    .map_err(|why| format!("main.rhai:1 «probe» {why}")),
            );
            hook.install(lowered(Code::constant(word), returns));
        }
    }
    assert_eq!(probe("fn probe() { #{} }"), "main.rhai:1 «probe» `probe` must return `string`, not `map`");
}

#[test]
fn a_lowered_failure_reads_like_an_interpreted_one() {
    let mut bench = Bench::new();
    let mut hook = bench.load("fn probe() {\n  throw 7\n}").hook(&PROBE).unwrap();
    let interpreted = hook.call(&mut bench.cx, &[]).unwrap_err();
    let throw =
        |cx: &mut Cx| Err(cx.fail(0, EvalAltResult::ErrorRuntime(7_i64.into(), Position::new(2, 3)).into()));
    hook.install(lowered(Helper::new("throw", throw).of([]), Type::Never));
    assert_eq!(hook.call(&mut bench.cx, &[]).unwrap_err(), interpreted);
}

#[test]
fn the_deepest_calls_allowed_fit_the_stack() {
    let script = format!("fn probe() {{ probe(){} }}", " + 1".repeat(55));
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || probe(&script));
    assert!(thread.unwrap().join().unwrap().ends_with("calls are nested over the limit of 64"));
}
