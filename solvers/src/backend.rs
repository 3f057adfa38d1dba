//! The table of backends.

use crate::checked::Checked;
use crate::external::{Answer, External};
use crate::{Cnf, Error, Interrupt, Lit, Solver, batsat, splr, varisat};

/// A choice of SAT solver. The default is batsat.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Backend(Kind);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
enum Kind {
    #[default]
    Batsat,
    Varisat {
        checks_proofs: bool,
    },
    Splr,
    External {
        program: String,
        arguments: Vec<String>,
        answer: Answer,
    },
}

impl Backend {
    /// The names that [`Backend::named`] knows.
    pub const NAMES: &[&str] =
        &["batsat", "varisat", "splr", "cadical", "kissat", "cryptominisat5", "picosat", "minisat"];

    /// The backend of this name, installed or not.
    pub fn named(name: &str) -> Option<Backend> {
        let external = |answer| Kind::External { program: name.to_owned(), arguments: Vec::new(), answer };
        Some(Backend(match name {
            "batsat" => Kind::Batsat,
            "varisat" => Kind::Varisat { checks_proofs: false },
            "splr" => Kind::Splr,
            "minisat" => external(Answer::ResultFile),
            _ if Backend::NAMES.contains(&name) => external(Answer::Competition),
            _ => return None,
        }))
    }

    /// A solver that says UNSAT only once a proof checker has followed its derivation. Give it one
    /// assumption at most: with more, varisat can derive a wrong core, which its checker then refuses.
    pub fn proof_checked() -> Backend {
        Backend(Kind::Varisat { checks_proofs: true })
    }

    /// A program that takes a DIMACS file as its last argument and answers in the competition format.
    pub fn command(program: String, arguments: Vec<String>) -> Backend {
        Backend(Kind::External { program, arguments, answer: Answer::Competition })
    }

    /// The name of the backend or program.
    pub fn name(&self) -> &str {
        match &self.0 {
            Kind::Batsat => "batsat",
            Kind::Varisat { .. } => "varisat",
            Kind::Splr => "splr",
            Kind::External { program, .. } => program,
        }
    }

    /// Its name, and then the arguments of an external program.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let arguments = if let Kind::External { arguments, .. } = &self.0 { &arguments[..] } else { &[] };
        std::iter::once(self.name()).chain(arguments.iter().map(String::as_str))
    }

    /// Whether the solver is part of this crate.
    pub fn is_built_in(&self) -> bool {
        !matches!(self.0, Kind::External { .. })
    }

    /// Whether the solver can be started.
    pub fn is_installed(&self) -> bool {
        self.is_built_in() || which::which(self.name()).is_ok()
    }

    /// Starts a solver with no clauses.
    pub fn open(&self, interrupt: Interrupt) -> Box<dyn Solver> {
        let inner: Box<dyn Solver> = match self.0.clone() {
            Kind::Batsat => Box::new(batsat::Batsat::new(interrupt)),
            Kind::Varisat { checks_proofs } => Box::new(varisat::Varisat::new(checks_proofs, interrupt)),
            Kind::Splr => Box::new(splr::Splr { cnf: Cnf::default(), interrupt }),
            Kind::External { program, arguments, answer } => {
                Box::new(External { program, arguments, answer, cnf: Cnf::default(), interrupt })
            }
        };
        Box::new(Checked { name: self.name().to_owned(), inner, cnf: Cnf::default(), satisfying: Vec::new() })
    }

    /// Asks an external program one satisfiable question, so that a broken one shows before real work.
    pub fn probe(&self, interrupt: Interrupt) -> Result<(), Error> {
        if self.is_built_in() {
            return Ok(());
        }
        let mut solver = self.open(interrupt);
        solver.add_clause(&[Lit(1), Lit(2)]);
        solver.add_clause(&[Lit(-1)]);
        match solver.solve(&[])? {
            Some(_) => Ok(()),
            None => Err(Error::failed(self.name(), "it calls a satisfiable formula unsatisfiable")),
        }
    }
}
