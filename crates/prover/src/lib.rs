//! Finds the evidence that the trusted checker asks for. Nothing here is trusted.
//!
//! The method is model-based instantiation (Ge and de Moura, CAV 2009). The SAT solver gives a model of the lines so
//! far. The part of it that matters is completed to a finite structure (`candidate.rs`). If a quantified formula or
//! a number is wrong in that structure, a line says so (`flaws.rs`, `anchors.rs`, `integers.rs`, `counting.rs`, `sums.rs`), and the
//! solver tries again. A candidate that grows for ever suggests an induction (`chains.rs`). The search ends when the solver finds no model, when a structure has no flaw, or at the limits
//! of `tuning.rs`.

mod anchors;
mod attempt;
mod candidate;
mod chains;
mod counting;
mod facts;
mod flaws;
mod induction;
mod integers;
mod programs;
mod seeds;
mod sums;
mod tuning;

use hyperreg_budget::Budget;
use hyperreg_check::quantified::{Argument, Case, Checked, Goals, Halt, Line, Obligation, Open, Session, Stored};
use hyperreg_model::error::{Failure, Outcome};
use hyperreg_model::rules::{RuleSystem, Term};
use itertools::Itertools;

use attempt::Attempt;
pub use induction::Extreme;
pub use tuning::{Effort, STATED_GOAL_WORK};

/// What became of a goal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    Proved,
    /// A state with these sizes, by sort, breaks the goal. It need not be reachable. A quantifier over integers has
    /// been tried only at those that the state names, and beside them.
    Countermodel(Vec<usize>),
    Open,
}

/// Closes the goals that follow from instances at their own parameters. They share two solvers.
pub fn close_easy_goals(session: &mut Session, budget: &Budget) -> Outcome<()> {
    for has_lemmas in [false, true] {
        let mut goals = session.open_goals();
        goals.retain(|&goal| session.goals().obligation(goal).has_lemmas == has_lemmas);
        if goals.is_empty() {
            continue;
        }
        let Ok(mut attempt) = Halt::split(Attempt::new(session, has_lemmas, budget))? else { continue };
        for goal in goals {
            // A goal outside the logic stays open.
            let _: Checked<Finding> = Halt::split(attempt.prove(goal, &Effort::SHARED))?;
        }
    }
    Ok(())
}

/// Tries one goal in a solver of its own, with induction on these sets. Their terms must be the session's.
pub fn close_goal(
    session: &mut Session,
    goal: usize,
    sets: &[Extreme],
    effort: &Effort,
    budget: &Budget,
) -> Outcome<Finding> {
    let mut prove = || {
        let lines: Vec<Line> = sets.iter().map(|set| set.line(session)).collect::<Result<_, _>>()?;
        let has_lemmas = session.goals().obligation(goal).has_lemmas;
        let mut attempt = Attempt::new(session, has_lemmas, budget)?;
        lines.into_iter().try_for_each(|line| attempt.add_induction(line))?;
        attempt.prove(goal, effort)
    };
    Ok(Halt::split(prove())?.unwrap_or(Finding::Open))
}

/// Tries one goal briefly without an induction, and says for each of the sets how likely one on it is to help. That is
/// positive if the candidates have grown along its order.
pub fn weigh_inductions(
    session: &mut Session,
    goal: usize,
    sets: &[&Extreme],
    budget: &Budget,
) -> Outcome<(Finding, Vec<i64>)> {
    let mut prove = || {
        let watched = sets.iter().map(|set| set.line(session).map(|line| (line, 0))).try_collect()?;
        let has_lemmas = session.goals().obligation(goal).has_lemmas;
        let mut attempt = Attempt::new(session, has_lemmas, budget)?;
        attempt.watched = watched;
        Ok((attempt.prove(goal, &Effort::BRIEF)?, attempt.watched.iter().map(|it| it.1).collect()))
    };
    Ok(Halt::split(prove())?.unwrap_or_else(|_| (Finding::Open, vec![0; sets.len()])))
}

/// Tries one goal with the inductions that its own candidates suggest, one more in each round. Says whether it is closed.
/// If so, the later goals are tried with the same inductions, since those of one obligation often need the same.
pub fn close_by_chains(session: &mut Session, goal: usize, budget: &Budget) -> Outcome<bool> {
    let prove = |session: &mut Session, goal: usize, lines: &[Line]| {
        let has_lemmas = session.goals().obligation(goal).has_lemmas;
        Attempt::new(session, has_lemmas, budget)?.prove_by_induction(goal, lines)
    };
    let mut close = || {
        let mut lines = Vec::new();
        loop {
            let (finding, inductions) = prove(session, goal, &lines)?;
            let suggested: Vec<Line> = inductions.iter().map(|it| it.line(session.logic_mut())).try_collect()?;
            match suggested.into_iter().find(|line| !lines.contains(line)) {
                _ if finding == Finding::Proved => break,
                Some(line) if finding == Finding::Open && lines.len() < tuning::MOST_INDUCTIONS => lines.push(line),
                _ => return Ok(false),
            }
        }
        for later in session.open_goals().into_iter().filter(|_| !lines.is_empty()) {
            if prove(session, later, &lines)?.0 != Finding::Proved {
                break;
            }
        }
        Ok(true)
    };
    Ok(Halt::split(close())?.unwrap_or(false))
}

/// Closes goals until one resists, and says what became of that one.
pub fn close_all(session: &mut Session, budget: &Budget) -> Outcome<Finding> {
    close_all_with(session, 0, budget)
}

/// The same, where each goal that resists gets so much more work.
pub fn close_all_with(session: &mut Session, more: u64, budget: &Budget) -> Outcome<Finding> {
    close_easy_goals(session, budget)?;
    for goal in session.open_goals() {
        let mut finding = close_goal(session, goal, &[], &Effort::USUAL, budget)?;
        if finding == Finding::Open && more > 0 {
            finding = match close_goal(session, goal, &[], &Effort::UTMOST, &budget.share(more)) {
                Err(Failure::Stopped(_)) if budget.status().is_ok() => Finding::Open,
                finding => finding?,
            };
        }
        if finding != Finding::Proved {
            return Ok(finding);
        }
    }
    Ok(Finding::Proved)
}

/// Closes goals until one resists so much more work, and an induction too.
pub fn close_stated(session: &mut Session, more: u64, budget: &Budget) -> Outcome<()> {
    while close_all_with(session, more.min(STATED_GOAL_WORK), budget)? == Finding::Open && more > 0 {
        let Some(&goal) = session.open_goals().first() else { break };
        if !close_by_chains(session, goal, budget)? {
            break;
        }
    }
    Ok(())
}

/// Shows that the steps keep the lemmas at these places from those lemmas alone, until a goal resists so much more work.
/// Lemmas that have nothing to do with a goal, such as those about another trace, would only swell its candidates.
pub fn close_apart(session: &mut Session, places: &[usize], more: u64, budget: &Budget) -> Outcome<()> {
    let own = |session: &Session| {
        let is_own = |&goal: &usize| {
            session.goals().obligation(goal).has_lemmas
                && session.goals().list[goal].lemma.is_some_and(|lemma| places.contains(&lemma))
        };
        session.open_goals().into_iter().filter(is_own).collect_vec()
    };
    let prove = |session: &mut Session, goals: &[usize], effort: &Effort, budget: &Budget| {
        let mut attempt = Attempt::within(session, places, budget)?;
        goals.iter().try_for_each(|&goal| attempt.prove(goal, effort).map(drop))
    };
    let goals = own(session);
    let _: Checked<()> = Halt::split(prove(session, &goals, &Effort::SHARED, budget))?;
    while let Some(&goal) = own(session).first() {
        let _: Checked<()> = Halt::split(prove(session, &[goal], &Effort::USUAL, budget))?;
        if !session.open_goals().contains(&goal) {
            continue;
        }
        match Halt::split(prove(session, &[goal], &Effort::UTMOST, &budget.share(more))) {
            Err(stopped) if budget.status().is_err() || !matches!(stopped, Failure::Stopped(_)) => return Err(stopped),
            _ if session.open_goals().contains(&goal) => break,
            _ => {}
        }
    }
    Ok(())
}

fn is_valid(goals: Checked<Goals>, more: u64, budget: &Budget) -> Outcome<bool> {
    let Ok(mut session) = goals.map(|goals| Session::new(goals, budget)) else { return Ok(false) };
    close_all_with(&mut session, more, budget)?;
    Ok(session.open_goals().is_empty())
}

/// Whether it can be shown that the premises imply the conclusion at every size.
pub fn entails(system: &RuleSystem, premises: &[Term], conclusion: Term, budget: &Budget) -> Outcome<bool> {
    budget.spend(tuning::WORK_PER_VARIABLE * system.terms.variables.len() as u64)?;
    let obligation = Obligation::new("the conclusion follows".to_owned(), Vec::new(), Term::TRUE, conclusion);
    is_valid(Goals::new(system.terms.clone(), premises.to_vec(), vec![obligation]), 0, budget)
}

/// Whether it can be shown that the conditions are inductive together at every size.
pub fn is_inductive(system: &RuleSystem, conditions: &[Term], budget: &Budget) -> Outcome<bool> {
    let mut case = Case::plain(system.clone(), Vec::new());
    let lemmas = conditions.iter().map(|&condition| Open::closed(condition)).collect();
    // The way through a table gives the lemmas binders of their own.
    let stored = Stored::export(&system.terms, Argument { closures: Vec::new(), lemmas, limit: None });
    is_valid(
        stored.import(&mut case.system.terms, 0).and_then(|argument| case.goals(&argument)),
        STATED_GOAL_WORK,
        budget,
    )
}
