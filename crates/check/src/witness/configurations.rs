//! The check of a path or a play of a system that is given as automata.

use hyperreg_automata::system::{Configuration, Problem, Property};
use hyperreg_automata::{Bdds, Nfa, StoredNfa, Var};
use hyperreg_budget::Budget;
use hyperreg_model::Runs;
use hyperreg_model::error::Outcome;

use super::Flaw;
use super::runs::shape;

/// The automaton of one configuration.
pub fn word(g: &Bdds, configuration: &Configuration) -> Nfa {
    let mut nfa = Nfa { initial: vec![0], ..Nfa::empty() };
    for letter in configuration {
        let state = nfa.add_state(false);
        nfa.edges[state].push((g.cube((0..).step_by(2).zip(letter.iter().copied())), state + 1));
    }
    nfa.add_state(true);
    nfa
}

pub fn can_move(moves: &StoredNfa, from: &Configuration, budget: &Budget) -> Outcome<bool> {
    let g = Bdds::new(budget.clone());
    let stuck = moves.load(&g, |var: Var| var).intersect(&g, &word(&g, from))?.is_empty();
    Ok(g.check().map(|()| !stuck)?)
}

/// Checks the witness of a safety problem or a game. Of a play it checks the moves and that the goal is missed: that
/// the player could do no better is more than one play can show.
pub fn path_or_play(
    Problem { system, property }: &Problem,
    size: usize,
    runs: &Runs<Configuration>,
    budget: &Budget,
) -> Outcome<Flaw> {
    let movers = match property {
        Property::Formula(_) => return Ok(Some("a formula needs lassos".to_owned())),
        Property::Safety { .. } => [&system.step, &system.step],
        Property::Game { answer, .. } => [&system.step, answer],
    };
    let fits = |_, word: &Configuration| word.len() == size && word.iter().all(|letter| letter.len() == system.width());
    if let Some(flaw) = shape(runs, 1, fits)? {
        return Ok(Some(flaw));
    }
    let (run, last) = (&runs.traces[0], runs.traces[0].len() - 1);
    require!(system.initial.has(&run[0]), "it does not start in an initial configuration");
    for (step, next) in (0..run.len()).filter_map(|step| Some((step, runs.after(step)?))) {
        budget.check()?;
        require!(movers[step % 2].relates(&run[step], &run[next]), "no move leads from step {step} to step {next}");
    }
    if let Property::Safety { bad } = property {
        require!(bad.has(&run[last]), "it does not end in a bad configuration");
    }
    if let Property::Game { answer, goal, everywhere } = property {
        require!(last % 2 == 1 && runs.loop_start.is_none_or(|start| start % 2 == 0), "its players do not alternate");
        require!(runs.loop_start.is_some() || !can_move(answer, &run[last], budget)?, "it ends where P2 can move");
        let start = if *everywhere { runs.loop_start.unwrap_or(last) } else { 0 };
        let visit = (start..=last).find(|&step| goal.has(&run[step]));
        require!(visit.is_none(), "it reaches the goal at step {}", visit.unwrap_or(0));
    }
    Ok(None)
}
