//! Hands each export the form of the input that it is written from.

use hyperreg_automata::Bdds;
use hyperreg_automata::system::{Problem, Property};
use hyperreg_budget::Budget;
use hyperreg_export::{c, horn, signature, smv, tla};
use hyperreg_instance::finite;
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::rules::{Property as RuleProperty, RuleSystem};

use super::{Format, automata};
use crate::context::Context;
use crate::load::input::{Input, Role};
use crate::load::question::{Question, Subject};
use crate::load::rules::Asked;
use crate::load::{with_budget, with_question};
use crate::options::Options;
use crate::report::{Automaton, File, Tracks};
use crate::runs::names;
use crate::runs::sizes::sizes;

fn problem(question: &Question) -> Result<&Problem, Error> {
    match &question.subject {
        Subject::Parameterized(problem) => Ok(problem),
        _ => Err(Error::usage("this format needs a parameterized system; --model goes with --to hoa")),
    }
}

/// Hands over the automata of the input: those of the system alone, unless one property is named.
fn with_automata<T: Send>(
    input: &Input,
    options: &Options,
    work: impl FnOnce(automata::Parts, &Budget) -> Outcome<T> + Send,
) -> Result<T, Error> {
    if input.get(Role::Formula).or(input.get(Role::Problem)).is_some() || input.property().is_some() {
        return with_question(input, options, |question, budget| {
            let Problem { system, property } = problem(question)?;
            work(automata::Parts { system, property: Some(property), formula: question.formula() }, budget)
        });
    }
    with_budget(input, options, |budget| {
        let system = input.system(&Bdds::new(budget.clone()))?;
        work(automata::Parts { system: &system, property: None, formula: None }, budget)
    })
}

/// The automata of a parameterized input in the user's names, as [`crate::Report::system`] holds them.
/// Those that are too large to draw come without their edges.
pub fn automata(input: &Input, options: &Options) -> Result<Vec<Automaton>, Error> {
    with_automata(input, options, |parts, budget| parts.sketches(64, budget))
}

fn hoa(question: &Question, options: &Options, budget: &Budget) -> Outcome<Vec<File>> {
    let mut files = Vec::new();
    match &question.subject {
        Subject::Finite(problem) => {
            for (trace, bound) in problem.formula.prefix.iter().enumerate().take(problem.models.len()) {
                let name = if problem.models.len() == 1 {
                    "system.hoa".to_owned()
                } else {
                    format!("system-{}.hoa", bound.name)
                };
                files.push(File::new(&name, finite::model_hoa(problem, trace, &options.for_instance(), budget)?));
            }
            files.push(File::new("formula.hoa", finite::body_hoa(problem, &options.for_instance(), budget)?));
        }
        Subject::Branching(_) => return Err(Error::usage("CTL is no property of traces, so HOA cannot hold it").into()),
        _ => {
            let Problem { system, property } = problem(question)?;
            let size = options.size.ok_or_else(|| Error::usage("--to hoa needs --size"))?;
            if matches!(property, Property::Game { .. }) {
                return Err(Error::usage("a game is no property of traces, so HOA cannot hold it").into());
            }
            // A bad configuration counts even if the run cannot go on.
            let is_safety = matches!(property, Property::Safety { .. });
            let lasting = is_safety.then(|| system.stuttering(&Bdds::new(budget.clone()))).transpose()?;
            files
                .push(File::new("system.hoa", finite::instance_hoa(lasting.as_ref().unwrap_or(system), size, budget)?));
            if let Some(formula) = question.formula() {
                files.push(File::new("formula.hoa", finite::instance_body_hoa(system, formula, size, budget)?));
            }
        }
    }
    Ok(files)
}

fn asked(question: &Question) -> Option<&Asked> {
    if let Subject::Rules(asked) = &question.subject { Some(asked) } else { None }
}

/// Refuses a system for a format that states when each rule can fire, if that is not known exactly.
fn ensure_exact(system: &RuleSystem) -> Result<(), Error> {
    let Some(rule) = &system.loosely_enabled else { return Ok(()) };
    Err(Error::usage(format!(
        "this format says when `{rule}` can fire, and no first-order condition for that was found"
    )))
}

fn smv(question: &Question, size: Option<usize>, budget: &Budget) -> Outcome<Vec<File>> {
    let no_size = || Error::usage("--to smv needs --size");
    let Some(asked) = asked(question) else {
        return smv::automata::write(problem(question)?, size.ok_or_else(no_size)?, budget);
    };
    let (system, processes) = (asked.system(), &asked.system().terms.sorts[0]);
    let size = size.or(processes.fixed).ok_or_else(no_size)?;
    ensure_exact(system)?;
    smv::rules::write(system, asked.goal(), &names::instance(&system.terms, &sizes(system, size)?)?, budget)
}

/// Hands over the rule system with the user's own variables and rules, and the properties that are asked, if any.
fn with_rules(
    input: &Input,
    options: &Options,
    work: impl FnOnce(&RuleSystem, &[&RuleProperty], &Budget) -> Outcome<Vec<File>> + Send,
) -> Result<Vec<File>, Error> {
    with_budget(input, options, |budget| {
        let file = input.rules(options, budget)?;
        let is_bare = file.properties.is_empty() && input.get(Role::Formula).is_none() && input.property().is_none();
        let questions = if is_bare { Vec::new() } else { input.load(options, budget)?.questions };
        let asked: Vec<&Asked> = questions.iter().filter_map(asked).collect();
        let system = asked.first().map_or(&file.system, |asked| &asked.file.system);
        let properties: Vec<&RuleProperty> = asked.iter().map(|asked| asked.goal()).collect();
        work(system.without_history(&[]).as_ref().unwrap_or(system), &properties, budget)
    })
}

/// Writes the input in another tool's format. [`Options::size`] is the size, where the format has one.
pub fn export(input: &Input, options: &Options, format: Format) -> Result<Vec<File>, Error> {
    let mut input = input.clone();
    input.keeps_ranges = options.size.is_none();
    let input = &input;
    match format {
        Format::Mata => with_automata(input, options, |parts, budget| parts.mata(budget)),
        Format::Dot => with_automata(input, options, |parts, budget| parts.dot(budget)),
        Format::Tla if input.get(Role::Protocol).is_some() => {
            with_rules(input, options, |system, properties, budget| {
                let processes = &system.terms.sorts[0];
                let usual = processes.fixed.or(processes.declared).unwrap_or(tla::USUAL_SIZE.max(processes.least));
                let mut system = system.clone();
                let no_error = system.absence_of_errors();
                let (system, properties) = (&system, Vec::from_iter(properties.iter().copied().chain(&no_error)));
                tla::rules::write(system, &properties, &sizes(system, options.size.unwrap_or(usual))?, budget)
            })
        }
        Format::Tla => with_question(input, options, |question, budget| {
            tla::automata::write(problem(question)?, options.size, budget)
        }),
        Format::Smv => {
            with_budget(input, options, |budget| smv(input.load(options, budget)?.only()?, options.size, budget))
        }
        Format::C if input.get(Role::Protocol).is_some() => with_rules(input, options, |system, properties, budget| {
            ensure_exact(system)?;
            names::ensure_finite(&system.terms)?;
            c::write(system, properties, budget)
        }),
        Format::C => Err(Error::usage("--to c needs the rules of a protocol: pass --protocol")),
        Format::Horn => with_question(input, options, |question, budget| {
            Ok(vec![File::new("problem.smt2", horn::write(problem(question)?, options.size, budget)?)])
        }),
        Format::Hoa => with_question(input, options, |question, budget| hoa(question, options, budget)),
        Format::Dimacs => with_question(input, options, |question, budget| {
            options.max_states.ok_or_else(|| Error::usage("--to dimacs needs --max-states"))?;
            let query =
                hyperreg_regular::synthesis_query(problem(question)?, &Context::new(options).for_regular(), budget)?;
            Ok(vec![File::new("query.cnf", format!("c {}\n{query}", signature()))])
        }),
    }
}

/// What each bit of a letter of hand-written advice means, and a file to fill in.
pub fn tracks(input: &Input, options: &Options) -> Result<Tracks, Error> {
    with_question(input, options, |question, budget| {
        let Subject::Parameterized(problem) = &question.subject else {
            return Err(Error::usage("finite-state models need no advice, so they have no tracks").into());
        };
        let (tracks, skeleton) = hyperreg_regular::tracks(problem, budget)?;
        Ok(Tracks { tracks, skeleton })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{Cause, Verdict};
    use hyperreg_model::source::Source;
    use hyperreg_testkit::protocols::Generator;
    use hyperreg_testkit::seeds;

    /// Each depends on the steps, since no start can violate it.
    const CLAIMS: [&str; 4] = [
        "forall a. G (flag_a -> X flag_a)",
        "forall a. forall i. G (e_a[i] = red -> X e_a[i] != blue)",
        "forall a. forall i. G (n_a[i] = 0 & b_a[i] -> X (n_a[i] < 1 & b_a[i]))",
        "forall a. G (count_a != 2 & (slot_a[true] -> X slot_a[true]))",
    ];

    #[test]
    fn random_protocols_keep_their_verdicts_in_smv() {
        let (mut counts, mut errors) = ([0, 0], 0);
        for seed in seeds(80) {
            let (text, is_wide) = (Generator::protocol(seed, seed % 2 == 0).text, seed % 2 == 0);
            let protocol = Input::new().with(Role::Protocol, Source::new("it.protocol", &text));
            let sorts = is_wide.then(|| ("Data".to_owned(), 2)).into_iter().collect();
            let options = Options { size: Some(2), sorts, ..Options::default() };
            let input = protocol.with(Role::Formula, Source::new("it.hltl", CLAIMS[seed as usize / 2 % 4]));
            let Ok(report) = crate::check(&input, &options) else { continue };
            let files = export(&input, &options, Format::Smv).unwrap();
            let [model, formula] = [0, 1].map(|at| Source::new(&files[at].name, &files[at].text));
            let model = Input::new().with(Role::Model, model);
            let verdict = |input: &Input| crate::check(input, &Options::default()).unwrap().properties.remove(0);
            let has_error = files[0].text.contains("INVARSPEC") && verdict(&model).verdict == Verdict::Violated;
            assert_eq!(has_error, report.properties[0].run_time_error.is_some(), "{text}");
            if has_error {
                assert_eq!(report.verdict(), Verdict::Violated, "{text}");
                errors += 1;
                continue;
            }
            let answer = verdict(&model.with(Role::Formula, formula));
            if let Some(doubt) = answer.doubt {
                // A random protocol may have no start.
                assert!(doubt.cause == Cause::Vacuous && report.verdict() != Verdict::Violated, "{doubt:?}: {text}");
                continue;
            }
            assert_eq!(answer.verdict, report.verdict(), "{text}");
            counts[usize::from(report.verdict() == Verdict::Holds)] += 1;
        }
        assert!(counts.iter().all(|&count| count >= 3) && errors >= 3, "{counts:?}, {errors}");
    }
}
