//! Inductions along the processes, for obligations that instances of the lemmas alone do not settle.

use super::features::Features;
use crate::budget::Budget;
use crate::error::Outcome;
use crate::model::rules::{Binder, Side, Sort, Term, Terms, Var, Variable};
use crate::portfolio::attempt;
use crate::proof::quantified::{Case, Direction, Open, Session, Stored};
use crate::tuning;
use hyperreg_prover::{Effort, Extreme, Finding, close_by_chains, close_goal};

/// The tables that say something of each pair of processes, such as who waits behind whom.
fn relations(terms: &Terms) -> Vec<Var> {
    let is_process = |&index: &Binder| terms.binder_domain(index).as_sort() == Some(Sort::PROCESS);
    let is_relation =
        |it: &Variable| it.domain.is_boolean() && it.indices.len() == 2 && it.indices.iter().all(is_process);
    terms.state_variables().filter(|&variable| is_relation(terms.variable(variable))).collect()
}

/// For each relation and each direction: the sets of the processes that meet one of the conditions.
fn along_relations(terms: &mut Terms, process: Binder, conditions: &[Term]) -> Vec<Vec<Extreme>> {
    let mut groups = Vec::new();
    for relation in relations(terms) {
        let binders = vec![terms.binder_like(process), terms.binder_like(process)];
        let pair = [terms.bound(binders[0]), terms.bound(binders[1])];
        let order = Some(Open { binders, body: terms.read(relation, 0, &pair) });
        for (&body, direction) in
            conditions.iter().flat_map(|it| [(it, Direction::FromRight), (it, Direction::FromLeft)])
        {
            groups.push(vec![Extreme { set: Open { binders: vec![process], body }, direction, order: order.clone() }]);
        }
    }
    groups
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
    let (conditions, terms) = (features.conditions(case), &mut case.system.terms);
    let related = [along_sequences(terms, &features), along_relations(terms, features.process, &conditions)].concat();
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
    let own: Vec<[Extreme; 2]> = features.own.iter().map(|&feature| differing(feature)).collect();
    let mut groups: Vec<Vec<Extreme>> = own.iter().map(|[from_left, _]| vec![from_left.clone()]).collect();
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

/// Closes the open goals, each with one of the groups, until none will do.
pub(super) fn close_by_induction(
    session: &mut Session,
    groups: &Stored<Vec<Vec<Extreme>>>,
    budget: &Budget,
) -> Outcome<()> {
    let Ok(mut groups) = session.import(groups) else { return Ok(()) };
    let (each, in_all) = tuning::INDUCTION_WORK;
    for goal in session.open_goals() {
        match close_goal(session, goal, &[], &Effort::USUAL, budget)? {
            Finding::Proved => continue,
            Finding::Countermodel(_) => return Ok(()),
            Finding::Open => {}
        }
        if attempt(budget, in_all, |share| close_by_chains(session, goal, &share))? == Some(true) {
            continue;
        }
        let helper = |share: Budget| {
            for (at, group) in groups.iter().enumerate() {
                if attempt(&share, each, |share| close_goal(session, goal, group, &Effort::USUAL, &share))?
                    == Some(Finding::Proved)
                {
                    return Ok(Some(at));
                }
            }
            Ok(None)
        };
        let Some(Some(at)) = attempt(budget, in_all, helper)? else { return Ok(()) };
        // What has helped one goal is likely to help the next.
        groups[..=at].rotate_right(1);
    }
    Ok(())
}
