//! Property templates. A use expands to the text of a formula, which is then read like any other.

use super::hyperltl_mso::{Names, Scope};
use super::syntax::{Expr, Kind};
use crate::error::{Error, nearest};
use crate::source::{Source, Span};

/// A named property with parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Template {
    /// The name that a property calls it by.
    pub name: &'static str,
    /// The names of its parameters.
    pub parameters: &'static [&'static str],
    /// What it says, in one sentence.
    pub summary: &'static str,
    /// The formula that it stands for. `p_a[i]` is the argument `p` for process `i` on trace `a`, and
    /// `same(p, a, b)` says that each item of `p` has one value on both traces, for every process.
    /// Deadlock freedom has no formula, since it speaks of runs that are no traces.
    pub formula: Option<&'static str>,
}

const fn template(
    name: &'static str,
    parameters: &'static [&'static str],
    summary: &'static str,
    formula: &'static str,
) -> Template {
    Template { name, parameters, summary, formula: Some(formula) }
}

const DEADLOCK_FREEDOM: &str = "deadlock_freedom";

/// In a formula, stands for all variables.
const EVERYTHING: &str = "variables";

const TEMPLATES: &[Template] = &[
    template("always", &["good"], "Every process is always good.", "forall a. G (forall i. good_a[i])"),
    template(
        "mutual_exclusion",
        &["critical"],
        "Two processes are never critical together.",
        "forall a. G (forall i, j. critical_a[i] & critical_a[j] -> i = j)",
    ),
    template(
        "uniqueness",
        &["chosen"],
        "Exactly one process is chosen at all times.",
        "forall a. G (exists i. chosen_a[i] & (forall j. chosen_a[j] -> i = j))",
    ),
    template(
        "agreement",
        &["decided", "value"],
        "Processes that have decided hold the same value.",
        "forall a. G (forall i, j. decided_a[i] & decided_a[j] -> value_a[i] = value_a[j])",
    ),
    template(
        "stability",
        &["settled"],
        "A process that is settled stays so.",
        "forall a. G (forall i. settled_a[i] -> X settled_a[i])",
    ),
    template(
        "response",
        &["request", "grant"],
        "Each request of a process is followed by a grant to it.",
        "forall a. forall i. G (request_a[i] -> F grant_a[i])",
    ),
    template("termination", &["done"], "At some time all processes are done.", "forall a. F (forall i. done_a[i])"),
    Template {
        name: DEADLOCK_FREEDOM,
        parameters: &[],
        summary: "Every reachable configuration has a step, unless the protocol declares it final.",
        formula: None,
    },
    template(
        "determinism",
        &[],
        "The initial configuration fixes the whole run.",
        "forall a, b. same(variables, a, b) -> G same(variables, a, b)",
    ),
    template(
        "observational_determinism",
        &["inputs", "outputs"],
        "Runs that start with the same public inputs always show the same outputs.",
        "forall a, b. same(inputs, a, b) -> G same(outputs, a, b)",
    ),
    template(
        "noninterference",
        &["inputs", "outputs"],
        "Runs that always get the same public inputs always show the same outputs.",
        "forall a, b. (G same(inputs, a, b)) -> G same(outputs, a, b)",
    ),
    template(
        "generalized_noninterference",
        &["secrets", "observed"],
        "The secrets of any run go with the observations of any other.",
        "forall a, b. exists c. G (same(secrets, a, c) & same(observed, b, c))",
    ),
    template(
        "noninference",
        &["secret", "observed"],
        "Every run looks like one in which the secret condition never holds.",
        "forall a. exists b. G ((forall i. !secret_b[i]) & same(observed, a, b))",
    ),
    template(
        "opacity",
        &["secrets", "observed"],
        "Every run looks like one that starts with other secrets.",
        "forall a. exists b. !same(secrets, a, b) & G same(observed, a, b)",
    ),
    template(
        "anonymity",
        &["identity", "observed"],
        "Every run looks like one that starts with the identity of any other.",
        "forall a, b. exists c. same(identity, b, c) & G same(observed, a, c)",
    ),
    template(
        "constant_time",
        &["public", "observed"],
        "Under one schedule, runs that start with the same public values can fire the same rules and look the same.",
        "forall a, b. same(public, a, b) -> (!same_step(a, b) R (same_enabled(a, b) & same(observed, a, b)))",
    ),
    template(
        "declassification",
        &["inputs", "released", "outputs"],
        "Two runs show the same outputs until their public inputs or what they release differ.",
        "forall a, b. same(outputs, a, b) W !(same(inputs, a, b) & same(released, a, b))",
    ),
    template(
        "stuttering_determinism",
        &["inputs", "outputs"],
        "Runs that start with the same public inputs show the same sequence of outputs, at any pace.",
        "forall a, b. same(inputs, a, b) -> same_sequence(outputs, a, b)",
    ),
    template(
        "vote_swapping",
        &["vote", "observed"],
        "Every run looks like one in which any two processes start with each other's votes.",
        "forall a. forall j, k. exists b. vote_b[j] = vote_a[k] & vote_b[k] = vote_a[j] \
         & (forall i. i != j & i != k -> vote_b[i] = vote_a[i]) & G same(observed, a, b)",
    ),
    template(
        "symmetry",
        &["role"],
        "For every run there is one in which any two processes have each other's roles.",
        "forall a. forall j, k. exists b. G (role_b[j] = role_a[k] & role_b[k] = role_a[j] \
         & (forall i. i != j & i != k -> role_b[i] = role_a[i]))",
    ),
];

impl Template {
    /// Every template.
    pub fn all() -> &'static [Template] {
        TEMPLATES
    }

    /// The template of this name.
    pub fn named(name: &str) -> Result<&'static Template, Error> {
        let unknown = || Error::usage(format!("there is no template `{name}`{}", nearest(name, names())));
        TEMPLATES.iter().find(|template| template.name == name).ok_or_else(unknown)
    }

    /// The name with the parameters, as a use is written.
    pub fn signature(&self) -> String {
        format!("{}({})", self.name, self.parameters.join(", "))
    }
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    TEMPLATES.iter().map(|template| template.name)
}

/// The template that a whole property uses, if it is no formula.
fn used(source: &Source, expr: &Expr) -> Result<Option<&'static Template>, Error> {
    let (Kind::Call(name) | Kind::Name(name)) = &expr.kind else { return Ok(None) };
    let template = Template::named(name).map_err(|error| source.error(expr.span, error.message))?;
    if expr.operands.len() != template.parameters.len() {
        let cause = format!("expected `{}`; braces make several items one argument", template.signature());
        return Err(source.error(expr.span, cause));
    }
    Ok(Some(template))
}

pub(crate) fn is_deadlock_freedom(source: &Source, expr: &Expr) -> Result<bool, Error> {
    Ok(used(source, expr)?.is_some_and(|template| template.name == DEADLOCK_FREEDOM))
}

pub(crate) fn asks_deadlock_freedom(expr: &Expr) -> bool {
    matches!(&expr.kind, Kind::Call(name) | Kind::Name(name) if name == DEADLOCK_FREEDOM) && expr.operands.is_empty()
}

/// The text that the use of a template stands for; `None` if the expression uses none.
pub(crate) fn expand_use(source: &Source, expr: &Expr, names: Names) -> Result<Option<Source>, Error> {
    let Some(template) = used(source, expr)? else { return Ok(None) };
    let formula = template.formula.ok_or_else(|| source.error(expr.span, "this template has no formula"))?;
    // The template's own `j` must not capture a name of the arguments.
    let taken = |name: &str| names.has(name) || names.is_symbol(name) || expr.contains(&|part| binds(part, name));
    let second = (1..).map(|length| "j".repeat(length)).find(|name| !taken(name)).unwrap_or_default();
    let formula = formula.replace(" j", &format!(" {second}"));
    let writer = Writer { source, names };
    let mut pieces = Vec::new();
    for (parameter, argument) in template.parameters.iter().zip(&expr.operands) {
        let is_list = formula.contains(&format!("same({parameter},"));
        let items = match argument.kind {
            Kind::Set if is_list => &argument.operands[..],
            _ => std::slice::from_ref(argument),
        };
        for item in items {
            writer.check(item, !is_list && *parameter != "value")?;
        }
        for (trace, written, index) in [("a", "i", "i"), ("a", "j", &second), ("b", "i", "i")] {
            pieces.push((format!("{parameter}_{trace}[{written}]"), writer.write(argument, trace, index)));
        }
        for (left, right) in [("a", "b"), ("a", "c"), ("b", "c")] {
            let equal = |item| format!("{} = {}", writer.write(item, left, "i"), writer.write(item, right, "i"));
            pieces.push((format!("same({parameter}, {left}, {right})"), for_all(items.iter().map(equal))));
        }
    }
    let every = names.vocabulary.visible().map(|variable| {
        let (name, index) = (&variable.name, if variable.shared { "" } else { "[i]" });
        format!("{name}_a{index} = {name}_b{index}")
    });
    pieces.push((format!("same({EVERYTHING}, a, b)"), for_all(every)));
    // One pass, so that no argument is taken for a part of the template.
    let (mut text, mut rest) = (String::new(), formula.as_str());
    while !rest.is_empty() {
        let piece = pieces.iter().find(|(hole, _)| rest.starts_with(hole));
        text.push_str(piece.map_or(&rest[..1], |(_, filling)| filling));
        rest = &rest[piece.map_or(1, |(hole, _)| hole.len())..];
    }
    Ok(Some(Source::new(source.name(), &text)))
}

fn binds(expr: &Expr, name: &str) -> bool {
    matches!(&expr.kind, Kind::Quantified(_, bound) if bound == name)
}

fn for_all(conjuncts: impl Iterator<Item = String>) -> String {
    format!("(forall i. {})", conjuncts.collect::<Vec<_>>().join(" & "))
}

/// Arguments speak of process `i` on no trace. A variable without a process means that of `i`.
struct Writer<'a> {
    source: &'a Source,
    names: Names<'a>,
}

impl Writer<'_> {
    /// Finds mistakes while they still have a place in the user's file.
    fn check(&self, item: &Expr, is_condition: bool) -> Result<(), Error> {
        let mut scope = Scope::new(self.source, self.names);
        scope.implicit = Some(scope.bind("i", item.span)?);
        if is_condition { scope.condition(item).map(drop) } else { scope.cases(item).map(drop) }
    }

    fn write(&self, item: &Expr, trace: &str, index: &str) -> String {
        let text = self.rewrite(item, trace, index, false);
        if matches!(item.kind, Kind::Name(_) | Kind::Index | Kind::Call(_)) { text } else { format!("({text})") }
    }

    fn rewrite(&self, expr: &Expr, trace: &str, index: &str, is_indexed: bool) -> String {
        let (mut text, mut span) = (String::new(), expr.span);
        match &expr.kind {
            Kind::Name(name) if name == "i" => return index.to_owned(),
            Kind::Name(name) | Kind::Call(name) if self.names.has(name) => {
                text = format!("{name}_{trace}");
                span.start += name.len() as u32;
                let is_local = self.names.vocabulary.find(name).is_some_and(|variable| !variable.shared)
                    || self.names.definitions.iter().any(|other| other.name == *name && other.parameters.len() == 1);
                if is_local && !is_indexed && expr.name().is_some() {
                    text += &format!("[{index}]");
                }
            }
            _ => {}
        }
        let index = if binds(expr, "i") { "i" } else { index };
        // The `true` that stands for the last branch of `?:` has no text of its own.
        for (number, operand) in expr.operands.iter().enumerate().filter(|(_, o)| !matches!(o.kind, Kind::Bool(_))) {
            text += self.source.slice(Span { end: operand.span.start, ..span });
            text += &self.rewrite(operand, trace, index, number == 0 && matches!(expr.kind, Kind::Index));
            span.start = operand.span.end;
        }
        text + self.source.slice(span)
    }
}
