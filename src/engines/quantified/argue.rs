//! Finds the argument for one case: deductions where it needs them, then lemmas, and then whatever
//! more the trusted checker turns out to need.

use super::features::Features;
use super::guesses;
use super::lemmas::{Obstacle, Search};
use super::limit::Ranking;
use crate::budget::Budget;
use crate::compile::automata::Conditions;
use crate::context::Context;
use crate::error::Outcome;
use crate::model::rules::{Node, Side, Sort, Term, Terms, Var};
use crate::portfolio::attempt;
use crate::proof::quantified::{Argument, Case, Deduction, Direction, Extreme, Limit, Open, Stored};
use crate::tuning;

/// What is known or guessed about a case before the search.
#[derive(Default)]
pub(super) struct Advice {
    /// Candidate lemmas.
    pub lemmas: Vec<Term>,
    pub ranks: Vec<Open>,
    /// Deductions to start with.
    pub deductions: Vec<Deduction>,
    /// Pairs of variables that stand for one variable on two traces.
    pub twins: Vec<(Var, Var)>,
}

/// How far the search for an argument came.
pub(super) struct Setback {
    pub terms: Terms,
    /// The rule that no rank stops, if that is the trouble.
    pub endless: Option<String>,
    pub obstacle: Option<Obstacle>,
    /// Lemmas that are inductive in the small instances.
    pub settled: Vec<Term>,
}

/// Whether the trusted checker accepts an argument.
pub(super) type Judge<'a> = &'a dyn Fn(&Stored<Argument>, &Budget) -> Outcome<bool>;

/// Whether a quick sample shows that a goal of the case fails.
pub(super) fn is_hopeless(case: &Case, context: &Context, budget: &Budget) -> Outcome<bool> {
    let mut search = Search::new(case.system.clone(), &case.goals, &[], Vec::new(), context, budget);
    search.sample(2, 2)?;
    Ok(!search.test_samples()?)
}

/// Groups of sets that an induction along the processes could be about.
fn inductions(case: &mut Case) -> Vec<Vec<Extreme>> {
    let features = Features::new(case, false);
    let (conditions, terms) = (features.conditions(case), &mut case.system.terms);
    let extreme = |body: Term, direction| Extreme { set: Open { binders: vec![features.process], body }, direction };
    let directions = [(Side::Left, Direction::FromLeft), (Side::Right, Direction::FromRight)];
    // That something is the same everywhere follows from the first process at which it is not as at an end.
    let mut differing = |feature: Term| {
        directions.map(|(side, direction)| {
            let end = terms.end(side, Sort::PROCESS);
            let there = terms.substitute(feature, &[(features.process, end)]);
            extreme(terms.differ(feature, there), direction)
        })
    };
    let own: Vec<[Extreme; 2]> = features.own.iter().map(|&feature| differing(feature)).collect();
    let mut groups: Vec<Vec<Extreme>> = own.iter().map(|[from_left, _]| vec![from_left.clone()]).collect();
    groups.extend((2..=4).contains(&own.len()).then(|| own.iter().map(|[from_left, _]| from_left.clone()).collect()));
    groups.extend(
        conditions.iter().flat_map(|&condition| directions.map(|(_, direction)| vec![extreme(condition, direction)])),
    );
    let alike = |&(left, right): &(Term, Term)| left < right && terms.domain(left) == terms.domain(right);
    let pairs: Vec<(Term, Term)> = features
        .own
        .iter()
        .flat_map(|&left| features.own.iter().map(move |&right| (left, right)))
        .filter(alike)
        .collect();
    let equalities: Vec<Term> = pairs.into_iter().map(|(left, right)| terms.equal(left, right)).collect();
    for condition in conditions.into_iter().chain(equalities) {
        let sets = [condition, terms.not(condition)];
        groups.push(sets.iter().flat_map(|&set| directions.map(|(_, direction)| extreme(set, direction))).collect());
    }
    groups
}

/// Adds to an argument the inductions without which the checker cannot follow it. False if none will do.
fn add_inductions(case: &Case, terms: &mut Terms, argument: &mut Argument, budget: &Budget) -> Outcome<bool> {
    let mut trial = case.clone();
    trial.system.terms = terms.clone();
    let groups = inductions(&mut trial);
    *terms = trial.system.terms.clone();
    let Ok(queries) = trial.queries(&Argument { inductions: groups.clone(), ..argument.clone() }) else {
        return Ok(false);
    };
    let mut order: Vec<Option<usize>> = [None].into_iter().chain((0..groups.len()).map(Some)).collect();
    let mut used = 1;
    for place in queries.hard_places(budget)? {
        let mut found = None;
        for (at, &group) in order.iter().enumerate() {
            let follows = |share: Budget| Ok(queries.follows(place, group, &share)?);
            if attempt(budget, tuning::INDUCTION_WORK, follows)? == Some(true) {
                found = Some(at);
                break;
            }
        }
        let Some(at) = found else { return Ok(false) };
        if at >= used {
            order[used..=at].rotate_right(1);
            used += 1;
        }
    }
    argument.inductions = order[..used].iter().flatten().map(|&group| groups[group].clone()).collect();
    Ok(true)
}

/// The argument for a case. `setback` always holds the state of the search, also when it is stopped.
pub(super) fn argue(
    mut case: Case,
    advice: &Advice,
    judge: Judge,
    setback: &mut Option<Setback>,
    context: &Context,
    budget: &Budget,
) -> Outcome<Option<Stored<Argument>>> {
    let (mut goals, mut argument) = (case.goals.clone(), Argument::default());
    if case.needs_limit {
        let found = context.timed("ranks", || Ranking::new(&mut case, budget)?.search(&advice.deductions, &advice.ranks))?;
        match found.and_then(|deductions| Ok((Limit::obligations(&mut case, &deductions)?, deductions))) {
            Ok((obligations, deductions)) => (goals, argument.limit) = (obligations, Some(deductions)),
            Err(rule) => {
                *setback = Some(Setback {
                    terms: case.system.terms,
                    endless: Some(rule),
                    obstacle: None,
                    settled: Vec::new(),
                });
                return Ok(None);
            }
        }
    }
    let mut search = Search::new(case.system.clone(), &goals, &advice.lemmas, advice.twins.clone(), context, budget);
    let mut outcome = strengthen(&case, &mut search, argument.clone(), judge, context, budget);
    if matches!(outcome, Ok(None)) && search.obstacle.as_ref().is_none_or(|obstacle| obstacle.violated.is_none()) {
        case.system.terms = search.system.terms.clone();
        let balances = guesses::balances(&mut case, &mut search.samples)?;
        if !balances.is_empty() {
            let lemmas = [&balances[..], &advice.lemmas].concat();
            search = Search::new(case.system.clone(), &goals, &lemmas, advice.twins.clone(), context, budget);
            outcome = strengthen(&case, &mut search, argument, judge, context, budget);
        }
    }
    if !matches!(outcome, Ok(Some(_))) {
        let (settled, obstacle) = (search.settled(), search.obstacle.take());
        *setback = Some(Setback { terms: search.system.terms, endless: None, obstacle, settled });
    }
    outcome
}

/// Searches in one instance, and in more while the checker does not accept the lemmas.
fn strengthen(
    case: &Case,
    search: &mut Search,
    mut argument: Argument,
    judge: Judge,
    context: &Context,
    budget: &Budget,
) -> Outcome<Option<Stored<Argument>>> {
    let (terms, mut rejected) = (&search.system.terms, None);
    let is_pair_rule = search.system.rules.iter().any(|rule| rule.processes(terms).count() > 1);
    let usual = if is_pair_rule { 4 } else { 3 };
    let (has_ends, has_neighbours) =
        (search.has(|it| matches!(it, Node::End(..))), search.has(|it| matches!(it, Node::Neighbour { .. })));
    // Each stage has its most sampled processes, the processes of its new frames, and their other elements.
    let stages = if has_neighbours {
        vec![(5, 5..6, 3), (5, 1..5, 2), (6, 6..7, 2)]
    } else {
        vec![(3 + usize::from(has_ends), usual..usual + 1, 3), (3, 1..usual, 2), (usual + 1, usual + 1..usual + 2, 4)]
    };
    for (stage, (sampled, processes, others)) in stages.into_iter().enumerate() {
        if !processes.fold(false, |is_new, processes| search.add_frame(processes, others) | is_new) {
            continue;
        }
        context
            .timed("samples", || (2..=sampled).try_for_each(|processes| search.sample(processes, processes.min(3))))?;
        search.set_haste(stage == 0 && search.is_ordered() && !has_ends && !has_neighbours);
        if !context.timed("candidates", || search.run())? {
            return Ok(None);
        }
        argument.lemmas = search.lemmas().into_iter().map(Open::closed).collect();
        context.size("candidates", "lemmas", argument.lemmas.len());
        let stored = Stored::export(&search.system.terms, argument.clone());
        if rejected.as_ref() != Some(&(argument.lemmas.clone(), false))
            && context.timed("checker", || judge(&stored, budget))?
        {
            return Ok(Some(stored));
        }
        let parameters: Vec<_> = case.system.rules.iter().flat_map(|rule| rule.parameters.iter().copied()).collect();
        let is_finite = Conditions::new(&case.system.terms, &parameters, &case.system.roots().collect::<Vec<_>>()).is_ok();
        let exact = Stored::export(&search.system.terms, Argument { uses_automata: true, ..argument.clone() });
        if is_finite && rejected.as_ref().is_none_or(|(lemmas, _)| *lemmas != argument.lemmas) {
            let accepts = |share: Budget| context.timed("checker with automata", || judge(&exact, &share));
            if attempt(budget, tuning::AUTOMATA_CHECK_WORK, accepts)? == Some(true) {
                return Ok(Some(exact));
            }
        }
        let tries_induction = !is_finite && search.is_ordered() && stage > 0 && rejected != Some((argument.lemmas.clone(), true));
        rejected = Some((argument.lemmas.clone(), tries_induction));
        let mut completed = argument.clone();
        if tries_induction
            && context.timed("inductions", || add_inductions(case, &mut search.system.terms, &mut completed, budget))?
        {
            let stored = Stored::export(&search.system.terms, completed);
            if judge(&stored, budget)? {
                return Ok(Some(stored));
            }
        }
    }
    Ok(None)
}
