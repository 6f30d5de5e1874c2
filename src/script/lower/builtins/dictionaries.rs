//! Dictionaries: their entries, and their methods, which are those of maps.

use std::rc::Rc;

use rhai::Position;

use super::maps::Method;
use crate::script::code::Cx;
use crate::script::lower::address::Selector;
use crate::script::lower::lvalue::{Lvalue, Subject};
use crate::script::lower::pass::Pass;
use crate::script::lower::slot::Prelude;
use crate::script::lower::typed::Typed;
use crate::script::values::{Key, Native, Type, Value};

/// `dictionary()`.
pub fn empty(cx: &mut Cx) -> Typed {
    Typed::rust("dictionary", Type::EMPTY_DICTIONARY, [], cx, |_, []| Ok(Value::Dictionary(Rc::default())))
}

impl<'a> Pass<'a> {
    /// Reports a key whose type a dictionary never accepts.
    fn check_key(&mut self, ty: Type, position: Position) {
        if !matches!(ty, Type::Never | Type::Unknown) && Key::part_of(ty) == Type::Never {
            self.mistyped(position, Key::refusal());
        }
    }

    /// The place under a key. The interpreter reports a missing one at the `bracket`.
    pub fn dictionary_entry(
        &mut self,
        dictionary: Subject<'a>,
        key: Typed,
        position: Position,
        bracket: Position,
        prelude: &mut Prelude,
    ) -> Subject<'a> {
        self.check_key(key.ty, position);
        let dictionary = dictionary.into_lvalue(self.cx, prelude);
        let keys = if key.ty == Type::Unknown { key.ty } else { Key::part_of(key.ty) };
        let ((source, operand), items) = (self.key(key, prelude), dictionary.ty.parts()[1]);
        Subject::Lvalue(dictionary.inside(
            items,
            Selector::Entry(source, keys),
            operand,
            self.location(bracket),
        ))
    }

    /// The key is evaluated before the dictionary is reached.
    pub fn dictionary_method(
        &mut self,
        method: Method,
        dictionary: Lvalue<'a>,
        key: Option<Typed>,
        position: Position,
    ) -> Typed {
        let Type::Dictionary(&[keys, items]) = dictionary.ty else {
            unreachable!("the method was found by its receiver")
        };
        if method.is_change() {
            self.note_write(&dictionary, dictionary.ty, position);
        }
        let (address, location) = (dictionary.address, self.location(position));
        let (key, ty) = (key.unwrap_or(Typed::word(0_i64)), method.result(keys, items));
        address.rust("dictionary_method", ty, [key], self.cx, move |address, cx, [key]| {
            let key = match Key::of(&key) {
                Ok(key) => key,
                Err(fault) => {
                    return address.inspect(cx, |_| ()).and_then(|()| Err(cx.fault(location, fault)));
                }
            };
            match method {
                Method::Remove => {
                    address.update(cx, |it| it.dictionary_mut().remove(&key).unwrap_or_default())
                }
                Method::Clear => {
                    address.update(cx, |it| *it = Value::Dictionary(Rc::default())).map(<()>::into_value)
                }
                _ => address.inspect(cx, |it| {
                    method.read(it.dictionary().iter(), || it.dictionary().get(&key), |key| key.value())
                }),
            }
        })
    }
}
