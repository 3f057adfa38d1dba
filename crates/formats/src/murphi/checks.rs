//! Faults as run-time errors, and as named checks on states.

use hyperreg_model::rules::{Binder, Check, RunTimeError, Term, Terms};
use hyperreg_model::source::{Source, Span};
use rustc_hash::FxHashMap;

use super::execute::{Cause, Fault};

/// The most characters of the file that a name quotes.
const QUOTED: usize = 60;

pub(super) struct Namer<'a> {
    source: &'a Source,
    line_ends: Vec<usize>,
}

/// That the term holds for all values of the parameters, which it must not bind itself.
pub(super) fn for_all(terms: &mut Terms, parameters: &[Binder], term: Term) -> Term {
    let fresh: Vec<Binder> = parameters.iter().map(|&parameter| terms.binder_like(parameter)).collect();
    let map: Vec<_> = parameters.iter().zip(&fresh).map(|(&old, &new)| (old, terms.bound(new))).collect();
    let term = terms.substitute(term, &map);
    terms.forall(&fresh, term)
}

impl<'a> Namer<'a> {
    pub fn new(source: &'a Source) -> Namer<'a> {
        Namer { source, line_ends: source.text().match_indices('\n').map(|(at, _)| at).collect() }
    }

    /// The check that the error does not occur. `owner` names the item whose code has it.
    pub fn check(&self, terms: &mut Terms, owner: &str, error: &RunTimeError) -> Check {
        let line = self.line_ends.partition_point(|&end| end < error.span.start as usize) + 1;
        let name = format!("{owner}, line {line}: {}", error.message);
        Check { name, holds: terms.not(error.occurs), span: error.span }
    }

    fn message(&self, cause: Cause, span: Span) -> String {
        let words: Vec<&str> = self.source.slice(span).split_whitespace().take(QUOTED).collect();
        let text = format!("`{:.QUOTED$}`", words.join(" "));
        match cause {
            Cause::Undefined => format!("{text} is undefined"),
            Cause::OutOfRange => format!("the value {text} is out of range"),
            Cause::NoIndex => format!("the index {text} is out of range"),
            Cause::DivisionByZero => format!("{text} divides by zero"),
            Cause::Overflow => format!("{text} overflows 64 bits"),
            Cause::NoReturn => format!("the function {text} returns no value"),
            Cause::Endless => "the `while` loop does not end".to_owned(),
            Cause::Assertion(Some(message)) => format!("the assertion \"{message}\" fails"),
            Cause::Assertion(None) => "the assertion fails".to_owned(),
            Cause::Error(message) => format!("error \"{message}\""),
        }
    }

    /// An error for each place in the file at which some values of the parameters that pass the premise can run
    /// into a fault. They are in the order of execution, so the first that occurs is a true one.
    pub fn errors(
        &self,
        terms: &mut Terms,
        rule: Option<&str>,
        parameters: &[Binder],
        premise: Term,
        faults: &[Fault],
    ) -> Vec<RunTimeError> {
        let (mut places, mut numbers) = (Vec::new(), FxHashMap::default());
        for fault in faults {
            let at = *numbers.entry((fault.cause, fault.span)).or_insert_with(|| {
                places.push((fault, Vec::new()));
                places.len() - 1
            });
            places[at].1.push(fault.condition);
        }
        let error = |(fault, conditions): (&Fault, Vec<Term>)| {
            let happens = terms.or(conditions);
            let happens = terms.and([premise, happens]);
            let never = terms.not(happens);
            let holds = for_all(terms, parameters, never);
            (holds != Term::TRUE).then(|| RunTimeError {
                rule: rule.map(str::to_owned),
                span: fault.span,
                message: self.message(fault.cause, fault.span),
                occurs: terms.not(holds),
            })
        };
        places.into_iter().filter_map(error).collect()
    }
}
