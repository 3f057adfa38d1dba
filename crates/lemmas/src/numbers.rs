//! Finite stand-ins for the types without a bound, and for the ranges that are too wide to list.
//!
//! The search works with a few numbers, as it does with a few processes. A type that has been *cut* to those keeps
//! [`Domain::is_open_ended`] as a mark. So a term keeps its shape, and gets its real types back before the checker
//! sees it. A large literal becomes a small constant (`literals.rs`).

use hyperreg_check::quantified::{Case, Parts, Stored};
use hyperreg_model::limits;
use hyperreg_model::rules::{Arithmetic, Binder, Bound, Domain, Node, RuleSystem, Term, Terms, Value, Var, for_all};
use rustc_hash::FxHashMap;

use crate::advice::Advice;
use crate::literals::{self, Literals};
use crate::tuning;

pub(crate) fn is_cut(domain: &Domain) -> bool {
    domain.is_open_ended && !domain.is_unbounded()
}

fn is_wide(domain: &Domain) -> bool {
    domain.numbers.is_some_and(|(least, greatest)| greatest.abs_diff(least) >= limits::LISTED_NUMBERS)
}

/// The types of all variables and binders.
fn domains(terms: &Terms) -> impl Iterator<Item = &Domain> {
    let binders = (0..terms.binder_count() as u32).map(|binder| terms.binder_domain(Binder(binder)));
    terms.variables.iter().map(|variable| &variable.domain).chain(binders)
}

fn change_domains(terms: &mut Terms, change: impl Fn(&Domain) -> Domain) {
    terms.change_domains(|variable| change(&variable.domain), |terms, binder| change(terms.binder_domain(binder)));
}

/// `nat` or `int` in place of its numbers.
fn opened(domain: &Domain) -> Domain {
    let is_natural = domain.numbers.is_some_and(|(least, _)| least >= 0);
    domain.without_numbers().union(&if is_natural { Domain::nat() } else { Domain::int() })
}

/// Whether some type has more numbers than a search can list.
pub(crate) fn are_many(terms: &Terms) -> bool {
    terms.declares_unbounded_numbers() || terms.state_variables().any(|it| is_wide(&terms.variable(it).domain))
}

/// The greatest number of the types that have been cut, if there are any.
pub(crate) fn reach(terms: &Terms) -> Option<i64> {
    domains(terms).filter(|domain| is_cut(domain)).filter_map(|domain| Some(domain.numbers?.1)).max()
}

/// A test for a wide range as two comparisons, whose literals can then be replaced.
fn with_plain_bounds(terms: &mut Terms, term: Term, operands: &[Term]) -> Term {
    match terms.node(term).clone() {
        Node::In(_, domain)
            if is_wide(&domain) && !domain.is_unbounded() && terms.domain(operands[0]).is_unbounded() =>
        {
            let (least, greatest) = domain.numbers.unwrap_or_default();
            let [least, greatest] = [least, greatest].map(|end| terms.number(end));
            let sides = [terms.less(operands[0], least), terms.less(greatest, operands[0])];
            let is_outside = terms.or(sides);
            let parts = [terms.within(operands[0], &opened(&domain)), terms.not(is_outside)];
            terms.and(parts)
        }
        _ => terms.with_operands(term, operands),
    }
}

/// Changes each term of a case and its advice. `change` also hears whether it is the new value of an unbounded number.
fn change_terms(case: &mut Case, advice: &mut Advice, mut change: impl FnMut(&mut Terms, Term, bool) -> Term) {
    let RuleSystem { terms, initial, rules, .. } = &mut case.system;
    for update in rules.iter_mut().flat_map(|rule| &mut rule.updates) {
        let is_number = terms.variable(update.variable).domain.is_unbounded();
        update.value = change(terms, update.value, is_number);
    }
    let in_rules = rules.iter_mut().flat_map(|rule| [&mut rule.guard, &mut rule.enabled]).chain([initial]);
    let in_goals =
        case.goals.iter_mut().flat_map(|it| it.conclusions.iter_mut().map(|it| &mut it.1).chain([&mut it.premise]));
    let in_conditions = case.conditions.iter_mut().flat_map(|it| it.fires.iter_mut().chain([&mut it.enabled]));
    for term in in_rules.chain(in_goals).chain(in_conditions).chain(&mut case.lasting).chain(advice.terms()) {
        *term = change(terms, *term, false);
    }
}

/// Gives a case `nat` or `int` in place of each wide range.
fn open_wide_ranges(case: &mut Case, advice: &mut Advice) {
    let RuleSystem { terms, initial, .. } = &mut case.system;
    let wide = terms.state_variables().map(|it| (it, terms.variable(it).domain.clone()));
    let wide: Vec<(Var, Domain)> = wide.filter(|(_, domain)| is_wide(domain) && !domain.is_unbounded()).collect();
    change_domains(terms, |domain| if is_wide(domain) { opened(domain) } else { domain.clone() });
    for (variable, domain) in wide {
        let (read, indices) = (terms.unchanged(variable, 0), terms.variable(variable).indices.clone());
        let is_within = terms.within(read, &domain);
        let is_within = for_all(terms, &indices, is_within);
        *initial = terms.and([*initial, is_within]);
    }
    let mut done = FxHashMap::default();
    change_terms(case, advice, |terms, term, _| terms.rewrite(term, &mut done, &mut with_plain_bounds));
}

/// Gives a case constants in place of its large literals. The result is the least reach that passes each literal.
fn abstract_literals(case: &mut Case, advice: &mut Advice) -> i64 {
    let mut literals = Literals::new(&case.system);
    let mut replace = |case: &mut Case, literals: &mut Literals| {
        change_terms(case, advice, |terms, term, is_number| {
            let term = literals.replace(terms, term);
            if is_number { literals.stand_in(terms, term, false) } else { term }
        });
    };
    replace(case, &mut literals);
    let (facts, reach) = literals.plan(&mut case.system.terms);
    if facts != Term::TRUE {
        replace(case, &mut literals);
        case.system.initial = case.system.terms.and([case.system.initial, facts]);
    }
    reach
}

/// Whether a system subtracts or names a negative number. If not, the search begins with one negative number for all.
fn can_fall(system: &RuleSystem) -> bool {
    let terms = &system.terms;
    terms.subterms(system.roots()).into_iter().any(|term| {
        matches!(terms.node(term), Node::Arithmetic(Arithmetic::Subtract, ..) | Node::Constant(Value::Number(..0)))
    })
}

/// The greatest number that the search begins with. Each further one costs more where numbers are indices, or may be
/// negative.
fn usual_reach(terms: &Terms, can_fall: bool) -> i64 {
    let is_costly = |variable: Var| {
        let declared = terms.variable(variable);
        declared.indices.iter().any(|&index| terms.binder_domain(index).is_unbounded())
            || can_fall && declared.domain.bounds().is_some_and(|(least, _)| least.is_none())
    };
    if terms.state_variables().any(is_costly) { tuning::FIRST_REACH_IF_COSTLY } else { tuning::FIRST_REACH }
}

/// Cuts the types of a case that have [many](are_many) numbers, if there are any. Its guards then exclude each step
/// beyond the cut, and the result is the guards without that.
pub(crate) fn cut(case: &mut Case, advice: &mut Advice) -> Option<Vec<Term>> {
    if !are_many(&case.system.terms) {
        return None;
    }
    open_wide_ranges(case, advice);
    let least_reach = abstract_literals(case, advice);
    let can_fall = can_fall(&case.system);
    let greatest = usual_reach(&case.system.terms, can_fall).max(least_reach).min(tuning::GREATEST_REACH);
    let (whole, mut twin) = (&case.system, case.system.twin(Bound { greatest, has_margin: false }));
    let floor = if can_fall { -greatest } else { -1 };
    let marked = |own: &Domain, whole: &Domain| {
        let has_floor = whole.bounds().is_none_or(|(least, _)| least.is_some());
        let numbers = own.numbers.map(|(least, most)| (if has_floor { least } else { floor.min(most) }, most));
        Domain { numbers, is_open_ended: whole.is_unbounded(), ..own.clone() }
    };
    for (own, original) in twin.terms.variables.iter_mut().zip(&whole.terms.variables) {
        own.domain = marked(&own.domain, &original.domain);
    }
    let of_binder = |terms: &Terms, binder: Binder| {
        let is_old = (binder.0 as usize) < whole.terms.binder_count();
        marked(
            terms.binder_domain(binder),
            if is_old { whole.terms.binder_domain(binder) } else { terms.whole_domain(binder) },
        )
    };
    twin.terms.change_domains(|variable| variable.domain.clone(), of_binder);
    Some(std::mem::replace(&mut case.system, twin).rules.iter().map(|rule| rule.guard).collect())
}

fn extended(domain: &Domain, (least, greatest): (i64, i64)) -> Domain {
    match domain.numbers {
        Some((low, high)) if is_cut(domain) => {
            let low = if low < 0 { low.min(least) } else { low };
            Domain { numbers: Some((low, high.max(greatest))), ..domain.clone() }
        }
        _ => domain.clone(),
    }
}

/// Lets each type that has been cut have all numbers of this range, or those of them that are not negative if it has
/// no others.
pub(crate) fn extend(terms: &mut Terms, range: (i64, i64)) {
    change_domains(terms, |domain| extended(domain, range));
}

/// Lets the values of some variables go up to this number at least.
pub(crate) fn extend_some(terms: &mut Terms, variables: &[Var], greatest: i64) {
    for variable in variables {
        let domain = &mut terms.variables[variable.0 as usize].domain;
        *domain = extended(domain, (0, greatest));
    }
    change_domains(terms, Domain::clone);
}

/// Takes the cut back, and gives some of the terms their literals again.
pub(crate) fn uncut<'a>(terms: &mut Terms, some: impl IntoIterator<Item = &'a mut Term>) {
    change_domains(terms, |domain| if is_cut(domain) { opened(domain) } else { domain.clone() });
    for term in some {
        *term = terms.map_reads(*term, &mut |terms, variable, trace, arguments| {
            literals::meaning(terms, variable).unwrap_or_else(|| terms.read(variable, trace, arguments))
        });
    }
}

/// Something for the checker, which must not see the cut.
pub(crate) fn export<T: Parts>(terms: &Terms, mut value: T) -> Stored<T> {
    if reach(terms).is_none() {
        return Stored::export(terms, value);
    }
    let mut terms = terms.clone();
    uncut(&mut terms, value.parts().into_iter().map(|part| &mut part.body));
    Stored::export(&terms, value)
}
