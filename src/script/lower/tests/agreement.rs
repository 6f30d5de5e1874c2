//! Rhai defines the meaning: lowered hooks must give the same values, state, draws and errors.

use proptest::test_runner::{Config, RngSeed, contextualize_config};
use rand::RngExt;

use super::generator::{LIBRARY, Writer};
use crate::model::CustomMetric;
use crate::script::hooks::catalogue::HookSpec;
use crate::script::host::Stage;
use crate::script::host::tracked::OwnerKey;
use crate::script::lower::check;
use crate::script::tests::{Bench, brief, spec};
use crate::script::values::Dictionary;
use crate::script::values::Type::{self, *};

static PROBE: HookSpec = spec(
    &[Worker, Worker, Workunit],
    &[Unit, Bool, Int, Float, Text, Worker, Outcome, List(&Int), List(&Float)],
);

#[derive(Debug, PartialEq)]
struct Observed {
    /// The result or the problem of each call.
    results: Vec<String>,
    /// All tracked state after each call, and the next draw.
    effects: Vec<String>,
    near_comparisons: u64,
}

impl Observed {
    fn lines(&self) -> impl Iterator<Item = &String> {
        self.results.iter().chain(&self.effects)
    }
}

/// Fails with the mistake or obstacle if the hook should be lowered and is not.
/// The interpreted script is not even checked.
fn observe(text: &str, is_lowered: bool) -> Result<Observed, String> {
    let mut bench = Bench::new();
    let script = bench.attach(&[("main.rhai", text), ("library.rhai", LIBRARY)], &[]);
    let script = script.unwrap_or_else(|problems| panic!("{problems}\n{text}"));
    let (mut hook, cx) = (script.hook(&PROBE).unwrap(), &mut bench.cx);
    if is_lowered {
        let lowerings = check(&script, std::slice::from_ref(&hook), cx);
        let lowering = lowerings.map_err(|problems| brief(&problems[0]));
        hook.install(lowering.and_then(|mut all| all.0.remove(0).map_err(|obstacle| brief(&obstacle)))?.0);
    }
    cx.host.stage = Stage::Acting;
    let (mut results, mut effects) = (Vec::new(), Vec::new());
    for args in [[0, 1, 0], [1, 1, 0], [1, 0, 0]] {
        results.push(match hook.call(cx, &args) {
            Ok((_, value)) => format!("= {}", shown(value.to_dynamic(&cx.host.symbols))),
            Err(problem) => format!("{} at {:?}", brief(&problem), problem.span().unwrap().range()),
        });
        let host = &mut cx.host;
        for (number, column) in host.state.columns(script.id) {
            let handles: &[u64] = match column.owner {
                Type::Run => &[0],
                Worker => &[0, 1],
                _ => &[],
            };
            let read = |&handle| {
                host.state.read(number, OwnerKey::of(host, column.owner, handle).unwrap(), &host.symbols)
            };
            effects.extend(handles.iter().map(read).map(|value| format!("{} {}", column.name, shown(value))));
        }
        effects.push(host.random().random::<u64>().to_string());
    }
    assert!(!(is_lowered && cx.host.state.is_widened(script.id)), "the interpreter took over\n{text}");
    let near_comparisons = match cx.host.metrics.values.get("near") {
        Some(CustomMetric::Counter(count)) => *count as u64,
        _ => 0,
    };
    Ok(Observed { results, effects, near_comparisons })
}

fn shown(value: rhai::Dynamic) -> String {
    let worker = value.read_lock::<crate::script::values::WorkerRef>().map(|it| format!("{:?}", *it));
    let outcome = value.read_lock::<crate::model::Outcome>().map(|it| format!("{:?}", *it));
    let dictionary = value.read_lock::<Dictionary>().map(|it| format!("{:?}", it.entries()));
    worker.or(outcome).or(dictionary).unwrap_or_else(|| format!("{value:?}"))
}

#[test]
fn generated_hooks_do_the_same_lowered_and_interpreted() {
    let config = contextualize_config(Config { cases: 600, ..Config::default() });
    let scripts = u64::from(config.cases);
    let first = if let RngSeed::Fixed(seed) = config.rng_seed { seed } else { 0 };
    let (mut lowered, mut near_comparisons, mut results) = (0, 0, Vec::new());
    let (mut causes, mut differences) = (std::collections::BTreeMap::new(), Vec::new());
    for seed in (0..scripts).map(|case| first.wrapping_add(case)) {
        let text = Writer::new(seed).script();
        let observed = match observe(&text, true) {
            Ok(observed) => observed,
            Err(cause) => {
                *causes.entry(cause.split_once('«').unwrap().1.to_owned()).or_insert(0) += 1;
                continue;
            }
        };
        let expected = observe(&text, false).unwrap();
        // The two stop a runaway at different points.
        if expected.results.iter().any(|result| result.contains("budget")) {
            continue;
        }
        if let Some((is, wanted)) = observed.lines().zip(expected.lines()).find(|pair| pair.0 != pair.1) {
            let hook = &text[text.rfind("fn probe").unwrap()..];
            differences.push(format!("seed {seed}\n{hook}lowered: {is}\nin Rhai: {wanted}"));
            continue;
        }
        assert_eq!(observed.near_comparisons, expected.near_comparisons);
        lowered += 1;
        near_comparisons += observed.near_comparisons;
        results.extend(observed.results);
    }

    let count = |part: &str| results.iter().filter(|result| result.contains(part)).count();
    let values = results.iter().filter(|result| result.starts_with('=')).count();
    println!("{lowered} of {scripts} lowered, {values} values, {near_comparisons} near comparisons");
    println!("not lowered: {causes:#?}");
    differences.sort_by_key(String::len);
    let shortest = differences[..differences.len().min(5)].join("\n\n");
    assert!(differences.is_empty(), "{} hooks differ, such as\n{shortest}", differences.len());
    assert!(lowered * 10 >= scripts * 9, "only {lowered} hooks were lowered");
    assert!(values * 2 >= results.len(), "only {values} calls ran to their end");
    assert!(near_comparisons >= 50);
    for error in [
        "addition overflow",
        "multiplication overflow",
        "division by zero:",
        "modulo division by zero",
        "out of bounds",
        "is gone",
        "assertion failed",
        "the dictionary has no key",
        "«throw»",
        "library.rhai:",
    ] {
        assert!(count(error) > 0, "no call failed with `{error}`");
    }
}

/// The results of a hook with this body, which must be lowered and agree with the interpreter.
pub(super) fn agreed(body: &str) -> String {
    agreed_after("", body)
}

pub(super) fn agreed_after(top_level: &str, body: &str) -> String {
    let text = format!("{top_level} fn probe(worker, other, workunit) {{ {body} }}");
    let lowered = observe(&text, true).unwrap_or_else(|cause| panic!("{cause}: {body}"));
    assert_eq!(lowered, observe(&text, false).unwrap(), "{body}");
    lowered.results[0].clone()
}

#[test]
fn every_operator_agrees_at_the_edges_of_its_range() {
    let ints =
        ["0", "-1", "2", "63", "64", "-64", "4294967296", "9223372036854775807", "-9223372036854775807 - 1"];
    let floats = [
        "0.0",
        "-0.0",
        "1e-17",
        "0.3",
        "0.1 + 0.2",
        "1.0 / 0.0",
        "-1.0 / 0.0",
        "0.0 / 0.0",
        "9.223372036854775807e18",
    ];
    let each = |values: &[&str], code: &dyn Fn(&str) -> String| {
        values.iter().for_each(|value| drop(agreed(&code(value))))
    };
    let all = |values: &[&str]| values.join(", ");
    for operator in ["+", "-", "*", "/", "%", "**"] {
        for x in ints {
            each(&ints, &|y| format!("let x = {x}; let y = {y}; x {operator} y"));
        }
    }
    let table = |xs: &[&str], ys: &[&str], cell: &str| {
        agreed(&format!(
            "let all = []; for x in [{}] {{ for y in [{}] {{ all.push({cell}); }} }} all",
            all(xs),
            all(ys)
        ))
    };
    for cell in ["x << y", "x >> y"] {
        table(&ints, &ints, cell);
    }
    for (xs, ys) in [(floats, floats), (ints, floats), (floats, ints)] {
        for operator in ["==", "!=", "<", "<=", ">", ">="] {
            table(&xs, &ys, &format!("if x {operator} y {{ 1 }} else {{ 0 }}"));
        }
        for cell in ["min(x, y)", "max(x, y)", "x % y", "x ** y", "[x].index_of(y)"] {
            table(&xs, &ys, cell);
        }
    }
    for function in ["-", "abs", "sign", "to_int", "is_zero"] {
        each(&[ints, floats].concat(), &|x| format!("let x = {x}; {function}(x)"));
    }
}

#[test]
fn rhai_s_surprises_are_kept() {
    for (body, expected) in [
        ("0.1 + 0.2 == 0.3", "= true"),
        ("7 / 2", "= 3"),
        ("let x = 1; x + { x = 10; 1 }", "= 11"),
        ("let x = 1; (x + 0) + { x = 10; 1 }", "= 2"),
        ("let a = [1]; let b = a; b.push(2); a", "= [1]"),
        ("let a = [1, 2]; for x in a { a.push(x); } a", "= [1, 2, 1, 2]"),
        ("let n = 0; do { n += 1; if n < 3 { continue; } } while false; n", "= 3"),
        ("let a = [1]; a.pop(); a.pop()", "= ()"),
        (
            "for i in 9223372036854775806..=9223372036854775807 { if i.is_odd { return i; } }",
            "= 9223372036854775807",
        ),
        (r#"if worker == other { "wrong" } else { 2 }"#, "= 2"),
        ("switch 1.0 { 1 => 1, _ => 0 }", "= 0"),
    ] {
        assert_eq!(agreed(body), expected, "{body}");
    }
}

/// This fails if Rhai comes to hash cases otherwise than `syntax::case_hash` does.
#[test]
fn a_lowered_switch_finds_a_case_of_each_kind() {
    let cases = r#"() => 1, true => 2, 7 => 3, 1000 => 4, 2.5 => 5, "idle" => 6, "a1" => 7, _ => 0"#;
    let values = r#"(), true, 7, 1000, 2.5, "idle", "a" + 1, 8"#;
    let body = format!("let found = []; for x in [{values}] {{ found.push(switch x {{ {cases} }}); }} found");
    assert_eq!(agreed(&body), "= [1, 2, 3, 4, 5, 6, 7, 0]");
}

#[test]
fn a_member_of_a_union_that_will_not_do_fails_alike() {
    for (other, usage, expected) in [
        ("1", "x + 1", "no function fits `+((), int)`"),
        ("1", "x *= 2; 0", "no function fits `*((), int)`"),
        ("1", "x < 1", "cannot order `()` and `int`"),
        ("1", "hours(x)", "no function fits `hours(())`"),
        ("1", "[1][x]", "expected `int`, but found `()`"),
        ("1", "[[1]][1][x]", "out of bounds"),
        ("true", "if x { 1 }", "expected `bool`, but found `()`"),
        ("true", "x || true", "expected `bool`, but found `()`"),
        (r#""a""#, "#{ a: 1 }[x]", "expected `string`, but found `()`"),
        ("worker", "x.speed", "`()` has no property `speed`"),
        ("workunit", "x.quorum = 2;", "no writable property"),
        ("#{ n: 1 }", "x.n", "`()` has no property `n`"),
        ("#{ n: 1 }", "x.n = 2;", "no writable property"),
        ("#{ n: 1 }", "x.n += 2;", "`()` has no property `n`"),
        ("[1]", "x[0]", "`()` cannot be indexed"),
        ("[1]", "x[0] += 1;", "`()` cannot be indexed"),
        ("[1]", "x.push(2);", "no function fits `push((), int)`"),
        ("[1]", "for y in x { }", "iterable"),
    ] {
        let result = agreed(&format!("let x = (); if now() > 0 {{ x = {other}; }} {usage}"));
        assert!(result.to_lowercase().contains(expected), "{usage}: {result}");
    }
}

#[test]
fn maps_and_closures_meet_their_edges_alike() {
    for (body, expected) in [
        ("let m = #{ a: 1 }; m.remove(\"a\"); m.a", "the map has no property `a`"),
        ("let m = #{ a: 1 }; m.clear(); m.a += 1;", "no function fits `+((), int)`"),
        (r#"let m = #{}; m.a += "x"; m.a += 1; m.a"#, r#"= "x1""#),
        ("let a = [1]; a.pop(); a.min_by(|x| x)", "`min_by` of an empty list"),
        ("[0.0, 1.0].max_by(|x| x / x)", "a key is NaN"),
        ("let a = [2, 1]; a.sort(|x, y| ()); a", "a comparer must return"),
        ("let a = [2, 1.5]; a.sort(); 0", "cannot be sorted"),
        ("[1, 2].filter(|x| x)", "= []"),
        (r#"["a", "b"].index_of("b")"#, "= 1"),
        ("for i in range(0, 3, 0) { }", "step value cannot be zero"),
        ("let total = 0; total += 7; total / 2", "= 3"),
        ("let total = 0; for x in [7, 0.0] { total += x; } total / 2", "= 3.5"),
        ("worker = worker.to_string(); worker.len > 0", "= true"),
        ("throw `${1 + 1} ${[0.5]}`", "2 [0.5]"),
    ] {
        let result = agreed(body);
        assert!(result.contains(expected), "{body}: {result}");
    }
}

#[test]
fn a_runaway_hook_is_stopped_alike() {
    for body in [
        "loop {}",
        "let n = 0; while n >= 0 { n += 1; }",
        "for i in 0..1000000000 {}",
        "do { continue; } while false;",
    ] {
        assert!(agreed(body).contains("«probe» the script ran past its budget"), "{body}");
    }
    assert_eq!(agreed("let n = 0; for i in 0..500 { n += i; } n"), "= 124750");
    let skipped = "n += 1; ".repeat(100);
    assert_eq!(
        agreed(&format!("let n = 0; for i in 0..500 {{ if i > 0 {{ continue; }} {skipped} }} n")),
        "= 100"
    );
    assert!(agreed("let a = []; a.pad(30000000, 0); 1").contains("too large"));
}

#[test]
fn arithmetic_with_a_literal_agrees_at_the_edges_of_its_range() {
    let (least, most) = ("(-9223372036854775807 - 1)", i64::MAX);
    let numbers = format!(
        "{least}, {least} + 1, -1009, -1008, -65, -64, -7, -2, -1, 0, 1, 63, 64, 1009, 1 << 62, {most}"
    );
    for literal in [1, 2, 3, 7, 64, 1009, 1 << 32, (1 << 62) - 1, 1 << 62, (1 << 62) + 1, most] {
        agreed(&format!(
            "let all = []; for x in [{numbers}] {{ all += [x / {literal}, x % {literal}]; }} all"
        ));
        for (edge, toward, away) in [(most.to_string(), "+", "-"), (least.to_owned(), "-", "+")] {
            let start = format!("let x = {edge}; x {away}= {literal};");
            assert!(agreed(&format!("{start} x {toward} {literal}")).starts_with("= "));
            assert!(agreed(&format!("{start} x {toward}= 1; x {toward} {literal}")).contains("overflow"));
        }
    }
}
