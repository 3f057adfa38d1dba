//! What one process sees of the graphs: a few features of each state. Ranks and regions are read off
//! the graph of these views, and written as decision trees over the features.

use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::graphs::{Codes, Instance, code};
use crate::budget::{Budget, Stop};
use crate::explicit::Edge;
use crate::model::rules::{Binder, Term, Terms};
use crate::proof::quantified::Case;

/// What the steps from a view say about one fairness condition.
#[derive(Clone, Copy, Default)]
struct Care {
    /// Some step shows that the condition is not neglected.
    is_served: bool,
    is_enabled: bool,
}

pub(super) struct Views {
    pub features: Vec<Term>,
    /// By view: the code of each feature.
    rows: Vec<Vec<i32>>,
    /// The steps that change a view.
    edges: Vec<(u32, u32)>,
    /// By view, and then by condition.
    cares: Vec<Vec<Care>>,
}

impl Views {
    /// The views of each process, for which `process` stands in the features.
    pub fn new(
        case: &Case,
        instances: &mut [Instance],
        edges: &[Vec<Edge>],
        features: &[Term],
        process: Binder,
        budget: &Budget,
    ) -> Result<Views, Stop> {
        let terms = &case.system.terms;
        let mut views = Views { features: features.to_vec(), rows: Vec::new(), edges: Vec::new(), cares: Vec::new() };
        let (mut numbers, mut steps, mut row) =
            (FxHashMap::<Vec<i32>, u32>::default(), FxHashSet::default(), Vec::new());
        for (instance, edges) in instances.iter_mut().zip(edges).filter(|(_, edges)| !edges.is_empty()) {
            for values in instance.tuples(terms, &[process]) {
                budget.spend((edges.len() * (2 + case.conditions.len()) / 4) as u64)?;
                let codes: Vec<Codes> = features
                    .iter()
                    .map(|&it| instance.codes(terms, it, &[process], &values))
                    .collect::<Result<_, _>>()?;
                let mut view_of = vec![u32::MAX; instance.compiler.circuit.count];
                for state in edges.iter().flat_map(|edge| [edge.from as usize, edge.to as usize]) {
                    if view_of[state] == u32::MAX {
                        row.clear();
                        row.extend(codes.iter().map(|codes| codes[state]));
                        view_of[state] = numbers.get(&row).copied().unwrap_or_else(|| {
                            views.rows.push(row.clone());
                            views.cares.push(vec![Care::default(); case.conditions.len()]);
                            *numbers.entry(row.clone()).or_insert(views.rows.len() as u32 - 1)
                        });
                    }
                }
                steps.extend(
                    edges
                        .iter()
                        .map(|it| (view_of[it.from as usize], view_of[it.to as usize]))
                        .filter(|(from, to)| from != to),
                );
                for (at, condition) in
                    case.conditions.iter().enumerate().filter(|(_, it)| is_viewed(terms, &it.binders, process))
                {
                    let enabled = instance.codes(terms, condition.enabled, &condition.binders, &values)?;
                    let fires = instance.by_firing(
                        case,
                        &condition.fires,
                        &condition.binders,
                        &values[..condition.binders.len()],
                    )?;
                    for edge in edges {
                        let (care, is_enabled) = (
                            &mut views.cares[view_of[edge.from as usize] as usize][at],
                            enabled[edge.from as usize] == 1,
                        );
                        care.is_enabled |= is_enabled;
                        care.is_served |= (!is_enabled && !condition.is_strong)
                            || instance.compiler.circuit.holds(fires[edge.firing as usize], edge.from as usize);
                    }
                }
            }
        }
        views.edges = steps.into_iter().collect();
        Ok(views)
    }

    /// The coarser views without one feature.
    fn without(&self, feature: usize) -> Views {
        let mut views =
            Views { features: self.features.clone(), rows: Vec::new(), edges: Vec::new(), cares: Vec::new() };
        views.features.remove(feature);
        let (mut numbers, mut image) = (FxHashMap::default(), Vec::new());
        for (row, cares) in self.rows.iter().zip(&self.cares) {
            let number =
                *numbers.entry([&row[..feature], &row[feature + 1..]].concat()).or_insert_with_key(|row: &Vec<i32>| {
                    views.rows.push(row.clone());
                    views.cares.push(cares.clone());
                    views.rows.len() - 1
                });
            for (merged, care) in views.cares[number].iter_mut().zip(cares) {
                *merged = Care {
                    is_served: merged.is_served | care.is_served,
                    is_enabled: merged.is_enabled | care.is_enabled,
                };
            }
            image.push(number as u32);
        }
        views.edges = self
            .edges
            .iter()
            .map(|&(from, to)| (image[from as usize], image[to as usize]))
            .filter(|(from, to)| from != to)
            .collect();
        views.edges.sort_unstable();
        views.edges.dedup();
        views
    }

    /// For each view, the longest way down from its strongly connected component. `None` if all are 0.
    pub fn heights(&self) -> Option<Vec<i64>> {
        let mut graph = DiGraph::<(), ()>::from_edges(&self.edges);
        (graph.node_count()..self.rows.len()).for_each(|_| _ = graph.add_node(()));
        let mut heights = vec![-1; self.rows.len()];
        // Each component comes after those that it reaches.
        for component in petgraph::algo::kosaraju_scc(&graph) {
            let below =
                component.iter().flat_map(|&view| graph.neighbors(view)).map(|next: NodeIndex| heights[next.index()]);
            let height = below.max().unwrap_or(-1) + 1;
            component.iter().for_each(|view| heights[view.index()] = height);
        }
        heights.iter().any(|&height| height > 0).then_some(heights)
    }

    /// For each view, 1 if no step from it or from a later one serves the condition. `None` if it is
    /// enabled in none of those.
    pub fn neglected(&self, condition: usize) -> Option<Vec<i64>> {
        let mut inside: Vec<i64> = self.cares.iter().map(|cares| (!cares[condition].is_served).into()).collect();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &(from, to) in &self.edges {
                has_changed |= inside[from as usize] > inside[to as usize];
                inside[from as usize] &= inside[to as usize];
            }
        }
        inside
            .iter()
            .zip(&self.cares)
            .any(|(&inside, cares)| inside == 1 && cares[condition].is_enabled)
            .then_some(inside)
    }

    /// The labels as a term, over as few features as still give some labels.
    pub fn simplest(
        &self,
        terms: &mut Terms,
        label: impl Fn(&Views) -> Option<Vec<i64>>,
        budget: &Budget,
    ) -> Result<Option<Term>, Stop> {
        let Some(mut labels) = label(self) else { return Ok(None) };
        let mut best: Option<Views> = None;
        for feature in (0..self.features.len()).rev() {
            let coarser = best.as_ref().unwrap_or(self).without(feature);
            budget.spend(4 * (coarser.rows.len() + coarser.edges.len()) as u64)?;
            if let Some(found) = label(&coarser) {
                (best, labels) = (Some(coarser), found);
            }
        }
        let views = best.as_ref().unwrap_or(self);
        Ok(Some(views.tree(terms, &labels, labels.iter().all(|&label| label <= 1), (0..labels.len()).collect())))
    }

    /// A decision tree for the labels of some views. It gives any value to views that were never seen.
    fn tree(&self, terms: &mut Terms, labels: &[i64], is_boolean: bool, views: Vec<usize>) -> Term {
        let kinds = |part: &[usize]| part.iter().map(|&view| labels[view]).collect::<FxHashSet<_>>().len();
        let mut tests = Vec::new();
        for (feature, &term) in self.features.iter().enumerate().filter(|_| kinds(&views) > 1) {
            for value in terms.domain(term).constants() {
                let (yes, no): (Vec<usize>, Vec<usize>) =
                    views.iter().partition(|&&view| self.rows[view][feature] == code(value));
                let mixing = (kinds(&yes).saturating_sub(1)) * yes.len() + (kinds(&no).saturating_sub(1)) * no.len();
                tests.extend((!yes.is_empty() && !no.is_empty()).then_some((mixing, term, value, yes, no)));
            }
        }
        let Some((_, feature, value, yes, no)) = tests.into_iter().min_by_key(|test| test.0) else {
            return if is_boolean { Terms::truth(labels[views[0]] == 1) } else { terms.number(labels[views[0]]) };
        };
        let (then, otherwise) = (self.tree(terms, labels, is_boolean, yes), self.tree(terms, labels, is_boolean, no));
        let test = terms.is(feature, value);
        terms.ite(test, then, otherwise)
    }
}

/// Whether a fairness condition with these binders is about the whole system or about one process.
pub(super) fn is_viewed(terms: &Terms, binders: &[Binder], process: Binder) -> bool {
    binders.len() <= 1 && binders.iter().all(|&binder| terms.binder_domain(binder) == terms.binder_domain(process))
}
