//! Infers the sorts of the variables of one formula, and checks all others on the way.

use hyperreg_model::error::Error;
use hyperreg_model::limits;
use hyperreg_model::rules::Domain;
use hyperreg_model::source::Span;
use rustc_hash::FxHashMap;

use super::{Binding, Expr, Form, Meaning, Name, Reading};

/// A sort that may not be known yet: a place in [`Inference::slots`].
#[derive(Clone, Copy, PartialEq, Eq)]
struct Slot(usize);

#[derive(Clone)]
enum Knowledge {
    Nothing,
    Is(Domain),
    SameAs(Slot),
}

pub(super) struct Sorts {
    /// Of each variable, by the place at which it is introduced or, if it is free, first used.
    pub variables: FxHashMap<Span, Domain>,
    pub free: Vec<Name>,
    pub result: Domain,
}

struct Inference<'i, 'r, 'a> {
    reading: &'i Reading<'r, 'a>,
    slots: Vec<Knowledge>,
    /// The innermost is the last.
    bound: Vec<(&'i Name, Slot)>,
    free: Vec<(&'i Name, Slot)>,
    all: Vec<(&'i Name, Slot)>,
}

pub(super) fn infer(
    reading: &Reading,
    parameters: &[Binding],
    expr: &Expr,
    expected: Option<Domain>,
) -> Result<Sorts, Error> {
    let (slots, bound, free, all) = Default::default();
    let mut inference = Inference { reading, slots, bound, free, all };
    inference.bind(parameters)?;
    let result = inference.slot(expected);
    inference.expect(expr, result)?;
    let source = reading.signature.source;
    let mut variables = FxHashMap::default();
    for (name, slot) in std::mem::take(&mut inference.all) {
        let unknown = || source.error(name.span, format!("the sort of `{}` cannot be inferred: write it", name.text));
        variables.insert(name.span, inference.known(slot).ok_or_else(unknown)?);
    }
    let result = inference.known(result).ok_or_else(|| source.error(expr.span, "this sort cannot be inferred"))?;
    Ok(Sorts { variables, free: inference.free.iter().map(|it| it.0.clone()).collect(), result })
}

impl<'i> Inference<'i, '_, '_> {
    fn slot(&mut self, domain: Option<Domain>) -> Slot {
        self.slots.push(domain.map_or(Knowledge::Nothing, Knowledge::Is));
        Slot(self.slots.len() - 1)
    }

    fn root(&mut self, slot: Slot) -> Slot {
        let mut root = slot;
        while let Knowledge::SameAs(next) = self.slots[root.0] {
            root = next;
        }
        if root != slot {
            self.slots[slot.0] = Knowledge::SameAs(root);
        }
        root
    }

    fn known(&mut self, slot: Slot) -> Option<Domain> {
        let root = self.root(slot);
        if let Knowledge::Is(domain) = &self.slots[root.0] { Some(domain.clone()) } else { None }
    }

    fn unify(&mut self, span: Span, found: Slot, wanted: Slot) -> Result<(), Error> {
        let (found, wanted, signature) = (self.root(found), self.root(wanted), &*self.reading.signature);
        match (&self.slots[found.0], &self.slots[wanted.0]) {
            (Knowledge::Is(found), Knowledge::Is(wanted)) if found != wanted => {
                let [found, wanted] = [found, wanted].map(|domain| signature.sort_name(domain));
                return Err(signature.source.error(span, format!("expected the sort `{wanted}`, found `{found}`")));
            }
            _ if found == wanted => {}
            (Knowledge::Nothing, _) => self.slots[found.0] = Knowledge::SameAs(wanted),
            _ => self.slots[wanted.0] = Knowledge::SameAs(found),
        }
        Ok(())
    }

    fn variable(&mut self, name: &'i Name, domain: Option<Domain>) -> Result<(&'i Name, Slot), Error> {
        if self.bound.len() + self.free.len() >= limits::NESTING {
            let cause = format!("past the limit of {} variables in one place", limits::NESTING);
            return Err(self.reading.signature.source.error(name.span, cause));
        }
        let variable = (name, self.slot(domain));
        self.all.push(variable);
        Ok(variable)
    }

    fn bind(&mut self, bindings: &'i [Binding]) -> Result<(), Error> {
        for (place, Binding { name, sort }) in bindings.iter().enumerate() {
            if bindings[..place].iter().any(|earlier| earlier.name.text == name.text) {
                return Err(self
                    .reading
                    .signature
                    .source
                    .error(name.span, format!("`{}` is declared twice", name.text)));
            }
            let domain = sort.as_ref().map(|sort| self.reading.sort(sort)).transpose()?;
            let variable = self.variable(name, domain)?;
            self.bound.push(variable);
        }
        Ok(())
    }

    /// The sorts of the arguments of a name, and that of its value.
    fn profile(&mut self, name: &'i Name) -> Result<(Vec<Domain>, Slot), Error> {
        let (reading, signature) = (self.reading, &*self.reading.signature);
        if let Some(&(_, slot)) = self.bound.iter().rev().chain(&self.free).find(|it| it.0.text == name.text) {
            return Ok((Vec::new(), slot));
        }
        if let Some(local) = reading.local(&name.text) {
            return Ok((Vec::new(), self.slot(Some(local.sort.clone()))));
        }
        let terms = &signature.system.terms;
        let (binders, result) = match reading.symbol(name) {
            Some(Meaning::Variable(it)) => (&terms.variable(*it).indices[..], &terms.variable(*it).domain),
            Some(Meaning::Macro(definition)) => (&definition.parameters[..], &definition.result),
            Some(Meaning::Unusable(cause)) => {
                return Err(signature.source.error(name.span, format!("`{}` {cause}", name.text)));
            }
            None if signature.syntax.is_variable(&name.text) => {
                let variable = self.variable(name, None)?;
                self.free.push(variable);
                return Ok((Vec::new(), variable.1));
            }
            None => return Err(signature.unknown(name)),
        };
        Ok((binders.iter().map(|&it| terms.binder_domain(it).clone()).collect(), self.slot(Some(result.clone()))))
    }

    fn application(&mut self, expr: &'i Expr, name: &'i Name, wanted: Slot) -> Result<(), Error> {
        let (arguments, result) = self.profile(name)?;
        if arguments.len() != expr.operands.len() {
            let (count, given) = (arguments.len(), expr.operands.len());
            let cause =
                format!("`{}` takes {count} argument{}, not {given}", name.text, if count == 1 { "" } else { "s" });
            return Err(self.reading.signature.source.error(expr.span, cause));
        }
        for (operand, domain) in expr.operands.iter().zip(arguments) {
            let slot = self.slot(Some(domain));
            self.expect(operand, slot)?;
        }
        self.unify(expr.span, result, wanted)
    }

    fn expect(&mut self, expr: &'i Expr, wanted: Slot) -> Result<(), Error> {
        let (outer, mut operands) = (self.bound.len(), &expr.operands[..]);
        let boolean = self.slot(Some(Domain::boolean()));
        // The sort of the operands that are left, and that of the whole.
        let (inner, own) = match &expr.form {
            Form::Apply { name, .. } => return self.application(expr, name, wanted),
            Form::Truth(_) | Form::Not | Form::And | Form::Or | Form::Implies | Form::Iff => (boolean, boolean),
            Form::Equal | Form::Distinct => (self.slot(None), boolean),
            Form::Number(_) | Form::Less | Form::Arithmetic(_) => {
                let integer = self.slot(Some(Domain::int()));
                (integer, if matches!(expr.form, Form::Less) { boolean } else { integer })
            }
            Form::Forall(bindings) | Form::Exists(bindings) => self.bind(bindings).map(|()| (boolean, boolean))?,
            Form::New | Form::Old => (wanted, wanted),
            Form::Sorted(sort) => {
                let slot = self.slot(Some(self.reading.sort(sort)?));
                (slot, slot)
            }
            Form::If => {
                self.expect(&operands[0], boolean)?;
                operands = &operands[1..];
                (wanted, wanted)
            }
            Form::Let(binding) => {
                let value = self.slot(None);
                self.expect(&operands[0], value)?;
                self.bind(std::slice::from_ref(binding))?;
                self.unify(operands[0].span, value, self.bound[outer].1)?;
                operands = &operands[1..];
                (wanted, wanted)
            }
        };
        for operand in operands {
            self.expect(operand, inner)?;
        }
        self.bound.truncate(outer);
        self.unify(expr.span, own, wanted)
    }
}
