//! What the readers of mypyvy and Ivy share: both describe a system in first-order logic over sorts of any size.
//!
//! A formula is parsed (`parse.rs`, `tree.rs`), gets the sorts of its variables (`sorts.rs`) and becomes a term
//! (`reading.rs`) over the declared symbols (`signature.rs`). A step is first a relation between two states, of
//! which as much as possible is solved into updates (`step.rs`, `assignments.rs`). `show.rs` goes the other way.

mod assignments;
mod parse;
mod reading;
mod show;
mod signature;
mod sorts;
mod step;
#[cfg(test)]
pub(crate) mod tests;
mod tree;

pub(crate) use parse::{Syntax, parser};
pub(crate) use reading::{Reading, States, Typed};
pub use show::{declaration, show};
pub(crate) use signature::{Macro, Meaning, Signature, in_order_of_use};
pub(crate) use step::Step;
pub(crate) use tree::{Binding, Expr, Form, Name};

use hyperreg_model::rules::{Check, Goal, Property, RuleSystem, Term};
use hyperreg_model::source::{Source, Span};
use indexmap::IndexMap;

use crate::language::Outline;

/// A file of mypyvy or Ivy.
pub struct Specification {
    pub system: RuleSystem,
    /// One property with all that the file claims, and then one for each label. Several claims may have the same.
    pub properties: Vec<Property>,
    /// What the file has that is no part of the verdict.
    pub notes: Vec<String>,
    pub outline: Outline,
}

/// A condition that the file claims of every reachable state.
pub(crate) struct Claim {
    pub check: Check,
    pub is_labelled: bool,
}

impl Claim {
    /// Without a label, it is called by its keyword and its line.
    pub fn new(source: &Source, keyword: &str, label: Option<&str>, span: Span, holds: Term) -> Claim {
        let line = || source.text()[..span.start as usize].matches('\n').count() + 1;
        let name = label.map_or_else(|| format!("{keyword} (line {})", line()), str::to_owned);
        Claim { check: Check { name, holds, span }, is_labelled: label.is_some() }
    }
}

impl Specification {
    pub(crate) fn new(system: RuleSystem, claims: Vec<Claim>, notes: Vec<String>, outline: Outline) -> Specification {
        let property = |name: &str, checks: Vec<Check>| Property::new(name, checks[0].span, Goal::Safety(checks));
        let all = (!claims.is_empty()).then(|| property("safety", claims.iter().map(|it| it.check.clone()).collect()));
        let mut labelled: IndexMap<&str, Vec<Check>> = IndexMap::new();
        for claim in claims.iter().filter(|claim| claim.is_labelled && claim.check.name != "safety") {
            labelled.entry(&claim.check.name).or_default().push(claim.check.clone());
        }
        let each = labelled.into_iter().map(|(label, checks)| property(label, checks));
        Specification { system, properties: all.into_iter().chain(each).collect(), notes, outline }
    }
}
