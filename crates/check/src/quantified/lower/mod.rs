//! Translates the terms of a rule system into the logic of evidence, with their meaning unchanged.
//!
//! A value of a rule system can be a constant, an element or a number, and may depend on conditions. It becomes
//! *cases*: plain values, each with the formula under which it is the one. Exactly one of those formulas holds.
//! A quantifier becomes a conjunction over its constants and its open sorts. A sort of fixed size has constants.
//! The numbers of a narrow range are constants too. All others are integers of the logic, and are treated as a sort.

mod folds;
mod numbers;
mod variables;

use std::rc::Rc;

use hyperreg_budget::Budget;
use hyperreg_model::limits;
use hyperreg_model::rules::{Binder, Domain, Instance, Node, Side, Sort, Term, Terms, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::logic::{Expr, Linear, Logic, Op, Range, Type};
use super::{Halt, NO_SETS, Open};
use variables::Variables;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Plain {
    Constant(Value),
    Element(Expr),
    /// A number that is no constant. An integer of the logic is always this, and never an `Element`.
    Number(Rc<Linear>),
}

type Cases = SmallVec<[(Plain, Expr); 2]>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Binding {
    Constant(Value),
    /// A variable of the logic. In a scope, it is given by the number of binders outside its own. In a [`Key`], it is
    /// given by its index, so that the key does not depend on those.
    Variable(u32, Sort),
    /// A place in [`Lowering::parameters`].
    Parameter(usize),
}

/// A term, and what its free binders stand for.
type Key = (Term, SmallVec<[Binding; 3]>);

pub(super) struct Lowering {
    pub logic: Logic,
    /// See [`Lowering::integers_of`].
    pub has_wide_ranges: bool,
    budget: Budget,
    /// The sorts of fixed size alone. It gives meaning to operations on constants.
    instance: Instance,
    variables: Variables,
    /// Values that are made of constants of the logic, by their domain and the numbers of those.
    parameters: indexmap::IndexMap<(Domain, Vec<usize>), Cases, rustc_hash::FxBuildHasher>,
    /// The innermost is the last.
    scope: Vec<(Binder, Binding)>,
    /// The binders of the logic around the term at hand.
    depth: u32,
    formulas: FxHashMap<(Key, Option<Value>), Expr>,
    values: FxHashMap<Key, Cases>,
    /// The terms that have been lowered since the budget was last charged.
    uncharged: u64,
}

fn constant(value: Value) -> Cases {
    smallvec![(Plain::Constant(value), Expr::TRUE)]
}

fn element(term: Expr) -> Cases {
    smallvec![(Plain::Element(term), Expr::TRUE)]
}

impl Lowering {
    pub fn new(terms: &Terms, logic: Logic, budget: &Budget) -> Lowering {
        let instance = Instance::new(terms, terms.sorts.iter().map(|sort| sort.fixed.unwrap_or(0)).collect());
        let (parameters, scope, depth, formulas, values, uncharged) = Default::default();
        let (budget, variables) = (budget.clone(), Variables::new(terms));
        Lowering {
            logic,
            has_wide_ranges: true,
            budget,
            instance,
            variables,
            parameters,
            scope,
            depth,
            formulas,
            values,
            uncharged,
        }
    }

    /// Formulas that can all be true exactly if the conditions can for some values of the binders. Each binder becomes
    /// the first constants of the logic that are still free, so that all calls share a few constants.
    pub fn for_some(&mut self, terms: &Terms, binders: &[Binder], all: &[Term]) -> Result<Vec<Expr>, Halt> {
        let mut taken: Vec<Type> = Vec::new();
        (self.scope, self.depth) = (Vec::new(), 0);
        for &binder in binders {
            let place = self.parameter(terms.binder_domain(binder), &mut taken)?;
            self.scope.push((binder, Binding::Parameter(place)));
        }
        let lower = |&condition: &Term| self.formula(terms, condition).and_then(|it| Ok(self.logic.shallow(it)?));
        all.iter().map(lower).collect()
    }

    /// A condition on elements as a formula with a variable for each, or a term for an element likewise.
    pub fn open(&mut self, terms: &Terms, open: &Open) -> Result<Expr, Halt> {
        (self.scope, self.depth) = (Vec::new(), open.binders.len() as u32);
        for (&binder, level) in open.binders.iter().zip(0..) {
            let domain = terms.binder_domain(binder);
            let sort = domain.as_sort().filter(|&sort| self.instance.size(sort) == 0);
            let sort = sort.or(domain.as_range().map(|_| self.logic.integers()));
            self.scope.push((binder, Binding::Variable(level, sort.ok_or("an open sort is expected")?)));
        }
        let lowered = match self.value(terms, open.body)?[..] {
            _ if terms.is_boolean(open.body) => self.formula(terms, open.body)?,
            [(Plain::Element(term), _)] => term,
            _ => return Err("a condition or a plain element is expected".into()),
        };
        Ok(self.logic.shallow(lowered)?)
    }

    /// The range of the domain's numbers, unless they are listed as constants.
    fn integers_of(&self, domain: &Domain) -> Option<Range> {
        let is_wide = |(least, greatest): (i64, i64)| greatest.abs_diff(least) >= limits::LISTED_NUMBERS;
        let is_unlisted = domain.is_unbounded() || (self.has_wide_ranges && domain.numbers.is_some_and(is_wide));
        domain.bounds().filter(|_| is_unlisted).map(|(least, greatest)| Range(least, greatest))
    }

    fn plain(&self, element: Expr) -> Plain {
        if self.logic.is_integer(element) { Linear::term(element).into() } else { Plain::Element(element) }
    }

    /// The constants of a domain, and its open sorts. The integers are the last of those, if it needs them.
    fn alternatives(&self, domain: &Domain) -> Result<Alternatives, Halt> {
        if self.integers_of(domain).is_none() {
            return self.listed(domain);
        }
        let (constants, sorts) = self.listed(&domain.without_numbers())?;
        Ok((constants, [&sorts[..], &[self.logic.integers()]].concat()))
    }

    /// The same with every number as a constant. It refuses a domain without a bound, which has too many.
    fn listed(&self, domain: &Domain) -> Result<Alternatives, Halt> {
        if domain.count(&self.instance.sizes).saturating_add(domain.sorts.len()) > limits::LISTED_VALUES {
            return Err(format!("a type has more than {} values", limits::LISTED_VALUES).into());
        }
        let open = domain.sorts.iter().copied().filter(|&sort| self.instance.size(sort) == 0);
        Ok((domain.values(&self.instance.sizes).collect(), open.collect()))
    }

    fn binding(&self, binder: Binder) -> Result<Binding, Halt> {
        match self.scope.iter().rev().find(|(bound, _)| *bound == binder).ok_or("a binder is not bound")?.1 {
            Binding::Variable(level, sort) => Ok(Binding::Variable(self.depth - level - 1, sort)),
            closed => Ok(closed),
        }
    }

    fn key(&self, terms: &Terms, term: Term) -> Result<Key, Halt> {
        Ok((term, terms.free(term).iter().map(|&binder| self.binding(binder)).collect::<Result<_, _>>()?))
    }

    fn charge(&mut self, work: usize) -> Result<(), Halt> {
        self.uncharged += work as u64;
        if self.uncharged >= 64 {
            self.budget.spend(4 * std::mem::take(&mut self.uncharged))?;
        }
        Ok(())
    }

    /// The body of a quantifier at each of the constants, and with a variable for each of the sorts.
    fn bodies<T>(
        &mut self,
        binder: Binder,
        (constants, sorts): Alternatives,
        mut body: impl FnMut(&mut Lowering) -> Result<T, Halt>,
    ) -> Result<Vec<(Option<Sort>, T)>, Halt> {
        let depth = self.depth;
        let constants = constants.into_iter().map(|value| (None, Binding::Constant(value)));
        let variables = sorts.into_iter().map(|sort| (Some(sort), Binding::Variable(depth, sort)));
        let lower = |(sort, binding): (Option<Sort>, Binding)| {
            self.scope.push((binder, binding));
            self.depth += u32::from(sort.is_some());
            let body = body(self)?;
            self.scope.pop();
            self.depth = depth;
            Ok((sort, body))
        };
        constants.chain(variables).map(lower).collect()
    }

    /// That the body holds if the integer variable with this index is in the range. Leading quantifiers stay in front,
    /// so that one instance serves them all.
    fn if_in_range(&mut self, index: u32, range: Range, body: Expr) -> Result<Expr, Halt> {
        if let ((&Op::Forall(sort), &[inner]), false) = (self.logic.node(body), body.is_negated()) {
            let inner = self.if_in_range(index + 1, range, inner)?;
            return Ok(self.logic.forall(sort, inner));
        }
        let variable = self.logic.bound(index, self.logic.integers());
        let is_inside = self.logic.in_range(&Linear::term(variable), range)?;
        Ok(self.logic.or([!is_inside, body]))
    }

    fn formula(&mut self, terms: &Terms, term: Term) -> Result<Expr, Halt> {
        let node = terms.node(term);
        match *node {
            Node::Constant(value) => return Ok(Expr::TRUE.negated_if(!value.is_true())),
            Node::Not(operand) => return Ok(!self.formula(terms, operand)?),
            Node::Equal(left, right) if let Some(value) = terms.value(right) => return self.is(terms, left, value),
            _ => {}
        }
        let key = (self.key(terms, term)?, None);
        if let Some(&known) = self.formulas.get(&key) {
            return Ok(known);
        }
        self.charge(1)?;
        let formula = match *node {
            Node::And(ref operands) | Node::Or(ref operands) => {
                let is_or = matches!(node, Node::Or(_));
                let operands = operands.iter().map(|&operand| Ok(self.formula(terms, operand)?.negated_if(is_or)));
                let operands = operands.collect::<Result<SmallVec<[Expr; 8]>, Halt>>()?;
                self.logic.and(operands).negated_if(is_or)
            }
            Node::Forall(binder, body) | Node::Exists(binder, body) => {
                let (is_exists, mut parts) = (matches!(node, Node::Exists(..)), Vec::new());
                let domain = terms.binder_domain(binder);
                for (sort, body) in self.bodies(binder, self.alternatives(domain)?, |it| it.formula(terms, body))? {
                    let mut body = body.negated_if(is_exists);
                    if let Some(range) = self.integers_of(domain).filter(|_| sort == Some(self.logic.integers())) {
                        body = self.if_in_range(0, range, body)?;
                    }
                    parts.push(sort.map_or(body, |sort| self.logic.forall(sort, body)));
                }
                self.logic.and(parts).negated_if(is_exists)
            }
            Node::If(test, then, otherwise) => {
                let parts = [self.formula(terms, test)?, self.formula(terms, then)?, self.formula(terms, otherwise)?];
                self.logic.ite(parts[0], parts[1], parts[2])
            }
            Node::Equal(..) | Node::Less(..) | Node::In(..) => {
                let mut ways = Vec::new();
                for (operands, when) in self.tuples(terms, &node.operands())? {
                    let holds = self.atom(node, &operands)?;
                    ways.extend((holds != Expr::FALSE).then(|| self.logic.and(when.into_iter().chain([holds]))));
                }
                self.logic.or(ways)
            }
            Node::Bound(_) | Node::Read { .. } => condition_of(&self.compute(terms, term)?, Value::Bool(true)),
            _ => return Err(NO_SETS.into()),
        };
        self.formulas.insert(key, formula);
        Ok(formula)
    }

    /// A comparison of plain values.
    fn atom(&mut self, node: &Node, operands: &[Plain]) -> Result<Expr, Halt> {
        let truth = |holds: bool| Expr::TRUE.negated_if(!holds);
        Ok(match (node, operands) {
            (_, &[Plain::Constant(only)]) => truth(self.instance.apply(node, &[only]).is_true()),
            (_, &[Plain::Constant(a), Plain::Constant(b)]) => truth(self.instance.apply(node, &[a, b]).is_true()),
            (Node::Equal(..), &[Plain::Element(left), Plain::Element(right)]) => self.logic.equal(left, right),
            (Node::Less(..), &[Plain::Element(left), Plain::Element(right)]) => self.logic.less(left, right),
            (Node::In(_, domain), &[Plain::Element(term)]) => {
                truth(self.logic.sort_of(term).is_some_and(|sort| domain.sorts.contains(&sort)))
            }
            _ => self.compare_numbers(node, operands)?,
        })
    }

    /// That a term has a constant value. It spares the other values of a conditional.
    fn is(&mut self, terms: &Terms, term: Term, value: Value) -> Result<Expr, Halt> {
        let key = (self.key(terms, term)?, Some(value));
        if let Some(&known) = self.formulas.get(&key) {
            return Ok(known);
        }
        let formula = if let Node::If(test, then, otherwise) = *terms.node(term) {
            let parts = [self.formula(terms, test)?, self.is(terms, then, value)?, self.is(terms, otherwise, value)?];
            self.logic.ite(parts[0], parts[1], parts[2])
        } else {
            let (equal, mut ways) = (Node::Equal(term, term), Vec::new());
            for (plain, when) in self.value(terms, term)? {
                let holds = self.atom(&equal, &[plain, Plain::Constant(value)])?;
                ways.extend((holds != Expr::FALSE).then(|| self.logic.and([when, holds])));
            }
            self.logic.or(ways)
        };
        self.formulas.insert(key, formula);
        Ok(formula)
    }

    /// The tuples of plain values that the terms can be, each with its conditions.
    fn tuples(&mut self, terms: &Terms, operands: &[Term]) -> Result<Vec<Tuple>, Halt> {
        let mut tuples: Vec<Tuple> = vec![Default::default()];
        for &operand in operands {
            let cases = self.value(terms, operand)?;
            if tuples.len() * cases.len() > 64 * limits::LISTED_VALUES {
                return Err("an operation has too many cases".into());
            }
            self.charge(tuples.len() * cases.len() / 4)?;
            let longer = |((plains, conditions), (plain, when)): (&Tuple, &(Plain, Expr))| {
                (plains.iter().chain([plain]).cloned().collect(), conditions.iter().chain([when]).copied().collect())
            };
            tuples = itertools::iproduct!(&tuples, &cases).map(longer).collect();
        }
        Ok(tuples)
    }

    fn value(&mut self, terms: &Terms, term: Term) -> Result<Cases, Halt> {
        if let Some(value) = terms.value(term) {
            return Ok(constant(value));
        }
        if terms.is_boolean(term) {
            let holds = self.formula(terms, term)?;
            return Ok([false, true].map(|it| (Plain::Constant(Value::Bool(it)), holds.negated_if(!it))).into());
        }
        let key = self.key(terms, term)?;
        if let Some(known) = self.values.get(&key) {
            return Ok(known.clone());
        }
        self.charge(1)?;
        let cases = self.compute(terms, term)?;
        self.values.insert(key, cases.clone());
        Ok(cases)
    }

    /// The value that is each of the ways where its condition holds.
    fn merge(&mut self, ways: Vec<(Expr, Cases)>) -> Cases {
        let mut cases = Vec::new();
        for (condition, value) in ways {
            cases.extend(value.into_iter().map(|(plain, when)| (plain, self.logic.and([condition, when]))));
        }
        cases.retain(|(_, when)| *when != Expr::FALSE);
        cases.sort();
        let alike = cases.chunk_by(|left, right| left.0 == right.0);
        alike.map(|same| (same[0].0.clone(), self.logic.or(same.iter().map(|case| case.1)))).collect()
    }

    fn compute(&mut self, terms: &Terms, term: Term) -> Result<Cases, Halt> {
        let (node, mut ways) = (terms.node(term), Vec::new());
        match *node {
            Node::Bound(binder) => {
                return Ok(match self.binding(binder)? {
                    Binding::Constant(value) => constant(value),
                    Binding::Variable(index, sort) => {
                        let variable = self.logic.bound(index, sort);
                        smallvec![(self.plain(variable), Expr::TRUE)]
                    }
                    Binding::Parameter(place) => self.parameters[place].clone(),
                });
            }
            Node::If(test, then, otherwise) => {
                let holds = self.formula(terms, test)?;
                ways = vec![(holds, self.value(terms, then)?), (!holds, self.value(terms, otherwise)?)];
            }
            Node::End(side, sort) if self.instance.size(sort) == 0 => {
                return Ok(element(self.logic.make(Op::End(side, sort), &[])?));
            }
            Node::Count(binder, body) => return self.count(terms, binder, body),
            Node::Sum(binder, body) => return self.sum(terms, binder, body),
            Node::Extreme(side, binder, body) => return self.extreme(terms, side, binder, body),
            _ => {
                for (operands, when) in self.tuples(terms, &node.operands())? {
                    let value = match (node, &operands[..]) {
                        (&Node::Read { variable, trace: 0, ref arguments }, _) => {
                            self.read(terms, variable, arguments, &operands)?
                        }
                        (&Node::Arithmetic(op, ..), [left, right]) => self.calculate(terms, term, op, [left, right])?,
                        (&Node::Neighbour { side, wraps, .. }, &[Plain::Element(of)]) => self.next(side, wraps, of)?,
                        (Node::Neighbour { .. }, &[Plain::Constant(of)]) => constant(self.instance.apply(node, &[of])),
                        (Node::Neighbour { .. }, _) => constant(Value::MISSING),
                        (Node::End(..), _) => constant(self.instance.apply(node, &[])),
                        _ => return Err("an obligation reads more than one state".into()),
                    };
                    ways.push((self.logic.and(when), value));
                }
            }
        }
        Ok(self.merge(ways))
    }

    fn next(&mut self, side: Side, wraps: bool, of: Expr) -> Result<Cases, Halt> {
        let neighbour = self.logic.make(Op::Next(side), &[of])?;
        let Some(sort) = self.logic.sort_of(of).filter(|_| !wraps) else { return Ok(element(neighbour)) };
        let end = self.logic.make(Op::End(side, sort), &[])?;
        let is_end = self.logic.equal(of, end);
        Ok(smallvec![(Plain::Element(neighbour), !is_end), (Plain::Constant(Value::MISSING), is_end)])
    }
}

/// Constants, and sorts of the logic.
type Alternatives = (Vec<Value>, Vec<Sort>);

/// Plain values, and the conditions under which some terms have them.
type Tuple = (SmallVec<[Plain; 2]>, SmallVec<[Expr; 3]>);

/// The condition under which the cases give this constant, which is no number.
fn condition_of(cases: &Cases, value: Value) -> Expr {
    cases.iter().find(|(plain, _)| *plain == Plain::Constant(value)).map_or(Expr::FALSE, |case| case.1)
}
