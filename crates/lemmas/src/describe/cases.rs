//! The cases of a proof in words: what would go wrong in each, and why its argument rules that out.

use super::Writer;
use crate::model::logic::{Binary, Formula, Quantifier};
use crate::model::rules::{RuleSystem, Term};
use crate::proof::quantified::{Argument, Case, CaseKind, Cases, Deduction};

/// A formula that is longer than this hides more than it tells.
const LONGEST: usize = 240;

impl Writer<'_> {
    /// `None` if it reads a hidden variable or looks back.
    fn formula(&mut self, formula: &Formula<Term>) -> Option<String> {
        if let Some(term) = self.system.terms.of_formula(formula) {
            return self.can_be_hinted(term).then(|| self.show(term));
        }
        let operand = |operand: &Formula<Term>| {
            let is_unary = matches!(operand, Formula::Next(_) | Formula::Always(_) | Formula::Eventually(_));
            self.formula(operand).map(|text| if is_unary { text } else { format!("({text})") })
        };
        let operands = formula.operands().into_iter().map(operand).collect::<Option<Vec<_>>>()?;
        let (prefix, infix) = match formula {
            Formula::And(_) => ("", " & "),
            Formula::Or(_) => ("", " | "),
            Formula::Next(_) => ("X ", ""),
            Formula::Always(_) => ("G ", ""),
            Formula::Eventually(_) => ("F ", ""),
            Formula::Binary(Binary::Until, ..) => ("", " U "),
            Formula::Binary(Binary::WeakUntil, ..) => ("", " W "),
            Formula::Binary(Binary::Release, ..) => ("", " R "),
            Formula::Quantified(quantifier, index, _) => {
                let word = if *quantifier == Quantifier::Forall { "forall" } else { "exists" };
                return Some(format!("{word} {}. {}", self.system.terms.binder_name((*index).into()), operands[0]));
            }
            _ => return None,
        };
        Some(format!("{prefix}{}", operands.join(infix)))
    }

    /// A clause that says what the case supposes.
    pub(super) fn failure(&mut self, system: &RuleSystem, cases: &Cases, at: usize) -> String {
        let (failure, formulas) = cases.supposition(at);
        let formula = Some(Formula::all(formulas.iter().cloned())).filter(|it| *it != Formula::Constant(true));
        let text = formula.and_then(|formula| self.formula(&formula)).filter(|text| text.len() <= LONGEST);
        let given = text.as_ref().map(|text| format!(" while `{text}`")).unwrap_or_default();
        match (failure, text) {
            (CaseKind::Violation, Some(text)) => format!("`{text}` is true"),
            (CaseKind::Violation, None) if cases.len() == 1 => "the property is false".to_owned(),
            (CaseKind::Violation, None) => "a part of the formula is false".to_owned(),
            (CaseKind::NoAnswer, _) => format!("the strategy cannot start or follow a step{given}"),
            (CaseKind::Unfair { trace, group }, _) => {
                format!("{} is unfair to `{}`{given}", self.traces[trace], system.fairness[group].name)
            }
        }
    }
}

/// Whether the argument is that the case has no initial state, which alone makes `false` an invariant.
pub(super) fn is_void(argument: &Argument) -> bool {
    argument.lemmas.iter().any(|lemma| lemma.body == Term::FALSE)
}

/// Why the argument suffices.
pub(super) fn reason(case: &Case, argument: &Argument, failure: CaseKind) -> String {
    if is_void(argument) {
        return "No initial state fits this case.".to_owned();
    }
    let mut sentences = vec![match (argument.lemmas.is_empty(), case.is_whole) {
        (true, _) => "This needs no lemma.",
        (false, true) => "The lemmas hold at the start, and every rule keeps them.",
        (false, false) => "The invariants hold at the start of any run that fails so, and every step keeps them.",
    }];
    match (&argument.limit, failure) {
        (None, _) if argument.lemmas.is_empty() => sentences.push("No state at all shows the failure."),
        (None, CaseKind::NoAnswer) => sentences.push("They imply that the strategy always has an answer."),
        (None, _) if case.is_whole => sentences.push("Together they imply the property."),
        (None, _) => sentences.push("They exclude the state in which the failure would show."),
        (Some(deductions), _) => {
            let settles = |deduction: &Deduction| matches!(deduction, Deduction::Settles { .. });
            if deductions.iter().any(settles) {
                sentences.push("A rank cannot fall for ever and does not rise, so in the end no step changes one.");
            }
            if !deductions.iter().all(settles) {
                sentences.push("No run that counts stays where it neglects a fair rule or what it awaits.");
            }
            sentences.push("That leaves no step with which the run could go on for ever.");
        }
    }
    sentences.join(" ")
}
