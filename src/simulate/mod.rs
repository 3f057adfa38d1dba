//! Random runs of a parameterized system.

mod automata;
pub(crate) mod rules;
mod unbounded;

use hyperreg_model::error::Error;
use hyperreg_model::limits;
use hyperreg_race::portfolio::with_stack;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::load::input::{Input, Role};
use crate::options::Options;
use crate::report::Witness;
use automata::of_automata;

/// Steps times processes of one run.
const MOST_LETTERS: usize = 1_000_000;

/// A random run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Simulation {
    /// The same input, size and seed give the same run in one release.
    pub seed: u64,
    /// The run, as a path with one trace.
    pub run: Witness,
    /// Whether it ends early, because its last configuration has no step.
    pub stuck: bool,
}

fn no_start(size: Option<usize>) -> Error {
    let place = size.map(|size| format!(" of size {size}")).unwrap_or_default();
    Error::usage(format!("the system has no initial configuration{place}"))
}

fn within_limit(steps: usize, processes: usize) -> Result<(), Error> {
    match steps.saturating_mul(processes) > MOST_LETTERS {
        true => Err(Error::usage(format!("steps times processes are past the limit of {MOST_LETTERS}"))),
        false => Ok(()),
    }
}

/// A random run of so many steps. Its size is [`Options::size`], or else the least from 3 on that the
/// system has. Each step takes one of the enabled rules, all equally likely, whatever fairness says.
pub fn simulate(input: &Input, options: &Options, steps: usize, seed: u64) -> Result<Simulation, Error> {
    if options.size.is_some_and(|size| !(1..=limits::SIZE).contains(&size)) {
        return Err(Error::usage(format!("--size is between 1 and the limit of {} processes", limits::SIZE)));
    }
    input.fits(options)?;
    let budget = options.budget();
    let run = with_stack(|| match input.get(Role::Protocol) {
        Some(_) => {
            let system = input.rules(options, &budget)?.plain_system();
            let run = if system.is_unbounded() { unbounded::run } else { rules::run };
            run(&system, options.size, steps, seed, &budget)
        }
        None => of_automata(input, options.size, steps, seed, &budget),
    })?;
    Ok(Simulation { seed, stuck: run.traces[0].steps.len() <= steps, run })
}
