//! The trusted check of a witness. It searches nothing.
//!
//! For a rule system, [`Checker`] fires the rules that the witness names on the interpreter, and evaluates the
//! property on the states. [`runs`] checks the lassos of any kind of system, and [`configurations`] the paths and
//! plays of automata.

/// Ends the function with a flaw unless the condition holds.
macro_rules! require {
    ($condition:expr, $($flaw:tt)+) => {
        if !$condition {
            return Ok(Some(format!($($flaw)+)));
        }
    };
}

pub mod configurations;
mod fairness;
mod formula;
pub mod runs;
mod unbounded;

pub use formula::{closed_formula, evaluate, value_of};

use hyperreg_budget::{Budget, Stop};
use hyperreg_model::Runs;
use hyperreg_model::logic::Quantifier;
use hyperreg_model::logic::evaluate::Bindings;
use hyperreg_model::rules::{Firing, Goal, Instance, Interpreter, Property, RuleSystem, State, Step, Value};

/// Runs whose steps are known.
#[derive(Clone, Debug)]
pub struct Execution {
    pub runs: Runs<State>,
    /// By trace and step: what leads to the next state. `None` where the run is stuck, and at the end of a path.
    pub firings: Vec<Vec<Option<Firing>>>,
}

/// Why runs are no witness, in words; `None` if they are one.
pub type Flaw = Option<String>;

/// A rule system at fixed sizes.
#[derive(Clone, Copy)]
pub struct Checker<'a> {
    pub system: &'a RuleSystem,
    pub instance: &'a Instance,
    pub budget: &'a Budget,
}

impl<'a> Checker<'a> {
    pub fn interpreter<'s>(&self, state: &'s [Value]) -> Interpreter<'s>
    where
        'a: 's,
    {
        Interpreter::new(&self.system.terms, self.instance, &[state], self.budget)
    }

    /// Whether every slot has a value of its variable. No other method takes a state that has not.
    pub fn fits(&self, state: &[Value]) -> bool {
        let (terms, instance) = (&self.system.terms, self.instance);
        state.len() == instance.state_slots
            && terms.state_variables().all(|variable| {
                let is_value = |&value| terms.variable(variable).domain.position(value, &instance.sizes).is_some();
                state[instance.slots(variable)].iter().all(is_value)
            })
    }

    pub fn starts(&self, state: &[Value]) -> Result<bool, Stop> {
        self.interpreter(state).holds(self.system.initial)
    }

    /// Whether one of these rules can fire for arguments that pass the test.
    fn can_fire(
        &self,
        state: &[Value],
        rules: impl IntoIterator<Item = usize>,
        counts: impl Fn(&Step) -> bool,
    ) -> Result<bool, Stop> {
        let mut interpreter = self.interpreter(state);
        for number in rules {
            let rule = &self.system.rules[number];
            for arguments in self.instance.tuples(&self.system.terms, &rule.parameters) {
                self.budget.spend(4)?;
                let step = Step { rule: number, arguments };
                if counts(&step) && interpreter.with(&rule.parameters, &step.arguments, |it| it.holds(rule.enabled))? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    pub fn is_stuck(&self, state: &[Value]) -> Result<bool, Stop> {
        Ok(!self.can_fire(state, 0..self.system.rules.len(), |_| true)?)
    }

    fn leads(&self, from: &State, firing: Option<&Firing>, to: &State) -> Result<bool, Stop> {
        let Some(Firing { step, chosen }) = firing else { return Ok(from == to && self.is_stuck(from)?) };
        let Some(rule) = self.system.rules.get(step.rule) else { return Ok(false) };
        let mut interpreter = self.interpreter(from);
        let is_argument = |(&parameter, &value)| {
            self.system.terms.binder_domain(parameter).position(value, &self.instance.sizes).is_some()
        };
        let choices = interpreter.choices_of(rule);
        let is_legal = step.arguments.len() == rule.parameters.len()
            && rule.parameters.iter().zip(&step.arguments).all(is_argument)
            && chosen.len() == choices.len()
            && chosen.iter().zip(&choices).all(|((slot, value), (own, values))| slot == own && values.contains(value));
        Ok(is_legal && interpreter.fire(rule, &step.arguments, chosen)?.as_ref() == Some(to))
    }

    /// Whether each trace starts in an initial state and moves by its firings.
    pub fn check_moves(&self, Execution { runs, firings }: &Execution) -> Result<Flaw, Stop> {
        let length = runs.traces.first().map_or(0, Vec::len);
        let is_whole = length > 0
            && runs.loop_start.is_none_or(|start| start < length)
            && runs.traces.iter().all(|run| run.len() == length && run.iter().all(|state| self.fits(state)))
            && firings.len() == runs.traces.len()
            && firings.iter().all(|run| run.len() == length);
        if !is_whole {
            return Ok(Some("its states do not all have the sizes and the variables of the system".to_owned()));
        }
        for (trace, (run, firings)) in runs.traces.iter().zip(firings).enumerate() {
            if !self.starts(&run[0])? {
                return Ok(Some(format!("trace {trace} does not start in an initial state")));
            }
            for (step, next) in (0..length).filter_map(|step| Some((step, runs.after(step)?))) {
                if !self.leads(&run[step], firings[step].as_ref(), &run[next])? {
                    return Ok(Some(format!("on trace {trace}, the system cannot move from step {step} to {next}")));
                }
            }
        }
        Ok(None)
    }

    /// Whether the execution violates a property that starts with ∀, or satisfies one that starts with ∃.
    ///
    /// For checks, it is a path whose last state fails one. For a formula, it has a lasso for each
    /// trace of the outermost block. What inner blocks can do takes a search, and is left to the caller.
    /// The execution of a twin must violate the property over all numbers.
    pub fn check(&self, property: &Property, execution: &Execution) -> Result<Flaw, Stop> {
        if let Some(flaw) = self.check_moves(execution)? {
            return Ok(Some(flaw));
        } else if self.system.origin.is_some() {
            return self.check_over_all_numbers(property, execution);
        }
        let runs = &execution.runs;
        if let Goal::Safety(checks) = &property.goal {
            let mut last = self.interpreter(&runs.traces[0][runs.traces[0].len() - 1]);
            for check in checks {
                if !last.holds(check.holds)? {
                    return Ok(None);
                }
            }
            return Ok(Some("its last state passes every check".to_owned()));
        }
        let formula = closed_formula(&self.system.terms, property);
        let Some(start) = runs.loop_start.filter(|_| runs.traces.len() == formula.outer_block()) else {
            return Ok(Some("it does not have a lasso for each outermost trace".to_owned()));
        };
        if property.is_fair && formula.fair_traces() > 0 {
            for ((run, firings), trace) in runs.traces.iter().zip(&execution.firings).zip(&formula.prefix) {
                if let Some(duty) = self.neglected(&run[start..], &firings[start..])? {
                    let group = &self.system.fairness[duty.group].name;
                    return Ok(Some(format!("trace {} is not fair to `{group}`", trace.name)));
                }
            }
        }
        if formula.outer_block() < formula.prefix.len() {
            return Ok(None);
        }
        let holds = evaluate(self, runs, |on| on.values(&formula.body, &mut Bindings::new()))?[0];
        self.budget.status()?;
        let wanted = formula.prefix[0].quantifier == Quantifier::Exists;
        Ok((holds != wanted).then(|| format!("the formula is {holds} on its traces")))
    }
}
