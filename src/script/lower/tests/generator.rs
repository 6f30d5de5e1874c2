//! Writes random scripts that are well typed, but free to overflow, divide by zero and miss an index.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Int,
    Float,
    Bool,
    Text,
    Worker,
    Ints,
    Floats,
    Grid,
    /// An integer or a float.
    Number,
    /// An integer or `()`.
    Maybe,
    /// A worker or `()`.
    Best,
    Record,
    Records,
    /// A map from any string to an integer.
    Counts,
}
use Kind::*;

/// The letter of each kind in a template.
const LETTERS: &str = "ifbtwIFGNMBRLC";
const KINDS: [Kind; LETTERS.len()] =
    [Int, Float, Bool, Text, Worker, Ints, Floats, Grid, Number, Maybe, Best, Record, Records, Counts];

pub const LIBRARY: &str = "
export const SEVEN = 7;
export const ODD = [1, 3, 5];
const SCALE = 3;
fn inverses(list) { list.map(|x| SCALE / x) }
fn scaled(x) { x * SCALE }
fn ratio(a, b) { scaled(a) / b }
";

const PREAMBLE: &str = r#"import "library.rhai" as library;
const K = 3; const HALF = 0.5; const OFF = false; const MODE = "b";
const PRIMES = [2, 3, 5]; const WAIT = exponential(2.0);
track("run", "total", 0); track("run", "log", []); track("run", "grid", [[1, 2], [3]]);
track("worker", "level", 0.25); track("worker", "tag", "a"); track("worker", "seen", [1.5]);
track("run", "sum", 0); track("run", "best", ()); track("run", "counts", #{}); track("run", "queue", ());
track("worker", "last", #{ n: 1, xs: [2] }); track("run", "records", []); track("run", "seen", "");
const LIMITS = #{ n: 4, xs: [1, 2] };
track("workunit", "copies", 0); counter("near");
fn same(x) { x }
fn larger(a, b) { if a > b { return a; } b }
fn doubled() { this + this }
fn lessened(n) { n -= 1; n }
fn tick() { run.total += 1; run.total }
fn grown(list, item) { list.push(item); list }
"#;

/// Gives the state that starts as `()` a value, though not always.
const OPENING: &str = "if chance(0.8) { run.best = other; run.queue = [3]; }";

/// Comparisons of floats that are closer than Rhai tells apart, or only just far enough.
const NEAR: [(&str, &str); 5] = [
    ("(0.1 + 0.2)", "0.3"),
    ("1.0000000000000002", "1"),
    ("1.0000000000000004", "1.0"),
    ("1e-17", "0"),
    ("(1e300 * 3.0000000000000004)", "3e300"),
];

/// In a template, `$` and a letter stand for an expression of a kind, or for a [`Writer::choice`].
/// `%{` stands for the start of an interpolation.
fn templates(kind: Kind) -> &'static [&'static str] {
    match kind {
        Int => &[
            "($i $a $i)",
            "($i $a $i)",
            "($i $k $i)",
            "(-$i)",
            "abs($i)",
            "min($i, $i)",
            "$i.max($i)",
            "$i.sign()",
            "sign($f)",
            "$f.to_int()",
            "$I[$x]",
            "$G[$x][$x]",
            "$I.len()",
            "$F.len",
            "$I.index_of($i)",
            "random(5)",
            "($M ?? $i)",
            "($M ?? $M ?? 0)",
            "($M $a $i)",
            "$N.to_int()",
            "$R.n",
            "$R[\"n\"]",
            "$L[$x].xs[$x]",
            "$C[$t]",
            "$C.len()",
            "$t.len",
            "[$t, $t].index_of($t)",
            "$I[$M]",
            "$I.min_by(|x| x * $i)",
            "$I.max_by(|x| [x % 2, $f])",
            "$I.index_of(|x| x > $i)",
            "$I.reduce(|sum, x| sum $a x, $i)",
            "$I.reduce(|sum, x, i| if i == 0 { x } else { sum + x })",
            "(switch $N { 1 => 5, 1.0 => 6, 2..9 => $i, _ => 0 })",
            "tick()",
            "lessened($i)",
            "larger($i, larger($i, $i))",
            "$i.doubled()",
            "library::ratio($i, $i)",
            "[$i, $i][$x]",
            "(switch $i { 0 => $i, 1 | 2 if $b => $i, 2 => 9, -3..5 => $i, _ => $i })",
            "(switch $t { \"a\" => $i, \"b\" if $b => $i, _ => 4 })",
            "(switch $b { true => $i, false => $i })",
        ],
        Float => &[
            "($f $a $f)",
            "($f $a $i)",
            "($i $a $f)",
            "($f ** $i)",
            "(-$f)",
            "$m($f)",
            "$f.$m()",
            "$f.floor",
            "min($f, $f)",
            "max($i, $f)",
            "log($f, $f)",
            "hypot($f, $f)",
            "atan($f, $f)",
            "$i.to_float()",
            "$F[$x]",
            "$w.level",
            "random()",
            "WAIT.draw()",
            "hours($i)",
            "larger($f, $f)",
            "library::scaled($f)",
            "PI()",
            "($N $a $f)",
            "$N.to_float()",
            "hours($N)",
            "$B.level",
            "(switch $f { 0.5 => $f, 1..=3 => $f, _ => $f })",
        ],
        Bool => &[
            "($i $c $i)",
            "($f $c $f)",
            "($f $c $i)",
            "($i $c $f)",
            "$n",
            "$n",
            "($b $c $b)",
            "($t $e $t)",
            "($w $e $w)",
            "($i $e $t)",
            "($b && $b)",
            "($b || $b || $b)",
            "($b ^ $b)",
            "($b & $b)",
            "(!$b)",
            "chance(0.5)",
            "$I.is_empty()",
            "$I.contains($i)",
            "($f in $F)",
            "($i !in $F)",
            "($i in $i..$i)",
            "($i in 0..=$i)",
            "$i.is_odd",
            "$f.is_nan()",
            "($N $c $N)",
            "($M $c $i)",
            "($M $e ())",
            "($B $e $w)",
            "($t $c $t)",
            "($I $e $I)",
            "($R $e $R)",
            "($t in $C)",
            "($N in [$N, $N])",
            "$t.contains($t)",
            "$I.some(|x| x > $i)",
            "$F.all(|x, i| x < i || $b)",
            "(if (if chance(0.9) { $b }) { true } else { $b })",
        ],
        Text => &[
            "$w.tag",
            "type_of($f)",
            "type_of($I)",
            "type_of($w)",
            "[$t, $t][$x]",
            "type_of($N)",
            "($t + $t)",
            "($N + $t)",
            "($t + $M)",
            "`%{$f} %{$b}%{$L}`",
            "$B.to_string()",
            "$t.to_upper()",
            "$t.sub_string($i)",
        ],
        Worker => &["[$w, $w][$x]"],
        Ints => &[
            "[$i, $i]",
            "[$i, $i, $i]",
            "$G[$x]",
            "grown($I, $i)",
            "($I + $I)",
            "$I.extract($i)",
            "$I.extract($x, $i)",
            "$I.extract($i..$i)",
            "$I.extract(0..=$i)",
            "$I.order()",
            "$I.order(|a, b| b - a)",
            "$I.filter(|x| $b || x.is_odd)",
            "$I.map(|x, i| x $a $i + i)",
            "$L.map(|r| r.n)",
            "library::inverses($I)",
            "$C.values()",
            "$R.xs",
        ],
        Floats => &["[$f, $f]", "$w.seen", "grown($F, $f)"],
        Grid => &["[$I, $I]", "grown($G, $I)", "$G.map(|row| row.filter(|x| x < $i))"],
        Number => &[
            "$i",
            "$f",
            "(if $b { $i } else { $f })",
            "($N $a $N)",
            "(-$N)",
            "max($N, $N)",
            "larger($N, $N)",
            "[$i, $f][$x]",
            "$F.reduce(|sum, x| sum + x, 0)",
        ],
        Maybe => &[
            "$i",
            "(if chance(0.9) { $i })",
            "$I.get($x)",
            "same($I).pop()",
            "$I.find(|x| x > $i)",
            "$C.get($t)",
            "run.log.shift()",
        ],
        Best => &["$w", "(if chance(0.9) { $w })", "[$w].find(|it| it.level > 0)"],
        Record => &["#{ n: $i, xs: $I }", "#{ xs: $I, n: $i, spare: $M }", "$L[$x]", "$L.min_by(|r| r.n)"],
        Records => &["[$R, $R]", "grown($L, $R)", "$I.map(|n| #{ n: n, xs: [$i] })"],
        Counts => &["#{ a: $i, b: $i }", "#{ a: $i, b: 1, c: $i }"],
    }
}

fn leaves(kind: Kind) -> &'static [&'static str] {
    match kind {
        Int => {
            &["0", "1", "2", "3", "(-1)", "(-4)", "17", "64", "K", "global::K", "library::SEVEN", "run.total"]
        }
        Float => &["0.0", "0.1", "0.3", "1.0", "(-2.5)", "7.75", "1e300", "HALF", "worker.level"],
        Bool => &["true", "false", "OFF", "chance(0.5)"],
        Text => &["\"a\"", "\"b\"", "\"c\"", "MODE"],
        Worker => &["worker", "other"],
        Ints => &["[4, 0, 1]", "PRIMES", "[7, 8]", "library::ODD", "global::PRIMES"],
        Floats => &["[0.3, 2.0]", "other.seen"],
        Grid => &["run.grid", "[[5, 6], [7, 8]]"],
        Number => &["2", "0.5", "run.sum"],
        Maybe => &["1", "0", "[1].get(random(8) / 7)"],
        Best => &["worker", "(run.best ?? other)", "(if chance(0.9) { other })"],
        Record => &["#{ n: 2, xs: [3] }", "worker.last", "LIMITS"],
        Records => &["[LIMITS, other.last]"],
        Counts => &["#{ a: 1, b: 2, c: 3 }", "run.counts"],
    }
}

const STATEMENTS: &[&str] = &[
    "run.sum $A $N;",
    "run.best = $B;",
    "if run.best != () || $b && $b { run.best.level $A $f; }",
    "run.counts[$t] = $i;",
    "if $t in run.counts { run.counts[$t] += 1; }",
    "if $b { run.queue = $I; } if run.queue != () { run.queue.push($i); }",
    "if $b && $b { run.queue[$x] $A 1; run.queue = [1]; }",
    "if $b && $b { for x in run.queue { run.queue = [x]; } run.queue = [2]; }",
    "$o.last = $R;",
    "$o.last.n $A $i;",
    "$o.last.xs.sort_by_key(|x| $i / x);",
    "$o.tag += $t;",
    "run.records.push($R); run.records.retain(|r| r.n % $i == 0);",
    "run.total $A $i;",
    "run.log.push($i);",
    "run.log += $I;",
    "run.log.shift();",
    "run.grid[$x][$x] $A $i;",
    "run.grid[$x].push($i);",
    "$o.level $A $f;",
    "$o.level *= $i;",
    "$o.tag = $t;",
    "$o.seen += $f;",
    "$o.seen[$x] = $f;",
    "$o.seen = $F;",
    "if $b { $S }",
    "if $b { $S } else if $b { $S } else { $S }",
    "{ $S }",
    "switch $i { 0 => { $S } 1..4 => { $S } }",
    "if $b && $b { return $r; }",
    "if $b && $b && $b { throw $t; }",
    "if $b && $b && $b { workunit.copies += $i; }",
    "$b;",
];

fn changes(kind: Kind) -> &'static [&'static str] {
    match kind {
        Int => &[
            "@ = $i;",
            "@ $A $i;",
            "@ <<= $i;",
            "@ ^= $i;",
            "@ += { @ = $i; $i };",
            "run.total = @ - { @ += 1; @ };",
            "run.total = min(@ + 0, { @ -= 2; 9 });",
        ],
        Float => &["@ = $f;", "@ $A $f;", "@ -= $i;", "@ **= 2;"],
        Bool => &["@ = $b;", "@ |= $b;", "@ &= $b;"],
        Text => &["@ = $t;", "@ += $t;", "@ += $N;"],
        Worker => &["@ = $w;", "@.level += { @ = $w; $f };"],
        Ints => &[
            "@ = $I;",
            "@.push($i);",
            "push(@, $i);",
            "@ += $i;",
            "@.append($I);",
            "@[$x] $A $i;",
            "@.pop();",
            "@.remove($x);",
            "@.reverse();",
            "@.pad(4, $i);",
            "if $b { @.clear(); }",
            "run.total = @[{ @.push(6); -1 }];",
            "run.log = @;",
            "@.insert($i, $i);",
            "@.truncate($i);",
            "@.chop($i);",
            "@.sort();",
            "@.dedup();",
            "@.sort(|a, b| a * $f - b);",
            "@.sort_by_key(|x| x * $N);",
            "run.log += @.drain($x, $i);",
            "run.log += @.drain($i..$i);",
            "run.log += @.drain(|x| x > $i);",
            "run.log += @.retain(|x, i| i != $i);",
            "run.log += @.split($x);",
        ],
        Floats => &["@.push($f);", "@[$x] $A $f;", "@.sort_desc();"],
        Grid => &["@[$x][$x] $A $i;", "@[$x] = $I;", "@[$x].push($i);", "@.push($I);"],
        Number => &["@ = $N;", "@ $A $N;", "@ += $f;"],
        Maybe => &["@ = $M;", "@ = ();", "if @ != () { @ $A $i; }", "@ += 1;"],
        Best => &["@ = $B;", "if $b { @ = (); }", "@.level $A $f;"],
        Record => &[
            "@ = $R;",
            "@.n $A $i;",
            "@.xs += $i;",
            "@.xs[$x] = $i;",
            "@.fresh = $N;",
            "@.name += $t;",
            "if $b { @.spare += 1; }",
        ],
        Records => &["@.push($R);", "@[$x].n $A $i;", "@.sort_by_key(|r| r.n * $i);", "@[$x].xs.reverse();"],
        Counts => &["@[$t] = $i;", "@[$t] $A $i;", "@.remove($t);", "@.a = $i;", "if $b { @.clear(); }"],
    }
}

pub struct Writer {
    random: Pcg64Mcg,
    variables: Vec<(String, Kind)>,
    names: usize,
    depth: usize,
    is_in_loop: bool,
}

impl Writer {
    pub fn new(seed: u64) -> Writer {
        let random = Pcg64Mcg::seed_from_u64(seed);
        Writer { random, variables: Vec::new(), names: 0, depth: 0, is_in_loop: false }
    }

    pub fn script(&mut self) -> String {
        let body: Vec<_> = (0..self.random.random_range(2..7)).map(|_| self.statement()).collect();
        let result = self.fill("if $b { $r } else { $r }");
        // Every variable is logged, so that a wrong value cannot go unseen.
        let seen = self.variables.iter().map(|(name, _)| format!("run.seen += {name}.to_debug();"));
        let lines: Vec<_> =
            [OPENING.to_owned()].into_iter().chain(body).chain(seen).chain([result]).collect();
        format!(
            "{PREAMBLE}fn probe(worker, other, workunit) {{\n{}\n}}\n",
            lines.join("\n").replace("%{", "${")
        )
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.random.random_range(0..options.len())]
    }

    fn fill(&mut self, template: &str) -> String {
        let mut pieces = template.split('$');
        let start = pieces.next().unwrap_or_default().to_owned();
        self.depth += 1;
        let text = pieces.fold(start, |text, piece| text + &self.choice(&piece[..1]) + &piece[1..]);
        self.depth -= 1;
        text
    }

    fn choice(&mut self, letter: &str) -> String {
        let options: &[&str] = match letter {
            _ if let Some(index) = LETTERS.find(letter) => return self.expression(KINDS[index]),
            "S" => return self.block(),
            "n" => return self.near_comparison(),
            "a" => &["+", "+", "-", "-", "*", "*", "/", "%"],
            "A" => &["=", "+=", "-=", "*=", "/=", "%="],
            "k" => &["**", "<<", ">>", "&", "|", "^"],
            "c" => &["==", "!=", "<", "<=", ">", ">="],
            "o" => leaves(Worker),
            "e" => &["==", "!="],
            "x" => &["0", "0", "0", "0", "-1", "-1", "-1", "1", "-2", "random(2)", "$i % 2"],
            "r" => &[
                "$i",
                "$f",
                "$b",
                "$t",
                "$w",
                "$I",
                "$F",
                "()",
                "crash(0.5)",
                "crash($f)",
                "run.log.pop()",
                "$N",
                "[$R, 1][$x]",
                "[$N]",
            ],
            _ => &[
                "abs", "sqrt", "exp", "ln", "log", "floor", "ceiling", "round", "int", "fraction",
                "to_float", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh",
            ],
        };
        let option = self.pick(options);
        self.fill(option)
    }

    fn near_comparison(&mut self) -> String {
        let (a, b) = self.pick(&NEAR);
        let (a, b) = if self.random.random() { (a, b) } else { (b, a) };
        // `same` keeps the comparison from being folded, and `count` shows that it was reached.
        self.fill(&format!("({{ count(\"near\"); same({a}) }} $c {b})"))
    }

    fn variable(&mut self, kind: Option<Kind>) -> Option<(String, Kind)> {
        let suited: Vec<_> =
            self.variables.iter().filter(|it| kind.is_none_or(|kind| it.1 == kind)).collect();
        suited.get(self.random.random_range(0..suited.len().max(1))).map(|&it| it.clone())
    }

    fn expression(&mut self, kind: Kind) -> String {
        if self.random.random_range(0..6) < self.depth + 1 {
            return match (self.variable(Some(kind)), self.random.random_range(0..24)) {
                (_, 0) if kind == Int => {
                    self.pick(&["9223372036854775807", "(-9223372036854775807 - 1)"]).to_owned()
                }
                (Some((name, _)), 10..) => name,
                _ => self.pick(leaves(kind)).to_owned(),
            };
        }
        let own = format!("${}", &LETTERS[kind as usize..][..1]);
        let template = match self.random.random_range(0..20) {
            0 => format!("(if $b {{ {own} }} else {{ {own} }})"),
            1 => format!("same({own})"),
            2 => format!("(loop {{ if chance(0.5) {{ break {own}; }} }})"),
            _ => self.pick(templates(kind)).to_owned(),
        };
        self.fill(&template)
    }

    fn block(&mut self) -> String {
        let visible = self.variables.len();
        let statements: Vec<_> = (0..self.random.random_range(1..3)).map(|_| self.statement()).collect();
        self.variables.truncate(visible);
        statements.join("\n")
    }

    fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn statement(&mut self) -> String {
        let roll = self.random.random_range(0..if self.depth > 2 { 6 } else { 12 });
        match (roll, self.variable(None)) {
            (0..3, Some((name, kind))) => {
                let change = self.pick(changes(kind));
                self.fill(change).replace('@', &name)
            }
            (3, _) if self.is_in_loop => {
                let exit = self.pick(&["if $b { break; }", "if $b { continue; }"]);
                self.fill(exit)
            }
            (0..6, earlier) => {
                let kind = self.pick(&KINDS);
                let value = self.expression(kind);
                let shadowed = earlier.filter(|it| it.1 == kind && roll == 5);
                let name = shadowed.map_or_else(|| self.fresh_name(), |it| it.0);
                self.variables.push((name.clone(), kind));
                format!("let {name} = {value};")
            }
            (6..8, _) => self.repetition(),
            _ => {
                let statement = self.pick(STATEMENTS);
                self.fill(statement)
            }
        }
    }

    /// A loop of a few turns at most.
    fn repetition(&mut self) -> String {
        let (name, counter) = (self.fresh_name(), self.fresh_name());
        let (head, tail, item) = self.pick(&[
            ("for @ in 0..$i % 4 {", "}", Some(Int)),
            ("for (@, #) in -1..=$i % 3 { run.total += #;", "}", Some(Int)),
            ("for @ in range($i % 4, $i % 4, $i) {", "}", Some(Int)),
            ("for @ in $L {", "}", Some(Record)),
            ("for @ in $C.keys() {", "}", Some(Text)),
            ("for @ in $I {", "}", Some(Int)),
            ("for (@, #) in $F { run.log.push(#);", "}", Some(Float)),
            ("for @ in $G {", "}", Some(Ints)),
            ("let # = 0; while # < 3 && $b { # += 1;", "}", None),
            ("let # = 0; loop { # += 1; if # > 2 { break; }", "}", None),
            ("let # = 0; do { # += 1; if # > 4 { break; }", "} while # < 2;", None),
            ("let # = 0; do { # += 1; if # > 4 { break; }", "} until $b;", None),
        ]);
        let [head, tail] =
            [head, tail].map(|part| self.fill(&part.replace('@', &name).replace('#', &counter)));
        let (visible, was_in_loop) = (self.variables.len(), std::mem::replace(&mut self.is_in_loop, true));
        self.variables.extend(item.map(|kind| (name, kind)));
        let body = self.fill("$S");
        self.variables.truncate(visible);
        self.is_in_loop = was_in_loop;
        format!("{head}\n{body}\n{tail}")
    }
}
