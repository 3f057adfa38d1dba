//! A report as a versioned JSON document.

use std::borrow::Cow;

use hyperreg_model::error::Error;
use hyperreg_model::source::{Source, Span};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{File, Lemma, Proof, ProofCase, ProofKind, QuantifiedProof, RegularProof, Report};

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

// The format has one object for both kinds of proof, with the fields of the other kind left empty.
/// Advice that the checker has accepted.
#[derive(Serialize, Deserialize, JsonSchema)]
struct StoredProof<'a> {
    #[serde(flatten)]
    regular: Cow<'a, RegularProof>,
    /// The lemmas of a quantified proof. Such a proof has no tracks, and its automaton has no states.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    lemmas: Vec<Lemma>,
    /// What else a quantified proof rests on, each as a line for the property.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    hints: Vec<String>,
    /// Those of the hints that say how the existential traces are built.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    witness_hints: Vec<String>,
    /// The other hints and the lemmas, by the case that needs them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    cases: Vec<ProofCase>,
    /// The advice as files that can be handed back.
    #[serde(default)]
    files: Cow<'a, [File]>,
}

impl Serialize for Proof {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (regular, QuantifiedProof { lemmas, hints, witness_hints, cases }) = match &self.kind {
            ProofKind::Regular(proof) => (Cow::Borrowed(&**proof), QuantifiedProof::default()),
            ProofKind::Quantified(proof) => {
                let mut empty = RegularProof::default();
                empty.invariant.name = "Invariant".to_owned();
                (Cow::Owned(empty), proof.clone())
            }
        };
        StoredProof { regular, lemmas, hints, witness_hints, cases, files: Cow::Borrowed(&self.files) }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Proof {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Proof, D::Error> {
        let StoredProof { regular, lemmas, hints, witness_hints, cases, files } =
            StoredProof::deserialize(deserializer)?;
        let kind = if regular.tracks.is_empty() && regular.invariant.accepting.is_empty() {
            ProofKind::Quantified(QuantifiedProof { lemmas, hints, witness_hints, cases })
        } else {
            ProofKind::Regular(Box::new(regular.into_owned()))
        };
        Ok(Proof { kind, files: files.into_owned() })
    }
}

impl JsonSchema for Proof {
    fn schema_name() -> Cow<'static, str> {
        "Proof".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        StoredProof::json_schema(generator)
    }
}
