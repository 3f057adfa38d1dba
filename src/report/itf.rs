//! Witnesses in the Informal Trace Format of Apalache and Quint.
//!
//! With one trace, the variables of the file are those of the system. With several, each trace is a
//! variable that holds a record. Every name is an identifier of TLA+, and `#meta` has the names that
//! had to change.

use std::collections::{BTreeMap, BTreeSet};

use hyperreg_model::error::Error;
use hyperreg_model::source::{Source, Span};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Datum, Entry, FORMAT_VERSION, Moment, Run, Variable, Witness, WitnessKind, parse_json};

/// The key of `#meta` that marks a trace as one of ours.
pub(crate) const VERSION: &str = "hyperreg-version";
const NAMES: &str = "hyperreg-names";
const SIZE: &str = "hyperreg-size";
const BOUND: &str = "hyperreg-bound";
const SORTS: &str = "hyperreg-sorts";

const KEYWORDS: &str = "ACTION ASSUME ASSUMPTION AXIOM BOOLEAN BY CASE CHOOSE CONSTANT CONSTANTS COROLLARY DEF DEFINE \
    DEFS DOMAIN ELSE ENABLED EXCEPT EXTENDS FALSE HAVE HIDE IF IN INSTANCE LAMBDA LEMMA LET LOCAL MODULE NEW OBVIOUS \
    OMITTED ONLY OTHER PICK PROOF PROPOSITION PROVE QED RECURSIVE STATE STRING SUBSET SUFFICES TAKE TEMPORAL THEN \
    THEOREM TRUE UNCHANGED UNION USE VARIABLE VARIABLES WITH WITNESS";

#[derive(Deserialize)]
struct Itf {
    #[serde(rename = "#meta", default)]
    meta: Value,
    vars: Vec<String>,
    states: Vec<Map<String, Value>>,
    #[serde(rename = "loop")]
    loop_start: Option<usize>,
}

/// The name itself if TLA+ takes it as an identifier, and else a similar one: `v_0` for `v[0]`.
fn tla_identifier(name: &str) -> String {
    let plain = name.replace(']', "").replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let is_taken =
        KEYWORDS.split(' ').any(|word| word == plain) || plain.starts_with("WF_") || plain.starts_with("SF_");
    if is_taken || !plain.contains(|c: char| c.is_ascii_alphabetic()) { format!("v_{plain}") } else { plain }
}

/// A different identifier for each name. Names that are identifiers already stay.
fn identifiers<'a>(names: impl Iterator<Item = &'a str>) -> BTreeMap<&'a str, String> {
    let names: BTreeSet<&str> = names.collect();
    let mut taken: BTreeSet<String> = names.iter().map(|&name| name.to_owned()).collect();
    let mut identifier = |name: &str| {
        let mut plain = tla_identifier(name);
        while plain != name && !taken.insert(plain.clone()) {
            plain.push('_');
        }
        plain
    };
    names.into_iter().map(|name| (name, identifier(name))).collect()
}

/// A variable of a run, as it is written.
struct Field<'a> {
    name: &'a str,
    identifier: &'a str,
    /// Apalache's type of its values. It has none for a mix of numbers and names, so those become strings.
    scalar: &'static str,
    is_list: bool,
}

impl<'a> Field<'a> {
    fn new(run: &Run, name: &'a str, identifier: &'a str) -> Field<'a> {
        let entries = || run.steps.iter().filter_map(|moment| moment.values.get(name));
        let all = |test: fn(&Datum) -> bool| entries().flat_map(Entry::data).all(test);
        let scalar = if all(|datum| matches!(datum, Datum::Bool(_))) {
            "Bool"
        } else if all(|datum| matches!(datum, Datum::Number(_))) {
            "Int"
        } else {
            "Str"
        };
        Field { name, identifier, scalar, is_list: entries().any(|entry| matches!(entry, Entry::Each(_))) }
    }

    fn type_name(&self) -> String {
        if self.is_list { format!("Seq({})", self.scalar) } else { self.scalar.to_owned() }
    }

    fn write(&self, moment: &Moment) -> Option<(String, Value)> {
        let datum = |datum: &Datum| match datum {
            Datum::Number(number) if self.scalar == "Int" => json!({ "#bigint": number.to_string() }),
            Datum::Number(number) => json!(number.to_string()),
            other => json!(other),
        };
        let value = match moment.values.get(self.name)? {
            Entry::One(one) => datum(one),
            Entry::Each(data) => data.iter().map(datum).collect(),
        };
        Some((self.identifier.to_owned(), value))
    }
}

/// Of a variant, which has a `tag` and a `value` and nothing else, only the tag is read.
fn read_datum(value: &Value) -> Option<Datum> {
    let Some(fields) = value.as_object() else { return Datum::deserialize(value).ok() };
    if let Some(digits) = fields.get("#bigint") {
        return digits.as_str().map(|digits| digits.parse().map_or(Datum::Text(digits.into()), Datum::Number));
    }
    let tag = fields.get("tag")?.as_str().filter(|_| fields.keys().all(|key| key == "tag" || key == "value"))?;
    Some(Datum::Text(tag.to_owned()))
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

impl Itf {
    /// The name that an identifier stands for.
    fn name(&self, identifier: &str) -> String {
        self.meta[NAMES][identifier].as_str().unwrap_or(identifier).to_owned()
    }

    /// We write no variants, so in our own files a record with a field `tag` is a trace like any other.
    fn is_trace(&self, value: &Value) -> bool {
        let is_record = value.as_object().is_some_and(|fields| fields.keys().all(|key| !key.starts_with('#')));
        is_record && (self.meta.get(VERSION).is_some() || read_entry(value).is_none())
    }

    /// Values that no system of ours can hold, such as sets, are left out: other tools add their own variables.
    fn run<'a>(&self, name: &str, states: impl Iterator<Item = Option<&'a Map<String, Value>>>) -> Run {
        let steps = states.map(|state| {
            let values =
                state.into_iter().flatten().filter_map(|(name, value)| Some((self.name(name), read_entry(value)?)));
            Moment { values: values.collect(), action: None }
        });
        let steps: Vec<Moment> = steps.collect();
        let names = steps.iter().take(1).flat_map(|moment| moment.values.keys());
        Run { name: self.name(name), variables: names.map(|name| Variable::new(name, false)).collect(), steps }
    }
}

/// The length of the first list in the first step.
fn first_length(traces: &[Run]) -> Option<usize> {
    traces.first()?.steps.first()?.values.values().find_map(|entry| match entry {
        Entry::Each(data) => Some(data.len()),
        Entry::One(_) => None,
    })
}

/// The name under which a step holds a variable: its own, or as Quint qualifies it, or as TLA+ must spell it.
fn stored_name<'a>(moment: &'a Moment, name: &str, all: &BTreeSet<&str>) -> Result<Option<&'a String>, Error> {
    if let Some((own, _)) = moment.values.get_key_value(name) {
        return Ok(Some(own));
    }
    let identifier = tla_identifier(name);
    let mut fitting = moment.values.keys().filter(|stored| {
        let last = stored.rsplit("::").next().unwrap_or(stored);
        last == name || last == identifier && !all.contains(last)
    });
    match (fitting.next(), fitting.next()) {
        (Some(one), Some(other)) => Err(Error::input(format!("in the witness, `{name}` may be `{one}` or `{other}`"))),
        (found, _) => Ok(found),
    }
}

impl Witness {
    /// The witness in the Informal Trace Format.
    pub fn to_itf(&self) -> String {
        let variables = self.traces.iter().flat_map(|run| &run.variables).map(|variable| variable.name.as_str());
        let names = identifiers(variables.chain(self.traces.iter().map(|run| run.name.as_str())));
        let fields = self.traces.iter().map(|run| {
            run.variables.iter().map(|Variable { name, .. }| Field::new(run, name, &names[name.as_str()])).collect()
        });
        let runs: Vec<(&Run, Vec<Field>)> = self.traces.iter().zip(fields).collect();
        let record_type = |fields: &[Field]| {
            let types: Vec<_> =
                fields.iter().map(|field| format!("{}: {}", field.identifier, field.type_name())).collect();
            format!("{{ {} }}", types.join(", "))
        };
        let types: Vec<(&str, String)> = match &runs[..] {
            [(_, fields)] => fields.iter().map(|field| (field.identifier, field.type_name())).collect(),
            runs => runs.iter().map(|(run, fields)| (names[run.name.as_str()].as_str(), record_type(fields))).collect(),
        };
        let states = (0..self.traces.iter().map(|run| run.steps.len()).min().unwrap_or(0)).map(|step| {
            let record = |(run, fields): &(&Run, Vec<Field>)| -> Map<String, Value> {
                fields.iter().filter_map(|field| field.write(&run.steps[step])).collect()
            };
            let mut state = match &runs[..] {
                [only] => record(only),
                runs => runs.iter().map(|run| (names[run.0.name.as_str()].clone(), record(run).into())).collect(),
            };
            state.insert("#meta".to_owned(), json!({ "index": step }));
            state
        });
        let vars: Vec<&str> = types.iter().map(|(identifier, _)| *identifier).collect();
        let types = BTreeMap::from_iter(types);
        let mut meta = json!({ "format": "ITF", "description": "Written by hyperreg", "varTypes": types, VERSION: FORMAT_VERSION });
        for (name, identifier) in names.iter().filter(|(name, identifier)| *name != identifier) {
            meta[NAMES][identifier] = json!(name);
        }
        if let Some(size) = self.size {
            meta[SIZE] = size.into();
        }
        if let Some(bound) = self.bound {
            meta[BOUND] = bound.into();
        }
        if !self.sorts.is_empty() {
            meta[SORTS] = json!(self.sorts);
        }
        let mut itf = json!({ "#meta": meta, "vars": vars, "states": states.collect::<Vec<_>>() });
        if let Some(start) = self.loop_start {
            itf["loop"] = start.into();
        }
        format!("{itf:#}\n")
    }

    /// Reads a trace in the Informal Trace Format. It is not checked against any system.
    pub fn from_itf(source: &Source) -> Result<Witness, Error> {
        let itf: Itf = parse_json(source)?;
        let Itf { meta, vars, states, loop_start } = &itf;
        let first = states.first().ok_or_else(|| source.error(Span::default(), "the trace has no states"))?;
        let is_trace = |name: &String| first.get(name).is_some_and(|value| itf.is_trace(value));
        let traces: Vec<Run> = match !vars.is_empty() && vars.iter().all(is_trace) {
            true => {
                vars.iter().map(|name| itf.run(name, states.iter().map(|state| state.get(name)?.as_object()))).collect()
            }
            false => vec![itf.run("t", states.iter().map(Some))],
        };
        let size = first_length(&traces).or_else(|| usize::deserialize(&meta[SIZE]).ok());
        let kind = if loop_start.is_some() { WitnessKind::Counterexample } else { WitnessKind::Path };
        let sorts = Vec::deserialize(&meta[SORTS]).unwrap_or_default();
        Ok(Witness { kind, size, sorts, bound: meta[BOUND].as_i64(), loop_start: *loop_start, traces })
    }

    /// The witness with a system's variables alone, under the system's names for them, and with the
    /// size that they show. `names` gives the variables of each trace.
    pub(crate) fn restricted<'a>(&self, names: impl Fn(usize) -> BTreeSet<&'a str>) -> Result<Witness, Error> {
        let mut witness = self.clone();
        for (trace, run) in witness.traces.iter_mut().enumerate() {
            let names = names(trace);
            for moment in &mut run.steps {
                let mut values = BTreeMap::new();
                for &name in &names {
                    let stored = stored_name(moment, name, &names)?;
                    values.extend(stored.map(|stored| (name.to_owned(), moment.values[stored].clone())));
                }
                moment.values = values;
            }
        }
        // A size that was read off a list holds only if that list belongs to the system.
        if first_length(&self.traces) == self.size {
            witness.size = first_length(&witness.traces);
        }
        Ok(witness)
    }
}
