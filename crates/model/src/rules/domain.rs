//! Values, and the sets of values that types stand for.

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

/// An open sort: a set with any positive number of elements. [`super::SortInfo::is_finite`] tells if it is finite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Sort(pub u32);

impl Sort {
    /// The sort whose size is "the size".
    pub const PROCESS: Sort = Sort(0);
}

/// A named constant: a member of an enumeration, or an extra value such as `none` or `undefined`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    Bool(bool),
    Number(i64),
    Symbol(Symbol),
    /// Counted from 0, and from the left where the order matters.
    Element(Sort, u32),
}

impl Value {
    /// The result of an operation that has none, such as the neighbour beyond the end of a line.
    /// No variable holds it.
    pub const MISSING: Value = Value::Symbol(Symbol(0));
    /// The empty pointer.
    pub const NONE: Value = Value::Symbol(Symbol(1));

    pub fn process(index: usize) -> Value {
        Value::Element(Sort::PROCESS, index as u32)
    }

    #[inline]
    pub fn is_true(self) -> bool {
        matches!(self, Value::Bool(true))
    }
}

/// A set of values. They are numbered in the order of the fields, and `false` precedes `true`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Domain {
    pub booleans: bool,
    /// The least and the greatest.
    pub numbers: Option<(i64, i64)>,
    /// Whether `i64::MIN` as the least number, or `i64::MAX` as the greatest, says that this side has no bound.
    /// Without it they are plain numbers, as in a finite range whose arithmetic has run into 64 bits.
    pub is_open_ended: bool,
    pub symbols: SmallVec<[Symbol; 4]>,
    /// All elements of each.
    pub sorts: SmallVec<[Sort; 2]>,
}

impl Domain {
    pub fn boolean() -> Domain {
        Domain { booleans: true, ..Domain::default() }
    }

    pub fn range(least: i64, greatest: i64) -> Domain {
        Domain { numbers: Some((least, greatest)), ..Domain::default() }
    }

    pub fn nat() -> Domain {
        Domain::between(Some(0), None)
    }

    pub fn int() -> Domain {
        Domain::between(None, None)
    }

    /// The integers between two bounds, either of which may be absent.
    pub fn between(least: Option<i64>, greatest: Option<i64>) -> Domain {
        let numbers = Some((least.unwrap_or(i64::MIN), greatest.unwrap_or(i64::MAX)));
        Domain { numbers, is_open_ended: least.is_none() || greatest.is_none(), ..Domain::default() }
    }

    /// Whether it holds infinitely many numbers. Then its values cannot be listed or counted.
    pub fn is_unbounded(&self) -> bool {
        self.bounds().is_some_and(|(least, greatest)| least.is_none() || greatest.is_none())
    }

    /// The least and the greatest number, with `None` for a side without a bound. `None` if it holds no number.
    pub fn bounds(&self) -> Option<(Option<i64>, Option<i64>)> {
        let side = |bound: i64, end: i64| (!self.is_open_ended || bound != end).then_some(bound);
        self.numbers.map(|(least, greatest)| (side(least, i64::MIN), side(greatest, i64::MAX)))
    }

    /// The value that stands in a sequence beyond its length. `None` for an open sort, which has no constant.
    pub fn padding(&self) -> Option<Value> {
        [Value::NONE, Value::Number(0)].into_iter().find(|&it| self.contains(it)).or_else(|| self.constants().next())
    }

    /// Its numbers alone.
    pub fn only_numbers(&self) -> Domain {
        Domain { numbers: self.numbers, is_open_ended: self.is_open_ended, ..Domain::default() }
    }

    pub fn without_numbers(&self) -> Domain {
        Domain { numbers: None, is_open_ended: false, ..self.clone() }
    }

    pub fn enumeration(symbols: impl IntoIterator<Item = Symbol>) -> Domain {
        Domain { symbols: symbols.into_iter().collect(), ..Domain::default() }
    }

    pub fn sort(sort: Sort) -> Domain {
        Domain { sorts: smallvec![sort], ..Domain::default() }
    }

    /// The least domain that holds the value.
    pub fn around(value: Value) -> Domain {
        match value {
            Value::Bool(_) => Domain::boolean(),
            Value::Number(number) => Domain::range(number, number),
            Value::Symbol(symbol) => Domain::enumeration([symbol]),
            Value::Element(sort, _) => Domain::sort(sort),
        }
    }

    pub fn with(&self, value: Value) -> Domain {
        self.union(&Domain::around(value))
    }

    /// The least domain that holds both. It fills any gap between two ranges.
    pub fn union(&self, other: &Domain) -> Domain {
        let mut union = self.clone();
        union.booleans |= other.booleans;
        union.is_open_ended |= other.is_open_ended;
        union.numbers = match (self.numbers, other.numbers) {
            (Some(left), Some(right)) => Some((left.0.min(right.0), left.1.max(right.1))),
            (left, right) => left.or(right),
        };
        union.symbols.extend(other.symbols.iter().copied().filter(|symbol| !self.symbols.contains(symbol)));
        union.sorts.extend(other.sorts.iter().copied().filter(|sort| !self.sorts.contains(sort)));
        union
    }

    /// Whether it is `false` and `true` alone.
    pub fn is_boolean(&self) -> bool {
        self.booleans && self.numbers.is_none() && self.symbols.is_empty() && self.sorts.is_empty()
    }

    /// The open sort that it is, with no extra value.
    pub fn as_sort(&self) -> Option<Sort> {
        let has_extras = self.booleans || self.numbers.is_some() || !self.symbols.is_empty();
        if let ([sort], false) = (&self.sorts[..], has_extras) { Some(*sort) } else { None }
    }

    /// The range that it is, with no extra value. See [`Domain::bounds`] for one without a bound.
    pub fn as_range(&self) -> Option<(i64, i64)> {
        self.numbers.filter(|_| !self.booleans && self.symbols.is_empty() && self.sorts.is_empty())
    }

    pub fn contains(&self, value: Value) -> bool {
        match value {
            Value::Bool(_) => self.booleans,
            Value::Number(number) => self.numbers.is_some_and(|(least, greatest)| (least..=greatest).contains(&number)),
            Value::Symbol(symbol) => self.symbols.contains(&symbol),
            Value::Element(sort, _) => self.sorts.contains(&sort),
        }
    }

    pub fn is_within(&self, other: &Domain) -> bool {
        let holds = |number| other.contains(Value::Number(number));
        (!self.booleans || other.booleans)
            && self.numbers.is_none_or(|(least, greatest)| holds(least) && holds(greatest))
            && (!self.is_open_ended || other.is_open_ended)
            && self.symbols.iter().all(|symbol| other.symbols.contains(symbol))
            && self.sorts.iter().all(|sort| other.sorts.contains(sort))
    }

    /// Whether they share a value.
    pub fn meets(&self, other: &Domain) -> bool {
        (self.booleans && other.booleans)
            || self.numbers.zip(other.numbers).is_some_and(|(left, right)| left.0 <= right.1 && right.0 <= left.1)
            || self.symbols.iter().any(|symbol| other.symbols.contains(symbol))
            || self.sorts.iter().any(|sort| other.sorts.contains(sort))
    }

    /// Its values outside the open sorts, in order.
    pub fn constants(&self) -> impl Iterator<Item = Value> + '_ {
        let booleans = [false, true].into_iter().filter(|_| self.booleans).map(Value::Bool);
        let numbers = self.numbers.into_iter().flat_map(|(least, greatest)| least..=greatest).map(Value::Number);
        booleans.chain(numbers).chain(self.symbols.iter().copied().map(Value::Symbol))
    }

    /// Its values in order, given the size of each sort.
    pub fn values<'a>(&'a self, sizes: &'a [usize]) -> impl Iterator<Item = Value> + 'a {
        let elements = |&sort: &Sort| (0..sizes[sort.0 as usize] as u32).map(move |at| Value::Element(sort, at));
        self.constants().chain(self.sorts.iter().flat_map(elements))
    }

    #[inline]
    fn number_count(&self) -> usize {
        self.numbers.map_or(0, |(least, greatest)| (greatest.abs_diff(least) as usize).saturating_add(1))
    }

    pub fn count(&self, sizes: &[usize]) -> usize {
        let elements: usize = self.sorts.iter().map(|sort| sizes[sort.0 as usize]).sum();
        self.number_count().saturating_add(2 * usize::from(self.booleans) + self.symbols.len() + elements)
    }

    /// The place of a value among [`Domain::values`].
    #[inline]
    pub fn position(&self, value: Value, sizes: &[usize]) -> Option<usize> {
        let numbers_from = 2 * usize::from(self.booleans);
        let symbols_from = numbers_from + self.number_count();
        match value {
            Value::Bool(truth) => self.booleans.then_some(usize::from(truth)),
            Value::Number(number) => {
                let (least, _) = self.numbers.filter(|&(least, greatest)| (least..=greatest).contains(&number))?;
                Some(numbers_from + number.abs_diff(least) as usize)
            }
            Value::Symbol(symbol) => Some(symbols_from + self.symbols.iter().position(|&known| known == symbol)?),
            Value::Element(sort, index) => {
                let earlier = &self.sorts[..self.sorts.iter().position(|&known| known == sort)?];
                let before: usize = earlier.iter().map(|sort| sizes[sort.0 as usize]).sum();
                let index = index as usize;
                (index < sizes[sort.0 as usize]).then_some(symbols_from + self.symbols.len() + before + index)
            }
        }
    }
}
