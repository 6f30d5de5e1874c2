//! What `catalogue.txt` says of each stdlib script.

use std::sync::LazyLock;

use simdsl::internals::script::stdlib;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Promise {
    None,
    Helps,
    Busy,
}

pub struct Script {
    pub name: &'static str,
    pub owner: &'static str,
    pub promise: Promise,
    pub company: Vec<&'static str>,
    pub params: Vec<Param>,
}

pub struct Param {
    pub name: &'static str,
    /// Empty for the default.
    pub usual: &'static str,
    pub other: &'static str,
}

pub static CATALOGUE: LazyLock<Vec<Script>> = LazyLock::new(|| {
    let lines = include_str!("catalogue.txt").lines();
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(script).collect()
});

pub fn find(name: &str) -> Option<&'static Script> {
    CATALOGUE.iter().find(|script| script.name == name)
}

fn script(line: &'static str) -> Script {
    let fields: Vec<_> = line.split('|').map(str::trim).collect();
    let [name, owner, promise, company, params] = fields[..] else { panic!("`{line}` needs five fields") };
    let promise = match promise {
        "-" => Promise::None,
        "helps" => Promise::Helps,
        "busy" => Promise::Busy,
        _ => panic!("`{promise}` is no promise"),
    };
    let params = params.split_terminator(';').map(param).collect();
    Script { name, owner, promise, company: company.split_whitespace().collect(), params }
}

fn param(text: &'static str) -> Param {
    let (name, values) = text.split_once(':').unwrap();
    let (usual, other) = values.split_once('>').unwrap();
    Param { name: name.trim(), usual: usual.trim(), other: other.trim() }
}

#[test]
fn the_catalogue_has_every_script_and_parameter() {
    for found in stdlib::list().iter().filter(|script| !script.is_module()) {
        let listed = find(found.name).unwrap_or_else(|| panic!("catalogue.txt lacks `{}`", found.name));
        for name in found.text.split("param(\"").skip(1).filter_map(|rest| rest.split('"').next()) {
            let is_listed = listed.params.iter().any(|param| param.name == name);
            assert!(is_listed, "catalogue.txt lacks `{}.{name}`", found.name);
        }
    }
}
