//! Terms at one size, with quantifiers expanded and constants folded: functions of slots alone.

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashTable;
use hyperreg_model::rules::{Domain, Node, Term, Value};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::layout::Layout;

/// The value of a gate that takes more operations than this is remembered during an evaluation, so
/// that shared gates cost their size once.
const REMEMBERED: u32 = 16;

/// A function of the slots. The lowest bit negates a Boolean one, and the others number its [`Op`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Gate(u32);

impl Gate {
    pub const FALSE: Gate = Gate(0);
    pub const TRUE: Gate = Gate(1);

    pub fn truth(value: bool) -> Gate {
        Gate(value.into())
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize >> 1
    }

    #[inline]
    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    #[inline]
    pub fn negated_if(self, negates: bool) -> Gate {
        Gate(self.0 ^ u32::from(negates))
    }
}

impl std::ops::Not for Gate {
    type Output = Gate;

    fn not(self) -> Gate {
        self.negated_if(true)
    }
}

pub(super) type Operands = SmallVec<[Gate; 8]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Op {
    Constant(Value),
    /// The value of a slot that is not Boolean.
    Slot(u32),
    /// Whether the code of a narrow slot is in a set, which never holds the code 0.
    Among {
        slot: u32,
        codes: u64,
    },
    /// Whether a slot that is not narrow has this code.
    Is {
        slot: u32,
        code: u64,
    },
    And(Box<[Gate]>),
    If(Gate, Gate, Gate),
    Equal(Gate, Gate),
    /// One of [`Gates::functions`], of one operand or two.
    Apply(u32, Gate, Option<Gate>),
    /// A number, plus one for each operand that holds.
    Count(i64, Box<[Gate]>),
    /// The option at the position of the index in one of [`Gates::indices`], or else the last.
    Select {
        index: Gate,
        domain: u32,
        options: Box<[Gate]>,
    },
}

impl Op {
    pub fn operands(&self) -> impl Iterator<Item = Gate> + '_ {
        let (few, many): ([Option<Gate>; 3], &[Gate]) = match *self {
            Op::Constant(_) | Op::Slot(_) | Op::Among { .. } | Op::Is { .. } => ([None; 3], &[]),
            Op::And(ref operands) | Op::Count(_, ref operands) => ([None; 3], operands),
            Op::If(test, then, otherwise) => ([Some(test), Some(then), Some(otherwise)], &[]),
            Op::Equal(left, right) => ([Some(left), Some(right), None], &[]),
            Op::Apply(_, first, second) => ([Some(first), second, None], &[]),
            Op::Select { index, ref options, .. } => ([Some(index), None, None], options),
        };
        few.into_iter().flatten().chain(many.iter().copied())
    }

    /// The slot that it reads itself.
    pub fn slot(&self) -> Option<usize> {
        match *self {
            Op::Slot(slot) | Op::Among { slot, .. } | Op::Is { slot, .. } => Some(slot as usize),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub op: Op,
    /// The operations of one evaluation, with each remembered operand as one.
    cost: u32,
    is_boolean: bool,
    pub reads_lazy: bool,
}

impl Entry {
    #[inline]
    pub fn is_remembered(&self) -> bool {
        self.cost > REMEMBERED
    }
}

/// Gates, stored once each.
#[derive(Clone, Debug)]
pub(super) struct Gates {
    pub layout: Arc<Layout>,
    pub entries: Vec<Entry>,
    /// Nodes for [`hyperreg_model::rules::Instance::apply`], whose own operands mean nothing.
    pub functions: Vec<Node>,
    pub indices: Vec<Domain>,
    numbers: HashTable<u32>,
}

fn place_of<T: PartialEq + Clone>(known: &mut Vec<T>, item: &T) -> u32 {
    known.iter().position(|other| other == item).unwrap_or_else(|| {
        known.push(item.clone());
        known.len() - 1
    }) as u32
}

impl Gates {
    pub fn new(layout: Arc<Layout>) -> Gates {
        let (entries, functions, indices, numbers) = Default::default();
        let mut gates = Gates { layout, entries, functions, indices, numbers };
        gates.store(Op::Constant(Value::Bool(false)), true);
        gates
    }

    #[inline]
    pub fn entry(&self, gate: Gate) -> &Entry {
        &self.entries[gate.index()]
    }

    /// The operation, whether or not the gate negates it.
    #[inline]
    pub fn op(&self, gate: Gate) -> &Op {
        &self.entry(gate).op
    }

    fn store(&mut self, op: Op, is_boolean: bool) -> Gate {
        let (hash, entries) = (FxBuildHasher.hash_one(&op), &mut self.entries);
        if let Some(&known) = self.numbers.find(hash, |&at| entries[at as usize].op == op) {
            return Gate(known << 1);
        }
        let (mut cost, mut reads_lazy) = (1u32, op.slot().is_some_and(|slot| self.layout.fields[slot].is_lazy));
        for operand in op.operands().map(|operand| &entries[operand.index()]) {
            cost = cost.saturating_add(if operand.is_remembered() { 1 } else { operand.cost });
            reads_lazy |= operand.reads_lazy;
        }
        let number = entries.len() as u32;
        entries.push(Entry { op, cost, is_boolean, reads_lazy });
        self.numbers.insert_unique(hash, number, |&at| FxBuildHasher.hash_one(&entries[at as usize].op));
        Gate(number << 1)
    }

    pub fn constant(&mut self, value: Value) -> Gate {
        if let Value::Bool(truth) = value { Gate::truth(truth) } else { self.store(Op::Constant(value), false) }
    }

    /// Its value, if it is a constant.
    #[inline]
    pub fn known(&self, gate: Gate) -> Option<Value> {
        let Op::Constant(value) = *self.op(gate) else { return None };
        Some(if gate == Gate::TRUE { Value::Bool(true) } else { value })
    }

    pub fn slot(&mut self, slot: usize) -> Gate {
        if self.layout.domains[self.layout.fields[slot].domain as usize].domain.is_boolean() {
            self.among(slot, 0b10)
        } else {
            self.store(Op::Slot(slot as u32), false)
        }
    }

    /// That the code of a narrow slot is in the set.
    pub fn among(&mut self, slot: usize, codes: u64) -> Gate {
        let negates = codes & 1 == 1;
        let codes = if negates { !codes } else { codes } & self.layout.fields[slot].all_codes();
        let gate = if codes == 0 { Gate::FALSE } else { self.store(Op::Among { slot: slot as u32, codes }, true) };
        gate.negated_if(negates)
    }

    /// The narrow slot and the set of its codes, if the gate tests just that.
    pub fn as_among(&self, gate: Gate) -> Option<(usize, u64)> {
        let Op::Among { slot, codes } = *self.op(gate) else { return None };
        let all = self.layout.fields[slot as usize].all_codes();
        Some((slot as usize, if gate.is_negated() { all & !codes } else { codes }))
    }

    pub fn is(&mut self, slot: usize, code: u64) -> Gate {
        if self.layout.fields[slot].is_narrow() {
            self.among(slot, 1 << code)
        } else {
            self.store(Op::Is { slot: slot as u32, code }, true)
        }
    }

    /// Tests of one slot are merged. What is cheap comes first, and what reads a lazy slot comes last.
    pub fn and(&mut self, operands: &[Gate]) -> Gate {
        let (mut tests, mut flat) = (SmallVec::<[(usize, u64); 8]>::new(), Operands::new());
        for operand in operands {
            let parts = match self.op(*operand) {
                Op::And(inner) if !operand.is_negated() && !self.entry(*operand).is_remembered() => inner,
                _ => std::slice::from_ref(operand),
            };
            for &part in parts {
                match self.as_among(part) {
                    Some(test) => tests.push(test),
                    None if part == Gate::FALSE => return part,
                    None if part == Gate::TRUE => {}
                    None => flat.push(part),
                }
            }
        }
        tests.sort_unstable();
        for same in tests.chunk_by(|left, right| left.0 == right.0) {
            match same.iter().fold(u64::MAX, |codes, test| codes & test.1) {
                0 => return Gate::FALSE,
                codes => flat.push(self.among(same[0].0, codes)),
            }
        }
        // Each order that is tried repeats the evaluation, so a test that is sure to read one comes last of all.
        let has_orders = !self.layout.orders.is_empty();
        flat.sort_unstable_by_key(|&gate| {
            let &Entry { reads_lazy, cost, .. } = self.entry(gate);
            (reads_lazy, (cost > 1) != (reads_lazy && has_orders), gate)
        });
        flat.dedup();
        match flat[..] {
            [] => Gate::TRUE,
            [only] => only,
            _ if flat.windows(2).any(|pair| pair[0] == !pair[1]) => Gate::FALSE,
            _ => self.store(Op::And(flat[..].into()), true),
        }
    }

    /// The operands of a conjunction, and of the conjunctions among them, once each.
    pub fn conjuncts(&self, gate: Gate) -> Operands {
        let (mut found, mut open, mut seen) = (Operands::new(), Operands::from_slice(&[gate]), None);
        while let Some(next) = open.pop() {
            match self.op(next) {
                Op::And(operands) if !next.is_negated() => {
                    if next == gate || seen.get_or_insert_with(rustc_hash::FxHashSet::default).insert(next) {
                        open.extend(operands.iter().rev().copied());
                    }
                }
                _ if next == Gate::TRUE => {}
                _ => found.push(next),
            }
        }
        found
    }

    pub fn ite(&mut self, test: Gate, then: Gate, otherwise: Gate) -> Gate {
        if test.is_negated() {
            return self.ite(!test, otherwise, then);
        }
        if test == Gate::FALSE || then == otherwise {
            return otherwise;
        }
        // Most arms of a `switch` leave a given slot alone, and then need no test.
        if self.as_among(test).is_some() {
            if self.given(test, otherwise) == then {
                return otherwise;
            } else if self.given(!test, then) == otherwise {
                return then;
            }
        }
        let is_boolean = self.entry(then).is_boolean && self.entry(otherwise).is_boolean;
        match (then, otherwise) {
            (Gate::TRUE, _) if is_boolean => !self.and(&[!test, !otherwise]),
            (Gate::FALSE, _) if is_boolean => self.and(&[!test, otherwise]),
            (_, Gate::TRUE) if is_boolean => !self.and(&[test, !then]),
            (_, Gate::FALSE) if is_boolean => self.and(&[test, then]),
            _ => self.store(Op::If(test, then, otherwise), is_boolean),
        }
    }

    /// What is left of a gate where a test of one slot holds, after the conditionals at its top that this decides.
    fn given(&self, test: Gate, mut gate: Gate) -> Gate {
        let Some((slot, codes)) = self.as_among(test) else { return gate };
        while let Op::If(inner, then, otherwise) = *self.op(gate)
            && let Some((_, passing)) = self.as_among(inner).filter(|inner| inner.0 == slot)
            && (codes & passing == 0 || codes & !passing == 0)
        {
            gate = if codes & passing == 0 { otherwise } else { then }.negated_if(gate.is_negated());
        }
        gate
    }

    /// A condition without which a chain of conditionals comes to `own`.
    pub fn leaves(&mut self, mut gate: Gate, own: Gate) -> Gate {
        let mut stays = Operands::new();
        while gate != own {
            let (&Op::If(test, then, otherwise), false) = (self.op(gate), gate.is_negated()) else { return Gate::TRUE };
            let is_then = then == own || otherwise != own && !matches!(self.op(otherwise), Op::If(..));
            stays.push(test.negated_if(!is_then));
            gate = if is_then { then } else { otherwise };
        }
        !self.and(&stays)
    }

    pub fn equal(&mut self, left: Gate, right: Gate) -> Gate {
        match (self.known(left), self.known(right)) {
            _ if left == right => Gate::TRUE,
            (Some(_), None) => self.equal(right, left),
            (_, Some(value)) => self.has_value(left, value),
            (None, None) => self.store(Op::Equal(left.min(right), left.max(right)), true),
        }
    }

    pub fn has_value(&mut self, gate: Gate, value: Value) -> Gate {
        if self.entry(gate).is_boolean {
            return if let Value::Bool(truth) = value { gate.negated_if(!truth) } else { Gate::FALSE };
        }
        match (self.op(gate), value) {
            (&Op::Constant(own), _) => Gate::truth(own == value),
            (&Op::Slot(slot), _) => {
                self.layout.code_of(slot as usize, value).map_or(Gate::FALSE, |code| self.is(slot as usize, code))
            }
            (Op::Count(least, operands), Value::Number(number))
                if number < *least || number > least + operands.len() as i64 =>
            {
                Gate::FALSE
            }
            (&Op::Count(least, _), Value::Number(number)) if number == least => self.all_are(false, gate),
            // With both branches cheap, this costs a bounded number of steps.
            (&Op::If(test, then, otherwise), _) if !self.entry(gate).is_remembered() && self.is_shallow(gate) => {
                let (then, otherwise) = (self.has_value(then, value), self.has_value(otherwise, value));
                self.ite(test, then, otherwise)
            }
            _ => {
                let value = self.constant(value);
                self.store(Op::Equal(gate, value), true)
            }
        }
    }

    /// That each operand of a count has this value. Unlike the count, this is mostly settled by the first few.
    fn all_are(&mut self, truth: bool, count: Gate) -> Gate {
        let operands: Operands = self.op(count).operands().map(|operand| operand.negated_if(!truth)).collect();
        self.and(&operands)
    }

    fn is_shallow(&self, gate: Gate) -> bool {
        self.op(gate).operands().skip(1).all(|operand| !self.entry(operand).is_remembered())
    }

    /// The place among [`Gates::functions`] of a node that is a function of its operands' values.
    pub fn function(&mut self, node: &Node) -> u32 {
        let any = Term::FALSE;
        let function = match *node {
            Node::Less(..) => Node::Less(any, any),
            Node::Arithmetic(op, ..) => Node::Arithmetic(op, any, any),
            Node::In(_, ref domain) => {
                match self.functions.iter().position(|known| matches!(known, Node::In(_, other) if other == domain)) {
                    Some(known) => return known as u32,
                    None => Node::In(any, domain.clone()),
                }
            }
            Node::Neighbour { side, wraps, .. } => Node::Neighbour { side, wraps, of: any },
            _ => node.clone(),
        };
        place_of(&mut self.functions, &function)
    }

    #[inline]
    pub fn compute(&self, function: u32, first: Value, second: Option<Value>) -> Value {
        let (node, instance) = (&self.functions[function as usize], &self.layout.instance);
        second.map_or_else(|| instance.apply(node, &[first]), |second| instance.apply(node, &[first, second]))
    }

    pub fn apply(&mut self, function: u32, first: Gate, second: Option<Gate>) -> Gate {
        let is_boolean = matches!(self.functions[function as usize], Node::Less(..) | Node::In(..) | Node::Member(..));
        let given = |gates: &Gates, open: Value| {
            let value = |gate| gates.known(gate).unwrap_or(open);
            gates.compute(function, value(first), second.map(value))
        };
        let open: Operands = [first].into_iter().chain(second).filter(|&gate| self.known(gate).is_none()).collect();
        match open[..] {
            [] => return self.constant(given(self, Value::MISSING)),
            [only] if is_boolean => match *self.op(only) {
                Op::Slot(slot) if self.layout.fields[slot as usize].is_narrow() => {
                    let slot = slot as usize;
                    let passes = |&code: &u64| given(self, self.layout.value_of(slot, code)).is_true();
                    let codes = (0..self.layout.fields[slot].count).filter(passes).fold(0, |set, code| set | 1 << code);
                    return self.among(slot, codes);
                }
                Op::Count(least, ref operands) => {
                    let results: Vec<Value> =
                        (0..=operands.len() as i64).map(|more| given(self, Value::Number(least + more))).collect();
                    let is_constant = |results: &[Value]| results.iter().all(|&result| result == results[0]);
                    let (with_none, with_all) = (results[0], results[operands.len()]);
                    if is_constant(&results) {
                        return self.constant(with_none);
                    } else if is_constant(&results[1..]) {
                        return self.all_are(false, only).negated_if(!with_none.is_true());
                    } else if is_constant(&results[..operands.len()]) {
                        return self.all_are(true, only).negated_if(!with_all.is_true());
                    }
                }
                _ => {}
            },
            _ => {}
        }
        self.store(Op::Apply(function, first, second), is_boolean)
    }

    pub fn count(&mut self, least: i64, operands: &[Gate]) -> Gate {
        let least = least + operands.iter().filter(|&&gate| gate == Gate::TRUE).count() as i64;
        let open: Box<[Gate]> = operands.iter().copied().filter(|&gate| self.known(gate).is_none()).collect();
        if open.is_empty() { self.constant(Value::Number(least)) } else { self.store(Op::Count(least, open), false) }
    }

    /// The narrow slot whose value the gate is, if any. A selection by it has an option for each of its codes.
    #[inline]
    pub fn narrow_slot(&self, gate: Gate) -> Option<u32> {
        let Op::Slot(slot) = *self.op(gate) else { return None };
        self.layout.fields[slot as usize].is_narrow().then_some(slot)
    }

    /// There is an option for each value of the domain, and a last one for any other value.
    pub fn select(&mut self, index: Gate, domain: &Domain, options: &[Gate]) -> Gate {
        if let Some(value) = self.known(index) {
            return options[domain.position(value, &self.layout.instance.sizes).unwrap_or(options.len() - 1)];
        }
        let (layout, by_code): (_, Operands);
        let (domain, options) = match self.narrow_slot(index) {
            None => (domain, options),
            Some(slot) => {
                layout = self.layout.clone();
                let (field, last) = (&layout.fields[slot as usize], options.len() - 1);
                let place = |code| domain.position(layout.value_of(slot as usize, code), &layout.instance.sizes);
                by_code = (0..field.count).map(place).chain([None]).map(|at| options[at.unwrap_or(last)]).collect();
                (&layout.domains[field.domain as usize].domain, &by_code[..])
            }
        };
        let is_boolean = options.iter().all(|&option| self.entry(option).is_boolean);
        let domain = place_of(&mut self.indices, domain);
        self.store(Op::Select { index, domain, options: options.into() }, is_boolean)
    }

    /// The same operation, without any negation, on other operands in the order of [`Op::operands`].
    pub fn with_operands(&mut self, gate: Gate, new: &[Gate]) -> Gate {
        match *self.op(gate) {
            ref op if op.operands().eq(new.iter().copied()) => gate.negated_if(gate.is_negated()),
            Op::And(_) => self.and(new),
            Op::If(..) => self.ite(new[0], new[1], new[2]),
            Op::Equal(..) => self.equal(new[0], new[1]),
            Op::Apply(function, ..) => self.apply(function, new[0], new.get(1).copied()),
            Op::Count(least, _) => self.count(least, new),
            Op::Select { domain, .. } => self.select(new[0], &self.indices[domain as usize].clone(), &new[1..]),
            Op::Constant(_) | Op::Slot(_) | Op::Among { .. } | Op::Is { .. } => gate.negated_if(gate.is_negated()),
        }
    }

    /// The slots that the gates read, sorted.
    pub fn support(&self, roots: impl IntoIterator<Item = Gate>) -> Vec<usize> {
        let (mut slots, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
        let mut open: Vec<Gate> = roots.into_iter().collect();
        while let Some(gate) = open.pop() {
            match self.op(gate).slot() {
                Some(slot) => slots.push(slot),
                None if !self.entry(gate).is_remembered() || seen.insert(gate.index()) => {
                    open.extend(self.op(gate).operands());
                }
                None => {}
            }
        }
        slots.sort_unstable();
        slots.dedup();
        slots
    }
}
