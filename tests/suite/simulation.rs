//! `hyperreg simulate`.

use std::collections::BTreeSet;

use crate::support::{Sandbox, hyperreg};

#[test]
fn a_seed_fixes_the_run() {
    let run =
        |seed| hyperreg(&format!("simulate --protocol examples/german/german.protocol --seed {seed}")).exits(0).stdout;
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

#[test]
fn each_step_does_what_its_rule_says_and_all_get_a_turn() {
    let protocol = "var n: 0..2 rule up(i) { n[i] := (n[i] + 1) mod 3 } rule copy(i, j) { n[j] := n[i] }";
    let document = Sandbox::with(&[("p", protocol)]).run("simulate --protocol p --size 4 --steps 400 --json").json();
    let (steps, mut actions) = (document["run"]["traces"][0]["steps"].as_array().unwrap(), BTreeSet::new());
    assert_eq!((steps.len(), &document["stuck"]), (401, &false.into()));
    let numbers = |value: &serde_json::Value| serde_json::from_value::<Vec<usize>>(value.clone()).unwrap();
    for pair in steps.windows(2) {
        let (mut values, action) = (numbers(&pair[0]["values"]["n"]), &pair[0]["action"]);
        match (action["rule"].as_str().unwrap(), &numbers(&action["processes"])[..]) {
            ("up", &[i]) => values[i] = (values[i] + 1) % 3,
            ("copy", &[i, j]) if i != j => values[j] = values[i],
            other => panic!("{other:?}"),
        }
        assert_eq!(values, numbers(&pair[1]["values"]["n"]));
        actions.insert(action.to_string());
    }
    assert_eq!(actions.len(), 4 + 4 * 3);
}

#[test]
fn it_says_when_the_run_is_stuck_or_the_size_is_missing() {
    let sandbox =
        Sandbox::with(&[("p", "line of at least 5 var x: bool = false rule set(i) when !x[i] { x[i] := true }")]);
    let text = sandbox.run("simulate --protocol p").exits(0).stdout;
    assert!(text.matches("set(p").count() == 5 && text.contains("stuck"), "{text}");
    assert!(
        sandbox.run("simulate --protocol p --size 4").exits(2).stderr.contains("no initial configuration of size 4")
    );
    for flags in ["--size 0", "--size 1001", "--steps 99999999999"] {
        assert!(sandbox.run(&format!("simulate --protocol p {flags}")).exits(2).stderr.contains("limit"));
    }
}

#[test]
fn automata_and_games_run_too() {
    let files = "--initial-config examples/gossip/initial.mata --system-transducer examples/gossip/step.mata";
    let document = hyperreg(&format!("simulate {files} --size 12 --steps 1 --json")).exits(0).json();
    let knows = |step: usize| document["run"]["traces"][0]["steps"][step]["values"]["knows"].clone();
    assert!((1..12).all(|i| knows(1)[i] == (knows(0)[i] == true || knows(0)[i - 1] == true)));
    let game = "I0 { init: s; s -> s a; accepting: s; } F { init: s; s -> s c; accepting: s; }
        P1 { init: s; s -> s a/b; accepting: s; } P2 { init: s; s -> s b/a; accepting: s; }";
    let text = Sandbox::with(&[("g", game)]).run("simulate --problem g --steps 4").exits(0).stdout;
    assert_eq!((text.matches("P1").count(), text.matches("P2").count()), (2, 2), "{text}");
}
