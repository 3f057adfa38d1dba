//! Cubicle's text to tokens.

use hyperreg_model::error::Error;
use hyperreg_model::source::Source;

use crate::syntax::{Token, TokenKind};

/// The end of the comment that opens at `start`. Comments nest.
fn comment_end(text: &[u8], start: usize) -> Option<usize> {
    let (mut at, mut depth) = (start, 0);
    loop {
        match text.get(at..at + 2)? {
            b"(*" => (at, depth) = (at + 2, depth + 1),
            b"*)" if depth == 1 => return Some(at + 2),
            b"*)" => (at, depth) = (at + 2, depth - 1),
            _ => at += 1,
        }
    }
}

pub(super) fn tokens(source: &Source) -> Result<Vec<Token>, Error> {
    let text = source.text().as_bytes();
    let run = |from: usize, belongs: fn(&u8) -> bool| from + text[from..].iter().take_while(|it| belongs(it)).count();
    let (mut tokens, mut start) = (Vec::new(), run(0, u8::is_ascii_whitespace));
    while start < text.len() {
        let (kind, end) = match text[start..] {
            [b'(', b'*', ..] => {
                let unclosed = || source.error_in(start..start + 2, "this comment is never closed");
                start = run(comment_end(text, start).ok_or_else(unclosed)?, u8::is_ascii_whitespace);
                continue;
            }
            [b'a'..=b'z' | b'A'..=b'Z', ..] => {
                (TokenKind::Name, run(start, |byte| byte.is_ascii_alphanumeric() || *byte == b'_'))
            }
            [b'0'..=b'9', ..] => {
                let end = run(start, u8::is_ascii_digit);
                (TokenKind::Number, if text.get(end) == Some(&b'.') { run(end + 1, u8::is_ascii_digit) } else { end })
            }
            [b'<', b'=', b'>', ..] => (TokenKind::Symbol, start + 3),
            [b'<' | b'>' | b':', b'=', ..] | [b'<' | b'=', b'>', ..] | [b'&', b'&', ..] | [b'|', b'|', ..] => {
                (TokenKind::Symbol, start + 2)
            }
            [byte, ..] if b"()[]{}<>=|,;:.?_#+-*".contains(&byte) => (TokenKind::Symbol, start + 1),
            _ => return Err(source.unexpected(&source.text()[start..])),
        };
        Token::push(&mut tokens, kind, source, &source.text()[start..end])?;
        start = run(end, u8::is_ascii_whitespace);
    }
    tokens.push(Token { kind: TokenKind::End, span: source.end() });
    Ok(tokens)
}
