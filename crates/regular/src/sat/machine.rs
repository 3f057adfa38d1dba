//! An unknown deterministic automaton with outputs, as SAT variables.
//!
//! A letter gets variables when a word first uses it. Known words share their runs in a trie, whose
//! first nodes also break the symmetry between states: a state is used only after the one before it.

use std::collections::BTreeMap;

use hyperreg_automata::{Bdd, Bdds, Nfa, merge_edges};
use hyperreg_solvers::{Builder, Lit, Model};
use rustc_hash::FxHashMap;

use crate::tuning;

/// The letters that a position may have, exactly one of whose literals is true.
pub(super) type Choice = Vec<(Lit, usize)>;
pub(super) type Word = Vec<Choice>;

pub(super) fn concrete(letters: &[usize]) -> Word {
    letters.iter().map(|&letter| vec![(Builder::TRUE, letter)]).collect()
}

/// A number in unary: literal `k` says that it exceeds `k`.
pub(super) type Digit = Vec<Lit>;

/// The state after a letter, one-hot, and the output on it.
#[derive(Clone)]
struct Move {
    state: Vec<Lit>,
    output: Digit,
}

pub(super) struct UnknownAutomaton {
    states: usize,
    /// Whether a transition may be missing. It then leads to one more state, which has the output 0.
    partial: bool,
    /// Whether the state after a letter depends on that letter alone.
    pub local: bool,
    /// Whether the last state is never left.
    pub absorbing: bool,
    levels: usize,
    /// The output at the end of a word, by state.
    ends: Vec<Digit>,
    /// By letter, then by state.
    moves: BTreeMap<usize, Vec<Move>>,
    nodes: Vec<Move>,
    children: FxHashMap<(usize, usize), usize>,
    /// Whether each state occurs in the trie so far.
    used: Vec<Lit>,
}

fn digit(builder: &mut Builder, levels: usize) -> Digit {
    let digit: Digit = (1..levels).map(|_| builder.fresh()).collect();
    digit.windows(2).for_each(|pair| builder.clause([pair[0], !pair[1]]));
    digit
}

/// The digit of the one case whose two conditions hold.
fn select(builder: &mut Builder, cases: &[(Lit, Lit, &Digit)]) -> Digit {
    if let [only] = cases {
        return only.2.clone();
    }
    let chosen: Digit = cases[0].2.iter().map(|_| builder.fresh()).collect();
    for &(first, second, digit) in cases {
        for (&own, &lit) in chosen.iter().zip(digit) {
            builder.clause([!first, !second, !own, lit]);
            builder.clause([!first, !second, own, !lit]);
        }
    }
    chosen
}

fn value(model: &Model, digit: &Digit) -> usize {
    digit.iter().filter(|&&lit| model.value(lit)).count()
}

impl UnknownAutomaton {
    /// Transitions have outputs below `levels`, and ends of words below `phases`.
    pub fn new(builder: &mut Builder, states: usize, partial: bool, levels: usize, phases: usize) -> UnknownAutomaton {
        let mut ends: Vec<Digit> = (0..states).map(|_| digit(builder, phases)).collect();
        ends.extend(partial.then(|| vec![Builder::FALSE; phases - 1]));
        let state: Vec<Lit> = (0..ends.len()).map(|state| Builder::constant(state == 0)).collect();
        let root = Move { state: state.clone(), output: Vec::new() };
        UnknownAutomaton {
            states,
            partial,
            local: false,
            absorbing: false,
            levels,
            ends,
            moves: BTreeMap::new(),
            nodes: vec![root],
            children: FxHashMap::default(),
            used: state,
        }
    }

    pub fn acceptor(builder: &mut Builder, states: usize) -> UnknownAutomaton {
        UnknownAutomaton::new(builder, states, true, 1, 2)
    }

    fn step(&mut self, builder: &mut Builder, from: &[Lit], options: &[(Lit, usize)]) -> Move {
        let all = self.ends.len();
        for &(_, letter) in options {
            self.moves.entry(letter).or_insert_with(|| {
                let shared = self.local.then(|| builder.one_hot(all));
                let own = |_| Move {
                    state: shared.clone().unwrap_or_else(|| builder.one_hot(all)),
                    output: digit(builder, self.levels),
                };
                let mut moves: Vec<Move> = (0..self.states).map(own).collect();
                if self.absorbing {
                    builder.clause([moves[self.states - 1].state[self.states - 1]]);
                }
                let stuck = (0..all).map(|state| Builder::constant(state == self.states)).collect();
                moves.extend(self.partial.then_some(Move { state: stuck, output: Vec::new() }));
                moves
            });
        }
        let moves = options.iter().flat_map(|&(picked, letter)| {
            from.iter().zip(&self.moves[&letter]).map(move |(&at, own)| (at, picked, own))
        });
        let cases: Vec<(Lit, Lit, &Move)> = moves.filter(|case| case.0 != Builder::FALSE).collect();
        if let [only] = cases[..] {
            return only.2.clone();
        }
        let certain = self.local && options.len() == 1;
        let state = if certain { cases[0].2.state.clone() } else { builder.one_hot(all) };
        for &(at, picked, own) in cases.iter().filter(|_| !certain) {
            for (&target, &reached) in own.state.iter().zip(&state) {
                builder.clause([!at, !picked, !target, reached]);
                builder.clause([!at, !picked, target, !reached]);
            }
        }
        Move {
            state,
            output: select(
                builder,
                &cases.iter().map(|&(at, picked, own)| (at, picked, &own.output)).collect::<Vec<_>>(),
            ),
        }
    }

    fn order(&mut self, builder: &mut Builder, state: &[Lit]) {
        for number in (1..self.states).rev().filter(|_| self.states > 2) {
            builder.clause([!state[number], self.used[number - 1]]);
            self.used[number] = builder.or([self.used[number], state[number]]);
        }
    }

    /// The output at each position, and that at the end.
    pub fn run(&mut self, builder: &mut Builder, word: &[Choice]) -> (Vec<Digit>, Digit) {
        let (mut node, mut last, mut outputs) = (Some(0), self.nodes[0].clone(), Vec::new());
        for options in word {
            let key = node.filter(|_| options.len() == 1).map(|node| (node, options[0].1));
            node = key.and_then(|key| self.children.get(&key).copied());
            last = match node {
                Some(known) => self.nodes[known].clone(),
                None => self.step(builder, &last.state, options),
            };
            if let (Some(key), None) = (key, node) {
                node = Some(*self.children.entry(key).or_insert(self.nodes.len()));
                self.nodes.push(last.clone());
                if self.nodes.len() < tuning::ORDERED_PREFIXES {
                    self.order(builder, &last.state);
                }
            }
            outputs.push(last.output.clone());
        }
        let ends = last.state.iter().zip(&self.ends).map(|(&at, end)| (at, Builder::TRUE, end));
        (outputs, select(builder, &ends.filter(|case| case.0 != Builder::FALSE).collect::<Vec<_>>()))
    }

    /// For an acceptor: whether it accepts.
    pub fn accepts(&mut self, builder: &mut Builder, word: &[Choice]) -> Lit {
        self.run(builder, word).1[0]
    }

    /// For an acceptor: what each of its own variables means. `letter` names a letter.
    pub fn legend(&self, letter: impl Fn(usize) -> String) -> Vec<(Lit, String)> {
        let mut legend: Vec<_> =
            (0..self.states).map(|state| (self.ends[state][0], format!("q{state} is final"))).collect();
        for (&number, moves) in &self.moves {
            for (from, own) in moves[..self.states].iter().enumerate() {
                legend.extend(
                    (0..self.states).map(|to| (own.state[to], format!("q{from} goes to q{to} on {}", letter(number)))),
                );
            }
        }
        legend
    }

    pub fn end(&self, model: &Model, state: usize) -> usize {
        value(model, &self.ends[state])
    }

    /// The known letters that lead on from a state, each with its target and its output.
    pub fn moves_from(&self, model: &Model, state: usize) -> impl Iterator<Item = (usize, usize, usize)> {
        self.moves.iter().filter_map(move |(&letter, moves)| {
            let target = moves[state].state[..self.states].iter().position(|&lit| model.value(lit))?;
            Some((letter, target, value(model, &moves[state].output)))
        })
    }

    /// For an acceptor: its automaton.
    pub fn automaton(&self, g: &Bdds, model: &Model, guard: impl Fn(usize) -> Bdd) -> Nfa {
        let edges = |state| {
            merge_edges(g, self.moves_from(model, state).map(|(letter, target, _)| (guard(letter), target)).collect())
        };
        let accepting = (0..self.states).map(|state| self.end(model, state) == 1).collect();
        Nfa { initial: vec![0], accepting, edges: (0..self.states).map(edges).collect() }.trim()
    }
}
