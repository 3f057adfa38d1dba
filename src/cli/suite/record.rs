//! A run of a suite, kept in a folder with all that it takes to repeat it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hyperreg::Error;
use itertools::Itertools;
use tempfile::TempDir;
use toml::{Table, Value};

use super::cases::{Case, VERSION};
use super::{Suite, Summary};
use crate::cli::Document;
use crate::cli::files::{Guard, failed};

/// The file that marks a folder as a record.
pub const SUMMARY: &str = "hyperreg-run.json";

/// The name and the text of each input of a trial.
pub type Texts = Vec<(String, String)>;

pub fn tag(text: &str) -> Result<String, &'static str> {
    let is_plain = (1..=100).contains(&text.len()) && text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    is_plain.then(|| text.to_owned()).ok_or("a tag has up to 100 letters, digits, `-`, `_` and `.`")
}

/// A hidden folder, whose content gets its dated name once it is complete.
pub struct Draft(TempDir);

impl Suite {
    /// The command that repeats this run from inside its record.
    fn repetition(&self) -> String {
        let mut words = vec!["hyperreg".to_owned(), "suite".to_owned(), "suite.toml".to_owned()];
        let flags = [
            ("jobs", self.jobs.map(|jobs| jobs.to_string()).unwrap_or_default()),
            ("timeout", self.timeout.clone().unwrap_or_default()),
            ("solver", self.solver.join(",")),
            ("engine", self.engine.join(",")),
            ("runs", self.runs.to_string()),
            ("warmup", self.warmup.to_string()),
        ];
        words.extend(
            flags.into_iter().filter(|flag| !flag.1.is_empty()).flat_map(|(flag, value)| [format!("--{flag}"), value]),
        );
        words.extend((!self.flags.is_empty()).then(|| "--".to_owned()).into_iter().chain(self.flags.iter().cloned()));
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
    }
}

impl Draft {
    pub fn new(parent: &Path) -> Result<Draft, Error> {
        std::fs::create_dir_all(parent)
            .and_then(|()| tempfile::tempdir_in(parent))
            .map(Draft)
            .map_err(|cause| failed(parent, cause))
    }

    /// `texts` has what each trial read.
    pub fn finish(self, suite: &Suite, cases: &[Case], texts: &[Texts], summary: &Summary) -> Result<PathBuf, Error> {
        let folder = self.0.path().join("run");
        let write = |name: &str, text: &str| Guard::default().save(&folder.join(name), text);
        let mut copies = BTreeMap::new();
        for (path, text) in texts.iter().flatten() {
            if !copies.contains_key(path.as_str()) {
                let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy();
                let copy = format!("inputs/{}-{name}", copies.len() + 1);
                write(&copy, text)?;
                copies.insert(path.as_str(), copy);
            }
        }
        let entries = cases.iter().cloned().map(|mut case| {
            case.relocate(|path| copies.get(path).map_or(path, String::as_str).to_owned());
            Value::Table(case.entry())
        });
        let manifest =
            Table::from_iter([("version".into(), VERSION.into()), ("case".into(), Value::Array(entries.collect()))]);
        write("suite.toml", &manifest.to_string())?;
        write(
            "repeat.sh",
            &format!(
                "# Recorded with hyperreg {}.\ncd \"$(dirname \"$0\")\" && {}\n",
                summary.release,
                suite.repetition()
            ),
        )?;
        write("log.txt", &(summary.trials.iter().map(|trial| trial.log()).collect::<String>() + &summary.text(false)))?;
        write(SUMMARY, &Document::Suite(summary).to_json())?;
        let shard = suite.shard.map(|shard| shard.to_string());
        let name = [Some(summary.started.replace(':', "")), suite.tag.clone(), shard].into_iter().flatten().join("-");
        let mut names = (1..).map(|number| {
            self.0.path().with_file_name(if number == 1 { name.clone() } else { format!("{name}.{number}") })
        });
        let target = names.find(|path| !path.exists()).unwrap_or_default();
        std::fs::rename(&folder, &target).map_err(|cause| failed(&target, cause)).map(|()| target)
    }
}
