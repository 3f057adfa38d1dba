//! The letters that the SAT search has met. Letters that no guard of the game tells apart are one.

use hyperreg_automata::{Bdd, Bdds, Var};
use hyperreg_budget::Stop;
use hyperreg_check::regular::game::Game;
use hyperreg_check::regular::tracks::{NEXT, NOW, var};
use rustc_hash::FxHashMap;

#[derive(Clone)]
pub(super) struct Letters {
    vars: Vec<Var>,
    slots: usize,
    guards: Vec<Bdd>,
    /// Disjoint guards over `NOW`.
    pub classes: Vec<Bdd>,
    known: Bdd,
    found: FxHashMap<Bdd, Vec<usize>>,
}

impl Letters {
    pub fn new(game: &Game) -> Letters {
        let automata = [
            &game.refuter_move,
            &game.prover_move,
            &game.refuter_start,
            &game.prover_start,
            &game.accepting,
            &game.fair,
        ];
        let mut seen = rustc_hash::FxHashSet::default();
        let guards = automata.into_iter().flat_map(|nfa| nfa.guards()).filter(|&guard| seen.insert(guard)).collect();
        Letters {
            vars: game.tracks.all(NOW),
            slots: game.tracks.slots,
            guards,
            classes: Vec::new(),
            known: Bdd::FALSE,
            found: FxHashMap::default(),
        }
    }

    fn class_of(&self, g: &Bdds, letter: Bdd) -> Bdd {
        let mut class = !self.known;
        for moment in [NOW, NEXT] {
            let others = g.vars((0..var(self.slots, NOW)).filter(|&var| var as usize % 4 != moment));
            let cube = g.shift(letter, moment as i32);
            for &guard in &self.guards {
                if class == letter {
                    return class;
                }
                let alike = g.forall(others, g.iff(guard, g.cofactor(guard, cube)));
                class = g.and(class, g.shift(alike, -(moment as i32)));
            }
        }
        class
    }

    /// The classes that meet a guard over `NOW`.
    pub fn within(&mut self, g: &Bdds, guard: Bdd) -> Result<Vec<usize>, Stop> {
        if let Some(found) = self.found.get(&guard) {
            return Ok(found.clone());
        }
        while g.meets(guard, !self.known) {
            let class = self.class_of(g, g.pick_cube(g.and(guard, !self.known), &self.vars));
            self.classes.push(class);
            self.known = g.or(self.known, class);
            g.check()?;
        }
        let found: Vec<usize> = (0..self.classes.len()).filter(|&class| g.meets(self.classes[class], guard)).collect();
        self.found.insert(guard, found.clone());
        g.check().map(|()| found)
    }

    /// The class of each letter that these cubes give at a moment.
    pub fn word(&mut self, g: &Bdds, cubes: &[Bdd], moment: usize) -> Result<Vec<usize>, Stop> {
        let at: Vec<Var> = self.vars.iter().map(|var| var + moment as Var).collect();
        let mut word = Vec::new();
        for &cube in cubes {
            word.extend(self.within(g, g.cube(self.vars.iter().copied().zip(g.pick(cube, &at))))?.first());
        }
        Ok(word)
    }
}
