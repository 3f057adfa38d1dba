//! Solves the initial condition.
//!
//! The search gives one slot a value, simplifies the condition, and assigns all that is then implied.
//! Gates are stored once each, so a condition that proved unsatisfiable is recognised when it comes
//! again. That keeps independent parts and counts from being searched over and over. A long
//! condition is first cut into groups that share no slot, so that a decision need not go over all of it.

use std::sync::Arc;

use fastrand::Rng;
use hyperreg_budget::{Budget, Stop};
use hyperreg_model::rules::{RuleSystem, State, Value, Var};
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::gates::{Gate, Gates, Op, Operands};
use super::ground::Grounder;
use super::layout::Layout;
use super::meter::Meter;
use crate::tuning;

/// A random initial state that has the given values in some slots. No rule is compiled, so large sizes are cheap.
pub fn initial_with(
    system: &RuleSystem,
    sizes: &[usize],
    given: &[(usize, Value)],
    rng: &mut Rng,
    budget: &Budget,
) -> Result<Option<State>, Stop> {
    let layout = Arc::new(Layout::new(&system.terms, sizes, |_| false, |_| Vec::new(), budget)?);
    let mut initial = Initial::new(system, layout.clone(), budget)?;
    let mut parts = vec![initial.condition];
    for &(slot, value) in given {
        parts.push(layout.code_of(slot, value).map_or(Gate::FALSE, |code| initial.gates.is(slot, code)));
    }
    initial.condition = initial.gates.and(&parts);
    Ok(initial.random(rng, budget)?.map(|state| layout.decode(&state)))
}

/// The initial condition of an instance. It reads no lazy slot, so those are unset in its solutions.
#[derive(Debug)]
pub(super) struct Initial {
    gates: Gates,
    condition: Gate,
    /// By slot: its place among the slots of its variable, and their number.
    places: Vec<(u32, u32)>,
}

impl Initial {
    pub fn new(system: &RuleSystem, layout: Arc<Layout>, budget: &Budget) -> Result<Initial, Stop> {
        let lengths = system.terms.state_variables().map(|variable: Var| layout.instance.slots(variable).len() as u32);
        let places = lengths.flat_map(|length| (0..length).map(move |at| (at, length))).collect();
        let mut gates = Gates::new(layout);
        let condition = Grounder::new(&mut gates, &system.terms, budget).gate(system.initial)?;
        Ok(Initial { gates, condition, places })
    }

    /// Visits each solution once, while `visit` returns true. Returns whether it always did.
    pub fn for_each(&self, budget: &Budget, mut visit: impl FnMut(&[u64]) -> bool) -> Result<bool, Stop> {
        let (fields, mut meter) = (&self.gates.layout.fields, Meter::new(budget));
        Solver::new(self, None, budget).solve(self.condition, &mut |state, free| loop {
            meter.spend(4)?;
            if !visit(state) {
                return Ok(false);
            }
            let Some(raised) = free.iter().position(|&slot| fields[slot].get(state) + 1 < fields[slot].count) else {
                return Ok(true);
            };
            fields[free[raised]].set(state, fields[free[raised]].get(state) + 1);
            free[..raised].iter().for_each(|&slot| fields[slot].set(state, 0));
        })
    }

    pub fn random(&self, rng: &mut Rng, budget: &Budget) -> Result<Option<Vec<u64>>, Stop> {
        let (fields, mut found) = (&self.gates.layout.fields, None);
        Solver::new(self, Some(rng.fork()), budget).solve(self.condition, &mut |state, free| {
            free.iter().for_each(|&slot| fields[slot].set(state, rng.u64(..fields[slot].count)));
            found = Some(state.to_vec());
            Ok(false)
        })?;
        Ok(found)
    }
}

/// A slot whose codes are being tried in a condition.
struct Decision {
    condition: Gate,
    /// How many groups come after the condition.
    later: usize,
    slot: usize,
    first: u64,
    tried: u64,
    /// The length of the trail, and the number of solutions, when it was made.
    assigned: usize,
    solutions: u64,
}

/// Gets a state and the slots that may have any value in it, and says whether to go on.
type Visit<'a> = dyn FnMut(&mut [u64], &[usize]) -> Result<bool, Stop> + 'a;
/// Slots with the sets of codes that they can have, sorted. For a slot that is not narrow, the one code.
type Bounds = Vec<(usize, u64)>;

struct Solver<'a> {
    places: &'a [(u32, u32)],
    gates: Gates,
    /// By slot.
    codes: Vec<Option<u64>>,
    trail: Vec<usize>,
    rng: Option<Rng>,
    meter: Meter<'a>,
}

impl<'a> Solver<'a> {
    fn new(initial: &'a Initial, rng: Option<Rng>, budget: &'a Budget) -> Solver<'a> {
        let (gates, codes) = (initial.gates.clone(), vec![None; initial.places.len()]);
        Solver { places: &initial.places, gates, codes, trail: Vec::new(), rng, meter: Meter::new(budget) }
    }

    fn solve(&mut self, mut condition: Gate, visit: &mut Visit<'_>) -> Result<bool, Stop> {
        let (layout, turn) = (self.gates.layout.clone(), self.rng.as_mut().map_or(0, |rng| rng.u32(..1 << 30)));
        let (mut decisions, mut unsatisfiable, mut solutions) = (Vec::new(), FxHashSet::default(), 0);
        condition = self.propagate(condition)?;
        let groups = self.groups(condition)?;
        let mut later = groups.len();
        condition = Gate::TRUE;
        loop {
            condition = self.propagate(condition)?;
            if condition == Gate::TRUE && later > 0 {
                later -= 1;
                condition = groups[later];
                continue;
            } else if condition == Gate::TRUE {
                solutions += 1;
                let (mut state, mut free) = (layout.blank[..layout.words].to_vec(), Vec::new());
                for (slot, (code, field)) in self.codes.iter().zip(&layout.fields).enumerate() {
                    match *code {
                        Some(code) => field.set(&mut state, code),
                        None if field.is_lazy => {}
                        None => free.push(slot),
                    }
                }
                if !visit(&mut state, &free)? {
                    return Ok(false);
                }
            } else if condition != Gate::FALSE && !unsatisfiable.contains(&condition) {
                // Single variables first, then process by process from a random one, so that what is left stays simple.
                let rank = |&slot: &usize| (self.places[slot].1, (self.places[slot].0 + turn) % self.places[slot].1);
                let slot = self.gates.support([condition]).into_iter().min_by_key(rank).unwrap_or_default();
                let first = self.rng.as_mut().map_or(0, |rng| rng.u64(..layout.fields[slot].count));
                decisions.push(Decision {
                    condition,
                    later,
                    slot,
                    first,
                    tried: 0,
                    assigned: self.trail.len(),
                    solutions,
                });
            }
            condition = loop {
                let Some(decision) = decisions.last_mut() else { return Ok(true) };
                self.trail.drain(decision.assigned..).for_each(|slot| self.codes[slot] = None);
                let count = layout.fields[decision.slot].count;
                if decision.tried < count {
                    self.assign(decision.slot, (decision.first + decision.tried) % count);
                    (decision.tried, later) = (decision.tried + 1, decision.later);
                    break self.simplify(decision.condition, &mut FxHashMap::default())?;
                }
                if decision.solutions == solutions {
                    unsatisfiable.insert(decision.condition);
                }
                decisions.pop();
            };
        }
    }

    /// Conditions without a common slot, whose conjunction is this one.
    fn groups(&mut self, condition: Gate) -> Result<Vec<Gate>, Stop> {
        let conjuncts = self.gates.conjuncts(condition);
        if conjuncts.len() < tuning::CONJUNCTS_IN_GROUPS.0 {
            return Ok(vec![condition]);
        }
        let (mut classes, mut readers) = (UnionFind::new(conjuncts.len()), FxHashMap::default());
        for (at, &conjunct) in conjuncts.iter().enumerate() {
            for slot in self.gates.support([conjunct]) {
                self.meter.spend(2)?;
                classes.union(at, *readers.entry(slot).or_insert(at));
            }
        }
        // Each class keeps the place of its first conjunct.
        let mut firsts = FxHashMap::default();
        let mut led: Vec<_> = conjuncts
            .iter()
            .enumerate()
            .map(|(at, &it)| (*firsts.entry(classes.find_mut(at)).or_insert(at), it))
            .collect();
        led.sort_by_key(|it| it.0);
        let (mut groups, mut group) = (Vec::new(), Vec::new());
        for same in led.chunk_by(|left, right| left.0 == right.0) {
            group.extend(same.iter().map(|it| it.1));
            if group.len() >= tuning::CONJUNCTS_IN_GROUPS.1 {
                groups.push(self.gates.and(&std::mem::take(&mut group)));
            }
        }
        groups.push(self.gates.and(&group));
        Ok(groups)
    }

    fn assign(&mut self, slot: usize, code: u64) {
        self.codes[slot] = Some(code);
        self.trail.push(slot);
    }

    /// Assigns the slots that plainly have one code left, and returns what remains of the condition.
    fn propagate(&mut self, mut condition: Gate) -> Result<Gate, Stop> {
        loop {
            let assigned = self.trail.len();
            for (slot, codes) in self.bounds(condition, &mut FxHashMap::default())? {
                if !self.gates.layout.fields[slot].is_narrow() {
                    self.assign(slot, codes);
                } else if codes.is_power_of_two() {
                    self.assign(slot, codes.trailing_zeros().into());
                }
            }
            if self.trail.len() == assigned {
                return Ok(condition);
            }
            condition = self.simplify(condition, &mut FxHashMap::default())?;
        }
    }

    /// Bounds that hold wherever the gate does.
    fn bounds(&mut self, gate: Gate, known: &mut FxHashMap<Gate, Bounds>) -> Result<Bounds, Stop> {
        let operands: Operands = match *self.gates.op(gate) {
            Op::And(ref operands) => operands[..].into(),
            Op::Is { slot, code } if !gate.is_negated() => return Ok(vec![(slot as usize, code)]),
            _ => return Ok(self.gates.as_among(gate).into_iter().collect()),
        };
        if let Some(bounds) = known.get(&gate) {
            return Ok(bounds.clone());
        }
        let (layout, mut bounds) = (self.gates.layout.clone(), Bounds::new());
        for (at, &operand) in operands.iter().enumerate() {
            let own = self.bounds(operand.negated_if(gate.is_negated()), known)?;
            self.meter.spend(2 + own.len() as u64)?;
            if at == 0 || !gate.is_negated() {
                bounds.extend(own);
            } else {
                bounds.retain_mut(|(slot, codes)| match own.binary_search_by_key(slot, |bound| bound.0) {
                    Ok(found) if layout.fields[*slot].is_narrow() => {
                        *codes |= own[found].1;
                        true
                    }
                    found => found.is_ok_and(|found| own[found].1 == *codes),
                });
            }
            if gate.is_negated() && bounds.is_empty() {
                break;
            }
        }
        bounds.sort_unstable();
        bounds.dedup_by(|later, kept| {
            if later.0 == kept.0 && layout.fields[kept.0].is_narrow() {
                kept.1 &= later.1;
            }
            later.0 == kept.0
        });
        known.insert(gate, bounds.clone());
        Ok(bounds)
    }

    /// The gate with the assigned slots replaced by their values.
    fn simplify(&mut self, gate: Gate, known: &mut FxHashMap<usize, Gate>) -> Result<Gate, Stop> {
        self.meter.spend(2)?;
        let op = self.gates.op(gate);
        let simple = match (op, op.slot().and_then(|slot| self.codes[slot])) {
            (&Op::Slot(slot), Some(own)) => self.gates.constant(self.gates.layout.value_of(slot as usize, own)),
            (&Op::Among { codes, .. }, Some(own)) => Gate::truth(codes >> own & 1 == 1),
            (&Op::Is { code, .. }, Some(own)) => Gate::truth(code == own),
            (Op::Constant(_) | Op::Slot(_) | Op::Among { .. } | Op::Is { .. }, _) => return Ok(gate),
            _ if known.contains_key(&gate.index()) => known[&gate.index()],
            _ => {
                let (is_and, mut operands) = (matches!(op, Op::And(_)), op.operands().collect::<Operands>());
                for at in 0..operands.len() {
                    operands[at] = self.simplify(operands[at], known)?;
                    if is_and && operands[at] == Gate::FALSE {
                        operands = Operands::from_slice(&[Gate::FALSE]);
                        break;
                    }
                }
                let simple = self.gates.with_operands(gate, &operands);
                known.insert(gate.index(), simple);
                simple
            }
        };
        Ok(simple.negated_if(gate.is_negated()))
    }
}
