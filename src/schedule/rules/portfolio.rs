//! Which engines run on a rule system, and when each starts.
//!
//! A protocol with a few bits for each process goes first to the regular engines, which settle most
//! such cases at once and know rings and parities. Every other system goes first to the search for
//! quantified lemmas, and its automata are built only if that takes long. Refutation runs beside both.

use hyperreg_automata::compile;
use hyperreg_budget::{Budget, Stop};
use hyperreg_model::error::{ErrorKind, Failure, Outcome, ensured};
use hyperreg_model::limits;
use hyperreg_model::rules::{Node, RuleSystem};
use hyperreg_race::portfolio::{Task, attempt, race};
use hyperreg_regular::Prover;

use super::Conclusion;
use super::instances::{Finding, Instances};
use super::lemmas::Lemmas;
use crate::inquiry::Inquiry;
use crate::load::input::Role;
use crate::load::rules::{Aim, Asked, Language};
use crate::options::{Engine, Options};
use crate::report::{Cause, Doubt, Rejection};
use crate::runs::sizes::usual_sizes;
use crate::schedule::doubt::{self, EXHAUSTED};
use crate::tuning;

/// The regular engines are many tasks, and the search for lemmas is one. So it gets the work of several.
fn pace_beside_automata(work: u64) -> u64 {
    let (early, until, late) = tuning::SHARES_OF_LEMMAS;
    work.min(until) / early + work.saturating_sub(until) / late
}

/// Automata list the pairs of values in a sum or a comparison. So a type must be small, unless its values only serve
/// as names.
fn has_small_types(asked: &Asked) -> bool {
    let (system, terms) = (asked.system(), &asked.system().terms);
    let computes = |term| matches!(terms.node(term), Node::Arithmetic(..) | Node::Less(..) | Node::Count(..));
    terms.variables.iter().all(|it| !it.domain.sorts.is_empty() || it.domain.count(&[]) <= tuning::NARROW_VALUES)
        || asked.checks.is_some()
            && !terms.subterms(system.roots().chain(asked.goal().atoms())).into_iter().any(computes)
}

/// How many times longer than usual the other searches wait for that for lemmas, which has an obligation for each
/// rule and each lemma, and may read every variable in each.
fn patience(system: &RuleSystem) -> u64 {
    let variables = system.terms.state_variables().count();
    (system.rules.len().max(variables) * variables / tuning::USUAL_OBLIGATIONS).max(1) as u64
}

impl Inquiry<'_> {
    /// A proof for every size covers this one, and is often found sooner than a large instance is explored.
    pub(crate) fn decide_one(&self, instances: &Instances, sizes: Vec<usize>) -> Outcome<Finding> {
        let (options, asked) = (self.context.options, instances.asked);
        let is_open = asked.system().terms.sorts[0].fixed.is_none();
        let is_murphi = asked.file.language == Language::Murphi;
        let is_declared = options.declared_sizes && options.size.is_none() && self.input.get(Role::Formula).is_none();
        // No proof rules out deadlocks.
        let is_provable = asked.aim != Aim::WholeFileAndDeadlocks;
        let (can_prove, can_open) = (is_open && is_provable, is_declared && (is_provable || asked.file.could_vary));
        if !(can_prove || can_open) || !instances.is_universal() {
            return instances.at(&sizes, options.jobs, self.budget);
        }
        let (delay, cost) = if is_murphi { tuning::OPEN_SIZES_OF_MURPHI } else { tuning::LEMMAS_AT_ONE_SIZE };
        let tasks = vec![
            Task::new(0, 1, |budget| instances.at(&sizes, options.jobs, &budget).map(Some)),
            Task::new(delay, cost, |budget| {
                let holds = match is_open {
                    true => Lemmas::new(instances, self.context).proves(&budget)?,
                    false => self.on(&budget).holds_when_open(asked)?,
                };
                Ok(holds.then(|| Finding { sizes: sizes.clone(), holds: true, witness: None }))
            }),
        ];
        // The search of a Murphi file has a use for every thread.
        ensured(race(tasks, if is_murphi { 1 } else { options.jobs }, self.budget)?, "verdict at one size")
    }

    /// Whether a Murphi file has its goal at the declared sizes when it is read for every size. A proof may then cover
    /// them, and the elements of a range that varies may be symmetric.
    fn holds_when_open(&self, asked: &Asked) -> Outcome<bool> {
        let options = Options { declared_sizes: false, jobs: 1, ..self.context.options.clone() };
        let decided = self.reread(&asked.file, &options, false, |inquiry, open| {
            let (sort, has_deadlocks) = (&open.system().terms.sorts[0], asked.aim == Aim::WholeFileAndDeadlocks);
            let Some(size) = sort.declared.filter(|_| sort.fixed.is_none()) else { return Ok(false) };
            let goal = match asked.aim {
                Aim::WholeFileAndDeadlocks => open.with_deadlock_check(),
                Aim::NoError if let Some(goal) = open.absence_of_errors() => goal,
                _ if asked.aim != Aim::NoError && asked.property.span == open.property.span => open.clone(),
                _ => return Ok(false),
            };
            let (instances, sizes) = (Instances::new(&goal, inquiry.context), usual_sizes(open.system(), size));
            let (proves, is_varied) = (!has_deadlocks, open.file.varied.is_some() || !options.vary.is_empty());
            let mut tasks: Vec<Task<bool>> = Vec::new();
            tasks.extend(proves.then(|| {
                Task::new(0, 1, |budget| Ok(Lemmas::new(&instances, inquiry.context).proves(&budget)?.then_some(true)))
            }));
            tasks
                .extend(is_varied.then(|| Task::new(0, 1, |budget| Ok(Some(instances.at(&sizes, 1, &budget)?.holds)))));
            Ok(race(tasks, 1, inquiry.budget)? == Some(true))
        });
        match decided {
            Err(Failure::Error(error)) if error.kind != ErrorKind::Internal => Ok(false),
            decided => decided,
        }
    }

    /// Checks or completes the automata of `--invariant` and `--relation`.
    pub(super) fn with_advice(&self, instances: &Instances, rejection: &mut Option<Rejection>) -> Outcome<Conclusion> {
        let (problem, _) = instances.asked.automata(self.budget)?;
        let (conclusion, findings) =
            hyperreg_regular::decide(&problem, self.input.supplied(), &self.context.for_regular(), self.budget)?;
        *rejection = findings.rejection.clone();
        Ok(match conclusion {
            hyperreg_regular::Conclusion::Proved(proof) => Conclusion::Advice(proof),
            hyperreg_regular::Conclusion::Unknown(doubt) => Conclusion::Unknown(doubt::of_regular(doubt, &findings)),
            hyperreg_regular::Conclusion::AtSize { size, .. } => {
                let finding = instances.at(&usual_sizes(instances.asked.system(), size), 1, self.budget)?;
                Conclusion::Violated(ensured((!finding.holds).then_some(finding), "violation")?)
            }
        })
    }

    pub(super) fn decide_every(&self, instances: &Instances) -> Outcome<Conclusion> {
        let (context, options, asked) = (self.context, self.context.options, instances.asked);
        let width = compile::width(asked.system(), &asked.property);
        let (uses_lemmas, uses_automata) = match options.engine {
            Engine::Auto => (true, width.is_ok()),
            Engine::Lemmas => (true, false),
            _ => (false, width.is_ok()),
        };
        let is_narrow = asked.file.language == Language::Protocol
            && width.as_ref().is_ok_and(|&bits| bits <= tuning::NARROW_LETTER_BITS)
            && has_small_types(asked);
        let lemmas = Lemmas::new(instances, context);
        // A small system is mostly settled before any other task would start, and then needs no thread.
        let mut has_given_up = false;
        if uses_lemmas && !is_narrow && asked.checks.is_some() && asked.system().rules.len() <= tuning::FEW_RULES {
            let early = attempt(self.budget, tuning::REFUTATION_BESIDE_LEMMAS.0, |budget| lemmas.search(&budget))?;
            if let Some(Some(conclusion)) = early {
                return Ok(conclusion);
            }
            has_given_up = early.is_some();
        }
        // Most violations are found at the first sizes, before anything is built for a proof.
        let glance = |budget| instances.search(tuning::GLANCED_SIZES, &budget);
        if is_narrow && let Some(Some(violation)) = attempt(self.budget, tuning::GLANCE_WORK, glance)? {
            return Ok(Conclusion::Violated(violation));
        }
        let build = |budget| match context.timed("automata", || asked.automata(&budget)) {
            Err(Failure::Error(error)) if error.kind != ErrorKind::Internal => Ok(Err(error.message)),
            built => built.map(Ok),
        };
        let built =
            if uses_automata && is_narrow { attempt(self.budget, tuning::EARLY_AUTOMATA_WORK, build)? } else { None };
        let prover = built.as_ref().and_then(|built| built.as_ref().ok()).map(|(problem, _)| Prover::new(problem));

        let for_regular = context.for_regular();
        let patience = if uses_lemmas && !has_given_up { patience(instances.slice()) } else { 1 };
        let mut tasks: Vec<Task<Conclusion>> = Vec::new();
        if let Some(prover) = &prover {
            tasks.extend(prover.tasks(&for_regular).into_iter().map(|task| task.map(Conclusion::Advice)));
        } else if uses_automata && built.is_none() {
            let (delay, cost) = if uses_lemmas && !has_given_up { tuning::LATE_AUTOMATA } else { (0, 1) };
            tasks.push(Task::new(delay * patience, cost * patience, |budget| {
                let Ok((problem, _)) = build(budget.clone())? else { return Ok(None) };
                let prover = Prover::new(&problem);
                Ok(race(prover.tasks(&for_regular), 1, &budget)?.map(Conclusion::Advice))
            }));
        }
        if uses_lemmas && !has_given_up {
            let search = |budget| lemmas.search(&budget);
            let is_favoured = asked.property.formula().prefix.len() <= tuning::FEW_TRACES;
            tasks.push(match prover.as_ref().is_some_and(|it| it.unfit().is_none()) {
                true if is_favoured => {
                    Task::new(tuning::LEMMAS_AFTER_AUTOMATA, 1, search).at_pace(pace_beside_automata)
                }
                true => Task::new(tuning::LEMMAS_AFTER_AUTOMATA, 1, search),
                false => Task::new(0, 1, search),
            });
        }
        let has_many_starts = asked.file.language.is_first_order();
        let (delay, cost) = match (&prover, &asked.checks) {
            (_, Some(_)) if has_many_starts => tuning::REFUTATION_BESIDE_SEARCH_BY_COST,
            (None, Some(_)) if !has_given_up => {
                (tuning::REFUTATION_BESIDE_LEMMAS.0 * patience, tuning::REFUTATION_BESIDE_LEMMAS.1)
            }
            _ => tuning::REFUTATION,
        };
        let by_size = |budget: Budget| match instances.search(tuning::LIKELY_SIZES.0, &budget)? {
            None => instances.search(limits::SIZE, &budget.steep(0, tuning::LIKELY_SIZES.1)),
            found => Ok(found),
        };
        if asked.checks.is_none() && instances.has_other_sorts() {
            // The two orders are one task, so that a proof keeps a thread of its own.
            let both = move |budget: Budget| {
                let (delay, cost) = tuning::INSTANCES_BY_COST;
                let by_cost = Task::new(delay, cost, |budget| instances.decide_by_cost(&budget));
                race(vec![Task::new(0, 1, by_size), by_cost], 1, &budget)
            };
            tasks.push(Task::new(delay, cost, both).map(Conclusion::Violated));
        } else {
            tasks.push(Task::new(delay, cost, by_size).map(Conclusion::Violated));
        }
        if asked.checks.is_some() {
            let ahead = (tuning::BOUNDED_SEARCH_AHEAD.0 * patience, tuning::BOUNDED_SEARCH_AHEAD.1);
            let ((delay, cost), search): (_, fn(&_, &_) -> _) = match has_many_starts {
                true => (tuning::BOUNDED_SEARCH_BY_COST, Instances::search_by_cost),
                false => (ahead, Instances::search_ahead),
            };
            tasks.push(Task::new(delay, cost, move |budget| search(instances, &budget)).map(Conclusion::Violated));
        }

        let outcome = race(tasks, options.jobs, self.budget);
        let unfit = match (&prover, &built) {
            (Some(prover), _) => prover.unfit().cloned(),
            (None, Some(Err(reason))) => Some(reason.clone()),
            _ => width.err(),
        };
        let unfit = if uses_lemmas { lemmas.unfit().filter(|_| unfit.is_some() || !uses_automata) } else { unfit };
        let doubt = match (outcome, unfit) {
            (Ok(Some(conclusion)), _) => return Ok(conclusion),
            (Ok(None) | Err(Failure::Stopped(Stop::Timeout)), Some(reason)) => Doubt::new(Cause::Unfit, reason),
            (Ok(None), None) => Doubt::new(Cause::Exhausted, EXHAUSTED),
            (Err(Failure::Stopped(stop)), _) => doubt::stopped_within(stop, self.budget),
            (Err(error), _) => return Err(error),
        };
        let exhausted_states = prover.as_ref().map_or(0, Prover::exhausted);
        Ok(Conclusion::Unknown(Doubt { exhausted_states, attempt: lemmas.attempt(), ..doubt }))
    }
}
