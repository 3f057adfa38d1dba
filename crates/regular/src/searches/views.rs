//! Invariants that speak of any `k` processes at a time: view abstraction (Abdulla, Haziza and Holík).
//!
//! A *view* is a subword of at most `k` letters, and a set of views stands for the words that have no
//! other. The least set that has the views of the starts and is closed under steps solves a system of
//! Horn clauses. It is computed on small sizes, and more are added until its automaton is closed.

use hyperreg_automata::{Bdd, Bdds, Nfa, Positions, Var};
use hyperreg_budget::{Budget, Stop};
use hyperreg_check::regular::describe::alternatives;
use hyperreg_check::regular::tracks::{NOW, Tracks, var};
use hyperreg_model::error::Outcome;

use super::is_closed;
use crate::arena::{Arena, positions};
use crate::config::Context;
use crate::oracle::{Found, Oracle, Region};
use crate::tuning;

struct Views<'a> {
    g: &'a Bdds,
    tracks: &'a Tracks,
    /// The views of each length, from 0, laid out as words of that size.
    sets: Vec<Bdd>,
}

impl Views<'_> {
    fn layout(&self, size: usize) -> Positions {
        positions(self.tracks, size)
    }

    fn stride(&self) -> i32 {
        self.layout(1).letter(0).len() as i32
    }

    /// The subwords of this length of the words of a set.
    fn subwords(
        &self,
        set: Bdd,
        size: usize,
        length: usize,
        known: &mut rustc_hash::FxHashMap<(Bdd, usize, usize), Bdd>,
    ) -> Bdd {
        let g = self.g;
        if length == size || set.is_constant() || length == 0 {
            return if length == 0 { Bdd::constant(!set.is_false()) } else { set };
        }
        if let Some(&views) = known.get(&(set, size, length)) {
            return views;
        }
        let mut views = Bdd::FALSE;
        for (rest, letters) in g.cut(set, self.layout(size).letter(0)) {
            let kept =
                g.and(self.layout(length).place(g, 0, letters), self.subwords(rest, size - 1, length - 1, known));
            views = g.any([views, kept, self.subwords(rest, size - 1, length, known)]);
        }
        *known.entry((set, size, length)).or_insert(views)
    }

    /// Adds the views of some words, and says whether any is new.
    fn add(&mut self, set: Bdd, size: usize) -> bool {
        let (before, mut known) = (self.sets.clone(), Default::default());
        for length in 1..self.sets.len().min(size + 1) {
            self.sets[length] = self.g.or(self.sets[length], self.subwords(set, size, length, &mut known));
        }
        before != self.sets
    }

    /// The words of one size that have no other views.
    fn words(&self, size: usize) -> Bdd {
        let (g, stride, width) = (self.g, self.stride(), self.sets.len() - 1);
        if size <= width {
            return self.sets[size];
        }
        // Such a word has no other views exactly if that holds with any one of `width + 1` letters left out.
        let shorter = self.words(size - 1);
        let without = |position: usize| {
            let boundary = self.layout(size).letter(position).end;
            g.rename(shorter, |var| if var < boundary { var - stride as Var } else { var })
        };
        g.all((0..=width).map(without))
    }

    /// A state has, for each length, the views that the rest of the word is still allowed.
    fn automaton(&self) -> Result<Nfa, Stop> {
        let g = self.g;
        let nfa = Nfa::explore(g, [self.sets.clone()], |allowed, edges| {
            let mut classes = vec![(Bdd::TRUE, Vec::new())];
            for length in 1..allowed.len() {
                let parts = g.cut(allowed[length], self.layout(length).letter(0));
                let finer = classes.iter().flat_map(|(class, rests): &(Bdd, Vec<Bdd>)| {
                    parts.iter().map(move |&(rest, letters)| {
                        (g.and(*class, letters), [&rests[..], &[g.and(rest, allowed[length - 1])]].concat())
                    })
                });
                classes = finer.filter(|(class, rests)| !class.is_false() && rests[0] == Bdd::TRUE).collect();
            }
            edges.extend(
                classes
                    .into_iter()
                    .map(|(class, rests)| (class, self.pruned([&rests[..], &allowed[allowed.len() - 1..]].concat()))),
            );
            Ok(true)
        })?;
        nfa.reduce(g)
    }

    /// Drops the views whose own subwords are not allowed, so that equal states look alike. The
    /// longest views never change.
    fn pruned(&self, mut allowed: Vec<Bdd>) -> Vec<Bdd> {
        if allowed.len() > 3 {
            allowed[2] = self.g.all([allowed[2], allowed[1], self.g.shift(allowed[1], -self.stride())]);
        }
        allowed
    }

    /// The invariant as what no processes in this order may look like.
    fn formula(&self) -> Option<String> {
        let (g, names, mut parts) = (self.g, ["[i]", "[j]", "[k]"], Vec::new());
        for length in 1..self.sets.len() {
            let care = match length {
                1 => Bdd::TRUE,
                _ => Views { sets: self.sets[..length].to_vec(), ..*self }.words(length),
            };
            let readings =
                (0..length).map(|at| (names[at], move |slot| self.layout(length).letter(at).start + var(slot, NOW)));
            let forbidden =
                alternatives(g, self.tracks, g.simplify(!self.sets[length], care), &readings.collect::<Vec<_>>())?;
            let (bound, order) = [("i", ""), ("i, j", "i < j -> "), ("i, j, k", "i < j & j < k -> ")][length - 1];
            parts.extend(
                (!forbidden.is_empty()).then(|| format!("(forall {bound}. {order}!({}))", forbidden.join(" | "))),
            );
        }
        Some(if parts.is_empty() { "true".to_owned() } else { parts.join(" & ") })
    }
}

/// The least invariant over views of this width, unless it lets the prover lose.
fn infer<'a>(g: &'a Bdds, oracle: &'a Oracle, width: usize, context: &Context) -> Outcome<Option<(Views<'a>, Nfa)>> {
    let game = &oracle.game;
    let mut views =
        Views { g, tracks: &game.tracks, sets: (0..=width).map(|length| Bdd::constant(length == 0)).collect() };
    let mut arenas = Vec::new();
    for size in 1..=width + tuning::VIEW_WITNESSES {
        let Some(kept) = oracle.learn(g, Region::Kept, size, context)? else { break };
        views.add(kept, size);
        arenas.push(Arena::new(g, game, size));
        if size <= width {
            continue;
        }
        loop {
            let mut grown = false;
            for (size, arena) in (1..).zip(&arenas) {
                grown |= views.add(arena.successors(views.words(size)), size);
                g.check()?;
            }
            if !grown {
                break;
            }
        }
        let words = views.words(size);
        if !g.entails(words, arenas[size - 1].winning(words)?) {
            break;
        }
        let nfa = views.automaton()?;
        context.size("views", "states", nfa.len());
        if is_closed(g, game, &nfa, context)? {
            return Ok(Some((views, nfa)));
        }
    }
    Ok(None)
}

pub(crate) fn search(oracle: &Oracle, context: &Context, budget: &Budget) -> Outcome<Option<Found>> {
    oracle.open(budget, |g| {
        for width in 1..=tuning::WIDEST_VIEW {
            context.progress(|| format!("views of {width} processes"));
            if let Some((views, invariant)) = context.timed("views", || infer(g, oracle, width, context))? {
                return Ok(oracle
                    .complete(g, &invariant, context)?
                    .map(|found| Found { formula: views.formula(), ..found }));
            }
        }
        Ok(None)
    })
}
