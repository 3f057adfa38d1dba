//! Clauses in memory, and their DIMACS text.

use std::fmt;

use crate::Lit;

/// A list of clauses. It displays as DIMACS.
#[derive(Clone, Debug, Default)]
pub struct Cnf {
    literals: Vec<Lit>,
    ends: Vec<usize>,
    variables: usize,
}

impl Cnf {
    /// Appends a clause.
    pub fn add(&mut self, clause: &[Lit]) {
        self.variables = clause.iter().fold(self.variables, |most, lit| most.max(lit.index() + 1));
        self.literals.extend_from_slice(clause);
        self.ends.push(self.literals.len());
    }

    /// The clauses, oldest first.
    pub fn clauses(&self) -> impl Iterator<Item = &[Lit]> {
        let starts = std::iter::once(0).chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| &self.literals[start..end])
    }

    pub(crate) fn variables(&self) -> usize {
        self.variables
    }

    pub(crate) fn with_units(&self, units: &[Lit]) -> Cnf {
        let mut cnf = self.clone();
        units.iter().for_each(|&unit| cnf.add(&[unit]));
        cnf
    }
}

impl fmt::Display for Cnf {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "p cnf {} {}", self.variables, self.ends.len())?;
        for clause in self.clauses() {
            for lit in clause {
                write!(out, "{} ", lit.to_dimacs())?;
            }
            writeln!(out, "0")?;
        }
        Ok(())
    }
}
