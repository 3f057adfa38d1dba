//! What the checker assumes without proof, against all states of the small sizes.

use hyperreg_model::rules::{Instance, RuleSystem, State, Value};
use hyperreg_testkit::systems as random;

use super::read;
use crate::quantified::{Case, Product};

fn all_states(system: &RuleSystem, instance: &Instance) -> Vec<State> {
    let (terms, mut states) = (&system.terms, vec![State::new()]);
    for variable in terms.state_variables() {
        for _ in instance.slots(variable) {
            let values = || terms.variable(variable).domain.values(&instance.sizes);
            states = states.iter().flat_map(|state| values().map(|value| [&state[..], &[value]].concat())).collect();
        }
    }
    states
}

#[test]
fn the_facts_about_the_mirror_hold_of_the_reversal_alone() {
    for shape in ["line", "ring"] {
        let protocol =
            read(&format!("{shape}\nshared on: bool\nrule r {{ }}\nproperty it: forall a. exists b. G true"));
        let mut product = Product::new(&protocol.system, &protocol.properties[0]).unwrap();
        product.add_mirror();
        let (image, facts) = product.mirror.unwrap();
        for size in 1..=5 {
            let (system, instance) = (&product.system, Instance::new(&product.system.terms, vec![size]));
            let mut states = all_states(system, &instance);
            states.retain(|state| random::holds(system, &instance, facts, state));
            let reversal: State = (0..size).rev().map(Value::process).collect();
            assert!(!states.is_empty() && states.iter().all(|state| state[instance.slots(image)] == reversal));
        }
    }
}

/// The pairs of processes between which a pointer leads in one step or more. One at itself leads nowhere.
fn paths(pointer: &[Value]) -> Vec<Value> {
    let size = pointer.len();
    let next = |&at: &usize| (0..size).find(|&to| to != at && pointer[at] == Value::process(to));
    let leads = |from, to| std::iter::successors(next(&from), next).take(size).any(|it| it == to);
    (0..size).flat_map(|from| (0..size).map(move |to| Value::Bool(leads(from, to)))).collect()
}

#[test]
fn a_closure_loses_no_state_and_is_right_until_there_is_a_cycle() {
    let protocol = read(
        "var next: process? = none
         rule link(i, any j) { next[i] := j }
         rule cut(i) { next[i] := none }
         rule insert(i, j) { next[j] := next[i]; next[i] := j }
         rule unlink(i, j) when next[i] = j { next[i] := next[j]; next[j] := none }
         property it: always(true)",
    );
    let mut case = Case::plain(protocol.system.clone(), Vec::new());
    let relation = case.add_closure("next").unwrap();
    let (system, pointer) = (&case.system, case.closures[0].0);
    let instance = Instance::new(&system.terms, vec![4]);
    let plain = Instance::new(&protocol.system.terms, vec![4]);
    let mut compared = 0;
    for (before, _) in random::reachable(&protocol.system, &[4], 1000).unwrap() {
        let has_cycle =
            |state: &[Value]| paths(&state[instance.slots(pointer)]).into_iter().step_by(5).any(Value::is_true);
        let after = random::successors(system, &instance, &[before.clone(), paths(&before)].concat());
        let without: Vec<_> =
            after.iter().map(|(step, state)| (step.clone(), state[..before.len()].to_vec())).collect();
        assert_eq!(without, random::successors(&protocol.system, &plain, &before));
        for (_, state) in after.iter().filter(|it| !has_cycle(&before) && !has_cycle(&it.1)) {
            assert_eq!(state[instance.slots(relation)], paths(&state[instance.slots(pointer)]));
            compared += 1;
        }
    }
    assert!(compared > 1000);
}
