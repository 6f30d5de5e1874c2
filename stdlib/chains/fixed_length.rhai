//! Runs each workunit as a chain: an initial phase, main links of a fixed time, and a final phase.
//!
//! This is the scheme of Bazinet and Cummings (2015). Attach it to a workload, whose `overhead` is
//! then paid by every link. `initial` and `final` are the shares of the work in those phases, which
//! cannot checkpoint, and a phase with no share is left out. A main link stops after `length` of computing,
//! so a fast worker gets further. Each phase has its own deadline, or the workload's if that is shorter.
//! With `pin`, a chain stays in the class of its first worker, and classes are split by the trait
//! `app_version` where workers have it.
//!
//! The server's costs are reported: `links` a chain, `extra_workunits`, and `stored_megabytes`,
//! which grows by `checkpoint_megabytes` with each link after the first.

const LENGTH = param("length", hours(1));
const INITIAL = param("initial", 0.05);
const FINAL = param("final", 0.05);
const INITIAL_DEADLINE = param("initial_deadline", days(2));
const MAIN_DEADLINE = param("main_deadline", 6.0 * LENGTH);
const FINAL_DEADLINE = param("final_deadline", days(2));
const PIN = param("pin", true);
const CHECKPOINT_MEGABYTES = param("checkpoint_megabytes", 1.0);

require_share("initial", INITIAL);
require_share("final", FINAL);
require_share("initial + final", INITIAL + FINAL);
if CHECKPOINT_MEGABYTES < 0.0 { throw "`checkpoint_megabytes` cannot be negative"; }

const MAIN = 1.0 - INITIAL - FINAL;
const AFTER_MAIN = if FINAL > 0.0 { "final" } else { "over" };
// Shares that add up to one may miss it by rounding.
const AFTER_INITIAL = if MAIN > 1e-9 { "main" } else { AFTER_MAIN };
const FIRST = if INITIAL > 0.0 { "initial" } else { AFTER_INITIAL };

histogram("links");
counter("extra_workunits");
counter("stored_megabytes");

track("chain", "phase", "");
track("chain", "whole_size", 0.0);
track("chain", "whole_estimate", 0.0);
track("chain", "usual_checkpoint", 0.0);
track("chain", "usual_deadline", 0.0);

fn on_start() {
    for worker in workers() {
        if PIN && worker.has("app_version") { worker.split_class(worker.text("app_version")); }
    }
}

fn on_create(workunit) {
    if workunit.phase == "" {
        workunit.whole_size = workunit.size;
        workunit.whole_estimate = workunit.estimate;
        workunit.usual_checkpoint = workunit.checkpoint;
        workunit.usual_deadline = workunit.deadline;
        begin(workunit, FIRST);
    } else if PIN && workunit.resumes {
        workunit.class = workunit.origin.class;
    }
}

fn on_done(workunit) {
    let phase = workunit.phase;
    if workunit.link == 0 && workunit.size != share(phase) * workunit.whole_size {
        throw "a script resized the workunit after it was split; list it before `fixed_length`";
    }
    // Only the accepted answer advances the chain, however many copies there were.
    let left = if phase == "main" { workunit.size - workunit.canonical.work } else { 0.0 };
    let then = if left > 0.0 { phase } else { after(phase) };
    if then == "over" {
        record("links", workunit.link + 1);
        return;
    }
    let next = workunit.follow();
    count("extra_workunits");
    count("stored_megabytes", CHECKPOINT_MEGABYTES);
    if left > 0.0 { next.size = left; } else { begin(next, then); }
}

fn begin(workunit, phase) {
    let deadline = switch phase { "initial" => INITIAL_DEADLINE, "main" => MAIN_DEADLINE, _ => FINAL_DEADLINE };
    workunit.phase = phase;
    workunit.size = share(phase) * workunit.whole_size;
    workunit.estimate = share(phase) * workunit.whole_estimate;
    workunit.deadline = min(deadline, workunit.usual_deadline);
    workunit.time_limit = if phase == "main" { LENGTH } else { forever() };
    workunit.checkpoint = if phase == "main" { workunit.usual_checkpoint } else { forever() };
}

fn share(phase) { switch phase { "initial" => INITIAL, "main" => MAIN, _ => FINAL } }

fn after(phase) { switch phase { "initial" => AFTER_INITIAL, "main" => AFTER_MAIN, _ => "over" } }
