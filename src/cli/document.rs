//! The JSON that the commands print.

use hyperreg::report::{FORMAT_VERSION, File, Report, Tracks};
use schemars::JsonSchema;
use serde::Serialize;

/// What a command prints with `--json`. `format` tells the kinds apart.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "format")]
pub enum Document<'a> {
    /// The result of `check`, `certify`, `explain` and `replay`.
    #[serde(rename = "hyperreg-report")]
    Report(&'a Report),
    /// Why a command has no result.
    #[serde(rename = "hyperreg-error")]
    Error(hyperreg::Error),
    /// The result of `tracks`.
    #[serde(rename = "hyperreg-tracks")]
    Tracks(&'a Tracks),
    /// The result of `suite`.
    #[serde(rename = "hyperreg-suite")]
    Suite(&'a super::suite::Summary),
    /// The result of `export`, `completions` and `man`.
    #[serde(rename = "hyperreg-files")]
    Files { files: &'a [File] },
    /// The result of `new`, and of `convert --out`.
    #[serde(rename = "hyperreg-new")]
    New { file: &'a str },
    /// The result of `conform`.
    #[serde(rename = "hyperreg-conformance")]
    Conformance(&'a hyperreg::report::Conformance),
    /// The result of `stated`.
    #[serde(rename = "hyperreg-stated")]
    Stated(&'a hyperreg::report::Stated),
    /// The result of `simulate`.
    #[serde(rename = "hyperreg-simulation")]
    Simulation(&'a hyperreg::Simulation),
    /// The result of `templates`.
    #[serde(rename = "hyperreg-templates")]
    Templates { templates: &'a [hyperreg::Template] },
    /// The result of `solvers`.
    #[serde(rename = "hyperreg-solvers")]
    Solvers { solvers: &'a [super::solvers::Solver] },
}

/// A document of hyperreg.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "hyperreg")]
struct Versioned<'a> {
    #[serde(flatten)]
    document: &'a Document<'a>,
    /// The version of the format. New fields and new kinds do not change it.
    version: u32,
}

pub fn schema() -> String {
    format!("{:#}\n", schemars::schema_for!(Versioned).as_value())
}

impl Document<'_> {
    pub fn to_json(&self) -> String {
        let versioned = Versioned { document: self, version: FORMAT_VERSION };
        serde_json::to_string_pretty(&versioned).expect("every map in a document has text for keys") + "\n"
    }
}
