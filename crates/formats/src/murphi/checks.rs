//! Run-time errors as named checks on states.

use rustc_hash::FxHashMap;

use super::execute::{Cause, Fault};
use crate::model::rules::{Binder, Check, Term, Terms};
use crate::source::{Source, Span};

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

    fn name(&self, owner: &str, cause: Cause, span: Span) -> String {
        let line = self.line_ends.partition_point(|&end| end < span.start as usize) + 1;
        let words: Vec<&str> = self.source.slice(span).split_whitespace().take(QUOTED).collect();
        let text = format!("`{:.QUOTED$}`", words.join(" "));
        let cause = match cause {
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
        };
        format!("{owner}, line {line}: {cause}")
    }

    /// A check for each place in the file: that no values of the parameters which pass the premise run
    /// into a fault there. They are in the order of execution, so the first that fails is a true one.
    pub fn checks(
        &self,
        terms: &mut Terms,
        owner: &str,
        parameters: &[Binder],
        premise: Term,
        faults: &[Fault],
    ) -> Vec<Check> {
        let (mut places, mut numbers) = (Vec::new(), FxHashMap::default());
        for fault in faults {
            let at = *numbers.entry((fault.cause, fault.span)).or_insert_with(|| {
                places.push((fault, Vec::new()));
                places.len() - 1
            });
            places[at].1.push(fault.condition);
        }
        let check = |(fault, conditions): (&Fault, Vec<Term>)| {
            let happens = terms.or(conditions);
            let happens = terms.and([premise, happens]);
            let never = terms.not(happens);
            let holds = for_all(terms, parameters, never);
            (holds != Term::TRUE).then(|| Check {
                name: self.name(owner, fault.cause, fault.span),
                holds,
                span: fault.span,
            })
        };
        places.into_iter().filter_map(check).collect()
    }
}
