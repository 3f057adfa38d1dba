//! What becomes of a property when the invariants that its protocol declares are rejected.

use super::Case;
use crate::context::Context;
use crate::engines::regular::{Conclusion, Doubt, Findings, Supplied, decide};
use crate::error::Outcome;
use crate::model::Problem;
use crate::options::Options;
use crate::portfolio::attempt;

/// The sizes that are searched for a violation, unless `--max-size` says otherwise, and the work for each.
const SMALL: usize = 6;
const WORK: u64 = 20_000_000;

impl Case<'_> {
    /// Wrong advice is never replaced, so then only a violation or a single size gets a verdict.
    pub(super) fn conclude(&self, problem: &Problem) -> Outcome<(Conclusion, Findings)> {
        let (options, rejection) = (self.context.options, self.question.rejection.clone());
        if rejection.is_none() || options.size.is_some() {
            let (conclusion, findings) = decide(problem, self.input.supplied(), self.context, self.budget)?;
            return Ok((conclusion, Findings { rejection: rejection.or(findings.rejection.clone()), ..findings }));
        }
        let mut findings = Findings { rejection, ..Findings::default() };
        for size in 1..=options.max_size.unwrap_or(SMALL) {
            let options = Options { size: Some(size), ..options.clone() };
            let at_size = |budget| decide(problem, Supplied::default(), &Context::new(&options), &budget);
            match attempt(self.budget, WORK, at_size)? {
                Some((violated @ Conclusion::AtSize { holds: false, .. }, _)) => return Ok((violated, findings)),
                Some((Conclusion::AtSize { .. }, _)) => findings.holds_up_to = size,
                _ => break,
            }
        }
        Ok((Conclusion::Unknown(Doubt::Rejected), findings))
    }
}
