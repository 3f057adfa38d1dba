//! Languages as formulas of WS1S in MONA's syntax.
//!
//! A word has the positions below `n`, and each variable of a guard is the set of positions at which
//! it is true. No formula reads a set from `n` on. Automata are copied edge by edge, and nothing is
//! determinized, projected or complemented here.

use std::fmt::Write;
use std::sync::Arc;

use hyperreg_automata::{Bdd, Bdds, StoredNfa, Var, bits_for};
use hyperreg_check::regular::language::Language;
use hyperreg_check::regular::tracks::var;
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::logic::{Atom, Formula, Index, Quantifier};
use rustc_hash::FxHashMap;

/// A longer guard becomes a predicate, so that the text grows with the diagram and not with its paths.
const INLINE: usize = 200;

/// The set for a track at one of its four moments.
pub(super) fn set(var: Var) -> String {
    format!("{}{}", ['A', 'B', 'C', 'D'][var as usize % 4], var / 4)
}

fn list(names: impl IntoIterator<Item = String>) -> String {
    names.into_iter().collect::<Vec<_>>().join(", ")
}

/// The parts in a balanced tree, since MONA recurses along a chain.
fn junction(all: bool, parts: &[String]) -> String {
    match parts {
        [] => all.to_string(),
        [only] => only.clone(),
        _ => {
            let (left, right) = parts.split_at(parts.len() / 2);
            format!("({} {} {})", junction(all, left), if all { '&' } else { '|' }, junction(all, right))
        }
    }
}

fn index(index: Index) -> String {
    format!("{}{}", if index.is_set { 'I' } else { 'i' }, index.id)
}

fn atom(atom: Atom) -> String {
    let everywhere = |i, op, j| format!("(all1 p: p < n => (p in {} {op} p in {}))", index(i), index(j));
    match atom {
        Atom::Bit { trace, bit, at } => format!("{} in {}", index(at), set(var(bit, trace))),
        Atom::Equal(i, j) if i.is_set => everywhere(i, "<=>", j),
        Atom::Within(i, j) if i.is_set => everywhere(i, "=>", j),
        Atom::Equal(i, j) => format!("{} = {}", index(i), index(j)),
        Atom::Within(i, j) => format!("{} in {}", index(i), index(j)),
        Atom::Less(i, j) => format!("{} < {}", index(i), index(j)),
        Atom::Successor(i, j) => format!("{} = {} + 1", index(i), index(j)),
        Atom::First(i) => format!("{} = 0", index(i)),
        Atom::Last(i) => format!("n = {} + 1", index(i)),
    }
}

fn formula(own: &Formula) -> Outcome<String> {
    let parts = own.operands().into_iter().map(formula).collect::<Outcome<Vec<_>>>()?;
    Ok(match *own {
        Formula::Constant(value) => value.to_string(),
        Formula::Atom(own) => atom(own),
        Formula::Not(_) => format!("~({})", parts[0]),
        Formula::And(_) | Formula::Written(..) => junction(true, &parts),
        Formula::Or(_) => junction(false, &parts),
        Formula::Iff(..) => format!("({} <=> {})", parts[0], parts[1]),
        Formula::Quantified(quantifier, bound, _) => {
            let (word, op) = if quantifier == Quantifier::Forall { ("all", "=>") } else { ("ex", "&") };
            match (index(bound), bound.is_set) {
                (name, true) => format!("({word}2 {name}: {})", parts[0]),
                (name, false) => format!("({word}1 {name}: {name} < n {op} {})", parts[0]),
            }
        }
        _ => return Err(Error::internal("a temporal operator is left in the rules of the game").into()),
    })
}

pub(super) struct Printer<'a> {
    g: &'a Bdds,
    /// The predicates that the printed formulas call.
    pub predicates: String,
    /// Each automaton that has a predicate, and the variables that it reads.
    automata: Vec<(Arc<StoredNfa>, Vec<Var>)>,
}

impl<'a> Printer<'a> {
    pub fn new(g: &'a Bdds) -> Printer<'a> {
        Printer { g, predicates: String::new(), automata: Vec::new() }
    }

    /// The letter at `p` satisfies the guard.
    fn guard(&mut self, guard: Bdd, known: &mut FxHashMap<Bdd, String>) -> String {
        let Some((var, low, high)) = self.g.split(guard) else { return (guard == Bdd::TRUE).to_string() };
        if let Some(text) = known.get(&guard) {
            return text.clone();
        }
        let mut cases = Vec::new();
        for (test, rest) in [("in", high), ("notin", low)].into_iter().filter(|case| !case.1.is_false()) {
            let rest = if rest == Bdd::TRUE { String::new() } else { format!(" & {}", self.guard(rest, known)) };
            cases.push(format!("(p {test} V{var}{rest})"));
        }
        let mut text = junction(false, &cases);
        if text.len() > INLINE {
            let name = format!("guard{}_{}", self.automata.len(), known.len());
            let sets = list(self.g.support(guard).into_iter().map(|var| format!("V{var}")));
            let _ = writeln!(self.predicates, "pred {name}(var1 p, var2 {sets}) = {text};");
            text = format!("{name}(p, {sets})");
        }
        known.insert(guard, text.clone());
        text
    }

    /// A predicate that says that the automaton has a run. The sets `Q` hold the bits of its states.
    fn define(&mut self, stored: &Arc<StoredNfa>) -> Outcome<usize> {
        if let Some(number) = self.automata.iter().position(|known| Arc::ptr_eq(&known.0, stored)) {
            return Ok(number);
        }
        let (nfa, mut known, mut moves) = (stored.load(self.g, |var| var), FxHashMap::default(), Vec::new());
        let bits = bits_for(nfa.len()).max(1);
        let is = |state: usize, at: &str| {
            let bit = |bit| format!("{at} {} Q{bit}", if state >> bit & 1 == 1 { "in" } else { "notin" });
            junction(true, &(0..bits).map(bit).collect::<Vec<_>>())
        };
        for (from, edges) in nfa.edges.iter().enumerate() {
            self.g.check()?;
            let edge = |&(guard, to): &(Bdd, usize)| format!("({} & {})", self.guard(guard, &mut known), is(to, "q"));
            let edges: Vec<String> = edges.iter().map(edge).collect();
            moves.push(format!("\n    ({} & {})", is(from, "p"), junction(false, &edges)));
        }
        let among =
            |states: Vec<usize>, at| junction(false, &states.iter().map(|&own| is(own, at)).collect::<Vec<_>>());
        let (first, last) =
            (among(nfa.initial.clone(), "0"), among((0..nfa.len()).filter(|&own| nfa.accepting[own]).collect(), "n"));
        let mut reads: Vec<Var> = stored.reads().collect();
        reads.sort_unstable();
        reads.dedup();
        let (number, run) = (self.automata.len(), list((0..bits).map(|bit| format!("Q{bit}"))));
        let _ = writeln!(
            self.predicates,
            "pred automaton{number}({}) = ex2 {run}: {first} & {last} & (all1 p, q: (q = p + 1 & p < n) => {});",
            list(reads.iter().map(|var| format!("var2 V{var}"))),
            junction(false, &moves)
        );
        self.automata.push((stored.clone(), reads));
        Ok(number)
    }

    pub fn language(&mut self, language: &Language) -> Outcome<String> {
        self.g.check()?;
        Ok(match language {
            Language::Formula(own) => formula(own)?,
            Language::Automaton(nfa, vars) => {
                let number = self.define(nfa)?;
                format!(
                    "automaton{number}({})",
                    list(self.automata[number].1.iter().map(|&own| set(vars[own as usize])))
                )
            }
            Language::All(parts) | Language::Any(parts) => {
                let parts = parts.iter().map(|part| self.language(part)).collect::<Outcome<Vec<_>>>()?;
                junction(matches!(language, Language::All(_)), &parts)
            }
            Language::Not(inner) => format!("~({})", self.language(inner)?),
            Language::Hide(vars, inner) if vars.is_empty() => self.language(inner)?,
            Language::Hide(vars, inner) => {
                let mut vars = vars.clone();
                vars.sort_unstable();
                format!("(ex2 {}: {})", list(vars.into_iter().map(set)), self.language(inner)?)
            }
        })
    }
}
