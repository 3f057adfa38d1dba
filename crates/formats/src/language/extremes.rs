//! `min(j. …)` and `max(j. …)` in an ordered sort.
//!
//! No term has such a value. A binder stands for it, until the nearest enclosing condition is rewritten without it.

use hyperreg_model::Operator;
use hyperreg_model::error::Error;
use hyperreg_model::rules::{Binder, Domain, Node, Term, Terms};
use hyperreg_model::source::Span;
use rustc_hash::FxHashMap;

use super::scope::Scope;
use super::types::{Leaf, Scalar, none};

pub(super) struct Extreme {
    is_max: bool,
    /// It is the extreme of `body`, over all values of `each`.
    each: Binder,
    body: Term,
    /// That the body is an element of the sort.
    counts: Term,
    /// What stands for it.
    binder: Binder,
    /// True of exactly one value of that binder.
    definition: Term,
    /// That it is not `none`.
    is_element: Term,
    span: Span,
}

impl Extreme {
    /// That it is an element below the other, or else above it.
    fn compared(&self, terms: &mut Terms, is_below: bool, other: Term) -> Term {
        let less = if is_below { terms.less(self.body, other) } else { terms.less(other, self.body) };
        let holds = if is_below == self.is_max {
            let each = terms.implies(self.counts, less);
            terms.forall(&[self.each], each)
        } else {
            terms.exists(&[self.each], less)
        };
        terms.and([self.is_element, holds])
    }

    fn equals(&self, terms: &mut Terms, other: Term) -> Term {
        if terms.domain(other).sorts.is_empty() {
            let both = [terms.not(self.is_element), terms.is(other, none(terms))];
            return terms.and(both);
        }
        let fits = terms.within(other, &terms.binder_domain(self.binder).clone());
        let is_it = terms.substitute(self.definition, &[(self.binder, other)]);
        terms.and([fits, is_it])
    }

    /// The condition without the binder. A comparison says what it means for the values of the body, so that a proof
    /// need not know that an extreme exists. For any other use, such as an index, the binder gets a quantifier.
    fn eliminate(&self, terms: &mut Terms, condition: Term) -> Term {
        let own = terms.bound(self.binder);
        let is_free = |terms: &Terms, term: Term| terms.free(term).contains(&self.binder);
        let rest = terms.rewrite(condition, &mut FxHashMap::default(), &mut |terms, term, operands| {
            let (is_left, other) = match *operands {
                [left, right] if left == own && !is_free(terms, right) => (true, right),
                [left, right] if right == own && !is_free(terms, left) => (false, left),
                _ => return terms.with_operands(term, operands),
            };
            match terms.node(term) {
                Node::Less(..) => self.compared(terms, is_left, other),
                Node::Equal(..) => self.equals(terms, other),
                _ => terms.with_operands(term, operands),
            }
        });
        if !is_free(terms, rest) {
            return rest;
        }
        let both = terms.and([self.definition, rest]);
        terms.exists(&[self.binder], both)
    }
}

impl Scope<'_> {
    pub fn extreme_element(&mut self, op: Operator, each: Binder, body: &Scalar, span: Span) -> Result<Scalar, Error> {
        let (none, elements) = (self.none(), Domain { sorts: body.values.sorts.clone(), ..Domain::default() });
        let with_none = |is_optional: bool| if is_optional { elements.with(none) } else { elements.clone() };
        let is_optional = !self.system.terms.domain(body.term).symbols.is_empty();
        let values = with_none(is_optional || !body.values.symbols.is_empty());
        let (is_max, body) = (op == Operator::Maximum, body.term);
        let binder = self.system.terms.binder("m", with_none(is_optional));
        let extreme = self.system.terms.bound(binder);
        let is_beyond = self.in_order(if is_max { Operator::Greater } else { Operator::Less }, body, extreme);
        let (has_place, counts) = (self.has_place(body), self.is_element(body));

        let terms = &mut self.system.terms;
        let tests = [terms.equal(body, extreme), is_beyond, has_place, counts, terms.is(body, none)];
        let [is_taken, is_passed, has_any, has_element, has_none] = tests.map(|test| terms.exists(&[each], test));
        let (is_bound, is_none, lacks_none) = (terms.not(is_passed), terms.is(extreme, none), terms.not(has_none));
        let is_extreme = terms.and([is_taken, is_bound]);
        let definition = terms.ite(has_any, is_extreme, is_none);
        let is_element = if is_max { has_element } else { terms.and([has_element, lacks_none]) };
        let definition = self.checked(definition, span)?;
        self.extremes.push(Extreme { is_max, each, body, counts, binder, definition, is_element, span });
        Ok(Scalar::new(extreme, values))
    }

    /// If the value is a condition, rids it of the extremes that follow the `known` ones. Any other value leaves them
    /// to the expression around it.
    pub fn bind_extremes(&mut self, mut value: Vec<Leaf>, known: usize) -> Result<Vec<Leaf>, Error> {
        if let [Leaf { path, scalar }] = &mut value[..]
            && path.is_empty()
            && scalar.values.is_boolean()
        {
            for extreme in self.extremes.split_off(known) {
                let condition = extreme.eliminate(&mut self.system.terms, scalar.term);
                scalar.term = self.checked(condition, extreme.span)?;
            }
        } else if self.depth == 0 {
            self.refuse_extremes(known)?;
        }
        Ok(value)
    }

    pub fn refuse_extremes(&self, known: usize) -> Result<(), Error> {
        let cause = "this `min` or `max` of an ordered type stands only inside a condition; \
                     to use its value, bind a name to it, as in `rule r(m: T) when m = max(j. …)`";
        self.extremes.get(known).map_or(Ok(()), |extreme| Err(self.source.error(extreme.span, cause)))
    }
}
