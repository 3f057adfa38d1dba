//! Regular languages as expressions, so that the rules of a game can be stated without computing them.

use std::sync::Arc;

use hyperreg_automata::mso::Mso;
use hyperreg_automata::{Bdds, Nfa, StoredNfa, Var};
use hyperreg_model::error::Outcome;
use hyperreg_model::logic::Formula;

use super::tracks::var;

/// The variables that mark indices come after those of every track.
const FIRST_MARK: Var = 1 << 28;

#[derive(Clone, Debug)]
pub enum Language {
    /// In its atoms, the trace is a moment and the bit is a slot.
    Formula(Formula),
    /// An automaton, and the variable that stands for each of its own.
    Automaton(Arc<StoredNfa>, Vec<Var>),
    All(Vec<Language>),
    Any(Vec<Language>),
    Not(Box<Language>),
    /// Some values of these variables give a word of the language.
    Hide(Vec<Var>, Box<Language>),
}

impl From<Formula> for Language {
    fn from(formula: Formula) -> Language {
        Language::Formula(formula)
    }
}

impl std::ops::Not for Language {
    type Output = Language;

    fn not(self) -> Language {
        Language::Not(Box::new(self))
    }
}

impl Language {
    pub fn constant(value: bool) -> Language {
        Formula::Constant(value).into()
    }

    /// An automaton or transducer of a system, which reads these slots at these two moments.
    pub fn of_system(nfa: &Arc<StoredNfa>, slots: &[usize], from: usize, to: usize) -> Language {
        Language::Automaton(nfa.clone(), slots.iter().flat_map(|&slot| [var(slot, from), var(slot, to)]).collect())
    }

    /// An automaton over the first slots of the game, with `NOW` moved to this moment.
    pub(crate) fn of_game(nfa: &Arc<StoredNfa>, slots: usize, moment: usize) -> Language {
        Language::Automaton(nfa.clone(), (0..var(slots, 0)).map(|own| own + moment as Var).collect())
    }

    pub fn and(self, other: impl Into<Language>) -> Language {
        Language::All(vec![self, other.into()])
    }

    pub fn or(self, other: impl Into<Language>) -> Language {
        Language::Any(vec![self, other.into()])
    }

    pub fn hide(self, slots: &[usize], moment: usize) -> Language {
        Language::Hide(slots.iter().map(|&slot| var(slot, moment)).collect(), Box::new(self))
    }

    pub fn automaton(&self, g: &Bdds) -> Outcome<Nfa> {
        Ok(match self {
            Language::Formula(formula) => {
                let bit = |moment: usize, slot: usize| g.var(var(slot, moment));
                Mso { g, bit: &bit, mark: &|index| FIRST_MARK + index.id as Var }.automaton(formula)?
            }
            Language::Automaton(nfa, vars) => nfa.load(g, |own| vars[own as usize]),
            Language::All(parts) => {
                let mut product = Nfa::universal();
                for part in parts {
                    let part = part.automaton(g)?;
                    if product == Nfa::universal() {
                        product = part;
                    } else if part != Nfa::universal() {
                        product = product.intersect(g, &part)?.reduce(g)?;
                    }
                }
                product
            }
            Language::Any(parts) => {
                let parts = parts.iter().map(|part| part.automaton(g)).collect::<Outcome<Vec<_>>>()?;
                parts.iter().fold(Nfa::empty(), |union, part| union.union(part)).reduce(g)?
            }
            Language::Not(inner) => inner.automaton(g)?.complement(g)?,
            Language::Hide(vars, inner) => inner.automaton(g)?.project(g, g.vars(vars.iter().copied())).reduce(g)?,
        })
    }
}
