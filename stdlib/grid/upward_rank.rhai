//! A module that orders a workflow as `heft` does: longest remaining path first, and parents before children.
//!
//! Paths count mean run times and the mean time to move the files between parent and child.

import "workflow_costs" as costs;

track("workunit", "parents", []);
track("workunit", "unplaced_parents", 0);
track("workunit", "rank", 0.0);

// Also fills each workunit's `parents`.
fn order(workflow) {
    for workunit in workflow {
        for child in children(workunit) { child.parents.push(workunit); }
    }
    let upward = by_rank(workflow);
    upward.reverse();
    for workunit in upward { rank(workunit); }
    by_rank(workflow)
}

private fn rank(workunit) {
    let hosts = workers();
    let total = 0.0;
    for host in hosts { total += costs::run_time(workunit, host); }
    let longest = 0.0;
    for child in children(workunit) {
        longest = max(longest, costs::mean_transfer(costs::passed(workunit, child), hosts) + child.rank);
    }
    workunit.rank = total / hosts.len() + longest;
}

// Highest rank first, among those whose parents have come.
private fn by_rank(workflow) {
    for workunit in workflow { workunit.unplaced_parents = workunit.parents.len(); }
    let ready = workflow.filter(|workunit| workunit.parents.is_empty());
    let order = [];
    while !ready.is_empty() {
        let best = 0;
        for i in 0..ready.len() { if ready[i].rank > ready[best].rank { best = i; } }
        order.push(ready.remove(best));
        for child in children(order[-1]) {
            child.unplaced_parents -= 1;
            if child.unplaced_parents == 0 { ready.push(child); }
        }
    }
    order
}

private fn children(workunit) { workunit.children.filter(|child| child.exists) }
