//! A circuit whose gates are written as expressions of NuSMV.

use hyperreg_budget::{Budget, Stop};
use hyperreg_circuit::{Cases, Circuit};
use hyperreg_model::rules::Value;
use rustc_hash::FxHashMap;

use super::{SMV, trace_name};

/// A longer expression becomes a definition.
const LONGEST_UNNAMED: usize = 60;

/// A gate, and whether it is negated.
pub(super) type Wire = (usize, bool);

pub(super) const TRUE: Wire = (0, false);
const FALSE: Wire = (0, true);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Gate {
    /// The slot has the value on the trace.
    Is(usize, usize, Value),
    And(Vec<Wire>),
}

/// A variable of the model.
pub(super) struct Slot {
    pub name: String,
    /// Each value with its spelling.
    pub values: std::rc::Rc<[(Value, String)]>,
    /// A choice is made in the step, so its value is that of the next state.
    pub is_choice: bool,
}

impl Slot {
    /// That the slot, written as `place`, has the value. `None` if that is outside its type.
    pub fn is(&self, place: &str, value: Value) -> Option<String> {
        let (_, spelling) = self.values.iter().find(|(own, _)| *own == value)?;
        Some(match spelling.as_str() {
            "TRUE" => place.to_owned(),
            "FALSE" => SMV.negate(place),
            _ => format!("({place} = {spelling})"),
        })
    }
}

pub(super) struct Gates {
    pub slots: Vec<Slot>,
    /// Each gate, with a bit for each trace that it reads.
    gates: Vec<(Gate, u64)>,
    numbers: FxHashMap<Gate, usize>,
    texts: FxHashMap<usize, String>,
    /// The name of each expression that has one.
    names: FxHashMap<String, String>,
    /// The lines of `DEFINE`.
    pub definitions: String,
    budget: Budget,
}

impl Gates {
    pub fn new(slots: Vec<Slot>, budget: &Budget) -> Gates {
        let (numbers, texts, names, definitions) = Default::default();
        Gates {
            slots,
            gates: vec![(Gate::And(Vec::new()), 0)],
            numbers,
            texts,
            names,
            definitions,
            budget: budget.clone(),
        }
    }

    fn add(&mut self, gate: Gate, traces: u64) -> Wire {
        let number = self.numbers.entry(gate).or_insert_with_key(|gate| {
            self.gates.push((gate.clone(), traces));
            self.gates.len() - 1
        });
        (*number, false)
    }

    fn define(&mut self, text: String) -> String {
        let name = format!("_g{}", self.names.len());
        let define = |text: &String| {
            self.definitions += &format!("  {name} := {text};\n");
            name
        };
        self.names.entry(text).or_insert_with_key(define).clone()
    }

    /// A conjunction of negations is written as a negated disjunction, which a negation then cancels.
    fn conjunction(
        &mut self,
        inputs: &[Wire],
        text: fn(&mut Self, Wire) -> Result<String, Stop>,
    ) -> Result<String, Stop> {
        let is_dual = !inputs.is_empty() && inputs.iter().all(|input| input.1);
        let parts = inputs.iter().map(|&(gate, is_negated)| text(self, (gate, is_negated != is_dual)));
        let joined = SMV.join(!is_dual, parts.collect::<Result<Vec<_>, _>>()?);
        self.budget.spend(joined.len() as u64)?;
        Ok(if is_dual { SMV.negate(&joined) } else { joined })
    }

    /// The wire as an expression of the model, whatever trace it reads.
    pub fn text(&mut self, (gate, is_negated): Wire) -> Result<String, Stop> {
        if !self.texts.contains_key(&gate) {
            let text = match self.gates[gate].0.clone() {
                Gate::Is(_, slot, value) => {
                    let slot = &self.slots[slot];
                    let place = if slot.is_choice { format!("next({})", slot.name) } else { slot.name.clone() };
                    slot.is(&place, value).unwrap_or_default()
                }
                Gate::And(inputs) => self.conjunction(&inputs, Gates::text)?,
            };
            let text = if text.len() > LONGEST_UNNAMED { self.define(text) } else { text };
            self.texts.insert(gate, text);
        }
        Ok(if is_negated { SMV.negate(&self.texts[&gate]) } else { self.texts[&gate].clone() })
    }

    /// The wire as a part of the formula. What reads one trace alone is defined in the model.
    pub fn formula(&mut self, (gate, is_negated): Wire) -> Result<String, Stop> {
        let text = match self.gates[gate].clone() {
            (Gate::Is(trace, slot, value), _) => {
                let slot = &self.slots[slot];
                slot.is(&format!("{}[{}]", slot.name, trace_name(trace)), value).unwrap_or_default()
            }
            (Gate::And(_), traces) if traces.is_power_of_two() => {
                let text = self.text((gate, false))?;
                let name = if text.starts_with("_g") { text } else { self.define(text) };
                format!("{name}[{}]", trace_name(traces.trailing_zeros() as usize))
            }
            (Gate::And(inputs), _) => self.conjunction(&inputs, Gates::formula)?,
        };
        Ok(if is_negated { SMV.negate(&text) } else { text })
    }
}

impl Circuit for Gates {
    type Bit = Wire;

    fn constant(&mut self, value: bool) -> Wire {
        (0, !value)
    }

    fn not(&mut self, &(gate, is_negated): &Wire) -> Wire {
        (gate, !is_negated)
    }

    fn and(&mut self, wires: &[Wire]) -> Wire {
        let mut inputs: Vec<Wire> = wires.iter().copied().filter(|&wire| wire != TRUE).collect();
        inputs.sort_unstable();
        inputs.dedup();
        match inputs[..] {
            [] => TRUE,
            [only] => only,
            _ if inputs[0] == FALSE || inputs.windows(2).any(|pair| pair[0].0 == pair[1].0) => FALSE,
            _ => {
                let traces = inputs.iter().fold(0, |traces, input| traces | self.gates[input.0].1);
                self.add(Gate::And(inputs), traces)
            }
        }
    }

    fn or(&mut self, wires: &[Wire]) -> Wire {
        let negated: Vec<Wire> = wires.iter().map(|wire| self.not(wire)).collect();
        let none = self.and(&negated);
        self.not(&none)
    }

    fn slot(&mut self, trace: usize, slot: usize) -> Cases<Wire> {
        let values = self.slots[slot].values.clone();
        let mut is = |value| self.add(Gate::Is(trace, slot, value), 1 << trace);
        match values[..] {
            [(only, _)] => Cases::from_iter([(only, TRUE)]),
            [(first, _), (second, _)] => {
                let wire = is(second);
                Cases::from_iter([(first, (wire.0, true)), (second, wire)])
            }
            _ => values.iter().map(|&(value, _)| (value, is(value))).collect(),
        }
    }
}
