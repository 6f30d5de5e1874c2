use super::*;
use crate::script::source::stdlib;

#[test]
fn each_file_sees_its_own_constants_and_imports() {
    let files = [
        (
            "main.rhai",
            "import \"lib/a.rhai\" as a; const N = 1; fn probe() { `${N} ${a::all()} ${a::M} ${N}` }",
        ),
        (
            "lib/a.rhai",
            "import \"b.rhai\" as b; const N = 2; export const M = 5;
             private fn own() { N } fn all() { [own(), b::n(), b::apply(|| own() + N)] }",
        ),
        ("lib/b.rhai", "const N = 3; fn n() { N } fn apply(f) { f.call() }"),
    ];
    assert_eq!(probe_with(&files, &[]), "1 [2, 3, 4] 5 1");
}

#[test]
fn an_import_does_not_see_the_constants_of_its_importer() {
    let files = [
        ("main.rhai", "import \"a.rhai\" as a; const N = 1; fn probe() { a::n() }"),
        ("a.rhai", "fn n() { N }"),
    ];
    assert_eq!(probe_with(&files, &[]), "a.rhai:1 «N» unknown variable `N`");
}

#[test]
fn a_file_imported_twice_runs_once() {
    let files = [
        ("main.rhai", "import \"a.rhai\"; import \"./b.rhai\"; fn probe() { `${run.loads}` }"),
        ("a.rhai", "import \"b.rhai\";"),
        ("b.rhai", "track(\"run\", \"loads\", 0); run.loads += 1;"),
    ];
    let mut bench = Bench::new();
    let script = bench.attach(&files, &[]).unwrap();
    assert_eq!(script.sources().count(), 3);
    assert_eq!(bench.call(&script, &PROBE, &[]), "1");
}

#[test]
fn an_error_names_the_file_that_it_is_in() {
    let helper = ("a.rhai", "fn fail() {\n\n deeper() }\nfn deeper() { 1 % 0 }\nfn apply(f) { [1].map(f) }");
    let with = |main| probe_with(&[("main.rhai", main), helper], &[]);
    assert!(with("import \"a.rhai\" as a; fn probe() { a::fail() }").starts_with("a.rhai:4 «%»"));
    assert!(with("import \"a.rhai\" as a; a::fail();").starts_with("a.rhai:4 «%»"));
    assert!(
        with("import \"a.rhai\" as a;\nfn probe() { a::apply(|x| x / 0) }").starts_with("main.rhai:2 «/»")
    );
    assert!(
        probe_with(&[("main.rhai", "import \"a.rhai\";"), ("a.rhai", "\nlet")], &[]).starts_with("a.rhai:2")
    );
}

#[test]
fn bad_imports_are_refused_at_the_import() {
    let refusal = |text| {
        let files = [("in/main.rhai", text), ("in/back.rhai", "import \"main.rhai\";"), ("out.rhai", "")];
        probe_with(&files, &[])
    };
    let cases = [
        ("import \"../out.rhai\";", "main.rhai:1", "is outside the script's folder"),
        ("import \"back.rhai\";", "back.rhai:1", "imports itself"),
        ("import \"gone.rhai\";", "main.rhai:1", "gone.rhai`"),
        ("import \"back\";", "main.rhai:1", "there is no stdlib script `back`"),
        ("fn probe() {\nimport \"back.rhai\" as b; }", "main.rhai:2", "must be at the top level"),
        ("let name = \"back.rhai\";\nimport name;", "main.rhai:2", "string literal"),
    ];
    for (text, place, message) in cases {
        let problem = refusal(text);
        assert!(problem.starts_with(place) && problem.contains(message), "{text}: {problem}");
    }
}

#[test]
fn a_summary_is_the_first_paragraph() {
    let script =
        stdlib::Script { subject: "", name: "", text: "//! One\r\n//! two.\r\n//!\r\n//! Three.\r\n" };
    assert_eq!(script.summary(), "One two.");
}

#[test]
fn a_bare_name_imports_from_the_stdlib() {
    let mut bench = Bench::new();
    let script = bench.load("import \"majority\" as majority;");
    assert!(script.files[script.root() - 1].module.get_script_fn("validate", 1).is_some());
}

#[test]
fn stdlib_scripts_have_summaries_and_distinct_names() {
    let scripts = stdlib::list();
    assert!(!scripts.is_empty());
    for script in scripts {
        assert!(!script.summary().is_empty(), "{}", script.name);
        assert_eq!(scripts.iter().filter(|other| other.name == script.name).count(), 1, "{}", script.name);
    }
}
