//! NuSMV models with finite domains.

mod flatten;
mod parse;

use crate::error::Error;
use crate::model::finite::Model;
use crate::source::Source;

pub(crate) fn read(source: &Source) -> Result<Model, Error> {
    flatten::flatten(source, &parse::modules(source)?)
}
