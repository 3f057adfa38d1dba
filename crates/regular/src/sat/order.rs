//! Unknown relations: templates that are orders by construction, and free transducers.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use hyperreg_automata::{Bdd, Bdds, Nfa, Numbering};
use hyperreg_check::regular::game::Game;
use hyperreg_check::regular::tracks::NEXT;
use hyperreg_model::error::Outcome;
use hyperreg_solvers::{Builder, Lit, Model};

use super::machine::{Choice, Digit, UnknownAutomaton, Word, concrete};

/// A rank that an automaton gives a word: a phase from its last state, then a digit for each letter.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ranker {
    pub states: usize,
    pub levels: usize,
    /// Whether a digit depends on its letter and the one before alone. There is no phase then.
    pub local: bool,
    /// Whether the automaton reads from the right.
    pub reads_back: bool,
    /// Whether the digit of the last process is the most significant.
    pub last_first: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    /// Every step is allowed: the search is for the invariant alone.
    Any,
    /// Ranks that are compared lexicographically.
    Ranks(Vec<Ranker>),
    /// A transducer of so many states, which has to be made transitive by examples.
    Free(usize),
}

impl Shape {
    /// The most states of any of its automata.
    pub fn states(&self) -> usize {
        match self {
            Shape::Any => 0,
            Shape::Ranks(rankers) => rankers.iter().map(|ranker| ranker.states).max().unwrap_or(0),
            Shape::Free(states) => *states,
        }
    }
}

pub(super) enum Order {
    Any,
    Ranks(Vec<(Ranker, UnknownAutomaton)>),
    /// Its letters are pairs of letters.
    Free(Box<UnknownAutomaton>, Numbering<(usize, usize)>),
}

/// For each state of a ranker, the letters for each target and digit.
type Table = Vec<BTreeMap<(usize, usize), Bdd>>;

impl Ranker {
    fn digits(&self, machine: &mut UnknownAutomaton, builder: &mut Builder, word: &Word) -> Vec<Digit> {
        let read: Word = if self.reads_back { word.iter().rev().cloned().collect() } else { word.clone() };
        let (mut digits, phase) = machine.run(builder, &read);
        if self.reads_back != self.last_first {
            digits.reverse();
        }
        digits.insert(0, phase);
        digits
    }

    /// A letter that no example has shown keeps the state and gets the digit 0.
    fn table(&self, g: &Bdds, machine: &UnknownAutomaton, model: &Model, classes: &[Bdd]) -> Table {
        let row = |state: usize| {
            let mut row = BTreeMap::new();
            for (letter, target, digit) in machine.moves_from(model, state).filter(|own| (own.1, own.2) != (state, 0)) {
                let guard = row.entry((target, digit)).or_insert(Bdd::FALSE);
                *guard = g.or(*guard, classes[letter]);
            }
            row.insert((state, 0), !g.any(row.values().copied()));
            row
        };
        (0..self.states).map(row).collect()
    }

    /// The steps to a lower rank, and those to the same.
    fn comparison(&self, g: &Bdds, table: &Table, phase: impl Fn(usize) -> usize) -> Outcome<[Nfa; 2]> {
        let mut verdicts = Vec::new();
        let nfa =
            Nfa::explore(g, [(0, 0, Ordering::Equal)], |&(now, next, so_far): &(usize, usize, Ordering), edges| {
                for (&(now2, high), &before) in &table[now] {
                    for (&(next2, low), &after) in &table[next] {
                        let verdict = if self.reads_back == self.last_first {
                            so_far.then(low.cmp(&high))
                        } else {
                            low.cmp(&high).then(so_far)
                        };
                        edges.push((g.and(before, g.shift(after, NEXT as i32)), (now2, next2, verdict)));
                    }
                }
                verdicts.push(phase(next).cmp(&phase(now)).then(so_far));
                Ok(false)
            })?;
        let [lower, level] = [Ordering::Less, Ordering::Equal].map(|wanted| {
            let own =
                Nfa { accepting: verdicts.iter().map(|&verdict| verdict == wanted).collect(), ..nfa.clone() }.reduce(g);
            if self.reads_back { own.map(|own| own.reverse()) } else { own }
        });
        Ok([lower?, level?])
    }
}

/// Makes `active` imply that the digits `low` are lexicographically below `high`, or at most so.
fn descend(builder: &mut Builder, mut active: Lit, high: &[Digit], low: &[Digit], strict: bool) {
    for (high, low) in high.iter().zip(low).filter(|(high, low)| high != low) {
        let goes_on = builder.fresh();
        high.iter().zip(low).for_each(|(&high, &low)| builder.clause([!active, !low, high]));
        let (above, below) =
            (high.iter().copied().chain([Builder::FALSE]), [Builder::TRUE].into_iter().chain(low.iter().copied()));
        above.zip(below).for_each(|(high, low)| builder.clause([!active, goes_on, !low, high]));
        active = goes_on;
    }
    if strict {
        builder.clause([!active]);
    }
}

impl Order {
    pub fn new(builder: &mut Builder, shape: &Shape) -> Order {
        let machine = |&ranker: &Ranker| {
            let mut machine = UnknownAutomaton::new(
                builder,
                ranker.states,
                false,
                ranker.levels,
                if ranker.local { 1 } else { ranker.states },
            );
            machine.local = ranker.local;
            (ranker, machine)
        };
        match shape {
            Shape::Any => Order::Any,
            Shape::Ranks(rankers) => Order::Ranks(rankers.iter().map(machine).collect()),
            Shape::Free(states) => {
                Order::Free(Box::new(UnknownAutomaton::acceptor(builder, *states)), Numbering::default())
            }
        }
    }

    /// Whether a free transducer has a pair of words, of which at most one has open letters.
    pub fn relates(&mut self, builder: &mut Builder, from: &Word, to: &Word) -> Lit {
        let Order::Free(machine, pairs) = self else { return Builder::TRUE };
        let options = |(from, to): (&Choice, &Choice)| {
            let both = from
                .iter()
                .flat_map(|a| to.iter().map(move |b| (if a.0 == Builder::TRUE { b.0 } else { a.0 }, (a.1, b.1))));
            both.map(|(picked, pair)| (picked, pairs.number(pair))).collect()
        };
        machine.accepts(builder, &from.iter().zip(to).map(options).collect::<Word>())
    }

    /// Makes `active` imply that the step is in the relation and, if `strict`, not in its converse.
    pub fn require(&mut self, builder: &mut Builder, active: Lit, from: &[usize], to: &Word, strict: bool) {
        let from = concrete(from);
        match self {
            Order::Any => {}
            Order::Ranks(rankers) => {
                let mut digits = |word| {
                    rankers
                        .iter_mut()
                        .flat_map(|(ranker, machine)| ranker.digits(machine, builder, word))
                        .collect::<Vec<_>>()
                };
                let (high, low) = (digits(&from), digits(to));
                descend(builder, active, &high, &low, strict);
            }
            Order::Free(..) => {
                let forward = self.relates(builder, &from, to);
                let back = if strict { self.relates(builder, to, &from) } else { Builder::FALSE };
                builder.clause([!active, forward]);
                builder.clause([!active, !back]);
            }
        }
    }

    /// The relation of a model, and the steps that it allows. `unfair` has the steps that are not fair.
    pub fn decode(&self, g: &Bdds, model: &Model, classes: &[Bdd], game: &Game, unfair: &Nfa) -> Outcome<(Nfa, Nfa)> {
        match self {
            Order::Any => Ok((Nfa::empty(), Nfa::universal())),
            Order::Free(machine, pairs) => {
                let relation = machine.automaton(g, model, |pair| {
                    g.and(classes[pairs[pair].0], g.shift(classes[pairs[pair].1], NEXT as i32))
                });
                game.progress(g, &relation).map(|allowed| (relation, allowed))
            }
            Order::Ranks(rankers) => {
                let (mut lower, mut level) = (Nfa::empty(), Nfa::universal());
                for (ranker, machine) in rankers {
                    let table = ranker.table(g, machine, model, classes);
                    let [own_lower, own_level] = ranker.comparison(g, &table, |state| machine.end(model, state))?;
                    (lower, level) = (lower.union(&level.intersect(g, &own_lower)?), level.intersect(g, &own_level)?);
                }
                let allowed = game.accepting.union(&lower).union(&level.intersect(g, unfair)?);
                Ok((if unfair.is_empty() { lower } else { lower.union(&level) }, allowed))
            }
        }
    }

    /// What the relation of a model ranks by. `show` spells out a guard if it is short.
    pub fn describe(
        &self,
        g: &Bdds,
        model: &Model,
        classes: &[Bdd],
        show: impl Fn(Bdd) -> Option<String>,
    ) -> Option<String> {
        let Order::Ranks(rankers) = self else { return None };
        let one = |(ranker, machine): &(Ranker, UnknownAutomaton)| {
            let side = if ranker.last_first { "last" } else { "first" };
            let table = ranker.table(g, machine, model, classes);
            let levels = table[0]
                .values()
                .rev()
                .filter(|guard| !guard.is_false())
                .map(|&guard| show(guard).map(|text| format!("({text})")));
            match levels.collect::<Option<Vec<_>>>().filter(|_| ranker.states == 1) {
                Some(levels) => format!(
                    "the letters from the {side} process on, lexicographically, with {}",
                    levels.join(" above ")
                ),
                None => format!(
                    "digits that a {}-state automaton gives the processes, lexicographically from the {side} on",
                    ranker.states
                ),
            }
        };
        Some(rankers.iter().map(one).collect::<Vec<_>>().join(", then "))
    }
}
