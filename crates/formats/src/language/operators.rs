//! Comparisons and arithmetic. A missing value is equal to nothing, and makes arithmetic missing.

use hyperreg_model::Operator;
use hyperreg_model::error::Error;
use hyperreg_model::rules::{Arithmetic, Domain, Node, Sort, SortInfo, Term, Terms, Value, for_all};

use super::scope::Scope;
use super::types::{Leaf, MOST_VALUES, Scalar, kind_name, processes};
use crate::syntax::{Expr, Kind};

pub(super) fn is_present(terms: &mut Terms, term: Term) -> Term {
    let is_missing = terms.is(term, Value::MISSING);
    terms.not(is_missing)
}

/// That the term is a number or an element of a sort, and no symbol.
pub(super) fn is_ordered(terms: &mut Terms, term: Term) -> Term {
    let symbols = terms.domain(term).symbols.clone();
    let cases: Vec<Term> = symbols.into_iter().map(|symbol| terms.is(term, Value::Symbol(symbol))).collect();
    let is_symbol = terms.or(cases);
    terms.not(is_symbol)
}

/// The least and the greatest result of an operator, and whether all between them are results.
fn bounds(op: Operator, (a, b): (i64, i64), (c, d): (i64, i64)) -> ((i64, i64), bool) {
    match op {
        Operator::Add => ((a.saturating_add(c), b.saturating_add(d)), true),
        Operator::Subtract => ((a.saturating_sub(d), b.saturating_sub(c)), true),
        Operator::Minimum => ((a.min(c), b.min(d)), true),
        Operator::Maximum => ((a.max(c), b.max(d)), true),
        _ => ((i64::MIN, i64::MAX), false),
    }
}

/// The term with two processes in each other's place.
fn renamed(terms: &mut Terms, term: Term, [one, other]: [Term; 2]) -> Term {
    let (is_one, is_other) = (terms.equal(term, one), terms.equal(term, other));
    let unless_one = terms.ite(is_other, one, term);
    terms.ite(is_one, other, unless_one)
}

impl Scope<'_> {
    /// `exchanged(value, j, k)`: the value with the two processes renamed to each other, also where they are indices.
    pub fn exchanged(&mut self, value: &Expr, pair: [&Expr; 2]) -> Result<Vec<Leaf>, Error> {
        let (mut leaves, mut names) = (self.value(value)?, [Term::FALSE; 2]);
        for (name, written) in names.iter_mut().zip(pair) {
            *name = self.argument(written, &processes())?;
            if *self.system.terms.domain(*name) != processes() {
                return Err(self.error(written, "only a process that always exists can be exchanged"));
            }
        }
        for leaf in &mut leaves {
            let (terms, mut map) = (&mut self.system.terms, Vec::new());
            for index in leaf.indices() {
                let own = terms.bound(index);
                map.push((index, renamed(terms, own, names)));
            }
            let moved = terms.substitute(leaf.scalar.term, &map);
            leaf.scalar.term = renamed(terms, moved, names);
        }
        Ok(leaves)
    }

    fn mismatch(&self, left: &Scalar, right: &Scalar, otherwise: impl Fn(&str) -> String, expr: &Expr) -> Error {
        let [left, right] = [left, right].map(|side| kind_name(&self.system.terms, &side.values));
        match left == right {
            true => self.error(expr, otherwise(&left)),
            false => self.error(expr, format!("the left side is {left}, but the right side is {right}")),
        }
    }

    fn needs_numbers(&self, left: &Scalar, right: &Scalar, expr: &Expr) -> Error {
        self.mismatch(left, right, |kind| format!("this operator needs numbers, but each side is {kind}"), expr)
    }

    /// Refuses what is not linear in the numbers without a bound. A factor of a finite type is a list of cases.
    fn expect_linear(&self, op: Operator, [left, right]: [&Scalar; 2], expr: &Expr) -> Result<(), Error> {
        let terms = &self.system.terms;
        let is_listed = |side: &Scalar| {
            let numbers = terms.domain(side.term).only_numbers();
            !side.values.is_unbounded() && numbers.count(&[]) as i128 <= MOST_VALUES
        };
        let cause = match (op, terms.value(right.term)) {
            (Operator::Multiply, _) if !is_listed(left) && !is_listed(right) => {
                format!(
                    "a `nat` or an `int` is multiplied only by a constant, or by a type of at most {MOST_VALUES} values"
                )
            }
            (Operator::Divide | Operator::Modulo, Some(Value::Number(0))) => "this divides by zero".to_owned(),
            (Operator::Divide | Operator::Modulo, None) => {
                "with a `nat` or an `int`, the right side of `/` and `mod` is a constant".to_owned()
            }
            _ => return Ok(()),
        };
        Err(self.error(expr, cause))
    }

    pub fn arithmetic(&mut self, op: Operator, left: Scalar, right: Scalar, expr: &Expr) -> Result<Scalar, Error> {
        let (Some(lefts), Some(rights)) = (left.values.numbers, right.values.numbers) else {
            if left.values.sorts.contains(&Sort::PROCESS) {
                return Err(self.error(expr, "processes have no numbers: write `right(i)`, `left(i)` or `first`"));
            }
            return Err(self.needs_numbers(&left, &right, expr));
        };
        let is_exact = left.values.is_unbounded() || right.values.is_unbounded();
        if is_exact {
            self.expect_linear(op, [&left, &right], expr)?;
        }
        let (terms, (a, b)) = (&mut self.system.terms, (left.term, right.term));
        let calculate = if is_exact { Terms::exact_arithmetic } else { Terms::arithmetic };
        let term = match op {
            Operator::Add => calculate(terms, Arithmetic::Add, a, b),
            Operator::Subtract => calculate(terms, Arithmetic::Subtract, a, b),
            Operator::Multiply => calculate(terms, Arithmetic::Multiply, a, b),
            Operator::Divide => calculate(terms, Arithmetic::Divide, a, b),
            Operator::Modulo => calculate(terms, Arithmetic::Remainder, a, b),
            _ => {
                let is_first = if op == Operator::Minimum { terms.less(a, b) } else { terms.less(b, a) };
                let (chosen, both) = (terms.ite(is_first, a, b), [a, b].map(|side| is_ordered(terms, side)));
                let (both, missing) = (terms.and(both), terms.constant(Value::MISSING));
                terms.ite(both, chosen, missing)
            }
        };
        if is_exact {
            return Ok(Scalar { term: self.checked(term, expr.span)?, values: Domain::int(), is_dense: false });
        }
        let divides = matches!(op, Operator::Divide | Operator::Modulo);
        let are_constant = lefts.0 == lefts.1 && rights.0 == rights.1;
        let overflows = match terms.domain(term).numbers {
            Some(ends) => ends.0 == i64::MIN || ends.1 == i64::MAX,
            None => are_constant && [a, b].iter().all(|&side| terms.domain(side).as_range().is_some()),
        };
        let counts =
            || terms.subterms([term]).iter().any(|&part| matches!(terms.node(part), Node::Count(..) | Node::Sum(..)));
        if divides && right.is_dense && right.values.contains(Value::Number(0)) || overflows && !counts() {
            return Err(self.error(expr, "this can divide by zero or overflow"));
        }
        let ((least, greatest), is_dense) = match terms.value(term) {
            Some(Value::Number(number)) if are_constant => ((number, number), true),
            _ => bounds(op, lefts, rights),
        };
        let is_dense = is_dense && left.is_dense && right.is_dense;
        Ok(Scalar { term: self.checked(term, expr.span)?, values: Domain::range(least, greatest), is_dense })
    }

    pub fn compare(&mut self, op: Operator, left: &Scalar, right: &Scalar, expr: &Expr) -> Result<Term, Error> {
        let are_numbers = left.values.numbers.is_some() && right.values.numbers.is_some();
        let (a, b) = (left.term, right.term);
        if op.is_equality() {
            let names_missing = [left, right].iter().any(|side| side.values == Domain::default());
            if !are_numbers && !names_missing && !self.are_compatible(&left.values, &right.values) {
                return Err(self.mismatch(left, right, |_| "the two sides have no value in common".to_owned(), expr));
            }
            let terms = &mut self.system.terms;
            let needs_presence = !names_missing && terms.domain(b).contains(Value::MISSING);
            let parts = [terms.equal(a, b), if needs_presence { is_present(terms, a) } else { Term::TRUE }];
            let equal = terms.and(parts);
            return Ok(terms.signed(equal, op == Operator::Equal));
        }
        if self.are_of_ordered_sort(left, right) {
            return Ok(self.in_order(op, a, b));
        }
        let is_plain = |side: &Scalar| match are_numbers {
            true => !side.values.booleans && side.values.sorts.is_empty(),
            false => !side.values.booleans && side.values.numbers.is_none() && side.values.sorts[..] == [Sort::PROCESS],
        };
        if !is_plain(left) || !is_plain(right) {
            if let [sort] = left.values.sorts[..]
                && sort != Sort::PROCESS
                && left.values.sorts == right.values.sorts
                && let SortInfo { name, is_ordered: false, .. } = &self.system.terms.sorts[sort.0 as usize]
            {
                let cause =
                    format!("this operator needs numbers or an `ordered type`, but each side is a value of `{name}`");
                return Err(self.error(expr, cause));
            }
            return Err(self.needs_numbers(left, right, expr));
        }
        let terms = &mut self.system.terms;
        let less = if matches!(op, Operator::Less | Operator::AtLeast) { terms.less(a, b) } else { terms.less(b, a) };
        if matches!(op, Operator::Less | Operator::Greater) {
            return Ok(less);
        }
        let parts = [terms.not(less), is_ordered(terms, a), is_ordered(terms, b)];
        Ok(terms.and(parts))
    }

    /// Warns of a test of numbers whose result needs no state, unless it compares constants.
    fn note_decided(&mut self, result: Term, sides: &[&Scalar], expr: &Expr) {
        let terms = &self.system.terms;
        let varies = sides.iter().any(|side| terms.value(side.term).is_none());
        let are_numbers = sides.iter().all(|side| side.values.numbers.is_some());
        if let Some(value) = terms.value(result).filter(|_| varies && are_numbers && sides[0].term != sides[1].term) {
            self.warn(expr, &format!("the types decide this comparison: it is always {}", value.is_true()));
        }
    }

    fn sides(&mut self, left: &Expr, right: &Expr) -> Result<(Vec<Leaf>, Vec<Leaf>), Error> {
        let is_bound = |side: &Expr| side.name().is_some_and(|name| self.binding(name).is_some());
        if is_bound(left) && !is_bound(right) {
            return self.sides(right, left).map(|(right, left)| (left, right));
        }
        let first = if is_bound(left) { self.value_for(left, &processes())? } else { self.value(left)? };
        let second = self.value_for(right, &first[0].scalar.values)?;
        Ok((first, second))
    }

    /// Records, arrays and sequences are equal if all their leaves are.
    pub fn comparison(&mut self, op: Operator, expr: &Expr) -> Result<Term, Error> {
        let (left, right) = self.sides(&expr.operands[0], &expr.operands[1])?;
        if op.is_equality() && !left[0].path.is_empty() {
            let equal = self.all_equal(&left, &right, &expr.operands[1])?;
            return Ok(self.system.terms.signed(equal, op == Operator::Equal));
        }
        let (left, right) = (self.only_leaf(left, &expr.operands[0])?, self.only_leaf(right, &expr.operands[1])?);
        let result = self.compare(op, &left, &right, expr)?;
        self.note_decided(result, &[&left, &right], expr);
        Ok(result)
    }

    fn all_equal(&mut self, left: &[Leaf], right: &[Leaf], expr: &Expr) -> Result<Term, Error> {
        self.compare_leaves(Operator::Equal, left, right, expr)
    }

    /// That the first leaves are in this relation, and all others equal wherever the left side has them.
    pub fn compare_leaves(
        &mut self,
        first: Operator,
        left: &[Leaf],
        right: &[Leaf],
        expr: &Expr,
    ) -> Result<Term, Error> {
        let (left, mut parts) = (self.completed(left, right), Vec::new());
        for (leaf, other) in left.iter().zip(self.aligned(right, &left, expr)?) {
            let op = if parts.is_empty() { first } else { Operator::Equal };
            let (exists, holds) = (self.exists_in(&left, leaf), self.compare(op, &leaf.scalar, &other, expr)?);
            let holds = self.system.terms.implies(exists, holds);
            parts.push(for_all(&mut self.system.terms, &leaf.indices(), holds));
        }
        Ok(self.system.terms.and(parts))
    }

    /// `value in {…}` or `value in low..high`.
    pub fn membership(&mut self, expr: &Expr) -> Result<Term, Error> {
        let (written, items) = (&expr.operands[0], &expr.operands[1].operands);
        let is_bound = written.name().is_some_and(|name| self.binding(name).is_some());
        let value = if is_bound { self.value_for(written, &processes())? } else { self.value(written)? };
        if expr.operands[1].kind == Kind::Set {
            let mut ways = Vec::new();
            for item in items {
                let other = self.value_for(item, &value[0].scalar.values)?;
                ways.push(self.all_equal(&value, &other, expr)?);
            }
            return Ok(self.system.terms.or(ways));
        }
        let (value, low, high) = (self.only_leaf(value, written)?, self.scalar(&items[0])?, self.scalar(&items[1])?);
        let ends = [
            self.compare(Operator::AtLeast, &value, &low, expr)?,
            self.compare(Operator::AtMost, &value, &high, expr)?,
        ];
        let result = self.system.terms.and(ends);
        self.note_decided(result, &[&value, &low, &high], expr);
        Ok(result)
    }
}
