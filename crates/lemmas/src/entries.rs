//! Literals about the entries of sequences.
//!
//! What a sequence holds beyond its length means nothing. So a literal about an entry also says that it is there.

use hyperreg_model::rules::{Node, Part, Sort, Term, Terms, Var, Variable};

use crate::tuning;

/// The variable of a read, if it is the length of a sequence.
pub(super) fn length(terms: &Terms, term: Term) -> Option<Var> {
    let Node::Read { variable, .. } = *terms.node(term) else { return None };
    terms.variable(variable).is_length().then_some(variable)
}

/// That each entry which an atom reads is within its sequence, as far as the atom does not bind its place.
pub(super) fn bounds(terms: &mut Terms, atom: Term) -> Vec<Term> {
    let mut bounds = Vec::new();
    for read in terms.subterms([atom]) {
        let Node::Read { variable, trace, arguments } = terms.node(read).clone() else { continue };
        let path = terms.variable(variable).path.iter().enumerate();
        let indices: Vec<usize> = path.filter(|it| matches!(it.1, Part::Index | Part::Entry)).map(|it| it.0).collect();
        for (index, at) in indices.into_iter().enumerate() {
            let is_entry = terms.variable(variable).path[at] == Part::Entry;
            let Some(length) = is_entry.then(|| terms.length_of(variable, at)).flatten() else { continue };
            let length = terms.read(length, trace, &arguments[..index]);
            let bound = terms.less(arguments[index], length);
            bounds.extend(terms.free(bound).iter().all(|it| terms.free(atom).contains(it)).then_some(bound));
        }
    }
    bounds
}

/// The variables that hold the entries of the sequence with this length, unless those have indices of their own.
fn fields(terms: &Terms, length: Var) -> Vec<Var> {
    let own = terms.variable(length);
    let is_field = |&field: &Var| {
        let (Variable { path, indices, .. }, at) = (terms.variable(field), own.path.len() - 1);
        path.get(at) == Some(&Part::Entry)
            && indices.len() == own.indices.len() + 1
            && terms.length_of(field, at) == Some(length)
    };
    if own.is_length() { terms.state_variables().filter(is_field).collect() } else { Vec::new() }
}

/// Whether a variable is the length of a sequence of processes.
pub(super) fn holds_processes(terms: &Terms, length: Var) -> bool {
    fields(terms, length).into_iter().any(|it| terms.variable(it).domain.sorts.contains(&Sort::PROCESS))
}

/// For the sequence with this length: that the entry at a place is there and has a value, for each field with a few
/// named values, such as the kind of a message. Of a field that holds an element, the values are those of `elements`.
pub(super) fn kinds(terms: &mut Terms, length: Term, place: Term, elements: &[Term]) -> Vec<Term> {
    let Node::Read { variable, trace, arguments } = terms.node(length).clone() else { return Vec::new() };
    let (arguments, is_there, mut kinds) = ([&arguments[..], &[place]].concat(), terms.less(place, length), Vec::new());
    for field in fields(terms, variable) {
        let (entry, domain) = (terms.read(field, trace, &arguments), terms.variable(field).domain.clone());
        let mut values = elements.to_vec();
        values.retain(|&it| terms.domain(it).is_within(&domain));
        values
            .extend(domain.without_numbers().constants().take(tuning::MOST_SPELT_VALUES).map(|it| terms.constant(it)));
        for value in values {
            let has_it = terms.equal(entry, value);
            kinds.push(terms.and([is_there, has_it]));
        }
    }
    kinds
}

/// An atom without those bounds, and whether it is then negated.
pub(super) fn without_bounds(terms: &Terms, atom: Term) -> (Term, bool) {
    let is_bound = |term: &Term| matches!(*terms.node(*term), Node::Less(_, end) if length(terms, end).is_some());
    match terms.node(atom) {
        Node::And(parts)
            if let [bounds @ .., own] = &parts[..]
                && bounds.iter().all(is_bound) =>
        {
            if let Node::Not(it) = *terms.node(*own) {
                (it, true)
            } else {
                (*own, false)
            }
        }
        _ => (atom, false),
    }
}
