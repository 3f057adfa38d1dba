//! The meaning of terms over all numbers, in states that are stored as those of a [twin](super::RuleSystem::twin).
//!
//! Such a state stands for the one in which each table repeats its outermost entry for ever. A quantifier over `nat`
//! or `int` cannot list its values, so its body is evaluated on whole intervals of numbers. Where that gives no single
//! truth value, the interval is split. An answer is always right, but there need not be one.

use hyperreg_budget::{Budget, Stop};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::values::{FAR, results};
use super::{
    Arithmetic, Binder, Domain, Firing, Instance, Kind, Node, Rule, RuleSystem, State, Term, Terms, Value, Var,
};
use crate::limits;

/// A set that holds the value of a term, for all values of the binders in their own sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Known {
    Value(Value),
    /// The least and the greatest, which differ. `FAR` and `-FAR` stand for no bound.
    Numbers(i128, i128),
    Nothing,
}

fn ends(domain: &Domain) -> Option<(i128, i128)> {
    domain.bounds().map(|(least, greatest)| (least.map_or(-FAR, i128::from), greatest.map_or(FAR, i128::from)))
}

impl Known {
    /// An end beyond 64 bits is moved outward, so that no later operation overflows.
    fn between(least: i128, greatest: i128) -> Known {
        let (lowest, highest) = (i128::from(i64::MIN), i128::from(i64::MAX));
        let least = if least < lowest { -FAR } else { least.min(highest) };
        let greatest = if greatest > highest { FAR } else { greatest.max(lowest) };
        if least == greatest { Known::Value(Value::Number(least as i64)) } else { Known::Numbers(least, greatest) }
    }

    /// The values of the `whole` domain for which a value of the `cut` one stands.
    pub fn represented(value: Value, cut: &Domain, whole: &Domain) -> Known {
        let (Value::Number(number), Some(cut), Some(whole)) = (value, cut.numbers, ends(whole)) else {
            return Known::Value(value);
        };
        let side = |end: i64, far: i128| if number == end { far } else { number.into() };
        Known::between(side(cut.0, whole.0), side(cut.1, whole.1))
    }

    fn of_truth(truth: Option<bool>) -> Known {
        truth.map_or(Known::Nothing, |truth| Known::Value(Value::Bool(truth)))
    }

    fn range(self) -> Option<(i128, i128)> {
        match self {
            Known::Value(Value::Number(number)) => Some((number.into(), number.into())),
            Known::Numbers(least, greatest) => Some((least, greatest)),
            _ => None,
        }
    }

    fn or(self, other: Known) -> Known {
        match self.range().zip(other.range()) {
            Some((left, right)) => Known::between(left.0.min(right.0), left.1.max(right.1)),
            None if self == other => self,
            None => Known::Nothing,
        }
    }

    fn is_in(self, domain: &Domain) -> Option<bool> {
        match (self, ends(domain)) {
            (Known::Nothing, _) => None,
            (Known::Value(value), _) => Some(domain.contains(value)),
            (Known::Numbers(least, greatest), Some((low, high))) if low <= greatest && least <= high => {
                (low <= least && greatest <= high).then_some(true)
            }
            (Known::Numbers(..), _) => Some(false),
        }
    }
}

fn calculate(op: Arithmetic, left: (i128, i128), right: (i128, i128)) -> Known {
    let divides = matches!(op, Arithmetic::Divide | Arithmetic::Remainder);
    let (least, greatest) = match op {
        _ if divides && right.0 <= 0 && 0 <= right.1 => return Known::Nothing,
        Arithmetic::Divide if right.0 == right.1 => {
            let quotient = |end: i128| if end.abs() == FAR { end * right.0.signum() } else { end / right.0 };
            (quotient(left.0).min(quotient(left.1)), quotient(left.0).max(quotient(left.1)))
        }
        _ => results(op, left, right),
    };
    Known::between(least, greatest)
}

/// The two parts of an interval, the one nearer to 0 first. `None` if it has only numbers beyond 64 bits to offer.
fn halves(least: i128, greatest: i128) -> Option<[(i128, i128); 2]> {
    if greatest < 0 {
        return halves(-greatest, -least).map(|parts| parts.map(|(low, high)| (-high, -low)));
    } else if least < 0 {
        return Some([(0, greatest), (least, -1)]);
    }
    let middle = if greatest == FAR { 2 * least } else { least.midpoint(greatest) };
    (middle < i64::MAX.into()).then_some([(least, middle), (middle + 1, greatest)])
}

/// Evaluates the terms of a system with unbounded numbers, in one state of each trace.
pub struct Exact<'a> {
    terms: &'a Terms,
    /// An instance of a twin.
    instance: &'a Instance,
    traces: SmallVec<[&'a [Value]; 2]>,
    budget: &'a Budget,
    choices: FxHashMap<usize, Value>,
    /// The innermost binding is the last.
    bindings: Vec<(Binder, Known)>,
    known: FxHashMap<(Term, SmallVec<[Known; 2]>), Known>,
    /// How many more intervals may be split for the current question.
    splits: usize,
}

impl<'a> Exact<'a> {
    pub fn new(terms: &'a Terms, instance: &'a Instance, traces: &[&'a [Value]], budget: &'a Budget) -> Self {
        let (choices, bindings, known) = Default::default();
        Exact { terms, instance, traces: traces.into(), budget, choices, bindings, known, splits: 0 }
    }

    /// Runs `work` with sets of values for some binders.
    pub fn with<T>(
        &mut self,
        bound: impl IntoIterator<Item = (Binder, Known)>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let before = self.bindings.len();
        self.bindings.extend(bound);
        let result = work(self);
        self.bindings.truncate(before);
        result
    }

    /// The truth value of a condition, if one can be told.
    pub fn decide(&mut self, condition: Term) -> Result<Option<bool>, Stop> {
        self.splits = limits::SPLITS;
        self.truth(condition)
    }

    /// Whether the rule can fire with some parameters. Those at the given places have the given values.
    pub fn can_fire(&mut self, rule: &Rule, given: &[(usize, Value)]) -> Result<Option<bool>, Stop> {
        let fixed = given.iter().map(|&(at, value)| (rule.parameters[at], Known::Value(value)));
        let mut open = rule.parameters.clone();
        open.retain(|&parameter| fixed.clone().all(|(known, _)| known != parameter));
        self.splits = limits::SPLITS;
        self.with(fixed, |inner| inner.is_ever(true, &open, rule.enabled))
    }

    /// The state to which a firing leads from that of trace 0. `None` unless its guard surely holds, and the instance
    /// can hold that state. The arguments and choices must be in their types.
    pub fn after(&mut self, system: &RuleSystem, firing: &Firing) -> Result<Option<State>, Stop> {
        let (rule, terms, instance) = (&system.rules[firing.step.rule], self.terms, self.instance);
        self.choices = firing.chosen.iter().copied().collect();
        self.known.clear();
        let arguments = firing.step.arguments.iter().map(|&argument| Known::Value(argument));
        self.with(rule.parameters.iter().copied().zip(arguments), |inner| {
            if inner.decide(rule.guard)? != Some(true) {
                return Ok(None);
            }
            let mut after = inner.traces[0].to_vec();
            for update in &rule.updates {
                let (indices, cut) = (&terms.variable(update.variable).indices, instance.indices(update.variable));
                for (slot, tuple) in instance.slots(update.variable).zip(instance.entries(update.variable)) {
                    let sets = indices.iter().zip(cut).zip(tuple).map(|((&index, cut), value)| {
                        (index, Known::represented(value, cut, terms.binder_domain(index)))
                    });
                    inner.splits = limits::SPLITS;
                    let Known::Value(value) = inner.with(sets, |inner| inner.value(update.value))? else {
                        return Ok(None);
                    };
                    after[slot] = value;
                }
            }
            Ok(Some(after))
        })
    }

    fn binding(&self, binder: Binder) -> Known {
        self.bindings.iter().rfind(|(bound, _)| *bound == binder).map_or(Known::Nothing, |&(_, known)| known)
    }

    fn truth(&mut self, term: Term) -> Result<Option<bool>, Stop> {
        Ok(if let Known::Value(value) = self.value(term)? { Some(value.is_true()) } else { None })
    }

    fn value(&mut self, term: Term) -> Result<Known, Stop> {
        if self.terms.depth(term) <= 3 {
            return self.compute(term);
        }
        let key = (term, self.terms.free(term).iter().map(|&binder| self.binding(binder)).collect());
        if let Some(&known) = self.known.get(&key) {
            return Ok(known);
        }
        self.budget.spend(8)?;
        let known = self.compute(term)?;
        self.known.insert(key, known);
        Ok(known)
    }

    /// Whether the body has the `wanted` truth value for some values of the binders.
    fn is_ever(&mut self, wanted: bool, binders: &[Binder], body: Term) -> Result<Option<bool>, Stop> {
        let Some((&binder, rest)) = binders.split_first() else { return Ok(self.truth(body)?.map(|it| it == wanted)) };
        let (terms, instance, mut result) = (self.terms, self.instance, Some(false));
        let at = |this: &mut Self, known: Known| {
            this.budget.spend(2)?;
            this.with([(binder, known)], |inner| inner.is_ever(wanted, rest, body))
        };
        let domain = terms.binder_domain(binder);
        let (listed, mut open): (Vec<Value>, _) = match domain.is_unbounded() {
            true => (domain.without_numbers().values(&instance.sizes).collect(), Vec::from_iter(ends(domain))),
            false => (instance.values(terms, binder).collect(), Vec::new()),
        };
        for value in listed {
            match at(self, Known::Value(value))? {
                Some(true) => return Ok(Some(true)),
                found => result = result.and(found),
            }
        }
        // Only an interval that reaches beyond every bound can be split for ever, so the others go first.
        while let Some(next) = (0..open.len()).rev().min_by_key(|&at| match open[at] {
            (least, greatest) if least == -FAR || greatest == FAR => least.abs().min(greatest.abs()) + 1,
            _ => 0,
        }) {
            let (least, greatest) = open.remove(next);
            match at(self, Known::between(least, greatest))? {
                Some(true) => return Ok(Some(true)),
                Some(false) => {}
                None => {
                    let parts = (least < greatest && self.splits > 0).then(|| halves(least, greatest)).flatten();
                    let Some([near, far]) = parts else { return Ok(None) };
                    self.splits -= 1;
                    open.extend([far, near]);
                }
            }
        }
        Ok(result)
    }

    fn read(&self, variable: Var, trace: usize, arguments: &[Known]) -> Known {
        let (declared, mut place) = (self.terms.variable(variable), SmallVec::<[Value; 2]>::new());
        let outside = Known::Value(if declared.domain.is_boolean() { Value::Bool(false) } else { Value::MISSING });
        for ((&argument, &index), cut) in arguments.iter().zip(&declared.indices).zip(self.instance.indices(variable)) {
            let stored = match (argument.is_in(self.terms.binder_domain(index)), argument.range().zip(ends(cut))) {
                (Some(false), _) => return outside,
                (None, _) => return Known::Nothing,
                (_, Some(((least, greatest), (low, high)))) => {
                    Known::between(least.clamp(low, high), greatest.clamp(low, high))
                }
                (_, None) => argument,
            };
            let Known::Value(value) = stored else { return Known::Nothing };
            place.push(value);
        }
        let value = self.instance.slot(variable, &place).and_then(|slot| match declared.kind {
            Kind::Choice => self.choices.get(&slot),
            _ => self.traces.get(trace)?.get(slot),
        });
        value.map_or(Known::Nothing, |&value| Known::Value(value))
    }

    /// A count, a sum or an extreme.
    fn aggregate(&mut self, node: &Node, binder: Binder, body: Term) -> Result<Known, Stop> {
        let counts = matches!(node, Node::Count(..));
        if self.terms.binder_domain(binder).is_unbounded() {
            return Ok(Known::Nothing);
        }
        let mut result = Known::Value(if counts { Value::Number(0) } else { node.of_nothing() });
        for value in self.instance.values(self.terms, binder) {
            self.budget.spend(2)?;
            let next = match self.with([(binder, Known::Value(value))], |inner| inner.value(body))? {
                Known::Value(value) if counts => (value.is_true().into(), value.is_true().into()),
                _ if counts => (0, 1),
                Known::Nothing => return Ok(Known::Nothing),
                known => match known.range() {
                    Some(range) => range,
                    None => continue,
                },
            };
            result = match (node, result.range()) {
                (_, None) => Known::between(next.0, next.1),
                (Node::Extreme(super::Side::Left, ..), Some(it)) => Known::between(it.0.min(next.0), it.1.min(next.1)),
                (Node::Extreme(..), Some(it)) => Known::between(it.0.max(next.0), it.1.max(next.1)),
                (_, Some(it)) => calculate(Arithmetic::Add, it, next),
            };
        }
        Ok(result)
    }

    /// An operation on operands of which at least one is an interval, or whose result may be beyond 64 bits.
    fn on_intervals(&self, term: Term, operands: &[Known]) -> Known {
        let ranges = if let [left, right] = operands { left.range().zip(right.range()) } else { None };
        match (self.terms.node(term), ranges) {
            (Node::In(_, domain), _) => Known::of_truth(operands[0].is_in(domain)),
            (Node::Equal(..), Some((left, right))) => {
                Known::of_truth((left.1 < right.0 || right.1 < left.0).then_some(false))
            }
            (Node::Less(..), Some((left, right))) if left.1 < right.0 => Known::of_truth(Some(true)),
            (Node::Less(..), Some((left, right))) => Known::of_truth((right.1 <= left.0).then_some(false)),
            (Node::Equal(..) | Node::Less(..) | Node::Member(..), None) => Known::of_truth(Some(false)),
            (&Node::Arithmetic(op, ..), Some((left, right))) => {
                let result = calculate(op, left, right);
                // Arithmetic on finite types is missing beyond 64 bits.
                let fits = result.is_in(&Domain::range(i64::MIN, i64::MAX)) == Some(true);
                if fits || self.terms.domain(term).is_unbounded() { result } else { Known::Nothing }
            }
            (Node::Arithmetic(..) | Node::Neighbour { .. }, None) => Known::Value(Value::MISSING),
            _ => Known::Nothing,
        }
    }

    fn compute(&mut self, term: Term) -> Result<Known, Stop> {
        let node = self.terms.node(term);
        Ok(match *node {
            Node::Bound(binder) => self.binding(binder),
            Node::Not(operand) => Known::of_truth(self.truth(operand)?.map(|truth| !truth)),
            Node::And(ref operands) | Node::Or(ref operands) => {
                let decisive = matches!(node, Node::Or(_));
                let mut result = Some(!decisive);
                for &operand in operands {
                    match self.truth(operand)? {
                        Some(truth) if truth == decisive => return Ok(Known::of_truth(Some(decisive))),
                        found => result = result.and(found),
                    }
                }
                Known::of_truth(result)
            }
            Node::If(test, then, otherwise) => match self.truth(test)? {
                Some(truth) => self.value(if truth { then } else { otherwise })?,
                None => self.value(then)?.or(self.value(otherwise)?),
            },
            Node::Forall(binder, body) => Known::of_truth(self.is_ever(false, &[binder], body)?.map(|fails| !fails)),
            Node::Exists(binder, body) => Known::of_truth(self.is_ever(true, &[binder], body)?),
            Node::Count(binder, body) | Node::Sum(binder, body) | Node::Extreme(_, binder, body) => {
                self.aggregate(node, binder, body)?
            }
            _ => {
                let operands = node.operands().into_iter().map(|operand| self.value(operand));
                let mut operands: SmallVec<[Known; 2]> = operands.collect::<Result<_, _>>()?;
                match *node {
                    Node::Read { variable, trace, .. } => return Ok(self.read(variable, trace, &operands)),
                    _ if operands.contains(&Known::Nothing) => return Ok(Known::Nothing),
                    Node::Member(_, set) => operands.push(self.binding(set)),
                    _ => {}
                }
                let single = |known: &Known| if let Known::Value(value) = *known { Some(value) } else { None };
                let values: Option<SmallVec<[Value; 2]>> = operands.iter().map(single).collect();
                let may_overflow = matches!(node, Node::Arithmetic(..)) && self.terms.domain(term).is_unbounded();
                match values.map(|values| self.instance.apply(node, &values)) {
                    Some(value) if value != Value::MISSING || !may_overflow => Known::Value(value),
                    _ => self.on_intervals(term, &operands),
                }
            }
        })
    }
}
