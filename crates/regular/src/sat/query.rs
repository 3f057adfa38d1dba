//! The synthesis query at one bound, for other solvers.

use std::cell::RefCell;
use std::fmt::Write;
use std::rc::Rc;

use hyperreg_automata::system::Problem;
use hyperreg_budget::Budget;
use hyperreg_check::regular::tracks::NOW;
use hyperreg_model::error::{Error, Outcome};
use hyperreg_solvers::{Builder, Cnf, Lit, Model, Solver};

use super::{Encoding, Ranker, Shape, Synthesis};
use crate::config::Context;
use crate::plans::Plans;
use crate::ranking;

/// The bound on the invariant unless the options give one.
const STATES: usize = 3;

/// Keeps the clauses, and solves nothing.
struct Recorder(Rc<RefCell<Cnf>>);

impl Solver for Recorder {
    fn add_clause(&mut self, clause: &[Lit]) {
        self.0.borrow_mut().add(clause);
    }

    fn solve(&mut self, _: &[Lit]) -> Result<Option<Model>, hyperreg_solvers::Error> {
        Err(hyperreg_solvers::Error::Interrupted)
    }
}

/// The last query of the search for an invariant of `max_states` states, in DIMACS with its variables
/// named. It is satisfiable exactly if the search succeeds at that bound.
pub fn synthesis_query(problem: &Problem, context: &Context, budget: &Budget) -> Outcome<String> {
    let plans = Plans::new(problem, Vec::new())
        .map_err(|cause| Error::usage(format!("the formula does not fit the proof rule: {cause}")))?;
    let candidate =
        plans.viable(0, context, budget)?.map_or_else(|| plans.get(0, context, budget), |found| Ok(Some(found)))?;
    let candidate = candidate
        .ok_or_else(|| Error::usage("no strategy was found for the early existential traces, so there is no query"))?;
    candidate.oracle.open(budget, |g| {
        let states = context.config.max_states.unwrap_or(STATES);
        // Each letter takes a variable for every pair of states, with its clauses, all in one go.
        budget.reserve(states.saturating_mul(states).min(usize::MAX >> 8) * 100)?;
        let mut synthesis = Synthesis::new(g, &candidate.oracle.game, context)?;
        let ranker = Ranker { states: ranking::bound(context).min(states), levels: 3, ..Ranker::default() };
        let shape = if synthesis.needs_relation() { Shape::Ranks(vec![ranker]) } else { Shape::Any };
        synthesis.solve(g, Some(states), &shape, context)?;

        let cnf = Rc::new(RefCell::new(Cnf::default()));
        let mut encoding = Encoding::new(Builder::new(Box::new(Recorder(cnf.clone()))), Some(states), &shape);
        synthesis.encode(g, &mut encoding)?;
        let mut text = format!("c The synthesis query for an invariant of at most {states} states that starts in q0\n");
        let letter = |number: usize| {
            let letter = g.pick(synthesis.letters.classes[number], &candidate.oracle.game.tracks.all(NOW));
            letter.into_iter().map(|bit| if bit { '1' } else { '0' }).collect()
        };
        let _ = writeln!(text, "c tracks: {}", candidate.oracle.game.tracks.names().join(" ").escape_debug());
        for (lit, meaning) in encoding.invariant.iter().flat_map(|machine| machine.legend(letter)) {
            let _ = writeln!(text, "c {}: {meaning}", lit.to_dimacs());
        }
        let _ = write!(
            text,
            "c The other variables are the relation's template and runs on the examples.\n{}",
            cnf.borrow()
        );
        Ok(text)
    })
}
