//! From terms to gates.

use std::hash::Hasher;

use hashbrown::HashTable;
use hyperreg_budget::{Budget, Stop};
use hyperreg_circuit::Exclusion;
use hyperreg_model::rules::{Binder, Domain, Node, Table, Term, Terms, Value, Var};
use rustc_hash::{FxHashMap, FxHasher};

use super::gates::{Gate, Gates, Operands};
use super::meter::Meter;

/// The gate of a term with more nodes than this is remembered, so that shared subterms cost their size once.
const REMEMBERED: u32 = 2;

pub(super) struct Grounder<'a> {
    pub gates: &'a mut Gates,
    terms: &'a Terms,
    meter: Meter<'a>,
    /// By binder: its value, and the number of that among the `values`.
    bindings: Vec<(Value, u32)>,
    /// Numbers for the values that have been bound. They make short keys.
    values: FxHashMap<Value, u32>,
    known: HashTable<Known>,
    /// For each known gate in turn, its term and the numbers of the values of that term's free binders.
    keys: Vec<u32>,
    /// By slot: the gate that reads it, once it is made.
    slots: Vec<Gate>,
    /// See [`Grounder::row`].
    tables: FxHashMap<Term, Option<Table>>,
}

/// A remembered gate.
struct Known {
    hash: u64,
    /// Where its key starts in [`Grounder::keys`].
    key: u32,
    gate: Gate,
}

impl<'a> Grounder<'a> {
    pub fn new(gates: &'a mut Gates, terms: &'a Terms, budget: &'a Budget) -> Grounder<'a> {
        let bindings = vec![(Value::MISSING, 0); terms.binder_count()];
        let values = FxHashMap::from_iter([(Value::MISSING, 0)]);
        let (known, keys, slots, tables) = Default::default();
        Grounder { gates, terms, meter: Meter::new(budget), bindings, values, known, keys, slots, tables }
    }

    pub fn bind(&mut self, binder: Binder, value: Value) {
        let count = self.values.len() as u32;
        self.bindings[binder.0 as usize] = (value, *self.values.entry(value).or_insert(count));
    }

    /// Calls `visit` with the binders at each tuple of their values, the last running fastest, while it returns true.
    pub fn for_each(
        &mut self,
        binders: &[Binder],
        visit: &mut impl FnMut(&mut Self) -> Result<bool, Stop>,
    ) -> Result<bool, Stop> {
        let Some((&binder, rest)) = binders.split_first() else { return visit(self) };
        let (before, layout) = (self.binding(binder), self.gates.layout.clone());
        if self.terms.is_set(binder) && layout.instance.sizes[0] > 40 {
            return Err(Stop::Memory);
        }
        let mut goes_on = true;
        for value in layout.instance.values(self.terms, binder) {
            self.meter.spend(1)?;
            self.bind(binder, value);
            goes_on = self.for_each(rest, visit)?;
            if !goes_on {
                break;
            }
        }
        self.bind(binder, before);
        Ok(goes_on)
    }

    pub fn binding(&self, binder: Binder) -> Value {
        self.bindings[binder.0 as usize].0
    }

    /// The value of a term that is plainly a constant. This saves making a gate for it.
    pub fn plain(&self, term: Term) -> Option<Value> {
        match *self.terms.node(term) {
            Node::Constant(value) => Some(value),
            Node::Bound(binder) => Some(self.binding(binder)),
            _ => None,
        }
    }

    pub fn gate(&mut self, mut term: Term) -> Result<Gate, Stop> {
        // The update of an array is a long chain of tests of its indices, which is not worth remembering.
        let mut failed = 0;
        while let Node::If(test, then, otherwise) = *self.terms.node(term) {
            match self.gate(test)? {
                Gate::TRUE => term = then,
                Gate::FALSE if failed < Table::LEAST_ROWS => (term, failed) = (otherwise, failed + 1),
                Gate::FALSE => (term, failed) = (self.row(otherwise).unwrap_or(otherwise), 0),
                test => return self.remembered(term, |this| this.conditional(term, test, then, otherwise)),
            }
        }
        self.remembered(term, |this| this.compute(term))
    }

    /// What a long chain comes to, if the term starts one that tests a binder.
    fn row(&mut self, term: Term) -> Option<Term> {
        let Table { subject, rows, rest } =
            self.tables.entry(term).or_insert_with(|| self.terms.long_table(term)).as_ref()?;
        let Node::Bound(binder) = *self.terms.node(*subject) else { return None };
        let Value::Number(number) = self.bindings[binder.0 as usize].0 else { return Some(*rest) };
        Some(rows.get(&number).map_or(*rest, |row| row.then))
    }

    fn conditional(&mut self, term: Term, test: Gate, then: Term, otherwise: Term) -> Result<Gate, Stop> {
        self.meter.spend(2)?;
        if self.terms.depth(term) as usize > Table::LEAST_ROWS
            && let Some(gate) = self.look_up(term)?
        {
            return Ok(gate);
        }
        let (then, otherwise) = (self.gate(then)?, self.gate(otherwise)?);
        Ok(self.gates.ite(test, then, otherwise))
    }

    #[inline]
    fn remembered(&mut self, term: Term, compute: impl FnOnce(&mut Self) -> Result<Gate, Stop>) -> Result<Gate, Stop> {
        if self.terms.size(term) <= REMEMBERED {
            return compute(self);
        }
        let (free, mut hasher) = (self.terms.free(term), FxHasher::default());
        hasher.write_u32(term.0);
        free.iter().for_each(|binder| hasher.write_u32(self.bindings[binder.0 as usize].1));
        let hash = hasher.finish();
        let is_it = |known: &Known| {
            let key = &self.keys[known.key as usize..];
            key[0] == term.0 && free.iter().zip(&key[1..]).all(|(it, &value)| self.bindings[it.0 as usize].1 == value)
        };
        if let Some(known) = self.known.find(hash, is_it) {
            return Ok(known.gate);
        }
        let gate = compute(self)?;
        let key = u32::try_from(self.keys.len()).map_err(|_| Stop::Memory)?;
        self.keys.push(term.0);
        self.keys.extend(free.iter().map(|binder| self.bindings[binder.0 as usize].1));
        self.known.insert_unique(hash, Known { hash, key, gate }, |known| known.hash);
        Ok(gate)
    }

    /// The gate that reads a slot.
    pub fn slot(&mut self, slot: usize) -> Gate {
        self.slots.resize(self.slots.len().max(slot + 1), Gate::FALSE);
        if self.slots[slot] == Gate::FALSE {
            self.slots[slot] = self.gates.slot(slot);
        }
        self.slots[slot]
    }

    fn compute(&mut self, term: Term) -> Result<Gate, Stop> {
        self.meter.spend(2)?;
        let node = self.terms.node(term);
        Ok(match *node {
            Node::Constant(value) => self.gates.constant(value),
            Node::Bound(binder) => self.gates.constant(self.binding(binder)),
            Node::End(..) => self.gates.constant(self.gates.layout.instance.apply(node, &[])),
            Node::Not(operand) => !self.gate(operand)?,
            Node::And(ref operands) | Node::Or(ref operands) => {
                let (is_or, mut parts) = (matches!(node, Node::Or(_)), Operands::new());
                for &operand in operands {
                    match self.gate(operand)?.negated_if(is_or) {
                        Gate::FALSE => return Ok(Gate::truth(is_or)),
                        part => parts.push(part),
                    }
                }
                self.gates.and(&parts).negated_if(is_or)
            }
            Node::Forall(..) if let Some(it) = Exclusion::of(self.terms, &self.gates.layout.instance, term) => {
                self.exclusion(&it)?
            }
            Node::Forall(binder, body) | Node::Exists(binder, body) => {
                let (is_or, mut parts) = (matches!(node, Node::Exists(..)), Operands::new());
                self.for_each(&[binder], &mut |this| {
                    let part = this.gate(body)?.negated_if(is_or);
                    parts.extend(Some(part).filter(|&part| part != Gate::TRUE));
                    Ok(part != Gate::FALSE)
                })?;
                self.gates.and(&parts).negated_if(is_or)
            }
            Node::Count(binder, body) => {
                let mut parts = Operands::new();
                self.for_each(&[binder], &mut |this| this.gate(body).map(|part| parts.push(part)).map(|()| true))?;
                self.gates.count(0, &parts)
            }
            Node::Sum(binder, body) | Node::Extreme(_, binder, body) => {
                let mut parts = Operands::new();
                self.for_each(&[binder], &mut |this| this.gate(body).map(|part| parts.push(part)).map(|()| true))?;
                let (nothing, function) = (self.gates.constant(node.of_nothing()), self.gates.function(node));
                parts.into_iter().fold(nothing, |so_far, next| self.gates.apply(function, so_far, Some(next)))
            }
            Node::If(..) => self.gate(term)?,
            Node::Equal(left, right) => match (self.plain(left), self.plain(right), left, right) {
                (Some(left), Some(right), ..) => Gate::truth(left == right),
                (Some(value), None, _, other) | (None, Some(value), other, _) => {
                    let other = self.gate(other)?;
                    self.gates.has_value(other, value)
                }
                (None, None, ..) => {
                    let (left, right) = (self.gate(left)?, self.gate(right)?);
                    self.gates.equal(left, right)
                }
            },
            Node::Read { variable, ref arguments, .. } => self.read(variable, arguments, 0)?,
            Node::Member(process, set) => {
                let (process, set) = (self.gate(process)?, self.gates.constant(self.binding(set)));
                let function = self.gates.function(node);
                self.gates.apply(function, process, Some(set))
            }
            Node::Less(left, right) | Node::Arithmetic(_, left, right) => {
                let (left, right, function) = (self.gate(left)?, self.gate(right)?, self.gates.function(node));
                self.gates.apply(function, left, Some(right))
            }
            Node::In(operand, _) | Node::Neighbour { of: operand, .. } => {
                let (operand, function) = (self.gate(operand)?, self.gates.function(node));
                self.gates.apply(function, operand, None)
            }
        })
    }

    /// It fails just if some value passes the first tests, some passes the second, and two pass one or the other.
    fn exclusion(&mut self, Exclusion { binders, tests }: &Exclusion) -> Result<Gate, Stop> {
        let mut failing = [Operands::new(), Operands::new()];
        for ((&binder, tests), failing) in binders.iter().zip(tests).zip(&mut failing) {
            self.for_each(&[binder], &mut |this| {
                let parts = tests.iter().map(|&(test, is_true)| Ok(this.gate(test)?.negated_if(!is_true)));
                let parts = parts.collect::<Result<Operands, Stop>>()?;
                failing.push(!this.gates.and(&parts));
                Ok(true)
            })?;
        }
        let gates = &mut *self.gates;
        let either: Operands =
            failing[0].iter().zip(&failing[1]).map(|(&one, &other)| !gates.and(&[one, other])).collect();
        let ([first, second], count) = (failing.map(|failing| !gates.and(&failing)), gates.count(0, &either));
        let is_one = gates.has_value(count, Value::Number(1));
        Ok(!gates.and(&[first, second, !is_one]))
    }

    /// One look-up for a long chain that compares one term with numbers, if the term starts such a chain.
    fn look_up(&mut self, term: Term) -> Result<Option<Gate>, Stop> {
        let Some(Table { subject, rows, rest }) = self.terms.long_table(term) else { return Ok(None) };
        let (Some(&least), Some(&greatest)) = (rows.keys().next(), rows.keys().next_back()) else { return Ok(None) };
        if greatest.abs_diff(least) > 4 * rows.len() as u64 {
            return Ok(None);
        }
        let mut options = vec![self.gate(rest)?; greatest.abs_diff(least) as usize + 2];
        for (number, row) in rows.into_iter().rev() {
            options[number.abs_diff(least) as usize] = self.gate(row.then)?;
        }
        let index = self.gate(subject)?;
        Ok(Some(self.gates.select(index, &Domain::range(least, greatest), &options)))
    }

    /// Reads a variable at its last arguments. The earlier ones select the block at `offset`.
    fn read(&mut self, variable: Var, arguments: &[Term], offset: usize) -> Result<Gate, Stop> {
        let Some((&argument, rest)) = arguments.split_first() else {
            return Ok(self.slot(self.gates.layout.instance.slots(variable).start + offset));
        };
        let declared = self.terms.variable(variable);
        let domain = self.terms.binder_domain(declared.indices[declared.indices.len() - arguments.len()]);
        let outside = if declared.domain.is_boolean() { Value::Bool(false) } else { Value::MISSING };
        let count = domain.count(&self.gates.layout.instance.sizes);
        let value = match self.plain(argument) {
            Some(value) => value,
            None => {
                let index = self.gate(argument)?;
                let Some(value) = self.gates.known(index) else {
                    self.meter.spend(count as u64)?;
                    let options = (0..count).map(|at| self.read(variable, rest, offset * count + at));
                    let mut options = options.collect::<Result<Operands, Stop>>()?;
                    options.push(self.gates.constant(outside));
                    return Ok(self.gates.select(index, domain, &options));
                };
                value
            }
        };
        match domain.position(value, &self.gates.layout.instance.sizes) {
            Some(at) => self.read(variable, rest, offset * count + at),
            None => Ok(self.gates.constant(outside)),
        }
    }
}
