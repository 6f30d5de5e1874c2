//! Shares each worker's processor with other users: it gives a draw of `share` of its speed for a draw
//! of `period`. Draws are kept between 0 and 1.

const SHARE = param("share", beta(4, 2));
const PERIOD = param("period", exponential(minutes(10)));

fn next_state(worker) {
    give_share(min(max(SHARE.draw(), 0.0), 1.0));
    idle(if last_state() == "" { PERIOD.residual() } else { PERIOD.draw() })
}
