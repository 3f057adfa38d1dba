//! What to do next, with the command that does it.

use std::time::Duration;

use clap::ValueEnum;
use hyperreg_budget::Budget;
use hyperreg_model::error::Outcome;
use hyperreg_model::limits;
use hyperreg_model::text::count;

use crate::inquiry::Inquiry;
use crate::load::input::{Input, Role};
use crate::options::{Deadlock, Engine, Options};
use crate::report::{Answer, Cause, Condition, Doubt, Missing, Rejection, Remedy, Suggestion, Verdict, WarningKind};

/// A property must hold at so many sizes in a row before a least size is suggested.
const SIZES_CHECKED: usize = 3;
/// Up to this size, a second violation may still be an artefact of having too few processes.
const DEGENERATE: usize = 2;
/// The work for a size until one has held. Most violations persist, and should not cost much more for that.
const FIRST_LOOK: u64 = 150_000;

fn choice<T: ValueEnum + Default + PartialEq>(value: &T) -> Option<String> {
    Some(value.to_possible_value().filter(|_| *value != T::default())?.get_name().to_owned())
}

/// The `hyperreg check` that asks the same as this input and these options.
fn command(input: &Input, property: Option<&str>, options: &Options) -> Vec<String> {
    let (usual, number) = (Options::default(), |value: Option<usize>| value.map(|value| value.to_string()));
    let seconds = options.timeout.unwrap_or_default().as_secs_f64().to_string();
    let solver = shlex::try_join(options.solver.words()).ok().filter(|_| options.solver != usual.solver);
    let is_named = crate::Backend::named(options.solver.name()).as_ref() == Some(&options.solver);
    let files = input.sources().map(|(role, source)| (role.flag(), Some(source.argument())));
    let flags = [
        ("property", property.filter(|_| input.get(Role::Formula).is_none()).map(str::to_owned)),
        ("size", number(options.size)),
        ("deadlock", choice(&options.deadlock)),
        ("engine", choice(&options.engine)),
        ("max-states", number(options.max_states)),
        ("relation-bound", number(options.relation_bound)),
        ("max-size", number(options.max_size)),
        (if is_named { "solver" } else { "solver-command" }, solver),
        ("inclusion", choice(&options.inclusion)),
        ("omega-backend", choice(&options.omega_backend)),
        ("jobs", number(Some(options.jobs).filter(|&jobs| jobs != usual.jobs))),
        ("timeout", (options.timeout != usual.timeout).then_some(seconds)),
        (
            "memory-limit",
            (options.memory_limit != usual.memory_limit).then(|| bytes(options.memory_limit.unwrap_or(0))),
        ),
    ];
    let sorts = options.sorts.iter().map(|(name, size)| ("sort", Some(format!("{name}={size}"))));
    let constants = options.constants.iter().map(|(name, value)| ("const", Some(format!("{name}={value}"))));
    let varied = options.vary.iter().map(|constant| ("vary", Some(constant.clone())));
    // A value that starts with a dash would be taken for a flag if it stood alone.
    let words = |flag: &str, value: String| match value.starts_with('-') {
        true => vec![format!("--{flag}={value}")],
        false => vec![format!("--{flag}"), value],
    };
    let pairs = files
        .chain(flags)
        .chain(sorts)
        .chain(constants)
        .chain(varied)
        .filter_map(|(flag, value)| Some(words(flag, value?)));
    let switches = [(options.assume_specs, "--assume-specs"), (options.declared_sizes, "--declared-sizes")];
    let switches = switches.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag.to_owned());
    ["hyperreg", "check"].map(String::from).into_iter().chain(pairs.flatten()).chain(switches).collect()
}

fn bytes(bytes: u64) -> String {
    if bytes > 0 && bytes.is_multiple_of(1 << 20) { format!("{}MiB", bytes >> 20) } else { bytes.to_string() }
}

pub(crate) fn plain(remedy: Remedy, message: impl ToString) -> Suggestion {
    Suggestion { remedy, message: message.to_string(), command: None }
}

/// Knows what was asked, and so what to ask next.
pub(crate) struct Advisor<'a> {
    pub input: &'a Input,
    pub property: Option<&'a str>,
    pub options: &'a Options,
}

impl<'a> Advisor<'a> {
    pub fn of(inquiry: &Inquiry<'a>) -> Advisor<'a> {
        Advisor { input: inquiry.input, property: inquiry.question.name.as_deref(), options: inquiry.context.options }
    }

    pub(crate) fn rerun(
        &self,
        remedy: Remedy,
        message: impl ToString,
        change: impl FnOnce(&mut Options),
    ) -> Suggestion {
        let mut options = self.options.clone();
        change(&mut options);
        Suggestion { command: Some(command(self.input, self.property, &options)), ..plain(remedy, message) }
    }

    /// Suggests a least size, if the property holds at some sizes in a row soon after the violated one.
    /// `holds_at` gives `None` for a size without runs.
    pub(crate) fn least_size(
        &self,
        violated: usize,
        holds_at: impl Fn(usize, &Budget) -> Outcome<Option<bool>>,
        budget: &Budget,
    ) -> Outcome<Option<Suggestion>> {
        let (mut least, mut held) = (violated + 1, 0);
        for size in (violated + 1..=limits::SIZE).take(3 * SIZES_CHECKED) {
            let budget = if held == 0 { budget.share(FIRST_LOOK) } else { budget.clone() };
            match holds_at(size, &budget)? {
                None => {}
                Some(true) => held += 1,
                Some(false) if held == 0 && size <= DEGENERATE => least = size + 1,
                _ => break,
            }
            if held == SIZES_CHECKED {
                let message =
                    format!("Require at least {least} processes: the property holds at sizes {least} to {size}.");
                let remedy = Remedy::RequireSize { least, checked_up_to: size };
                return Ok(Some(self.rerun(remedy, message, |options| options.size = Some(least))));
            }
        }
        Ok(None)
    }

    fn for_doubt(&self, doubt: &Doubt) -> Vec<Suggestion> {
        let (options, mut found) = (self.options, Vec::new());
        found.extend(doubt.attempt.as_ref().map(|attempt| for_missing(attempt.missing)));
        if let (Cause::Timeout, Some(limit)) = (doubt.cause, options.timeout) {
            let remedy = Remedy::RaiseTimeout { milliseconds: limit.as_millis() as u64 };
            let longer = Duration::from_secs(limit.as_secs().saturating_mul(5).max(5));
            found.push(self.rerun(remedy, "Allow more time.", |options| options.timeout = Some(longer)));
        }
        if let (Cause::Memory, Some(bytes)) = (doubt.cause, options.memory_limit) {
            let more = |options: &mut Options| options.memory_limit = Some(bytes.saturating_mul(4));
            found.push(self.rerun(Remedy::RaiseMemoryLimit { bytes }, "Allow more memory.", more));
        }
        let reached = |bound: &usize| doubt.cause == Cause::Exhausted || doubt.exhausted_states >= *bound;
        if let Some(exhausted) = options.max_states.or(options.relation_bound).filter(reached) {
            let message = format!("Let the advice have more than {}.", count(exhausted, "state"));
            found.push(self.rerun(Remedy::RaiseMaxStates { exhausted }, message, |options| {
                for bound in [&mut options.max_states, &mut options.relation_bound].into_iter().flatten() {
                    *bound = bound.saturating_mul(2);
                }
            }));
        }
        if let Some(exhausted) = options.max_size.filter(|&bound| doubt.holds_up_to >= bound && bound < limits::SIZE) {
            let larger = |options: &mut Options| options.max_size = Some((2 * exhausted).clamp(1, limits::SIZE));
            found.push(self.rerun(Remedy::RaiseMaxSize { exhausted }, "Look for a violation at larger sizes.", larger));
        }
        if doubt.cause == Cause::Vacuous {
            found.push(plain(Remedy::Vacuous, "Check the initial states, the steps and the fairness conditions."));
        }
        if doubt.cause == Cause::Unfit && doubt.holds_up_to < limits::SIZE {
            let (size, message) = (doubt.holds_up_to + 1, "Rewrite that part, or decide the size that you need.");
            found.push(self.rerun(Remedy::CheckOneSize { size }, message, |options| options.size = Some(size)));
        }
        found
    }

    fn other_engines(&self, answer: &Answer) -> Option<Suggestion> {
        let is_open = match answer.doubt.as_ref()?.cause {
            Cause::Timeout | Cause::Memory | Cause::Exhausted => true,
            // Only a protocol has two kinds of proof.
            Cause::Unfit => self.input.get(Role::Protocol).is_some(),
            _ => false,
        };
        let tried =
            choice(&self.options.engine).filter(|_| is_open && answer.parameterized && self.options.size.is_none())?;
        let message = format!("Try the other engines: only `{tried}` searched for a proof.");
        Some(self.rerun(Remedy::TryOtherEngines { tried }, message, |options| options.engine = Engine::Auto))
    }

    /// Adds the suggestions that need no further search.
    pub(crate) fn suggest(&self, answer: &mut Answer) {
        let mut found: Vec<Suggestion> = answer.rejection.iter().map(for_rejection).collect();
        found.extend(self.other_engines(answer));
        found.extend(answer.doubt.iter().flat_map(|doubt| self.for_doubt(doubt)));
        if let Some(error) = &answer.run_time_error {
            let message = format!("Keep {} from its error, with a stronger guard or a wider type.", error.place());
            found.push(plain(Remedy::FixOrWeaken { part: Some(error.message.clone()) }, message));
        } else if answer.verdict == Verdict::Violated && answer.expected != Some(Verdict::Violated) {
            let part = answer.explanation.as_ref().and_then(|explanation| explanation.part.clone());
            found.push(plain(
                Remedy::FixOrWeaken { part },
                format!("Fix the system, or weaken the property.{}", last_rule(answer)),
            ));
        } else if answer.verdict == Verdict::Violated {
            let message = "Nothing needs mending: the violation is expected, and `hyperreg suite` counts it as a pass.";
            found.push(plain(Remedy::NoAction, message));
        } else if answer.verdict == Verdict::Holds && answer.expected == Some(Verdict::Violated) {
            found.push(self.for_missing_violation(answer));
        }
        found.append(&mut answer.suggestions);
        for warning in &answer.warnings {
            let steps = warning.path.iter().flat_map(|path| &path.traces).map(|run| run.steps.len() - 1).sum();
            found.extend(match warning.kind {
                // The runs that get stuck have been checked as well.
                WarningKind::Deadlock if warning.path.is_some() && self.options.deadlock == Deadlock::Both => None,
                WarningKind::Deadlock => Some(self.rerun(
                    Remedy::HandleDeadlock { steps },
                    "Remove the deadlock, or let a run that gets stuck repeat its last state.",
                    |options| options.deadlock = Deadlock::Stutter,
                )),
                WarningKind::Vacuous => {
                    Some(plain(Remedy::Vacuous, "Check the initial states and the steps: the verdict is vacuous."))
                }
                WarningKind::Input => None,
            });
        }
        if found.is_empty() {
            found.push(
                answer.doubt.as_ref().map_or_else(|| self.for_success(answer), |doubt| self.last_resort(doubt, answer)),
            );
        }
        answer.suggestions = found;
    }

    /// The same question for every size, if the options limit the sizes.
    fn for_every_size(&self, remedy: Remedy, message: &str) -> Option<Suggestion> {
        let Options { size, sorts, declared_sizes, .. } = self.options;
        let widen = |options: &mut Options| (options.size, options.sorts, options.declared_sizes) = Default::default();
        (size.is_some() || !sorts.is_empty() || *declared_sizes).then(|| self.rerun(remedy, message, widen))
    }

    fn for_missing_violation(&self, answer: &Answer) -> Suggestion {
        let wider = self.for_every_size(Remedy::CheckEverySize, "Look for the expected violation at every size.");
        let message = "Find out why the expected violation is missing: a guard may be too strong, or the property too \
                       weak. If the system is right, remove `expect violated`.";
        wider.filter(|_| !answer.holds_unexpectedly()).unwrap_or_else(|| plain(Remedy::ReviewExpectation, message))
    }

    fn for_success(&self, answer: &Answer) -> Suggestion {
        let wider =
            self.for_every_size(Remedy::NoAction, "Nothing needs mending at these sizes. Check every size next.");
        let message = match (answer.proof.is_some() || answer.witness.is_some(), self.options.advice_files) {
            (true, false) => {
                "Nothing needs mending. To keep the evidence, add `--out DIR`, which `hyperreg certify DIR` checks."
            }
            (true, true) => "Nothing needs mending. `hyperreg certify` checks the stored evidence again.",
            (false, _) => "Nothing needs mending. To keep it so, add the check to a `hyperreg suite`.",
        };
        wider.unwrap_or_else(|| plain(Remedy::NoAction, message))
    }

    /// For an unknown verdict that no limit and no hint accounts for.
    fn last_resort(&self, doubt: &Doubt, answer: &Answer) -> Suggestion {
        let size = doubt.holds_up_to + 1;
        match doubt.cause {
            Cause::Unsupported => {
                plain(Remedy::Rewrite, "Rewrite the specification as an `LTLSPEC` or an `INVARSPEC`.")
            }
            Cause::Interrupted => self.rerun(Remedy::CheckAgain, "Run the check to its end.", |_| {}),
            Cause::Exhausted if answer.parameterized && self.options.size.is_none() && size <= limits::SIZE => {
                let one_size = |options: &mut Options| options.size = Some(size);
                self.rerun(Remedy::CheckOneSize { size }, "Decide the size that you need.", one_size)
            }
            Cause::Rejected => self.rerun(Remedy::CheckAgain, "Check the property anew.", |_| {}),
            _ => plain(Remedy::CheckAgain, "Check a smaller instance, or a simpler property."),
        }
    }
}

/// Where to start looking: the rule that leads to the failing step of a single run.
fn last_rule(answer: &Answer) -> String {
    let rule = || {
        let ([run], step) = (&answer.witness.as_ref()?.traces[..], answer.explanation.as_ref()?.step?) else {
            return None;
        };
        let is_path = answer.witness.as_ref()?.loop_start.is_none();
        let action = run.steps.get(step.checked_sub(1)?)?.action.as_ref().filter(|_| is_path)?;
        Some(format!(" Start from `{action}`, which leads to step {step}, and go back to where its guard became true."))
    };
    rule().unwrap_or_default()
}

fn for_missing(missing: Missing) -> Suggestion {
    let hint = match missing {
        Missing::Invariant => "Say what else is true of the reachable states, with `hint invariant` or `invariant`.",
        Missing::Rank => {
            "Give the property a `hint rank`: something that a fair rule lowers while the goal is awaited."
        }
        Missing::Witness => "Give the property a `hint witness`: the run that the existential trace copies.",
    };
    plain(Remedy::GiveHint { missing }, hint)
}

fn for_rejection(rejection: &Rejection) -> Suggestion {
    let words = rejection.words.clone();
    match rejection.condition {
        Condition::Start => {
            plain(Remedy::WeakenInvariant { missed: words }, "Weaken the invariant, so that it has the start above.")
        }
        Condition::Descent => {
            plain(Remedy::FixRelation { words }, "Fix the relation, so that the step above descends in it.")
        }
        Condition::Order => plain(
            Remedy::FixRelation { words },
            "Fix the relation, so that it is an order on the configurations above.",
        ),
        // The other conditions are all broken by a step.
        _ => plain(
            Remedy::StrengthenInvariant { step: words },
            "Strengthen the invariant to rule out the step above. If that step can happen, add where it leads.",
        ),
    }
}
