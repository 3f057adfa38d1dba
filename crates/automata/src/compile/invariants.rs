//! Declared invariants: the automata assume them only if, together, they are inductive.

use hyperreg_model::error::{Outcome, ensured};
use hyperreg_model::rules::State;

use super::Encoding;
use super::letters::unfit_terms;
use crate::inclusion::Method;
use crate::{Bdd, Nfa, Var};

/// The shortest start or step that leaves a declared invariant.
#[derive(Clone, Debug)]
pub struct Escape {
    /// A place in [`hyperreg_model::rules::RuleSystem::invariants`].
    pub invariant: usize,
    /// `None` for a start.
    pub rule: Option<usize>,
    /// The start, or the states before and after the step.
    pub states: Vec<State>,
    pub size: usize,
}

impl Encoding<'_> {
    fn escape(&self, word: &[Bdd], invariant: usize, rule: Option<usize>) -> Outcome<Option<Escape>> {
        let vars: Vec<Var> = (0..2 * self.system.width() as Var).collect();
        let state = |side: usize| {
            let letters =
                word.iter().map(|&guard| self.g.pick(guard, &vars).into_iter().skip(side).step_by(2).collect());
            ensured(self.decode(&letters.collect()), "value of a code")
        };
        self.g.check()?;
        let states = (0..=usize::from(rule.is_some())).map(state).collect::<Outcome<_>>()?;
        Ok(Some(Escape { invariant, rule, states, size: word.len() }))
    }

    /// `all` is the intersection of the invariants.
    fn refute(&self, invariants: &[(usize, Nfa)], all: &Nfa, steps: &[Nfa]) -> Outcome<Option<Escape>> {
        let g = self.g;
        for (number, invariant) in invariants {
            if let Some(word) = Method::Antichain.counterexample(g, &self.initial, invariant)? {
                return self.escape(&word, *number, None);
            }
        }
        let afterwards: Vec<_> =
            invariants.iter().map(|(number, invariant)| (*number, invariant.shift(g, 1))).collect();
        let mut escapes = Vec::new();
        for (rule, step) in steps.iter().enumerate() {
            let steps = all.intersect(g, step)?;
            for (number, invariant) in &afterwards {
                escapes
                    .extend(Method::Antichain.counterexample(g, &steps, invariant)?.map(|word| (word, *number, rule)));
            }
        }
        let shortest = escapes.into_iter().min_by_key(|escape| escape.0.len());
        shortest.map_or(Ok(None), |(word, number, rule)| self.escape(&word, number, Some(rule)))
    }

    /// If automata cannot express one of the invariants, they use none, since the others may rest on it.
    pub(super) fn assume_invariants(&mut self, steps: &[Nfa]) -> Outcome<()> {
        let claimed = self.rules.invariants.iter().enumerate().filter(|(_, invariant)| invariant.is_claimed);
        let claimed: Vec<_> = claimed.map(|(number, invariant)| (number, invariant.check.holds)).collect();
        if claimed.is_empty() || unfit_terms(&self.rules.terms, claimed.iter().map(|&(_, holds)| holds)).is_some() {
            return Ok(());
        }
        let (g, mut all, mut invariants) = (self.g, self.known.clone(), Vec::new());
        for (number, holds) in claimed {
            let invariant = self.words(|_| holds)?;
            all = all.intersect(g, &invariant)?.minimize(g)?;
            invariants.push((number, invariant));
        }
        self.escape = self.refute(&invariants, &all, steps)?;
        if self.escape.is_none() {
            (self.system.invariant, self.known) = (Some(all.store(g)), all);
        }
        Ok(())
    }
}
