//! Counts that no step changes, and what regular languages can know of them.
//!
//! Each letter of the system has a weight, and every step keeps the sum of the weights. A
//! configuration whose sum is zero has a positive letter exactly if it has a negative one. That is
//! a regular fact about every state of a play, although "the sum is zero" is not.

use hyperreg_automata::system::System;
use hyperreg_automata::{Bdd, Bdds, Nfa, Var};
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::logic::Formula;

use super::language::Language;
use super::rules::Rules;
use super::tracks::{HERE, NEXT, NOW, Player, same, somewhere, uniform};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Balance {
    /// Distinct letters of the system, and their weights. Any other letter weighs nothing.
    pub weights: Vec<(Vec<bool>, i32)>,
    /// Two of the refuter's traces, whose sums are compared. `None` says that every initial
    /// configuration has the sum zero.
    pub between: Option<(usize, usize)>,
}

impl Balance {
    /// Each weight, and the guard of its letters over the system's current or next variables.
    pub fn classes(&self, g: &Bdds, next: bool) -> Vec<(i64, Bdd)> {
        let mut classes = std::collections::BTreeMap::from([(0, Bdd::TRUE)]);
        for (letter, weight) in self.weights.iter().filter(|(_, weight)| *weight != 0) {
            let cube = g.cube(letter.iter().enumerate().map(|(bit, &value)| (2 * bit as Var + Var::from(next), value)));
            classes.values_mut().for_each(|guard| *guard = g.and(*guard, !cube));
            let class = classes.entry(i64::from(*weight)).or_insert(Bdd::FALSE);
            *class = g.or(*class, cube);
        }
        classes.into_iter().collect()
    }

    /// Each change of a process's weight in a step, and the guard of its pairs of letters.
    pub fn changes(&self, g: &Bdds) -> Vec<(i64, Bdd)> {
        let (now, next) = (self.classes(g, false), self.classes(g, true));
        now.iter()
            .flat_map(|&(before, from)| next.iter().map(move |&(after, to)| (after - before, g.and(from, to))))
            .collect()
    }

    /// Why the count is not conserved, or does not start at zero though it is said to.
    pub fn fault(&self, g: &Bdds, system: &System) -> Outcome<Option<String>> {
        let (now, changes) = (self.classes(g, false), self.changes(g));
        let fault = if !sums_to_zero(g, &system.step.load(g, |var| var).trim(), &changes) {
            Some("a step changes a count that is said to be conserved")
        } else if self.between.is_none() && !sums_to_zero(g, &system.initial.load(g, |var| var).trim(), &now) {
            Some("a count that is said to start at zero does not")
        } else {
            None
        };
        g.check()?;
        Ok(fault.map(str::to_owned))
    }

    /// The weight of the process `HERE` in each case, on these slots.
    fn cases(&self, slots: &[usize], moment: usize) -> Vec<(i64, Formula)> {
        let is = |letter: &[bool]| {
            Formula::all(slots.iter().zip(letter).map(|(&slot, &value)| Formula::bit(moment, slot, HERE).signed(value)))
        };
        let mut cases = std::collections::BTreeMap::<i64, Vec<Formula>>::new();
        self.weights
            .iter()
            .filter(|entry| entry.1 != 0)
            .for_each(|(letter, weight)| cases.entry((*weight).into()).or_default().push(is(letter)));
        let rest = !Formula::any(cases.values().flatten().cloned());
        cases.into_iter().map(|(weight, letters)| (weight, Formula::any(letters))).chain([(0, rest)]).collect()
    }

    /// Holds the refuter to what the count implies. Between two traces, a new constant track says
    /// whether their sums are equal.
    pub(super) fn restrict(&self, number: usize, rules: &mut Rules) -> Result<(), Error> {
        let distinct =
            self.weights.iter().enumerate().all(|(at, own)| self.weights[..at].iter().all(|other| other.0 != own.0));
        let fits = |trace: usize| {
            rules.universal.get(trace).is_some_and(|slots| self.weights.iter().all(|own| own.0.len() == slots.len()))
        };
        if !distinct || !self.between.map_or(fits(0), |(first, second)| fits(first) && fits(second)) {
            return Err(Error::input(
                "a conserved count needs distinct letters of the system, and traces of the refuter",
            ));
        }
        let signs = |cases: Vec<(i64, Formula)>| {
            [1, -1].map(|sign| {
                Formula::any(cases.iter().filter(|case| case.0.signum() == sign).map(|case| case.1.clone()))
                    .exists(HERE)
            })
        };
        let meaning = "the conserved count is equal on the two traces, the same at every process";
        let flag = self
            .between
            .map(|pair| (pair, rules.tracks.add(format!("balanced{number}"), meaning.into(), Player::Refuter)));
        let fact = |moment| match flag {
            None => Formula::all(
                rules.universal.iter().map(|slots| signs(self.cases(slots, moment))).map(|[more, less]| more.iff(less)),
            ),
            Some(((first, second), slot)) => {
                let (left, right) =
                    (self.cases(&rules.universal[first], moment), self.cases(&rules.universal[second], moment));
                let differences =
                    left.iter().flat_map(|a| right.iter().map(move |b| (a.0 - b.0, a.1.clone().and(b.1.clone()))));
                let ([more, less], equal) = (signs(differences.collect()), somewhere(slot, moment));
                Formula::all([
                    uniform(slot, moment),
                    equal.clone().implies(more.clone().iff(less.clone())),
                    equal.or(more).or(less),
                ])
            }
        };
        let (now, next) = (fact(NOW), fact(NEXT).and(same(flag.map(|flag| flag.1), NOW, NEXT)));
        for (language, fact) in
            [(&mut rules.domain, now.clone()), (&mut rules.refuter_start, now), (&mut rules.refuter_move, next)]
        {
            *language = std::mem::replace(language, Language::constant(true)).and(fact);
        }
        Ok(())
    }
}

/// Whether every word of a trimmed automaton has the sum zero. It has exactly if each state can be
/// given the sum of every path that reaches it.
fn sums_to_zero(g: &Bdds, nfa: &Nfa, weights: &[(i64, Bdd)]) -> bool {
    let mut sums: Vec<Option<i64>> = vec![None; nfa.len()];
    let mut pending: Vec<(usize, i64)> = nfa.initial.iter().map(|&state| (state, 0)).collect();
    while let Some((state, sum)) = pending.pop() {
        match sums[state].replace(sum) {
            Some(known) if known == sum => continue,
            None if !nfa.accepting[state] || sum == 0 => {}
            _ => return false,
        }
        for &(guard, target) in &nfa.edges[state] {
            pending.extend(
                weights.iter().filter(|weight| g.meets(guard, weight.1)).map(|weight| (target, sum + weight.0)),
            );
        }
    }
    true
}
