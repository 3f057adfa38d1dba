//! The Hanoi Omega-Automata format, versions 1 and 1.1, without alternation.

mod lexer;
mod parse;

use std::fmt::Write;

use hyperreg_automata::omega::Buchi;
use hyperreg_automata::{Bdd, Bdds, Var};
use hyperreg_model::Domain;
use hyperreg_model::finite::{Model, Term, TermKind, When};
use hyperreg_model::logic::Formula;
use hyperreg_model::source::{Source, Span};
use rustc_hash::FxHashMap;

use super::explicit::among;
use super::syntax::first_tokens;

/// Whether the text starts as an automaton of this format does.
pub(super) fn begins(source: &Source) -> bool {
    first_tokens(source) == ["HOA", ":"]
        || lexer::skip_blanks(source, source.text()).is_ok_and(|rest| rest.starts_with("HOA:"))
}

struct Edge {
    from: usize,
    label: Term,
    to: usize,
    marks: Vec<usize>,
}

/// In terms, proposition `k` is variable `k + 1` and alias `k` is definition `k`. The state is
/// variable 0, and the marks of the edge being taken follow the propositions.
#[derive(Default)]
pub struct Hoa {
    pub propositions: Vec<String>,
    aliases: Vec<Term>,
    start: Vec<usize>,
    sets: usize,
    acceptance: Option<(Formula<Term>, Span)>,
    edges: Vec<Edge>,
    warnings: Vec<String>,
}

impl Hoa {
    fn states(&self) -> usize {
        let mentioned = self.edges.iter().flat_map(|edge| [edge.from, edge.to]).chain(self.start.iter().copied());
        mentioned.max().map_or(1, |last| last + 1)
    }

    fn mark(&self, set: usize) -> Term {
        Term::variable(1 + self.propositions.len() + set)
    }

    /// The model whose traces are the automaton's language.
    pub fn model(&self, source: &Source) -> Model {
        let (mut model, now) = (Model::new(source), Term::variable(0));
        model.declare(&Model::unused_name("state", &self.propositions), Domain::Range(0, self.states() as i128 - 1));
        self.propositions.iter().for_each(|name| _ = model.declare(name, Domain::Bool));
        (0..self.sets).for_each(|set| {
            _ = model.declare(&Model::unused_name(&format!("mark{set}"), &self.propositions), Domain::Bool)
        });
        model.definitions.clone_from(&self.aliases);
        model.require(When::Initially, among(now.clone(), &self.start));
        let steps = self.edges.iter().map(|edge| {
            let marks = (0..self.sets).map(|set| self.mark(set).equals(Term::truth(edge.marks.contains(&set))));
            let ends = [among(now.clone(), &[edge.from]), among(now.clone().wrap(TermKind::Next), &[edge.to])];
            Term::new(TermKind::And, marks.chain(ends).chain([edge.label.clone()]).collect())
        });
        model.require(When::EachStep, Term::new(TermKind::Or, steps.collect()));
        model.is_automaton = true;
        model.assumptions.extend(self.acceptance.iter().map(|(condition, _)| condition.clone()));
        model.warnings.clone_from(&self.warnings);
        model
    }

    /// The automaton, if it has Büchi acceptance on states. `letters` has a guard for each proposition.
    pub fn buchi(&self, source: &Source, g: &Bdds, letters: &[Bdd]) -> Option<Buchi> {
        fn guard(g: &Bdds, term: &Term, letters: &[Bdd]) -> Option<Bdd> {
            let operands: Vec<Bdd> =
                term.operands.iter().map(|operand| guard(g, operand, letters)).collect::<Option<_>>()?;
            match &term.kind {
                TermKind::Constant(value) => Some(Bdd::constant(value.number()? == 1)),
                TermKind::Variable(variable) => letters.get(variable - 1).copied(),
                TermKind::Not => Some(!operands[0]),
                TermKind::And => Some(g.all(operands)),
                TermKind::Or => Some(g.any(operands)),
                _ => None,
            }
        }
        let condition = source.slice(self.acceptance.as_ref()?.1);
        let mut buchi = Buchi::default();
        (0..self.states()).for_each(|_| _ = buchi.0.add_state(condition == "t"));
        buchi.0.initial.clone_from(&self.start);
        for edge in &self.edges {
            buchi.0.edges[edge.from].push((guard(g, &edge.label, letters)?, edge.to));
            buchi.0.accepting[edge.from] |= condition == "Inf(0)" && !edge.marks.is_empty();
        }
        let on_states = self.edges.iter().all(|edge| edge.marks.is_empty() != buchi.0.accepting[edge.from]);
        (matches!(condition, "t" | "f") || condition == "Inf(0)" && on_states).then_some(buchi)
    }
}

/// The text of a Büchi automaton whose guards read these named variables.
pub fn write(g: &Bdds, Buchi(automaton): &Buchi, propositions: &[(Var, String)]) -> String {
    let quoted = |name: &str| format!(" \"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""));
    let names: String = propositions.iter().map(|(_, name)| quoted(name)).collect();
    let numbers: FxHashMap<Var, usize> =
        propositions.iter().enumerate().map(|(number, (var, _))| (*var, number)).collect();
    let mut text = format!("HOA: v1\nStates: {}\n", automaton.len());
    automaton.initial.iter().for_each(|state| _ = writeln!(text, "Start: {state}"));
    let _ = writeln!(text, "AP: {}{names}\nacc-name: Buchi\nAcceptance: 1 Inf(0)\n--BODY--", propositions.len());
    for (state, edges) in automaton.edges.iter().enumerate() {
        let _ = writeln!(text, "State: {state}{}", if automaton.accepting[state] { " {0}" } else { "" });
        for (cube, to) in edges.iter().flat_map(|&(guard, to)| g.cover(guard).into_iter().map(move |cube| (cube, to))) {
            let literal =
                |&(var, value): &(Var, bool)| Some(format!("{}{}", if value { "" } else { "!" }, numbers.get(&var)?));
            let literals: Vec<String> = cube.iter().filter_map(literal).collect();
            let _ = writeln!(text, "[{}] {to}", if literals.is_empty() { "t".to_owned() } else { literals.join("&") });
        }
    }
    text + "--END--\n"
}
