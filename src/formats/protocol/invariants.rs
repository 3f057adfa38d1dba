//! Declared invariants: they are used only if, together, they are inductive.

use super::Protocol;
use crate::automata::inclusion::Method;
use crate::automata::{Bdd, Nfa, Var};
use crate::error::Outcome;
use crate::model::Value;
use crate::proof::regular::{Condition, Rejection};

impl Protocol<'_> {
    /// For each caption, one side of the word's letters in the user's names.
    fn words(&self, word: &[Bdd], captions: &[&str]) -> Vec<(String, Vec<String>)> {
        let vocabulary = &self.text.vocabulary;
        let vars: Vec<Var> = (0..2 * vocabulary.width() as Var).collect();
        let letter = |guard: Bdd, side: usize| {
            let bits: Vec<bool> = self.g.pick(guard, &vars).into_iter().skip(side).step_by(2).collect();
            let values = vocabulary.variables.iter().filter_map(|variable| match variable.value(&bits)? {
                Value::Bool(set) => set.then(|| variable.name.clone()),
                value => Some(format!("{}={value}", variable.name)),
            });
            Some(values.collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty()).unwrap_or_else(|| "-".into())
        };
        let side =
            |(side, &caption): (usize, &&str)| (caption.into(), word.iter().map(|&at| letter(at, side)).collect());
        captions.iter().enumerate().map(side).collect()
    }

    /// The shortest start or step that leaves one of the invariants, whose intersection is `all`.
    fn refute(&self, invariants: &[Nfa], all: &Nfa) -> Outcome<Option<Rejection>> {
        let (g, names) = (self.g, || self.text.invariants.iter().map(|(name, _)| name));
        for (name, invariant) in names().zip(invariants) {
            if let Some(word) = Method::Antichain.counterexample(g, &self.initial, invariant)? {
                let message = format!("the invariant `{name}` is false in this initial configuration");
                let words = self.words(&word, &["initial"]);
                return Ok(Some(Rejection { condition: Condition::Start, message, words }));
            }
        }
        let afterwards: Vec<Nfa> = invariants.iter().map(|invariant| invariant.shift(g, 1)).collect();
        let mut escapes = Vec::new();
        for (rule, step) in self.rules.iter().zip(&self.steps) {
            let steps = all.intersect(g, step)?;
            for (name, invariant) in names().zip(&afterwards) {
                let word = Method::Antichain.counterexample(g, &steps, invariant)?;
                escapes.extend(word.map(|word| (word, name, &rule.rule.name)));
            }
        }
        Ok(escapes.into_iter().min_by_key(|escape| escape.0.len()).map(|(word, name, rule)| Rejection {
            condition: Condition::Step,
            message: format!("the rule `{rule}` breaks the invariant `{name}`, though all invariants hold before"),
            words: self.words(&word, &["before", "after"]),
        }))
    }

    pub(super) fn assume_invariants(&mut self) -> Outcome<()> {
        let (g, mut all, mut invariants) = (self.g, self.known.clone(), Vec::new());
        for (_, condition) in &self.text.invariants {
            let invariant = self.language(&self.text.condition(self.source, condition)?)?;
            all = all.intersect(g, &invariant)?.minimize(g)?;
            invariants.push(invariant);
        }
        if !invariants.is_empty() {
            self.rejection = self.refute(&invariants, &all)?;
            if self.rejection.is_none() {
                (self.system.invariant, self.known) = (Some(all.store(g)), all);
            }
        }
        Ok(())
    }
}
