//! `simdsl watch`.

use std::fs::File;
use std::process::Child;

use super::lab;
use crate::common::{Project, assert_contains, wait_until};

struct Watching {
    project: Project,
    process: Child,
    /// How much of its output has been looked at.
    seen: usize,
}

impl Watching {
    fn start(project: Project) -> Watching {
        let log = File::create(project.path("log")).unwrap();
        let mut command = project.command(&["watch", "scenario.ron", "--report", "page.html"]);
        let process = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        Watching { project, process, seen: 0 }
    }

    /// What it prints up to and including `end`.
    fn until(&mut self, end: &str) -> String {
        wait_until(|| self.project.read("log")[self.seen..].contains(end));
        let new = self.project.read("log").split_off(self.seen);
        let length = new.find(end).unwrap() + end.len();
        self.seen += length;
        new[..length].to_owned()
    }

    fn after_saving(&mut self, name: &str, text: &str) -> String {
        self.project.write(name, text);
        self.until(IDLE)
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

const IDLE: &str = "Watching for changes";
const SCRIPT: &str = r#"import "lib/most.rhai" as lib; fn admit(worker) { worker.id < lib::MOST }"#;

#[test]
fn it_follows_every_input_through_errors_and_shows_what_moved() {
    let project = lab(r#"scheduler: { "own.rhai": {} }"#);
    let scenario = project.read("scenario.ron").replace("count: 1", "count: 4");
    let mut watching = Watching::start(project.file("scenario.ron", &scenario));
    assert_contains(&watching.until(IDLE), "own.rhai");
    assert_contains(&watching.after_saving("own.rhai", SCRIPT), "most.rhai");
    assert_contains(&watching.after_saving("lib/most.rhai", "export const MOST = 1;"), "Makespan");

    assert_contains(&watching.after_saving("lib/most.rhai", "export const MOST = ;"), "×");
    let moved = watching.after_saving("lib/most.rhai", "export const MOST = 2; ");
    assert_contains(&moved, "lib/most.rhai changed");
    assert_contains(&moved.split_whitespace().collect::<Vec<_>>().join(" "), "makespan 4.00 h 2.00 h -50.0%");
    assert_contains(
        &watching.after_saving("scenario.ron", &format!("// Saved again\n{scenario}")),
        "Nothing moved",
    );
    assert_contains(&watching.project.read("page.html"), "// Saved again");

    let swept = |values: &str| {
        scenario.replace("scheduler:", &format!(r#"sweep: {{ "workers.lab.count": {values} }}, scheduler:"#))
    };
    watching.after_saving("scenario.ron", &swept("[2, 3]"));
    assert_contains(
        &watching.after_saving("scenario.ron", &swept("[3, 4, 5]")),
        "2 new cells and 1 that went",
    );
}

#[test]
fn a_save_cancels_a_run_that_would_take_for_ever() {
    let project = lab(r#"duration: "1000w", scheduler: { "own.rhai": {} }"#);
    let endless = r#"fn on_start() { print("started"); set_timer("tick", 0.001); } fn on_timer(name) { set_timer(name, 0.001); }"#;
    let mut watching = Watching::start(project.file("own.rhai", endless));
    watching.until("started");
    let printed = watching.after_saving("own.rhai", "");
    assert_eq!(printed.matches("Tasks sent").count(), 1);
}
