//! Inductions along the processes, for obligations that instances of the lemmas alone do not settle.

use super::features::Features;
use crate::budget::Budget;
use crate::error::Outcome;
use crate::model::rules::{Binder, Side, Sort, Term, Terms, Var, Variable};
use crate::portfolio::attempt;
use crate::proof::quantified::{Case, Direction, Open, Session, Stored};
use crate::tuning;
use hyperreg_prover::{Effort, Extreme, Finding, close_by_chains, close_easy_goals, close_goal, weigh_inductions};
use itertools::{Itertools, iproduct};

/// The tables that say something of each pair of processes, such as who waits behind whom.
fn relations(terms: &Terms) -> Vec<Var> {
    let is_process = |&index: &Binder| terms.binder_domain(index).as_sort() == Some(Sort::PROCESS);
    let is_relation =
        |it: &Variable| it.domain.is_boolean() && it.indices.len() == 2 && it.indices.iter().all(is_process);
    terms.state_variables().filter(|&variable| is_relation(terms.variable(variable))).collect()
}

/// Ways to order two processes: by each relation, and by each number or ordered element that a process has, such as its
/// ticket. Their own order breaks the ties of those.
fn orders(terms: &mut Terms, features: &Features, is_ordered: bool) -> Vec<Open> {
    let binders = [(); 2].map(|()| terms.binder_like(features.process));
    let pair = binders.map(|binder| terms.bound(binder));
    let mut orders = relations(terms).into_iter().map(|relation| terms.read(relation, 0, &pair)).collect_vec();
    for &key in &features.keys {
        let [own, other] = pair.map(|it| terms.substitute(key, &[(features.process, it)]));
        let tie = [terms.equal(own, other), if is_ordered { terms.less(pair[0], pair[1]) } else { Term::FALSE }];
        let ways = [terms.less(own, other), terms.and(tie)];
        orders.push(terms.or(ways));
    }
    orders.into_iter().map(|body| Open { binders: binders.to_vec(), body }).collect()
}

/// For each kind of entry of a shared sequence: the places from the first on that has none of that kind.
fn along_sequences(terms: &mut Terms, features: &Features) -> Vec<Vec<Extreme>> {
    let mut groups = Vec::new();
    for variable in terms.state_variables().collect::<Vec<_>>() {
        for Open { binders, body } in features.sets_of_entries(terms, variable) {
            let set = Open { body: terms.not(body), binders };
            groups.extend(
                (set.binders.len() == 1).then(|| vec![Extreme { set, direction: Direction::FromLeft, order: None }]),
            );
        }
    }
    groups
}

/// For each table with a row for each process: that the row of this process differs from that of the first.
fn differing_rows(terms: &mut Terms, process: Binder) -> Vec<Term> {
    let mut conditions = Vec::new();
    for variable in terms.state_variables().collect::<Vec<_>>() {
        let indices = terms.variable(variable).indices.clone();
        if indices.len() > 1 && terms.binder_domain(indices[0]) == terms.binder_domain(process) {
            let columns: Vec<Binder> = indices[1..].iter().map(|&index| terms.binder_like(index)).collect();
            let rest: Vec<Term> = columns.iter().map(|&column| terms.bound(column)).collect();
            let rows = [terms.bound(process), terms.end(Side::Left, Sort::PROCESS)];
            let [own, first] = rows.map(|row| terms.read(variable, 0, &[&[row], &rest[..]].concat()));
            let differs = terms.differ(own, first);
            conditions.push(terms.exists(&columns, differs));
        }
    }
    conditions
}

/// Groups of sets that an induction along the processes, or along a relation, could be about.
fn inductions(case: &mut Case, is_ordered: bool) -> Vec<Vec<Extreme>> {
    let features = Features::new(case, false);
    let (mut conditions, terms) = (features.conditions(case), &mut case.system.terms);
    for &comparison in features.related.iter().filter(|&&it| !terms.free(it).is_empty()).collect_vec() {
        conditions.extend([comparison, terms.not(comparison)]);
    }
    let mut related = along_sequences(terms, &features);
    let directions = [Direction::FromRight, Direction::FromLeft];
    for (order, &body, direction) in iproduct!(orders(terms, &features, is_ordered), &conditions, directions) {
        let set = Open { binders: vec![features.process], body };
        related.push(vec![Extreme { set, direction, order: Some(order) }]);
    }
    if !is_ordered {
        return related;
    }
    let extreme =
        |body: Term, direction| Extreme { set: Open { binders: vec![features.process], body }, direction, order: None };
    let directions = [(Side::Left, Direction::FromLeft), (Side::Right, Direction::FromRight)];
    // That something is the same everywhere follows from the first process at which it is not as at an end.
    let mut differing = |feature: Term| {
        directions.map(|(side, direction)| {
            let end = terms.end(side, Sort::PROCESS);
            let there = terms.substitute(feature, &[(features.process, end)]);
            extreme(terms.differ(feature, there), direction)
        })
    };
    let [own, keys] = [&features.own, &features.keys].map(|list| list.iter().map(|&it| differing(it)).collect_vec());
    let mut groups: Vec<Vec<Extreme>> = keys.iter().chain(&own).map(|[from_left, _]| vec![from_left.clone()]).collect();
    groups.extend((2..=4).contains(&own.len()).then(|| own.iter().map(|[from_left, _]| from_left.clone()).collect()));
    let rows = differing_rows(terms, features.process).into_iter().map(|row| extreme(row, Direction::FromLeft));
    groups.extend(Some(rows.collect::<Vec<_>>()).filter(|group| !group.is_empty()));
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
    [groups, related].concat()
}

/// The groups of sets for the goals of a case, over a table of their own.
pub(super) fn suggested(case: &Case, is_ordered: bool, terms: &Terms) -> Stored<Vec<Vec<Extreme>>> {
    let mut trial = case.clone();
    trial.system.terms = terms.clone();
    let groups = inductions(&mut trial, is_ordered);
    crate::numbers::export(&trial.system.terms, groups)
}

/// Whether one of the groups closes a goal. That one moves to the front, since it is likely to help the next goal too.
fn close_with_a_group(
    session: &mut Session,
    goal: usize,
    groups: &mut [Vec<Extreme>],
    effort: &Effort,
    budget: &Budget,
) -> Outcome<bool> {
    let (each, in_all) = tuning::INDUCTION_WORK;
    let helper = |share: Budget| {
        for at in 0..groups.len() {
            let finding = attempt(&share, each, |share| close_goal(session, goal, &groups[at], effort, &share))?;
            if finding == Some(Finding::Proved) {
                groups[..=at].rotate_right(1);
                return Ok(true);
            }
        }
        Ok(false)
    };
    Ok(attempt(budget, in_all, helper)? == Some(true))
}

/// What a brief try without an induction finds, and the groups that its candidates speak for.
fn likely_groups(
    session: &mut Session,
    goal: usize,
    groups: &[Vec<Extreme>],
    budget: &Budget,
) -> Outcome<(Finding, Vec<Vec<Extreme>>)> {
    let singles = groups.iter().filter_map(|group| group.iter().exactly_one().ok()).collect_vec();
    let (finding, fits) = weigh_inductions(session, goal, &singles, budget)?;
    let likely = singles.into_iter().zip(fits).filter(|it| it.1 > 0).sorted_by_key(|it| -it.1);
    // Two sets that fit one order equally well have had the same members in every candidate.
    let likely = likely
        .unique_by(|(it, fit)| (*fit, it.order.as_ref().map(|order| order.body), it.direction == Direction::FromLeft));
    Ok((finding, likely.take(tuning::LIKELY_INDUCTIONS).map(|it| vec![it.0.clone()]).collect()))
}

/// A brief try without an induction, and then one with each of the likely groups, which it gives too.
fn close_with_likely(
    session: &mut Session,
    goal: usize,
    groups: &[Vec<Extreme>],
    budget: &Budget,
) -> Outcome<(Finding, Vec<Vec<Extreme>>)> {
    let (finding, mut likely) = likely_groups(session, goal, groups, budget)?;
    let is_closed = finding == Finding::Open && close_with_a_group(session, goal, &mut likely, &Effort::BRIEF, budget)?;
    Ok((if is_closed { Finding::Proved } else { finding }, likely))
}

/// Tries the ways to close a goal, from the cheapest on. The last is to go through all groups.
fn close_with_induction(
    session: &mut Session,
    goal: usize,
    groups: &mut [Vec<Extreme>],
    budget: &Budget,
) -> Outcome<Finding> {
    let (mut finding, mut likely) = close_with_likely(session, goal, groups, budget)?;
    if finding == Finding::Open {
        finding = close_goal(session, goal, &[], &Effort::USUAL, budget)?;
    }
    let is_closed = finding == Finding::Open
        && (attempt(budget, tuning::INDUCTION_WORK.1, |share| close_by_chains(session, goal, &share))? == Some(true)
            || close_with_a_group(session, goal, &mut likely, &Effort::USUAL, budget)?
            || close_with_a_group(session, goal, groups, &Effort::USUAL, budget)?);
    Ok(if is_closed { Finding::Proved } else { finding })
}

/// Closes the open goals until one resists a brief try. Those about no lemma get the likely groups.
pub(super) fn close_briefly(session: &mut Session, groups: &Stored<Vec<Vec<Extreme>>>, budget: &Budget) -> Outcome<()> {
    close_easy_goals(session, budget)?;
    let Ok(groups) = session.import(groups) else { return Ok(()) };
    for goal in session.open_goals() {
        let finding = match session.goals().list[goal].lemma {
            Some(_) => close_goal(session, goal, &[], &Effort::USUAL, budget)?,
            None => close_with_likely(session, goal, &groups, budget)?.0,
        };
        if finding != Finding::Proved {
            break;
        }
    }
    Ok(())
}

/// Closes the open goals, each with one of the groups, until none will do.
pub(super) fn close_by_induction(
    session: &mut Session,
    groups: &Stored<Vec<Vec<Extreme>>>,
    budget: &Budget,
) -> Outcome<()> {
    let Ok(mut groups) = session.import(groups) else { return Ok(()) };
    while let Some(&goal) = session.open_goals().first() {
        if close_with_induction(session, goal, &mut groups, budget)? != Finding::Proved {
            break;
        }
    }
    Ok(())
}
