//! The meaning of a finite model on concrete states, with no guards: the judge of witnesses.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Value;
use super::finite::{Model, Role, Term, TermKind, When};

/// A value for each variable.
pub type State = Vec<Value>;

/// The value of a term that reads no variable and no trace. Its definitions are those of the model.
pub fn constant(term: &Term, model: Option<&Model>) -> Option<Value> {
    let (mut pending, mut seen) = (vec![term], FxHashSet::default());
    while let Some(part) = pending.pop() {
        match part.kind {
            TermKind::Variable(_) | TermKind::On(_) => return None,
            TermKind::Definition(number) if seen.insert(number) => pending.push(&model?.definitions[number]),
            _ => pending.extend(&part.operands),
        }
    }
    let nothing = State::new();
    Interpreter::new(Vec::from_iter(model.map(|model| (model, [&nothing; 2])))).value(term)
}

/// One step of some traces.
pub struct Interpreter<'a> {
    /// For each trace its model, its state and its next state.
    traces: Vec<(&'a Model, [&'a State; 2])>,
    definitions: RefCell<FxHashMap<(Place, usize), Option<Value>>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Place {
    trace: usize,
    next: bool,
}

impl<'a> Interpreter<'a> {
    pub fn new(traces: Vec<(&'a Model, [&'a State; 2])>) -> Interpreter<'a> {
        Interpreter { traces, definitions: RefCell::default() }
    }

    /// `None` where the term is undefined.
    pub fn value(&self, term: &Term) -> Option<Value> {
        self.value_at(term, Place::default())
    }

    pub fn holds(&self, term: &Term) -> bool {
        self.truth(term, Place::default()) == Some(true)
    }

    /// Whether the first trace keeps its model's constraints of this kind.
    pub fn keeps(&self, when: When) -> bool {
        let (model, [now, next]) = self.traces[0];
        let state = if when == When::EachStep { next } else { now };
        let legal = model.variables.iter().enumerate().all(|(number, variable)| {
            variable.domain.code(&state[number]).is_some()
                && (variable.role != Role::Frozen || state[number] == now[number])
        });
        legal
            && model.constraints.iter().filter(|constraint| constraint.when == when).all(|constraint| match constraint
                .assigns
            {
                Some(variable) => self.contains(&constraint.term, &state[variable], Place::default()),
                None => self.holds(&constraint.term),
            })
    }

    fn truth(&self, term: &Term, place: Place) -> Option<bool> {
        Some(self.value_at(term, place)?.number()? != 0)
    }

    /// The term that a case, a definition or a change of place stands for.
    fn step_in<'t>(&self, term: &'t Term, place: Place) -> Option<(&'t Term, Place)>
    where
        'a: 't,
    {
        match term.kind {
            TermKind::Definition(number) => Some((&self.traces[place.trace].0.definitions[number], place)),
            TermKind::Next => Some((&term.operands[0], Place { next: true, ..place })),
            TermKind::On(trace) => Some((&term.operands[0], Place { trace, ..place })),
            TermKind::Case => {
                for branch in term.operands.chunks(2) {
                    if self.truth(&branch[0], place)? {
                        return Some((&branch[1], place));
                    }
                }
                None
            }
            _ => None,
        }
    }

    fn contains(&self, term: &Term, value: &Value, place: Place) -> bool {
        match term.kind {
            TermKind::Range(low, high) => value.number().is_some_and(|number| (low..=high).contains(&number)),
            TermKind::Choice => term.operands.iter().any(|operand| self.contains(operand, value, place)),
            _ => match self.step_in(term, place) {
                Some((inner, place)) => self.contains(inner, value, place),
                None => self.members(term, place).iter().any(|member| member.same(value)),
            },
        }
    }

    fn members(&self, term: &Term, place: Place) -> Vec<Value> {
        if let Some(value) = self.value_at(term, place) {
            return vec![value];
        }
        match term.kind {
            TermKind::Range(low, high) => (low..=high).map(Value::Number).collect(),
            TermKind::Choice => term.operands.iter().flat_map(|operand| self.members(operand, place)).collect(),
            TermKind::Apply(op) => {
                let (left, right) = (self.members(&term.operands[0], place), self.members(&term.operands[1], place));
                left.iter().flat_map(|left| right.iter().filter_map(move |right| op.apply(left, right))).collect()
            }
            _ => self.step_in(term, place).map_or(Vec::new(), |(inner, place)| self.members(inner, place)),
        }
    }

    fn value_at(&self, term: &Term, place: Place) -> Option<Value> {
        let operand = |index: usize| self.value_at(&term.operands[index], place);
        match term.kind {
            TermKind::Constant(ref value) => Some(value.clone()),
            TermKind::Variable(variable) => Some(self.traces[place.trace].1[usize::from(place.next)][variable].clone()),
            TermKind::Definition(number) => {
                if let Some(value) = self.definitions.borrow().get(&(place, number)) {
                    return value.clone();
                }
                let value = self.value_at(self.step_in(term, place)?.0, place);
                self.definitions.borrow_mut().insert((place, number), value.clone());
                value
            }
            TermKind::Next | TermKind::On(_) | TermKind::Case => {
                self.step_in(term, place).and_then(|(inner, place)| self.value_at(inner, place))
            }
            TermKind::Not => Some(Value::Bool(!self.truth(&term.operands[0], place)?)),
            // An operand that decides the result makes up for an undefined one.
            TermKind::And | TermKind::Or => {
                let (decisive, mut defined) = (matches!(term.kind, TermKind::Or), true);
                for operand in &term.operands {
                    match self.truth(operand, place) {
                        Some(value) if value == decisive => return Some(Value::Bool(decisive)),
                        value => defined &= value.is_some(),
                    }
                }
                defined.then_some(Value::Bool(!decisive))
            }
            TermKind::Apply(op) => op.apply(&operand(0)?, &operand(1)?),
            TermKind::Word(op, word) => {
                let right = if term.operands.len() == 1 { 0 } else { operand(1)?.number()? };
                op.apply(word, operand(0)?.number()?, right).map(Value::Number)
            }
            TermKind::Choice if term.operands.len() == 1 => operand(0),
            TermKind::Choice | TermKind::Range(..) => None,
            TermKind::In => {
                let members = self.members(&term.operands[0], place);
                let all = members.iter().all(|member| self.contains(&term.operands[1], member, place));
                (!members.is_empty()).then_some(Value::Bool(all))
            }
            TermKind::ToNumber => operand(0)?.number().map(Value::Number),
            TermKind::ToBool => self.truth(&term.operands[0], place).map(Value::Bool),
        }
    }
}
