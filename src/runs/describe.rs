//! Runs of bits and states, put into the user's names.

use hyperreg_automata::system::{Configuration, System};
use hyperreg_model::finite::FiniteProblem;
use hyperreg_model::interpret::{Interpreter, State};
use hyperreg_model::{Runs, Value};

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

/// Runs of finite-state models, for the traces of the prefix from `first` on.
pub(crate) fn states(problem: &FiniteProblem, runs: &Runs<State>, first: usize, kind: WitnessKind) -> Witness {
    let traces = runs.traces.iter().zip(first..).map(|(states, trace)| {
        let model = problem.model(trace);
        let names =
            || model.variables.iter().map(|variable| &variable.name).chain(model.shown.iter().map(|shown| &shown.0));
        let moment = |step: usize| {
            let interpreter =
                Interpreter::new(vec![(model, [&states[step], &states[runs.after(step).unwrap_or(step)]])]);
            let shown = model.shown.iter().map(|&(_, number)| interpreter.value(&model.definitions[number]));
            let values = states[step].iter().cloned().map(Some).chain(shown).map(|value| Entry::One(datum(value)));
            Moment { values: names().cloned().zip(values).collect(), action: None }
        };
        Run {
            name: problem.formula.prefix[trace].name.clone(),
            variables: names().map(|name| Variable::new(name, false)).collect(),
            steps: (0..states.len()).map(moment).collect(),
        }
    });
    Witness { kind, size: None, sorts: Vec::new(), bound: None, loop_start: runs.loop_start, traces: traces.collect() }
}
