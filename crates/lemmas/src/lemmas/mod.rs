//! The search for lemmas that are inductive and imply some goals, in a few small instances.
//!
//! Where an obligation fails, a few literals of the failing state that no sampled state satisfies
//! give a new candidate. A candidate that turns out to be reachable is dropped. Only the candidates
//! that an unsatisfiable core has used are tried in turn. This follows Conchon, Goel, Krstić, Mebsout
//! and Zaïdi, "Invariants for Finite Instances and Beyond", with SAT in place of pre-images.

mod chains;
mod learn;

use rustc_hash::{FxHashMap, FxHashSet};

use super::advice::Fate;
use super::cube::{Cube, Tuple, add_literals, extensions, is_packed, wide_parts};
use super::frame::Frame;
use super::generalise::Generalised;
use super::implicant::Placeholders;
use super::samples::{Hit, Samples, small_sizes};
use super::vocabulary::Vocabulary;
use super::weights::Weights;
use crate::budget::{Budget, Stop};
use crate::config::Context;
use crate::error::Outcome;
use crate::model::rules::{Binder, Node, RuleSystem, Term, Var};
use crate::proof::quantified::{Obligation, after};
use crate::tuning;

/// A candidate lemma, or a goal.
struct Claim {
    cube: Cube,
    /// For a goal, the place of its obligation.
    goal: Option<usize>,
    /// The suggestion that it is a part of.
    suggestion: Option<Term>,
    is_dropped: bool,
    /// In how many of the frames its obligations hold.
    frames: usize,
    /// The candidates from which they follow.
    needs: Vec<usize>,
}

impl Claim {
    fn new(cube: Cube) -> Claim {
        Claim { cube, goal: None, suggestion: None, is_dropped: false, frames: 0, needs: Vec::new() }
    }
}

/// What the search could not overcome.
pub(super) struct Obstacle {
    /// The obligation that is not shown.
    pub goal: String,
    /// The literals of a state that breaks it or a lemma for it.
    pub state: Vec<Term>,
    /// The rule that then breaks a lemma, and the lemma.
    pub step: Option<(String, Term)>,
    /// The sizes of a sampled state that breaks the goal itself.
    pub violated: Option<Vec<usize>>,
}

pub(super) struct Search<'a> {
    pub system: RuleSystem,
    pub samples: Samples,
    /// The last step that broke a candidate for good.
    pub obstacle: Option<Obstacle>,
    /// Those of the suggestions that have been given up.
    pub fates: FxHashMap<Term, Fate>,
    claims: Vec<Claim>,
    names: Vec<String>,
    frames: Vec<Frame>,
    /// By rule: its guard as literals, and the terms after its step.
    steps: Vec<(Vec<Term>, FxHashMap<Term, Term>)>,
    symmetric: Vec<bool>,
    /// Whether an obligation is tried only with its processes at the first places. That is enough where they
    /// are compared by `<` alone, and no pointer or witness names a further one.
    is_hasty: bool,
    /// The most elements of one sort that a new candidate may name.
    most_elements: usize,
    placeholders: Placeholders,
    vocabulary: Option<Vocabulary>,
    twins: Vec<(Var, Var)>,
    banned: FxHashSet<Cube>,
    weights: Weights,
    refutations: usize,
    /// The rule whose obligation was tried last.
    last_rule: Option<usize>,
    /// The length of the samples when the goals were last tested on them.
    tested: usize,
    context: &'a Context,
    budget: &'a Budget,
}

impl<'a> Search<'a> {
    pub fn new(
        mut system: RuleSystem,
        goals: &[Obligation],
        suggestions: &[Term],
        twins: Vec<(Var, Var)>,
        context: &'a Context,
        budget: &'a Budget,
    ) -> Search<'a> {
        let (terms, mut claims) = (&mut system.terms, Vec::new());
        for (at, goal) in goals.iter().enumerate() {
            for part in
                goal.conclusions.iter().flat_map(|(_, conclusion)| terms.conjuncts(*conclusion)).collect::<Vec<_>>()
            {
                let (own, parts) = wide_parts(terms, part).unwrap_or_else(|| (Vec::new(), vec![part]));
                for part in parts {
                    let (mut literals, mut binders) = (Vec::new(), goal.parameters.clone());
                    add_literals(terms, goal.premise, true, &mut literals);
                    add_literals(terms, part, false, &mut literals);
                    binders.extend(own.iter().filter(|binder| terms.free(part).contains(binder)));
                    claims.push(Claim { goal: Some(at), ..Claim::new(Cube { binders, is_distinct: false, literals }) });
                }
            }
        }
        for &suggestion in suggestions {
            let claim = |cube| Claim { suggestion: Some(suggestion), ..Claim::new(cube) };
            claims.extend(Cube::against(terms, suggestion).into_iter().map(claim));
        }
        let guard = |rule: &crate::model::rules::Rule| {
            let mut literals = Vec::new();
            add_literals(terms, rule.guard, true, &mut literals);
            (literals, FxHashMap::default())
        };
        let steps = system.rules.iter().map(guard).collect();
        let symmetric = system.symmetric_sorts(claims.iter().flat_map(|claim| claim.cube.literals.clone()));
        let (frames, placeholders, banned) = Default::default();
        let mut weights = Weights::new(&system);
        claims.iter().filter(|claim| claim.goal.is_some()).for_each(|claim| weights.add(&system.terms, &claim.cube));
        Search {
            system,
            samples: Samples::new(budget),
            obstacle: None,
            fates: FxHashMap::default(),
            claims,
            names: goals.iter().map(|goal| goal.name.clone()).collect(),
            frames,
            steps,
            symmetric,
            is_hasty: false,
            most_elements: usize::MAX,
            placeholders,
            vocabulary: None,
            twins,
            banned,
            weights,
            refutations: 0,
            last_rule: None,
            tested: 0,
            context,
            budget,
        }
    }

    pub fn is_ordered(&self) -> bool {
        !self.symmetric[0]
    }

    pub fn sample(&mut self, processes: usize, others: usize) -> Result<(), Stop> {
        self.samples.include(&self.system, &small_sizes(&self.system.terms, processes, others)).map(|_| ())
    }

    /// The most processes in a sample.
    fn largest_sample(&self) -> usize {
        self.samples.sizes().map(|sizes| sizes[0]).max().unwrap_or(0)
    }

    /// Whether some term of the rules or the goals is of this kind.
    pub fn has(&self, is_wanted: impl Fn(&Node) -> bool) -> bool {
        let goals = self.claims.iter().filter(|it| it.goal.is_some()).flat_map(|it| it.cube.literals.iter().copied());
        let terms = &self.system.terms;
        terms.subterms(self.system.roots().chain(goals)).into_iter().any(|term| is_wanted(terms.node(term)))
    }

    /// See [`Search::is_hasty`]. When haste ends, every obligation is tried again.
    pub fn set_haste(&mut self, is_hasty: bool) {
        if std::mem::replace(&mut self.is_hasty, is_hasty) && !is_hasty {
            self.claims.iter_mut().for_each(|claim| claim.frames = 0);
        }
    }

    /// Drops the candidates that name more elements of one sort, and allows no new ones.
    pub fn confine(&mut self, most: usize) {
        self.most_elements = most;
        for at in 0..self.claims.len() {
            let (claim, terms) = (&self.claims[at], &self.system.terms);
            let domains: Vec<_> = claim.cube.binders.iter().map(|&binder| terms.binder_domain(binder)).collect();
            let is_wide = domains.iter().any(|own| domains.iter().filter(|other| *other == own).count() > most);
            if is_wide && claim.cube.is_distinct && !claim.is_dropped {
                self.drop_claim(at);
            }
        }
    }

    /// Gives up these of the [`Search::lemmas`] for good.
    pub fn ban(&mut self, lemmas: &[Term]) {
        for at in self.needed() {
            if self.claims[at].goal.is_none() && lemmas.contains(&self.claims[at].cube.lemma(&mut self.system.terms)) {
                self.banned.insert(self.claims[at].cube.clone());
                self.drop_claim(at);
            }
        }
    }

    /// From now on, obligations must hold in this instance too.
    pub fn add_frame(&mut self, processes: usize, others: usize) {
        let sizes = small_sizes(&self.system.terms, processes, others);
        let is_new = self.frames.iter().all(|frame| frame.instance().sizes != sizes);
        self.frames
            .extend(is_new.then(|| Frame::new(&self.system.terms, sizes, &self.context.config.solver, self.budget)));
    }

    /// The goals, and then the candidates that they need, nearest first.
    fn needed(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.claims.len()).take_while(|&at| self.claims[at].goal.is_some()).collect();
        let (mut is_listed, mut next) = (vec![false; self.claims.len()], 0);
        while let Some(&at) = order.get(next) {
            order.extend(self.claims[at].needs.iter().filter(|&&need| !std::mem::replace(&mut is_listed[need], true)));
            next += 1;
        }
        order
    }

    /// The lemmas that the goals need, without those that another implies at sight.
    pub fn lemmas(&mut self) -> Vec<Term> {
        let cubes: Vec<&Cube> = self
            .needed()
            .into_iter()
            .map(|at| &self.claims[at])
            .filter(|it| it.goal.is_none())
            .map(|it| &it.cube)
            .collect();
        let covers = |wide: &Cube, narrow: &Cube| {
            wide.literals.len() < narrow.literals.len()
                && narrow.is_distinct
                && wide.literals.iter().all(|it| narrow.literals.contains(it))
        };
        let kept = cubes.iter().filter(|narrow| !cubes.iter().any(|wide| covers(wide, narrow)));
        kept.map(|cube| cube.lemma(&mut self.system.terms)).collect()
    }

    /// The candidates whose obligations follow from each other's alone.
    pub fn settled(&mut self) -> Vec<Term> {
        let mut kept: Vec<bool> =
            self.claims.iter().map(|it| it.goal.is_none() && !it.is_dropped && it.frames > 0).collect();
        while let Some(at) =
            (0..kept.len()).find(|&at| kept[at] && self.claims[at].needs.iter().any(|&need| !kept[need]))
        {
            kept[at] = false;
        }
        self.claims
            .iter()
            .zip(kept)
            .filter(|(_, kept)| *kept)
            .map(|(claim, _)| claim.cube.lemma(&mut self.system.terms))
            .collect()
    }

    fn drop_claim(&mut self, at: usize) {
        self.claims[at].is_dropped = true;
        self.frames.iter_mut().for_each(|frame| frame.retire(at));
        for claim in self.claims.iter_mut().filter(|claim| claim.needs.contains(&at)) {
            (claim.frames, claim.needs) = (0, Vec::new());
        }
    }

    /// Drops the candidates that the samples refute. False if they refute a goal.
    pub fn test_samples(&mut self) -> Result<bool, Stop> {
        self.tested = self.samples.len();
        // The goals come last, so that it is known which suggestions are false also where a goal is.
        for at in (0..self.claims.len()).rev() {
            let claim = &self.claims[at];
            let Some(hit) =
                (!claim.is_dropped).then(|| self.samples.hit(&self.system.terms, &claim.cube)).transpose()?.flatten()
            else {
                continue;
            };
            if let Some(goal) = claim.goal {
                let violated = Some(self.samples.sizes_of(&hit).to_vec());
                self.obstacle =
                    Some(Obstacle { goal: self.names[goal].clone(), state: Vec::new(), step: None, violated });
                return Ok(false);
            }
            self.fates.extend(claim.suggestion.map(|it| (it, Fate::False(self.samples.sizes_of(&hit)[0]))));
            self.drop_claim(at);
        }
        Ok(true)
    }

    /// Whether lemmas are found that meet all obligations in all frames.
    pub fn run(&mut self) -> Outcome<bool> {
        loop {
            if self.tested != self.samples.len() && !self.test_samples()? {
                return Ok(false);
            }
            let needed = self.needed();
            let Some(&at) = needed.iter().find(|&&at| self.claims[at].frames < self.frames.len()) else {
                return Ok(true);
            };
            self.context.progress(|| {
                let done = needed.iter().filter(|&&at| self.claims[at].frames > 0).count();
                format!(
                    "lemmas: {done} of {} checked, {} refuted, {} sampled states",
                    needed.len(),
                    self.refutations,
                    self.tested
                )
            });
            let frame = self.claims[at].frames;
            let Err(hit) = self.check(at, frame, &needed)? else {
                self.claims[at].frames += 1;
                continue;
            };
            self.refutations += 1;
            if let Some(hit) = hit {
                self.samples.add_after(&self.system.terms, &hit)?;
            }
            let was_hit = self.samples.hit(&self.system.terms, &self.claims[at].cube)?.is_some();
            let is_goal = self.claims[at].goal.is_some();
            // If no sample refutes it, it may be true only for want of one more process.
            let largest = self.largest_sample();
            if !was_hit && largest <= self.frames[frame].instance().sizes[0] && largest < tuning::MOST_SAMPLED_PROCESSES
            {
                self.sample(largest + 1, 2)?;
            }
            let is_due = self.refutations * tuning::SAMPLES_WORTH_A_REFUTATION >= self.samples.effort();
            let has_grown = (is_goal || is_due) && self.samples.grow(&self.system.terms)?;
            if !self.test_samples()? {
                return Ok(false);
            }
            if is_goal && (!has_grown || self.banned.is_empty()) {
                return Ok(false);
            } else if is_goal {
                self.banned.clear();
            } else if !self.claims[at].is_dropped {
                if let Some((suggestion, rule)) = self.claims[at].suggestion.zip(self.last_rule) {
                    self.fates.entry(suggestion).or_insert(Fate::Broken(self.system.rules[rule].name.clone()));
                }
                self.banned.insert(self.claims[at].cube.clone());
                self.drop_claim(at);
            }
        }
    }

    /// Tries the obligations of a claim in one frame, and adds the candidates that they call for.
    /// An error means that the claim seems false, perhaps because of a sampled state.
    fn check(&mut self, at: usize, frame: usize, needed: &[usize]) -> Outcome<Result<(), Option<Hit>>> {
        let cube = self.claims[at].cube.clone();
        let tuples = cube.tuples(&self.system.terms, self.frames[frame].instance(), &self.symmetric);
        // Cores prefer what comes first, so a candidate that is needed anyway precedes the others.
        let mut order: Vec<usize> = needed.to_vec();
        let mut is_needed = vec![false; self.claims.len()];
        needed.iter().for_each(|&at| is_needed[at] = true);
        order.extend((0..self.claims.len()).filter(|&at| !is_needed[at]));
        let mut switches = Vec::new();
        for other in order.into_iter().filter(|&it| self.claims[it].goal.is_none() && !self.claims[it].is_dropped) {
            switches.push(self.frames[frame].switch(&self.system.terms, other, &self.claims[other].cube)?);
        }
        let mut query = Query {
            claim: at,
            frame,
            rule: None,
            conditions: cube.literals.clone(),
            binders: cube.binders.clone(),
            switches,
            state_cubes: 0,
        };
        if self.claims[at].goal.is_some() {
            for values in &tuples {
                if let Err(hit) = self.block(&mut query, values, None)? {
                    return Ok(Err(hit));
                }
            }
            return Ok(Ok(()));
        }
        let start = [&cube.literals[..], &[self.system.initial]].concat();
        let mut before = Vec::new();
        for values in &tuples {
            let (terms, frame) = (&self.system.terms, &mut self.frames[frame]);
            if let Some(lits) = frame.literals(terms, &start, &cube.binders, values)?
                && frame.exclude(&lits)?.is_none()
            {
                let state = frame.point.circuit.0[..frame.instance().state_slots].to_vec();
                self.samples.add_initial(&self.system, &frame.instance().sizes, state)?;
                return Ok(Err(None));
            }
            before.push(frame.literals(terms, &cube.literals, &cube.binders, values)?);
        }
        let reads = self.system.terms.reads(cube.literals.iter().copied());
        for rule in 0..self.system.rules.len() {
            let (fired, (guard, done)) = (&self.system.rules[rule], &mut self.steps[rule]);
            if !fired.updates.iter().any(|update| reads.contains(&update.variable)) {
                continue;
            }
            query.conditions =
                cube.literals.iter().map(|&literal| after(&mut self.system.terms, fired, literal, done)).collect();
            if query.conditions.contains(&Term::FALSE) {
                continue;
            }
            query.conditions.extend(guard.iter());
            query.state_cubes = 0;
            (query.rule, query.binders) = (Some(rule), [&cube.binders[..], &fired.parameters].concat());
            let parameters = fired.parameters.clone();
            for (own, before) in tuples.iter().zip(&before) {
                for values in extensions(
                    &self.system.terms,
                    self.frames[frame].instance(),
                    own,
                    &parameters,
                    false,
                    &self.symmetric,
                ) {
                    if let Err(hit) = self.block(&mut query, &values, before.as_deref())? {
                        return Ok(Err(hit));
                    }
                }
            }
        }
        Ok(Ok(()))
    }

    /// Adds candidates until no state satisfies them and the query. `before` is the claim's own cube.
    fn block(
        &mut self,
        query: &mut Query,
        values: &Tuple,
        before: Option<&[hyperreg_solvers::Lit]>,
    ) -> Outcome<Result<(), Option<Hit>>> {
        if self.is_hasty && !is_packed(values) {
            return Ok(Ok(()));
        }
        self.last_rule = query.rule;
        let frame = &mut self.frames[query.frame];
        let Some(mut assumptions) = frame.literals(&self.system.terms, &query.conditions, &query.binders, values)?
        else {
            return Ok(Ok(()));
        };
        if before.is_some_and(|before| before.iter().all(|lit| assumptions.contains(lit))) {
            return Ok(Ok(()));
        }
        assumptions.extend(&query.switches);
        loop {
            self.budget.spend(assumptions.len() as u64)?;
            if let Some(core) = self.frames[query.frame].exclude(&assumptions)? {
                let needs = &mut self.claims[query.claim].needs;
                needs.extend(core.into_iter().filter(|need| !needs.contains(need)).collect::<Vec<_>>());
                return Ok(Ok(()));
            }
            let cube = match self.learn(query, values)? {
                Generalised::Cube(cube) => cube,
                Generalised::Reachable(hit) => return Ok(Err(hit)),
            };
            let switch = self.frames[query.frame].switch(&self.system.terms, self.claims.len(), &cube)?;
            self.weights.add(&self.system.terms, &cube);
            self.claims.push(Claim::new(cube));
            query.switches.push(switch);
            assumptions.push(switch);
        }
    }
}

/// Conditions that no state within the lemmas may satisfy.
struct Query {
    claim: usize,
    frame: usize,
    rule: Option<usize>,
    conditions: Vec<Term>,
    binders: Vec<Binder>,
    /// Those of all candidates.
    switches: Vec<hyperreg_solvers::Lit>,
    /// How many cubes for the present rule took more than a pre-image.
    state_cubes: usize,
}
