//! What to ask of the code, taken from a witness or from a `.ktest` file, and written back to both.
//!
//! The objects of a `.ktest` file are the picks of the C harness, each a number of 32 bits with the
//! lowest byte first. A value is given as its place in its type:
//!
//! ```text
//! hr_version, hr_size for each sort,
//! for each trace: hr_start for each slot,
//!                 for each step: hr_rule, hr_argument for each, hr_choice for each slot,
//!                 hr_rule with the number of rules,
//! hr_length, hr_loop
//! ```
//!
//! The harness asks for no more than the first trace, and a run that fails ends its file early.

use std::collections::VecDeque;

use hyperreg_budget::Budget;
use hyperreg_check::witness::{Checker, Execution};
use hyperreg_export::rules::ADAPTER_VERSION;
use hyperreg_formats::ktest::{self, Object};
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::rules::{Domain, Firing, Instance, Path, RuleSystem, State, Step, Value, Var};
use hyperreg_model::{Runs, limits};

use crate::options::Options;
use crate::report::{Action, Witness};
use crate::runs::{decode, names, steps};

/// A start, and firings to attempt. The model need not allow them all.
#[derive(Clone)]
pub(super) struct Plan {
    pub start: State,
    pub firings: Vec<Firing>,
}

/// The length of a lasso, and where its loop starts.
type Lasso = (usize, usize);

/// Paths in lock step. One that ends early is stuck, and the last firing of a lasso closes its loop.
pub(super) fn execution(paths: &[Path], lasso: Option<Lasso>) -> Execution {
    let length = lasso.map_or_else(|| paths.iter().map(|path| path.states.len()).max().unwrap_or(1), |lasso| lasso.0);
    let states = |path: &Path| path.states.iter().chain(std::iter::repeat(path.end())).take(length).cloned().collect();
    let firings = |path: &Path| (0..length).map(|step| path.firings.get(step).cloned()).collect();
    let runs = Runs { traces: paths.iter().map(states).collect(), loop_start: lasso.map(|lasso| lasso.1) };
    Execution { runs, firings: paths.iter().map(firings).collect() }
}

pub(super) struct Schedule {
    pub instance: Instance,
    /// By trace.
    pub plans: Vec<Plan>,
    pub lasso: Option<Lasso>,
}

/// The objects of a `.ktest` file that are still to be read.
struct Picks(VecDeque<Object>);

impl Picks {
    fn is_at(&self, name: &str) -> bool {
        self.0.front().is_some_and(|object| object.name == name)
    }

    fn number(&mut self, name: &str, range: std::ops::Range<usize>) -> Result<usize, Error> {
        let unfit = |found: String| Error::input(format!("the .ktest file does not fit the protocol: it has {found}"));
        let object = self.0.pop_front().ok_or_else(|| unfit(format!("no `{name}` at its end")))?;
        let bytes = <[u8; 4]>::try_from(object.bytes).ok().filter(|_| object.name == name);
        let number = u32::from_le_bytes(
            bytes.ok_or_else(|| unfit(format!("`{}` in place of 4 bytes of `{name}`", object.name)))?,
        ) as usize;
        if range.contains(&number) { Ok(number) } else { Err(unfit(format!("{number} for `{name}`"))) }
    }

    fn value(&mut self, name: &str, domain: &Domain, instance: &Instance) -> Result<Value, Error> {
        let place = self.number(name, 0..domain.count(&instance.sizes))?;
        Ok(domain.values(&instance.sizes).nth(place).unwrap_or(Value::MISSING))
    }

    fn plan(&mut self, system: &RuleSystem, instance: &Instance) -> Result<Plan, Error> {
        let state = slots(system, instance, system.shown_variables())
            .map(|(_, domain)| self.value("hr_start", domain, instance));
        let mut plan = Plan { start: state.collect::<Result<_, _>>()?, firings: Vec::new() };
        while self.is_at("hr_rule") {
            let number = self.number("hr_rule", 0..system.rules.len() + 1)?;
            let Some(rule) = system.rules.get(number) else { break };
            let arguments =
                rule.parameters.iter().map(|&it| self.value("hr_argument", system.terms.binder_domain(it), instance));
            let step = Step { rule: number, arguments: arguments.collect::<Result<_, _>>()? };
            let chosen = slots(system, instance, rule.choices.iter().copied());
            let chosen = chosen.map(|(slot, domain)| Ok((slot, self.value("hr_choice", domain, instance)?)));
            plan.firings.push(Firing { step, chosen: chosen.collect::<Result<_, Error>>()? });
        }
        Ok(plan)
    }
}

/// Each rule with each tuple of arguments.
pub(super) fn all_steps<'a>(checker: &'a Checker) -> impl Iterator<Item = Step> + 'a {
    checker.system.rules.iter().enumerate().flat_map(|(rule, it)| {
        let tuples = checker.instance.tuples(&checker.system.terms, &it.parameters);
        tuples.into_iter().map(move |arguments| Step { rule, arguments })
    })
}

/// Each slot of the variables, with its type.
pub(super) fn slots<'a>(
    system: &'a RuleSystem,
    instance: &'a Instance,
    variables: impl Iterator<Item = Var> + 'a,
) -> impl Iterator<Item = (usize, &'a Domain)> + 'a {
    variables.flat_map(move |it| instance.slots(it).map(move |slot| (slot, &system.terms.variable(it).domain)))
}

/// Several rules may lead from one state to the next. This is the one that the witness names, if it does.
fn named_firing(checker: &Checker, from: &State, to: &State, action: &Action) -> Outcome<Option<Firing>> {
    let wanted = to.iter().copied().map(Some).collect();
    for step in all_steps(checker).filter(|step| names::action(checker.system, Some(step)) == *action) {
        if let Some((firing, _)) = steps::complete(checker, from, step, &wanted)? {
            return Ok(Some(firing));
        }
    }
    Ok(None)
}

impl Schedule {
    /// Refuses a witness that is no run of the model.
    pub fn of_witness(system: &RuleSystem, witness: &Witness, options: &Options, budget: &Budget) -> Outcome<Schedule> {
        let instance = names::instance(&system.terms, &decode::sizes_of(system, witness, options)?)?;
        let checker = &Checker { system, instance: &instance, budget };
        let unfit = |flaw: String| Error::input(format!("the witness is no run of the protocol: {flaw}"));
        let mut runs = decode::rule_states(checker, witness, witness.traces.len().max(1))?.map_err(unfit)?;
        let (mut found, last) = (steps::execution(checker, &runs, false)?, runs.traces[0].len() - 1);
        // Other tools end a loop with its first state once more.
        if found.is_err()
            && runs
                .loop_start
                .is_some_and(|start| start < last && runs.traces.iter().all(|run| run[start] == run[last]))
        {
            runs.traces.iter_mut().for_each(|run| run.truncate(last));
            found = steps::execution(checker, &runs, false)?;
        }
        let mut found = found.map_err(unfit)?;
        for ((run, firings), stored) in found.runs.traces.iter().zip(&mut found.firings).zip(&witness.traces) {
            for (step, (firing, moment)) in firings.iter_mut().zip(&stored.steps).enumerate() {
                if let (Some(action), Some(next)) = (&moment.action, found.runs.after(step))
                    && let Some(named) = named_firing(checker, &run[step], &run[next], action)?
                {
                    *firing = Some(named);
                }
            }
        }
        checker.check_moves(&found)?.map_or(Ok(()), |flaw| Err(unfit(flaw)))?;
        let lasso = found.runs.loop_start.map(|start| (found.runs.traces[0].len(), start));
        let plan = |(run, firings): (&Vec<State>, Vec<Option<Firing>>)| Plan {
            start: run[0].clone(),
            firings: firings.into_iter().flatten().collect(),
        };
        let plans = found.runs.traces.iter().zip(found.firings).map(plan).collect();
        Ok(Schedule { instance, plans, lasso })
    }

    /// Objects that the user's own code or KLEE's runtime asked for are passed over.
    pub fn of_ktest(system: &RuleSystem, bytes: &[u8], budget: &Budget) -> Outcome<Schedule> {
        let mut picks =
            Picks(ktest::read(bytes)?.into_iter().filter(|object| object.name.starts_with("hr_")).collect());
        picks.number("hr_version", ADAPTER_VERSION as usize..ADAPTER_VERSION as usize + 1)?;
        let sizes = system.terms.sorts.iter().map(|sort| {
            picks.number("hr_size", sort.fixed.unwrap_or(sort.least)..sort.fixed.unwrap_or(limits::SIZE) + 1)
        });
        let instance = names::instance(&system.terms, &sizes.collect::<Result<Vec<_>, _>>()?)?;
        let mut plans = vec![picks.plan(system, &instance)?];
        while picks.is_at("hr_start") && plans.len() < limits::TRACES {
            plans.push(picks.plan(system, &instance)?);
        }
        let length =
            picks.is_at("hr_length").then(|| picks.number("hr_length", 1..limits::LASSO_STEPS + 1)).transpose()?;
        let lasso = length.map(|length| Ok::<_, Error>((length, picks.number("hr_loop", 0..length)?))).transpose()?;
        if let Some(object) = picks.0.front() {
            return Err(Error::input(format!(
                "the .ktest file does not fit the protocol: `{}` is left over",
                object.name
            ))
            .into());
        }
        let schedule = Schedule { instance, plans, lasso };
        let checker = &schedule.checker(system, budget);
        match checker.check_moves(&execution(&schedule.paths(checker)?, lasso))? {
            Some(flaw) => Err(Error::input(format!("the .ktest file holds no run of the protocol: {flaw}")).into()),
            None => Ok(schedule),
        }
    }

    pub fn checker<'a>(&'a self, system: &'a RuleSystem, budget: &'a Budget) -> Checker<'a> {
        Checker { system, instance: &self.instance, budget }
    }

    pub fn paths(&self, checker: &Checker) -> Outcome<Vec<Path>> {
        let Checker { system, instance, budget } = *checker;
        let follow = |plan: &Plan| Ok(Path::follow(system, instance, plan.start.clone(), &plan.firings, budget)?);
        self.plans.iter().map(follow).collect()
    }

    pub fn to_ktest(&self, system: &RuleSystem) -> Result<Vec<u8>, Error> {
        let (instance, mut picks) = (&self.instance, vec![("hr_version", ADAPTER_VERSION as usize)]);
        let place = |domain: &Domain, value| domain.position(value, &instance.sizes).unwrap_or_default();
        picks.extend(instance.sizes.iter().map(|&size| ("hr_size", size)));
        for Plan { start, firings } in &self.plans {
            picks.extend(
                slots(system, instance, system.shown_variables())
                    .map(|(slot, domain)| ("hr_start", place(domain, start[slot]))),
            );
            for Firing { step, chosen } in firings {
                let rule = &system.rules[step.rule];
                picks.push(("hr_rule", step.rule));
                let arguments = rule.parameters.iter().zip(&step.arguments);
                picks.extend(
                    arguments.map(|(&it, &value)| ("hr_argument", place(system.terms.binder_domain(it), value))),
                );
                let choices = slots(system, instance, rule.choices.iter().copied()).zip(chosen);
                picks.extend(choices.map(|((_, domain), &(_, value))| ("hr_choice", place(domain, value))));
            }
            picks.push(("hr_rule", system.rules.len()));
        }
        picks.extend(self.lasso.iter().flat_map(|&(length, start)| [("hr_length", length), ("hr_loop", start)]));
        let object = |(name, number): (&str, usize)| match u32::try_from(number) {
            Ok(number) => Ok(Object { name: name.to_owned(), bytes: number.to_le_bytes().to_vec() }),
            Err(_) => Err(Error::usage("a type is past the limit of 2^32 values for a .ktest file")),
        };
        Ok(ktest::write(&picks.into_iter().map(object).collect::<Result<Vec<_>, _>>()?))
    }
}
