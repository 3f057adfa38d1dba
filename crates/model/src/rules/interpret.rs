//! The meaning of a rule system, as directly as it can be written. Witnesses are checked with it.

use hyperreg_budget::{Budget, Stop};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Binder, Instance, Kind, Node, Rule, State, Term, Terms, Value};

/// Terms with more nodes than this are remembered, so that shared subterms cost their size once.
const REMEMBERED: u32 = 24;

/// Evaluates terms in one state of each trace.
pub struct Interpreter<'a> {
    terms: &'a Terms,
    instance: &'a Instance,
    traces: SmallVec<[&'a [Value]; 2]>,
    budget: &'a Budget,
    /// By slot, counted from [`Instance::state_slots`].
    choices: Vec<Value>,
    /// The innermost binding is the last.
    bindings: Vec<(Binder, Value)>,
    known: FxHashMap<(Term, SmallVec<[Value; 2]>), Value>,
}

impl<'a> Interpreter<'a> {
    pub fn new(terms: &'a Terms, instance: &'a Instance, traces: &[&'a [Value]], budget: &'a Budget) -> Self {
        let (choices, bindings, known) = Default::default();
        Interpreter { terms, instance, traces: traces.into(), budget, choices, bindings, known }
    }

    /// Runs `work` with values for some binders.
    pub fn with<T>(&mut self, binders: &[Binder], values: &[Value], work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.bindings.len();
        self.bindings.extend(binders.iter().copied().zip(values.iter().copied()));
        let result = work(self);
        self.bindings.truncate(before);
        result
    }

    fn binding(&self, binder: Binder) -> Value {
        let found = self.bindings.iter().rev().find(|(bound, _)| *bound == binder);
        debug_assert!(found.is_some(), "`{}` has no value", self.terms.binder_name(binder));
        found.map_or(Value::MISSING, |&(_, value)| value)
    }

    pub fn holds(&mut self, term: Term) -> Result<bool, Stop> {
        Ok(self.value(term)?.is_true())
    }

    pub fn value(&mut self, term: Term) -> Result<Value, Stop> {
        if self.terms.size(term) <= REMEMBERED {
            return self.compute(term);
        }
        let key = (term, self.terms.free(term).iter().map(|&binder| self.binding(binder)).collect());
        if let Some(&value) = self.known.get(&key) {
            return Ok(value);
        }
        self.budget.spend(8)?;
        let value = self.compute(term)?;
        self.known.insert(key, value);
        Ok(value)
    }

    /// How many values of the binder give the body this truth value, counting no further than `most`.
    fn count(&mut self, binder: Binder, body: Term, truth: bool, most: i64) -> Result<i64, Stop> {
        let mut count = 0;
        for value in self.instance.values(self.terms, binder) {
            self.budget.spend(2)?;
            count += i64::from(self.with(&[binder], &[value], |inner| inner.holds(body))? == truth);
            if count == most {
                break;
            }
        }
        Ok(count)
    }

    fn compute(&mut self, term: Term) -> Result<Value, Stop> {
        let node = self.terms.node(term);
        Ok(match node {
            Node::Bound(binder) => self.binding(*binder),
            Node::Not(operand) => Value::Bool(!self.holds(*operand)?),
            Node::And(operands) | Node::Or(operands) => {
                let decisive = matches!(node, Node::Or(_));
                for &operand in operands {
                    if self.holds(operand)? == decisive {
                        return Ok(Value::Bool(decisive));
                    }
                }
                Value::Bool(!decisive)
            }
            Node::If(test, then, otherwise) => {
                let branch = if self.holds(*test)? { then } else { otherwise };
                self.value(*branch)?
            }
            Node::Forall(binder, body) => Value::Bool(self.count(*binder, *body, false, 1)? == 0),
            Node::Exists(binder, body) => Value::Bool(self.count(*binder, *body, true, 1)? == 1),
            Node::Count(binder, body) => Value::Number(self.count(*binder, *body, true, i64::MAX)?),
            Node::Sum(binder, body) | Node::Extreme(_, binder, body) => {
                let mut result = node.of_nothing();
                for value in self.instance.values(self.terms, *binder) {
                    self.budget.spend(2)?;
                    result = node.joined(result, self.with(&[*binder], &[value], |inner| inner.value(*body))?);
                }
                result
            }
            Node::Member(process, set) => self.instance.apply(node, &[self.value(*process)?, self.binding(*set)]),
            _ => {
                let operands = node.operands().into_iter().map(|operand| self.value(operand));
                let operands: SmallVec<[Value; 2]> = operands.collect::<Result<_, _>>()?;
                let Node::Read { variable, trace, .. } = *node else { return Ok(self.instance.apply(node, &operands)) };
                let declared = self.terms.variable(variable);
                match self.instance.slot(variable, &operands) {
                    Some(slot) if declared.kind == Kind::Choice => self.choices[slot - self.instance.state_slots],
                    Some(slot) => self.traces[trace][slot],
                    None if declared.domain.is_boolean() => Value::Bool(false),
                    None => Value::MISSING,
                }
            }
        })
    }

    /// The slots of the rule's choices, each with the values that it can take.
    pub fn choices_of(&self, rule: &Rule) -> Vec<(usize, Vec<Value>)> {
        let slots = rule.choices.iter().flat_map(|&choice| self.instance.slots(choice).map(move |slot| (slot, choice)));
        slots
            .map(|(slot, choice)| (slot, self.terms.variable(choice).domain.values(&self.instance.sizes).collect()))
            .collect()
    }

    /// Fires a rule in the state of trace 0, with a value for each slot of [`Interpreter::choices_of`].
    /// `None` if the guard does not hold.
    pub fn fire(&mut self, rule: &Rule, arguments: &[Value], chosen: &[(usize, Value)]) -> Result<Option<State>, Stop> {
        if !chosen.is_empty() {
            self.choices.resize(self.instance.all_slots - self.instance.state_slots, Value::MISSING);
            chosen.iter().for_each(|&(slot, value)| self.choices[slot - self.instance.state_slots] = value);
            self.known.clear();
        }
        self.with(&rule.parameters, arguments, |inner| {
            if !inner.holds(rule.guard)? {
                return Ok(None);
            }
            let mut after = inner.traces[0].to_vec();
            for update in &rule.updates {
                let indices = &inner.terms.variable(update.variable).indices;
                for (slot, tuple) in
                    inner.instance.slots(update.variable).zip(inner.instance.tuples(inner.terms, indices))
                {
                    after[slot] = inner.with(indices, &tuple, |inner| inner.value(update.value))?;
                }
            }
            Ok(Some(after))
        })
    }

    /// The states to which the rule leads from that of trace 0, with repeats. It tries all choices.
    pub fn successors(&mut self, rule: &Rule, arguments: &[Value]) -> Result<Vec<State>, Stop> {
        let mut found = Vec::new();
        if !self.with(&rule.parameters, arguments, |inner| inner.holds(rule.enabled))? {
            return Ok(found);
        }
        let choices = self.choices_of(rule);
        let mut digits = vec![0; choices.len()];
        loop {
            self.budget.spend(20)?;
            let chosen: Vec<_> = choices.iter().zip(&digits).map(|((slot, values), &at)| (*slot, values[at])).collect();
            found.extend(self.fire(rule, arguments, &chosen)?);
            let Some(raised) = (0..digits.len()).find(|&at| digits[at] + 1 < choices[at].1.len()) else {
                return Ok(found);
            };
            digits[raised] += 1;
            digits[..raised].fill(0);
        }
    }
}
