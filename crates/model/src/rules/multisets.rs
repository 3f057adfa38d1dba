//! Multisets, as arrays whose order means nothing.

use super::{Binder, Rule, Term, Terms, Var};

/// The variables that hold a multiset, or an array of multisets. Each element lies in a *place*.
///
/// Whoever lists one promises that no rule and no property can tell two orders of the places apart, and that all free
/// places hold the same. A search may then take states that differ only in that order as one. The promise also covers
/// each firing whose parameter is a held place, and each instance of a check of all held places: it does the same for
/// that element wherever the element lies.
#[derive(Clone, Debug)]
pub struct Multiset {
    /// 1 where a place holds an element, and else 0. Its last index is the place.
    pub held: Var,
    /// The parts of an element. The indices of each start with those of `held`.
    pub fields: Vec<Var>,
}

/// An element: its place, and the rule after which it is read, if any.
type Element<'a> = (Term, Option<&'a Rule>);

fn fresh(terms: &mut Terms, like: &[Binder]) -> (Vec<Binder>, Vec<Term>) {
    let binders: Vec<Binder> = like.iter().map(|&binder| terms.binder_like(binder)).collect();
    let bound = binders.iter().map(|&binder| terms.bound(binder)).collect();
    (binders, bound)
}

fn read(terms: &mut Terms, variable: Var, outer: &[Term], (place, rule): Element, inner: &[Term]) -> Term {
    let arguments = [outer, &[place], inner].concat();
    match rule.and_then(|rule| rule.update(variable)) {
        Some(value) => terms.select(variable, value, &arguments),
        None => terms.read(variable, 0, &arguments),
    }
}

impl Multiset {
    pub fn variables(&self) -> impl Iterator<Item = Var> + '_ {
        std::iter::once(self.held).chain(self.fields.iter().copied())
    }

    /// How many places hold the same as `like`, before the rule or after it.
    fn occurrences(&self, terms: &mut Terms, outer: &[Term], like: Element, rule: Option<&Rule>) -> Term {
        let each = terms.binder_like(terms.variable(self.held).indices[outer.len()]);
        let (own, mut parts) = ((terms.bound(each), rule), Vec::new());
        for variable in self.variables() {
            let indices = terms.variable(variable).indices.clone();
            let (binders, inner) = fresh(terms, &indices[outer.len() + 1..]);
            let [one, other] = [own, like].map(|element| read(terms, variable, outer, element, &inner));
            let equal = terms.equal(one, other);
            parts.push(terms.forall(&binders, equal));
        }
        let same = terms.and(parts);
        terms.count(each, same)
    }

    /// That the rule leaves the same elements, in any order.
    pub(super) fn is_kept_by(&self, terms: &mut Terms, rule: &Rule) -> Term {
        if self.variables().all(|variable| rule.update(variable).is_none()) {
            return Term::TRUE;
        }
        let indices = terms.variable(self.held).indices.clone();
        let (binders, bound) = fresh(terms, &indices);
        let (outer, like) = (&bound[..bound.len() - 1], (bound[bound.len() - 1], None));
        let [before, after] = [None, Some(rule)].map(|rule| self.occurrences(terms, outer, like, rule));
        let same = terms.equal(before, after);
        terms.forall(&binders, same)
    }
}
