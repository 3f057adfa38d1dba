//! The check that every witness passes before it is shown, whoever found it.

use hyperreg_automata::system::{Configuration, Problem, Property};
use hyperreg_budget::Budget;
use hyperreg_check::witness::Flaw;
use hyperreg_model::Runs;
use hyperreg_model::error::Outcome;
use hyperreg_model::finite::FiniteProblem;
use hyperreg_model::interpret::{Interpreter, State};
use hyperreg_model::logic::Quantifier;
use hyperreg_model::logic::evaluate::Bindings;
use hyperreg_model::text::count;

use super::semantics::Semantics;
use super::semantics::automata::{AutomataRuns, can_move};
use super::semantics::models::ModelRuns;
use crate::options::Options;

/// Ends the function with a flaw unless the condition holds.
macro_rules! require {
    ($condition:expr, $($flaw:tt)+) => {
        if !$condition {
            return Ok(Some(format!($($flaw)+)));
        }
    };
}

pub(crate) fn shape<S>(runs: &Runs<S>, traces: usize, fits: impl Fn(usize, &S) -> bool) -> Outcome<Flaw> {
    require!(runs.traces.len() == traces, "it needs {}, not {}", count(traces, "trace"), runs.traces.len());
    let length = runs.traces[0].len();
    require!(
        length > 0 && runs.traces.iter().all(|run| run.len() == length),
        "its traces are empty or differ in length"
    );
    require!(runs.loop_start.is_none_or(|start| start < length), "its loop starts after its last step");
    let fit = runs.traces.iter().enumerate().all(|(trace, run)| run.iter().all(|state| fits(trace, state)));
    require!(fit, "its states do not all have the size and the variables of the system");
    Ok(None)
}

/// Whether each of the runs, which have the right shape, starts and moves as its system does.
pub(crate) fn moves<M: Semantics>(semantics: &M, runs: &Runs<M::State>, budget: &Budget) -> Outcome<Flaw> {
    for (trace, run) in runs.traces.iter().enumerate() {
        let name = &semantics.formula().prefix[trace].name;
        require!(semantics.starts(trace, &run[0], budget)?, "trace {name} does not start in an initial state");
        for (step, next) in (0..run.len()).filter_map(|step| Some((step, runs.after(step)?))) {
            let legal = semantics.steps(trace, &run[step], &run[next], budget)?;
            require!(legal, "on trace {name}, the system cannot move from step {step} to step {next}");
        }
    }
    Ok(None)
}

fn fairness<M: Semantics>(semantics: &M, runs: &Runs<M::State>, budget: &Budget) -> Outcome<Flaw> {
    for (trace, bound) in semantics.formula().prefix.iter().enumerate().take(runs.traces.len()) {
        let fair = semantics.is_fair(trace, runs, budget)?;
        require!(fair, "trace {} breaks a fairness condition or an assumption of its model", bound.name);
    }
    Ok(None)
}

/// Whether lassos along which the system can move are fair, and settle the formula.
pub(crate) fn meaning<M: Semantics>(semantics: &M, runs: &Runs<M::State>, budget: &Budget) -> Outcome<Flaw> {
    if let Some(flaw) = fairness(semantics, runs, budget)? {
        return Ok(Some(flaw));
    }
    let formula = semantics.formula();
    let holds = match semantics.alternates() {
        true => semantics.decide(&formula.body, runs, budget)?,
        false => semantics.evaluate(runs, budget, |on| on.values(&formula.body, &mut Bindings::new()))?[0],
    };
    budget.status()?;
    let wanted = formula.prefix[0].quantifier == Quantifier::Exists;
    require!(holds == wanted, "the formula is {holds} on its traces");
    Ok(None)
}

/// Whether the runs violate a formula that starts with ∀, or satisfy one that starts with ∃.
pub(crate) fn lassos<M: Semantics>(semantics: &M, runs: &Runs<M::State>, budget: &Budget) -> Outcome<Flaw> {
    lassos_with(semantics, runs, meaning, budget)
}

/// Checks the shape and the moves of lassos, and then what `last` asks of them.
fn lassos_with<M: Semantics>(
    semantics: &M,
    runs: &Runs<M::State>,
    last: fn(&M, &Runs<M::State>, &Budget) -> Outcome<Flaw>,
    budget: &Budget,
) -> Outcome<Flaw> {
    require!(runs.loop_start.is_some(), "it has no loop");
    let mut flaw = shape(runs, semantics.formula().outer_block(), |trace, state| semantics.fits(trace, state))?;
    for check in [moves, last] {
        flaw = if flaw.is_some() { flaw } else { check(semantics, runs, budget)? };
    }
    Ok(flaw)
}

/// Checks a witness that the finite pipeline has just found. It has put the inner quantifiers to it already.
pub(crate) fn states(problem: &FiniteProblem, runs: &Runs<State>, options: &Options, budget: &Budget) -> Outcome<Flaw> {
    let models = ModelRuns { problem, options };
    lassos_with(&models, runs, if models.alternates() { fairness } else { meaning }, budget)
}

/// Checks a witness of a parameterized problem. Of a play it checks the moves and that the goal is
/// missed: that the player could do no better is more than one play can show.
pub(crate) fn configurations(
    Problem { system, property }: &Problem,
    size: usize,
    runs: &Runs<Configuration>,
    options: &Options,
    budget: &Budget,
) -> Outcome<Flaw> {
    let movers = match property {
        Property::Formula(formula) => return lassos(&AutomataRuns { system, formula, size, options }, runs, budget),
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

/// Why the runs are not one path of the model to a state that breaks its `INVARSPEC`.
pub(crate) fn flaw_of_path(
    problem: &FiniteProblem,
    path: &Runs<State>,
    options: &Options,
    budget: &Budget,
) -> Outcome<Flaw> {
    let models = ModelRuns { problem, options };
    if let Some(flaw) = shape(path, 1, |trace, state| models.fits(trace, state))? {
        return Ok(Some(flaw));
    }
    let (last, mut holds) = (&path.traces[0][path.traces[0].len() - 1], true);
    let interpreter = Interpreter::new(vec![(problem.model(0), [last; 2])]);
    problem.formula.body.visit_atoms(&mut |condition| holds &= interpreter.holds(condition));
    Ok(moves(&models, path, budget)?.or(holds.then(|| "its last state keeps the invariant".to_owned())))
}
