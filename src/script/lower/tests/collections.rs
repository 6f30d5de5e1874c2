//! The functions on lists, dictionaries, and closures that use their chain's own variable. Each case gives the
//! same result lowered and interpreted.

use super::agreement::{agreed, agreed_after};

#[track_caller]
fn expect(top_level: &str, cases: &[(&str, &str)]) {
    for (body, expected) in cases {
        let result = agreed_after(top_level, body);
        let is_right =
            if expected.starts_with('=') { result == *expected } else { result.contains(expected) };
        assert!(is_right, "{body}: {result}");
    }
}

#[test]
fn sums_and_extremes_keep_the_type_of_their_elements() {
    expect(
        "",
        &[
            ("[1, 2, 4].sum()", "= 7"),
            ("sum([1, 0.5])", "= 1.5"),
            ("let a = [0.5]; a.pop(); a.sum()", "= 0"),
            ("[9223372036854775807, 1].sum()", "«sum» the sum overflows"),
            ("[1, ()].sum()", "«sum» `sum` adds numbers, not `()`"),
            ("[3, 1.5, 2].min()", "= 1.5"),
            ("max([3, 1.5, 2])", "= 3"),
            (r#"["b", "c", "a"].max()"#, r#"= "c""#),
            ("[[1, 2], [1, 1]].min()", "= [1, 1]"),
            ("let a = [1]; a.pop(); a.max()", "`max` of an empty list"),
            ("[1.0, 0.0 / 0.0].min()", "NaN"),
            ("[worker, other].max()", "cannot order `worker` and `worker`"),
        ],
    );
}

#[test]
fn a_sample_has_no_element_twice_and_a_shuffle_loses_none() {
    expect(
        "const LIST = [1, 2, 3, 4, 5];",
        &[
            ("let s = LIST.sample(3); s.sort(); s.dedup(); s.len()", "= 3"),
            ("sample(LIST, 9).order()", "= [1, 2, 3, 4, 5]"),
            ("sample(LIST, 0)", "= []"),
            ("sample(LIST, -1)", "`-1` is not a valid count"),
            ("let a = [1]; a.pop(); sample(a)", "`sample` of an empty list"),
            ("let a = LIST; let b = shuffle(a); a == b && a.order() == LIST", "= true"),
            ("shuffle(LIST); LIST", "= [1, 2, 3, 4, 5]"),
        ],
    );
}

#[test]
fn a_poisson_draw_needs_a_mean_that_a_count_can_have() {
    expect(
        "",
        &[
            ("poisson(0)", "= 0"),
            ("poisson(-1)", "`-1` is not a valid mean"),
            ("poisson(0.0 / 0.0)", "`NaN` is not a valid mean"),
            ("poisson(1e18)", "is not a valid mean"),
            ("abs(poisson(1e12) - 1e12) < 1e7", "= true"),
        ],
    );
}

#[test]
fn a_failed_assertion_shows_its_message_at_its_line() {
    expect(
        "",
        &[
            ("assert(true); assert(1 < 2, `a`); 1", "= 1"),
            ("assert(worker == other)", "«assert» assertion failed at"),
            ("assert(false, `${1 + 1} left`)", "«assert» assertion failed: 2 left"),
            ("assert(false, [other, 0.5, 3])", "assertion failed: [worker 1, 0.5, 3]"),
        ],
    );
}

#[test]
fn a_dictionary_is_a_map_whose_keys_are_integers_or_handles() {
    let top_level = r#"const FIXED = { let d = dictionary(); d[10] = [1]; d[9] = [2]; d[-3] = [3]; d };
        track("run", "d", dictionary());"#;
    expect(
        top_level,
        &[
            ("FIXED.keys()", "= [-3, 9, 10]"),
            ("FIXED[9].len() + FIXED.len()", "= 4"),
            ("let d = FIXED; d[9].push(5); d[9] += 6; d[9] + FIXED[9]", "= [2, 5, 6, 2]"),
            (
                "run.d[other] = 1; run.d[1] = 2; run.d[worker] = 3; `${run.d}`",
                r#"= "{1: 2, worker 0: 3, worker 1: 1}""#,
            ),
            ("run.d[other] = 0.5; run.d.keys()[0] == other", "= true"),
            ("run.d[worker] = (run.d.get(worker) ?? 0) + 1; run.d[worker]", "= 1"),
            ("run.d[1] = dictionary(); run.d[1][2] = #{ n: 3 }; run.d[1][2].n *= 2; run.d[1][2].n", "= 6"),
            ("run.d[1] = 4; [run.d.remove(1) ?? 0, run.d.remove(1) ?? 0, run.d.len()]", "= [4, 0, 0]"),
            ("run.d[1] = 4; 1 in run.d && other !in run.d", "= true"),
            ("let d = FIXED; d[9] = [2]; d == FIXED && d != dictionary()", "= true"),
            ("type_of(FIXED)", r#"= "dictionary""#),
            ("run.d[1] = 4; run.d[other]", "the dictionary has no key `worker 1`"),
            ("run.d[1] = 4; run.d[2] -= 1;", "the dictionary has no key `2`"),
            ("let d = FIXED; d[2].push(1);", "the dictionary has no key `2`"),
            ("run.d[if now() > 0 { 1 }] = 4;", "a dictionary's key must be"),
            ("FIXED.get(0.5)", "a dictionary's key must be"),
        ],
    );
}

#[test]
fn a_closure_sees_its_chain_s_variable_as_it_was_before_the_method() {
    expect(
        r#"track("worker", "xs", [3, 1, 2]); track("worker", "pivot", 2); const K = 1;"#,
        &[
            ("worker.xs.max_by(|x| -abs(x - worker.pivot))", "= 2"),
            ("worker.xs.retain(|x| x != worker.pivot); worker.xs", "= [3, 1]"),
            ("let a = [2, 1, 3]; a.filter(|x| x > a[0])", "= [3]"),
            ("let a = [2, 1, 3]; a.retain(|x| x >= a[0]); a.push(4); a", "= [2, 3, 4]"),
            ("let m = 1; let a = [5, 6]; let n = 2; a.map(|x| m + x * n + a.len() + K)", "= [14, 16]"),
            ("let a = [1, 2]; a.map(|x| a.map(|y| x * y + a[0]).sum())", "= [5, 8]"),
            ("let a = [1, 2]; a.map(|x| x + a[0]).filter(|x| x > a[1])", "= [3]"),
            ("let a = [1, 0]; let b = [7, 8]; b[a.index_of(|x| x < a[0])]", "= 8"),
            ("let m = #{ xs: [1, 2], n: 2 }; m.xs.index_of(|x| x == m.n)", "= 1"),
        ],
    );
    let guarded = "let a = [1]; switch 1 { 1 if a.all(|x| x == a[0]) => `${a.map(|x| a[0])}`, _ => `` }";
    assert_eq!(agreed(guarded), r#"= "[1]""#);
}

#[test]
fn a_tight_loop_sees_its_arrays_as_they_are_now() {
    expect(
        "",
        &[
            // The first write makes a copy, which the later reads must see.
            (
                "let a = [1, 1, 1]; let b = a; for i in 1..3 { a[i] += a[i - 1]; } a + b",
                "= [1, 2, 3, 1, 1, 1]",
            ),
            (
                "let r = [1, 1]; let g = [r, r]; for i in 0..2 { g[i][1] += g[i][0] + g[0][1]; } g[0] + g[1] + r",
                "= [1, 3, 1, 5, 1, 1]",
            ),
            ("let g = [[1], [2]]; let s = 0; for i in -2..2 { s += g[i][0] * g[i][-1]; } s", "= 10"),
            (
                "let g = [[1], [20]]; let at = 0; let s = 0; for i in 0..1 { s = g[at][0] + g[at][{ at = 1; 0 }] + g[at][0]; } s",
                "= 22",
            ),
            ("let g = [[1], [2]]; let s = 0; for i in 0..3 { s += g[i][0] + g[i][0]; } s", "out of bounds"),
        ],
    );
}
