//! The game as automata, and the three conditions on advice as inclusions.

use hyperreg_automata::inclusion::{Counterexample, Method};
use hyperreg_automata::{Bdds, Nfa, Var};
use hyperreg_model::error::Outcome;

use super::rules::Rules;
use super::tracks::{NEXT, NOW, Player, THIRD, Tracks};

#[derive(Clone, Debug)]
pub struct Game {
    pub tracks: Tracks,
    pub domain: Nfa,
    pub refuter_start: Nfa,
    pub prover_start: Nfa,
    /// Only from states of the domain.
    pub refuter_move: Nfa,
    pub prover_move: Nfa,
    pub accepting: Nfa,
    pub fair: Nfa,
}

/// The relation that holds from the second state to the first.
pub(crate) fn converse(g: &Bdds, relation: &Nfa) -> Nfa {
    relation.rename(g, |var| var ^ 1)
}

impl Game {
    pub fn new(g: &Bdds, rules: &Rules) -> Outcome<Game> {
        let domain = rules.domain.automaton(g)?;
        Ok(Game {
            tracks: rules.tracks.clone(),
            refuter_start: rules.refuter_start.automaton(g)?,
            prover_start: rules.prover_start.automaton(g)?,
            refuter_move: rules.refuter_move.automaton(g)?.intersect(g, &domain)?.reduce(g)?,
            prover_move: rules.prover_move.automaton(g)?,
            accepting: rules.accepting.automaton(g)?.minimize(g)?,
            fair: rules.fair.automaton(g)?.minimize(g)?,
            domain,
        })
    }

    /// The steps that are accepting, or else in the relation and, if fair, not in its converse.
    pub fn progress(&self, g: &Bdds, relation: &Nfa) -> Outcome<Nfa> {
        if relation.is_empty() {
            return Ok(self.accepting.clone());
        }
        let stalls = relation.intersect(g, &converse(g, relation))?.intersect(g, &self.fair)?;
        let descends = if stalls.is_empty() { relation.clone() } else { relation.difference(g, &stalls)? };
        Ok(self.accepting.union(&descends))
    }

    /// A start of the refuter that the prover cannot complete to a state of the invariant.
    pub fn missed_start(&self, g: &Bdds, method: &Method, invariant: &Nfa) -> Outcome<Option<Counterexample>> {
        let completed =
            self.prover_start.intersect(g, invariant)?.project(g, self.tracks.choice(g, Player::Prover, NOW));
        method.counterexample(g, &self.refuter_start, &completed)
    }

    /// The states and moves of the refuter that have an answer among the `allowed` steps and into `target`.
    pub fn answered(&self, g: &Bdds, allowed: &Nfa, target: &Nfa) -> Outcome<Nfa> {
        let answers = self.prover_move.intersect(g, &target.shift(g, NEXT as i32))?.intersect(g, allowed)?;
        Ok(answers.project(g, self.tracks.choice(g, Player::Prover, NEXT)))
    }

    /// A state of the invariant and a move of the refuter with no allowed answer in the invariant.
    pub fn missed_step(
        &self,
        g: &Bdds,
        method: &Method,
        invariant: &Nfa,
        allowed: &Nfa,
    ) -> Outcome<Option<Counterexample>> {
        method.counterexample(g, &self.refuter_move.intersect(g, invariant)?, &self.answered(g, allowed, invariant)?)
    }

    /// Three states of the invariant on which the relation is not transitive.
    pub fn missed_chain(
        &self,
        g: &Bdds,
        method: &Method,
        invariant: &Nfa,
        relation: &Nfa,
    ) -> Outcome<Option<Counterexample>> {
        let skipping =
            relation.rename(g, |var| if var as usize % 4 == NEXT { var + (THIRD - NEXT) as Var } else { var });
        let mut chains = relation.intersect(g, &relation.shift(g, NEXT as i32))?;
        // Most relations are transitive everywhere, which is cheaper to see.
        if method.counterexample(g, &chains, &skipping)?.is_none() {
            return Ok(None);
        }
        for moment in [NOW, NEXT, THIRD] {
            chains = chains.intersect(g, &invariant.shift(g, moment as i32))?;
        }
        method.counterexample(g, &chains, &skipping)
    }
}
