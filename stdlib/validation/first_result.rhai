//! Accepts the first answer unchecked, whatever the quorum.
//!
//! Replicas then buy speed and no safety. Later answers are judged against the first.

fn validate(workunit) {
    canonical(workunit.results[0])
}
