//! Decides HyperLTL on finite systems, by eliminating trace quantifiers from the inside out.

mod backend;
mod branching;
mod decomposition;
mod elimination;
mod export;
mod layout;
mod pipeline;
mod rules;
mod spot;
mod symmetry;
mod systems;
#[cfg(test)]
mod tests;

use hyperreg_automata::ltl::{Ltl, Node};
use hyperreg_automata::omega::Lasso;
use hyperreg_automata::system::{Configuration, System};
use hyperreg_automata::{Bdd, Bdds, Var};
use hyperreg_budget::Budget;
use hyperreg_model::Runs;
use hyperreg_model::error::{Outcome, ensured};
use hyperreg_model::finite::FiniteProblem;
use hyperreg_model::interpret::State;
use hyperreg_model::logic::Hyper;
use hyperreg_race::portfolio::attempt;

use crate::config::Context;
use crate::tuning;
pub use branching::{check_branching, everywhere};
pub use export::{body_hoa, instance_body_hoa, instance_hoa, model_hoa};
use pipeline::{Answer, Pipeline};
pub use rules::check_rules;
use systems::instance::Processes;
use systems::translation::{Order, Translation, Translator};

/// What a short search has shown about states without a successor.
#[derive(Clone, Debug, Default)]
pub enum Stuck<Path> {
    /// None is reachable.
    #[default]
    Never,
    /// The search was cut short.
    Perhaps,
    /// This path leads to one.
    After(Path),
}

impl<Path> Stuck<Path> {
    pub fn is_possible(&self) -> bool {
        !matches!(self, Stuck::Never)
    }

    pub fn path(self) -> Option<Path> {
        if let Stuck::After(path) = self { Some(path) } else { None }
    }

    pub fn try_map<T>(self, change: impl FnOnce(Path) -> Outcome<T>) -> Outcome<Stuck<T>> {
        Ok(match self {
            Stuck::Never => Stuck::Never,
            Stuck::Perhaps => Stuck::Perhaps,
            Stuck::After(path) => Stuck::After(change(path)?),
        })
    }

    /// Adds what was shown about another system. The first path stays.
    pub fn add(&mut self, other: Stuck<Path>) {
        if other.is_possible() && !matches!(self, Stuck::After(_)) {
            *self = other;
        }
    }
}

/// The verdict on a finite system whose states are `S`.
#[derive(Clone, Debug)]
pub struct Decision<S> {
    pub holds: bool,
    /// Lassos for the outermost block of traces, if it is a violated ∀ or a satisfied ∃.
    pub witness: Option<Runs<S>>,
    /// Whether a run can get stuck. The path comes with the trace whose model it is of.
    pub deadlock: Stuck<(usize, Vec<S>)>,
    /// Some model has no trace.
    pub traceless: bool,
}

impl Answer {
    /// `states` reads the run of one of the outermost traces from a lasso.
    fn decision<S>(
        self,
        outermost: usize,
        deadlock: Stuck<(usize, Vec<S>)>,
        states: impl Fn(&Lasso, usize) -> Outcome<Vec<S>>,
    ) -> Outcome<Decision<S>> {
        let runs = |lasso: Lasso| -> Outcome<_> {
            let traces = (0..outermost).map(|trace| states(&lasso, trace)).collect::<Outcome<_>>()?;
            Ok(Runs { traces, loop_start: Some(lasso.loop_start) })
        };
        Ok(Decision {
            holds: self.holds,
            witness: self.witness.map(runs).transpose()?,
            deadlock,
            traceless: self.traceless,
        })
    }
}

/// `literals` gives the variables of one trace their values in one state.
fn word<S>(runs: &Runs<S>, literals: impl Fn(&S, usize) -> Outcome<Vec<(Var, bool)>>) -> Outcome<Lasso> {
    let length = runs.traces.iter().map(Vec::len).min().unwrap_or(1);
    let loop_start = ensured(runs.loop_start.filter(|&start| start < length), "loop of a witness")?;
    let mut word = Lasso { vars: Vec::new(), steps: Vec::new(), loop_start };
    for step in 0..length {
        let all = runs.traces.iter().enumerate().map(|(trace, states)| literals(&states[step], trace));
        let mut all = all.collect::<Outcome<Vec<_>>>()?.concat();
        all.sort_unstable();
        word.vars = all.iter().map(|literal| literal.0).collect();
        word.steps.push(all.iter().map(|literal| literal.1).collect());
    }
    Ok(word)
}

/// With `fixed`, the outermost block of traces is restricted to these lassos. If the formula alternates, a
/// witness has been confirmed against the inner quantifiers.
pub fn check_models(
    problem: &FiniteProblem,
    fixed: Option<&Runs<State>>,
    context: &Context,
    budget: &Budget,
) -> Outcome<Decision<State>> {
    let translator = Translator::new(problem, context);
    in_a_good_order(&translator, context, budget, |g, order| {
        decide_models(g, problem, translator.translate(g, order)?, fixed, context)
    })
}

/// Tries the first order of variables briefly, and then looks for the best.
fn in_a_good_order<T>(
    translator: &Translator,
    context: &Context,
    budget: &Budget,
    decide: impl Fn(&Bdds, &Order) -> Outcome<T>,
) -> Outcome<T> {
    let orders = translator.orders();
    let decide = |order: &Order, budget: &Budget| {
        context.progress(|| "translating the models".to_owned());
        Bdds::scope(budget, |g| decide(g, order))
    };
    if let [only] = &orders[..]
        && only.len() <= 2
    {
        return decide(only, budget);
    }
    match attempt(budget, tuning::FIRST_ORDER_WORK, |share| decide(&orders[0], &share))? {
        Some(decision) => Ok(decision),
        None => decide(&context.timed("order", || translator.best(&orders, budget))?, budget),
    }
}

fn decide_models(
    g: &Bdds,
    problem: &FiniteProblem,
    Translation { layout, traces, machines, deadlock, ltl, body }: Translation,
    fixed: Option<&Runs<State>>,
    context: &Context,
) -> Outcome<Decision<State>> {
    let (formula, config) = (&problem.formula, &context.config);
    if problem.model(0).counts_every_path {
        let condition = if let Node::Release(_, condition) = ltl.node(body) { *condition } else { body };
        let bad = !ensured(ltl.guards(condition).next(), "condition of an invariant")?;
        let path = context.timed("reachability", || machines[0].path_to(g, bad))?;
        let witness = path.map(|path| traces[0].states(&path)).transpose()?;
        let witness = witness.map(|path| Runs { traces: vec![path], loop_start: None });
        let traceless = witness.is_none() && machines[0].path_to(g, Bdd::TRUE)?.is_none();
        return Ok(Decision { holds: witness.is_none(), witness, deadlock: Stuck::Never, traceless });
    }
    let fixed = fixed.map(|runs| word(runs, |state, trace| traces[trace].literals(state))).transpose()?;
    context.progress(|| "eliminating the trace quantifiers".to_owned());
    let (alike, confirms) = (problem.models.len() == 1, formula.outer_block() < formula.prefix.len());
    let pipeline =
        Pipeline { g, context, jobs: config.jobs, layout, ltl, machines, alike, systems: Vec::new(), confirms };
    let answer = pipeline.decide(&formula.prefix, body, fixed.as_ref());
    g.check()?;
    answer?.decision(formula.outer_block(), deadlock, |lasso, trace| traces[trace].states(lasso))
}

/// Decides the instance of a parameterized system at one size; `None` if the system has no initial
/// configuration of that size. Stuck runs are dropped: pass [`System::stuttering`] to keep them.
///
/// It keeps one thread busy at a time, so it may be a task of a race.
pub fn check_size(
    system: &System,
    formula: &Hyper,
    size: usize,
    fixed: Option<&Runs<Configuration>>,
    context: &Context,
    budget: &Budget,
) -> Outcome<Option<Decision<Configuration>>> {
    Bdds::scope(budget, |g| {
        let (traces, mut ltl) = (formula.prefix.len().max(1), Ltl::new());
        let mut instance = Processes::new(g, system, size, traces);
        let Some(machines) = context.timed("systems", || instance.machines(system, traces)) else {
            return Ok(None);
        };
        let deadlock = context
            .timed("systems", || machines[0].deadlock(g))?
            .try_map(|path| Ok((0, instance.configurations(&path, 0))))?;
        let body = context.timed("atoms", || instance.formula(&mut ltl, &formula.body, &mut Vec::new()))?;
        let fixed = fixed.map(|runs| word(runs, |state, trace| Ok(instance.literals(state, trace)))).transpose()?;
        let (layout, machines) = (instance.layout.clone(), machines.into_iter().take(formula.prefix.len()).collect());
        let pipeline =
            Pipeline { g, context, jobs: 1, layout, ltl, machines, alike: true, systems: Vec::new(), confirms: false };
        let answer = pipeline.decide(&formula.prefix, body, fixed.as_ref());
        answer?
            .decision(formula.outer_block(), deadlock, |lasso, trace| Ok(instance.configurations(lasso, trace)))
            .map(Some)
    })
}
