//! Automata on infinite words.

mod bisimulation;
mod bounded;
mod compassion;
mod complement;
mod determinize;
mod emptiness;
mod explicit;
mod inputs;
mod lasso;
mod relation;
mod simulation;
#[cfg(test)]
mod tests;

use super::{Bdd, Bdds, Nfa, Var, bits_for};
pub use bounded::search_lassos;
use compassion::Compassion;
pub use complement::{Complement, Savings};
pub use emptiness::Graph;
pub use lasso::Lasso;
pub use relation::{cluster, conjoin_and_hide};
pub use simulation::simulates;

/// A Büchi automaton with explicit states and acceptance on states.
#[derive(Clone, Debug, Default)]
pub struct Buchi(pub Nfa);

/// An automaton whose states are the values of variables, and whose runs must be just and compassionate
/// (a generalized Büchi and a Streett condition). Each list is a conjunction.
///
/// Every other variable that its guards read belongs to the current letter. An automaton without
/// such variables is *closed*.
#[derive(Clone, Debug)]
pub struct Symbolic {
    /// Even variables; the next value of each is the variable after it.
    pub vars: Vec<Var>,
    /// State variables that never change, and so have no next value.
    pub frozen: Vec<Var>,
    pub initial: Vec<Bdd>,
    pub always: Vec<Bdd>,
    pub steps: Vec<Bdd>,
    /// Justice: each holds infinitely often.
    pub fair: Vec<Bdd>,
    pub compassion: Vec<Compassion>,
    /// If known: a run that ends up in this guard for good is fair, and every accepted word has one.
    /// It is never known where there is compassion.
    pub settled: Option<Bdd>,
}

impl Symbolic {
    pub fn universal() -> Symbolic {
        let none = Vec::new;
        Symbolic {
            vars: Vec::new(),
            frozen: Vec::new(),
            initial: none(),
            always: none(),
            steps: none(),
            fair: none(),
            compassion: Vec::new(),
            settled: Some(Bdd::TRUE),
        }
    }

    /// The words whose first letter satisfies the guard.
    pub fn starting(guard: Bdd) -> Symbolic {
        Symbolic { initial: vec![guard], ..Symbolic::universal() }
    }

    /// The product. The state of either may be the letter of the other.
    pub fn and(mut self, g: &Bdds, other: &Symbolic) -> Symbolic {
        self.vars.extend(&other.vars);
        self.frozen.extend(&other.frozen);
        self.initial.extend(&other.initial);
        self.always.extend(&other.always);
        self.steps.extend(&other.steps);
        self.fair.extend(&other.fair);
        self.compassion.extend(&other.compassion);
        self.settled = self.settled.zip(other.settled).map(|(own, other)| g.and(own, other));
        self
    }

    pub fn map_guards(&self, mut map: impl FnMut(Bdd) -> Bdd) -> Symbolic {
        let mut mapped = self.clone();
        let Symbolic { initial, always, steps, fair, compassion, settled, vars: _, frozen: _ } = &mut mapped;
        let pairs = compassion.iter_mut().flat_map(|pair| [&mut pair.request, &mut pair.response]);
        let guards = [initial, always, steps, fair].into_iter().flatten().chain(pairs).chain(settled);
        guards.for_each(|guard| *guard = map(*guard));
        mapped
    }

    /// The same automaton on variables that are greater by a constant.
    pub fn shift(&self, g: &Bdds, by: Var) -> Symbolic {
        let mut shifted = self.map_guards(|guard| if by == 0 { guard } else { g.shift(guard, by as i32) });
        shifted.vars.iter_mut().chain(&mut shifted.frozen).for_each(|var| *var += by);
        shifted
    }

    /// All state variables, in order.
    pub fn state(&self) -> Vec<Var> {
        let mut state = [&self.vars[..], &self.frozen].concat();
        state.sort_unstable();
        state
    }

    /// The guards that decide whether a run is fair.
    fn acceptance(&self) -> impl Iterator<Item = Bdd> {
        let pairs = self.compassion.iter().flat_map(|pair| [pair.request, pair.response]);
        self.fair.iter().chain(&self.settled).copied().chain(pairs)
    }

    /// The guards that apply after the first step too.
    fn lasting(&self) -> impl Iterator<Item = Bdd> {
        self.always.iter().chain(&self.steps).copied().chain(self.acceptance())
    }

    pub fn guards(&self) -> impl Iterator<Item = Bdd> {
        self.lasting().chain(self.initial.iter().copied())
    }

    fn letters_in(&self, g: &Bdds, guards: impl IntoIterator<Item = Bdd>) -> Vec<Var> {
        let state = self.state();
        without(&support(g, guards), |var| state.binary_search(&(var & !1)).is_ok())
    }

    /// The variables of the letter, in order.
    pub fn letters(&self, g: &Bdds) -> Vec<Var> {
        self.letters_in(g, self.guards())
    }

    /// The letters that are read after the first step, if the other automaton keeps them all frozen.
    /// Of its words, this one then treats those alike that start alike.
    fn parameters(&self, g: &Bdds, other: &Symbolic) -> Option<Vec<Var>> {
        Some(self.letters_in(g, self.lasting())).filter(|letters| letters.iter().all(|var| other.frozen.contains(var)))
    }

    /// The state variables whose next value no step constrains, in order.
    fn inputs(&self, g: &Bdds) -> Vec<Var> {
        let read = support(g, self.steps.iter().copied());
        let mut inputs = without(&self.vars, |var| read.binary_search(&(var + 1)).is_ok());
        inputs.sort_unstable();
        inputs
    }

    /// The closed automaton that guesses its letters.
    pub(crate) fn guessing(&self, g: &Bdds) -> Symbolic {
        Symbolic { vars: [self.vars.clone(), self.letters(g)].concat(), ..self.clone() }
    }

    /// The same language with exactly one fairness guard.
    fn degeneralized(&self, g: &Bdds, supply: &mut dyn Supply) -> Symbolic {
        if !self.compassion.is_empty() {
            return self.without_compassion(g, supply).degeneralized(g, supply);
        }
        let count = self.fair.len();
        if count <= 1 {
            return Symbolic { fair: vec![g.all(self.fair.iter().copied())], ..self.clone() };
        }
        let counter = Counter::new(supply, count);
        // One step passes every guard that holds in a row.
        let (mut target, mut completes) = (counter.next_is(g, 0), Bdd::TRUE);
        let (mut steps, mut fair) = (Bdd::FALSE, Bdd::FALSE);
        for (awaited, &guard) in self.fair.iter().enumerate().rev() {
            (target, completes) = (g.ite(guard, target, counter.next_is(g, awaited)), g.and(guard, completes));
            steps = g.ite(counter.is(g, awaited), target, steps);
            fair = g.ite(counter.is(g, awaited), completes, fair);
        }
        let counting = Symbolic { steps: vec![steps], ..counter.starting(g) };
        Symbolic { fair: vec![fair], ..self.clone().and(g, &counting) }
    }
}

/// The variables that any of the guards reads, in order.
pub fn support(g: &Bdds, guards: impl IntoIterator<Item = Bdd>) -> Vec<Var> {
    let mut vars: Vec<Var> = guards.into_iter().flat_map(|guard| g.support(guard)).collect();
    vars.sort_unstable();
    vars.dedup();
    vars
}

fn without(vars: &[Var], unwanted: impl Fn(Var) -> bool) -> Vec<Var> {
    vars.iter().copied().filter(|&var| !unwanted(var)).collect()
}

/// Hands out unused state variables.
pub trait Supply {
    /// A variable, if possible shortly before `reader`; without one, early in the order.
    fn near(&mut self, reader: Option<Var>) -> Var;
}

/// State variables that hold a number.
struct Counter {
    now: Vec<Var>,
    next: Vec<Var>,
}

impl Counter {
    fn new(supply: &mut dyn Supply, values: usize) -> Counter {
        let now: Vec<Var> = (0..bits_for(values)).map(|_| supply.near(None)).collect();
        Counter { next: now.iter().map(|var| var + 1).collect(), now }
    }

    fn is(&self, g: &Bdds, value: usize) -> Bdd {
        g.number(&self.now, value as u64)
    }

    fn next_is(&self, g: &Bdds, value: usize) -> Bdd {
        g.number(&self.next, value as u64)
    }

    /// The guard that is the first of these at 0, the second at 1, and false after the last.
    fn select(&self, g: &Bdds, guards: impl IntoIterator<Item = Bdd>) -> Bdd {
        let mut level: Vec<Bdd> = guards.into_iter().collect();
        for &var in self.now.iter().rev() {
            let choose = |pair: &[Bdd]| g.ite(g.var(var), pair.get(1).copied().unwrap_or(Bdd::FALSE), pair[0]);
            level = level.chunks(2).map(choose).collect();
        }
        level.first().copied().unwrap_or(Bdd::FALSE)
    }

    /// The automaton in which the counter starts at 0, and then does anything.
    fn starting(&self, g: &Bdds) -> Symbolic {
        Symbolic { vars: self.now.clone(), ..Symbolic::starting(self.is(g, 0)) }
    }
}
