//! A Murphi file that cannot be read for every size. It is read anew for one size after another, from the declared
//! ones on, so it can be refuted. Only one that counts can be proved too.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use hyperreg_budget::Budget;
use hyperreg_model::error::{Error, ErrorKind, Failure, Outcome};
use hyperreg_model::limits;
use hyperreg_race::portfolio::{Task, lock, race};

use crate::inquiry::Inquiry;
use crate::load::rules::Asked;
use crate::options::{Deadlock, Options};
use crate::report::{Answer, Cause, Doubt, Verdict};
use crate::runs::sizes::{other_sorts, usual_sizes};
use crate::tuning;

pub(super) fn declared_size(asked: &Asked) -> usize {
    asked.system().terms.sorts[0].fixed.unwrap_or(1)
}

impl Inquiry<'_> {
    /// The answer with so many processes, and so many more values than declared of each other sort that the options
    /// leave free. `None` if the file cannot be read so.
    pub(super) fn resized(&self, asked: &Asked, size: usize, more: usize) -> Outcome<Option<Answer>> {
        let mut options = Options { size: Some(size), ..self.context.options.clone() };
        // Most protocols get stuck with one process, which counts only if the file declares that size.
        if size == 1 && declared_size(asked) > 1 {
            options.deadlock = Deadlock::Stutter;
        }
        let mut others = other_sorts(asked.system(), &usual_sizes(asked.system(), size));
        others.retain(|sort| more > 0 && options.sorts.iter().all(|(name, _)| *name != sort.name));
        if more > 0 && others.is_empty() {
            return Ok(None);
        }
        options.sorts.extend(others.into_iter().map(|sort| (sort.name, sort.size + more)));
        let decide = |inquiry: &Inquiry, asked: &Asked| {
            inquiry.budget.spend(asked.system().terms.term_count() as u64 * tuning::WORK_TO_READ_A_TERM)?;
            inquiry.rules(asked)
        };
        match self.reread(&asked.file, &options, false, decide) {
            Err(Failure::Error(error)) if error.kind != ErrorKind::Internal => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// The violation, or one with fewer processes than it and the file have.
    fn or_below_declared(&self, violation: Answer, asked: &Asked) -> Outcome<Answer> {
        let search = |budget: &Budget| {
            let sizes = 1..violation.size.unwrap_or(1).min(declared_size(asked));
            let mut answers = sizes.filter_map(|size| self.on(budget).resized(asked, size, 0).transpose());
            answers.find(|answer| !answer.as_ref().is_ok_and(|it| it.verdict == Verdict::Holds)).transpose()
        };
        Ok(match self.within(tuning::SMALLER_SIZES_WORK, search)? {
            Some(None) => violation,
            Some(Some(smaller)) if smaller.verdict == Verdict::Violated => smaller,
            _ => Answer { smaller_undecided: true, ..violation },
        })
    }

    /// `obstacle` is the place that keeps the sizes from being open.
    pub(super) fn at_any_size(&self, asked: &Asked, obstacle: &Error) -> Outcome<Answer> {
        let answer = self.beyond_declared(asked, obstacle)?;
        if answer.verdict == Verdict::Violated { self.or_below_declared(answer, asked) } else { Ok(answer) }
    }

    fn beyond_declared(&self, asked: &Asked, obstacle: &Error) -> Outcome<Answer> {
        let (answer, options) = (self.as_read(asked)?, self.context.options);
        if answer.verdict != Verdict::Holds {
            return Ok(answer);
        }
        let declared = declared_size(asked);
        let (work, more) = tuning::BEYOND_DECLARED;
        let (work, last) = options.max_size.map_or((work, declared + more), |most| (u64::MAX, most));
        let held = Mutex::new(declared);
        let search = |budget: &Budget| {
            let (inquiry, is_violated) = (self.on(budget), |answer: &Answer| answer.verdict == Verdict::Violated);
            for size in declared..=last.min(limits::SIZE) {
                if size > declared {
                    match inquiry.resized(asked, size, 0)? {
                        Some(answer) if answer.verdict == Verdict::Holds => *lock(&held) = size,
                        answer => return Ok(answer.filter(is_violated)),
                    }
                }
                let wider = |budget: &_| self.on(budget).resized(asked, size, size - declared + 1);
                if let Some(answer) = inquiry.within(work / 4, wider)?.flatten().filter(is_violated) {
                    return Ok(Some(answer));
                }
            }
            Ok(None)
        };
        let is_counted = AtomicBool::new(false);
        let tasks = vec![
            Task::new(0, 1, |budget| Ok(self.on(&budget).within(work, search)?.flatten())),
            Task::new(0, 1, |budget| self.on(&budget).with_counters(asked, &is_counted)),
        ];
        let found = match race(tasks, 1, self.budget) {
            Err(Failure::Stopped(_)) => None,
            found => found?,
        };
        let why = if is_counted.into_inner() {
            "and no proof was found that counts"
        } else {
            "so no proof covers every size"
        };
        let reason = format!("{obstacle}, {why}; --declared-sizes asks for the file's own");
        let doubt = Doubt { holds_from: declared, holds_up_to: *lock(&held), ..Doubt::new(Cause::Unfit, reason) };
        Ok(found.unwrap_or(Answer { doubt: Some(doubt), ..Answer::new(Verdict::Unknown, true) }))
    }
}
