//! Whether a violation needs an unfair run.

use hyperreg_automata::mso::once;
use hyperreg_automata::system::System;
use hyperreg_automata::{Bdds, Nfa, Var};
use hyperreg_budget::Budget;
use hyperreg_instance::finite::check_size;
use hyperreg_model::Domain;
use hyperreg_model::error::Outcome;
use hyperreg_model::logic::{Formula, Hyper, Index};
use hyperreg_model::rules::Fairness;

use super::suggest;
use crate::context::Context;
use crate::inquiry::Inquiry;
use crate::report::{Answer, Remedy};
use crate::runs::semantics::automata::AutomataRuns;
use crate::runs::semantics::rules::RuleRuns;
use crate::runs::semantics::some_trace;

/// Suggests the assumption, if `that_helps` finds one under which the property holds at this size.
pub(super) fn suggest(
    inquiry: &Inquiry,
    answer: &mut Answer,
    size: usize,
    that_helps: impl FnOnce(&Budget) -> Outcome<Option<&'static str>>,
) -> Outcome<()> {
    if let Some(assumption) = inquiry.extra("suggestions", that_helps)?.flatten() {
        let message = format!("Assume fairness. The property holds at size {size} if {assumption}.");
        let remedy = Remedy::AssumeFairness { assumption: assumption.to_owned(), size };
        answer.suggestions.push(suggest::plain(remedy, message));
    }
    Ok(())
}

/// The weaker of two kinds of fairness for each rule under which the instance has the property.
pub(super) fn for_rules(runs: &RuleRuns, budget: &Budget) -> Outcome<Option<&'static str>> {
    let system = runs.system;
    let own = 0..system.history.as_ref().map_or(system.rules.len(), |history| history.stutter);
    let named = |first: usize| own.clone().filter(|&rule| system.first_alternative(rule) == first).collect();
    let each: Vec<Vec<usize>> = own.clone().map(named).filter(|rules: &Vec<usize>| !rules.is_empty()).collect();
    let kinds = [
        ("a rule that stays enabled for a process fires eventually (weak fairness)", false),
        ("a rule that is enabled for a process again and again fires eventually (strong fairness)", true),
    ];
    for (words, is_strong) in kinds {
        let mut fairer = system.clone();
        fairer.fairness.extend(each.iter().map(|rules| Fairness {
            name: String::new(),
            is_strong,
            rules: rules.clone(),
            each: Vec::new(),
        }));
        if runs.check(&fairer, runs.property, None, budget)?.is_some_and(|decision| decision.holds) {
            return Ok(Some(words));
        }
    }
    Ok(None)
}

fn own_bits(system: &System) -> Vec<usize> {
    system.vocabulary.visible().filter(|variable| !variable.shared).flat_map(|variable| variable.bits.clone()).collect()
}

/// A formula cannot say that a process is unable to move. So the system gets one more bit, which a process may set
/// only where no step changes its variables.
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
pub(super) fn for_automata(instance: &AutomataRuns, budget: &Budget) -> Outcome<Option<&'static str>> {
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
