//! Compiles the IR to machine code, with Cranelift.
//!
//! Machine code holds nothing that belongs to one run. It finds its settings, closures and slots through a table of
//! *bindings*, so runs whose IR differs only in those share it.

mod cache;
mod emit;
mod link;
#[allow(unsafe_code)]
mod machine;
mod memory;
mod pins;
mod scalars;

pub use self::machine::Compiled;

#[cfg(test)]
mod tests;
