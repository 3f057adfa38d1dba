//! The trusted checker of quantified proofs. It shares no code with the search for them.
//!
//! A property becomes some [`Case`]s, each a rule system that must have no run of some kind
//! (`cases.rs`, from `product.rs`, `strategy.rs` and `monitor.rs`). The argument for a case becomes
//! first-order obligations (`obligations.rs`, then `thresholds.rs`). Those are decided by
//! instantiation and SAT (`decide.rs`, on `ground/` and `elements.rs`), or else by automata
//! (`words.rs`). `docs/quantified.md` gives the reasons why each step is sound.

mod cases;
mod decide;
mod elements;
mod ground;
mod monitor;
mod obligations;
mod product;
mod strategy;
mod table;
#[cfg(test)]
mod tests;
mod thresholds;
mod words;

use serde::{Deserialize, Serialize};

pub use cases::{Case, Cases};
pub use decide::Queries;
pub use obligations::{Limit, Obligation, after};
pub use product::{Product, frozen_name};
pub use strategy::{Renaming, are_images};
pub use table::{Open, Parts, Stored};
pub use words::Words;

use crate::budget::Budget;
use crate::error::Outcome;
use crate::model::rules::{Property, RuleSystem, Term};

/// Why a proof is not accepted, or why a property has none of this kind.
pub type Checked<T> = Result<T, String>;

/// The binder of a set has the domain of a process, and all that follows would take it for one.
const NO_SETS: &str = "quantified lemmas do not cover sets of processes";

/// The version of the stored form of a [`Proof`].
pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proof {
    pub version: u32,
    /// One for each existential trace.
    pub strategies: Stored<Vec<Strategy>>,
    /// One for each case.
    pub arguments: Vec<Stored<Argument>>,
}

/// How an existential trace starts, and how it answers each step of the traces before it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Strategy {
    /// The earlier trace that it follows.
    pub copies: usize,
    /// Two processes that take each other's parts.
    pub exchanged: Option<[Open; 2]>,
    /// Whether each process takes the part of the one that is as far from the other end, in place of an exchange.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_mirrored: bool,
    /// The parameters that take no part in that exchange, each as the place of its rule and its own.
    pub unexchanged: Vec<(usize, usize)>,
    /// By name, the first values of the variables that are not copied.
    pub start: Vec<(String, Open)>,
    /// By name, the free choices that are not copied. They may read the next state of earlier traces.
    pub choices: Vec<(String, Open)>,
    /// What each answer must achieve. Trace 1 in it is the next state.
    pub keeps: Open,
    /// The first kind of answer that is possible is taken.
    pub answers: Vec<Answer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// No step is made: the witness is the copied run itself, renamed. As the only answer of every strategy, and with
    /// an exchange only where the system treats all processes alike, so that this is a run, and as fair.
    Image,
    /// The same rule, with the same parameters and choices.
    Same,
    /// A rule of the same name for the same processes, with any other parameters and choices.
    SameProcesses,
    /// A rule of the same name, with any parameters and choices.
    SameRule,
    /// Another rule for the same processes, with any other parameters and choices.
    OtherRule,
    /// A rule that changes nothing.
    Idle,
    Any,
}

/// Why one case cannot happen.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Argument {
    /// They are inductive together.
    pub lemmas: Vec<Open>,
    /// Why no run is infinite and fair. Without it, the lemmas exclude the state that the case awaits.
    pub limit: Option<Vec<Deduction>>,
    /// Groups of sets to which an obligation may apply induction along the order of the processes.
    pub inductions: Vec<Vec<Extreme>>,
    /// Whether automata decide the obligations that a few instances of the lemmas do not.
    pub uses_automata: bool,
}

/// A step from what holds on an infinite fair run from some time on, to more of the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub enum Deduction {
    /// For each value of its binders, this number or condition never rises, so in the end it stays
    /// as it is. With a direction, it may rise at one process if it falls at an earlier one.
    Settles { rank: Open, direction: Option<Direction> },
    /// Once `region` holds, it holds for ever and the fairness condition at this place is neglected.
    /// Its first binders stand for those of the condition.
    Neglects { condition: usize, region: Open },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    FromLeft,
    FromRight,
}

/// A set of processes. If it has a member, it has a first one in this direction.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Extreme {
    pub set: Open,
    pub direction: Direction,
    /// That one process is to the left of another, in place of `<`. The set then has a member with none before it,
    /// provided that this relation is a strict partial order on it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub order: Option<Open>,
}

impl Parts for Vec<Strategy> {
    fn parts(&mut self) -> Vec<&mut Open> {
        let mut parts = Vec::new();
        for strategy in self {
            parts.extend(strategy.exchanged.iter_mut().flatten());
            parts.extend(strategy.start.iter_mut().chain(&mut strategy.choices).map(|(_, value)| value));
            parts.push(&mut strategy.keeps);
        }
        parts
    }
}

impl Parts for Argument {
    fn parts(&mut self) -> Vec<&mut Open> {
        let deductions = self.limit.iter_mut().flatten().map(|deduction| match deduction {
            Deduction::Settles { rank: part, .. } | Deduction::Neglects { region: part, .. } => part,
        });
        let sets = self.inductions.iter_mut().flatten().flat_map(|it| it.order.iter_mut().chain([&mut it.set]));
        self.lemmas.iter_mut().chain(deductions).chain(sets).collect()
    }
}

impl Cases {
    fn open(&self, at: usize, stored: &Stored<Argument>) -> Checked<(Case, Argument)> {
        let mut case = self.case(at, stored.content.limit.is_some())?;
        let argument = stored.import(&mut case.system.terms, 0)?;
        Ok((case, argument))
    }

    /// Whether an argument refutes the case at this place.
    pub fn accepts(&self, at: usize, stored: &Stored<Argument>, budget: &Budget) -> Outcome<bool> {
        is_valid(self.open(at, stored).and_then(|(case, argument)| case.queries(&argument)), budget)
    }
}

impl Proof {
    /// The cases of the property, each with its argument in the case's own terms.
    pub fn open(&self, system: &RuleSystem, property: &Property) -> Checked<Vec<(Case, Argument)>> {
        if self.version != VERSION {
            return Err(format!("the proof has version {}, and this release reads version {VERSION}", self.version));
        }
        let cases = Cases::new(Product::new(system, property)?, &self.strategies)?;
        if cases.len() != self.arguments.len() {
            return Err(format!("the property has {} cases, and the proof {}", cases.len(), self.arguments.len()));
        }
        self.arguments.iter().enumerate().map(|(at, stored)| cases.open(at, stored)).collect()
    }

    /// All that must be valid for the proof to be one, by case.
    pub fn queries(&self, system: &RuleSystem, property: &Property) -> Checked<Vec<Queries>> {
        self.open(system, property)?.into_iter().map(|(case, argument)| case.queries(&argument)).collect()
    }
}

/// Whether the proof shows the property for every size of each open sort.
pub fn check(system: &RuleSystem, property: &Property, proof: &Proof, budget: &Budget) -> Outcome<Checked<()>> {
    let cases = match proof.queries(system, property) {
        Ok(cases) => cases,
        Err(reason) => return Ok(Err(reason)),
    };
    for queries in &cases {
        if let Err(unproved) = queries.decide(budget)? {
            return Ok(Err(format!("it is not shown that {}", queries.describe(unproved))));
        }
    }
    Ok(Ok(()))
}

fn is_valid(queries: Checked<Queries>, budget: &Budget) -> Outcome<bool> {
    queries.map_or(Ok(false), |queries| Ok(queries.decide(budget)?.is_ok()))
}

/// Whether it can be shown that the premises imply the conclusion at every size.
pub fn entails(system: &RuleSystem, premises: &[Term], conclusion: Term, budget: &Budget) -> Outcome<bool> {
    let obligation = Obligation::new("the conclusion follows".to_owned(), Vec::new(), Term::TRUE, conclusion);
    is_valid(Queries::new(system.terms.clone(), premises.to_vec(), vec![obligation], Vec::new(), &[]), budget)
}

/// Whether it can be shown that the conditions are inductive together at every size.
pub fn is_inductive(system: &RuleSystem, conditions: &[Term], budget: &Budget) -> Outcome<bool> {
    let mut case = Case::plain(system.clone(), Vec::new());
    let lemmas = conditions.iter().map(|&condition| Open::closed(condition)).collect();
    // The way through a table gives the lemmas binders of their own.
    let stored = Stored::export(&system.terms, Argument { lemmas, ..Argument::default() });
    is_valid(stored.import(&mut case.system.terms, 0).and_then(|argument| case.queries(&argument)), budget)
}
