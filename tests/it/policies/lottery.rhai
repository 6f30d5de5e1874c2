//! Helpers and slices: shuffles the idle workers, and draws among the first few by their weights.

fn shuffled(list) {
    for i in range(list.len() - 1, 0, -1) {
        let j = random(i + 1);
        let kept = list[i];
        list[i] = list[j];
        list[j] = kept;
    }
    list
}

fn weighted(weights) {
    let total = 0;
    for weight in weights { total += weight; }
    let left = random() * total;
    for (weight, i) in weights {
        left -= weight;
        if left < 0 { return i; }
    }
    weights.len() - 1
}

fn plan() {
    let idle = shuffled(idle_workers());
    for task in unsent(idle.len()) {
        let few = idle.extract(0..3);
        send(task, idle.remove(weighted(few.map(|w| (1.0 + w.valid) / (1 + w.sent)))));
    }
}
