//! Loading: reads an attached script and its imports, and runs their top levels once.

mod declare;
pub mod dimensions;
mod params;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use rhai::module_resolvers::StaticModuleResolver;
use rhai::{AST, Caches, Dynamic, Engine, EvalContext, GlobalRuntimeState, Module, Namespace, Scope, Token};

use self::declare::Declarations;
use crate::diagnostic::{Problem, Problems, Source, composed};
use crate::script::code::Cx;
use crate::script::host::externals::Externals;
use crate::script::interpreter::{captures, depth, engine, errors};
use crate::script::limits::{DEFAULT_BUDGET, MAX_NESTING};
use crate::script::source::attachment::{Attachment, Param, Role};
use crate::script::source::file::{ScriptFile, span};
use crate::script::source::origin::FileOrigin;
use crate::script::source::syntax::{self, StringLiteral};
use crate::script::values::fault::RhaiResult;

#[derive(Clone, Debug)]
pub struct Options {
    pub seed: u64,
    /// Runs every hook in Rhai, lowered or not.
    pub interpret: bool,
    /// Lets every hook see what a real server could not.
    pub oracle: bool,
    /// Operations for one hook call, or one top level.
    pub budget: u64,
    /// Silences `print` at the top level, for a load that only checks.
    pub quiet: bool,
    /// Counts and times the calls of each hook.
    pub profile: bool,
    /// Keeps the text of each hook's IR in its report.
    pub keeps_ir: bool,
    pub externals: Externals,
}

impl Options {
    pub const DEFAULT_BUDGET: u64 = DEFAULT_BUDGET;
}

impl Default for Options {
    fn default() -> Self {
        Options {
            seed: 0,
            interpret: false,
            oracle: false,
            budget: Options::DEFAULT_BUDGET,
            quiet: false,
            profile: false,
            keeps_ir: false,
            externals: Externals::default(),
        }
    }
}

/// One attachment of a script, with its top level run.
pub struct Script {
    /// The number under which the host keeps its state.
    pub id: usize,
    pub name: String,
    pub role: Role,
    pub params: Vec<Param>,
    pub oracle: bool,
    pub budget: u64,
    pub is_profiled: bool,
    /// Every file read, each after those that it imports.
    pub files: Vec<ScriptFile>,
    /// If it defines `on_timer(name, payload)`, the column through which that gets its payload.
    pub payload_column: Option<usize>,
    interpreter: RefCell<Interpreter>,
}

impl Script {
    pub fn load(attachment: &Attachment, cx: &mut Cx, options: &Options) -> Result<Rc<Script>, Problems> {
        let id = cx.host.state.attach();
        cx.host.attachment = id;
        cx.host.requirements.attach(&attachment.name, attachment.role, &attachment.span);
        let mut engine = engine::new();
        let budget = options.budget.max(1);
        engine::limit_calls(&mut engine, budget);
        if !options.quiet {
            engine::unmute(&mut engine);
        }
        let declarations = Declarations::open(&mut engine, id, attachment);
        let mut loader =
            Loader { engine, budget, declarations, files: Vec::new(), loaded: Vec::new(), open: Vec::new() };

        cx.host.sees_truth = options.oracle || attachment.role != Role::Scheduler;
        cx.host.given =
            attachment.params.iter().map(|given| (given.name.clone(), given.span.clone())).collect();
        let loaded = engine::lend(cx, || loader.load(&FileOrigin::of(attachment)?));
        cx.host.state.loaded(id);

        let Loader { mut engine, declarations, files, .. } = loader;
        let mut problems = declarations.borrow_mut().close();
        match loaded {
            Ok(_) => declarations.borrow().unknown_params().for_each(|problem| problems.push(problem)),
            Err(problem) => problems.push(problem.or_at(attachment.span.clone())),
        }
        problems.or_ok(())?;

        engine::unmute(&mut engine);
        let interpreter = RefCell::new(Interpreter::new(engine, &files));
        let (name, role) = (attachment.name.clone(), attachment.role);
        let takes_payload = files[files.len() - 1].function("on_timer", 2).is_some();
        let payload_column = takes_payload.then(|| cx.host.state.add_mailbox(id, "a timer's payload"));
        Ok(Rc::new(Script {
            id,
            name,
            role,
            params: attachment.params.clone(),
            oracle: options.oracle,
            budget,
            is_profiled: options.profile,
            files,
            payload_column,
            interpreter,
        }))
    }

    /// The index in `files` of the attached file itself, as opposed to its imports.
    pub fn root(&self) -> usize {
        self.files.len() - 1
    }

    /// The index of the file that the namespace `a::b::` refers to when it is written in `file`. An alias
    /// that is not an import, such as `global`, is skipped.
    pub fn file_behind(&self, file: usize, namespace: &Namespace) -> usize {
        namespace.path.iter().fold(file, |file, alias| {
            self.files[file]
                .imports
                .iter()
                .rfind(|import| import.0 == alias.name)
                .map_or(file, |import| import.1)
        })
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.files.iter().map(|file| &file.source)
    }

    /// Calls a function of the attached file in Rhai.
    pub fn interpret(&self, cx: &mut Cx, name: &str, args: &mut [&mut Dynamic], budget: u64) -> RhaiResult {
        let Interpreter { engine, global, caches } = &mut *self.interpreter.borrow_mut();
        global.num_operations.set(0);
        engine::begin_call(budget);
        engine::lend(cx, || {
            EvalContext::new(engine, global, caches, &mut Scope::new(), None)
                .call_fn_raw(name, false, false, args)
        })
    }
}

/// An engine together with the functions, constants and imports of the attached file.
struct Interpreter {
    engine: Engine,
    global: GlobalRuntimeState,
    caches: Caches,
}

impl Interpreter {
    fn new(engine: Engine, files: &[ScriptFile]) -> Self {
        let root = &files[files.len() - 1];
        let mut global = engine.new_global_runtime_state();
        global.source = root.ast.source().map(Into::into);
        global.lib.push(root.runnable.shared_lib().clone());
        global.constants = Some(Rc::new(RefCell::new(root.constants.clone())));
        for (alias, file) in &root.imports {
            global.push_import(alias.clone(), files[*file].module.clone());
        }
        Interpreter { engine, global, caches: Caches::new() }
    }
}

struct Loader {
    engine: Engine,
    budget: u64,
    declarations: Rc<RefCell<Declarations>>,
    files: Vec<ScriptFile>,
    /// The identity of each file.
    loaded: Vec<PathBuf>,
    /// The identities of the files that are waiting for an import.
    open: Vec<PathBuf>,
}

impl Loader {
    /// Returns the index of the file. A file that is imported twice is loaded once.
    fn load(&mut self, origin: &FileOrigin) -> Result<usize, Problem> {
        let identity = origin.identity();
        if let Some(file) = self.loaded.iter().position(|loaded| *loaded == identity) {
            return Ok(file);
        }
        let source = origin.read()?;
        if self.open.contains(&identity) {
            return Err(Problem::new(format!("`{}` imports itself through this import", source.name()))
                .hint("move what the files share into another one"));
        }
        if self.open.len() > MAX_NESTING {
            return Err(Problem::new(format!("imports are nested over the limit of {MAX_NESTING}")));
        }
        let at = |problem, position| span(&source, position).into_iter().fold(problem, Problem::or_at);
        let (mut ast, literals) =
            self.compile(source.text()).map_err(|error| at(errors::syntax(&error), error.1))?;
        let written = syntax::imports(&ast).map_err(|position| {
            at(
                Problem::new("an import must be at the top level, with a string literal for its name"),
                position,
            )
        })?;

        self.open.push(identity);
        let (mut imports, mut resolver) = (Vec::new(), StaticModuleResolver::new());
        for import in written {
            let literal = literals.iter().find(|literal| literal.position == import.position);
            let name = literal.map_or(import.path.as_str(), |literal| &literal.original);
            let file = origin.import(name).and_then(|origin| self.load(&origin));
            let file = file.map_err(|problem| at(problem, import.position))?;
            resolver.insert(import.path.as_str(), Module::clone(&self.files[file].module));
            imports.push((import.alias, file));
        }
        self.loaded.extend(self.open.pop());
        self.engine.set_module_resolver(resolver);

        let index = self.files.len();
        ast.set_source(index.to_string());
        let imported: Vec<_> =
            imports.iter().map(|(alias, file)| (alias.as_str(), &self.files[*file].dimensions)).collect();
        let declared = dimensions::declared(&ast, &engine::table(), &imported);
        self.declarations.borrow_mut().read(&mut self.engine, &ast, declared.params);
        self.files.push(ScriptFile {
            source,
            is_stdlib: matches!(origin, FileOrigin::Stdlib(_)),
            runnable: captures::unlocked(&ast, &self.engine),
            ast,
            literals,
            dimensions: declared.variables,
            constants: BTreeMap::new(),
            imports,
            module: Rc::default(),
        });
        self.run_top_level(index).map(|()| index)
    }

    /// Parses a file with its strings in Unicode's composed form, which the scenario's and the data's have too.
    fn compile(&mut self, text: &str) -> Result<(AST, Vec<StringLiteral>), rhai::ParseError> {
        let literals = Rc::new(RefCell::new(Vec::new()));
        let found = literals.clone();
        #[allow(deprecated, reason = "Rhai marks its volatile functions as deprecated")]
        self.engine.on_parse_token(move |mut token, position, _| {
            if let Token::StringConstant(text) | Token::InterpolatedString(text) = &mut token {
                let original = text.to_string();
                **text = composed(original.clone()).into();
                found.borrow_mut().push(StringLiteral { text: text.as_str().into(), original, position });
            }
            token
        });
        Ok((self.engine.compile(text)?, literals.take()))
    }

    fn run_top_level(&mut self, index: usize) -> Result<(), Problem> {
        let file = &mut self.files[index];
        // Rhai collects a file's constants in a map that it does not expose, so we make it use a map of ours.
        let constants = Rc::new(RefCell::new(BTreeMap::new()));
        let ours = constants.clone();
        #[allow(deprecated, reason = "Rhai marks its volatile functions as deprecated")]
        self.engine.on_def_var(move |_, variable, mut context| {
            if variable.is_global_level() {
                context.global_runtime_state_mut().constants.get_or_insert_with(|| ours.clone());
            }
            Ok(true)
        });

        if syntax::uses_this(&file.ast) {
            depth::watch_every_step(&mut self.engine);
        }
        engine::begin_call(self.budget);
        match Module::eval_ast_as_new(Scope::new(), &file.runnable, &self.engine) {
            Ok(mut module) => {
                // Constants are sealed here too, since `module::NAME` reads them without going through the
                // engine's lookup.
                let seal = |value: &Dynamic| engine::sealed(value.flatten_clone());
                constants.borrow_mut().values_mut().for_each(|constant| *constant = seal(constant));
                let exports = module.iter_var().map(|(name, value)| (name.to_owned(), seal(value)));
                for (name, value) in exports.collect::<Vec<_>>() {
                    module.set_var(name, value);
                }
                module.build_index();
                (file.module, file.constants) = (module.into(), constants.borrow().clone());
                Ok(())
            }
            Err(error) => {
                let start = file.source.span_at(1, 1);
                Err(errors::problem(&self.files, index, *error, self.budget).or_at(start))
            }
        }
    }
}
