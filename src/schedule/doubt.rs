//! The doubt that a report states when a search ends without a verdict.

use hyperreg_budget::{Budget, Stop};
use hyperreg_regular::Findings;

use crate::load::input::{Input, Role};
use crate::report::{Answer, Cause, Doubt, Verdict};

pub(super) const REJECTED: &str = "the supplied advice is rejected";
pub(super) const EXHAUSTED: &str = "no proof and no violation within the bounds";

/// A solver only says that it was interrupted. The budget knows why.
pub(super) fn stopped_within(stop: Stop, budget: &Budget) -> Doubt {
    stopped(if stop == Stop::Yielded { budget.check().err().unwrap_or(stop) } else { stop })
}

pub(super) fn stopped(stop: Stop) -> Doubt {
    let cause = match stop {
        Stop::Timeout => Cause::Timeout,
        Stop::Memory => Cause::Memory,
        Stop::Interrupted | Stop::Yielded => Cause::Interrupted,
    };
    Doubt::new(cause, stop.reason())
}

pub(super) fn of_regular(doubt: hyperreg_regular::Doubt, findings: &Findings) -> Doubt {
    let (cause, reason) = match doubt {
        hyperreg_regular::Doubt::Stopped(stop) => (stopped(stop).cause, stop.reason().to_owned()),
        hyperreg_regular::Doubt::Rejected => (Cause::Rejected, REJECTED.to_owned()),
        hyperreg_regular::Doubt::Exhausted => (Cause::Exhausted, EXHAUSTED.to_owned()),
        hyperreg_regular::Doubt::Unfit(reason) => (Cause::Unfit, reason),
    };
    Doubt {
        holds_up_to: findings.holds_up_to,
        exhausted_states: findings.exhausted_states,
        ..Doubt::new(cause, reason)
    }
}

pub(super) fn unknown(input: &Input, stop: Stop, budget: &Budget) -> Answer {
    Answer {
        doubt: Some(stopped_within(stop, budget)),
        ..Answer::new(Verdict::Unknown, input.get(Role::Model).is_none())
    }
}
