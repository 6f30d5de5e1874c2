//! The clock, the event queue and random streams. Knows nothing of workers, files or scripts.

mod entry;
mod hints;
mod queue;
mod random;
mod time;

pub use hints::{prefetch, prefetch_ends, seldom};
pub use queue::{EventQueue, LOOK_AHEAD};
pub use random::{Seed, Stream};
pub use time::Time;
