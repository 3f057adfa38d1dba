//! The terms from which ranks are built: what is shared, what is a process's own, and what is near it.

use crate::model::rules::{Binder, Domain, Kind, Node, Rule, Side, Sort, Term, Terms, Var};
use itertools::Itertools;

use crate::kinds::Kinds;
use crate::numbers::is_cut;
use crate::proof::quantified::{Case, Open};
use crate::tuning;

/// Each feature has finitely many values, and no free binder but `process`.
pub(super) struct Features {
    pub process: Binder,
    pub shared: Vec<Term>,
    pub own: Vec<Term>,
    /// What the process can reach through pointers, and which of its fair groups are enabled.
    pub reached: Vec<Term>,
    /// How the shared pointers and values compare with each other, with the process, and with its own.
    pub related: Vec<Term>,
    /// Closed conditions on all processes.
    pub phases: Vec<Term>,
    /// What its neighbours have.
    pub near: Vec<Term>,
    /// Conditions on the process that never change: that it is a frozen one, or has some constant.
    pub marks: Vec<Term>,
    /// The numbers and the ordered elements that the process has or points to, by which processes could be sorted.
    pub keys: Vec<Term>,
    /// Pairs of numbers without a bound that are of one kind, which are no features by themselves. They are shared,
    /// the process's own, or of a process that a shared pointer names.
    pub numbers: Vec<(Term, Term)>,
}

/// A read as features. Of a pointer, they say whether it is each of its constants, or one of the others.
fn add(terms: &mut Terms, read: Term, others: &[Term], features: &mut Vec<Term>) {
    let domain = terms.domain(read).clone();
    if is_cut(&domain) {
        let least = domain.padding().map(|least| terms.is(read, least));
        return features.extend(least);
    } else if domain.sorts.is_empty() {
        features.extend((domain.count(&[]) <= tuning::MOST_SPELT_VALUES.pow(2)).then_some(read));
        return;
    }
    features.extend(domain.constants().take(2).map(|constant| terms.is(read, constant)));
    features.extend(others.iter().map(|&other| terms.equal(read, other)));
    features.retain(|&feature| terms.value(feature).is_none());
}

/// The reads of a variable at this process, at some constants, and at the shared values of other sorts.
/// Without a process, only those that need none.
pub(super) fn reads(terms: &mut Terms, variable: Var, process: Option<Term>) -> Vec<Term> {
    let mut tuples = vec![Vec::new()];
    for index in terms.variable(variable).indices.clone() {
        let domain = terms.binder_domain(index).clone();
        let mut own: Vec<Term> = process.filter(|_| domain.sorts.contains(&Sort::PROCESS)).into_iter().collect();
        for shared in terms.state_variables().collect::<Vec<_>>() {
            let declared = terms.variable(shared);
            let sort = declared.domain.as_sort().filter(|sort| *sort != Sort::PROCESS && domain.sorts.contains(sort));
            own.extend(sort.filter(|_| declared.indices.is_empty()).map(|_| terms.read(shared, 0, &[])));
        }
        let spelt = if is_cut(&domain) { 1 } else { tuning::MOST_SPELT_VALUES };
        own.extend(domain.constants().take(spelt).map(|value| terms.constant(value)));
        tuples = tuples.iter().flat_map(|tuple| own.iter().map(move |&next| [&tuple[..], &[next]].concat())).collect();
        tuples.truncate(tuning::MOST_SPELT_VALUES);
    }
    tuples.retain(|tuple| process.is_none_or(|process| tuple.contains(&process)));
    tuples.iter().map(|arguments| terms.read(variable, 0, arguments)).collect()
}

/// Comparisons between elements. With a process, also by their order.
fn comparisons(terms: &mut Terms, globals: &[Term], locals: &[Term], ordered: Option<Term>) -> Vec<Term> {
    let (mut features, mut shared) = (Vec::new(), globals.to_vec());
    shared.retain(|&read| !terms.domain(read).sorts.is_empty());
    for (at, &one) in shared.iter().enumerate() {
        for &other in shared[..at].iter().chain(locals).chain(&ordered) {
            if terms.domain(one).sorts == terms.domain(other).sorts && Some(other) != ordered {
                features.push(terms.equal(other, one));
            }
            let are_processes = [one, other].iter().all(|&it| terms.domain(it).as_sort() == Some(Sort::PROCESS));
            features.extend((are_processes && ordered.is_some()).then(|| terms.less(other, one)));
        }
    }
    features.truncate(2 * tuning::MOST_SPELT_VALUES);
    features
}

/// The entries of shared tables at which some of the reads point, where those are no processes.
fn entries_at(terms: &mut Terms, reads: &[Term], variables: &[Var]) -> Vec<Term> {
    let mut entries = Vec::new();
    for (&pointer, &table) in reads.iter().cartesian_product(variables) {
        if let &[index] = &terms.variable(table).indices[..]
            && let Some(sort) = terms.binder_domain(index).as_sort().filter(|&it| it != Sort::PROCESS)
            && terms.domain(pointer).sorts.contains(&sort)
        {
            entries.push(terms.read(table, 0, &[pointer]));
        }
    }
    entries
}

/// The entries of the tables over two processes, at each two of these.
fn crossed_entries(terms: &mut Terms, processes: &[Term], variables: &[Var]) -> Vec<Term> {
    let is_process = |&index: &Binder| terms.binder_domain(index).as_sort() == Some(Sort::PROCESS);
    let is_table = |&&it: &&Var| terms.variable(it).indices.iter().map(is_process).eq([true, true]);
    let tables = variables.iter().filter(is_table).collect_vec();
    let places = tables.into_iter().cartesian_product(processes.iter().copied().permutations(2));
    places.map(|(&table, pair)| terms.read(table, 0, &pair)).collect()
}

/// Whether processes could be sorted by such a value.
fn is_key(terms: &Terms, read: Term) -> bool {
    let is_ordered = |sort: &Sort| *sort != Sort::PROCESS && terms.sorts[sort.0 as usize].is_ordered;
    terms.domain(read).numbers.is_some() || terms.domain(read).sorts.iter().any(is_ordered)
}

impl Features {
    pub fn new(case: &mut Case, is_ordered: bool) -> Features {
        let (terms, rules) = (&mut case.system.terms, &case.system.rules);
        let process = terms.binder("j", Domain::sort(Sort::PROCESS));
        let (me, variables) = (terms.bound(process), terms.state_variables().collect::<Vec<_>>());
        let (shared, own, reached, related, phases, near, marks, keys, numbers) = Default::default();
        let mut features = Features { process, shared, own, reached, related, phases, near, marks, keys, numbers };
        let is_constant = |terms: &Terms, read: Term| matches!(terms.node(read), Node::Read { variable, .. } if rules.iter().all(|rule| rule.update(*variable).is_none()));
        let points = |terms: &Terms, read: &Term| terms.domain(*read).sorts.contains(&Sort::PROCESS);
        let globals: Vec<Term> = variables.iter().flat_map(|&variable| reads(terms, variable, None)).collect();
        let locals: Vec<Term> = variables.iter().flat_map(|&variable| reads(terms, variable, Some(me))).collect();
        let pointers: Vec<Term> = globals.iter().copied().filter(|read| points(terms, read)).collect();
        for &read in &globals {
            add(terms, read, &[], &mut features.shared);
        }
        // The last features are the first to be dropped, and whether a counter is 0 tells much only by the cut.
        let has_cut = |it: &Term| terms.subterms([*it]).iter().any(|&part| is_cut(terms.domain(part)));
        features.shared.sort_by_key(has_cut);
        for &pointer in &pointers {
            features.own.push(terms.equal(pointer, me));
            features.marks.extend(is_constant(terms, pointer).then(|| terms.equal(pointer, me)));
        }
        // The row of a table that belongs to a process which a pointer names, and what each process has about that one.
        for &variable in &variables {
            let indices = &terms.variable(variable).indices;
            if indices.len() == 2 && indices.iter().all(|&it| terms.binder_domain(it).as_sort() == Some(Sort::PROCESS))
            {
                for &pointer in &pointers {
                    let read = terms.read(variable, 0, &[pointer, me]);
                    add(terms, read, &[], &mut features.own);
                    let read = terms.read(variable, 0, &[me, pointer]);
                    add(terms, read, &[], &mut features.reached);
                }
            }
        }
        for &read in &locals {
            add(terms, read, &[], &mut features.own);
            features.marks.extend((is_constant(terms, read) && terms.is_boolean(read)).then_some(read));
        }
        for condition in case.conditions.iter().filter(|it| it.enabled != Term::TRUE) {
            let enabled = Open { binders: condition.binders.clone(), body: condition.enabled };
            features.reached.extend(enabled.at(terms, &[process][..condition.binders.len().min(1)]));
        }
        for pointer in pointers.iter().chain(&locals).copied().filter(|read| points(terms, read)).collect::<Vec<_>>() {
            for read in variables.iter().flat_map(|&variable| reads(terms, variable, Some(pointer))).collect::<Vec<_>>()
            {
                add(terms, read, &[me], &mut features.reached);
            }
        }
        let entries = entries_at(terms, &locals, &variables);
        entries.iter().take(tuning::MOST_SPELT_VALUES).for_each(|&entry| add(terms, entry, &[], &mut features.reached));
        features.keys = locals.iter().chain(&entries).copied().filter(|&it| is_key(terms, it)).collect();
        features.related = comparisons(terms, &globals, &locals, is_ordered.then_some(me));
        if crate::numbers::reach(terms).is_some() {
            let places = pointers.iter().flat_map(|&pointer| variables.iter().map(move |&it| (it, pointer)));
            let named: Vec<Term> =
                places.flat_map(|(variable, pointer)| reads(terms, variable, Some(pointer))).collect();
            let fixed = pointers.iter().copied().filter(|&it| is_constant(terms, it)).collect_vec();
            let crossed = crossed_entries(terms, &fixed, &variables);
            let mut numbers = [globals, crossed, named, locals].concat();
            numbers.retain(|&it| is_cut(terms.domain(it)) && terms.domain(it).as_range().is_some());
            numbers.truncate(tuning::MOST_RANKED_NUMBERS);
            let kinds = Kinds::new(terms, rules.iter(), case.system.initial);
            let pairs = numbers.iter().copied().cartesian_product(numbers.iter().copied());
            features.numbers = pairs
                .filter(|&(one, other)| one != other && kinds.are_alike(terms, [one, other], &Vec::new()))
                .collect();
            // A rank is likeliest between two numbers that the formula or a guard compares.
            let is_comparison = |&it: &Term| matches!(terms.node(it), Node::Equal(..) | Node::Less(..));
            let compared = terms.subterms(rules.iter().map(|rule| rule.guard)).into_iter().filter(is_comparison);
            let compared = compared.map(|it| terms.node(it).operands()).collect_vec();
            features
                .numbers
                .sort_by_key(|(one, other)| !compared.iter().any(|it| it.contains(one) && it.contains(other)));
            let is_own = |number: Term| !terms.free(number).is_empty();
            let mixed = features.numbers.iter().copied().sorted_by_key(|&(one, other)| is_own(one) == is_own(other));
            features.related.extend(mixed.take(tuning::MOST_SPELT_VALUES).map(|(one, other)| terms.less(one, other)));
        }
        // A test of all processes, such as that nobody is in the doorway, often marks a phase.
        let moves = |rule: &&Rule| rule.updates.iter().any(|it| terms.variable(it.variable).kind == Kind::State);
        let roots = rules.iter().filter(moves).flat_map(|it| it.updates.iter().map(|it| it.value).chain([it.guard]));
        let mut phases = terms.subterms(roots);
        phases.retain(|&term| {
            matches!(terms.node(term), Node::Forall(..) | Node::Exists(..)) && terms.free(term).is_empty()
        });
        phases.retain(|&term| terms.reads([term]).iter().all(|&it| terms.variable(it).kind == Kind::State));
        features.phases.extend(phases.into_iter().take(tuning::MOST_SPELT_VALUES));
        let has_ends = |term: Term| matches!(terms.node(term), Node::End(..) | Node::Neighbour { .. });
        let roots = rules.iter().flat_map(|it| it.updates.iter().map(|it| it.value).chain([it.guard]));
        let roots = roots.chain([case.system.initial]).chain(case.lasting.iter().copied());
        let has_ends = is_ordered && terms.subterms(roots).into_iter().any(has_ends);
        for side in [Side::Left, Side::Right].into_iter().filter(|_| has_ends) {
            let (end, neighbour) = (terms.end(side, Sort::PROCESS), terms.neighbour(side, case.system.is_ring, me));
            features.own.push(terms.equal(end, me));
            for read in
                variables.iter().flat_map(|&variable| reads(terms, variable, Some(neighbour))).collect::<Vec<_>>()
            {
                add(terms, read, &[], &mut features.near);
            }
        }
        features
    }
}
