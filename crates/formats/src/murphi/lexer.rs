//! Murphi's text to tokens. Keywords are read in any letter case, and names in one.

use hyperreg_model::error::Error;
use hyperreg_model::source::Source;

use crate::syntax::{Token, TokenKind};

/// Sorted.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "alias", "array", "assert", "begin", "boolean", "by", "case", "clear", "const", "do", "else", "elsif", "end",
    "endalias", "endchoose", "endexists", "endfor", "endforall", "endfunction", "endif", "endprocedure", "endrecord", "endrule",
    "endruleset", "endstartstate", "endswitch", "endwhile", "enum", "error", "exists", "false", "for", "forall",
    "function", "if", "invariant", "ismember", "isundefined", "of", "procedure", "put", "record", "return", "rule",
    "ruleset", "scalarset", "startstate", "switch", "then", "to", "true", "type", "undefine", "undefined", "union",
    "var", "while",
];

/// Each spelling with its usual one. A spelling precedes those that begin it.
#[rustfmt::skip]
const SYMBOLS: &[(&str, &str)] = &[
    (";", ";"), (":=", ":="), (":", ":"), ("..", ".."), (".", "."), ("[", "["), ("]", "]"), ("(", "("), (")", ")"),
    ("==>", "==>"), ("==", "="), ("=", "="), ("&&", "&"), ("&", "&"), ("||", "|"), ("|", "|"), ("!=", "!="), ("!", "!"),
    (",", ","), ("->", "->"), ("-", "-"), ("+", "+"), ("*", "*"), ("/", "/"), ("%", "%"), ("{", "{"), ("}", "}"),
    ("<<", "<<"), (">>", ">>"), ("<=", "<="), (">=", ">="), ("<", "<"), (">", ">"), ("?", "?"), ("^", "^"), ("~", "~"),
    ("≔", ":="), ("⇒", "==>"), ("∧", "&"), ("∨", "|"), ("¬", "!"), ("≠", "!="), ("→", "->"), ("≤", "<="), ("≥", ">="),
    ("−", "-"), ("×", "*"), ("÷", "/"), ("∕", "/"), ("∀", "forall"), ("∃", "exists"),
];

fn keyword(word: &str) -> Option<&'static str> {
    let lowered = || word.bytes().map(|byte| byte.to_ascii_lowercase());
    KEYWORDS.binary_search_by(|known| known.bytes().cmp(lowered())).ok().map(|at| KEYWORDS[at])
}

/// The length of the string that opens the text. A backslash escapes the next character.
fn string_length(text: &str) -> Option<usize> {
    let closing = if text.starts_with('"') { '"' } else { '”' };
    let mut characters = text.char_indices().skip(1);
    loop {
        match characters.next()? {
            (_, '\\') => drop(characters.next()),
            (at, found) if found == closing => return Some(at + closing.len_utf8()),
            _ => {}
        }
    }
}

/// The tokens, and for each the usual spelling if it is a keyword or a symbol, else the empty string.
pub(super) fn tokens(source: &Source) -> Result<(Vec<Token>, Vec<&'static str>), Error> {
    let (mut tokens, mut words, mut rest) = (Vec::new(), Vec::new(), source.text().trim_start());
    while let Some(first) = rest.chars().next() {
        let fault = |cause: &str| source.error_at(&rest[..first.len_utf8()], cause);
        if rest.starts_with("--") {
            rest = rest[rest.find(['\n', '\r']).unwrap_or(rest.len())..].trim_start();
            continue;
        }
        if let Some(comment) = rest.strip_prefix("/*") {
            rest = comment.split_once("*/").ok_or_else(|| fault("this comment is never closed"))?.1.trim_start();
            continue;
        }
        let (kind, length, word) = if first.is_ascii_alphanumeric() || first == '_' {
            let length = rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
            match (first.is_ascii_digit(), &rest.as_bytes()[length..]) {
                (true, [b'.', b'0'..=b'9', ..]) => return Err(fault("reals and probabilities are not supported")),
                (true, _) => (TokenKind::Number, length, ""),
                (false, _) => match keyword(&rest[..length]) {
                    Some(word) => (TokenKind::Symbol, length, word),
                    None => (TokenKind::Name, length, ""),
                },
            }
        } else if matches!(first, '"' | '“') {
            (TokenKind::Quoted, string_length(rest).ok_or_else(|| fault("this quotation mark is never closed"))?, "")
        } else {
            let symbol = SYMBOLS.iter().find(|(spelling, _)| rest.starts_with(spelling));
            let stray = || source.unexpected(rest);
            symbol.map(|&(spelling, word)| (TokenKind::Symbol, spelling.len(), word)).ok_or_else(stray)?
        };
        Token::push(&mut tokens, kind, source, &rest[..length])?;
        words.push(word);
        rest = rest[length..].trim_start();
    }
    tokens.push(Token { kind: TokenKind::End, span: source.end() });
    words.push("");
    Ok((tokens, words))
}
