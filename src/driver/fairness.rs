//! Whether a violation needs an unfair run.
//!
//! A formula cannot say that a process is unable to move. So the system gets one more bit, which a
//! process may set only where no step changes its variables.

use hyperreg_automata::mso::once;
use hyperreg_automata::system::System;
use hyperreg_automata::{Bdds, Nfa, Var};
use hyperreg_budget::Budget;
use hyperreg_instance::finite::check_size;
use hyperreg_model::Domain;
use hyperreg_model::error::Outcome;
use hyperreg_model::logic::{Formula, Hyper, Index};

use super::semantics::{Instance, some_trace};
use crate::context::Context;

fn own_bits(system: &System) -> Vec<usize> {
    system.vocabulary.visible().filter(|variable| !variable.shared).flat_map(|variable| variable.bits.clone()).collect()
}

fn with_blocked_bit(system: &System, budget: &Budget) -> Outcome<System> {
    let (g, width) = (Bdds::new(budget.clone()), system.width() as Var);
    let (blocked, mark) = (2 * width, 2 * width + 2);
    let changed = !g.equal(own_bits(system).into_iter().map(|bit| (2 * bit as Var, 2 * bit as Var + 1)));
    let step = system.step.load(&g, |var| var);
    let moves_anyway = Nfa::everywhere(g.implies(g.var(mark), g.and(g.var(blocked), changed)));
    let false_claims = step.intersect(&g, &once(g.var(mark)))?.intersect(&g, &moves_anyway)?;
    let honest = false_claims.project(&g, g.vars((0..width).map(|bit| 2 * bit + 1).chain([mark]))).complement(&g)?;
    let initial = system.initial.load(&g, |var| var).intersect(&g, &honest)?.store(&g);
    let step = step.intersect(&g, &honest.shift(&g, 1))?.store(&g);
    let mut vocabulary = system.vocabulary.clone();
    vocabulary.declare("(blocked)", Domain::Bool);
    Ok(g.check().map(|()| System::new(vocabulary, initial, step))?)
}

/// The weaker of two kinds of fairness under which the instance has a trace and satisfies its
/// formula, which starts with ∀.
pub(super) fn that_helps(instance: &Instance, budget: &Budget) -> Outcome<Option<&'static str>> {
    let (system, context) = (with_blocked_bit(instance.system, budget)?, Context::new(instance.options));
    let process = Index { id: instance.formula.index_names.len(), is_set: false };
    let index_names = [&instance.formula.index_names[..], &["i".to_owned()]].concat();
    let bit = |bit| Formula::bit(0, bit, process);
    let moves = Formula::any(own_bits(instance.system).into_iter().map(|own| !bit(own).iff(bit(own).next())));
    let blocked = bit(instance.system.width());
    let kinds = [
        (
            "a process that stays able to change its state does so eventually (weak fairness)",
            blocked.clone().or(moves.clone()).eventually().always(),
        ),
        (
            "a process that is able to change its state again and again does so eventually (strong fairness)",
            blocked.always().eventually().or(moves.eventually().always()),
        ),
    ];
    let holds = |formula: &Hyper| -> Outcome<bool> {
        Ok(check_size(&system, formula, instance.size, None, &context.for_instance(), budget)?
            .is_some_and(|decision| decision.holds))
    };
    for (words, fair) in kinds {
        let fair = fair.forall(process);
        let premise = Formula::all((0..instance.formula.outer_block()).map(|trace| fair.map_traces(&|_| trace)));
        let body = premise.implies(instance.formula.body.clone());
        if holds(&Hyper { prefix: instance.formula.prefix.clone(), body, index_names: index_names.clone() })? {
            return Ok(holds(&some_trace(fair, index_names))?.then_some(words));
        }
    }
    Ok(None)
}
