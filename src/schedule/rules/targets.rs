//! Rumur's `cover` and `liveness`: conditions that some run must reach. They are decided at one size.

use hyperreg_formats::murphi::Target;
use hyperreg_instance::explicit;
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::RuleSystem;
use hyperreg_model::text::count;
use itertools::Itertools;

use super::finding::sized_answer;
use super::instances::Instances;
use crate::explain::formula;
use crate::inquiry::Inquiry;
use crate::load::rules::Aim;
use crate::report::{Answer, Cause, Doubt, Explanation, Verdict};
use crate::runs::sizes::usual_sizes;

/// The most steps to a trap that an explanation names.
const NAMED_STEPS: usize = 20;

impl Inquiry<'_> {
    /// Why the target is missed, if it is.
    fn miss(&self, system: &RuleSystem, target: &Target, sizes: &[usize]) -> Outcome<Option<String>> {
        let Some(parameters) = &target.from_every_state else {
            let met = explicit::reachable(system, &[target.holds], sizes, usize::MAX, self.budget)?;
            return Ok((met != [Some(true)]).then(|| format!("No run meets {}.", target.name)));
        };
        Ok(explicit::trap(system, target.holds, parameters, sizes, self.budget)?.map(|run| {
            let last = run.steps.len().saturating_sub(NAMED_STEPS);
            let rules = run.steps[last..].iter().map(|step| format!("`{}`", system.rules[step.rule].name)).join(", ");
            let state = match run.steps.len() {
                0 => "an initial state".to_owned(),
                steps => {
                    format!("the state after {}: {}{rules}", count(steps, "step"), if last > 0 { "…, " } else { "" })
                }
            };
            format!("No run meets {} from {state}.", target.name)
        }))
    }

    /// Adds the targets of a whole file to the answer for all else in it.
    pub(super) fn with_targets(&self, answer: Answer, instances: &Instances) -> Outcome<Answer> {
        let (asked, system) = (instances.asked, instances.asked.system());
        let Some(first) = asked.file.targets.first() else { return Ok(answer) };
        if asked.aim != Aim::WholeFile || answer.verdict != Verdict::Holds {
            return Ok(answer);
        }
        let sizes =
            instances.only().unwrap_or_else(|| usual_sizes(system, system.terms.sorts[0].declared.unwrap_or(1)));
        for target in &asked.file.targets {
            if let Some(summary) = self.context.timed("targets", || self.miss(system, target, &sizes))? {
                let explanation = Some(Explanation { part: Some(target.name.clone()), ..formula::plain(summary) });
                let smaller_undecided = instances.only().is_none();
                return Ok(Answer { explanation, smaller_undecided, ..sized_answer(asked, &sizes, false) });
            }
        }
        if instances.only().is_some() {
            return Ok(answer);
        }
        let reason = format!(
            "the invariants hold for every size, but {} is decided for one size at a time; \
             --declared-sizes asks for the file's own",
            first.name
        );
        let doubt = Doubt { holds_from: sizes[0], holds_up_to: sizes[0], ..Doubt::new(Cause::Unfit, reason) };
        Ok(Answer { doubt: Some(doubt), ..Answer::new(Verdict::Unknown, true) })
    }
}
