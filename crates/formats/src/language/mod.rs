//! The protocol language, which `docs/language.md` describes, and formulas about any rule system.
//!
//! Reading checks names and types, and solves nothing.

mod aggregates;
mod constants;
mod declarations;
mod errors;
mod expand;
mod expression;
mod extremes;
mod formula;
mod hints;
mod operators;
mod order;
mod outline;
mod parse;
mod rules;
mod scope;
mod sequences;
pub mod show;
mod stuttering;
#[cfg(test)]
mod tests;
mod types;

pub use outline::{Outline, TemplateUse, one_line, template_uses};
pub use parse::is_usable_name;
pub use scope::Vocabulary;
pub use show::show;
pub use types::MOST_VALUES;

use hyperreg_model::error::Error;
use hyperreg_model::rules::{Check, Invariant, Property, RuleSystem, Term, Terms};
use hyperreg_model::source::{Source, Span};

use scope::Scope;

pub struct Protocol {
    pub system: RuleSystem,
    /// The span of each is that of its formula.
    pub properties: Vec<Property>,
    pub vocabulary: Vocabulary,
    pub outline: Outline,
    pub warnings: Vec<String>,
    /// For each initial value that might be missing or outside its type, the starts at which it is.
    /// The protocol is in error if there is such a start, and only a search can tell.
    pub faulty_starts: Vec<(Span, Term)>,
}

pub fn read(source: &Source) -> Result<Protocol, Error> {
    read_with(source, &[], None)
}

/// `settings` gives constants a value, by their names. Of two for one name, the later counts. If a property has
/// the name `alone`, the others are only parsed, and left out.
pub fn read_with(source: &Source, settings: &[(String, String)], alone: Option<&str>) -> Result<Protocol, Error> {
    let mut text = parse::protocol(source)?;
    if let Some(at) = text.properties.iter().position(|property| Some(property.name.as_str()) == alone) {
        text.properties = vec![text.properties.swap_remove(at)];
    }
    let mut system = RuleSystem::new(Terms::default());
    system.is_ring = text.is_ring;
    system.terms.sorts[0].least = text.least_size.unwrap_or(1);
    let mut scope = Scope::new(source, &mut system, Vocabulary::default());
    scope.knows_rules = false;
    scope.declare(&text, settings)?;
    let axioms = scope.axioms(&text, settings)?;
    let faulty_starts = scope.start(&text, axioms)?;
    text.rules.iter().try_for_each(|rule| scope.add_rule(rule))?;
    text.specifications.iter().try_for_each(|(name, rules)| scope.add_specification(name, rules))?;
    scope.knows_rules = true;
    for group in &text.fairness {
        let group = scope.fairness(group)?;
        scope.system.fairness.push(group);
    }
    let finals = text.finals.iter().map(|condition| scope.whole_condition(condition));
    let finals = finals.collect::<Result<Vec<_>, _>>()?;
    scope.system.finished = scope.system.terms.or(finals);
    for (name, condition) in &text.invariants {
        let check = Check { name: name.clone(), holds: scope.whole_condition(condition)?, span: condition.span };
        scope.system.invariants.push(Invariant { check, is_claimed: true });
    }
    scope.name_specifications();
    let properties = text.properties.iter().map(|property| scope.property(property)).collect::<Result<_, _>>()?;
    let Scope { vocabulary, warnings, .. } = scope;
    Ok(Protocol { system, properties, vocabulary, outline: text.outline, warnings, faulty_starts })
}

/// A file with a formula or a template, and its warnings. If it speaks of steps, the system starts
/// to record them.
pub fn read_property(
    source: &Source,
    system: &mut RuleSystem,
    vocabulary: &Vocabulary,
) -> Result<(Property, Vec<String>), Error> {
    let mut scope = Scope::new(source, system, vocabulary.clone());
    Ok((scope.property(&parse::formula_file(source)?)?, scope.warnings))
}

/// A condition on one state, which names no trace.
#[cfg(test)]
fn read_condition(source: &Source, system: &mut RuleSystem, vocabulary: &Vocabulary) -> Result<Term, Error> {
    Scope::new(source, system, vocabulary.clone()).whole_condition(&parse::lone_expression(source)?)
}
