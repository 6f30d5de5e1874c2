//! Ctrl-C, and the signal with which a batch system ends a job.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::diagnostic::Problem;

#[cfg(unix)]
static RECEIVED: std::sync::OnceLock<i32> = std::sync::OnceLock::new();

/// From now on a signal raises `stop`, and only a second one ends the program at once.
#[cfg(unix)]
pub fn watch(stop: Arc<AtomicBool>) -> Result<(), Problem> {
    use std::sync::atomic::Ordering;
    use std::time::{Duration, Instant};

    use signal_hook::consts::{SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;

    /// `timeout` and its like send one request twice, to the process and to its group.
    const ECHO: Duration = Duration::from_secs(1);
    let failed = |error| Problem::new(format!("cannot watch for Ctrl-C: {error}"));
    let mut signals = Signals::new([SIGINT, SIGTERM]).map_err(failed)?;
    let watcher = move || {
        let mut first = None;
        for signal in &mut signals {
            RECEIVED.get_or_init(|| signal);
            stop.store(true, Ordering::Release);
            if first.get_or_insert_with(Instant::now).elapsed() > ECHO {
                pass_on();
            }
        }
    };
    std::thread::Builder::new().spawn(watcher).map(drop).map_err(failed)
}

#[cfg(not(unix))]
pub fn watch(_stop: Arc<AtomicBool>) -> Result<(), Problem> {
    Ok(())
}

/// Ends the program by the signal that it got, if any. A mere exit status would not stop a shell's loop.
pub fn pass_on() {
    #[cfg(unix)]
    if let Some(&signal) = RECEIVED.get() {
        // It fails only for an unknown signal.
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
}
