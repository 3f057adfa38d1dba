//! The few literals of one state that make a formula true in it.
//!
//! In them, a binder stands for each element of the state, so that a subset of them is a cube.

use rustc_hash::{FxHashMap, FxHashSet};

use super::columns::Point;
use super::cube::Tuple;
use crate::budget::Stop;
use crate::circuit::Compiler;
use crate::model::rules::{Binder, Domain, Kind, Node, Sort, Term, Terms, Value, Var};

/// The binder that stands for each element. All cubes share them, so that they share literals too.
#[derive(Default)]
pub(super) struct Placeholders {
    binders: FxHashMap<(Sort, u32), Binder>,
    elements: FxHashMap<Binder, Value>,
    anyone: Option<Binder>,
}

impl Placeholders {
    pub fn binder(&mut self, terms: &mut Terms, sort: Sort, at: u32) -> Binder {
        *self.binders.entry((sort, at)).or_insert_with(|| {
            let names = if sort == Sort::PROCESS { ["i", "j", "k", "l"] } else { ["u", "v", "w", "z"] };
            let binder = terms.binder(names[at as usize % names.len()], Domain::sort(sort));
            self.elements.insert(binder, Value::Element(sort, at));
            binder
        })
    }

    /// The binder of literals about all processes. It stands for no element.
    pub fn anyone(&mut self, terms: &mut Terms) -> Binder {
        *self.anyone.get_or_insert_with(|| terms.binder("p", Domain::sort(Sort::PROCESS)))
    }

    pub fn term(&mut self, terms: &mut Terms, value: Value) -> Term {
        let Value::Element(sort, at) = value else { return terms.constant(value) };
        let binder = self.binder(terms, sort, at);
        terms.bound(binder)
    }

    pub fn element(&self, binder: Binder) -> Value {
        self.elements[&binder]
    }
}

pub(super) struct Implicant<'a> {
    pub terms: &'a mut Terms,
    pub placeholders: &'a mut Placeholders,
    pub point: &'a mut Compiler<Point>,
    pub literals: Vec<Term>,
    /// The universal formulas whose instances are among the literals: each as it was met, and as a literal.
    pub wholes: Vec<(Term, Term)>,
    /// The elements that the literals or the formula's witnesses name.
    pub elements: Vec<Value>,
    /// Whether the literals imply the formula. They do not if it has a universal quantifier or a count.
    pub is_exact: bool,
    binders: Vec<Binder>,
    values: Vec<Value>,
    seen: FxHashSet<(Term, Tuple)>,
    /// Universal formulas, each with the bindings around it.
    universals: Vec<(Binder, Term, Vec<Binder>, Vec<Value>)>,
}

impl<'a> Implicant<'a> {
    pub fn new(terms: &'a mut Terms, placeholders: &'a mut Placeholders, point: &'a mut Compiler<Point>) -> Self {
        let (literals, wholes, elements, binders, values, seen, universals) = Default::default();
        Implicant {
            terms,
            placeholders,
            point,
            literals,
            wholes,
            elements,
            is_exact: true,
            binders,
            values,
            seen,
            universals,
        }
    }

    /// Collects the literals for conditions that hold with these values of the binders. A universal
    /// formula gives its instances on the elements that the others name.
    pub fn explain_all(&mut self, conditions: &[Term], binders: &[Binder], values: &[Value]) -> Result<(), Stop> {
        (self.binders, self.values) = (binders.to_vec(), values.to_vec());
        conditions.iter().try_for_each(|&condition| self.explain(condition))?;
        let (named, mut next) = (self.elements.clone(), 0);
        while let Some((binder, body, binders, values)) = self.universals.get(next).cloned() {
            (self.binders, self.values, self.is_exact, next) = (binders, values, false, next + 1);
            for &element in &named {
                if self.terms.binder_domain(binder).contains(element) {
                    self.with(binder, element, |this| this.explain(body))?;
                }
            }
        }
        Ok(())
    }

    fn with<T>(&mut self, binder: Binder, value: Value, work: impl FnOnce(&mut Self) -> T) -> T {
        self.binders.push(binder);
        self.values.push(value);
        let result = work(self);
        self.binders.pop();
        self.values.pop();
        result
    }

    fn value(&mut self, term: Term) -> Result<Value, Stop> {
        let cases = self.point.with(&self.binders, &self.values, |point| point.cases(self.terms, term))?;
        Ok(cases.first().map_or(Value::MISSING, |(value, _)| *value))
    }

    /// The value of a term whose free binders are placeholders.
    pub fn evaluate(&mut self, term: Term) -> Result<Value, Stop> {
        self.binders = self.terms.free(term).to_vec();
        self.values = self.binders.iter().map(|&binder| self.placeholders.element(binder)).collect();
        self.value(term)
    }

    fn name(&mut self, value: Value) -> Term {
        if matches!(value, Value::Element(..)) && !self.elements.contains(&value) {
            self.elements.push(value);
        }
        self.placeholders.term(self.terms, value)
    }

    fn add(&mut self, atom: Term, truth: bool) {
        let is_bound = |term: &Term| matches!(self.terms.node(*term), Node::Bound(_));
        let is_plain = matches!(self.terms.node(atom), Node::Equal(left, right) if is_bound(left) && is_bound(right));
        let literal = self.terms.signed(atom, truth);
        if !is_plain && self.terms.value(literal).is_none() && !self.literals.contains(&literal) {
            self.literals.push(literal);
        }
    }

    fn add_whole(&mut self, formula: Term, truth: bool) {
        let is_choice = |variable: &Var| self.terms.variable(*variable).kind == Kind::Choice;
        if self.terms.size(formula) > 1 << 7 || self.terms.reads([formula]).iter().any(is_choice) {
            return;
        }
        let mut map = Vec::new();
        for binder in self.terms.free(formula).to_vec() {
            let value = self.binders.iter().rposition(|it| *it == binder).map(|at| self.values[at]);
            map.extend(value.map(|value| (binder, self.placeholders.term(self.terms, value))));
        }
        let whole = self.terms.substitute(formula, &map);
        self.wholes.push((formula, self.terms.signed(whole, truth)));
    }

    /// Collects literals that give a condition the truth value that it has.
    fn explain(&mut self, term: Term) -> Result<(), Stop> {
        let binding = |binder: &Binder| self.binders.iter().rposition(|it| it == binder).map(|at| self.values[at]);
        if !self.seen.insert((term, self.terms.free(term).iter().filter_map(binding).collect())) {
            return Ok(());
        }
        let (node, truth) = (self.terms.node(term).clone(), self.value(term)?.is_true());
        let is_read = |terms: &Terms, term: Term| matches!(terms.node(term), Node::Read { .. });
        match node {
            Node::Not(operand) => self.explain(operand),
            Node::And(ref operands) | Node::Or(ref operands) if matches!(node, Node::And(_)) == truth => {
                operands.iter().try_for_each(|&operand| self.explain(operand))
            }
            Node::And(operands) | Node::Or(operands) => {
                let mut deciding = Vec::new();
                for operand in operands {
                    deciding.extend((self.value(operand)?.is_true() == truth).then_some(operand));
                }
                deciding
                    .into_iter()
                    .min_by_key(|&it| self.terms.size(it))
                    .map_or(Ok(()), |operand| self.explain(operand))
            }
            Node::Forall(binder, body) | Node::Exists(binder, body) => {
                let is_universal = matches!(node, Node::Forall(..)) == truth;
                let mut values: Vec<Value> = self.point.instance.values(self.terms, binder).collect();
                if is_universal && !self.terms.binder_domain(binder).sorts.is_empty() {
                    self.add_whole(term, truth);
                    self.universals.push((binder, body, self.binders.clone(), self.values.clone()));
                    values.retain(|value| !matches!(value, Value::Element(..)));
                }
                values.sort_by_key(|value| !self.elements.contains(value));
                for value in values {
                    if self.with(binder, value, |this| this.value(body))?.is_true() == truth {
                        self.with(binder, value, |this| this.explain(body))?;
                        if !is_universal {
                            break;
                        }
                    }
                }
                Ok(())
            }
            Node::If(test, then, otherwise) => {
                self.explain(test)?;
                let branch = if self.value(test)?.is_true() { then } else { otherwise };
                self.explain(branch)
            }
            Node::Equal(left, right)
                if self.terms.is_boolean(left)
                    && self.terms.is_boolean(right)
                    && !(is_read(self.terms, left) && is_read(self.terms, right)) =>
            {
                self.explain(left).and_then(|()| self.explain(right))
            }
            Node::Member(..) => {
                self.is_exact = false;
                Ok(())
            }
            _ => {
                if let Some(atom) = self.rebuild(term)? {
                    self.add(atom, truth);
                }
                Ok(())
            }
        }
    }

    /// The same operation on resolved operands. The index of a read is an element or a constant.
    fn rebuild(&mut self, term: Term) -> Result<Option<Term>, Stop> {
        let (node, mut operands) = (self.terms.node(term).clone(), Vec::new());
        if matches!(node, Node::Bound(_))
            || matches!(node, Node::Read { variable, .. } if self.terms.variable(variable).kind == Kind::Choice)
        {
            let value = self.value(term)?;
            return Ok(Some(self.name(value)));
        }
        for operand in node.operands() {
            let Some(mut resolved) = self.resolve(operand)? else { return Ok(None) };
            if matches!(node, Node::Read { .. } | Node::Neighbour { .. }) {
                let value = self.value(operand)?;
                let named = self.name(value);
                let pinned = self.terms.equal(resolved, named);
                self.add(pinned, true);
                resolved = named;
            }
            operands.push(resolved);
        }
        if let (Node::Equal(..), [left, right]) = (&node, &mut operands[..]) {
            let rank = |term: Term| (matches!(self.terms.node(term), Node::Bound(_)), term);
            if rank(*left) > rank(*right) {
                std::mem::swap(left, right);
            }
        }
        Ok(Some(self.terms.with_operands(term, &operands)))
    }

    /// A term without conditionals and choices that has the same value wherever the literals hold.
    fn resolve(&mut self, term: Term) -> Result<Option<Term>, Stop> {
        match *self.terms.node(term) {
            Node::If(test, then, otherwise) => {
                self.explain(test)?;
                let branch = if self.value(test)?.is_true() { then } else { otherwise };
                self.resolve(branch)
            }
            Node::Count(binder, _) if !self.terms.binder_domain(binder).sorts.is_empty() => {
                self.is_exact = false;
                Ok(None)
            }
            Node::Count(binder, body) => {
                let values: Vec<Value> = self.point.instance.values(self.terms, binder).collect();
                values.into_iter().try_for_each(|value| self.with(binder, value, |this| this.explain(body)))?;
                self.value(term).map(|count| Some(self.terms.constant(count)))
            }
            Node::Read { .. } => self.rebuild(term),
            _ if self.terms.is_boolean(term) => {
                self.explain(term)?;
                self.value(term).map(|truth| Some(self.terms.constant(truth)))
            }
            _ => self.rebuild(term),
        }
    }
}
