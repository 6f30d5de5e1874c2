//! The paper's thresholds, on the reading that an answer which awaits its quorum is not yet held against a worker.
//!
//! Availability is answers over all tasks sent, as in the paper. Reliability is valid answers over those that
//! have been judged. The stdlib's `threshold` with `exact` divides by all answers.

const AVAILABILITY = param("availability", 0.0);
const RELIABILITY = param("reliability", 0.0);

fn admit(worker) {
    worker.returned >= AVAILABILITY * worker.sent && worker.valid >= RELIABILITY * (worker.valid + worker.invalid)
}
