//! The sizes at which a rule system is looked at.
//!
//! Sizes are one list with an entry for each sort, in which the processes come first. Only a report names the number of
//! processes apart from the others, since automata have no other sort and no name for this one.

use hyperreg_model::error::Error;
use hyperreg_model::limits;
use hyperreg_model::rules::{Binder, RuleSystem, SortInfo};

use crate::report::{Answer, SortSize};
use crate::tuning;

/// All sizes with so many processes in which no other open sort is larger than its bound, the small ones first.
pub(crate) fn combinations(
    system: &RuleSystem,
    processes: usize,
    bounds: &[usize],
) -> impl Iterator<Item = Vec<usize>> + use<> {
    let range = |(sort, &bound): (&SortInfo, &usize)| {
        sort.fixed.map_or((sort.least, bound.max(sort.least)), |fixed| (fixed, fixed))
    };
    let mut ranges: Vec<(usize, usize)> = system.terms.sorts.iter().zip(bounds).map(range).collect();
    ranges[0] = (processes, processes);
    std::iter::successors(Some(ranges.iter().map(|range| range.0).collect::<Vec<_>>()), move |sizes| {
        let raised = (0..sizes.len()).find(|&sort| sizes[sort] < ranges[sort].1)?;
        Some(
            ranges[..raised]
                .iter()
                .map(|range| range.0)
                .chain([sizes[raised] + 1])
                .chain(sizes[raised + 1..].iter().copied())
                .collect(),
        )
    })
}

/// The sizes at which a system is looked at when only its processes are given: the other sorts have
/// the size that the file gives them, or else a small one that tells values apart.
pub(crate) fn usual_sizes(system: &RuleSystem, processes: usize) -> Vec<usize> {
    let others = system.terms.sorts[1..].iter();
    let others = others.map(|sort| sort.fixed.or(sort.declared).unwrap_or(tuning::FEW_VALUES).max(sort.least));
    std::iter::once(processes).chain(others).collect()
}

/// The first so many numbers of processes that the system speaks of.
pub(crate) fn first_sizes(system: &RuleSystem, count: usize) -> std::ops::Range<usize> {
    let processes = &system.terms.sorts[0];
    processes.fixed.map_or(processes.least..(processes.least + count).min(limits::SIZE + 1), |fixed| fixed..fixed + 1)
}

/// The sizes at which a solver looks for a state that shows a fault of the file, the small ones first.
pub(crate) fn small_instances(system: &RuleSystem) -> impl Iterator<Item = Vec<usize>> {
    let bounds = vec![tuning::SIZES_WITH_A_FAULT; system.terms.sorts.len()];
    let with = move |processes| combinations(system, processes, &bounds).take(tuning::MOST_COMBINATIONS);
    first_sizes(system, tuning::SIZES_WITH_A_FAULT).flat_map(with)
}

/// The sizes with so many processes at which a start is looked for: with as many values of each sort, and then mixed.
pub(crate) fn candidates(system: &RuleSystem, processes: usize) -> Vec<Vec<usize>> {
    let (sorts, (even, mixed)) = (&system.terms.sorts, tuning::VALUES_OF_A_START);
    let with = |values: usize| {
        let others = sorts[1..].iter().map(|sort| sort.fixed.unwrap_or(values.max(sort.least)));
        std::iter::once(processes).chain(others).collect::<Vec<usize>>()
    };
    let mixed = combinations(system, processes, &vec![mixed; sorts.len()]).take(mixed.pow(3));
    let mut all: Vec<Vec<usize>> = Vec::new();
    for sizes in (1..=even.max(processes + 1)).map(with).chain(mixed) {
        all.extend((!all.contains(&sizes)).then_some(sizes));
    }
    all
}

/// The size of each sort, for so many processes.
pub(crate) fn sizes(system: &RuleSystem, processes: usize) -> Result<Vec<usize>, Error> {
    match system.terms.sorts[0].least {
        least if processes < least => Err(Error::usage(format!("the protocol has at least {least} processes"))),
        _ => Ok(usual_sizes(system, processes)),
    }
}

/// Whether the system has processes to count. A Murphi file need not have any.
pub(crate) fn has_processes(system: &RuleSystem) -> bool {
    system.terms.sorts[0].fixed.is_none() || system.used_sorts([])[0]
}

/// The sizes of the sorts other than the processes.
pub(crate) fn other_sorts(system: &RuleSystem, sizes: &[usize]) -> Vec<SortSize> {
    let sorts = system.terms.sorts.iter().zip(sizes).skip(1);
    sorts.map(|(sort, &size)| SortSize { name: sort.name.clone(), size }).collect()
}

/// The sizes of an answer that is about one instance.
pub(crate) fn sizes_of_answer(answer: &Answer, system: &RuleSystem) -> Vec<usize> {
    let processes = answer.size.or(system.terms.sorts[0].fixed).unwrap_or(1);
    std::iter::once(processes).chain(answer.sorts.iter().map(|sort| sort.size)).collect()
}

/// The firings of an instance, and the values of one of its states.
pub(crate) fn breadth(system: &RuleSystem, sizes: &[usize]) -> u64 {
    let ways = |binders: &[Binder]| {
        let counts = binders.iter().map(|&binder| system.terms.binder_domain(binder).count(sizes));
        counts.fold(1, usize::saturating_mul)
    };
    let firings = system.rules.iter().map(|rule| ways(&rule.parameters));
    let slots = system.terms.state_variables().map(|variable| ways(&system.terms.variable(variable).indices));
    firings.chain(slots).chain(sizes.iter().copied()).fold(0, usize::saturating_add) as u64
}
