//! Formulas over terms, evaluated on lassos of a rule system.

use hyperreg_model::Runs;
use hyperreg_model::logic::evaluate::{Bindings, Evaluator};
use hyperreg_model::logic::{Hyper, Index};
use hyperreg_model::rules::{Binder, Interpreter, Property, Sort, State, Term, Terms, Value};
use smallvec::SmallVec;

use super::Checker;

/// The property's formula. Without an alternation, the quantifiers that stand before its traces move into the body.
pub fn closed_formula(terms: &Terms, property: &Property) -> Hyper<Term> {
    let mut formula = property.formula();
    if formula.outer_block() == formula.prefix.len() {
        formula.body =
            property.frozen.iter().rev().fold(formula.body, |body, &binder| body.forall(terms.index(binder)));
    }
    formula
}

/// The value that an evaluator's flags stand for.
pub fn value_of(checker: &Checker, index: Index, flags: &[bool]) -> Value {
    if index.is_set {
        return Value::Number(flags.iter().rev().fold(0, |set, &is_member| set << 1 | i64::from(is_member)));
    }
    let mut values = checker.instance.values(&checker.system.terms, index.into());
    flags.iter().position(|&is_set| is_set).and_then(|place| values.nth(place)).unwrap_or(Value::MISSING)
}

/// How many flags an evaluator has for the index.
pub(super) fn size_of(checker: &Checker, index: Index) -> usize {
    match index.is_set {
        true => checker.instance.size(Sort::PROCESS),
        false => checker.system.terms.binder_domain(index.into()).count(&checker.instance.sizes),
    }
}

/// Lends an evaluator for formulas that read these lassos alone. Once the budget has stopped, its
/// results mean nothing.
pub fn evaluate<T>(checker: &Checker, runs: &Runs<State>, work: impl FnOnce(&Evaluator<Term>) -> T) -> T {
    let Checker { system, instance, budget } = *checker;
    let atom = |&term: &Term, step: usize, bindings: &Bindings| {
        let states: SmallVec<[&[Value]; 2]> = runs.traces.iter().map(|run| &run[step][..]).collect();
        let read = bindings.iter().filter(|(index, _)| system.terms.free(term).contains(&(*index).into()));
        let (binders, values): (SmallVec<[Binder; 4]>, SmallVec<[Value; 4]>) =
            read.map(|(index, flags)| (Binder::from(*index), value_of(checker, *index, flags))).unzip();
        let mut interpreter = Interpreter::new(&system.terms, instance, &states, budget);
        interpreter.with(&binders, &values, |it| it.holds(term)) == Ok(true)
    };
    let size = |index: Index| size_of(checker, index);
    let (steps, loop_start) = (runs.traces[0].len(), runs.loop_start.unwrap_or(0));
    work(&Evaluator { steps, loop_start, size: &size, atom: &atom, budget })
}
