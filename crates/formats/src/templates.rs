//! The property templates, each with the formula that it stands for.

use hyperreg_model::error::{Error, nearest};

use super::syntax::{Expr, Kind};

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
    /// Where it chooses processes `j` and `k`, an equation renames them to each other in values and indices.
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

pub const DEADLOCK_FREEDOM: &str = "deadlock_freedom";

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
        "refinement",
        &["specified", "items"],
        "Every run shows the same items as a run of the specification, which may idle.",
        "forall a. exists b. (forall i. !specified_a[i]) -> (forall i. specified_b[i]) & G same(items, a, b)",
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

pub(crate) fn is_deadlock_freedom(expr: &Expr) -> bool {
    matches!(&expr.kind, Kind::Call(name) | Kind::Name(name) if name == DEADLOCK_FREEDOM) && expr.operands.is_empty()
}
