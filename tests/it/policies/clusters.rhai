//! A validator with nested lists: groups the answers, and weighs each group by its workers' records.

fn weight(group) {
    group.reduce(|sum, task| sum + if task.worker.valid > 2 { 1.5 } else { 1 }, 0)
}

fn validate(workunit) {
    let groups = [];
    for task in workunit.results {
        let i = groups.index_of(|group| group[0].agrees(task));
        if i < 0 { groups.push([task]); } else { groups[i].push(task); }
    }
    let winner = groups.find(|group| weight(group) >= 1.5);
    if winner != () { return canonical(winner[0]); }
    let tasks = workunit.tasks;
    if tasks.some(|task| task.state in ["unsent", "in_progress"]) { undecided() } else { more(1) }
}
