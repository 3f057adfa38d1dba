//! A Murphi file that uses the size of a sort as a number, as a counter `0..N` does.
//!
//! For a proof, it is read with numbers that have no bound. Witnesses and deadlocks are left to the readings at one
//! size, which are finite.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hyperreg_budget::Budget;
use hyperreg_model::error::{ErrorKind, Failure, Outcome};

use super::instances::Instances;
use super::larger::declared_size;
use crate::inquiry::Inquiry;
use crate::load::rules::{Aim, Asked};
use crate::report::{Answer, DeadlockSearch, Verdict};
use crate::tuning;

impl Inquiry<'_> {
    /// The verdict on all but the deadlocks. `None` if the file cannot be read so.
    fn counting(&self, asked: &Asked, is_counted: &AtomicBool) -> Outcome<Option<Answer>> {
        let mut input = self.input.clone();
        input.counts = true;
        let decide = |inquiry: &Inquiry, open: &Asked| {
            is_counted.store(open.file.obstacle.is_none(), Relaxed);
            is_counted.load(Relaxed).then(|| inquiry.with_errors(&Instances::new(open, inquiry.context))).transpose()
        };
        match (Inquiry { input: &input, ..*self }).reread(&asked.file, self.context.options, false, decide) {
            Err(Failure::Error(error)) if error.kind != ErrorKind::Internal => Ok(None),
            outcome => outcome,
        }
    }

    /// A verdict for every size, if one is found. `is_counted` tells whether one could be looked for.
    pub(super) fn with_counters(&self, asked: &Asked, is_counted: &AtomicBool) -> Outcome<Option<Answer>> {
        if asked.aim == Aim::WholeFile && !asked.file.targets.is_empty() {
            return Ok(None);
        }
        let verdict_at = |inquiry: &Inquiry, size: usize| {
            let answer = inquiry.resized(asked, size, 0)?;
            Ok::<_, Failure>(answer.filter(|answer| answer.verdict != Verdict::Unknown))
        };
        let proof = match self.counting(asked, is_counted)? {
            Some(answer) if answer.verdict == Verdict::Holds => answer,
            Some(Answer { verdict: Verdict::Violated, size: Some(size), smaller_undecided, .. }) => {
                // A range may be empty at a small size, where the file then cannot be read.
                for size in size..=size.max(declared_size(asked)) {
                    if let Some(answer) = verdict_at(self, size)?.filter(|answer| answer.verdict == Verdict::Violated) {
                        return Ok(Some(Answer { smaller_undecided, ..answer }));
                    }
                }
                return Ok(None);
            }
            _ => return Ok(None),
        };
        if !asked.counts_deadlocks(self.context.options) {
            return Ok(Some(proof));
        }
        let mut up_to = 1;
        let search = |budget: &Budget| {
            for size in 2..=self.context.options.max_size.unwrap_or(tuning::BEYOND_DECLARED.1) {
                match verdict_at(&self.on(budget), size)? {
                    Some(answer) if answer.verdict == Verdict::Holds => up_to = size,
                    deadlock => return Ok(deadlock),
                }
            }
            Ok(None)
        };
        let deadlock = self.within(tuning::LEAST_DEADLOCK_WORK.0, search)?.flatten();
        Ok(deadlock.or(Some(Answer { no_deadlock: Some(DeadlockSearch { up_to }), ..proof })))
    }
}
