//! Counts the states of one instance, and finds the rules that never fire in it.
//!
//! The search that gave the verdict cannot tell either: it leaves out the variables and the rules that do not matter to
//! the property, and may be no listing of states at all. So the whole system gets a short look of its own.

use hyperreg_instance::explicit::{self, Compiled, Settings};
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::RuleSystem;
use hyperreg_race::portfolio::lock;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::inquiry::Inquiry;
use crate::load::rules::Asked;
use crate::report::{Answer, Census, Verdict};
use crate::runs::sizes::{breadth, sizes_of_answer};
use crate::tuning;

/// The most states that one explicit search of this check has stored.
fn listed(inquiry: &Inquiry) -> u64 {
    let measures = inquiry.context.measures().into_iter().filter(|measure| measure.step == "explicit search");
    measures.flat_map(|measure| measure.sizes).find(|(what, _)| *what == "states").map_or(0, |(_, states)| states)
}

/// The names of the rules, and for each rule the place of its name. Those of one name are alternatives.
fn names(system: &RuleSystem) -> (Vec<String>, Vec<usize>) {
    let names: Vec<String> = system.rules.iter().map(|rule| &rule.name).unique().cloned().collect();
    let places: FxHashMap<&String, usize> = names.iter().zip(0..).collect();
    let groups = system.rules.iter().map(|rule| places[&rule.name]).collect();
    (names, groups)
}

/// `None` unless the question is about one finite instance. It comes last, so it cannot take time from the verdict.
pub(crate) fn census(inquiry: &Inquiry, asked: &Asked, answer: &Answer) -> Outcome<Option<Census>> {
    let (options, sorts) = (inquiry.context.options, &asked.system().terms.sorts);
    let is_fixed = sorts[0].fixed.is_some() && asked.file.obstacle.is_none() && answer.proof.is_none();
    let sizes = sizes_of_answer(answer, asked.system());
    let is_one_instance = (options.size.is_some() || is_fixed) && sizes.len() == sorts.len();
    if !is_one_instance || answer.verdict == Verdict::Unknown || asked.system().is_unbounded() {
        return Ok(None);
    }
    inquiry.context.timed("census", || take(inquiry, asked, &sizes)).map(Some)
}

fn take(inquiry: &Inquiry, asked: &Asked, sizes: &[usize]) -> Outcome<Census> {
    let options = inquiry.context.options;
    let (system, needed) = (asked.file.plain_system(), listed(inquiry));
    let (rules, groups) = names(&system);
    let is_narrow = breadth(&system, sizes) <= tuning::CENSUS_WORK;
    let exact = inquiry.within(tuning::CENSUS_WORK, |budget| {
        let settings = Settings { symmetry: false, ..Settings::default() };
        let count = || explicit::explore(&system, &[], sizes, &settings, &inquiry.context.for_instance(), budget);
        Ok((is_narrow && asked.file.is_whole && needed <= tuning::CENSUS_STATES).then(count).transpose()?)
    })?;
    let exact = exact.flatten().map(|exploration| exploration.states);
    let work = match options.coverage {
        true => u64::MAX / 2,
        false => tuning::CENSUS_WORK.max(inquiry.budget.spent() / tuning::COST_OF_CENSUS),
    };
    // A search that runs out of work tells nothing, so the first look ends after a few states.
    let mut compiled = lock(&asked.file.compiled).take().filter(|rules| rules.sizes() == sizes);
    let mut look = |states| {
        let search = |budget: &_| {
            let rules = compiled.take().map_or_else(|| Compiled::new(&system, sizes, budget), Ok)?;
            Ok(compiled.insert(rules).fire(&groups, states, budget)?)
        };
        if is_narrow || options.coverage { inquiry.within(work, search) } else { Ok(None) }
    };
    let fires = match look(tuning::CENSUS_STATES as usize)? {
        Some(first) if first.contains(&None) => look(usize::MAX)?.unwrap_or(first),
        first => first.unwrap_or_else(|| vec![None; rules.len()]),
    };
    let those =
        |wanted| rules.iter().zip(&fires).filter(|(_, it)| **it == wanted).map(|(name, _)| name.clone()).collect();
    Ok(Census {
        states: exact.unwrap_or_else(|| listed(inquiry)),
        is_exact: exact.is_some(),
        never_fired: those(Some(false)),
        undecided: those(None),
    })
}
