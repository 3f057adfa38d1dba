//! Any program that reads DIMACS.

use std::process::{Command, Output};

use crate::{Cnf, Error, Interrupt, Lit, Model, Solver, process};

/// Where a program puts its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    /// `s` and `v` lines on stdout.
    Competition,
    /// `SAT` or `UNSAT` and the literals, in the file named by a second argument.
    ResultFile,
}

pub(crate) struct External {
    pub program: String,
    pub arguments: Vec<String>,
    pub answer: Answer,
    pub cnf: Cnf,
    pub interrupt: Interrupt,
}

/// The status words and the text of the literals.
fn split(answer: Answer, text: &str) -> (Vec<&str>, Vec<&str>) {
    let tagged = |tag| text.lines().filter_map(move |line| line.strip_prefix(tag)).map(str::trim);
    match answer {
        Answer::Competition => (tagged("s ").collect(), tagged("v ").collect()),
        Answer::ResultFile => (text.lines().take(1).collect(), text.lines().skip(1).collect()),
    }
}

/// An answer counts only if the status and the exit code agree. Wrappers may exit with 0.
fn read(answer: Answer, text: &str, output: &Output, variables: usize) -> Result<Option<Model>, String> {
    let (status, values) = split(answer, text);
    match (status.as_slice(), output.status.code()) {
        (["UNSATISFIABLE" | "UNSAT"], Some(0 | 20)) => Ok(None),
        (["SATISFIABLE" | "SAT"], Some(0 | 10)) => {
            let words = values.iter().flat_map(|line| line.split_whitespace());
            let numbers = words.map(|word| word.parse().map_err(|_| format!("its model holds `{word}`")));
            Ok(Some(Model::from_dimacs(numbers.collect::<Result<Vec<i32>, _>>()?, variables)))
        }
        _ => {
            let errors = String::from_utf8_lossy(&output.stderr);
            let last = errors.lines().chain(text.lines().last()).find(|line| !line.trim().is_empty());
            let said: String = last.unwrap_or("nothing").chars().take(200).collect();
            Err(format!("it gave no answer ({}) and printed: {said}", output.status))
        }
    }
}

impl Solver for External {
    fn add_clause(&mut self, clause: &[Lit]) {
        self.cnf.add(clause);
    }

    fn solve(&mut self, assumptions: &[Lit]) -> Result<Option<Model>, Error> {
        let failed = |cause: std::io::Error| Error::failed(&self.program, cause);
        let cnf = self.cnf.with_units(assumptions);
        let folder = tempfile::tempdir().map_err(failed)?;
        let (question, result) = (folder.path().join("question.cnf"), folder.path().join("result"));
        std::fs::write(&question, cnf.to_string()).map_err(failed)?;
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).arg(&question);
        if self.answer == Answer::ResultFile {
            command.arg(&result);
        }
        let output = process::run(command, &self.interrupt)?;
        let text = match self.answer {
            Answer::Competition => String::from_utf8_lossy(&output.stdout).into_owned(),
            Answer::ResultFile => std::fs::read_to_string(&result).unwrap_or_default(),
        };
        read(self.answer, &text, &output, cnf.variables()).map_err(|cause| Error::failed(&self.program, cause))
    }
}
