//! Tries just what a file states: each invariant and each hint, against each rule. It searches for no lemma and no rank.

use hyperreg_budget::Budget;
use hyperreg_check::quantified::{Case, Cases, Goals, Product, Session, Stored, Strategy};
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::rules::{Check, Property, Rule, RuleSystem};
use hyperreg_prover::{Effort, Finding, STATED_GOAL_WORK, close_by_chains, close_easy_goals, close_goal};
use hyperreg_race::portfolio::attempt;
use itertools::Itertools;

use crate::argue::is_hopeless;
use crate::config::Context;
use crate::dictated::{self, Dictation, Parts};
use crate::{Known, guesses, prophecies, tuning, witnesses};

/// What became of the goals of one statement at one step.
pub enum Standing<T> {
    Passed,
    Failed(T),
    /// They were neither proved nor refuted.
    Open,
}

pub struct Statement<T> {
    pub subject: String,
    /// Each with the name of a rule, or else of what is asked.
    pub steps: Vec<(String, Standing<T>)>,
}

/// A goal that the prover has not closed.
pub struct Doubt<'a> {
    pub goals: &'a Goals,
    pub goal: usize,
    /// The rule whose step it is about, if any.
    pub rule: Option<&'a Rule>,
    pub product: &'a Product,
}

/// Looks for a state that breaks a goal.
pub type Refuter<'a, T> = &'a dyn Fn(&Doubt, &Budget) -> Outcome<Option<T>>;

const START: &str = "the start";

struct Trial<'a, T> {
    product: &'a Product,
    refute: Refuter<'a, T>,
    budget: &'a Budget,
}

impl<T> Trial<'_, T> {
    fn standing(&self, session: &mut Session, rules: &[Rule], goal: usize) -> Outcome<Standing<T>> {
        let usual = |share| close_goal(session, goal, &[], &Effort::USUAL, &share);
        let finding = attempt(self.budget, tuning::WORK_TO_BREAK_A_STATEMENT.0, usual)?.unwrap_or(Finding::Open);
        if finding == Finding::Proved {
            return Ok(Standing::Passed);
        }
        let rule = session.goals().obligation(goal).rule.map(|rule| &rules[rule]);
        let doubt = Doubt { goals: session.goals(), goal, rule, product: self.product };
        let (if_open, if_false) = tuning::WORK_TO_BREAK_A_STATEMENT;
        let work = if finding == Finding::Open { if_open } else { if_false };
        if let Some(Some(found)) = attempt(self.budget, work, |share| (self.refute)(&doubt, &share))? {
            return Ok(Standing::Failed(found));
        }
        let harder = |share| Ok(close_goal(session, goal, &[], &Effort::UTMOST, &share)? == Finding::Proved);
        let is_proved = finding == Finding::Open
            && (attempt(self.budget, STATED_GOAL_WORK, harder)? == Some(true)
                || attempt(self.budget, tuning::INDUCTION_WORK.1, |it| close_by_chains(session, goal, &it))?
                    == Some(true));
        Ok(if is_proved { Standing::Passed } else { Standing::Open })
    }

    fn run(&self, case: Case, parts: Parts) -> Outcome<Vec<Statement<T>>> {
        let (rules, stored) = (case.system.rules.clone(), parts.stored(&case));
        let mut case = case;
        let goals = stored.import(&mut case.system.terms, 0).and_then(|argument| case.goals(&argument));
        let mut session = Session::new(goals.map_err(Error::usage)?, self.budget);
        close_easy_goals(&mut session, self.budget)?;

        let steps = |has_start: bool| {
            let names = has_start.then_some(START).into_iter().chain(rules.iter().map(|rule| rule.name.as_str()));
            names.unique().map(|name| (name.to_owned(), Standing::Passed)).collect()
        };
        let lemmas = parts.lemmas.iter().flat_map(|it| Some((it.0.clone()?, true)));
        let subjects = lemmas.chain(parts.deductions.iter().flat_map(|it| Some((it.0.clone()?, false))));
        let mut statements =
            subjects.unique().map(|(subject, has_start)| Statement { subject, steps: steps(has_start) }).collect_vec();
        let open = session.open_goals();
        for goal in 0..session.goals().list.len() {
            let (goals, obligation) = (session.goals(), session.goals().obligation(goal));
            let rule = obligation.rule.map(|rule| rules[rule].name.clone());
            let (subject, step) = match (goals.list[goal].lemma, obligation.deduction, rule) {
                (Some(lemma), _, rule) => (parts.lemmas[lemma].0.clone(), rule.unwrap_or(START.to_owned())),
                (_, Some(at), Some(rule)) => (parts.deductions[at].0.clone(), rule),
                (_, None, Some(rule)) => (Some("no rule fires for ever".to_owned()), rule),
                _ => (Some("the goal".to_owned()), obligation.name.clone()),
            };
            let Some(subject) = subject else { continue };
            let at = statements.iter().position(|it| it.subject == subject).unwrap_or_else(|| {
                statements.push(Statement { subject, steps: Vec::new() });
                statements.len() - 1
            });
            let steps = &mut statements[at].steps;
            let at = steps.iter().position(|it| it.0 == step).unwrap_or_else(|| {
                steps.push((step, Standing::Passed));
                steps.len() - 1
            });
            if open.binary_search(&goal).is_ok() && matches!(steps[at].1, Standing::Passed) {
                match self.standing(&mut session, &rules, goal)? {
                    Standing::Passed => {}
                    worse => steps[at].1 = worse,
                }
            }
        }
        Ok(statements)
    }
}

/// Whether these conditions are inductive together.
pub fn invariants<T>(
    system: &RuleSystem,
    checks: &[Check],
    refute: Refuter<T>,
    budget: &Budget,
) -> Outcome<Vec<Statement<T>>> {
    let property = Property::new("", <_>::default(), hyperreg_model::rules::Goal::Safety(Vec::new()));
    let product = &Product::new(system, &property).map_err(Error::usage)?;
    let given = guesses::axioms(system).into_iter().map(|lemma| (None, lemma));
    let lemmas = checks.iter().map(|check| (Some(format!("invariant {}", check.name)), check.holds)).chain(given);
    let parts = Parts { lemmas: lemmas.collect(), deductions: Vec::new() };
    Trial { product, refute, budget }.run(Case::plain(system.clone(), Vec::new()), parts)
}

/// The first strategies that follow the hints and that no sample refutes, or else the first of all.
fn strategies(
    product: &mut Product,
    property: &Property,
    context: &Context,
    budget: &Budget,
) -> Outcome<Vec<Strategy>> {
    let mut candidates = witnesses::candidates(product, &property.hints);
    for strategies in candidates.iter().filter(|it| !it.is_empty()) {
        let Ok(cases) = Cases::new(product.clone(), &Stored::export(&product.system.terms, strategies.clone())) else {
            continue;
        };
        let mut direct = (0..cases.len()).filter_map(|at| cases.case(at, false).ok());
        if !direct.try_fold(false, |is_lost, case| is_hopeless(case, context, budget).map(|it| it || is_lost))? {
            return Ok(strategies.clone());
        }
    }
    Ok(candidates.swap_remove(0))
}

/// Whether the hints of a property are right and enough, given the invariants of the system.
pub fn hints<T>(
    system: &RuleSystem,
    property: &Property,
    refute: Refuter<T>,
    context: &Context,
    budget: &Budget,
) -> Outcome<Vec<Statement<T>>> {
    let mut product = Product::new(system, property).map_err(Error::usage)?;
    prophecies::add(&mut product, &property.hints).map_err(Error::usage)?;
    let hints = crate::suggestions(&mut product, property, &Known::default());
    let has_witness = product.universal < product.copies.len();
    let strategies = match has_witness.then(|| dictated::search(&mut product, property, &hints, budget)).transpose()? {
        Some(Some((strategies, _))) => strategies,
        _ => strategies(&mut product, property, context, budget)?,
    };
    let dictation = Dictation { product: &product, property, hints: &hints, strategies: &strategies, budget };
    let cases = Cases::new(product.clone(), &Stored::export(&product.system.terms, strategies.clone()));
    let (cases, trial) = (cases.map_err(Error::usage)?, Trial { product: &product, refute, budget });
    let mut statements = Vec::new();
    for at in 0..cases.len() {
        let (case, parts) = dictation.argument(&cases, at)?;
        for statement in trial.run(case, parts)? {
            let number = if cases.len() > 1 { format!("case {}: ", at + 1) } else { String::new() };
            statements.push(Statement { subject: number + &statement.subject, ..statement });
        }
    }
    Ok(statements)
}
