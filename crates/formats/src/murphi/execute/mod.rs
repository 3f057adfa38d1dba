//! Symbolic execution: sequential code to terms over the state before it.
//!
//! Both branches of a test are run and their stores merged, so terms grow with the code that is run
//! and not with its paths. A run-time error is recorded as a [`Fault`], with the condition under
//! which it happens. Where that condition holds, whatever is computed afterwards means nothing.

mod bits;
mod expression;
mod independence;
mod loops;
mod multiset;
mod recursion;
mod statement;
mod store;

use std::rc::Rc;

use hyperreg_model::error::Error;
use hyperreg_model::limits;
use hyperreg_model::rules::{Binder, Domain, Sort, Term, Terms, Value};
use hyperreg_model::source::{Source, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::tree::{Counter, Expr, Header, Item, Over, Program, Slot};
use super::types::{Leaf, TypeId};
use store::{Key, Store};

pub(super) use store::Content;

/// The steps of execution that reading one file may take.
const WORK: usize = 32 * limits::TERMS;

/// Deeper terms need the full stack of a worker, which it has only in an address space of so many bytes.
const DEEP_TERMS: (usize, usize) = (5 * limits::NESTING, (u32::MAX as usize).saturating_mul(2));
/// Statements, expressions and calls within each other.
const DEPTH: usize = 4 * limits::NESTING;

/// Why execution has no result.
pub(super) enum Halt {
    Refused(Error),
    /// It has one only where the sorts have fixed sizes.
    Closed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Halt {
        Halt::Refused(error)
    }
}

type Run<T> = Result<T, Halt>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cause<'a> {
    Undefined,
    OutOfRange,
    NoIndex,
    DivisionByZero,
    Overflow,
    NoReturn,
    Endless,
    Assertion(Option<&'a str>),
    Error(&'a str),
    Full,
    Removed,
    /// See [`recursion`].
    TooDeep,
    /// No error: an `assume` fails, so there is no such firing.
    Assumed,
    /// No error: a `cover` is met.
    Covered,
}

impl Cause<'_> {
    pub fn is_error(self) -> bool {
        !matches!(self, Cause::Assumed | Cause::Covered)
    }
}

/// A run-time error.
#[derive(Clone, Copy)]
pub(super) struct Fault<'a> {
    pub condition: Term,
    pub cause: Cause<'a>,
    pub span: Span,
    /// A bit for each sort of which the condition takes some element to be visited first.
    reordered: u64,
}

impl<'a> Fault<'a> {
    pub fn new(condition: Term, cause: Cause<'a>, span: Span) -> Fault<'a> {
        Fault { condition, cause, span, reordered: 0 }
    }
}

/// A variable or a part of one.
#[derive(Clone)]
struct Place {
    leaf: usize,
    key: Key,
}

#[derive(Clone)]
enum Binding {
    Place(Place),
    Value(Term),
    /// A multiset, and a place in it.
    Element(Place, Term),
}

struct Access {
    place: Place,
    is_write: bool,
}

/// A way out of a routine or a `while`: the path that takes it, and the store by then.
struct Exit {
    path: Term,
    store: Store,
}

/// What is known about the order of the elements of scalarsets.
#[derive(Clone, Copy, Default)]
pub(super) struct Order {
    /// Faults are to follow the order of the elements exactly: see [`Executor::first_faults`].
    pub is_kept: bool,
    /// Some fault does not.
    pub is_ignored: bool,
    /// The code tells elements apart, or some fault cannot ignore their order.
    pub matters: bool,
}

pub(super) struct Executor<'a> {
    source: &'a Source,
    program: &'a Program,
    pub terms: Terms,
    pub undefined: Value,
    /// The loops over sorts that are to be unrolled whatever they do.
    unrolled: &'a FxHashSet<Span>,
    /// Loops over other types whose iterations were found to affect each other.
    sequential: FxHashSet<Span>,
    /// Each stands for a value that depends on the order of the iterations of the loop at this place.
    pub unknowns: FxHashMap<Binder, Span>,
    pub order: Order,
    pub work: usize,
    indices: FxHashMap<(usize, Domain), Binder>,
    /// The binder that counts the elements of each sort.
    counters: FxHashMap<Sort, Binder>,
    comparisons: FxHashMap<(Term, Value), Term>,

    /// The store with which the item started.
    start: Store,
    chosen: Vec<multiset::Chosen>,
    calls: Vec<recursion::Running>,
    store: Store,
    /// When control is here, given that it entered the innermost [`Executor::enclosed`] part.
    path: Term,
    frame: Vec<Binding>,
    /// The first leaf and the type of the running function's result.
    result: Option<(usize, TypeId)>,
    exits: Vec<Exit>,
    faults: Vec<Fault<'a>>,
    /// Conditions of faults that have been recorded on every way here, and so need not be again.
    excluded: Vec<Term>,
    /// What the enclosing loops have touched; `None` outside of loops.
    accesses: Option<Vec<Access>>,
    depth: usize,
    has_full_stack: std::cell::OnceCell<bool>,
    /// What is being run, for the messages about limits.
    span: Span,
}

/// What a rule, a start state or an invariant does.
pub(super) struct Effect<'a> {
    pub parameters: Vec<Binder>,
    /// The values that the parameters take, among those of their domains.
    pub range: Term,
    pub condition: Term,
    /// Those of the aliases and the condition, where `range` holds.
    pub early_faults: Vec<Fault<'a>>,
    /// Those of the statements, where `condition` holds too.
    pub faults: Vec<Fault<'a>>,
    pub store: Store,
}

impl<'a> Executor<'a> {
    pub fn new(source: &'a Source, program: &'a Program, unrolled: &'a FxHashSet<Span>) -> Executor<'a> {
        let mut terms = program.terms.clone();
        Executor {
            source,
            program,
            undefined: Value::Symbol(terms.symbol("undefined")),
            terms,
            unrolled,
            sequential: FxHashSet::default(),
            unknowns: FxHashMap::default(),
            order: Order::default(),
            work: 0,
            indices: FxHashMap::default(),
            counters: FxHashMap::default(),
            comparisons: FxHashMap::default(),
            start: Store::default(),
            chosen: Vec::new(),
            calls: Vec::new(),
            store: Store::default(),
            path: Term::TRUE,
            frame: Vec::new(),
            result: None,
            exits: Vec::new(),
            faults: Vec::new(),
            excluded: Vec::new(),
            accesses: None,
            depth: 0,
            has_full_stack: std::cell::OnceCell::new(),
            span: Span::default(),
        }
    }

    /// Runs an item from the store. The condition of an invariant is one whose failure ends the check.
    pub fn run(&mut self, item: &'a Item, store: &Store, is_invariant: bool) -> Run<Effect<'a>> {
        (self.store, self.path, self.span) = (store.clone(), Term::TRUE, item.span);
        self.start = store.clone();
        self.excluded.clear();
        let (mut parameters, mut ranges) = (Vec::new(), Vec::new());
        for header in &item.headers {
            match &**header {
                Header::Alias(alias) => self.alias(alias)?,
                Header::Ruleset(counter) => {
                    let (parameter, range) = self.parameter(counter)?;
                    parameters.push(parameter);
                    ranges.push(range);
                }
                Header::Choose(elements) => {
                    let (parameter, range) = self.choose(elements)?;
                    parameters.push(parameter);
                    ranges.push(range);
                }
            }
        }
        let guard = |expr: &'a Expr| self.guard(expr, is_invariant.then_some(false));
        let condition = item.condition.as_ref().map(guard).transpose()?.unwrap_or(Term::TRUE);
        self.expect_no_change(store, item.span, "a guard, an invariant or an alias around a rule")?;
        if is_invariant {
            self.expect_errors_alone(0, "a property")?;
        }
        let early_faults = std::mem::take(&mut self.faults);
        if condition != Term::FALSE {
            self.routine_body(&item.body, None)?;
        }
        self.forget_chosen()?;
        let (range, faults) = (self.terms.and(ranges), std::mem::take(&mut self.faults));
        Ok(Effect { parameters, range, condition, early_faults, faults, store: self.store.clone() })
    }

    fn parameter(&mut self, counter: &'a Counter) -> Run<(Binder, Term)> {
        let (domain, steps) = match &counter.over {
            Over::Type(of) => (self.program.types[*of].domain.clone(), None),
            Over::Steps { bounds, step } => {
                let steps = self.steps(bounds, *step)?;
                (Domain::range(steps.least, steps.greatest.max(steps.least)), Some(steps))
            }
        };
        let parameter = self.terms.binder(&counter.name, domain);
        let value = self.terms.bound(parameter);
        self.bind(counter.slot, Binding::Value(value));
        Ok((parameter, steps.map_or(Term::TRUE, |steps| self.is_step(&steps, value))))
    }

    fn bind(&mut self, slot: Slot, binding: Binding) {
        self.frame.resize(slot, Binding::Value(Term::FALSE));
        self.frame.push(binding);
    }

    /// The leaves of a value of the type, all undefined. Its multisets are empty.
    pub fn blank(&mut self, of: TypeId) -> Vec<Rc<Content>> {
        let (types, mut leaves) = (&self.program.types, Vec::new());
        types.visit_leaves(of, &mut Leaf::default(), &mut |leaf, simple| {
            let index = |(position, &index): (usize, &TypeId)| {
                let domain = &types[index].domain;
                *self
                    .indices
                    .entry((position, domain.clone()))
                    .or_insert_with(|| self.terms.binder("i", domain.clone()))
            };
            let indices = leaf.indices.iter().enumerate().map(index).collect();
            leaves.push(Rc::new(Content::new(simple, indices, leaf.place, self.vacant(simple))));
            self.work += 1 + leaf.path.len();
        });
        leaves
    }

    fn allocate(&mut self, of: TypeId) -> Place {
        let (leaf, leaves) = (self.store.len(), self.blank(of));
        self.store_mut().extend(leaves);
        Place { leaf, key: Key::new() }
    }

    fn store_mut(&mut self) -> &mut Vec<Rc<Content>> {
        self.work += if Rc::strong_count(&self.store) > 1 { self.store.len() / 8 } else { 0 };
        Rc::make_mut(&mut self.store)
    }

    /// Frees the leaves from this one on.
    fn release(&mut self, leaf: usize) {
        if self.store.len() > leaf {
            self.store_mut().truncate(leaf);
        }
    }

    fn note(&mut self, leaf: usize, key: &[Term], is_write: bool) {
        self.work += self.store[leaf].cost(&self.terms, key);
        if let Some(accesses) = &mut self.accesses {
            accesses.push(Access { place: Place { leaf, key: key.into() }, is_write });
            self.work += 4;
        }
    }

    fn read(&mut self, leaf: usize, key: &[Term]) -> Run<Term> {
        self.note(leaf, key, false);
        let value = self.store[leaf].read(&mut self.terms, key);
        self.shallow(value)
    }

    fn write(&mut self, leaf: usize, key: &[Term], value: Term) {
        self.note(leaf, key, true);
        self.note_write_to_element(leaf);
        self.overwrite(leaf, key, value);
    }

    /// A write that is no statement's.
    fn overwrite(&mut self, leaf: usize, key: &[Term], value: Term) {
        self.store_mut();
        Rc::make_mut(&mut Rc::make_mut(&mut self.store)[leaf]).write(&mut self.terms, key, value);
    }

    /// Makes the store `then` where the test holds. The leaves that only `then` has are dropped.
    fn merge(&mut self, test: Term, then: &Store) -> Run<()> {
        if Rc::ptr_eq(then, &self.store) {
            return Ok(());
        }
        self.work += self.store.len() / 8;
        for (leaf, content) in then.iter().enumerate().take(self.store.len()) {
            if !Rc::ptr_eq(content, &self.store[leaf]) {
                self.work += content.cost(&self.terms, &[]);
                let merged = content.merged(&mut self.terms, test, &self.store[leaf]);
                merged.terms().try_for_each(|term| self.shallow(term).map(drop))?;
                self.store_mut()[leaf] = Rc::new(merged);
            }
        }
        Ok(())
    }

    fn has_changed(&self, before: &Store) -> bool {
        !Rc::ptr_eq(before, &self.store) && before.iter().zip(self.store.iter()).any(|(old, new)| !Rc::ptr_eq(old, new))
    }

    fn expect_no_change(&self, before: &Store, span: Span, what: &str) -> Run<()> {
        if self.has_changed(before) {
            return Err(self.source.error(span, format!("{what} calls a function that changes a variable")).into());
        }
        Ok(())
    }

    /// Refuses an `assume` or a `cover` among the faults from this one on.
    fn expect_errors_alone(&self, first: usize, what: &str) -> Run<()> {
        let Some(fault) = self.faults[first..].iter().find(|fault| !fault.cause.is_error()) else { return Ok(()) };
        Err(self.source.error(fault.span, format!("an `assume` or a `cover` is not supported within {what}")).into())
    }

    /// Records that the condition is an error here. One that is certain ends the path.
    fn fault(&mut self, condition: Term, cause: Cause<'a>, span: Span) {
        if condition == Term::FALSE || self.excluded.iter().rev().take(64).any(|&known| known == condition) {
            return;
        }
        let reached = self.terms.and([self.path, condition]);
        if reached != Term::FALSE {
            self.faults.push(Fault::new(reached, cause, span));
        }
        if condition == Term::TRUE { self.path = Term::FALSE } else { self.excluded.push(condition) }
    }

    /// Runs a part whose paths count from its start. Returns the path at its end, and leaves the old one.
    fn enclosed<T>(&mut self, part: impl FnOnce(&mut Self) -> Run<T>) -> Run<(T, Term)> {
        let (outer, excluded) = (std::mem::replace(&mut self.path, Term::TRUE), self.excluded.len());
        let result = part(self);
        self.excluded.truncate(excluded);
        let inner = std::mem::replace(&mut self.path, outer);
        Ok((result?, inner))
    }

    /// Makes the faults of an enclosed part, which start at `first`, count from outside of it.
    fn lift_faults(&mut self, first: usize) {
        self.work += self.faults.len() - first;
        for fault in &mut self.faults[first..] {
            fault.condition = self.terms.and([self.path, fault.condition]);
        }
    }

    pub fn shallow(&self, term: Term) -> Run<Term> {
        match self.terms.depth(term) as usize {
            depth if depth > limits::UNROLLED_NESTING => Err(self.too_deep(limits::UNROLLED_NESTING)),
            depth if depth > DEEP_TERMS.0 && !*self.has_full_stack.get_or_init(|| self.fits(DEEP_TERMS.1)) => {
                Err(self.too_deep(DEEP_TERMS.0))
            }
            _ => Ok(term),
        }
    }

    fn fits(&self, bytes: usize) -> bool {
        crate::room::ensure(bytes, self.source, self.span).is_ok()
    }

    fn too_deep(&self, limit: usize) -> Halt {
        let cause = "with calls expanded and loops unrolled, the nesting is past the limit";
        self.source.error(self.span, format!("{cause} of {limit} levels")).into()
    }

    fn spend(&mut self) -> Run<()> {
        self.work += 1;
        if self.work > WORK || self.terms.term_count() + self.faults.len() + self.store.len() > limits::TERMS {
            let cause = "with calls expanded and loops unrolled, the file is past the limit";
            return Err(self.source.error(self.span, format!("{cause} of {} terms", limits::TERMS)).into());
        }
        Ok(())
    }

    fn nested<T>(&mut self, part: impl FnOnce(&mut Self) -> Run<T>) -> Run<T> {
        self.spend()?;
        if self.depth > DEPTH {
            return Err(self.too_deep(DEPTH));
        }
        self.depth += 1;
        let result = part(self);
        self.depth -= 1;
        result
    }
}
