//! Help for the proof of one property. It is checked, never trusted.

use super::{Binder, Side, Term, Var};
use crate::logic::Formula;

/// The words for the bits with which a proof follows a violation. In a hint, each is a Boolean binder of that name.
pub const MONITOR_WORDS: [&str; 2] = ["awaiting", "keeping"];

/// Its terms read the traces of the formula, and may name the binders of its outermost universal quantifiers.
#[derive(Clone, Debug)]
pub enum Hint {
    /// A condition on all the runs together that stays true.
    Invariant(Term),
    /// What falls while something is awaited, the most significant part first. A part is a number,
    /// a condition, which falls when it becomes false, or a [`super::Node::Count`].
    Rank(Vec<Term>),
    /// A rank for each value of the binders. With a side, there is one binder, and the rank of an element may rise
    /// if one that is nearer to that side falls.
    RankOfEach { binders: Vec<Binder>, rank: Term, from: Option<Side> },
    /// Where the condition holds, one of these fairness groups is enabled, and firing it would lower a rank. The first
    /// binders say for whom. Without a group, it is about what the formula awaits.
    Helpful { groups: Vec<usize>, binders: Vec<Binder>, when: Term },
    /// An existential trace does what an earlier one does, perhaps with two processes exchanged.
    Witness { trace: usize, copies: usize, exchanged: Option<(Binder, Binder)> },
    /// Equations that say how the existential traces start.
    Start(Term),
    /// What the existential traces keep true, beside what the formula asks of them.
    Keep(Term),
    /// An existential trace answers the rule `asked` of the trace that it copies with `rule`, for arguments that
    /// satisfy the condition. The binders stand for the parameters of the one and then of the other.
    Answer { trace: usize, asked: usize, rule: usize, binders: Vec<Binder>, when: Term },
    /// An existential trace takes a step after which the condition holds, if it has one.
    Aim { trace: usize, condition: Term },
    /// Each entry of the variable foretells the value after the next step that satisfies the formula. Both have the
    /// variable's indices free. Other hints may read the variable, which is no part of the state.
    Prophecy { variable: Var, value: Term, when: Formula<Term> },
    /// The variable foretells a value of the binder with which the step that makes `once` true satisfies the formula.
    /// It keeps that value until `once` is false again. Other hints may read it, like a prophecy.
    Pick { variable: Var, binder: Binder, fits: Formula<Term>, once: Term },
    /// The variable says of two elements whether a pointer leads from the one to the other, in one step or more. The
    /// term reads that pointer. Other hints may read the variable, which is no part of the state.
    Closure { variable: Var, pointer: Term },
}

impl Hint {
    /// The same hint where one more trace precedes all others. `shift` does that to a term.
    pub(super) fn shift(&mut self, shift: &mut impl FnMut(Term) -> Term) {
        match self {
            Hint::Invariant(term)
            | Hint::Start(term)
            | Hint::Keep(term)
            | Hint::Closure { pointer: term, .. }
            | Hint::RankOfEach { rank: term, .. }
            | Hint::Helpful { when: term, .. } => *term = shift(*term),
            Hint::Rank(parts) => parts.iter_mut().for_each(|part| *part = shift(*part)),
            Hint::Witness { trace, copies, .. } => (*trace, *copies) = (*trace + 1, *copies + 1),
            Hint::Answer { trace, when, .. } | Hint::Aim { trace, condition: when } => {
                (*trace, *when) = (*trace + 1, shift(*when));
            }
            Hint::Prophecy { value, when, .. } | Hint::Pick { once: value, fits: when, .. } => {
                (*value, *when) = (shift(*value), super::constants::map_atoms(when, shift));
            }
        }
    }
}
