//! What a script's top level declares: `param`, `fix_param` and `track`.

use std::any::TypeId;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use rhai::{AST, Dynamic, Engine, ImmutableString, Module};

use super::params::ParamType;
use crate::diagnostic::{Problem, Problems};
use crate::script::host::Host;
use crate::script::host::tracked::OwnerKey;
use crate::script::interpreter::binding::register;
use crate::script::interpreter::depth;
use crate::script::interpreter::engine::{self, refusal, with_host};
use crate::script::limits::MAX_NESTING;
use crate::script::source::attachment::Attachment;
use crate::script::source::file::Dimensions;
use crate::script::source::syntax::{calls, literal};
use crate::script::table::Form;
use crate::script::values::fault::{Fault, RhaiResult};
use crate::script::values::{Type, handle_word};

/// The state of a chain is a property of the workunit that is its current link.
const CHAIN: &str = "chain";
const OWNERS: [(&str, Type); 6] = [
    ("run", Type::Run),
    ("worker", Type::Worker),
    ("record", Type::Record),
    ("workunit", Type::Workunit),
    (CHAIN, Type::Workunit),
    ("batch", Type::Batch),
];

fn owner_named(name: &str) -> Option<Type> {
    OWNERS.into_iter().find(|owner| owner.0 == name).map(|owner| owner.1)
}

pub struct Declarations {
    id: usize,
    attachment: Attachment,
    is_open: bool,
    /// The `param` and `track` calls with literal names in the files read so far, whether or not they have run.
    written_params: Dimensions,
    written_tracks: Vec<(Type, ImmutableString)>,
    params: Vec<ImmutableString>,
    /// The values that `fix_param` has given, which the scenario cannot set.
    fixed: BTreeMap<ImmutableString, Dynamic>,
    /// What is wrong with the scenario's values. A bad value is replaced by the default, so that all problems
    /// are found in one go.
    problems: Problems,
}

impl Declarations {
    /// Gives an engine `param` and `track`.
    pub fn open(engine: &mut Engine, id: usize, attachment: &Attachment) -> Rc<RefCell<Self>> {
        let shared = Rc::new(RefCell::new(Declarations {
            id,
            attachment: attachment.clone(),
            is_open: true,
            written_params: Dimensions::new(),
            written_tracks: Vec::new(),
            params: Vec::new(),
            fixed: BTreeMap::new(),
            problems: Problems::new(),
        }));
        let this = shared.clone();
        engine.register_fn("param", move |name: ImmutableString, default: Dynamic| -> RhaiResult {
            this.borrow_mut().param(name, default.flatten()).map_err(refusal)
        });
        let this = shared.clone();
        engine.register_fn("fix_param", move |name: ImmutableString, value: Dynamic| -> RhaiResult<()> {
            this.borrow_mut().fix_param(name, value.flatten()).map_err(refusal)
        });
        let this = shared.clone();
        engine.register_fn("track", move |owner: &str, name: ImmutableString, initial: Dynamic| {
            with_host(|host| this.borrow().track(host, owner, name, initial.flatten()))
        });
        shared
    }

    /// Prepares to run a file's top level. An engine cannot gain properties while it runs, so those that
    /// `track` will declare are registered now.
    pub fn read(&mut self, engine: &mut Engine, ast: &AST, params: Dimensions) {
        self.written_params.extend(params);
        let mut properties = Module::new();
        for call in calls(ast, "track", 3) {
            let owner = literal(&call.args[0]).and_then(|owner| owner_named(&owner));
            if let Some((owner, name)) = owner.zip(literal(&call.args[1])) {
                register_property(&mut properties, self.id, owner, &name);
                self.written_tracks.push((owner, name));
            }
        }
        engine.register_global_module(properties.into());
    }

    /// Ends the declarations, and returns what is wrong with the scenario's values.
    pub fn close(&mut self) -> Problems {
        self.is_open = false;
        std::mem::take(&mut self.problems)
    }

    /// A problem for each value in the scenario that no `param` asked for.
    pub fn unknown_params(&self) -> impl Iterator<Item = Problem> {
        let unknown =
            self.attachment.params.iter().filter(|given| !self.params.iter().any(|name| *name == given.name));
        unknown.map(|given| {
            Problem::new(format!("`{}` has no parameter `{}`", self.attachment.name, given.name))
                .at(given.name_span.clone())
                .suggest(&given.name, self.params.iter().map(ImmutableString::as_str))
        })
    }

    fn check_open(&self, function: &str) -> Result<(), Fault> {
        if self.is_open {
            return Ok(());
        }
        Err(Fault::new(format!("`{function}` cannot be called from a hook")).hint("move it to the top level"))
    }

    fn fix_param(&mut self, name: ImmutableString, value: Dynamic) -> Result<(), Fault> {
        self.check_open("fix_param")?;
        if self.params.contains(&name) {
            return Err(Fault::new(format!("the parameter `{name}` has already been read"))
                .hint("fix it in a file that is imported before the one that reads it"));
        }
        self.fixed.insert(name, value);
        Ok(())
    }

    fn param(&mut self, name: ImmutableString, default: Dynamic) -> Result<Dynamic, Fault> {
        self.check_open("param")?;
        let dimension = *self.written_params.get(&name).ok_or_else(|| {
            Fault::new("the name of a parameter must be a string literal")
                .hint(r#"write `param("name", default)`"#)
        })?;
        let kind = ParamType::of(&default, dimension)?;
        if let Some(fixed) = self.fixed.get(&name) {
            return Ok(kind.settle(fixed.clone()));
        }
        let given = self.attachment.params.iter().find(|given| name == given.name);
        let value = given.and_then(|given| {
            let label = format!("parameter `{name}` of `{}`", self.attachment.name);
            kind.read(&given.value)
                .map_err(|fault| self.problems.push(fault.at(given.span.clone()).label(label)))
                .ok()
        });
        if !self.params.contains(&name) {
            self.params.push(name);
        }
        Ok(value.unwrap_or_else(|| kind.settle(default)))
    }

    fn track(
        &self,
        host: &mut Host,
        owner: &str,
        name: ImmutableString,
        initial: Dynamic,
    ) -> Result<(), Fault> {
        self.check_open("track")?;
        let inherited = owner == CHAIN;
        let owner = owner_named(owner).ok_or_else(|| {
            Fault::new(format!("cannot track state for `{owner}`"))
                .suggest(owner, OWNERS.map(|owner| owner.0))
        })?;
        let refuse =
            |why: &str| Err(Fault::new(format!("`{owner}.{name}` {why}")).hint("choose another name"));
        if !self.written_tracks.contains(&(owner, name.clone())) {
            return Err(Fault::new("the owner and name of tracked state must be string literals"));
        }
        if !rhai::is_valid_function_name(&name) {
            return refuse("cannot be written in Rhai");
        }
        let table = engine::table();
        if [Form::Get, Form::Set].iter().any(|&form| table.named(form, &name).any(|it| it.params[0] == owner))
        {
            return refuse("is a built-in property");
        }
        if host.state.find(self.id, owner, &name).is_some() {
            return refuse("is already tracked");
        }
        host.state.track(self.id, owner, inherited, &name, initial, &mut host.symbols);
        Ok(())
    }
}

fn register_property(module: &mut Module, id: usize, owner: Type, name: &ImmutableString) {
    let Some(receiver) = owner.rhai_id() else { return };
    let (getter, setter, name) = (Form::Get.rhai_name(name), Form::Set.rhai_name(name), name.clone());
    let locate = move |host: &Host, handle: &Dynamic| {
        let (column, handle) = host
            .state
            .find(id, owner, &name)
            .zip(handle_word(handle, owner))
            .ok_or_else(|| Fault::new(format!("`{owner}.{name}` is used before its `track` has run")))?;
        Ok::<_, Fault>((column, OwnerKey::of(host, owner, handle)?))
    };
    let locate_to_read = locate.clone();
    register(module, &getter, &[receiver], move |args| {
        with_host(|host| {
            let (column, cell) = locate_to_read(host, args[0])?;
            Ok(host.state.read(column, cell, &host.symbols))
        })
    });
    register(module, &setter, &[receiver, TypeId::of::<Dynamic>()], move |args| {
        with_host(|host| {
            let (column, cell) = locate(host, args[0])?;
            if depth::is_too_deep(args[1]) {
                return Err(Fault::new(format!("tracked state is nested over the limit of {MAX_NESTING}")));
            }
            host.state.write(column, cell, args[1].flatten_clone(), &mut host.symbols);
            Ok(Dynamic::UNIT)
        })
    });
}
