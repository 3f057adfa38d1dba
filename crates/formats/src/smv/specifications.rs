//! The specifications of a NuSMV file. A fault in one is kept with it, and stops only a check that needs it.

use hyperreg_model::error::Error;
use hyperreg_model::finite::{Model, Role, Specification, SpecificationKind, Term};
use hyperreg_model::logic::Formula;
use hyperreg_model::source::Source;
use hyperreg_model::typing::{Typing, check_model};

use super::declarations::Flattener;
use super::parse::Claim;
use crate::syntax::Expr;
use crate::terms::{Names, joined, places, term};

/// The names of one instance of a finished model.
struct Scope<'a> {
    model: &'a Model,
    instance: String,
}

impl Names for Scope<'_> {
    fn source(&self) -> &Source {
        &self.model.source
    }

    fn model(&self) -> Option<&Model> {
        Some(self.model)
    }

    fn instance(&self) -> &str {
        &self.instance
    }
}

impl Flattener<'_> {
    fn formula(
        &self,
        (instance, kind): (&str, SpecificationKind),
        body: &Expr,
        context: Option<&Expr>,
        typing: &mut Typing,
    ) -> Result<Formula<Term>, Error> {
        let (source, mut scope) = (&self.model.source, Scope { model: &self.model, instance: instance.to_owned() });
        if let Some(context) = context {
            let found = places(&mut scope, context)?.pop();
            let found = found.filter(|place| place.conditions.is_empty() && self.instance_names.contains(&place.name));
            scope.instance = found.ok_or_else(|| source.error(context.span, "expected an instance of a module"))?.name;
        }
        // A part without temporal operators is one atom, so that `i < 3` can guard `a[i]` as it does in a model.
        body.formula_with(source, &|part| !part.contains(&Expr::is_temporal), &mut |part| {
            let atom = term(&mut scope, part)?;
            let is_of_step = |&(read, next): &(usize, bool)| next || self.model.variables[read].role == Role::Input;
            if kind == SpecificationKind::Ctl && self.model.reads(&atom).iter().any(is_of_step) {
                return Err(source.error(part.span, "CTL speaks of states, so it cannot read an input or `next`"));
            }
            typing.step_condition(source, &atom).map(|()| Formula::Atom(atom))
        })
    }

    /// The model with its types checked, and its specifications in the order of the file.
    pub fn finish(mut self) -> Result<Model, Error> {
        check_model(&self.model)?;
        let mut claims: Vec<(&Claim, &str)> = Vec::new();
        for instance in &self.instances {
            claims.extend(instance.parts.iter().flat_map(|part| &part.claims).map(|claim| (claim, &*instance.name)));
        }
        claims.sort_by_key(|(claim, _)| claim.span.start);
        let mut typing = Typing::new(vec![&self.model]);
        let specifications = claims.into_iter().map(|(claim, instance)| Specification {
            kind: claim.kind,
            name: claim.name.as_ref().map(|name| joined(instance, name)),
            text: if instance.is_empty() { claim.text.clone() } else { format!("{} IN {instance}", claim.text) },
            span: claim.span,
            formula: (claim.body.as_ref().map_err(Error::clone))
                .and_then(|(body, context)| self.formula((instance, claim.kind), body, context.as_ref(), &mut typing)),
        });
        self.model.specifications = specifications.collect();
        Ok(self.model)
    }
}
