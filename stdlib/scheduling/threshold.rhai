//! Sends work only to workers whose availability and reliability both reach a threshold.
//!
//! Availability is the share of a worker's ended tasks that brought an answer, and reliability the
//! share of its judged answers that were valid. A worker with no history passes both.

const AVAILABILITY = param("availability", 0.5);
const RELIABILITY = param("reliability", 0.5);

require_share("availability", AVAILABILITY);
require_share("reliability", RELIABILITY);

fn admit(worker) {
    reaches(worker.returned, worker.errors + worker.timeouts, AVAILABILITY)
        && reaches(worker.valid, worker.invalid, RELIABILITY)
}

fn reaches(good, bad, threshold) {
    good >= threshold * (good + bad)
}
