//! Turns a claim into an automaton over the traces that it leaves free.

use hyperreg_automata::omega::{Symbolic, cluster};
use hyperreg_automata::{Bdd, tableau};
use hyperreg_model::error::Outcome;

use super::decomposition::Claim;
use super::layout::{Traces, members};
use super::pipeline::Pipeline;
use crate::config::Step;
use crate::tuning;

impl Pipeline<'_> {
    pub(super) fn systems(&self, traces: Traces) -> Symbolic {
        members(traces).fold(Symbolic::universal(), |product, trace| product.and(self.g, &self.systems[trace]))
    }

    pub(super) fn translate(&mut self, claim: &Claim) -> Symbolic {
        let (g, context) = (self.g, self.context);
        let automaton =
            context.timed("translation", || tableau::translate(g, &self.ltl, claim.formula, &mut self.layout));
        let automaton = Symbolic { steps: cluster(g, &automaton.steps), ..automaton };
        context.size("translation", "state bits", automaton.vars.len());
        automaton
    }

    fn quotient(&self, name: &'static str, automaton: Symbolic, observed: &[Bdd]) -> Outcome<Symbolic> {
        let attempt = || self.g.within(tuning::QUOTIENT_WORK, || automaton.quotient(self.g, observed));
        let Some((quotient, classes)) = self.context.timed(name, attempt)?.flatten() else { return Ok(automaton) };
        self.context.size(name, "classes", classes);
        Ok(quotient)
    }

    pub(super) fn eliminate(&mut self, claim: &Claim) -> Outcome<Symbolic> {
        let (g, context, mut product) = (self.g, self.context, self.translate(claim));
        for trace in members(claim.bound) {
            let mut system = self.systems[trace].clone();
            // A trace that an inner claim reads must keep the states that the claim's complement was built for.
            if self.uses(Step::Quotient) && claim.refuted.is_empty() {
                system = self.quotient("quotient", system, &self.ltl.guards(claim.formula).collect::<Vec<_>>())?;
            }
            product = product.and(g, &system);
        }
        let guide = self.systems(claim.free).and(g, &product);
        for inner in &claim.refuted {
            let (automaton, backend) = (self.eliminate(inner)?, self.backend());
            product = product
                .and(g, &context.timed("complement", || backend.complement(g, &automaton, &guide, &mut self.layout))?);
        }
        context.size("product", "state bits", product.state().len());
        if self.uses(Step::ProductQuotient) {
            product = self.quotient("product quotient", product, &[])?;
        }
        Ok(product)
    }
}
