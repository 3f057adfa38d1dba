//! Small constants in place of the large literals of a case, so that a few numbers can reach and pass them all.
//!
//! The start keeps the order of the literals. Where it can, it also says whether a step from one falls short of another,
//! meets it or passes it: an account that is at least -70 can pay 30 and stay within -100.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use hyperreg_model::rules::{Arithmetic, Domain, Kind, Node, RuleSystem, Term, Terms, Value, Var};
use hyperreg_model::source::Span;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::guesses::is_input;
use crate::tuning;

/// Starts the name of the constant that stands for a literal. Its size follows, and then any unit after a `*`.
const PREFIX: &str = "#literal";

/// How a literal is used.
#[derive(Clone, Copy, Default)]
struct Uses {
    /// It is added or subtracted.
    is_step: bool,
    /// A number is compared with it, gets it, or is multiplied by it.
    is_mark: bool,
}

/// That the sum of the first two literals compares so with the third. They are places in a [`Scale`].
type Sum = ([usize; 3], Ordering);

/// The literals that count in one unit.
#[derive(Default)]
struct Scale {
    unit: Option<Var>,
    /// By the distance from 0, which is not among them.
    literals: BTreeMap<i64, Uses>,
    /// Those up to this one stay as they are.
    exact: i64,
    sums: Vec<Sum>,
    stand_ins: BTreeMap<i64, Var>,
}

impl Scale {
    /// How each step from each mark compares with the greater marks, with the nearest misses first, since a design is
    /// most likely to depend on those. Then, which marks are the total of two others.
    fn all_sums(&self) -> Vec<Sum> {
        let (all, mut sums) = (self.literals.iter().collect_vec(), Vec::new());
        for to in (0..all.len()).filter(|&at| all[at].1.is_mark) {
            for (from, by) in (0..to).filter(|&at| all[at].1.is_mark).cartesian_product(0..to) {
                let excess = all[from].0 - (all[to].0 - all[by].0);
                let miss = if all[by].1.is_step { excess.abs() as f64 / *all[to].0 as f64 } else { f64::INFINITY };
                sums.extend((all[by].1.is_step || excess == 0).then_some((miss, ([from, by, to], excess.cmp(&0)))));
            }
        }
        sums.into_iter().sorted_by(|one, other| one.0.total_cmp(&other.0)).map(|it| it.1).collect()
    }

    /// Whether no number lies between a literal and the one before it.
    fn is_next(&self, size: i64) -> bool {
        self.unit.is_none() && self.literals.contains_key(&(size - 1))
    }

    /// Extends values for the first literals to all, in their order and with the sums. Says whether there are any.
    fn fit(&self, values: &mut Vec<i64>) -> bool {
        let Some(&size) = self.literals.keys().nth(values.len()) else { return true };
        let least = values.last().map_or(1, |last| last + 1);
        let most = if self.is_next(size) { least } else { i64::MAX };
        for value in if size <= self.exact { size..=size } else { least..=most.min(tuning::GREATEST_STAND_IN) } {
            values.push(value);
            let mut due = self.sums.iter().filter(|([_, _, to], _)| to + 1 == values.len());
            if due.all(|&([from, by, _], order)| (values[from] + values[by]).cmp(&value) == order) && self.fit(values) {
                return true;
            }
            values.pop();
        }
        false
    }

    /// Keeps each of the sums that still fits, and gives the greatest value that they then take.
    fn keep(&mut self, sums: &[Sum]) -> Option<i64> {
        let greatest = |this: &Scale| {
            let mut values = Vec::new();
            this.fit(&mut values).then(|| values.last().copied().unwrap_or(0))
        };
        self.sums.clear();
        greatest(self)?;
        for &sum in sums {
            self.sums.push(sum);
            if greatest(self).is_none() {
                self.sums.pop();
            }
        }
        greatest(self)
    }

    /// Decides what to keep of the literals, and gives the greatest number that this takes. The small ones give way if
    /// they leave no room for the sums.
    fn plan(&mut self) -> i64 {
        let small = tuning::GREATEST_SMALL_LITERAL;
        let is_few = self.literals.len() as i64 <= tuning::GREATEST_STAND_IN;
        let sums = if is_few { self.all_sums() } else { Vec::new() };
        self.exact = small;
        self.keep(&sums).filter(|_| self.sums.len() == sums.len()).unwrap_or_else(|| {
            self.exact = if is_few { 1 } else { small };
            self.keep(&sums).unwrap_or(tuning::GREATEST_REACH)
        })
    }

    /// What the start says of the constants.
    fn facts(&self, terms: &mut Terms) -> Vec<Term> {
        let term = |&size: &i64| match self.stand_ins.get(&size) {
            Some(&constant) => terms.read(constant, 0, &[]),
            None => literal(terms, self.unit, size),
        };
        let all = self.literals.keys().map(term).collect_vec();
        let ([zero, one], mut facts) = ([0, 1].map(|number| terms.number(number)), Vec::new());
        let sizes = self.literals.keys().copied().zip(all.iter().copied());
        for (lower, upper) in [(0, zero)].into_iter().chain(sizes).tuple_windows().filter(|(_, it)| it.0 > self.exact) {
            let next = terms.arithmetic(Arithmetic::Add, lower.1, one);
            facts.push(if self.is_next(upper.0) { terms.equal(next, upper.1) } else { terms.less(lower.1, upper.1) });
        }
        for &([from, by, to], order) in &self.sums {
            let sum = terms.arithmetic(Arithmetic::Add, all[from], all[by]);
            facts.push(match order {
                Ordering::Less => terms.less(sum, all[to]),
                Ordering::Equal => terms.equal(sum, all[to]),
                Ordering::Greater => terms.less(all[to], sum),
            });
        }
        facts
    }
}

fn literal(terms: &mut Terms, unit: Option<Var>, size: i64) -> Term {
    let number = terms.number(size);
    let Some(unit) = unit.map(|unit| terms.read(unit, 0, &[])) else { return number };
    if size == 1 { unit } else { terms.arithmetic(Arithmetic::Multiply, number, unit) }
}

/// The literal that a variable stands for, if it does.
pub(crate) fn meaning(terms: &mut Terms, variable: Var) -> Option<Term> {
    let mut parts = terms.variable(variable).name.strip_prefix(PREFIX)?.split('*');
    let (size, unit) = (parts.next()?.parse().ok()?, parts.next().and_then(|it| it.parse().ok()).map(Var));
    Some(literal(terms, unit, size))
}

/// The literals with which a case compares its unbounded numbers, or that it gives or adds to them.
pub(crate) struct Literals {
    /// By unit. The multiples of a positive constant count as literals too, since that is how reals are read.
    scales: BTreeMap<Option<Var>, Scale>,
    /// Until then, literals are only collected.
    is_planned: bool,
    done: FxHashMap<Term, Term>,
}

impl Literals {
    pub fn new(system: &RuleSystem) -> Literals {
        let terms = &system.terms;
        let unit = |fact: Term| {
            let Node::Less(zero, unit) = *terms.node(fact) else { return None };
            let Node::Read { variable, ref arguments, .. } = *terms.node(unit) else { return None };
            (arguments.is_empty() && is_input(system, variable) && terms.value(zero) == Some(Value::Number(0)))
                .then_some(variable)
        };
        let units = terms.conjuncts(system.initial).into_iter().filter_map(unit).map(Some).chain([None]);
        let scales = units.map(|unit| (unit, Scale { unit, ..Scale::default() })).collect();
        Literals { scales, is_planned: false, done: <_>::default() }
    }

    /// The unit and the number of a literal.
    fn recognise(&self, terms: &Terms, term: Term) -> Option<(Option<Var>, i64)> {
        let unit = |term: Term| match *terms.node(term) {
            Node::Read { variable, .. } if self.scales.contains_key(&Some(variable)) => Some(Some(variable)),
            _ => None,
        };
        match *terms.node(term) {
            Node::Constant(Value::Number(number)) => Some((None, number)),
            Node::Arithmetic(Arithmetic::Multiply, factor, of)
                if let Some(Value::Number(number)) = terms.value(factor) =>
            {
                Some((unit(of)?, number))
            }
            _ => Some((unit(term)?, 1)),
        }
    }

    /// What stands for a term in a place that may hold any number.
    pub fn stand_in(&mut self, terms: &mut Terms, term: Term, is_step: bool) -> Term {
        let Some((unit, number)) = self.recognise(terms, term).filter(|it| it.1 != 0) else { return term };
        let (size, scale) = (number.saturating_abs(), self.scales.entry(unit).or_default());
        if !self.is_planned {
            let uses = scale.literals.entry(size).or_default();
            *if is_step { &mut uses.is_step } else { &mut uses.is_mark } = true;
        }
        let Some(&constant) = scale.stand_ins.get(&size) else { return term };
        let (constant, zero) = (terms.read(constant, 0, &[]), terms.number(0));
        if number < 0 { terms.arithmetic(Arithmetic::Subtract, zero, constant) } else { constant }
    }

    /// The term with a stand-in for each literal that meets an unbounded number.
    pub fn replace(&mut self, terms: &mut Terms, term: Term) -> Term {
        let mut done = std::mem::take(&mut self.done);
        let replaced = terms.rewrite(term, &mut done, &mut |terms, term, operands| {
            let is_open = |&it: &Term| terms.domain(it).is_unbounded();
            let is_step = matches!(terms.node(term), Node::Arithmetic(Arithmetic::Add | Arithmetic::Subtract, ..));
            let has_literals = match terms.node(term) {
                Node::Arithmetic(Arithmetic::Multiply, ..) if self.recognise(terms, term).is_none() => {
                    let is_large = |it: (_, i64)| it.1 > tuning::GREATEST_SMALL_LITERAL;
                    operands.iter().any(|&it| self.recognise(terms, it).is_some_and(is_large))
                        && operands.iter().any(|it| is_open(it) || matches!(terms.node(*it), Node::Count(..)))
                }
                Node::Equal(..) | Node::Less(..) | Node::If(..) => operands.iter().any(is_open),
                _ => is_step && operands.iter().any(is_open),
            };
            if !has_literals {
                return terms.with_operands(term, operands);
            }
            let operands = operands.iter().map(|&operand| self.stand_in(terms, operand, is_step)).collect_vec();
            terms.with_operands(term, &operands)
        });
        self.done = done;
        replaced
    }

    /// Adds the constants for the literals that it has met, which it replaces from now on. Gives what the start must say
    /// of them, and the greatest number that an instance needs to pass each literal.
    pub fn plan(&mut self, terms: &mut Terms) -> (Term, i64) {
        (self.is_planned, self.done) = (true, FxHashMap::default());
        let (mut facts, mut reach) = (Vec::new(), 0);
        for (&unit, scale) in &mut self.scales {
            let greatest = scale.plan();
            for &size in scale.literals.keys().filter(|&&size| size > scale.exact) {
                let name = format!("{PREFIX}{size}{}", unit.map_or(String::new(), |unit| format!("*{}", unit.0)));
                let constant = terms.add_variable(&name, &[], Domain::nat(), Kind::Hidden, Span::default());
                scale.stand_ins.insert(size, constant);
            }
            if !scale.stand_ins.is_empty() {
                facts.extend(scale.facts(terms));
            }
            reach = reach.max(greatest + if scale.stand_ins.is_empty() { 1 } else { tuning::ROOM_ABOVE_STAND_INS });
        }
        (terms.and(facts), reach)
    }
}
