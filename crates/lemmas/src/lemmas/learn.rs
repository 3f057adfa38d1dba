//! From a state that breaks an obligation to a new candidate.

use super::{Obstacle, Query, Search};
use crate::budget::Stop;
use crate::cube::Cube;
use crate::generalise::{Generalised, Pool, Scene};
use crate::implicant::Implicant;
use crate::model::rules::{Node, Term, Value};
use crate::tuning;
use crate::vocabulary::{Reach, Vocabulary};

impl Search<'_> {
    /// Also says whether the samples have room for all the literals at once.
    pub(super) fn generalise(
        &mut self,
        weighted: &[(Term, u32)],
        longest: usize,
        most_elements: usize,
    ) -> Result<(Generalised, bool), Stop> {
        let Search { system, placeholders, samples, banned, budget, .. } = self;
        let pool = Pool::new(&system.terms, placeholders, weighted, samples, self.most_elements.min(most_elements));
        let scene = Scene { terms: &mut system.terms, placeholders, samples, banned, budget };
        Ok((pool.generalise(longest, scene)?, pool.is_testable()))
    }

    /// Lets each variable that the cube fixes have all the values with which the cube is still not sampled.
    fn widen(&mut self, narrow: Cube) -> Result<Cube, Stop> {
        let (terms, mut cube) = (&mut self.system.terms, narrow.clone());
        for &literal in &narrow.literals {
            let &Node::Equal(read, value) = terms.node(literal) else { continue };
            let (domain, Some(value)) = (terms.domain(read).clone(), terms.value(value)) else { continue };
            if !domain.sorts.is_empty() || domain.count(&[]) > tuning::MOST_SPELT_VALUES {
                continue;
            }
            let (mut rest, mut excluded) = (cube.clone(), Vec::new());
            rest.literals.retain(|&it| it != literal);
            for other in domain.constants().filter(|&other| other != value) {
                let has_other = terms.is(read, other);
                rest.literals.push(has_other);
                excluded.extend(self.samples.hit(terms, &rest)?.map(|_| terms.not(has_other)));
                rest.literals.pop();
            }
            if excluded.len() + 1 < domain.count(&[]) {
                rest.literals.extend(excluded);
                cube = rest;
            }
        }
        Ok(if self.banned.contains(&cube) { narrow } else { cube })
    }

    /// A cube around the state that the query found, which no sampled state is in.
    pub(super) fn learn(&mut self, query: &mut Query, values: &[Value]) -> Result<Generalised, Stop> {
        let point = &mut self.frames[query.frame].point;
        let mut implicant = Implicant::new(&mut self.system.terms, &mut self.placeholders, point);
        implicant.explain_all(&query.conditions, &query.binders, values)?;
        let Implicant { literals, wholes, elements, is_exact, .. } = implicant;
        let weigh = |&literal: &Term| (literal, self.weights.of(&self.system.terms, literal));
        let weighted: Vec<(Term, u32)> = literals.iter().map(weigh).collect();
        let (first, is_testable) = self.generalise(&weighted, usize::MAX, usize::MAX)?;
        if let Generalised::Cube(cube) = first {
            let cube = self.shortcut(&cube, query, &weighted, &elements)?.unwrap_or(cube);
            // With gaps in the samples, a wider cube is too often reachable.
            return Ok(Generalised::Cube(if self.samples.are_complete() { self.widen(cube)? } else { cube }));
        }
        let mut whole = Cube { binders: query.binders.clone(), is_distinct: false, literals: query.conditions.clone() };
        let own = &self.claims[query.claim].cube;
        whole.literals.extend(own.is_distinct.then(|| self.system.terms.distinct(&own.binders)));
        if let Some(hit) = self.samples.hit(&self.system.terms, &whole)? {
            return Ok(Generalised::Reachable(Some(hit)));
        }
        query.state_cubes += 1;
        let patience = tuning::MOST_STATE_CUBES * if query.rule.is_some() { 1 } else { 4 };
        if (!is_exact || !is_testable) && query.state_cubes <= patience {
            if self.vocabulary.is_none() {
                let goals: Vec<Term> =
                    self.claims.iter().filter(|it| it.goal.is_some()).flat_map(|it| it.cube.literals.clone()).collect();
                self.vocabulary = Some(Vocabulary::new(&self.system, &goals, self.twins.clone(), !self.symmetric[0]));
                // A literal about all processes is true more easily where there are few.
                (1..=2).try_for_each(|processes| self.sample(processes, 2))?;
            }
            let (mut found, mut most) = (None, usize::MAX);
            for reach in [Reach::Members, Reach::Named, Reach::Everyone, Reach::Quantified] {
                let point = &mut self.frames[query.frame].point;
                let mut implicant = Implicant::new(&mut self.system.terms, &mut self.placeholders, point);
                implicant.elements.clone_from(&elements);
                let more = self
                    .vocabulary
                    .as_ref()
                    .map_or(Ok(Vec::new()), |it| it.literals(&mut implicant, reach, &wholes))?;
                if more.is_empty() {
                    continue;
                }
                let longest = if reach == Reach::Quantified { tuning::SHORT_CUBE } else { tuning::SHORT_PLAIN_CUBE };
                let all = [&weighted[..], &more].concat();
                if let (Generalised::Cube(cube), _) = self.generalise(&all, longest, most)? {
                    let cube = found.insert(self.widen(cube)?);
                    let Some(processes) = self.crowd(cube) else { break };
                    most = processes - 1;
                }
            }
            if let Some(cube) = found {
                return Ok(Generalised::Cube(cube));
            }
        }
        let sizes = self.frames[query.frame].instance().sizes.clone();
        if !is_testable && !self.samples.sizes().any(|known| known == sizes) {
            self.samples.include(&self.system, &sizes)?;
            return self.learn(query, values);
        }
        let claim = &self.claims[query.claim];
        let goal = self.names[claim.goal.unwrap_or(0)].clone();
        let step =
            query.rule.map(|rule| (self.system.rules[rule].name.clone(), claim.cube.lemma(&mut self.system.terms)));
        if step.is_some() || self.obstacle.is_none() {
            self.obstacle = Some(Obstacle { goal, state: literals, step, violated: None });
        }
        Ok(first)
    }
}
