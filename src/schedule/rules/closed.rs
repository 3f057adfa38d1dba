//! Single sizes of a system with unbounded numbers: those at which no state breaks the property, and those at which the
//! numbers never pass some bound.
//!
//! At the latter, the twin has exactly the runs of the system, so it can show that a property holds. That needs a
//! system in which only the values of variables are unbounded: no index, parameter, choice or quantifier is.

use hyperreg_budget::Budget;
use hyperreg_model::error::Outcome;
use hyperreg_model::limits;
use hyperreg_model::rules::{Bound, Domain, RuleSystem, Sort, Term, Value};
use hyperreg_prover::entails;

use super::instances::Instances;

/// That each sort has its size.
fn have_sizes(system: &mut RuleSystem, sizes: &[usize]) -> Term {
    let (terms, mut parts) = (&mut system.terms, Vec::new());
    for (sort, &size) in (0..).map(Sort).zip(sizes) {
        if terms.sorts[sort.0 as usize].is_finite {
            let each = terms.binder("j", Domain::sort(sort));
            let count = terms.count(each, Term::TRUE);
            parts.push(terms.is(count, Value::Number(size as i64)));
        }
    }
    terms.and(parts)
}

impl Instances<'_> {
    /// Whether no state of these sizes breaks the property, reachable or not, as with mutual exclusion and one process.
    fn holds_in_any_state(&self, sizes: &[usize], budget: &Budget) -> Outcome<bool> {
        let Some(checks) = self.checks() else { return Ok(false) };
        let mut system = self.asked.system().clone();
        let (premise, conclusion) = (have_sizes(&mut system, sizes), system.terms.and(checks));
        entails(&system, &[premise], conclusion, budget)
    }

    /// Whether the property holds at these sizes. `None` if that cannot be told without a proof for every size.
    pub(super) fn decide_size(&self, sizes: &[usize], budget: &Budget) -> Outcome<Option<bool>> {
        if self.holds_in_any_state(sizes, budget)? { Ok(Some(true)) } else { self.decide_uncut(sizes, budget) }
    }

    /// The same by a twin that cuts nothing off. `None` if no such twin is found.
    fn decide_uncut(&self, sizes: &[usize], budget: &Budget) -> Outcome<Option<bool>> {
        let most = self.context.options.max_size.map_or(limits::BOUND, |most| most as i64);
        let bounds = std::iter::successors((most > 0).then_some(1), |&last| (last < most).then(|| most.min(2 * last)));
        for bound in bounds.map(Bound::with_margin) {
            let mut system = self.asked.system().clone();
            budget.spend(system.terms.term_count() as u64)?;
            let Some([is_inside, stays_inside]) = system.staying_within(bound) else { break };
            let premises = [system.initial, have_sizes(&mut system, sizes)];
            if !entails(&system, &premises, is_inside, budget)? {
                continue;
            }
            let twin = system.twin(bound);
            if twin.terms.may_overflow() {
                break;
            }
            let holds = |asked| Instances::new(&asked, self.context).at(sizes, 1, budget).map(|it| it.holds);
            if holds(self.asked.invariance(twin, stays_inside))? {
                return holds(self.asked.twin(bound, bound.greatest)).map(Some);
            }
        }
        Ok(None)
    }
}
