//! Witnesses in the Informal Trace Format of Apalache and Quint.
//!
//! With one trace, the variables of the file are those of the system. With several, each trace is a
//! variable that holds a record.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Datum, Entry, FORMAT_VERSION, Moment, Run, Variable, Witness, WitnessKind, parse_json};
use crate::error::Error;
use crate::source::{Source, Span};

#[derive(Deserialize)]
struct Itf {
    vars: Vec<String>,
    states: Vec<Map<String, Value>>,
    #[serde(rename = "loop")]
    loop_start: Option<usize>,
}

fn write_datum(datum: &Datum) -> Value {
    match datum {
        Datum::Number(number) => json!({ "#bigint": number.to_string() }),
        other => json!(other),
    }
}

fn write_moment(moment: &Moment) -> Map<String, Value> {
    let entry = |entry: &Entry| match entry {
        Entry::One(datum) => write_datum(datum),
        Entry::Each(data) => data.iter().map(write_datum).collect(),
    };
    moment.values.iter().map(|(name, value)| (name.clone(), entry(value))).collect()
}

fn read_datum(value: &Value) -> Option<Datum> {
    match (value.get("#bigint"), value.get("tag")) {
        (Some(digits), _) => {
            digits.as_str().map(|digits| digits.parse().map_or(Datum::Text(digits.into()), Datum::Number))
        }
        (_, tag) => Datum::deserialize(tag.unwrap_or(value)).ok(),
    }
}

/// A value for each process may be a list, a tuple, or a map from numbers.
fn read_entry(value: &Value) -> Option<Entry> {
    if let Some(pairs) = value.get("#map") {
        let pair = |pair: &Value| match read_datum(pair.get(0)?)? {
            Datum::Number(key) => Some((key, read_datum(pair.get(1)?)?)),
            _ => None,
        };
        let sorted = pairs.as_array()?.iter().map(pair).collect::<Option<BTreeMap<_, _>>>()?;
        return Some(Entry::Each(sorted.into_values().collect()));
    }
    match value.get("#tup").unwrap_or(value).as_array() {
        Some(values) => values.iter().map(read_datum).collect::<Option<_>>().map(Entry::Each),
        None => read_datum(value).map(Entry::One),
    }
}

/// Values that no system of ours can hold, such as sets, are left out: other tools add their own variables.
fn read_run<'a>(name: &str, states: impl Iterator<Item = Option<&'a Map<String, Value>>>) -> Run {
    let steps = states.map(|state| {
        let values = state.into_iter().flatten().filter_map(|(name, value)| Some((name.clone(), read_entry(value)?)));
        Moment { values: values.collect(), action: None }
    });
    let steps: Vec<Moment> = steps.collect();
    let names = steps.iter().take(1).flat_map(|moment| moment.values.keys());
    Run {
        name: name.to_owned(),
        variables: names.map(|name| Variable { name: name.clone(), hidden: false }).collect(),
        steps,
    }
}

impl Witness {
    /// The witness in the Informal Trace Format.
    pub fn to_itf(&self) -> String {
        let vars: Vec<&String> = match &self.traces[..] {
            [run] => run.variables.iter().map(|variable| &variable.name).collect(),
            runs => runs.iter().map(|run| &run.name).collect(),
        };
        let states = (0..self.traces.iter().map(|run| run.steps.len()).min().unwrap_or(0)).map(|step| {
            let mut state = match &self.traces[..] {
                [run] => write_moment(&run.steps[step]),
                runs => runs.iter().map(|run| (run.name.clone(), write_moment(&run.steps[step]).into())).collect(),
            };
            state.insert("#meta".to_owned(), json!({ "index": step }));
            state
        });
        let meta = json!({ "format": "ITF", "description": "Written by hyperreg", "hyperreg-version": FORMAT_VERSION });
        let mut itf = json!({ "#meta": meta, "vars": vars, "states": states.collect::<Vec<_>>() });
        if let Some(start) = self.loop_start {
            itf["loop"] = start.into();
        }
        format!("{itf:#}\n")
    }

    /// Reads a trace in the Informal Trace Format. It is not checked against any system.
    pub fn from_itf(source: &Source) -> Result<Witness, Error> {
        let Itf { vars, states, loop_start } = parse_json(source)?;
        let first = states.first().ok_or_else(|| source.error(Span::default(), "the trace has no states"))?;
        let is_record =
            |name: &String| first.get(name).is_some_and(|value| value.is_object() && read_entry(value).is_none());
        let traces: Vec<Run> = match !vars.is_empty() && vars.iter().all(is_record) {
            true => vars
                .iter()
                .map(|name| read_run(name, states.iter().map(|state| state.get(name)?.as_object())))
                .collect(),
            false => vec![read_run("t", states.iter().map(Some))],
        };
        let size = traces[0].steps[0].values.values().find_map(|entry| match entry {
            Entry::Each(data) => Some(data.len()),
            Entry::One(_) => None,
        });
        let kind = if loop_start.is_some() { WitnessKind::Counterexample } else { WitnessKind::Path };
        Ok(Witness { kind, size, loop_start, traces })
    }
}
