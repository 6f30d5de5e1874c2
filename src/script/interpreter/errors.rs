//! Turns Rhai's errors into problems. Lowered code raises the same errors, so both kinds of code report
//! alike.

use rhai::{EvalAltResult, ParseError, ParseErrorType};

use super::depth;
use crate::diagnostic::{Problem, Span};
use crate::script::limits::{MAX_CALL_DEPTH, MAX_LIST_LENGTH, MAX_NESTING, MAX_TEXT_BYTES};
use crate::script::source::file::ScriptFile;
use crate::script::values::fault::Fault;

/// The problem for an error, at the innermost position that it names. Its outermost position is in the file
/// with index `file`.
pub fn problem(files: &[ScriptFile], mut file: usize, mut error: EvalAltResult, budget: u64) -> Problem {
    let mut span: Option<Span> = None;
    loop {
        span = files[file].span(error.take_position()).or(span);
        let EvalAltResult::ErrorInFunctionCall(_, source, inner, _) = error else { break };
        // The loader sets the source name of each syntax tree to the index of its file.
        file = source.parse().unwrap_or(file);
        error = *inner;
    }
    span.into_iter().fold(describe(error, budget), Problem::or_at)
}

fn describe(error: EvalAltResult, budget: u64) -> Problem {
    use EvalAltResult as Error;
    match error {
        Error::ErrorRuntime(thrown, _) => match thrown.try_cast_result::<Fault>() {
            Ok(fault) => fault,
            Err(thrown) if thrown.is_unit() => Problem::new("the script threw an error"),
            Err(thrown) => Problem::new(thrown.to_string()).label("thrown here"),
        },
        Error::ErrorTerminated(reason, _) if reason.is_unit() => {
            Problem::new(format!("the script ran past its budget of {budget} operations"))
                .hint("look for a loop that never ends, or raise `budget` in the scenario")
        }
        Error::ErrorTerminated(seconds, _) => {
            Problem::new(format!("the script ran past its budget of {seconds} seconds of CPU time"))
                .hint("look for a loop that never ends, or raise `budget` in the scenario")
                .hint("`simdsl check` says if the hook is interpreted, which is far slower")
        }
        Error::ErrorStackOverflow(_) => {
            Problem::new(format!("calls are nested over the limit of {MAX_CALL_DEPTH}"))
                .hint("look for a recursion that never ends")
        }
        Error::ErrorDataTooLarge(what, _) if what == depth::DEPTH => {
            Problem::new(format!("a value is nested over the limit of {MAX_NESTING}"))
                .hint("look for a list, map or closure that is put into a new one again and again")
        }
        Error::ErrorDataRace(..) => Problem::new(
            "a closure that is kept in a variable cannot use the variable that a chain starts with",
        )
        .hint("write the closure into the chain, as in `list.filter(|x| x > list[0])`"),
        Error::ErrorDotExpr(ref message, _) if let Some((name, owner)) = missing_getter(message) => {
            Problem::new(format!("`{}` has no property `{name}`", our_name(owner)))
        }
        Error::ErrorIndexingType(types, _) => Problem::new(format!(
            "`{}` cannot be indexed",
            our_name(types.split(" [").next().unwrap_or_default())
        )),
        Error::ErrorMismatchDataType(wanted, found, _) if !wanted.is_empty() && !found.is_empty() => {
            Problem::new(format!("expected `{}`, but found `{}`", our_name(&wanted), our_name(&found)))
        }
        Error::ErrorDataTooLarge(..) => Problem::new("a value is too large")
            .hint(format!("the limits are {MAX_LIST_LENGTH} elements and {MAX_TEXT_BYTES} bytes of text")),
        Error::ErrorVariableNotFound(name, _) => Problem::new(format!("unknown variable `{name}`"))
            .hint("a function sees its own variables and the top level's `const`s"),
        Error::ErrorPropertyNotFound(name, _) => Problem::new(format!("the map has no property `{name}`"))
            .hint(format!("test for it with `{name:?} in map`")),
        Error::ErrorFunctionNotFound(call, _) => {
            Problem::new(format!("no function fits `{}`", our_types(&call)))
        }
        other => Problem::new(uncapitalised(&other.to_string())),
    }
}

/// The property and the type that Rhai's message names.
fn missing_getter(message: &str) -> Option<(&str, &str)> {
    let quoted = message.strip_prefix("Unknown property '")?.strip_suffix('\'')?;
    quoted.split_once("' - a getter is not registered for type '")
}

/// A type from Rhai, as the reference names it.
fn our_name(ty: &str) -> String {
    match ty {
        "i64" => "int".to_owned(),
        "f64" => "float".to_owned(),
        path => path
            .rsplit("::")
            .next()
            .unwrap_or(path)
            .trim_end_matches('>')
            .trim_end_matches("Ref")
            .to_lowercase(),
    }
}

pub fn syntax(error: &ParseError) -> Problem {
    match error.err_type() {
        ParseErrorType::ExprTooDeep => {
            Problem::new(format!("the script is nested over the limit of {MAX_NESTING}"))
                .hint("give a part of the expression a name, or move it into a function")
        }
        other => Problem::new(format!("syntax error: {}", uncapitalised(&other.to_string()))),
    }
}

/// A signature from Rhai, with its types as the reference names them.
fn our_types(call: &str) -> String {
    let Some((name, types)) = call.split_once(" (") else { return call.to_owned() };
    let types = types.replace("&str | ImmutableString | String", "string");
    format!("{name}({}", types.replace("i64", "int").replace("f64", "float"))
}

fn uncapitalised(message: &str) -> String {
    let mut letters = message.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}
