//! What the tests of several crates share.
//!
//! A crate that this one depends on may use it in unit tests, as long as none of its own types pass between them.

pub mod automata;
pub mod protocols;
pub mod systems;

use std::io::Write;

use hyperreg_budget::Budget;
use hyperreg_instance::config::{Config, Context};
use hyperreg_instance::explicit::{self, Settings};
use hyperreg_model::rules::{Binder, Check, Goal, Instance, Property, RuleSystem, Term};

use crate::systems::holds;

/// Whether an outside program is on the path. If not, it leaves a note, or fails if `HYPERREG_REQUIRE_TOOLS` is set.
pub fn has_tool(name: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path).any(|folder| folder.join(name).is_file());
    if !found {
        assert!(std::env::var_os("HYPERREG_REQUIRE_TOOLS").is_none(), "`{name}` is required but not installed");
        // The test harness would swallow the output of `eprintln!`.
        std::io::stderr().write_all(format!("skipped a comparison: `{name}` is not installed\n").as_bytes()).unwrap();
    }
    found
}

/// The seeds of a random test: `usual` of them, times `HYPERREG_TEST_SCALE`.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..usual * std::env::var("HYPERREG_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

/// Runs a test with as much stack as a command has, which is more than a test's thread has.
pub fn on_a_full_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(8 << 20).spawn(test).unwrap().join().unwrap();
}

pub struct Explored {
    /// Without symmetry.
    pub states: u64,
    /// The name of a check that fails.
    pub failed: Option<String>,
}

impl Explored {
    pub fn into_result(self) -> Result<u64, String> {
        self.failed.map_or(Ok(self.states), Err)
    }
}

/// Searches all states for a violation of a safety property. A sort has its fixed size, or else the
/// given number of processes, or its declared size, or 2.
pub fn explore(system: &RuleSystem, property: Option<&Property>, processes: Option<usize>) -> Explored {
    let checks = property.map_or(&[][..], checks_of);
    let sorts = system.terms.sorts.iter().zip(std::iter::once(processes).chain(std::iter::repeat(None)));
    let sizes: Vec<usize> = sorts.map(|(sort, given)| sort.fixed.or(given).or(sort.declared).unwrap_or(2)).collect();
    let terms: Vec<Term> = checks.iter().map(|check| check.holds).collect();
    let (settings, context) = (Settings { symmetry: false, ..Settings::default() }, Context::new(Config::default()));
    let found = explicit::explore(system, &terms, &sizes, &settings, &context, &Budget::unlimited());
    let found = found.unwrap();
    let instance = Instance::new(&system.terms, sizes);
    let failed = found.violation.map(|run| {
        let fails = |check: &&Check| !holds(system, &instance, check.holds, run.states.last().unwrap());
        checks.iter().find(fails).unwrap().name.clone()
    });
    Explored { states: found.states, failed }
}

/// The text with a few of its words or signs replaced, mostly by others of the same length, which often fit.
pub fn with_words_changed(text: &str, seed: u64) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    let is_joined = |left: &u8, right: &u8| left.is_ascii_alphanumeric() && right.is_ascii_alphanumeric();
    let mut words: Vec<&[u8]> = text.as_bytes().chunk_by(is_joined).collect();
    for _ in 0..rng.u8(1..4) {
        let at = rng.usize(..words.len());
        let is_like = |word: &&[u8]| {
            word.len() == words[at].len() && is_joined(&word[0], &b'a') == is_joined(&words[at][0], &b'a')
        };
        let like: Vec<&[u8]> = words.iter().copied().filter(|word| seed.is_multiple_of(8) || is_like(word)).collect();
        words[at] = like[rng.usize(..like.len())];
    }
    String::from_utf8_lossy(&words.concat()).into_owned()
}

/// Asserts that each term names only the binders that it may, and that conditions are Boolean.
pub fn assert_closed(system: &RuleSystem, properties: &[Property], text: &str) {
    let terms = &system.terms;
    let is_within = |term: Term, binders: &[Binder]| terms.free(term).iter().all(|binder| binders.contains(binder));
    let conditions = properties.iter().flat_map(|property| checks_of(property).iter().map(|check| check.holds));
    assert!(conditions.chain([system.initial]).all(|term| terms.is_boolean(term) && is_within(term, &[])), "{text}");
    for rule in &system.rules {
        assert!(terms.is_boolean(rule.guard) && is_within(rule.guard, &rule.parameters), "{text}");
        for update in &rule.updates {
            let variable = terms.variable(update.variable);
            assert!(is_within(update.value, &[&rule.parameters[..], &variable.indices].concat()), "{text}");
            assert!(!variable.domain.is_boolean() || terms.is_boolean(update.value), "{text}");
        }
    }
}

fn checks_of(property: &Property) -> &[Check] {
    if let Goal::Safety(checks) = &property.goal { checks } else { &[] }
}
