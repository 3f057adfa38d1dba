//! The instances in which lemmas are looked for, from the cheapest on.

use std::ops::Range;

use super::lemmas::Search;
use crate::budget::Budget;
use crate::config::Context;
use crate::error::Outcome;
use crate::model::rules::{Domain, Node, Sort, Term, Terms};
use crate::proof::quantified::{Case, Obligation};

/// Where a round of the search looks for lemmas.
pub(super) struct Stage {
    /// The most processes in a sample.
    sampled: usize,
    /// The processes of its new frames.
    processes: Range<usize>,
    /// Their elements of each other sort.
    others: usize,
    is_hasty: bool,
}

impl Stage {
    /// The one for candidates that name at most so many processes.
    pub fn confined(most: usize) -> Stage {
        Stage { sampled: most + 2, processes: most + 2..most + 3, others: 2, is_hasty: false }
    }

    /// Lemmas that meet the goals in all frames up to those of this stage.
    pub fn lemmas(&self, search: &mut Search, context: &Context) -> Outcome<Option<Vec<Term>>> {
        self.processes.clone().for_each(|processes| search.add_frame(processes, self.others));
        let sample = |processes: usize| search.sample(processes, processes.min(3));
        context.timed("samples", || (2..=self.sampled).try_for_each(sample))?;
        search.set_haste(self.is_hasty);
        if !context.timed("candidates", || search.run())? {
            return Ok(None);
        }
        let lemmas = search.lemmas();
        context.size("candidates", "lemmas", lemmas.len());
        Ok(Some(lemmas))
    }
}

/// One instance first. The later stages add the smaller ones, and then a larger one.
pub(super) fn stages(search: &Search) -> Vec<Stage> {
    let count = if has_pointer_chains(&search.system.terms) { 2 } else { 3 };
    all_stages(search).into_iter().take(count).collect()
}

fn all_stages(search: &Search) -> [Stage; 3] {
    let terms = &search.system.terms;
    let usual = if search.system.rules.iter().any(|rule| rule.processes(terms).count() > 1) { 4 } else { 3 };
    let stage = |sampled, processes, others| Stage { sampled, processes, others, is_hasty: false };
    if search.has(|it| matches!(it, Node::Neighbour { .. })) {
        return [stage(5, 5..6, 3), stage(5, 1..5, 2), stage(6, 6..7, 2)];
    }
    // Majorities of up to four processes overlap by accident.
    if search
        .has(|it| matches!(it, Node::Count(binder, _) if terms.binder_domain(*binder).as_sort() == Some(Sort::PROCESS)))
    {
        return [stage(5, usual..usual + 1, 3), stage(6, 1..5, 2), stage(6, 5..6, 3)];
    }
    let has_ends = search.has(|it| matches!(it, Node::End(..)));
    [
        Stage { is_hasty: search.is_ordered() && !has_ends, ..stage(3 + usize::from(has_ends), usual..usual + 1, 3) },
        stage(4, 1..usual, 2),
        stage(usual + 1, usual + 1..usual + 2, 4),
    ]
}

/// Whether processes point at processes. A larger instance then only brings lemmas about longer chains.
fn has_pointer_chains(terms: &Terms) -> bool {
    let is_process = |domain: &Domain| domain.sorts.contains(&Sort::PROCESS);
    let mut variables = terms.state_variables().map(|variable| terms.variable(variable));
    variables.any(|it| is_process(&it.domain) && it.indices.iter().any(|&index| is_process(terms.binder_domain(index))))
}

/// Lemmas that meet some goals in small instances, with their terms. No checker has seen them.
pub(super) fn plausible_lemmas(
    case: &Case,
    goals: &[Obligation],
    candidates: &[Term],
    context: &Context,
    budget: &Budget,
) -> Outcome<Option<(Vec<Term>, Terms)>> {
    let (mut search, mut lemmas) =
        (Search::new(case.system.clone(), goals, candidates, vec![], context, budget), vec![]);
    for stage in &stages(&search)[..2] {
        let Some(found) = stage.lemmas(&mut search, context)? else { return Ok(None) };
        lemmas = found;
    }
    Ok(Some((lemmas, search.system.terms)))
}
