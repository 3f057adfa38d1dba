//! What the tests of several modules share.

use std::io::Write;

use crate::budget::Budget;
use crate::context::Context;
use crate::engines::explicit::{self, Settings};
use crate::model::rules::{Goal, Property, RuleSystem, Term};
use crate::options::Options;

/// Whether an outside program is on the path. If not, it leaves a note, or fails if `HYPERREG_REQUIRE_TOOLS` is set.
pub(crate) fn has_tool(name: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path).any(|folder| folder.join(name).is_file());
    if !found {
        assert!(std::env::var_os("HYPERREG_REQUIRE_TOOLS").is_none(), "`{name}` is required but not installed");
        writeln!(std::io::stderr(), "skipped a comparison: `{name}` is not installed").unwrap();
    }
    found
}

/// The seeds of a random test: `usual` of them, times `HYPERREG_TEST_SCALE`.
pub(crate) fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..usual * std::env::var("HYPERREG_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

/// Runs a test with as much stack as a command has, which is more than a test's thread has.
pub(crate) fn on_a_full_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(8 << 20).spawn(test).unwrap().join().unwrap();
}

pub(crate) struct Explored {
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
pub(crate) fn explore(system: &RuleSystem, property: Option<&Property>, processes: Option<usize>) -> Explored {
    let checks = if let Some(Property { goal: Goal::Safety(checks), .. }) = property { &checks[..] } else { &[] };
    let sorts = system.terms.sorts.iter().zip(std::iter::once(processes).chain(std::iter::repeat(None)));
    let sizes: Vec<usize> = sorts.map(|(sort, given)| sort.fixed.or(given).or(sort.declared).unwrap_or(2)).collect();
    let terms: Vec<Term> = checks.iter().map(|check| check.holds).collect();
    let (settings, options) = (Settings { symmetry: false, ..Settings::default() }, Options::default());
    let found = explicit::explore(system, &terms, &sizes, &settings, &Context::new(&options), &Budget::unlimited());
    let found = found.unwrap();
    Explored { states: found.states, failed: found.violation.map(|violation| checks[violation.check].name.clone()) }
}
