//! The values of expressions, and the faults of computing them.

use hyperreg_model::rules::{Arithmetic, Domain, Node, Sort, Term, Terms, Value};
use hyperreg_model::source::Span;

use super::store::{Key, equation};
use super::{Binding, Cause, Executor, Place, Run};
use crate::murphi::tree::{Counted, Expr, Kind, Root, Selector};
use crate::murphi::types::{Type, TypeId};

/// The truth value, if there is one, with which an expression makes its invariant fail.
pub(super) type Fatal = Option<bool>;

/// How a value gets to a place.
#[derive(Clone, Copy)]
pub(super) enum Transfer {
    Assigned,
    /// As an argument or as the result of a function.
    Passed,
}

impl<'a> Executor<'a> {
    /// Whether the term has the value. The comparison goes into the branches of `If`, where it often folds.
    pub(super) fn has(&mut self, term: Term, value: Value) -> Term {
        let Node::If(test, then, otherwise) = *self.terms.node(term) else { return self.terms.is(term, value) };
        if self.terms.is_boolean(term) || !self.terms.domain(term).meets(&Domain::around(value)) {
            return self.terms.is(term, value);
        }
        if let Some(&known) = self.comparisons.get(&(term, value)) {
            return known;
        }
        let (then, otherwise) = (self.has(then, value), self.has(otherwise, value));
        let result = self.terms.ite(test, then, otherwise);
        self.comparisons.insert((term, value), result);
        result
    }

    pub fn may_be_undefined(&self, term: Term) -> bool {
        self.terms.domain(term).contains(self.undefined)
    }

    fn is_undefined(&mut self, term: Term) -> Term {
        if self.may_be_undefined(term) { self.has(term, self.undefined) } else { Term::FALSE }
    }

    pub(super) fn equal(&mut self, left: Term, right: Term) -> Term {
        match (self.terms.value(left), self.terms.value(right)) {
            (_, Some(value)) => self.has(left, value),
            (Some(value), _) => self.has(right, value),
            _ => equation(&mut self.terms, left, right),
        }
    }

    /// The comparison of two defined values.
    pub(super) fn less(&mut self, left: Term, right: Term) -> Term {
        if let (Some(left), Some(right)) = (self.terms.value(left), self.terms.value(right)) {
            return Terms::truth(left < right);
        }
        // A count has no true upper bound, and its domain is beyond these.
        let bounds = |term| self.terms.domain(term).numbers.filter(|&(low, high)| low > -1 << 31 && high < 1 << 31);
        let least =
            self.terms.domain(left).numbers.map(|(least, _)| least).filter(|least| least.unsigned_abs() < 1 << 31);
        match bounds(left).zip(bounds(right)) {
            // A counter that has no upper bound still has a lower one.
            None if self.terms.domain(left).is_unbounded()
                && bounds(right).zip(least).is_some_and(|(right, least)| right.1 <= least) =>
            {
                Term::FALSE
            }
            Some(((_, greatest), (least, _))) if greatest < least => Term::TRUE,
            Some(((least, _), (_, greatest))) if greatest <= least => Term::FALSE,
            _ => self.terms.less(left, right),
        }
    }

    /// That a value of the type `from` is defined, and no value of the type `to`.
    fn is_outside(&mut self, term: Term, from: TypeId, to: TypeId) -> Run<Term> {
        let (types, domain) = (&self.program.types, &self.program.types[to].domain);
        if types.are_same(from, to) || types[to].bound.is_none() && types[from].domain.is_within(domain) {
            return Ok(Term::FALSE);
        }
        let Some((least, _)) = domain.numbers else {
            let inside = self.terms.within(term, &domain.with(self.undefined));
            return Ok(self.terms.not(inside));
        };
        let (least, greatest) = (self.terms.number(least), self.greatest(to)?);
        let beyond = [self.less(term, least), self.less(greatest, term)];
        let (beyond, is_undefined) = (self.terms.or(beyond), self.is_undefined(term));
        let is_defined = self.terms.not(is_undefined);
        Ok(self.terms.and([is_defined, beyond]))
    }

    /// The upper bound of a range.
    pub(super) fn greatest(&mut self, of: TypeId) -> Run<Term> {
        match &self.program.types[of] {
            Type { bound: Some(bound), .. } => self.value(&self.program.bounds[*bound]),
            range => Ok(self.terms.number(range.domain.numbers.unwrap_or_default().1)),
        }
    }

    /// The value of a constant that follows the size of a sort.
    fn counted(&mut self, constant: usize, span: Span) -> Run<Term> {
        let (sort, more) = match self.program.counted.get(&constant) {
            Some(Counted::Defined(expr)) => return self.value(expr),
            Some(&Counted::Size(sort, more)) => (sort, more),
            None => return Err(self.source.error(span, "this gives no sort its size").into()),
        };
        let each = *self.counters.entry(sort).or_insert_with(|| self.terms.binder("j", Domain::sort(sort)));
        let (size, offset) = (self.terms.count(each, Term::TRUE), self.terms.number(more));
        Ok(if more == 0 { size } else { self.terms.arithmetic(Arithmetic::Add, size, offset) })
    }

    /// Whether an undefined value of the expression is copied to the type as it is, where CMurphi's code would do so.
    fn keeps_undefined(&self, expr: &Expr, to: TypeId, transfer: Transfer) -> bool {
        let is_enumeration = !self.program.types[to].domain.symbols.is_empty();
        match (&expr.kind, transfer) {
            (Kind::Designator(..), Transfer::Assigned) => true,
            (Kind::Designator(..) | Kind::Call(_), Transfer::Passed) => expr.of == to,
            (Kind::Call(_), Transfer::Assigned) => expr.of == to && is_enumeration,
            _ => false,
        }
    }

    /// What is assigned, passed or returned as a value of the simple type.
    pub(super) fn copied(&mut self, expr: &'a Expr, to: TypeId, transfer: Transfer) -> Run<Term> {
        let value = if self.keeps_undefined(expr, to, transfer) { self.raw(expr)? } else { self.value(expr)? };
        let outside = self.is_outside(value, expr.of, to)?;
        self.fault(outside, Cause::OutOfRange, expr.span);
        Ok(value)
    }

    fn expect_defined(&mut self, term: Term, span: Span) {
        let is_undefined = self.is_undefined(term);
        self.fault(is_undefined, Cause::Undefined, span);
    }

    /// Where a designator points, or where a call leaves its result. Anything else is a value.
    pub(super) fn binding(&mut self, expr: &'a Expr) -> Run<Binding> {
        let (root, selectors) = match &expr.kind {
            Kind::Designator(root, selectors) => (root, selectors),
            Kind::Call(call) => return self.call(call).map(Binding::Place),
            Kind::Undefined if !self.program.types[expr.of].is_simple() => {
                return Ok(Binding::Place(self.allocate(expr.of)));
            }
            Kind::Conditional(parts) if !self.program.types[expr.of].is_simple() => {
                return self.conditional_whole(parts, expr.of).map(Binding::Place);
            }
            _ => return self.value(expr).map(Binding::Value),
        };
        let mut place = match *root {
            Root::Global(leaf) => Place { leaf, key: Key::new() },
            Root::Local(slot) => match &self.frame[slot] {
                Binding::Place(place) => place.clone(),
                value => return Ok(value.clone()),
            },
        };
        for selector in selectors {
            match selector {
                Selector::Field(offset) => place.leaf += offset,
                Selector::Element(slot, span) => {
                    place = Place { leaf: place.leaf + 1, key: self.element(&place, *slot, *span)? };
                }
                Selector::Index(index, of) => {
                    let value = self.value(index)?;
                    self.expect_defined(value, index.span);
                    let outside = self.is_outside(value, index.of, *of)?;
                    self.fault(outside, Cause::NoIndex, index.span);
                    place.key.push(value);
                }
            }
        }
        Ok(Binding::Place(place))
    }

    /// The place of a target, or of an array or a record.
    pub(super) fn place(&mut self, expr: &'a Expr) -> Run<Place> {
        match self.binding(expr)? {
            Binding::Place(place) => Ok(place),
            _ => Err(self.source.error(expr.span, "expected a variable").into()),
        }
    }

    /// A simple value, which may be undefined.
    fn raw(&mut self, expr: &'a Expr) -> Run<Term> {
        let leaves = self.store.len();
        let value = match self.binding(expr)? {
            Binding::Place(place) => self.read(place.leaf, &place.key)?,
            Binding::Value(value) | Binding::Element(_, value) => value,
        };
        self.release(leaves);
        Ok(value)
    }

    /// The values of the leaves at a place, in terms of the indices that follow the key of `onto`.
    pub(super) fn leaves(&mut self, from: &Place, onto: &Place, of: TypeId) -> Run<Vec<Term>> {
        let offsets = 0..self.program.types[of].leaves;
        let read = |offset: usize| {
            let (source, target) = (self.store[from.leaf + offset].clone(), self.store[onto.leaf + offset].clone());
            let value = self.read(from.leaf + offset, &from.key)?;
            let pairs = source.indices[from.key.len()..].iter().zip(&target.indices[onto.key.len()..]);
            let map: Vec<_> =
                pairs.filter(|(old, new)| old != new).map(|(&old, &new)| (old, self.terms.bound(new))).collect();
            Ok(self.terms.substitute(value, &map))
        };
        offsets.map(read).collect()
    }

    /// Rumur compares arrays and records cell by cell, defined or not.
    fn equal_wholes(&mut self, [left, right]: &'a [Expr; 2]) -> Run<Term> {
        let leaves = self.store.len();
        let (one, other) = (self.place(left)?, self.place(right)?);
        let values = self.leaves(&one, &one, left.of)?.into_iter().zip(self.leaves(&other, &one, left.of)?);
        let mut parts = Vec::new();
        for (offset, (left, right)) in values.enumerate() {
            let (equal, content) = (self.equal(left, right), self.store[one.leaf + offset].clone());
            let indices = &content.indices[one.key.len()..];
            let fresh: Vec<_> = indices.iter().map(|&index| self.terms.binder_like(index)).collect();
            let map: Vec<_> = indices.iter().zip(&fresh).map(|(&old, &new)| (old, self.terms.bound(new))).collect();
            let equal = self.terms.substitute(equal, &map);
            parts.push(self.terms.forall(&fresh, equal));
        }
        self.release(leaves);
        Ok(self.terms.and(parts))
    }

    /// A simple value that is put to use. Only one of a scalarset or a union may be undefined.
    pub(super) fn value(&mut self, expr: &'a Expr) -> Run<Term> {
        self.truth(expr, None)
    }

    pub(super) fn truth(&mut self, expr: &'a Expr, fatal: Fatal) -> Run<Term> {
        let value = self.nested(|it| it.compute(expr, fatal))?;
        self.shallow(value)
    }

    /// The condition of an item. What its conjuncts have found defined is known to be so in its statements.
    pub(super) fn guard(&mut self, expr: &'a Expr, fatal: Fatal) -> Run<Term> {
        match &expr.kind {
            Kind::Junction { is_and: true, operands } => self.junction(true, operands, fatal, true),
            _ => self.truth(expr, fatal),
        }
    }

    fn compute(&mut self, expr: &'a Expr, fatal: Fatal) -> Run<Term> {
        let of = &self.program.types[expr.of];
        Ok(match &expr.kind {
            Kind::Constant(value, _) => self.terms.constant(*value),
            Kind::Counted(_, constant) => self.counted(*constant, expr.span)?,
            Kind::End(side) => self.terms.end(*side, of.domain.as_sort().unwrap_or(Sort::PROCESS)),
            Kind::Undefined => self.terms.constant(self.undefined),
            Kind::Designator(..) | Kind::Call(_) => {
                let value = self.raw(expr)?;
                if !of.compares_undefined() {
                    self.expect_defined(value, expr.span);
                }
                if of.domain.booleans { self.has(value, Value::Bool(true)) } else { value }
            }
            Kind::Not(operand) => {
                let operand = self.truth(operand, fatal.map(|fatal| !fatal))?;
                self.terms.not(operand)
            }
            Kind::Junction { is_and, operands } => self.junction(*is_and, operands, fatal, false)?,
            Kind::Conditional(parts) => self.conditional_value(parts)?,
            Kind::Equal(operands) if !self.program.types[operands[0].of].is_simple() => self.equal_wholes(operands)?,
            Kind::Equal(operands) | Kind::Less(operands) | Kind::Arithmetic(_, operands) => {
                let (left, right) = (self.value(&operands[0])?, self.value(&operands[1])?);
                match expr.kind {
                    Kind::Arithmetic(op, _) => self.arithmetic(op, left, right, expr.span),
                    Kind::Less(_) => self.less(left, right),
                    _ => self.equal(left, right),
                }
            }
            Kind::Bitwise(op, operands) => {
                let (left, right) = (self.value(&operands[0])?, self.value(&operands[1])?);
                self.bitwise(*op, left, right, expr.span)?
            }
            Kind::Count(parts) => self.count_elements(&parts.0, &parts.1)?,
            Kind::Quantified { is_forall, counter, body } => self.quantified(*is_forall, counter, body, fatal)?,
            Kind::IsUndefined(operand) => self.raw(operand).map(|value| self.is_undefined(value))?,
            Kind::IsMember(operand, of) => {
                let value = self.value(operand)?;
                self.terms.within(value, &self.program.types[*of].domain)
            }
        })
    }

    pub(super) fn arithmetic(&mut self, op: Arithmetic, left: Term, right: Term, span: Span) -> Term {
        if matches!(op, Arithmetic::Divide | Arithmetic::Remainder) {
            let is_zero = self.has(right, Value::Number(0));
            self.fault(is_zero, Cause::DivisionByZero, span);
        }
        let result = self.terms.arithmetic(op, left, right);
        let domain = self.terms.domain(result);
        if !domain.is_unbounded()
            && domain.numbers.is_none_or(|(least, greatest)| least == i64::MIN || greatest == i64::MAX)
        {
            let overflows = self.terms.is(result, Value::MISSING);
            self.fault(overflows, Cause::Overflow, span);
        }
        result
    }

    /// Computes a value only where the test holds. `None` if that is nowhere.
    pub(super) fn under(&mut self, test: Term, compute: impl FnOnce(&mut Self) -> Run<Term>) -> Run<Option<Term>> {
        let (path, before) = (self.path, self.store.clone());
        self.path = self.terms.and([path, test]);
        let value = if self.path == Term::FALSE { None } else { Some(compute(self)?) };
        let after = std::mem::replace(&mut self.store, before);
        self.path = path;
        self.merge(test, &after).map(|()| value)
    }

    fn junction(&mut self, is_and: bool, operands: &'a [Expr], fatal: Fatal, keeps_excluded: bool) -> Run<Term> {
        let (mut values, mut goes_on, mut excluded) = (Vec::new(), Term::TRUE, self.excluded.len());
        for (at, operand) in operands.iter().enumerate() {
            let fatal = fatal.filter(|&fatal| fatal != is_and || at + 1 == operands.len());
            let Some(value) = self.under(goes_on, |it| it.truth(operand, fatal))? else { break };
            values.push(value);
            let undecided = self.terms.signed(value, is_and);
            goes_on = self.terms.and([goes_on, undecided]);
            excluded = if at == 0 || keeps_excluded { self.excluded.len() } else { excluded };
        }
        self.excluded.truncate(excluded);
        Ok(if is_and { self.terms.and(values) } else { self.terms.or(values) })
    }

    /// A copy of the array or the record that is chosen, which the caller releases.
    fn conditional_whole(&mut self, [test, sides @ ..]: &'a [Expr; 3], of: TypeId) -> Run<Place> {
        let copy = self.allocate(of);
        let test = |it: &mut Self, arm: usize| if arm == 0 { it.value(test) } else { Ok(Term::TRUE) };
        self.branches(2, test, |it, arm| {
            let (leaves, source) = (it.store.len(), it.binding(&sides[arm])?);
            it.assign(&copy, of, source).map(|()| it.release(leaves))
        })?;
        Ok(copy)
    }

    fn conditional_value(&mut self, [test, then, otherwise]: &'a [Expr; 3]) -> Run<Term> {
        let (test, excluded) = (self.value(test)?, self.excluded.len());
        let mut branch = |is_then: bool, expr: &'a Expr| {
            let test = self.terms.signed(test, is_then);
            let value = self.under(test, |it| it.value(expr));
            self.excluded.truncate(excluded);
            value
        };
        Ok(match (branch(true, then)?, branch(false, otherwise)?) {
            (Some(then), Some(otherwise)) => self.terms.ite(test, then, otherwise),
            (then, otherwise) => then.or(otherwise).unwrap_or(Term::FALSE),
        })
    }
}
