//! Expressions about one state of each trace, as typed terms.

use hyperreg_model::Operator;
use hyperreg_model::error::{Error, nearest};
use hyperreg_model::logic::Quantifier;
use hyperreg_model::rules::{Binder, Domain, Side, Sort, Term, Value};

use super::scope::{Binding, Scope};
use super::sequences::is_sequence;
use super::types::{Leaf, Scalar, Selector, processes};
use crate::syntax::{Expr, Kind, Op, Unary};
use crate::templates;

/// The function that renames two processes to each other in a value.
pub(super) const EXCHANGED: &str = "exchanged";

fn truth(term: Term) -> Vec<Leaf> {
    Scalar::new(term, Domain::boolean()).leaves()
}

impl Scope<'_> {
    /// A condition that is all of a declaration.
    pub fn whole_condition(&mut self, expr: &Expr) -> Result<Term, Error> {
        self.bindings = 0;
        let condition = self.condition(expr)?;
        self.checked(condition, expr.span)
    }

    pub fn condition(&mut self, expr: &Expr) -> Result<Term, Error> {
        let value = self.value(expr)?;
        match &value[..] {
            [Leaf { path, scalar }] if path.is_empty() && scalar.values.is_boolean() => Ok(scalar.term),
            _ => Err(self.error(expr, format!("expected a condition, but this is {}", self.described(&value)))),
        }
    }

    pub fn only_leaf(&self, mut value: Vec<Leaf>, expr: &Expr) -> Result<Scalar, Error> {
        match value[0].path.is_empty() {
            true => Ok(value.swap_remove(0).scalar),
            false => Err(self.error(expr, format!("expected a single value, but this is {}", self.described(&value)))),
        }
    }

    pub fn scalar(&mut self, expr: &Expr) -> Result<Scalar, Error> {
        let value = self.value(expr)?;
        self.only_leaf(value, expr)
    }

    /// A process may have the name of a value. This tells them apart by what is wanted.
    pub fn value_for(&mut self, expr: &Expr, wanted: &Domain) -> Result<Vec<Leaf>, Error> {
        let Some(name) = expr.name().filter(|_| wanted.sorts.contains(&Sort::PROCESS)) else { return self.value(expr) };
        match self.binding(name) {
            Some(Binding::Value(value)) => Ok(value.clone()),
            None if !self.is_taken(name)
                && !name.contains('_')
                && !matches!(name, "first" | "last" | "none" | "missing") =>
            {
                let hint =
                    nearest(name, self.variable_names().iter().map(String::as_str).filter(|other| other.len() > 1));
                Err(self.error(expr, format!("the variable `{name}` is not bound by a quantifier{hint}")))
            }
            _ => self.value(expr),
        }
    }

    /// A value that can be among the wanted ones.
    pub fn argument(&mut self, expr: &Expr, wanted: &Domain) -> Result<Term, Error> {
        let value = self.value_for(expr, wanted)?;
        let scalar = self.only_leaf(value, expr)?;
        self.expect_some(&scalar, wanted, expr).map(|()| scalar.term)
    }

    pub fn set(&self, expr: &Expr) -> Option<Binder> {
        if let Some(Binding::Set(set)) = self.binding(expr.name()?) { Some(*set) } else { None }
    }

    fn expect_set(&self, expr: &Expr) -> Result<Binder, Error> {
        self.set(expr).ok_or_else(|| match expr.name() {
            Some(name) if self.binding(name).is_some() => self.error(
                expr,
                format!("`{name}` is not a set of processes: sets, and only they, start with a capital letter"),
            ),
            Some(name) if !self.is_taken(name) => {
                self.error(expr, format!("the variable `{name}` is not bound by a quantifier"))
            }
            _ => self.error(expr, "expected values in braces, a range, or a variable for a set of processes"),
        })
    }

    fn conditions(&mut self, exprs: &[Expr]) -> Result<Vec<Term>, Error> {
        exprs.iter().map(|expr| self.condition(expr)).collect()
    }

    pub fn value(&mut self, expr: &Expr) -> Result<Vec<Leaf>, Error> {
        let known = self.extremes.len();
        self.depth += 1;
        let value = self.open_value(expr);
        self.depth -= 1;
        self.bind_extremes(value?, known)
    }

    /// A value in which the binders of [`Scope::extremes`] may be free.
    fn open_value(&mut self, expr: &Expr) -> Result<Vec<Leaf>, Error> {
        let operands = &expr.operands;
        Ok(match &expr.kind {
            Kind::Bool(value) => self.constant(Value::Bool(*value)).leaves(),
            Kind::Number(number) => self.constant(Value::Number(*number)).leaves(),
            Kind::Name(name) => self.named(name, expr, false)?,
            Kind::Index => self.indexed(expr)?,
            Kind::Field(field) => self.field(field, expr)?,
            Kind::Call(name) => self.call(name, expr)?,
            Kind::Case => self.case(expr)?,
            Kind::Array => self.listed_sequence(expr)?,
            Kind::Record(fields) => {
                let mut record = Vec::new();
                for (field, operand) in fields.iter().zip(operands) {
                    for mut leaf in self.value(operand)? {
                        leaf.path.insert(0, Selector::Field(field.clone()));
                        record.push(leaf);
                    }
                }
                record
            }
            Kind::Unary(Unary::Minus) => {
                let (zero, operand) = (self.constant(Value::Number(0)), self.scalar(&operands[0])?);
                if operand.values.numbers.is_none() {
                    return Err(self.error(expr, "`-` needs a number"));
                }
                self.arithmetic(Operator::Subtract, zero, operand, expr)?.leaves()
            }
            Kind::Op(Op::Value(op)) if !op.is_comparison() => self.calculation(*op, expr)?,
            Kind::Count(name) => {
                let binder = self.bind(name, expr.span, operands.get(1))?;
                if self.system.terms.is_set(binder) {
                    return Err(
                        self.error(expr, "sets cannot be counted; the name of a process starts with a small letter")
                    );
                }
                self.expect_finite(binder, expr)?;
                let body = self.condition(&operands[0])?;
                self.bound.pop();
                let term = self.system.terms.count(binder, body);
                Scalar { term, values: self.system.terms.domain(term).clone(), is_dense: false }.leaves()
            }
            Kind::Aggregate(op, name) => self.aggregate(*op, name, expr)?.leaves(),
            _ => truth(self.test(expr)?),
        })
    }

    fn calculation(&mut self, op: Operator, expr: &Expr) -> Result<Vec<Leaf>, Error> {
        let (left, right) = (self.scalar(&expr.operands[0])?, self.scalar(&expr.operands[1])?);
        if matches!(op, Operator::Minimum | Operator::Maximum) && self.are_of_ordered_sort(&left, &right) {
            let extreme = self.extreme_of_two(op, &left, &right);
            return self.checked(extreme.term, expr.span).map(|_| extreme.leaves());
        }
        self.arithmetic(op, left, right, expr).map(Scalar::leaves)
    }

    /// The expressions that are always conditions.
    fn test(&mut self, expr: &Expr) -> Result<Term, Error> {
        let operands = &expr.operands;
        Ok(match &expr.kind {
            _ if expr.is_temporal() => return Err(self.error(expr, "temporal operators are not allowed here")),
            Kind::Unary(Unary::Not) | Kind::Op(Op::And | Op::Or | Op::Implies | Op::Iff | Op::Xor) => {
                let (parts, terms) = (self.conditions(operands)?, &mut self.system.terms);
                match expr.kind {
                    Kind::Op(Op::And) => terms.and(parts),
                    Kind::Op(Op::Or) => terms.or(parts),
                    Kind::Op(Op::Implies) => terms.implies(parts[0], parts[1]),
                    Kind::Op(Op::Iff) => terms.equal(parts[0], parts[1]),
                    Kind::Op(Op::Xor) => terms.differ(parts[0], parts[1]),
                    _ => terms.not(parts[0]),
                }
            }
            Kind::Quantified(quantifier, name) => {
                let (binder, body) = (self.bind(name, expr.span, operands.get(1))?, self.condition(&operands[0])?);
                self.bound.pop();
                match quantifier {
                    Quantifier::Forall => self.system.terms.forall(&[binder], body),
                    Quantifier::Exists => self.system.terms.exists(&[binder], body),
                }
            }
            Kind::Op(Op::Subset) => self.compare_sets(false, expr)?,
            Kind::Op(Op::Value(op)) if op.is_equality() && self.set(&operands[0]).is_some() => {
                let same = self.compare_sets(true, expr)?;
                self.system.terms.signed(same, *op == Operator::Equal)
            }
            Kind::Op(Op::Value(op)) => self.comparison(*op, expr)?,
            Kind::Op(Op::In) if matches!(operands[1].kind, Kind::Set | Kind::Op(Op::Range)) => self.membership(expr)?,
            Kind::Op(Op::In) => {
                let (process, set) = (self.argument(&operands[0], &processes())?, self.expect_set(&operands[1])?);
                self.system.terms.member(process, set)
            }
            Kind::Set => return Err(self.error(expr, "a set of values stands only after `in` or `:=`")),
            _ => return Err(self.error(expr, "expected a condition or a value")),
        })
    }

    fn compare_sets(&mut self, both_ways: bool, expr: &Expr) -> Result<Term, Error> {
        let (left, right) = (self.expect_set(&expr.operands[0])?, self.expect_set(&expr.operands[1])?);
        let terms = &mut self.system.terms;
        let each = terms.binder("k", processes());
        let process = terms.bound(each);
        let (left, right) = (terms.member(process, left), terms.member(process, right));
        let body = if both_ways { terms.equal(left, right) } else { terms.implies(left, right) };
        Ok(terms.forall(&[each], body))
    }

    /// The definition that a name stands for, if it has parameters.
    fn function<'n>(&self, name: &'n str, expr: &Expr) -> Result<Option<(&'n str, usize)>, Error> {
        let found = self.on_trace(name, expr, |own| self.has(own))?;
        Ok(found.filter(|(own, _)| self.vocabulary.definitions.contains_key(*own)))
    }

    fn apply(&mut self, (name, trace): (&str, usize), written: &[Expr], expr: &Expr) -> Result<Vec<Leaf>, Error> {
        let mut arguments = Vec::new();
        for (at, argument) in written.iter().enumerate() {
            let wanted =
                self.vocabulary.definitions[name].parameters.get(at).filter(|leaves| leaves[0].path.is_empty());
            arguments.push(match wanted.map(|leaves| leaves[0].scalar.values.clone()) {
                Some(wanted) => Scalar::new(self.argument(argument, &wanted)?, wanted).leaves(),
                None => self.value(argument)?,
            });
        }
        if written.is_empty() && self.is_of_process(name) {
            arguments.extend(self.implicit.clone().map(Scalar::leaves));
        }
        self.expand(name, trace, &arguments, expr)
    }

    fn indexed(&mut self, expr: &Expr) -> Result<Vec<Leaf>, Error> {
        let base = &expr.operands[0];
        let array = match base.name() {
            Some(name) if self.binding(name).is_none() => match self.function(name, base)? {
                Some(found) if !self.vocabulary.definitions[found.0].parameters.is_empty() => {
                    return self.apply(found, &expr.operands[1..], expr);
                }
                _ => self.named(name, base, true)?,
            },
            _ => self.value(base)?,
        };
        if is_sequence(&array) {
            return self.part_of_sequence(array, expr);
        }
        let Some(Selector::Index(index)) = array[0].path.first() else {
            let variable = base.name().and_then(|name| self.on_trace(name, base, |own| self.is_variable(own)).ok()?);
            return Err(match variable {
                Some((name, _)) => self.error(expr, format!("`{name}` is shared, so it takes no process")),
                None => self.error(expr, format!("{} takes no index", self.described(&array))),
            });
        };
        let at = self.argument(&expr.operands[1], &self.system.terms.binder_domain(*index).clone())?;
        Ok(self.entry(array, at))
    }

    /// A field of an array of records is the array of their fields.
    fn field(&mut self, field: &str, expr: &Expr) -> Result<Vec<Leaf>, Error> {
        let record = self.value(&expr.operands[0])?;
        let (mut found, mut others) = (Vec::new(), Vec::new());
        for mut leaf in record.clone() {
            let Some(at) = leaf.path.iter().position(|step| matches!(step, Selector::Field(_))) else {
                return Err(self.error(expr, format!("{} has no fields", self.described(&record))));
            };
            match leaf.path.remove(at) {
                Selector::Field(name) if name != field => others.push(name),
                _ => found.push(leaf),
            }
        }
        if found.is_empty() {
            let hint = nearest(field, others.iter().map(String::as_str));
            return Err(self.error(expr, format!("this record has no field `{field}`{hint}")));
        }
        Ok(found)
    }

    fn call(&mut self, name: &str, expr: &Expr) -> Result<Vec<Leaf>, Error> {
        if let Some(found) = self.function(name, expr)? {
            return self.apply(found, &expr.operands, expr);
        }
        let side = if matches!(name, "left" | "first") { Side::Left } else { Side::Right };
        match (name, &expr.operands[..]) {
            ("left" | "right" | "succ", [of]) => {
                let (of, wraps) = (self.argument(of, &processes())?, self.system.is_ring && name != "succ");
                return Ok(Scalar::new(self.system.terms.neighbour(side, wraps, of), processes()).leaves());
            }
            ("first" | "last", [process]) => {
                let (process, terms) = (self.argument(process, &processes())?, &mut self.system.terms);
                let end = terms.end(side, Sort::PROCESS);
                return Ok(truth(terms.equal(process, end)));
            }
            (EXCHANGED, [value, one, other]) => return self.exchanged(value, [one, other]),
            ("min", [_, _]) => return self.calculation(Operator::Minimum, expr),
            ("max", [_, _]) => return self.calculation(Operator::Maximum, expr),
            _ => {}
        }
        if let Some(value) = self.on_sequences(name, expr)? {
            return Ok(value);
        }
        if let Some(formula) = self.relation(name, expr)? {
            let term = self.system.terms.of_formula(&formula);
            return term.map(truth).ok_or_else(|| self.error(expr, "this speaks of steps, so it is not allowed here"));
        }
        let cause = match name {
            _ if templates::names().any(|template| template == name) => "a template is not allowed here".to_owned(),
            "sum" | "min" | "max" if expr.operands.len() == 1 => {
                format!("write `{name}(j. value)`, with a space after the dot")
            }
            "count" => "write `count(j. condition)`".to_owned(),
            _ => {
                let defined = self.vocabulary.definitions.keys().map(String::as_str);
                let built_in =
                    ["first", "last", "left", "right", "same", "same_step", "same_enabled", "fires", "enabled"];
                let others = defined.chain(built_in).filter(|other| *other != name);
                format!("`{name}(…)` is not a condition{}", nearest(name, others))
            }
        };
        Err(self.error(expr, cause))
    }

    fn case(&mut self, expr: &Expr) -> Result<Vec<Leaf>, Error> {
        if !matches!(expr.operands[expr.operands.len() - 2].kind, Kind::Bool(true)) {
            return Err(self.error(expr, "the last condition of a `case` must be `true`"));
        }
        let mut branches = Vec::new();
        for branch in expr.operands.chunks(2) {
            branches.push((self.condition(&branch[0])?, self.value(&branch[1])?, &branch[1]));
        }
        let (_, mut result, mut later) = branches.swap_remove(branches.len() - 1);
        for (test, value, written) in branches.into_iter().rev() {
            result = self.completed(&result, &value);
            let aligned = self.aligned(&value, &result, written)?;
            for (Leaf { scalar, .. }, then) in result.iter_mut().zip(aligned) {
                if !self.can_mix(&then.values, &scalar.values) {
                    return Err(self.error(later, "the branches have different types"));
                }
                let term = self.system.terms.ite(test, then.term, scalar.term);
                let values = then.values.union(&scalar.values);
                if values.is_boolean() && !self.system.terms.is_boolean(term) {
                    return Err(self.error(later, "a condition cannot be missing"));
                }
                *scalar = Scalar { term: self.checked(term, expr.span)?, values, is_dense: false };
            }
            later = written;
        }
        Ok(result)
    }

    /// Whether one expression may have values of both: they are of one kind, or some type has both kinds.
    pub fn can_mix(&self, left: &Domain, right: &Domain) -> bool {
        let is_extra = |values: &Domain| values.is_within(&Domain::around(self.none()));
        let is_symbolic = |values: &Domain| !values.booleans && values.numbers.is_none() && values.sorts.is_empty();
        let has_both = |domain: &Domain| domain.meets(left) && domain.meets(right);
        left.meets(right)
            || left.numbers.is_some() && right.numbers.is_some()
            || is_symbolic(left) && is_symbolic(right)
            || is_extra(left)
            || is_extra(right)
            || self.system.terms.variables.iter().any(|variable| has_both(&variable.domain))
    }
}
