//! varisat: incremental, but not `Send` and not interruptible, so a thread owns it and an
//! interrupted run leaves that thread behind.

use std::sync::mpsc::{Receiver, Sender, channel};

use varisat::ExtendFormula;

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

fn serve(questions: Receiver<(Cnf, Vec<Lit>)>, answers: Sender<Answer>) {
    let mut solver = varisat::Solver::new();
    for (cnf, assumptions) in questions {
        cnf.clauses().for_each(|clause| solver.add_clause(&convert(clause)));
        solver.assume(&convert(&assumptions));
        let answer = solver.solve().map_err(|cause| Error::failed("varisat", cause)).map(|satisfiable| {
            let literals = solver.model().filter(|_| satisfiable)?;
            let variables = literals.iter().map(|lit| lit.index() + 1).max().unwrap_or(0);
            Some(Model::from_dimacs(literals.iter().map(|lit| lit.to_dimacs() as i32), variables))
        });
        if answers.send(answer).is_err() {
            return;
        }
    }
}

impl Varisat {
    pub fn new(interrupt: Interrupt) -> Varisat {
        let (questions, asked) = channel();
        let (answered, answers) = channel();
        // A thread that cannot start closes both channels, which `solve` reports.
        let _ = std::thread::Builder::new().spawn(move || serve(asked, answered));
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
