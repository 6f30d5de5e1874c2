//! Sends work only to workers whose availability and reliability both reach a threshold.
//!
//! Availability is the share of a worker's ended tasks that brought an answer, and reliability the
//! share of its judged answers that were valid. A worker with no history passes both.
//!
//! `exact` uses the ratios of Estrada et al. (2006): answers over all tasks sent, and valid answers
//! over all answers. Tasks in progress and answers not yet judged then count against a worker.

const AVAILABILITY = param("availability", 0.5);
const RELIABILITY = param("reliability", 0.5);
const EXACT = param("exact", false);

require_share("availability", AVAILABILITY);
require_share("reliability", RELIABILITY);

fn admit(worker) {
    if EXACT {
        reaches(worker.returned, worker.sent - worker.returned, AVAILABILITY)
            && reaches(worker.valid, worker.returned - worker.valid, RELIABILITY)
    } else {
        reaches(worker.returned, worker.errors + worker.timeouts, AVAILABILITY)
            && reaches(worker.valid, worker.invalid, RELIABILITY)
    }
}

fn reaches(good, bad, threshold) {
    good >= threshold * (good + bad)
}

fn on_end() {
    let is_reliability_alone = RELIABILITY > 0.0 && AVAILABILITY == 0.0 && !EXACT;
    require(!is_reliability_alone || workers().some(|worker| worker.invalid > 0), "an answer that is judged invalid, as under a `quorum`");
}
