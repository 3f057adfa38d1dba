//! The spellings and the meaning of the past operators.
//!
//! NuSMV's letters are read only where no name can be mistaken for them. Every formula may use the words
//! instead, which are written like calls and give way to a definition of the same name.

use hyperreg_model::logic::Formula;

use super::{Expr, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Past {
    Previously,
    /// Like `Previously`, but true at the first step.
    WeaklyPreviously,
    Historically,
    Once,
    Since,
    Triggered,
}

const SPELLINGS: [(Past, &str, &str); 6] = [
    (Past::Previously, "Y", "previously"),
    (Past::WeaklyPreviously, "Z", "weakly_previously"),
    (Past::Historically, "H", "historically"),
    (Past::Once, "O", "once"),
    (Past::Since, "S", "since"),
    (Past::Triggered, "T", "triggered"),
];

impl Past {
    fn operands(self) -> usize {
        1 + usize::from(matches!(self, Past::Since | Past::Triggered))
    }

    /// The operator of so many operands that NuSMV writes with this letter.
    pub(super) fn of_letter(letter: &str, operands: usize) -> Option<Past> {
        SPELLINGS.iter().find(|(past, own, _)| *own == letter && past.operands() == operands).map(|row| row.0)
    }

    /// `operand` gives the formula of the operand with this number.
    pub(super) fn formula<A, E>(
        self,
        mut operand: impl FnMut(usize) -> Result<Formula<A>, E>,
    ) -> Result<Formula<A>, E> {
        let first = operand(0)?;
        Ok(match self {
            Past::Previously => first.previously(),
            Past::WeaklyPreviously => !(!first).previously(),
            Past::Historically => !(!first).once(),
            Past::Once => first.once(),
            Past::Since => first.since(operand(1)?),
            Past::Triggered => !(!first).since(!operand(1)?),
        })
    }
}

impl Expr {
    /// Turns calls such as `once(p)` into past operators, unless the user has defined that name.
    pub fn with_past_operators(mut self, is_defined: &impl Fn(&str) -> bool) -> Expr {
        if let Kind::Call(name) = &self.kind
            && let Some(&(past, ..)) = SPELLINGS.iter().find(|row| row.2 == name)
            && past.operands() == self.operands.len()
            && !is_defined(name)
        {
            self.kind = Kind::Past(past);
        }
        self.operands = self.operands.into_iter().map(|operand| operand.with_past_operators(is_defined)).collect();
        self
    }
}
