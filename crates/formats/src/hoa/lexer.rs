//! The tokens of HOA, whose comments nest and whose strings may span lines.

use hyperreg_model::error::Error;
use hyperreg_model::source::Source;

use crate::syntax::{Token, TokenKind};

/// `&&`, `||` and `~` are not HOA's, but their meaning is plain.
const SYMBOLS: [&str; 16] =
    ["--BODY--", "--END--", "--ABORT--", "&&", "||", "&", "|", "!", "~", "(", ")", "[", "]", "{", "}", ":"];

/// The text after white space and comments.
pub(super) fn skip_blanks<'a>(source: &Source, text: &'a str) -> Result<&'a str, Error> {
    let mut rest = text.trim_start();
    while rest.starts_with("/*") {
        let (start, mut depth, mut at) = (&rest[..2], 1, 2);
        while depth > 0 {
            let pair = rest
                .as_bytes()
                .get(at..at + 2)
                .ok_or_else(|| source.error_at(start, "this comment is never closed"))?;
            (depth, at) = match pair {
                b"/*" => (depth + 1, at + 2),
                b"*/" => (depth - 1, at + 2),
                _ => (depth, at + 1),
            };
        }
        rest = rest[at..].trim_start();
    }
    Ok(rest)
}

/// The length of the string at the start of the text, with its quotation marks.
fn string(text: &str) -> Option<usize> {
    let mut at = 1;
    loop {
        match text.as_bytes().get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

/// The kind and the length of the token that starts with the character `first`.
fn token(source: &Source, text: &str, first: char) -> Result<(TokenKind, usize), Error> {
    let run = |belongs: fn(char) -> bool| text[1..].find(|c| !belongs(c)).map_or(text.len(), |length| length + 1);
    let error = |cause: String| source.error_at(&text[..first.len_utf8()], cause);
    Ok(match first {
        '0'..='9' => (TokenKind::Number, run(|c| c.is_ascii_digit())),
        // Version 1.1 allows dots in identifiers.
        'a'..='z' | 'A'..='Z' | '_' | '@' => (TokenKind::Name, run(|c| c.is_alphanumeric() || "_-.".contains(c))),
        '"' => (TokenKind::Quoted, string(text).ok_or_else(|| error("this quotation mark is never closed".into()))?),
        '/' => return Err(error("unexpected character `/`: the only comments of HOA are `/* … */`".into())),
        _ => {
            let symbol = SYMBOLS.iter().find(|symbol| text.starts_with(*symbol));
            (TokenKind::Symbol, symbol.ok_or_else(|| source.unexpected(text))?.len())
        }
    })
}

/// The tokens of the automata that their writer has not given up with `--ABORT--`.
pub(super) fn tokens(source: &Source) -> Result<Vec<Token>, Error> {
    let (mut rest, mut tokens, mut finished, mut abort) = (skip_blanks(source, source.text())?, Vec::new(), 0, None);
    while let Some(first) = rest.chars().next() {
        let (kind, length) = token(source, rest, first)?;
        let (text, after) = rest.split_at(length);
        Token::push(&mut tokens, kind, source, text)?;
        match text {
            "--END--" => finished = tokens.len(),
            "--ABORT--" => {
                tokens.truncate(finished);
                abort = Some(text);
            }
            _ => {}
        }
        rest = skip_blanks(source, after)?;
    }
    // What follows the mark must be a new automaton, and not the rest of the old one.
    let starts_anew = tokens.first().is_some_and(|token| source.slice(token.span) == "HOA");
    if let Some(abort) = abort.filter(|_| !starts_anew) {
        return Err(source.error_at(abort, "`--ABORT--` discards this automaton, and the file has no other"));
    }
    tokens.push(Token { kind: TokenKind::End, span: source.end() });
    Ok(tokens)
}
