//! The table of host functions, which are all that scripts can call besides Rhai's own. An entry is written
//! once, as a Rust closure, and serves the interpreter, the check, lowered code and the reference page.

pub mod loads;

use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;

use self::loads::{Load, Reader};
use crate::quantity::Dimension;
use crate::script::code::helper::{Given, Helper};
use crate::script::code::shortcut::{Hop, Shortcut};
use crate::script::code::{Code, Cx, Failed, Location};
use crate::script::host::Host;
use crate::script::values::fault::Fault;
use crate::script::values::vocabulary::{Naming, Vocabulary};
use crate::script::values::{Fit, Native, Type, Value};

/// How an entry is written in a script. Rhai lets any call be written as a method or a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Get,
    Set,
    Call,
}

impl Form {
    /// The name under which Rhai looks the entry up.
    pub fn rhai_name(self, name: &str) -> String {
        match self {
            Form::Get => format!("get${name}"),
            Form::Set => format!("set${name}"),
            Form::Call => name.to_owned(),
        }
    }
}

/// Where a host function may be called. The check refuses it elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permit {
    Anywhere,
    TopLevel,
    /// In the hooks that may change tasks and workunits.
    Acting,
    /// In the hooks of these names.
    Hooks(&'static [&'static str]),
    /// In a script that defines the hook of this name, with at least these parameters.
    WithHook(&'static str, &'static [&'static str]),
}

/// How the result of a function that only reads may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constancy {
    /// Only in ways that the model takes note of.
    Steady,
    /// At any time, as the clock does.
    Changing,
}

pub struct Entry {
    pub form: Form,
    pub name: &'static str,
    #[cfg_attr(
        not(test),
        expect(dead_code, reason = "only the test that writes the reference page reads it")
    )]
    pub doc: &'static str,
    /// The types of its parameters, starting with the receiver if it has one. `Unknown` takes any [`Value`].
    pub params: Vec<Type>,
    pub returns: Type,
    /// Whether the reference shows the first parameter as a receiver.
    pub has_receiver: bool,
    /// Whether it tells what a real scheduler could not know.
    pub is_truth: bool,
    pub permit: Permit,
    /// `None` if it may have an effect.
    pub constancy: Option<Constancy>,
    pub naming: Option<Naming>,
    /// The dimension of its result, from which `param` learns that of a default.
    pub dimension: Option<Dimension>,
    pub param_names: Vec<&'static str>,
    /// How machine code finds its result, if it only reads a field.
    hops: Option<Vec<Hop>>,
    body: Rc<dyn Body>,
}

impl Entry {
    pub fn truth(&mut self) -> &mut Self {
        self.is_truth = true;
        self
    }

    pub fn acts(&mut self) -> &mut Self {
        self.only(Permit::Acting)
    }

    pub fn only(&mut self, permit: Permit) -> &mut Self {
        self.permit = permit;
        self
    }

    pub fn names(&mut self, naming: Naming) -> &mut Self {
        self.naming = Some(naming);
        self
    }

    /// Says that its result is a name from this vocabulary, or a list of them.
    pub fn gives(&mut self, vocabulary: Vocabulary) -> &mut Self {
        self.names(Naming::Gives(vocabulary))
    }

    pub fn unit(&mut self, dimension: Dimension) -> &mut Self {
        self.dimension = Some(dimension);
        self
    }

    pub fn takes(&self, args: &[Type], fit: Fit) -> bool {
        args.len() == self.params.len()
            && args
                .iter()
                .zip(&self.params)
                .all(|(arg, &param)| param == Type::Unknown || arg.fits(param, fit))
    }

    /// Code that makes the call, with an operand for each argument. The arguments must be of the types in `params`.
    /// It does not test whether the hook may see the truth, since the check has.
    pub fn lower(&self, operands: Vec<Code>, args: &[Given], location: Location) -> Code {
        self.body.helper(self.name, args, location).unless(self.hops.clone().map(Shortcut::Load), operands)
    }

    /// Whether each element of its result counts as an operation. Otherwise an endless loop over
    /// `unsent()` would take hours to reach the budget.
    pub fn is_charged_by_length(&self) -> bool {
        matches!(self.returns, Type::List(_))
    }

    /// Makes the call with values of the types in `params`.
    pub fn call(&self, host: &mut Host, args: &mut [Value]) -> Result<Value, Fault> {
        if self.is_truth && !host.sees_truth { Err(closed(self.name)) } else { self.body.call(host, args) }
    }
}

/// The signature, as the reference shows it.
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (receiver, params) = self.params.split_at(usize::from(self.has_receiver));
        receiver.iter().try_for_each(|receiver| write!(f, "{receiver}."))?;
        f.write_str(self.name)?;
        match self.form {
            Form::Get => write!(f, ": {}", self.returns),
            Form::Set => write!(f, " = {}", params[0]),
            Form::Call => {
                let params = self.param_names.iter().zip(params).map(|(name, ty)| match ty.to_string() {
                    ty if ty == *name => ty,
                    ty => format!("{name}: {ty}"),
                });
                write!(f, "({})", params.collect::<Vec<_>>().join(", "))?;
                if self.returns == Type::Unit { Ok(()) } else { write!(f, " -> {}", self.returns) }
            }
        }
    }
}

/// The error for using an entry marked [`Entry::truth`] where only what a real server knows may be used.
pub fn closed(name: &str) -> Fault {
    Fault::new(format!("`{name}` is closed to scheduler scripts and to `validate`"))
        .hint("a real server could not know it; `oracle: true` in the scenario opens it")
}

#[derive(Default)]
pub struct Table {
    entries: Vec<Entry>,
    /// The indexes of the entries of each name. Every cell of a sweep looks up each call in its scripts.
    by_name: HashMap<&'static str, Vec<usize>>,
}

impl Table {
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn entries_mut(&mut self) -> impl Iterator<Item = &mut Entry> {
        self.entries.iter_mut()
    }

    pub fn named<'a>(&'a self, form: Form, name: &str) -> impl Iterator<Item = &'a Entry> + Clone {
        let indexes = self.by_name.get(name).into_iter().flatten();
        indexes.map(|&index| &self.entries[index]).filter(move |entry| entry.form == form)
    }

    /// The latest entry of this form and name.
    pub fn entry_mut(&mut self, form: Form, name: &str) -> &mut Entry {
        let mut entries = self.entries.iter_mut();
        entries.rfind(|entry| entry.form == form && entry.name == name).expect("it has been declared")
    }

    /// Marks the entries of this name whose first parameter is `receiver`, or if that is `Unit`, is no handle.
    pub fn set_constancy(&mut self, receiver: Type, name: &str, constancy: Constancy) {
        let is_meant = |entry: &&mut Entry| {
            let handle = entry.params.first().filter(|first| Type::HANDLES.contains(first));
            entry.name == name && entry.form != Form::Set && *handle.unwrap_or(&Type::Unit) == receiver
        };
        let marked =
            self.entries.iter_mut().filter(is_meant).map(|entry| entry.constancy = Some(constancy)).count();
        debug_assert!(marked > 0, "`{receiver}` has no `{name}`");
    }

    /// The overload that a call reaches: the first exact one, or else the first that widening allows.
    pub fn resolve(&self, form: Form, name: &str, args: &[Type]) -> Option<&Entry> {
        let find = |fit| self.named(form, name).find(|entry| entry.takes(args, fit));
        find(Fit::Exact).or_else(|| find(Fit::Widening))
    }

    pub fn getter<T, R>(
        &mut self,
        name: &'static str,
        doc: &'static str,
        f: impl Function<(T,), R>,
    ) -> &mut Entry {
        self.add(Form::Get, true, name, doc, f)
    }

    /// A getter that machine code runs as loads.
    pub fn field<T: Native, R: Native>(
        &mut self,
        name: &'static str,
        doc: &'static str,
        Load { hops, read }: Load<impl Reader<T, R>>,
    ) -> &mut Entry {
        let entry = self.getter(name, doc, move |host: &mut Host, handle: T| read(host, handle));
        entry.hops = Some(hops);
        entry
    }

    pub fn setter<T, V>(
        &mut self,
        name: &'static str,
        doc: &'static str,
        f: impl Function<(T, V), ()>,
    ) -> &mut Entry {
        self.add(Form::Set, true, name, doc, f)
    }

    /// `call` names the parameters after the receiver, as in `"agreeing(task)"`.
    pub fn method<A, R>(
        &mut self,
        call: &'static str,
        doc: &'static str,
        f: impl Function<A, R>,
    ) -> &mut Entry {
        self.add(Form::Call, true, call, doc, f)
    }

    /// `call` names the parameters, as in `"send(task, worker)"`.
    pub fn function<A, R>(
        &mut self,
        call: &'static str,
        doc: &'static str,
        f: impl Function<A, R>,
    ) -> &mut Entry {
        self.add(Form::Call, false, call, doc, f)
    }

    fn add<A, R>(
        &mut self,
        form: Form,
        has_receiver: bool,
        call: &'static str,
        doc: &'static str,
        f: impl Function<A, R>,
    ) -> &mut Entry {
        let (name, param_names) = call.split_once('(').unwrap_or((call, ""));
        let param_names: Vec<_> =
            param_names.split([',', ' ', ')']).filter(|name| !name.is_empty()).collect();
        let (params, returns, body) = f.erase();
        debug_assert!(
            form != Form::Call || param_names.len() + usize::from(has_receiver) == params.len(),
            "`{call}` must name each parameter"
        );
        debug_assert!(
            self.named(form, name).all(|entry| entry.params != params),
            "`{call}` is declared twice"
        );
        let entry = Entry {
            form,
            name,
            doc,
            params,
            returns,
            has_receiver,
            is_truth: false,
            permit: Permit::Anywhere,
            constancy: None,
            naming: None,
            dimension: None,
            param_names,
            hops: None,
            body,
        };
        self.by_name.entry(name).or_default().push(self.entries.len());
        self.entries.push_mut(entry)
    }
}

/// A closure from the host and up to four [`Native`] arguments `A` to a `Result<R, Fault>`.
pub trait Function<A, R> {
    fn erase(self) -> (Vec<Type>, Type, Rc<dyn Body>);
}

/// The two ways to run an entry.
pub trait Body {
    fn call(&self, host: &mut Host, args: &mut [Value]) -> Result<Value, Fault>;
    fn helper(&self, name: &'static str, args: &[Given], location: Location) -> Helper;
}

/// A closure with its signature as type parameters, which lets each number of arguments have its own `impl`.
struct Signed<F, A, R>(F, std::marker::PhantomData<fn(A) -> R>);

macro_rules! arity {
    ($($index:literal $arg:ident: $ty:ident),*) => {
        impl<F, $($ty: Native,)* R: Native> Function<($($ty,)*), R> for F
        where
            F: Fn(&mut Host, $($ty),*) -> Result<R, Fault> + Clone + 'static,
        {
            fn erase(self) -> (Vec<Type>, Type, Rc<dyn Body>) {
                let body = Signed::<F, ($($ty,)*), R>(self, std::marker::PhantomData);
                (vec![$($ty::ty()),*], R::ty(), Rc::new(body))
            }
        }

        impl<F, $($ty: Native,)* R: Native> Body for Signed<F, ($($ty,)*), R>
        where
            F: Fn(&mut Host, $($ty),*) -> Result<R, Fault> + Clone + 'static,
        {
            fn call(&self, host: &mut Host, args: &mut [Value]) -> Result<Value, Fault> {
                let [$($arg),*] = args else { unreachable!("the call was resolved by its arguments") };
                self.0(host, $($ty::from_value(std::mem::take($arg))),*).map(R::into_value)
            }

            fn helper(&self, name: &'static str, args: &[Given], location: Location) -> Helper {
                let &[$($arg),*] = args else { unreachable!("the call was resolved by its arguments") };
                let f = self.0.clone();
                let helper = Helper::new(name, move |cx| {
                    $(let $arg = if $ty::IS_WORD { $ty::from_word(cx.operands[$index]) } else { $arg.native(cx) };)*
                    finish(f(&mut cx.host, $($arg),*), &location, cx)
                });
                if R::IS_LIST { helper.metered() } else { helper }
            }
        }
    };
}

#[inline(always)]
fn finish<R: Native>(result: Result<R, Fault>, location: &Location, cx: &mut Cx) -> Result<u64, Failed> {
    let word = result.map_err(|fault| cx.fault(*location, fault))?.put(&mut cx.acc, &mut cx.spare);
    match &cx.acc {
        _ if !R::IS_LIST => {}
        Value::List(items) => cx.spend(items.len() as u64),
        // A view costs next to nothing, unless the script goes on to use all of it.
        _ => cx.glance_soon(),
    }
    Ok(word)
}

arity!();
arity!(0 a: A);
arity!(0 a: A, 1 b: B);
arity!(0 a: A, 1 b: B, 2 c: C);
arity!(0 a: A, 1 b: B, 2 c: C, 3 d: D);
