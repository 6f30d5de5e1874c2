//! Loses, crashes or spoils fixed shares of the tasks, each after its whole run time.
//!
//! `lost` tasks are never reported, `error` ones report an error, and `wrong` ones return an
//! answer that matches no other. The rest are correct.

const LOST = param("lost", 0.0);
const ERROR = param("error", 0.0);
const WRONG = param("wrong", 0.0);

require_share("lost", LOST);
require_share("error", ERROR);
require_share("wrong", WRONG);
require_share("lost + error + wrong", LOST + ERROR + WRONG);

fn outcome(worker, task) {
    let draw = random();
    if draw >= LOST + ERROR + WRONG {
        "correct"
    } else if draw < LOST {
        "lost"
    } else if draw < LOST + ERROR {
        "error"
    } else {
        "wrong"
    }
}
