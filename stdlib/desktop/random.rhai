//! Sends each task to a computer with a free core, chosen at random, whether or not it is idle.
//!
//! It takes the parameters of `placement`. With `idle_first` it is a baseline that is hard to beat.

import "placement" as placement;

fn plan() {
    let computers = placement::candidates();
    placement::place(computers, computers.map(|worker| 0.0));
}
