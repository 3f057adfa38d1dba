//! Text to tokens.

use hyperreg_model::error::Error;
use hyperreg_model::source::{Source, Span};
use nom::branch::alt;
use nom::bytes::complete::{is_not, tag, take, take_till, take_until, take_while, take_while_m_n, take_while1};
use nom::character::complete::{char, one_of, satisfy};
use nom::combinator::{recognize, value, verify};
use nom::multi::many0_count;
use nom::{IResult, Parser};

use crate::room;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenKind {
    Name,
    Number,
    Quoted,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

impl Token {
    /// Adds the token that this slice of the source is.
    pub fn push(tokens: &mut Vec<Token>, kind: TokenKind, source: &Source, text: &str) -> Result<(), Error> {
        // Only these kinds can hold any character.
        if matches!(kind, TokenKind::Quoted | TokenKind::Symbol) {
            source.ensure_utf8_at(text)?;
        }
        let span = source.span_of(text);
        room::push(tokens, Token { kind, span }, source, span)
    }
}

/// How a format spells comments and names. `/* */` is a comment in all of them.
#[derive(Clone, Copy)]
pub(crate) struct Lexicon {
    pub line_comments: &'static [&'static str],
    /// Besides letters, digits and `_`.
    pub name_characters: &'static str,
    /// Whether a hyphen between two characters of a name belongs to it.
    pub hyphens: bool,
    /// Whether a stray character is a token and no error, so that a reader can skip a part that holds one.
    pub strays: bool,
}

impl Lexicon {
    pub const PLAIN: Lexicon = Lexicon { line_comments: &["//"], name_characters: "", hyphens: false, strays: false };
    pub const SMV: Lexicon = Lexicon { line_comments: &["--"], name_characters: "$#", hyphens: true, strays: true };
    pub const HYPERLTL: Lexicon = Lexicon { line_comments: &["//", "--"], strays: false, ..Lexicon::SMV };
    pub const EXPLICIT: Lexicon =
        Lexicon { line_comments: &["//"], name_characters: "@", hyphens: true, strays: false };
}

const LONG_SYMBOLS: &[&str] = &[
    "--BODY--", "--END--", "<->", "->", "~>", "<=", ">=", "!=", "==", ":=", "::", "..", "&&", "||", "<<", ">>", "/\\",
    "\\/",
];

fn comment<'a>(input: &'a str, lexicon: &Lexicon) -> IResult<&'a str, &'a str> {
    if lexicon.line_comments.iter().any(|start| input.starts_with(start)) {
        return take_till(|c| c == '\n' || c == '\r')(input);
    }
    if lexicon.line_comments.contains(&"--") && input.starts_with("/--") {
        return recognize((tag("/--"), take_until("--/"), tag("--/"))).parse(input);
    }
    recognize((tag("/*"), take_until("*/"), tag("*/"))).parse(input)
}

/// NuSMV lets any hyphen continue a name, as in `low-` or `a--b`. This tells which such words are names.
pub(crate) type OddNames<'a> = &'a dyn Fn(&str) -> bool;

/// How far such a name may go on after its first odd hyphen.
const LONGEST_ODD_NAME: usize = 200;

fn token<'a>(input: &'a str, lexicon: &Lexicon, odd_names: OddNames) -> IResult<&'a str, TokenKind> {
    let in_name = |c: char| c.is_alphanumeric() || c == '_' || lexicon.name_characters.contains(c);
    if input.starts_with(in_name) {
        let (rest, word) = take_while(in_name)(input)?;
        if word.bytes().all(|byte| byte.is_ascii_digit()) {
            return Ok((rest, TokenKind::Number));
        }
        let hyphens = lexicon.hyphens && !word.starts_with(|c: char| c.is_ascii_digit());
        let (rest, _) = many0_count((verify(char('-'), |_| hyphens), take_while1(in_name))).parse(rest)?;
        if hyphens && rest.starts_with('-') {
            let (after, _) = take_while_m_n(0, LONGEST_ODD_NAME, |c| c == '-' || in_name(c))(rest)?;
            if odd_names(&input[..input.len() - after.len()]) {
                return Ok((after, TokenKind::Name));
            }
        }
        return Ok((rest, TokenKind::Name));
    }
    if let Some(rest) = LONG_SYMBOLS.iter().find_map(|symbol| input.strip_prefix(symbol)) {
        return Ok((rest, TokenKind::Symbol));
    }
    let escaped = recognize((char('\\'), satisfy(|_| true)));
    let quoted = (char('"'), many0_count(alt((is_not("\"\\\n"), escaped))), char('"'));
    let symbol = (one_of("()[]{}<>=!~&|^+-*/%.,;:?@"), take(0usize));
    let stray = (satisfy(|c| lexicon.strays && c != '"'), take(0usize));
    alt((value(TokenKind::Quoted, quoted), value(TokenKind::Symbol, alt((symbol, stray))))).parse(input)
}

pub(super) fn tokens(source: &Source, lexicon: &Lexicon, odd_names: OddNames) -> Result<Vec<Token>, Error> {
    let (mut rest, mut tokens) = (source.text().trim_start(), Vec::new());
    while let Some(first) = rest.chars().next() {
        let after = match comment(rest, lexicon) {
            Ok((after, _)) => after,
            Err(_) if rest.starts_with("/*") || rest.starts_with("/--") => {
                return Err(source.error_at(&rest[..2], "this comment is never closed"));
            }
            Err(_) => {
                let (after, kind) = token(rest, lexicon, odd_names).map_err(|_| match first {
                    '"' => source.error_at(&rest[..1], "this quotation mark is never closed"),
                    _ => source.unexpected(rest),
                })?;
                Token::push(&mut tokens, kind, source, &rest[..rest.len() - after.len()])?;
                after
            }
        };
        rest = after.trim_start();
    }
    tokens.push(Token { kind: TokenKind::End, span: source.end() });
    Ok(tokens)
}

/// The first two tokens after comments of any kind; empty where there is none.
pub(crate) fn first_tokens(source: &Source) -> [&str; 2] {
    let mut rest = source.text();
    [(); 2].map(|()| {
        rest = rest.trim_start();
        while let Ok((after, _)) = comment(rest, &Lexicon::HYPERLTL) {
            rest = after.trim_start();
        }
        let length = token(rest, &Lexicon::HYPERLTL, &|_| false).map_or(0, |(after, _)| rest.len() - after.len());
        let (found, after) = rest.split_at(length);
        rest = after;
        found
    })
}
