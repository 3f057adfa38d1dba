//! Checks only what a file states, and shows the smallest step that breaks a statement.

use hyperreg_budget::Budget;
use hyperreg_check::quantified::frozen_name;
use hyperreg_check::witness::Checker;
use hyperreg_lemmas::stated::{self as trials, Doubt, Standing};
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::rules::{Check, Goal, Instance, Interpreter, RuleSystem, State, Term, Value, Var};

use crate::context::Context;
use crate::load::input::{Input, Role};
use crate::load::question::Subject;
use crate::load::with_budget;
use crate::options::Options;
use crate::report::{Breach, Stated, StatedItem, Word};
use crate::runs::bounds::finite_forms;
use crate::runs::names::{self, Names};
use crate::runs::sizes::small_instances;
use crate::runs::solve::Solver;

/// The states of a product around a step, with the values of the step's parameters.
struct Moment {
    states: Vec<State>,
    arguments: Vec<Value>,
}

/// A state of one instance that satisfies the lemmas and breaks the goal.
fn breach(doubt: &Doubt, checker: &Checker) -> Outcome<Option<Moment>> {
    let (Doubt { goals, goal, rule, .. }, Checker { system, instance, budget }) = (doubt, checker);
    let (obligation, terms) = (goals.obligation(*goal), &system.terms);
    let (mut solver, lemmas) =
        (Solver::new(terms, instance, budget), if obligation.has_lemmas { &goals.lemmas[..] } else { &[] });
    let assumed = lemmas.iter().map(|&lemma| solver.compiler.bit(terms, lemma)).collect::<Result<Vec<_>, _>>()?;
    for arguments in instance.tuples(terms, &obligation.parameters) {
        let mut bit = |term| solver.compiler.with(&obligation.parameters, &arguments, |it| it.bit(terms, term));
        // In a twin, the guard keeps the step within the bound.
        let breaks = [
            bit(rule.map_or(Term::TRUE, |rule| rule.guard))?,
            bit(obligation.premise)?,
            !bit(goals.list[*goal].conclusion)?,
        ];
        let Some(values) = solver.solve(&[&assumed[..], &breaks].concat())? else { continue };
        let mut states = vec![values[..instance.state_slots].to_vec()];
        if let Some(rule) = rule {
            let chosen: Vec<_> =
                rule.choices.iter().flat_map(|&it| instance.slots(it)).map(|at| (at, values[at])).collect();
            let after = Interpreter::new(terms, instance, &[&states[0]], budget).fire(rule, &arguments, &chosen)?;
            states.extend(after);
        }
        if lemmas
            .iter()
            .try_fold(true, |stands, &lemma| checker.confirms(&states[0], lemma, true).map(|it| it && stands))?
        {
            return Ok(Some(Moment { states, arguments }));
        }
    }
    Ok(None)
}

/// A breach in the user's names. Each trace is shown as a state of the system, which has been cut like the product.
fn described(doubt: &Doubt, checker: &Checker, own: &RuleSystem, traces: &[String], breach: &Moment) -> Breach {
    let (instance, terms) = (checker.instance, &checker.system.terms);
    let single = Instance::new(&own.terms, instance.sizes.clone());
    let (names, mut words) = (Names::new(own, &single), Vec::new());
    let moments = if breach.states.len() == 1 { &["state"][..] } else { &["before", "after"] };
    for (copies, trace) in doubt.product.copies.iter().zip(traces) {
        let slots = own.terms.state_variables().flat_map(|variable| instance.slots(copies[variable.0 as usize]));
        let slots: Vec<usize> = slots.collect();
        // A witness that is the image of another run has no variables.
        for (state, moment) in
            breach.states.iter().zip(moments).filter(|_| slots.iter().all(|&it| it < instance.state_slots))
        {
            let caption = if traces.len() == 1 { (*moment).to_owned() } else { format!("{trace} {moment}") };
            words.push(Word::new(caption, names.letters(&slots.iter().map(|&slot| state[slot]).collect::<Vec<_>>())));
        }
    }
    let show = |value: Value| names::datum(terms, value).to_string();
    let chosen = |variable: Var| {
        let name = frozen_name(terms, variable).or(hyperreg_lemmas::monitor_word(terms, variable))?;
        Some(format!("the formula's {name} = {}", show(breach.states[0][instance.slots(variable).start])))
    };
    let parameters = doubt.goals.obligation(doubt.goal).parameters.iter().zip(&breach.arguments);
    let arguments =
        parameters.map(|(&parameter, &value)| format!("{} = {}", terms.binder_name(parameter), show(value)));
    let parts = arguments.chain(terms.state_variables().filter_map(chosen)).collect();
    Breach { step: String::new(), values: parts, words }
}

fn smallest_breach(doubt: &Doubt, own: &RuleSystem, traces: &[String], budget: &Budget) -> Outcome<Option<Breach>> {
    let (goals, mut whole) = (doubt.goals, RuleSystem::new(doubt.goals.terms.clone()));
    whole.rules.extend(doubt.rule.cloned());
    let roots = [goals.obligation(doubt.goal).premise, goals.list[doubt.goal].conclusion];
    let forms: Vec<_> = finite_forms(&whole, &roots).collect();
    for sizes in small_instances(own) {
        for system in &forms {
            let checker = Checker { system, instance: &names::instance(&system.terms, &sizes)?, budget };
            let doubt = Doubt { rule: system.rules.last(), ..*doubt };
            if let Some(breach) = breach(&doubt, &checker)? {
                let own = crate::runs::bounds::finite(own, system.bound);
                return Ok(Some(described(&doubt, &checker, &own, traces, &breach)));
            }
        }
    }
    Ok(None)
}

fn reported(property: Option<&str>, tried: trials::Statement<Breach>) -> StatedItem {
    let (property, (passed, open, failed)) = (property.map(str::to_owned), Default::default());
    let mut statement = StatedItem { property, subject: tried.subject, passed, open, failed };
    for (step, standing) in tried.steps {
        match standing {
            Standing::Passed => statement.passed.push(step),
            Standing::Open => statement.open.push(step),
            Standing::Failed(example) => statement.failed.push(Breach { step, ..example }),
        }
    }
    statement
}

/// Tries each invariant and each hint of a system with rules against each rule, and whether they imply the properties.
/// It searches for nothing that the file does not state, and gives no verdict.
pub fn stated(input: &Input, options: &Options) -> Result<Stated, Error> {
    if input.get(Role::Protocol).is_none() {
        return Err(Error::usage("only a system with rules states invariants and hints"));
    }
    with_budget(input, options, |budget| {
        let (file, context) = (input.rules(options, budget)?, Context::new(options));
        let (system, mut statements) = (file.plain_system(), Vec::new());
        let mut checks: Vec<Check> = system.invariants.iter().map(|invariant| invariant.check.clone()).collect();
        // In mypyvy and Ivy, what is to be proved is a part of the invariant.
        for property in file.properties.iter().filter(|_| file.language.is_first_order()) {
            let Goal::Safety(own) = &property.goal else { continue };
            checks.extend(
                own.iter().filter(|it| checks.iter().all(|known| known.holds != it.holds)).cloned().collect::<Vec<_>>(),
            );
        }
        let refute = |doubt: &Doubt, budget: &Budget| smallest_breach(doubt, &system, &[String::new()], budget);
        statements
            .extend(trials::invariants(&system, &checks, &refute, budget)?.into_iter().map(|it| reported(None, it)));

        let has_formula = input.get(Role::Formula).is_some();
        let is_done = !has_formula && (file.language.is_first_order() || file.properties.is_empty());
        for question in if is_done { Vec::new() } else { input.load(options, budget)?.questions } {
            let Subject::Rules(asked) = &question.subject else { continue };
            let traces: Vec<String> = asked.property.formula().prefix.into_iter().map(|trace| trace.name).collect();
            let refute = |doubt: &Doubt, budget: &Budget| smallest_breach(doubt, asked.system(), &traces, budget);
            let tried = trials::hints(asked.system(), &asked.property, &refute, &context.for_lemmas(), budget)?;
            statements.extend(tried.into_iter().map(|it| reported(Some(&asked.property.name), it)));
        }
        Ok(Stated { statements })
    })
}
