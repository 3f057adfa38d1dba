//! The warning that a property holds only because one of its premises is never true.

use hyperreg_budget::Budget;
use hyperreg_model::error::Outcome;
use hyperreg_model::logic::{Formula, Hyper, Quantifier, Trace};
use hyperreg_model::rules::{Goal, Property, Term};

use super::instances::Instances;
use crate::inquiry::Inquiry;
use crate::report::{Answer, Warning, WarningKind};
use crate::runs::semantics::rules::RuleRuns;
use crate::runs::sizes::{combinations, first_sizes};
use crate::tuning;

fn vacuous(answer: &mut Answer, cause: &str) {
    let message = format!("the verdict is vacuous: {cause}");
    answer.warnings.push(Warning { kind: WarningKind::Vacuous, message, path: None });
}

/// Each premise that the user wrote for the body or for one of its conjuncts, with the formula that
/// says that it is true at some time and for some processes.
fn premises(body: &Formula<Term>) -> Vec<(String, Formula<Term>)> {
    let lifted = |inner, wrap: &dyn Fn(Formula<Term>) -> Formula<Term>| {
        premises(inner).into_iter().map(|(text, is_met)| (text, wrap(is_met))).collect()
    };
    match body {
        Formula::Written(quote, inner) => match inner.unquoted() {
            // A negation that the user did not write is the premise of an implication.
            Formula::Or(operands) if let Some(Formula::Not(premise)) = operands.first() => {
                let text = if let Formula::Written(own, _) = &**premise { own.text() } else { quote.text() };
                vec![(text, (**premise).clone())]
            }
            _ => premises(inner),
        },
        Formula::And(parts) => parts.iter().flat_map(premises).collect(),
        Formula::Always(inner) => lifted(inner, &Formula::eventually),
        Formula::Quantified(Quantifier::Forall, index, inner) => lifted(inner, &|is_met| is_met.exists(*index)),
        _ => Vec::new(),
    }
}

impl Inquiry<'_> {
    /// The sizes that the verdict is for, or the first few of them.
    fn sizes_meant(&self, instances: &Instances, count: usize) -> Vec<Vec<usize>> {
        let system = instances.asked.system();
        let each =
            |processes| combinations(system, processes, &instances.bounds(count)).take(tuning::MOST_COMBINATIONS);
        let all = || first_sizes(system, count).flat_map(each).collect();
        instances.only().map_or_else(all, |sizes| vec![sizes])
    }

    /// A premise that no runs of the first sizes make true.
    fn idle_premise(&self, instances: &Instances, budget: &Budget) -> Outcome<Option<String>> {
        let property = &instances.asked.property;
        let Goal::Formula(formula) = &property.goal else { return Ok(None) };
        let some = |trace: &Trace| Trace { quantifier: Quantifier::Exists, name: trace.name.clone() };
        'premises: for (text, is_met) in premises(&formula.body) {
            let terms = &instances.slice().terms;
            let body = property.frozen.iter().fold(is_met, |body, &binder| body.exists(terms.index(binder)));
            let goal =
                Goal::Formula(Hyper { prefix: formula.prefix.iter().map(some).collect(), body, ..formula.clone() });
            let (is_met, mut largest) = (Property { goal, frozen: Vec::new(), ..property.clone() }, 0);
            for sizes in self.sizes_meant(instances, tuning::SIZES_WITH_A_PREMISE) {
                let runs = RuleRuns::new(instances.slice(), &is_met, &sizes, self.context.options)?;
                match runs.check(runs.system, &is_met, None, budget)? {
                    Some(decision) if decision.holds => continue 'premises,
                    Some(_) => largest = sizes[0],
                    None => {}
                }
            }
            let place =
                instances.only().map_or(format!("with up to {largest} processes"), |_| "at this size".to_owned());
            if largest > 0 {
                return Ok(Some(format!("the premise `{text}` is never true {place}")));
            }
        }
        Ok(None)
    }

    pub(super) fn warn_of_idle_premise(&self, answer: &mut Answer, instances: &Instances) -> Outcome<()> {
        if instances.is_universal() {
            let premise = |budget: &Budget| self.idle_premise(instances, &budget.share(tuning::PREMISE_WORK));
            self.extra("warnings", premise)?.flatten().iter().for_each(|cause| vacuous(answer, cause));
        }
        Ok(())
    }
}
