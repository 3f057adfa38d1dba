//! Formulas about a system that is given as automata.

use hyperreg_automata::compile::formula_over_bits;
use hyperreg_automata::system::Vocabulary;
use hyperreg_budget::Budget;
use hyperreg_model::error::Outcome;
use hyperreg_model::logic::Hyper;
use hyperreg_model::rules::{Domain, Goal, Kind, RuleSystem, Sort, Terms};
use hyperreg_model::source::{Source, Span};

use crate::language;

/// Reads a formula about the propositions of a transducer system. `None` stands for `deadlock_freedom()`.
pub fn read_formula(source: &Source, vocabulary: &Vocabulary, budget: &Budget) -> Outcome<Option<Hyper>> {
    let (mut system, each) = (RuleSystem::new(Terms::default()), [Domain::sort(Sort::PROCESS)]);
    for proposition in &vocabulary.variables {
        system.terms.add_variable(&proposition.name, &each, Domain::boolean(), Kind::State, Span::default());
    }
    let (property, _) = language::read_property(source, &mut system, &Default::default())?;
    if !property.hints.is_empty() {
        return Err(source
            .error(property.span, "hints need a system with rules; pass --invariant or --relation")
            .into());
    }
    if matches!(property.goal, Goal::Safety(_)) {
        return Ok(None);
    }
    formula_over_bits(&mut system, &property, source, budget).map(Some)
}
