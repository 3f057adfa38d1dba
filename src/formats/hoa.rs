//! The Hanoi Omega-Automata format, version 1, without alternation.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::explicit::{among, propositions, state};
use super::syntax::{Expr, Grammar, Kind, Lexicon, Op, Parser, TokenKind, Unary};
use crate::automata::omega::Buchi;
use crate::automata::{Bdd, Bdds, Var};
use crate::error::Error;
use crate::limits;
use crate::logic::Formula;
use crate::model::Domain;
use crate::model::finite::{Model, Term, TermKind, When};
use crate::source::Source;

struct Edge {
    from: usize,
    label: Term,
    to: usize,
    marks: Vec<usize>,
}

/// In terms, proposition `k` is variable `k + 1` and alias `k` is definition `k`. The state is
/// variable 0, and the marks of the edge being taken follow the propositions.
#[derive(Default)]
pub(crate) struct Hoa {
    pub propositions: Vec<String>,
    aliases: Vec<Term>,
    alias_numbers: FxHashMap<String, usize>,
    start: Vec<usize>,
    sets: usize,
    acceptance: Option<Expr>,
    edges: Vec<Edge>,
}

impl Hoa {
    fn label(&self, source: &Source, expr: &Expr) -> Result<Term, Error> {
        let kind = match &expr.kind {
            Kind::Name(name) if name == "t" || name == "f" => return Ok(Term::truth(name == "t")),
            Kind::Name(name) if self.alias_numbers.contains_key(name) => TermKind::Definition(self.alias_numbers[name]),
            Kind::Number(number) if (0..self.propositions.len() as i64).contains(number) => {
                TermKind::Variable(*number as usize + 1)
            }
            Kind::Unary(Unary::Not) => TermKind::Not,
            Kind::Op(Op::And) => TermKind::And,
            Kind::Op(Op::Or) => TermKind::Or,
            _ => {
                return Err(
                    source.error(expr.span, "expected `t`, `f`, an alias or the number of a declared proposition")
                );
            }
        };
        Ok(Term::new(kind, expr.operands.iter().map(|operand| self.label(source, operand)).collect::<Result<_, _>>()?))
    }

    fn optional_label(&self, parser: &mut Parser) -> Result<Option<Term>, Error> {
        if !parser.eat("[") {
            return Ok(None);
        }
        let expr = parser.expression(Grammar::Smv)?;
        parser.expect("]").and_then(|()| self.label(parser.source, &expr)).map(Some)
    }

    fn marks(&self, parser: &mut Parser) -> Result<Vec<usize>, Error> {
        let mut marks = Vec::new();
        if parser.eat("{") {
            while !parser.eat("}") {
                if parser.peek().parse().is_ok_and(|set: usize| set >= self.sets) {
                    return Err(parser.error(format!("there are only {} acceptance sets", self.sets)));
                }
                marks.push(parser.number("an acceptance set")?);
            }
        }
        Ok(marks)
    }

    fn header(&mut self, parser: &mut Parser) -> Result<(), Error> {
        let mut aliases = Vec::new();
        while !parser.eat("--BODY--") {
            let key = parser.name("a header or `--BODY--`")?;
            parser.expect(":")?;
            match key {
                "HOA" => parser.expect("v1")?,
                "Start" => self.start.push(single_state(parser)?),
                "AP" => {
                    let count: usize = parser.number("the number of propositions")?;
                    self.propositions = propositions(parser)?;
                    if count != self.propositions.len() {
                        return Err(parser.source.error_at(key, format!("expected {count} propositions")));
                    }
                }
                "Alias" => aliases.push((parser.name("an alias")?, parser.expression(Grammar::Smv)?)),
                "Acceptance" => {
                    self.sets = parser.number("the number of acceptance sets")?;
                    if self.sets > limits::PROPOSITIONS {
                        return Err(parser
                            .source
                            .error_at(key, format!("past the limit of {} sets", limits::PROPOSITIONS)));
                    }
                    self.acceptance = Some(parser.expression(Grammar::Smv)?);
                }
                // The format lets a reader ignore the headers in lower case, and no others.
                _ if key == "States" || key.starts_with(char::is_lowercase) => {
                    while !matches!(parser.peek(), "--BODY--" | "") && parser.text_ahead(1) != ":" {
                        parser.take();
                    }
                }
                _ => return Err(parser.source.error_at(key, format!("the header `{key}` is not supported"))),
            }
        }
        for (name, expr) in aliases {
            self.aliases.push(self.label(parser.source, &expr)?);
            self.alias_numbers.insert(name.to_owned(), self.aliases.len() - 1);
        }
        if self.acceptance.is_none() { Err(parser.error("the automaton has no `Acceptance:` header")) } else { Ok(()) }
    }

    fn state(&mut self, parser: &mut Parser) -> Result<(), Error> {
        let start = parser.span();
        parser.expect("State")?;
        parser.expect(":")?;
        let (state_label, from) = (self.optional_label(parser)?, state(parser)?);
        parser.quoted();
        let (state_marks, mut unlabelled) = (self.marks(parser)?, 0usize);
        while parser.peek() == "[" || parser.at(TokenKind::Number) {
            let label = self.optional_label(parser)?.or(state_label.clone()).unwrap_or_else(|| {
                let set = |bit: usize| bit < 64 && unlabelled >> bit & 1 == 1;
                let bits =
                    (0..self.propositions.len()).map(|bit| Term::variable(bit + 1).equals(Term::truth(set(bit))));
                let letter = Term::new(TermKind::And, bits.collect());
                unlabelled += 1;
                letter
            });
            let (to, marks) = (single_state(parser)?, [self.marks(parser)?, state_marks.clone()].concat());
            self.edges.push(Edge { from, label, to, marks });
        }
        if unlabelled != 0 && Some(unlabelled) != 1usize.checked_shl(self.propositions.len() as u32) {
            return Err(parser.source.error(start, "a state with implicit labels needs one edge for each letter"));
        }
        Ok(())
    }

    pub fn parse(source: &Source) -> Result<Hoa, Error> {
        let (mut parser, mut hoa) = (Parser::new(source, Lexicon::HOA)?, Hoa::default());
        hoa.header(&mut parser)?;
        while !parser.eat("--END--") {
            hoa.state(&mut parser)?;
        }
        parser.expect_end().map(|()| hoa)
    }

    fn states(&self) -> usize {
        let mentioned = self.edges.iter().flat_map(|edge| [edge.from, edge.to]).chain(self.start.iter().copied());
        mentioned.max().map_or(1, |last| last + 1)
    }

    fn mark(&self, set: usize) -> Term {
        Term::variable(1 + self.propositions.len() + set)
    }

    fn condition(&self, source: &Source, expr: &Expr) -> Result<Formula<Term>, Error> {
        let negated = expr.operands.first().filter(|operand| matches!(operand.kind, Kind::Unary(Unary::Not)));
        let set = negated.unwrap_or(expr).operands.first().map(|operand| &operand.kind);
        match (&expr.kind, set) {
            (Kind::Name(name), _) if name == "t" || name == "f" => Ok(Formula::Constant(name == "t")),
            (Kind::Call(name), Some(&Kind::Number(set)))
                if (name == "Inf" || name == "Fin") && (0..self.sets as i64).contains(&set) =>
            {
                let marked = Formula::Atom(self.mark(set as usize)).signed(negated.is_none());
                Ok(marked.eventually().always().signed(name == "Inf"))
            }
            _ => Err(source.error(expr.span, "expected `t`, `f`, or `Inf` or `Fin` of a declared set")),
        }
    }

    /// The model whose traces are the automaton's language.
    pub fn model(&self, source: &Source) -> Result<Model, Error> {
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
        if let Some(acceptance) = &self.acceptance {
            model.assumptions.push(acceptance.formula(source, &mut |leaf| self.condition(source, leaf))?);
        }
        Ok(model)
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
        let condition = source.slice(self.acceptance.as_ref()?.span);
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

fn single_state(parser: &mut Parser) -> Result<usize, Error> {
    let number = state(parser)?;
    if parser.peek() == "&" { Err(parser.error("alternating automata are not supported")) } else { Ok(number) }
}

/// The text of a Büchi automaton whose guards read these named variables.
pub(crate) fn write(g: &Bdds, Buchi(automaton): &Buchi, propositions: &[(Var, String)]) -> String {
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
