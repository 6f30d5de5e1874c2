//! The manual's examples are sound, and its commands run and print what its pages show.
//!
//! Each page is followed from top to bottom in a folder of its own, which has the repository's `scripts` and `traces`.
//!
//! | Fenced block | What is done with it |
//! |---|---|
//! | With a file name after its language | Written to that file |
//! | `ron`, a whole scenario with no file name | Written to `scenario.ron` |
//! | `sh` | Each line that calls `simdsl` is run by bash |
//! | `text` | The same for each line that starts with `$ ` |
//! | `console` | As `text`, and the command must print the lines below it in order. `...` stands for any others |
//!
//! A command must succeed, unless the output that is shown for it is an error, which starts with `×`.
#![cfg(unix)]

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::common::{Project, files_in, repository};

/// How the commands that cannot be run here begin. Other tests cover them.
const RUN_ELSEWHERE: [&str; 3] = [
    // It needs a cluster: `slurm.rs`.
    "simdsl slurm scenario.ron ",
    // It needs a live database: `import/database.rs`.
    "simdsl import boinc ~/projects/my_project ",
    // It never ends: `reports/watching.rs`.
    "simdsl watch ",
];

/// Each fenced block, as the words after its opening fence and its text.
fn blocks(page: &str) -> Vec<(Vec<String>, String)> {
    let page = fs::read_to_string(repository(page)).unwrap();
    let fenced = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    fenced
        .map(|(info, text)| (info.split_whitespace().map(String::from).collect(), text.to_owned()))
        .collect()
}

/// The paths of the README and of every page under `docs`, from the repository's root.
fn pages() -> Vec<String> {
    let mut pages = vec!["README.md".to_owned()];
    for page in files_in(Path::new(&repository("docs")), "md") {
        pages.push(page.strip_prefix(repository("")).unwrap().to_str().unwrap().to_owned());
    }
    pages
}

/// A block's calls of `simdsl`, each with the lines of output that are shown for it.
fn commands(language: &str, text: &str) -> Vec<(String, Vec<String>)> {
    let text = text.replace("\\\n", "").replace("cargo run --release -- ", "simdsl ");
    let mut found: Vec<(String, Vec<String>)> = Vec::new();
    for line in text.lines() {
        if let Some(command) = line.strip_prefix("$ ") {
            found.push((command.to_owned(), Vec::new()));
        } else if language == "sh" || (language != "toml" && line.starts_with("simdsl ")) {
            found.push((line.to_owned(), Vec::new()));
        } else if let Some((_, shown)) = found.last_mut() {
            shown.push(line.to_owned());
        }
    }
    found.retain(|(command, _)| command.contains("simdsl "));
    found
}

/// Runs a line in bash, and gives its exit status and its standard error followed by its standard output.
fn shell(project: &Project, line: &str) -> (Option<i32>, String) {
    let programs = Path::new(env!("CARGO_BIN_EXE_simdsl")).parent().unwrap();
    let output = Command::new("bash")
        .args(["-e", "-o", "pipefail", "-c", line])
        .current_dir(project.path(""))
        .env("PATH", format!("{}:{}", programs.display(), env::var("PATH").unwrap()))
        .env_remove("CLICOLOR_FORCE")
        .output()
        .unwrap();
    (output.status.code(), String::from_utf8([output.stderr, output.stdout].concat()).unwrap())
}

/// Writes a page's files and runs its commands. Returns the commands, with those that are run elsewhere.
fn follow(page: &str) -> Vec<String> {
    let (project, mut met) = (Project::new(), Vec::new());
    for folder in ["scripts", "traces"] {
        symlink(repository(folder), project.path(folder)).unwrap();
    }
    for (info, text) in blocks(page) {
        let language = info.first().map_or("", String::as_str);
        if let Some(file) = info.get(1) {
            project.write(file, &text);
            continue;
        }
        if language == "ron" && text.starts_with("Scenario(") {
            project.write("scenario.ron", &text);
        }
        for (command, shown) in commands(language, &text) {
            met.push(command.clone());
            if RUN_ELSEWHERE.iter().any(|start| command.starts_with(start)) {
                continue;
            }
            let (status, output) = shell(&project, &command);
            let is_refused = shown.first().is_some_and(|line| line.starts_with("  ×"));
            assert_eq!(status, Some(if is_refused { 2 } else { 0 }), "in {page}, `{command}`:\n{output}");
            let mut printed = output.lines();
            for line in shown.iter().filter(|line| language == "console" && line.as_str() != "...") {
                let is_printed = printed.any(|printed| printed.trim_end() == line.as_str());
                assert!(is_printed, "in {page}, `{command}` lacks `{line}`:\n{output}");
            }
        }
    }
    met
}

#[test]
fn every_command_of_the_manual_works_as_written() {
    let met: Vec<String> = pages().iter().flat_map(|page| follow(page)).collect();
    assert!(met.len() >= 50, "only {}", met.len());
    for start in RUN_ELSEWHERE {
        assert!(met.iter().any(|command| command.starts_with(start)), "no page has `{start}`");
    }
}

#[test]
fn the_readme_keeps_its_two_commands() {
    let (_, first) = blocks("README.md").remove(0);
    assert!(first.starts_with("cargo run --release -- scripts/quickstart/scenario.ron"), "{first}");
    assert!(first.contains("\ncargo test"), "{first}");
}

#[test]
fn every_whole_scenario_and_script_of_the_manual_passes_the_check() {
    let (project, mut checked) = (Project::new().file("lib/rates.rhai", ""), 0);
    for page in pages() {
        for (info, text) in blocks(&page) {
            let file = match &info[..] {
                [kind] if kind == "ron" && text.starts_with("Scenario(") => "example.ron",
                [kind] if kind == "rhai" && text.contains("fn ") => "example.rhai",
                _ => continue,
            };
            project.write(file, text.replace("\"traces/", &format!("\"{}", repository("traces/"))));
            let output = project.run(&["check", file]);
            assert_eq!(output.status, 0, "in {page}: {}", output.stderr);
            checked += 1;
        }
    }
    assert!(checked >= 12, "only {checked}");
}

#[test]
fn every_link_between_pages_leads_to_a_file() {
    let folders = ["docs", "scripts", "traces"].map(|folder| files_in(Path::new(&repository(folder)), "md"));
    let top = ["README.md", "CHANGELOG.md", "ARCHITECTURE.md"].map(|page| repository(page).into());
    for page in folders.into_iter().flatten().chain(top) {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        for target in prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            let is_found = target.contains("://") || page.parent().unwrap().join(target).exists();
            assert!(is_found, "{page:?} links to `{target}`");
        }
    }
}
