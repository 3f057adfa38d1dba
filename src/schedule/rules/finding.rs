//! From what an engine found at one size to an answer: the witness is checked, shortened, lifted from
//! the slice to the whole system, checked again and explained.

use hyperreg_check::witness::runs::lassos;
use hyperreg_model::error::{Outcome, ensured};

use super::instances::{Finding, Instances};
use crate::explain::rules::show_execution;
use crate::explain::suggest::Advisor;
use crate::explain::{self, formula};
use crate::inquiry::Inquiry;
use crate::load::rules::{Aim, Asked, Language};
use crate::report::{Answer, Verdict};
use crate::runs::lift::{checked, lift};
use crate::runs::semantics::rules::RuleRuns;
use crate::runs::sizes::{has_processes, other_sorts, sizes_of_answer};
use crate::runs::{Found, has_witness, own_check, paths, solve, trusted};

impl Inquiry<'_> {
    pub(crate) fn at_sizes(&self, instances: &Instances, finding: Finding) -> Outcome<Answer> {
        trusted(self.try_at_sizes(instances, finding))
    }

    /// The same for a witness that may have a flaw, as that of a twin may.
    pub(super) fn try_at_sizes(
        &self,
        instances: &Instances,
        Finding { sizes, holds, witness }: Finding,
    ) -> Found<Answer> {
        let (asked, options) = (instances.asked, self.context.options);
        let mut answer = sized_answer(asked, &sizes, holds);
        let formula = asked.goal().formula();
        if !has_witness(&formula, holds) || holds && witness.is_none() {
            answer.explanation = (!holds).then(|| formula::no_trace(&formula));
            return Ok(Ok(answer));
        }
        let mut runs = ensured(witness, "witness")?;
        let slice = RuleRuns::new(instances.slice(), asked.goal(), &sizes, options)?;
        let whole = RuleRuns::new(asked.system(), asked.goal(), &sizes, options)?;
        let needs_path = asked.checks.is_none() && whole.system.bound.is_some() && formula.fails_on_paths();
        if needs_path {
            runs = paths::unrolled(&slice, &runs, self.budget)?;
        } else if asked.checks.is_none() {
            own_check(self.context.timed("witness check", || lassos(&slice, &runs, self.budget))?)?;
            runs = explain::shortened(self, &slice, runs)?;
        }
        let mut lifted = if instances.is_sliced() { lift(&slice, &whole, &runs, self.budget)? } else { runs.clone() };
        if needs_path {
            lifted = paths::shortest(&whole, lifted, self.budget)?;
        }
        let execution = match self.context.timed("witness check", || checked(&whole, &lifted, self.budget))? {
            Ok(execution) => execution,
            Err(flaw) => return Ok(Err(flaw)),
        };
        show_execution(self, &mut answer, asked, (&whole, &execution), (&slice, &runs))?;
        Ok(Ok(answer))
    }

    /// Only a protocol can require a least size.
    pub(super) fn suggest_least_size(&self, answer: &mut Answer, instances: &Instances) -> Outcome<()> {
        let system = instances.asked.system();
        let (language, aim) = (instances.asked.file.language, instances.asked.aim);
        let Some(size) = answer.size.filter(|_| language == Language::Protocol && aim == Aim::Property) else {
            return Ok(());
        };
        let holds_at = |size, budget: &_| {
            let mut sizes = sizes_of_answer(answer, system);
            sizes[0] = size;
            let has_start = solve::start(system, &sizes, budget)?.is_some();
            has_start.then(|| Ok(instances.at(&sizes, 1, budget)?.holds)).transpose()
        };
        let least = self.extra("suggestions", |budget| Advisor::of(self).least_size(size, holds_at, budget))?;
        answer.suggestions.splice(0..0, least.flatten());
        Ok(())
    }
}

/// A verdict for these sizes alone.
pub(crate) fn sized_answer(asked: &Asked, sizes: &[usize], holds: bool) -> Answer {
    let system = asked.system();
    let size = (asked.file.is_varied || has_processes(system)).then_some(sizes[0]);
    Answer { size, sorts: other_sorts(system, sizes), ..Answer::new(Verdict::of(holds), size.is_some()) }
}
