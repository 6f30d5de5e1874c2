//! Maps, as records and as dictionaries: literals, keys, and the methods of Rhai's that are lowered.

use std::rc::Rc;

use rhai::{Expr, Ident, ImmutableString, Position};

use crate::script::code::Code;
use crate::script::code::shortcut::Step;
use crate::script::lower::address::{KeySource, Selector};
use crate::script::lower::lvalue::{Lvalue, Subject};
use crate::script::lower::pass::Pass;
use crate::script::lower::size::{check_size, size};
use crate::script::lower::slot::Prelude;
use crate::script::lower::typed::Typed;
use crate::script::values::{Entries, Native, Shape, Symbol, Type, Value};

#[derive(Clone, Copy)]
pub enum Method {
    Len,
    IsEmpty,
    Keys,
    Values,
    Contains,
    Get,
    Remove,
    Clear,
}

impl Method {
    /// `args` starts with the map or dictionary.
    pub fn find(name: &str, args: &[Type]) -> Option<Method> {
        let [receiver @ (Type::Map(_) | Type::Dictionary(_)), args @ ..] = args else { return None };
        let is_key = |key: &Type| key.is_string() || matches!(receiver, Type::Dictionary(_));
        Some(match (name, args) {
            ("len", []) => Method::Len,
            ("is_empty", []) => Method::IsEmpty,
            ("keys", []) => Method::Keys,
            ("values", []) => Method::Values,
            ("clear", []) => Method::Clear,
            ("contains", [key]) if is_key(key) => Method::Contains,
            ("get", [key]) if is_key(key) => Method::Get,
            ("remove", [key]) if is_key(key) => Method::Remove,
            _ => return None,
        })
    }

    pub fn is_change(self) -> bool {
        matches!(self, Method::Remove | Method::Clear)
    }

    /// The type of its result, given those of the keys and of what is under them.
    pub fn result(self, keys: Type, items: Type) -> Type {
        match self {
            Method::Len => Type::Int,
            Method::IsEmpty | Method::Contains => Type::Bool,
            Method::Keys => Type::list(keys),
            Method::Values => Type::list(items),
            Method::Get | Method::Remove => items.join(Type::Unit),
            Method::Clear => Type::Unit,
        }
    }

    /// Runs a method that only reads. `find` looks up its key.
    pub fn read<'e, K: 'e>(
        self,
        entries: impl ExactSizeIterator<Item = (&'e K, &'e Value)>,
        find: impl FnOnce() -> Option<&'e Value>,
        as_value: fn(&K) -> Value,
    ) -> Value {
        match self {
            Method::Len => (entries.len() as i64).into_value(),
            Method::IsEmpty => (entries.len() == 0).into_value(),
            Method::Keys => entries.map(|(key, _)| as_value(key)).collect::<Vec<_>>().into(),
            Method::Values => entries.map(|(_, value)| value.clone()).collect::<Vec<_>>().into(),
            Method::Contains => find().is_some().into_value(),
            _ => find().cloned().unwrap_or_default(),
        }
    }
}

impl<'a> Pass<'a> {
    /// Rhai puts the values that are literals straight into a `template`, which has every key.
    pub fn map(&mut self, computed: &'a [(Ident, Expr)], template: &rhai::Map, position: Position) -> Typed {
        let mut entries: Vec<_> =
            computed.iter().map(|(key, value)| (key.name.clone(), self.value(value))).collect();
        for (key, value) in
            template.iter().filter(|(key, _)| computed.iter().all(|it| it.0.name != key.as_str()))
        {
            entries.push((key.as_str().into(), self.constant(key, value, position).read()));
        }
        let ty = Type::map(entries.iter().map(|(key, value)| (Some(key.as_str()), value.ty)));
        self.require_known(ty, position);
        let (keys, values): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
        let mut by_key: Vec<usize> = (0..keys.len()).collect();
        by_key.sort_by_key(|&index| &keys[index]);
        let symbols = &mut self.cx.host.symbols;
        let blank = |&index: &usize| (keys[index].clone(), symbols.intern(&keys[index]), Value::default());
        let (blanks, is_flat) =
            (Entries::new(by_key.iter().map(blank)), values.iter().all(|it| it.ty.is_word()));
        Typed::variadic("map", ty, values, self.cx, move |cx, values| {
            let map = Value::Map(Rc::new(blanks.filled(|place| values[by_key[place]].take(cx))));
            if is_flat { Ok(map) } else { check_size(size(&map), cx).map(|()| map) }
        })
    }

    /// Evaluates the key of a map or dictionary now, and gives its source and its selector's operand.
    pub fn key(&mut self, key: Typed, prelude: &mut Prelude) -> (KeySource, Code) {
        if key.ty.is_word() {
            return (KeySource::Operand(key.ty.interned()), prelude.pin(self.cx, key.code));
        }
        let index = self.cx.keys.len();
        self.cx.keys.push(Value::default());
        let store = Typed::rust("key", Type::Unit, [key], self.cx, move |cx, [key]| {
            cx.keys[index] = key;
            Ok(Value::default())
        });
        prelude.run(store.code);
        (KeySource::Stored(index), Code::NOTHING)
    }

    /// A key that is known before the run.
    fn written_key(&self, key: &Typed) -> Option<ImmutableString> {
        key.as_constant(Type::Text).map(|symbol| self.cx.host.symbols.text(Symbol(symbol)).into())
    }

    /// The place under a key, which must be a string.
    pub fn entry(
        &mut self,
        map: Lvalue<'a>,
        shape: &Shape,
        key: Typed,
        position: Position,
        prelude: &mut Prelude,
    ) -> Subject<'a> {
        let written = self.written_key(&key);
        let name = written.as_ref().map(ImmutableString::as_str);
        let place = key.as_constant(Type::Text).zip(name.and_then(|name| shape.place(name)));
        let (ty, field) = (shape.get(name), place.map(|(symbol, place)| Step::Field(Symbol(symbol), place)));
        let (source, operand) = self.key(key, prelude);
        Subject::Lvalue(map.inside(
            ty,
            Selector::Key(source, written, field),
            operand,
            self.location(position),
        ))
    }

    /// The key is evaluated before the map is reached.
    pub fn map_method(
        &mut self,
        method: Method,
        map: Lvalue<'a>,
        key: Option<Typed>,
        position: Position,
    ) -> Typed {
        let Type::Map(shape) = map.ty else { unreachable!("the method was found by its receiver") };
        let written = key.as_ref().and_then(|key| self.written_key(key));
        let item = shape.get(written.as_ref().map(ImmutableString::as_str));
        if method.is_change() {
            self.note_write(&map, map.ty, position);
        }
        let no_key = Typed::word(self.cx.host.names.none);
        let (key, ty) = (key.unwrap_or(no_key), method.result(Type::Built, item));
        map.address.rust("map_method", ty, [key], self.cx, move |address, cx, [key]| {
            let key = key.text(&cx.host.symbols).clone();
            match method {
                Method::Remove => {
                    address.update(cx, |map| map.entries_mut().remove(&key).unwrap_or_default())
                }
                Method::Clear => {
                    address.update(cx, |map| *map = Value::Map(Rc::default())).map(<()>::into_value)
                }
                _ => address.inspect(cx, |map| {
                    method.read(
                        map.entries().iter(),
                        || map.entries().get(&key),
                        |key| Value::Built(key.clone()),
                    )
                }),
            }
        })
    }
}
