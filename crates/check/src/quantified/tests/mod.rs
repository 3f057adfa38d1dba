//! Faulty proofs, and the facts that the checker assumes. The tests that need a search or Z3 are in the crate `hyperreg`.

mod facts;
mod faults;
mod generator;
mod lines;
mod structures;

use hyperreg_formats::language::{self, Protocol};
use hyperreg_model::source::Source;

fn read(text: &str) -> Protocol {
    language::read(&Source::new("protocol", text)).unwrap_or_else(|error| panic!("{error}\n{text}"))
}
