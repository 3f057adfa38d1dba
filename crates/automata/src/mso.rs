//! MSO on words to automata.
//!
//! Each index variable is one more bit of the letter. The automaton of a formula is right on the
//! words where the bit of each free process variable is set exactly once, and says nothing
//! elsewhere; a quantifier adds that condition before it projects. Atoms look only at the first mark
//! of a process variable, or else a product would remember which of its tests have succeeded at some
//! mark, in exponentially many states.

use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::logic::{Atom, Formula, Index, Quantifier};

use crate::{Bdd, Bdds, Nfa, Var};

pub struct Mso<'a> {
    pub g: &'a Bdds,
    /// The guard for a bit of a trace.
    pub bit: &'a dyn Fn(usize, usize) -> Bdd,
    /// The variable that marks an index.
    pub mark: &'a dyn Fn(Index) -> Var,
}

/// The words with exactly one marked letter.
pub fn once(mark: Bdd) -> Nfa {
    let edges = vec![vec![(!mark, 0), (mark, 1)], vec![(!mark, 1)]];
    Nfa { initial: vec![0], accepting: vec![false, true], edges }
}

/// The words with any number of letters of `before`, then these letters in a row, then any of `after`.
fn pattern(before: Bdd, letters: &[Bdd], after: Bdd) -> Nfa {
    let mut nfa = Nfa { initial: vec![0], ..Nfa::empty() };
    for state in 0..=letters.len() {
        nfa.add_state(state == letters.len());
        nfa.edges[state].push(letters.get(state).map_or((after, state), |&letter| (letter, state + 1)));
    }
    nfa.edges[0].push((before, 0));
    nfa.trim()
}

/// A formula that reads one letter at most stays a guard for as long as it can.
enum Meaning {
    Letter(Option<Index>, Bdd),
    Language(Nfa),
}

impl Mso<'_> {
    /// A deterministic automaton for a formula without temporal operators.
    pub fn automaton(&self, formula: &Formula) -> Outcome<Nfa> {
        let meaning = self.meaning(formula)?;
        self.language(meaning)
    }

    fn marked(&self, index: Index) -> Bdd {
        self.g.var((self.mark)(index))
    }

    fn language(&self, meaning: Meaning) -> Outcome<Nfa> {
        Ok(match meaning {
            Meaning::Language(nfa) => nfa,
            Meaning::Letter(Some(at), guard) if !guard.is_constant() => {
                pattern(!self.marked(at), &[self.g.and(self.marked(at), guard)], Bdd::TRUE)
            }
            Meaning::Letter(_, guard) => Nfa::everywhere(guard).restrict(self.g, Bdd::TRUE),
        })
    }

    fn atom(&self, atom: Atom) -> Outcome<Meaning> {
        let g = self.g;
        let neither = |i, j| g.and(!self.marked(i), !self.marked(j));
        let alone = |i, j| g.and(self.marked(i), !self.marked(j));
        let nfa = match atom {
            Atom::Bit { trace, bit, at } => return Ok(Meaning::Letter(Some(at), (self.bit)(trace, bit))),
            Atom::Within(i, set) if !i.is_set => return Ok(Meaning::Letter(Some(i), self.marked(set))),
            Atom::Within(small, large) => Nfa::everywhere(g.implies(self.marked(small), self.marked(large))),
            Atom::Equal(i, j) if !i.is_set => return Ok(Meaning::Letter(Some(i.max(j)), self.marked(i.min(j)))),
            Atom::Equal(i, j) => Nfa::everywhere(g.iff(self.marked(i), self.marked(j))),
            Atom::Less(i, j) => pattern(neither(i, j), &[alone(i, j)], Bdd::TRUE),
            Atom::Successor(i, j) => pattern(neither(i, j), &[alone(j, i), self.marked(i)], Bdd::TRUE),
            Atom::First(i) => pattern(Bdd::FALSE, &[self.marked(i)], Bdd::TRUE),
            Atom::Last(i) => pattern(!self.marked(i), &[self.marked(i)], Bdd::FALSE),
        };
        Ok(Meaning::Language(nfa.minimize(g)?))
    }

    fn negate(&self, meaning: Meaning) -> Outcome<Meaning> {
        Ok(match meaning {
            Meaning::Letter(at, guard) => Meaning::Letter(at, !guard),
            Meaning::Language(nfa) => Meaning::Language(nfa.complement(self.g)?),
        })
    }

    /// The conjunction of the operands, or of their negations.
    fn conjoin(&self, operands: &[Formula], positive: bool) -> Outcome<Meaning> {
        let g = self.g;
        let (mut letters, mut languages): (Vec<(Option<Index>, Bdd)>, Vec<Nfa>) = (Vec::new(), Vec::new());
        for operand in operands {
            let meaning = self.meaning(operand)?;
            match if positive { meaning } else { self.negate(meaning)? } {
                Meaning::Language(nfa) => languages.push(nfa),
                Meaning::Letter(at, guard) => {
                    match letters.iter_mut().find(|(other, _)| at.is_none() || other.is_none() || *other == at) {
                        Some(entry) => *entry = (entry.0.or(at), g.and(entry.1, guard)),
                        None => letters.push((at, guard)),
                    }
                }
            }
        }
        if let ([(at, guard)], []) = (&letters[..], &languages[..]) {
            return Ok(Meaning::Letter(*at, *guard));
        }
        let mut product = Nfa::universal();
        for (at, guard) in letters {
            product = product.intersect(g, &self.language(Meaning::Letter(at, guard))?)?;
        }
        for nfa in languages {
            product = product.intersect(g, &nfa)?.reduce(g)?;
        }
        Ok(Meaning::Language(product))
    }

    fn exists(&self, index: Index, body: Meaning) -> Outcome<Meaning> {
        let g = self.g;
        let nfa = match body {
            Meaning::Letter(at, guard) if at == Some(index) => Nfa::somewhere(g.cofactor(guard, self.marked(index))),
            body => {
                let valid = if index.is_set { Nfa::universal() } else { once(self.marked(index)) };
                self.language(body)?.intersect(g, &valid)?.project(g, g.vars([(self.mark)(index)]))
            }
        };
        Ok(Meaning::Language(nfa.minimize(g)?))
    }

    fn meaning(&self, formula: &Formula) -> Outcome<Meaning> {
        let g = self.g;
        g.check()?;
        match formula {
            Formula::Constant(value) => Ok(Meaning::Letter(None, Bdd::constant(*value))),
            Formula::Atom(atom) => self.atom(*atom),
            Formula::Written(_, operand) => self.meaning(operand),
            Formula::Not(operand) => self.negate(self.meaning(operand)?),
            Formula::And(operands) => self.conjoin(operands, true),
            Formula::Or(operands) => self.negate(self.conjoin(operands, false)?),
            Formula::Iff(left, right) => match (self.meaning(left)?, self.meaning(right)?) {
                (Meaning::Letter(i, left), Meaning::Letter(j, right)) if i == j || i.is_none() || j.is_none() => {
                    Ok(Meaning::Letter(i.or(j), g.iff(left, right)))
                }
                (left, right) => {
                    let (left, right) = (self.language(left)?, self.language(right)?);
                    let neither = left.complement(g)?.difference(g, &right)?;
                    Ok(Meaning::Language(left.intersect(g, &right)?.union(&neither).minimize(g)?))
                }
            },
            Formula::Quantified(Quantifier::Exists, index, body) => self.exists(*index, self.meaning(body)?),
            Formula::Quantified(Quantifier::Forall, index, body) => match body.unquoted() {
                // Each conjunct alone has a smaller automaton to determinize.
                Formula::And(parts) => {
                    self.conjoin(&parts.iter().map(|part| part.clone().forall(*index)).collect::<Vec<_>>(), true)
                }
                _ => self.negate(self.exists(*index, self.negate(self.meaning(body)?)?)?),
            },
            _ => Err(Error::internal("a temporal operator reached the MSO translation").into()),
        }
    }
}
