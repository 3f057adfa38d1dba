//! The constructors of terms. Each folds what is plain from constants and domains, and no more.

use smallvec::SmallVec;

use super::values::{can_overflow, is_small};
use super::{Arithmetic, Binder, Domain, Node, Side, Sort, Term, Terms, Value, Var};

/// A junction takes over the operands of an inner one with at most so many. Taking over longer ones
/// would make the path conditions of sequential code quadratic.
const FLATTENED: usize = 16;

/// The range of a domain of numbers alone, unless it comes from a count.
fn bounded(domain: &Domain) -> Option<(i64, i64)> {
    domain.as_range().filter(|(least, greatest)| is_small(*least) && is_small(*greatest))
}

/// Whether two domains share no value, whatever a count comes to.
fn are_apart(left: &Domain, right: &Domain) -> bool {
    let is_open = |(least, greatest)| bounded(&Domain::range(least, greatest)).is_none();
    !left.meets(right) && !left.numbers.zip(right.numbers).is_some_and(|(a, b)| is_open(a) || is_open(b))
}

impl Terms {
    pub fn constant(&mut self, value: Value) -> Term {
        self.store(Node::Constant(value))
    }

    pub fn truth(value: bool) -> Term {
        if value { Term::TRUE } else { Term::FALSE }
    }

    pub fn number(&mut self, number: i64) -> Term {
        self.constant(Value::Number(number))
    }

    pub fn bound(&mut self, binder: Binder) -> Term {
        self.store(Node::Bound(binder))
    }

    pub fn read(&mut self, variable: Var, trace: usize, arguments: &[Term]) -> Term {
        debug_assert_eq!(arguments.len(), self.variable(variable).indices.len());
        self.store(Node::Read { variable, trace, arguments: arguments.into() })
    }

    /// The variable at its own indices: the update that changes nothing.
    pub fn unchanged(&mut self, variable: Var, trace: usize) -> Term {
        let indices = self.variable(variable).indices.clone();
        let arguments: SmallVec<[Term; 2]> = indices.iter().map(|&index| self.bound(index)).collect();
        self.read(variable, trace, &arguments)
    }

    pub fn not(&mut self, operand: Term) -> Term {
        debug_assert!(self.is_boolean(operand));
        match self.node(operand) {
            Node::Constant(value) => Terms::truth(!value.is_true()),
            Node::Not(inner) => *inner,
            _ => self.store(Node::Not(operand)),
        }
    }

    pub fn signed(&mut self, operand: Term, is_positive: bool) -> Term {
        if is_positive { operand } else { self.not(operand) }
    }

    fn junction(&mut self, is_and: bool, operands: impl IntoIterator<Item = Term>) -> Term {
        let (neutral, absorbing) = (Terms::truth(is_and), Terms::truth(!is_and));
        let mut flat: SmallVec<[Term; 4]> = SmallVec::new();
        for operand in operands {
            debug_assert!(self.is_boolean(operand));
            let parts = match (self.node(operand), is_and) {
                (Node::And(inner), true) | (Node::Or(inner), false) if inner.len() <= FLATTENED => &inner[..],
                _ => std::slice::from_ref(&operand),
            };
            for &part in parts {
                let recent = &flat[flat.len().saturating_sub(2 * FLATTENED)..];
                let negates = |outer: Term, inner: Term| matches!(self.node(outer), Node::Not(it) if *it == inner);
                if part == absorbing || recent.iter().any(|&other| negates(part, other) || negates(other, part)) {
                    return absorbing;
                }
                if part != neutral && !recent.contains(&part) {
                    flat.push(part);
                }
            }
        }
        match flat[..] {
            [] => neutral,
            [only] => only,
            _ => self.store(if is_and { Node::And(flat) } else { Node::Or(flat) }),
        }
    }

    pub fn and(&mut self, operands: impl IntoIterator<Item = Term>) -> Term {
        self.junction(true, operands)
    }

    pub fn or(&mut self, operands: impl IntoIterator<Item = Term>) -> Term {
        self.junction(false, operands)
    }

    pub fn implies(&mut self, premise: Term, conclusion: Term) -> Term {
        let fails = self.not(premise);
        self.or([fails, conclusion])
    }

    pub fn ite(&mut self, test: Term, then: Term, otherwise: Term) -> Term {
        debug_assert!(self.is_boolean(test));
        if let Node::Not(inner) = *self.node(test) {
            return self.ite(inner, otherwise, then);
        }
        if test == Term::TRUE || then == otherwise {
            return then;
        }
        if test == Term::FALSE {
            return otherwise;
        }
        let is_boolean = self.is_boolean(then) && self.is_boolean(otherwise);
        match (then, otherwise) {
            (Term::TRUE, _) if is_boolean => self.or([test, otherwise]),
            (_, Term::FALSE) if is_boolean => self.and([test, then]),
            (_, Term::TRUE) if is_boolean => self.implies(test, then),
            (Term::FALSE, _) if is_boolean => {
                let fails = self.not(test);
                self.and([fails, otherwise])
            }
            _ => self.store(Node::If(test, then, otherwise)),
        }
    }

    /// A constant ends up on the right.
    pub fn equal(&mut self, left: Term, right: Term) -> Term {
        match (self.value(left), self.value(right)) {
            _ if left == right => Term::TRUE,
            (Some(_), Some(_)) => Term::FALSE,
            (Some(_), None) => self.equal(right, left),
            (None, Some(Value::Bool(truth))) if self.is_boolean(left) => self.signed(left, truth),
            _ if are_apart(self.domain(left), self.domain(right)) => Term::FALSE,
            _ => self.store(Node::Equal(left, right)),
        }
    }

    /// The term, with each of two values in place of the other.
    pub fn exchanged(&mut self, term: Term, [first, second]: [Term; 2]) -> Term {
        let (is_first, is_second) = (self.equal(term, first), self.equal(term, second));
        let other = self.ite(is_second, first, term);
        self.ite(is_first, second, other)
    }

    pub fn differ(&mut self, left: Term, right: Term) -> Term {
        let equal = self.equal(left, right);
        self.not(equal)
    }

    /// Whether the term has this value.
    pub fn is(&mut self, term: Term, value: Value) -> Term {
        let value = self.constant(value);
        self.equal(term, value)
    }

    pub fn less(&mut self, left: Term, right: Term) -> Term {
        match (bounded(self.domain(left)), bounded(self.domain(right))) {
            _ if left == right => Term::FALSE,
            (Some((_, greatest)), Some((least, _))) if greatest < least => Term::TRUE,
            (Some((least, _)), Some((_, greatest))) if greatest <= least => Term::FALSE,
            _ => self.store(Node::Less(left, right)),
        }
    }

    pub fn arithmetic(&mut self, op: Arithmetic, left: Term, right: Term) -> Term {
        if let (Some(left), Some(right)) = (self.value(left), self.value(right)) {
            return self.constant(op.apply(left, right));
        }
        self.store(Node::Arithmetic(op, left, right))
    }

    /// The same without overflow, whatever the domains of the operands. An operation on unbounded numbers must stay
    /// exact when finite ones take their place.
    pub fn exact_arithmetic(&mut self, op: Arithmetic, left: Term, right: Term) -> Term {
        if !can_overflow(op, self.domain(left), self.domain(right)) {
            return self.arithmetic(op, left, right);
        }
        // A sum is exact, and this one is 0 with an unbounded domain.
        let each = self.binder("b", Domain::boolean());
        let (test, up, down) = (self.bound(each), self.number(i64::MAX), self.number(-i64::MAX));
        let body = self.ite(test, up, down);
        let zero = self.sum(each, body);
        let left = self.arithmetic(Arithmetic::Add, left, zero);
        self.arithmetic(op, left, right)
    }

    /// The same, but missing beyond 64 bits, whatever the domains of the operands. An operation on finite numbers must
    /// still overflow when unbounded ones take their place.
    pub(super) fn narrow_arithmetic(&mut self, op: Arithmetic, left: Term, right: Term) -> Term {
        let result = self.arithmetic(op, left, right);
        if !self.domain(result).is_unbounded() {
            return result;
        }
        let (fits, missing) = (self.within(result, &Domain::range(i64::MIN, i64::MAX)), self.constant(Value::MISSING));
        self.ite(fits, result, missing)
    }

    pub fn within(&mut self, term: Term, domain: &Domain) -> Term {
        let own = self.domain(term);
        let (lower, upper) = domain.bounds().unwrap_or_default();
        let is_sure = |own: i64, bound: Option<i64>| is_small(own) || bound.is_none();
        if own.is_within(domain)
            && own.numbers.is_none_or(|(least, greatest)| is_sure(least, lower) && is_sure(greatest, upper))
        {
            Term::TRUE
        } else if are_apart(own, domain) {
            Term::FALSE
        } else {
            self.store(Node::In(term, Box::new(domain.clone())))
        }
    }

    fn quantify(&mut self, node: fn(Binder, Term) -> Node, binders: &[Binder], body: Term) -> Term {
        debug_assert!(self.is_boolean(body));
        binders.iter().rev().fold(body, |body, &binder| {
            if self.free(body).contains(&binder) { self.store(node(binder, body)) } else { body }
        })
    }

    pub fn forall(&mut self, binders: &[Binder], body: Term) -> Term {
        self.quantify(Node::Forall, binders, body)
    }

    /// That the body holds for all values of its free binders.
    pub fn closure(&mut self, body: Term) -> Term {
        let free = self.free(body).to_vec();
        self.forall(&free, body)
    }

    pub fn exists(&mut self, binders: &[Binder], body: Term) -> Term {
        self.quantify(Node::Exists, binders, body)
    }

    pub fn count(&mut self, binder: Binder, body: Term) -> Term {
        self.store(Node::Count(binder, body))
    }

    /// The binder must have finitely many values.
    pub fn sum(&mut self, binder: Binder, body: Term) -> Term {
        if self.domain(body).numbers.is_none() { self.number(0) } else { self.store(Node::Sum(binder, body)) }
    }

    /// The binder must have finitely many values.
    pub fn extreme(&mut self, side: Side, binder: Binder, body: Term) -> Term {
        match self.domain(body).numbers {
            None => self.constant(Value::MISSING),
            Some(_) => self.store(Node::Extreme(side, binder, body)),
        }
    }

    pub fn end(&mut self, side: Side, sort: Sort) -> Term {
        self.store(Node::End(side, sort))
    }

    pub fn neighbour(&mut self, side: Side, wraps: bool, of: Term) -> Term {
        self.store(Node::Neighbour { side, wraps, of })
    }

    pub fn member(&mut self, process: Term, set: Binder) -> Term {
        self.store(Node::Member(process, set))
    }

    /// That no two of the binders have the same value.
    pub fn distinct(&mut self, binders: &[Binder]) -> Term {
        let bound: Vec<Term> = binders.iter().map(|&binder| self.bound(binder)).collect();
        let pairs = (0..bound.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
        let differences: Vec<Term> = pairs.map(|(first, second)| self.differ(bound[first], bound[second])).collect();
        self.and(differences)
    }

    /// When the indices of a variable are these arguments, in which the `open` binders stand for any values.
    /// Each of those that is an argument by itself is replaced by its index, as the map says.
    pub fn matching(&mut self, variable: Var, arguments: &[Term], open: &[Binder]) -> (Term, Vec<(Binder, Term)>) {
        let (mut map, mut equations) = (Vec::<(Binder, Term)>::new(), Vec::new());
        for (index, &argument) in self.variable(variable).indices.clone().into_iter().zip(arguments) {
            let index = self.bound(index);
            match *self.node(argument) {
                Node::Bound(it) if open.contains(&it) && map.iter().all(|pair| pair.0 != it) => map.push((it, index)),
                _ => equations.push(self.equal(index, argument)),
            }
        }
        let hit = self.and(equations);
        (self.substitute(hit, &map), map)
    }

    /// The update `current` of a variable, after `variable[arguments] := value`.
    pub fn assign(&mut self, variable: Var, current: Term, arguments: &[Term], value: Term) -> Term {
        let indices = self.variable(variable).indices.clone();
        let mut hits = Vec::new();
        for (&index, &argument) in indices.iter().zip(arguments) {
            let index = self.bound(index);
            hits.push(self.equal(index, argument));
        }
        let hit = self.and(hits);
        self.ite(hit, value, current)
    }
}
