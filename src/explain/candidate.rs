//! From a counterexample to a safety property: a condition that rules out its last step.
//!
//! The condition forbids the state before that step, cut down to what changes in the step or is to
//! blame after it. It is offered only if every initial state satisfies it.

use hyperreg_automata::system::System;
use hyperreg_automata::{Bdd, Bdds, Nfa, Var};
use hyperreg_budget::Budget;
use hyperreg_formats::language;
use hyperreg_instance::finite;
use hyperreg_model::Value;
use hyperreg_model::error::Outcome;
use hyperreg_model::finite::{FiniteProblem, Term, TermKind, When};
use hyperreg_model::logic::Formula;
use hyperreg_model::source::Source;
use hyperreg_prover::entails;

use crate::context::Context;
use crate::load::rules::{Language, RuleFile, state_condition};
use crate::options::Options;
use crate::report::{Datum, Entry, Witness};
use crate::runs::semantics::some_trace;

const INDICES: [&str; 4] = ["i", "j", "k", "l"];
const LITERALS: usize = 20;

/// A variable has a value on a trace.
struct Literal {
    trace: usize,
    variable: String,
    /// Which of the candidate's processes holds the variable, unless it is shared.
    index: Option<usize>,
    datum: Datum,
}

impl Literal {
    fn value(&self) -> Value {
        match &self.datum {
            Datum::Bool(value) => Value::Bool(*value),
            Datum::Number(number) => Value::Number((*number).into()),
            Datum::Text(text) => text.parse().map_or_else(|_| Value::Symbol(text.as_str().into()), Value::Number),
        }
    }
}

/// Says that no processes, in ascending order, satisfy all the literals at once.
pub(super) struct Candidate {
    /// The condition as a property of its own.
    pub formula: String,
    traces: usize,
    processes: usize,
    literals: Vec<Literal>,
}

fn formula(witness: &Witness, indices: &[&str], literals: &[Literal]) -> String {
    let literal = |Literal { trace, variable, index, datum }: &Literal| {
        let trace = &witness.traces[*trace].name;
        let place = match (index, witness.size) {
            (Some(index), _) => format!("{variable}_{trace}[{}]", indices[*index]),
            (None, Some(_)) => format!("{variable}_{trace}"),
            (None, None) => format!("{variable}[{trace}]"),
        };
        match datum {
            Datum::Bool(true) => place,
            Datum::Bool(false) => format!("!{place}"),
            value => format!("{place} = {value}"),
        }
    };
    let parts: Vec<String> =
        indices.windows(2).map(|pair| pair.join(" < ")).chain(literals.iter().map(literal)).collect();
    let prefix: String = witness.traces.iter().map(|run| format!("forall {}. ", run.name)).collect();
    let bound: String = indices.iter().map(|index| format!("forall {index}. ")).collect();
    format!("{prefix}G ({bound}!({}))", parts.join(" & "))
}

impl Candidate {
    /// `read` is the text of the part that fails at `step`. Step 0 is a start, so it cannot be forbidden.
    pub fn new(witness: &Witness, step: usize, blamed: &[usize], read: &str) -> Option<Candidate> {
        let before = step.checked_sub(1).filter(|&before| before > 0)?;
        let entries = witness.traces.iter().enumerate().flat_map(|(trace, run)| {
            run.visible().filter_map(move |name| {
                Some((trace, name, run.steps[before].values.get(name)?, run.steps[step].values.get(name)?))
            })
        });
        let moves = |process| {
            entries.clone().any(|(.., old, new)| matches!(old, Entry::Each(_)) && old.at(process) != new.at(process))
        };
        let processes: Vec<usize> =
            (0..witness.size.unwrap_or(0)).filter(|&process| blamed.contains(&process) || moves(process)).collect();
        let indices = INDICES.get(..processes.len())?;
        let mut literals = Vec::new();
        for (trace, name, old, new) in entries {
            let literal = |index, datum: &Datum| Literal { trace, variable: name.into(), index, datum: datum.clone() };
            match old {
                Entry::Each(data) => literals
                    .extend(processes.iter().enumerate().map(|(index, &process)| literal(Some(index), &data[process]))),
                Entry::One(datum) if witness.size.is_some() || old != new || read.contains(name) => {
                    literals.push(literal(None, datum))
                }
                Entry::One(_) => {}
            }
        }
        let is_free = witness.traces.iter().all(|run| !indices.contains(&run.name.as_str()));
        (is_free && (1..=LITERALS).contains(&literals.len())).then(|| Candidate {
            formula: formula(witness, indices, &literals),
            traces: witness.traces.len(),
            processes: processes.len(),
            literals,
        })
    }

    /// Traces start independently, so it is enough that one of them cannot start as its literals say.
    fn some_trace_cannot_start(&self, can_start: impl Fn(usize, Vec<&Literal>) -> Outcome<bool>) -> Outcome<bool> {
        for trace in 0..self.traces {
            if !can_start(trace, self.literals.iter().filter(|literal| literal.trace == trace).collect())? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the initial configurations of every size satisfy it.
    pub fn admits_configurations(&self, system: &System, budget: &Budget) -> Outcome<bool> {
        let g = &Bdds::new(budget.clone());
        let initial = system.initial.load(g, |var| var);
        let guard = |literal: &&Literal| {
            let Some(variable) = system.vocabulary.find(&literal.variable) else { return Bdd::TRUE };
            let code = variable.domain.encode(&literal.value()).into_iter().flatten();
            g.cube(variable.bits.clone().map(|bit| 2 * bit as Var).zip(code))
        };
        self.some_trace_cannot_start(|_, literals| {
            // The words in which a letter for each process occurs, in order. Every letter has the shared values.
            let mut pattern = Nfa { initial: vec![0], ..Nfa::empty() };
            for index in 0..self.processes.max(1) {
                let own = literals.iter().filter(|literal| literal.index.is_none_or(|own| own == index));
                let state = pattern.add_state(false);
                pattern.edges[state].extend([(Bdd::TRUE, state), (g.all(own.map(guard)), state + 1)]);
            }
            let last = pattern.add_state(true);
            pattern.edges[last].push((Bdd::TRUE, last));
            let is_met = !initial.intersect(g, &pattern)?.is_empty();
            Ok(g.check().map(|()| is_met)?)
        })
    }

    /// Whether the initial states of a protocol satisfy it, at every size. A candidate that names a
    /// particular process or data value is no formula, and so is not offered.
    pub fn admits_starts(&self, file: &RuleFile, budget: &Budget) -> Outcome<bool> {
        if file.language != Language::Protocol {
            return Ok(false);
        }
        let (source, mut system) = (Source::new("candidate", &self.formula), file.system.clone());
        let Ok((property, _)) = language::read_property(&source, &mut system, &file.vocabulary) else {
            return Ok(false);
        };
        let (body, terms) = (property.formula().body, &mut system.terms);
        let Some(condition) = state_condition(terms, &body) else { return Ok(false) };
        let starts: Vec<_> = (0..self.traces).map(|trace| terms.on_trace(system.initial, trace)).collect();
        entails(&system, &starts, condition, budget)
    }

    /// Whether the initial states of the models satisfy it.
    pub fn admits_states(&self, problem: &FiniteProblem, options: &Options, budget: &Budget) -> Outcome<bool> {
        self.some_trace_cannot_start(|trace, literals| {
            // Without constraints on its steps, the model has a run from each initial state.
            let mut model = problem.model(trace).clone();
            model.constraints.retain(|constraint| constraint.when != When::EachStep);
            model.assumptions.clear();
            for literal in literals {
                let variable = model.variables.iter().position(|variable| variable.name == literal.variable);
                let shown = model.shown.iter().find(|shown| shown.0 == literal.variable);
                if let Some(kind) =
                    variable.map(TermKind::Variable).or(shown.map(|shown| TermKind::Definition(shown.1)))
                {
                    model.require(When::Initially, Term::new(kind, Vec::new()).equals(Term::constant(literal.value())));
                }
            }
            let formula = some_trace(Formula::Constant(true), Vec::new());
            let problem = FiniteProblem { models: vec![model], formula, source: problem.source.clone() };
            let decision = finite::check_models(&problem, None, &Context::new(options).for_instance(), budget)?;
            Ok(budget.status().map(|()| decision.holds)?)
        })
    }
}
