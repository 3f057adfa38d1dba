//! What the checker assumes without proof, against all states of the small sizes.

use hyperreg_testkit::systems as random;

use super::read;
use crate::model::rules::{Domain, Instance, RuleSystem, Sort, State, Value};
use crate::quantified::{Argument, Case, Direction, Extreme, Open, Product};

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
fn an_induction_along_any_relation_is_true() {
    let mut system = read("var set: bool\nvar before: process -> bool\nrule r { }").system;
    let terms = &mut system.terms;
    let [set, before] = terms.state_variables().collect::<Vec<_>>()[..] else { panic!() };
    let binders = ["i", "j"].map(|name| terms.binder(name, Domain::sort(Sort::PROCESS)));
    let pair = binders.map(|binder| terms.bound(binder));
    let set = Open { binders: binders[..1].to_vec(), body: terms.read(set, 0, &pair[..1]) };
    let order = Some(Open { binders: binders.to_vec(), body: terms.read(before, 0, &pair) });
    let extreme = |direction| Extreme { set: set.clone(), direction, order: order.clone() };
    let inductions = vec![[Direction::FromLeft, Direction::FromRight].map(extreme).to_vec()];
    let queries = Case::plain(system, Vec::new()).queries(&Argument { inductions, ..Argument::default() }).unwrap();
    let system = RuleSystem::new(queries.terms);
    for size in 1..=3 {
        let instance = Instance::new(&system.terms, vec![size]);
        for state in all_states(&system, &instance) {
            assert!(
                queries.inductions[0].iter().all(|&fact| random::holds(&system, &instance, fact, &state)),
                "{state:?}"
            );
        }
    }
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
