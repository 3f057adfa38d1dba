//! Assignments, branches and calls.

use std::rc::Rc;

use hyperreg_model::rules::{Side, Term};
use hyperreg_model::source::Span;
use rustc_hash::FxHashSet;

use super::expression::Transfer;
use super::store::{Key, Store};
use super::{Binding, Cause, Executor, Exit, Fault, Place, Run};
use crate::murphi::tree::{Alias, Body, Call, Expr, Kind, Statement};
use crate::murphi::types::TypeId;

impl<'a> Executor<'a> {
    pub(super) fn block(&mut self, statements: &'a [Statement]) -> Run<()> {
        let leaves = self.store.len();
        for statement in statements {
            if self.path == Term::FALSE {
                break;
            }
            self.nested(|it| it.statement(statement))?;
            self.release(leaves);
        }
        Ok(())
    }

    fn statement(&mut self, statement: &'a Statement) -> Run<()> {
        match statement {
            Statement::Assign(target, value) => {
                let source = self.source_of(value, target.of, Transfer::Assigned)?;
                let place = self.place(target)?;
                if !matches!(value.kind, Kind::Undefined) {
                    self.expect_no_chosen(&place, target.of, target.span)?;
                }
                self.note_gaps(place.leaf..place.leaf + self.program.types[target.of].leaves, None);
                self.assign(&place, target.of, source)
            }
            Statement::Clear(target) => self.clear(target),
            Statement::If(arms, otherwise) => self.branches(
                arms.len() + 1,
                |it, arm| arms.get(arm).map_or(Ok(Term::TRUE), |(test, _)| it.value(test)),
                |it, arm| it.block(arms.get(arm).map_or(otherwise, |(_, body)| body)),
            ),
            Statement::Switch(value, cases, otherwise) => self.switch(value, cases, otherwise),
            Statement::For(counter, body) => self.for_loop(counter, body),
            Statement::While(condition, body) => self.while_loop(condition, body),
            Statement::Alias(aliases, body) => {
                aliases.iter().try_for_each(|alias| self.alias(alias))?;
                self.block(body)
            }
            Statement::Call(call) => self.call(call).map(drop),
            Statement::Return(value) => self.leave(value.as_ref()),
            Statement::Assert { condition, message, span } => {
                let (holds, cause) = match condition {
                    Some(condition) => (self.value(condition)?, Cause::Assertion(message.as_deref())),
                    None => (Term::FALSE, Cause::Error(message.as_deref().unwrap_or_default())),
                };
                let fails = self.terms.not(holds);
                self.fault(fails, cause, *span);
                Ok(())
            }
            Statement::Put(expr) => self.binding(expr).map(drop),
            Statement::Assume(condition) => {
                let holds = self.value(condition)?;
                let fails = self.terms.not(holds);
                self.fault(fails, Cause::Assumed, condition.span);
                Ok(())
            }
            Statement::Cover(condition, span) => {
                let holds = self.value(condition)?;
                self.faults.push(Fault::new(self.terms.and([self.path, holds]), Cause::Covered, *span));
                Ok(())
            }
            Statement::Add(value, multiset) => self.add_element(value, multiset),
            Statement::Remove(slot, multiset) => self.remove_element(*slot, multiset),
            Statement::RemoveAll(elements, test) => self.remove_elements(elements, test),
        }
    }

    /// As in CMurphi, an alias of a simple value that is no variable puts that value to use.
    pub(super) fn alias(&mut self, Alias { slot, expr, is_writable }: &'a Alias) -> Run<()> {
        let is_value = !is_writable && self.program.types[expr.of].is_simple();
        let binding = if is_value { Binding::Value(self.value(expr)?) } else { self.binding(expr)? };
        self.bind(*slot, binding);
        Ok(())
    }

    /// What is to be assigned to a variable of the type.
    pub(super) fn source_of(&mut self, expr: &'a Expr, of: TypeId, transfer: Transfer) -> Run<Binding> {
        if self.program.types[of].is_simple() {
            self.copied(expr, of, transfer).map(Binding::Value)
        } else {
            self.binding(expr)
        }
    }

    pub(super) fn assign(&mut self, target: &Place, of: TypeId, source: Binding) -> Run<()> {
        match source {
            _ if self.path == Term::FALSE => {}
            Binding::Element(..) => {}
            Binding::Value(value) => self.write(target.leaf, &target.key, value),
            Binding::Place(source) if source.key.is_empty() && target.key.is_empty() => {
                for offset in 0..self.program.types[of].leaves {
                    self.note(source.leaf + offset, &[], false);
                    self.note(target.leaf + offset, &[], true);
                    self.store_mut()[target.leaf + offset] = self.store[source.leaf + offset].clone();
                }
            }
            Binding::Place(source) => {
                for (offset, value) in self.leaves(&source, target, of)?.into_iter().enumerate() {
                    self.write(target.leaf + offset, &target.key, value);
                }
            }
        }
        Ok(())
    }

    /// Gives each leaf the first value of its type, and empties the multisets.
    fn clear(&mut self, target: &'a Expr) -> Run<()> {
        let (place, types) = (self.place(target)?, &self.program.types);
        self.note_gaps(place.leaf..place.leaf + types[target.of].leaves, None);
        for leaf in place.leaf..place.leaf + types[target.of].leaves {
            if self.store[leaf].place.is_some_and(|at| at >= place.key.len()) {
                let vacant = self.vacant(self.store[leaf].of);
                self.write(leaf, &place.key, vacant);
                continue;
            }
            let first = &types[types.members(self.store[leaf].of)[0]];
            let value = match first.domain.constants().next() {
                Some(value) => self.terms.constant(value),
                None => self.terms.end(Side::Left, first.domain.sorts[0]),
            };
            self.order.matters |= first.compares_undefined();
            if self.path != Term::FALSE {
                self.write(leaf, &place.key, value);
            }
        }
        Ok(())
    }

    /// Runs the first of the arms whose test holds, if any does.
    pub(super) fn branches(
        &mut self,
        arms: usize,
        mut test: impl FnMut(&mut Self, usize) -> Run<Term>,
        mut body: impl FnMut(&mut Self, usize) -> Run<()>,
    ) -> Run<()> {
        let (before, exits, mut excluded) = (self.path, self.exits.len(), None);
        let mut taken: Vec<(Term, Exit)> = Vec::new();
        for arm in 0..arms {
            if self.path == Term::FALSE {
                break;
            }
            let test = test(self, arm)?;
            let (path, store, tested) = (self.path, self.store.clone(), self.excluded.len());
            excluded.get_or_insert(tested);
            self.path = self.terms.and([path, test]);
            if self.path != Term::FALSE {
                body(self, arm)?;
            }
            let end = Exit { path: self.path, store: std::mem::replace(&mut self.store, store) };
            taken.extend((end.path != Term::FALSE).then_some((test, end)));
            self.excluded.truncate(tested);
            let fails = self.terms.not(test);
            self.path = self.terms.and([path, fails]);
        }
        self.excluded.truncate(excluded.unwrap_or(usize::MAX));
        let paths: Vec<Term> = taken.iter().map(|(_, end)| end.path).chain([self.path]).collect();
        let goes_on = self.join(self.path != Term::FALSE, taken.into_iter().map(|(test, end)| (test, end.store)))?;
        // An arm that ended in a fault may count as going on, which keeps the path short. One that returned may not.
        self.path = if goes_on && self.exits.len() == exits { before } else { self.terms.or(paths) };
        Ok(())
    }

    /// Makes the store that of the first case whose test holds. The present one is the default, if it
    /// `is_live`. Returns whether there was any.
    fn join(&mut self, mut is_live: bool, cases: impl DoubleEndedIterator<Item = (Term, Store)>) -> Run<bool> {
        let leaves = self.store.len();
        for (test, store) in cases.rev() {
            if std::mem::replace(&mut is_live, true) {
                self.merge(test, &store)?;
            } else {
                self.store = store;
                self.release(leaves);
            }
        }
        Ok(is_live)
    }

    /// Joins exits, whose paths exclude each other, with the present store if it `is_live`.
    pub(super) fn join_exits(&mut self, is_live: bool, exits: Vec<Exit>) -> Run<bool> {
        let (mut cases, mut known) = (Vec::new(), FxHashSet::default());
        for exit in exits {
            let mut parts = self.terms.conjuncts(exit.path);
            self.work += parts.len();
            parts.retain(|part| !known.contains(part));
            let test = self.terms.and(parts);
            let fails = self.terms.not(test);
            known.extend(self.terms.conjuncts(fails));
            cases.push((test, exit.store));
            self.spend()?;
        }
        self.join(is_live, cases.into_iter())
    }

    fn switch(&mut self, expr: &'a Expr, cases: &'a [(Vec<Expr>, Vec<Statement>)], rest: &'a [Statement]) -> Run<()> {
        let (value, of, mut seen) = (self.value(expr)?, &self.program.types[expr.of], FxHashSet::default());
        let test = |it: &mut Self, arm: usize| {
            let Some((labels, _)) = cases.get(arm) else { return Ok(Term::TRUE) };
            let mut hits = Vec::new();
            for label in labels {
                let label = it.value(label)?;
                seen.extend(it.terms.value(label).filter(|&label| of.domain.contains(label)));
                hits.push(it.equal(value, label));
            }
            let is_last = of.domain.sorts.is_empty() && !of.compares_undefined() && seen.len() == of.domain.count(&[]);
            Ok(if is_last { Term::TRUE } else { it.terms.or(hits) })
        };
        self.branches(cases.len() + 1, test, |it, arm| it.block(cases.get(arm).map_or(rest, |(_, body)| body)))
    }

    fn leave(&mut self, value: Option<&'a Expr>) -> Run<()> {
        if let (Some(value), Some((leaf, of))) = (value, self.result) {
            let source = self.source_of(value, of, Transfer::Passed)?;
            self.assign(&Place { leaf, key: Key::new() }, of, source)?;
        }
        if self.path != Term::FALSE {
            self.exits.push(Exit { path: self.path, store: Rc::clone(&self.store) });
        }
        self.path = Term::FALSE;
        Ok(())
    }

    /// Returns the place of a function's result, which the caller releases.
    pub(super) fn call(&mut self, call: &'a Call) -> Run<Place> {
        let routine = &self.program.routines[call.routine];
        let place = Place { leaf: self.store.len(), key: Key::new() };
        let result = routine.result.map(|of| (self.allocate(of).leaf, of));
        let (leaves, mut frame) = (self.store.len(), Vec::new());
        for (argument, parameter) in call.arguments.iter().zip(&routine.parameters) {
            // As in CMurphi, a variable of the parameter's own type is passed by reference even without `var`.
            let is_shared =
                parameter.is_var || matches!(argument.kind, Kind::Designator(..)) && argument.of == parameter.of;
            frame.push(if is_shared {
                self.binding(argument)?
            } else {
                self.source_of(argument, parameter.of, Transfer::Passed)?
            });
        }
        let Some(running) = self.running(call)? else {
            self.fault(Term::TRUE, Cause::TooDeep, call.span);
            self.release(leaves);
            return Ok(place);
        };
        self.calls.push(running);
        let outer = (std::mem::replace(&mut self.frame, frame), std::mem::replace(&mut self.result, result));
        let ran = self.nested(|it| it.routine_body(&routine.body, result.map(|_| routine.span)));
        (self.frame, self.result) = outer;
        self.calls.pop();
        self.release(leaves);
        ran.map(|()| place)
    }

    /// Runs a body to its end or its `return`. Reaching the end is a fault at `function`, if that is given.
    pub(super) fn routine_body(&mut self, body: &'a Body, function: Option<Span>) -> Run<()> {
        if self.path == Term::FALSE {
            return Ok(());
        }
        let (leaves, exits, faults) = (self.store.len(), self.exits.len(), self.faults.len());
        for &(slot, of) in &body.locals {
            let place = self.allocate(of);
            self.bind(slot, Binding::Place(place));
            self.spend()?;
        }
        let ((), end) = self.enclosed(|it| {
            it.block(&body.statements)?;
            function.into_iter().for_each(|span| it.fault(Term::TRUE, Cause::NoReturn, span));
            Ok(())
        })?;
        self.lift_faults(faults);
        self.release(leaves);
        let exits = self.exits.split_off(exits);
        if !self.join_exits(end != Term::FALSE, exits)? {
            self.path = Term::FALSE;
        }
        Ok(())
    }
}
