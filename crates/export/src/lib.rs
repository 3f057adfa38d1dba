//! A problem in the languages of other tools: TLA+, NuSMV, Horn clauses and C.

pub mod c;
pub mod horn;
pub mod rules;
pub mod smv;
pub mod syntax;
pub mod tla;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The version that the first comment of each file states.
const FORMAT_VERSION: u32 = 1;

/// A text with the name to save it under.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct File {
    /// A name without a folder.
    pub name: String,
    /// The content.
    pub text: String,
}

impl File {
    /// A file of this name and content.
    pub fn new(name: &str, text: String) -> File {
        File { name: name.to_owned(), text }
    }
}

/// The first comment of a file.
pub fn signature() -> String {
    format!("Written by hyperreg, export format {FORMAT_VERSION}.")
}
