//! A trace in ITF that a tool found on the module of `export --to tla`.
//!
//! Its variables have the module's names and are whole functions, and the elements of sorts count from 1.

use hyperreg_budget::Budget;
use hyperreg_check::witness::Execution;
use hyperreg_export::tla::terms::{Printer, UNTYPED};
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::{Binder, Domain, Instance, RuleSystem, Sort, State, Value};
use hyperreg_model::source::Source;
use hyperreg_model::{Runs, limits};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::report::{Witness, WitnessKind, itf};
use crate::runs::names::{self, Names};
use crate::runs::sizes::usual_sizes;

/// The indices of a slot, and its value.
type Entry = (Vec<Value>, Value);

fn integer(json: &Json) -> Option<i64> {
    json.as_i64().or_else(|| json.get("#bigint")?.as_str()?.parse().ok())
}

fn scalar(printer: &Printer, domain: &Domain, json: &Json) -> Option<Value> {
    let number = integer(json);
    let element = |&sort: &_| {
        let at = number?.checked_sub(printer.numbering.first(sort) + 1)?;
        (0..limits::SIZE as i64).contains(&at).then_some(Value::Element(sort, at as u32))
    };
    let text = json.as_str().unwrap_or_default();
    let bare = text.strip_prefix("ModelValue_").unwrap_or(text);
    // Apalache also takes a module whose model values lack the prefix that TLC needs.
    let prefixed = (bare.get(1..2) == Some("_")).then(|| format!("{UNTYPED}{bare}"));
    let symbols = [text, bare].into_iter().chain(prefixed.as_deref()).flat_map(|name| {
        let symbols = domain.symbols.iter().copied().map(Value::Symbol);
        symbols.filter(move |&symbol| printer.value(symbol).trim_matches('"') == name)
    });
    let plain = json.as_bool().map(Value::Bool).into_iter().chain(number.map(Value::Number));
    plain.chain(domain.sorts.iter().filter_map(element)).chain(symbols).find(|&value| domain.contains(value))
}

/// A function is a map, or a list if its keys count from 1.
fn entries(printer: &Printer, indices: &[Binder], domain: &Domain, json: &Json) -> Option<Vec<Entry>> {
    let Some((&index, rest)) = indices.split_first() else {
        return Some(vec![(Vec::new(), scalar(printer, domain, json)?)]);
    };
    let pairs: Vec<(Json, &Json)> = match json.get("#map") {
        Some(pairs) => pairs.as_array()?.iter().map(|pair| (pair[0].clone(), &pair[1])).collect(),
        None => (1..).map(Json::from).zip(json.get("#tup").unwrap_or(json).as_array()?).collect(),
    };
    let mut found = Vec::new();
    for (key, inner) in pairs {
        let key = scalar(printer, printer.terms.binder_domain(index), &key)?;
        found.extend(
            entries(printer, rest, domain, inner)?
                .into_iter()
                .map(|(tuple, value)| ([vec![key], tuple].concat(), value)),
        );
    }
    Some(found)
}

/// By state and by variable.
fn tables(printer: &Printer, system: &RuleSystem, trace: &Json) -> Option<Vec<Vec<Vec<Entry>>>> {
    let state = |state: &Json| {
        let variables = system
            .shown_variables()
            .map(|variable| (system.terms.variable(variable), &printer.variables[variable.0 as usize]));
        variables
            .map(|(declared, name)| entries(printer, &declared.indices, &declared.domain, state.get(name)?))
            .collect()
    };
    trace.get("states")?.as_array().filter(|states| !states.is_empty())?.iter().map(state).collect()
}

/// A sort is as large as the functions over it. Otherwise it has its given size, and room for every value that occurs.
fn sizes(mut sizes: Vec<usize>, tables: &[Vec<Vec<Entry>>]) -> Vec<usize> {
    let mut keyed = vec![0; sizes.len()];
    for (tuple, value) in tables.iter().flatten().flatten() {
        for (value, is_key) in tuple.iter().map(|&key| (key, true)).chain([(*value, false)]) {
            if let Value::Element(sort, at) = value {
                let size = &mut (if is_key { &mut keyed } else { &mut sizes })[sort.0 as usize];
                *size = (*size).max(at as usize + 1);
            }
        }
    }
    keyed.into_iter().zip(sizes).map(|(keyed, seen)| if keyed > 0 { keyed } else { seen }).collect()
}

fn state(system: &RuleSystem, instance: &Instance, table: &[Vec<Entry>]) -> Option<State> {
    let mut state = vec![None; instance.state_slots];
    for (variable, entries) in system.shown_variables().zip(table) {
        for (tuple, value) in entries {
            state[instance.slot(variable, tuple)?] = Some(*value);
        }
    }
    state.into_iter().collect()
}

/// `None` if the trace is one of ours, or is not over the module's variables. Its steps are not checked.
pub(super) fn read(
    system: &RuleSystem,
    source: &Source,
    processes: Option<usize>,
    budget: &Budget,
) -> Outcome<Option<Witness>> {
    let trace = serde_json::from_str(source.text()).ok().filter(|trace: &Json| trace["#meta"][itf::VERSION].is_null());
    let (Some(trace), Ok(printer)) = (trace, Printer::new(&system.terms, budget)) else { return Ok(None) };
    let Some(tables) = tables(&printer, system, &trace) else { return Ok(None) };
    let own = &system.terms.sorts[0];
    let mut given = usual_sizes(system, processes.or(own.fixed).unwrap_or(own.least));
    // Apalache lists the constants among the variables.
    for (sort, size) in (0..).map(Sort).zip(&mut given) {
        let told =
            integer(&trace["states"][0][printer.sort(sort).0]).filter(|it| (1..=limits::SIZE as i64).contains(it));
        *size = told.map_or(*size, |told| told as usize);
    }
    let instance = names::instance(&system.terms, &sizes(given, &tables))?;
    let Some(states) = tables.iter().map(|table| state(system, &instance, table)).collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    let Ok(loop_start) = Option::<usize>::deserialize(&trace["loop"]) else { return Ok(None) };
    let firings = vec![vec![None; states.len()]];
    let execution = Execution { runs: Runs { traces: vec![states], loop_start }, firings };
    let kind = if loop_start.is_some() { WitnessKind::Counterexample } else { WitnessKind::Path };
    let mut witness = Names::new(system, &instance).witness(&execution, &["t"], kind);
    witness.traces[0].steps.iter_mut().for_each(|moment| moment.action = None);
    Ok(Some(witness))
}
