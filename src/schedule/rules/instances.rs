//! Decides a property of a rule system at one size for each sort, and at one after another.

use std::sync::Mutex;

use hyperreg_budget::Budget;
use hyperreg_instance::{bounded, explicit, finite};
use hyperreg_model::error::{Outcome, ensured};
use hyperreg_model::logic::Quantifier;
use hyperreg_model::rules::{Goal, Property, RuleSystem, State, Term};
use hyperreg_model::{Runs, limits};
use hyperreg_race::portfolio::{Task, attempt, lock, race};
use rustc_hash::FxHashSet;

use crate::context::Context;
use crate::load::rules::{Aim, Asked, Language};
use crate::options::Options;
use crate::runs::sizes::{combinations, first_sizes, usual_sizes};
use crate::runs::solve;
use crate::tuning;

/// The verdict at one size for each sort.
pub(crate) struct Finding {
    pub sizes: Vec<usize>,
    pub holds: bool,
    /// Runs of [`Instances::slice`]: a path for checks, and else the lassos of the outermost traces.
    pub witness: Option<Runs<State>>,
}

/// Whether the slice has the property, and the witness of a [`Finding`].
type Decided = (bool, Option<Runs<State>>);

pub(super) fn path(run: explicit::Run) -> Runs<State> {
    Runs { traces: vec![run.states], loop_start: None }
}

pub(crate) struct Instances<'a> {
    pub asked: &'a Asked,
    pub context: &'a Context<'a>,
    slice: Option<RuleSystem>,
    /// By sort: whether its size matters to the slice.
    matters_to_slice: Vec<bool>,
    /// The same for the whole system.
    pub matters_to_whole: Vec<bool>,
    /// The sizes at which the slice has the property.
    held: Mutex<FxHashSet<Vec<usize>>>,
    /// The last round of [`Instances::search`] that found nothing.
    pub rounds: Mutex<usize>,
}

impl<'a> Instances<'a> {
    pub fn new(asked: &'a Asked, context: &'a Context<'a>) -> Instances<'a> {
        let (whole, goal) = (asked.system(), asked.goal());
        let slice = whole.slice(goal);
        let matters = |system: &RuleSystem| match system.terms.sorts.len() {
            1 => vec![true],
            // A quantifier of the formula may range over a sort that no term names.
            sorts if asked.checks.is_none() => vec![true; sorts],
            _ => system.used_sorts(goal.atoms()),
        };
        let matters_to_whole = matters(whole);
        let matters_to_slice = slice.as_ref().map_or_else(|| matters_to_whole.clone(), matters);
        let (held, rounds) = Default::default();
        Instances { asked, context, slice, matters_to_slice, matters_to_whole, held, rounds }
    }

    /// The part of the system that can affect the property.
    pub fn slice(&self) -> &RuleSystem {
        self.slice.as_ref().unwrap_or(self.asked.system())
    }

    pub fn is_sliced(&self) -> bool {
        self.slice.is_some()
    }

    /// Whether the numbers have no bound. Then there is no instance to decide, and only a twin has any.
    pub fn is_unbounded(&self) -> bool {
        self.asked.system().is_unbounded()
    }

    /// Whether the property starts with ∀, so that it holds without a witness.
    pub fn is_universal(&self) -> bool {
        !matches!(&self.asked.goal().goal, Goal::Formula(it) if it.prefix[0].quantifier == Quantifier::Exists)
    }

    /// The sizes, if the file and the options leave only one choice.
    pub fn only(&self) -> Option<Vec<usize>> {
        let sorts = &self.asked.system().terms.sorts;
        let is_closed =
            sorts.iter().zip(&self.matters_to_whole).skip(1).all(|(sort, &is_used)| sort.fixed.is_some() || !is_used);
        let processes = self.context.options.size.or(sorts[0].fixed.filter(|_| is_closed))?;
        Some(usual_sizes(self.asked.system(), processes))
    }

    fn by_diagrams(&self, sizes: &[usize], budget: &Budget) -> Outcome<Decided> {
        let decision = finite::check_rules(
            self.slice(),
            self.asked.goal(),
            sizes.to_vec(),
            None,
            &self.context.for_instance(),
            budget,
        )?;
        budget.status()?;
        Ok(decision.map_or((true, None), |decision| (decision.holds, decision.witness)))
    }

    fn with_jobs(&self, jobs: usize) -> hyperreg_instance::config::Context {
        self.context.with(&Options { jobs, ..self.context.options.clone() }).for_instance()
    }

    /// The checks but that for a deadlock, and whether there is such a one.
    fn without_deadlock<'c>(&self, checks: &'c [Term]) -> (&'c [Term], bool) {
        let deadlocks = self.asked.aim == Aim::WholeFileAndDeadlocks;
        (&checks[..checks.len() - usize::from(deadlocks)], deadlocks)
    }

    /// A Murphi file names single elements only by accident, such as the order of a loop. So it mostly holds in any
    /// order, and far fewer states show that.
    fn in_any_order(&self, checks: &[Term], sizes: &[usize], jobs: usize) -> Option<Task<'_, Decided>> {
        let (others, deadlocks) = self.without_deadlock(checks);
        let is_murphi = self.asked.file.language == Language::Murphi;
        let any = is_murphi.then(|| explicit::AnyOrder::new(self.slice(), others, sizes))??;
        Some(Task::new(0, 1, move |budget| {
            let rules = explicit::holds_in_any_order(&any, deadlocks, &self.with_jobs(jobs), &budget)?;
            Ok(rules.map(|rules| self.held_with(rules)))
        }))
    }

    /// A state that the search cannot leave is noticed for free, while the check for a deadlock reads every variable.
    /// So that check is left out at first, and is only needed once such a state turns up.
    fn by_states(&self, checks: &[Term], sizes: &[usize], jobs: usize, budget: &Budget) -> Outcome<Decided> {
        let (context, (others, deadlocks)) = (self.with_jobs(jobs), self.without_deadlock(checks));
        let decision = match explicit::decide(self.slice(), others, sizes, deadlocks, &context, budget)? {
            explicit::Decision::MayDeadlock => explicit::decide(self.slice(), checks, sizes, false, &context, budget)?,
            decision => decision,
        };
        Ok(match decision {
            explicit::Decision::Violated(found) => (false, Some(path(found))),
            explicit::Decision::Holds(rules) => self.held_with(rules),
            explicit::Decision::MayDeadlock => (true, None),
        })
    }

    /// The verdict of a search without a fault. If it had all rules of the file, the census can use them.
    fn held_with(&self, rules: explicit::Compiled) -> Decided {
        let is_whole_file = matches!(self.asked.aim, Aim::WholeFile | Aim::WholeFileAndDeadlocks);
        if is_whole_file && !self.is_sliced() && self.only().is_some() {
            *lock(&self.asked.file.compiled) = Some(rules);
        }
        (true, None)
    }

    /// The conditions on states, if the property asks nothing else.
    pub fn checks(&self) -> Option<Vec<Term>> {
        self.asked.checks.as_ref().map(Property::atoms)
    }

    /// Numbers make diagrams large, so on a twin they get help where paths can refute the formula.
    fn decide_formula(&self, sizes: &[usize], budget: &Budget) -> Outcome<Decided> {
        if self.slice().bound.is_none() || !self.asked.goal().formula().fails_on_paths() {
            return self.by_diagrams(sizes, budget);
        }
        let (delay, cost) = tuning::DIAGRAMS_BESIDE_COMPOSITION;
        let tasks = vec![
            Task::new(0, 1, |budget| Ok(self.by_composition(sizes, &budget)?.map(|paths| (paths.is_none(), paths)))),
            Task::new(delay, cost, |budget| self.by_diagrams(sizes, &budget).map(Some)),
        ];
        ensured(race(tasks, 1, budget)?, "verdict at one size")
    }

    /// Listing states is quickest on small instances, and on the directory protocols of Cubicle and
    /// Murphi. Decision diagrams and the SAT solver join in once an instance turns out to be large.
    fn decide(&self, sizes: &[usize], jobs: usize, budget: &Budget) -> Outcome<Decided> {
        let Some(checks) = &self.checks() else { return self.decide_formula(sizes, budget) };
        let (diagrams, (delay, cost)) = match self.asked.file.language {
            _ if self.slice().bound.is_some() => (Some(tuning::DIAGRAMS_ON_TWINS), tuning::BOUNDED_SEARCH_ON_TWINS),
            Language::Murphi => (None, tuning::BOUNDED_SEARCH_ON_MURPHI),
            Language::Cubicle => (Some(tuning::DIAGRAMS_ON_CUBICLE), tuning::BOUNDED_SEARCH),
            Language::Mypyvy | Language::Ivy => (Some(tuning::DIAGRAMS_ON_PROTOCOLS), tuning::BOUNDED_SEARCH_BY_COST),
            Language::Protocol => (Some(tuning::DIAGRAMS_ON_PROTOCOLS), tuning::BOUNDED_SEARCH),
        };
        // Two tasks run at a time where diagrams take part, and the explicit search gets the other threads.
        let turns = if diagrams.is_some() { jobs.min(2) } else { 1 };
        let mut tasks = Vec::from_iter(self.in_any_order(checks, sizes, jobs));
        let wait = if tasks.is_empty() { 0 } else { tuning::TRUE_ORDER_AFTER_ANY };
        tasks.push(Task::new(wait, 1, |budget| self.by_states(checks, sizes, jobs + 1 - turns, &budget).map(Some)));
        tasks.extend(
            diagrams.map(|(delay, cost)| Task::new(delay, cost, |budget| self.by_diagrams(sizes, &budget).map(Some))),
        );
        tasks.push(Task::new(delay, cost, |budget| {
            let found = bounded::refute(self.slice(), checks, sizes, || true, &self.context.for_instance(), &budget)?;
            Ok(found.map(|found| (false, Some(path(found)))))
        }));
        ensured(race(tasks, turns, budget)?, "verdict at one size")
    }

    /// The same sizes, but the least for each sort that does not matter to the slice.
    pub fn sizes_of_slice(&self, sizes: &[usize]) -> Vec<usize> {
        let (sorts, mut own) = (&self.asked.system().terms.sorts, sizes.to_vec());
        (1..own.len()).filter(|&sort| !self.matters_to_slice[sort]).for_each(|sort| own[sort] = sorts[sort].least);
        own
    }

    /// Whether runs of the slice at these sizes are none of the whole system, which has no initial state.
    fn lacks_start(&self, sizes: &[usize], budget: &Budget) -> Outcome<bool> {
        Ok(self.is_sliced() && solve::start(self.asked.system(), sizes, budget)?.is_none())
    }

    /// Sizes at which the system has no initial state have every property.
    pub fn at(&self, sizes: &[usize], jobs: usize, budget: &Budget) -> Outcome<Finding> {
        ensured((!self.is_unbounded()).then_some(()), "finite instance")?;
        let (sorts, own) = (&self.asked.system().terms.sorts, self.sizes_of_slice(sizes));
        let plainly = Finding { sizes: sizes.to_vec(), holds: true, witness: None };
        if sizes[0] < sorts[0].least || lock(&self.held).contains(&own) {
            return Ok(plainly);
        }
        let (holds, witness) = self.decide(&own, jobs, budget)?;
        if holds && witness.is_none() {
            lock(&self.held).insert(own);
        } else if self.lacks_start(sizes, budget)? {
            return Ok(plainly);
        } else if holds {
            lock(&self.held).insert(own);
        }
        Ok(Finding { holds, witness, ..plainly })
    }

    /// For each sort, the largest size in a round of the search.
    pub fn bounds(&self, round: usize) -> Vec<usize> {
        self.matters_to_whole.iter().map(|&is_used| if is_used { round.max(tuning::FEW_VALUES) } else { 1 }).collect()
    }

    /// The violation with the fewest processes, among these numbers and within the bounds on the other sorts.
    fn first_violation(
        &self,
        processes: impl Iterator<Item = usize>,
        bounds: &[usize],
        budget: &Budget,
    ) -> Outcome<Option<Finding>> {
        for sizes in processes.flat_map(|processes| combinations(self.asked.system(), processes, bounds)) {
            budget.check()?;
            let finding = self.at(&sizes, 1, budget)?;
            if !finding.holds {
                return Ok(Some(finding));
            }
        }
        Ok(None)
    }

    /// Looks for a violation in rounds, from the last that found none up to `last`. Round n has up to n
    /// processes, and larger other sorts with it.
    pub fn search(&self, last: usize, budget: &Budget) -> Outcome<Option<Finding>> {
        let (system, first) = (self.asked.system(), *lock(&self.rounds) + 1);
        for round in first..=last.min(self.context.options.max_size.unwrap_or(limits::SIZE)) {
            self.context.progress(|| format!("refutation: size {round}"));
            let has_others = self.matters_to_whole[1..].contains(&true);
            let processes = match &system.terms.sorts[0] {
                sort if sort.fixed.is_some() => first_sizes(system, 1),
                sort => (if has_others { sort.least } else { round })..round + 1,
            };
            if let Some(violation) = self.first_violation(processes, &self.bounds(round), budget)? {
                return Ok(Some(violation));
            }
            *lock(&self.rounds) = round;
        }
        Ok(None)
    }

    /// Looks with the SAT solver at some sizes that [`Instances::search`] has not come to. It may never come
    /// to them, since it must first exhaust each smaller size.
    pub fn search_ahead(&self, budget: &Budget) -> Outcome<Option<Finding>> {
        let sorts = &self.asked.system().terms.sorts;
        let Some(checks) = &self.checks().filter(|_| sorts[0].fixed.is_none()) else { return Ok(None) };
        let task = |(more, delay): (usize, u64)| {
            let processes = (sorts[0].least + more).min(self.context.options.max_size.unwrap_or(limits::SIZE));
            let others = sorts.iter().zip(self.bounds(tuning::VALUES_AHEAD)).skip(1);
            let others = others.map(|(sort, bound)| sort.fixed.unwrap_or(bound.max(sort.least)));
            let sizes: Vec<usize> = std::iter::once(processes).chain(others).collect();
            Task::new(delay, 1, move |budget| {
                let is_ahead = || processes >= sorts[0].least && processes > *lock(&self.rounds) + 1;
                let own = self.sizes_of_slice(&sizes);
                Ok(
                    match bounded::refute(self.slice(), checks, &own, is_ahead, &self.context.for_instance(), &budget)?
                    {
                        Some(found) if !self.lacks_start(&sizes, &budget)? => {
                            Some(Finding { sizes, holds: false, witness: Some(path(found)) })
                        }
                        _ => None,
                    },
                )
            })
        };
        race(tuning::SIZES_AHEAD.map(task).into(), 1, budget)
    }

    /// A violation with as many processes, and with more values of the sorts that are open.
    pub fn with_more_values(&self, sizes: &[usize], budget: &Budget) -> Outcome<Option<Finding>> {
        let sorts = &self.asked.system().terms.sorts;
        let is_open = |sort: usize| sort > 0 && self.matters_to_slice[sort] && sorts[sort].fixed.is_none();
        for more in (1..=tuning::MORE_VALUES.0 - tuning::FEW_VALUES).take_while(|_| (0..sizes.len()).any(is_open)) {
            let bounds: Vec<usize> = (0..sizes.len()).map(|at| sizes[at] + more * usize::from(is_open(at))).collect();
            let is_wider = |wider: &Vec<usize>| wider != sizes && wider.iter().zip(sizes).all(|(new, old)| new >= old);
            for wider in combinations(self.asked.system(), sizes[0], &bounds) {
                budget.check()?;
                if is_wider(&wider) {
                    let finding = self.at(&wider, 1, budget)?;
                    if !finding.holds {
                        return Ok(Some(finding));
                    }
                }
            }
        }
        Ok(None)
    }

    /// The [bounds](Instances::bounds) of a round, or the sizes of a violation where those are larger.
    pub fn bounds_around(&self, sizes: &[usize], round: usize) -> Vec<usize> {
        self.bounds(round).iter().zip(sizes).map(|(&bound, &own)| bound.max(own)).collect()
    }

    /// A violation with fewer processes. The other sorts are tried up to their sizes in this one, and
    /// then larger for as long as that is cheap.
    pub fn smaller(&self, sizes: &[usize], budget: &Budget) -> Outcome<Option<Finding>> {
        let sort = &self.asked.system().terms.sorts[0];
        let fewer = sort.fixed.unwrap_or(sort.least)..sizes[0];
        let bounds = |round| self.bounds_around(sizes, round);
        let mut found = self.first_violation(fewer.clone(), &bounds(1), budget)?;
        let (most, work) = tuning::MORE_VALUES;
        for processes in fewer.take_while(|_| sizes.len() > 1) {
            if found.as_ref().is_none_or(|found| processes < found.sizes[0]) {
                let larger = |budget| self.first_violation(std::iter::once(processes), &bounds(most), &budget);
                found = attempt(budget, work, larger)?.flatten().or(found);
            }
        }
        Ok(found)
    }
}
