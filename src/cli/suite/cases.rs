//! The cases of a suite: the properties of protocols, and the entries of manifests.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use clap::Parser;
use hyperreg::report::Cause;
use hyperreg::{Error, Report, Source, Verdict, Watchdog};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::{Spanned, Table, Value};

use super::apart::{Job, Outcome, Work};
use super::record::SUMMARY;
use crate::cli::Console;
use crate::cli::arguments::Request;
use crate::cli::files::failed;

pub const VERSION: i64 = 1;

/// What a case expects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Expected {
    #[default]
    Holds,
    Violated,
    Unknown,
    /// The hand-written advice is wrong.
    Rejected,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Case {
    pub name: String,
    /// Whether it comes from the list of a protocol's properties, for which all of them have been read.
    pub is_listed: bool,
    pub expected: Expected,
    /// The size of the verdict.
    pub size: Option<usize>,
    /// The flags of `check` without their dashes. Paths are relative to the working folder.
    #[serde(skip)]
    pub flags: Table,
    /// Whether it stands for all the properties of a file, each with its own `expect`.
    pub is_whole: bool,
}

#[derive(Parser)]
#[command(no_binary_name = true, args_override_self = true, disable_help_flag = true)]
struct Flags {
    #[command(flatten)]
    request: Request,
}

pub fn request(words: impl IntoIterator<Item = String>) -> Result<Request, Error> {
    Flags::try_parse_from(words).map(|flags| flags.request).map_err(|error| crate::cli::usage(&error))
}

fn values(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn words(flag: &str, value: &Value) -> Vec<String> {
    let word = |value: &Value| match value {
        Value::Boolean(set) => set.then(|| format!("--{flag}")),
        Value::String(text) => Some(format!("--{flag}={text}")),
        other => Some(format!("--{flag}={other}")),
    };
    values(value).iter().filter_map(word).collect()
}

impl Case {
    pub fn words(&self) -> impl Iterator<Item = String> {
        self.flags.iter().flat_map(|(flag, value)| words(flag, value))
    }

    /// Changes every path.
    pub fn relocate(&mut self, mut change: impl FnMut(&str) -> String) {
        let Ok(request) = request(self.words()) else { return };
        let files: BTreeSet<&str> = request.inputs.files().map(|(role, _)| role.flag()).collect();
        for (_, value) in self.flags.iter_mut().filter(|(flag, _)| files.contains(flag.replace('_', "-").as_str())) {
            let moved: Vec<Value> =
                values(value).iter().map(|path| change(path.as_str().unwrap_or_default()).into()).collect();
            *value = if let [only] = &moved[..] { only.clone() } else { moved.into() };
        }
    }

    pub fn is_met(&self, report: &Report) -> bool {
        report.properties.iter().all(|answer| {
            let is_refuted = answer.verdict == Verdict::Violated && answer.run_time_error.is_none();
            let verdict = match self.expected {
                _ if self.is_whole && answer.expected == Some(Verdict::Violated) => is_refuted,
                Expected::Holds => answer.verdict == Verdict::Holds,
                Expected::Violated => is_refuted,
                Expected::Unknown => answer.doubt.as_ref().is_some_and(|doubt| doubt.cause != Cause::Interrupted),
                Expected::Rejected => answer.rejection.is_some(),
            };
            verdict && (self.size.is_none() || self.size == answer.size)
        })
    }

    /// The case as an entry of a manifest.
    pub fn entry(&self) -> Table {
        let mut table = self.flags.clone();
        table.insert("name".into(), self.name.as_str().into());
        table.insert("expect".into(), format!("{:?}", self.expected).to_lowercase().into());
        table.extend(self.size.map(|size| ("expect-size".into(), Value::Integer(size as i64))));
        table
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    version: Option<Spanned<i64>>,
    #[serde(default)]
    case: Vec<Spanned<BTreeMap<String, Spanned<Value>>>>,
}

fn manifest(path: &Path, source: &Source) -> Result<Vec<Case>, Error> {
    let parsed = toml::from_str(source.text());
    let Manifest { version, case } = parsed.map_err(|cause| {
        let span = cause.span().unwrap_or_default();
        let misread = source.ensure_utf8(span.start..span.end.max(span.start + 1)).err();
        misread.unwrap_or_else(|| source.error_in(span, cause.message()))
    })?;
    if let Some(version) = version.filter(|version| *version.get_ref() != VERSION) {
        return Err(source.error_in(version.span(), format!("this hyperreg reads version {VERSION} of manifests")));
    }
    let read = |(number, entry): (usize, Spanned<BTreeMap<String, Spanned<Value>>>)| {
        if !entry.get_ref().contains_key("expect") {
            return Err(source.error_in(entry.span(), "a case needs `expect`: holds, violated, unknown or rejected"));
        }
        let mut case = Case { name: format!("{}:{}", path.display(), number + 1), ..Case::default() };
        for (key, value) in entry.into_inner() {
            let (span, value) = (value.span(), value.into_inner());
            // A list may have comments between its items, so the text of its span does not tell.
            if value.to_string().contains('\u{fffd}') {
                source.ensure_utf8(span.clone())?;
            }
            let wrong = |cause: toml::de::Error| source.error_in(span.clone(), cause.message());
            match key.as_str() {
                "name" => case.name = format!("{}:{}", path.display(), value.try_into::<String>().map_err(wrong)?),
                "expect" => case.expected = value.try_into().map_err(wrong)?,
                "expect-size" => case.size = value.try_into().map_err(wrong)?,
                _ => {
                    request(words(&key, &value)).map_err(|error| source.error_in(span, error.message))?;
                    case.flags.insert(key, value);
                }
            }
        }
        case.relocate(|file| path.with_file_name("").join(file).display().to_string());
        Ok(case)
    };
    case.into_iter().enumerate().map(read).collect()
}

/// A protocol that cannot be read is one case, which will fail with the cause.
fn protocol(path: &Path, words: &[String], console: &Console) -> Vec<Case> {
    let file = path.display().to_string();
    let job = Job { words: words.to_vec(), work: Work::List(file.clone()) };
    let whole =
        Case { flags: Table::from_iter([("protocol".into(), file.as_str().into())]), name: file, ..Case::default() };
    let Some(Outcome { properties, error: None, .. }) = (!console.cancel.is_cancelled()).then(|| job.run(console))
    else {
        return vec![Case { is_whole: true, ..whole }];
    };
    let case = |(name, expected): (String, Option<Verdict>)| {
        let expected = if expected == Some(Verdict::Violated) { Expected::Violated } else { Expected::Holds };
        let mut case = Case { name: format!("{}:{name}", whole.name), expected, is_listed: true, ..whole.clone() };
        case.flags.insert("property".into(), name.into());
        case
    };
    properties.into_iter().map(case).collect()
}

/// The cases of these files, and of the files in these folders, in the order of their names. Also gives the files
/// that they came from. `words` are the flags for every case.
pub fn find(paths: &[PathBuf], words: &[String], console: &Console) -> Result<(Vec<Case>, Vec<PathBuf>), Error> {
    let options = request(words.to_vec())?.settings.options(console);
    let (mut cases, mut seen) = (Vec::new(), BTreeSet::new());
    let mut pending: Vec<(PathBuf, bool)> = paths.iter().rev().map(|path| (path.clone(), true)).collect();
    while let Some((path, named)) = pending.pop() {
        let (name, extension) =
            (path.file_name().unwrap_or_default(), path.extension().unwrap_or_default().to_ascii_lowercase());
        let is_wanted = path.is_dir() || extension == "toml" || extension == "protocol";
        let is_output = name == "target" || path.join(SUMMARY).exists();
        if !named && (!is_wanted || is_output || name.as_encoded_bytes().starts_with(b"."))
            || !seen.insert(path.canonicalize().map_err(|cause| failed(&path, cause))?)
        {
            continue;
        }
        if path.is_dir() {
            let listed = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
            let listed: BTreeSet<PathBuf> = listed.map_err(|cause| failed(&path, cause))?;
            pending.extend(listed.into_iter().rev().map(|path| (path, false)));
        } else if extension != "toml" {
            cases.extend(protocol(&path, words, console));
        } else {
            let own = path.clone();
            let source = Watchdog::start(&options).run(move |_| Source::read(own))??;
            let is_other = source.text().parse::<Table>().is_ok_and(|table| !table.contains_key("case"));
            cases.extend(if is_other && !named { Vec::new() } else { manifest(&path, &source)? });
        }
    }
    Ok((cases, Vec::from_iter(seen)))
}
