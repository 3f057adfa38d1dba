//! The literals of one state that make some conditions true in it.
//!
//! In them, a placeholder stands for each element of the state, so that any subset of them is a cube.

use hyperreg_budget::Stop;
use hyperreg_model::rules::{Arithmetic, Binder, Domain, Kind, Node, Side, Sort, Term, Terms, Value, Var};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::cube::add_conjuncts;
use super::tuning;
use super::world::{Problem, World};
use crate::entries;
use crate::kinds::Names;
use crate::numbers::is_cut;

pub(super) type Set<T> = IndexSet<T, FxBuildHasher>;

/// A comparison with a count, with a binder in place of that count.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Threshold {
    pub comparison: Term,
    pub hole: Binder,
    pub sort: Sort,
}

/// What an implicant has found. All of it is in terms of placeholders.
#[derive(Default)]
pub(super) struct Findings {
    /// They hold in the state.
    pub literals: Set<Term>,
    /// The places of those that are instances of a universal formula or members of a count.
    pub instances: std::ops::Range<usize>,
    /// The elements that the conditions single out: their own, their witnesses, and the values of their pointers.
    pub named: Set<Value>,
    /// For each quantified condition, what it says of its element, which is [`super::cube::Atoms::anyone`].
    pub about_anyone: Vec<Set<Term>>,
    pub thresholds: Set<Threshold>,
    /// What the numbers among the named elements stand for.
    pub kinds: Names,
}

pub(super) struct Implicant<'a> {
    pub problem: &'a mut Problem,
    pub world: &'a mut World,
    pub found: Findings,
    binders: Vec<Binder>,
    values: Vec<Value>,
    seen: FxHashSet<(Term, SmallVec<[Value; 6]>)>,
    /// The quantified formulas that are yet to be explained at each element, with the bindings around each.
    universals: Vec<(Term, Vec<Binder>, Vec<Value>)>,
    /// Whether the conditions themselves have been explained, so that no further element counts as named.
    is_inside: bool,
    /// The binder that stands for anyone, and not for its present value.
    abstracted: Option<Binder>,
}

impl<'a> Implicant<'a> {
    pub fn new(problem: &'a mut Problem, world: &'a mut World, binders: Vec<Binder>, values: Vec<Value>) -> Self {
        let (mut found, seen, universals): (Findings, _, _) = Default::default();
        found.named.extend(values.iter().filter(|value| matches!(value, Value::Element(..))));
        Implicant { problem, world, found, binders, values, seen, universals, is_inside: false, abstracted: None }
    }

    /// Collects the literals for conditions that hold. `written` are those that no update has changed.
    pub fn explain_all(&mut self, conditions: &[Term], written: &FxHashSet<Term>) -> Result<(), Stop> {
        conditions.iter().try_for_each(|&condition| self.explain(condition, written))?;
        self.is_inside = true;
        let (mut next, first) = (0, self.found.literals.len());
        while let Some((formula, binders, values)) = self.universals.get(next).cloned() {
            (self.binders, self.values, next) = (binders, values, next + 1);
            let node = self.problem.terms.node(formula).clone();
            let (Some(binder), &[body]) = (node.binds(), &node.operands()[..]) else { continue };
            if matches!(node, Node::Sum(..)) {
                self.values_of(binder)
                    .into_iter()
                    .try_for_each(|it| self.with(binder, it, |this| this.explain_part(body, written)))?;
                continue;
            }
            let is_named = |it: &Value| !matches!(it, Value::Element(..)) || self.found.named.contains(it);
            let strangers = self.values.iter().filter(|it| !is_named(it)).count();
            self.found.about_anyone.push(Set::default());
            for value in self.values_of(binder).into_iter().filter(|it| matches!(it, Value::Element(..))) {
                if strangers == 0 || self.found.named.contains(&value) || self.values.contains(&value) {
                    self.with(binder, value, |this| this.explain(body, written))?;
                }
                if strangers == 0 {
                    self.abstracted = Some(binder);
                    let is_wanted = !matches!(node, Node::Exists(..));
                    self.with(binder, value, |this| this.collect_leaves(body, is_wanted, 0))?;
                    self.abstracted = None;
                }
            }
        }
        self.found.instances = first..self.found.literals.len();
        Ok(())
    }

    /// Collects literals that give one part of a sum the form that it has, and say whether it is 0.
    fn explain_part(&mut self, part: Term, written: &FxHashSet<Term>) -> Result<(), Stop> {
        let is_zero = self.problem.terms.is(part, Value::Number(0));
        self.explain(is_zero, written)
    }

    /// A quantified formula that compares something of each element with a number, as in `ticket[j] != next + 1`, is
    /// also explained with a name for that number. A cube can then be about all numbers between two others.
    fn name_bounds(&mut self, formula: Term, binder: Binder) -> Result<(), Stop> {
        let Some(numbers) = self.problem.atoms.numbers else { return Ok(()) };
        let (terms, mut bounds) = (&self.problem.terms, Vec::new());
        for comparison in terms.subterms([formula]) {
            let (Node::Equal(left, right) | Node::Less(left, right)) = *terms.node(comparison) else { continue };
            for (bound, own) in [(left, right), (right, left)] {
                let is_outer = terms.free(bound).iter().all(|it| terms.free(formula).contains(it));
                let is_number = terms.reads([bound]).iter().any(|&it| is_cut(&terms.variable(it).domain));
                let is_wanted = is_outer && is_number && terms.free(own).contains(&binder) && !terms.is_boolean(bound);
                bounds.extend(Some(bound).filter(|it| is_wanted && !bounds.contains(it)));
            }
        }
        let (mut binders, mut values, mut done) = (self.binders.clone(), self.values.clone(), FxHashMap::default());
        for bound in bounds {
            let (value, Problem { terms, atoms, .. }) = (self.value(bound)?, &mut *self.problem);
            let name = atoms.spare(terms, numbers.sort, binders.len());
            if let element @ Value::Element(..) = atoms.as_element(terms, terms.binder_domain(name), value) {
                done.insert(bound, terms.bound(name));
                binders.push(name);
                values.push(element);
                self.found.named.insert(element);
            }
        }
        if !done.is_empty() {
            let named = self.problem.terms.rewrite(formula, &mut done, &mut Terms::with_operands);
            self.universals.push((named, binders, values));
        }
        Ok(())
    }

    /// The values of a binder that exist, the named ones first.
    fn values_of(&self, binder: Binder) -> Vec<Value> {
        let exists =
            |value: &Value| !matches!(*value, Value::Element(sort, at) if at as usize >= self.world.size(sort));
        let (terms, atoms) = (&self.problem.terms, &self.problem.atoms);
        let values = self.world.compiler.instance.values(terms, binder).filter(exists);
        let mut values: Vec<Value> =
            values.map(|it| atoms.as_element(terms, terms.binder_domain(binder), it)).collect();
        values.sort_by_key(|value| !self.found.named.contains(value));
        values
    }

    fn with<T>(&mut self, binder: Binder, value: Value, work: impl FnOnce(&mut Self) -> T) -> T {
        self.binders.push(binder);
        self.values.push(value);
        let result = work(self);
        self.binders.pop();
        self.values.pop();
        result
    }

    fn binding(&self, binder: Binder) -> Value {
        self.binders.iter().rposition(|&it| it == binder).map_or(Value::MISSING, |at| self.values[at])
    }

    fn value(&mut self, term: Term) -> Result<Value, Stop> {
        self.world.value(&self.problem.terms, term, &self.binders, &self.values)
    }

    /// The value of a term whose free binders are placeholders.
    pub fn evaluate(&mut self, term: Term) -> Result<Value, Stop> {
        let (terms, atoms) = (&self.problem.terms, &self.problem.atoms);
        let values: SmallVec<[Value; 6]> = terms.free(term).iter().filter_map(|&it| atoms.element(it)).collect();
        self.world.value(terms, term, terms.free(term), &values)
    }

    /// A constant, or the placeholder of an element.
    pub fn name(&mut self, value: Value) -> Term {
        let Problem { terms, atoms, .. } = &mut *self.problem;
        let Value::Element(sort, at) = value else { return terms.constant(value) };
        if !self.is_inside {
            self.found.named.insert(value);
        }
        let binder = atoms.placeholder(terms, sort, at);
        terms.bound(binder)
    }

    /// The same for the value of a term.
    fn name_value(&mut self, term: Term) -> Result<Term, Stop> {
        let (value, terms) = (self.value(term)?, &self.problem.terms);
        Ok(self.name(self.problem.atoms.as_element(terms, terms.domain(term), value)))
    }

    /// Adds an atom with the truth value that it has.
    pub fn add(&mut self, atom: Term) -> Result<(), Stop> {
        let terms = &self.problem.terms;
        let is_name = |term: &Term| matches!(terms.node(*term), Node::Bound(_));
        let is_plain = matches!(terms.node(atom), Node::Equal(left, right) if is_name(left) && is_name(right));
        if !is_plain && terms.value(atom).is_none() {
            let truth = self.evaluate(atom)?.is_true();
            let terms = &mut self.problem.terms;
            let bounds = if self.problem.has_sequences { entries::bounds(terms, atom) } else { Vec::new() };
            let (is_there, literal) = (terms.and(bounds), terms.signed(atom, truth));
            if is_there == Term::TRUE || self.evaluate(is_there)?.is_true() {
                self.found.literals.insert(self.problem.terms.and([is_there, literal]));
            }
        }
        Ok(())
    }

    /// A formula with placeholders for its binders, unless it is large or reads a choice.
    fn whole(&mut self, formula: Term) -> Option<Term> {
        let terms = &self.problem.terms;
        let is_choice = |variable: &Var| terms.variable(*variable).kind == Kind::Choice;
        if terms.size(formula) > tuning::LARGEST_ATOM || terms.reads([formula]).iter().any(is_choice) {
            return None;
        }
        let free = terms.free(formula).to_vec().into_iter().filter(|it| self.binders.contains(it)).collect::<Vec<_>>();
        let map: Vec<(Binder, Term)> = free.into_iter().map(|it| (it, self.name(self.binding(it)))).collect();
        Some(self.problem.terms.substitute(formula, &map))
    }

    /// Collects literals that give a condition the truth value that it has.
    fn explain(&mut self, term: Term, written: &FxHashSet<Term>) -> Result<(), Stop> {
        if !self.seen.insert((term, self.problem.terms.free(term).iter().map(|&it| self.binding(it)).collect())) {
            return Ok(());
        }
        let (node, truth) = (self.problem.terms.node(term).clone(), self.value(term)?.is_true());
        match node {
            Node::Not(operand) => self.explain(operand, written),
            Node::And(ref operands) | Node::Or(ref operands) => {
                let mut deciding = Vec::new();
                for &operand in operands {
                    deciding.extend((self.value(operand)?.is_true() == truth).then_some(operand));
                }
                // One operand may be enough. The other small ones are offered as well, since they are as good.
                if matches!(node, Node::And(_)) != truth {
                    let size = |it: &Term| self.problem.terms.size(*it);
                    let most = deciding.iter().map(size).min().unwrap_or(0).max(tuning::SMALL_OPERAND);
                    deciding.retain(|it| size(it) <= most);
                }
                deciding.into_iter().try_for_each(|operand| self.explain(operand, written))
            }
            Node::Forall(binder, body) | Node::Exists(binder, body) => {
                let (is_universal, mut values) = (matches!(node, Node::Forall(..)) == truth, self.values_of(binder));
                if is_universal && self.problem.atoms.sort_in(self.problem.terms.binder_domain(binder)).is_some() {
                    // A formula that an update has changed would change again with each step back, without end.
                    let is_wanted = !self.is_inside && written.contains(&term) && !self.is_clause(body, truth);
                    if let Some(whole) = is_wanted.then(|| self.whole(term)).flatten() {
                        self.add(whole)?;
                    }
                    self.universals.push((term, self.binders.clone(), self.values.clone()));
                    if !self.is_inside {
                        self.name_bounds(term, binder)?;
                    }
                    values.retain(|value| !matches!(value, Value::Element(..)));
                }
                for value in values {
                    if self.with(binder, value, |this| this.value(body))?.is_true() == truth {
                        self.name(value);
                        self.with(binder, value, |this| this.explain(body, written))?;
                        if !is_universal {
                            break;
                        }
                    }
                }
                Ok(())
            }
            Node::If(test, then, otherwise) => {
                self.explain(test, written)?;
                let branch = if self.value(test)?.is_true() { then } else { otherwise };
                self.explain(branch, written)
            }
            Node::Equal(left, right) if self.is_equivalence(left, right) => {
                self.explain(left, written).and_then(|()| self.explain(right, written))
            }
            _ => {
                let mut tests = Vec::new();
                match self.resolve(term, &mut tests)? {
                    Some(atom) => self.add_forms(atom)?,
                    None => self.explain_counts(term, truth)?,
                }
                tests.into_iter().try_for_each(|test| self.explain(test, written))
            }
        }
    }

    /// Whether a condition has this truth value exactly if one of a few atoms has its own.
    fn is_clause(&mut self, condition: Term, truth: bool) -> bool {
        let (terms, mut opposites) = (&mut self.problem.terms, Vec::new());
        add_conjuncts(terms, condition, !truth, &mut opposites);
        let is_connective =
            |it: Term| terms.node(it).binds().is_some() || matches!(terms.node(it), Node::And(_) | Node::Or(_));
        opposites.len() <= tuning::LONGEST_CLAUSE && !terms.subterms(opposites).into_iter().any(is_connective)
    }

    /// Whether an equation is between conditions that are more than two variables.
    fn is_equivalence(&self, left: Term, right: Term) -> bool {
        let terms = &self.problem.terms;
        let is_read = |term: Term| matches!(terms.node(term), Node::Read { .. });
        terms.is_boolean(left) && terms.is_boolean(right) && !(is_read(left) && is_read(right))
    }

    /// Adds an atom as it is, if its pointers are not nested deeply, and with a name for the value of each pointer.
    fn add_forms(&mut self, atom: Term) -> Result<(), Stop> {
        let flat = self.flatten(atom)?;
        if flat != atom && self.problem.terms.depth(atom) <= tuning::DEEPEST_ATOM {
            self.add(atom)?;
        }
        self.add(flat)
    }

    fn flatten(&mut self, term: Term) -> Result<Term, Stop> {
        let (node, mut operands) = (self.problem.terms.node(term).clone(), Vec::new());
        for (at, operand) in node.operands().into_iter().enumerate() {
            let mut flat = self.flatten(operand)?;
            if let (Node::Read { .. }, &Node::Arithmetic(Arithmetic::Remainder, turns, size)) =
                (&node, self.problem.terms.node(flat))
                && is_cut(self.problem.terms.domain(turns))
            {
                // A cell of a ring buffer is named by the number that goes round it.
                let name = self.name_value(turns)?;
                let is_named = self.problem.terms.equal(turns, name);
                self.add(is_named)?;
                flat = self.problem.terms.arithmetic(Arithmetic::Remainder, name, size);
            } else if matches!(node, Node::Read { .. } | Node::Neighbour { .. }) {
                let (mut value, terms) = (self.evaluate(operand)?, &self.problem.terms);
                if let Node::Read { variable, .. } = node {
                    let index = terms.binder_domain(terms.variable(variable).indices[at]);
                    value = self.problem.atoms.as_element(terms, index, value);
                }
                let name = self.name(value);
                let is_named = self.problem.terms.equal(flat, name);
                self.add(is_named)?;
                flat = name;
            }
            operands.push(flat);
        }
        Ok(self.problem.terms.with_operands(term, &operands))
    }

    /// A comparison with counts gives a literal, a threshold for each count, and what it says of each element.
    fn explain_counts(&mut self, comparison: Term, truth: bool) -> Result<(), Stop> {
        let terms = &mut self.problem.terms;
        let comparison = terms.signed(comparison, truth);
        for count in terms.subterms([comparison]) {
            let terms = &mut self.problem.terms;
            let (Node::Count(binder, body) | Node::Sum(binder, body)) = *terms.node(count) else { continue };
            let is_outer = terms.free(count).iter().all(|it| terms.free(comparison).contains(it));
            let Some(sort) = terms.binder_domain(binder).as_sort().filter(|_| is_outer && body != Term::TRUE) else {
                continue;
            };
            self.universals.push((count, self.binders.clone(), self.values.clone()));
            let is_changed = |variable: &Var| self.problem.actions.iter().any(|it| it.rule.update(*variable).is_some());
            if !self.problem.terms.is_boolean(body) || !self.problem.terms.reads([body]).iter().any(is_changed) {
                continue;
            }
            let Problem { terms, hole, .. } = &mut *self.problem;
            let hole = *hole.get_or_insert_with(|| terms.binder("count", Domain::clone(terms.domain(count))));
            let mut done = [(count, terms.bound(hole))].into_iter().collect();
            let comparison = terms.rewrite(comparison, &mut done, &mut Terms::with_operands);
            if let Some(comparison) = self.whole(comparison) {
                self.found.thresholds.insert(Threshold { comparison, hole, sort });
            }
        }
        Ok(())
    }

    /// Collects the atoms of a quantified formula, each with the sign that helps the formula have this truth value.
    fn collect_leaves(&mut self, term: Term, truth: bool, depth: usize) -> Result<(), Stop> {
        let is_about_anyone = self.abstracted.is_some_and(|binder| self.problem.terms.free(term).contains(&binder));
        match self.problem.terms.node(term).clone() {
            _ if !is_about_anyone || depth > tuning::DEEPEST_LEAF => Ok(()),
            Node::Not(operand) => self.collect_leaves(operand, !truth, depth),
            Node::And(operands) | Node::Or(operands) => {
                operands.into_iter().try_for_each(|operand| self.collect_leaves(operand, truth, depth + 1))
            }
            Node::If(_, then, otherwise) => {
                [then, otherwise].into_iter().try_for_each(|branch| self.collect_leaves(branch, truth, depth + 1))
            }
            Node::Forall(binder, body) | Node::Exists(binder, body) if Some(binder) != self.abstracted => {
                let mut values = self.values_of(binder);
                values.retain(|value| self.found.named.contains(value) || !matches!(value, Value::Element(..)));
                values.truncate(tuning::MOST_SPELT_VALUES);
                values
                    .into_iter()
                    .try_for_each(|it| self.with(binder, it, |this| this.collect_leaves(body, truth, depth + 1)))
            }
            Node::Forall(..) | Node::Exists(..) => Ok(()),
            _ => {
                let atom = self
                    .resolve(term, &mut Vec::new())?
                    .filter(|&it| self.problem.terms.depth(it) <= tuning::DEEPEST_ATOM);
                let leaf = atom.map(|atom| self.problem.terms.signed(atom, truth));
                self.found.about_anyone.last_mut().into_iter().for_each(|leaves| leaves.extend(leaf));
                Ok(())
            }
        }
    }

    /// An atom or a value without conditionals and choices. It has the same value wherever the `tests` have theirs.
    /// There is none for a count over a sort.
    fn resolve(&mut self, term: Term, tests: &mut Vec<Term>) -> Result<Option<Term>, Stop> {
        let node = self.problem.terms.node(term).clone();
        match node {
            Node::Bound(binder)
                if let (true, Value::Element(sort, _)) = (self.abstracted == Some(binder), self.binding(binder)) =>
            {
                let anyone = self.problem.atoms.anyone(&mut self.problem.terms, sort);
                return Ok(Some(self.problem.terms.bound(anyone)));
            }
            Node::Bound(binder) => return Ok(Some(self.name(self.binding(binder)))),
            Node::Read { variable, .. } if self.problem.terms.variable(variable).kind == Kind::Choice => {
                return self.name_value(term).map(Some);
            }
            Node::Read { variable, ref arguments, .. }
                if let Some(cause) = self.cause(term, variable, arguments)? =>
            {
                tests.push(cause);
                return self.name_value(term).map(Some);
            }
            Node::If(test, then, otherwise) if !self.problem.terms.is_boolean(term) => {
                tests.push(test);
                let branch = if self.value(test)?.is_true() { then } else { otherwise };
                return self.resolve_operand(branch, tests);
            }
            Node::Count(binder, body) if self.problem.terms.binder_domain(binder).sorts.is_empty() => {
                for value in self.values_of(binder) {
                    let map = [(binder, self.problem.terms.constant(value))];
                    tests.push(self.problem.terms.substitute(body, &map));
                }
                return self.value(term).map(|count| Some(self.name(count)));
            }
            Node::Extreme(side, binder, body) => return self.resolve_extreme(term, (side, binder, body), tests),
            Node::Count(..) | Node::Sum(..) | Node::Member(..) => return Ok(None),
            _ => {}
        }
        let mut operands = Vec::new();
        for operand in node.operands() {
            let Some(resolved) = self.resolve_operand(operand, tests)? else { return Ok(None) };
            operands.push(resolved);
        }
        let terms = &mut self.problem.terms;
        if let (Node::Equal(..), [left, right]) = (&node, &mut operands[..]) {
            let rank = |term: Term| match *terms.node(term) {
                Node::Read { variable, .. } => variable.0,
                Node::Bound(_) => u32::MAX,
                _ => u32::MAX - 1,
            };
            if rank(*left) > rank(*right) {
                std::mem::swap(left, right);
            }
        }
        Ok(Some(terms.with_operands(term, &operands)))
    }

    /// A least or greatest value is that of some element, and no other element has one beyond it.
    fn resolve_extreme(
        &mut self,
        extreme: Term,
        (side, binder, body): (Side, Binder, Term),
        tests: &mut Vec<Term>,
    ) -> Result<Option<Term>, Stop> {
        let wanted = self.value(extreme)?;
        for value in self.values_of(binder) {
            if self.with(binder, value, |this| this.value(body))? == wanted {
                let terms = &mut self.problem.terms;
                let witness = terms.binder_like(binder);
                let map = [(binder, terms.bound(witness))];
                let own = terms.substitute(body, &map);
                let is_beyond = if side == Side::Left { terms.less(body, own) } else { terms.less(own, body) };
                let is_within = terms.not(is_beyond);
                tests.push(terms.forall(&[binder], is_within));
                // The tests are explained later, so the witness stays in scope.
                self.binders.insert(0, witness);
                self.values.insert(0, value);
                return self.resolve(own, tests);
            }
        }
        Ok(None)
    }

    /// The cause that takes the place of a read of an output, if the entry is set and has one.
    fn cause(&mut self, read: Term, variable: Var, arguments: &[Term]) -> Result<Option<Term>, Stop> {
        let Some(&cause) = self.problem.outputs.get(&variable).filter(|_| !self.is_inside) else { return Ok(None) };
        let indices = self.problem.terms.variable(variable).indices.iter().copied();
        let map: Vec<(Binder, Term)> = indices.zip(arguments.iter().copied()).collect();
        let cause = self.problem.terms.substitute(cause, &map);
        let is_set = ![Value::Bool(false), Value::NONE, Value::MISSING].contains(&self.value(read)?);
        Ok((is_set && self.value(cause)?.is_true()).then_some(cause))
    }

    /// A condition within an atom is explained by itself, and stands there as its truth value.
    fn resolve_operand(&mut self, term: Term, tests: &mut Vec<Term>) -> Result<Option<Term>, Stop> {
        if !self.problem.terms.is_boolean(term) || matches!(self.problem.terms.node(term), Node::Read { .. }) {
            return self.resolve(term, tests);
        }
        tests.push(term);
        self.value(term).map(|truth| Some(self.name(truth)))
    }
}
