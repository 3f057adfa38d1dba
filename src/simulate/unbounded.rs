//! Random runs of a system with numbers that have no bound.
//!
//! Each step is computed over all numbers. A twin only lends the layout of its tables, and is widened as the numbers
//! grow. A parameter or a choice is a small number, or one beside those of the state and of the rules.

use fastrand::Rng;
use hyperreg_budget::Budget;
use hyperreg_check::witness::{Checker, Execution};
use hyperreg_model::Runs;
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::rules::{Bound, Domain, Exact, Firing, Instance, Known, RuleSystem, State, Step, Value};

use super::rules::{random_start, step_among};
use super::within_limit;
use crate::report::{Witness, WitnessKind};
use crate::runs::bounds::{finite_forms, literals};
use crate::runs::names::Names;
use crate::tuning;

/// The run so far.
struct Walk<'a> {
    system: &'a RuleSystem,
    twin: RuleSystem,
    instance: Instance,
    states: Vec<State>,
    /// The numbers that the rules name, and the arguments so far.
    named: Vec<i64>,
    budget: &'a Budget,
}

fn numbers(values: &[Value]) -> impl Iterator<Item = i64> {
    values.iter().filter_map(|value| if let Value::Number(number) = *value { Some(number) } else { None })
}

impl Walk<'_> {
    fn last(&self) -> &State {
        &self.states[self.states.len() - 1]
    }

    fn greatest(&self) -> i64 {
        self.twin.bound.map_or(0, |bound| bound.greatest)
    }

    /// Doubles the bound until tables reach well past these numbers, or would become too large.
    fn widen(&mut self, numbers: &[i64]) -> Outcome<()> {
        let near =
            numbers.iter().map(|number| number.saturating_abs()).filter(|&it| it < tuning::SIMULATED_SLOTS as i64);
        let wanted = 2 * near.max().unwrap_or(0) + 2;
        while self.greatest() < wanted {
            let twin = self.system.twin(Bound::with_margin(2 * self.greatest()));
            let wider = Instance::new(&twin.terms, self.instance.sizes.clone());
            if wider.all_slots > tuning::SIMULATED_SLOTS {
                break;
            }
            let old = &self.instance;
            let source = |variable| {
                wider.entries(variable).filter_map(move |mut tuple| {
                    for (value, index) in tuple.iter_mut().zip(old.indices(variable)) {
                        if let (Value::Number(number), Some((least, greatest))) = (value, index.numbers) {
                            *number = (*number).clamp(least, greatest);
                        }
                    }
                    old.slot(variable, &tuple)
                })
            };
            let sources: Vec<usize> = twin.terms.state_variables().flat_map(source).collect();
            for state in &mut self.states {
                self.budget.spend(sources.len() as u64)?;
                *state = sources.iter().map(|&slot| state[slot]).collect();
            }
            (self.twin, self.instance) = (twin, wider);
        }
        Ok(())
    }

    /// The values that are tried for a parameter or a choice.
    fn tried(&self, domain: &Domain, numbers: &[i64]) -> Vec<Value> {
        if !domain.is_unbounded() {
            return domain.values(&self.instance.sizes).collect();
        }
        let numbers = numbers.iter().map(|&number| Value::Number(number)).filter(|&number| domain.contains(number));
        numbers.chain(domain.without_numbers().values(&self.instance.sizes)).collect()
    }

    /// Whether each sequence ends within its table.
    fn holds_sequences(&self, state: &State) -> bool {
        let terms = &self.system.terms;
        let mut lengths = terms.state_variables().filter(|&it| terms.variable(it).is_length());
        lengths.all(|length| numbers(&state[self.instance.slots(length)]).all(|length| length <= self.greatest()))
    }

    fn fire(&self, step: Step, numbers: &[i64], random: &mut Rng) -> Outcome<Option<(Firing, State)>> {
        let (terms, rule) = (&self.system.terms, &self.system.rules[step.rule]);
        let mut exact = Exact::new(terms, &self.instance, &[self.last()], self.budget);
        let arguments = rule.parameters.iter().copied().zip(step.arguments.iter().map(|&value| Known::Value(value)));
        if exact.with(arguments, |it| it.decide(rule.enabled))? == Some(false) {
            return Ok(None);
        }
        for _ in 0..if rule.choices.is_empty() { 1 } else { tuning::LISTED_CHOICES } {
            let mut chosen = Vec::new();
            for &choice in &rule.choices {
                let values = self.tried(&terms.variable(choice).domain, numbers);
                chosen.extend(self.instance.slots(choice).map(|slot| (slot, values[random.usize(..values.len())])));
            }
            let firing = Firing { step: step.clone(), chosen };
            if let Some(next) = exact.after(self.system, &firing)?.filter(|next| self.holds_sequences(next)) {
                return Ok(Some((firing, next)));
            }
        }
        Ok(None)
    }

    /// Takes a step, unless the run is stuck.
    fn advance(&mut self, random: &mut Rng) -> Outcome<Option<Firing>> {
        let known = numbers(self.last()).chain(self.named.iter().copied());
        let beside = known.flat_map(|number| [-1, 0, 1].map(|more| number.saturating_add(more)));
        let mut tried: Vec<i64> = beside.chain(-2..=2).collect();
        tried.sort_unstable();
        tried.dedup();
        self.widen(&tried)?;
        let values = |parameter| self.tried(self.system.terms.binder_domain(parameter), &tried);
        let fire = |step, random: &mut Rng| self.fire(step, &tried, random);
        let Some((firing, next)) = step_among(self.system, values, fire, random, self.budget)? else {
            let checker = Checker { system: &self.twin, instance: &self.instance, budget: self.budget };
            if checker.confirms_step(self.last(), None, self.last())? {
                return Ok(None);
            }
            let steps = self.states.len() - 1;
            let cause = "no further one was found whose numbers and tables a simulation can hold";
            return Err(Error::usage(format!(
                "the run need not end after {steps} steps, but {cause}; pass --steps {steps}"
            ))
            .into());
        };
        self.named
            .extend(numbers(&firing.step.arguments).filter(|number| !self.named.contains(number)).collect::<Vec<_>>());
        self.states.push(next);
        Ok(Some(firing))
    }
}

/// A run of so many steps, or fewer if it gets stuck.
pub(super) fn run(
    system: &RuleSystem,
    size: Option<usize>,
    steps: usize,
    seed: u64,
    budget: &Budget,
) -> Outcome<Witness> {
    let (mut random, mut found) = (Rng::with_seed(seed), None);
    // The first twin leaves a constant hardly any choice.
    for twin in finite_forms(system, &[system.initial]).skip(1) {
        if let Some((instance, start)) = random_start(&twin, size, &mut random, budget)?
            && (Checker { system: &twin, instance: &instance, budget }).confirms(&start, system.initial, true)?
        {
            let named = literals(system, system.roots());
            found = Some(Walk { system, twin: twin.into_owned(), instance, states: vec![start], named, budget });
            break;
        }
    }
    let mut walk =
        found.ok_or_else(|| Error::usage("no initial configuration was found under a bound on the numbers"))?;
    within_limit(steps, walk.instance.sizes[0])?;
    let mut firings = Vec::new();
    while firings.len() < steps
        && let Some(firing) = walk.advance(&mut random)?
    {
        budget.spend(walk.instance.state_slots as u64)?;
        firings.push(Some(firing));
    }
    firings.push(None);
    let execution = Execution { runs: Runs { traces: vec![walk.states], loop_start: None }, firings: vec![firings] };
    let mut witness = Names::new(&walk.twin, &walk.instance).witness(&execution, &["run"], WitnessKind::Path);
    // The twin's bound is that of the tables alone.
    witness.bound = walk.named.iter().map(|number| number.saturating_abs().saturating_add(1)).max().or(Some(1));
    Ok(witness)
}
