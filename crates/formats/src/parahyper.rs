//! Warns where ParaHyper would group the operators of a formula in another way than hyperreg does.
//!
//! ParaHyper's grammar has no precedences. Its parser takes the first rule that fits the whole text, and
//! splits a chain of one operator at the last place.

use super::syntax::{Lexicon, Parser, TokenKind};
use crate::source::{Source, Span};

const QUANTIFIER: &str = "forall";
/// The order of ParaHyper's rules, with `U` and `R`, which it lacks, beside `W`.
const RULES: [&str; 12] = [QUANTIFIER, "G", "F", "W", "U", "R", "X", "|", "&", "->", "<->", "!"];
/// Our infix operators, loosest first.
const LEVELS: [&[&str]; 5] = [&["<->"], &["->"], &["|"], &["&"], &["U", "W", "R"]];
/// A part with more operators than this is not compared, since that takes quadratic time.
const MOST_OPERATORS: usize = 500;

#[derive(Clone, Copy, PartialEq)]
enum Role<'a> {
    Prefix(&'a str),
    Infix(&'a str),
    Operand,
}

/// One of the pieces between a pair of parentheses.
type Item<'a> = (Role<'a>, Span);

/// The place of the outermost operator, in hyperreg's reading.
fn our_top(items: &[Item]) -> usize {
    let reach = items.iter().position(|item| item.0 == Role::Prefix(QUANTIFIER)).unwrap_or(items.len());
    let first = |level: &&[&str]| {
        items[..reach].iter().position(|item| matches!(item.0, Role::Infix(op) if level.contains(&op)))
    };
    LEVELS.iter().find_map(first).unwrap_or(0)
}

fn parahyper_top(items: &[Item]) -> usize {
    let place = |&op: &&str| match items[0].0 == Role::Prefix(op) {
        true => Some(0),
        false => items.iter().rposition(|item| item.0 == Role::Infix(op)),
    };
    RULES.iter().find_map(place).unwrap_or(0)
}

/// The text with parentheses that show a reading. A chain of an associative operator gets none.
fn grouped(source: &Source, items: &[Item], top: fn(&[Item]) -> usize) -> String {
    let (at, text) = (top(items), |item: &Item| source.slice(item.1));
    let side = |part: &[Item]| {
        let inner = part[top(part)].0;
        let is_plain = matches!(inner, Role::Operand | Role::Prefix("!"))
            || inner == items[at].0 && matches!(inner, Role::Infix("&" | "|" | "<->"))
            || matches!((inner, items[at].0), (Role::Prefix(_), Role::Prefix(_)));
        if is_plain { grouped(source, part, top) } else { format!("({})", grouped(source, part, top)) }
    };
    match (items[at].0, &items[..at], &items[at + 1..]) {
        (Role::Infix(op), left @ [_, ..], right @ [_, ..]) => format!("{} {op} {}", side(left), side(right)),
        (Role::Prefix("!"), _, rest @ [_, ..]) => format!("!{}", side(rest)),
        (Role::Prefix(_), _, rest @ [_, ..]) => format!("{} {}", text(&items[0]), side(rest)),
        _ => text(&items[0]).to_owned(),
    }
}

fn warning(source: &Source, items: &[Item]) -> Option<String> {
    let start = items.iter().position(|item| item.0 != Role::Prefix(QUANTIFIER))?;
    let items = Some(&items[start..]).filter(|items| items.len() <= 2 * MOST_OPERATORS)?;
    let [ours, theirs] = [our_top, parahyper_top].map(|top| grouped(source, items, top));
    let line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let doubt = || {
        format!("this is read as `{:.300}`, but ParaHyper reads `{:.300}`; add parentheses", line(&ours), line(&theirs))
    };
    (ours != theirs).then(|| source.error(items[0].1, doubt()).to_string())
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

/// One warning for each part, of a formula that has been read, on whose grouping the two tools differ.
pub fn warnings(source: &Source) -> Vec<String> {
    const MOST_WARNINGS: usize = 10;
    let Ok(mut parser) = Parser::new(source, Lexicon::PLAIN) else { return Vec::new() };
    let (mut items, mut around, mut found) = (Vec::new(), Vec::new(), Vec::new());
    while !parser.at(TokenKind::End) && found.len() < MOST_WARNINGS {
        let span = parser.span();
        if parser.eat("(") {
            around.push((std::mem::take(&mut items), span));
        } else if parser.eat(")") {
            let (outer, open) = around.pop().unwrap_or_default();
            found.extend(warning(source, &std::mem::replace(&mut items, outer)));
            add(&mut items, Role::Operand, open.to(span));
        } else {
            push_item(&mut parser, &mut items);
        }
    }
    found.extend(warning(source, &items).filter(|_| around.is_empty()));
    found
}
