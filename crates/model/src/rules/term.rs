//! Terms, stored once each, with the sorts, symbols, variables and binders that they name.
//!
//! Every term has a value in every state: what cannot be computed is [`Value::MISSING`]. A reader
//! whose language blocks a rule or reports an error in such a case says so in a guard or a check.

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::layered::Layered;
use super::{Domain, Sort, Symbol, Value};
use crate::source::Span;

/// A term of a [`Terms`]. Equal terms have equal numbers, and operands have lower ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Term(pub u32);

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);
}

/// A logical variable: a parameter of a rule, an index of a variable, or one that a quantifier binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Binder(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    /// Rounds toward zero.
    Divide,
    /// Has the sign of the left operand.
    Remainder,
}

impl Arithmetic {
    /// Missing unless both are numbers and there is a result in 64 bits.
    pub fn apply(self, left: Value, right: Value) -> Value {
        let (Value::Number(left), Value::Number(right)) = (left, right) else { return Value::MISSING };
        let result = match self {
            Arithmetic::Add => left.checked_add(right),
            Arithmetic::Subtract => left.checked_sub(right),
            Arithmetic::Multiply => left.checked_mul(right),
            Arithmetic::Divide => left.checked_div(right),
            Arithmetic::Remainder => left.checked_rem(right),
        };
        result.map_or(Value::MISSING, Value::Number)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Left,
    Right,
}

/// The outermost operation of a term. Operands of Boolean operators, conditions and the bodies of
/// quantifiers have the domain [`Domain::boolean`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// An element is a constant only in a sort of fixed size.
    Constant(Value),
    Bound(Binder),
    /// With an argument outside its index's domain, a Boolean variable is false and any other is missing.
    /// Rules read trace 0; formulas count traces in the order of their prefix.
    Read {
        variable: Var,
        trace: usize,
        arguments: SmallVec<[Term; 2]>,
    },
    Not(Term),
    And(SmallVec<[Term; 4]>),
    Or(SmallVec<[Term; 4]>),
    If(Term, Term, Term),
    /// The same value, so missing equals missing. On Booleans this is equivalence.
    Equal(Term, Term),
    /// Of two numbers, or two elements of one sort. False for anything else.
    Less(Term, Term),
    /// Missing if an operand is no number, or the divisor is 0. If the domain of an operand
    /// [is unbounded](Domain::is_unbounded), so is that of the result, which is exact however large it is. Otherwise
    /// a result beyond 64 bits is missing.
    Arithmetic(Arithmetic, Term, Term),
    In(Term, Box<Domain>),
    Forall(Binder, Term),
    Exists(Binder, Term),
    /// How many values of the binder satisfy the body.
    Count(Binder, Term),
    /// The exact sum of the body over all values of the binder, which are finitely many. Where the body is no
    /// number, as when it is missing or `none`, it adds 0. So the sum is always a number.
    Sum(Binder, Term),
    /// The least (left) or greatest (right) number that the body is for a value of the binder, which has finitely
    /// many. Where the body is no number, it is left out. Missing if it is a number for no value.
    Extreme(Side, Binder, Term),
    /// The first (left) or last (right) element.
    End(Side, Sort),
    /// Missing for what is no element, and beyond an end unless it `wraps` as on a ring.
    Neighbour {
        side: Side,
        wraps: bool,
        of: Term,
    },
    /// Whether a process is in the set that the binder stands for. False for what is no process.
    Member(Term, Binder),
}

impl Node {
    #[inline]
    pub fn operands(&self) -> SmallVec<[Term; 4]> {
        // Every pass over terms comes here, and a copy from a slice takes several times as long.
        let few = |operands: [Term; 4], count: usize| SmallVec::from_buf_and_len(operands, count);
        let any = |operands: &[Term]| match *operands {
            [only] => few([only; 4], 1),
            [first, second] => few([first, second, first, first], 2),
            _ => SmallVec::from_slice(operands),
        };
        match self {
            Node::Constant(_) | Node::Bound(_) | Node::End(..) => SmallVec::new(),
            Node::Read { arguments, .. } => any(arguments),
            Node::And(operands) | Node::Or(operands) => any(operands),
            Node::If(test, then, otherwise) => few([*test, *then, *otherwise, *test], 3),
            Node::Equal(left, right) | Node::Less(left, right) | Node::Arithmetic(_, left, right) => {
                few([*left, *right, *left, *left], 2)
            }
            Node::Not(operand)
            | Node::In(operand, _)
            | Node::Forall(_, operand)
            | Node::Exists(_, operand)
            | Node::Count(_, operand)
            | Node::Sum(_, operand)
            | Node::Extreme(_, _, operand)
            | Node::Neighbour { of: operand, .. }
            | Node::Member(operand, _) => few([*operand; 4], 1),
        }
    }

    /// The value of a sum or an extreme before any value of its body is taken.
    pub fn of_nothing(&self) -> Value {
        if matches!(self, Node::Sum(..)) { Value::Number(0) } else { Value::MISSING }
    }

    /// The value of a sum or an extreme after one more value of its body. A sum beyond 64 bits is missing.
    pub fn joined(&self, so_far: Value, next: Value) -> Value {
        match (self, so_far, next) {
            (Node::Sum(..), _, Value::Number(_)) => Arithmetic::Add.apply(so_far, next),
            (Node::Extreme(Side::Left, ..), Value::Number(_), Value::Number(_)) => so_far.min(next),
            (_, Value::Number(_), Value::Number(_)) => so_far.max(next),
            (_, _, Value::Number(_)) => next,
            _ => so_far,
        }
    }

    /// The binder that it binds in its operand.
    pub fn binds(&self) -> Option<Binder> {
        match self {
            Node::Forall(binder, _) | Node::Exists(binder, _) | Node::Count(binder, _) => Some(*binder),
            Node::Sum(binder, _) | Node::Extreme(_, binder, _) => Some(*binder),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct SortInfo {
    pub name: String,
    /// The least size that the system speaks of; at least 1.
    pub least: usize,
    /// The only size that the system speaks of, if the file fixes it.
    pub fixed: Option<usize>,
    /// The size that the file gives, as a Murphi scalarset does, although the sort is open.
    pub declared: Option<usize>,
    /// Whether the sort is known to be finite. If not, a proof must cover infinite sets too.
    pub is_finite: bool,
    /// Whether the file declares an order on it. In a type that has it and `none`, the protocol language puts `none`
    /// below every element, and spells that out: [`Node::Less`] is false for `none`.
    pub is_ordered: bool,
}

impl SortInfo {
    pub fn open(name: &str) -> SortInfo {
        SortInfo { name: name.to_owned(), least: 1, fixed: None, declared: None, is_finite: true, is_ordered: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Part of the state, and known to the user.
    State,
    /// Part of the state, but added for a formula or a proof, so never shown.
    Hidden,
    /// A free choice of one rule. It takes any value afresh in each step, and is no part of the state.
    Choice,
}

/// A piece of the way to a value as the user writes it: `Cache[i].State` is a name, an index and a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Name(String),
    Index,
    /// The length of a sequence. It ends a path, and the variable is a `nat`.
    Length,
    /// A place in a sequence, which is an index of type `nat`. No term of a system or a property depends on an entry
    /// at or beyond the length. Rules mostly leave [`Domain::padding`] there.
    Entry,
}

/// A function from zero or more domains to a domain. Records and nested arrays are flattened to these.
#[derive(Clone, Debug)]
pub struct Variable {
    /// The names of its path, joined by dots. No two variables share one.
    pub name: String,
    pub path: Vec<Part>,
    /// One for each index. An update gives the new value in terms of these.
    pub indices: SmallVec<[Binder; 2]>,
    pub domain: Domain,
    pub kind: Kind,
    pub span: Span,
}

impl Variable {
    pub fn is_length(&self) -> bool {
        self.path.last() == Some(&Part::Length)
    }
}

#[derive(Clone, Debug)]
struct BinderInfo {
    name: String,
    domain: u32,
    /// The domain before a twin cut it off.
    whole_domain: u32,
    is_set: bool,
    /// Whether it is a place in a sequence.
    is_place: bool,
}

#[derive(Clone, Debug)]
struct Entry {
    node: Node,
    domain: u32,
    free: SmallVec<[Binder; 4]>,
    size: u32,
    depth: u32,
}

/// The terms of one system. It only grows, so a clone may be extended and still holds every old term.
#[derive(Clone, Debug)]
pub struct Terms {
    /// By [`Sort`].
    pub sorts: Vec<SortInfo>,
    /// By [`Var`]. Add one with [`Terms::add_variable`], and never change its indices or domain.
    pub variables: Vec<Variable>,
    symbols: Vec<String>,
    symbol_numbers: FxHashMap<String, Symbol>,
    binders: Layered<BinderInfo>,
    domains: Vec<Domain>,
    domain_numbers: FxHashMap<Domain, u32>,
    entries: Layered<Entry>,
    /// The numbers of the terms from before [`Terms::share`], and of the later ones.
    shared_numbers: Arc<HashTable<Numbered>>,
    numbers: HashTable<Numbered>,
}

/// A term with a short hash of its node, so that a table of them can grow without a look at the nodes.
#[derive(Clone, Copy, Debug)]
struct Numbered {
    term: Term,
    hash: u32,
}

/// A table reads both ends of a hash.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Numbered {
    fn add_to(self, table: &mut HashTable<Numbered>) {
        table.insert_unique(widened(self.hash), self, |it| widened(it.hash));
    }
}

impl Default for Terms {
    /// With the sort `process`, and nothing else.
    fn default() -> Terms {
        let mut terms = Terms {
            sorts: vec![SortInfo::open("process")],
            variables: Vec::new(),
            symbols: vec!["missing".to_owned(), "none".to_owned()],
            symbol_numbers: FxHashMap::default(),
            binders: Layered::default(),
            domains: Vec::new(),
            domain_numbers: FxHashMap::default(),
            entries: Layered::default(),
            shared_numbers: Arc::default(),
            numbers: HashTable::new(),
        };
        terms.number_of(Domain::boolean());
        terms.constant(Value::Bool(false));
        terms.constant(Value::Bool(true));
        terms
    }
}

impl Terms {
    /// From now on, a clone costs nothing for the present terms and binders. Each property of a file is decided on
    /// clones, which would else cost as much as all the properties together.
    pub fn share(&mut self) {
        self.entries.share();
        self.binders.share();
        let shared = Arc::make_mut(&mut self.shared_numbers);
        std::mem::take(&mut self.numbers).into_iter().for_each(|it| it.add_to(shared));
    }

    pub fn add_sort(&mut self, info: SortInfo) -> Sort {
        self.sorts.push(info);
        Sort(self.sorts.len() as u32 - 1)
    }

    /// The name of a sort within the domain that is not known to be finite, or else `nat` or `int` if it is unbounded.
    pub fn infinite_sort(&self, domain: &Domain) -> Option<&str> {
        let numbers = if domain.numbers.is_some_and(|(least, _)| least >= 0) { "nat" } else { "int" };
        self.infinite_open_sort(domain).or(domain.is_unbounded().then_some(numbers))
    }

    /// The name of an open sort within the domain that is not known to be finite.
    pub fn infinite_open_sort(&self, domain: &Domain) -> Option<&str> {
        let sort = domain.sorts.iter().map(|sort| &self.sorts[sort.0 as usize]).find(|sort| !sort.is_finite)?;
        Some(&sort.name)
    }

    /// Whether each of the binders has finitely many values.
    pub fn are_finite(&self, binders: &[Binder]) -> bool {
        binders.iter().all(|&binder| self.infinite_sort(self.binder_domain(binder)).is_none())
    }

    /// The symbol of this name. It is never [`Value::MISSING`] or [`Value::NONE`], whatever the name.
    pub fn symbol(&mut self, name: &str) -> Symbol {
        self.find_symbol(name).unwrap_or_else(|| {
            let symbol = Symbol(self.symbols.len() as u32);
            self.symbols.push(name.to_owned());
            self.symbol_numbers.insert(name.to_owned(), symbol);
            symbol
        })
    }

    pub fn find_symbol(&self, name: &str) -> Option<Symbol> {
        self.symbol_numbers.get(name).copied()
    }

    /// This name, or a longer one, that no symbol and no variable has.
    pub fn unused_name(&self, name: &str) -> String {
        let part = Part::Name(name.to_owned());
        let is_taken =
            self.find_symbol(name).is_some() || self.variables.iter().any(|it| it.path.first() == Some(&part));
        if is_taken { self.unused_name(&format!("{name}_too")) } else { name.to_owned() }
    }

    pub fn symbol_name(&self, symbol: Symbol) -> &str {
        &self.symbols[symbol.0 as usize]
    }

    /// A new binder. Its domain is not empty, and its name is for output alone.
    pub fn binder(&mut self, name: &str, domain: Domain) -> Binder {
        let domain = self.number_of(domain);
        self.binders.push(BinderInfo {
            name: name.to_owned(),
            domain,
            whole_domain: domain,
            is_set: false,
            is_place: false,
        });
        Binder(self.binders.len() as u32 - 1)
    }

    /// A new binder for a set of processes. Only quantifiers and [`Node::Member`] may name it. Its
    /// value is a number with one bit for each process.
    pub fn set_binder(&mut self, name: &str) -> Binder {
        let binder = self.binder(name, Domain::sort(Sort::PROCESS));
        self.binders[binder.0 as usize].is_set = true;
        binder
    }

    /// Says that the binder is a place in a sequence, as those like it will be. A twin may cut these off sooner.
    pub fn mark_as_place(&mut self, binder: Binder) {
        self.binders[binder.0 as usize].is_place = true;
    }

    pub fn is_place(&self, binder: Binder) -> bool {
        self.binders[binder.0 as usize].is_place
    }

    /// A new binder with the name and the values of another.
    pub fn binder_like(&mut self, binder: Binder) -> Binder {
        self.binders.push(self.binders[binder.0 as usize].clone());
        Binder(self.binders.len() as u32 - 1)
    }

    pub fn binder_count(&self) -> usize {
        self.binders.len()
    }

    pub fn binder_name(&self, binder: Binder) -> &str {
        &self.binders[binder.0 as usize].name
    }

    #[inline]
    pub fn binder_domain(&self, binder: Binder) -> &Domain {
        &self.domains[self.binders[binder.0 as usize].domain as usize]
    }

    /// The values that the binder has in the system of which these are the terms of a twin. Else its own.
    pub fn whole_domain(&self, binder: Binder) -> &Domain {
        &self.domains[self.binders[binder.0 as usize].whole_domain as usize]
    }

    pub fn is_set(&self, binder: Binder) -> bool {
        self.binders[binder.0 as usize].is_set
    }

    /// A variable whose indices all follow its name.
    pub fn add_variable(&mut self, name: &str, indices: &[Domain], domain: Domain, kind: Kind, span: Span) -> Var {
        let path = std::iter::once(Part::Name(name.to_owned())).chain(indices.iter().map(|_| Part::Index)).collect();
        let names = ["i", "j", "k"].into_iter().cycle();
        let indices = indices.iter().zip(names).map(|(index, name)| self.binder(name, index.clone())).collect();
        self.variables.push(Variable { name: name.to_owned(), path, indices, domain, kind, span });
        Var(self.variables.len() as u32 - 1)
    }

    pub fn variable(&self, variable: Var) -> &Variable {
        &self.variables[variable.0 as usize]
    }

    /// The length of the sequence whose place is the part `at` of the variable's path. Its indices are those before.
    /// Copies of a system have the same paths, and in each a length is declared before its entries.
    pub fn length_of(&self, variable: Var, at: usize) -> Option<Var> {
        let before = &self.variable(variable).path[..at];
        let is_it = |other: &Variable| other.path.split_last() == Some((&Part::Length, before));
        self.variables[..variable.0 as usize].iter().rposition(is_it).map(|place| Var(place as u32))
    }

    /// The variables that make up a state: all but the choices.
    pub fn state_variables(&self) -> impl Iterator<Item = Var> + '_ {
        (0..self.variables.len() as u32).map(Var).filter(|&variable| self.variable(variable).kind != Kind::Choice)
    }

    /// The sort, if the variable gives each of its elements another one, or perhaps something else.
    pub fn pointer_sort(&self, variable: Var) -> Option<Sort> {
        let declared = self.variable(variable);
        let &[index] = &declared.indices[..] else { return None };
        self.binder_domain(index).as_sort().filter(|sort| declared.domain.sorts.contains(sort))
    }

    pub fn term_count(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub fn node(&self, term: Term) -> &Node {
        &self.entries[term.0 as usize].node
    }

    /// Holds every value that the term can have, and perhaps more.
    #[inline]
    pub fn domain(&self, term: Term) -> &Domain {
        &self.domains[self.entries[term.0 as usize].domain as usize]
    }

    #[inline]
    pub fn is_boolean(&self, term: Term) -> bool {
        self.entries[term.0 as usize].domain == 0
    }

    /// The binders that occur free in it, sorted.
    #[inline]
    pub fn free(&self, term: Term) -> &[Binder] {
        &self.entries[term.0 as usize].free
    }

    /// Its number of nodes as a tree, without sharing. It saturates.
    #[inline]
    pub fn size(&self, term: Term) -> u32 {
        self.entries[term.0 as usize].size
    }

    /// Passes over a term recurse this deep, so a reader must refuse what is past the limit.
    #[inline]
    pub fn depth(&self, term: Term) -> u32 {
        self.entries[term.0 as usize].depth
    }

    #[inline]
    pub fn value(&self, term: Term) -> Option<Value> {
        if let Node::Constant(value) = self.node(term) { Some(*value) } else { None }
    }

    fn number_of(&mut self, domain: Domain) -> u32 {
        self.domain_numbers.get(&domain).copied().unwrap_or_else(|| {
            self.domains.push(domain.clone());
            self.domain_numbers.insert(domain, self.domains.len() as u32 - 1);
            self.domains.len() as u32 - 1
        })
    }

    /// Gives variables and binders other domains, and each term the one that follows. Nothing is folded anew, so
    /// every term keeps its number.
    pub fn change_domains(
        &mut self,
        of_variable: impl Fn(&Variable) -> Domain,
        of_binder: impl Fn(&Terms, Binder) -> Domain,
    ) {
        self.variables.iter_mut().for_each(|variable| variable.domain = of_variable(variable));
        for binder in (0..self.binders.len() as u32).map(Binder) {
            self.binders[binder.0 as usize].domain = self.number_of(of_binder(self, binder));
        }
        for at in 0..self.entries.len() {
            self.entries[at].domain = self.domain_number(&self.entries[at].node.clone());
        }
    }

    /// The number of the domain that holds every value of the node.
    fn domain_number(&mut self, node: &Node) -> u32 {
        let of = |term: Term| self.entries[term.0 as usize].domain;
        match *node {
            Node::If(_, then, otherwise) if of(then) == of(otherwise) => of(then),
            Node::Neighbour { wraps, of: inner, .. } if matches!(*self.node(inner), Node::Neighbour { wraps: same, .. } if same == wraps) => {
                of(inner)
            }
            _ => self.values_of(node).map_or(0, |domain| self.number_of(domain)),
        }
    }

    /// Stores a node as it is.
    pub(super) fn store(&mut self, node: Node) -> Term {
        let hash = FxBuildHasher.hash_one(&node) as u32;
        let is_it = |known: &Numbered| known.hash == hash && *self.node(known.term) == node;
        let known =
            || self.numbers.find(widened(hash), is_it).or_else(|| self.shared_numbers.find(widened(hash), is_it));
        // The newest term is no operand of another yet.
        let operands = node.operands();
        if operands.iter().all(|operand| operand.0 as usize + 1 < self.entries.len())
            && let Some(known) = known()
        {
            return known.term;
        }
        let (domain, mut free, mut size, mut depth) = (self.domain_number(&node), SmallVec::new(), 1u32, 1);
        if let Node::Bound(binder) | Node::Member(_, binder) = node {
            free.push(binder);
        }
        let mut is_sorted = true;
        for operand in operands.iter().map(|operand| &self.entries[operand.0 as usize]) {
            if free.is_empty() {
                free = SmallVec::from_slice(&operand.free);
            } else if operand.free.iter().any(|binder| free.binary_search(binder).is_err()) {
                free.extend_from_slice(&operand.free);
                is_sorted = false;
            }
            (size, depth) = (size.saturating_add(operand.size), depth.max(operand.depth + 1));
        }
        if !is_sorted {
            free.sort_unstable();
            free.dedup();
        }
        if let Some(bound) = node.binds() {
            free.retain(|binder| *binder != bound);
        }
        let entry = Entry { node, domain, free, size, depth };
        let term = Term(self.entries.len() as u32);
        self.entries.push(entry);
        Numbered { term, hash }.add_to(&mut self.numbers);
        term
    }
}
