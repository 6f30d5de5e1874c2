//! One tiny broken input for each diagnostic.

use super::*;

/// Snapshots what each named case is refused with.
fn assert_refused<'a>(snapshot: &str, cases: impl IntoIterator<Item = (&'a str, Result<(), Problems>)>) {
    let explain =
        |(name, outcome): (&str, Result<(), Problems>)| format!("## {name}\n{}\n", outcome.expect_err(name));
    let text: String = cases.into_iter().map(explain).collect();
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(snapshot, text);
    });
}

fn scenario(top: &str, group: &str, workload: &str) -> String {
    let (workers, workloads) =
        (format!("workers: {{ \"w\": ({group}) }}"), format!("workloads: {{ \"j\": ({workload}) }}"));
    format!("(\n\n{top}\n\n{workers},\n\n{workloads},\n\n)")
}

const GROUP: &str = "count: 2";
const WORKLOAD: &str = r#"initial: 1, size: "1 TFLOP""#;

#[test]
fn syntax() {
    let cases = [
        ("empty", " \n"),
        ("unquoted duration", "(duration: 48h)"),
        ("unquoted days", "(duration: 2d, seed: 1)"),
        ("unquoted speed after wide characters", "(\"é\", 1.5 GFLOPS)"),
        ("hash comment", "(\n  # a note\n  seed: 1)"),
        ("hash comment first", "# a note\n(seed: 1)"),
        ("backslash", r#"(hosts: "C:\users")"#),
        ("single quotes", "(duration: '48h')"),
        ("curly quotes", "(duration: “48h”)"),
        ("equals sign", "(seed: 1, oracle = true)"),
        ("missing comma", "(seed: 1\n oracle: true)"),
        ("quoted field", r#"("seed": 1)"#),
        ("open string", r#"(duration: "48h)"#),
        ("open bracket", "(seed: 1,\n"),
        ("wrong bracket", "(expect: [\"a\"))"),
        ("trailing text", "(seed: 1))"),
        ("character", "(seed: 'a')"),
        ("number as a name", "(workers: { 1: () })"),
        ("UTF-16 without a mark", "(\0)\0"),
        ("another name", "Senario(seed: 1)"),
        ("nothing inside", "Scenario()"),
        ("no members", "(workers: {}, workloads: [])"),
    ];
    assert_refused("syntax", cases.map(|(name, text)| (name, check(text, &[]))));
}

#[test]
fn top_level() {
    let cases = [
        ("unknown key", r#"duraton: "1d","#),
        ("repeated key", "seed: 1, seed: 2,"),
        ("unknown unit", r#"duration: "3 dys","#),
        ("ambiguous unit", r#"duration: "1M","#),
        ("no unit", "duration: 48,"),
        ("zero duration", r#"duration: "0s","#),
        ("beyond the clock", r#"duration: "1e6 y","#),
        ("late warm-up", r#"duration: "1d", warmup: "1d","#),
        ("several at once", r#"seed: -1, oracle: "yes", budget: "5","#),
        ("over a limit", "seed: 1e30,"),
        ("inexact seed", "seed: 1e18,"),
        ("repeated script", r#"scheduler: { "a": {}, "a": {} },"#),
        ("shared stem", r#"scheduler: { "a": {}, "a.rhai": {} },"#),
        ("script without parameters", r#"scheduler: "threshold","#),
        ("NaN", r#"scheduler: { "a": { "p": NaN } },"#),
        ("bare word", r#"scheduler: { "a": { "p": fast } },"#),
        ("table as a parameter", r#"scheduler: { "a": { "p": (x: 1) } },"#),
        ("mixed dimensions", r#"scheduler: { "a": { "p": Uniform(min: "1h", max: "2 GFLOP") } },"#),
        ("negative periods", r#"scheduler: { "a": { "p": Normal(mean: "0s", stddev: "1h") } },"#),
    ];
    assert_refused("top_level", cases.map(|(name, top)| (name, check(&scenario(top, GROUP, WORKLOAD), &[]))));
}

#[test]
fn workers() {
    let cases = [
        ("no count", "cores: 2"),
        ("misspelt count", "cuont: 2"),
        ("no workers", "count: 0"),
        ("fraction", "count: 2.5"),
        ("too many", "count: 20_000_001"),
        ("too many together", r#"count: 2e7), "x": (count: 1"#),
        ("dotted name", r#"count: 1), "a.b": (count: 1"#),
        ("zero speed", r#"count: 2, speed: "0 GFLOPS""#),
        ("work for a speed", r#"count: 2, speed: "2 GFLOP""#),
        ("speed from zero", r#"count: 2, speed: Uniform(min: "0 GFLOPS", max: "1 GFLOPS")"#),
        ("unknown distribution", r#"count: 2, speed: Lognormal(median: "1 GFLOPS", sigma: 1)"#),
        ("unnamed parameters", "count: 2, cores: Uniform(1, 2)"),
        ("missing parameter", "count: 2, cores: Normal(mean: 4)"),
        ("bad parameter", "count: 2, cores: Pareto(shape: 1, scale: 1)"),
        ("unnamed weights", "count: 2, cores: Choice([(1, 2)])"),
        ("negative weight", "count: 2, cores: Choice([(weight: -1, value: 2)])"),
        ("too many cores", "count: 2, cores: Uniform(min: 1, max: 1e8)"),
        ("negative class", r#"count: 2, class: { "a": -1 }"#),
        ("no class", r#"count: 2, class: { "a": 0 }"#),
        ("missing file", r#"availability: "absent.avt""#),
        ("escape in a path", r#"availability: "data\new.avt""#),
        ("hosts and cores", r#"count: 2, cores: 2, hosts: """#),
    ];
    assert_refused("workers", cases.map(|(name, group)| (name, check(&scenario("", group, WORKLOAD), &[]))));
}

#[test]
fn workloads() {
    let cases = [
        ("no size", "initial: 1"),
        ("no work", r#"size: "1 TFLOP""#),
        ("endless", r#"size: "1 TFLOP", every: "1h""#),
        ("zero gaps", r#"size: "1 TFLOP", every: Empirical(["0s"]), count: 5"#),
        ("count alone", r#"size: "1 TFLOP", count: 5"#),
        ("count below initial", r#"size: "1 TFLOP", initial: 9, count: 5"#),
        ("nothing to pause", r#"size: "1 TFLOP", initial: 1, max_unsent: 5"#),
        ("zero estimate", r#"size: "1 TFLOP", initial: 1, estimate: "0 FLOP""#),
        ("quorum above replicas", r#"size: "1 TFLOP", initial: 1, quorum: 2, replicas: 1"#),
        ("quorum above workers", r#"size: "1 TFLOP", initial: 1, quorum: 3"#),
    ];
    assert_refused(
        "workloads",
        cases.map(|(name, workload)| (name, check(&scenario("", GROUP, workload), &[]))),
    );
}

#[test]
fn overrides() {
    let cases = [
        ("no value", "seed"),
        ("misspelt group", "workers.lba.count=1"),
        ("misspelt new group", "workers.lba=(count: 1)"),
        ("misspelt key", "workloads.jobs.dedline=1h"),
        ("unknown key", "workers.lab.colour=red"),
        ("misspelt script", "scheduler.treshold.availability=1"),
        ("script not attached", "workers.lab.scripts.on_off.on=1h"),
        ("removing what is not there", "scheduler.threshold.availabilty=None"),
        ("inside a number", "workers.lab.count.mean=1"),
        ("wrong value", "workers.lab.count=many"),
        ("broken RON", "workloads.jobs.every=Exponential(mean: 8h)"),
    ];
    assert_refused("overrides", cases.map(|(name, set)| (name, check(SMALL, &[set]))));
}

#[test]
fn designs() {
    let cases: [(_, _, &[&str]); _] = [
        ("no replications", "replications: 0,", &[]),
        ("too many runs", r#"replications: 1e6, sweep: { "seed": [1, 2] },"#, &[]),
        ("unknown swept path", r#"sweep: { "workers.w.cont": [1] },"#, &[]),
        ("bad swept value", r#"sweep: { "duration": ["1h", 2] },"#, &[]),
        ("one swept value", r#"sweep: { "seed": 1 },"#, &[]),
        ("no swept values", r#"sweep: { "seed": [] },"#, &[]),
        ("repeated swept value", r#"sweep: { "seed": [1, 1] },"#, &[]),
        ("swept design", r#"sweep: { "replications": [1, 2] },"#, &[]),
        ("sweep undoes variant", r#"variants: { "a": { "seed": 3 } }, sweep: { "seed": [1] },"#, &[]),
        ("user against variant", r#"variants: { "a": { "seed": 3 } },"#, &["seed=4"]),
        ("user against sweep", r#"sweep: { "workers.w": [(count: 1)] },"#, &["workers.w.cores=4"]),
        ("only in a variant", r#"variants: { "a": { "scheduler": { "s": {} } } },"#, &["scheduler.s.n=1"]),
        ("two goals", r#"best: (minimise: "waste", maximise: "waste"),"#, &[]),
        ("misspelt goal", r#"best: (minimize: "waste"),"#, &[]),
    ];
    assert_refused(
        "designs",
        cases.map(|(name, top, sets)| (name, check(&scenario(top, GROUP, WORKLOAD), sets))),
    );
}
