//! Takes the code through a run, and compares each of its steps with the model's.

use hyperreg_check::witness::Checker;
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::{Firing, Path, RuleSystem, State, Step, Var};

use super::program::{Program, Task, excerpt};
use super::schedule::{Plan, all_steps, slots};
use super::wire::{Reply, Wire, place};
use crate::report::{Coverage, Departure};
use crate::runs::names::{action, datum};
use crate::runs::steps;

/// One run of the code.
pub(super) struct Trial {
    /// All that the code was asked.
    pub plan: Plan,
    /// The steps that it took, and the one at which it left the model.
    pub path: Path,
    pub departure: Option<Departure>,
}

impl Trial {
    fn depart(&mut self, step: usize, rule: Option<&String>, reason: String) {
        self.departure.get_or_insert(Departure { step, rule: rule.cloned(), reason });
    }
}

pub(super) struct Session<'a> {
    pub program: Program<'a>,
    wire: Wire,
    pub runs: usize,
    pub coverage: Vec<Coverage>,
}

/// The first of the variables in which the code's state differs from that of `other`, in words.
pub(super) fn difference(
    checker: &Checker,
    mut variables: impl Iterator<Item = Var>,
    code: &State,
    (other, theirs): (&str, &State),
) -> Option<String> {
    variables.find_map(|variable| {
        let (offset, slot) =
            checker.instance.slots(variable).enumerate().find(|&(_, slot)| code[slot] != theirs[slot])?;
        let [code, theirs] = [code[slot], theirs[slot]].map(|value| datum(&checker.system.terms, value));
        Some(format!("`{}` is {code} in the code and {theirs} in the {other}", place(checker, variable, offset)))
    })
}

/// Whether the code must refuse a step that the model does not allow. It need not refuse a bad choice,
/// nor one process in two roles.
fn must_refuse(checker: &Checker, from: &State, step: &Step) -> Outcome<bool> {
    let (rule, processes) = (&checker.system.rules[step.rule], action(checker.system, Some(step)).processes);
    let is_distinct = processes.iter().enumerate().all(|(at, process)| !processes[..at].contains(process));
    Ok(is_distinct
        && !checker.interpreter(from).with(&rule.parameters, &step.arguments, |it| it.holds(rule.enabled))?)
}

/// The size and the last steps of a run, for a message about the next one.
fn so_far(checker: &Checker, path: &Path) -> String {
    const SHOWN: usize = 12;
    let (omitted, last) = path.firings.split_at(path.firings.len().saturating_sub(SHOWN));
    let names = last.iter().map(|firing| action(checker.system, Some(&firing.step)).to_string());
    let steps = Vec::from_iter((!omitted.is_empty()).then(|| "…".to_owned()).into_iter().chain(names)).join(", ");
    format!(" at size {}{}{steps}", checker.instance.sizes[0], if steps.is_empty() { "" } else { ", after " })
}

impl<'a> Session<'a> {
    pub fn new(system: &RuleSystem, program: Program<'a>) -> Outcome<Session<'a>> {
        let wire = Wire::new(system)?;
        let coverage = wire.labels.iter().map(|rule| Coverage { rule: rule.clone(), fired: 0, refused: 0 }).collect();
        Ok(Session { program, wire, runs: 0, coverage })
    }

    fn ask(&mut self, checker: &Checker, request: String, task: Task, is_firing: bool) -> Outcome<Reply> {
        let line = self.program.ask(request, task)?;
        let cause = match self.wire.reply(checker, &line) {
            Ok(reply) if is_firing && reply.fired.is_none() => "it lacks `fired`".to_owned(),
            Ok(reply) => return Ok(reply),
            Err(cause) => cause,
        };
        let line = String::from_utf8_lossy(&line);
        let hint = if line.trim_start().starts_with('{') { "" } else { ". Its own messages belong on stderr" };
        let what =
            format!("printed `{}` when it was asked to {}. That is no reply: {cause}{hint}", excerpt(&line), task());
        Err(self.program.fault(&what))
    }

    /// The code may start in another initial state than the one that it is given.
    pub fn start(&mut self, checker: &Checker, start: &State) -> Outcome<Trial> {
        self.runs += 1;
        let state = self.ask(checker, self.wire.start(checker, start), &|| "start".to_owned(), false)?.state;
        let plan = Plan { start: start.clone(), firings: Vec::new() };
        let mut trial = Trial { plan, path: Path::new(state.as_ref().unwrap_or(start).clone()), departure: None };
        match state {
            Err(outside) => trial.depart(0, None, outside),
            Ok(state) if !checker.starts(&state)? => {
                let reason = difference(checker, checker.system.shown_variables(), &state, ("model", start));
                trial.depart(0, None, format!("at the start, {}", reason.unwrap_or_default()));
            }
            Ok(_) => {}
        }
        Ok(trial)
    }

    /// Asks the code to fire, and returns whether it has moved on to a state that the model can hold.
    /// It may make other choices than those that it is given.
    pub fn attempt(&mut self, checker: &Checker, trial: &mut Trial, firing: &Firing) -> Outcome<bool> {
        let (from, step) = (trial.path.end().clone(), &firing.step);
        let expected = firing.after(checker.system, checker.instance, &from, checker.budget)?;
        if expected.is_none() && trial.departure.is_none() && !must_refuse(checker, &from, step)? {
            return Ok(false);
        }
        let (name, number) = (format!("`{}`", action(checker.system, Some(step))), trial.path.states.len());
        let task = || format!("fire {name} in step {number}{}", so_far(checker, &trial.path));
        let reply = self.ask(checker, self.wire.fire(checker, firing), &task, true)?;
        let (fired, coverage) = (reply.fired == Some(true), &mut self.coverage[step.rule]);
        *(if fired { &mut coverage.fired } else { &mut coverage.refused }) += 1;
        trial.plan.firings.push(firing.clone());
        let differs = |state, other| difference(checker, checker.system.shown_variables(), state, ("model", other));
        let reason = match (&reply.state, &expected, fired) {
            (_, None, true) => Some(format!("the code fires {name}, which the model does not allow")),
            (_, Some(_), false) => Some(format!("the code refuses {name}, which the model allows")),
            (Err(outside), ..) => Some(format!("after {name}, {outside}")),
            (Ok(state), None, false) => {
                differs(state, &from).map(|change| format!("the code refuses {name}, but then {change}"))
            }
            (Ok(state), Some(expected), true) => {
                let wanted = state.iter().copied().map(Some).collect();
                let is_allowed = state == expected || steps::complete(checker, &from, step.clone(), &wanted)?.is_some();
                differs(state, expected).filter(|_| !is_allowed).map(|change| format!("after {name}, {change}"))
            }
        };
        let has_moved = fired && reply.state.is_ok();
        if let Some(state) = reply.state.ok().filter(|_| fired || reason.is_some()) {
            trial.path.push(firing, state);
        }
        reason.into_iter().for_each(|reason| trial.depart(number, Some(&self.wire.labels[step.rule]), reason));
        Ok(has_moved)
    }

    /// Attempts every step, and names the first that the code takes.
    pub fn way_on(&mut self, checker: &Checker, trial: &mut Trial) -> Outcome<Option<String>> {
        let Checker { system, instance, .. } = *checker;
        for step in all_steps(checker) {
            let choices = slots(system, instance, system.rules[step.rule].choices.iter().copied());
            let chosen = choices.filter_map(|(slot, domain)| Some((slot, domain.values(&instance.sizes).next()?)));
            let firing = Firing { step, chosen: chosen.collect() };
            if self.attempt(checker, trial, &firing)? {
                return Ok(Some(format!("`{}`", action(system, Some(&firing.step)))));
            }
        }
        Ok(None)
    }

    /// Runs the plan until the code leaves the model.
    pub fn follow(&mut self, checker: &Checker, start: &State, firings: &[Firing]) -> Outcome<Trial> {
        let mut trial = self.start(checker, start)?;
        for firing in firings {
            if trial.departure.is_none() {
                self.attempt(checker, &mut trial, firing)?;
            }
        }
        Ok(trial)
    }

    /// Leaves out stretches of a run in which the code departs, ever shorter ones, for as long as it
    /// still does. Any part of a plan is a plan, since what is not allowed must be refused.
    pub fn shorten(&mut self, checker: &Checker, mut trial: Trial) -> Outcome<Trial> {
        let (counts, mut stretch) = ((self.runs, self.coverage.clone()), trial.plan.firings.len());
        while stretch > 0 {
            let (before, mut at) = (trial.plan.firings.len(), 0);
            while at + stretch < trial.plan.firings.len() {
                let Plan { start, firings } = &trial.plan;
                let shorter = self.follow(checker, start, &[&firings[..at], &firings[at + stretch..]].concat())?;
                if shorter.departure.is_some() { trial = shorter } else { at += stretch.div_ceil(4) }
            }
            let length = trial.plan.firings.len();
            stretch = if length < before {
                length
            } else if stretch > 8 {
                stretch / 2
            } else {
                stretch - 1
            };
        }
        (self.runs, self.coverage) = counts;
        Ok(trial)
    }
}
