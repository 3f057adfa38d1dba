//! Checks every model of a backend against the clauses.

use crate::{Cnf, Error, Lit, Model, Solver};

pub(crate) struct Checked {
    pub name: String,
    pub inner: Box<dyn Solver>,
    pub cnf: Cnf,
}

impl Solver for Checked {
    fn add_clause(&mut self, clause: &[Lit]) {
        self.cnf.add(clause);
        self.inner.add_clause(clause);
    }

    fn solve(&mut self, assumptions: &[Lit]) -> Result<Option<Model>, Error> {
        let Some(model) = self.inner.solve(assumptions)? else { return Ok(None) };
        let satisfies = |clause: &[Lit]| clause.iter().any(|&lit| model.value(lit));
        if self.cnf.clauses().all(satisfies) && assumptions.iter().all(|&lit| model.value(lit)) {
            Ok(Some(model))
        } else {
            Err(Error::failed(&self.name, "its model does not satisfy the clauses"))
        }
    }

    fn core(&self) -> Option<Vec<Lit>> {
        self.inner.core()
    }
}
