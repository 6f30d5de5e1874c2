//! The code keeps to the layers that ARCHITECTURE.md lists, and that page names only files that exist.

use std::fs;
use std::path::Path;

use crate::common::{files_in, repository};

/// What a layer's code may not name, outside its tests.
const UNKNOWN_TO: [(&str, &[&str]); 6] = [
    ("kernel", &["rhai::", "fs::", "Instant"]),
    ("model", &["rhai::", "fs::", "Instant"]),
    ("forecast", &["rhai::", "fs::", "World"]),
    ("script", &["ron::"]),
    ("import", &["fs::", "World"]),
    ("report", &["clap::"]),
];

fn page() -> String {
    fs::read_to_string(repository("ARCHITECTURE.md")).unwrap()
}

/// The names in the first column of the table under a heading, from the top.
fn layers(heading: &str) -> Vec<String> {
    let page = page();
    let section = page.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let cells =
        section.lines().filter(|line| line.starts_with("| `")).filter_map(|line| line.split(" |").next());
    let names = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2));
    names.map(|name| name.trim_end_matches(".rs").trim_end_matches('/').to_owned()).collect()
}

/// Checks that each part of a folder uses only itself and those above it, by paths that begin with `prefix`.
fn check_order(folder: &str, prefix: &str, layers: &[String]) {
    let (root, mut uses) = (repository(folder), 0);
    for file in files_in(Path::new(&root), "rs") {
        let path = file.strip_prefix(&root).unwrap();
        let own = path.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        let is_inner_test = folder != "src" && path.iter().any(|part| part == "tests");
        if ["lib", "main", "mod", "internals"].contains(&own) || is_inner_test {
            continue;
        }
        let place = layers.iter().position(|layer| layer == own);
        let allowed = &layers[..=place.unwrap_or_else(|| panic!("ARCHITECTURE.md lacks `{own}`"))];
        for path in fs::read_to_string(&file).unwrap().split(prefix).skip(1) {
            // Of `crate::{a, b::c}`, `a` and `b`.
            let list = path.strip_prefix('{').and_then(|list| list.split('}').next());
            for item in list.map_or(vec![path], |list| list.split(',').map(str::trim).collect()) {
                let used = item.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
                assert!(allowed.iter().any(|layer| layer == used), "{file:?} uses `{used}`");
                uses += 1;
            }
        }
    }
    assert!(uses > 100);
}

#[test]
fn each_layer_uses_only_those_above_it() {
    check_order("src", "crate::", &layers("Layers"));
}

#[test]
fn each_part_of_the_script_layer_uses_only_those_above_it() {
    check_order("src/script", "crate::script::", &layers("Scripts"));
}

#[test]
fn no_layer_knows_what_it_must_not() {
    for (layer, names) in UNKNOWN_TO {
        for file in files_in(Path::new(&repository(&format!("src/{layer}"))), "rs") {
            let text = fs::read_to_string(&file).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            for name in names {
                assert!(!code.contains(name), "{file:?} knows of `{name}`");
            }
        }
    }
}

#[test]
fn the_page_names_only_files_that_exist() {
    let page = page();
    let files: Vec<_> =
        ["src", "tests"].iter().flat_map(|it| files_in(Path::new(&repository(it)), "rs")).collect();
    for name in page.split('`').skip(1).step_by(2).filter(|name| name.ends_with(".rs")) {
        assert!(files.iter().any(|file| file.ends_with(name)), "there is no `{name}`");
    }
}
