//! Waits for a quorum of answers, and accepts one that more than half of a quorum agree on.
//!
//! This is BOINC's rule, and the default. Two must agree for a quorum of two or three. Without
//! such agreement, it asks for one more answer at a time.

fn validate(workunit) {
    let quorum = workunit.quorum;
    if workunit.returned >= quorum {
        for task in workunit.results {
            if workunit.agreeing(task) > quorum / 2 {
                return canonical(task);
            }
        }
    }
    if workunit.outstanding == 0 { more(1) } else { undecided() }
}
