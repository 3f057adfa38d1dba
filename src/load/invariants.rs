//! The invariants that a protocol claims: together they must be inductive, or they are rejected.

use hyperreg_automata::Bdds;
use hyperreg_automata::compile::{self, Encoding};
use hyperreg_budget::Budget;
use hyperreg_check::witness::Checker;
use hyperreg_model::error::{Failure, Outcome, ensured};
use hyperreg_model::rules::{Check, Firing, Instance, Interpreter, RuleSystem, State, Step, Term};
use hyperreg_race::portfolio::attempt;

use super::rules::RuleFile;
use crate::report::{Condition, Rejection, Word};
use crate::runs::bounds::finite_forms;
use crate::runs::names::{self, Names};
use crate::runs::sizes::{small_instances, usual_sizes};
use crate::runs::solve::Solver;
use crate::tuning;

/// What is known about the claimed invariants.
#[derive(Clone)]
pub(crate) enum Review {
    Inductive,
    Rejected(Rejection),
    /// No proof was found, and no small size breaks them. They then only serve as suggestions.
    Open,
}

/// A start that is outside an invariant, or a step that leaves it.
struct Escape {
    pub sizes: Vec<usize>,
    pub invariant: String,
    pub rule: Option<usize>,
    /// The start, or the states before and after the step.
    pub states: Vec<State>,
}

impl Escape {
    fn rejection(self, system: &RuleSystem) -> Rejection {
        let (instance, name) = (Instance::new(&system.terms, self.sizes), self.invariant);
        let (condition, message, captions) = match self.rule.map(|rule| &system.rules[rule].name) {
            None => (
                Condition::Start,
                format!("the invariant `{name}` is false in this initial configuration"),
                &["initial"][..],
            ),
            Some(rule) => (
                Condition::Step,
                format!("the rule `{rule}` breaks the invariant `{name}`, though all invariants hold before"),
                &["before", "after"][..],
            ),
        };
        let names = Names::new(system, &instance);
        let word = |(&caption, state): (&&str, &State)| Word::new(caption.to_owned(), names.letters(state));
        Rejection::new(condition, message, captions.iter().zip(&self.states).map(word).collect())
    }
}

fn bad_start(system: &RuleSystem, claimed: &[Check], instance: &Instance, budget: &Budget) -> Outcome<Option<Escape>> {
    let mut solver = Solver::new(&system.terms, instance, budget);
    let starts = solver.compiler.bit(&system.terms, system.initial)?;
    for check in claimed {
        let holds = solver.compiler.bit(&system.terms, check.holds)?;
        let (checker, initial) =
            (Checker { system, instance, budget }, system.origin.as_deref().unwrap_or(system).initial);
        if let Some(values) = solver.solve(&[starts, !holds])?
            && checker.confirms(&values, initial, true)?
            && checker.confirms(&values, check.holds, false)?
        {
            let (sizes, states) = (instance.sizes.clone(), vec![values[..instance.state_slots].to_vec()]);
            return Ok(Some(Escape { sizes, invariant: check.name.clone(), rule: None, states }));
        }
    }
    Ok(None)
}

fn bad_step(system: &RuleSystem, claimed: &[Check], instance: &Instance, budget: &Budget) -> Outcome<Option<Escape>> {
    let (mut terms, mut solver) = (system.terms.clone(), Solver::new(&system.terms, instance, budget));
    let all = terms.and(claimed.iter().map(|check| check.holds).chain(hyperreg_lemmas::axioms(system)));
    for (number, rule) in system.rules.iter().enumerate() {
        for check in claimed {
            let after =
                terms.map_reads(check.holds, &mut |terms, variable, trace, arguments| match rule.update(variable) {
                    Some(value) => terms.select(variable, value, arguments),
                    None => terms.read(variable, trace, arguments),
                });
            let fails = terms.not(after);
            let escapes = if after == check.holds { Term::FALSE } else { terms.and([all, rule.guard, fails]) };
            for arguments in instance.tuples(&terms, &rule.parameters) {
                let escapes = solver.compiler.with(&rule.parameters, &arguments, |it| it.bit(&terms, escapes))?;
                let Some(values) = solver.solve(&[escapes])? else { continue };
                let slots = rule.choices.iter().flat_map(|&choice| instance.slots(choice));
                let (before, chosen) =
                    (&values[..instance.state_slots], Vec::from_iter(slots.map(|at| (at, values[at]))));
                let after = Interpreter::new(&terms, instance, &[before], budget).fire(rule, &arguments, &chosen)?;
                let (sizes, states) =
                    (instance.sizes.clone(), vec![before.to_vec(), ensured(after, "step of a model")?]);
                let (checker, firing) =
                    (Checker { system, instance, budget }, Firing { step: Step { rule: number, arguments }, chosen });
                let mut stands = checker.confirms_step(&states[0], Some(&firing), &states[1])?
                    && checker.confirms(&states[1], check.holds, false)?;
                let axioms = hyperreg_lemmas::axioms(system.origin.as_deref().unwrap_or(system));
                for assumed in claimed.iter().map(|check| check.holds).chain(axioms) {
                    stands = stands && checker.confirms(before, assumed, true)?;
                }
                if stands {
                    return Ok(Some(Escape { sizes, invariant: check.name.clone(), rule: Some(number), states }));
                }
            }
        }
    }
    Ok(None)
}

/// The smallest start outside the invariants among the first sizes, or else the smallest step out of them.
fn small_escape(system: &RuleSystem, claimed: &[Check], budget: &Budget) -> Outcome<Option<Rejection>> {
    let roots: Vec<Term> = claimed.iter().map(|check| check.holds).chain([system.initial]).collect();
    for system in finite_forms(system, &roots) {
        for search in [bad_start, bad_step] {
            for sizes in small_instances(&system) {
                if let Some(escape) = search(&system, claimed, &names::instance(&system.terms, &sizes)?, budget)? {
                    return Ok(Some(escape.rejection(&system)));
                }
            }
        }
    }
    Ok(None)
}

/// Where automata can express the system, they decide the question for every size.
fn by_automata(system: &RuleSystem, budget: &Budget) -> Outcome<Review> {
    Ok(match Bdds::scope(budget, |g| Encoding::new(g, system).map(|encoding| encoding.escape)) {
        Ok(None) => Review::Inductive,
        Ok(Some(compile::Escape { invariant, rule, states, size })) => {
            let invariant = system.invariants[invariant].check.name.clone();
            Review::Rejected(Escape { sizes: usual_sizes(system, size), invariant, rule, states }.rejection(system))
        }
        Err(Failure::Error(_)) => Review::Open,
        Err(stopped) => return Err(stopped),
    })
}

impl RuleFile {
    fn review(&self, budget: &Budget) -> Outcome<&Review> {
        if let Some(review) = self.review.get() {
            return Ok(review);
        }
        let system = &self.system;
        let claimed = system.invariants.iter().filter(|invariant| invariant.is_claimed);
        let claimed: Vec<Check> = claimed.map(|invariant| invariant.check.clone()).collect();
        let conditions: Vec<Term> =
            claimed.iter().map(|check| check.holds).chain(hyperreg_lemmas::axioms(system)).collect();
        let review = if claimed.is_empty() || hyperreg_prover::is_inductive(system, &conditions, budget)? {
            Review::Inductive
        } else {
            match attempt(budget, tuning::ESCAPE_WORK, |budget| small_escape(system, &claimed, &budget))?.flatten() {
                Some(rejection) => Review::Rejected(rejection),
                // Automata would not assume the axioms.
                None if conditions.len() > claimed.len() => Review::Open,
                None => attempt(budget, tuning::ESCAPE_WORK, |budget| by_automata(&self.plain_system(), &budget))?
                    .unwrap_or(Review::Open),
            }
        };
        Ok(self.review.get_or_init(|| review))
    }

    pub(crate) fn rejection(&self, budget: &Budget) -> Outcome<Option<Rejection>> {
        Ok(if let Review::Rejected(rejection) = self.review(budget)? { Some(rejection.clone()) } else { None })
    }

    /// The claimed invariants, if they are inductive.
    pub(crate) fn accepted_invariants(&self, budget: &Budget) -> Outcome<Vec<Term>> {
        let is_inductive = matches!(self.review(budget)?, Review::Inductive);
        let claimed = self.system.invariants.iter().filter(|invariant| is_inductive && invariant.is_claimed);
        Ok(claimed.map(|invariant| invariant.check.holds).collect())
    }
}
