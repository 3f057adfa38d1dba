//! A file or folder for each format that hyperreg reads or writes.

pub mod blocks;
pub mod cubicle;
mod explicit;
pub mod first_order;
mod foreign;
pub mod hoa;
pub mod hyperltl;
pub mod ivy;
pub mod ktest;
pub mod language;
pub mod mata;
pub mod murphi;
pub mod mypyvy;
pub mod parahyper;
mod program;
mod room;

mod smv;
mod syntax;
pub mod templates;
mod terms;

use hyperreg_model::error::Error;
use hyperreg_model::finite::Model;
use hyperreg_model::source::Source;
use hyperreg_model::typing::check_model;

/// Reads a finite model, whose format its first two tokens tell.
pub fn read_model(source: &Source) -> Result<Model, Error> {
    let checked = |model: Model| check_model(&model).map(|()| model);
    let model = match syntax::first_tokens(source) {
        ["MODULE", _] => smv::read(source),
        _ if hoa::begins(source) => hoa::Hoa::parse(source).and_then(|hoa| checked(hoa.model(source))),
        ["AP" | "Init" | "Variables", ":"] | ["aps", _] if source.text().contains("--BODY--") => {
            explicit::read(source).and_then(checked)
        }
        [_, ":"] => program::read(source).and_then(checked),
        // A bad character says more than the unknown format does.
        [first, _] => syntax::Parser::new(source, syntax::Lexicon::HYPERLTL).and_then(|_| {
            let cause =
                "expected a model: NuSMV (`MODULE`), HOA (`HOA:`), explicit states (`AP:`) or a program (`x : 1;`)";
            Err(source.error_at(first, cause))
        }),
    };
    model.map_err(|error| foreign::model(source).unwrap_or(error))
}

/// The second reading of a formula whose operators another tool groups in another way.
pub struct Regrouped<F> {
    pub formula: F,
    /// The first part that differs, with the parentheses of the first reading and with those of this one.
    pub parts: [String; 2],
    /// Each points at a part that differs.
    pub warnings: Vec<String>,
}
