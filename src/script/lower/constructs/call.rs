//! Calls, operators and properties: finds what each one reaches, in the order that Rhai looks.

use rhai::{Expr, FnCallExpr, Position};

use crate::diagnostic::Problem;
use crate::script::lower::builtins::list_functions::ListFunction;
use crate::script::lower::builtins::{dictionaries, library, lists, maps, rhai_calls, scalars, strings};
use crate::script::lower::hook_checks::is_hook_result;
use crate::script::lower::lvalue::{Holder, Subject};
use crate::script::lower::mistakes::listed;
use crate::script::lower::pass::{Holds, Pass};
use crate::script::lower::slot::Prelude;
use crate::script::lower::typed::{Typed, give};
use crate::script::table::{self, Entry, Form, Permit};
use crate::script::values::{Fit, Type};

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub form: Form,
    /// Whether it is written after a dot.
    pub is_method: bool,
    pub name: &'a str,
    pub position: Position,
}

impl Call<'_> {
    pub fn is_operator(&self) -> bool {
        !rhai::is_valid_identifier(self.name)
    }

    /// Whether this may be one of the Rhai functions that are lowered. Only a few of them can be written as
    /// properties.
    fn may_be_rhai_s(&self, types: &[Type]) -> bool {
        match (self.form, types) {
            (Form::Call, _) => true,
            (Form::Get, [Type::List(_) | Type::Text | Type::Built]) => {
                lists::Method::PROPERTIES.contains(&self.name)
            }
            (Form::Get, _) => scalars::PROPERTIES.contains(&self.name),
            (Form::Set, _) => false,
        }
    }

    pub fn is_ordering(&self) -> bool {
        matches!(self.name, "<" | "<=" | ">" | ">=")
    }
}

impl<'a> Pass<'a> {
    pub fn call(&mut self, call: &'a FnCallExpr, position: Position) -> Typed {
        if let Some(typed) = self.special_call(call, position) {
            return typed;
        }
        // Rhai reads a variable that is the first argument last, as it passes it by reference.
        let by_reference =
            call.args.first().is_some_and(|first| matches!(first, Expr::Variable(..) | Expr::ThisPtr(_)));
        let writes = self.frame.writes.len();
        let mut first = call.args.first().map(|first| self.subject(first));
        let mut rest: Vec<_> = call.args.iter().skip(1).map(|arg| self.value(arg)).collect();
        let mut prelude = Prelude::default();
        if self.frame.writes.len() > writes {
            if !by_reference {
                first = first.map(|first| Subject::Value(prelude.hoist(self.cx, first.read(), true)));
            }
            rest = rest.into_iter().map(|arg| prelude.hoist(self.cx, arg, true)).collect();
        }
        let typed = if call.is_qualified() {
            let args = first.map(Subject::read).into_iter().chain(rest).collect();
            self.imported_call(call, args, position)
        } else {
            let call = Call { form: Form::Call, is_method: false, name: &call.name, position };
            let writes = self.frame.writes.len();
            let typed = self.apply(call, first, rest, &mut prelude);
            let frame = &mut self.frame;
            frame.lent.extend(frame.writes[writes..].iter().map(|&variable| (variable, position)));
            typed
        };
        prelude.then(typed)
    }

    /// Reports a call such as `give_up()` whose result is dropped, since only returning it has an effect.
    pub fn check_dropped(&mut self, call: &'a FnCallExpr, ty: Type, position: Position) {
        let is_maker = || self.table.named(Form::Call, &call.name).any(|entry| entry.returns == ty);
        if is_hook_result(ty)
            && is_maker()
            && !call.is_qualified()
            && !self.is_defined_anywhere(&call.name, call.args.len())
        {
            let problem =
                Problem::new(format!("`{}` does nothing unless a hook returns its result", call.name));
            self.report(Holds::IfReachable, position, problem.hint("put `return` before it"));
        }
    }

    /// Lowers the calls that need the syntax of their arguments: `f!(..)`, and `x in a..b`.
    fn special_call(&mut self, call: &'a FnCallExpr, position: Position) -> Option<Typed> {
        if call.capture_parent_scope {
            return Some(self.call_in_scope(call, position));
        }
        match (call.name.as_str(), &call.args[..]) {
            _ if call.is_qualified() => None,
            ("contains", [range, number]) if !self.is_defined_anywhere("contains", 2) => {
                let (range, number) = (self.range(range)?, self.value(number));
                if !matches!(number.ty, Type::Int | Type::Never | Type::Unknown) {
                    self.unsupported(position, format!("a range test of `{}` is not lowered", number.ty));
                }
                Some(range.contains(number.code, self.cx))
            }
            _ => None,
        }
    }

    /// The code evaluates `first` and then `rest`, unless it adds them to `prelude`.
    pub fn apply(
        &mut self,
        call: Call<'a>,
        first: Option<Subject<'a>>,
        rest: Vec<Typed>,
        prelude: &mut Prelude,
    ) -> Typed {
        let types: Vec<Type> = first.iter().map(Subject::ty).chain(rest.iter().map(|arg| arg.ty)).collect();
        let holder = if let Some(Subject::Lvalue(place)) = &first { place.holder } else { Holder::Nobody };
        let args = |first: Option<Subject>, rest| -> Vec<Typed> {
            first.map(Subject::read).into_iter().chain(rest).collect()
        };
        let location = self.location(call.position);

        if call.form == Form::Call
            && !call.is_operator()
            && let Some(function) = self.function(call, types.len() - usize::from(call.is_method))
        {
            return self.script_call(function, call, holder, args(first, rest));
        }
        self.frame.operations += 1;
        if call.name == "/" && types == [Type::Int, Type::Int] {
            self.reach.whole_divisions.insert(location);
        }
        if types.contains(&Type::Never) {
            let vague: Vec<_> = types.iter().map(|_| Type::Unknown).collect();
            if call.form == Form::Call || self.tracked_index(Type::Unknown, call.name).is_none() {
                self.reachable_if(false, |pass| pass.interpreted_call(call, &vague, Holder::Nobody));
            }
            return Typed::UNREACHABLE.after(args(first, rest));
        }
        if types.contains(&Type::Unknown) {
            return self.interpreted_call(call, &types, holder);
        }
        if types.iter().any(|ty| ty.is_union()) {
            return self.by_cases(call, first.expect("there are arguments"), rest, &types);
        }
        let interned: Vec<_> = types.iter().copied().map(strings::interned_type).collect();
        if let Some(entry) = self.table.resolve(call.form, call.name, &interned) {
            self.note_host_call(entry, &types, call.position);
            if let Some(index) =
                self.table.entries().element_offset(entry).filter(|_| !self.frame.is_unreachable)
            {
                let name = rest.first().and_then(|second| second.as_constant(Type::Text));
                self.frame.effects.inputs.calls.insert((index, name));
            }
            let args = args(first, rest).into_iter().zip(&entry.params).map(|(arg, &param)| match param {
                Type::Unknown => arg,
                _ => strings::interned(arg, self.cx).widened(param, self.cx),
            });
            let mut operands = Vec::new();
            let args = give(args.collect(), &mut operands, self.cx);
            return Typed::new(entry.returns, entry.lower(operands, &args, location));
        }
        if !call.may_be_rhai_s(&types) {
            return self.interpreted_call(call, &types, holder);
        }
        let name = call.name;
        self.frame.effects.prints |= matches!(name, "print" | "debug");
        match (first, &types[..]) {
            (Some(list), _) if let Some(method) = lists::Method::find(name, &types) => {
                let list = list.into_lvalue(self.cx, prelude);
                self.list_method(method, list, rest, call.position)
            }
            (Some(list), _) if let Some(function) = ListFunction::find(name, &types) => {
                self.list_function(function, call, list, rest.into_iter().next(), prelude)
            }
            (Some(map), _) if let Some(method) = maps::Method::find(name, &types) => {
                let (map, key) = (map.into_lvalue(self.cx, prelude), rest.into_iter().next());
                match map.ty {
                    Type::Map(_) => self.map_method(method, map, key, call.position),
                    _ => self.dictionary_method(method, map, key, call.position),
                }
            }
            (None, _) if name == "dictionary" => dictionaries::empty(self.cx),
            (first, _) if let Some(build) = scalars::find(name, &types) => {
                let is_settled =
                    matches!((name, &types[..]), ("==" | "!=", [a, b]) if !a.is_word() && !a.is_like(*b));
                build(
                    args(if is_settled { first.map(Subject::without_content) } else { first }, rest),
                    location,
                )
            }
            (first, &[ty])
                if name == "type_of"
                    && let Some(name) = library::type_name(ty) =>
            {
                Typed::word(self.cx.host.symbols.intern(&name))
                    .after(args(first.map(Subject::without_content), rest))
            }
            (first, [Type::List(_), Type::List(_)]) if name == "+" => {
                lists::concatenated(args(first, rest), self.cx)
            }
            (first, [a, b]) if name == "+" && (a.is_string() || b.is_string()) => {
                strings::joined(args(first, rest), location, self.cx)
            }
            (first, _) if let Some((ty, is_change)) = rhai_calls::find(name, &types) => match first {
                Some(receiver) if is_change => self.borrowed_change(call, receiver, rest, ty, prelude),
                first => rhai_calls::lower(name.to_owned(), args(first, rest), ty, location, self.cx),
            },
            _ => self.interpreted_call(call, &types, holder),
        }
    }

    /// Whether any native function takes arguments of these types, of which none is a union.
    pub fn is_answered(&self, call: Call, types: &[Type]) -> bool {
        !self.entries(call, types).is_empty()
            || (call.may_be_rhai_s(types) && scalars::find(call.name, types).is_some())
            || matches!(call.name, "==" | "!=")
            || library::has(call, types)
    }

    /// The functions of the table that may take arguments of these types.
    fn entries(&self, call: Call, types: &[Type]) -> Vec<&'a Entry> {
        fn may_fit(ty: Type, param: Type) -> bool {
            match (ty, param) {
                (Type::List(element), Type::List(wanted)) if *element != Type::Never => {
                    element.members().into_iter().any(|member| may_fit(member, *wanted))
                }
                (Type::Unknown, _) | (_, Type::Unknown) => true,
                _ => strings::interned_type(ty).fits(param, Fit::Widening),
            }
        }
        let suits = |entry: &&Entry| {
            entry.params.len() == types.len()
                && types.iter().zip(&entry.params).all(|(ty, param)| may_fit(*ty, *param))
        };
        self.table.named(call.form, call.name).filter(suits).collect()
    }

    /// Checks that the call is allowed, and notes what later checks need to know of it.
    fn note_host_call(&mut self, entry: &Entry, args: &[Type], position: Position) {
        if entry.name == "set_timer" {
            self.note_timer(args, position);
        }
        if entry.is_truth {
            self.report(Holds::IfClosed, position, table::closed(entry.name));
        }
        if entry.permit != Permit::Anywhere {
            // The message is left empty. It is written later, for each hook that reaches this call and is not
            // permitted to make it.
            self.report(Holds::Unless(entry.permit, entry.name), position, Problem::new(""));
        }
        if !self.frame.is_unreachable {
            self.reach.add_call(self.table, entry, self.location(position));
        }
    }

    /// Checks a call that is not lowered, as far as the known types allow.
    fn interpreted_call(&mut self, call: Call<'a>, types: &[Type], holder: Holder<'a>) -> Typed {
        self.require_known(Type::Unknown, call.position);
        let types: Vec<_> = types.iter().map(|&ty| if ty.is_union() { Type::Unknown } else { ty }).collect();
        let (types, entries) = (&types[..], self.entries(call, &types));
        let is_vague = types.contains(&Type::Unknown);
        let may_be_map = call.is_method && types.first() == Some(&Type::Unknown);
        if let [entry, others @ ..] = &entries[..]
            && !may_be_map
            && !library::has(call, types)
        {
            if others.iter().all(|other| (other.is_truth, other.permit) == (entry.is_truth, entry.permit)) {
                entries.iter().for_each(|entry| self.note_host_call(entry, types, call.position));
            }
            let is_certain = others.iter().all(|other| other.returns == entry.returns);
            return if is_certain { Typed::interpreted(entry.returns) } else { Typed::UNKNOWN };
        }
        if entries.is_empty() && !library::has(call, types) {
            return self.unknown_call(call, types);
        }
        // An unknown argument has already met an obstacle, which is the better one to show.
        if !is_vague || matches!(types.first(), Some(Type::List(_))) {
            let on = if call.is_operator() { format!(" on {}", listed(types)) } else { String::new() };
            self.unsupported(call.position, format!("`{}`{on} is not lowered", call.name));
        }
        if library::may_retype(call, types) {
            self.expose(holder);
        }
        library::result(call, types).map_or(Typed::UNKNOWN, Typed::interpreted)
    }
}
