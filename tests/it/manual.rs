//! The manual's examples are sound, and the README's and the tutorial's print what those pages show.

use std::fs;
use std::path::Path;

use crate::common::{Project, files_in, repository};

/// Each fenced block, as the words after its opening fence and its text.
fn blocks(page: &str) -> Vec<(Vec<String>, String)> {
    let page = fs::read_to_string(repository(page)).unwrap();
    let fenced = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    fenced
        .map(|(info, text)| (info.split_whitespace().map(String::from).collect(), text.to_owned()))
        .collect()
}

/// Runs each `$ simdsl` line, whose output must hold the lines below it in order. Returns how many ran.
fn follow(page: &str) -> usize {
    let (project, mut commands) = (Project::new(), 0);
    for (info, text) in blocks(page) {
        if let [_, file] = &info[..] {
            project.write(file, &text);
        }
        let text = format!("\n{text}").replace("\ncargo run --release -- ", "\n$ simdsl ");
        for session in text.split("\n$ simdsl ").skip(1) {
            let (command, shown) = session.split_once('\n').unwrap_or((session, ""));
            let words = command.split_whitespace().take_while(|word| *word != "#");
            let args: Vec<_> = words
                .map(|word| {
                    if word.starts_with("scripts/") || word.starts_with("traces/") {
                        repository(word)
                    } else {
                        word.into()
                    }
                })
                .collect();
            let output = project.run(&args.iter().map(String::as_str).collect::<Vec<_>>()).success();
            let mut printed = output.lines();
            for line in shown.lines().filter(|line| info[0] == "console" && *line != "...") {
                assert!(
                    printed.any(|printed| printed == line),
                    "`simdsl {command}` lacks `{line}`:\n{output}"
                );
            }
            commands += 1;
        }
    }
    commands
}

#[test]
fn the_tutorial_works_as_written() {
    assert_eq!(follow("docs/tutorial.md"), 8);
}

#[test]
fn the_page_on_searching_works_as_written() {
    assert_eq!(follow("docs/search.md"), 2);
}

#[test]
fn the_page_on_importing_works_as_written() {
    assert_eq!(follow("docs/your_boinc_project.md"), 5);
}

#[test]
fn the_readme_works_as_written() {
    assert_eq!(follow("README.md"), 2);
}

#[test]
fn every_whole_scenario_and_script_of_the_manual_passes_the_check() {
    let (project, mut checked) = (Project::new().file("lib/rates.rhai", ""), 0);
    for page in files_in(Path::new(&repository("docs")), "md") {
        let page = page.strip_prefix(repository("")).unwrap().to_str().unwrap();
        for (info, text) in blocks(page) {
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
