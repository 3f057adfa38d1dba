//! The deadlocks of a Murphi file: reachable states from which no rule leads to another state.
//!
//! At one size they are decided with the rest. For every size they are only looked for, since most protocols get
//! stuck with one process, and no lemma without an `exists` shows that some rule is enabled.

use std::sync::Mutex;

use hyperreg_model::error::{Outcome, ensured};
use hyperreg_model::limits;
use hyperreg_race::portfolio::lock;

use super::First;
use super::instances::Instances;
use crate::inquiry::Inquiry;
use crate::load::question::Subject;
use crate::load::rules::{Asked, DEADLOCK, RuleFile};
use crate::options::Options;
use crate::report::{Answer, DeadlockSearch, Verdict};
use crate::runs::sizes::{sizes_of_answer, usual_sizes};
use crate::tuning;

fn is_deadlock(answer: &Answer) -> bool {
    answer.explanation.as_ref().is_some_and(|explanation| explanation.part.as_deref() == Some(DEADLOCK))
}

impl Inquiry<'_> {
    /// Reads the file again with these options, and hands `work` the same property of it.
    pub(super) fn reread<T>(
        &self,
        file: &RuleFile,
        options: &Options,
        is_whole: bool,
        work: impl FnOnce(&Inquiry, &Asked) -> Outcome<T>,
    ) -> Outcome<T> {
        let loaded = RuleFile::load_with(&file.source, self.input, options, is_whole, self.budget)?;
        let asked = if let Subject::Rules(asked) = &loaded.only()?.subject { Some(asked) } else { None };
        work(&Inquiry { context: &self.context.with(options), ..*self }, ensured(asked, "rule system")?)
    }

    /// A rule that seems to change nothing may change a variable that the reader has left out. Then the file is read
    /// with all of them, at the sizes of the deadlock, and `again` has the last word.
    pub(crate) fn confirmed(
        &self,
        answer: Answer,
        asked: &Asked,
        again: impl FnOnce(&Inquiry, &Asked) -> Outcome<Answer>,
    ) -> Outcome<Answer> {
        if asked.file.is_whole || !is_deadlock(&answer) {
            return Ok(answer);
        }
        let sorts = answer.sorts.iter().map(|sort| (sort.name.clone(), sort.size)).collect();
        self.reread(&asked.file, &Options { size: answer.size, sorts, ..self.context.options.clone() }, true, again)
    }

    /// The answer for a whole Murphi file, in which its deadlocks count.
    pub(super) fn with_deadlocks(&self, instances: &Instances) -> Outcome<Answer> {
        let (asked, goal) = (instances.asked, instances.asked.with_deadlock_check());
        let whole = Instances::new(&goal, self.context);
        if whole.only().is_some() {
            return self.confirmed(self.decide_property(&whole)?, asked, |inquiry, asked| inquiry.rules(asked));
        }
        // The sizes from 2 up to this one have no deadlock.
        let cleared = Mutex::new(1);
        let search = |shown: &Inquiry, last: usize, budget: &_| {
            let first = *lock(&cleared) + 1;
            for size in first..=last.min(self.context.options.max_size.unwrap_or(limits::SIZE)) {
                let finding = whole.at(&usual_sizes(asked.system(), size), 1, budget)?;
                let answer =
                    shown.confirmed(shown.at_sizes(&whole, finding)?, asked, |inquiry, asked| inquiry.rules(asked))?;
                if answer.verdict == Verdict::Violated {
                    return Ok(Some(answer));
                }
                *lock(&cleared) = size;
            }
            Ok(None)
        };
        let within = |work: u64, last: usize| self.within(work, |budget| search(self, last, budget));
        let before = self.budget.spent();
        let answer = match self.beside(instances, |inquiry| search(inquiry, limits::SIZE, inquiry.budget))? {
            First::Fault(deadlock) => return self.or_smaller(deadlock, instances),
            First::Property(answer) => answer,
        };
        if answer.verdict == Verdict::Violated {
            let found = within(tuning::SMALLER_SIZES_WORK, sizes_of_answer(&answer, asked.system())[0] - 1)?;
            let smaller_undecided = answer.smaller_undecided || found.is_none();
            return Ok(found.flatten().unwrap_or(Answer { smaller_undecided, ..answer }));
        }
        let (proved, (for_two, for_all)) = (self.budget.spent(), tuning::LEAST_DEADLOCK_WORK);
        let work = ((proved - before) / tuning::COST_OF_DEADLOCKS).max(for_all);
        let found = match within(work.max(for_two), 2)? {
            Some(None) => within(work.saturating_sub(self.budget.spent() - proved), limits::SIZE)?,
            found => found,
        };
        let no_deadlock = (answer.verdict == Verdict::Holds).then(|| DeadlockSearch { up_to: *lock(&cleared) });
        match found.flatten() {
            Some(deadlock) if answer.verdict == Verdict::Unknown => self.or_smaller(deadlock, instances),
            found => Ok(found.unwrap_or(Answer { no_deadlock, ..answer })),
        }
    }
}
