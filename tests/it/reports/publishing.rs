//! A stored folder tells nothing of its author's home.

use std::fs::File;
use std::io::read_to_string;

use flate2::read::GzDecoder;

use super::lab;
use crate::common::{assert_contains, files_in};

#[test]
fn no_stored_file_has_the_path_of_a_home() {
    let project = lab(
        r#"variants: { "sound": { "scheduler": { "own.rhai": {} } }, "broken": { "scheduler": { "own.rhai": { "at": 0.0 } } } }"#,
    );
    project.write("alice/study/scenario.ron", project.read("scenario.ron").replace("1 GFLOPS", "2 GFLOPS"));
    project.write("alice/study/lib.rhai", "fn fail() { throw \"no\"; }");
    project.write(
        "alice/study/own.rhai",
        r#"import "lib.rhai" as lib; const AT = param("at", 1e9); fn on_done(workunit) { if now() > AT { lib::fail(); } }"#,
    );
    project.write("elsewhere/empty", "");
    let scenario = project.path("alice/study/scenario.ron").display().to_string();
    let run = |args: &[&str]| {
        let mut command = project.command(args);
        let output = command
            .env("HOME", project.path("alice"))
            .current_dir(project.path("elsewhere"))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2));
        String::from_utf8(output.stderr).unwrap()
    };
    for folder in ["../alice/runs", "../public"] {
        run(&[&scenario, "--out", folder]);
        let files = files_in(&project.path("elsewhere").join(folder), "gz");
        assert_eq!(files.len(), 3);
        for file in files {
            let text = read_to_string(GzDecoder::new(File::open(&file).unwrap())).unwrap();
            assert!(
                !text.contains("alice") && !text.contains(&*project.path("").to_string_lossy()),
                "{text}"
            );
        }
    }

    let lost = "no charts over time";
    assert!(!run(&["merge", "../alice/runs", "--report", "page.html"]).contains(lost));
    assert_contains(&run(&["merge", "../public", "--report", "page.html"]), lost);
    assert!(!run(&["merge", "../public", "--report", "page.html", "--scenario", &scenario]).contains(lost));
}

#[test]
fn a_folder_takes_another_title_and_show() {
    let project = lab("replications: 2");
    project.run(&["scenario.ron", "--out", "runs"]).success();
    project.write(
        "scenario.ron",
        project.read("scenario.ron").replace("replications: 2", r#"replications: 2, title: "Final""#),
    );
    let text = project.run(&["scenario.ron", "--out", "runs", "--set", "show=waste"]).success();
    assert!(text.starts_with("Final\n"));
    assert_eq!(project.run(&["merge", "runs"]).success(), text);
}
