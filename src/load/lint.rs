//! Warnings of likely slips, from the reachable states of the smallest sizes. They get a fixed amount
//! of work, so on a large system they say less.

use hyperreg_budget::{Budget, Stop};
use hyperreg_instance::explicit;
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::{Rule, RuleSystem, Term};
use hyperreg_model::source::Span;
use hyperreg_prover::entails;

use super::rules::{Aim, Asked, Language, RuleFile};
use crate::options::{Deadlock, Options};
use crate::runs::sizes::{first_sizes, has_processes, usual_sizes};
use crate::tuning;

#[derive(Default)]
struct Reached {
    /// For each target, the smallest size at which a reachable state satisfies it.
    sizes: Vec<Option<usize>>,
    /// The sizes that have an initial state and were explored to the end.
    explored: Vec<usize>,
}

impl Reached {
    /// Returns whether a larger size could tell more.
    fn explore(&mut self, system: &RuleSystem, targets: &[Term], size: usize, budget: &Budget) -> Result<bool, Stop> {
        let open: Vec<usize> =
            (0..targets.len()).filter(|&at| self.sizes[at].is_none() && targets[at] != Term::FALSE).collect();
        if open.is_empty() {
            return Ok(false);
        }
        let asked: Vec<Term> = open.iter().map(|&at| targets[at]).chain([Term::TRUE]).collect();
        let met = explicit::reachable(system, &asked, &usual_sizes(system, size), tuning::LINT_STATES, budget)?;
        open.iter().zip(&met).for_each(|(&at, met)| self.sizes[at] = (*met == Some(true)).then_some(size));
        let (is_complete, has_start) = (!met.contains(&None), met[open.len()] == Some(true));
        self.explored.extend((is_complete && has_start).then_some(size));
        Ok(is_complete)
    }

    fn new(system: &RuleSystem, targets: &[Term], budget: &Budget) -> Reached {
        let mut reached = Reached { sizes: vec![None; targets.len()], ..Reached::default() };
        // What a twin reaches or misses may be due to its bound.
        for size in first_sizes(system, 2 * tuning::LINT_SIZES).filter(|_| !system.is_unbounded()) {
            if reached.explore(system, targets, size, budget) != Ok(true)
                || reached.explored.len() == tuning::LINT_SIZES
            {
                break;
            }
        }
        reached
    }
}

impl RuleFile {
    pub(crate) fn place(&self, span: Span) -> String {
        let at = self.source.error(span, "").location;
        at.map_or_else(String::new, |at| format!("{}:{}:{}: ", at.file, at.line, at.column))
    }

    /// Whether no state that the accepted invariants allow satisfies the condition, at any size.
    fn is_impossible(&self, system: &RuleSystem, condition: Term, budget: &Budget) -> Outcome<bool> {
        let premises = [self.accepted_invariants(budget)?, vec![condition]].concat();
        entails(system, &premises, Term::FALSE, budget)
    }

    /// An idle rule is nothing to warn of in a file that another tool runs.
    pub(crate) fn lint(&self, budget: &Budget) -> Vec<String> {
        let mut system = self.plain_system();
        let (stuck, unfinished) = (system.stuck(), system.terms.not(system.finished));
        let mut targets = vec![system.terms.and([stuck, unfinished])];
        // Rules of one name are the alternatives of one rule.
        let (mut groups, mut places): (Vec<Vec<&Rule>>, _) = (Vec::new(), rustc_hash::FxHashMap::default());
        for rule in system.rules.iter().filter(|_| self.language == Language::Protocol) {
            let place = *places.entry(&rule.name).or_insert(groups.len());
            groups.resize(groups.len().max(place + 1), Vec::new());
            groups[place].push(rule);
        }
        for rules in &groups {
            let terms = &mut system.terms;
            let (mut enabled, mut blocked) = (Vec::new(), Vec::new());
            for &rule in rules {
                let disabled = terms.not(rule.enabled);
                let is_blocked =
                    if rule.condition == rule.enabled { Term::FALSE } else { terms.and([rule.condition, disabled]) };
                enabled.push(rule.can_fire(terms, &[]));
                blocked.push(Rule::new("", rule.parameters.clone(), is_blocked, Vec::new()).can_fire(terms, &[]));
            }
            // An error blocks a rule too, but that is a verdict.
            let errors = system.errors.iter().filter(|error| error.rule.as_ref() == Some(&rules[0].name));
            let (is_blocked, has_error) = (terms.or(blocked), terms.or(errors.map(|error| error.occurs)));
            let is_sound = terms.not(has_error);
            targets.extend([terms.or(enabled), terms.and([is_blocked, is_sound])]);
        }
        let Reached { sizes, explored } = Reached::new(&system, &targets, &budget.share(tuning::LINT_WORK));
        let (mut warnings, proving) = (Vec::new(), budget.share(tuning::LINT_WORK));
        for (number, rule) in groups.iter().map(|rules| rules[0]).enumerate() {
            let (fires, blocks) = (2 * number + 1, 2 * number + 2);
            let mut warn = |text| warnings.push(format!("{}the rule `{}` {text}", self.place(rule.span), rule.name));
            if sizes[fires].is_none() && self.is_impossible(&system, targets[fires], &proving).unwrap_or(false) {
                warn("can never fire".to_owned());
            } else if let (None, [_, .., size]) = (sizes[fires], &explored[..]) {
                warn(format!("never fires with up to {size} processes"));
            }
            if let Some(size) = sizes[blocks] {
                warn(format!("is blocked at size {size} although its guard holds: it needs a missing neighbour"));
            }
        }
        warnings.extend(sizes[0].map(|size| self.warning_of_deadlock(size)));
        warnings
    }

    fn warning_of_deadlock(&self, size: usize) -> String {
        let place = if has_processes(&self.system) { format!(" at size {size}") } else { String::new() };
        let remedy = match self.language {
            Language::Protocol => "`deadlock_freedom()` shows the path, and `final` declares a stop that is meant",
            _ => "a --formula of `deadlock_freedom()` shows the path",
        };
        format!("{}: a deadlock is reachable{place}; {remedy}", self.source.name())
    }
}

impl Asked {
    /// The warnings about the file. A deadlock is no slip in the files of Cubicle, mypyvy or Ivy. In Murphi's it is
    /// worth a warning only where it is neither a violation nor allowed.
    pub fn lint(&self, options: &Options, budget: &Budget) -> Vec<String> {
        match self.file.language {
            Language::Cubicle | Language::Mypyvy | Language::Ivy => Vec::new(),
            Language::Murphi if self.aim == Aim::WholeFile || options.deadlock == Deadlock::Stutter => Vec::new(),
            _ => self.file.lint(budget),
        }
    }
}
