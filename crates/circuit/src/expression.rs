//! The one compiler of terms at a fixed size, for any kind of [`Circuit`]. Quantifiers are expanded.

use std::ops::Range;

use hyperreg_budget::{Budget, Stop};
use hyperreg_model::rules::{Arithmetic, Binder, Instance, Node, Rule, Sort, Term, Terms, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Cases, Circuit, Exclusion, Relation};
use crate::tuning;

type Key = (Term, SmallVec<[Value; 2]>);

/// Compiles terms, and remembers each result. The [`Terms`] may grow between calls.
pub struct Compiler<C: Circuit> {
    pub circuit: C,
    pub instance: Instance,
    budget: Budget,
    /// The innermost binding is the last.
    bindings: Vec<(Binder, Value)>,
    bits: FxHashMap<Key, C::Bit>,
    cases: FxHashMap<Key, Cases<C::Bit>>,
}

impl<C: Circuit> Compiler<C> {
    pub fn new(circuit: C, instance: Instance, budget: &Budget) -> Self {
        let (bindings, bits, cases) = Default::default();
        Compiler { circuit, instance, budget: budget.clone(), bindings, bits, cases }
    }

    /// Forgets all results. Call it when the circuit starts to give other bits for a slot.
    pub fn forget(&mut self) {
        self.bits.clear();
        self.cases.clear();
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
        debug_assert!(found.is_some(), "a free binder has no value");
        found.map_or(Value::MISSING, |&(_, value)| value)
    }

    fn key(&self, terms: &Terms, term: Term) -> Key {
        // This is the hottest path of the search for lemmas, and `collect` takes several times as long.
        let values = match *terms.free(term) {
            [] => SmallVec::new(),
            [only] => SmallVec::from_buf_and_len([self.binding(only); 2], 1),
            [first, second] => SmallVec::from_buf([self.binding(first), self.binding(second)]),
            ref free => free.iter().map(|&binder| self.binding(binder)).collect(),
        };
        (term, values)
    }

    /// Where a Boolean term holds.
    pub fn bit(&mut self, terms: &Terms, term: Term) -> Result<C::Bit, Stop> {
        match terms.node(term) {
            Node::Constant(value) => return Ok(self.circuit.constant(value.is_true())),
            Node::Not(operand) => return self.bit(terms, *operand).map(|bit| self.circuit.not(&bit)),
            _ => {}
        }
        let key = self.key(terms, term);
        if let Some(bit) = self.bits.get(&key) {
            return Ok(bit.clone());
        }
        self.budget.spend(6)?;
        let node = terms.node(term);
        let bit = match node {
            Node::And(operands) | Node::Or(operands) => {
                self.junction(matches!(node, Node::And(_)), operands, |this, &operand| this.bit(terms, operand))?
            }
            Node::Forall(..) if let Some(exclusion) = Exclusion::of(terms, &self.instance, term) => {
                let values: Vec<Value> = self.instance.values(terms, exclusion.binders[0]).collect();
                let (_, clash) = self.clashes(terms, &exclusion, &values)?;
                self.circuit.not(&clash)
            }
            Node::Forall(binder, body) | Node::Exists(binder, body) => {
                if terms.is_set(*binder) {
                    self.budget.spend(1 << self.instance.sizes[0].min(60))?;
                    self.budget.reserve(64 << self.instance.sizes[0].min(50))?;
                }
                let values: SmallVec<[Value; 8]> = self.instance.values(terms, *binder).collect();
                let is_forall = matches!(node, Node::Forall(..));
                self.junction(is_forall, &values, |this, &value| this.at(terms, *binder, value, *body, is_forall))?
            }
            Node::Equal(left, right) => self.compare(terms, Relation::Equal, [*left, *right])?,
            Node::Less(left, right) if terms.domain(*left).sorts.is_empty() => {
                self.compare(terms, Relation::Less, [*left, *right])?
            }
            _ => {
                let cases = self.compute(terms, term)?;
                let truth = cases.into_iter().find(|(value, _)| value.is_true());
                truth.map_or_else(|| self.circuit.constant(false), |(_, bit)| bit)
            }
        };
        self.bits.insert(key, bit.clone());
        Ok(bit)
    }

    /// That some of the values passes the tests of each binder, and that two different ones pass one each.
    fn clashes(
        &mut self,
        terms: &Terms,
        exclusion: &Exclusion,
        values: &[Value],
    ) -> Result<([C::Bit; 2], C::Bit), Stop> {
        if let [value] = *values {
            let mut passes = |side: usize| {
                let mut bits = vec![self.circuit.exists(value)];
                for &(test, is_true) in &exclusion.tests[side] {
                    let bit = self.with(&[exclusion.binders[side]], &[value], |this| this.bit(terms, test))?;
                    bits.push(if is_true { bit } else { self.circuit.not(&bit) });
                }
                Ok::<_, Stop>(self.circuit.and(&bits))
            };
            return Ok(([passes(0)?, passes(1)?], self.circuit.constant(false)));
        }
        let (lower, upper) = values.split_at(values.len() / 2);
        let ((left, within_left), (right, within_right)) =
            (self.clashes(terms, exclusion, lower)?, self.clashes(terms, exclusion, upper)?);
        let [one_way, other_way] = [0, 1].map(|side| self.circuit.and(&[left[side].clone(), right[1 - side].clone()]));
        let some = [0, 1].map(|side| self.circuit.or(&[left[side].clone(), right[side].clone()]));
        Ok((some, self.circuit.or(&[within_left, within_right, one_way, other_way])))
    }

    /// The body of a quantifier at one value. Where that is an element which does not exist, it is `otherwise`.
    fn at(&mut self, terms: &Terms, binder: Binder, value: Value, body: Term, otherwise: bool) -> Result<C::Bit, Stop> {
        let (holds, exists) =
            (self.with(&[binder], &[value], |this| this.bit(terms, body))?, self.circuit.exists(value));
        if exists == self.circuit.constant(true) {
            return Ok(holds);
        }
        let is_absent = self.circuit.not(&exists);
        Ok(if otherwise { self.circuit.or(&[is_absent, holds]) } else { self.circuit.and(&[exists, holds]) })
    }

    /// The values of an end or a neighbour, which depend on the size of its sort.
    fn placed(&mut self, node: &Node, operands: &[Value], sort: Sort) -> Cases<C::Bit> {
        let (most, mut ways) = (self.instance.size(sort), Vec::new());
        let mut is_smaller = self.circuit.constant(true);
        for size in (1..=most).rev() {
            let exists = self.circuit.exists(Value::Element(sort, size as u32 - 1));
            self.instance.sizes[sort.0 as usize] = size;
            ways.push((self.instance.apply(node, operands), self.circuit.and(&[is_smaller, exists.clone()])));
            is_smaller = self.circuit.not(&exists);
            if is_smaller == self.circuit.constant(false) {
                break;
            }
        }
        self.instance.sizes[sort.0 as usize] = most;
        self.merge(ways)
    }

    /// Compiles no further than the first operand that decides.
    fn junction<T>(
        &mut self,
        is_and: bool,
        operands: &[T],
        mut compile: impl FnMut(&mut Self, &T) -> Result<C::Bit, Stop>,
    ) -> Result<C::Bit, Stop> {
        let decisive = self.circuit.constant(!is_and);
        let mut bits: SmallVec<[C::Bit; 8]> = SmallVec::new();
        for operand in operands {
            let bit = compile(self, operand)?;
            if bit == decisive {
                return Ok(bit);
            }
            bits.push(bit);
        }
        Ok(if is_and { self.circuit.and(&bits) } else { self.circuit.or(&bits) })
    }

    fn compare(&mut self, terms: &Terms, relation: Relation, [left, right]: [Term; 2]) -> Result<C::Bit, Stop> {
        let is_numeric = terms.domain(left).numbers.is_some();
        let (left, right) = (self.cases(terms, left)?, self.cases(terms, right)?);
        let bit = if relation == Relation::Equal { self.equal(&left, &right) } else { self.less(&left, &right)? };
        if is_numeric {
            self.circuit.note_comparison(&bit, relation, [left, right]);
        }
        Ok(bit)
    }

    /// Where the two have the same value.
    fn equal(&mut self, left: &Cases<C::Bit>, right: &Cases<C::Bit>) -> C::Bit {
        let mut ways: SmallVec<[C::Bit; 8]> = SmallVec::new();
        for (value, here) in left {
            if let Some((_, there)) = right.iter().find(|(other, _)| other == value) {
                ways.push(self.circuit.and(&[here.clone(), there.clone()]));
            }
        }
        self.circuit.or(&ways)
    }

    /// Where both are numbers, and the first is the smaller: some threshold lies between them. All comparisons of a
    /// number share the gates for its thresholds, and a SAT solver learns more from those than from single values.
    fn less(&mut self, left: &Cases<C::Bit>, right: &Cases<C::Bit>) -> Result<C::Bit, Stop> {
        self.budget.spend((left.len() + right.len()) as u64)?;
        let numbers = |cases: &Cases<C::Bit>| {
            let mut numbers = cases.clone();
            numbers.retain(|case| matches!(case.0, Value::Number(_)));
            numbers.sort_by_key(|case| case.0);
            numbers
        };
        let (left, right, never) = (numbers(left), numbers(right), self.circuit.constant(false));
        let mut at_least = vec![never.clone(); right.len() + 1];
        for (at, (_, bit)) in right.iter().enumerate().rev() {
            at_least[at] = self.circuit.or(&[bit.clone(), at_least[at + 1].clone()]);
        }
        let (mut at_most, mut ways) = (never, Vec::new());
        for (value, bit) in left {
            at_most = self.circuit.or(&[at_most, bit]);
            let is_above = at_least[right.partition_point(|case| case.0 <= value)].clone();
            ways.push(self.circuit.and(&[at_most.clone(), is_above]));
        }
        Ok(self.circuit.or(&ways))
    }

    /// The values of any term.
    pub fn cases(&mut self, terms: &Terms, term: Term) -> Result<Cases<C::Bit>, Stop> {
        match terms.node(term) {
            Node::Constant(value) => return Ok(smallvec![(*value, self.circuit.constant(true))]),
            Node::Bound(binder) => return Ok(smallvec![(self.binding(*binder), self.circuit.constant(true))]),
            _ if terms.is_boolean(term) => {
                let holds = self.bit(terms, term)?;
                let fails = self.circuit.not(&holds);
                return Ok(self.merge(vec![(Value::Bool(false), fails), (Value::Bool(true), holds)]));
            }
            _ => {}
        }
        let key = self.key(terms, term);
        if let Some(cases) = self.cases.get(&key) {
            return Ok(cases.clone());
        }
        self.budget.spend(6)?;
        let cases = self.compute(terms, term)?;
        self.cases.insert(key, cases.clone());
        Ok(cases)
    }

    /// Joins the conditions of each value.
    fn merge(&mut self, mut ways: Vec<(Value, C::Bit)>) -> Cases<C::Bit> {
        let never = self.circuit.constant(false);
        ways.retain(|(_, bit)| *bit != never);
        ways.sort_by_key(|(value, _)| *value);
        let join = |same: &[(Value, C::Bit)]| {
            let bits: SmallVec<[C::Bit; 8]> = same.iter().map(|(_, bit)| bit.clone()).collect();
            (same[0].0, self.circuit.or(&bits))
        };
        ways.chunk_by(|left, right| left.0 == right.0).map(join).collect()
    }

    /// Adds the cases to `ways`, each under one more condition.
    fn under(&mut self, condition: &C::Bit, cases: Cases<C::Bit>, ways: &mut Vec<(Value, C::Bit)>) {
        ways.extend(cases.into_iter().map(|(value, bit)| (value, self.circuit.and(&[condition.clone(), bit]))));
    }

    fn compute(&mut self, terms: &Terms, term: Term) -> Result<Cases<C::Bit>, Stop> {
        let (node, mut ways) = (terms.node(term), Vec::new());
        let (never, always) = (self.circuit.constant(false), self.circuit.constant(true));
        match *node {
            Node::Bound(_) => return self.cases(terms, term),
            Node::If(..) if is_table(terms, term) => {
                let (mut rest, mut is_reached) = (term, always);
                while let (&Node::If(test, then, otherwise), true) = (terms.node(rest), is_reached != never) {
                    if rest != term && self.cases.contains_key(&self.key(terms, rest)) {
                        break;
                    }
                    let holds = self.bit(terms, test)?;
                    let (is_taken, fails) =
                        (self.circuit.and(&[is_reached.clone(), holds.clone()]), self.circuit.not(&holds));
                    if is_taken != never {
                        let cases = self.cases(terms, then)?;
                        self.under(&is_taken, cases, &mut ways);
                    }
                    (rest, is_reached) = (otherwise, self.circuit.and(&[is_reached, fails]));
                }
                if is_reached != never {
                    let cases = self.cases(terms, rest)?;
                    self.under(&is_reached, cases, &mut ways);
                }
            }
            Node::If(test, then, otherwise) => {
                let holds = self.bit(terms, test)?;
                if holds == always || holds == never {
                    return self.cases(terms, if holds == always { then } else { otherwise });
                }
                for (condition, branch) in [(self.circuit.not(&holds), otherwise), (holds, then)] {
                    let cases = self.cases(terms, branch)?;
                    self.under(&condition, cases, &mut ways);
                }
            }
            Node::Count(binder, body) => {
                let mut counts: Cases<C::Bit> = smallvec![(Value::Number(0), always)];
                for value in self.instance.values(terms, binder).collect::<Vec<_>>() {
                    self.budget.spend(counts.len() as u64)?;
                    let holds = self.at(terms, binder, value, body, false)?;
                    let fails = self.circuit.not(&holds);
                    let raised = |(count, bit): &(Value, C::Bit)| match count {
                        Value::Number(count) => (Value::Number(count + 1), bit.clone()),
                        other => (*other, bit.clone()),
                    };
                    self.under(&holds, counts.iter().map(raised).collect(), &mut ways);
                    self.under(&fails, counts, &mut ways);
                    counts = self.merge(std::mem::take(&mut ways));
                }
                return Ok(counts);
            }
            Node::Sum(binder, body) | Node::Extreme(_, binder, body) => {
                let mut results: Cases<C::Bit> = smallvec![(node.of_nothing(), always)];
                for value in self.instance.values(terms, binder).collect::<Vec<_>>() {
                    let next = self.with(&[binder], &[value], |this| this.cases(terms, body))?;
                    let exists = self.circuit.exists(value);
                    for (so_far, condition) in &results {
                        self.budget.spend(next.len() as u64)?;
                        let condition = self.circuit.and(&[condition.clone(), exists.clone()]);
                        let joined = next.iter().map(|(next, bit)| (node.joined(*so_far, *next), bit.clone()));
                        self.under(&condition, joined.collect(), &mut ways);
                    }
                    let is_absent = self.circuit.not(&exists);
                    self.under(&is_absent, results, &mut ways);
                    results = self.merge(std::mem::take(&mut ways));
                }
                return Ok(results);
            }
            Node::Arithmetic(op @ (Arithmetic::Add | Arithmetic::Subtract), left, right)
                if let Some(sums) = self.wide_sum(terms, op, [left, right])? =>
            {
                ways.extend(sums.into_iter().filter(|(value, _)| terms.domain(term).contains(*value)));
            }
            _ => {
                for (mut operands, condition) in self.combinations(terms, &node.operands())? {
                    if let Node::Read { variable, trace, .. } = *node {
                        let outside = if terms.is_boolean(term) { Value::Bool(false) } else { Value::MISSING };
                        let cases = match self.instance.slot(variable, &operands) {
                            Some(slot) => self.circuit.slot(trace, slot),
                            None => smallvec![(outside, always.clone())],
                        };
                        if condition == always {
                            return Ok(cases);
                        }
                        self.under(&condition, cases, &mut ways);
                        continue;
                    }
                    if let (&Node::End(_, sort), _) | (Node::Neighbour { .. }, &[Value::Element(sort, _)]) =
                        (node, &operands[..])
                    {
                        let cases = self.placed(node, &operands, sort);
                        self.under(&condition, cases, &mut ways);
                        continue;
                    }
                    if let Node::Member(_, set) = *node {
                        operands.push(self.binding(set));
                    }
                    ways.push((self.instance.apply(node, &operands), condition));
                }
            }
        }
        if terms.is_boolean(term) {
            ways.retain(|(value, _)| value.is_true());
        }
        Ok(self.merge(ways))
    }

    /// The sum or difference of two numbers that both have many values; `None` for any others. Upper and
    /// lower digits are added apart, which takes far fewer gates than all pairs of values do.
    fn wide_sum(&mut self, terms: &Terms, op: Arithmetic, operands: [Term; 2]) -> Result<Option<Cases<C::Bit>>, Stop> {
        let cases = [self.cases(terms, operands[0])?, self.cases(terms, operands[1])?];
        let number = |value: Value| if let Value::Number(number) = value { i32::try_from(number).ok() } else { None };
        let fewest = cases[0].len().min(cases[1].len());
        if fewest < tuning::WIDE_SUM_VALUES || cases.iter().flatten().any(|(value, _)| number(*value).is_none()) {
            return Ok(None);
        }
        let lower = (1 << fewest.ilog2().div_ceil(2)) - 1;
        let mut digit_sum = |mask: i32| {
            let [left, right] = cases.each_ref().map(|cases| {
                let digit = |value| Value::Number((number(value).unwrap_or(0) & mask).into());
                self.merge(cases.iter().map(|(value, bit)| (digit(*value), bit.clone())).collect())
            });
            self.pairwise(op, &left, &right)
        };
        let (high, low) = (digit_sum(!lower)?, digit_sum(lower)?);
        self.pairwise(Arithmetic::Add, &high, &low).map(Some)
    }

    fn pairwise(&mut self, op: Arithmetic, left: &Cases<C::Bit>, right: &Cases<C::Bit>) -> Result<Cases<C::Bit>, Stop> {
        let mut ways = Vec::new();
        for (value, condition) in left {
            self.budget.spend(right.len() as u64)?;
            let results = right.iter().map(|(other, bit)| (op.apply(*value, *other), bit.clone()));
            self.under(condition, results.collect(), &mut ways);
        }
        Ok(self.merge(ways))
    }

    /// The tuples of values that the terms can have together, each with its condition.
    fn combinations(&mut self, terms: &Terms, operands: &[Term]) -> Result<Vec<Combination<C::Bit>>, Stop> {
        let never = self.circuit.constant(false);
        let mut tuples = vec![(SmallVec::new(), self.circuit.constant(true))];
        for &operand in operands {
            let cases = self.cases(terms, operand)?;
            for (tuple, condition) in std::mem::take(&mut tuples) {
                self.budget.spend(cases.len() as u64)?;
                for (value, bit) in &cases {
                    let both = self.circuit.and(&[condition.clone(), bit.clone()]);
                    if both != never {
                        tuples.push((tuple.iter().copied().chain([*value]).collect(), both));
                    }
                }
            }
        }
        Ok(tuples)
    }

    /// One firing of a rule. `None` if its guard is the constant false.
    pub fn firing(&mut self, terms: &Terms, rule: &Rule, arguments: &[Value]) -> Result<Option<Firing<C::Bit>>, Stop> {
        self.with(&rule.parameters, arguments, |this| {
            let guard = this.bit(terms, rule.guard)?;
            if guard == this.circuit.constant(false) {
                return Ok(None);
            }
            let mut changes = Vec::new();
            for update in &rule.updates {
                let indices = &terms.variable(update.variable).indices;
                let entries: Vec<_> = match this.instance.changed_rows(terms, (rule, arguments), update) {
                    None => this.instance.slots(update.variable).zip(this.instance.tuples(terms, indices)).collect(),
                    Some(rows) => {
                        let rests = this.instance.tuples(terms, &indices[1..]);
                        let row = |(first, slots): (Value, Range<usize>)| {
                            slots.zip(rests.iter().map(move |rest| [&[first], &rest[..]].concat()))
                        };
                        rows.into_iter().flat_map(row).collect()
                    }
                };
                for (slot, tuple) in entries {
                    let after = this.with(indices, &tuple, |this| this.cases(terms, update.value))?;
                    let before = this.circuit.slot(0, slot);
                    if after.len() != before.len() || after.iter().any(|case| !before.contains(case)) {
                        changes.push((slot, after));
                    }
                }
            }
            Ok(Some(Firing { guard, changes }))
        })
    }
}

/// Whether it starts a long chain of tests with a constant for each. Compiling each tail of it would be quadratic.
fn is_table(terms: &Terms, term: Term) -> bool {
    let tail = |&term: &Term| match *terms.node(term) {
        Node::If(_, then, otherwise) => terms.value(then).map(|_| otherwise),
        _ => None,
    };
    std::iter::successors(Some(term), tail).nth(tuning::TABLE_ROWS).is_some()
}

type Combination<Bit> = (SmallVec<[Value; 2]>, Bit);

/// A rule with values for its parameters, as functions of the state of trace 0 and the choices.
pub struct Firing<Bit> {
    pub guard: Bit,
    /// The slots that may change, with their new values. A value outside the slot's domain has a
    /// condition that the guard excludes.
    pub changes: Vec<(usize, Cases<Bit>)>,
}
