//! Literals about the entries of sequences.
//!
//! What a sequence holds beyond its length means nothing. So a literal about an entry also says that it is there.

use hyperreg_model::rules::{Node, Part, Term, Terms, Variable};

use crate::tuning;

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

/// For the sequence with this length: that the entry at a place is there and has a value, for each field with a few
/// named values, such as the kind of a message.
pub(super) fn kinds(terms: &mut Terms, length: Term, place: Term) -> Vec<Term> {
    let Node::Read { variable: own, trace, mut arguments } = terms.node(length).clone() else { return Vec::new() };
    let (at, mut kinds) = (terms.variable(own).path.len() - 1, Vec::new());
    arguments = arguments.iter().copied().chain([place]).collect();
    for field in terms.state_variables().collect::<Vec<_>>() {
        let Variable { path, indices, domain, .. } = terms.variable(field).clone();
        if path.get(at) == Some(&Part::Entry)
            && indices.len() == arguments.len()
            && terms.length_of(field, at) == Some(own)
        {
            let (entry, is_there) = (terms.read(field, trace, &arguments), terms.less(place, length));
            for value in domain.without_numbers().constants().take(tuning::MOST_SPELT_VALUES) {
                let has_it = terms.is(entry, value);
                kinds.push(terms.and([is_there, has_it]));
            }
        }
    }
    kinds
}

/// An atom without those bounds, and whether it is then negated.
pub(super) fn without_bounds(terms: &Terms, atom: Term) -> (Term, bool) {
    let is_length =
        |term: Term| matches!(*terms.node(term), Node::Read { variable, .. } if terms.variable(variable).is_length());
    let is_bound = |term: &Term| matches!(*terms.node(*term), Node::Less(_, length) if is_length(length));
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
