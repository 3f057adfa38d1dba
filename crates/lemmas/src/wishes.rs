//! What a formula asks of its existential traces.

use hyperreg_check::quantified::{Product, step_term};
use hyperreg_model::logic::{Binary, Formula};
use hyperreg_model::rules::{Binder, Node, Sort, Term, Terms};

use crate::tuning;

/// What the body plainly asks of the witness.
#[derive(Clone, Default)]
pub(super) struct Wishes {
    pub at_start: Vec<Term>,
    pub always: Vec<Term>,
    /// Of each step, such as that a rule does not fire. Trace 1 in them is the next state.
    pub steps: Vec<Term>,
    /// Of some state.
    pub once: Vec<Term>,
}

impl Wishes {
    pub fn new(product: &mut Product) -> Wishes {
        let mut wishes = Wishes::default();
        wishes.collect(&mut product.system.terms, &product.body.normal(false), &mut Vec::new());
        wishes
    }

    /// The first few pairs of processes that the formula names: the frozen ones, the ends and their neighbours.
    pub fn pairs(&self, product: &mut Product) -> Vec<[Term; 2]> {
        let (mut named, terms): (Vec<Term>, _) =
            (product.frozen.iter().map(|it| it.1).collect(), &mut product.system.terms);
        for part in terms.subterms(self.at_start.iter().chain(&self.always).copied()) {
            match *terms.node(part) {
                _ if !terms.free(part).is_empty() => {}
                Node::End(..) => named.push(part),
                Node::Neighbour { side, of, .. } => named.push(terms.neighbour(side, true, of)),
                _ => {}
            }
        }
        named.retain(|&name| terms.domain(name).as_sort() == Some(Sort::PROCESS));
        let pairs = (0..named.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
        pairs.take(tuning::MOST_EXCHANGES).map(|pair| pair.map(|at| named[at])).collect()
    }

    /// From the negation of the body: each state that it could start in, await or stay in is to be avoided.
    fn collect(&mut self, terms: &mut Terms, negation: &Formula<Term>, scope: &mut Vec<Binder>) {
        let avoided = |terms: &mut Terms, state: &Formula<Term>| {
            terms.of_formula(&state.normal(false)).map(|it| terms.forall(scope, it))
        };
        match negation {
            _ if !negation.has_temporal() => self.at_start.extend(avoided(terms, negation)),
            Formula::Eventually(state) | Formula::Binary(Binary::Until, _, state) if !state.has_temporal() => {
                self.always.extend(avoided(terms, state))
            }
            Formula::Eventually(step) | Formula::Binary(Binary::Until, _, step) => {
                for part in step_term(terms, &step.normal(false)).map_or(Vec::new(), |it| terms.conjuncts(it)) {
                    let list = if terms.on_trace(part, 0) == part { &mut self.always } else { &mut self.steps };
                    list.push(terms.forall(scope, part));
                }
            }
            Formula::Always(state) if !state.has_temporal() && scope.is_empty() => {
                self.once.extend(avoided(terms, state))
            }
            Formula::And(operands) | Formula::Or(operands) => {
                operands.iter().for_each(|it| self.collect(terms, it, scope))
            }
            Formula::Quantified(_, index, body) => {
                scope.push((*index).into());
                self.collect(terms, body, scope);
                scope.pop();
            }
            _ => {}
        }
    }
}
