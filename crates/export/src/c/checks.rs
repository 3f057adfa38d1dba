//! The parts of properties that one run can be watched for: whenever a premise holds, a goal holds
//! now, in the next state, or eventually.

use hyperreg_check::witness::closed_formula;
use hyperreg_model::logic::{Formula, Quantifier};
use hyperreg_model::rules::{Binder, Kind, Property, Term, Terms};

/// One `struct hr_check` of the harness.
pub(super) struct Watch {
    pub binders: Vec<Binder>,
    pub is_at_start_only: bool,
    /// A constant of `enum hr_due`.
    pub due: &'static str,
    pub premise: Term,
    pub goal: Term,
}

impl Watch {
    pub fn invariant(goal: Term) -> Watch {
        Watch { binders: Vec::new(), is_at_start_only: false, due: "HR_NOW", premise: Term::TRUE, goal }
    }

    /// The watches that together say this formula under the enclosing quantifiers, `G` and premises.
    fn refined(mut self, terms: &mut Terms, formula: &Formula<Term>) -> Option<Vec<Watch>> {
        if let Some(goal) = terms.of_formula(formula) {
            return Some(vec![Watch { goal, ..self }]);
        }
        match formula.unquoted() {
            Formula::Always(body) if self.premise == Term::TRUE => {
                Watch { is_at_start_only: false, ..self }.refined(terms, body)
            }
            Formula::Next(goal) => Some(vec![Watch { due: "HR_NEXT", goal: terms.of_formula(goal)?, ..self }]),
            Formula::Eventually(goal) => {
                Some(vec![Watch { due: "HR_EVENTUALLY", goal: terms.of_formula(goal)?, ..self }])
            }
            Formula::Quantified(Quantifier::Forall, index, body) if !index.is_set => {
                self.binders.push((*index).into());
                self.refined(terms, body)
            }
            Formula::And(parts) => {
                let own = |part| Watch { binders: self.binders.clone(), ..self }.refined(terms, part);
                Some(parts.iter().map(own).collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
            }
            Formula::Or(parts) => {
                let (temporal, plain): (Vec<_>, Vec<_>) = parts.iter().partition(|part| part.has_temporal());
                let [rest] = temporal[..] else { return None };
                let excuse = terms.of_formula(&Formula::any(plain.into_iter().cloned()))?;
                let unexcused = terms.not(excuse);
                Watch { premise: terms.and([self.premise, unexcused]), ..self }.refined(terms, rest)
            }
            _ => None,
        }
    }
}

/// `None` if the property speaks of several runs or of the steps taken, or has another shape.
pub(super) fn watches(terms: &mut Terms, property: &Property) -> Option<Vec<Watch>> {
    let formula = closed_formula(terms, property);
    let is_plain = terms.reads(property.atoms()).iter().all(|&variable| terms.variable(variable).kind == Kind::State);
    let is_universal = matches!(&formula.prefix[..], [only] if only.quantifier == Quantifier::Forall);
    let whole = Watch { is_at_start_only: true, ..Watch::invariant(Term::TRUE) };
    (is_plain && is_universal).then(|| whole.refined(terms, &formula.body))?
}
