//! Sequences. One is a leaf for its length, and the leaves of its entries with one more index of type `nat`.
//!
//! Those leaves have a value for every index. What they hold at and beyond the length is always in the type of the
//! entries, but means nothing: each operation that looks at an entry first compares its place with the length.

use hyperreg_model::Operator;
use hyperreg_model::error::Error;
use hyperreg_model::rules::{Arithmetic, Binder, Domain, Term, Terms, Value};
use hyperreg_model::source::Span;

use super::operators::is_present;
use super::scope::Scope;
use super::types::{Leaf, Scalar, Selector};
use crate::syntax::{Expr, Kind, Op};

/// Each function with how it is written, and the number of its arguments.
const FUNCTIONS: [(&str, &str, usize); 5] = [
    ("len", "len(sequence)", 1),
    ("head", "head(sequence)", 1),
    ("tail", "tail(sequence)", 1),
    ("append", "append(sequence, entry)", 2),
    ("prefix", "prefix(sequence, longer)", 2),
];

/// The left side of the assignment that is being read.
#[derive(Default)]
pub(super) struct Target {
    /// The expressions that lead from the variable to the place.
    pub way: Vec<Span>,
    /// For each entry of a sequence on that way: its place, and that the sequence has it.
    pub places: Vec<(Term, Term)>,
}

pub(super) fn is_sequence(value: &[Leaf]) -> bool {
    value[0].path == [Selector::Length]
}

fn length(term: Term) -> Leaf {
    Leaf { path: vec![Selector::Length], scalar: Scalar::new(term, Domain::nat()) }
}

fn new_place(terms: &mut Terms) -> Binder {
    let place = terms.binder("k", Domain::nat());
    terms.mark_as_place(place);
    place
}

impl Scope<'_> {
    /// `[]` has no leaves for its entries. This is the value with those that `like` has in their place.
    pub fn completed(&mut self, value: &[Leaf], like: &[Leaf]) -> Vec<Leaf> {
        let terms = &mut self.system.terms;
        let shapes: Vec<_> = value.iter().map(|leaf| leaf.shape(terms)).collect();
        let mut completed = value.to_vec();
        for leaf in like {
            let shape = leaf.shape(terms);
            let is_empty = |at: usize| {
                shapes.contains(&[&shape[..at], &[Selector::Length]].concat())
                    && !shapes.iter().any(|other| other.starts_with(&shape[..=at]))
            };
            if (0..shape.len()).any(|at| matches!(shape[at], Selector::Entry(_)) && is_empty(at)) {
                let term = leaf.scalar.values.padding().map_or(leaf.scalar.term, |value| terms.constant(value));
                completed.push(Leaf { path: leaf.path.clone(), scalar: Scalar { term, ..leaf.scalar.clone() } });
            }
        }
        completed
    }

    /// That each place on the path of the leaf is below the length of its sequence in the value.
    pub fn exists_in(&mut self, value: &[Leaf], leaf: &Leaf) -> Term {
        let (terms, mut parts) = (&mut self.system.terms, Vec::new());
        let shape = leaf.shape(terms);
        for (at, step) in leaf.path.iter().enumerate() {
            let Selector::Entry(place) = *step else { continue };
            let wanted = [&shape[..at], &[Selector::Length]].concat();
            let Some(length) = value.iter().find(|other| other.shape(terms) == wanted) else { continue };
            let pairs = length.indices().into_iter().zip(leaf.indices());
            let map: Vec<_> = pairs.map(|(old, new)| (old, terms.bound(new))).collect();
            let (place, length) = (terms.bound(place), terms.substitute(length.scalar.term, &map));
            parts.push(terms.less(place, length));
        }
        terms.and(parts)
    }

    /// Where the condition fails, a Boolean is false and any other value is missing.
    pub fn only_if(&mut self, condition: Term, scalar: &Scalar) -> Term {
        let terms = &mut self.system.terms;
        let outside = if scalar.values.is_boolean() { Term::FALSE } else { terms.constant(Value::MISSING) };
        terms.ite(condition, scalar.term, outside)
    }

    /// The value without what its sequences hold beyond their lengths.
    pub fn visible(&mut self, value: &[Leaf]) -> Vec<Leaf> {
        let mut visible = value.to_vec();
        for leaf in &mut visible {
            let exists = self.exists_in(value, leaf);
            leaf.scalar.term = self.only_if(exists, &leaf.scalar);
        }
        visible
    }

    /// The values for the leaves of a target, with something of the target's type beyond the length of each sequence.
    pub fn padded(&mut self, values: Vec<Scalar>, target: &[Leaf], written: &Expr) -> Vec<Scalar> {
        let leaf = |(place, scalar): (&Leaf, Scalar)| Leaf { path: place.path.clone(), scalar };
        let value: Vec<Leaf> = target.iter().zip(values).map(leaf).collect();
        let is_listed = written.contains(&|part| part.kind == Kind::Array);
        let pad = |(leaf, place): (&Leaf, &Leaf)| {
            if !is_listed && leaf.scalar.values.is_within(&place.scalar.values) {
                return leaf.scalar.clone();
            }
            let (exists, terms) = (self.exists_in(&value, leaf), &mut self.system.terms);
            let beyond = place.scalar.values.padding().map_or(place.scalar.term, |value| terms.constant(value));
            Scalar { term: terms.ite(exists, leaf.scalar.term, beyond), ..leaf.scalar.clone() }
        };
        value.iter().zip(target).map(pad).collect()
    }

    fn sequence(&mut self, expr: &Expr) -> Result<Vec<Leaf>, Error> {
        let value = self.value(expr)?;
        match is_sequence(&value) {
            true => Ok(value),
            false => Err(self.error(expr, format!("expected a sequence, but this is {}", self.described(&value)))),
        }
    }

    fn plus(&mut self, term: Term, more: i64) -> Term {
        let (op, terms) = (if more < 0 { Arithmetic::Subtract } else { Arithmetic::Add }, &mut self.system.terms);
        let more = terms.number(more.abs());
        terms.exact_arithmetic(op, term, more)
    }

    /// `[a, b, …]`.
    pub fn listed_sequence(&mut self, expr: &Expr) -> Result<Vec<Leaf>, Error> {
        let empty = vec![length(self.system.terms.number(0))];
        expr.operands.iter().try_fold(empty, |sequence, entry| self.append(sequence, entry))
    }

    fn append(&mut self, sequence: Vec<Leaf>, written: &Expr) -> Result<Vec<Leaf>, Error> {
        let wanted = sequence.get(1).map_or_else(Domain::default, |leaf| leaf.scalar.values.clone());
        let (end, entry) = (sequence[0].scalar.term, self.value_for(written, &wanted)?);
        let place = new_place(&mut self.system.terms);
        let at = self.system.terms.bound(place);
        let earlier = if sequence.len() == 1 { entry.clone() } else { self.entry(sequence[1..].to_vec(), at) };
        let earlier = self.completed(&earlier, &entry);
        let (is_last, mut longer) = (self.system.terms.equal(at, end), vec![length(self.plus(end, 1))]);
        for (new, Leaf { mut path, scalar }) in self.aligned(&entry, &earlier, written)?.into_iter().zip(earlier) {
            let (values, term) =
                (scalar.values.union(&new.values), self.system.terms.ite(is_last, new.term, scalar.term));
            if !self.can_mix(&new.values, &scalar.values) || values.is_boolean() && !self.system.terms.is_boolean(term)
            {
                return Err(self.error(written, "this is not of the type of the other entries"));
            }
            path.insert(0, Selector::Entry(place));
            longer.push(Leaf {
                path,
                scalar: Scalar { term: self.checked(term, written.span)?, values, is_dense: false },
            });
        }
        Ok(longer)
    }

    /// So many entries from a place on. The sequence is missing unless it `exists`.
    fn stretch(&mut self, sequence: &[Leaf], from: Term, count: Term, exists: Term) -> Vec<Leaf> {
        let terms = &mut self.system.terms;
        let (place, is_there) = (new_place(terms), is_present(terms, sequence[0].scalar.term));
        let (at, exists) = (terms.bound(place), terms.and([is_there, exists]));
        let (moved, is_below) = (terms.exact_arithmetic(Arithmetic::Add, at, from), terms.less(at, count));
        let is_inside = terms.and([exists, is_below]);
        let mut stretch = vec![length(self.only_if(exists, &length(count).scalar))];
        let [moved, unmoved] = [moved, at].map(|at| self.entry(sequence[1..].to_vec(), at));
        for (Leaf { mut path, scalar }, unmoved) in moved.into_iter().zip(unmoved) {
            let terms = &mut self.system.terms;
            let beyond = scalar.values.padding().map_or(unmoved.scalar.term, |value| terms.constant(value));
            path.insert(0, Selector::Entry(place));
            stretch.push(Leaf { path, scalar: Scalar { term: terms.ite(is_inside, scalar.term, beyond), ..scalar } });
        }
        stretch
    }

    fn entry_at(&mut self, sequence: &[Leaf], at: Term, expr: &Expr) -> Result<Vec<Leaf>, Error> {
        if sequence.len() == 1 {
            return Err(self.error(expr, "the empty sequence has no entry"));
        }
        let (terms, end) = (&mut self.system.terms, sequence[0].scalar.term);
        let parts = [is_present(terms, end), terms.within(at, &Domain::nat()), terms.less(at, end)];
        let (exists, mut entry) = (terms.and(parts), self.entry(sequence[1..].to_vec(), at));
        if self.target.way.contains(&expr.span) {
            self.target.places.push((at, exists));
        } else {
            entry.iter_mut().for_each(|leaf| leaf.scalar.term = self.only_if(exists, &leaf.scalar));
        }
        Ok(entry)
    }

    /// `sequence[place]`, or `sequence[first..last]`.
    pub fn part_of_sequence(&mut self, sequence: Vec<Leaf>, expr: &Expr) -> Result<Vec<Leaf>, Error> {
        let written = &expr.operands[1];
        if written.kind != Kind::Op(Op::Range) {
            let at = self.argument(written, &Domain::nat())?;
            return self.entry_at(&sequence, at, expr);
        } else if self.target.way.contains(&expr.span) {
            return Err(self.error(expr, "a slice cannot be assigned; assign the whole sequence, or one entry"));
        }
        let first = self.argument(&written.operands[0], &Domain::nat())?;
        let last = self.argument(&written.operands[1], &Domain::int())?;
        let (end, terms) = (self.plus(last, 1), &mut self.system.terms);
        let count = terms.exact_arithmetic(Arithmetic::Subtract, end, first);
        let nat = Domain::nat();
        let parts = [terms.within(first, &nat), terms.within(count, &nat), terms.less(last, sequence[0].scalar.term)];
        let exists = terms.and(parts);
        Ok(self.stretch(&sequence, first, count, exists))
    }

    /// The value of a call of a function on sequences. `None` for any other name, or one that the file declares.
    pub fn on_sequences(&mut self, name: &str, expr: &Expr) -> Result<Option<Vec<Leaf>>, Error> {
        let Some(&(_, form, arguments)) = FUNCTIONS.iter().find(|it| it.0 == name && !self.is_variable(name)) else {
            return Ok(None);
        };
        if expr.operands.len() != arguments {
            return Err(self.error(expr, format!("expected `{form}`")));
        }
        let sequence = self.sequence(&expr.operands[0])?;
        let (end, zero) = (sequence[0].scalar.term, self.system.terms.number(0));
        Ok(Some(match name {
            "len" => sequence[0].scalar.clone().leaves(),
            "head" => self.entry_at(&sequence, zero, expr)?,
            "tail" => {
                let (count, terms) = (self.plus(end, -1), &mut self.system.terms);
                let (one, has_head) = (terms.number(1), terms.less(zero, end));
                self.stretch(&sequence, one, count, has_head)
            }
            "append" => self.append(sequence, &expr.operands[1])?,
            _ => {
                let longer = self.sequence(&expr.operands[1])?;
                let begins = self.compare_leaves(Operator::AtMost, &sequence, &longer, &expr.operands[1])?;
                Scalar::new(begins, Domain::boolean()).leaves()
            }
        }))
    }
}
