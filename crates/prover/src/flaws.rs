//! Finds the quantified formulas that are wrong in a candidate, and the elements at which they are.

use hyperreg_budget::Budget;
use hyperreg_check::quantified::Halt;
use hyperreg_check::quantified::logic::{Expr, Logic, Op};
use hyperreg_model::rules::Sort;
use rustc_hash::FxHashMap;

use crate::anchors::{Anchor, Anchors, Place, Uses};
use crate::candidate::{Candidate, Tuple, UNKNOWN};
use crate::tuning;

/// A formula, and for each variable the element of the candidate and the term to take for it.
pub(crate) type Instance = (Expr, Vec<(Place, Anchor)>);

/// The instances and witnesses that a candidate lacks, as far as they are of the youngest generation.
pub(crate) struct Flaws {
    pub generation: u32,
    pub instances: Vec<Instance>,
    pub witnesses: Vec<Expr>,
}

/// The sorts of the leading quantifiers of a formula, and what it says of their variables.
pub(crate) fn prefix(logic: &Logic, formula: Expr) -> (Vec<Sort>, Expr) {
    let (mut sorts, mut matrix) = (Vec::new(), formula);
    while let ((&Op::Forall(sort), &[body]), false) = (logic.node(matrix), matrix.is_negated()) {
        sorts.push(sort);
        matrix = body;
    }
    (sorts, matrix)
}

impl Flaws {
    /// `uses` is kept between candidates, by formula.
    pub fn of(
        candidate: &mut Candidate,
        uses: &mut FxHashMap<Expr, Vec<Uses>>,
        budget: &Budget,
    ) -> Result<Flaws, Halt> {
        let (logic, universals) = (candidate.logic, candidate.universals.clone());
        let anchors = candidate.facts.has_integers.then(|| Anchors::new(candidate));
        for (anchors, &formula) in anchors.iter().flat_map(|anchors| universals.iter().map(move |it| (anchors, it))) {
            let (sorts, matrix) = prefix(logic, formula);
            anchors.add_shifted(candidate, uses.entry(formula).or_insert_with(|| Uses::of(logic, matrix, sorts.len())));
        }
        anchors.iter().for_each(|anchors| anchors.add_numerals(candidate));
        let mut flaws = Flaws { generation: u32::MAX, instances: Vec::new(), witnesses: Vec::new() };
        for formula in candidate.unwitnessed.clone() {
            let mut generation = candidate.facts.generation_of_witness(formula);
            if generation <= flaws.generation && candidate.evaluate(formula, &[]) == 0 {
                // The candidate is not checked at every integer, so it is no good sign that one happens to fit.
                let is_wanted = generation == 0 || prefix(logic, formula).0.contains(&logic.integers());
                generation = if is_wanted { generation + generation.min(2) } else { u32::MAX };
            }
            if generation <= flaws.generation && generation != u32::MAX {
                flaws.note(generation).witnesses.push(formula);
            }
        }
        for formula in universals {
            let (sorts, matrix) = prefix(logic, formula);
            let (tuple, anchors) = (sorts.iter().map(|_| UNKNOWN).collect(), anchors.as_ref().zip(uses.get(&formula)));
            let mut search = Search { formula, matrix, sorts, anchors, tuple, found: (0, 0), budget };
            search.extend(candidate, &mut flaws, 0, candidate.facts.generation(formula))?;
        }
        Ok(flaws)
    }

    /// Makes room for a flaw of this generation, which is not older than the others.
    fn note(&mut self, generation: u32) -> &mut Flaws {
        if generation < self.generation {
            *self = Flaws { generation, instances: Vec::new(), witnesses: Vec::new() };
        }
        self
    }
}

/// The search for elements at which a universal formula is not true.
struct Search<'a> {
    formula: Expr,
    /// What it says of the variables of its leading quantifiers, which have these sorts.
    matrix: Expr,
    sorts: Vec<Sort>,
    anchors: Option<(&'a Anchors, &'a Vec<Uses>)>,
    tuple: Tuple,
    /// A generation, and how many instances of it have been found.
    found: (u32, usize),
    budget: &'a Budget,
}

impl Search<'_> {
    /// Tries each element for the variable at this place, unless the earlier ones already make the matrix true.
    fn extend(&mut self, candidate: &mut Candidate, flaws: &mut Flaws, at: usize, generation: u32) -> Result<(), Halt> {
        let has_enough = self.found == (generation, tuning::INSTANCES_PER_ROUND);
        if generation > flaws.generation || has_enough || candidate.evaluate(self.matrix, &self.tuple) == 1 {
            return Ok(());
        }
        if candidate.work > 1000 {
            self.budget.spend(std::mem::take(&mut candidate.work) / 4)?;
        }
        let Some(&sort) = self.sorts.get(at) else {
            if !candidate.made.contains(&(self.formula, self.tuple.clone())) {
                self.report(candidate, flaws, generation);
            }
            return Ok(());
        };
        for element in 0..candidate.elements[sort.0 as usize].len() {
            self.tuple[at] = element as u32;
            let own = candidate.elements[sort.0 as usize][element].place.generation;
            self.extend(candidate, flaws, at + 1, generation.max(own))?;
        }
        self.tuple[at] = UNKNOWN;
        Ok(())
    }

    /// Notes the instance at the tuple. An integer without an anchor makes it older.
    fn report(&mut self, candidate: &mut Candidate, flaws: &mut Flaws, mut generation: u32) {
        let (mut places, mut delay) = (Vec::new(), 0);
        for (at, &sort) in self.sorts.iter().enumerate() {
            let element = candidate.elements[sort.0 as usize][self.tuple[at] as usize].place;
            let plain = Anchor { place: element, is_named: true, side: None };
            let anchored = match self.anchors {
                Some((all, uses)) if sort == candidate.logic.integers() => {
                    all.find(candidate, &uses[at], &self.tuple, at)
                }
                Some((_, uses)) => uses[at].predecessor(candidate, &self.tuple).or(Some(plain)),
                None => Some(plain),
            };
            match anchored {
                Some(anchor) => generation = generation.max(anchor.place.generation),
                None => delay = tuning::AGE_WITHOUT_AN_ANCHOR,
            }
            places.push((element, anchored.unwrap_or(plain)));
        }
        generation += delay;
        if generation <= flaws.generation && self.found != (generation, tuning::INSTANCES_PER_ROUND) {
            flaws.note(generation).instances.push((self.formula, places));
            self.found = (generation, if self.found.0 == generation { self.found.1 + 1 } else { 1 });
        }
    }
}
