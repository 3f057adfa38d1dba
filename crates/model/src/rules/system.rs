//! Rules, fairness and properties.

use super::{Binder, Kind, Sort, Term, Terms, Var};
use crate::logic::{Formula, Hyper, Quantifier, Trace};
use crate::source::Span;

/// The new value of a variable, in terms of its indices, the rule's parameters and choices, and the
/// state before the step. Where the guard holds, it is in the variable's domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Update {
    pub variable: Var,
    pub value: Term,
}

#[derive(Clone, Debug)]
pub struct Rule {
    /// Rules with one name are alternatives, and count as one.
    pub name: String,
    pub span: Span,
    /// No term of the rule binds one of them, and neither does a property.
    pub parameters: Vec<Binder>,
    /// The variables of kind [`Kind::Choice`] that the guard and the updates read.
    pub choices: Vec<Var>,
    /// All that a firing needs: the written condition, that parameters differ where the language
    /// says so, that targets exist and that values fit. It may read the choices.
    pub guard: Term,
    /// That some choices satisfy the guard. It reads none. See also [`RuleSystem::loosely_enabled`].
    pub enabled: Term,
    /// The condition as written, with the distinctness of parameters. Where it holds and `enabled`
    /// does not, the rule has one of [`RuleSystem::errors`] or needs a value from a neighbour that is missing.
    pub condition: Term,
    /// At most one for each variable. The other variables keep their values.
    pub updates: Vec<Update>,
}

impl Rule {
    /// A rule whose guard reads no choice.
    pub fn new(name: &str, parameters: Vec<Binder>, guard: Term, updates: Vec<Update>) -> Rule {
        let (name, span, choices) = (name.to_owned(), Span::default(), Vec::new());
        Rule { name, span, parameters, choices, guard, enabled: guard, condition: guard, updates }
    }

    /// The parameters that are processes. The rule belongs to the first.
    pub fn processes<'a>(&'a self, terms: &'a Terms) -> impl Iterator<Item = Binder> + 'a {
        let is_process = |&parameter: &Binder| terms.binder_domain(parameter).as_sort() == Some(Sort::PROCESS);
        self.parameters.iter().copied().filter(is_process)
    }

    pub fn update(&self, variable: Var) -> Option<Term> {
        self.updates.iter().find(|update| update.variable == variable).map(|update| update.value)
    }

    /// That the rule can fire with its first processes as given, and any other parameters. Processes
    /// beyond those that the rule has are ignored.
    pub fn can_fire(&self, terms: &mut Terms, processes: &[Term]) -> Term {
        let given = self.processes(terms).zip(processes.iter().copied()).collect();
        self.can_fire_with(terms, given)
    }

    /// That the rule can fire with these values of some parameters, and any values of the others.
    pub(super) fn can_fire_with(&self, terms: &mut Terms, given: Vec<(Binder, Term)>) -> Term {
        let is_open = |parameter: &Binder| given.iter().all(|(fixed, _)| fixed != parameter);
        let open: Vec<Binder> = self.parameters.iter().copied().filter(is_open).collect();
        // Fresh binders, so that no term binds a parameter.
        let fresh: Vec<Binder> = open.iter().map(|&parameter| terms.binder_like(parameter)).collect();
        let mut map = given;
        map.extend(open.iter().zip(&fresh).map(|(&old, &new)| (old, terms.bound(new))));
        let enabled = terms.substitute(self.enabled, &map);
        terms.exists(&fresh, enabled)
    }
}

/// A named condition on one state.
#[derive(Clone, Debug)]
pub struct Check {
    pub name: String,
    pub holds: Term,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Invariant {
    pub check: Check,
    /// Whether the file claims that its invariants are inductive together, as a protocol does. If
    /// not, the invariant is a suggestion, which is proved or left unused.
    pub is_claimed: bool,
}

#[derive(Clone, Debug)]
pub enum Goal {
    /// Every reachable state passes every check.
    Safety(Vec<Check>),
    /// [`crate::logic::Index::id`] is the number of a binder, of any domain. The binders of
    /// [`Property::frozen`] are free in the body.
    Formula(Hyper<Term>),
}

#[derive(Clone, Debug)]
pub struct Property {
    pub name: String,
    pub span: Span,
    pub goal: Goal,
    /// Universal quantifiers over processes or data that precede a trace quantifier, as in
    /// `forall a. forall j, k. exists b`. Only universal traces precede them, so they are outermost.
    pub frozen: Vec<Binder>,
    /// Whether the trace quantifiers range over fair runs alone.
    pub is_fair: bool,
    /// Whether the file expects it to hold.
    pub expected: Option<bool>,
    pub hints: Vec<super::Hint>,
    /// If it needs them, decide it on [`RuleSystem::for_property`].
    pub pauses: super::Pauses,
}

impl Property {
    pub fn new(name: &str, span: Span, goal: Goal) -> Property {
        let (frozen, hints, pauses) = Default::default();
        Property { name: name.to_owned(), span, goal, frozen, is_fair: true, expected: None, hints, pauses }
    }

    /// The binders of its outermost universal quantifiers over processes and data, which a hint may name.
    pub fn outermost(&self) -> Vec<Binder> {
        let (formula, mut binders) = (self.formula(), self.frozen.clone());
        let mut body = formula.body.unquoted();
        while let Formula::Quantified(Quantifier::Forall, index, inner) = body {
            binders.extend((!index.is_set).then_some(Binder::from(*index)));
            body = inner.unquoted();
        }
        binders
    }

    pub fn formula(&self) -> Hyper<Term> {
        match &self.goal {
            Goal::Formula(formula) => formula.clone(),
            Goal::Safety(checks) => Hyper {
                prefix: vec![Trace { quantifier: Quantifier::Forall, name: "a".to_owned() }],
                body: Formula::all(checks.iter().map(|check| Formula::Atom(check.holds))).always(),
                index_names: Vec::new(),
            },
        }
    }
}

/// The syntax in which conditions on the states of a system are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    Protocol,
    Mypyvy,
    /// Ivy up to version 1.6.
    EarlyIvy,
    Ivy,
}

#[derive(Clone, Debug)]
pub struct RuleSystem {
    pub terms: Terms,
    pub notation: Notation,
    /// Whether the protocol calls itself a ring. The terms say what that means; searches take it as a hint.
    pub is_ring: bool,
    pub initial: Term,
    /// The variables that are chosen before all traces, which share them. No rule updates one.
    /// [`RuleSystem::share_constants`] says so in a formula.
    pub constants: Vec<Var>,
    pub multisets: Vec<super::Multiset>,
    pub rules: Vec<Rule>,
    /// Of two that occur in one state, the earlier is the one to report.
    pub errors: Vec<super::RunTimeError>,
    pub fairness: Vec<super::Fairness>,
    pub specifications: Vec<super::Specification>,
    pub invariants: Vec<Invariant>,
    /// The name of a rule whose [`Rule::enabled`] is only necessary for a firing, since no first-order condition
    /// was found that says when it has choices. Checks on states do not depend on that, but formulas do.
    pub loosely_enabled: Option<String>,
    /// Where being stuck is no deadlock.
    pub finished: Term,
    /// The variables that record each step, once a formula has asked for them.
    pub history: Option<super::History>,
    /// If this is the [twin](RuleSystem::twin) of a system with unbounded numbers, where they are cut off.
    pub bound: Option<super::Bound>,
    /// That system, unless this is only a slice of its twin.
    pub origin: Option<std::sync::Arc<RuleSystem>>,
}

impl RuleSystem {
    /// A system without rules.
    pub fn new(terms: Terms) -> RuleSystem {
        RuleSystem {
            terms,
            notation: Notation::Protocol,
            is_ring: false,
            initial: Term::TRUE,
            constants: Vec::new(),
            multisets: Vec::new(),
            rules: Vec::new(),
            errors: Vec::new(),
            fairness: Vec::new(),
            specifications: Vec::new(),
            invariants: Vec::new(),
            loosely_enabled: None,
            finished: Term::FALSE,
            history: None,
            bound: None,
            origin: None,
        }
    }

    /// The terms that say how the system starts and moves.
    pub fn roots(&self) -> impl Iterator<Item = Term> + '_ {
        std::iter::once(self.initial).chain(self.steps())
    }

    /// The terms that say how it moves.
    pub fn steps(&self) -> impl Iterator<Item = Term> + '_ {
        let updates = self.rules.iter().flat_map(|rule| rule.updates.iter().map(|update| update.value));
        self.rules.iter().map(|rule| rule.guard).chain(updates)
    }

    /// For each sort, whether the system and the other terms treat all its elements alike.
    pub fn symmetric_sorts(&self, others: impl IntoIterator<Item = Term>) -> Vec<bool> {
        self.terms.symmetric_sorts(self.roots().chain(others))
    }

    /// That no rule of the user's can fire.
    pub fn stuck(&mut self) -> Term {
        let own = self.history.as_ref().map_or(self.rules.len(), |history| history.stutter);
        let enabled: Vec<Term> = self.rules[..own].iter().map(|rule| rule.can_fire(&mut self.terms, &[])).collect();
        let moves = self.terms.or(enabled);
        self.terms.not(moves)
    }

    /// The variables that the user knows.
    pub fn shown_variables(&self) -> impl Iterator<Item = Var> + '_ {
        self.terms.state_variables().filter(|&variable| self.terms.variable(variable).kind == Kind::State)
    }
}
