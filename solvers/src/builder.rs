//! Fresh variables, constants and gates on top of a solver.

use crate::{Error, Lit, Model, Solver};

/// Writes clauses into a solver, and folds the constants [`Builder::TRUE`] and [`Builder::FALSE`] away.
pub struct Builder {
    solver: Box<dyn Solver>,
    variables: i32,
    buffer: Vec<Lit>,
}

impl Builder {
    /// The literal that is always true.
    pub const TRUE: Lit = Lit(1);
    /// The literal that is always false.
    pub const FALSE: Lit = Lit(-1);

    /// Takes over a solver that has no clauses yet.
    pub fn new(mut solver: Box<dyn Solver>) -> Builder {
        solver.add_clause(&[Builder::TRUE]);
        Builder { solver, variables: 1, buffer: Vec::new() }
    }

    /// The literal with this fixed value.
    pub fn constant(value: bool) -> Lit {
        if value { Builder::TRUE } else { Builder::FALSE }
    }

    /// A new variable.
    pub fn fresh(&mut self) -> Lit {
        self.variables += 1;
        Lit(self.variables)
    }

    /// Requires one of the literals.
    pub fn clause(&mut self, literals: impl IntoIterator<Item = Lit>) {
        self.buffer.clear();
        self.buffer.extend(literals.into_iter().filter(|&lit| lit != Builder::FALSE));
        if !self.buffer.contains(&Builder::TRUE) {
            self.solver.add_clause(&self.buffer);
        }
    }

    /// Forbids any two of the literals together.
    pub fn at_most_one(&mut self, literals: &[Lit]) {
        if literals.len() <= 8 {
            for (index, &first) in literals.iter().enumerate() {
                literals[..index].iter().for_each(|&second| self.clause([!first, !second]));
            }
            return;
        }
        let mut earlier = Builder::FALSE;
        for &lit in literals {
            let seen = self.fresh();
            self.clause([!earlier, !lit]);
            self.clause([!earlier, seen]);
            self.clause([!lit, seen]);
            earlier = seen;
        }
    }

    /// `count` literals of which exactly one is true.
    pub fn one_hot(&mut self, count: usize) -> Vec<Lit> {
        match count {
            1 => vec![Builder::TRUE],
            2 => {
                let choice = self.fresh();
                vec![!choice, choice]
            }
            _ => {
                let literals: Vec<Lit> = (0..count).map(|_| self.fresh()).collect();
                self.clause(literals.iter().copied());
                self.at_most_one(&literals);
                literals
            }
        }
    }

    /// A literal that equals the conjunction.
    pub fn and(&mut self, literals: impl IntoIterator<Item = Lit>) -> Lit {
        let literals: Vec<Lit> = literals.into_iter().filter(|&lit| lit != Builder::TRUE).collect();
        match literals[..] {
            [] => Builder::TRUE,
            [only] => only,
            _ if literals.contains(&Builder::FALSE) => Builder::FALSE,
            _ => {
                let gate = self.fresh();
                literals.iter().for_each(|&lit| self.clause([!gate, lit]));
                self.clause(literals.iter().map(|&lit| !lit).chain([gate]));
                gate
            }
        }
    }

    /// A literal that equals the disjunction.
    pub fn or(&mut self, literals: impl IntoIterator<Item = Lit>) -> Lit {
        !self.and(literals.into_iter().map(|lit| !lit))
    }

    /// A literal that equals `then` where `test` holds, and `otherwise` elsewhere.
    pub fn ite(&mut self, test: Lit, then: Lit, otherwise: Lit) -> Lit {
        match (test, then, otherwise) {
            (Builder::TRUE, ..) => then,
            (Builder::FALSE, ..) => otherwise,
            (_, Builder::TRUE, Builder::FALSE) => test,
            (_, Builder::FALSE, Builder::TRUE) => !test,
            _ if then == otherwise => then,
            _ => {
                let gate = self.fresh();
                self.clause([!test, !then, gate]);
                self.clause([!test, then, !gate]);
                self.clause([test, !otherwise, gate]);
                self.clause([test, otherwise, !gate]);
                gate
            }
        }
    }

    /// See [`Solver::solve`].
    pub fn solve(&mut self, assumptions: &[Lit]) -> Result<Option<Model>, Error> {
        self.solver.solve(assumptions)
    }

    /// See [`Solver::core`].
    pub fn core(&self) -> Option<Vec<Lit>> {
        self.solver.core()
    }
}
