//! Faults as run-time errors, and as named checks on states.

use hyperreg_model::rules::{Binder, Check, RunTimeError, Term, Terms};
use hyperreg_model::source::{Source, Span};
use rustc_hash::FxHashMap;

use super::TOO_DEEP;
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

/// The same faults, each only where no `assume` before it has failed.
pub(super) fn assuming<'a>(terms: &mut Terms, faults: &[Fault<'a>]) -> Vec<Fault<'a>> {
    let (mut faults, mut goes_on) = (faults.to_vec(), Term::TRUE);
    for fault in &mut faults {
        if fault.cause == Cause::Assumed {
            let holds = terms.not(fault.condition);
            goes_on = terms.and([goes_on, holds]);
        } else if goes_on != Term::TRUE {
            fault.condition = terms.and([goes_on, fault.condition]);
        }
    }
    faults
}

/// That none of the faults with such a cause happens.
pub(super) fn without<'a>(
    terms: &mut Terms,
    faults: impl IntoIterator<Item = &'a Fault<'a>>,
    is_meant: impl Fn(Cause) -> bool,
) -> Vec<Term> {
    faults.into_iter().filter(|fault| is_meant(fault.cause)).map(|fault| terms.not(fault.condition)).collect()
}

impl<'a> Namer<'a> {
    pub fn new(source: &'a Source) -> Namer<'a> {
        Namer { source, line_ends: source.text().match_indices('\n').map(|(at, _)| at).collect() }
    }

    pub fn line(&self, span: Span) -> usize {
        self.line_ends.partition_point(|&end| end < span.start as usize) + 1
    }

    /// The check that the error does not occur. `owner` names the item whose code has it.
    pub fn check(&self, terms: &mut Terms, owner: &str, error: &RunTimeError) -> Check {
        let name = format!("{owner}, line {}: {}", self.line(error.span), error.message);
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
            Cause::Full => format!("the multiset {text} is full"),
            Cause::Removed => format!("the element was already removed from {text}"),
            Cause::TooDeep => format!("{text} {TOO_DEEP}"),
            Cause::Assumed | Cause::Covered => String::new(),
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
        for fault in &assuming(terms, faults) {
            if !fault.cause.is_error() {
                continue;
            }
            let at = *numbers.entry((fault.cause, fault.span)).or_insert_with(|| {
                places.push((*fault, Vec::new()));
                places.len() - 1
            });
            places[at].1.push(fault.condition);
        }
        let error = |(fault, conditions): (Fault, Vec<Term>)| {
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
