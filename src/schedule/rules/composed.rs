//! Refutation of a formula that fails on finite paths, by the engines for checks on states.
//!
//! All its traces move together in one system, as they do in a quantified proof, and a violation is a state of that
//! system. The paths that are found are checked like any other witness.

use hyperreg_budget::Budget;
use hyperreg_check::quantified::{Cases, Product, Stored};
use hyperreg_check::witness::Checker;
use hyperreg_instance::{bounded, explicit};
use hyperreg_model::Runs;
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::{Instance, RuleSystem, State, Term, Var};
use hyperreg_race::portfolio::{Task, race};

use super::instances::Instances;
use crate::tuning;

impl Instances<'_> {
    /// A run to a state that fails a check, if there is one.
    fn reach(
        &self,
        system: &RuleSystem,
        checks: &[Term],
        sizes: &[usize],
        budget: &Budget,
    ) -> Outcome<Option<explicit::Run>> {
        let (context, (delay, cost)) = (&self.context.for_instance(), tuning::BOUNDED_SEARCH_ON_TWINS);
        let tasks = vec![
            Task::new(0, 1, |budget| match explicit::decide(system, checks, sizes, false, context, &budget)? {
                explicit::Decision::Violated(run) => Ok(Some(Some(run))),
                _ => Ok(Some(None)),
            }),
            Task::new(delay, cost, |budget| {
                Ok(bounded::refute(system, checks, sizes, || true, context, &budget)?.map(Some))
            }),
        ];
        Ok(race(tasks, 1, budget)?.flatten())
    }

    /// Paths of the slice that violate the formula, or `Some(None)` if there are none. `None` if this cannot tell.
    pub(super) fn by_composition(&self, sizes: &[usize], budget: &Budget) -> Outcome<Option<Option<Runs<State>>>> {
        let (system, property) = (self.slice(), self.asked.goal());
        let Ok(product) = Product::new(system, property) else { return Ok(None) };
        let (copies, instance) = (product.copies.clone(), &Instance::new(&system.terms, sizes.to_vec()));
        let Ok(cases) = Cases::new(product, &Stored::export(&system.terms, Vec::new())) else { return Ok(None) };
        let mut is_complete = true;
        for at in 0..cases.len() {
            let Ok(case) = cases.case(at, false) else { return Ok(None) };
            budget.spend(case.system.terms.term_count() as u64 * tuning::WORK_TO_READ_A_TERM)?;
            let checks: Vec<Term> = case.goals.iter().flat_map(|goal| &goal.conclusions).map(|it| it.1).collect();
            let Some(run) = self.reach(&case.system, &checks, sizes, budget)? else { continue };
            let joint = Instance::new(&case.system.terms, sizes.to_vec());
            let part = |state: &State, copies: &[Var]| -> State {
                let slots = system.terms.state_variables().flat_map(|it| joint.slots(copies[it.0 as usize]));
                slots.map(|slot| state[slot]).collect()
            };
            let traces = copies.iter().map(|copies| run.states.iter().map(|state| part(state, copies)).collect());
            let paths = Runs { traces: traces.collect(), loop_start: None };
            // A case leaves out what else the formula awaits, and lets a trace rest that it does not watch.
            if cases.moving.len() == copies.len()
                && (Checker { system, instance, budget }).surely_violate(property, &paths)?
            {
                return Ok(Some(Some(paths)));
            }
            is_complete = false;
        }
        Ok(is_complete.then_some(None))
    }
}
