//! Inductions along the processes, for obligations that instances of the lemmas alone do not settle.

use super::features::Features;
use crate::budget::Budget;
use crate::error::Outcome;
use crate::model::rules::{Side, Sort, Term, Terms};
use crate::portfolio::attempt;
use crate::proof::quantified::{Argument, Case, Direction, Extreme, Open};
use crate::tuning;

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
pub(super) fn add_inductions(
    case: &Case,
    terms: &mut Terms,
    argument: &mut Argument,
    budget: &Budget,
) -> Outcome<bool> {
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
