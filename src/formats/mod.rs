//! A file or folder for each format that hyperreg reads or writes.

pub(crate) mod blocks;
pub(crate) mod cubicle;
mod explicit;
pub(crate) mod hoa;
pub(crate) mod hyperltl;
pub(crate) mod hyperltl_mso;
pub(crate) mod language;
pub(crate) mod mata;
mod program;
pub(crate) mod protocol;
mod smv;
mod syntax;
pub(crate) mod templates;
mod terms;

use crate::error::Error;
use crate::model::finite::Model;
use crate::model::typing::check_model;
use crate::source::Source;

/// Reads a finite model, whose format its first two tokens tell.
pub(crate) fn read_model(source: &Source) -> Result<Model, Error> {
    let model = match syntax::first_tokens(source) {
        ["MODULE", _] => smv::read(source)?,
        ["HOA", ":"] => hoa::Hoa::parse(source)?.model(source)?,
        ["AP" | "Init", ":"] if source.text().contains("--BODY--") => explicit::read(source)?,
        [_, ":"] => program::read(source)?,
        [first, _] => {
            // A bad character says more than the unknown format does.
            syntax::Parser::new(source, syntax::Lexicon::HYPERLTL)?;
            let cause =
                "expected a model: NuSMV (`MODULE`), HOA (`HOA:`), explicit states (`AP:`) or a program (`x : 1;`)";
            return Err(source.error_at(first, cause));
        }
    };
    check_model(&model).map(|()| model)
}
