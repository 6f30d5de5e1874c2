//! What the reports and the everyday commands say.

mod comparing;
mod rows;
