//! Fair simulation, as a game with generalized Büchi conditions on both sides (Piterman, Pnueli and
//! Sa'ar's fixpoint). It proves an inclusion, but cannot refute one.

use hyperreg_budget::Stop;

use super::relation::Relation;
use super::{Graph, Supply, Symbolic};
use crate::{Bdd, Bdds, Vars, tuning};

struct Game<'a> {
    g: &'a Bdds,
    left: &'a Graph<'a>,
    right: Relation<'a>,
    own: Vars,
    /// The states of the left side that start an accepting run, and that the right side must answer.
    live: Bdd,
    starts: Bdd,
}

impl Game<'_> {
    /// The positions of `within` where each step on the left has an answer that leads to the goal.
    fn forcing(&self, goal: Bdd, within: Bdd) -> Bdd {
        let (g, left) = (self.g, &self.left.relation);
        let answered = self.right.preimage(left.prime(goal));
        g.and(within, !left.enabling(g.and(left.prime(self.live), !answered)))
    }

    fn answers_every_start(&self, region: Bdd) -> bool {
        let g = self.g;
        g.entails(g.and(self.left.initial, self.live), g.and_exists(self.own, self.starts, region))
    }

    /// Where the right side can stay in the region and reach the goal, unless the left side is unfair.
    fn attractor(&self, region: Bdd, goal: Bdd, assumptions: &[Bdd]) -> Result<Bdd, Stop> {
        let g = self.g;
        g.fixpoint(goal, |won| {
            let closer = g.fixpoint(won, |won| Ok(g.or(won, self.forcing(won, region))))?;
            assumptions.iter().try_fold(closer, |won, &fair| {
                let waiting = g.or(won, g.and(region, !fair));
                g.fixpoint(waiting, |waiting| Ok(g.or(won, self.forcing(waiting, waiting))))
            })
        })
    }
}

/// Whether `right` can follow every accepting run of the closed automaton `left`, step by step, with an
/// accepting run of its own.
pub fn simulates(g: &Bdds, left: &Symbolic, right: &Symbolic, supply: &mut dyn Supply) -> Result<bool, Stop> {
    let (left, right) = (&left.without_compassion(g, supply), &right.without_compassion(g, supply));
    let (graph, both) = (Graph::new(g, left), Graph::new(g, &left.clone().and(g, right)));
    // The game has the same winner on any superset of the reachable states. Those only keep its diagrams small.
    let reached = graph.reachable_within(tuning::SIMULATION_DEPTH)?;
    let live = graph.live(reached.unwrap_or_else(|| graph.legal(Bdd::TRUE)))?;
    let (own, starts) = (g.vars(right.state()), g.and(both.initial, live));
    // No play changes the frozen values of its start.
    let moving = g.vars(left.vars.iter().chain(&right.vars).copied());
    let game = Game { g, left: &graph, right: Relation::new(g, right), own, live, starts };
    let hopeful = |region| if game.answers_every_start(region) { region } else { Bdd::FALSE };
    let arena = game.right.legal(g.and(live, g.exists(moving, starts)));
    let region = g.fixpoint(hopeful(arena), |mut region| {
        region = g.fixpoint(region, |region| Ok(hopeful(game.forcing(region, region))))?;
        for &fair in &right.fair {
            region = hopeful(game.attractor(region, g.and(region, fair), &left.fair)?);
        }
        Ok(region)
    })?;
    let wins = game.answers_every_start(region);
    g.check().map(|()| wins)
}
