//! CMurphi's multisets: their type, and the operations on them.

use hyperreg_model::error::Error;
use hyperreg_model::limits;
use hyperreg_model::rules::Domain;

use super::{Meaning, Reader};
use crate::murphi::tree::{Elements, Expr, Slot, Statement};
use crate::murphi::types::{Shape, TypeId};

impl Reader<'_> {
    /// What follows the word `multiset`.
    pub(super) fn multiset_type(&mut self) -> Result<Shape, Error> {
        let size = self.expect("[").and_then(|()| self.expression())?;
        let places = self.number_of(&size)?;
        if !(1..=limits::SIZE as i64).contains(&places) {
            return Err(self.error(size.span, format!("the size must be 1 to {}, but it is {places}", limits::SIZE)));
        }
        self.expect("]")?;
        self.expect("of")?;
        let (start, element) = (self.parser.span(), self.type_expression()?);
        if self.program.types[element].has_multiset {
            return Err(self.error(start, "a multiset within a multiset is not supported"));
        }
        let place = self.program.types.add("place", Shape::Plain, Domain::range(0, places - 1));
        Ok(Shape::Multiset { place, element })
    }

    /// A multiset, and the type of its elements.
    fn multiset(&mut self, is_changed: bool) -> Result<(Expr, TypeId), Error> {
        let expr = if is_changed { self.target("a multiset")? } else { self.designator("a multiset")? };
        match self.program.types[expr.of].shape {
            Shape::Multiset { element, .. } => Ok((expr, element)),
            _ => Err(self.error(expr.span, "this is no multiset")),
        }
    }

    /// `i: m`. It declares `i`.
    pub(super) fn elements(&mut self, is_changed: bool) -> Result<Elements, Error> {
        let name = self.parser.name("a name")?;
        self.expect(":")?;
        let ((multiset, _), slot) = (self.multiset(is_changed)?, self.slots);
        self.declare(name, Meaning::Element(slot))?;
        self.slots += 1;
        Ok(Elements { name: name.to_owned(), slot, multiset })
    }

    /// `(i: m, test)`
    pub(super) fn tested_elements(&mut self, is_changed: bool) -> Result<(Elements, Expr), Error> {
        self.scoped(|it| {
            let elements = it.expect("(").and_then(|()| it.elements(is_changed))?;
            if !it.eat(";") {
                it.expect(",")?;
            }
            let test = it.condition()?;
            it.expect(")").map(|()| (elements, test))
        })
    }

    pub(super) fn element_name(&mut self) -> Result<Slot, Error> {
        let Some(Meaning::Element(slot)) = self.meaning() else {
            return Err(
                self.unknown("the name that `choose`, `MultiSetCount` or `MultiSetRemovePred` gives an element")
            );
        };
        self.parser.take();
        Ok(slot)
    }

    /// The arguments of the statement that this word starts.
    pub(super) fn multiset_statement(&mut self, word: &str) -> Result<Statement, Error> {
        if word == "multisetremovepred" {
            return self.tested_elements(true).map(|(elements, test)| Statement::RemoveAll(elements, test));
        }
        self.expect("(")?;
        let statement = if word == "multisetadd" {
            let value = self.expression()?;
            let (multiset, element) = self.expect(",").and_then(|()| self.multiset(true))?;
            Statement::Add(self.fitted(value, element)?, multiset)
        } else {
            let slot = self.element_name()?;
            Statement::Remove(slot, self.expect(",").and_then(|()| self.multiset(true))?.0)
        };
        self.expect(")").map(|()| statement)
    }
}
