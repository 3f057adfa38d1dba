//! Violations of safety problems and games at one size: a shortest path, or a play that avoids the goal.

use hyperreg_automata::system::{Configuration, Problem, Property};
use hyperreg_automata::{Bdd, Bdds, Move, Moves, Positions, StoredNfa, Var, shortest_path};
use hyperreg_model::Runs;
use hyperreg_model::error::Outcome;

/// Lengthens a play that has reached a lost state until it closes a loop or the prover has no answer. The
/// opponent moves to `trapped` states. Returns where the loop starts.
fn evade(
    g: &Bdds,
    vars: &[Var],
    [step, answer]: [&Moves; 2],
    trapped: Bdd,
    play: &mut Vec<Bdd>,
) -> Outcome<Option<usize>> {
    let (first, mut visited) = (play.len() - 1, play[play.len() - 1]);
    loop {
        let moves = g.and(step.after(play[play.len() - 1]), trapped);
        let closing = g.and(moves, answer.before(visited));
        play.push(g.pick_cube(if closing.is_false() { moves } else { closing }, vars));
        let answers = answer.after(play[play.len() - 1]);
        let loop_start = (first..play.len()).step_by(2).find(|&at| g.meets(play[at], answers));
        g.check()?;
        if loop_start.is_some() || answers.is_false() {
            return Ok(loop_start);
        }
        play.push(g.pick_cube(answers, vars));
        visited = g.or(visited, play[play.len() - 1]);
    }
}

/// The witness if a safety problem or a game is violated at this size.
pub(super) fn witness(g: &Bdds, problem: &Problem, size: usize) -> Outcome<Option<Runs<Configuration>>> {
    let width = problem.system.width() as Var;
    let (positions, letter) =
        (Positions { size, first: 0, stride: 2 * width }, Vec::from_iter((0..2 * width).step_by(2)));
    let vars = positions.spread(&letter);
    let unroll = |nfa: &StoredNfa| positions.unroll(g, &nfa.load(g, |var| var));
    let moves = |nfa: &StoredNfa| Moves::new(g, [Move { relation: unroll(nfa), changed: vars.clone() }]);
    let (start, step, mut loop_start) = (unroll(&problem.system.initial), moves(&problem.system.step), None);
    let path = match &problem.property {
        Property::Formula(_) => return Ok(None),
        Property::Safety { bad } => shortest_path(g, &vars, start, &[&step], unroll(bad))?,
        Property::Game { answer, goal, .. } => {
            let (answer, goal) = (moves(answer), unroll(goal));
            // The opponent avoids the goal from `lost` before its own move, and from `trapped` after it.
            let trapped = |lost: Bdd| g.and(!goal, !answer.before(!lost));
            let lost = g.fixpoint(!goal, |lost| Ok(g.and(lost, step.before(trapped(lost)))))?;
            let Some(mut play) = shortest_path(g, &vars, start, &[&step, &answer], lost)? else { return Ok(None) };
            loop_start = evade(g, &vars, [&step, &answer], trapped(lost), &mut play)?;
            Some(play)
        }
    };
    let configurations = |path: Vec<Bdd>| path.into_iter().map(|one| positions.least(g, one, &letter)).collect();
    let runs = path.map(|path| Runs { traces: vec![configurations(path)], loop_start });
    g.check()?;
    Ok(runs)
}
