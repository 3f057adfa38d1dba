//! Evaluates gates in a coded state, and tries the values of those unset slots that are really read.
//!
//! Reading an unset slot gives it its first value and puts it on a trail. [`Evaluator::retry`] moves
//! the trail on like an odometer. So the attempts are the leaves of a decision tree: each way to
//! complete the state agrees with exactly one of them.

use fastrand::Rng;
use hyperreg_budget::{Budget, Stop};
use hyperreg_model::rules::Value;

use super::gates::{Entry, Gate, Gates, Op};
use super::layout::Layout;
use super::meter::charge;
use super::outcomes::Outcomes;

/// Room for evaluations. The default serves any number of machines in turn.
#[derive(Debug, Default)]
pub struct Scratch {
    pub(super) memory: Memory,
    /// The successor that is being built.
    pub(super) next: Vec<u64>,
    /// The state with another element of a multiset at the first place.
    pub(super) moved: Vec<u64>,
    pub(super) outcomes: Outcomes,
}

#[derive(Debug, Default)]
pub(super) struct Memory {
    /// The state, and then the choices.
    pub state: Vec<u64>,
    trail: Vec<u32>,
    /// By gate. An entry counts only in the attempt that made it.
    remembered: Vec<(u64, Value)>,
    /// The same for [`Evaluator::taken`].
    decided: Vec<(u64, Gate)>,
    attempt: u64,
    /// Work that no budget has been charged for yet.
    pub owed: u64,
    /// While an evaluation is recorded: each slot that it tests, with the codes that would give the same result.
    tests: Vec<(u32, u64)>,
    is_recording: bool,
    /// With dice, an unset slot gets a random value, and [`Evaluator::redraw`] takes the place of a retry.
    dice: Option<Rng>,
}

pub(super) struct Evaluator<'a> {
    gates: &'a Gates,
    pub memory: &'a mut Memory,
}

impl<'a> Evaluator<'a> {
    pub fn new(gates: &'a Gates, state: &[u64], memory: &'a mut Memory) -> Evaluator<'a> {
        memory.state.clear();
        memory.state.extend_from_slice(state);
        memory.state.extend_from_slice(&gates.layout.blank[state.len()..]);
        memory.trail.clear();
        memory.dice = None;
        memory.attempt += 1;
        if memory.remembered.len() < gates.entries.len() {
            memory.remembered.resize(gates.entries.len(), (0, Value::MISSING));
            memory.decided.resize(gates.entries.len(), (0, Gate::FALSE));
        }
        Evaluator { gates, memory }
    }

    /// The slots from this one on are those of choices.
    #[inline]
    pub fn first_choice(&self) -> u32 {
        self.gates.layout.instance.state_slots as u32
    }

    pub fn start_recording(&mut self) {
        // A remembered gate would hide its tests.
        self.memory.attempt += 1;
        self.memory.tests.clear();
        self.memory.is_recording = true;
    }

    /// The layout, the state, and the tests. The set of codes of a slot that is not narrow means nothing.
    pub fn end_recording(&mut self) -> (&Layout, &[u64], &[(u32, u64)]) {
        self.memory.is_recording = false;
        self.memory.owed += self.memory.tests.len() as u64 / 4;
        (&self.gates.layout, &self.memory.state, &self.memory.tests)
    }

    /// Moves on to the next values of the slots that were read while unset. If there are none, they are unset again.
    #[inline]
    pub fn retry(&mut self) -> bool {
        while let Some(&slot) = self.memory.trail.last() {
            self.memory.attempt += 1;
            let field = &self.gates.layout.fields[slot as usize];
            let code =
                self.gates.layout.free_code(&self.memory.state, slot as usize, field.get(&self.memory.state) + 1);
            field.set(&mut self.memory.state, code);
            if code < field.count {
                return true;
            }
            self.memory.trail.pop();
        }
        false
    }

    /// Unsets all the slots that were read while unset, or a few of the last. They get random values from now on.
    pub fn redraw(&mut self, is_afresh: bool) {
        let Memory { dice, trail, state, attempt, .. } = &mut *self.memory;
        let dice = dice.get_or_insert_with(|| Rng::with_seed(*attempt));
        let kept = if is_afresh { 0 } else { trail.len().saturating_sub(1 + dice.u32(1..).trailing_zeros() as usize) };
        for field in trail.drain(kept..).map(|slot| &self.gates.layout.fields[slot as usize]) {
            field.set(state, field.count);
        }
        *attempt += 1;
    }

    /// Whether the attempt has read an unset slot, so that another could turn out otherwise.
    pub fn has_chosen(&self) -> bool {
        !self.memory.trail.is_empty()
    }

    /// Retries until the gate holds, and says whether it ever does.
    #[inline]
    pub fn can_hold(&mut self, gate: Gate, budget: &Budget) -> Result<bool, Stop> {
        while !self.holds(gate) {
            charge(&mut self.memory.owed, 1, budget)?;
            if !self.retry() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    #[inline]
    fn code(&mut self, slot: u32) -> u64 {
        let code = self.unrecorded_code(slot);
        if self.memory.is_recording {
            self.memory.tests.push((slot, 1 << (code % 64)));
        }
        code
    }

    #[inline(always)]
    fn is_among(&mut self, slot: u32, codes: u64) -> bool {
        let is_among = codes >> self.unrecorded_code(slot) & 1 == 1;
        if self.memory.is_recording {
            self.memory.tests.push((slot, if is_among { codes } else { !codes }));
        }
        is_among
    }

    /// An unset slot gets a value first.
    #[inline(always)]
    pub fn unrecorded_code(&mut self, slot: u32) -> u64 {
        let field = &self.gates.layout.fields[slot as usize];
        let code = field.get(&self.memory.state);
        if code != field.count { code } else { self.choose(slot) }
    }

    /// Gives a value to an unset slot.
    #[cold]
    fn choose(&mut self, slot: u32) -> u64 {
        let field = &self.gates.layout.fields[slot as usize];
        let code = match &mut self.memory.dice {
            Some(dice) => dice.u64(..field.count),
            None => self.gates.layout.free_code(&self.memory.state, slot as usize, 0),
        };
        field.set(&mut self.memory.state, code);
        self.memory.trail.push(slot);
        code
    }

    #[inline(always)]
    pub fn holds(&mut self, gate: Gate) -> bool {
        let holds = match *self.gates.op(gate) {
            Op::Among { slot, codes } => self.is_among(slot, codes),
            _ if let (attempt, value) = self.memory.remembered[gate.index()]
                && attempt == self.memory.attempt =>
            {
                value.is_true()
            }
            _ => gate.index() != Gate::FALSE.index() && self.operation_holds(gate),
        };
        holds != gate.is_negated()
    }

    /// Whether the value of a gate is kept for this attempt. A recording keeps all, so as not to repeat their tests.
    #[inline(always)]
    fn keeps(&self, entry: &Entry) -> bool {
        self.memory.is_recording || entry.is_remembered()
    }

    fn operation_holds(&mut self, gate: Gate) -> bool {
        let entry = self.gates.entry(gate);
        match entry.op {
            Op::And(ref operands) if !self.keeps(entry) => operands.iter().all(|&operand| self.holds(operand)),
            _ => self.operation(gate).is_true(),
        }
    }

    #[inline]
    pub fn value(&mut self, gate: Gate) -> Value {
        match *self.gates.op(gate) {
            _ if gate.is_negated() => Value::Bool(self.holds(gate)),
            Op::Constant(value) => value,
            Op::Slot(slot) => self.gates.layout.value_of(slot as usize, self.code(slot)),
            _ => self.operation(gate),
        }
    }

    /// The value of the gate without its negation.
    fn operation(&mut self, gate: Gate) -> Value {
        let entry = self.gates.entry(gate);
        if self.memory.remembered[gate.index()].0 == self.memory.attempt {
            return self.memory.remembered[gate.index()].1;
        }
        let value = match entry.op {
            Op::Constant(value) => value,
            Op::Slot(slot) => self.gates.layout.value_of(slot as usize, self.code(slot)),
            Op::Among { slot, codes } => Value::Bool(self.is_among(slot, codes)),
            Op::Is { slot, code } => Value::Bool(self.code(slot) == code),
            Op::And(ref operands) => Value::Bool(operands.iter().all(|&operand| self.holds(operand))),
            Op::Equal(left, right) => Value::Bool(self.equal(left, right)),
            Op::Apply(function, first, second) => {
                let (first, second) = (self.value(first), second.map(|second| self.value(second)));
                self.gates.compute(function, first, second)
            }
            Op::Count(least, ref operands) => {
                Value::Number(least + operands.iter().filter(|&&operand| self.holds(operand)).count() as i64)
            }
            Op::If(..) | Op::Select { .. } => {
                let branch = self.branch(&entry.op).unwrap_or(Gate::FALSE);
                self.value(branch)
            }
        };
        if self.keeps(entry) {
            self.memory.remembered[gate.index()] = (self.memory.attempt, value);
            self.memory.owed += 2 * u64::from(entry.is_remembered());
        }
        value
    }

    /// A comparison of a slot with a constant is recorded as that, and not as a read of the slot's value.
    fn equal(&mut self, left: Gate, right: Gate) -> bool {
        if self.memory.is_recording
            && let Some(value) = self.gates.known(right)
        {
            let left = self.taken(left);
            if let Some(known) = self.gates.known(left) {
                return known == value;
            }
            return match self.gates.narrow_slot(left) {
                Some(slot) => {
                    self.gates.layout.code_of(slot as usize, value).is_some_and(|code| self.is_among(slot, 1 << code))
                }
                None => self.value(left) == value,
            };
        }
        self.value(left) == self.value(right)
    }

    /// What is left of a gate once its conditionals and selections are decided.
    #[inline]
    fn taken(&mut self, whole: Gate) -> Gate {
        let entry = self.gates.entry(whole);
        if !matches!(entry.op, Op::If(..) | Op::Select { .. }) {
            return whole;
        }
        let keeps = self.keeps(entry);
        if keeps && self.memory.decided[whole.index()].0 == self.memory.attempt {
            return self.memory.decided[whole.index()].1.negated_if(whole.is_negated());
        }
        let mut gate = whole;
        while let Some(branch) = self.branch(self.gates.op(gate)) {
            gate = branch.negated_if(gate.is_negated());
        }
        if keeps {
            self.memory.decided[whole.index()] = (self.memory.attempt, gate.negated_if(whole.is_negated()));
        }
        gate
    }

    /// The operand whose value a conditional or a selection takes.
    #[inline(always)]
    fn branch(&mut self, op: &Op) -> Option<Gate> {
        match *op {
            Op::If(test, then, otherwise) => Some(if self.holds(test) { then } else { otherwise }),
            Op::Select { index, ref options, .. } if let Some(slot) = self.gates.narrow_slot(index) => {
                Some(options[self.code(slot) as usize])
            }
            Op::Select { index, domain, ref options } => {
                let sizes = &self.gates.layout.instance.sizes;
                let at = self.gates.indices[domain as usize].position(self.value(index), sizes);
                Some(options[at.unwrap_or(options.len() - 1)])
            }
            _ => None,
        }
    }

    /// What a slot becomes when it is given the value of a gate. `own` is the gate that reads the slot.
    #[inline]
    pub fn assigned(&mut self, slot: u32, own: Gate, gate: Gate) -> Assigned {
        let gate = self.taken(gate);
        let layout = &*self.gates.layout;
        match *self.gates.op(gate) {
            _ if gate == own => Assigned::Same,
            Op::Slot(other) if layout.fields[other as usize].domain == layout.fields[slot as usize].domain => {
                // A remembered effect can copy only what is sure to be set.
                if layout.fields[other as usize].is_lazy {
                    return Assigned::Code(self.code(other));
                }
                Assigned::Copy(other)
            }
            _ => layout.code_of(slot as usize, self.value(gate)).map_or(Assigned::Outside, Assigned::Code),
        }
    }
}

pub(super) enum Assigned {
    /// It keeps its value, which was not read, so it may still be unset.
    Same,
    Code(u64),
    /// It takes the code of this slot.
    Copy(u32),
    /// The value is not in its domain.
    Outside,
}
