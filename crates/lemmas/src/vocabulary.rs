//! Literals of a state beyond those of a pre-image, for when no subset of those makes a lemma.

use super::implicant::Implicant;
use crate::budget::Stop;
use crate::model::rules::{Binder, Node, RuleSystem, Side, Sort, Term, Terms, Value, Var};
use crate::tuning;

/// How far the literals go. Lemmas with a quantifier inside come last, since they are the hardest to check.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// They say who is counted towards a threshold. Two quorums share a member, and a lemma is often about that one.
    Members,
    /// They speak of the elements that the pre-image names.
    Named,
    Everyone,
    Quantified,
}

/// What the state of a system can be asked.
pub(super) struct Vocabulary {
    variables: Vec<Var>,
    /// Comparisons with a count, as the rules and the goals have them.
    thresholds: Vec<Term>,
    /// The subterms of the guards, sorted.
    guards: Vec<Term>,
    /// Pairs of variables that stand for one variable on two traces.
    twins: Vec<(Var, Var)>,
    is_ordered: bool,
    has_neighbours: bool,
    is_ring: bool,
}

impl Vocabulary {
    pub fn new(system: &RuleSystem, goals: &[Term], twins: Vec<(Var, Var)>, is_ordered: bool) -> Vocabulary {
        let (terms, all) = (&system.terms, system.terms.subterms(system.roots().chain(goals.iter().copied())));
        let counts = |&term: &Term| {
            let numbers = |it: &Term| terms.domain(*it).numbers.is_some();
            let is_count = |it: &Term| matches!(terms.node(*it), Node::Count(binder, _) if !terms.binder_domain(*binder).sorts.is_empty());
            matches!(terms.node(term), Node::Less(left, _) | Node::Equal(left, _) if numbers(left))
                && terms.size(term) < 64
                && terms.subterms([term]).iter().any(is_count)
        };
        let guards = terms.subterms(system.rules.iter().map(|rule| rule.guard).chain(goals.iter().copied()));
        Vocabulary {
            variables: terms.state_variables().collect(),
            thresholds: guards.into_iter().filter(counts).collect(),
            guards: terms.subterms(system.rules.iter().map(|rule| rule.guard)),
            twins,
            is_ordered,
            has_neighbours: all.iter().any(|&term| matches!(terms.node(term), Node::Neighbour { .. } | Node::End(..))),
            is_ring: system.is_ring,
        }
    }

    /// Literals that hold in the implicant's state, each with its weight. `wholes` are
    /// [`Implicant::wholes`] of the pre-image.
    pub fn literals(
        &self,
        implicant: &mut Implicant,
        reach: Reach,
        wholes: &[(Term, Term)],
    ) -> Result<Vec<(Term, u32)>, Stop> {
        if reach == Reach::Members && self.thresholds.is_empty() {
            return Ok(Vec::new());
        }
        let widely = reach != Reach::Named;
        let mut elements = implicant.elements.clone();
        let (terms, instance) = (&*implicant.terms, &implicant.point.instance);
        let indices = self.variables.iter().flat_map(|&variable| &terms.variable(variable).indices);
        let sorts = indices.flat_map(|&index| &terms.binder_domain(index).sorts);
        for &sort in [&Sort::PROCESS].into_iter().chain(sorts).filter(|_| widely) {
            for element in (0..instance.size(sort) as u32).map(|at| Value::Element(sort, at)) {
                elements.extend((!elements.contains(&element)).then_some(element));
            }
        }
        let names: Vec<Term> = elements.iter().map(|&it| implicant.placeholders.term(implicant.terms, it)).collect();
        let is_process = |terms: &Terms, name: Term| terms.domain(name).as_sort() == Some(Sort::PROCESS);
        let processes: Vec<Term> = names.iter().copied().filter(|&name| is_process(implicant.terms, name)).collect();

        if reach == Reach::Members {
            return self.members(implicant, &names);
        }
        let anyone = implicant.placeholders.anyone(implicant.terms);
        let (mut atoms, mut reads, mut quantified) = (Vec::new(), Vec::new(), Vec::new());
        for &variable in &self.variables {
            let indices = implicant.terms.variable(variable).indices.clone();
            for arguments in arguments(implicant.terms, &indices, &names) {
                let read = implicant.terms.read(variable, 0, &arguments);
                let value = implicant.evaluate(read)?;
                let terms = &mut *implicant.terms;
                if terms.domain(read).sorts.is_empty() || !matches!(value, Value::Element(..)) {
                    atoms.push(terms.is(read, value));
                } else {
                    atoms.extend(names.iter().chain(&reads).map(|&other| terms.equal(read, other)));
                    atoms.extend(
                        terms.domain(read).clone().constants().take(2).map(|constant| terms.is(read, constant)),
                    );
                    reads.push(read);
                }
                let twins = self.twins.iter().filter(|(first, _)| *first == variable);
                atoms.extend(
                    twins
                        .map(|&(_, twin)| terms.read(twin, 0, &arguments))
                        .collect::<Vec<_>>()
                        .into_iter()
                        .map(|twin| terms.equal(read, twin)),
                );
            }
            quantified.extend(about_everyone(implicant.terms, anyone, variable, &names));
        }
        let terms = &mut *implicant.terms;
        for &process in processes.iter().filter(|_| self.is_ordered) {
            atoms.extend(processes.iter().map(|&other| terms.less(process, other)));
            for side in [Side::Left, Side::Right].into_iter().filter(|_| self.has_neighbours) {
                let end = terms.end(side, Sort::PROCESS);
                atoms.push(terms.equal(end, process));
            }
        }
        for &process in processes.iter().filter(|_| self.has_neighbours) {
            let next = terms.neighbour(Side::Right, self.is_ring, process);
            atoms.extend(processes.iter().filter(|&&other| other != process).map(|&other| terms.equal(next, other)));
        }
        for &threshold in &self.thresholds {
            let free = terms.free(threshold).to_vec();
            for arguments in arguments(terms, &free, &names) {
                atoms.push(terms.substitute(threshold, &free.iter().copied().zip(arguments).collect::<Vec<_>>()));
            }
        }
        let mut literals = Vec::new();
        for atom in atoms {
            let truth = implicant.evaluate(atom)?.is_true();
            // That one process is not before another says the same as the converse.
            let is_converse =
                !truth && matches!(implicant.terms.node(atom), Node::Less(left, _) if processes.contains(left));
            let is_link = matches!(implicant.terms.node(atom), Node::Equal(left, _) if matches!(implicant.terms.node(*left), Node::Neighbour { .. }));
            let is_open = implicant.terms.value(atom).is_none() && !is_converse && (truth || !is_link || !widely);
            // To say that a process is no end and no neighbour is to speak of a further one.
            let is_place = |term: Term| matches!(implicant.terms.node(term), Node::End(..) | Node::Neighbour { .. });
            let names_more = !truth && implicant.terms.node(atom).operands().into_iter().any(is_place);
            let weight = tuning::WEIGHT_OF_STATE_LITERAL + if names_more { tuning::WEIGHT_OF_ELEMENT } else { 0 };
            literals.extend(is_open.then(|| (implicant.terms.signed(atom, truth), weight)));
        }
        // A formula that an update has changed would change again with each pre-image, without end.
        quantified
            .extend(wholes.iter().filter(|(formula, _)| self.guards.binary_search(formula).is_ok()).map(|it| it.1));
        for literal in quantified.into_iter().filter(|_| reach == Reach::Quantified) {
            if implicant.terms.value(literal).is_none() && implicant.evaluate(literal)?.is_true() {
                literals.push((literal, tuning::WEIGHT_OF_QUANTIFIED_LITERAL));
            }
        }
        literals.sort_by_key(|(literal, _)| implicant.terms.free(*literal).len());
        Ok(literals)
    }

    /// The true instances of the conditions that the thresholds count.
    fn members(&self, implicant: &mut Implicant, names: &[Term]) -> Result<Vec<(Term, u32)>, Stop> {
        let mut literals = Vec::new();
        for term in implicant.terms.subterms(self.thresholds.iter().copied()) {
            let Node::Count(_, body) = *implicant.terms.node(term) else { continue };
            for part in implicant.terms.conjuncts(body) {
                let free = implicant.terms.free(part).to_vec();
                for arguments in arguments(implicant.terms, &free, names) {
                    let literal =
                        implicant.terms.substitute(part, &free.iter().copied().zip(arguments).collect::<Vec<_>>());
                    if implicant.terms.value(literal).is_none() && implicant.evaluate(literal)?.is_true() {
                        literals.push((literal, tuning::WEIGHT_OF_STATE_LITERAL));
                    }
                }
            }
        }
        Ok(literals)
    }
}

/// For a variable of each process, that no process has some value in it, or that it is empty everywhere.
fn about_everyone(terms: &mut Terms, anyone: Binder, variable: Var, names: &[Term]) -> Vec<Term> {
    let declared = terms.variable(variable).clone();
    let Some((&first, others)) = declared.indices.split_first() else { return Vec::new() };
    if terms.binder_domain(first).as_sort() != Some(Sort::PROCESS) {
        return Vec::new();
    }
    let (process, mut literals) = (terms.bound(anyone), Vec::new());
    let constants: Vec<Term> =
        declared.domain.constants().take(tuning::MOST_SPELT_VALUES).map(|it| terms.constant(it)).collect();
    for rest in arguments(terms, others, names) {
        let read = terms.read(variable, 0, &[&[process], &rest[..]].concat());
        let mut bodies: Vec<Term> = constants.iter().chain(names).map(|&value| terms.differ(read, value)).collect();
        bodies.push(terms.is(read, Value::NONE));
        literals.extend(bodies.into_iter().map(|body| terms.forall(&[anyone], body)));
    }
    literals
}

/// The tuples of named elements and of a few constants that the binders can take.
fn arguments(terms: &mut Terms, binders: &[Binder], names: &[Term]) -> Vec<Vec<Term>> {
    binders.iter().fold(vec![Vec::new()], |tuples, &binder| {
        let domain = terms.binder_domain(binder).clone();
        let mut own: Vec<Term> = names.iter().copied().filter(|&name| terms.domain(name).is_within(&domain)).collect();
        own.extend(domain.constants().take(tuning::MOST_SPELT_VALUES).map(|value| terms.constant(value)));
        let longer = tuples.iter().flat_map(|tuple| own.iter().map(move |&next| [&tuple[..], &[next]].concat()));
        longer.take(tuning::MOST_SPELT_VALUES.pow(2)).collect()
    })
}
