//! Accepts an answer only when a whole quorum of answers match it.
//!
//! With a quorum of three, `majority` is content with two that agree, and this asks for a third.

fn validate(workunit) {
    let most = 0;
    for task in workunit.results {
        most = max(most, workunit.agreeing(task));
        if most >= workunit.quorum { return canonical(task); }
        if most == workunit.returned { break; }
    }
    let lacking = workunit.quorum - most - workunit.outstanding;
    if lacking > 0 { more(lacking) } else { undecided() }
}
