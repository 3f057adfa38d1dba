//! Inclusion as SAT: the solver proposes lassos of growing length, and each is checked completely.
//!
//! A run that accepts a proposal rules out every other word that it accepts in the same way.

use hyperreg_model::error::{Outcome, ensured};
use hyperreg_solvers::{Backend, Builder, Lit};

use super::{Lasso, Supply, Symbolic};
use crate::{Bdd, Bdds, Diagram, Roots, Var, tuning};

/// The runs of a closed automaton up to some length.
struct Unrolling<'a> {
    builder: Builder,
    automaton: &'a Symbolic,
    state: Vec<Var>,
    /// A literal for each state variable, at each step.
    frames: Vec<Vec<Lit>>,
    /// The state at which the loop starts.
    knot: Vec<Lit>,
    loop_starts: Vec<Lit>,
    /// Whether the loop has started, and whether each guard of `fair` has held since.
    looping: Lit,
    met: Vec<Lit>,
    required: Diagram,
    /// The conditions of justice, and then each request with its response.
    fair: Diagram,
}

/// It keeps no function but those of its automaton.
impl Roots for Unrolling<'_> {
    fn roots(&mut self, _: &mut dyn FnMut(&mut Bdd)) {}
}

impl<'a> Unrolling<'a> {
    fn new(g: &Bdds, automaton: &'a Symbolic, backend: &Backend) -> Unrolling<'a> {
        let (mut builder, state) = (Builder::new(backend.open(g.budget().interrupt())), automaton.state());
        let first: Vec<Lit> = state.iter().map(|_| builder.fresh()).collect();
        let pairs = automaton.compassion.iter().flat_map(|pair| [pair.request, pair.response]);
        let fair: Vec<Bdd> = automaton.fair.iter().copied().chain(pairs).collect();
        let mut unrolling = Unrolling {
            builder,
            automaton,
            state,
            frames: vec![first],
            knot: Vec::new(),
            loop_starts: Vec::new(),
            looping: Builder::FALSE,
            met: vec![Builder::FALSE; fair.len()],
            required: g.export(automaton.always.iter().chain(&automaton.steps).copied()),
            fair: g.export(fair),
        };
        unrolling.knot = unrolling.frame();
        for lit in unrolling.encode(&g.export(automaton.initial.iter().copied()), 0) {
            unrolling.builder.clause([lit]);
        }
        unrolling
    }

    fn frame(&mut self) -> Vec<Lit> {
        let mut frame = self.frames[0].clone();
        for index in self.automaton.vars.iter().filter_map(|var| self.state.binary_search(var).ok()) {
            frame[index] = self.builder.fresh();
        }
        frame
    }

    fn encode(&mut self, diagram: &Diagram, step: usize) -> Vec<Lit> {
        encode(&mut self.builder, diagram, &self.state, &self.frames[step..])
    }

    /// A literal that makes the state at this step the knot.
    fn ties(&mut self, step: usize) -> Lit {
        let tied = self.builder.fresh();
        for (&own, &knot) in self.frames[step].iter().zip(&self.knot).filter(|(own, knot)| own != knot) {
            self.builder.clause([!tied, !own, knot]);
            self.builder.clause([!tied, own, !knot]);
        }
        tied
    }

    /// Adds a step. Returns a literal that makes it the last of an accepting lasso.
    fn lengthen(&mut self) -> Lit {
        let (step, frame) = (self.loop_starts.len(), self.frame());
        self.frames.push(frame);
        for lit in encode(&mut self.builder, &self.required, &self.state, &self.frames[step..]) {
            self.builder.clause([lit]);
        }
        let (starts, ends) = (self.ties(step), self.ties(step + 1));
        self.builder.clause([!starts, !self.looping]);
        self.looping = self.builder.or([self.looping, starts]);
        self.loop_starts.push(starts);
        self.builder.clause([!ends, self.looping]);
        let fair = encode(&mut self.builder, &self.fair, &self.state, &self.frames[step..]);
        for (met, holds) in self.met.iter_mut().zip(fair) {
            let now = self.builder.and([self.looping, holds]);
            *met = self.builder.or([*met, now]);
        }
        let (justice, compassion) = self.met.split_at(self.automaton.fair.len());
        justice.iter().for_each(|&met| self.builder.clause([!ends, met]));
        compassion.chunks(2).for_each(|pair| self.builder.clause([!ends, !pair[0], pair[1]]));
        ends
    }

    fn propose(&mut self, ends: Lit) -> Outcome<Option<Lasso>> {
        let Some(model) = self.builder.solve(&[ends])? else { return Ok(None) };
        let frames = self.frames[..self.loop_starts.len()].iter();
        let steps = frames.map(|frame| frame.iter().map(|&lit| model.value(lit)).collect()).collect();
        let loop_start = ensured(self.loop_starts.iter().position(|&lit| model.value(lit)), "start of a loop")?;
        Ok(Some(Lasso { vars: self.state.clone(), steps, loop_start }))
    }
}

fn encode(builder: &mut Builder, diagram: &Diagram, state: &[Var], frames: &[Vec<Lit>]) -> Vec<Lit> {
    let literal = |var: Var| state.binary_search(&(var & !1)).map(|index| frames[var as usize & 1][index]);
    diagram.encode(builder, |_, var| literal(var).unwrap_or(Builder::FALSE))
}

/// For each position of the word, the letters with which the run would still be an accepting one,
/// given the right inputs.
fn conditions(g: &Bdds, automaton: &Symbolic, word: &Lasso, run: &Lasso) -> Vec<Bdd> {
    let inputs = automaton.inputs(g);
    let moving: Vec<Var> = automaton.vars.iter().copied().filter(|var| inputs.binary_search(var).is_err()).collect();
    let holds = |guard: Bdd, time: usize| g.holds(guard, |var| run.value(time, var) || word.value(time, var));
    let visit = |guard: Bdd| (run.loop_start..run.steps.len()).find(|&time| holds(guard, time));
    // What makes the run fair: guards, each with the steps at which it must go on holding.
    let justice = automaton.fair.iter().map(|&fair| (fair, visit(fair).map_or(0..run.steps.len(), |at| at..at + 1)));
    let compassion = automaton.compassion.iter().map(|pair| match visit(pair.response) {
        Some(at) => (pair.response, at..at + 1),
        None => (!pair.request, run.loop_start..run.steps.len()),
    });
    let visits: Vec<_> = justice.chain(compassion).collect();
    let (mut conditions, inputs) = (vec![Bdd::TRUE; word.steps.len()], g.vars(inputs.iter().copied()));
    for time in 0..run.steps.len() {
        let now = moving.iter().chain(&automaton.frozen).map(|&var| (var, run.value(time, var)));
        let states = g.cube(now.chain(moving.iter().map(|&var| (var + 1, run.value(time + 1, var)))));
        let required = (automaton.always.iter().chain(&automaton.steps))
            .chain(automaton.initial.iter().filter(|_| time == 0))
            .chain(visits.iter().filter(|visit| visit.1.contains(&time)).map(|visit| &visit.0));
        let letters = g.exists(inputs, g.all(required.map(|&guard| g.cofactor(guard, states))));
        let condition = &mut conditions[word.position(time)];
        *condition = g.and(*condition, letters);
    }
    conditions
}

/// A run of the closed automaton `left` that none of `right` accepts, or `Some(None)` if the solver shows that
/// there is none. `None` if it gives up.
pub fn search_lassos(
    g: &Bdds,
    left: &Symbolic,
    right: &[Symbolic],
    supply: &(impl Supply + Clone),
    backend: &Backend,
) -> Outcome<Option<Option<Lasso>>> {
    let timeless: Vec<bool> = right.iter().map(|automaton| automaton.parameters(g, left).is_some()).collect();
    g.repeat(&mut Unrolling::new(g, left, backend), |unrolling| {
        if unrolling.loop_starts.len() == tuning::LONGEST_UNROLLING {
            return Ok(Some(None));
        }
        let ends = unrolling.lengthen();
        let (steps, size) = (unrolling.loop_starts.len(), unrolling.required.size() as u64);
        // In a long unrolling, most of the solver's time goes into the earlier steps.
        g.budget().spend((4 + steps.saturating_sub(tuning::SHORT_UNROLLING) as u64) * size + 100)?;
        // So it is asked ever more seldom. That misses no lasso: each is also a longer one whose loop starts later.
        if steps > tuning::SHORT_UNROLLING && !steps.is_power_of_two() {
            return Ok(None);
        }
        let found = g.repeat(&mut (&mut *unrolling, 0usize), |(unrolling, proposals)| -> Outcome<_> {
            let word = if *proposals < tuning::PROPOSALS_PER_LENGTH { unrolling.propose(ends)? } else { None };
            let Some(word) = word else { return Ok(Some(None)) };
            let mut runs = right.iter().enumerate().filter_map(|(index, automaton)| {
                word.run_of(g, automaton, &mut supply.clone()).transpose().map(|run| run.map(|run| (index, run)))
            });
            let Some((index, run)) = runs.next().transpose()? else { return Ok(Some(Some(word))) };
            let mut conditions = conditions(g, &right[index], &word, &run);
            let mut clause = Vec::new();
            if timeless[index] {
                conditions = vec![g.all(conditions)];
            } else {
                clause.extend([!ends, !unrolling.loop_starts[word.loop_start]]);
                *proposals += 1;
            }
            for (step, condition) in conditions.into_iter().enumerate() {
                clause.push(!unrolling.encode(&g.export([condition]), step)[0]);
            }
            unrolling.builder.clause(clause);
            Ok(None)
        })?;
        Ok((found.is_some() || unrolling.builder.solve(&[])?.is_none()).then_some(Some(found)))
    })
}
