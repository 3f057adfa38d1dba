//! Property templates.

use super::syntax::Expr;
use crate::error::Error;
use crate::model::Vocabulary;
use crate::source::Source;

/// The text that the use of a template stands for; `None` if the expression uses none.
pub(crate) fn expand_use(_: &Source, _: &Expr, _: &Vocabulary) -> Result<Option<Source>, Error> {
    Ok(None)
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    std::iter::empty()
}
