//! Reads the texts of an input into questions, and says what is wrong or doubtful about a file whatever is asked of it.

pub(crate) mod input;
mod invariants;
mod lint;
mod models;
pub(crate) mod question;
pub(crate) mod rules;
pub(crate) mod starts;

use hyperreg_budget::Budget;
use hyperreg_model::error::{Error, Failure, Outcome};
use hyperreg_model::limits;
use hyperreg_race::portfolio::with_stack;

use crate::options::Options;
use crate::report::Verdict;
use input::{Input, Role};
use question::{Loaded, Question};

/// The name of each property that a protocol declares, and the verdict that its author expects.
pub fn properties(input: &Input, options: &Options) -> Result<Vec<(String, Option<Verdict>)>, Error> {
    let declared = |question: &Question| Some((question.name.clone()?, question.expected.map(Verdict::of)));
    with_budget(input, options, |budget| {
        Ok(input.load(options, budget)?.questions.iter().filter_map(declared).collect())
    })
}

/// Runs work that has no unknown verdict to give, so that a stopped budget is an error.
pub(crate) fn with_budget<T: Send>(
    input: &Input,
    options: &Options,
    work: impl FnOnce(&Budget) -> Outcome<T> + Send,
) -> Result<T, Error> {
    validate(input, options)?;
    let budget = options.budget();
    let outcome = with_stack(|| work(&budget));
    Ok(budget.status().map_err(Failure::from).and(outcome)?)
}

/// The same for work on the input's properties, with a rule system as automata.
fn with_loaded<T: Send>(
    input: &Input,
    options: &Options,
    work: impl FnOnce(&Loaded, &Budget) -> Outcome<T> + Send,
) -> Result<T, Error> {
    with_budget(input, options, |budget| {
        let mut loaded = input.load(options, budget)?;
        loaded.use_automata(budget)?;
        work(&loaded, budget)
    })
}

/// The same for work on exactly one property.
pub(crate) fn with_question<T: Send>(
    input: &Input,
    options: &Options,
    work: impl FnOnce(&Question, &Budget) -> Outcome<T> + Send,
) -> Result<T, Error> {
    with_loaded(input, options, |loaded, budget| work(loaded.only()?, budget))
}

pub(crate) fn validate(input: &Input, options: &Options) -> Result<(), Error> {
    input.fits(options)?;
    for (flag, size) in [("--size", options.size), ("--max-size", options.max_size)] {
        if flag == "--size" && size.is_some() && input.get(Role::Model).is_some() {
            return Err(Error::usage(format!("{flag} does not go with --model: a finite-state model has no sizes")));
        }
        if size.is_some_and(|size| size > limits::SIZE) {
            return Err(Error::usage(format!("{flag} is past the limit of {} processes", limits::SIZE)));
        }
    }
    let counts =
        [("--size", options.size), ("--max-states", options.max_states), ("--relation-bound", options.relation_bound)];
    match counts.into_iter().chain([("--jobs", Some(options.jobs))]).find(|(_, count)| *count == Some(0)) {
        Some((flag, _)) => Err(Error::usage(format!("{flag} must be at least 1"))),
        None => Ok(()),
    }
}
