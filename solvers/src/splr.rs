//! splr: a fresh solver for each call, because a reused one gives wrong answers.

use std::sync::mpsc::channel;
use std::time::Instant;

use splr::{Certificate, Config, SolveIF, SolverError};

use crate::{Cnf, Error, Interrupt, Lit, Model, Solver, waiting};

pub(crate) struct Splr {
    pub cnf: Cnf,
    pub interrupt: Interrupt,
}

/// splr expects clauses without repeated or opposite literals.
fn normalized(clause: &[Lit]) -> Option<Vec<i32>> {
    let mut numbers: Vec<i32> = clause.iter().map(|lit| lit.to_dimacs()).collect();
    numbers.sort_unstable_by_key(|number| (number.abs(), *number));
    numbers.dedup();
    numbers.windows(2).all(|pair| pair[0] != -pair[1]).then_some(numbers)
}

fn run(clauses: &[Vec<i32>], seconds: f64) -> Result<Certificate, SolverError> {
    let config = Config { c_timeout: seconds, quiet_mode: true, ..Config::default() };
    match splr::Solver::try_from((config, clauses)) {
        Ok(mut solver) => solver.solve(),
        Err(early) => early,
    }
}

impl Solver for Splr {
    fn add_clause(&mut self, clause: &[Lit]) {
        self.cnf.add(clause);
    }

    fn solve(&mut self, assumptions: &[Lit]) -> Result<Option<Model>, Error> {
        let cnf = self.cnf.with_units(assumptions);
        let clauses: Vec<Vec<i32>> = cnf.clauses().filter_map(normalized).collect();
        if clauses.is_empty() {
            return Ok(Some(Model::default()));
        }
        if clauses.iter().any(Vec::is_empty) {
            return Ok(None);
        }
        // One second past the deadline, so that the interrupt is what ends the call.
        let left = |deadline: Instant| deadline.saturating_duration_since(Instant::now()).as_secs_f64() + 1.0;
        let seconds = self.interrupt.deadline.map_or(1e9, left);
        let (sender, receiver) = channel();
        std::thread::Builder::new()
            .spawn(move || sender.send(run(&clauses, seconds)).is_ok())
            .map_err(|cause| Error::failed("splr", cause))?;
        match waiting::receive("splr", &receiver, &self.interrupt)? {
            Ok(Certificate::SAT(numbers)) => Ok(Some(Model::from_dimacs(numbers, cnf.variables()))),
            Ok(Certificate::UNSAT)
            | Err(SolverError::EmptyClause | SolverError::Inconsistent | SolverError::RootLevelConflict(_)) => Ok(None),
            Err(SolverError::TimeOut) => Err(Error::Interrupted),
            Err(cause) => Err(Error::failed("splr", cause)),
        }
    }
}
