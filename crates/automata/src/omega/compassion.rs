//! Compassion, or strong fairness: what is requested infinitely often is granted infinitely often.
//!
//! The search for fair cycles handles it directly. Determinization and simulation know only Büchi
//! conditions, and get an automaton with one more state variable for each requirement.

use super::{Supply, Symbolic};
use crate::{Bdd, Bdds};

/// A Streett pair: if `request` holds infinitely often, so does `response`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compassion {
    pub request: Bdd,
    pub response: Bdd,
}

impl Symbolic {
    /// Keeps only the runs on which the condition holds infinitely often.
    pub fn add_justice(&mut self, condition: Bdd) {
        if condition != Bdd::TRUE && !self.fair.contains(&condition) {
            self.fair.push(condition);
            self.settled = None;
        }
    }

    /// Keeps only the runs on which `response` holds infinitely often if `request` does.
    pub fn add_compassion(&mut self, request: Bdd, response: Bdd) {
        if request == Bdd::TRUE {
            self.add_justice(response);
        } else if !request.is_false() && response != Bdd::TRUE {
            self.compassion.push(Compassion { request, response });
            self.settled = None;
        }
    }

    /// The same language with justice alone. For each requirement, a run either responds infinitely
    /// often, or at some point sets a new variable that forbids all further requests.
    pub(crate) fn without_compassion(&self, g: &Bdds, supply: &mut dyn Supply) -> Symbolic {
        let mut just = Symbolic { compassion: Vec::new(), ..self.clone() };
        for &Compassion { request, response } in &self.compassion {
            let var = supply.near(g.support(request).last().copied());
            let (silent, stays_silent) = (g.var(var), g.var(var + 1));
            just.vars.push(var);
            just.always.push(g.implies(silent, !request));
            just.steps.push(g.implies(silent, stays_silent));
            just.fair.push(g.or(silent, response));
        }
        just
    }
}
