//! Images under a step relation that is kept as a conjunction, with early quantification.

use rustc_hash::FxHashMap;

use super::Symbolic;
use crate::tuning;
use crate::{Bdd, Bdds, Var, Vars};

/// Joins neighbours in a conjunction, so that an image takes fewer passes.
pub fn cluster(g: &Bdds, conjuncts: &[Bdd]) -> Vec<Bdd> {
    let mut clusters: Vec<(Bdd, usize)> = Vec::new();
    for &conjunct in conjuncts.iter().filter(|&&conjunct| conjunct != Bdd::TRUE) {
        let size = g.size(conjunct);
        if let Some(last) = clusters.last_mut().filter(|last| last.1 + size <= tuning::CLUSTER_NODES)
            && let Ok(Some(joined)) = g.within(8 * tuning::CLUSTER_NODES as u64, || Ok(g.and(last.0, conjunct)))
            && let size @ ..=tuning::CLUSTER_NODES = g.size(joined)
        {
            *last = (joined, size);
        } else {
            clusters.push((conjunct, size));
        }
    }
    clusters.into_iter().map(|(guard, _)| guard).collect()
}

/// Conjuncts, each with the variables that no later one reads.
struct Schedule(Vec<(Bdd, Vars)>);

impl Schedule {
    fn new(g: &Bdds, conjuncts: &[(Bdd, Vec<Var>)], quantified: impl Iterator<Item = Var>) -> Schedule {
        let mut readers: FxHashMap<Var, usize> = quantified.map(|var| (var, 0)).collect();
        for var in conjuncts.iter().flat_map(|conjunct| &conjunct.1) {
            readers.entry(*var).and_modify(|count| *count += 1);
        }
        let unread = g.vars(readers.iter().filter(|entry| *entry.1 == 0).map(|entry| *entry.0));
        let mut schedule = vec![(Bdd::TRUE, unread)];
        let mut pending: Vec<_> = conjuncts.iter().rev().collect();
        while !pending.is_empty() {
            // A conjunct is as urgent as it brings variables close to being quantified.
            let gain = |index: &usize| -> usize {
                pending[*index].1.iter().filter_map(|var| readers.get(var)).map(|count| 1024 / (count * count)).sum()
            };
            let choices = if pending.len() > tuning::MOST_SCHEDULED { pending.len() - 1 } else { 0 }..pending.len();
            let (guard, support) = pending.remove(choices.max_by_key(gain).unwrap_or(0));
            let last_reader = |var: &Var| {
                readers.get_mut(var).is_some_and(|count| {
                    *count -= 1;
                    *count == 0
                })
            };
            schedule.push((*guard, g.vars(support.iter().copied().filter(last_reader))));
        }
        Schedule(schedule)
    }

    fn apply(&self, g: &Bdds, set: Bdd) -> Bdd {
        self.0.iter().fold(set, |set, &(conjunct, done)| g.and_exists(done, set, conjunct))
    }
}

/// The conjunction with these variables quantified away, each as early as can be.
pub fn conjoin_and_hide(g: &Bdds, conjuncts: &[Bdd], vars: &[Var]) -> Bdd {
    let conjuncts: Vec<_> = conjuncts.iter().map(|&guard| (guard, g.support(guard))).collect();
    Schedule::new(g, &conjuncts, vars.iter().copied()).apply(g, Bdd::TRUE)
}

/// The steps of an automaton. Letters and frozen variables pass through every operation unchanged.
pub(super) struct Relation<'a> {
    g: &'a Bdds,
    forward: Schedule,
    backward: Schedule,
    moving: Vars,
    always: Vec<Bdd>,
}

impl<'a> Relation<'a> {
    pub fn new(g: &'a Bdds, automaton: &Symbolic) -> Relation<'a> {
        let steps = automaton.steps.iter().filter(|&&step| step != Bdd::TRUE);
        let conjuncts: Vec<_> = steps.map(|&step| (step, g.support(step))).collect();
        let vars = || automaton.vars.iter().copied();
        Relation {
            g,
            forward: Schedule::new(g, &conjuncts, vars()),
            backward: Schedule::new(g, &conjuncts, vars().map(|var| var + 1)),
            moving: g.vars(vars()),
            always: automaton.always.clone(),
        }
    }

    /// The part of the set that the automaton may be in.
    pub fn legal(&self, set: Bdd) -> Bdd {
        self.always.iter().fold(set, |set, &always| self.g.and(set, always))
    }

    /// Where one step leads, legal or not.
    pub fn image(&self, set: Bdd) -> Bdd {
        self.g.unprime(self.forward.apply(self.g, set))
    }

    pub fn prime(&self, set: Bdd) -> Bdd {
        self.g.prime(set, self.moving)
    }

    /// The states, legal or not, with a step whose next values satisfy the guard.
    pub fn enabling(&self, next: Bdd) -> Bdd {
        self.backward.apply(self.g, next)
    }

    pub fn preimage(&self, set: Bdd) -> Bdd {
        self.enabling(self.prime(set))
    }
}
