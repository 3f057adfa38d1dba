//! A report as a versioned JSON document.

use hyperreg_model::error::Error;
use hyperreg_model::source::{Source, Span};
use serde::{Deserialize, Serialize};

use super::Report;

/// The version of every JSON document. New fields and new kinds do not change it.
pub const FORMAT_VERSION: u32 = 1;

const FORMAT: &str = "hyperreg-report";

/// It is read apart from the content, since serde would hold all of a flattened document in memory twice.
#[derive(Deserialize)]
struct Heading {
    format: String,
    version: u32,
}

#[derive(Serialize)]
struct Stored<T> {
    format: String,
    version: u32,
    #[serde(flatten)]
    content: T,
}

/// Reads JSON, with an error that points into the text.
pub(crate) fn parse_json<T: serde::de::DeserializeOwned>(source: &Source) -> Result<T, Error> {
    serde_json::from_str(source.text()).map_err(|cause| {
        let lines = source.text().split_inclusive('\n').take(cause.line().saturating_sub(1));
        let at = (lines.map(str::len).sum::<usize>() + cause.column().saturating_sub(1)) as u32;
        let message = cause.to_string();
        let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        let misread = source.ensure_utf8(at as usize..at as usize + 1).err();
        misread.unwrap_or_else(|| source.error(Span { start: at, end: at + 1 }, message))
    })
}

/// A JSON document that states its format and version.
pub(crate) fn to_stored(content: &impl Serialize, format: &str) -> String {
    let stored = Stored { format: format.to_owned(), version: FORMAT_VERSION, content };
    serde_json::to_string_pretty(&stored).expect("every map in a document has text for keys") + "\n"
}

pub(crate) fn from_stored<T: serde::de::DeserializeOwned>(source: &Source, wanted: &str) -> Result<T, Error> {
    let Heading { format, version } = parse_json(source)?;
    if (format.as_str(), version) != (wanted, FORMAT_VERSION) {
        let cause = format!("this is version {version} of `{format}`, not version {FORMAT_VERSION} of `{wanted}`");
        return Err(source.error(Span::default(), cause));
    }
    parse_json(source)
}

impl Report {
    /// The document that `hyperreg check --json` prints.
    pub fn to_json(&self) -> String {
        to_stored(self, FORMAT)
    }

    /// Reads back what [`Report::to_json`] or `hyperreg check --json` wrote.
    pub fn from_json(source: &Source) -> Result<Report, Error> {
        from_stored(source, FORMAT)
    }
}
