//! The reference pages and the editors' definitions file, made from the table and the stdlib themselves.

use std::fmt::Write;

use indexmap::IndexSet;

use crate::script::api::SUBJECTS;
use crate::script::hooks::catalogue::HOOKS;
use crate::script::interpreter::engine;
use crate::script::source::stdlib;
use crate::script::table::{Form, Table};
use crate::script::values::Type;

fn api_page() -> String {
    let mut page = String::from(
        "# What scripts can call\n\n\
         <!-- Generated from src/script/api. Rewrite it with `UPDATE_DOCS=1 cargo test --lib reference`. -->\n\n\
         Times are seconds, sizes FLOP and speeds FLOPS. An integer is accepted wherever a float is wanted.\n\
         Entries marked † are closed to scheduler scripts and to `validate`, unless the scenario sets `oracle: true`.\n\
         [hooks.md](../hooks.md) lists the hooks, and [scripts.md](../scripts.md) covers `param`, `track`, imports,\n\
         dictionaries, and functions of any list such as `sum` and `sample`.\n",
    );
    for (title, declare) in SUBJECTS {
        let mut table = Table::default();
        declare(&mut table);
        write!(page, "\n## {title}\n\n| | |\n|---|---|\n").unwrap();
        for entry in table.entries() {
            writeln!(page, "| `{entry}`{} | {} |", if entry.is_truth { " †" } else { "" }, entry.doc)
                .unwrap();
        }
    }
    page
}

fn stdlib_page() -> String {
    let mut page = String::from(
        "# The script library\n\n\
         <!-- Generated from stdlib/. Rewrite it with `UPDATE_DOCS=1 cargo test --lib reference`. -->\n\n\
         Attach a script by its name, or print it with `simdsl stdlib NAME` to copy and change it. A script also\n\
         takes the parameters of those that it imports.\n",
    );
    for scripts in stdlib::list().chunk_by(|a, b| a.subject == b.subject) {
        write!(page, "\n## {}\n", scripts[0].subject).unwrap();
        for script in scripts {
            let lines = || script.text.lines();
            let about = lines()
                .map_while(|line| line.strip_prefix("//!"))
                .map(|line| line.strip_prefix(' ').unwrap_or(line));
            write!(page, "\n### `{}`\n\n{}\n\n", script.name, about.collect::<Vec<_>>().join("\n")).unwrap();
            let defined = |name: &&str| lines().any(|line| line.starts_with(&format!("fn {name}(")));
            let names: IndexSet<_> = HOOKS.iter().map(|hook| hook.name).collect();
            let hooks = names.into_iter().filter(defined).map(|name| format!("`{name}`"));
            let imports = lines()
                .filter_map(|line| Some(format!("`{}`", line.strip_prefix("import \"")?.split('"').next()?)));
            let params = lines().filter_map(|line| line.split_once("param(\"")?.1.split_once("\", "));
            let params = params.map(|(name, rest)| format!("`{name} = {}`", argument(rest)));
            let facts: [(_, Vec<_>); 3] =
                [("Hooks", hooks.collect()), ("Defaults", params.collect()), ("Imports", imports.collect())];
            for (title, items) in facts.iter().filter(|(_, items)| !items.is_empty()) {
                writeln!(page, "- {title}: {}", items.join(", ")).unwrap();
            }
        }
    }
    page
}

/// The text before the bracket that closes a call.
fn argument(rest: &str) -> &str {
    let mut depth = 0;
    let end = rest.find(|next| {
        depth += i32::from(next == '(') - i32::from(next == ')');
        depth < 0
    });
    &rest[..end.unwrap_or(rest.len())]
}

fn definitions() -> String {
    let mut file = String::from(
        "// What simdsl's scripts can call, for editors that use the Rhai language server.\n\
         // Generated from src/script/api. Rewrite it with `UPDATE_DOCS=1 cargo test --lib reference`.\n\n\
         module static;\n\n\
         /// The run as a whole.\nconst run: Run;\n\n\
         /// At the top level, the scenario's value for a parameter, or else the default.\n\
         fn param(name: String, fallback: ?) -> ?;\n\n\
         /// At the top level, gives a value to a parameter of the files that are imported after this one.\n\
         fn fix_param(name: String, value: ?) -> ();\n\n\
         /// At the top level, adds a property to the run, or to each worker, record, workunit, chain or batch.\n\
         fn track(owner: String, name: String, initial: ?) -> ();\n\n\
         /// An empty map whose keys are integers, workers, tasks, workunits or batches.\nfn dictionary() -> Dictionary;\n\n\
         /// The sum of its numbers.\nfn sum(list: Array) -> ?;\n\n\
         /// Its least element.\nfn min(list: Array) -> ?;\n\n\
         /// Its greatest element.\nfn max(list: Array) -> ?;\n\n\
         /// One of its elements, at random.\nfn sample(list: Array) -> ?;\n\n\
         /// So many of its elements in a random order, none twice.\nfn sample(list: Array, count: int) -> Array;\n\n\
         /// Puts it in a random order, and returns it too.\nfn shuffle(list: Array) -> Array;\n",
    );
    fn name(ty: &Type) -> String {
        match ty {
            Type::Unit | Type::Bool | Type::Int | Type::Float => ty.to_string(),
            Type::Text => "String".to_owned(),
            Type::List(_) => "Array".to_owned(),
            Type::Unknown => "?".to_owned(),
            handle => format!("{handle:?}"),
        }
    }
    for entry in engine::table().entries() {
        let form = match entry.form {
            Form::Get => "get ",
            Form::Set => "set ",
            Form::Call => "",
        };
        let receiver = entry.params.iter().take(usize::from(entry.has_receiver)).map(Type::to_string);
        let names = receiver.chain(entry.param_names.iter().chain(&["value"]).map(|name| name.to_string()));
        let params: Vec<_> =
            names.zip(&entry.params).map(|(param, ty)| format!("{param}: {}", name(ty))).collect();
        write!(
            file,
            "\n/// {}\nfn {form}{}({}) -> {};\n",
            entry.doc,
            entry.name,
            params.join(", "),
            name(&entry.returns)
        )
        .unwrap();
    }
    file
}

#[test]
fn the_generated_files_are_up_to_date() {
    for (name, text) in [
        ("reference/api.md", api_page()),
        ("reference/stdlib.md", stdlib_page()),
        ("simdsl.d.rhai", definitions()),
    ] {
        let path = format!("{}/docs/{name}", env!("CARGO_MANIFEST_DIR"));
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(&path, &text).unwrap();
        }
        let stored = std::fs::read_to_string(path).unwrap();
        assert!(
            stored.lines().eq(text.lines()),
            "docs/{name} is stale; its first comment says how to rewrite it"
        );
    }
}
