//! `same_sequence` and `same_prefix`, and the formulas in which they may stand.

use std::collections::BTreeSet;

use hyperreg_model::error::Error;
use hyperreg_model::logic::{Formula, Hyper, Quantifier};
use hyperreg_model::rules::{Kind, Node, Term, Terms};

use super::scope::Scope;
use crate::syntax::Expr;

pub(super) const COMPARISONS: [&str; 2] = ["same_sequence", "same_prefix"];

/// The traces that a formula reads, and whether it reads a variable that is not the user's.
fn traces(terms: &Terms, formula: &Formula<Term>) -> (Vec<usize>, bool) {
    let (mut atoms, mut traces, mut is_hidden) = (Vec::new(), Vec::new(), false);
    formula.visit_atoms(&mut |&atom| atoms.push(atom));
    for term in terms.subterms(atoms) {
        if let Node::Read { variable, trace, .. } = *terms.node(term) {
            traces.push(trace);
            is_hidden |= terms.variable(variable).kind != Kind::State;
        }
    }
    traces.sort_unstable();
    traces.dedup();
    (traces, is_hidden)
}

/// Whether no pause in any trace can change its truth.
fn ignores_pauses(terms: &Terms, formula: &Formula<Term>) -> bool {
    let (read, is_hidden) = traces(terms, formula);
    match formula {
        _ if is_hidden => false,
        _ if formula.is_temporal() => {
            read.len() <= 1 && !formula.contains(&|part| part.is_past() || matches!(part, Formula::Next(_)))
        }
        _ => formula.operands().into_iter().all(|operand| ignores_pauses(terms, operand)),
    }
}

/// Whether the formula holds of some runs exactly if it holds however they pause. Each comparison needs
/// its own pauses to fail, so no disjunction may join two.
fn survives_pauses(terms: &Terms, formula: &Formula<Term>, comparisons: &[Formula<Term>]) -> bool {
    let survives = |part| survives_pauses(terms, part, comparisons);
    match formula {
        _ if comparisons.contains(formula) || ignores_pauses(terms, formula) => true,
        Formula::Written(_, inner) | Formula::Quantified(Quantifier::Forall, _, inner) => survives(inner),
        Formula::And(parts) => parts.iter().all(survives),
        Formula::Or(parts) => {
            let others: Vec<_> = parts.iter().filter(|part| !ignores_pauses(terms, part)).collect();
            matches!(others[..], [only] if survives(only))
        }
        _ => false,
    }
}

/// The traces that the temporal parts beside the comparisons read.
fn followed(terms: &Terms, formula: &Formula<Term>, comparisons: &[Formula<Term>]) -> BTreeSet<usize> {
    match formula {
        _ if comparisons.contains(formula) => BTreeSet::new(),
        _ if formula.is_temporal() => traces(terms, formula).0.into_iter().collect(),
        _ => formula.operands().into_iter().flat_map(|part| followed(terms, part, comparisons)).collect(),
    }
}

/// The formula or the excuse. Its outermost quantifiers stay outermost, where hints can name them.
fn excused(formula: &Formula<Term>, excuse: &Formula<Term>) -> Formula<Term> {
    match formula.unquoted() {
        Formula::Quantified(Quantifier::Forall, index, body) => excused(body, excuse).forall(*index),
        _ => formula.clone().or(excuse.clone()),
    }
}

impl Scope<'_> {
    pub fn compare_sequences(&mut self, name: &str, expr: &Expr) -> Result<Formula<Term>, Error> {
        let pair = self.trace_arguments(expr, [1, 2], &format!("{name}({{x, y}}, a, b)"))?;
        let (each, items) = self.observed_items(&expr.operands[0])?;
        let leaves: Vec<_> = items.iter().flat_map(|item| self.visible(item)).collect();
        let mut observation = Vec::new();
        for leaf in leaves {
            let binders = [vec![each], leaf.indices()].concat();
            if !self.system.terms.free(leaf.scalar.term).iter().all(|binder| binders.contains(binder)) {
                return Err(self.error(
                    &expr.operands[0],
                    format!("`{name}` cannot observe what depends on a quantifier around it"),
                ));
            }
            observation.push((binders, leaf.scalar.term));
        }
        let formula =
            self.pauses.compare(&mut self.system.terms, observation, [pair[0], pair[1]], name == COMPARISONS[0]);
        self.comparisons.push(formula.clone());
        Ok(formula)
    }

    /// Refuses a formula whose meaning would change with the pauses that its comparisons need. Any other is
    /// made to ask nothing of a trace that pauses for ever.
    pub fn check_pauses(&mut self, formula: &mut Hyper<Term>, expr: &Expr) -> Result<(), Error> {
        let comparisons = std::mem::take(&mut self.comparisons);
        let is_universal = formula.prefix.iter().all(|trace| trace.quantifier == Quantifier::Forall);
        if comparisons.is_empty() {
            return Ok(());
        }
        if is_universal && survives_pauses(&self.system.terms, &formula.body, &comparisons) {
            for trace in followed(&self.system.terms, &formula.body, &comparisons) {
                formula.body = excused(&formula.body, &self.pauses.never_end(&mut self.system.terms, trace));
            }
            return Ok(());
        }
        let cause = "a comparison up to stuttering is the conclusion of a formula over `forall` traces alone, whose \
            other temporal parts each read one trace and count no steps";
        Err(self.error(expr, cause))
    }
}
