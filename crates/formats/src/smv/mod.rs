//! NuSMV models with finite domains.

mod constraints;
mod declarations;
mod parse;
mod resolve;
mod specifications;

use std::cell::Cell;

use hyperreg_model::error::Error;
use hyperreg_model::finite::Model;
use hyperreg_model::source::Source;
use rustc_hash::FxHashSet;

use super::syntax::{Lexicon, Parser};
use parse::Module;

fn flatten(source: &Source, modules: &[Module]) -> Result<Model, Error> {
    let mut flattener = declarations::Flattener::new(source, modules)?;
    flattener.settle_all()?;
    flattener.read_constraints()?;
    flattener.finish()
}

/// In NuSMV a hyphen always continues a name, so that `a->b` compares `a-` with `b`. Other tools read an
/// arrow there. Such a word is therefore a name only in a file that declares it.
pub(crate) fn read(source: &Source) -> Result<Model, Error> {
    let parse = |is_name: &dyn Fn(&str) -> bool| parse::modules(Parser::with_odd_names(source, Lexicon::SMV, is_name)?);
    let has_odd_names = Cell::new(false);
    let greedy = parse(&|_| {
        has_odd_names.set(true);
        true
    });
    if !has_odd_names.get() {
        return flatten(source, &greedy?);
    }
    let read = |is_name: &dyn Fn(&str) -> bool| flatten(source, &parse(is_name)?);
    let place = |error: &Error| error.location.as_ref().map(|at| (at.line, at.column));
    match greedy {
        Ok(modules) => {
            let declared: FxHashSet<&str> = modules.iter().flat_map(Module::declared_words).collect();
            read(&|word| declared.contains(word)).or_else(|error| read(&|_| false).map_err(|_| error))
        }
        Err(error) => read(&|_| false).map_err(|other| std::cmp::max_by_key(error, other, place)),
    }
}
