//! The search for lemmas that are inductive and imply some goals, in a small instance and all smaller ones.
//!
//! A SAT solver finds a state that breaks a goal, or a step into the cube of a lemma: a counterexample to induction.
//! The literals that make it so are a pool, and its lightest subset that no sampled state satisfies is the next cube.
//! A cube that turns out to be reachable is dropped. Only the cubes that an unsatisfiable core has used are tried in
//! turn. This follows Conchon, Goel, Krstić, Mebsout and Zaïdi, "Invariants for Finite Instances and Beyond", with
//! SAT in place of pre-images, and with literals about all elements of a sort.
//!
//! | Job | Files |
//! |---|---|
//! | What a lemma can say | `cube.rs`, `causes.rs`, `comparisons.rs`, `summaries.rs` |
//! | The instance | `gates.rs`, `world.rs`, `point.rs`, `solver.rs`, `tables.rs` |
//! | Its sizes | `sizes.rs`, `growth.rs` |
//! | Reachable states | `walks.rs`, `unrolling.rs`, `archive.rs`, `samples.rs`, `sampling.rs`, on `block.rs` |
//! | The obligations of a cube | `check.rs`, `clauses.rs`, `processes.rs`, `spare.rs` |
//! | From a counterexample to a cube | `learn.rs`, with `implicant.rs`, `pool.rs`, `weights.rs`, `traces.rs` and `lightest.rs` |
//! | Equations in place of cubes | `linear.rs`, `bounds.rs` and `checksums.rs`, on `quantities.rs` and `kernel.rs` |
//! | From the instance to every size | `offer.rs` |

mod archive;
mod block;
mod bounds;
mod causes;
mod check;
mod checksums;
mod clauses;
mod comparisons;
mod cube;
mod gates;
mod growth;
mod implicant;
mod kernel;
mod learn;
mod lightest;
mod linear;
mod offer;
mod point;
mod pool;
mod processes;
mod quantities;
mod samples;
mod sampling;
mod sizes;
mod solver;
mod spare;
mod summaries;
mod tables;
mod traces;
mod tuning;
mod unrolling;
mod walks;
mod weights;
mod world;

use hyperreg_budget::{Budget, Stop};
use hyperreg_check::quantified::{Case, Obligation};
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::{Node, Sort, Term, Var};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::advice::{Advice, Fate};
use crate::config::{Context, Heuristic};
use crate::kinds::Kinds;
use crate::lemmas::Obstacle;
use cube::Cube;
pub(crate) use offer::argue;
use sampling::Sampling;
use sizes::Shape;
use solver::Solver;
use weights::Weights;
use world::{Problem, World};

/// What must be shown: that a goal holds, or that no step enters a cube.
enum Subject {
    /// A place in [`Problem::actions`].
    Goal(usize),
    Cube(Cube),
}

struct Claim {
    subject: Subject,
    /// The suggestion that it is a part of.
    suggestion: Option<Term>,
    /// See [`learn::Learnt::core`].
    core: Option<Cube>,
    weight: u32,
    /// Whether it is plain that no step enters it.
    is_stable: bool,
    is_dropped: bool,
    /// Whether walks have tried to reach it.
    is_probed: bool,
    /// The steps of the longest run that has been tried into it.
    steps: usize,
    /// The cubes from which its obligations follow, once they do.
    needs: Option<Vec<usize>>,
    /// The next try to [spare](Search::spare) it waits until the goals need more cubes than this.
    spared_after: usize,
    /// Whether they were tried in the smaller instances too.
    has_all_sizes: bool,
    /// Whether they were last tried with only the processes that its cube involves.
    is_hasty: bool,
}

impl Claim {
    fn new(subject: Subject, weight: u32) -> Claim {
        Claim {
            subject,
            suggestion: None,
            core: None,
            weight,
            is_stable: false,
            is_dropped: false,
            is_probed: false,
            steps: 0,
            needs: None,
            spared_after: 0,
            has_all_sizes: false,
            is_hasty: false,
        }
    }

    /// Its cube, unless it is a goal or has been dropped.
    fn live_cube(&self) -> Option<&Cube> {
        if let (Subject::Cube(cube), false) = (&self.subject, self.is_dropped) { Some(cube) } else { None }
    }
}

struct Search<'a> {
    /// The last step that broke a cube for good, or the goal that a sample breaks.
    obstacle: Option<Obstacle>,
    /// That sample.
    violating: Option<block::Row>,
    /// Those of the suggestions that have been given up.
    fates: FxHashMap<Term, Fate>,
    problem: Problem,
    shape: Shape,
    /// The sorts of tables, which the instance does without.
    dissolved: Vec<Sort>,
    world: World,
    solver: Solver,
    sampling: Sampling,
    short_runs: unrolling::ShortRuns,
    /// The work of the budget when the search began.
    begun: u64,
    /// The goals come first.
    claims: Vec<Claim>,
    /// The places of the cubes that are needed whatever the instance says. See [`Advice::pinned`].
    pinned: Vec<usize>,
    /// The places of the cubes that only repeat a goal with quantifiers or counts. Their obligations cost much, so the
    /// goal leans on them only where light cubes will not do.
    reserves: Vec<usize>,
    /// Cubes that are not to be tried again.
    banned: FxHashSet<Cube>,
    /// How many earlier tries have banned a cube.
    pardons: FxHashMap<Cube, usize>,
    weights: Weights,
    kinds: Kinds,
    equations: linear::Equations,
    /// Pairs of variables that stand for one variable on two traces.
    twins: Vec<(Var, Var)>,
    /// See [`Advice::goals`].
    goals: Vec<Term>,
    /// The subterms of the guards and the goals.
    written: FxHashSet<Term>,
    /// Whether obligations are tried in the smaller instances too. The largest gives the most general counterexamples.
    has_all_sizes: bool,
    /// Whether the property has no other strategy or rank to try, so that this search should never give up.
    is_last_resort: bool,
    /// Whether it still hopes for an easy proof, and saves [processes] in its queries.
    is_hasty: bool,
    restarts: u32,
    /// The work of the budget when a cube that was in use was last dropped.
    last_setback: u64,
    /// How often the next restart has been put off.
    extensions: u64,
    /// How many lists of lemmas the prover has tried with inductions.
    inductions: usize,
    /// The work of the budget at which the next restart is due, and the work that this try was given.
    deadline: u64,
    allowance: u64,
    /// By sort: how many cubes have named all its elements.
    crowded: Vec<usize>,
    /// How many cubes have been dropped.
    dropped: usize,
    context: &'a Context,
    budget: &'a Budget,
}

impl<'a> Search<'a> {
    fn new(
        case: &Case,
        goals: &[Obligation],
        advice: &Advice,
        context: &'a Context,
        budget: &'a Budget,
    ) -> Result<Search<'a>, Stop> {
        let suggestions = &advice.lemmas;
        let asked = goals.iter().flat_map(|goal| goal.conclusions.iter().map(|it| it.1).chain([goal.premise]));
        let asked: Vec<Term> = asked.chain(suggestions.iter().copied()).collect();
        let mut is_symmetric = case.system.symmetric_sorts(asked.iter().copied());
        let dissolved = context.config.uses(Heuristic::Tables).then(|| tables::dissolve(&case.system, &asked));
        let (mut system, dissolved) = dissolved.flatten().unwrap_or_else(|| (case.system.clone(), Vec::new()));
        if context.config.uses(Heuristic::Tables) {
            tables::free_scratch_variables(&mut system, &asked);
        }
        let mut axioms = crate::guesses::axioms(&system);
        let witnessed =
            axioms.iter().copied().filter(|&it| matches!(system.terms.node(it), Node::Exists(..))).collect();
        let causes = if context.config.uses(Heuristic::Causes) { causes::causes(&mut system) } else { Vec::new() };
        let (certain, likely): (Vec<_>, Vec<_>) = causes.iter().partition(|cause| cause.is_certain);
        axioms.extend(certain.iter().map(|cause| cause.lemma));
        let likely: Vec<Term> = likely.iter().map(|cause| cause.lemma).collect();
        let outputs = causes.into_iter().filter(|cause| cause.is_of_output).map(|it| (it.variable, it.condition));
        let mut problem = Problem { witnessed, outputs: outputs.collect(), ..Problem::new(system, goals) };
        let mut claims: Vec<Claim> =
            (problem.rules..problem.actions.len()).map(|at| Claim::new(Subject::Goal(at), 0)).collect();
        let mut seen = FxHashSet::default();
        for &suggestion in axioms.iter().chain(&likely).chain(suggestions) {
            let cubes = problem.atoms.cubes_against(&mut problem.terms, suggestion).into_iter();
            let claim = |cube| Claim {
                suggestion: Some(suggestion),
                is_stable: axioms.contains(&suggestion),
                ..Claim::new(Subject::Cube(cube), 0)
            };
            claims.extend(cubes.filter(|cube| seen.insert((suggestion, cube.clone()))).map(claim));
        }
        let [pinned, reserves] = [&advice.pinned, &advice.goals]
            .map(|lemmas| claims.iter().positions(|it| it.suggestion.is_some_and(|it| lemmas.contains(&it))).collect());
        let kinds = Kinds::new(&problem.terms, problem.actions.iter().map(|it| &it.rule), problem.initial);
        if !case.needs_limit {
            problem.give_headroom(&kinds);
        }
        is_symmetric.resize(problem.terms.sorts.len(), false);
        let shape = Shape::new(&problem, is_symmetric);
        let world = context.timed("gates", || World::new(&problem, shape.first_sizes(&problem), budget))?;
        Ok(Search {
            is_hasty: problem.atoms.numbers.is_some() && world.sizes()[0] == tuning::FIRST_SIZE,
            obstacle: None,
            violating: None,
            fates: FxHashMap::default(),
            solver: Solver::new(&context.config.solver, budget),
            sampling: Sampling::new(&problem, &world, budget)?,
            equations: <_>::default(),
            kinds,
            weights: Weights::new(&problem),
            written: problem.terms.subterms(problem.actions.iter().map(|it| it.rule.guard)).into_iter().collect(),
            crowded: vec![0; world.sizes().len()],
            short_runs: <_>::default(),
            begun: budget.spent(),
            dissolved,
            problem,
            shape,
            world,
            claims,
            pinned,
            reserves,
            banned: FxHashSet::default(),
            pardons: FxHashMap::default(),
            twins: advice.twins.clone(),
            goals: advice.goals.clone(),
            is_last_resort: case.is_whole,
            has_all_sizes: false,
            dropped: 0,
            restarts: 0,
            last_setback: 0,
            extensions: 0,
            inductions: 0,
            deadline: budget.spent() + tuning::FIRST_TRY,
            allowance: tuning::FIRST_TRY,
            context,
            budget,
        })
    }

    fn uses(&self, heuristic: Heuristic) -> bool {
        self.context.config.uses(heuristic)
    }

    /// The sizes of a sampled state that breaks a goal, if there is one.
    fn violation(&self) -> Option<&[usize]> {
        self.obstacle.as_ref()?.violated.as_deref()
    }

    /// The goals, and then the cubes that they need, nearest first.
    fn needed(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.problem.actions.len() - self.problem.rules).collect();
        let (mut is_listed, mut next) = (vec![false; self.claims.len()], 0);
        self.pinned.iter().for_each(|&at| is_listed[at] = true);
        order.extend(&self.pinned);
        while let Some(&at) = order.get(next) {
            let needs = self.claims[at].needs.iter().flatten();
            order.extend(needs.filter(|&&need| !std::mem::replace(&mut is_listed[need], true)));
            next += 1;
        }
        order
    }

    fn lemma(&mut self, at: usize) -> Option<Term> {
        Some(self.problem.atoms.lemma(&mut self.problem.terms, self.claims[at].live_cube()?))
    }

    /// The lemmas that the goals need.
    fn lemmas(&mut self) -> Vec<Term> {
        self.needed().into_iter().filter_map(|at| self.lemma(at)).collect()
    }

    /// By claim: whether it is one of the cubes whose obligations follow from each other alone.
    fn are_settled(&self) -> Vec<bool> {
        let mut kept: Vec<bool> = self.claims.iter().map(|it| it.live_cube().is_some() && it.needs.is_some()).collect();
        let leans = |kept: &[bool], at: usize| self.claims[at].needs.iter().flatten().any(|&need| !kept[need]);
        while let Some(at) = (0..kept.len()).find(|&at| kept[at] && leans(&kept, at)) {
            kept[at] = false;
        }
        kept
    }

    /// The lemmas that are inductive in the instance.
    fn settled(&mut self) -> Vec<Term> {
        let kept = self.are_settled();
        (0..kept.len()).filter(|&at| kept[at]).filter_map(|at| self.lemma(at)).collect()
    }

    fn drop_claim(&mut self, at: usize) {
        (self.claims[at].is_dropped, self.dropped) = (true, self.dropped + 1);
        self.solver.retire(at);
        if self.claims.iter().flat_map(|claim| claim.needs.iter().flatten()).any(|&need| need == at) {
            self.last_setback = self.budget.spent();
        }
        self.claims.iter_mut().for_each(|claim| _ = claim.needs.take_if(|needs| needs.contains(&at)));
    }

    fn ban_claim(&mut self, at: usize) {
        self.banned.extend(self.claims[at].core.take());
        self.drop_claim(at);
    }

    /// Gives up one of the [`Search::lemmas`], and says whether it was one.
    fn ban(&mut self, lemma: Term) -> bool {
        let dropped = self.dropped;
        for at in self.needed() {
            if self.lemma(at) == Some(lemma) {
                self.ban_claim(at);
            }
        }
        self.dropped > dropped
    }

    /// Tries a lemma again, or else the goals, and from now on in the smaller instances too. Says whether it had been
    /// tried in the largest alone.
    fn retry_in_all_sizes(&mut self, lemma: Option<Term>) -> bool {
        let mut has_any = false;
        for at in self.needed() {
            if self.lemma(at) == lemma && !self.claims[at].has_all_sizes {
                (self.claims[at].needs, has_any) = (None, true);
            }
        }
        self.has_all_sizes = true;
        has_any
    }

    /// Whether the first and cheapest means have had their chance.
    fn is_late(&self) -> bool {
        self.budget.spent() - self.begun > tuning::EARLY_WORK
    }

    fn sizes(&self) -> &[usize] {
        self.world.sizes()
    }

    /// Gives up all learnt cubes but these.
    fn forget(&mut self, is_kept: Vec<bool>) {
        for (claim, is_settled) in self.claims.iter_mut().zip(is_kept) {
            claim.is_dropped |= claim.core.is_some() && !is_settled;
            claim.needs.take_if(|_| !is_settled);
        }
        self.solver = Solver::new(&self.context.config.solver, self.budget);
        self.dropped += 1;
    }

    /// Begins again from the goals, with these cubes. One poor choice can lead to no end of cubes, and with the
    /// samples that there are by now, the choices will be other ones.
    fn restart(&mut self, is_kept: Vec<bool>) {
        self.forget(is_kept);
        self.banned.drain().for_each(|cube| *self.pardons.entry(cube).or_default() += 1);
        self.crowded.fill(0);
        self.reserves.clear();
        self.allowance += self.allowance / 2;
        (self.restarts, self.deadline) = (self.restarts + 1, self.budget.spent() + self.allowance);
    }

    /// Begins again with no learnt cube, unless it has begun often enough. Says whether it does.
    fn try_anew(&mut self) -> bool {
        let may = self.restarts < tuning::FEW_RESTARTS && self.uses(Heuristic::Restarts);
        if may {
            self.restart(vec![false; self.claims.len()]);
        }
        may
    }

    /// Whether lemmas are found that meet all obligations in the instance.
    fn run(&mut self) -> Outcome<bool> {
        loop {
            let context = self.context;
            context.timed("samples", || self.keep_sampling())?;
            context.timed("short runs", || self.keep_unrolling())?;
            if self.violation().is_some() || self.pinned.iter().any(|&at| self.claims[at].is_dropped) {
                return Ok(false);
            }
            if self.budget.spent() > self.deadline && self.uses(Heuristic::Restarts) {
                if self.restarts >= tuning::FEW_RESTARTS && !self.is_last_resort {
                    return Ok(false);
                }
                // A try goes on while it has not lately had to give up a cube that was in use.
                if self.last_setback + self.allowance / 2 < self.budget.spent() && self.extensions < tuning::EXTENSIONS
                {
                    self.extensions += 1;
                    self.deadline = self.budget.spent() + self.allowance * self.extensions / 2;
                    continue;
                }
                self.extensions = 0;
                context.timed("short runs", || self.grow_for_a_run())?;
                self.restart(self.are_settled());
                context.timed("samples", || self.sample_for(self.allowance / 3))?;
                continue;
            }
            if self.is_late() {
                self.end_haste();
            }
            let needed = self.needed();
            // The light cubes come first, since what they call for often implies the heavy ones.
            let open = needed.iter().filter(|&&at| self.claims[at].needs.is_none());
            let Some(&at) = open.min_by_key(|&&at| self.claims[at].weight) else {
                self.drop_implied()?;
                context.size("candidates", "lemmas", needed.len());
                return Ok(true);
            };
            context.progress(|| {
                let done = needed.iter().filter(|&&at| self.claims[at].needs.is_some()).count();
                let (all, states) = (needed.len(), self.sampling.samples.rows.len());
                format!("lemmas: {done} of {all} checked, {} refuted, {states} sampled states", self.dropped)
            });
            if !context.timed("candidates", || self.check(at, &needed))? && !self.try_anew() {
                return Ok(false);
            }
        }
    }
}
