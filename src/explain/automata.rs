//! Shows and explains a witness of a system that is given as automata.

use hyperreg_automata::system::{Configuration, Problem, Property};
use hyperreg_check::witness::configurations::can_move;
use hyperreg_model::Runs;
use hyperreg_model::error::Outcome;
use hyperreg_model::text::count;

use super::{fairness, formula};
use crate::inquiry::Inquiry;
use crate::report::{Answer, Explanation, Place, WitnessKind};
use crate::runs::describe;
use crate::runs::semantics::automata::AutomataRuns;

/// Takes a witness that has passed its check.
pub(crate) fn show_configurations(
    inquiry: &Inquiry,
    answer: &mut Answer,
    problem: &Problem,
    runs: &Runs<Configuration>,
) -> Outcome<()> {
    let (system, options, run) = (&problem.system, inquiry.context.options, &runs.traces[0]);
    let (size, last) = (run[0].len(), run.len() - 1);
    let describe = |runs: &_, names: &[&str], kind| describe::configurations(system, runs, names, kind);
    match &problem.property {
        Property::Formula(formula) => {
            let instance = AutomataRuns { system, formula, size, options };
            let names: Vec<&str> = formula.prefix.iter().map(|trace| trace.name.as_str()).collect();
            if super::show_formula(inquiry, answer, &instance, runs, |runs, kind| describe(runs, &names, kind))? {
                fairness::suggest(inquiry, answer, size, |budget| fairness::for_automata(&instance, budget))?;
            }
        }
        Property::Safety { bad } => {
            answer.witness = Some(describe(runs, &["t"], WitnessKind::Path));
            let summary = format!("A bad configuration is reached after {}.", count(last, "step"));
            let is_stuck =
                inquiry.extra("explanation", |budget| can_move(&system.step, &run[last], budget))? == Some(false);
            let summary = if is_stuck { summary + " No step leads on from it." } else { summary };
            let matters = |&process: &usize| {
                let mut undone = run[last].clone();
                undone[process].clone_from(&run[0][process]);
                !bad.has(&undone)
            };
            let blamed: Vec<usize> = (0..size).filter(matters).collect();
            let places = blamed.iter().flat_map(|&process| {
                let own = system.vocabulary.visible().filter(|variable| !variable.shared);
                own.map(move |it| Place { trace: "t".to_owned(), variable: it.name.clone(), process: Some(process) })
            });
            answer.explanation =
                Some(Explanation { step: Some(last), places: places.collect(), ..formula::plain(summary) });
            super::propose(inquiry, answer, last, &blamed, "")?;
        }
        Property::Game { .. } => {
            answer.witness = Some(describe(runs, &["t"], WitnessKind::Play));
            let end = if runs.loop_start.is_some() { "goes on for ever" } else { "ends where P2 cannot move" };
            answer.explanation = Some(formula::plain(format!("P1 can keep the game out of F. This play {end}.")));
        }
    }
    Ok(())
}
