//! The commands of the README and the tutorial run, and print what those pages show.

use std::fs;

use crate::common::{Project, repository};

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
                .map(|word| if word.starts_with("scripts/") { repository(word) } else { word.into() })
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
    assert_eq!(follow("docs/tutorial.md"), 7);
}

#[test]
fn the_readme_works_as_written() {
    assert_eq!(follow("README.md"), 2);
}
