//! One size of a system that is given as automata.

use std::collections::BTreeMap;

use hyperreg_automata::system::{Problem, Property, Vocabulary};
use hyperreg_automata::{Bdds, StoredNfa, Var};
use hyperreg_budget::Budget;
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::logic::evaluate::{Bindings, atom_holds, values_of};
use hyperreg_model::logic::{Formula, Quantifier};
use hyperreg_model::{Domain, Value};

use super::{RESERVED, SMV, TEMPORAL, trace_name};
use crate::syntax::{Circuit, Identifiers, Membership, Syntax, Writer, membership, owner, prefix, values_where};
use crate::{File, signature};

struct Model<'a> {
    vocabulary: &'a Vocabulary,
    size: usize,
    /// By variable, and then by process.
    names: Vec<Vec<String>>,
    symbols: BTreeMap<Value, String>,
    budget: &'a Budget,
    bindings: Bindings,
}

impl Model<'_> {
    fn value(&self, value: &Value) -> String {
        self.symbols.get(value).cloned().unwrap_or_else(|| value.to_string())
    }

    /// That the variable, written as `place`, has one of these values.
    fn among(&self, variable: usize, place: &str, values: &[Value]) -> String {
        let domain = &self.vocabulary.variables[variable].domain;
        let equal = |value: &Value| match value {
            Value::Bool(true) => place.to_owned(),
            Value::Bool(false) => SMV.negate(place),
            value => format!("({place} = {})", self.value(value)),
        };
        if values.len() as u64 == domain.len() { SMV.constant(true) } else { SMV.join(false, values.iter().map(equal)) }
    }

    /// Adds definitions that run the automaton along the processes, and returns the condition that it accepts.
    fn unroll(&self, name: &str, stored: &StoredNfa, definitions: &mut Vec<(String, String)>) -> Outcome<String> {
        let g = Bdds::new(self.budget.clone());
        let nfa = stored.load(&g, |var| var);
        let mut reached: Vec<String> = (0..nfa.len()).map(|state| SMV.constant(nfa.initial.contains(&state))).collect();
        for process in 0..self.size {
            let test = |var: Var| {
                let (bit, variable) = (var as usize / 2, owner(self.vocabulary, var as usize / 2));
                let own = &self.names[variable][process];
                let values = values_where(&self.vocabulary.variables[variable], |is_set| is_set(bit));
                self.among(variable, &if var % 2 == 1 { format!("next({own})") } else { own.clone() }, &values)
            };
            let part = |number: usize| format!("_{name}_p{process}_g{number}");
            let state = |state: usize| format!("_{name}_p{process}_q{state}");
            reached = Circuit::new(&g, &SMV, &test, &part).advance(&nfa, &reached, state, definitions)?;
        }
        Ok(SMV.accepts(&nfa, reached))
    }
}

impl Writer for Model<'_> {
    const SYNTAX: Syntax = SMV;
    const TEMPORAL: [&'static str; 4] = TEMPORAL;

    fn budget(&self) -> &Budget {
        self.budget
    }

    fn special(&mut self, formula: &Formula) -> Outcome<Option<String>> {
        if let Some(Membership { trace, variable, at, values }) = membership(self.vocabulary, formula, self.budget)? {
            let flags = self.bindings.iter().rfind(|(bound, _)| *bound == at).map(|(_, flags)| flags);
            let process = flags.and_then(|flags| flags.iter().position(|&set| set)).unwrap_or(0);
            return Ok(Some(self.among(
                variable,
                &format!("{}[{}]", self.names[variable][process], trace_name(trace)),
                &values,
            )));
        }
        Ok(match formula {
            Formula::Atom(atom) => Some(SMV.constant(atom_holds(atom, &self.bindings, |_, _, _| false))),
            Formula::Quantified(quantifier, index, body) => {
                let mut cases = Vec::new();
                for value in values_of(*index, self.size) {
                    self.budget.check()?;
                    self.bindings.push((*index, value));
                    cases.push(self.text(body)?);
                    self.bindings.pop();
                }
                cases.dedup();
                Some(SMV.join(*quantifier == Quantifier::Forall, cases))
            }
            _ => None,
        })
    }
}

pub fn write(Problem { system, property }: &Problem, size: usize, budget: &Budget) -> Outcome<Vec<File>> {
    let (vocabulary, mut identifiers) = (&system.vocabulary, Identifiers::new(RESERVED));
    let names = (vocabulary.variables.iter())
        .map(|variable| (0..size).map(|process| identifiers.fresh(&format!("{}_{process}", variable.name))).collect());
    let mut model =
        Model { vocabulary, size, names: names.collect(), symbols: BTreeMap::new(), budget, bindings: Vec::new() };
    let mut text = format!("-- {}\n-- The system with {size} processes.\nMODULE main\nVAR\n", signature());
    let mut unchanged = Vec::new();
    for (number, variable) in vocabulary.variables.iter().enumerate() {
        let mut kind = variable.domain.to_string();
        if let Domain::Values(values) = &variable.domain {
            for value in values.iter().filter(|value| value.number().is_none()) {
                model.symbols.entry(value.clone()).or_insert_with(|| identifiers.fresh(&value.to_string()));
            }
            kind = format!("{{{}}}", values.iter().map(|value| model.value(value)).collect::<Vec<_>>().join(", "));
        }
        for name in &model.names[number] {
            text += &format!("  {name} : {kind};\n");
            unchanged.push(format!("(next({name}) = {name})"));
        }
    }
    let mut definitions = Vec::new();
    let initial = model.unroll("init", &system.initial, &mut definitions)?;
    let mut step = model.unroll("step", &system.step, &mut definitions)?;
    let formula = match property {
        Property::Formula(formula) => prefix(formula, trace_name) + &model.text(&formula.body)?,
        Property::Safety { bad } => {
            let bad = model.unroll("bad", bad, &mut definitions)?;
            definitions.push(("bad".to_owned(), bad));
            // A bad configuration counts even if the run cannot go on.
            step = SMV.join(false, [step, SMV.join(true, unchanged)]);
            "forall T1. G !bad[T1]".to_owned()
        }
        Property::Game { .. } => {
            return Err(Error::usage("a game is no property of traces, so NuSMV cannot hold it").into());
        }
    };
    text += if definitions.is_empty() { "" } else { "DEFINE\n" };
    text.extend(definitions.iter().map(|(name, body)| format!("  {name} := {body};\n")));
    text += &format!("INIT {initial}\nTRANS {step}\n");
    Ok(vec![File::new("model.smv", text), File::new("formula.hltl", formula + "\n")])
}
