//! Terms as formulas of MSO over the bits of letters. They are right on well-formed words.
//!
//! Unlike `Compiler`, this keeps the quantifiers over processes, since it serves every size.

use std::collections::BTreeMap;

use hyperreg_budget::Budget;
use hyperreg_model::error::{Outcome, ensured};
use hyperreg_model::logic::{Atom, Formula, Index, Quantifier};
use hyperreg_model::rules::{Arithmetic, Binder, Node, Row, Side, Table, Term, Terms, Value, Var};

use super::letters::{Letters, is_process, unfit_binder};
use super::unfit;

/// Of the formulas of one translator. They are trees, where terms are graphs.
const MOST_NODES: usize = 1 << 22;

/// Each value that a term can have, and when it has it. Processes and the missing value are left out.
type Cases = BTreeMap<Value, Formula>;

/// A process that may be given by its place, and that may then be missing.
struct Process {
    index: Index,
    /// The new indices that lead to it, each with what singles it out.
    route: Vec<(Index, Formula)>,
}

impl Process {
    /// The process exists, and the formula holds with [`Process::index`] standing for it.
    fn satisfies(&self, formula: Formula) -> Formula {
        self.route.iter().rev().fold(formula, |inner, (index, place)| place.clone().and(inner).exists(*index))
    }
}

/// `right` is the right neighbour of `left`.
fn neighbours(left: Index, right: Index, wraps: bool) -> Formula {
    let follows = Formula::Atom(Atom::Successor(right, left));
    if wraps { follows.or(Formula::Atom(Atom::Last(left)).and(Formula::Atom(Atom::First(right)))) } else { follows }
}

/// The disjunction. Tests of one neighbour share the way to it, so that they need one automaton.
fn some_case(cases: Vec<Formula>) -> Formula {
    fn route(case: &Formula) -> Option<(Index, &Formula, &[Formula])> {
        let Formula::Quantified(Quantifier::Exists, index, body) = case else { return None };
        let Formula::And(parts) = &**body else { return None };
        parts.split_first().map(|(place, rest)| (*index, place, rest))
    }
    match &cases.iter().map(route).collect::<Option<Vec<_>>>().unwrap_or_default()[..] {
        routes @ [(index, place, _), ..] if routes.iter().all(|other| (other.0, other.1) == (*index, place)) => {
            let tests = routes.iter().map(|route| Formula::all(route.2.to_vec())).collect();
            (*place).clone().and(some_case(tests)).exists(*index)
        }
        _ => Formula::any(cases),
    }
}

fn joined(ways: impl IntoIterator<Item = (Value, Formula)>) -> Cases {
    let mut by_value = BTreeMap::<_, Vec<_>>::new();
    ways.into_iter().for_each(|(value, when)| by_value.entry(value).or_default().push(when));
    by_value.into_iter().map(|(value, when)| (value, some_case(when))).collect()
}

pub(super) struct Translator<'a> {
    pub terms: &'a mut Terms,
    letters: &'a Letters,
    budget: &'a Budget,
    /// The innermost is the last.
    pub bound: Vec<(Binder, Index)>,
    /// By [`Index::id`].
    pub index_names: Vec<String>,
    /// Whether the terms stand under temporal operators, where a needless free index would cost a claim for
    /// each process.
    is_temporal: bool,
    /// The process at which the current comparison reads shared variables, and whether it is new.
    anchor: Option<(Index, bool)>,
    nodes: usize,
}

impl<'a> Translator<'a> {
    pub fn new(terms: &'a mut Terms, letters: &'a Letters, budget: &'a Budget) -> Translator<'a> {
        let (bound, index_names) = Default::default();
        Translator { terms, letters, budget, bound, index_names, is_temporal: false, anchor: None, nodes: 0 }
    }

    pub fn fresh(&mut self, name: &str) -> Index {
        self.index_names.push(name.to_owned());
        Index { id: self.index_names.len() - 1, is_set: false }
    }

    pub fn bind(&mut self, binder: Binder) -> Index {
        let name = self.terms.binder_name(binder).to_owned();
        let index = Index { is_set: self.terms.is_set(binder), ..self.fresh(&name) };
        self.bound.push((binder, index));
        index
    }

    fn index(&self, binder: Binder) -> Outcome<Index> {
        let found = self.bound.iter().rfind(|(known, _)| *known == binder);
        ensured(found.map(|&(_, index)| index), "index of a binder")
    }

    fn spend(&mut self, nodes: usize) -> Outcome<()> {
        self.nodes += nodes;
        self.budget.spend(nodes as u64 / 4)?;
        if self.nodes > MOST_NODES || self.index_names.len() > MOST_NODES >> 8 {
            return Err(unfit("its expressions are too large"));
        }
        Ok(())
    }

    fn copy(&mut self, formula: &Formula) -> Outcome<Formula> {
        self.spend(formula.count(&|_| true)).map(|()| formula.clone())
    }

    /// A temporal formula. It keeps its quotes, and its operators unless a quantifier has a finite type.
    pub fn temporal(&mut self, formula: &Formula<Term>, values: &[(Binder, Term)]) -> Outcome<Formula> {
        self.is_temporal = true;
        self.spend(1)?;
        if let Formula::Quantified(quantifier, index, body) = formula {
            return self.quantified(*quantifier, Binder::from(*index), &mut |this, value| {
                this.temporal(body, &[values, value].concat())
            });
        }
        if let Formula::Atom(term) = formula {
            let term = self.terms.substitute(*term, values);
            return self.formula(term);
        }
        let operands = formula.operands().into_iter().map(|operand| self.temporal(operand, values));
        let mut operands = operands.collect::<Outcome<Vec<_>>>()?.into_iter();
        let mut next = || Box::new(operands.next().unwrap_or(Formula::Constant(true)));
        Ok(match formula {
            Formula::Constant(value) => Formula::Constant(*value),
            Formula::And(_) => Formula::all(operands),
            Formula::Or(_) => Formula::any(operands),
            Formula::Not(_) => !*next(),
            Formula::Iff(..) => Formula::Iff(next(), next()),
            Formula::Next(_) => Formula::Next(next()),
            Formula::Always(_) => Formula::Always(next()),
            Formula::Eventually(_) => Formula::Eventually(next()),
            Formula::Binary(op, ..) => Formula::Binary(*op, next(), next()),
            Formula::Previously(_) => Formula::Previously(next()),
            Formula::Since(..) => Formula::Since(next(), next()),
            Formula::Written(quote, _) => Formula::Written(quote.clone(), next()),
            Formula::Atom(_) | Formula::Quantified(..) => *next(),
        })
    }

    /// A quantifier over a finite type is expanded, and then `body` gets the value to substitute.
    fn quantified(&mut self, quantifier: Quantifier, binder: Binder, body: &mut Body<'_, 'a>) -> Outcome<Formula> {
        if let Some(reason) = unfit_binder(self.terms, binder) {
            return Err(unfit(reason));
        }
        if is_process(self.terms, binder) {
            let (index, body) = (self.bind(binder), body(self, &[])?);
            self.bound.pop();
            return Ok(Formula::Quantified(quantifier, index, Box::new(body)));
        }
        let mut parts = Vec::new();
        for value in self.terms.binder_domain(binder).clone().constants() {
            let value = self.terms.constant(value);
            parts.push(body(self, &[(binder, value)])?);
        }
        Ok(if quantifier == Quantifier::Forall { Formula::all(parts) } else { Formula::any(parts) })
    }

    pub fn formula(&mut self, term: Term) -> Outcome<Formula> {
        self.spend(4)?;
        Ok(match self.terms.node(term).clone() {
            Node::Constant(value) => Formula::Constant(value.is_true()),
            Node::Not(operand) => match *self.terms.node(operand) {
                // Listing the values that pass keeps the codes that are no values out.
                Node::Less(left, right)
                    if [left, right].iter().all(|&it| self.terms.domain(it).as_range().is_some()) =>
                {
                    self.anchored(operand, |this| this.compare(left, right, |left, right| left >= right))?
                }
                _ => !self.formula(operand)?,
            },
            Node::And(operands) => Formula::all(self.formulas(&operands)?),
            Node::Or(operands) => Formula::any(self.formulas(&operands)?),
            Node::If(test, then, otherwise) => {
                let test = self.formula(test)?;
                self.copy(&test)?.implies(self.formula(then)?).and(test.or(self.formula(otherwise)?))
            }
            ref node @ (Node::Forall(binder, body) | Node::Exists(binder, body)) => {
                let quantifier = if matches!(node, Node::Forall(..)) { Quantifier::Forall } else { Quantifier::Exists };
                self.quantified(quantifier, binder, &mut |this, value| {
                    let body = this.terms.substitute(body, value);
                    this.formula(body)
                })?
            }
            Node::Member(process, set) => {
                let process = self.process(process)?;
                process.satisfies(Formula::Atom(Atom::Within(process.index, self.index(set)?)))
            }
            _ => self.anchored(term, |this| this.test(term))?,
        })
    }

    fn formulas(&mut self, terms: &[Term]) -> Outcome<Vec<Formula>> {
        terms.iter().map(|&term| self.formula(term)).collect()
    }

    /// Shared variables are the same at every process, so they are read at one that the term reads anyway,
    /// or else at some process.
    fn anchored(&mut self, term: Term, build: impl FnOnce(&mut Self) -> Outcome<Formula>) -> Outcome<Formula> {
        let mut processes = self.bound.iter().filter(|(_, index)| !index.is_set);
        let used = processes.clone().rfind(|(binder, _)| self.terms.free(term).contains(binder));
        let used = used.or(processes.next_back().filter(|_| !self.is_temporal)).map(|&(_, index)| (index, false));
        let outer = std::mem::replace(&mut self.anchor, used);
        let formula = build(self)?;
        Ok(match std::mem::replace(&mut self.anchor, outer) {
            // Read at just any process, the many tests of a rule would multiply its states.
            Some((index, true)) if !self.is_temporal => Formula::Atom(Atom::First(index)).and(formula).exists(index),
            Some((index, true)) => formula.exists(index),
            _ => formula,
        })
    }

    fn test(&mut self, term: Term) -> Outcome<Formula> {
        let is_process = |this: &Self, side: Term| !this.terms.domain(side).sorts.is_empty();
        Ok(match self.terms.node(term).clone() {
            Node::Equal(left, right) if self.terms.is_boolean(left) && self.terms.is_boolean(right) => {
                self.boolean(left)?.iff(self.boolean(right)?)
            }
            Node::Equal(left, right) if self.terms.value(right) == Some(Value::MISSING) => !self.is_present(left)?,
            Node::Equal(left, right) => {
                let mut ways = vec![self.same_value(left, right)?];
                if is_process(self, left) && is_process(self, right) {
                    let is_bound = matches!(self.terms.node(right), Node::Bound(_));
                    let (one, other) = if is_bound { (right, left) } else { (left, right) };
                    let one = self.process(one)?;
                    ways.push(one.satisfies(self.is_at(one.index, other)?));
                }
                if [left, right].iter().all(|&side| self.terms.domain(side).contains(Value::MISSING)) {
                    ways.push(!self.is_present(left)?.or(self.is_present(right)?));
                }
                Formula::any(ways)
            }
            Node::Less(left, right) => {
                let is_less =
                    |left, right| matches!((left, right), (Value::Number(_), Value::Number(_))) && left < right;
                let mut ways = vec![self.compare(left, right, is_less)?];
                if is_process(self, left) && is_process(self, right) {
                    let (left, right) = (self.process(left)?, self.process(right)?);
                    ways.push(left.satisfies(right.satisfies(Formula::Atom(Atom::Less(left.index, right.index)))));
                }
                Formula::any(ways)
            }
            Node::In(value, domain) => {
                let inside = self.cases(value)?.into_iter().filter(|(value, _)| domain.contains(*value));
                let mut ways = vec![some_case(inside.map(|(_, when)| when).collect())];
                if is_process(self, value) && domain.contains(Value::process(0)) {
                    ways.push(self.process(value)?.satisfies(Formula::Constant(true)));
                }
                if domain.contains(Value::MISSING) {
                    ways.push(!self.is_present(value)?);
                }
                Formula::any(ways)
            }
            Node::Read { variable, trace, arguments } => {
                let mut cases = self.read(variable, trace, &arguments, None)?;
                cases.remove(&Value::Bool(true)).unwrap_or(Formula::Constant(false))
            }
            _ => return Err(unfit("it has a condition that is not about a word")),
        })
    }

    /// An operand of a comparison, which shares its anchor if it is a variable.
    fn boolean(&mut self, term: Term) -> Outcome<Formula> {
        if matches!(self.terms.node(term), Node::Read { .. }) { self.test(term) } else { self.formula(term) }
    }

    /// That both have one value, which is no process and not the missing one.
    fn same_value(&mut self, left: Term, right: Term) -> Outcome<Formula> {
        if let (Node::Read { variable, trace: 1, arguments }, Node::Read { variable: before, trace: 0, arguments: at }) =
            (self.terms.node(left).clone(), self.terms.node(right).clone())
            && !self.is_temporal
            && (variable, &arguments) == (before, &at)
            && let [process] = arguments[..]
            && let Node::Bound(process) = *self.terms.node(process)
            && let Some(field) = self.letters.field(self.terms, variable, &[])
        {
            let at = self.index(process)?;
            return Ok(Formula::all(
                field.bits.clone().map(|bit| Formula::bit(0, bit, at).iff(Formula::bit(1, bit, at))),
            ));
        }
        let lefts = match (self.terms.node(left).clone(), self.terms.value(right)) {
            (Node::Read { variable, trace, arguments }, only @ Some(_)) => self.read(variable, trace, &arguments, only),
            _ => self.cases(left),
        };
        let (lefts, mut rights) = (lefts?, self.cases(right)?);
        Ok(some_case(lefts.into_iter().filter_map(|(value, when)| Some(when.and(rights.remove(&value)?))).collect()))
    }

    fn compare(&mut self, left: Term, right: Term, test: impl Fn(Value, Value) -> bool) -> Outcome<Formula> {
        let mut results = self.combine(left, right, |left, right| test(left, right).then_some(Value::Bool(true)))?;
        Ok(results.remove(&Value::Bool(true)).unwrap_or(Formula::Constant(false)))
    }

    fn combine(&mut self, left: Term, right: Term, apply: impl Fn(Value, Value) -> Option<Value>) -> Outcome<Cases> {
        let (lefts, rights, mut ways) = (self.cases(left)?, self.cases(right)?, Vec::new());
        for (&left, when_left) in &lefts {
            let mut results = Vec::new();
            self.spend(rights.len())?;
            for (&right, when_right) in &rights {
                if let Some(value) = apply(left, right) {
                    results.push((value, self.copy(when_right)?));
                }
            }
            for (value, when) in joined(results) {
                ways.push((value, self.copy(when_left)?.and(when)));
            }
        }
        Ok(joined(ways))
    }

    fn is_present(&mut self, term: Term) -> Outcome<Formula> {
        if !self.terms.domain(term).contains(Value::MISSING) {
            return Ok(Formula::Constant(true));
        }
        if let Node::Read { variable, ref arguments, .. } = *self.terms.node(term)
            && let ([process], Some(0)) = (&arguments[..], self.letters.fields.get(&variable).and_then(|it| it.process))
        {
            return Ok(self.process(*process)?.satisfies(Formula::Constant(true)));
        }
        let mut ways = vec![some_case(self.cases(term)?.into_values().collect())];
        if !self.terms.domain(term).sorts.is_empty() {
            ways.push(self.process(term)?.satisfies(Formula::Constant(true)));
        }
        Ok(Formula::any(ways))
    }

    fn process(&mut self, term: Term) -> Outcome<Process> {
        Ok(match *self.terms.node(term) {
            Node::Bound(binder) => Process { index: self.index(binder)?, route: Vec::new() },
            Node::Neighbour { side, wraps, of } => {
                let Process { index: from, mut route } = self.process(of)?;
                let index = self.fresh(if side == Side::Left { "left" } else { "right" });
                let (left, right) = if side == Side::Left { (index, from) } else { (from, index) };
                route.push((index, neighbours(left, right, wraps)));
                Process { index, route }
            }
            ref node => {
                let index = self.fresh(match node {
                    Node::End(Side::Left, _) => "first",
                    Node::End(Side::Right, _) => "last",
                    _ => "",
                });
                Process { index, route: vec![(index, self.is_at(index, term)?)] }
            }
        })
    }

    /// That the term is the process at this index.
    fn is_at(&mut self, index: Index, term: Term) -> Outcome<Formula> {
        self.spend(4)?;
        Ok(match *self.terms.node(term) {
            Node::Bound(binder) => Formula::Atom(Atom::Equal(index, self.index(binder)?)),
            Node::End(Side::Left, _) => Formula::Atom(Atom::First(index)),
            Node::End(Side::Right, _) => Formula::Atom(Atom::Last(index)),
            Node::Neighbour { side, wraps, of } => {
                let of = self.process(of)?;
                let (left, right) = if side == Side::Left { (index, of.index) } else { (of.index, index) };
                of.satisfies(neighbours(left, right, wraps))
            }
            Node::If(test, then, otherwise) => {
                let test = self.formula(test)?;
                self.copy(&test)?.and(self.is_at(index, then)?).or((!test).and(self.is_at(index, otherwise)?))
            }
            _ => Formula::Constant(false),
        })
    }

    /// With `only`, the other values are left out.
    fn read(&mut self, variable: Var, trace: usize, arguments: &[Term], only: Option<Value>) -> Outcome<Cases> {
        let letters = self.letters;
        let own = letters.fields.get(&variable).ok_or_else(|| unfit("it speaks of the rules that fire"))?.process;
        let mut entries = vec![(Vec::new(), Formula::Constant(true))];
        for (_, &argument) in arguments.iter().enumerate().filter(|&(at, _)| Some(at) != own) {
            let cases = self.cases(argument)?;
            for (tuple, earlier) in std::mem::take(&mut entries) {
                for (&value, when) in &cases {
                    entries.push(([&tuple[..], &[value]].concat(), self.copy(&earlier)?.and(self.copy(when)?)));
                }
            }
        }
        let process = match (own, self.anchor) {
            (Some(at), _) => self.process(arguments[at])?,
            (None, Some((index, _))) => Process { index, route: Vec::new() },
            (None, None) => {
                let index = self.fresh("");
                self.anchor = Some((index, true));
                Process { index, route: Vec::new() }
            }
        };
        let (domain, mut ways) = (self.terms.variable(variable).domain.clone(), Vec::new());
        for (tuple, when) in entries {
            let Some(field) = letters.field(self.terms, variable, &tuple) else { continue };
            let values = domain.constants().zip(field.domain.values());
            for (value, coded) in values.filter(|(value, _)| only.is_none_or(|only| only == *value)) {
                let holds = when.clone().and(process.satisfies(field.holds(&coded, trace, process.index)));
                self.spend(holds.count(&|_| true))?;
                ways.push((value, holds));
            }
        }
        Ok(joined(ways))
    }

    fn cases(&mut self, term: Term) -> Outcome<Cases> {
        self.spend(4)?;
        Ok(match self.terms.node(term).clone() {
            Node::Constant(Value::MISSING) | Node::Bound(_) | Node::End(..) | Node::Neighbour { .. } => Cases::new(),
            Node::Constant(value) => [(value, Formula::Constant(true))].into(),
            _ if self.terms.is_boolean(term) => {
                let holds = self.formula(term)?;
                [(Value::Bool(false), !self.copy(&holds)?), (Value::Bool(true), holds)].into()
            }
            Node::Read { variable, trace, arguments } => self.read(variable, trace, &arguments, None)?,
            Node::Arithmetic(op, left, right) => {
                self.combine(left, right, |left, right| Some(op.apply(left, right)).filter(|&it| it != Value::MISSING))?
            }
            Node::If(test, then, otherwise) => {
                // No two rows of a table apply, so none needs to say that the earlier ones do not.
                let (rows, rest) = match self.terms.long_table(term) {
                    Some(Table { rows, rest, .. }) => (rows.into_values().collect(), rest),
                    None => (vec![Row { test, then }], otherwise),
                };
                let (mut branches, mut ways) = (Vec::new(), Vec::new());
                for Row { test, then } in rows {
                    branches.push((self.formula(test)?, then));
                }
                branches.push((!Formula::any(branches.iter().map(|it| it.0.clone())), rest));
                for (test, branch) in branches {
                    for (value, when) in self.cases(branch)? {
                        ways.push((value, self.copy(&test)?.and(when)));
                    }
                }
                joined(ways)
            }
            Node::Count(binder, body) if self.terms.binder_domain(binder).sorts.is_empty() => {
                let terms = &mut *self.terms;
                let [zero, one] = [0, 1].map(|number| terms.number(number));
                let sum = terms.binder_domain(binder).clone().constants().fold(zero, |sum, value| {
                    let value = terms.constant(value);
                    let holds = terms.substitute(body, &[(binder, value)]);
                    let summand = terms.ite(holds, one, zero);
                    terms.arithmetic(Arithmetic::Add, sum, summand)
                });
                self.cases(sum)?
            }
            _ => return Err(unfit("it counts processes")),
        })
    }
}

/// The body of a quantifier, given the value of its binder if that has a finite type.
type Body<'b, 'a> = dyn FnMut(&mut Translator<'a>, &[(Binder, Term)]) -> Outcome<Formula> + 'b;
