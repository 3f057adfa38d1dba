//! The solving of steps and the writing of conditions against their plain meaning, on random formulas.

use std::collections::BTreeSet;

use fastrand::Rng;
use hyperreg_budget::Budget;
use hyperreg_model::error::Error;
use hyperreg_model::rules::{Instance, Interpreter, Notation, RuleSystem, State};
use hyperreg_model::source::Source;
use hyperreg_testkit::systems::{holds, successors};
use hyperreg_testkit::{assert_closed, seeds, with_words_changed};

use super::{Specification, show};
use crate::{ivy, mypyvy};

pub(crate) type Read = fn(&Source) -> Result<Specification, Error>;

#[track_caller]
pub(crate) fn refusal(read: Read, text: &str) -> String {
    read(&Source::new("f", text)).err().expect("the text is refused").to_string()
}

/// The instance with two elements in each sort, and all its states.
fn all_states(system: &RuleSystem) -> (Instance, Vec<State>) {
    let instance = Instance::new(&system.terms, vec![2; system.terms.sorts.len()]);
    let mut states = vec![State::new()];
    for variable in system.terms.state_variables() {
        let values = Vec::from_iter(system.terms.variable(variable).domain.values(&instance.sizes));
        for _ in instance.slots(variable) {
            states = states.iter().flat_map(|state| values.iter().map(|&it| [&state[..], &[it]].concat())).collect();
        }
    }
    (instance, states)
}

/// With two elements in each sort: the number of reachable states, or else the claim or the error that one fails.
#[track_caller]
pub(crate) fn outcome(read: Read, text: &str) -> Result<usize, String> {
    let Specification { system, properties, .. } = read(&Source::new("f", text)).unwrap();
    assert_closed(&system, &properties, text);
    let (instance, mut open) = all_states(&system);
    open.retain(|state| holds(&system, &instance, system.initial, state));
    let mut seen = BTreeSet::new();
    while let Some(state) = open.pop() {
        let is_so = |term| holds(&system, &instance, term, &state);
        if let Some(error) = system.errors.iter().find(|error| is_so(error.occurs)) {
            return Err(error.message.clone());
        }
        if let Some(failed) = properties.iter().rev().find(|property| !property.atoms().into_iter().all(is_so)) {
            return Err(failed.name.clone());
        }
        if seen.insert(state.clone()) {
            open.extend(successors(&system, &instance, &state).into_iter().map(|step| step.1));
        }
    }
    Ok(seen.len())
}

/// Random formulas of mypyvy, in which `@` marks a symbol that is read in the new state.
struct Maker {
    rng: Rng,
    names: Vec<String>,
}

impl Maker {
    fn mark(&mut self) -> &'static str {
        if self.rng.u8(..3) == 0 { "@" } else { "" }
    }

    fn element(&mut self, depth: usize) -> String {
        match self.rng.u8(..6) {
            0 => format!("c{}", self.mark()),
            1 if depth > 0 => format!("f{}({})", self.mark(), self.element(depth - 1)),
            _ => self.names[self.rng.usize(..self.names.len())].clone(),
        }
    }

    fn quantified(&mut self, keyword: &str, body: impl FnOnce(&mut Maker, &str) -> String) -> String {
        let name = format!("X{}", self.names.len());
        self.names.push(name.clone());
        let text = format!("({keyword} {name}:node. {})", body(self, &name));
        self.names.pop();
        text
    }

    fn formula(&mut self, depth: usize) -> String {
        let next = depth.saturating_sub(1);
        match self.rng.u8(..if depth == 0 { 4 } else { 16 }) {
            0 => format!("b{}", self.mark()),
            1 => format!("p{}({})", self.mark(), self.element(1)),
            2 => format!("({} = {})", self.element(1), self.element(1)),
            3 => format!("(f@({}) = {})", self.element(0), self.element(1)),
            4 => format!("!{}", self.formula(next)),
            5..=7 => format!("({} & {})", self.formula(next), self.formula(next)),
            8 => format!("({} | {})", self.formula(next), self.formula(next)),
            9 => format!("({} -> {})", self.formula(0), self.formula(next)),
            10 => format!("(if {} then {} else {})", self.formula(0), self.formula(next), self.formula(next)),
            11 => self.quantified("forall", |maker, _| maker.formula(next)),
            12 => self.quantified("exists", |maker, _| maker.formula(next)),
            13 => self.quantified("forall", |maker, name| format!("p@({name}) <-> {}", maker.formula(next))),
            14 => self.quantified("forall", |maker, name| {
                format!("{} -> f@({name}) = {}", maker.formula(0), maker.element(1))
            }),
            _ => self.quantified("forall", |maker, name| {
                format!("{name} != {} -> (p@({name}) <-> {})", maker.element(0), maker.formula(0))
            }),
        }
    }
}

const SYMBOLS: &str =
    "mutable relation b@ mutable relation p@(node) mutable constant c@: node mutable function f@(node): node\n";

fn mypyvy_file(rest: &str) -> Specification {
    mypyvy::read(&Source::new("f", &format!("sort node {}{rest}", SYMBOLS.replace('@', "")))).expect(rest)
}

#[test]
fn the_rules_of_a_transition_have_exactly_its_successors() {
    let (mut solved, mut with_choices) = (0, 0);
    for seed in seeds(150) {
        let mut maker = Maker { rng: Rng::with_seed(seed), names: vec!["n".to_owned()] };
        let formula = [3, 2, 2].map(|depth| maker.formula(depth)).join(" & ");
        let text = format!("transition t(n: node) modifies b, p, c, f {} & (b' | !b')", formula.replace('@', "'"));
        let system = mypyvy_file(&text).system;
        assert_closed(&system, &[], &text);
        let both = mypyvy_file(&format!("{} safety exists n: node. {formula}", SYMBOLS).replace('@', "2"));
        let (pairs, relation) = (Instance::new(&both.system.terms, vec![2]), both.properties[0].atoms()[0]);
        let ((instance, states), budget) = (all_states(&system), Budget::unlimited());
        for from in states.iter().skip(seed as usize % 5).step_by(5) {
            let is_next = |to: &&State| holds(&both.system, &pairs, relation, &[&from[..], to].concat());
            let (wanted, found) = (states.iter().filter(is_next).cloned(), successors(&system, &instance, from));
            assert_eq!(BTreeSet::from_iter(found.iter().map(|it| it.1.clone())), wanted.collect(), "{text}");
            let mut interpreter = Interpreter::new(&system.terms, &instance, &[from], &budget);
            for (at, rule) in system.rules.iter().enumerate().filter(|_| system.loosely_enabled.is_none()) {
                for arguments in instance.tuples(&system.terms, &rule.parameters) {
                    let fires = found.iter().any(|(step, _)| step.rule == at && step.arguments == arguments);
                    assert_eq!(interpreter.with(&rule.parameters, &arguments, |it| it.holds(rule.enabled)), Ok(fires));
                }
            }
        }
        solved += system.rules.iter().filter(|rule| rule.choices.len() < 2).count();
        with_choices += system.rules.iter().filter(|rule| !rule.choices.is_empty()).count();
    }
    assert!(solved > 50 && with_choices > 50, "{solved} {with_choices}");
}

#[test]
fn a_written_condition_reads_back_with_the_same_meaning() {
    let declarations = "type node relation b relation p(N:node) individual c: node function f(N:node): node";
    for seed in seeds(200) {
        let mut maker = Maker { rng: Rng::with_seed(seed), names: vec!["c".to_owned()] };
        let mut file = mypyvy_file(&format!("safety {}", maker.formula(4).replace('@', "")));
        let (condition, (instance, states)) = (file.properties[0].atoms()[0], all_states(&file.system));
        for (notation, version) in [(Notation::Mypyvy, ""), (Notation::EarlyIvy, "1.6"), (Notation::Ivy, "1.7")] {
            file.system.notation = notation;
            let line = super::declaration(notation, "l", &show(&file.system, condition).unwrap()).unwrap();
            let again = match notation {
                Notation::Mypyvy => mypyvy_file(&line),
                _ => ivy::read(&Source::new("f", &format!("#lang ivy{version}\n{declarations}\n{line}"))).expect(&line),
            };
            for state in &states {
                let is_so = holds(&again.system, &instance, again.properties[0].atoms()[0], state);
                assert_eq!(is_so, holds(&file.system, &instance, condition, state), "{line}");
            }
        }
    }
}

#[test]
fn a_damaged_file_is_refused_or_gives_a_closed_system() {
    let files: [(Read, &str); 2] = [
        (mypyvy::read, include_str!("../../../../examples/mypyvy/election.pyv")),
        (ivy::read, include_str!("../../../../examples/ivy/token.ivy")),
    ];
    for ((read, text), seed) in files.into_iter().flat_map(|file| seeds(2000).map(move |seed| (file, seed))) {
        let text = with_words_changed(text, seed);
        match read(&Source::new("f", &text)) {
            Ok(file) => assert_closed(&file.system, &file.properties, &text),
            Err(error) => assert!(error.location.is_some(), "{error}"),
        }
    }
}
