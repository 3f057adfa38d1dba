//! The file that says what a certificate claims, and which files belong to it.

use std::collections::BTreeMap;

use hyperreg_model::error::Error;
use hyperreg_model::source::Source;
use serde::{Deserialize, Serialize};

use crate::load::input::Role;
use crate::report::{SortSize, Track, Verdict, from_stored, to_stored};

const FORMAT: &str = "hyperreg-certificate";

/// The inputs that a verdict is about. Hand-written advice is none of them.
pub(super) const ROLES: [Role; 7] = [
    Role::Formula,
    Role::InitialConfig,
    Role::SystemTransducer,
    Role::SymbolMapping,
    Role::Protocol,
    Role::Problem,
    Role::Model,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Evidence {
    Advice,
    Lemmas,
    Witness,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Listed {
    /// The flag of `check` that takes the file.
    pub role: String,
    pub file: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub verdict: Verdict,
    pub size: Option<usize>,
    /// The sizes of the other open sorts that the verdict is for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sorts: Vec<SortSize>,
    /// The values that constants of a protocol were given.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub constants: BTreeMap<String, String>,
    /// How a Murphi file was read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vary: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub declared_sizes: bool,
    /// The name of a protocol's property.
    pub property: Option<String>,
    pub stutter: bool,
    /// The verdict is also for the reading in which stuck runs repeat, although the evidence drops them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub both_readings: bool,
    /// The same for another tool's grouping of the formula.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub both_groupings: bool,
    pub assume_specs: bool,
    pub inputs: Vec<Listed>,
    pub evidence: Evidence,
    /// The files of the evidence.
    pub files: Vec<String>,
    /// For people: the checker derives the tracks from the input.
    #[serde(default)]
    pub tracks: Vec<Track>,
    /// The SHA-256 of each file that hyperreg wrote, by name. It tells what may be replaced, and proves nothing.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub written: BTreeMap<String, String>,
}

impl Listed {
    pub fn role(&self) -> Result<Role, Error> {
        let known = ROLES.into_iter().find(|role| role.flag() == self.role);
        known.ok_or_else(|| Error::input(format!("the certificate has an input of the unknown role `{}`", self.role)))
    }
}

impl Manifest {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.inputs.iter().map(|listed| &listed.file).chain(&self.files)
    }

    pub fn parse(source: &Source) -> Result<Manifest, Error> {
        let manifest: Manifest = from_stored(source, FORMAT)?;
        let is_plain = |name: &str| std::path::Path::new(name).file_name().is_some_and(|own| own == name);
        if let Some(name) = manifest.names().find(|name| !is_plain(name)) {
            let at = source.text().find(name.as_str()).map_or(0..0, |at| at..at + name.len());
            return Err(source.error_in(at, "a certificate names only files of its own folder"));
        }
        Ok(manifest)
    }

    pub fn to_json(&self) -> String {
        to_stored(self, FORMAT)
    }
}
