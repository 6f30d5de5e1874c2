//! Accepts an answer once it has `margin` more votes than any other, and asks only for the votes that it lacks.
//!
//! This is the iterative redundancy of Brun et al. If each answer is right with probability r and the wrong ones
//! agree, the accepted one is wrong with odds of ((1 - r) / r) ^ `margin`. A workunit starts with `margin` tasks, and
//! a workload's `quorum` is still waited for.

const MARGIN = param("margin", 2);

if MARGIN < 1 { throw "`margin` must be at least 1"; }

require(MARGIN <= worker_count(), "at least as many workers as its `margin`");

fn on_create(workunit) {
    workunit.replicas = max(workunit.replicas, MARGIN);
}

fn validate(workunit) {
    let leader = workunit.results[0];
    let lead = workunit.agreeing(leader);
    if lead < workunit.returned {
        leader = workunit.results.max_by(|task| workunit.agreeing(task));
        let rival_votes = workunit.results.filter(|task| !task.agrees(leader)).map(|task| workunit.agreeing(task));
        lead = workunit.agreeing(leader) - max(rival_votes + [0]);
    }
    let lacking = max(MARGIN - lead, workunit.quorum - workunit.returned);
    if lacking <= 0 { return canonical(leader); }
    if lacking > workunit.outstanding { more(lacking - workunit.outstanding) } else { undecided() }
}
