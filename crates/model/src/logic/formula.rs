//! One formula type for parameterized and finite systems. Only the atoms differ.

use std::hash::{Hash, Hasher};

use crate::source::{Source, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantifier {
    Forall,
    Exists,
}

impl Quantifier {
    pub fn dual(self) -> Quantifier {
        if self == Quantifier::Forall { Quantifier::Exists } else { Quantifier::Forall }
    }
}

/// A variable for a process, or for a set of processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Index {
    pub id: usize,
    pub is_set: bool,
}

/// An atom of HyperLTL(MSO).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    /// One bit of a process's letter.
    Bit {
        trace: usize,
        bit: usize,
        at: Index,
    },
    Equal(Index, Index),
    Less(Index, Index),
    /// The first process follows the second.
    Successor(Index, Index),
    First(Index),
    Last(Index),
    /// The process is in the set, or the first set is a subset of the second.
    Within(Index, Index),
}

impl Atom {
    pub fn map_indices(self, mut map: impl FnMut(Index) -> Index) -> Atom {
        match self {
            Atom::Bit { trace, bit, at } => Atom::Bit { trace, bit, at: map(at) },
            Atom::Equal(i, j) => Atom::Equal(map(i), map(j)),
            Atom::Less(i, j) => Atom::Less(map(i), map(j)),
            Atom::Successor(i, j) => Atom::Successor(map(i), map(j)),
            Atom::First(i) => Atom::First(map(i)),
            Atom::Last(i) => Atom::Last(map(i)),
            Atom::Within(i, j) => Atom::Within(map(i), map(j)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Until,
    WeakUntil,
    Release,
}

/// The user's text for a subformula.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quote {
    pub source: Source,
    pub span: Span,
}

impl Hash for Quote {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.span.hash(hasher);
    }
}

impl Quote {
    /// The text on one line.
    pub fn text(&self) -> String {
        let lines = self.source.slice(self.span).lines().map(|line| line.split("//").next().unwrap_or_default());
        lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula<A = Atom> {
    Constant(bool),
    Atom(A),
    Not(Box<Self>),
    And(Vec<Self>),
    Or(Vec<Self>),
    Iff(Box<Self>, Box<Self>),
    Next(Box<Self>),
    Always(Box<Self>),
    Eventually(Box<Self>),
    Binary(Binary, Box<Self>, Box<Self>),
    /// The operand held one step ago, so this is false at the first step.
    Previously(Box<Self>),
    /// The second operand has held, and the first has held at every step after that.
    Since(Box<Self>, Box<Self>),
    Quantified(Quantifier, Index, Box<Self>),
    /// Means its operand, and remembers how the user wrote it.
    Written(Quote, Box<Self>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    pub quantifier: Quantifier,
    pub name: String,
}

/// A formula with its prefix of trace quantifiers.
#[derive(Clone, Debug)]
pub struct Hyper<A = Atom> {
    pub prefix: Vec<Trace>,
    pub body: Formula<A>,
    /// By [`Index::id`].
    pub index_names: Vec<String>,
}

impl<A> Hyper<A> {
    /// How many traces the outermost block of like quantifiers binds.
    pub fn outer_block(&self) -> usize {
        self.prefix.iter().take_while(|trace| trace.quantifier == self.prefix[0].quantifier).count()
    }
}

impl<A> std::ops::Not for Formula<A> {
    type Output = Formula<A>;

    fn not(self) -> Formula<A> {
        match self {
            Formula::Constant(value) => Formula::Constant(!value),
            Formula::Not(operand) => *operand,
            other => Formula::Not(Box::new(other)),
        }
    }
}

impl<A> Formula<A> {
    fn junction(neutral: bool, operands: impl IntoIterator<Item = Self>) -> Self {
        let mut flat = Vec::new();
        for operand in operands {
            match (operand, neutral) {
                (Formula::Constant(value), _) if value == neutral => {}
                (Formula::And(inner), true) | (Formula::Or(inner), false) => flat.extend(inner),
                (operand, _) => flat.push(operand),
            }
        }
        match flat.len() {
            0 => Formula::Constant(neutral),
            1 => flat.swap_remove(0),
            _ if neutral => Formula::And(flat),
            _ => Formula::Or(flat),
        }
    }

    pub fn all(operands: impl IntoIterator<Item = Self>) -> Self {
        Formula::junction(true, operands)
    }

    pub fn any(operands: impl IntoIterator<Item = Self>) -> Self {
        Formula::junction(false, operands)
    }

    pub fn and(self, other: Self) -> Self {
        Formula::all([self, other])
    }

    pub fn or(self, other: Self) -> Self {
        Formula::any([self, other])
    }

    pub fn implies(self, other: Self) -> Self {
        (!self).or(other)
    }

    pub fn iff(self, other: Self) -> Self {
        Formula::Iff(Box::new(self), Box::new(other))
    }

    pub fn signed(self, positive: bool) -> Self {
        if positive { self } else { !self }
    }

    pub fn always(self) -> Self {
        Formula::Always(Box::new(self))
    }

    pub fn eventually(self) -> Self {
        Formula::Eventually(Box::new(self))
    }

    pub fn next(self) -> Self {
        Formula::Next(Box::new(self))
    }

    pub fn previously(self) -> Self {
        Formula::Previously(Box::new(self))
    }

    pub fn since(self, start: Self) -> Self {
        Formula::Since(Box::new(self), Box::new(start))
    }

    pub fn once(self) -> Self {
        Formula::Constant(true).since(self)
    }

    pub fn forall(self, index: Index) -> Self {
        Formula::Quantified(Quantifier::Forall, index, Box::new(self))
    }

    pub fn exists(self, index: Index) -> Self {
        Formula::Quantified(Quantifier::Exists, index, Box::new(self))
    }

    pub fn operands(&self) -> smallvec::SmallVec<[&Self; 2]> {
        match self {
            Formula::Constant(_) | Formula::Atom(_) => smallvec::smallvec![],
            Formula::And(operands) | Formula::Or(operands) => operands.iter().collect(),
            Formula::Iff(left, right) | Formula::Binary(_, left, right) | Formula::Since(left, right) => {
                smallvec::smallvec![&**left, &**right]
            }
            Formula::Not(operand)
            | Formula::Next(operand)
            | Formula::Previously(operand)
            | Formula::Always(operand)
            | Formula::Eventually(operand)
            | Formula::Quantified(_, _, operand)
            | Formula::Written(_, operand) => smallvec::smallvec![&**operand],
        }
    }

    /// Whether the outermost operator is temporal.
    pub fn is_temporal(&self) -> bool {
        matches!(self, Formula::Next(_) | Formula::Always(_) | Formula::Eventually(_) | Formula::Binary(..))
            || self.is_past()
    }

    /// Whether the outermost operator looks back. Such an operator is temporal too.
    pub fn is_past(&self) -> bool {
        matches!(self, Formula::Previously(_) | Formula::Since(..))
    }

    pub fn has_past(&self) -> bool {
        self.contains(&Formula::is_past)
    }

    /// Whether this formula or one inside it passes the test.
    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.operands().into_iter().any(|operand| operand.contains(test))
    }

    /// How many subformulas pass the test, this one included.
    pub fn count(&self, test: &impl Fn(&Self) -> bool) -> usize {
        usize::from(test(self)) + self.operands().into_iter().map(|operand| operand.count(test)).sum::<usize>()
    }

    pub fn has_temporal(&self) -> bool {
        self.contains(&Formula::is_temporal)
    }

    pub fn unquoted(&self) -> &Self {
        if let Formula::Written(_, operand) = self { operand.unquoted() } else { self }
    }

    pub fn visit_atoms<'a>(&'a self, visit: &mut impl FnMut(&'a A)) {
        match self {
            Formula::Atom(atom) => visit(atom),
            _ => self.operands().into_iter().for_each(|operand| operand.visit_atoms(visit)),
        }
    }
}

impl<A: Clone> Formula<A> {
    /// The same operator on changed operands, taken from left to right.
    pub fn map_operands(&self, mut map: impl FnMut(&Self) -> Self) -> Self {
        match self {
            Formula::Constant(_) | Formula::Atom(_) => self.clone(),
            Formula::Not(operand) => !map(operand),
            Formula::And(operands) => Formula::all(operands.iter().map(map)),
            Formula::Or(operands) => Formula::any(operands.iter().map(map)),
            Formula::Iff(left, right) => map(left).iff(map(right)),
            Formula::Next(operand) => map(operand).next(),
            Formula::Previously(operand) => map(operand).previously(),
            Formula::Since(left, right) => map(left).since(map(right)),
            Formula::Always(operand) => map(operand).always(),
            Formula::Eventually(operand) => map(operand).eventually(),
            Formula::Binary(op, left, right) => Formula::Binary(*op, Box::new(map(left)), Box::new(map(right))),
            Formula::Quantified(quantifier, index, body) => {
                Formula::Quantified(*quantifier, *index, Box::new(map(body)))
            }
            Formula::Written(quote, operand) => Formula::Written(quote.clone(), Box::new(map(operand))),
        }
    }

    pub fn map_atoms(&self, map: &impl Fn(&A) -> Self) -> Self {
        match self {
            Formula::Atom(atom) => map(atom),
            _ => self.map_operands(|operand| operand.map_atoms(map)),
        }
    }
}

impl Formula {
    pub fn bit(trace: usize, bit: usize, at: Index) -> Formula {
        Formula::Atom(Atom::Bit { trace, bit, at })
    }

    /// Sorted.
    pub fn free_indices(&self) -> Vec<Index> {
        let mut free = Vec::new();
        match self {
            Formula::Atom(atom) => {
                atom.map_indices(|index| {
                    free.push(index);
                    index
                });
            }
            Formula::Quantified(_, bound, body) => free.extend(body.free_indices().iter().filter(|&i| i != bound)),
            _ => self.operands().into_iter().for_each(|operand| free.extend(operand.free_indices())),
        }
        free.sort_unstable();
        free.dedup();
        free
    }

    /// Replaces the free occurrences of an index by one that nothing inside binds.
    pub fn substitute(&self, old: Index, new: Index) -> Formula {
        match self {
            Formula::Atom(atom) => Formula::Atom(atom.map_indices(|index| if index == old { new } else { index })),
            Formula::Quantified(_, bound, _) if *bound == old => self.clone(),
            _ => self.map_operands(|operand| operand.substitute(old, new)),
        }
    }

    pub fn map_traces(&self, map: &impl Fn(usize) -> usize) -> Formula {
        self.map_atoms(&|&atom| match atom {
            Atom::Bit { trace, bit, at } => Formula::bit(map(trace), bit, at),
            atom => Formula::Atom(atom),
        })
    }

    /// Whether it reads no trace from this one on.
    pub fn reads_only_before(&self, end: usize) -> bool {
        !self.contains(&|part| matches!(part, Formula::Atom(Atom::Bit { trace, .. }) if *trace >= end))
    }
}
