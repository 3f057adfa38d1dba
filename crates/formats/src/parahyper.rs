//! The reading of a formula in ParaHyper, where that groups the operators in another way than hyperreg does.
//!
//! ParaHyper's grammar has no precedences. Its parser takes the first rule that fits the whole text, and
//! splits a chain of one operator at the last place.

use hyperreg_automata::system::Vocabulary;
use hyperreg_budget::Budget;
use hyperreg_model::error::{Error, Failure, Outcome};
use hyperreg_model::limits;
use hyperreg_model::logic::Hyper;
use hyperreg_model::source::{Source, Span};

use super::syntax::{Lexicon, Parser, TokenKind};
use super::{Regrouped, mata};

const QUANTIFIER: &str = "forall";
/// The order of ParaHyper's rules, with `U` and `R`, which it lacks, beside `W`.
const RULES: [&str; 12] = [QUANTIFIER, "G", "F", "W", "U", "R", "X", "|", "&", "->", "<->", "!"];
/// Our infix operators, loosest first.
const LEVELS: [&[&str]; 5] = [&["<->"], &["->"], &["|"], &["&"], &["U", "W", "R"]];
const MOST_WARNINGS: usize = 10;

#[derive(Clone, Copy, PartialEq)]
enum Role<'a> {
    Prefix(&'a str),
    Infix(&'a str),
    Operand,
}

/// One of the pieces between a pair of parentheses.
type Item<'a> = (Role<'a>, Span);

/// The outermost operator of these pieces in one reading, as one of its places and the end of its reach.
type Top = fn(&[Item]) -> (usize, usize);

fn our_top(items: &[Item]) -> (usize, usize) {
    let reach = items.iter().position(|item| item.0 == Role::Prefix(QUANTIFIER)).unwrap_or(items.len());
    let first = |level: &&[&str]| {
        items[..reach].iter().position(|item| matches!(item.0, Role::Infix(op) if level.contains(&op)))
    };
    (LEVELS.iter().find_map(first).unwrap_or(0), reach)
}

fn parahyper_top(items: &[Item]) -> (usize, usize) {
    let place = |&op: &&str| match items[0].0 == Role::Prefix(op) {
        true => Some(0),
        false => items.iter().rposition(|item| item.0 == Role::Infix(op)),
    };
    (RULES.iter().find_map(place).unwrap_or(0), items.len())
}

fn span(items: &[Item]) -> Span {
    items[0].1.to(items[items.len() - 1].1)
}

/// The operands of the outermost operator. A chain of an associative one is one operator.
fn operands<'i, 'a>(items: &'i [Item<'a>], top: Top) -> Vec<&'i [Item<'a>]> {
    let (at, reach) = top(items);
    let cuts: Vec<usize> = match items[at].0 {
        Role::Operand => return Vec::new(),
        Role::Infix("&" | "|" | "<->") => (0..reach).filter(|&other| items[other].0 == items[at].0).collect(),
        _ => vec![at],
    };
    let (starts, ends) = ([0].into_iter().chain(cuts.iter().map(|cut| cut + 1)), cuts.iter().copied());
    let parts = starts.zip(ends.chain([items.len()])).map(|(start, end)| &items[start..end]);
    parts.filter(|part| !part.is_empty()).collect()
}

/// The pairs of parentheses that spell a reading out, whoever reads the result.
fn parentheses(source: &Source, items: &[Item], top: Top) -> Result<Vec<Span>, Error> {
    let is_prefix = |part: &[Item]| matches!(part[top(part).0].0, Role::Prefix(_));
    let (mut pending, mut found) = (vec![(items, 0)], Vec::new());
    while let Some((whole, depth)) = pending.pop() {
        if depth > limits::NESTING {
            let cause =
                format!("as ParaHyper groups this, its nesting is past the limit of {} levels", limits::NESTING);
            return Err(source.error(items[0].1, cause + "; add parentheses"));
        }
        for part in operands(whole, top) {
            let is_literal = part.iter().all(|item| matches!(item.0, Role::Operand | Role::Prefix("!")));
            if !(is_literal || is_prefix(whole) && is_prefix(part)) {
                found.push(span(part));
            }
            pending.push((part, depth + 1));
        }
    }
    Ok(found)
}

/// This part of the text with these parentheses added.
fn spelled(source: &Source, whole: Span, pairs: &[Span]) -> String {
    let mut marks: Vec<(u32, bool)> = pairs.iter().flat_map(|pair| [(pair.start, true), (pair.end, false)]).collect();
    marks.sort_unstable();
    let (mut text, mut start) = (String::new(), whole.start);
    for (end, opens) in marks {
        text += source.slice(Span { start, end });
        text.push(if opens { '(' } else { ')' });
        start = end;
    }
    text + source.slice(Span { start, end: whole.end })
}

/// A part of a formula on whose grouping the two tools differ.
struct Difference {
    span: Span,
    ours: Vec<Span>,
    theirs: Vec<Span>,
}

impl Difference {
    fn of(source: &Source, items: &[Item]) -> Result<Option<Difference>, Error> {
        let Some(start) = items.iter().position(|item| item.0 != Role::Prefix(QUANTIFIER)) else { return Ok(None) };
        let items = &items[start..];
        let (ours, theirs) = (parentheses(source, items, our_top)?, parentheses(source, items, parahyper_top)?);
        Ok((ours != theirs).then(|| Difference { span: span(items), ours, theirs }))
    }

    fn parts(&self, source: &Source) -> [String; 2] {
        let line = |text: String| format!("{:.300}", text.split_whitespace().collect::<Vec<_>>().join(" "));
        [&self.ours, &self.theirs].map(|pairs| line(spelled(source, self.span, pairs)))
    }

    fn warning(&self, source: &Source) -> String {
        let [ours, theirs] = self.parts(source);
        let doubt = format!("hyperreg reads this as `{ours}`, but ParaHyper reads `{theirs}`; add parentheses");
        source.error(self.span, doubt).to_string()
    }
}

/// Reads the next piece. What is no operator joins the operand before it, as in `i = succ(j)`.
fn push_item<'a>(parser: &mut Parser<'a>, items: &mut Vec<Item<'a>>) {
    let (start, after_operand) = (parser.span(), items.last().is_some_and(|item| item.0 == Role::Operand));
    let has_operand = matches!(parser.text_ahead(1), "(" | "!" | "~")
        || parser.ahead(1).kind == TokenKind::Name && !matches!(parser.text_ahead(1), "subseteq" | "in");
    let role = match parser.take() {
        "&" | "&&" => Role::Infix("&"),
        "|" | "||" => Role::Infix("|"),
        op @ ("->" | "<->") => Role::Infix(op),
        op @ ("U" | "W" | "R") if after_operand && has_operand => Role::Infix(op),
        _ if after_operand => Role::Operand,
        "!" | "~" => Role::Prefix("!"),
        "forall" | "exists" | "Forall" | "Exists" => {
            while !matches!(parser.take(), "." | "") {}
            Role::Prefix(QUANTIFIER)
        }
        letters if has_operand && letters.chars().all(|c| "GFX".contains(c)) => Role::Prefix(&letters[..1]),
        _ => Role::Operand,
    };
    add(items, role, parser.since(start));
}

fn add<'a>(items: &mut Vec<Item<'a>>, role: Role<'a>, span: Span) {
    match (items.last_mut(), role) {
        (Some((Role::Operand, earlier)), Role::Operand) => *earlier = earlier.to(span),
        _ => items.push((role, span)),
    }
}

fn differences(source: &Source) -> Result<Vec<Difference>, Error> {
    let Ok(mut parser) = Parser::new(source, Lexicon::PLAIN) else { return Ok(Vec::new()) };
    let (mut items, mut around, mut found) = (Vec::new(), Vec::new(), Vec::new());
    while !parser.at(TokenKind::End) {
        let span = parser.span();
        if parser.eat("(") {
            around.push((std::mem::take(&mut items), span));
        } else if parser.eat(")") {
            let (outer, open) = around.pop().unwrap_or_default();
            found.extend(Difference::of(source, &std::mem::replace(&mut items, outer))?);
            add(&mut items, Role::Operand, open.to(span));
        } else {
            push_item(&mut parser, &mut items);
        }
    }
    found.extend(Difference::of(source, &items)?);
    Ok(found)
}

/// ParaHyper's reading of a formula that has been read, if it is another one. A grouping that gives no formula,
/// as when it takes an index from under its quantifier, is no reading.
pub fn regrouped(source: &Source, vocabulary: &Vocabulary, budget: &Budget) -> Outcome<Option<Regrouped<Hyper>>> {
    let found = differences(source)?;
    let Some(first) = found.first() else { return Ok(None) };
    let pairs: Vec<Span> = found.iter().flat_map(|difference| &difference.theirs).copied().collect();
    let text = spelled(source, source.span_of(source.text()), &pairs);
    let formula = match mata::read_formula(&Source::new(source.name(), &text), vocabulary, budget) {
        Err(Failure::Error(error)) if !error.message.contains("past the limit") => None,
        outcome => outcome?,
    };
    let warnings = found.iter().take(MOST_WARNINGS).map(|difference| difference.warning(source)).collect();
    Ok(formula.map(|formula| Regrouped { formula, parts: first.parts(source), warnings }))
}
