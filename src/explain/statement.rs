//! Says what a verdict is about: the meaning of the property, the sizes, and all that is assumed.

use hyperreg_automata::system::Property;
use hyperreg_formats::language::{Outline, TemplateUse, one_line, template_uses};
use hyperreg_model::finite::{self, FiniteProblem, Model};
use hyperreg_model::logic::Formula;
use hyperreg_model::rules::{Check, Fairness, Goal, RuleSystem, SortInfo};
use hyperreg_model::source::{Source, Span};
use hyperreg_model::text::count;
use itertools::Itertools;

use crate::inquiry::Inquiry;
use crate::load::question::Subject;
use crate::load::rules::{Asked, Language};
use crate::options::{Deadlock, Options};
use crate::report::{Answer, Statement, Verdict};
use crate::runs::describe::definitions_read;
use crate::runs::sizes::has_processes;

/// A longer formula would bury the sentence about it.
const LONGEST_FORMULA: usize = 1000;

fn quoted(formula: &str, is_finite: bool) -> String {
    let line = one_line(formula, is_finite);
    if line.len() > LONGEST_FORMULA { "the formula".to_owned() } else { format!("the formula `{line}`") }
}

/// A declaration as it was written, without the indentation of its first line.
pub(super) fn declaration(source: &Source, span: Span) -> String {
    let before = source.slice(Span { start: 0, end: span.start });
    let margin = &before[before.trim_end_matches([' ', '\t']).len()..];
    source.slice(span).lines().map(|line| line.strip_prefix(margin).unwrap_or(line).trim_end()).join("\n")
}

/// Whether the check is a declaration of the file, and not one of the errors that a Murphi file can run into.
pub(super) fn is_declared(check: &Check, language: Language) -> bool {
    language != Language::Murphi || check.name.starts_with("invariant \"") && check.name.ends_with('"')
}

/// `a, b and c`.
fn enumerated(items: &[String]) -> String {
    match items {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

fn processes(size: Option<usize>, least: usize) -> String {
    match (size, least) {
        (Some(1), _) => "1 process".to_owned(),
        (Some(size), _) => format!("{size} processes"),
        (None, ..=1) => "any number of processes".to_owned(),
        (None, least) => format!("{least} or more processes"),
    }
}

fn values(sort: &SortInfo, size: Option<usize>) -> String {
    match (size, sort.least) {
        (Some(size), _) => count(size, "value"),
        (None, ..=1) => "any number of values".to_owned(),
        (None, least) => format!("{least} or more values"),
    }
}

/// The sizes of the verdict, or those that were asked about if there is none.
fn sizes(asked: &Asked, answer: &Answer, options: &Options, remarks: &mut Vec<String>) -> String {
    let (system, mut parts, mut others, mut endless) = (asked.system(), Vec::new(), Vec::new(), Vec::new());
    let has_size = asked.file.is_varied || has_processes(system);
    for (at, sort) in system.terms.sorts.iter().enumerate().skip(usize::from(!has_size)) {
        let own = answer.sorts.iter().find(|own| own.name == sort.name).map(|own| own.size);
        // A Murphi file with an obstacle is read at one size after another, and the question is about all of them.
        let fixed = sort.fixed.filter(|_| asked.file.obstacle.is_none());
        let size = if at == 0 { answer.size.or(options.size) } else { own }.or(fixed);
        match at == 0 && sort.name == "process" {
            true => parts.push(processes(size, sort.least) + if system.is_ring { " in a ring" } else { "" }),
            false => others.push((values(sort, size), format!("`{}`", sort.name))),
        }
        endless.extend((size.is_none() && !sort.is_finite).then(|| format!("`{}`", sort.name)));
    }
    for alike in others.chunk_by(|left, right| left.0 == right.0) {
        let (each, names) = (if alike.len() > 1 { "each of " } else { "" }, alike.iter().map(|it| it.1.clone()));
        parts.push(format!("{} of {each}{}", alike[0].0, enumerated(&names.collect_vec())));
    }
    remarks.extend((!endless.is_empty()).then(|| format!("{} may also be infinite.", enumerated(&endless))));
    if parts.is_empty() { "in this system".to_owned() } else { format!("with {}", enumerated(&parts)) }
}

/// The summary of a template as a clause, with its arguments.
fn meaning(TemplateUse { template, arguments, .. }: &TemplateUse) -> String {
    let (first, rest) = template.summary.trim_end_matches('.').split_at(1);
    let arguments =
        template.parameters.iter().zip(arguments).map(|(name, text)| format!("{name}: `{text}`")).join("; ");
    first.to_lowercase() + rest + &if arguments.is_empty() { arguments } else { format!(" ({arguments})") }
}

/// The clause for a formula. Templates within it get a remark each.
fn formula(text: &str, outline: &Outline, remarks: &mut Vec<String>) -> String {
    let mut uses = template_uses(text);
    uses.retain(|it| outline.definitions.iter().all(|(name, _)| name != it.template.name));
    if let [only @ TemplateUse { is_whole: true, .. }] = &uses[..] {
        return meaning(only);
    }
    remarks.extend(uses.iter().map(|it| format!("`{}` says that {}.", it.template.name, meaning(it))));
    format!("{} holds", quoted(text, false))
}

/// The definitions that the texts name, also through others, in the order of the file.
fn definitions<'a>(source: &Source, outline: &Outline, texts: impl Iterator<Item = &'a str>) -> Vec<String> {
    let (mut used, mut found) = (texts.map(|text| one_line(text, false)).join(" "), Vec::new());
    // A definition sees only those before it.
    for (name, span) in outline.definitions.iter().rev() {
        let mut words = used.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        if words.any(|word| word == name || word.rsplit_once('_').is_some_and(|(own, _trace)| own == name)) {
            used = format!("{used} {}", one_line(source.slice(*span), false));
            found.push(declaration(source, *span));
        }
    }
    found.reverse();
    found
}

fn fairness(system: &RuleSystem, group: &Fairness) -> String {
    let rules: Vec<String> =
        group.rules.iter().map(|&rule| format!("`{}`", system.rules[rule].name)).unique().collect();
    let (subject, pronoun) = match &rules[..] {
        [only] => (only.clone(), "it"),
        _ => (format!("one of {}", enumerated(&rules)), "one of them"),
    };
    let (kind, able) = if group.is_strong { ("Strong", "again and again") } else { ("Weak", "from some time on") };
    let each = match &group.each[..] {
        [] if system.owner_domains(group).is_empty() => String::new(),
        [] => ", for each process".to_owned(),
        names => format!(", for each {}", names.iter().map(|name| format!("`{name}`")).join(" and ")),
    };
    format!(
        "{kind}{each}: if {subject} is {}enabled {able}, {pronoun} keeps firing.",
        if group.is_strong { "" } else { "always " }
    )
}

fn of_rules(inquiry: &Inquiry, asked: &Asked, answer: &Answer) -> (String, String, Statement) {
    let (file, options, mut statement) = (&*asked.file, inquiry.context.options, Statement::default());
    let sizes = sizes(asked, answer, options, &mut statement.remarks);
    statement.axioms.extend(file.outline.axioms.iter().map(|&span| declaration(&file.source, span)));
    statement.axioms.extend(options.constants.iter().map(|(name, value)| format!("--const {name}={value}")));
    let clause = match (&asked.property.goal, file.language) {
        (Goal::Safety(checks), language) if language != Language::Protocol && inquiry.question.name.is_some() => {
            let claims = checks.iter().filter(|check| is_declared(check, language));
            let spans = claims.map(|check| (check.span.start, check.span.end)).unique();
            statement.definitions.extend(spans.map(|(start, end)| declaration(&file.source, Span { start, end })));
            let of_murphi = [
                (!statement.definitions.is_empty(), "each invariant below always holds"),
                (true, "no assertion fails"),
                (true, "no error occurs"),
                (asked.counts_deadlocks(options) && answer.no_deadlock.is_none(), "no deadlock is reachable"),
            ];
            match language {
                Language::Cubicle => "no state is reachable that an `unsafe` below describes".to_owned(),
                Language::Murphi => {
                    enumerated(&of_murphi.iter().filter(|it| it.0).map(|it| it.1.to_owned()).collect_vec())
                }
                _ => "each claim below holds in every reachable state".to_owned(),
            }
        }
        _ => {
            let texts = [&inquiry.question.text].into_iter().chain(&statement.axioms).map(String::as_str);
            statement.definitions = definitions(&file.source, &file.outline, texts);
            formula(&inquiry.question.text, &file.outline, &mut statement.remarks)
        }
    };
    if !file.system.fairness.is_empty() {
        // What is settled after finitely many steps is true of the fair runs exactly if it is true of all.
        let is_assumed = asked.property.is_fair && asked.goal().formula().fair_traces() > 0;
        statement.assumes_fairness = Some(is_assumed);
        statement
            .fairness
            .extend(file.system.fairness.iter().filter(|_| is_assumed).map(|it| fairness(&file.system, it)));
    }
    (sizes, clause, statement)
}

/// What a finite-state model assumes of its runs.
fn assumption(model: &Model, assumed: &Formula<finite::Term>) -> String {
    let recurring = |formula: &Formula<finite::Term>| {
        let Formula::Always(later) = formula else { return None };
        let Formula::Eventually(state) = &**later else { return None };
        let Formula::Atom(condition) = &**state else { return None };
        Some(one_line(model.source.slice(condition.span), true)).filter(|text| !text.is_empty())
    };
    match assumed {
        Formula::Written(quote, _) => format!("A run satisfies `{}`.", quote.text()),
        _ if let Some(goal) = recurring(assumed) => format!("`{goal}` holds again and again."),
        Formula::Or(parts)
            if let [Formula::Not(premise), goal] = &parts[..]
                && let Some((premise, goal)) = recurring(premise).zip(recurring(goal)) =>
        {
            format!("If `{premise}` holds again and again, so does `{goal}`.")
        }
        _ => "A run meets the model's condition of acceptance.".to_owned(),
    }
}

fn of_models(inquiry: &Inquiry, problem: &FiniteProblem) -> (String, String, Statement) {
    let mut statement = Statement::default();
    let definitions = (0..problem.formula.prefix.len()).flat_map(|trace| {
        let model = problem.model(trace);
        let text = |(name, number): (&str, usize)| {
            let body = model.source.slice(model.definitions[number].span);
            let is_written = !body.is_empty() && model.shown.iter().all(|shown| shown.1 != number);
            is_written.then(|| format!("{name} := {}", declaration(&model.source, model.definitions[number].span)))
        };
        definitions_read(problem, trace).into_iter().filter_map(text)
    });
    statement.definitions = definitions.unique().collect();
    for model in &problem.models {
        let owner = if problem.models.len() > 1 { format!("In `{}`: ", model.source.name()) } else { String::new() };
        statement.fairness.extend(model.assumptions.iter().map(|it| format!("{owner}{}", assumption(model, it))));
    }
    statement.fairness = statement.fairness.into_iter().unique().collect();
    statement.assumes_fairness = (!statement.fairness.is_empty()).then_some(true);
    let text = quoted(&inquiry.question.text, true);
    let clause = match problem.model(0).counts_every_path {
        true => format!("{text} holds in every reachable state"),
        false => format!("{text} holds"),
    };
    (if problem.models.len() > 1 { "in these models" } else { "in this model" }.to_owned(), clause, statement)
}

pub(crate) fn statement(inquiry: &Inquiry, answer: &Answer) -> Option<Statement> {
    let (question, options) = (inquiry.question, inquiry.context.options);
    let (sizes, clause, mut statement) = match &question.subject {
        Subject::Rules(asked) => of_rules(inquiry, asked, answer),
        Subject::Finite(problem) => of_models(inquiry, problem),
        Subject::Parameterized(problem) => {
            let mut statement = Statement::default();
            let clause = match problem.property {
                Property::Formula(_) => formula(&question.text, &Outline::default(), &mut statement.remarks),
                Property::Safety { .. } => "no bad configuration is reachable".to_owned(),
                Property::Game { .. } => "P2 can force the game into F".to_owned(),
            };
            (format!("with {}", processes(answer.size.or(options.size), 1)), clause, statement)
        }
        _ => return None,
    };
    statement.remarks.extend(match options.deadlock {
        _ if matches!(question.subject, Subject::Rules(_)) => None,
        Deadlock::Both => None,
        Deadlock::Drop => Some("A run that gets stuck does not count.".to_owned()),
        Deadlock::Stutter => Some("A run that gets stuck repeats its last state.".to_owned()),
    });
    let runs = statement.runs().map(|runs| format!(", and {runs}")).unwrap_or_default();
    let claim = format!("{sizes}{runs}, {clause}.");
    let sentence = match answer.verdict {
        Verdict::Holds => claim[..1].to_uppercase() + &claim[1..],
        Verdict::Unknown => format!("It is not known whether, {claim}"),
        Verdict::Violated if answer.run_time_error.is_some() => {
            format!("A run-time error breaks the claim that, {claim}")
        }
        Verdict::Violated => format!("It is false that, {claim}"),
    };
    Some(Statement { sentence, ..statement })
}
