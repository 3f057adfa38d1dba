//! The tokens and expressions that every textual format but Mata shares.

mod branching;
mod expression;
mod lexer;
mod native;
mod parser;
mod past;

pub(crate) use expression::{Expr, Grammar, Kind, Op, Unary};
pub(crate) use lexer::{Lexicon, Token, TokenKind, first_tokens};
pub(crate) use parser::Parser;
pub(crate) use past::Past;
