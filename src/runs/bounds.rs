//! The bounds at which a system with unbounded numbers is looked at, when one state or one step is wanted.

use std::borrow::Cow;

use hyperreg_model::limits;
use hyperreg_model::rules::{Bound, RuleSystem, Term, Value};

use crate::tuning;

/// The numbers that the terms name.
pub(crate) fn literals(system: &RuleSystem, roots: impl IntoIterator<Item = Term>) -> Vec<i64> {
    let number = |term| if let Some(Value::Number(number)) = system.terms.value(term) { Some(number) } else { None };
    system.terms.subterms(roots).into_iter().filter_map(number).collect()
}

/// The twin with this bound, or without one the system itself.
pub(crate) fn finite(system: &RuleSystem, bound: Option<Bound>) -> Cow<'_, RuleSystem> {
    bound.map_or(Cow::Borrowed(system), |bound| Cow::Owned(system.twin(bound)))
}

/// The system itself if it is finite. Else some twins, the small ones first, and then those that hold the numbers that
/// the terms name. What is found in a twin needs [`hyperreg_check::witness::Checker::confirms`].
pub(crate) fn finite_forms<'a>(
    system: &'a RuleSystem,
    roots: &[Term],
) -> impl Iterator<Item = Cow<'a, RuleSystem>> + use<'a> {
    let mut bounds = Vec::new();
    if system.is_unbounded() {
        let named = literals(system, roots.iter().copied()).into_iter().map(i64::saturating_abs);
        let named = named.filter(|&number| number < limits::BOUND).max().unwrap_or(0) + 1;
        bounds.extend(tuning::BOUNDS_OF_A_STATE);
        for larger in [named, (4 * named).min(limits::BOUND)] {
            bounds.extend((bounds.last() < Some(&larger)).then_some(larger));
        }
    }
    let itself = bounds.is_empty().then_some(Cow::Borrowed(system));
    itself.into_iter().chain(bounds.into_iter().map(|greatest| Cow::Owned(system.twin(Bound::with_margin(greatest)))))
}
