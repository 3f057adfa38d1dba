//! Loops and quantifiers.

use std::rc::Rc;

use hyperreg_model::rules::{Arithmetic, Binder, Domain, Term, Terms};
use rustc_hash::FxHashSet;

use super::expression::Fatal;
use super::{Binding, Cause, Executor, Exit, Halt, Run};
use crate::murphi::tree::{Counter, Expr, Over, Statement};
use crate::murphi::types::{Shape, TypeId};

/// CMurphi takes a `while` that goes on for longer to be endless.
const ITERATIONS: usize = 1000;
/// A `while` that changes a value of an open sort and has not ended by then is taken to need fixed sizes.
const OPEN_ITERATIONS: usize = 64;

/// The values of `i := from to to by step`, which lie between `least` and `greatest`.
pub(super) struct Steps {
    from: Term,
    to: Term,
    step: i64,
    pub least: i64,
    pub greatest: i64,
}

impl Steps {
    /// The numbers that may be among the values, in order.
    fn candidates(&self, terms: &Terms) -> impl Iterator<Item = i64> + use<> {
        let stride = if terms.value(self.from).is_some() { self.step } else { self.step.signum() };
        let (first, range) = (if self.step > 0 { self.least } else { self.greatest }, self.least..=self.greatest);
        std::iter::successors(Some(first), move |at| at.checked_add(stride)).take_while(move |at| range.contains(at))
    }
}

impl<'a> Executor<'a> {
    pub(super) fn steps(&mut self, bounds: &'a [Expr; 2], step: i64) -> Run<Steps> {
        let (from, to) = (self.value(&bounds[0])?, self.value(&bounds[1])?);
        let is_endless = |&bound: &Term| {
            self.terms.domain(bound).numbers.is_some_and(|(least, most)| most.abs_diff(least) >> 40 > 0)
        };
        if !self.program.counted.is_empty() && [from, to].iter().any(is_endless) {
            return Err(Halt::Closed(self.source.error(bounds[1].span, "how long this loop runs depends on the size")));
        }
        let (low, high) = if step > 0 { (0, 1) } else { (1, 0) };
        let reach = |at: usize| {
            let typed = self.program.types[bounds[at].of].domain.numbers.unwrap_or_default();
            let (least, greatest) = self.terms.domain([from, to][at]).numbers.unwrap_or_default();
            (least.max(typed.0), greatest.min(typed.1))
        };
        Ok(Steps { from, to, step, least: reach(low).0, greatest: reach(high).1 })
    }

    pub(super) fn is_step(&mut self, steps: &Steps, value: Term) -> Term {
        let (low, high) = if steps.step > 0 { (steps.from, steps.to) } else { (steps.to, steps.from) };
        let mut misses = vec![self.less(value, low), self.less(high, value)];
        if steps.step.unsigned_abs() > 1 {
            let (distance, step) = (self.terms.arithmetic(Arithmetic::Subtract, value, steps.from), steps.step);
            let (step, zero) = (self.terms.number(step), self.terms.number(0));
            let remainder = self.terms.arithmetic(Arithmetic::Remainder, distance, step);
            misses.push(self.terms.differ(remainder, zero));
        }
        let hits: Vec<Term> = misses.into_iter().map(|miss| self.terms.not(miss)).collect();
        self.terms.and(hits)
    }

    pub(super) fn quantified(
        &mut self,
        is_forall: bool,
        counter: &'a Counter,
        body: &'a Expr,
        fatal: Fatal,
    ) -> Run<Term> {
        let fatal = fatal.filter(|&fatal| fatal != is_forall);
        let of = match &counter.over {
            Over::Type(of) => *of,
            Over::Steps { bounds, step } => {
                let steps = self.steps(bounds, *step)?;
                return self.unrolled_quantifier(is_forall, counter, &steps, body, fatal);
            }
        };
        let (before, faults) = (self.store.clone(), self.faults.len());
        let binder = self.bind_counter(counter, of);
        let (holds, _) = self.enclosed(|it| it.truth(body, fatal))?;
        self.expect_no_change(&before, counter.span, "a quantifier")?;
        self.expect_errors_alone(faults, "a quantifier")?;
        // If stopping early fails the invariant, a fault that it hides changes no verdict.
        let stops = if fatal.is_some() { Term::FALSE } else { self.terms.signed(holds, !is_forall) };
        self.first_faults(faults..self.faults.len(), binder, of, stops);
        self.lift_faults(faults);
        Ok(if is_forall { self.terms.forall(&[binder], holds) } else { self.terms.exists(&[binder], holds) })
    }

    fn unrolled_quantifier(
        &mut self,
        is_forall: bool,
        counter: &Counter,
        steps: &Steps,
        body: &'a Expr,
        fatal: Fatal,
    ) -> Run<Term> {
        let (mut goes_on, excluded) = (Term::TRUE, self.excluded.len());
        for number in steps.candidates(&self.terms) {
            self.spend()?;
            let value = self.terms.number(number);
            self.bind(counter.slot, Binding::Value(value));
            let is_step = self.is_step(steps, value);
            let is_reached = self.terms.and([goes_on, is_step]);
            let Some(holds) = self.under(is_reached, |it| it.truth(body, fatal))? else { continue };
            self.excluded.truncate(excluded);
            let undecided = self.terms.signed(holds, is_forall);
            let undecided = self.terms.implies(is_step, undecided);
            goes_on = self.terms.and([goes_on, undecided]);
        }
        Ok(self.terms.signed(goes_on, is_forall))
    }

    pub(super) fn bind_counter(&mut self, counter: &Counter, of: TypeId) -> Binder {
        let binder = self.terms.binder(&counter.name, self.program.types[of].domain.clone());
        let value = self.terms.bound(binder);
        self.bind(counter.slot, Binding::Value(value));
        binder
    }

    /// Turns the faults of one iteration into those of a whole loop, which ends after an iteration that `stops`.
    ///
    /// Whether a fault is reached then depends on the order of the elements. For a scalarset, saying so would
    /// cost the system its symmetry. But if the rest of the file treats the elements alike, each state is
    /// reachable with any one element renamed to be the first. So some run has the fault just if, in some state,
    /// some iteration has it. That argument serves once for each sort; [`super::Order`] tells when it failed.
    pub(super) fn first_faults(&mut self, faults: std::ops::Range<usize>, binder: Binder, of: TypeId, stops: Term) {
        if faults.is_empty() {
            return;
        }
        let (types, mut is_reached, mut sorts) = (&self.program.types, Term::TRUE, 0);
        if stops != Term::FALSE {
            let other = self.terms.binder_like(binder);
            let (earlier, later) = (self.terms.bound(other), self.terms.bound(binder));
            let (earlier_rank, later_rank) = (self.rank(earlier, of), self.rank(later, of));
            let mut precedes = vec![self.terms.less(earlier_rank, later_rank)];
            for member in types.members(of).into_iter().map(|member| &types[member]) {
                match member.shape {
                    Shape::Scalarset if !self.order.is_kept => sorts |= 1 << (member.domain.sorts[0].0 % 64),
                    _ if member.domain.booleans || !member.domain.symbols.is_empty() => {}
                    _ => precedes.push(self.terms.less(earlier, later)),
                }
            }
            let both = [self.terms.or(precedes), self.terms.substitute(stops, &[(binder, earlier)])];
            let has_stopped = self.terms.and(both);
            let has_stopped = self.terms.exists(&[other], has_stopped);
            is_reached = self.terms.not(has_stopped);
        }
        for fault in &mut self.faults[faults] {
            let condition = self.terms.and([fault.condition, is_reached]);
            fault.condition = self.terms.exists(&[binder], condition);
            self.order.is_ignored |= sorts != 0;
            self.order.matters |= fault.reordered & sorts != 0;
            fault.reordered |= sorts;
        }
    }

    /// The place of a value in the order of its type, where all numbers, or all elements of a sort, share one.
    fn rank(&mut self, value: Term, of: TypeId) -> Term {
        let (types, mut tests) = (&self.program.types, Vec::new());
        for domain in types.members(of).into_iter().map(|member| &types[member].domain) {
            if domain.numbers.is_some() || !domain.sorts.is_empty() {
                tests.push(self.terms.within(value, domain));
            } else {
                tests.extend(domain.constants().map(|constant| self.terms.is(value, constant)));
            }
        }
        let last = self.terms.number(tests.len() as i64 - 1);
        tests.into_iter().enumerate().rev().fold(last, |rest, (rank, test)| {
            let rank = self.terms.number(rank as i64);
            self.terms.ite(test, rank, rest)
        })
    }

    pub(super) fn for_loop(&mut self, counter: &'a Counter, body: &'a [Statement]) -> Run<()> {
        let steps = match &counter.over {
            Over::Type(of) => return self.loop_over(counter, *of, body),
            Over::Steps { bounds, step } => self.steps(bounds, *step)?,
        };
        for number in steps.candidates(&self.terms) {
            self.spend()?;
            let value = self.terms.number(number);
            self.bind(counter.slot, Binding::Value(value));
            match self.is_step(&steps, value) {
                _ if self.path == Term::FALSE => break,
                Term::TRUE => self.block(body)?,
                is_step => self.branches(1, |_, _| Ok(is_step), |it, _| it.block(body))?,
            }
        }
        Ok(())
    }

    /// Runs all iterations at once if they cannot affect each other, and else one by one.
    fn loop_over(&mut self, counter: &'a Counter, of: TypeId, body: &'a [Statement]) -> Run<()> {
        let types = &self.program.types;
        let domain = &types[of].domain;
        let is_hopeless = self.unrolled.contains(&counter.span) || self.sequential.contains(&counter.span);
        if self.path == Term::FALSE || !is_hopeless && self.try_simultaneous(counter, of, body)? {
            return Ok(());
        }
        if let Shape::Union(members) = &types[of].shape {
            return members.iter().try_for_each(|&member| self.loop_over(counter, member, body));
        }
        let mut sizes = vec![0; self.terms.sorts.len()];
        if let Some(sort) = domain.as_sort() {
            let info = &self.terms.sorts[sort.0 as usize];
            let cause = || format!("the iterations of this loop over `{}` may affect each other", info.name);
            sizes[sort.0 as usize] =
                info.fixed.ok_or_else(|| Halt::Closed(self.source.error(counter.span, cause())))?;
            self.order.matters = true;
        } else if matches!(counter.over, Over::Type(whole) if whole == of) {
            self.sequential.insert(counter.span);
        }
        for value in domain.values(&sizes) {
            if self.path == Term::FALSE {
                break;
            }
            self.spend()?;
            let value = self.terms.constant(value);
            self.bind(counter.slot, Binding::Value(value));
            self.block(body)?;
        }
        Ok(())
    }

    /// Runs a part of a loop with a record of what it touches, which starts at the place that the part is given.
    pub(super) fn watched<T>(&mut self, part: impl FnOnce(&mut Self, usize) -> T) -> T {
        let is_outermost = self.accesses.is_none();
        let first = self.accesses.get_or_insert_default().len();
        let result = part(self, first);
        if is_outermost {
            self.accesses = None;
        }
        result
    }

    pub(super) fn while_loop(&mut self, condition: &'a Expr, body: &'a [Statement]) -> Run<()> {
        let (faults, returns) = (self.faults.len(), self.exits.len());
        let (exits, _) = self.enclosed(|it| it.watched(|it, first| it.unroll_while(condition, body, first)))?;
        self.lift_faults(faults);
        for exit in &mut self.exits[returns..] {
            exit.path = self.terms.and([self.path, exit.path]);
        }
        let ends = self.terms.or(exits.iter().map(|exit| exit.path));
        if !self.join_exits(false, exits)? || self.exits.len() > returns {
            self.path = self.terms.and([self.path, ends]);
        }
        Ok(())
    }

    /// Unrolls until the condition is plainly false, or the loop can only be going round in a circle.
    fn unroll_while(&mut self, condition: &'a Expr, body: &'a [Statement], mut seen: usize) -> Run<Vec<Exit>> {
        let (leaves, mut exits) = (self.store.len(), Vec::new());
        let mut touched: [FxHashSet<usize>; 2] = Default::default();
        for iterations in 0.. {
            let test = self.value(condition)?;
            let fails = self.terms.not(test);
            let path = self.terms.and([self.path, fails]);
            exits.extend((path != Term::FALSE).then(|| Exit { path, store: Rc::clone(&self.store) }));
            self.path = self.terms.and([self.path, test]);
            let accesses = self.accesses.as_deref().unwrap_or_default();
            for access in accesses[seen..].iter().filter(|access| access.place.leaf < leaves) {
                touched[usize::from(access.is_write)].insert(access.place.leaf);
            }
            seen = accesses.len();
            let states = touched[0].intersection(&touched[1]).try_fold(1usize, |states, &leaf| {
                self.count_contents(leaf).map(|contents| states.saturating_mul(contents))
            });
            if iterations >= states.unwrap_or(ITERATIONS).min(ITERATIONS) {
                self.fault(Term::TRUE, Cause::Endless, condition.span);
            }
            if self.path == Term::FALSE {
                break;
            }
            if states.is_none() && iterations >= OPEN_ITERATIONS {
                let cause = "how long this loop runs depends on the size";
                return Err(Halt::Closed(self.source.error(condition.span, cause)));
            }
            self.block(body)?;
        }
        Ok(exits)
    }

    /// How many things a leaf can hold, unless that depends on an open sort. It saturates.
    fn count_contents(&self, leaf: usize) -> Option<usize> {
        let (content, sorts) = (&self.store[leaf], &self.terms.sorts);
        let count = |domain: &Domain| {
            let elements: Option<usize> = domain.sorts.iter().map(|sort| sorts[sort.0 as usize].fixed).sum();
            Some(domain.constants().take(ITERATIONS).count() + elements?)
        };
        let values = count(&self.program.types[content.of].domain.with(self.undefined))?;
        content.indices.iter().try_fold(values, |contents, &index| {
            Some(contents.saturating_pow(count(self.terms.binder_domain(index))? as u32))
        })
    }
}
