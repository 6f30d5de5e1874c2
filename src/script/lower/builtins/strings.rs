//! Building strings: interpolation, `+` and `+=`.

use rhai::ImmutableString;

use super::rhai_calls;
use crate::script::code::{Cx, Failed, Location};
use crate::script::limits::MAX_TEXT_BYTES;
use crate::script::lower::address::Address;
use crate::script::lower::size::too_large;
use crate::script::lower::typed::Typed;
use crate::script::values::{Native, Type, Value};

/// A value as Rhai writes it into a string.
fn written(value: Value, location: Location, cx: &mut Cx) -> Result<ImmutableString, Failed> {
    let text = match value {
        Value::Word(Type::Int, word) => return Ok(word.cast_signed().to_string().into()),
        Value::Word(Type::Text, _) | Value::Built(_) => value,
        other => rhai_calls::call("to_string", &[other], Type::Built, location, cx)?,
    };
    Ok(text.text(&cx.host.symbols).clone())
}

/// The parts, written one after the other.
pub fn joined(parts: Vec<Typed>, location: Location, cx: &mut Cx) -> Typed {
    Typed::variadic("join", Type::Built, parts, cx, move |cx, parts| {
        let mut text = String::new();
        for part in parts {
            text += &written(part.take(cx), location, cx)?;
            if text.len() > MAX_TEXT_BYTES {
                return Err(too_large(cx));
            }
        }
        Ok(Value::Built(text.into()))
    })
}

/// `+=` on a string, which grows where it is.
pub fn appended(address: Address, part: Typed, location: Location, cx: &mut Cx) -> Typed {
    address.rust("append", Type::Unit, [part], cx, move |address, cx, [part]| {
        let part = written(part, location, cx)?;
        let whole = address.update(cx, std::mem::take)?;
        let mut text = whole.text(&cx.host.symbols).clone();
        drop(whole);
        let fits = text.len() + part.len() <= MAX_TEXT_BYTES;
        if fits {
            text += part.as_str();
        }
        address.grow(cx, part.len().div_ceil(size_of::<Value>()), |place| *place = Value::Built(text))?;
        if fits { Ok(Value::default()) } else { Err(too_large(cx)) }
    })
}

/// The type that a function of the table sees, since those take only interned strings.
pub fn interned_type(ty: Type) -> Type {
    if ty == Type::Built { Type::Text } else { ty }
}

pub fn interned(value: Typed, cx: &mut Cx) -> Typed {
    if value.ty != Type::Built {
        return value;
    }
    Typed::rust("intern", Type::Text, [value], cx, |cx, [value]| match value {
        Value::Built(text) => Ok(cx.host.symbols.intern(&text).into_value()),
        symbol => Ok(symbol),
    })
}
