//! Runs of bits and states, put into the user's names.

use hyperreg_automata::system::{Configuration, System};
use hyperreg_model::finite::{FiniteProblem, TermKind};
use hyperreg_model::interpret::{Interpreter, State};
use hyperreg_model::{Runs, Value};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::report::{Action, Datum, Entry, Moment, Run, Variable, Witness, WitnessKind};

fn datum(value: Option<Value>) -> Datum {
    match value {
        Some(Value::Bool(value)) => Datum::Bool(value),
        Some(Value::Number(number)) => {
            number.try_into().map_or_else(|_| Datum::Text(number.to_string()), Datum::Number)
        }
        Some(Value::Symbol(name)) => Datum::Text(name.to_string()),
        None => Datum::Text("?".to_owned()),
    }
}

/// Runs of a system that is given as automata.
pub(crate) fn configurations(
    system: &System,
    runs: &Runs<Configuration>,
    names: &[&str],
    kind: WitnessKind,
) -> Witness {
    let variables = &system.vocabulary.variables;
    let moment = |trace: &[Configuration], step: usize| {
        let values = variables.iter().map(|variable| {
            let mut data: Vec<Datum> = trace[step].iter().map(|letter| datum(variable.value(letter))).collect();
            (variable.name.clone(), if variable.shared { Entry::One(data.swap_remove(0)) } else { Entry::Each(data) })
        });
        let moves = runs.after(step).filter(|_| kind == WitnessKind::Play);
        let action = moves.map(|_| Action::new(&format!("P{}", step % 2 + 1), Vec::new()));
        Moment { values: values.collect(), action }
    };
    let traces = runs.traces.iter().zip(names).map(|(trace, &name)| Run {
        name: name.to_owned(),
        variables: variables.iter().map(|v| Variable::new(&v.name, v.hidden)).collect(),
        steps: (0..trace.len()).map(|step| moment(trace, step)).collect(),
    });
    let size = runs.traces.first().and_then(|trace| trace.first()).map(Vec::len);
    Witness { kind, size, sorts: Vec::new(), bound: None, loop_start: runs.loop_start, traces: traces.collect() }
}

/// The definitions of a trace's model that the formula names, on any trace, each with its number.
pub(crate) fn definitions_read(problem: &FiniteProblem, trace: usize) -> Vec<(&str, usize)> {
    let (model, mut names) = (problem.model(trace), FxHashMap::<usize, &str>::default());
    let listed = model.shown.iter().map(|(name, number)| (name, TermKind::Definition(*number)));
    for (name, kind) in model.names.iter().map(|(name, kind)| (name, kind.clone())).chain(listed) {
        if let TermKind::Definition(number) = kind {
            names.entry(number).and_modify(|other| *other = name.as_str().min(other)).or_insert(name);
        }
    }
    let (mut pending, mut seen, mut found) = (Vec::new(), FxHashSet::default(), Vec::new());
    problem.formula.body.visit_atoms(&mut |atom| pending.push(atom));
    while let Some(term) = pending.pop() {
        match term.kind {
            TermKind::On(other) if !std::ptr::eq(problem.model(other), model) => {}
            TermKind::Definition(number) if !seen.insert(number) => {}
            TermKind::Definition(number) if let Some(name) = names.get(&number) => found.push((*name, number)),
            TermKind::Definition(number) => pending.extend(model.definitions.get(number)),
            _ => pending.extend(&term.operands),
        }
    }
    found.sort_by_key(|&(_, number)| number);
    found
}

/// Runs of finite-state models, for the traces of the prefix from `first` on.
pub(crate) fn states(problem: &FiniteProblem, runs: &Runs<State>, first: usize, kind: WitnessKind) -> Witness {
    let traces = runs.traces.iter().zip(first..).map(|(states, trace)| {
        let model = problem.model(trace);
        let listed = model.shown.iter().map(|(name, number)| (name.as_str(), *number));
        let shown: Vec<_> = listed.chain(definitions_read(problem, trace)).unique().collect();
        let names = || model.variables.iter().map(|variable| variable.name.as_str()).chain(shown.iter().map(|it| it.0));
        let moment = |step: usize| {
            let interpreter =
                Interpreter::new(vec![(model, [&states[step], &states[runs.after(step).unwrap_or(step)]])]);
            let shown = shown.iter().map(|&(_, number)| interpreter.value(&model.definitions[number]));
            let values = states[step].iter().cloned().map(Some).chain(shown).map(|value| Entry::One(datum(value)));
            Moment { values: names().map(str::to_owned).zip(values).collect(), action: None }
        };
        Run {
            name: problem.formula.prefix[trace].name.clone(),
            variables: names().map(|name| Variable::new(name, false)).collect(),
            steps: (0..states.len()).map(moment).collect(),
        }
    });
    Witness { kind, size: None, sorts: Vec::new(), bound: None, loop_start: runs.loop_start, traces: traces.collect() }
}
