//! What became of a result, by the codes of BOINC's `boinc_db_types.h` and `error_numbers.h`.

pub const MAX_OUTCOME: u32 = 7;
pub const MAX_VALIDATE_STATE: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It is unsent or in progress.
    Outstanding,
    /// It was not needed, or could not be sent.
    Unneeded,
    /// It is a success that has been found neither valid nor invalid.
    Unjudged,
    Valid,
    Invalid,
    /// It is a success that came too late to be judged.
    TooLate,
    Error,
    /// Its client dropped it for being unstarted at its deadline, or far past it.
    Overdue,
    ServerAbort,
    VolunteerAbort,
    NoReply,
    Detached,
}

impl Fate {
    /// BOINC files every abort as a client's error, and only the exit status tells them apart. Older clients report
    /// the negative ones.
    pub fn of(outcome: u32, validate_state: u32, exit_status: f64) -> Fate {
        match (outcome, validate_state, exit_status as i64) {
            (0, ..) => Fate::Outstanding,
            (2 | 5, ..) => Fate::Unneeded,
            (1, 1, _) => Fate::Valid,
            (1, 2, _) | (6, ..) => Fate::Invalid,
            (1, 5, _) => Fate::TooLate,
            (1, ..) => Fate::Unjudged,
            (3, _, 200 | 209 | -233) => Fate::Overdue,
            (3, _, 202 | -221) => Fate::ServerAbort,
            (3, _, 199 | 203 | -232 | -197) => Fate::VolunteerAbort,
            (3, ..) => Fate::Error,
            (4, ..) => Fate::NoReply,
            _ => Fate::Detached,
        }
    }

    /// Whether it was computed to its end.
    pub fn is_answer(self) -> bool {
        matches!(self, Fate::Unjudged | Fate::Valid | Fate::Invalid | Fate::TooLate)
    }
}
