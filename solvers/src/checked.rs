//! Checks every model of a backend against the clauses.

use crate::{Cnf, Error, Lit, Model, Solver};

pub(crate) struct Checked {
    pub name: String,
    pub inner: Box<dyn Solver>,
    pub cnf: Cnf,
    /// By clause: the literal that satisfied it in the last model, which mostly does so in the next too.
    pub satisfying: Vec<Option<Lit>>,
}

impl Solver for Checked {
    fn add_clause(&mut self, clause: &[Lit]) {
        self.cnf.add(clause);
        self.satisfying.push(None);
        self.inner.add_clause(clause);
    }

    fn solve(&mut self, assumptions: &[Lit]) -> Result<Option<Model>, Error> {
        let Some(model) = self.inner.solve(assumptions)? else { return Ok(None) };
        let satisfies = |(clause, known): (&[Lit], &mut Option<Lit>)| {
            if !known.is_some_and(|lit| model.value(lit)) {
                *known = clause.iter().copied().find(|&lit| model.value(lit));
            }
            known.is_some()
        };
        if self.cnf.clauses().zip(&mut self.satisfying).all(satisfies)
            && assumptions.iter().all(|&lit| model.value(lit))
        {
            Ok(Some(model))
        } else {
            Err(Error::failed(&self.name, "its model does not satisfy the clauses"))
        }
    }

    fn core(&self) -> Option<Vec<Lit>> {
        self.inner.core()
    }
}
