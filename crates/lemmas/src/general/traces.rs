//! Lemmas about one trace, in a search on several.
//!
//! That two runs agree on an output if they agree on an input often follows from what each run computes. The samples
//! move all traces at once, so they suggest light lemmas that relate them, such as that both have taken as many steps.
//! Those lead nowhere. So some tries keep each cube to one trace where they can.

use hyperreg_budget::Stop;
use hyperreg_model::rules::{Node, Term, Terms, Value, Var};
use itertools::Itertools;

use super::implicant::Implicant;
use super::{Claim, Search};

impl Search<'_> {
    /// The variables of the first trace, and those of the others. Constants are of none.
    pub(super) fn sides(&self) -> [Vec<Var>; 2] {
        self.twins.iter().copied().filter(|it| !self.weights.is_constant(it.0)).unzip::<_, _, Vec<_>, Vec<_>>().into()
    }

    pub(super) fn mixes_traces(&self, lemma: Term) -> bool {
        let reads = self.problem.terms.reads([lemma]);
        self.sides().iter().all(|side| reads.iter().any(|it| side.contains(it)))
    }

    /// What a lemma about the first trace says of the second.
    pub(super) fn on_second_trace(&mut self, lemma: Term) -> Option<Term> {
        let twin = |variable: Var| self.twins.iter().find(|it| it.0 == variable).map_or(variable, |it| it.1);
        let is_of_first = !self.twins.is_empty() && !self.mixes_traces(lemma);
        let moved = |terms: &mut Terms| terms.map_reads(lemma, &mut |terms, it, _, at| terms.read(twin(it), 0, at));
        is_of_first.then(|| moved(&mut self.problem.terms)).filter(|&it| it != lemma)
    }

    /// Whether this try keeps to one trace. Every other one does, and the first if no guess that ties the traces
    /// together has survived the samples.
    pub(super) fn keeps_to_one_trace(&self) -> bool {
        let is_guess = |claim: &&Claim| claim.live_cube().is_some() && claim.core.is_none();
        let mut guesses = self.claims.iter().filter(is_guess).filter_map(|claim| claim.suggestion);
        let is_tie = |lemma: Term| !self.goals.contains(&lemma) && self.mixes_traces(lemma);
        !self.twins.is_empty() && guesses.any(is_tie) == (self.restarts % 2 == 1)
    }
}

impl Implicant<'_> {
    /// Names the elements that its literals compare, so that each side of a comparison can be said by itself.
    pub(super) fn name_compared(&mut self) -> Result<(), Stop> {
        let terms = &self.problem.terms;
        let is_equation = |it: &Term| matches!(terms.node(*it), Node::Equal(..));
        let equations = terms.subterms(self.found.literals.iter().copied()).into_iter().filter(is_equation);
        let is_named = |it: &Term| terms.free(*it).iter().all(|&binder| self.problem.atoms.element(binder).is_some());
        let sides = equations.flat_map(|it| terms.node(it).operands()).filter(|&it| !terms.domain(it).sorts.is_empty());
        for side in sides.filter(is_named).collect_vec() {
            let value = self.evaluate(side)?;
            self.found.named.extend(matches!(value, Value::Element(..)).then_some(value));
        }
        Ok(())
    }
}
