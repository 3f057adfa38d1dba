//! Complement and inclusion, and our own way to do them.

use hyperreg_automata::omega::{Complement, Graph, Lasso, Savings, Symbolic, search_lassos, simulates};
use hyperreg_automata::{Bdd, Bdds, Var};
use hyperreg_model::error::{Outcome, ensured};
use hyperreg_race::portfolio::{Task, race};

use super::layout::Layout;
use crate::config::{Context, Inclusion, Step};
use crate::tuning;

pub(super) trait Backend {
    /// An automaton that accepts a word of the closed automaton `guide` exactly if `automaton` does not.
    fn complement(&self, g: &Bdds, automaton: &Symbolic, guide: &Symbolic, layout: &mut Layout) -> Outcome<Symbolic>;

    /// A run of the closed automaton `left` that none of `right` accepts.
    fn counterexample(&self, g: &Bdds, left: &Symbolic, right: &[Symbolic], layout: &Layout) -> Outcome<Option<Lasso>>;
}

pub(super) struct BuiltIn<'a> {
    pub context: &'a Context,
    pub jobs: usize,
}

impl BuiltIn<'_> {
    fn savings(&self) -> Savings {
        let uses = |step| self.context.config.uses(step);
        Savings { merge_letters: uses(Step::Compaction), reduce: uses(Step::Reduction) }
    }

    /// Builds the complements as far as `left` leads, and looks for a common word whenever they have doubled.
    fn explore(&self, g: &Bdds, left: &Symbolic, right: &[Symbolic], layout: &Layout) -> Outcome<Option<Lasso>> {
        let (mut layout, mut narrowed, mut rest) = (layout.clone(), left.clone(), Vec::new());
        for automaton in right {
            match automaton.complement_at_start(g, &narrowed)? {
                Some(complement) => narrowed = narrowed.and(g, &complement),
                None => rest.push(automaton),
            }
        }
        let guide = Graph::new(g, &narrowed);
        if rest.is_empty() {
            return Ok(guide.accepting_run()?);
        }
        let complements =
            rest.into_iter().map(|automaton| Complement::new(automaton, &guide, &mut layout, self.savings()));
        let (mut complements, mut work) = (complements.collect::<Vec<_>>(), tuning::FIRST_COMPLEMENT_WORK);
        loop {
            let (mut product, mut layout) = (Some(narrowed.clone()), layout.clone());
            for complement in &mut complements {
                complement.extend(work)?;
                self.context.size("inclusion", "sets of states", complement.states());
                self.context.size("inclusion", "classes of letters", complement.classes);
                match complement.automaton(&mut layout) {
                    None if complement.is_finished() => return Ok(None),
                    part => product = product.zip(part).map(|(product, part)| part.and(g, &product)),
                }
            }
            if let Some(product) = product {
                let search = || Graph::new(g, &product).accepting_run();
                if complements.iter().all(Complement::is_finished) {
                    return Ok(search()?);
                }
                if let Some(found) = g.within(2 * work, search)?.flatten() {
                    return Ok(Some(found));
                }
            }
            work = work.saturating_mul(2);
        }
    }
}

impl Backend for BuiltIn<'_> {
    fn complement(&self, g: &Bdds, automaton: &Symbolic, guide: &Symbolic, layout: &mut Layout) -> Outcome<Symbolic> {
        if let Some(complement) = automaton.complement_at_start(g, guide)? {
            return Ok(complement);
        }
        let guide = Graph::new(g, guide);
        let mut complement = Complement::new(automaton, &guide, layout, self.savings());
        let mut work = tuning::FIRST_COMPLEMENT_WORK;
        while !complement.is_finished() {
            complement.extend(work)?;
            work = work.saturating_mul(2);
        }
        self.context.size("complement", "sets of states", complement.states());
        Ok(complement.automaton(layout).unwrap_or_else(|| Symbolic::starting(Bdd::FALSE)))
    }

    fn counterexample(&self, g: &Bdds, left: &Symbolic, right: &[Symbolic], layout: &Layout) -> Outcome<Option<Lasso>> {
        let read: Vec<Var> = right.iter().flat_map(|automaton| automaton.letters(g)).collect();
        let hide = |automaton: &Symbolic, read| self.context.timed("inputs", || automaton.hiding_inputs(g, read));
        let right = right.iter().map(|automaton| Ok(hide(automaton, &[])?.unwrap_or_else(|| automaton.clone())));
        let right = right.collect::<Outcome<Vec<_>>>()?;
        let Some(smaller) = hide(left, &read)? else { return self.search(g, left, &right, layout) };
        let Some(run) = self.search(g, &smaller, &right, layout)? else { return Ok(None) };
        let state = smaller.state();
        let word = run.project(|var| state.binary_search(&var).is_ok()).automaton(g, &mut layout.clone());
        // The run is fair, but need not be one that settles.
        let product = Symbolic { settled: None, ..word.and(g, left) };
        ensured(Graph::new(g, &product).accepting_run()?, "inputs of a run").map(Some)
    }
}

impl BuiltIn<'_> {
    fn search(&self, g: &Bdds, left: &Symbolic, right: &[Symbolic], layout: &Layout) -> Outcome<Option<Lasso>> {
        let (context, config) = (self.context, &self.context.config);
        let explore = |g: &Bdds| context.timed("inclusion by sets", || self.explore(g, left, right, layout));
        if config.inclusion == Inclusion::Antichain {
            return explore(g);
        }
        if config.inclusion == Inclusion::Auto
            && let Some(Ok(answer)) = g.within(tuning::QUICK_INCLUSION_WORK, || Ok(explore(g)))?
        {
            return Ok(answer);
        }
        let table = g.snapshot()?;
        let lassos =
            |g: &Bdds| context.timed("inclusion by SAT", || search_lassos(g, left, right, layout, &config.solver));
        let simulation = |g: &Bdds| {
            for automaton in right {
                if context.timed("inclusion by simulation", || simulates(g, left, automaton, &mut layout.clone()))? {
                    return Ok(Some(None));
                }
            }
            Ok(None)
        };
        // Only the sets of states decide every inclusion, so they also stand behind the SAT search.
        let (delay, cost) =
            if config.inclusion == Inclusion::Sat { (10 * tuning::QUICK_INCLUSION_WORK, 4) } else { (0, 1) };
        let mut tasks = vec![
            Task::new(delay, cost, |budget| table.resume(&budget, explore).map(Some)),
            Task::new(0, 2, |budget| {
                let found = table.resume(&budget, lassos)?;
                Ok(found.filter(|found| found.is_some() || config.trusts_unsat()))
            }),
        ];
        if !right.is_empty() {
            tasks.push(Task::new(0, 1, |budget| table.resume(&budget, simulation)));
        }
        ensured(race(tasks, self.jobs, g.budget())?, "answer to an inclusion")
    }
}
