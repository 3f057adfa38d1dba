//! Terms as guards. The meaning is that of [`hyperreg_model::interpret`].

use std::sync::Arc;

use hyperreg_automata::{Bdd, Bdds, Numbering, Var};
use hyperreg_model::finite::{Model, Term, TermKind};
use hyperreg_model::word::WordOperator;
use hyperreg_model::{Domain, Operator, Value};
use rustc_hash::FxHashMap;

use super::word::Word;

/// A model on one trace.
pub(in crate::finite) struct Placed<'a> {
    pub model: &'a Model,
    /// The code of each variable, most significant bit first.
    pub bits: Vec<Vec<Var>>,
    pub frozen: Vec<bool>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub trace: usize,
    pub next: bool,
}

/// One value. A Boolean is 0 or 1, and a symbol is a number with a flag.
#[derive(Clone)]
pub(super) struct Scalar {
    number: Word,
    symbol: Bdd,
    pub defined: Bdd,
}

#[derive(Clone)]
enum Member {
    One(Scalar),
    Range(i128, i128),
}

/// What a term may be: members, each under a condition.
#[derive(Clone)]
pub(super) struct Set(Vec<(Bdd, Member)>);

/// Where a term is true and where it is false. Elsewhere it is undefined.
#[derive(Clone, Copy)]
pub(super) struct Truth {
    pub yes: Bdd,
    pub no: Bdd,
}

impl Scalar {
    fn new(number: Word, defined: Bdd) -> Scalar {
        Scalar { number, symbol: Bdd::FALSE, defined }
    }

    fn undefined() -> Scalar {
        Scalar::new(Word::constant(0), Bdd::FALSE)
    }

    fn when(&self, g: &Bdds, test: Bdd, otherwise: &Scalar) -> Scalar {
        Scalar {
            number: self.number.when(g, test, &otherwise.number),
            symbol: g.ite(test, self.symbol, otherwise.symbol),
            defined: g.ite(test, self.defined, otherwise.defined),
        }
    }

    fn equals(&self, g: &Bdds, other: &Scalar) -> Bdd {
        g.and(self.number.equals(g, &other.number), g.iff(self.symbol, other.symbol))
    }

    fn between(&self, g: &Bdds, low: i128, high: i128) -> Bdd {
        g.and(self.number.between(g, low, high), !self.symbol)
    }

    fn apply(&self, g: &Bdds, op: Operator, other: &Scalar) -> Scalar {
        let (left, right, mut defined) = (&self.number, &other.number, g.and(self.defined, other.defined));
        if !op.is_equality() {
            defined = g.and(defined, !g.or(self.symbol, other.symbol));
        }
        let number = match op {
            Operator::Equal => self.equals(g, other).into(),
            Operator::Unequal => (!self.equals(g, other)).into(),
            Operator::Less => left.less(g, right).into(),
            Operator::AtLeast => (!left.less(g, right)).into(),
            Operator::Greater => right.less(g, left).into(),
            Operator::AtMost => (!right.less(g, left)).into(),
            Operator::Add => left.add(g, right),
            Operator::Subtract => left.subtract(g, right),
            Operator::Multiply => left.multiply(g, right),
            Operator::Minimum => left.when(g, left.less(g, right), right),
            Operator::Maximum => right.when(g, left.less(g, right), left),
            Operator::Divide | Operator::Modulo => {
                defined = g.and(defined, right.nonzero(g));
                let (quotient, remainder) = left.divide(g, right);
                if op == Operator::Divide { quotient } else { remainder }
            }
        };
        let (number, fits) = number.clipped(g);
        Scalar::new(number, g.and(defined, fits))
    }
}

impl Set {
    pub fn contains(&self, g: &Bdds, value: &Scalar) -> Bdd {
        g.any(self.0.iter().map(|(condition, member)| match member {
            Member::One(one) => g.and(g.and(*condition, one.defined), one.equals(g, value)),
            Member::Range(low, high) => g.and(*condition, value.between(g, *low, *high)),
        }))
    }

    pub fn undefined(&self, g: &Bdds) -> Bdd {
        g.any(self.0.iter().filter_map(|(condition, member)| match member {
            Member::One(one) => Some(g.and(*condition, !one.defined)),
            Member::Range(..) => None,
        }))
    }

    /// The members one by one. The list is cut short if the budget stops.
    fn scalars(&self, g: &Bdds) -> Vec<(Bdd, Scalar)> {
        let mut scalars = Vec::new();
        for (condition, member) in &self.0 {
            match member {
                Member::One(one) => scalars.push((*condition, one.clone())),
                Member::Range(low, high) => {
                    let numbers = (*low..=*high).take_while(|_| g.check().is_ok());
                    scalars.extend(numbers.map(|number| (*condition, Scalar::new(Word::constant(number), Bdd::TRUE))));
                }
            }
        }
        scalars
    }
}

pub(in crate::finite) struct Encoder<'a> {
    g: &'a Bdds,
    pub traces: &'a [Placed<'a>],
    symbols: Numbering<Arc<str>>,
    variables: FxHashMap<(Place, usize), Scalar>,
    definitions: FxHashMap<(Place, usize), Scalar>,
    /// The members of each definition that is a set.
    sets: FxHashMap<(Place, usize), Option<Set>>,
    /// Where a variable has a value, which generated models ask very often.
    tests: FxHashMap<(Place, usize, i128), Bdd>,
}

impl<'a> Encoder<'a> {
    pub fn new(g: &'a Bdds, traces: &'a [Placed<'a>]) -> Encoder<'a> {
        let (symbols, variables, definitions, sets, tests) = Default::default();
        Encoder { g, traces, symbols, variables, definitions, sets, tests }
    }

    /// Where a condition is true. Variables outside `On` belong to this trace.
    pub fn holds(&mut self, term: &Term, trace: usize) -> Bdd {
        self.truth(term, Place { trace, next: false }).yes
    }

    fn constant(&mut self, value: &Value) -> Scalar {
        let number = match value {
            Value::Symbol(name) => self.symbols.number(name.clone()) as i128,
            value => value.number().unwrap_or_default(),
        };
        Scalar { number: Word::constant(number), symbol: Bdd::constant(value.number().is_none()), defined: Bdd::TRUE }
    }

    fn code(&self, variable: usize, place: Place) -> Word {
        let placed = &self.traces[place.trace];
        let offset = Var::from(place.next && !placed.frozen[variable]);
        Word::unsigned(placed.bits[variable].iter().rev().map(|&var| self.g.var(var + offset)))
    }

    /// The bits of the variable are the code of a value.
    pub(super) fn legal(&self, variable: usize, place: Place) -> Bdd {
        let last = self.traces[place.trace].model.variables[variable].domain.last();
        self.code(variable, place).less(self.g, &Word::constant(i128::from(last) + 1))
    }

    pub(super) fn variable(&mut self, variable: usize, place: Place) -> Scalar {
        if let Some(known) = self.variables.get(&(place, variable)) {
            return known.clone();
        }
        let (g, code) = (self.g, self.code(variable, place));
        let scalar = match &self.traces[place.trace].model.variables[variable].domain {
            Domain::Bool | Domain::Range(0, _) => Scalar::new(code, Bdd::TRUE),
            Domain::Range(low, _) => Scalar::new(code.add(g, &Word::constant(*low)), Bdd::TRUE),
            Domain::Values(values) => {
                values.iter().enumerate().fold(self.constant(&values[0]), |rest, (index, value)| {
                    self.constant(value).when(g, code.equals(g, &Word::constant(index as i128)), &rest)
                })
            }
        };
        self.variables.insert((place, variable), scalar.clone());
        scalar
    }

    /// Where some member is not a value of the domain.
    pub(super) fn outside(&mut self, set: &Set, domain: &Domain) -> Bdd {
        let g = self.g;
        let allowed = Set(match domain {
            Domain::Bool => vec![(Bdd::TRUE, Member::Range(0, 1))],
            Domain::Range(low, high) => vec![(Bdd::TRUE, Member::Range(*low, *high))],
            Domain::Values(values) => {
                values.iter().map(|value| (Bdd::TRUE, Member::One(self.constant(value)))).collect()
            }
        });
        let has = |number| domain.code(&Value::Number(number)).is_some();
        g.any(set.0.iter().map(|(condition, member)| match *member {
            Member::One(ref one) => g.and(g.and(*condition, one.defined), !allowed.contains(g, one)),
            Member::Range(low, high) => {
                let inside =
                    if matches!(domain, Domain::Values(_)) { (low..=high).all(has) } else { has(low) && has(high) };
                g.and(*condition, Bdd::constant(!inside))
            }
        }))
    }

    /// Where `variable = number` holds, if the term is that.
    fn test(&mut self, term: &Term, mut place: Place) -> Option<Bdd> {
        let [left, Term { kind: TermKind::Constant(Value::Number(number)), .. }] = &term.operands[..] else {
            return None;
        };
        let left = if matches!(left.kind, TermKind::Next) { (place.next = true, &left.operands[0]).1 } else { left };
        let TermKind::Variable(variable) = left.kind else { return None };
        if let Some(&known) = self.tests.get(&(place, variable, *number)) {
            return Some(known);
        }
        let guard = self.variable(variable, place).equals(self.g, &self.constant(&Value::Number(*number)));
        self.tests.insert((place, variable, *number), guard);
        Some(guard)
    }

    pub(super) fn truth(&mut self, term: &Term, place: Place) -> Truth {
        let g = self.g;
        match term.kind {
            TermKind::Not => {
                let Truth { yes, no } = self.truth(&term.operands[0], place);
                Truth { yes: no, no: yes }
            }
            TermKind::And | TermKind::Or => {
                let all: smallvec::SmallVec<[Truth; 4]> =
                    term.operands.iter().map(|operand| self.truth(operand, place)).collect();
                let (yes, no) = (all.iter().map(|truth| truth.yes), all.iter().map(|truth| truth.no));
                let total = all.iter().all(|truth| truth.yes == !truth.no);
                let conjunction = matches!(term.kind, TermKind::And);
                let yes = if conjunction { g.all(yes) } else { g.any(yes) };
                Truth {
                    yes,
                    no: if total {
                        !yes
                    } else if conjunction {
                        g.any(no)
                    } else {
                        g.all(no)
                    },
                }
            }
            TermKind::Apply(op @ (Operator::Equal | Operator::Unequal)) if let Some(equal) = self.test(term, place) => {
                let yes = equal.signed(op == Operator::Equal);
                Truth { yes, no: !yes }
            }
            TermKind::In => {
                let (left, right) = (self.set(&term.operands[0], place).scalars(g), self.set(&term.operands[1], place));
                let there = |(condition, one): &(Bdd, Scalar)| g.and(*condition, one.defined);
                let no = g.any(left.iter().map(|member| g.and(there(member), !right.contains(g, &member.1))));
                Truth { yes: g.and(g.any(left.iter().map(there)), !no), no }
            }
            _ => {
                let value = self.scalar(term, place);
                let (nonzero, defined) = (value.number.nonzero(g), g.and(value.defined, !value.symbol));
                Truth { yes: g.and(defined, nonzero), no: g.and(defined, !nonzero) }
            }
        }
    }

    pub(super) fn scalar(&mut self, term: &Term, place: Place) -> Scalar {
        let (g, operands) = (self.g, &term.operands);
        match term.kind {
            TermKind::Constant(ref value) => self.constant(value),
            TermKind::Variable(variable) => self.variable(variable, place),
            TermKind::Definition(number) => {
                if let Some(known) = self.definitions.get(&(place, number)) {
                    return known.clone();
                }
                let scalar = self.scalar(&self.traces[place.trace].model.definitions[number], place);
                self.definitions.insert((place, number), scalar.clone());
                scalar
            }
            TermKind::Next => self.scalar(&operands[0], Place { next: true, ..place }),
            TermKind::On(trace) => self.scalar(&operands[0], Place { trace, ..place }),
            TermKind::Apply(op) => self.scalar(&operands[0], place).apply(g, op, &self.scalar(&operands[1], place)),
            TermKind::Case => operands.chunks(2).rev().fold(Scalar::undefined(), |rest, branch| {
                let Truth { yes, no } = self.truth(&branch[0], place);
                let chosen = self.scalar(&branch[1], place).when(g, yes, &rest);
                Scalar { defined: g.and(chosen.defined, g.or(yes, no)), ..chosen }
            }),
            TermKind::Word(op, word) => {
                let left = self.scalar(&operands[0], place);
                let right = operands.get(1).map_or_else(|| left.clone(), |right| self.scalar(right, place));
                let is_shift = matches!(op, WordOperator::ShiftLeft | WordOperator::ShiftRight);
                let allowed = if is_shift { right.between(g, 0, word.width.into()) } else { Bdd::TRUE };
                Scalar::new(
                    left.number.apply(g, op, word, &right.number),
                    g.all([left.defined, right.defined, allowed]),
                )
            }
            TermKind::ToNumber => self.scalar(&operands[0], place),
            TermKind::Choice if operands.len() == 1 => self.scalar(&operands[0], place),
            TermKind::Choice | TermKind::Range(..) => Scalar::undefined(),
            TermKind::Not | TermKind::And | TermKind::Or | TermKind::In | TermKind::ToBool => {
                let Truth { yes, no } =
                    self.truth(if matches!(term.kind, TermKind::ToBool) { &operands[0] } else { term }, place);
                Scalar::new(yes.into(), g.or(yes, no))
            }
        }
    }

    /// The members of a definition, if it may have several.
    fn defined_set(&mut self, number: usize, place: Place) -> Option<&Set> {
        if !self.sets.contains_key(&(place, number)) {
            let term = &self.traces[place.trace].model.definitions[number];
            let set = self.is_set(term, place).then(|| self.set(term, place));
            self.sets.insert((place, number), set);
        }
        self.sets[&(place, number)].as_ref()
    }

    pub(super) fn is_set(&mut self, term: &Term, place: Place) -> bool {
        let operands = &term.operands;
        match term.kind {
            TermKind::Range(..) => true,
            TermKind::Choice if operands.len() > 1 => true,
            TermKind::Definition(number) => self.defined_set(number, place).is_some(),
            TermKind::Next => self.is_set(&operands[0], Place { next: true, ..place }),
            TermKind::On(trace) => self.is_set(&operands[0], Place { trace, ..place }),
            TermKind::Case => operands.chunks(2).any(|branch| self.is_set(&branch[1], place)),
            TermKind::Choice | TermKind::Apply(_) => operands.iter().any(|operand| self.is_set(operand, place)),
            _ => false,
        }
    }

    pub(super) fn set(&mut self, term: &Term, place: Place) -> Set {
        let (g, operands) = (self.g, &term.operands);
        match term.kind {
            TermKind::Range(low, high) => Set(vec![(Bdd::TRUE, Member::Range(low, high))]),
            TermKind::Choice => Set(operands.iter().flat_map(|operand| self.set(operand, place).0).collect()),
            TermKind::Definition(number) if let Some(set) = self.defined_set(number, place) => set.clone(),
            TermKind::Next => self.set(&operands[0], Place { next: true, ..place }),
            TermKind::On(trace) => self.set(&operands[0], Place { trace, ..place }),
            TermKind::Case => {
                let (mut members, mut open, mut chosen) = (Vec::new(), Bdd::TRUE, Bdd::FALSE);
                for branch in operands.chunks(2) {
                    let Truth { yes, no } = self.truth(&branch[0], place);
                    let here = g.and(open, yes);
                    if !here.is_false() {
                        let inner = self.set(&branch[1], place).0.into_iter();
                        members.extend(inner.map(|(condition, member)| (g.and(here, condition), member)));
                    }
                    chosen = if yes == !no && chosen == !open { !g.and(open, no) } else { g.or(chosen, here) };
                    open = g.and(open, no);
                }
                members.push((!chosen, Member::One(Scalar::undefined())));
                members.retain(|member| !member.0.is_false() && g.check().is_ok());
                Set(members)
            }
            TermKind::Apply(op) if self.is_set(term, place) => {
                let [left, right] = [0, 1].map(|side| self.set(&operands[side], place).scalars(g));
                let pairs = left.iter().flat_map(|left| right.iter().map(move |right| (left, right)));
                let results =
                    pairs.map(|(left, right)| (g.and(left.0, right.0), Member::One(left.1.apply(g, op, &right.1))));
                Set(results.take_while(|_| g.check().is_ok()).collect())
            }
            _ => Set(vec![(Bdd::TRUE, Member::One(self.scalar(term, place)))]),
        }
    }
}
