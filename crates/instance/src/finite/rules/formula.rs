//! A formula over terms at one size, with its quantifiers over processes, data and sets expanded.
//!
//! If a system treats all elements of a sort alike, then `forall i. φ(i)` holds on all its runs as soon
//! as `φ(0)` does: a run that violates `φ(3)` has a mirror image that violates `φ(0)`. So a quantifier
//! that could stand among the outermost trace quantifiers needs only the elements that are named
//! already, and one more.

use hyperreg_automata::Bdds;
use hyperreg_automata::ltl::{Ltl, LtlId};
use hyperreg_budget::Stop;
use hyperreg_circuit::Compiler;
use hyperreg_model::logic::{Formula, Quantifier};
use hyperreg_model::rules::{Binder, Instance, Term, Terms, Value};

use super::coding::Diagrams;

/// For each sort, the first of the elements that are still interchangeable.
#[derive(Clone)]
pub(super) struct Symmetry(Vec<u32>);

impl Symmetry {
    pub fn new(symmetric_sorts: &[bool]) -> Symmetry {
        Symmetry(symmetric_sorts.iter().map(|&is_symmetric| if is_symmetric { 0 } else { u32::MAX }).collect())
    }

    /// The values of a binder up to symmetry, each with the symmetry that is left once it is named.
    pub fn values<'a>(
        &'a self,
        terms: &'a Terms,
        instance: &'a Instance,
        binder: Binder,
    ) -> impl Iterator<Item = (Value, Symmetry)> + 'a {
        instance.values(terms, binder).filter_map(move |value| {
            let mut left = self.clone();
            match value {
                _ if terms.is_set(binder) => left.0.fill(u32::MAX),
                Value::Element(sort, at) if at > self.0[sort.0 as usize] => return None,
                Value::Element(sort, at) => left.0[sort.0 as usize] = self.0[sort.0 as usize].max(at + 1),
                _ => {}
            }
            Some((value, left))
        })
    }
}

/// A quantifier of this kind could be pulled from here to the front of the whole formula.
pub(super) type Outermost<'a> = Option<(Quantifier, &'a Symmetry)>;

pub(super) struct Expansion<'a> {
    pub g: &'a Bdds,
    /// A copy of the system's terms, which grows.
    pub terms: &'a mut Terms,
    pub instance: &'a Instance,
    pub ltl: &'a mut Ltl,
}

/// The operands out of which a quantifier could be pulled, each with the kind that it has there.
fn transparent(formula: &Formula<Term>, kind: Quantifier) -> Vec<(&Formula<Term>, Quantifier)> {
    let is_universal = kind == Quantifier::Forall;
    match formula {
        Formula::Not(operand) => vec![(operand, kind.dual())],
        Formula::Written(_, operand) | Formula::Next(operand) => vec![(operand, kind)],
        Formula::Always(operand) if is_universal => vec![(operand, kind)],
        Formula::Eventually(operand) if !is_universal => vec![(operand, kind)],
        // `forall` distributes over a conjunction. Out of a disjunction only one operand can be taken,
        // since the elements that it names are no longer interchangeable in the others.
        Formula::And(operands) | Formula::Or(operands) => {
            let distributes = matches!(formula, Formula::And(_)) == is_universal;
            let chosen = operands.iter().rposition(Formula::has_temporal).unwrap_or(0);
            let taken = operands.iter().enumerate().filter(|(at, _)| distributes || *at == chosen);
            taken.map(|(_, operand)| (operand, kind)).collect()
        }
        _ => Vec::new(),
    }
}

impl Expansion<'_> {
    /// The binders that are free in the formula have their values in the compiler.
    pub fn expand(
        &mut self,
        compiler: &mut Compiler<Diagrams>,
        formula: &Formula<Term>,
        outermost: Outermost,
    ) -> Result<LtlId, Stop> {
        let g = self.g;
        g.check()?;
        let (quantifier, binder, body) = match formula {
            Formula::Atom(term) => return Ok(self.ltl.guard(compiler.bit(self.terms, *term)?)),
            Formula::Quantified(quantifier, index, body) => (*quantifier, Binder::from(*index), body),
            _ => {
                let open = outermost.map_or(Vec::new(), |(kind, _)| transparent(formula, kind));
                let (mut open, mut operands) = (open.into_iter().peekable(), Vec::new());
                for operand in formula.operands() {
                    let kind = open.next_if(|(it, _)| std::ptr::eq(*it, operand)).map(|(_, kind)| kind);
                    operands.push(self.expand(compiler, operand, kind.zip(outermost.map(|it| it.1)))?);
                }
                return Ok(self.ltl.apply(g, formula, operands));
            }
        };
        let symmetry = outermost.filter(|(kind, _)| *kind == quantifier).map(|(_, symmetry)| symmetry);
        if symmetry.is_none()
            && let Some(term) = self.terms.of_formula(formula)
        {
            return Ok(self.ltl.guard(compiler.bit(self.terms, term)?));
        }
        if self.terms.is_set(binder) {
            g.budget().reserve(128 << self.instance.sizes[0].min(50))?;
        }
        let values: Vec<(Value, Option<Symmetry>)> = match symmetry {
            Some(symmetry) => symmetry.values(self.terms, self.instance, binder).map(|it| (it.0, Some(it.1))).collect(),
            None => self.instance.values(self.terms, binder).map(|value| (value, None)).collect(),
        };
        let mut cases = Vec::new();
        for (value, left) in values {
            let outermost = left.as_ref().map(|left| (quantifier, left));
            cases.push(compiler.with(&[binder], &[value], |compiler| self.expand(compiler, body, outermost))?);
        }
        Ok(self.ltl.junction(g, quantifier == Quantifier::Forall, cases))
    }
}
