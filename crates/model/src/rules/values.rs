//! The values that an operation can have, given those of its operands.

use super::{Arithmetic, Binder, Domain, Node, Terms, Value};

/// Stands for "no bound" in the domain of a count. Nothing is folded on the strength of it.
const MANY: i64 = 1 << 40;
/// Stands for a side without a bound. It is beyond 64 bits, and stays so when multiplied by any other number than 0.
pub(super) const FAR: i128 = 1 << 80;

/// Whether a bound is too small to come from a count.
pub(super) fn is_small(bound: i64) -> bool {
    bound.unsigned_abs() < 1 << 31
}

/// The least and the greatest result of an operation on two ranges.
pub(super) fn results(op: Arithmetic, (a, b): (i128, i128), (c, d): (i128, i128)) -> (i128, i128) {
    let reach = a.abs().max(b.abs());
    let corners = match op {
        Arithmetic::Add => [a + c, b + d, a + c, b + d],
        Arithmetic::Subtract => [a - d, b - c, a - d, b - c],
        Arithmetic::Multiply => [(a, c), (a, d), (b, c), (b, d)].map(|(left, right)| left.saturating_mul(right)),
        Arithmetic::Divide if a >= 0 && c >= 0 => [0, b, 0, b],
        Arithmetic::Divide => [-reach, reach, 0, 0],
        Arithmetic::Remainder => {
            let most = reach.min((c.abs().max(d.abs()) - 1).max(0));
            [if a < 0 { -most } else { 0 }, if b > 0 { most } else { 0 }, 0, 0]
        }
    };
    corners.iter().fold((i128::MAX, i128::MIN), |(least, greatest), &at| (least.min(at), greatest.max(at)))
}

fn widen((least, greatest): (i64, i64)) -> (i128, i128) {
    (least.into(), greatest.into())
}

fn clamp(bound: i128) -> i64 {
    bound.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

/// Whether the operands are finite, and a result can be beyond 64 bits.
pub(super) fn can_overflow(op: Arithmetic, left: &Domain, right: &Domain) -> bool {
    let Some((first, second)) = left.numbers.zip(right.numbers) else { return false };
    let (least, greatest) = results(op, widen(first), widen(second));
    let is_beyond = least < i64::MIN.into() || greatest > i64::MAX.into();
    let divides_least = matches!(op, Arithmetic::Divide | Arithmetic::Remainder) && first.0 == i64::MIN;
    !left.is_unbounded() && !right.is_unbounded() && (is_beyond || divides_least)
}

/// The range without a side that may come from a count.
fn beyond_counts((least, greatest): (i64, i64)) -> (i128, i128) {
    let is_counted = greatest.abs_diff(least) >= MANY.unsigned_abs();
    let side = |bound: i64, is_far: bool, far: i128| if is_counted && is_far { far } else { bound.into() };
    (side(least, least <= -MANY, -FAR), side(greatest, greatest >= MANY, FAR))
}

/// The range of an operand of exact arithmetic. A bound that may come from a count is none.
fn open_range((least, greatest): (i64, i64)) -> (i128, i128) {
    let side = |bound: i64, far: i128| if is_small(bound) { bound.into() } else { far };
    (side(least, if least > 0 { 0 } else { -FAR }), side(greatest, if greatest < 0 { 0 } else { FAR }))
}

/// An unbounded domain that holds the range.
fn open_domain((least, greatest): (i128, i128)) -> Domain {
    let [least, greatest] = [least, greatest].map(clamp);
    let least = is_small(least).then_some(least);
    Domain::between(least, (least.is_none() && is_small(greatest)).then_some(greatest))
}

fn arithmetic(op: Arithmetic, left: &Domain, right: &Domain) -> Domain {
    let Some((first, second)) = left.numbers.zip(right.numbers) else { return Domain::around(Value::MISSING) };
    let range = if left.is_unbounded() || right.is_unbounded() {
        open_domain(results(op, open_range(first), open_range(second)))
    } else {
        // A side that rests on the bound of a count stays as far out as that bound, so that nothing relies on it.
        let (least, greatest) = results(op, widen(first), widen(second));
        let (lowest, highest) = results(op, beyond_counts(first), beyond_counts(second));
        let least = if lowest < least { clamp(least).min(-MANY) } else { clamp(least) };
        Domain::range(least, if highest > greatest { clamp(greatest).max(MANY) } else { clamp(greatest) })
    };
    let can_fail = left.as_range().is_none()
        || right.as_range().is_none()
        || (matches!(op, Arithmetic::Divide | Arithmetic::Remainder) && right.contains(Value::Number(0)))
        || can_overflow(op, left, right);
    if can_fail { range.with(Value::MISSING) } else { range }
}

impl Terms {
    /// The values of a count over the binder.
    fn counts(&self, binder: Binder) -> Domain {
        let domain = self.binder_domain(binder);
        let constants = domain.count(&vec![0; self.sorts.len()]).try_into().unwrap_or(i64::MAX);
        Domain::range(0, if domain.sorts.is_empty() { constants } else { MANY.max(constants) })
    }

    /// Holds every value of the node. `None` for a condition.
    pub(super) fn values_of(&self, node: &Node) -> Option<Domain> {
        let or_missing = |domain: Domain, is_total: bool| if is_total { domain } else { domain.with(Value::MISSING) };
        Some(match *node {
            Node::Constant(value) => Domain::around(value),
            Node::Bound(binder) => self.binder_domain(binder).clone(),
            Node::Read { variable, ref arguments, .. } if !self.variable(variable).domain.is_boolean() => {
                let variable = self.variable(variable);
                let fits = |(&argument, &index)| self.domain(argument).is_within(self.binder_domain(index));
                or_missing(variable.domain.clone(), arguments.iter().zip(&variable.indices).all(fits))
            }
            Node::If(_, then, otherwise) if !self.is_boolean(then) || !self.is_boolean(otherwise) => {
                self.domain(then).union(self.domain(otherwise))
            }
            Node::Arithmetic(op, left, right) => arithmetic(op, self.domain(left), self.domain(right)),
            Node::Count(binder, _) => self.counts(binder),
            Node::Sum(binder, body) => {
                let (counts, each) = (self.counts(binder), self.domain(body).only_numbers());
                match each.numbers {
                    Some(range) if can_overflow(Arithmetic::Multiply, &counts, &each) => {
                        open_domain(results(Arithmetic::Multiply, (0, FAR), open_range(range)))
                    }
                    _ => arithmetic(Arithmetic::Multiply, &counts, &each),
                }
            }
            Node::Extreme(_, _, body) => {
                or_missing(self.domain(body).only_numbers(), self.domain(body).as_range().is_some())
            }
            Node::End(_, sort) => Domain::sort(sort),
            Node::Neighbour { wraps, of, .. } => {
                let elements = Domain { sorts: self.domain(of).sorts.clone(), ..Domain::default() };
                let is_total = wraps && self.domain(of).is_within(&elements);
                or_missing(elements, is_total)
            }
            _ => return None,
        })
    }
}
