//! Formulas in ParaHyper's grammar, which is a small part of ours.
//!
//! It has no comments, no constants, no `U` or `R`, and no order of processes but `succ`. A variable is one
//! letter.

use hyperreg_budget::Budget;
use hyperreg_export::syntax::{Syntax, Writer, prefix, quantifier};
use hyperreg_model::error::Outcome;
use hyperreg_model::logic::{Atom, Binary, Formula, Hyper, Index};

/// The letters of variables by their depth. None is also a temporal operator.
const PROCESS_LETTERS: &str = "ijklmnopqrsuvwxyzabcdefgh";
const SET_LETTERS: &str = "IJKLMNOPQSTYZABCDEH";

/// Past the last letter, a name is one that only hyperreg reads.
fn letter(depth: usize, is_set: bool) -> String {
    let letters = if is_set { SET_LETTERS } else { PROCESS_LETTERS };
    letters.get(depth..=depth).map_or_else(|| format!("{}{depth}", &letters[..1]), String::from)
}

struct Speller<'a> {
    propositions: &'a [String],
    bound: Vec<Index>,
    budget: &'a Budget,
}

impl Speller<'_> {
    fn name(&self, index: &Index) -> String {
        letter(self.bound.iter().rposition(|bound| bound == index).unwrap_or_default(), index.is_set)
    }

    fn atom(&self, atom: &Atom) -> String {
        let (name, free) = (|index| self.name(index), self.bound.len());
        let (k, l, set) = (letter(free, false), letter(free + 1, false), letter(free, true));
        match atom {
            Atom::Bit { trace, bit, at } => format!("{}_t{}[{}]", self.propositions[*bit], trace + 1, name(at)),
            Atom::Equal(i, j) if i.is_set => format!("(({0} subseteq {1}) & ({1} subseteq {0}))", name(i), name(j)),
            Atom::Equal(i, j) => format!("(forall {set}. (({} in {set}) -> ({} in {set})))", name(i), name(j)),
            // Some set that is closed to the right has the second process, and not the first.
            Atom::Less(i, j) => {
                let closed =
                    format!("(forall {k}. (forall {l}. ((({k} in {set}) & ({l} = succ({k}))) -> ({l} in {set}))))");
                format!("(exists {set}. (({} in {set}) & !({} in {set}) & {closed}))", name(j), name(i))
            }
            Atom::Successor(i, j) => format!("({} = succ({}))", name(i), name(j)),
            Atom::First(i) => format!("!(exists {k}. ({} = succ({k})))", name(i)),
            Atom::Last(i) => format!("!(exists {k}. ({k} = succ({})))", name(i)),
            Atom::Within(i, j) => format!("({} {} {})", name(i), if i.is_set { "subseteq" } else { "in" }, name(j)),
        }
    }
}

impl Writer for Speller<'_> {
    const SYNTAX: Syntax = Syntax {
        constants: ["(exists I. !(I subseteq I))", "(forall I. (I subseteq I))"],
        not: "!",
        junctions: ["|", "&"],
        iff: "<->",
        prefix: false,
    };
    const TEMPORAL: [&'static str; 4] = ["G", "F", "X", ""];

    fn budget(&self) -> &Budget {
        self.budget
    }

    fn special(&mut self, formula: &Formula) -> Outcome<Option<String>> {
        Ok(Some(match formula {
            Formula::Atom(atom) => self.atom(atom),
            Formula::Binary(op, left, right) => {
                let (left, right) = (self.text(left)?, self.text(right)?);
                self.budget.spend((left.len() + right.len()) as u64)?;
                match op {
                    Binary::WeakUntil => format!("({left} W {right})"),
                    Binary::Until => format!("(({left} W {right}) & (F {right}))"),
                    Binary::Release => format!("({right} W ({left} & {right}))"),
                }
            }
            // A leading quantifier that binds nothing could be read as that of a trace.
            Formula::Quantified(_, index, body) if !body.free_indices().contains(index) => self.text(body)?,
            Formula::Quantified(kind, index, body) => {
                self.bound.push(*index);
                let text = format!("({} {}. {})", quantifier(*kind), self.name(index), self.text(body)?);
                self.bound.pop();
                text
            }
            _ => return Ok(None),
        }))
    }
}

pub(super) fn formula(formula: &Hyper, propositions: &[String], budget: &Budget) -> Outcome<String> {
    let body = Speller { propositions, bound: Vec::new(), budget }.text(&formula.body)?;
    Ok(prefix(formula, |trace| format!("t{}", trace + 1)) + &body)
}
