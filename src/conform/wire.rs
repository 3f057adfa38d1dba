//! The lines of JSON between `conform` and an implementation.
//!
//! A request holds its values in the order of the protocol, which lets the C harness skip its structure.

use hyperreg_check::witness::Checker;
use hyperreg_export::rules::{ADAPTER_VERSION, Numbering, json_string, rule_labels};
use hyperreg_model::error::Error;
use hyperreg_model::rules::{Binder, Domain, Firing, RuleSystem, State, Value, Var};
use serde::Deserialize;
use serde_json::{Map, Value as Json};

use crate::runs::names::datum;

#[derive(Deserialize)]
struct Line {
    fired: Option<bool>,
    state: Map<String, Json>,
}

pub(super) struct Reply {
    pub fired: Option<bool>,
    /// The state of the code, or which of its values no state of the model has.
    pub state: Result<State, String>,
}

pub(super) struct Wire {
    numbering: Numbering,
    /// By rule.
    pub labels: Vec<String>,
}

/// A slot of a variable, counted from its first, as a message names it.
pub(super) fn place(checker: &Checker, variable: Var, offset: usize) -> String {
    let (terms, declared) = (&checker.system.terms, checker.system.terms.variable(variable));
    let tuple = checker.instance.tuples(terms, &declared.indices).swap_remove(offset);
    tuple.iter().fold(declared.name.clone(), |name, &index| format!("{name}[{}]", datum(terms, index)))
}

/// Adds the values of nested lists, one level for each index. `None` if they have another shape.
fn flatten<'j>(checker: &Checker, indices: &[Binder], json: &'j Json, values: &mut Vec<&'j Json>) -> Option<()> {
    let Some((&index, rest)) = indices.split_first() else {
        return (!json.is_array() && !json.is_object()).then(|| values.push(json));
    };
    let count = checker.system.terms.binder_domain(index).count(&checker.instance.sizes);
    json.as_array()
        .filter(|items| items.len() == count)?
        .iter()
        .try_for_each(|item| flatten(checker, rest, item, values))
}

impl Wire {
    pub fn new(system: &RuleSystem) -> Result<Wire, Error> {
        Ok(Wire { numbering: Numbering::new(&system.terms)?, labels: rule_labels(system) })
    }

    fn json(&self, checker: &Checker, value: Value) -> Json {
        match value {
            Value::Bool(truth) => truth.into(),
            Value::Number(number) => number.into(),
            Value::Symbol(symbol) => checker.system.terms.symbol_name(symbol).into(),
            Value::Element(sort, at) => (self.numbering.first(sort) + i64::from(at)).into(),
        }
    }

    fn value(&self, checker: &Checker, domain: &Domain, json: &Json) -> Option<Value> {
        let (number, symbols) = (json.as_i64(), domain.symbols.iter().copied().map(Value::Symbol));
        let element =
            |&sort: &_| Some(Value::Element(sort, number?.checked_sub(self.numbering.first(sort))?.try_into().ok()?));
        let plain = json.as_bool().map(Value::Bool).into_iter().chain(number.map(Value::Number));
        let mut readings = plain.chain(domain.sorts.iter().filter_map(element)).chain(symbols);
        readings.find(|&it| domain.position(it, &checker.instance.sizes).is_some() && self.json(checker, it) == *json)
    }

    fn nested(&self, checker: &Checker, indices: &[Binder], values: &[Value]) -> Json {
        let Some((&index, rest)) = indices.split_first() else { return self.json(checker, values[0]) };
        let count = checker.system.terms.binder_domain(index).count(&checker.instance.sizes);
        values.chunks(values.len() / count).map(|part| self.nested(checker, rest, part)).collect()
    }

    pub fn start(&self, checker: &Checker, state: &State) -> String {
        let Checker { system, instance, .. } = *checker;
        let sizes = system
            .terms
            .sorts
            .iter()
            .zip(&instance.sizes)
            .map(|(sort, size)| format!("{}:{size}", json_string(&sort.name)));
        let values = system.shown_variables().map(|variable| {
            let declared = system.terms.variable(variable);
            format!(
                "{}:{}",
                json_string(&declared.name),
                self.nested(checker, &declared.indices, &state[instance.slots(variable)])
            )
        });
        let (sizes, values) = (sizes.collect::<Vec<_>>().join(","), values.collect::<Vec<_>>().join(","));
        format!(r#"{{"op":"start","version":{ADAPTER_VERSION},"sizes":{{{sizes}}},"state":{{{values}}}}}"#)
    }

    pub fn fire(&self, checker: &Checker, Firing { step, chosen }: &Firing) -> String {
        let choice = |&choice: &Var| {
            let own = chosen.iter().filter(|(slot, _)| checker.instance.slots(choice).contains(slot));
            self.nested(
                checker,
                &checker.system.terms.variable(choice).indices,
                &own.map(|it| it.1).collect::<Vec<_>>(),
            )
        };
        let choices: Json = checker.system.rules[step.rule].choices.iter().map(choice).collect();
        let arguments: Json = step.arguments.iter().map(|&argument| self.json(checker, argument)).collect();
        format!(
            r#"{{"op":"fire","rule":{},"arguments":{arguments},"choices":{choices}}}"#,
            json_string(&self.labels[step.rule])
        )
    }

    /// An error says why the line is no reply at all.
    pub fn reply(&self, checker: &Checker, line: &[u8]) -> Result<Reply, String> {
        let Line { fired, state: given } = serde_json::from_slice(line).map_err(|cause| cause.to_string())?;
        let mut state = Vec::new();
        for variable in checker.system.shown_variables() {
            let (declared, mut values) = (checker.system.terms.variable(variable), Vec::new());
            let json = given.get(&declared.name).ok_or_else(|| format!("its state lacks `{}`", declared.name))?;
            flatten(checker, &declared.indices, json, &mut values)
                .ok_or_else(|| format!("`{}` does not have one value for each of its indices", declared.name))?;
            for (offset, json) in values.into_iter().enumerate() {
                let Some(value) = self.value(checker, &declared.domain, json) else {
                    let outside =
                        format!("`{}` is {json:.100}, which is outside its type", place(checker, variable, offset));
                    return Ok(Reply { fired, state: Err(outside) });
                };
                state.push(value);
            }
        }
        Ok(Reply { fired, state: Ok(state) })
    }
}
