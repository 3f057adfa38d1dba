//! A problem in the formats of other tools.

mod automata;
mod horn;
mod parahyper;
mod smv;
mod syntax;
mod tla;

use clap::ValueEnum;

use crate::automata::Bdds;
use crate::budget::Budget;
use crate::context::Context;
use crate::driver::check::{with_budget, with_loaded, with_question};
use crate::driver::input::{Input, Question, Role, Subject};
use crate::engines::finite;
use crate::engines::regular;
use crate::error::{Error, Outcome};
use crate::model::{Problem, Property};
use crate::options::Options;
use crate::report::{Automaton, FORMAT_VERSION, File};

/// What [`export`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[non_exhaustive]
pub enum Format {
    /// The automata as Mata files, with the symbol mapping and the formula
    Mata,
    /// The automata for Graphviz
    Dot,
    /// One size as a NuSMV model, with the formula in HyperLasso's syntax
    Smv,
    /// A TLA+ module with the size as a constant, and a configuration for TLC
    Tla,
    /// A safety property as constrained Horn clauses in SMT-LIB
    Horn,
    /// The system at one size and the formula's body as Büchi automata
    Hoa,
    /// The query for an invariant of --max-states states
    Dimacs,
}

impl Format {
    /// The files of an export as one text that a reader of the format takes. Where it takes only one
    /// file, the others follow as comments.
    pub fn join(self, files: &[File]) -> String {
        let (comment, all_count) = match self {
            Format::Smv => ("-- ", false),
            Format::Tla => ("\\* ", false),
            Format::Mata => ("# ", true),
            _ => return files.iter().map(|file| file.text.as_str()).collect(),
        };
        let part = |(number, File { name, text }): (usize, &File)| match all_count {
            true if name.ends_with(".mata") => format!("{comment}{name}\n{text}\n"),
            false if number == 0 => text.clone(),
            _ => {
                format!("{comment}{name}\n")
                    + &text.lines().map(|line| format!("{comment}  {line}\n")).collect::<String>()
            }
        };
        files.iter().enumerate().map(part).collect()
    }
}

/// The first comment of a file.
fn signature() -> String {
    format!("Written by hyperreg, export format {FORMAT_VERSION}.")
}

fn problem(question: &Question) -> Result<&Problem, Error> {
    match &question.subject {
        Subject::Parameterized(problem) => Ok(problem),
        _ => Err(Error::usage("this format needs a parameterized system; --model goes with --to hoa")),
    }
}

/// Hands over the automata of the input: those of the system alone, unless one property is named.
fn with_automata<T: Send>(
    input: &Input,
    options: &Options,
    work: impl FnOnce(automata::Parts, &Budget) -> Outcome<T> + Send,
) -> Result<T, Error> {
    if input.get(Role::Formula).or(input.get(Role::Problem)).is_some() || input.property().is_some() {
        return with_question(input, options, |question, budget| {
            let Problem { system, property } = problem(question)?;
            work(automata::Parts { system, property: Some(property), formula: question.formula() }, budget)
        });
    }
    with_budget(input, options, |budget| {
        let system = input.system(&Bdds::new(budget.clone()))?;
        work(automata::Parts { system: &system, property: None, formula: None }, budget)
    })
}

/// The automata of a parameterized input in the user's names, as [`crate::Report::system`] holds them.
/// Those that are too large to draw come without their edges.
pub fn automata(input: &Input, options: &Options) -> Result<Vec<Automaton>, Error> {
    with_automata(input, options, |parts, budget| parts.sketches(64, budget))
}

fn hoa(question: &Question, options: &Options, budget: &Budget) -> Outcome<Vec<File>> {
    let mut files = Vec::new();
    match &question.subject {
        Subject::Finite(problem) => {
            for (trace, bound) in problem.formula.prefix.iter().enumerate().take(problem.models.len()) {
                let name = if problem.models.len() == 1 {
                    "system.hoa".to_owned()
                } else {
                    format!("system-{}.hoa", bound.name)
                };
                files.push(File::new(&name, finite::model_hoa(problem, trace, options, budget)?));
            }
            files.push(File::new("formula.hoa", finite::body_hoa(problem, options, budget)?));
        }
        _ => {
            let Problem { system, property } = problem(question)?;
            let size = options.size.ok_or_else(|| Error::usage("--to hoa needs --size"))?;
            if matches!(property, Property::Game { .. }) {
                return Err(Error::usage("a game is no property of traces, so HOA cannot hold it").into());
            }
            // A bad configuration counts even if the run cannot go on.
            let is_safety = matches!(property, Property::Safety { .. });
            let lasting = is_safety.then(|| system.stuttering(&Bdds::new(budget.clone()))).transpose()?;
            files
                .push(File::new("system.hoa", finite::instance_hoa(lasting.as_ref().unwrap_or(system), size, budget)?));
            if let Some(formula) = question.formula() {
                files.push(File::new("formula.hoa", finite::instance_body_hoa(system, formula, size, budget)?));
            }
        }
    }
    Ok(files)
}

/// Writes the input in another tool's format. [`Options::size`] is the size, where the format has one.
pub fn export(input: &Input, options: &Options, format: Format) -> Result<Vec<File>, Error> {
    match format {
        Format::Mata => with_automata(input, options, |parts, budget| parts.mata(budget)),
        Format::Dot => with_automata(input, options, |parts, budget| parts.dot(budget)),
        Format::Tla => {
            with_loaded(input, options, |loaded, budget| tla::write(&loaded.questions, options.size, budget))
        }
        Format::Smv => with_question(input, options, |question, budget| {
            let problem = problem(question)?;
            smv::write(problem, options.size.ok_or_else(|| Error::usage("--to smv needs --size"))?, budget)
        }),
        Format::Horn => with_question(input, options, |question, budget| {
            Ok(vec![File::new("problem.smt2", horn::write(problem(question)?, options.size, budget)?)])
        }),
        Format::Hoa => with_question(input, options, |question, budget| hoa(question, options, budget)),
        Format::Dimacs => with_question(input, options, |question, budget| {
            options.max_states.ok_or_else(|| Error::usage("--to dimacs needs --max-states"))?;
            let query = regular::synthesis_query(problem(question)?, &Context::new(options), budget)?;
            Ok(vec![File::new("query.cnf", format!("c {}\n{query}", signature()))])
        }),
    }
}
