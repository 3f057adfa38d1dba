//! AutoHyper's Boolean programs. Bit `k` of `x` becomes the variable `x_k`, which a formula may also call `x@k`.

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::finite::{Model, Term, TermKind, When};
use hyperreg_model::source::{Source, Span};
use hyperreg_model::{Domain, limits};

use super::syntax::{Lexicon, Parser, TokenKind};

type Bits = Vec<Term>;

/// A step of the program: it goes on to `next[0]`, or to `next[1]` if its test fails.
struct Step {
    /// `None` is a free choice.
    test: Option<Term>,
    next: [usize; 2],
}

/// The exits of steps that lead to whatever comes next.
type Exits = Vec<(usize, usize)>;

struct Reader<'a> {
    parser: Parser<'a>,
    model: Model,
    variables: Vec<(&'a str, std::ops::Range<usize>)>,
    steps: Vec<Step>,
    /// For each bit, conditions and values in turn.
    updates: Vec<Vec<Term>>,
    /// Terms may be copied, so each compound one is a definition.
    compounds: usize,
}

const LINE: usize = 0;

fn at_line(line: usize) -> Term {
    Term::variable(LINE).equals(Term::number(line))
}

fn either(first: Term, second: Term) -> Term {
    Term::new(TermKind::Choice, vec![first, second])
}

impl Reader<'_> {
    fn compound(&mut self, kind: TermKind, operands: Vec<Term>) -> Result<Term, Error> {
        self.compounds += 1;
        if self.compounds > limits::STATES {
            return Err(self
                .parser
                .error(format!("the program is past the limit of {} operations on bits", limits::STATES)));
        }
        self.model.definitions.push(Term::new(kind, operands).at(self.parser.span()));
        Ok(Term::new(TermKind::Definition(self.model.definitions.len() - 1), Vec::new()))
    }

    fn require_width(&self, bits: &Bits, width: usize, start: Span) -> Result<(), Error> {
        let cause = || format!("this has width {}, but width {width} is needed", bits.len());
        if bits.len() == width { Ok(()) } else { Err(self.parser.source.error(self.parser.since(start), cause())) }
    }

    fn variable(&mut self) -> Result<std::ops::Range<usize>, Error> {
        let name = self.parser.name("a variable")?;
        let found = self.variables.iter().find(|variable| variable.0 == name).map(|variable| variable.1.clone());
        let hint = || nearest(name, self.variables.iter().map(|variable| variable.0));
        found.ok_or_else(|| self.parser.source.error_at(name, format!("unknown variable `{name}`{}", hint())))
    }

    fn within_width(&self, width: usize) -> Result<(), Error> {
        let cause = || format!("the width is past the limit of {} bits", limits::VARIABLES);
        if width <= limits::VARIABLES { Ok(()) } else { Err(self.parser.error(cause())) }
    }

    fn operand(&mut self, depth: usize) -> Result<Bits, Error> {
        if depth > limits::NESTING {
            return Err(self.parser.too_deep());
        }
        if self.parser.eat("!") {
            return self.operand(depth + 1)?.into_iter().map(|bit| self.compound(TermKind::Not, vec![bit])).collect();
        }
        if self.parser.at(TokenKind::Number) {
            let copies: usize = self.parser.number("a number")?;
            self.parser.expect("*")?;
            let bits = self.operand(depth + 1)?;
            self.within_width(copies.saturating_mul(bits.len()))?;
            return Ok(bits.iter().cycle().take(copies * bits.len()).cloned().collect());
        }
        let mut bits = match self.parser.peek() {
            "true" | "false" => vec![Term::truth(self.parser.take() == "true")],
            "(" => {
                self.parser.take();
                let bits = self.expression(0, depth + 1)?;
                self.parser.expect(")").map(|()| bits)?
            }
            _ => self.variable()?.map(Term::variable).collect(),
        };
        while let (start, true) = (self.parser.span(), self.parser.eat("[")) {
            let low: usize = self.parser.number("the number of a bit")?;
            let high = if self.parser.eat(",") { self.parser.number("the number of a bit")? } else { low };
            self.parser.expect("]")?;
            let outside =
                || self.parser.source.error(start, format!("these bits are not within the width of {}", bits.len()));
            bits = bits.get(low..=high).filter(|bits| !bits.is_empty()).ok_or_else(outside)?.to_vec();
        }
        Ok(bits)
    }

    /// The levels are `@`, `|` and `&`, from loosest to tightest.
    fn expression(&mut self, level: usize, depth: usize) -> Result<Bits, Error> {
        let Some(&symbol) = ["@", "|", "&"].get(level) else { return self.operand(depth) };
        let mut bits = self.expression(level + 1, depth)?;
        while self.parser.eat(symbol) {
            let (start, more) = (self.parser.span(), self.expression(level + 1, depth)?);
            if symbol == "@" {
                bits.extend(more);
                self.within_width(bits.len())?;
                continue;
            }
            self.require_width(&more, bits.len(), start)?;
            let kind = if symbol == "|" { TermKind::Or } else { TermKind::And };
            bits = bits
                .into_iter()
                .zip(more)
                .map(|(a, b)| self.compound(kind.clone(), vec![a, b]))
                .collect::<Result<_, _>>()?;
        }
        Ok(bits)
    }

    fn connect(&mut self, exits: Exits, target: usize) {
        exits.into_iter().for_each(|(step, exit)| self.steps[step].next[exit] = target);
    }

    fn block(&mut self, mut exits: Exits, depth: usize) -> Result<Exits, Error> {
        if depth > limits::NESTING {
            return Err(self.parser.too_deep());
        }
        self.parser.expect("{")?;
        while !self.parser.eat("}") {
            exits = self.statement(exits, depth + 1)?;
        }
        Ok(exits)
    }

    fn statement(&mut self, entries: Exits, depth: usize) -> Result<Exits, Error> {
        let line = self.steps.len();
        self.connect(entries, line);
        self.steps.push(Step { test: Some(Term::truth(true)), next: [line; 2] });
        if matches!(self.parser.peek(), "if" | "while") {
            let (keyword, start) = (self.parser.take(), self.parser.span());
            self.steps[line].test = None;
            if !self.parser.eat("*") {
                let mut test = self.expression(0, depth)?;
                self.require_width(&test, 1, start)?;
                self.steps[line].test = test.pop();
            }
            let (mut exits, mut otherwise) = (self.block(vec![(line, 0)], depth)?, vec![(line, 1)]);
            if keyword == "while" {
                self.connect(std::mem::take(&mut exits), line);
            } else if self.parser.eat("else") {
                otherwise = self.block(otherwise, depth)?;
            }
            exits.extend(otherwise);
            return Ok(exits);
        }
        let target = self.variable()?;
        self.parser.expect("=")?;
        let start = self.parser.span();
        let free = vec![either(Term::truth(false), Term::truth(true)); target.len()];
        let values = if self.parser.eat("*") { free } else { self.expression(0, depth)? };
        self.require_width(&values, target.len(), start)?;
        self.parser.expect(";")?;
        target.zip(values).for_each(|(bit, value)| self.updates[bit].extend([at_line(line), value]));
        Ok(vec![(line, 0)])
    }
}

pub(crate) fn read(source: &Source) -> Result<Model, Error> {
    let (parser, model) = (Parser::new(source, Lexicon::PLAIN)?, Model::new(source));
    let mut reader =
        Reader { parser, model, variables: Vec::new(), steps: Vec::new(), updates: Vec::new(), compounds: 0 };
    reader.model.declare("statement", Domain::Range(0, 0));
    while reader.parser.text_ahead(1) == ":" {
        let name = reader.parser.name("a variable")?;
        reader.parser.take();
        let (first, width) = (reader.model.variables.len(), reader.parser.number::<usize>("a width")?);
        reader.within_width(first.saturating_add(width))?;
        if reader.variables.iter().any(|variable| variable.0 == name) {
            return Err(source.error_at(name, format!("`{name}` is declared twice")));
        }
        if matches!(name, "true" | "false") {
            let doubt = format!("expressions read `{name}` as the constant, and never as this variable");
            reader.model.warnings.push(source.error_at(name, doubt).to_string());
        }
        reader.parser.expect(";")?;
        for bit in 0..width {
            let variable = reader.model.declare(&format!("{name}_{bit}"), Domain::Bool);
            reader.model.names.insert(format!("{name}@{bit}"), TermKind::Variable(variable));
        }
        reader.variables.push((name, first..first + width));
    }
    reader.updates = vec![Vec::new(); reader.model.variables.len()];
    let mut exits = Vec::new();
    while !reader.parser.at(TokenKind::End) {
        exits = reader.statement(exits, 0)?;
    }
    let end = reader.steps.len();
    reader.connect(exits, end);
    let Reader { mut model, steps, mut updates, .. } = reader;
    model.variables[LINE].domain = Domain::Range(0, end as i128);
    for (line, Step { test, next }) in steps.into_iter().enumerate() {
        let [then, otherwise] = next.map(Term::number);
        let target = match test {
            Some(test) => Term::new(TermKind::Case, vec![test, then, Term::truth(true), otherwise]),
            None => either(then, otherwise),
        };
        updates[LINE].extend([at_line(line), target]);
    }
    for (variable, mut branches) in updates.into_iter().enumerate() {
        branches.extend([Term::truth(true), Term::variable(variable)]);
        model.assign(When::Initially, variable, Term::number(0));
        model.assign(When::EachStep, variable, Term::new(TermKind::Case, branches));
    }
    Ok(model)
}
