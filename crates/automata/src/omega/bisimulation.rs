//! The bisimulation quotient of a symbolic automaton, with one of its states standing for each block.

use hyperreg_budget::Stop;

use super::{Graph, Symbolic};
use crate::{Bdd, Bdds, tuning};

impl Symbolic {
    /// The quotient that keeps the language and the values of the observed guards, and its number of
    /// states; `None` if it has too many, or no fewer than this automaton.
    pub fn quotient(&self, g: &Bdds, observed: &[Bdd]) -> Result<Option<(Symbolic, usize)>, Stop> {
        let (state, closed, open) = (self.state(), Graph::new(g, &self.guessing(g)), Graph::new(g, self));
        let others = g.vars(self.letters_in(g, self.guards().chain(observed.iter().copied())));
        let mut blocks = vec![g.exists(others, closed.reachable(closed.initial)?)];
        let legal = open.relation.legal(Bdd::TRUE);
        let mut tests: Vec<Bdd> = observed.iter().copied().chain(self.acceptance()).collect();
        tests.push(legal);
        for round in 0.. {
            let mut refined = Vec::new();
            for mut rest in blocks.iter().copied() {
                while !rest.is_false() {
                    if refined.len() == tuning::MOST_BISIMULATION_BLOCKS {
                        return Ok(None);
                    }
                    let (class, _) = g.class(rest, &state, others, &tests);
                    refined.push(class);
                    rest = g.and(rest, !class);
                    g.check()?;
                }
            }
            if round > 0 && refined.len() == blocks.len() {
                break;
            }
            blocks = refined;
            tests = blocks.iter().map(|&block| g.and(legal, open.relation.preimage(block))).collect();
        }
        let members: Vec<Bdd> = blocks.iter().map(|&block| g.pick_cube(block, &state)).collect();
        if members == blocks {
            return Ok(None);
        }
        let (own, chosen) = (g.vars(state.iter().copied()), g.any(members.iter().copied()));
        let starts =
            blocks.iter().zip(&members).map(|(&block, &member)| g.and(member, g.and_exists(own, open.initial, block)));
        let steps =
            tests.iter().zip(&members).map(|(&before, &member)| g.and(g.and(before, chosen), g.prime(member, own)));
        let (initial, steps, always) = (vec![g.any(starts)], vec![g.any(steps)], vec![g.and(legal, chosen)]);
        let quotient = Symbolic { vars: state, frozen: Vec::new(), initial, steps, always, ..self.clone() };
        g.check().map(|()| Some((quotient, blocks.len())))
    }
}
