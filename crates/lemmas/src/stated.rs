//! Tries just what a file states: each invariant and each hint, against each rule. It searches for no lemma and no rank.

use hyperreg_budget::Budget;
use hyperreg_check::quantified::{
    Argument, Case, Cases, Deduction, Goals, Limit, Obligation, Open, Product, Session, Stored, Strategy,
};
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::rules::{Check, Property, Rule, RuleSystem, Term};
use hyperreg_prover::{
    Effort, Finding, STATED_GOAL_WORK, close_all, close_by_chains, close_easy_goals, close_goal, is_inductive,
};
use hyperreg_race::portfolio::attempt;
use itertools::Itertools;

use crate::advice::{Advice, Suggestions, about_monitor, part};
use crate::argue::is_hopeless;
use crate::config::Context;
use crate::describe::Writer;
use crate::{Known, dictated, guesses, limit, prophecies, tuning, witnesses};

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

/// The lemmas and the deductions of a case. Those without a subject are assumed, and not reported.
#[derive(Default)]
struct Parts {
    lemmas: Vec<(Option<String>, Term)>,
    deductions: Vec<(Option<String>, Deduction)>,
}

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
        let lemmas = parts.lemmas.iter().map(|it| Open::closed(it.1)).collect();
        let limit = case.needs_limit.then(|| parts.deductions.iter().map(|it| it.1.clone()).collect());
        let (rules, stored) =
            (case.system.rules.clone(), Stored::export(&case.system.terms, Argument { lemmas, limit }));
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

    /// Whether the prover shows these obligations at once.
    fn shows(&self, case: &Case, parts: &Parts, obligations: Vec<Obligation>) -> Outcome<bool> {
        let goals = Goals::new(case.system.terms.clone(), parts.lemmas.iter().map(|it| it.1).collect(), obligations);
        let mut session = Session::new(goals.map_err(Error::usage)?, self.budget);
        Ok(attempt(self.budget, STATED_GOAL_WORK, |share| close_all(&mut session, &share))? == Some(Finding::Proved))
    }

    /// Adds each of the deductions about the monitor alone that is right by now.
    fn add_plain(&self, case: &mut Case, parts: &mut Parts, waiting: &mut Vec<Deduction>) -> Outcome<()> {
        for deduction in std::mem::take(waiting) {
            let all = parts.deductions.iter().map(|it| it.1.clone()).chain([deduction.clone()]).collect_vec();
            let mut obligations = Limit::obligations(case, &all).map_err(Error::usage)?;
            obligations.retain(|it| it.deduction == Some(parts.deductions.len()));
            match self.shows(case, parts, obligations)? {
                true => parts.deductions.push((None, deduction)),
                false => waiting.push(deduction),
            }
        }
        Ok(())
    }

    /// The hints for a case, each in its narrowest reading. A goal that they do not imply must be inductive with them.
    fn parts(
        &self,
        case: &mut Case,
        property: &Property,
        hints: &Suggestions,
        strategies: &[Strategy],
    ) -> Outcome<Parts> {
        let advice = Advice::new(case, self.product, strategies, hints);
        let mut writer = Writer::new(self.product, property, case.system.terms.clone());
        let mut parts = Parts::default();
        let given = guesses::axioms(&case.system).into_iter().chain(self.product.mirror.map(|it| it.1));
        parts.lemmas.extend(given.map(|lemma| (None, lemma)));
        for lemma in about_monitor(&mut case.system.terms) {
            parts.lemmas.extend(is_inductive(&case.system, &[lemma], self.budget)?.then_some((None, lemma)));
        }
        let kept = dictated::kept(&mut case.system.terms, strategies);
        parts.lemmas.extend(kept.into_iter().map(|lemma| (Some("what the witness keeps".to_owned()), lemma)));
        for written in &hints.lemmas {
            let Some(lemma) = advice.narrowest(*written) else { continue };
            let subject = hints.hinted.contains(written).then(|| format!("hint invariant {}", writer.show(lemma)));
            parts.lemmas.push((subject, lemma));
        }
        for goal in case.goals.clone().into_iter().filter(|it| it.premise == Term::TRUE && it.parameters.is_empty()) {
            if !self.shows(case, &parts, vec![goal.clone()])? {
                parts.lemmas.extend(goal.conclusions.iter().map(|it| (Some("the property".to_owned()), it.1)));
            }
        }
        let mut plain = limit::of_monitor(case);
        for hint in hints.ranks.iter().filter(|_| case.needs_limit).collect_vec() {
            self.add_plain(case, &mut parts, &mut plain)?;
            for deduction in advice.ranks.iter().filter(|it| Some(part(it).body) == advice.narrowest(hint.body)) {
                parts.deductions.push((writer.deduction(&case.conditions, deduction), deduction.clone()));
            }
        }
        self.add_plain(case, &mut parts, &mut plain)?;
        Ok(parts)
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
        if !direct.try_fold(false, |is_lost, case| is_hopeless(&case, context, budget).map(|it| it || is_lost))? {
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
    let strategies = match dictated::search(&mut product, &property.hints, &hints, budget)? {
        Some((strategies, _)) => strategies,
        None => strategies(&mut product, property, context, budget)?,
    };
    let cases = Cases::new(product.clone(), &Stored::export(&product.system.terms, strategies.clone()));
    let (cases, trial) = (cases.map_err(Error::usage)?, Trial { product: &product, refute, budget });
    let mut statements = Vec::new();
    for at in 0..cases.len() {
        let needs_limit = !cases.ways(at)[0] || (cases.ways(at)[1] && !hints.ranks.is_empty());
        let mut case = cases.case(at, needs_limit).map_err(Error::usage)?;
        let parts = trial.parts(&mut case, property, &hints, &strategies)?;
        for statement in trial.run(case, parts)? {
            let number = if cases.len() > 1 { format!("case {}: ", at + 1) } else { String::new() };
            statements.push(Statement { subject: number + &statement.subject, ..statement });
        }
    }
    Ok(statements)
}
