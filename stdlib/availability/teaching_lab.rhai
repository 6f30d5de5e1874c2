//! Makes a worker group a teaching room: on from morning to evening on weekdays, crowded during the lessons
//! of a weekly timetable, and used by passers-by between them. It follows the run's dates, in UTC,
//! and without dates time zero is a Monday midnight.
//!
//! - `opens`, `closes`: the times of day between which the computers are on.
//! - `first_lesson`, `lesson`: when the day's first lesson may start, and how long each lasts.
//! - `booked`: the chance that the timetable, which is drawn once for the group, has a given lesson.
//! - `in_lessons`, `otherwise`: the share of the time that a computer is busy, drawn once for each.
//! - `spell`: the mean length of one busy period and one idle period together.
//!
//! The opening hours are those of Salinas, García Garino and Zunino (2014). The rest is invented.

const OPENS = param("opens", hours(7.5));
const CLOSES = param("closes", hours(18));
const FIRST_LESSON = param("first_lesson", hours(8));
const LESSON = param("lesson", hours(2));
const BOOKED = param("booked", 0.4);
const IN_LESSONS = param("in_lessons", beta(6, 2));
const OTHERWISE = param("otherwise", beta(2, 8));
const SPELL = param("spell", hours(1));

require_share("booked", BOOKED);
if OPENS > FIRST_LESSON || FIRST_LESSON >= CLOSES || CLOSES > days(1) {
    throw "`opens`, `first_lesson` and `closes` must come in that order, within a day";
}
if LESSON < minutes(1) || SPELL < 1 { throw "`lesson` must last a minute, and `spell` a second"; }

const LESSONS_A_DAY = ((CLOSES - FIRST_LESSON) / LESSON).ceiling().to_int();
let timetable = [];
for lesson in 0..5 * LESSONS_A_DAY { timetable.push(chance(BOOKED)); }
const TIMETABLE = timetable;

track("worker", "in_lessons", 0.0);
track("worker", "otherwise", 0.0);
track("worker", "block_end", 0.0);

fn next_state(worker) {
    if last_state() == "" {
        worker.in_lessons = IN_LESSONS.draw();
        worker.otherwise = OTHERWISE.draw();
        require_share("in_lessons", worker.in_lessons);
        require_share("otherwise", worker.otherwise);
    }
    // The clock rounds to microseconds, which must not leave us just short of a boundary.
    let time = now() + 1e-6;
    let day = ((time + run.week_offset) / days(1)).to_int();
    let midnight = days(day) - run.week_offset;
    if day % 7 >= 5 || time >= midnight + CLOSES { return off(midnight + days(1) - now()); }
    if time < midnight + OPENS { return off(midnight + OPENS - now()); }

    let lesson = max(((time - midnight - FIRST_LESSON) / LESSON).floor().to_int(), -1);
    let in_lesson = lesson >= 0 && TIMETABLE[day % 7 * LESSONS_A_DAY + lesson];
    let share = if in_lesson { worker.in_lessons } else { worker.otherwise };
    // Everyone changes places between lessons. Within one, busy and idle periods take turns.
    let is_busy = if time >= worker.block_end { chance(share) } else { last_state() == "idle" };
    worker.block_end = midnight + min(FIRST_LESSON + (lesson + 1) * LESSON, CLOSES);
    let left = worker.block_end - now();
    let mean = SPELL * if is_busy { share } else { 1.0 - share };
    let length = min(-mean * ln(1.0 - random()), left);
    if is_busy { busy(length) } else { idle(length) }
}
