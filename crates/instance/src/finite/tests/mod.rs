//! Tests of the pipeline against the definitions, against itself and against Spot.

mod instances;
mod judges;
mod rules;
mod terms;
mod verdicts;

use fastrand::Rng;
use hyperreg_budget::Budget;
use hyperreg_formats::{hyperltl, read_model};
use hyperreg_model::finite::{FiniteProblem, Model};
use hyperreg_model::interpret::State;
use hyperreg_model::source::Source;
use hyperreg_testkit::{has_tool, seeds};
use itertools::Itertools;

fn budget() -> Budget {
    Budget::unlimited()
}

fn one_of<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn problem(formula: &str, models: &[String]) -> FiniteProblem {
    let read =
        |text: &String| read_model(&Source::new("model", text)).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let (models, source): (Vec<Model>, _) = (models.iter().map(read).collect(), Source::new("formula", formula));
    let formula = hyperltl::read(&source, &models).unwrap_or_else(|error| panic!("{error}\n{formula}")).0;
    FiniteProblem { formula, models, source }
}

/// Every list with one item of each of the lists.
fn combinations<T: Clone>(lists: impl IntoIterator<Item = Vec<T>>) -> Vec<Vec<T>> {
    lists.into_iter().multi_cartesian_product().collect()
}

fn states(model: &Model) -> Vec<State> {
    combinations(model.variables.iter().map(|variable| variable.domain.values().collect()))
}
