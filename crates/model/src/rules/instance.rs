//! A rule system with a size for each sort: its states are vectors of values.

use std::ops::Range;

use itertools::Itertools;
use smallvec::SmallVec;

use super::{Binder, Domain, Kind, Node, Side, Sort, Terms, Value, Var};

/// A value for each slot of a state variable.
pub type State = Vec<Value>;

/// A firing of a rule. Where a run is stuck, it has no step.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    /// A place in [`super::RuleSystem::rules`].
    pub rule: usize,
    /// By parameter.
    pub arguments: Vec<Value>,
}

/// The slots of one size. A slot is a variable at one tuple of indices; the last index runs fastest.
/// The slots of the state come first, in the order of the variables, and then those of the choices.
#[derive(Clone, Debug)]
pub struct Instance {
    /// By sort.
    pub sizes: Vec<usize>,
    slots: Vec<Range<usize>>,
    indices: Vec<SmallVec<[Domain; 2]>>,
    /// The length of a [`State`].
    pub state_slots: usize,
    /// With the slots of the choices.
    pub all_slots: usize,
}

impl Instance {
    /// The counts of slots saturate, so that a caller can refuse an instance that is too large.
    pub fn new(terms: &Terms, sizes: Vec<usize>) -> Instance {
        let domains = |indices: &[Binder]| indices.iter().map(|&index| terms.binder_domain(index).clone()).collect();
        let indices: Vec<SmallVec<[Domain; 2]>> = terms.variables.iter().map(|it| domains(&it.indices)).collect();
        let (mut slots, mut ends, mut next) = (vec![0..0; indices.len()], [0; 2], 0usize);
        for is_choice in [false, true] {
            for at in (0..indices.len()).filter(|&at| (terms.variables[at].kind == Kind::Choice) == is_choice) {
                let count = indices[at].iter().fold(1usize, |count, index| count.saturating_mul(index.count(&sizes)));
                slots[at] = next..next.saturating_add(count);
                next = slots[at].end;
            }
            ends[usize::from(is_choice)] = next;
        }
        Instance { sizes, slots, indices, state_slots: ends[0], all_slots: ends[1] }
    }

    pub fn size(&self, sort: Sort) -> usize {
        self.sizes[sort.0 as usize]
    }

    pub fn slots(&self, variable: Var) -> Range<usize> {
        self.slots[variable.0 as usize].clone()
    }

    /// The domains of the variable's indices.
    pub fn indices(&self, variable: Var) -> &[Domain] {
        &self.indices[variable.0 as usize]
    }

    /// The indices of each slot of the variable.
    pub fn entries(&self, variable: Var) -> impl Iterator<Item = Vec<Value>> {
        self.indices(variable).iter().map(|index| index.values(&self.sizes).collect_vec()).multi_cartesian_product()
    }

    /// `None` if an argument is outside its index's domain.
    pub fn slot(&self, variable: Var, arguments: &[Value]) -> Option<usize> {
        let mut offset = 0;
        for (index, &argument) in self.indices[variable.0 as usize].iter().zip(arguments) {
            offset = offset * index.count(&self.sizes) + index.position(argument, &self.sizes)?;
        }
        Some(self.slots[variable.0 as usize].start + offset)
    }

    /// The values of a binder. There are 2^size for a set, so the iterator is lazy.
    pub fn values<'a>(&'a self, terms: &'a Terms, binder: Binder) -> impl Iterator<Item = Value> + 'a {
        let is_set = terms.is_set(binder);
        let sets = 0..if is_set { 1i64 << self.size(Sort::PROCESS).min(62) } else { 0 };
        sets.map(Value::Number).chain(terms.binder_domain(binder).values(&self.sizes).filter(move |_| !is_set))
    }

    /// All tuples of values of the binders. For the indices of a variable, they come in the order of its slots.
    pub fn tuples(&self, terms: &Terms, binders: &[Binder]) -> Vec<Vec<Value>> {
        binders.iter().map(|&binder| self.values(terms, binder).collect_vec()).multi_cartesian_product().collect()
    }

    /// The value of a node that is a function of its operands' values and the sizes alone: a
    /// constant, a comparison, arithmetic, an end or a neighbour. For a sum or an extreme, it is
    /// [`Node::joined`].
    pub fn apply(&self, node: &Node, operands: &[Value]) -> Value {
        match (node, operands) {
            (Node::Constant(value), _) => *value,
            (Node::Equal(..), [left, right]) => Value::Bool(left == right),
            (Node::Less(..), [Value::Number(left), Value::Number(right)]) => Value::Bool(left < right),
            (Node::Less(..), [Value::Element(sort, left), Value::Element(other, right)]) => {
                Value::Bool(sort == other && left < right)
            }
            (Node::Less(..), _) => Value::Bool(false),
            (Node::Arithmetic(op, ..), [left, right]) => op.apply(*left, *right),
            (Node::Sum(..) | Node::Extreme(..), [so_far, next]) => node.joined(*so_far, *next),
            (Node::In(_, domain), [value]) => Value::Bool(domain.contains(*value)),
            (Node::End(Side::Left, sort), _) => Value::Element(*sort, 0),
            (Node::End(Side::Right, sort), _) => Value::Element(*sort, self.size(*sort) as u32 - 1),
            (Node::Neighbour { side, wraps, .. }, [Value::Element(sort, at)]) => {
                let size = self.size(*sort) as i64;
                let place = i64::from(*at) + if *side == Side::Left { -1 } else { 1 };
                let exists = *wraps || (0..size).contains(&place);
                if exists { Value::Element(*sort, place.rem_euclid(size) as u32) } else { Value::MISSING }
            }
            (Node::Member(..), [Value::Element(Sort::PROCESS, at), Value::Number(set)]) => {
                Value::Bool(set.checked_shr(*at).is_some_and(|rest| rest & 1 == 1))
            }
            (Node::Member(..), _) => Value::Bool(false),
            _ => Value::MISSING,
        }
    }
}
