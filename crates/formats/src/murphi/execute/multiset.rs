//! The operations on multisets.
//!
//! An element is added in a free place, and a place that is freed becomes blank. The code can name a place only through
//! `choose`, or by a test of all elements. So nothing that it does depends on the order of the places.

use hyperreg_model::rules::{Binder, Term, Value};
use hyperreg_model::source::Span;

use super::expression::Transfer;
use super::store::Key;
use super::{Binding, Cause, Executor, Place, Run};
use crate::murphi::tree::{Elements, Expr, Slot};
use crate::murphi::types::{Shape, TypeId};

/// An element that `choose` has picked.
#[derive(Clone)]
pub(super) struct Chosen {
    multiset: Place,
    leaves: usize,
    place: Term,
    /// Whether the code has written to an element, which it may have removed before.
    is_written: bool,
    /// Whether another place of the multiset may have been freed.
    has_gaps: bool,
    /// Whether an element has been added since. What its place holds then depends on the order.
    is_lost: bool,
}

fn within(multiset: &Place, place: Term) -> Key {
    multiset.key.iter().copied().chain([place]).collect()
}

impl<'a> Executor<'a> {
    fn is_held(&mut self, multiset: &Place, place: Term) -> Run<Term> {
        let held = self.read(multiset.leaf, &within(multiset, place))?;
        Ok(self.has(held, Value::Number(1)))
    }

    /// What a leaf of a multiset holds in a free place.
    pub(super) fn vacant(&mut self, of: TypeId) -> Term {
        self.terms.constant(if of == TypeId::HELD { Value::Number(0) } else { self.undefined })
    }

    /// Lets the name stand for any place. Returns the multiset, that place, and that it is held.
    fn bind_element(&mut self, Elements { name, slot, multiset }: &'a Elements) -> Run<(Place, Binder, Term)> {
        let multiset = self.place(multiset)?;
        let places = self.terms.binder_domain(self.store[multiset.leaf].indices[multiset.key.len()]).clone();
        let binder = self.terms.binder(name, places);
        let place = self.terms.bound(binder);
        self.bind(*slot, Binding::Element(multiset.clone(), place));
        let is_held = self.is_held(&multiset, place)?;
        Ok((multiset, binder, is_held))
    }

    /// The parameter of a `choose`, and that it is an element.
    pub(super) fn choose(&mut self, elements: &'a Elements) -> Run<(Binder, Term)> {
        let (multiset, binder, is_held) = self.bind_element(elements)?;
        let (leaves, place) = (self.program.types[elements.multiset.of].leaves, self.terms.bound(binder));
        self.chosen.push(Chosen { multiset, leaves, place, is_written: false, has_gaps: false, is_lost: false });
        Ok((binder, is_held))
    }

    /// The key of the element that the name in the slot stands for.
    pub(super) fn element(&self, multiset: &Place, slot: Slot, span: Span) -> Run<Key> {
        match &self.frame[slot] {
            Binding::Element(_, place) if self.chosen.iter().any(|it| it.is_lost && it.place == *place) => {
                let cause = "others have been removed and added since this element was chosen, so what is in its place \
                             depends on their order";
                Err(self.source.error(span, cause).into())
            }
            Binding::Element(own, place) if own.leaf == multiset.leaf && own.key == multiset.key => {
                Ok(within(multiset, *place))
            }
            _ => Err(self.source.error(span, "the element may be one of another multiset than this").into()),
        }
    }

    /// The multiset, a binder for its places, and that the place holds an element that passes the test.
    fn passing(&mut self, elements: &'a Elements, test: &'a Expr) -> Run<(Place, Binder, Term)> {
        let (multiset, binder, is_held) = self.bind_element(elements)?;
        let (before, faults) = (self.store.clone(), self.faults.len());
        let (passes, _) = self.enclosed(|it| it.under(is_held, |it| it.value(test)))?;
        self.expect_no_change(&before, test.span, "the test of an element")?;
        self.expect_errors_alone(faults, "the test of an element")?;
        for fault in &mut self.faults[faults..] {
            fault.condition = self.terms.exists(&[binder], fault.condition);
        }
        self.lift_faults(faults);
        Ok((multiset, binder, self.terms.and([is_held, passes.unwrap_or(Term::FALSE)])))
    }

    pub(super) fn count_elements(&mut self, elements: &'a Elements, test: &'a Expr) -> Run<Term> {
        let (_, binder, passes) = self.passing(elements, test)?;
        Ok(if passes == Term::FALSE { self.terms.number(0) } else { self.terms.count(binder, passes) })
    }

    pub(super) fn add_element(&mut self, value: &'a Expr, target: &'a Expr) -> Run<()> {
        let Shape::Multiset { place, element } = self.program.types[target.of].shape else { return Ok(()) };
        let (source, multiset) = (self.source_of(value, element, Transfer::Assigned)?, self.place(target)?);
        for chosen in self.chosen.iter_mut().filter(|chosen| chosen.multiset.leaf == multiset.leaf) {
            chosen.is_lost |= chosen.has_gaps;
        }
        // CMurphi keeps the elements together, so there a chosen one that is removed leaves the first free place.
        let chosen = self.chosen.iter().filter(|chosen| chosen.multiset.leaf == multiset.leaf).cloned();
        let mut candidates = Vec::new();
        for Chosen { multiset: own, place, .. } in chosen.collect::<Vec<_>>() {
            if !std::rc::Rc::ptr_eq(&self.store[own.leaf], &self.start[own.leaf]) {
                candidates.push((super::store::overlap(&mut self.terms, &own.key, &multiset.key), place));
            }
        }
        candidates.extend(self.program.types[place].domain.constants().map(|at| (Term::TRUE, self.terms.constant(at))));
        let (mut free, mut all_held) = (None, Vec::new());
        for (applies, place) in candidates.into_iter().rev() {
            let is_held = self.is_held(&multiset, place)?;
            all_held.extend(self.terms.value(place).map(|_| is_held));
            let is_free = self.terms.not(is_held);
            let is_taken = self.terms.and([applies, is_free]);
            free = Some(free.map_or(place, |later| self.terms.ite(is_taken, place, later)));
        }
        let is_full = self.terms.and(all_held);
        self.fault(is_full, Cause::Full, target.span);
        let (Some(free), false) = (free, self.path == Term::FALSE) else { return Ok(()) };
        let (key, one, chosen) = (within(&multiset, free), self.terms.number(1), self.chosen.clone());
        self.assign(&Place { leaf: multiset.leaf + 1, key: key.clone() }, element, source)?;
        self.write(multiset.leaf, &key, one);
        self.chosen = chosen;
        Ok(())
    }

    /// Notes that places of the multisets among these leaves are freed: one place, or any.
    pub(super) fn note_gaps(&mut self, leaves: std::ops::Range<usize>, only: Option<Term>) {
        for chosen in &mut self.chosen {
            chosen.has_gaps |= leaves.contains(&chosen.multiset.leaf) && only != Some(chosen.place);
        }
    }

    /// Blanks the cells at the key where the test holds.
    fn vacate(&mut self, leaves: std::ops::Range<usize>, key: &[Term], test: Term) -> Run<()> {
        self.note_gaps(leaves.clone(), key.last().copied().filter(|_| test == Term::TRUE));
        for leaf in leaves.filter(|_| test != Term::FALSE) {
            let vacant = self.vacant(self.store[leaf].of);
            let old = if test == Term::TRUE { vacant } else { self.read(leaf, key)? };
            let new = self.terms.ite(test, vacant, old);
            self.note(leaf, key, true);
            self.overwrite(leaf, key, new);
        }
        Ok(())
    }

    pub(super) fn remove_element(&mut self, slot: Slot, target: &'a Expr) -> Run<()> {
        let multiset = self.place(target)?;
        let key = self.element(&multiset, slot, target.span)?;
        let is_held = self.is_held(&multiset, key[key.len() - 1])?;
        let is_gone = self.terms.not(is_held);
        self.fault(is_gone, Cause::Removed, target.span);
        self.vacate(multiset.leaf..multiset.leaf + self.program.types[target.of].leaves, &key, Term::TRUE)
    }

    pub(super) fn remove_elements(&mut self, elements: &'a Elements, test: &'a Expr) -> Run<()> {
        self.watched(|it, first| {
            let (multiset, binder, passes) = it.passing(elements, test)?;
            let leaves = multiset.leaf..multiset.leaf + it.program.types[elements.multiset.of].leaves;
            let own = within(&multiset, it.terms.bound(binder));
            let mut read = it.accesses.iter().flat_map(|accesses| &accesses[first..]).map(|access| &access.place);
            if read.any(|place| leaves.contains(&place.leaf) && !place.key.starts_with(&own)) {
                let cause = "this test reads other elements than its own, so it depends on the order of their removal";
                return Err(it.source.error(test.span, cause).into());
            }
            let place = it.terms.bound(it.store[multiset.leaf].indices[multiset.key.len()]);
            let passes = it.terms.substitute(passes, &[(binder, place)]);
            it.vacate(leaves, &multiset.key, passes)
        })
    }

    pub(super) fn note_write_to_element(&mut self, leaf: usize) {
        for chosen in &mut self.chosen {
            chosen.is_written |= (chosen.multiset.leaf + 1..chosen.multiset.leaf + chosen.leaves).contains(&leaf);
        }
    }

    /// Which element would take the place of a chosen one depends on the order.
    pub(super) fn expect_no_chosen(&self, target: &Place, of: TypeId, span: Span) -> Run<()> {
        let leaves = target.leaf..target.leaf + self.program.types[of].leaves;
        if self.chosen.iter().any(|chosen| leaves.contains(&chosen.multiset.leaf)) {
            return Err(self.source.error(span, "this replaces the multiset from which an element is chosen").into());
        }
        Ok(())
    }

    /// Ends a rule. What it wrote to an element after removing it is lost.
    pub(super) fn forget_chosen(&mut self) -> Run<()> {
        for Chosen { multiset, leaves, place, is_written, .. } in std::mem::take(&mut self.chosen) {
            if is_written {
                let is_held = self.is_held(&multiset, place)?;
                let is_gone = self.terms.not(is_held);
                self.vacate(multiset.leaf + 1..multiset.leaf + leaves, &within(&multiset, place), is_gone)?;
            }
        }
        Ok(())
    }
}
