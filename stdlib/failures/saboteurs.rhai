//! Makes a `share` of the workers return wrong answers on purpose.
//!
//! A saboteur spoils a `rate` of its tasks, once it has had `after` answers judged valid. If they
//! `collude`, they spoil the same workunits with the same answer, `offset` from the right one, and so
//! can outvote honest workers, in whichever groups they are. Otherwise their answers match no other.

const SHARE = param("share", 0.05);
const RATE = param("rate", 1.0);
const AFTER = param("after", 0);
const COLLUDE = param("collude", true);
const OFFSET = param("offset", 1.0);

require_share("share", SHARE);
require_share("rate", RATE);

// A uniform draw, made when it is first needed.
track("worker", "lot", -1.0);
track("run", "has_waited", false);
track("run", "has_struck", false);

fn outcome(worker, task) {
    if worker.lot < 0.0 { worker.lot = random(); }
    if worker.lot >= SHARE { return "correct"; }
    if worker.valid < AFTER {
        run.has_waited = true;
        return "correct";
    }
    run.has_struck = true;
    if !COLLUDE { return if chance(RATE) { "wrong" } else { "correct" }; }
    if task.workunit.common_draw < RATE { wrong(OFFSET) } else { "correct" }
}

fn on_end() {
    require(run.has_struck || SHARE == 0.0, if run.has_waited {
        "a saboteur that gets as many valid answers as its `after`"
    } else {
        "a worker that is drawn as a saboteur and runs a task"
    });
}
