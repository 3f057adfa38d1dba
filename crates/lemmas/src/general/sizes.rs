//! The sizes of the instance in which lemmas are looked for.

use hyperreg_model::rules::{Binder, Instance, Node, Sort, Term, Var, Variable};
use itertools::Itertools;

use super::world::Problem;
use super::{checksums, tuning};
use crate::numbers::is_cut;

/// What the rules and the goals say about each sort.
pub(super) struct Shape {
    /// By sort: whether they treat all its elements alike.
    pub is_symmetric: Vec<bool>,
    /// Whether they speak of the ends of the line, or of neighbours.
    pub has_ends: bool,
    /// Whether numbers have no bound, or a rule computes one.
    pub has_arithmetic: bool,
    /// Each [checksum](super::checksums), with its prime.
    pub checksums: Vec<(Var, i64)>,
    /// The sorts whose elements they count.
    pub counted: Vec<Sort>,
    /// The constants that give each process a place in another order, such as its identifier.
    pub keys: Vec<Var>,
    /// Whether the start speaks of elements in such a way that a small instance may have no initial state.
    pub may_lack_elements: bool,
    /// By sort: the least size at which lemmas are seldom true by accident.
    wanted: Vec<usize>,
}

impl Shape {
    pub fn new(problem: &Problem, is_symmetric: Vec<bool>) -> Shape {
        let terms = &problem.terms;
        let (mut wanted, mut has_ends, mut counted) = (vec![1; terms.sorts.len()], false, Vec::new());
        let mut want = |sorts: &[Sort], size: usize| {
            sorts.iter().for_each(|it| wanted[it.0 as usize] = size.max(wanted[it.0 as usize]))
        };
        let updates = problem.actions.iter().flat_map(|action| &action.rule.updates).map(|update| update.value);
        let is_sum = |term: Term| matches!(terms.node(term), Node::Arithmetic(..));
        let shared = problem
            .actions
            .iter()
            .flat_map(|action| &action.rule.updates)
            .filter(|it| terms.variable(it.variable).indices.is_empty());
        let checksums =
            shared.filter_map(|it| Some((it.variable, checksums::modulus(terms, it)?))).unique().collect_vec();
        let has_arithmetic = problem.atoms.numbers.is_some()
            || !checksums.is_empty()
            || terms.subterms(updates.clone()).into_iter().any(is_sum);
        for term in terms.subterms(problem.actions.iter().map(|action| action.rule.guard).chain(updates)) {
            want(&terms.domain(term).sorts, tuning::FIRST_SIZE);
            match *terms.node(term) {
                Node::Neighbour { .. } => want(&terms.domain(term).sorts, tuning::FIRST_SIZE_WITH_NEIGHBOURS),
                Node::End(_, sort) => want(&[sort], tuning::FIRST_SIZE + 1),
                Node::Count(binder, body) if body != Term::TRUE => {
                    want(&terms.binder_domain(binder).sorts, tuning::FIRST_SIZE + 1);
                    counted.extend(&terms.binder_domain(binder).sorts);
                }
                _ => {}
            }
            has_ends |= matches!(terms.node(term), Node::Neighbour { .. } | Node::End(..));
        }
        // A step of several elements is told from one that involves all only where there is a further one.
        for action in &problem.actions[..problem.rules] {
            for sort in (0..terms.sorts.len() as u32).map(Sort) {
                let is_of_sort = |parameter: &&Binder| terms.binder_domain(**parameter).sorts.contains(&sort);
                want(&[sort], action.rule.parameters.iter().filter(is_of_sort).count().min(tuning::FIRST_SIZE) + 1);
            }
        }
        let may_lack_elements = terms.subterms([problem.initial]).iter().any(|&term| {
            let is_element = |operand: &Term| !terms.domain(*operand).sorts.is_empty();
            let node = terms.node(term);
            matches!(node, Node::Exists(..) | Node::Count(..))
                || (matches!(node, Node::Equal(..)) && node.operands().iter().all(is_element))
        });
        let is_key = |&variable: &Var| {
            let Variable { indices, domain, .. } = terms.variable(variable);
            let is_ordered = |sort: Sort| sort != Sort::PROCESS && terms.sorts[sort.0 as usize].is_ordered;
            matches!(indices[..], [only] if terms.binder_domain(only).as_sort() == Some(Sort::PROCESS))
                && (domain.as_sort().is_some_and(is_ordered) || is_cut(domain))
                && problem.actions.iter().all(|action| action.rule.update(variable).is_none())
        };
        let keys = terms.state_variables().filter(is_key).collect();
        Shape { is_symmetric, has_ends, has_arithmetic, checksums, counted, keys, may_lack_elements, wanted }
    }

    pub fn first_sizes(&self, problem: &Problem) -> Vec<usize> {
        let sorts = problem.terms.sorts.iter().zip(&self.wanted);
        sorts.map(|(sort, &wanted)| sort.fixed.unwrap_or(wanted.max(sort.least))).collect()
    }

    /// By sort: how many elements a cube can name before it may be unreachable only for want of another.
    pub fn room(&self, problem: &Problem, sizes: &[usize]) -> Vec<usize> {
        let sorts = problem.terms.sorts.iter().zip(sizes);
        let mut most: Vec<usize> =
            sorts.map(|(sort, size)| if sort.fixed.is_some() && !sort.is_ordered { *size } else { size - 1 }).collect();
        // Two elements of a sort that is counted are often only a majority of so few.
        self.counted.iter().for_each(|sort| most[sort.0 as usize] = 1);
        most
    }

    pub fn may_grow(&self, problem: &Problem, sizes: &[usize], sort: Sort) -> bool {
        let (info, mut sizes) = (&problem.terms.sorts[sort.0 as usize], sizes.to_vec());
        sizes[sort.0 as usize] += 1;
        info.fixed.is_none()
            && sizes[sort.0 as usize] <= tuning::LARGEST_SIZE.max(info.least + 2)
            && Instance::new(&problem.terms, sizes).state_slots <= tuning::MOST_SLOTS
    }
}
