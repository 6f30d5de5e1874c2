//! Packs the model's verdicts, periods, requests and ids into single words for scripts, and unpacks them
//! again.

use super::{BatchRef, PeriodWord, RequestWord, TaskRef, VerdictWord, WorkerRef, WorkunitRef};
use crate::kernel::Time;
use crate::model::{Activity, Amount, Request, TaskId, Verdict};
use crate::model::{BatchId, WorkerId, WorkunitId};

/// The verdict `canonical(task)` is the task's id. The other verdicts use the one serial number that no task
/// has.
const NO_TASK: u64 = (u32::MAX as u64) << 32;
const UNDECIDED: u64 = u64::MAX;
const GIVE_UP: u64 = u64::MAX - 1;

impl From<Verdict> for VerdictWord {
    fn from(verdict: Verdict) -> VerdictWord {
        VerdictWord(match verdict {
            Verdict::Canonical(task) => TaskRef::from(task).0,
            Verdict::More(count) => (NO_TASK | u64::from(count)).min(GIVE_UP - 1),
            Verdict::Undecided => UNDECIDED,
            Verdict::GiveUp => GIVE_UP,
        })
    }
}

impl From<VerdictWord> for Verdict {
    fn from(VerdictWord(word): VerdictWord) -> Verdict {
        match word {
            UNDECIDED => Verdict::Undecided,
            GIVE_UP => Verdict::GiveUp,
            NO_TASK.. => Verdict::More(word as u32),
            _ => Verdict::Canonical(TaskId::from_bits(word)),
        }
    }
}

impl PeriodWord {
    pub fn new(state: Activity, length: Time) -> PeriodWord {
        PeriodWord(length.micros() << 2 | state as u64)
    }

    pub fn parts(self) -> (Activity, Time) {
        (Activity::ALL[self.0 as usize % 4], Time::from_micros(self.0 >> 2))
    }
}

/// The low 32 bits are the amount, and bit 32 is set if that is in seconds. The bits above are the workload's
/// index plus one, or zero for any workload. A call that only reports has all bits set.
impl From<Request> for RequestWord {
    fn from(Request { amount, workload, only_reports }: Request) -> RequestWord {
        if only_reports {
            return RequestWord(u64::MAX);
        }
        let amount = match amount {
            Amount::Tasks(count) => u64::from(count),
            Amount::Seconds(seconds) => 1 << 32 | u64::from(seconds),
        };
        RequestWord(workload.map_or(0, |workload| workload as u64 + 1) << 33 | amount)
    }
}

impl From<RequestWord> for Request {
    fn from(RequestWord(word): RequestWord) -> Request {
        if word == u64::MAX {
            return Request::REPORT;
        }
        let amount =
            if word >> 32 & 1 == 1 { Amount::Seconds(word as u32) } else { Amount::Tasks(word as u32) };
        Request::new(amount, ((word >> 33) as usize).checked_sub(1))
    }
}

macro_rules! same_bits {
    ($handle:ident, $id:ident, $into_id:expr, $into_bits:expr) => {
        impl From<$handle> for $id {
            fn from(handle: $handle) -> $id {
                $into_id(handle.0)
            }
        }

        impl From<$id> for $handle {
            fn from(id: $id) -> $handle {
                $handle($into_bits(id))
            }
        }
    };
}

same_bits!(WorkerRef, WorkerId, |bits| WorkerId(bits as u32), |id: WorkerId| u64::from(id.0));
same_bits!(BatchRef, BatchId, BatchId::from_bits, BatchId::bits);
same_bits!(TaskRef, TaskId, TaskId::from_bits, TaskId::bits);
same_bits!(WorkunitRef, WorkunitId, WorkunitId::from_bits, WorkunitId::bits);
