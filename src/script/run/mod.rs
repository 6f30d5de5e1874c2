//! All the scripts of one run, as the policy that the model asks.

mod owners;
mod policy;
mod rehearsal;
mod reuse;
pub mod scripts;
mod selection;
