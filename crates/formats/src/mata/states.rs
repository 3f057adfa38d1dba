//! The sets of states after `%Initial` and `%Final`, which Mata lets be formulas.
//!
//! Mata reads a formula as the set of the states that it names, or of the others if it is a conjunction of
//! negations. The forms in which that agrees with logic are read here, and the rest is refused.

use hyperreg_model::error::Error;
use hyperreg_model::source::Source;

const OPERATORS: [char; 5] = ['|', '&', '!', '(', ')'];

/// The listed states, or all but those.
pub(super) struct States<'a> {
    pub listed: Vec<&'a str>,
    pub complemented: bool,
}

/// Whether Mata would read this token as more than a name.
pub(super) fn is_formula(source: &Source, token: &str) -> bool {
    let is_quoted = source.text()[..source.span_of(token).start as usize].ends_with('"');
    !is_quoted && (token.contains(OPERATORS) || token.starts_with('\\'))
}

/// Names and single operators.
fn pieces(token: &str) -> impl Iterator<Item = &str> {
    let split = |piece| str::split_at(piece, str::trim_end_matches(piece, OPERATORS).len());
    token.split_inclusive(OPERATORS).map(split).flat_map(<[&str; 2]>::from).filter(|piece| !piece.is_empty())
}

/// `is_state` knows the names that edges use, which stay names whatever characters they have.
pub(super) fn read<'a>(
    source: &Source,
    tokens: &[&'a str],
    is_state: impl Fn(&str) -> bool,
) -> Result<States<'a>, Error> {
    // Each part, and whether it is certainly a name.
    let mut parts: Vec<(&str, bool)> = Vec::new();
    for &token in tokens {
        match is_formula(source, token) && !is_state(token) {
            true => parts.extend(pieces(token).map(|piece| (piece, !is_formula(source, piece)))),
            false => parts.push((token, true)),
        }
    }
    let refused = |at: &str| source.error_at(at, "expected states, `a | b`, `!a & !b`, `\\true` or `\\false`");
    let has = |symbol: &str| parts.contains(&(symbol, false));
    let (complemented, mut listed) = (has("!"), Vec::new());
    let (mut depth, mut negated, mut wants_operand) = (0usize, false, true);
    for &(part, is_name) in &parts {
        let may_start = wants_operand || !complemented;
        match (part, is_name) {
            (_, true) if may_start && negated == complemented => listed.push(part),
            ("\\true" | "\\false", false) if !complemented => {}
            ("!", false) if wants_operand && !negated => {}
            ("(", false) if may_start && !negated => depth += 1,
            (")", false) if !wants_operand && depth > 0 => depth -= 1,
            ("|", false) if !wants_operand && !complemented => {}
            ("&", false) if !wants_operand && complemented => {}
            _ => return Err(refused(part)),
        }
        (negated, wants_operand) = (!is_name && part == "!", !is_name && matches!(part, "!" | "(" | "|" | "&"));
    }
    match parts.last() {
        Some((last, _)) if wants_operand || depth > 0 => Err(refused(last)),
        _ if has("\\true") => Ok(States { listed: Vec::new(), complemented: true }),
        _ => Ok(States { listed, complemented }),
    }
}
