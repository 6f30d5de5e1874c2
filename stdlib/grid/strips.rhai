//! A module with the performance model of `jacobi`: an `n` × `n` grid in strips of rows, one a host.
//!
//! A point takes `work` an iteration and `memory`, and each strip gets an edge row of 8 `n` bytes from each
//! neighbour. A host holds no more than its reported trait `memory`. Rows that change hands are downloaded.

import "agent" as agent;
import "weather" as weather;

const N = param("n", 1000);
const WORK = param("work", quantity("5 FLOP"));
const MEMORY = param("memory", quantity("16 B"));
export const ROW = 8.0 * N;
if N < 1 || WORK == 0.0 { throw "`n` and `work` must be above zero"; }
require(trait_fits("memory", "1 B"), "the trait `memory` as an amount of data, such as \"16 MB\"");

// The strips of the last iteration.
track("run", "last_hosts", []);
track("run", "last_rows", []);

fn size(rows) { WORK * N * rows }

// Each host's rows: so that all end together, or else equal. The list is empty if they do not fit.
fn split(hosts, balanced) {
    let rates = hosts.map(|host| if balanced { rows_a_second(host) } else { 1.0 });
    let limits = hosts.map(|host| if host.has("memory") { host.number("memory") / (MEMORY * N) } else { 1.0 * N });
    let delays = [];
    for i in 0..hosts.len() { delays.push(if balanced { exchange(hosts, i) } else { 0.0 }); }
    agent::generate(N, rates, delays, limits)
}

// The seconds for some iterations, of which the first also moves rows.
fn predict(hosts, rows, iterations) {
    let first = 0.0;
    let later = 0.0;
    let gained = run.site_names.map(|site| gains(hosts, rows, site));
    for i in 0..hosts.len() {
        let time = rows[i] / rows_a_second(hosts[i]) + exchange(hosts, i);
        later = max(later, time);
        for (site, place) in run.site_names { time += weather::download_time(gained[place][i], site, hosts[i]); }
        first = max(first, time);
    }
    first + later * (iterations - 1)
}

// For each strip, the bytes of it that other hosts at a site held last.
fn gains(hosts, rows, site) {
    let moved = rows.map(|count| 0);
    // The new strips and the last ones are walked together, from the top of the grid.
    let i = 0;
    let top = 0;
    let edge = 0;
    for (holder, last) in run.last_hosts {
        let bottom = edge + run.last_rows[last];
        while i < rows.len() {
            if holder != hosts[i] && holder.site == site { moved[i] += min(top + rows[i], bottom) - max(top, edge); }
            if top + rows[i] > bottom { break; }
            top += rows[i];
            i += 1;
        }
        edge = bottom;
    }
    moved.map(|count| ROW * count)
}

// Less of the processor means more time: the available share divides the time of a strip.
private fn rows_a_second(host) { host.speed * host.cores * weather::cpu(host, 0.0) / (WORK * N) }

private fn exchange(hosts, i) {
    let above = if i > 0 { weather::download_time(ROW, hosts[i - 1].site, hosts[i]) } else { 0.0 };
    above + if i + 1 < hosts.len() { weather::download_time(ROW, hosts[i + 1].site, hosts[i]) } else { 0.0 }
}
