//! A cursor over tokens.

use hyperreg_model::error::Error;
use hyperreg_model::limits;
use hyperreg_model::source::{Source, Span};

use super::lexer::{OddNames, tokens};
use super::{Lexicon, Token, TokenKind};
use crate::room;

/// So many tokens are parsed between two looks at the memory.
const TOKENS_PER_MEASURE: usize = 1 << 15;

pub(crate) struct Parser<'a> {
    pub source: &'a Source,
    /// Ends with [`TokenKind::End`].
    pub tokens: Vec<Token>,
    pub position: usize,
    depth: usize,
    /// The position at which there was last seen to be room.
    measured: usize,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a Source, lexicon: Lexicon) -> Result<Parser<'a>, Error> {
        Parser::with_odd_names(source, lexicon, &|_| false)
    }

    pub fn with_odd_names(source: &'a Source, lexicon: Lexicon, odd_names: OddNames) -> Result<Parser<'a>, Error> {
        Ok(Parser::over(source, tokens(source, &lexicon, odd_names)?))
    }

    /// For a format with a lexer of its own.
    pub fn over(source: &'a Source, tokens: Vec<Token>) -> Parser<'a> {
        Parser { source, tokens, position: 0, depth: 0, measured: 0 }
    }

    pub fn ahead(&self, distance: usize) -> Token {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    pub fn text_ahead(&self, distance: usize) -> &'a str {
        self.source.slice(self.ahead(distance).span)
    }

    /// The text of the next token; empty at the end.
    pub fn peek(&self) -> &'a str {
        self.text_ahead(0)
    }

    pub fn at(&self, kind: TokenKind) -> bool {
        self.ahead(0).kind == kind
    }

    pub fn span(&self) -> Span {
        self.ahead(0).span
    }

    /// From `start` to the end of the last token taken.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].span)
    }

    pub fn take(&mut self) -> &'a str {
        let text = self.peek();
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        text
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        if found {
            self.take();
        }
        found
    }

    pub fn error(&self, message: impl ToString) -> Error {
        self.source.error(self.span(), message)
    }

    pub fn expected(&self, what: &str) -> Error {
        match self.peek() {
            "" => self.error(format!("expected {what}, but the file ends")),
            found => self.error(format!("expected {what}, found `{found:.60}`")),
        }
    }

    pub fn expect(&mut self, text: &str) -> Result<(), Error> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expect_end(&self) -> Result<(), Error> {
        if self.at(TokenKind::End) { Ok(()) } else { Err(self.expected("the end of the file")) }
    }

    pub fn name(&mut self, what: &str) -> Result<&'a str, Error> {
        if self.at(TokenKind::Name) { Ok(self.take()) } else { Err(self.expected(what)) }
    }

    pub fn number<T: std::str::FromStr>(&mut self, what: &str) -> Result<T, Error> {
        if !self.at(TokenKind::Number) {
            return Err(self.expected(what));
        }
        let number = self.peek().parse().map_err(|_| self.error("this number is too large"))?;
        self.take();
        Ok(number)
    }

    /// The text between quotation marks, unescaped.
    pub fn quoted(&mut self) -> Option<String> {
        let text = self.at(TokenKind::Quoted).then(|| self.take())?;
        let mut characters = text[1..text.len() - 1].chars();
        Some(
            std::iter::from_fn(|| characters.next().and_then(|c| if c == '\\' { characters.next() } else { Some(c) }))
                .collect(),
        )
    }

    /// Adds an item to a list whose length the text decides.
    pub fn push<T>(&self, list: &mut Vec<T>, item: T) -> Result<(), Error> {
        room::push(list, item, self.source, self.span())
    }

    /// Items with commas between them, up to and with the closing token.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        while !self.eat(close) {
            let item = item(self)?;
            self.push(&mut items, item)?;
            if self.peek() != close && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    pub fn too_deep(&self) -> Error {
        self.error(format!("the nesting is past the limit of {} levels", limits::NESTING))
    }

    /// Parses one level deeper, within the limit on nesting.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if self.depth > limits::NESTING {
            return Err(self.too_deep());
        }
        if self.position > self.measured + TOKENS_PER_MEASURE {
            self.measured = self.position;
            room::ensure(0, self.source, self.span())?;
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }
}
