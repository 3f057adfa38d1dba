//! What the checker assumes without proof, against all states of the small sizes.

use hyperreg_model::rules::{Instance, RuleSystem, State, Value};
use hyperreg_testkit::systems as random;

use super::read;
use crate::quantified::Product;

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
