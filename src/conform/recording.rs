//! Stored runs in each of their formats, and the conversions between those.

use std::collections::BTreeMap;
use std::path::Path;

use hyperreg_check::witness::Checker;
use hyperreg_export::tla;
use hyperreg_formats::ktest;
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::source::Source;
use serde::de::IgnoredAny;

use super::schedule::{Schedule, execution};
use super::{any_system, system, tla_trace, witness};
use crate::load::input::{Input, Role};
use crate::load::with_budget;
use crate::options::Options;
use crate::report::{Report, Witness, parse_json};

/// A stored run of a protocol, or several in lock step.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Recording {
    /// The states of the runs.
    Witness(Witness),
    /// A trace in the Informal Trace Format: one of ours, or one that a tool found on the TLA+ export.
    Itf(Source),
    /// The bytes of a `.ktest` file of the C harness. It may also attempt steps that the model does not allow.
    Ktest(Vec<u8>),
}

impl Recording {
    /// The runs of a `.ktest` file, of a trace in the Informal Trace Format or of a result in JSON, each with the
    /// name of its property if it has one. Of a result, only those are taken that may be for the `wanted` property.
    pub fn read(path: impl AsRef<Path>, wanted: Option<&str>) -> Result<Vec<(Option<String>, Recording)>, Error> {
        let path = path.as_ref();
        let bytes = hyperreg_model::source::read_bytes(path, true)?;
        if ktest::is_ktest(&bytes) {
            return Ok(vec![(None, Recording::Ktest(bytes))]);
        }
        let source = Source::decode(path, &bytes);
        drop(bytes);
        if !parse_json::<BTreeMap<String, IgnoredAny>>(&source)?.contains_key("format") {
            return Ok(vec![(None, Recording::Itf(source))]);
        }
        let answers = Report::from_json(&source)?.properties.into_iter();
        let chosen =
            answers.filter(|answer| wanted.is_none() || answer.name.is_none() || answer.name.as_deref() == wanted);
        let found: Vec<_> =
            chosen.filter_map(|answer| Some((answer.name, Recording::Witness(answer.witness?)))).collect();
        if found.is_empty() {
            return Err(Error::input(format!("{}: the result holds no such witness", source.name())));
        }
        Ok(found)
    }

    pub(super) fn with_schedule<T: Send>(
        &self,
        input: &Input,
        options: &Options,
        work: impl FnOnce(&Schedule, &Checker) -> Outcome<T> + Send,
    ) -> Result<T, Error> {
        with_budget(input, options, |budget| {
            let system = system(input, options, budget)?;
            let schedule = match self {
                Recording::Ktest(bytes) => Schedule::of_ktest(&system, bytes, budget)?,
                _ => Schedule::of_witness(&system, &self.to_witness(input, options)?, options, budget)?,
            };
            work(&schedule, &schedule.checker(&system, budget))
        })
    }

    /// The states that the model goes through.
    pub fn to_witness(&self, input: &Input, options: &Options) -> Result<Witness, Error> {
        match self {
            Recording::Witness(witness) => Ok(witness.clone()),
            Recording::Itf(source) if input.get(Role::Protocol).is_some() => with_budget(input, options, |budget| {
                let system = any_system(input, options, budget)?;
                let found =
                    if system.is_unbounded() { None } else { tla_trace::read(&system, source, options.size, budget)? };
                Ok(found.map_or_else(|| Witness::from_itf(source), Ok)?)
            }),
            Recording::Itf(source) => Witness::from_itf(source),
            Recording::Ktest(_) => self.with_schedule(input, options, |schedule, checker| {
                Ok(witness(checker, &execution(&schedule.paths(checker)?, schedule.lasso), &[]))
            }),
        }
    }

    /// A `.ktest` file, on which the C harness takes the first of the runs.
    pub fn to_ktest(&self, input: &Input, options: &Options) -> Result<Vec<u8>, Error> {
        self.with_schedule(input, options, |schedule, checker| Ok(schedule.to_ktest(checker.system)?))
    }

    /// A TLA+ module with a predicate for each state, over the variables of [`Format::Tla`](crate::Format::Tla).
    pub fn to_tla(&self, input: &Input, options: &Options) -> Result<String, Error> {
        self.with_schedule(input, options, |schedule, checker| {
            let execution = execution(&schedule.paths(checker)?, schedule.lasso);
            tla::rules::behaviour(checker.system, checker.instance, &execution, checker.budget)
        })
    }
}
