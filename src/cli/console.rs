//! Standard output and standard error, neither of which may panic when closed.

use std::io::{self, BufWriter, IsTerminal, Write};

use crate::diagnostic::{Problem, Problems};

/// Writes results. A reader that leaves early, as `head` does, is no error.
pub fn write(contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Problem> {
    let mut out = BufWriter::new(io::stdout().lock());
    match contents(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Problem::new(format!(
            "cannot write to standard output: {}",
            error.to_string().to_lowercase()
        ))),
        _ => Ok(()),
    }
}

pub fn print(text: &str) -> Result<(), Problem> {
    write(|out| out.write_all(text.as_bytes()))
}

pub fn report(problems: &Problems) {
    let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|set| set.is_empty());
    note(&problems.render(colour));
}

pub fn note(text: &str) {
    // If standard error is gone there is nobody left to tell.
    let _ = io::stderr().write_all(text.as_bytes());
}

pub fn warn(sentences: &[String]) {
    report(&sentences.iter().map(Problem::warning).collect());
}
