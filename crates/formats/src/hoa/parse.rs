//! The header and the body of an automaton.

use hyperreg_model::error::Error;
use hyperreg_model::finite::{Term, TermKind};
use hyperreg_model::limits;
use hyperreg_model::logic::Formula;
use hyperreg_model::source::{Source, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Edge, Hoa, lexer};
use crate::explicit::{propositions, state};
use crate::syntax::{Parser, TokenKind};

/// Operands with `&` and `|` between them. `join` is told whether it builds a conjunction.
fn junctions<T>(
    parser: &mut Parser,
    operand: &impl Fn(&mut Parser) -> Result<T, Error>,
    join: fn(bool, Vec<T>) -> T,
) -> Result<T, Error> {
    let joined = |all, mut operands: Vec<T>| if operands.len() == 1 { operands.remove(0) } else { join(all, operands) };
    let (mut alternatives, mut conjuncts) = (Vec::new(), Vec::new());
    loop {
        conjuncts.push(parser.nested(operand)?);
        if !parser.eat("&") && !parser.eat("&&") {
            alternatives.push(joined(true, std::mem::take(&mut conjuncts)));
            if !parser.eat("|") && !parser.eat("||") {
                return Ok(joined(false, alternatives));
            }
        }
    }
}

#[derive(Default)]
struct Reader<'a> {
    hoa: Hoa,
    aliases: FxHashMap<&'a str, usize>,
    /// The number after `States:`.
    states: Option<usize>,
    /// The states that have a `State:` line, and the first use of each state.
    defined: FxHashSet<usize>,
    used: FxHashMap<usize, Span>,
}

impl<'a> Reader<'a> {
    fn label(&self, parser: &mut Parser) -> Result<Term, Error> {
        let join = |all, operands| Term::new(if all { TermKind::And } else { TermKind::Or }, operands);
        junctions(parser, &|parser| self.literal(parser), join)
    }

    fn literal(&self, parser: &mut Parser) -> Result<Term, Error> {
        let span = parser.span();
        let term = match parser.take() {
            "!" | "~" => parser.nested(|parser| self.literal(parser))?.wrap(TermKind::Not),
            "(" => self.label(parser).and_then(|inner| parser.expect(")").map(|()| inner))?,
            truth @ ("t" | "f") => Term::truth(truth == "t"),
            alias if let Some(&number) = self.aliases.get(alias) => Term::new(TermKind::Definition(number), Vec::new()),
            digits => match digits.parse::<usize>() {
                Ok(number) if number < self.hoa.propositions.len() => Term::variable(number + 1),
                _ => {
                    let cause = "expected `t`, `f`, an alias or the number of a declared proposition";
                    return Err(parser.source.error(span, cause));
                }
            },
        };
        Ok(term.at(span))
    }

    fn optional_label(&self, parser: &mut Parser) -> Result<Option<Term>, Error> {
        if !parser.eat("[") {
            return Ok(None);
        }
        self.label(parser).and_then(|label| parser.expect("]").map(|()| Some(label)))
    }

    fn set(&self, parser: &mut Parser) -> Result<usize, Error> {
        if parser.peek().parse().is_ok_and(|set: usize| set >= self.hoa.sets) {
            return Err(parser.error(format!("there are only {} acceptance sets", self.hoa.sets)));
        }
        parser.number("an acceptance set")
    }

    fn condition(&self, parser: &mut Parser) -> Result<Formula<Term>, Error> {
        let join = |all, operands| if all { Formula::all(operands) } else { Formula::any(operands) };
        junctions(parser, &|parser| self.visits(parser), join)
    }

    fn visits(&self, parser: &mut Parser) -> Result<Formula<Term>, Error> {
        let span = parser.span();
        let condition = match parser.take() {
            truth @ ("t" | "f") => return Ok(Formula::Constant(truth == "t")),
            "(" => self.condition(parser)?,
            often @ ("Inf" | "Fin") => {
                parser.expect("(")?;
                let (inside, set) = (!parser.eat("!"), self.set(parser)?);
                Formula::Atom(self.hoa.mark(set)).signed(inside).eventually().always().signed(often == "Inf")
            }
            "!" => {
                return Err(parser
                    .source
                    .error(span, "an acceptance condition has no negation: `!Inf(0)` is `Fin(0)`"));
            }
            _ => return Err(parser.source.error(span, "expected `t`, `f`, or `Inf` or `Fin` of a declared set")),
        };
        parser.expect(")").map(|()| condition)
    }

    fn marks(&self, parser: &mut Parser) -> Result<Vec<usize>, Error> {
        let mut marks = Vec::new();
        if parser.eat("{") {
            while !parser.eat("}") {
                marks.push(self.set(parser)?);
            }
        }
        Ok(marks)
    }

    fn state_number(&mut self, parser: &mut Parser) -> Result<usize, Error> {
        let (span, number) = (parser.span(), state(parser)?);
        if let Some(count) = self.states.filter(|&count| number >= count) {
            return Err(parser
                .source
                .error(span, format!("there is no state {number}: the header says `States: {count}`")));
        }
        if parser.peek() == "&" {
            return Err(parser.error("alternating automata are not supported"));
        }
        self.used.entry(number).or_insert(span);
        Ok(number)
    }

    fn item(&mut self, parser: &mut Parser<'a>, key: &str) -> Result<(), Error> {
        match key {
            "States" => self.states = Some(parser.number("the number of states")?),
            "Start" => self.state_number(parser).map(|state| self.hoa.start.push(state))?,
            "AP" => {
                let count: usize = parser.number("the number of propositions")?;
                self.hoa.propositions = propositions(parser)?;
                if count != self.hoa.propositions.len() {
                    return Err(parser.source.error_at(key, format!("expected {count} propositions")));
                }
            }
            "Alias" => {
                let (name, label) = (parser.name("an alias")?, self.label(parser)?);
                if self.aliases.insert(name, self.hoa.aliases.len()).is_some() {
                    return Err(parser.source.error_at(name, format!("the alias `{name}` is defined twice")));
                }
                self.hoa.aliases.push(label);
            }
            _ => {
                self.hoa.sets = parser.number("the number of acceptance sets")?;
                if self.hoa.sets > limits::PROPOSITIONS {
                    return Err(parser
                        .source
                        .error_at(key, format!("past the limit of {} sets", limits::PROPOSITIONS)));
                }
                let start = parser.span();
                self.hoa.acceptance = Some((self.condition(parser)?, parser.since(start)));
            }
        }
        if ends_item(parser) { Ok(()) } else { Err(parser.expected("a header or `--BODY--`")) }
    }

    /// The items may stand in any order, so they are first found, and then read in the order that suits them.
    fn header(&mut self, parser: &mut Parser<'a>) -> Result<(), Error> {
        const KEYS: [&str; 5] = ["States", "AP", "Acceptance", "Alias", "Start"];
        parser.expect("HOA")?;
        parser.expect(":")?;
        if !parser.eat("v1") && !parser.eat("v1.1") {
            return Err(parser.expected("the version `v1` or `v1.1`"));
        }
        let (mut items, mut once) = (Vec::new(), FxHashMap::default());
        while parser.peek() != "--BODY--" {
            let key = parser.name("a header or `--BODY--`")?;
            parser.expect(":")?;
            let (position, mut values) = (parser.position, Vec::new());
            while !ends_item(parser) {
                values.push(parser.take());
            }
            let is_single = matches!(key, "States" | "AP" | "Acceptance");
            match (
                KEYS.iter().position(|&known| known == key),
                is_single.then(|| once.insert(key, values.clone())).flatten(),
            ) {
                (_, Some(earlier)) if earlier == values => {
                    self.warn(parser.source, key, format!("`{key}:` is repeated"))
                }
                (_, Some(_)) => {
                    return Err(parser.source.error_at(key, format!("the automaton has two `{key}:` headers")));
                }
                (Some(rank), _) => items.push((rank, position, key)),
                // The format lets a reader ignore the headers in lower case, and no others.
                _ if key.starts_with(char::is_lowercase) => {}
                _ if key == "HOA" => return Err(parser.source.error_at(key, "the automaton has two `HOA:` headers")),
                _ => return Err(parser.source.error_at(key, format!("the header `{key}` is not supported"))),
            }
        }
        if !once.contains_key("Acceptance") {
            return Err(parser.error("the automaton has no `Acceptance:` header"));
        }
        let body = parser.position + 1;
        items.sort_unstable();
        for (_, position, key) in items {
            parser.position = position;
            self.item(parser, key)?;
        }
        parser.position = body;
        Ok(())
    }

    fn warn(&mut self, source: &Source, at: &str, doubt: String) {
        self.hoa.warnings.push(source.error_at(at, doubt).to_string());
    }

    /// The letter of the edge with this number, among edges without labels.
    fn implicit_label(&self, number: usize) -> Term {
        let is_set = |bit: usize| bit < 64 && number >> bit & 1 == 1;
        let bits = (0..self.hoa.propositions.len()).map(|bit| Term::variable(bit + 1).equals(Term::truth(is_set(bit))));
        Term::new(TermKind::And, bits.collect())
    }

    fn state(&mut self, parser: &mut Parser) -> Result<(), Error> {
        let start = parser.span();
        parser.expect("State")?;
        parser.expect(":")?;
        let (state_label, from) = (self.optional_label(parser)?, self.state_number(parser)?);
        if !self.defined.insert(from) {
            return Err(parser.source.error(start, format!("state {from} is declared twice")));
        }
        parser.quoted();
        let (state_marks, mut edges) = (self.marks(parser)?, 0usize);
        let is_labelled = state_label.is_none() && parser.peek() == "[";
        while parser.peek() == "[" || parser.at(TokenKind::Number) {
            if (parser.peek() == "[") != is_labelled {
                return Err(parser.error("a label belongs to the state, to each of its edges, or to neither"));
            }
            let label =
                self.optional_label(parser)?.or(state_label.clone()).unwrap_or_else(|| self.implicit_label(edges));
            let (to, marks) = (self.state_number(parser)?, [self.marks(parser)?, state_marks.clone()].concat());
            self.hoa.edges.push(Edge { from, label, to, marks });
            edges += 1;
        }
        let letters = 1usize.checked_shl(self.hoa.propositions.len() as u32);
        if !is_labelled && state_label.is_none() && edges != 0 && Some(edges) != letters {
            return Err(parser.source.error(start, "a state with implicit labels needs one edge for each letter"));
        }
        Ok(())
    }
}

fn ends_item(parser: &Parser) -> bool {
    matches!(parser.peek(), "--BODY--" | "--END--" | "") || parser.text_ahead(1) == ":"
}

impl Hoa {
    pub fn parse(source: &Source) -> Result<Hoa, Error> {
        let (mut parser, mut reader) = (Parser::over(source, lexer::tokens(source)?), Reader::default());
        reader.header(&mut parser)?;
        while !parser.eat("--END--") {
            reader.state(&mut parser)?;
        }
        if parser.peek() == "HOA" {
            return Err(parser.error("a file holds one automaton"));
        }
        let undefined = reader.used.iter().filter(|(state, _)| !reader.defined.contains(state));
        if let Some((&state, &span)) = undefined.min_by_key(|(state, _)| **state) {
            reader.warn(
                source,
                source.slice(span),
                format!("state {state} has no `State:` line, so no run goes on from it"),
            );
        }
        parser.expect_end().map(|()| reader.hoa)
    }
}
