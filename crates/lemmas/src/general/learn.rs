//! From a counterexample to induction to a new cube.

use hyperreg_budget::{Budget, Stop};
use hyperreg_check::quantified::after;
use hyperreg_model::error::{Outcome, ensured};
use hyperreg_model::rules::{Binder, Node, Sort, Term, Value, Var};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::cube::{BOUND, Cube, Literal, Tuple, Variable, add_conjuncts};
use super::implicant::Implicant;
use super::lightest::{Lightest, Scene, lightest};
use super::pool::Gatherer;
use super::samples::{self, Hit, Samples};
use super::tuning;
use super::{Obstacle, Search, Subject};
use crate::config::Heuristic;

pub(super) struct Learnt {
    pub cube: Cube,
    /// The subset of the pool from which it was made.
    pub core: Cube,
    pub weight: u32,
}

pub(super) enum Lesson {
    Cube(Learnt),
    /// The samples or the instance have changed, and the query is to be asked again.
    Again,
    /// No cube stops this action.
    Nothing(usize),
}

/// Conditions that hold at the point of the world, with these values of their binders.
struct Breach {
    action: usize,
    conditions: Vec<Term>,
    /// The variables of the cube that is entered, and then the parameters of the action.
    binders: Vec<Binder>,
    values: Vec<Value>,
}

struct Generalised {
    cube: Option<Learnt>,
    /// The sampled states that come nearest to the breach.
    nearest: Option<Hit>,
    /// The literals that make the breach.
    state: Vec<Term>,
}

/// The cube of some literals, without what they say only by the chance of one state.
fn loosened(
    gatherer: &mut Gatherer,
    (mut literals, weight): (Vec<Literal>, u32),
    samples: &mut Samples,
    budget: &Budget,
) -> Result<Learnt, Stop> {
    let core = Cube::new(&gatherer.sorts, literals.clone());
    let mut is_unsampled = |gatherer: &mut Gatherer, literals: &[Literal], is_distinct| {
        let (Implicant { problem, world, .. }, order) =
            (&mut gatherer.implicant, samples::order(&gatherer.sorts, literals));
        samples.hit(problem, world, &order, is_distinct, budget).map(|hit| hit.is_none())
    };

    // A clause that is least in this state may lack an atom that another state needs.
    for at in 0..literals.len() {
        let Literal::All(sort, clause) = literals[at].clone() else { continue };
        for companion in gatherer.companions(sort, &clause) {
            // An atom that no sample has would only lengthen the clause.
            let (mut wider, mut alone) = (literals.clone(), companion.clone());
            let anyone = gatherer.sorts.iter().position(|&it| it == sort).unwrap_or(0) as Variable;
            alone.arguments.iter_mut().filter(|at| **at == BOUND).for_each(|at| *at = anyone);
            let alone = Literal::Plain(alone);
            wider[at] = Literal::All(sort, literals[at].parts().iter().cloned().chain([companion]).sorted().collect());
            if is_unsampled(gatherer, &wider, true)? && !is_unsampled(gatherer, &[alone], false)? {
                literals = wider;
            }
        }
    }

    // So far all variables have differed. Most need not.
    let (differences, own) =
        (gatherer.differences(literals.iter().fold(0, |all, it| all | it.support())), literals.len());
    if !differences.is_empty() && !is_unsampled(gatherer, &literals, false)? {
        literals.extend(differences);
        for at in (own..literals.len()).rev() {
            let difference = literals.remove(at);
            if literals.len() == own || !is_unsampled(gatherer, &literals, false)? {
                literals.push(difference);
            }
        }
    }
    Ok(Learnt { cube: Cube::new(&gatherer.sorts, literals), core, weight })
}

impl Search<'_> {
    fn breach(&mut self, at: usize, tuple: &Tuple) -> Outcome<Breach> {
        let (problem, mut conditions, mut binders, mut values) =
            (&mut self.problem, Vec::new(), Vec::new(), Vec::new());
        let action = match &self.claims[at].subject {
            &Subject::Goal(goal) => goal,
            Subject::Cube(cube) => {
                let rule = ensured(self.world.choice(self.world.firing).checked_sub(1), "step into a cube")?;
                binders = problem.atoms.binders(&mut problem.terms, &cube.sorts);
                values = cube.sorts.iter().zip(tuple).map(|(&sort, &at)| Value::Element(sort, at.into())).collect();
                let done = &mut FxHashMap::default();
                for literal in &cube.literals {
                    let before = problem.atoms.term(&mut problem.terms, literal, &binders);
                    conditions.push(after(&mut problem.terms, &problem.actions[rule].rule, before, done));
                }
                rule
            }
        };
        let fired = &problem.actions[action];
        add_conjuncts(&mut problem.terms, fired.rule.guard, true, &mut conditions);
        conditions.extend(&problem.witnessed);
        binders.extend(&fired.rule.parameters);
        for &choice in &fired.choices {
            let parameter = problem.terms.read(choice, 0, &[]);
            let value = self.world.value(&problem.terms, parameter, &[], &[])?;
            values.push(problem.atoms.as_element(&problem.terms, problem.terms.domain(parameter), value));
        }
        Ok(Breach { action, conditions, binders, values })
    }

    /// The lightest cube around the point, and the literals that make the breach.
    fn generalise(&mut self, at: usize, breach: &Breach, is_desperate: bool) -> Result<Generalised, Stop> {
        if self.keeps_to_one_trace() {
            let [first, others] = self.sides();
            let found = [others, first].map(|hidden| self.generalise_without(&hidden, at, breach, true));
            let found: Vec<Generalised> = found.into_iter().try_collect()?;
            let weight = |it: &Generalised| it.cube.as_ref().map_or(u32::MAX, |cube| cube.weight);
            if let Some(best) =
                found.into_iter().min_by_key(weight).filter(|it| weight(it) <= tuning::HEAVIEST_OF_ONE_TRACE)
            {
                return Ok(best);
            }
        }
        self.generalise_without(&[], at, breach, is_desperate)
    }

    /// The same from ever larger pools, none of which reads the hidden variables.
    fn generalise_without(
        &mut self,
        hidden: &[Var],
        at: usize,
        breach: &Breach,
        is_desperate: bool,
    ) -> Result<Generalised, Stop> {
        let is_late = self.is_late();
        let Search { problem, world, sampling, banned, budget, weights, shape, kinds, .. } = self;
        let most = shape.room(problem, world.sizes());
        // A goal is about the causes of its outputs, and would otherwise only be repeated.
        let is_goal = matches!(self.claims[at].subject, Subject::Goal(_));
        let outputs = problem.outputs.keys().copied().filter(|_| is_goal).collect_vec();
        let mut implicant = Implicant::new(problem, world, breach.binders.clone(), breach.values.clone());
        shape.keys.iter().filter(|_| is_late).try_for_each(|&key| implicant.name_ends(key))?;
        implicant.explain_all(&breach.conditions, &self.written)?;
        let state = implicant.found.literals.iter().copied().collect();
        if !hidden.is_empty() {
            implicant.name_compared()?;
        }
        if implicant.problem.atoms.numbers.is_some() {
            implicant.found.kinds = kinds.of_names(&implicant.problem.terms, implicant.found.literals.iter().copied());
            implicant.compare_sums()?;
            implicant.compare_numbers(Vec::new(), kinds)?;
        }
        let mut gatherer = Gatherer::new(implicant, weights, kinds);
        gatherer.take_literals(0);
        gatherer.take_absences(0)?;
        gatherer.take_scans()?;
        for literal in self.claims[at].live_cube().into_iter().flat_map(|cube| &cube.literals) {
            gatherer.take_over(literal, &breach.values)?;
        }
        if self.context.config.uses(Heuristic::ConstantLiterals) {
            gatherer.describe_state(|weights, variable| weights.is_constant(variable), 0, &[], false)?;
        }
        gatherer.order_elements(&shape.is_symmetric);

        let mut best = Lightest { cube: None, nearest: None };
        let effort = tuning::HITTING_SET_WORK * (1 + self.restarts as usize);
        // Every third try is slower to look beyond the literals that the step depends on.
        let is_narrow = self.restarts % 3 == 2 || !self.context.config.uses(Heuristic::StateLiterals);
        let goods = [tuning::GOOD_ENOUGH[usize::from(is_narrow)], tuning::GOOD_ENOUGH[1], 0];
        for (stage, good_enough) in goods.into_iter().enumerate() {
            let before = gatherer.len();
            match stage {
                0 => gatherer.quantify(true)?,
                1 => gatherer.describe_state(
                    |_, it| !outputs.contains(&it) && !hidden.contains(&it),
                    tuning::SURCHARGE_OF_STATE,
                    &self.twins,
                    shape.has_ends,
                )?,
                _ => gatherer.quantify(false)?,
            }
            if stage == 0 || gatherer.len() > before {
                gatherer.drop_idle(&mut sampling.samples, budget)?;
                let (pool, bound) = (gatherer.pool(&most, hidden), best.cube.as_ref().map_or(u32::MAX, |cube| cube.1));
                let Implicant { problem, world, .. } = &mut gatherer.implicant;
                let found = lightest(
                    &pool,
                    bound,
                    Scene { problem, world, samples: &mut sampling.samples, banned, budget, effort },
                )?;
                let nearest = if stage == 0 { found.nearest } else { None };
                best = Lightest { cube: found.cube.or(best.cube), nearest: nearest.or(best.nearest) };
            }
            if best.cube.as_ref().is_some_and(|cube| cube.1 <= good_enough)
                || (stage == 0 && best.cube.is_none() && !is_desperate)
            {
                break;
            }
        }
        let Some((literals, weight)) = best.cube else {
            return Ok(Generalised { cube: None, nearest: best.nearest, state });
        };

        let cube = Some(loosened(&mut gatherer, (literals, weight), &mut sampling.samples, budget)?);
        Ok(Generalised { cube, nearest: best.nearest, state })
    }

    /// The lightest cube below a bound that says something of two processes at the point, whatever the step.
    fn about_a_pair(&mut self, mut bound: u32) -> Result<Option<Learnt>, Stop> {
        let Search { problem, world, sampling, banned, budget, weights, shape, kinds, .. } = self;
        let is_index = |sort: Sort| {
            let indices = problem.terms.state_variables().flat_map(|it| problem.terms.variable(it).indices.iter());
            indices.into_iter().any(|&index| problem.atoms.sort_in(problem.terms.binder_domain(index)) == Some(sort))
        };
        let others = (1..world.sizes().len() as u32).map(Sort);
        let others = others.filter(|&sort| is_index(sort) || problem.atoms.numbers.is_none_or(|it| it.sort != sort));
        let elements = |sort: Sort| (0..world.size(sort) as u32).map(move |at| Value::Element(sort, at));
        let (others, mut best) = (others.flat_map(elements).collect_vec(), None);
        let (most, sort) = (shape.room(problem, world.sizes()), problem.atoms.numbers.map(|it| it.sort));
        let numbers = sort.into_iter().flat_map(|sort| (0..world.size(sort) as u32).map(move |at| (sort, at)));
        let numbers = numbers.map(|(sort, at)| problem.atoms.placeholder(&mut problem.terms, sort, at)).collect_vec();
        let places = kinds.of_places(&problem.terms, numbers.into_iter());
        for pair in elements(Sort::PROCESS).combinations(world.size(Sort::PROCESS).min(2)).collect_vec() {
            let mut implicant = Implicant::new(problem, world, Vec::new(), Vec::new());
            implicant.found.named.extend(pair.iter().chain(&others));
            implicant.found.kinds.clone_from(&places);
            let mut gatherer = Gatherer::new(implicant, weights, kinds);
            gatherer.describe_state(|_, _| true, 0, &self.twins, shape.has_ends)?;
            gatherer.order_elements(&shape.is_symmetric);
            gatherer.drop_idle(&mut sampling.samples, budget)?;
            let (pool, effort) = (gatherer.pool(&most, &[]), tuning::HITTING_SET_WORK);
            let Implicant { problem, world, .. } = &mut gatherer.implicant;
            let scene = Scene { problem, world, samples: &mut sampling.samples, banned, budget, effort };
            if let Some(found) = lightest(&pool, bound, scene)?.cube.filter(|cube| cube.1 < bound) {
                bound = found.1;
                best = Some(loosened(&mut gatherer, found, &mut sampling.samples, budget)?);
            }
        }
        Ok(best)
    }

    /// Whether a cube has no quantifier and no connective.
    pub(super) fn is_plain(&mut self, cube: &Cube) -> bool {
        cube.literals.iter().all(|it| matches!(it, Literal::Plain(it) if self.weights.is_simple(&self.problem, it)))
    }

    /// The cube with a new variable in place of some occurrences of this one, if there is one that is not sampled.
    fn split_variable(&mut self, cube: &Cube, variable: Variable) -> Result<Option<Cube>, Stop> {
        let (sort, new) = (cube.sorts[variable as usize], cube.sorts.len() as Variable);
        let mut reads_state =
            |literal: &Literal| literal.parts().iter().any(|it| self.weights.reads_state(&self.problem, it));
        let roles = (0..cube.literals.len()).filter(|&at| reads_state(&cube.literals[at])).collect_vec();
        let arguments = roles.iter().flat_map(|&at| cube.literals[at].parts()).flat_map(|it| &it.arguments);
        let occurrences = arguments.filter(|&&it| it == variable).count();
        if occurrences > tuning::MOST_SPLIT_OCCURRENCES
            || cube.sorts.iter().filter(|&&it| it == sort).count() > self.sizes()[sort.0 as usize]
        {
            return Ok(None);
        }
        // The first occurrence keeps the old variable.
        for moved in (2..1u32 << occurrences).step_by(2) {
            let (mut wider, mut bits) = (cube.clone(), (0..).map(|at| moved >> at & 1 == 1));
            roles.iter().for_each(|&at| {
                wider.literals[at].rename(|old| if old == variable && bits.next() == Some(true) { new } else { old })
            });
            wider.sorts.push(sort);
            if !self.is_sampled(&wider)? {
                return Ok(Some(wider));
            }
        }
        Ok(None)
    }

    /// A counterexample may have one element in two roles by chance. Gives each role a variable of its own, where the
    /// cube is then still not sampled.
    fn split(&mut self, mut cube: Cube) -> Result<Cube, Stop> {
        let (before, mut variable) = (cube.sorts.len(), 0);
        while variable < cube.sorts.len().min(tuning::MOST_VARIABLES) {
            match self.split_variable(&cube, variable as Variable)? {
                Some(wider) => cube = wider,
                None => variable += 1,
            }
        }
        for at in (0..cube.literals.len()).rev().filter(|_| cube.sorts.len() > before).collect_vec() {
            let literal = cube.literals.remove(at);
            if literal.parts().iter().any(|it| self.weights.reads_state(&self.problem, it)) || self.is_sampled(&cube)? {
                cube.literals.push(literal);
            }
        }
        Ok(Cube::new(&cube.sorts, cube.literals))
    }

    /// Lets each variable that the cube fixes have all the values with which the cube is still not sampled.
    fn widen(&mut self, narrow: Cube) -> Result<Cube, Stop> {
        let (mut cube, binders) = (narrow.clone(), self.problem.atoms.binders(&mut self.problem.terms, &narrow.sorts));
        let variable = |binder| binders.iter().position(|&it| it == binder).unwrap_or(0) as u8;
        for literal in &narrow.literals {
            let (terms, atoms) = (&mut self.problem.terms, &mut self.problem.atoms);
            let condition = atoms.term(terms, literal, &binders);
            let &Node::Equal(read, value) = terms.node(condition) else { continue };
            let (domain, Some(value)) = (terms.domain(read).clone(), terms.value(value)) else { continue };
            if !domain.sorts.is_empty() || domain.is_open_ended || domain.count(&[]) > tuning::MOST_SPELT_VALUES {
                continue;
            }
            let (mut rest, mut excluded) = (cube.clone(), Vec::new());
            rest.literals.retain(|it| it != literal);
            for other in domain.constants().filter(|&other| other != value) {
                let (terms, atoms) = (&mut self.problem.terms, &mut self.problem.atoms);
                let has_other = terms.is(read, other);
                let [has, lacks] =
                    [has_other, terms.not(has_other)].map(|it| Literal::Plain(atoms.plain(terms, it, variable)));
                rest.literals.push(has);
                excluded.extend(self.is_sampled(&rest)?.then_some(lacks));
                rest.literals.pop();
            }
            if excluded.len() + 1 < domain.count(&[]) {
                rest.literals.extend(excluded);
                cube = rest;
            }
        }
        Ok(Cube::new(&cube.sorts, cube.literals))
    }

    /// The world is at a state that breaks the claim at this place, or that has a step into its cube at this tuple.
    /// `heavy` counts the heavy cubes that the claim has called for.
    pub(super) fn learn(&mut self, at: usize, tuple: &Tuple, heavy: &mut usize) -> Outcome<Lesson> {
        let (breach, dropped, point) = (self.breach(at, tuple)?, self.dropped, self.world.point.clone());
        let mut best = self.generalise(at, &breach, false)?;

        // A heavy cube often only makes up for a plain fact that no step has asked for yet.
        let weight = best.cube.as_ref().map_or(u32::MAX, |cube| cube.weight);
        if weight > tuning::GOOD_ENOUGH[0]
            && self.uses(Heuristic::Pairs)
            && self.is_late()
            && !self.keeps_to_one_trace()
            && self.problem.terms.sorts[0].is_finite
            && let Some(light) = self.about_a_pair(tuning::HEAVIEST_PAIR.min(weight - tuning::WEIGHT_OF_LITERAL))?
        {
            best.cube = Some(light);
        }

        // A claim that calls for a heavy cube, or for very many, is often false. The state nearest to the breach
        // then shows it.
        let usual = self.claims[at].weight.max(tuning::GOOD_ENOUGH[0]) + tuning::HEAVIER;
        let is_heavy = best.cube.as_ref().is_none_or(|cube| cube.weight > usual);
        if self.prefer_equation(best.cube.as_ref().map(|it| &it.cube), is_heavy)? {
            return Ok(Lesson::Again);
        }
        if is_heavy {
            *heavy += 1;
            if *heavy <= 2 && self.may_probe() {
                self.sample_with_constants()?;
            }
            if let Some(nearest) = best.nearest.take() {
                self.try_breach_from(nearest.row(), breach.action)?;
            }
            if let Some(cube) = self.claims[at].live_cube().filter(|_| *heavy > 1 && self.may_probe()).cloned() {
                self.sample_near(&cube)?;
            }
            if self.dropped == dropped && self.may_unroll() {
                self.unroll_further(at)?;
            }
            if self.dropped != dropped || self.violation().is_some() {
                return Ok(Lesson::Again);
            }
            if best.cube.as_ref().map_or(Ok(true), |it| self.is_sampled(&it.cube))? {
                self.world.point = point;
                best = self.generalise(at, &breach, true)?;
                if best.cube.is_none() && self.resort_to_equation()? {
                    return Ok(Lesson::Again);
                }
            }
        }
        // A cube that no sample has refuted since an earlier try gave it up may well be true.
        let pardons = self.claims[at].core.as_ref().and_then(|core| self.pardons.get(core)).copied().unwrap_or(0);
        let trust = if self.claims[at].suggestion.is_some() { 4 } else { 1 + 2 * pardons + self.restarts as usize / 2 };
        let patience = (tuning::PATIENCE + self.banned.len() / 2) * trust;
        let is_goal = matches!(self.claims[at].subject, Subject::Goal(_));
        let Some(Learnt { cube, core, weight }) =
            best.cube.filter(|cube| is_goal || (cube.weight <= tuning::HEAVIEST_CUBE && *heavy <= patience))
        else {
            let step = self.lemma(at).map(|lemma| (self.problem.actions[breach.action].rule.name.clone(), lemma));
            if step.is_some() || self.obstacle.is_none() {
                let goal =
                    self.problem.actions[if is_goal { breach.action } else { self.problem.rules }].rule.name.clone();
                self.obstacle = Some(Obstacle { goal, state: best.state, step, violated: None });
            }
            return Ok(Lesson::Nothing(breach.action));
        };

        // A cube that names every element of a sort may be unreachable only for want of another.
        let is_full =
            |&sort: &Sort| cube.sorts.iter().filter(|&&it| it == sort).count() == self.sizes()[sort.0 as usize];
        let full = cube.sorts.iter().copied().unique().filter(is_full).collect_vec();
        full.iter().for_each(|sort| self.crowded[sort.0 as usize] += 1);
        let full = full.into_iter().filter(|sort| self.crowded[sort.0 as usize] > tuning::CROWDED_CUBES).collect_vec();
        let lacks_numbers = self.problem.atoms.numbers.is_some_and(|numbers| full.contains(&numbers.sort));
        if (lacks_numbers && self.grow_numbers()?) || self.grow(full)? {
            return Ok(Lesson::Again);
        }
        // With gaps in the samples, a wider cube is too often reachable. That holds most of all for a cube with a
        // quantifier, and where numbers have no bound, so there only every other try splits one.
        let is_well_sampled = self.problem.atoms.numbers.is_none() || self.sampling.is_saturated();
        let is_split = self.restarts % 2 == 1 || is_well_sampled && self.is_plain(&cube);
        let cube = if is_split { self.split(cube)? } else { cube };
        let cube = if self.sampling.is_saturated() { self.widen(cube)? } else { cube };
        Ok(Lesson::Cube(Learnt { cube, core, weight }))
    }

    /// Tries whether an action breaks a claim from the sampled state at this place.
    fn try_breach_from(&mut self, row: usize, action: usize) -> Outcome<()> {
        if action < self.problem.rules {
            return self.sample_step(row, action);
        }
        let row = self.sampling.samples.rows[row].clone();
        let bits = [self.world.pinned(&row), vec![self.world.guards[action]]].concat();
        if self.solver.exclude(&mut self.world, &[], &bits)?.is_none() {
            self.note_violation(action, &row);
        }
        Ok(())
    }
}
