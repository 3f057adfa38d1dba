//! A hidden relation that follows the chains of a pointer, which no first-order lemma can speak of.
//!
//! It is only a record of the run. No guard reads it, and every start and every step gives it a value, so each run of
//! the case is still one. That it is the transitive closure is never assumed: a proof must show what it needs of that.
//! The updates are those of Itzhaky, Banerjee, Immerman, Nanevski and Sagiv (CAV 2013), and are right without cycles.

use hyperreg_model::rules::{Binder, Domain, Kind, Node, Term, Terms, Update, Var};
use hyperreg_model::source::Span;

use super::{Case, Checked};

/// The most entries of the pointer whose changes are followed in one step. Each doubles the size of the update.
const MOST_CHANGES: usize = 3;

/// The terms with which an update compares its index, which are the places that it assigns.
fn assigned_places(terms: &Terms, index: Binder, value: Term, parameters: &[Binder]) -> Vec<Term> {
    let mut places = Vec::new();
    for part in terms.subterms([value]) {
        let &Node::Equal(left, right) = terms.node(part) else { continue };
        for (one, other) in [(left, right), (right, left)] {
            let is_fixed = terms.free(other).iter().all(|it| parameters.contains(it));
            if *terms.node(one) == Node::Bound(index) && is_fixed && !places.contains(&other) {
                places.push(other);
            }
        }
    }
    places.truncate(MOST_CHANGES);
    places
}

/// One change of the pointer.
struct Change {
    place: Term,
    target: Term,
    happens: Term,
}

/// Whether a chain leads from one element to another, once the old links of all changes are cut and the new ones of
/// the first `linked` are made.
fn leads(terms: &mut Terms, relation: Var, (changes, linked): (&[Change], usize), [from, to]: [Term; 2]) -> Term {
    let Some(last) = linked.checked_sub(1) else {
        let mut parts = vec![terms.read(relation, 0, &[from, to])];
        for &Change { place, happens, .. } in changes {
            let before = [terms.equal(from, place), terms.read(relation, 0, &[from, place])];
            let is_cut = [happens, terms.or(before), terms.read(relation, 0, &[place, to])];
            let is_cut = terms.and(is_cut);
            parts.push(terms.not(is_cut));
        }
        return terms.and(parts);
    };
    let (Change { place, target, happens }, earlier) = (&changes[last], (changes, last));
    let [before, after] = [[from, *place], [*target, to]].map(|pair| {
        let ways = [terms.equal(pair[0], pair[1]), leads(terms, relation, earlier, pair)];
        terms.or(ways)
    });
    let is_new = [*happens, terms.differ(*place, *target), before, after];
    let ways = [leads(terms, relation, earlier, [from, to]), terms.and(is_new)];
    terms.or(ways)
}

impl Case {
    /// What [`super::Argument::closures`] must list for this case.
    pub fn closure_names(&self) -> Vec<String> {
        self.closures.iter().map(|&(pointer, _)| self.system.terms.variable(pointer).name.clone()).collect()
    }

    /// Adds the relation for the variable with this name. A pointer at its own element ends a chain, as `none` does.
    pub fn add_closure(&mut self, name: &str) -> Checked<Var> {
        let terms = &mut self.system.terms;
        let pointer = terms.state_variables().find(|&it| terms.variable(it).name == name);
        let pointer = pointer.filter(|&it| self.closures.iter().all(|known| known.0 != it));
        let pointer = pointer.filter(|&it| terms.pointer_sort(it).is_some());
        let pointer = pointer.ok_or_else(|| format!("`{name}` is no pointer, or has two closures"))?;
        let index = terms.variable(pointer).indices[0];
        let indices = [0, 1].map(|_| terms.binder_domain(index).clone());
        let relation = terms.add_variable(
            &format!("#closure of {name}"),
            &indices,
            Domain::boolean(),
            Kind::Hidden,
            Span::default(),
        );
        let binders = terms.variable(relation).indices.clone();
        let pair = [terms.bound(binders[0]), terms.bound(binders[1])];

        let next = terms.read(pointer, 0, &pair[..1]);
        let is_link = [terms.equal(next, pair[1]), terms.differ(pair[0], pair[1])];
        let (is_link, read) = (terms.and(is_link), terms.read(relation, 0, &pair));
        let start = terms.equal(read, is_link);
        let start = [self.system.initial, terms.forall(&binders, start)];
        self.system.initial = terms.and(start);
        for rule in &mut self.system.rules {
            let Some(value) = rule.update(pointer) else { continue };
            let places = assigned_places(terms, index, value, &rule.parameters);
            let change = |place: Term| {
                let (old, target) = (terms.read(pointer, 0, &[place]), terms.select(pointer, value, &[place]));
                Change { place, target, happens: terms.differ(old, target) }
            };
            let changes: Vec<Change> = places.into_iter().map(change).collect();
            rule.updates
                .push(Update { variable: relation, value: leads(terms, relation, (&changes, changes.len()), pair) });
        }
        self.closures.push((pointer, relation));
        Ok(relation)
    }
}
