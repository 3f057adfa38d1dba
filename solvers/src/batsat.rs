//! batsat: incremental, and it polls the interrupt itself.

use std::cell::Cell;

use batsat::{Callbacks, ClauseKind, SolverInterface, lbool};

use crate::{Error, Interrupt, Lit, Model, Solver};

const WORK_PER_DECISION: u64 = 20;
const WORK_PER_CONFLICT: u64 = 1500;

struct Poll {
    interrupt: Interrupt,
    work: Cell<u64>,
    stopped: Cell<bool>,
}

impl Callbacks for Poll {
    fn on_new_clause(&mut self, clause: &[batsat::Lit], kind: ClauseKind) {
        *self.work.get_mut() += if kind == ClauseKind::Learnt { WORK_PER_CONFLICT } else { clause.len() as u64 };
    }

    fn stop(&self) -> bool {
        self.work.set(self.work.get() + WORK_PER_DECISION);
        if self.work.get() > 2000 && self.interrupt.check(self.work.take()).is_err() {
            self.stopped.set(true);
        }
        self.stopped.get()
    }
}

pub(crate) struct Batsat {
    solver: batsat::Solver<Poll>,
    buffer: Vec<batsat::Lit>,
}

impl Batsat {
    pub fn new(interrupt: Interrupt) -> Batsat {
        let poll = Poll { interrupt, work: Cell::new(0), stopped: Cell::new(false) };
        Batsat { solver: batsat::Solver::new(Default::default(), poll), buffer: Vec::new() }
    }

    fn load(&mut self, literals: &[Lit]) {
        self.buffer.clear();
        for lit in literals {
            let variable = self.solver.var_of_int(lit.index() as u32);
            self.buffer.push(batsat::Lit::new(variable, lit.is_positive()));
        }
    }
}

impl Solver for Batsat {
    fn add_clause(&mut self, clause: &[Lit]) {
        self.load(clause);
        self.solver.add_clause_reuse(&mut self.buffer);
    }

    fn solve(&mut self, assumptions: &[Lit]) -> Result<Option<Model>, Error> {
        self.load(assumptions);
        let answer = self.solver.solve_limited(&self.buffer);
        if answer == lbool::TRUE {
            Ok(Some(Model(self.solver.get_model().iter().map(|&value| value == lbool::TRUE).collect())))
        } else if answer == lbool::FALSE {
            Ok(None)
        } else {
            Err(Error::Interrupted)
        }
    }

    fn core(&self) -> Option<Vec<Lit>> {
        // batsat gives the clause that it has learnt, so each literal is the negation of an assumption.
        let assumption = |lit: &batsat::Lit| Lit((lit.var().idx() as i32 + 1) * if lit.sign() { -1 } else { 1 });
        Some(self.solver.unsat_core().iter().map(assumption).collect())
    }
}
