//! The tokens and expressions that every textual format but Mata shares.

mod expression;
mod lexer;
mod parser;

pub(crate) use expression::{Expr, Grammar, Kind, Op, Unary};
pub(crate) use lexer::{Lexicon, Token, TokenKind, first_tokens};
pub(crate) use parser::Parser;
