//! From a counterexample to a safety property: a condition that rules out its last step.
//!
//! The condition forbids the state before that step, cut down to what changes in the step or is to
//! blame after it. It is a guess, and nothing here checks it.

use crate::report::{Datum, Entry, Witness};

const INDICES: [&str; 4] = ["i", "j", "k", "l"];
const LITERALS: usize = 20;

fn literal(place: String, datum: &Datum) -> String {
    match datum {
        Datum::Bool(true) => place,
        Datum::Bool(false) => format!("!{place}"),
        value => format!("{place} = {value}"),
    }
}

/// The condition as a property of its own. `read` is the text of the part that fails at `step`.
pub(super) fn property(witness: &Witness, step: usize, blamed: &[usize], read: &str) -> Option<String> {
    let before = step.checked_sub(1)?;
    let entries = witness.traces.iter().flat_map(|run| {
        run.visible().filter_map(move |name| {
            Some((run, name, run.steps[before].values.get(name)?, run.steps[step].values.get(name)?))
        })
    });
    let moves = |process| {
        entries.clone().any(|(.., old, new)| matches!(old, Entry::Each(_)) && old.at(process) != new.at(process))
    };
    let processes: Vec<usize> =
        (0..witness.size.unwrap_or(0)).filter(|&process| blamed.contains(&process) || moves(process)).collect();
    let indices = INDICES.get(..processes.len())?;
    let mut literals: Vec<String> = indices.windows(2).map(|pair| pair.join(" < ")).collect();
    for (run, name, old, new) in entries {
        let trace = &run.name;
        match old {
            Entry::Each(data) => literals.extend(
                processes
                    .iter()
                    .zip(indices)
                    .map(|(&process, index)| literal(format!("{name}_{trace}[{index}]"), &data[process])),
            ),
            Entry::One(datum) if witness.size.is_some() => literals.push(literal(format!("{name}_{trace}"), datum)),
            Entry::One(datum) if old != new || read.contains(name) => {
                literals.push(literal(format!("{name}[{trace}]"), datum))
            }
            Entry::One(_) => {}
        }
    }
    let prefix: String = witness.traces.iter().map(|run| format!("forall {}. ", run.name)).collect();
    let bound: String = indices.iter().map(|index| format!("forall {index}. ")).collect();
    let is_free = witness.traces.iter().all(|run| !indices.contains(&run.name.as_str()));
    (is_free && (1..=LITERALS).contains(&literals.len()))
        .then(|| format!("{prefix}G ({bound}!({}))", literals.join(" & ")))
}
