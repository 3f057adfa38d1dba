//! varisat: incremental, but not `Send` and not interruptible, so a thread owns it and an
//! interrupted run leaves that thread behind.

use std::cell::Cell;
use std::sync::mpsc::{Receiver, Sender, channel};

use varisat::ExtendFormula;
use varisat::checker::{CheckedProofStep, CheckerData, ProofProcessor};

use crate::{Cnf, Error, Interrupt, Lit, Model, Solver, waiting};

type Answer = Result<Option<Model>, Error>;

pub(crate) struct Varisat {
    unsent: Cnf,
    questions: Sender<(Cnf, Vec<Lit>)>,
    answers: Receiver<Answer>,
    interrupt: Interrupt,
}

fn convert(literals: &[Lit]) -> Vec<varisat::Lit> {
    literals.iter().map(|lit| varisat::Lit::from_dimacs(lit.to_dimacs() as isize)).collect()
}

/// Notes what varisat's proof checker has accepted.
#[derive(Default)]
struct Refutation {
    of_clauses: Cell<bool>,
    of_assumptions: Cell<bool>,
}

impl ProofProcessor for &Refutation {
    fn process_step(&mut self, step: &CheckedProofStep, _: CheckerData) -> anyhow::Result<()> {
        match step {
            CheckedProofStep::AtClause { clause: [], .. } | CheckedProofStep::AddClause { clause: [], .. } => {
                self.of_clauses.set(true)
            }
            CheckedProofStep::Assumptions { .. } => self.of_assumptions.set(false),
            CheckedProofStep::FailedAssumptions { .. } => self.of_assumptions.set(true),
            _ => {}
        }
        Ok(())
    }
}

fn serve(checks_proofs: bool, questions: Receiver<(Cnf, Vec<Lit>)>, answers: Sender<Answer>) {
    let refutation = Refutation::default();
    let (mut processor, is_refuted) = (&refutation, || refutation.of_clauses.get() || refutation.of_assumptions.take());
    let mut solver = varisat::Solver::new();
    if checks_proofs {
        solver.add_proof_processor(&mut processor);
    }
    for (cnf, assumptions) in questions {
        cnf.clauses().for_each(|clause| solver.add_clause(&convert(clause)));
        solver.assume(&convert(&assumptions));
        let answer = match solver.solve() {
            Err(cause) => Err(Error::failed("varisat", cause)),
            Ok(false) if checks_proofs && !is_refuted() => Err(Error::failed("varisat", "its proof is incomplete")),
            Ok(satisfiable) => Ok(solver.model().filter(|_| satisfiable).map(|literals| {
                let variables = literals.iter().map(|lit| lit.index() + 1).max().unwrap_or(0);
                Model::from_dimacs(literals.iter().map(|lit| lit.to_dimacs() as i32), variables)
            })),
        };
        if answers.send(answer).is_err() {
            return;
        }
    }
}

impl Varisat {
    pub fn new(checks_proofs: bool, interrupt: Interrupt) -> Varisat {
        let (questions, asked) = channel();
        let (answered, answers) = channel();
        // A thread that cannot start closes both channels, which `solve` reports.
        let _ = std::thread::Builder::new().spawn(move || serve(checks_proofs, asked, answered));
        Varisat { unsent: Cnf::default(), questions, answers, interrupt }
    }
}

impl Solver for Varisat {
    fn add_clause(&mut self, clause: &[Lit]) {
        self.unsent.add(clause);
    }

    fn solve(&mut self, assumptions: &[Lit]) -> Answer {
        let question = (std::mem::take(&mut self.unsent), assumptions.to_vec());
        self.questions.send(question).map_err(|_| Error::failed("varisat", "it crashed"))?;
        waiting::receive("varisat", &self.answers, &self.interrupt)?
    }
}
