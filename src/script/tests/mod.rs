//! Tests of the language that scripts are written in, apart from any simulation.

mod hooks;
mod imports;
mod params;
mod reference;
mod state;
mod strictness;
mod table;

use std::fs;
use std::rc::Rc;

use crate::diagnostic::{Problem, Source};
use crate::script::code::ir::Routine;
use crate::script::code::{Code, Cx, Lowered};
use crate::script::hooks::catalogue::{Home, HookSpec, hook};
use crate::script::host::{Host, Stage};
use crate::script::load::{Options, Script};
use crate::script::values::{Symbol, Type};
use crate::script::{Attachment, Origin, Param, ParamValue, Role};

pub(super) const fn spec(params: &'static [Type], returns: &'static [Type]) -> HookSpec {
    hook("probe", Home::Any, params).returning(returns).at(Stage::Acting)
}

const PROBE: HookSpec = spec(&[], &[Type::Text]);
const WORKER_PROBE: HookSpec = spec(&[Type::Worker], &[Type::Text]);

/// A problem as `file:line «underlined» message`.
pub(super) fn brief(problem: &Problem) -> String {
    let span = problem.span().expect("every problem has a place");
    let file = span.source().name().rsplit(['/', '\\']).next().unwrap();
    format!("{file}:{} «{}» {}", span.line(), span.text(), problem.message())
}

pub(super) struct Bench {
    pub cx: Cx,
}

impl Bench {
    pub fn new() -> Bench {
        Bench { cx: Cx::new(Host::default()) }
    }

    /// Writes the files to a folder, and attaches the first.
    pub fn attach(
        &mut self,
        files: &[(&str, &str)],
        params: &[(&str, ParamValue)],
    ) -> Result<Rc<Script>, String> {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let scenario = Source::new("scenario.ron", "script name value");
        let param = |(name, value): &(&str, ParamValue)| Param {
            name: name.to_string(),
            name_span: scenario.span(7..11),
            value: value.clone(),
            span: scenario.span(12..17),
        };
        let attachment = Attachment {
            name: "main".into(),
            origin: Origin::File(folder.path().join(files[0].0)),
            role: Role::Workers(0),
            span: scenario.span(0..6),
            params: params.iter().map(param).collect(),
        };
        let loaded =
            Script::load(&attachment, &mut self.cx, &Options { budget: 10_000, ..Options::default() });
        loaded.map_err(|problems| problems.iter().map(brief).collect::<Vec<_>>().join("\n"))
    }

    fn load(&mut self, text: &str) -> Rc<Script> {
        self.attach(&[("main.rhai", text)], &[]).unwrap()
    }

    /// The string that the hook returns, or its problem.
    fn call(&mut self, script: &Rc<Script>, spec: &'static HookSpec, args: &[u64]) -> String {
        match script.hook(spec).unwrap().call(&mut self.cx, args) {
            Ok((_, text)) => self.cx.host.symbols.text(Symbol(text.word())).to_owned(),
            Err(problem) => brief(&problem),
        }
    }
}

/// What `probe()` returns, or the problem that comes first.
fn probe_with(files: &[(&str, &str)], params: &[(&str, ParamValue)]) -> String {
    let mut bench = Bench::new();
    bench.attach(files, params).map_or_else(|problems| problems, |script| bench.call(&script, &PROBE, &[]))
}

fn probe(text: &str) -> String {
    probe_with(&[("main.rhai", text)], &[])
}

/// The value of a block inside a hook.
fn evaluate(block: &str) -> String {
    probe(&format!("fn probe() {{ let value = {{ {block} }}; value.to_debug() }}"))
}

/// A hook that is this code.
pub fn lowered(code: Code, returns: Type) -> Lowered {
    Lowered { routine: Rc::new(Routine::new("probe", Vec::new(), code, false)), returns: returns.interned() }
}
