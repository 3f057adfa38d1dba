//! The steps from machines and a formula to a verdict, the same for models and for instances.

use hyperreg_automata::ltl::{Ltl, LtlId};
use hyperreg_automata::omega::{Graph, Lasso, Symbolic, support};
use hyperreg_automata::{Bdd, Bdds};
use hyperreg_model::error::{Failure, Outcome, ensured};
use hyperreg_model::logic::{Quantifier, Trace};

use super::backend::{Backend, BuiltIn};
use super::decomposition::Claim;
use super::layout::{Layout, Traces, members};
use super::spot::Spot;
use super::systems::TraceSystem;
use crate::config::{Context, OmegaBackend, Step};

pub(super) struct Pipeline<'a> {
    pub g: &'a Bdds,
    pub context: &'a Context,
    pub jobs: usize,
    pub layout: Layout,
    pub ltl: Ltl,
    /// By trace.
    pub machines: Vec<TraceSystem>,
    /// Whether all traces have one machine.
    pub alike: bool,
    /// What the formula needs of each machine.
    pub systems: Vec<Symbolic>,
    /// Whether a witness is put to the inner quantifiers once more, by runs on that one word. This shares
    /// the automata with the search that found the witness, but no complement, SAT solver or simulation.
    pub confirms: bool,
}

pub(super) struct Answer {
    pub holds: bool,
    /// Over the variables of the outermost traces.
    pub witness: Option<Lasso>,
    pub traceless: bool,
}

fn universal(trace: &Trace) -> bool {
    trace.quantifier == Quantifier::Forall
}

impl<'a> Pipeline<'a> {
    pub fn uses(&self, step: Step) -> bool {
        self.context.config.uses(step)
    }

    pub fn backend(&self) -> Box<dyn Backend + 'a> {
        match self.context.config.omega_backend {
            OmegaBackend::BuiltIn => Box::new(BuiltIn { context: self.context, jobs: self.jobs }),
            OmegaBackend::Spot => Box::new(Spot { reduce: self.uses(Step::Reduction) }),
        }
    }

    fn first_without_trace(&self) -> Outcome<Option<usize>> {
        for (trace, machine) in self.machines.iter().enumerate().take(if self.alike { 1 } else { usize::MAX }) {
            if !machine.has_trace(self.g)? {
                return Ok(Some(trace));
            }
        }
        Ok(None)
    }

    /// With `fixed`, the outermost traces are that word.
    pub fn decide(self, mut prefix: &[Trace], mut body: LtlId, fixed: Option<&Lasso>) -> Outcome<Answer> {
        let traceless = self.context.timed("systems", || self.first_without_trace())?;
        if let Some(trace) = traceless {
            let holds = universal(&prefix[trace]);
            if prefix[..trace].iter().all(|outer| universal(outer) == holds) {
                return Ok(Answer { holds, witness: None, traceless: true });
            }
            (prefix, body) = (&prefix[..trace], if holds { Ltl::TRUE } else { Ltl::FALSE });
        }
        Ok(Answer { traceless: traceless.is_some(), ..self.decide_with_traces(prefix, body, fixed)? })
    }

    /// The same if every machine is known to have a trace, so that a quantifier whose trace is not read
    /// can be dropped.
    pub fn decide_with_traces(mut self, prefix: &[Trace], mut body: LtlId, fixed: Option<&Lasso>) -> Outcome<Answer> {
        let (g, context) = (self.g, self.context);
        let mut blocks: Vec<Traces> = Vec::new();
        for block in prefix.chunk_by(|a, b| a.quantifier == b.quantifier) {
            blocks.push(((1 << block.len()) - 1) << blocks.iter().sum::<Traces>().count_ones());
        }
        if prefix.last().is_some_and(universal) {
            body = self.ltl.not(body);
        }
        let (read, outermost) = (support(g, self.ltl.guards(body)), blocks.first().copied().unwrap_or(0));
        let reduced =
            |machine: &TraceSystem| if self.uses(Step::Quotient) { machine.cone(g, &read) } else { machine.whole(g) };
        self.systems = context.timed("quotient", || self.machines.iter().map(reduced).collect());
        self.systems.iter().for_each(|system| context.size("quotient", "state bits", system.state().len()));
        blocks.resize(blocks.len().max(1), 0);
        let cases = context.timed("decomposition", || self.decompose(&blocks, body));
        context.size("decomposition", "cases", cases.len());
        let ordered = match self.alike && fixed.is_none() && self.uses(Step::Symmetry) {
            true => context.timed("symmetry", || self.ordered_starts(body, outermost)),
            false => Bdd::TRUE,
        };
        let mut witness = None;
        for case in &cases {
            witness = match fixed {
                Some(word) => self.is_satisfied(case, word, outermost)?.then(|| word.clone()),
                None => self.satisfy(case, ordered, outermost)?,
            };
            if witness.is_some() {
                break;
            }
        }
        g.check()?;
        let holds = witness.is_some() != prefix.first().is_some_and(universal);
        Ok(Answer { holds, witness, traceless: false })
    }

    /// Outermost traces that satisfy the case and start in order.
    fn satisfy(&mut self, case: &Claim, ordered: Bdd, outermost: Traces) -> Outcome<Option<Lasso>> {
        let (g, context) = (self.g, self.context);
        let traces = case.free | self.layout.traces_in(g, ordered);
        let left = self.translate(case).and(g, &self.systems(traces)).and(g, &Symbolic::starting(ordered));
        let right = case.refuted.iter().map(|claim| self.eliminate(claim)).collect::<Outcome<Vec<_>>>()?;
        let found = context.timed("inclusion", || self.backend().counterexample(g, &left, &right, &self.layout))?;
        let Some(run) = found else { return Ok(None) };
        let word = context.timed("witness", || self.complete(&run, outermost))?;
        if self.confirms {
            let confirmed = || Ok::<_, Failure>(self.is_legal(&word, outermost) && self.accepts(&word, case, &right)?);
            ensured(context.timed("witness check", confirmed)?.then_some(()), "confirmation of the witness")?;
        }
        Ok(Some(word))
    }

    /// Whether each state is one of its machine, so that the variables which name conditions have their values.
    fn is_legal(&self, word: &Lasso, outermost: Traces) -> bool {
        let parts = members(outermost).flat_map(|trace| &self.machines[trace].assignments);
        let holds = |&guard: &Bdd| (0..word.steps.len()).all(|step| self.g.holds(guard, |var| word.value(step, var)));
        parts.flat_map(|part| &part.always).all(holds)
    }

    /// Whether the word satisfies the premise of the case, and no automaton of its refuted claims accepts it.
    fn accepts(&mut self, word: &Lasso, case: &Claim, refuted: &[Symbolic]) -> Outcome<bool> {
        let premise = self.translate(case);
        for (automaton, wanted) in [(&premise, true)].into_iter().chain(refuted.iter().map(|it| (it, false))) {
            if word.run_of(self.g, automaton, &mut self.layout)?.is_some() != wanted {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether the word is a run of the outermost systems that satisfies the case. This takes no
    /// complement of the outermost claims.
    fn is_satisfied(&mut self, case: &Claim, word: &Lasso, outermost: Traces) -> Outcome<bool> {
        let mut word = word.clone();
        for trace in members(outermost) {
            let Some(run) = self.follow(trace, &word)? else { return Ok(false) };
            word = word.zip(self.g, &run)?;
        }
        let refuted = case.refuted.iter().map(|claim| self.eliminate(claim)).collect::<Outcome<Vec<_>>>()?;
        self.accepts(&word, case, &refuted)
    }

    /// A run of the whole machine of a trace that agrees with the word on the variables that it has.
    fn follow(&self, trace: usize, word: &Lasso) -> Outcome<Option<Lasso>> {
        let (g, own) = (self.g, |var| self.layout.trace_of(var) == Some(trace));
        let product = word.project(own).automaton(g, &mut self.layout.clone()).and(g, &self.machines[trace].whole(g));
        Ok(Graph::new(g, &product).accepting_run()?.map(|run| run.project(own)))
    }

    /// Undoes the quotient: gives a value to every variable of every outermost trace.
    fn complete(&self, run: &Lasso, outermost: Traces) -> Outcome<Lasso> {
        let mut witness = run.project(|_| false);
        for trace in members(outermost) {
            let own = |var| self.layout.trace_of(var) == Some(trace);
            let (mut lasso, machine) = (run.project(own), &self.machines[trace]);
            let state = machine.assignments.iter().chain([&machine.constraints]).flat_map(Symbolic::state);
            if state.filter(|&var| own(var)).count() != lasso.vars.len() {
                lasso = ensured(self.follow(trace, &lasso)?, "run behind a run of a quotient")?;
            }
            witness = witness.zip(self.g, &lasso)?;
        }
        Ok(witness)
    }
}
