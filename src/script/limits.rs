//! The limits on what one script may use.

/// The operations that one call of a hook, or one top level, may take unless the scenario sets `budget`.
pub const DEFAULT_BUDGET: u64 = 1_000_000;
/// The most elements in one value: enough for a list of all workers.
pub const MAX_LIST_LENGTH: usize = 20_000_000;
/// Lowered code measures a growing value once it has added so many elements.
pub const GROWTH_BETWEEN_MEASURES: usize = MAX_LIST_LENGTH / 8;
pub const MAX_TEXT_BYTES: usize = 16_000_000;
pub const MAX_CALL_DEPTH: usize = 64;
pub const MAX_NESTING: usize = 64;
/// The stack for a thread that runs scripts. The deepest calls allowed overflow the usual 2 MB.
pub const STACK_BYTES: usize = 64 << 20;
