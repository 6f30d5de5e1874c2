use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;
use wait4::Wait4;

/// What a command took, in seconds and megabytes.
#[derive(Clone, Copy)]
pub struct Cost {
    pub cpu: f64,
    pub wall: f64,
    pub memory: f64,
}

pub enum Target {
    AtMost(f64),
    AtLeast(f64),
    None,
}

/// A scratch folder with `floor.rs` built in it.
pub struct Bench(TempDir);

impl Bench {
    pub fn new() -> Bench {
        let bench = Bench(TempDir::new().unwrap());
        let source = shared("reference/floor.rs");
        cost(Command::new("rustc").args(["--edition", "2021", "-O", "-o", &bench.path("floor"), &source]));
        bench
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    /// Writes a scratch file, and returns its path.
    pub fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn floor(&self, args: &[&str]) -> Command {
        command(&self.path("floor"), args)
    }
}

pub fn shared(path: &str) -> String {
    let folder = env::var("SIMDSL_SHARED").unwrap_or_else(|_| "../shared".to_owned());
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).join(path);
    assert!(path.exists(), "`{}` is missing; set SIMDSL_SHARED to the folder that holds it", path.display());
    path.display().to_string()
}

pub fn command(program: &str, args: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(args).current_dir(env!("CARGO_MANIFEST_DIR"));
    command
}

pub fn simdsl(args: &[&str]) -> Command {
    command(env!("CARGO_BIN_EXE_simdsl"), args)
}

/// Runs a scenario for its JSON.
pub fn report(mut command: Command) -> Value {
    serde_json::from_slice(&command.args(["--format", "json"]).output().unwrap().stdout).unwrap()
}

/// A figure of the JSON output, by its dotted name.
pub fn metric(metrics: &Value, name: &str) -> f64 {
    name.split('.').fold(metrics, |value, key| &value[key]).as_f64().unwrap_or(f64::NAN)
}

pub fn tasks_sent(scenario: &str) -> f64 {
    report(simdsl(&[scenario]))["cells"][0]["metrics"]["tasks"]["sent"].as_f64().unwrap()
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

/// Runs the commands in turn for some rounds, so that all meet the same machine. Gives the least
/// times, since noise only adds, and the most memory.
pub fn side_by_side<const N: usize>(rounds: usize, mut commands: [Command; N]) -> [Cost; N] {
    let mut best = [Cost { cpu: f64::INFINITY, wall: f64::INFINITY, memory: 0.0 }; N];
    for _ in 0..rounds {
        for (best, command) in best.iter_mut().zip(&mut commands) {
            let Cost { cpu, wall, memory } = cost(command);
            *best =
                Cost { cpu: best.cpu.min(cpu), wall: best.wall.min(wall), memory: best.memory.max(memory) };
        }
    }
    best
}

fn cost(command: &mut Command) -> Cost {
    let start = Instant::now();
    let ended = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap().wait4().unwrap();
    assert!(ended.status.success(), "{command:?} failed");
    let usage = ended.rusage;
    Cost {
        cpu: (usage.utime + usage.stime).as_secs_f64(),
        wall: start.elapsed().as_secs_f64(),
        memory: usage.maxrss as f64 / 1e6,
    }
}

pub fn show(what: &str, value: f64, unit: &str, target: Target) {
    let judged = |sign, bound, met| format!("target {sign} {bound}: {}", if met { "met" } else { "MISSED" });
    let verdict = match target {
        Target::AtMost(bound) => judged('≤', bound, value <= bound),
        Target::AtLeast(bound) => judged('≥', bound, value >= bound),
        Target::None => String::new(),
    };
    println!("{}", format!("  {what:<52}{value:>10.3} {unit:<12}{verdict}").trim_end());
}
