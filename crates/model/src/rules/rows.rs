//! Which entries of a large array a firing can change. Most rules write at their own parameters alone, and looking at
//! every entry for every firing would take quadratic time.

use std::ops::Range;

use super::{Binder, Instance, Node, Rule, Term, Terms, Update, Value};

/// An array with fewer rows is not worth the analysis.
const MANY_ROWS: usize = 16;
/// Nor is a larger update, since the analysis goes over it as a tree.
const MOST_NODES: u32 = 2000;

/// A term with the same value, wherever the index is none of the parameters.
fn elsewhere(terms: &Terms, term: Term, index: Binder, parameters: &[Binder]) -> Term {
    let again = |term: Term| elsewhere(terms, term, index, parameters);
    let is = |term: Term, binders: &[Binder]| matches!(terms.node(term), Node::Bound(it) if binders.contains(it));
    match *terms.node(term) {
        _ if !terms.free(term).contains(&index) => term,
        Node::Equal(left, right) => {
            let is_apart = |one, other| is(one, &[index]) && is(other, parameters);
            if is_apart(left, right) || is_apart(right, left) { Term::FALSE } else { term }
        }
        Node::Not(operand) => terms.value(again(operand)).map_or(term, |value| Terms::truth(!value.is_true())),
        Node::And(ref operands) | Node::Or(ref operands) => {
            let is_and = matches!(terms.node(term), Node::And(_));
            let open: Vec<Term> =
                operands.iter().map(|&it| again(it)).filter(|&it| it != Terms::truth(is_and)).collect();
            match open[..] {
                _ if open.contains(&Terms::truth(!is_and)) => Terms::truth(!is_and),
                [] => Terms::truth(is_and),
                [only] => only,
                _ => term,
            }
        }
        Node::If(test, then, otherwise) => match (again(test), again(then), again(otherwise)) {
            (Term::TRUE, then, _) => then,
            (test, then, otherwise) if test == Term::FALSE || then == otherwise => otherwise,
            _ => term,
        },
        _ => term,
    }
}

impl Instance {
    /// The values of the first index at which a firing may change the variable, each with its slots. `None` for all.
    pub fn changed_rows(
        &self,
        terms: &Terms,
        (rule, arguments): (&Rule, &[Value]),
        &Update { variable, value }: &Update,
    ) -> Option<Vec<(Value, Range<usize>)>> {
        let (indices, domain) = (&terms.variable(variable).indices, self.indices(variable).first()?);
        let count = domain.count(&self.sizes);
        if count < MANY_ROWS || terms.size(value) > MOST_NODES {
            return None;
        }
        let is_own = |(&argument, &index): (&Term, &Binder)| *terms.node(argument) == Node::Bound(index);
        let is_kept = matches!(terms.node(elsewhere(terms, value, indices[0], &rule.parameters)),
            Node::Read { variable: read, trace: 0, arguments } if *read == variable && arguments.iter().zip(indices).all(is_own));
        let (slots, place) =
            (self.slots(variable), |&value: &Value| Some((domain.position(value, &self.sizes)?, value)));
        let mut rows: Vec<(usize, Value)> = is_kept.then(|| arguments.iter().filter_map(place).collect())?;
        rows.sort_unstable();
        rows.dedup();
        let start = |row: usize| slots.start + row * (slots.len() / count);
        Some(rows.into_iter().map(|(row, value)| (value, start(row)..start(row + 1))).collect())
    }
}
