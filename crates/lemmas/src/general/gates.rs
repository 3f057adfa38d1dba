//! One instance as a graph of AND gates. It is built once, and then serves the SAT solver, the random walks and the
//! tests on samples.
//!
//! The size of each sort is an input too, so the graph covers all smaller instances as well.

use hyperreg_circuit::{Cases, Circuit, Relation};
use hyperreg_model::rules::{Instance, Terms, Value, Var};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::tuning;

/// Twice the place of a node, plus 1 for its negation.
pub(super) type Bit = u32;

pub(super) const FALSE: Bit = 0;
pub(super) const TRUE: Bit = 1;

type Operands = SmallVec<[Bit; 4]>;

pub(super) enum Gate {
    False,
    /// The place of a field, and that of the value for which this input stands.
    Input(usize, u32),
    And(Operands),
}

/// Some inputs that together hold one value: a size, a slot, or the rule that fires.
pub(super) struct Field {
    pub cases: Cases<Bit>,
    /// What its value must satisfy, such as that it points to an element that exists.
    pub valid: Bit,
}

/// What a bit says about two numbers.
pub(super) struct Comparison {
    pub bit: Bit,
    pub relation: Relation,
    pub sides: [Cases<Bit>; 2],
}

pub(super) struct Gates {
    /// Operands come before their gates.
    nodes: Vec<Gate>,
    numbers: FxHashMap<Operands, Bit>,
    /// First one for the size of each sort, the largest first, and then one for each slot of the state.
    pub fields: Vec<Field>,
    pub state_fields: usize,
    /// The inputs of those fields are the nodes from 1 up to this.
    pub state_inputs: usize,
    /// By sort and element.
    presence: Vec<Vec<Bit>>,
    /// By slot: its values, until it is first read, and then its field.
    slots: Vec<Result<usize, std::rc::Rc<[Value]>>>,
    /// By slot of the state: the rules that may change it, each as the bit that it fires and the new value.
    pub writers: Vec<Vec<(Bit, Cases<Bit>)>>,
    next: FxHashMap<usize, Cases<Bit>>,
    /// The inputs of the state that only walks set, in their order. A solver takes them for false.
    pub beyond: Vec<Bit>,
    /// By node.
    comparisons: FxHashMap<Bit, Comparison>,
}

impl Gates {
    /// Gates without a state.
    pub fn empty() -> Gates {
        let (numbers, fields, presence, slots, writers, next) = Default::default();
        let nodes = vec![Gate::False];
        Gates {
            nodes,
            numbers,
            fields,
            state_fields: 0,
            state_inputs: 0,
            presence,
            slots,
            writers,
            next,
            beyond: Vec::new(),
            comparisons: FxHashMap::default(),
        }
    }

    pub fn new(terms: &Terms, instance: &Instance) -> Gates {
        let (slots, writers) = (vec![Ok(0); instance.all_slots], vec![Vec::new(); instance.state_slots]);
        let mut gates = Gates { slots, writers, ..Gates::empty() };
        for (sort, &size) in terms.sorts.iter().zip(&instance.sizes) {
            gates.add_field((sort.fixed.unwrap_or(sort.least)..=size).rev().map(|size| Value::Number(size as i64)));
        }
        for (variable, at) in terms.variables.iter().zip(0..) {
            gates.slots[instance.slots(Var(at))].fill(Err(variable.domain.values(&instance.sizes).collect()));
        }
        for slot in 0..instance.state_slots {
            let Err(values) = gates.slots[slot].clone() else { continue };
            gates.slots[slot] = Ok(gates.add_field(values.iter().copied()));
        }
        (gates.state_fields, gates.state_inputs) = (gates.fields.len(), gates.nodes.len() - 1);
        for (sort, &size) in instance.sizes.iter().enumerate() {
            let sizes: Vec<Bit> = gates.fields[sort].cases.iter().map(|case| case.1).collect();
            let exists = |at: usize| if size - at < sizes.len() { gates.or(&sizes[..size - at]) } else { TRUE };
            let presence = (0..size).map(exists).collect();
            gates.presence.push(presence);
        }
        // A slot at an index that does not exist is never read, so it may hold anything.
        for variable in terms.state_variables().filter(|&it| !terms.variable(it).domain.sorts.is_empty()) {
            for (slot, index) in instance.slots(variable).zip(instance.tuples(terms, &terms.variable(variable).indices))
            {
                let mut excuses: Operands = index.into_iter().map(|it| gates.exists(it) ^ 1).collect();
                let field = gates.field_of(slot);
                excuses.push(gates.points_well(field));
                gates.fields[field].valid = gates.or(&excuses);
            }
        }
        gates
    }

    /// A field of new inputs. Two values share one input, and a single value needs none.
    pub fn add_field(&mut self, values: impl Iterator<Item = Value>) -> usize {
        let (mut cases, field): (Cases<Bit>, _) = (values.map(|value| (value, TRUE)).collect(), self.fields.len());
        for at in if cases.len() <= 2 { 1 } else { 0 }..cases.len() {
            cases[at].1 = 2 * self.nodes.len() as Bit;
            self.nodes.push(Gate::Input(field, at as u32));
        }
        if let [first, second] = &mut cases[..] {
            first.1 = second.1 ^ 1;
        }
        self.fields.push(Field { cases, valid: TRUE });
        field
    }

    /// Puts the greater numbers of a slot [beyond](Gates::beyond) the solvers, and gives the bit that it has none.
    pub fn confine(&mut self, slot: usize, greatest: i64) -> Bit {
        let cases = self.slot(0, slot).into_iter();
        let greater: Operands =
            cases.filter(|it| matches!(it.0, Value::Number(own) if own > greatest)).map(|it| it.1).collect();
        self.beyond.extend(&greater);
        self.or(&greater) ^ 1
    }

    /// That a field points to no element which does not exist.
    fn points_well(&mut self, field: usize) -> Bit {
        let cases = self.fields[field].cases.clone();
        let is_sound = |(value, bit): (Value, Bit)| {
            let exists = self.exists(value);
            self.or(&[bit ^ 1, exists])
        };
        let parts: Operands = cases.into_iter().map(is_sound).collect();
        self.and(&parts)
    }

    pub fn field_of(&mut self, slot: usize) -> usize {
        self.slots[slot].clone().unwrap_or_else(|values| {
            let field = self.add_field(values.iter().copied());
            self.fields[field].valid = self.points_well(field);
            self.slots[slot] = Ok(field);
            field
        })
    }

    /// The first so many fields are sizes.
    pub fn sorts(&self) -> usize {
        self.presence.len()
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub fn gate(&self, bit: Bit) -> &Gate {
        &self.nodes[bit as usize / 2]
    }

    #[inline]
    pub fn operands(&self, bit: Bit) -> &[Bit] {
        if let Gate::And(operands) = self.gate(bit) { operands } else { &[] }
    }

    /// The comparison that this bit or its negation makes, if it is between numbers with several values.
    pub fn comparison(&self, bit: Bit) -> Option<&Comparison> {
        self.comparisons.get(&(bit / 2))
    }

    #[inline]
    pub fn presence(&self, sort: usize) -> &[Bit] {
        &self.presence[sort]
    }

    /// The nodes on which the bits depend, as positive bits, operands first.
    pub fn cone(&self, roots: impl IntoIterator<Item = Bit>) -> Vec<Bit> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut found: Vec<Bit> = roots.into_iter().map(|bit| bit & !1).filter(|&bit| seen.insert(bit)).collect();
        let mut next = 0;
        while let Some(&bit) = found.get(next) {
            found.extend(self.operands(bit).iter().map(|bit| bit & !1).filter(|&bit| seen.insert(bit)));
            next += 1;
        }
        found.sort_unstable();
        found
    }

    /// Bits that all hold exactly where this one does.
    pub fn conjuncts(&self, bit: Bit) -> Vec<Bit> {
        let (mut found, mut open, mut seen) = (Vec::new(), vec![bit], rustc_hash::FxHashSet::from_iter([TRUE]));
        while let Some(bit) = open.pop() {
            match self.gate(bit) {
                _ if !seen.insert(bit) => {}
                Gate::And(operands) if bit & 1 == 0 => open.extend(operands),
                _ => found.push(bit),
            }
        }
        found
    }

    /// The value of a slot after the step of whichever rule fires.
    fn after(&mut self, slot: usize) -> Cases<Bit> {
        let (writers, mut cases) = (std::mem::take(&mut self.writers[slot]), self.slot(0, slot));
        let is_kept = self.and(&writers.iter().map(|(fires, _)| fires ^ 1).collect::<Operands>());
        let is_flag = cases.len() == 2;
        for (value, bit) in cases.iter_mut().skip(is_flag.into()) {
            let mut ways: Operands = smallvec![self.and(&[is_kept, *bit])];
            for (fires, new) in &writers {
                ways.extend(new.iter().find(|case| case.0 == *value).map(|case| self.and(&[*fires, case.1])));
            }
            *bit = self.or(&ways);
        }
        if is_flag {
            cases[0].1 = cases[1].1 ^ 1;
        }
        cases
    }
}

impl Circuit for Gates {
    type Bit = Bit;

    fn constant(&mut self, value: bool) -> Bit {
        value.into()
    }

    fn not(&mut self, bit: &Bit) -> Bit {
        bit ^ 1
    }

    fn and(&mut self, bits: &[Bit]) -> Bit {
        let mut operands: Operands = bits.iter().copied().filter(|&bit| bit != TRUE).collect();
        operands.sort_unstable();
        operands.dedup();
        match operands[..] {
            [] => TRUE,
            [only] => only,
            _ if operands[0] == FALSE || operands.windows(2).any(|pair| pair[0] ^ 1 == pair[1]) => FALSE,
            _ => *self.numbers.entry(operands).or_insert_with_key(|operands| {
                self.nodes.push(Gate::And(operands.clone()));
                2 * (self.nodes.len() as Bit - 1)
            }),
        }
    }

    fn or(&mut self, bits: &[Bit]) -> Bit {
        self.and(&bits.iter().map(|bit| bit ^ 1).collect::<SmallVec<[Bit; 8]>>()) ^ 1
    }

    /// Trace 1 is the next state.
    fn slot(&mut self, trace: usize, slot: usize) -> Cases<Bit> {
        if trace == 0 {
            let field = self.field_of(slot);
            return self.fields[field].cases.clone();
        }
        if !self.next.contains_key(&slot) {
            let cases = self.after(slot);
            self.next.insert(slot, cases);
        }
        self.next[&slot].clone()
    }

    fn note_comparison(&mut self, &bit: &Bit, relation: Relation, sides: [Cases<Bit>; 2]) {
        // A bit that one of the sides depends on cannot be defined by them.
        let is_later = sides.iter().flatten().all(|case| case.1 / 2 < bit / 2);
        if is_later && sides.iter().all(|side| tuning::SUPPORTED_VALUES.contains(&side.len())) {
            self.comparisons.entry(bit / 2).or_insert(Comparison { bit, relation, sides });
        }
    }

    fn exists(&mut self, element: Value) -> Bit {
        let Value::Element(sort, at) = element else { return TRUE };
        self.presence[sort.0 as usize].get(at as usize).copied().unwrap_or(FALSE)
    }
}
