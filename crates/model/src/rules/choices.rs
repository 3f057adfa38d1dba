//! When some free choices let a rule fire, as a term that reads none.
//!
//! A choice inside a loop is a function of the loop's variable. Where each condition reads it only at
//! the variable that it quantifies, "some function works for all j" is "for all j, some value works".

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Binder, Domain, Kind, Node, Term, Terms, Var};

/// A condition that a firing needs, for all values of the binders.
#[derive(Clone)]
pub struct Demand {
    pub binders: Vec<Binder>,
    pub body: Term,
}

/// A quantifier over new binders in place of these, which stay free elsewhere.
pub fn for_all(terms: &mut Terms, binders: &[Binder], body: Term) -> Term {
    let fresh: Vec<Binder> = binders.iter().map(|&binder| terms.binder_like(binder)).collect();
    let map: Vec<_> = binders.iter().zip(&fresh).map(|(&old, &new)| (old, terms.bound(new))).collect();
    let body = terms.substitute(body, &map);
    terms.forall(&fresh, body)
}

fn choice_reads(terms: &Terms, roots: impl IntoIterator<Item = Term>) -> Vec<(Var, Vec<Term>)> {
    let choice = |term| match terms.node(term) {
        Node::Read { variable, arguments, .. } if terms.variable(*variable).kind == Kind::Choice => {
            Some((*variable, arguments.to_vec()))
        }
        _ => None,
    };
    terms.subterms(roots).into_iter().filter_map(choice).collect()
}

pub fn reads_indexed_choice(terms: &Terms, roots: impl IntoIterator<Item = Term>) -> bool {
    choice_reads(terms, roots).iter().any(|(_, arguments)| !arguments.is_empty())
}

/// A condition under the universal quantifiers of these binders, the outermost first.
type Nested = (Vec<Binder>, Term);

/// The conditions whose first `depth` binders are the same, with the choices made at that depth quantified.
fn quantified(terms: &mut Terms, conditions: Vec<Nested>, depth: usize, values: &BTreeMap<Var, Binder>) -> Term {
    let (mut parts, mut deeper) = (Vec::new(), BTreeMap::<Binder, Vec<Nested>>::new());
    for (binders, body) in conditions {
        match binders.get(depth) {
            Some(&next) => deeper.entry(next).or_default().push((binders, body)),
            None => parts.push(body),
        }
    }
    for (binder, conditions) in deeper {
        let body = quantified(terms, conditions, depth + 1, values);
        parts.push(terms.forall(&[binder], body));
    }
    for (&choice, &value) in values.iter().rev() {
        if terms.variable(choice).indices.len() == depth {
            let reading: Vec<Term> = parts.extract_if(.., |part| terms.free(*part).contains(&value)).collect();
            let body = terms.and(reading);
            parts.push(terms.exists(&[value], body));
        }
    }
    terms.and(parts)
}

/// That some choices meet all demands. `None` if a demand reads choices at indices that do not nest.
pub fn satisfiable(terms: &mut Terms, demands: &[Demand]) -> Option<Term> {
    let (mut conditions, mut values) = (Vec::new(), BTreeMap::new());
    // Loops over the same types in the same order share their binders.
    let mut shared: FxHashMap<Vec<Domain>, Binder> = FxHashMap::default();
    for demand in demands.iter().filter(|demand| demand.body != Term::TRUE) {
        let reads = choice_reads(terms, [demand.body]);
        let longest = reads.iter().map(|(_, arguments)| &arguments[..]).max_by_key(|it| it.len()).unwrap_or_default();
        let (mut domains, mut map, mut nest) = (Vec::new(), Vec::new(), Vec::new());
        for &argument in longest {
            let Node::Bound(binder) = *terms.node(argument) else { return None };
            if !demand.binders.contains(&binder) || map.iter().any(|&(known, _)| known == binder) {
                return None;
            }
            domains.push(terms.binder_domain(binder).clone());
            let common = *shared.entry(domains.clone()).or_insert_with(|| terms.binder_like(binder));
            map.push((binder, terms.bound(common)));
            nest.push(common);
        }
        for (choice, arguments) in &reads {
            let declared = terms.variable(*choice).clone();
            let is_alike = declared.indices.iter().zip(&domains).all(|(&index, it)| terms.binder_domain(index) == it);
            if !longest.starts_with(arguments) || !is_alike {
                return None;
            }
            values.entry(*choice).or_insert_with(|| terms.binder("c", declared.domain));
        }
        let body = terms.map_reads(demand.body, &mut |terms, variable, trace, arguments| match values.get(&variable) {
            Some(&value) => terms.bound(value),
            None => terms.read(variable, trace, arguments),
        });
        let others: Vec<Binder> =
            demand.binders.iter().copied().filter(|&it| map.iter().all(|pair| pair.0 != it)).collect();
        let body = terms.substitute(body, &map);
        conditions.push((nest, for_all(terms, &others, body)));
    }
    Some(quantified(terms, conditions, 0, &values))
}

/// That some choices meet all demands, and also meet `wish` for some values of its binders. `None` as for
/// [`satisfiable`].
///
/// The wish reads each choice at a few indices. The values there become binders, and the demands see those.
pub fn satisfiable_with(terms: &mut Terms, demands: &[Demand], wish: &Demand) -> Option<Term> {
    let mut binders: Vec<Binder> = wish.binders.iter().map(|&binder| terms.binder_like(binder)).collect();
    let map: Vec<_> = wish.binders.iter().zip(&binders).map(|(&old, &new)| (old, terms.bound(new))).collect();
    let body = terms.substitute(wish.body, &map);
    let mut points = Vec::new();
    for (choice, arguments) in choice_reads(terms, [body]) {
        let value = terms.binder("c", terms.variable(choice).domain.clone());
        binders.push(value);
        points.push(Point { choice, arguments, value: terms.bound(value) });
    }
    let body = with_points(terms, body, &points);
    let pinned = |demand: &Demand| Demand { body: with_points(terms, demand.body, &points), ..demand.clone() };
    let demands: Vec<Demand> = demands.iter().map(pinned).collect();
    let is_possible = satisfiable(terms, &demands)?;
    let both = terms.and([is_possible, body]);
    Some(terms.exists(&binders, both))
}

/// The value that a choice has at some indices.
struct Point {
    choice: Var,
    arguments: Vec<Term>,
    value: Term,
}

/// The term with each choice fixed at these points. Of two points with equal indices, the first counts.
fn with_points(terms: &mut Terms, term: Term, points: &[Point]) -> Term {
    terms.map_reads(term, &mut |terms, variable, trace, arguments| {
        let read = terms.read(variable, trace, arguments);
        points.iter().rev().filter(|point| point.choice == variable).fold(read, |elsewhere, point| {
            let pairs = arguments.iter().zip(&point.arguments);
            let equations: Vec<Term> = pairs.map(|(&own, &other)| terms.equal(own, other)).collect();
            let is_there = terms.and(equations);
            terms.ite(is_there, point.value, elsewhere)
        })
    })
}
