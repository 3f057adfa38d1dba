//! The instance of a parameterized system, and of a formula about it, at one size.

use hyperreg_automata::ltl::{Ltl, LtlId};
use hyperreg_automata::mso::Mso;
use hyperreg_automata::omega::{Lasso, Symbolic};
use hyperreg_automata::system::{Configuration, System};
use hyperreg_automata::{Bdd, Bdds, Nfa, Positions, StoredNfa, Var};
use hyperreg_model::error::Outcome;
use hyperreg_model::logic::evaluate::{Bindings, atom_holds, values_of};
use hyperreg_model::logic::{Atom, Formula, Quantifier};
use rustc_hash::FxHashMap;

use super::TraceSystem;
use crate::finite::layout::Layout;
use crate::tuning;

/// Each process has a run of slots, one for each bit of its letter.
pub(in crate::finite) struct Processes<'a> {
    g: &'a Bdds,
    pub layout: Layout,
    size: usize,
    width: usize,
    /// By the address of the subformula. They read the first process's variables, and marks.
    automata: FxHashMap<*const Formula, Nfa>,
}

impl<'a> Processes<'a> {
    pub fn new(g: &'a Bdds, system: &System, size: usize, traces: usize) -> Processes<'a> {
        let width = system.width();
        Processes { g, layout: Layout::new(size * width, traces), size, width, automata: FxHashMap::default() }
    }

    pub fn var(&self, trace: usize, process: usize, bit: usize) -> Var {
        self.layout.var(process * self.width + bit, trace)
    }

    /// Guards read the variables of the first process, and are moved from there.
    fn positions(&self) -> Positions {
        Positions { size: self.size, first: 0, stride: self.var(0, 1, 0) - self.var(0, 0, 0) }
    }

    fn load(&self, automaton: &StoredNfa) -> Nfa {
        automaton.load(self.g, |var| self.var(0, 0, var as usize / 2) + (var & 1))
    }

    /// The machine of each trace; `None` if no configuration of this size is initial.
    pub fn machines(&self, system: &System, traces: usize) -> Option<Vec<TraceSystem>> {
        let (g, unroll) = (self.g, |nfa: &Nfa| self.positions().unroll(self.g, nfa));
        let initial = Some(unroll(&self.load(&system.initial))).filter(|initial| !initial.is_false())?;
        let step = self.load(&system.step);
        let letters = g.any(step.guards());
        let keeps = |&bit: &usize| g.entails(letters, g.equal([(self.var(0, 0, bit), self.var(0, 0, bit) + 1)]));
        let (frozen, moving): (Vec<usize>, Vec<usize>) = (0..self.width).partition(keeps);
        let step = step.project(g, g.vars(frozen.iter().map(|&bit| self.var(0, 0, bit) + 1)));
        let vars =
            |bits: &[usize]| self.positions().spread(&Vec::from_iter(bits.iter().map(|&bit| self.var(0, 0, bit))));
        let constraints = Symbolic {
            vars: vars(&moving),
            frozen: vars(&frozen),
            steps: vec![unroll(&step)],
            ..Symbolic::starting(initial)
        };
        let machine = TraceSystem { assignments: Vec::new(), constraints, inputs: Vec::new() };
        Some((0..traces).map(|trace| machine.shift(g, 2 * trace as Var)).collect())
    }

    pub fn configurations(&self, lasso: &Lasso, trace: usize) -> Vec<Configuration> {
        let letter =
            |step, process| (0..self.width).map(|bit| lasso.value(step, self.var(trace, process, bit))).collect();
        (0..lasso.steps.len()).map(|step| (0..self.size).map(|process| letter(step, process)).collect()).collect()
    }

    /// The variables and their values in a configuration.
    pub fn literals(&self, configuration: &Configuration, trace: usize) -> Vec<(Var, bool)> {
        let bits = configuration.iter().flatten().enumerate();
        bits.map(|(slot, &value)| (self.layout.var(slot, trace), value)).collect()
    }

    fn expanded_size(&self, formula: &Formula) -> usize {
        let operands =
            formula.operands().into_iter().fold(1usize, |sum, part| sum.saturating_add(self.expanded_size(part)));
        match formula {
            Formula::Quantified(_, index, _) if index.is_set => operands.saturating_mul(1 << self.size.min(30)),
            Formula::Quantified(..) => operands.saturating_mul(self.size),
            _ => operands,
        }
    }

    fn through_automaton(&mut self, formula: &Formula, bindings: &Bindings) -> Outcome<Bdd> {
        let (g, key) = (self.g, std::ptr::from_ref(formula));
        if !self.automata.contains_key(&key) {
            let mso = Mso { g, bit: &|trace, bit| g.var(self.var(trace, 0, bit)), mark: &|index| 2 * index.id as Var };
            self.automata.insert(key, mso.automaton(formula)?);
        }
        let free = formula.free_indices();
        let bound: Vec<_> = free.iter().filter_map(|index| bindings.iter().rfind(|bound| bound.0 == *index)).collect();
        Ok(self.automata[&key].unroll(g, self.size, |process, guard| {
            let marks = g.cube(bound.iter().map(|(index, members)| (2 * index.id as Var, members[process])));
            self.positions().place(g, process, g.cofactor(guard, marks))
        }))
    }

    /// The formula with its index quantifiers expanded.
    pub fn formula(&mut self, ltl: &mut Ltl, formula: &Formula, bindings: &mut Bindings) -> Outcome<LtlId> {
        let g = self.g;
        ltl.translate(g, formula, &mut |ltl, part| {
            g.check()?;
            let guard = match part {
                Formula::Atom(Atom::Bit { trace, bit, at }) => {
                    let members = bindings.iter().rfind(|bound| bound.0 == *at).map_or(&[][..], |bound| &bound.1);
                    g.var(self.var(*trace, members.iter().position(|&member| member).unwrap_or(0), *bit))
                }
                Formula::Atom(atom) => Bdd::constant(atom_holds(atom, bindings, |_, _, _| false)),
                Formula::Quantified(..)
                    if self.expanded_size(part) > tuning::MOST_EXPANDED_ATOMS && !part.has_temporal() =>
                {
                    self.through_automaton(part, bindings)?
                }
                Formula::Quantified(quantifier, index, body) => {
                    let mut cases = Vec::new();
                    for value in values_of(*index, self.size) {
                        bindings.push((*index, value));
                        cases.push(self.formula(ltl, body, bindings)?);
                        bindings.pop();
                    }
                    return Ok(Some(ltl.junction(g, *quantifier == Quantifier::Forall, cases)));
                }
                _ => return Ok(None),
            };
            Ok(Some(ltl.guard(guard)))
        })
    }
}
