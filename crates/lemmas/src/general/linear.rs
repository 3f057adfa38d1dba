//! Linear equations that all samples satisfy, such as `free + sum(j. held[j]) = Capacity`.
//!
//! No cube says that something is conserved. A search that needs it lists the ways to hold one unit, two and three, and
//! never ends. So once a cube does arithmetic, an equation that rules out the same state takes its place.

use hyperreg_budget::Stop;
use hyperreg_model::rules::{Arithmetic, Binder, Domain, Node, Sort, Term, Terms, Value};
use itertools::Itertools;

use super::block::LANES;
use super::bounds::bounds;
use super::cube::Cube;
use super::implicant::Set;
use super::kernel::{Kernel, LARGE_PRIME, small_multiple};
use super::quantities::{Vocabulary, standings};
use super::{Claim, Search, Subject, tuning};
use crate::config::Heuristic;
use crate::numbers::is_cut;

/// The sum of the quantities with positive coefficients, each times that.
pub(super) fn combination(terms: &mut Terms, coefficients: impl Iterator<Item = i64>, quantities: &[Term]) -> Term {
    let mut total = None;
    for (coefficient, &quantity) in coefficients.zip(quantities).filter(|it| it.0 > 0).collect_vec().into_iter().rev() {
        let factor = terms.number(coefficient);
        let part = if coefficient == 1 { quantity } else { terms.arithmetic(Arithmetic::Multiply, factor, quantity) };
        total = Some(total.map_or(part, |total| terms.arithmetic(Arithmetic::Add, total, part)));
    }
    total.unwrap_or_else(|| terms.number(0))
}

/// The quantities with positive coefficients and those with negative ones, as the two sides of a comparison.
fn sides(terms: &mut Terms, coefficients: &[i64], quantities: &[Term]) -> [Term; 2] {
    [1, -1].map(|sign| combination(terms, coefficients.iter().map(|it| it * sign), quantities))
}

/// How much is looked for. Each has more accidents than the one before, and so comes later.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Breadth {
    #[default]
    Narrow,
    /// See [`Vocabulary::new`].
    Wide,
    /// The [bounds] too.
    WithBounds,
}

/// The equations that no lemma has yet been made of, and the samples from which they were last read.
#[derive(Default)]
pub(super) struct Equations {
    waiting: Vec<Term>,
    samples: usize,
    breadth: Breadth,
    /// Those that have been made lemmas.
    taken: Vec<Term>,
    /// The restart during which those with a count are [doubted](Search::doubt_counts).
    doubted: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reckoning {
    None,
    /// It adds two numbers, or reads a checksum. That calls for a longer cube only where all processes share in a total.
    Little,
    Other,
}

fn has_part(terms: &Terms, lemma: Term, is_wanted: fn(&Node) -> bool) -> bool {
    terms.subterms([lemma]).iter().any(|&it| is_wanted(terms.node(it)))
}

fn has_total(terms: &Terms, lemma: Term) -> bool {
    has_part(terms, lemma, |it| matches!(it, Node::Count(..) | Node::Sum(..)))
}

fn has_count(terms: &Terms, lemma: Term) -> bool {
    has_part(terms, lemma, |it| matches!(it, Node::Count(..)))
}

impl Search<'_> {
    /// The values of some terms for one element in each sample that has that element, as far as they all have one.
    pub(super) fn table(&mut self, columns: &[Term], own: Binder, sort: Sort) -> Result<Vec<Vec<i64>>, Stop> {
        let (mut table, batches) = (Set::<Vec<i64>>::default(), &mut self.sampling.samples.batches);
        let stride = batches.len().div_ceil(tuning::BATCHES_FOR_EQUATIONS).max(1);
        let mut rows = vec![vec![0; columns.len()]; LANES];
        for (element, at) in
            (0..self.world.sizes()[sort.0 as usize]).cartesian_product((0..batches.len()).step_by(stride))
        {
            let (batch, exists) = (&mut batches[at], self.world.gates().presence(sort.0 as usize)[element]);
            let mut lanes = batch.lanes & batch.column(self.world.gates(), exists);
            for (column, &term) in columns.iter().enumerate() {
                let cases = |compiler: &mut hyperreg_circuit::Compiler<_>| compiler.cases(&self.problem.terms, term);
                for (value, bit) in self.world.compiler.with(&[own], &[Value::Element(sort, element as u32)], cases)? {
                    let holds = lanes & batch.column(self.world.gates(), bit);
                    match value {
                        Value::Number(number) => holds.lanes().for_each(|lane| rows[lane][column] = number),
                        Value::Bool(truth) => holds.lanes().for_each(|lane| rows[lane][column] = truth.into()),
                        _ => lanes = lanes & !holds,
                    }
                }
            }
            self.budget.spend((LANES * columns.len() / 4) as u64)?;
            for row in lanes.lanes().map(|lane| &rows[lane]) {
                table.extend((!table.contains(row)).then(|| row.clone()));
            }
        }
        Ok(table.into_iter().collect())
    }

    /// The equations of the samples: about a process, and about an element of each sort that has numbers of its own.
    fn read_equations(&mut self) -> Result<Vec<Term>, Stop> {
        let terms = &self.problem.terms;
        let numbers = terms.state_variables().map(|it| terms.variable(it)).filter(|it| it.domain.as_range().is_some());
        let sorts = numbers.filter_map(|it| terms.binder_domain(*it.indices.iter().exactly_one().ok()?).as_sort());
        let sorts = [Sort::PROCESS].into_iter().chain(sorts).unique().collect_vec();
        let congruences = self.congruences()?.into_iter().map(Ok);
        congruences.chain(sorts.into_iter().map(|sort| self.equations_about(sort)).flatten_ok()).collect()
    }

    /// Those about an element of one sort, the short ones first.
    fn equations_about(&mut self, sort: Sort) -> Result<Vec<Term>, Stop> {
        let (terms, actions) = (&mut self.problem.terms, &self.problem.actions);
        let binders = [("i", sort), ("j", Sort::PROCESS)].map(|(name, sort)| terms.binder(name, Domain::sort(sort)));
        let updates = actions.iter().flat_map(|action| &action.rule.updates).map(|update| update.value);
        let wraps = |term: Term| if let Node::Neighbour { wraps, .. } = *terms.node(term) { Some(wraps) } else { None };
        let neighbour = terms.subterms(updates).into_iter().find_map(wraps).filter(|_| sort == Sort::PROCESS);
        let is_wide = self.equations.breadth > Breadth::Narrow;
        let wide = is_wide.then(|| standings(terms, actions, binders[1]));
        let Vocabulary { quantities, conditions } = Vocabulary::new(terms, binders, neighbour, wide);
        let table = self.table(&[&quantities[..], &conditions].concat(), binders[0], sort)?;

        let (terms, mut found, mut settled) = (&mut self.problem.terms, Vec::new(), Vec::new());
        for (at, &condition) in conditions.iter().enumerate() {
            let mut kernel = Kernel::new(quantities.len(), LARGE_PRIME);
            let rows = table.iter().filter(|row| row[quantities.len() + at] == 1);
            rows.clone().for_each(|row| kernel.add(row));
            self.budget.spend((rows.clone().count() * (1 + kernel.equations.len())) as u64 / 4)?;
            for (_, coefficients) in kernel.equations.iter().filter(|(last, _)| !settled.contains(last)) {
                let Some(coefficients) = small_multiple(coefficients) else { continue };
                let places = (1..quantities.len()).filter(|&at| coefficients[at] != 0).collect_vec();
                let used = places.iter().map(|&at| quantities[at]).collect_vec();
                // A few points lie on some plane by chance.
                let points = rows.clone().map(|row| places.iter().map(|&at| row[at]).collect_vec()).unique();
                if points.take(tuning::points_for(used.len())).count() < tuning::points_for(used.len()) {
                    continue;
                }
                let is_single = |&it: &Term| matches!(terms.node(it), Node::Read { .. });
                let has_number = used.iter().any(|it| is_single(it) || matches!(terms.node(*it), Node::Sum(..)));
                // A cube can compare two numbers of one kind.
                let is_beyond_cubes = match used[..] {
                    [one, other] => {
                        at == 0
                            && [one, other].iter().all(|&it| is_cut(terms.domain(it)))
                            && !self.kinds.are_alike(terms, [one, other], &Vec::new())
                    }
                    _ => used.len() > 2,
                };
                let totals = used.iter().filter(|it| !is_single(it)).count();
                if has_number
                    && (is_beyond_cubes || totals > 0)
                    && (terms.free(condition).is_empty() && (at == 0 || is_wide) || totals < 2)
                {
                    let mut premises = vec![condition];
                    for &quantity in &used {
                        let is_missing = terms.is(quantity, Value::MISSING);
                        premises.push(terms.not(is_missing));
                    }
                    let [left, right] = sides(terms, &coefficients, &quantities);
                    let (premise, body) = (terms.and(premises), terms.equal(left, right));
                    let lemma = terms.implies(premise, body);
                    found.push((condition != Term::TRUE, used.len(), terms.closure(lemma)));
                }
            }
            settled.extend(kernel.equations.iter().map(|(last, _)| *last).filter(|_| at == 0));
        }
        // What holds of each element holds of their sum too, which costs far more.
        let of_each =
            found.iter().filter(|it| !it.0 && !has_total(terms, it.2)).map(|it| terms.reads([it.2])).collect_vec();
        found.retain(|it| !has_total(terms, it.2) || !of_each.contains(&terms.reads([it.2])));
        let mut found = found.into_iter().sorted_by_key(|it| (it.0, it.1)).map(|it| it.2).collect_vec();
        if self.equations.breadth == Breadth::WithBounds {
            for coefficients in bounds(terms, &quantities, &table, self.budget)? {
                let [greater, less] = sides(terms, &coefficients, &quantities);
                let is_broken = terms.less(greater, less);
                let lemma = terms.not(is_broken);
                found.push(terms.closure(lemma));
            }
        }
        Ok(found)
    }

    /// How much arithmetic a cube does.
    pub(super) fn reckoning(&self, cube: &Cube) -> Reckoning {
        let atoms = cube.literals.iter().flat_map(|it| it.parts()).map(|plain| self.problem.atoms.get(plain.atom).0);
        let terms = &self.problem.terms;
        let is_leaf = |term: Term| matches!(terms.node(term), Node::Read { .. } | Node::Bound(_));
        let of_term = |term: Term| match *terms.node(term) {
            Node::Arithmetic(Arithmetic::Add, one, other) if is_leaf(one) && is_leaf(other) => Reckoning::Little,
            Node::Arithmetic(..) => Reckoning::Other,
            Node::Read { variable, .. } if self.shape.checksums.iter().any(|it| it.0 == variable) => Reckoning::Little,
            _ => Reckoning::None,
        };
        terms.subterms(atoms).into_iter().map(of_term).max().unwrap_or(Reckoning::None)
    }

    /// Gives up the cubes that have led to this lemma, as long as each does arithmetic. They are often the
    /// start of an endless chain, in which `x + 2 < y` calls for `x + 4 < y`, and which only the cut has ended.
    pub(super) fn ban_chain_of_sums(&mut self, lemma: Term) {
        let mut needed = self.needed();
        needed.retain(|&at| {
            self.claims[at].core.is_some()
                && self.claims[at].live_cube().is_some_and(|it| self.reckoning(it) == Reckoning::Other)
        });
        let mut ends = needed.iter().copied().filter(|&at| self.lemma(at) == Some(lemma)).collect_vec();
        let mut links = Vec::new();
        while let Some(end) = ends.pop() {
            let callers =
                needed.extract_if(.., |at| *at != end && self.claims[*at].needs.iter().flatten().contains(&end));
            callers.for_each(|at| ends.push(at));
            links.push(end);
        }
        links.into_iter().skip(1).for_each(|at| self.ban_claim(at));
    }

    /// Whether a cube does arithmetic about so many processes that it probably counts them.
    fn counts_processes(&self, cube: &Cube) -> bool {
        let named = cube.sorts.iter().filter(|&&sort| sort == Sort::PROCESS).count();
        named >= tuning::FIRST_SIZE && self.reckoning(cube) != Reckoning::None
    }

    /// Takes an equation if there is one that is worth more than the best cube around the point of the world.
    pub(super) fn prefer_equation(&mut self, best: Option<&Cube>, is_heavy: bool) -> Result<bool, Stop> {
        if !self.shape.has_arithmetic {
            return Ok(false);
        }
        let reckoning = best.filter(|_| !is_heavy).map_or(Reckoning::Other, |cube| self.reckoning(cube));
        let breadth = if best.is_some_and(|cube| self.counts_processes(cube)) {
            Breadth::WithBounds
        } else if self.restarts > 0 || self.budget.spent() - self.begun > tuning::FIRST_TRY / 2 {
            Breadth::Wide
        } else {
            Breadth::Narrow
        };
        Ok(reckoning != Reckoning::None && self.take_equation(reckoning, breadth)?)
    }

    /// Takes any equation or bound, where there is no cube at all.
    pub(super) fn resort_to_equation(&mut self) -> Result<bool, Stop> {
        Ok(self.shape.has_arithmetic && self.take_equation(Reckoning::Other, Breadth::WithBounds)?)
    }

    /// Makes a lemma of an equation that the point of the world breaks, and begins again. Says whether there is one.
    fn take_equation(&mut self, reckoning: Reckoning, breadth: Breadth) -> Result<bool, Stop> {
        if !self.uses(Heuristic::Equations) {
            return Ok(false);
        }
        if self.sampling.samples.rows.len() > 2 * self.equations.samples || breadth > self.equations.breadth {
            self.equations.breadth = self.equations.breadth.max(breadth);
            self.equations.samples = self.sampling.samples.rows.len();
            let equations = self.read_equations()?.into_iter();
            self.equations.waiting =
                equations.flat_map(|it| [Some(it), self.on_second_trace(it)]).flatten().unique().collect();
        }
        // Cubes that count are worse than a count that the prover may not follow.
        let is_doubted = self.equations.doubted == Some(self.restarts) && breadth != Breadth::WithBounds;
        for lemma in self.equations.waiting.clone() {
            if self.equations.taken.contains(&lemma)
                || (self.mixes_traces(lemma) && self.keeps_to_one_trace())
                || (reckoning == Reckoning::Little && !has_total(&self.problem.terms, lemma))
                || (is_doubted && has_count(&self.problem.terms, lemma))
                || self.world.value(&self.problem.terms, lemma, &[], &[])?.is_true()
            {
                continue;
            }
            self.equations.taken.push(lemma);
            let cubes = self.problem.atoms.cubes_against(&mut self.problem.terms, lemma);
            if !cubes.iter().try_fold(false, |is_false, cube| Ok::<_, Stop>(is_false || self.is_sampled(cube)?))? {
                self.forget(self.are_settled());
                let claim = |cube| Claim { suggestion: Some(lemma), ..Claim::new(Subject::Cube(cube), 0) };
                self.claims.extend(cubes.into_iter().map(claim));
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The places of the equations that the goals need, each with its lemma.
    fn needed_equations(&self) -> Vec<(usize, Term)> {
        let equation =
            |at: usize| Some((at, self.claims[at].suggestion.filter(|it| self.equations.taken.contains(it))?));
        self.needed().into_iter().filter_map(equation).collect()
    }

    /// Gives those up, and says whether there were any.
    pub(super) fn ban_equations(&mut self) -> bool {
        let needed = self.needed_equations();
        needed.iter().for_each(|&(at, _)| self.drop_claim(at));
        !needed.is_empty()
    }

    /// Does without the equations with a count until the next restart, if the goals need one and that has not been tried.
    /// In a small instance they imply much that the prover cannot follow, by the pigeonhole principle.
    pub(super) fn doubt_counts(&mut self) -> bool {
        let is_counting = |it: &(usize, Term)| has_count(&self.problem.terms, it.1);
        if self.equations.doubted.is_some() || !self.needed_equations().iter().any(is_counting) {
            return false;
        }
        self.equations.doubted = Some(self.restarts);
        let doubted = self.equations.taken.extract_if(.., |it| has_count(&self.problem.terms, *it)).collect_vec();
        let places = self.claims.iter().positions(|claim| claim.suggestion.is_some_and(|it| doubted.contains(&it)));
        places.collect_vec().into_iter().for_each(|at| self.drop_claim(at));
        true
    }
}
