//! `hyperreg stated`.

use crate::support::{Sandbox, hyperreg};

const LOCK: &str = "
    shared held: bool = false
    var inside: bool = false
    rule enter(i) when !held { held := true; inside[i] := true }
    rule leave(i) when inside[i] { held := false; inside[i] := false }
    invariant holds_it: forall i. inside[i] -> held
    property exclusion: mutual_exclusion(inside[i])
";

#[test]
fn a_failure_names_the_statement_the_rule_and_the_smallest_step() {
    let report = Sandbox::with(&[("p.protocol", LOCK)]).run("stated p.protocol --json").exits(1).json();
    let first = &report["statements"][0];
    assert_eq!(report["format"], "hyperreg-stated");
    assert!(first["subject"].as_str().unwrap().contains("holds_it"));
    assert!(first["passed"].as_array().unwrap().contains(&"enter".into()), "{first}");
    let [breach] = &first["failed"].as_array().unwrap()[..] else { panic!("{first}") };
    assert_eq!(breach["step"], "leave");
    // One process leaves while another is inside.
    assert_eq!(breach["words"][0]["letters"].as_array().unwrap().len(), 2, "{breach}");
}

#[test]
fn it_passes_once_the_missing_invariant_is_stated() {
    let text = format!("{LOCK} invariant alone: forall i, j. inside[i] & inside[j] -> i = j");
    let ran = Sandbox::with(&[("p.protocol", &text)]).run("stated p.protocol").exits(0);
    assert!(ran.first_line().starts_with("PASSED"));
}

#[test]
fn it_finds_no_lemma_by_itself() {
    let sandbox = Sandbox::with(&[("p.protocol", &LOCK.replace("invariant holds_it", "// "))]);
    sandbox.run("check p.protocol").exits(0);
    sandbox.run("stated p.protocol").exits(1);
}

#[test]
fn a_rank_fails_at_the_rule_that_raises_it() {
    let text = "
        shared n: 0..3
        rule down when n > 0 { n := n - 1 }
        rule up when n = 1 { n := 2 }
        property ends: F n = 0  hint rank n";
    let ran = Sandbox::with(&[("p.protocol", text)]).run("stated p.protocol").exits(1);
    assert!(ran.stdout.contains("FAIL  up") && !ran.stdout.contains("FAIL  down"), "{}", ran.stdout);
}

#[test]
fn an_invariant_may_assume_the_axioms() {
    let text = "
        const Limit: nat
        axiom Limit > 2
        shared n: nat = 0
        rule set { n := 2 }
        invariant below: n < Limit
        property small: always(n < Limit)";
    let sandbox = Sandbox::with(&[("p.protocol", text), ("q.protocol", &text.replace("> 2", "> 1"))]);
    sandbox.run("stated p.protocol").exits(0);
    sandbox.run("stated q.protocol").exits(1);
}

#[test]
fn a_system_without_rules_is_refused() {
    hyperreg(
        "stated --formula examples/gossip/monotone.hltl --initial-config examples/gossip/initial.mata \
         --system-transducer examples/gossip/step.mata",
    )
    .exits(2);
}

#[test]
fn a_hint_that_reads_no_variable_is_tried_too() {
    let text = "shared on: bool  rule flip { on := !on }  property settles: F G on  hint helpful when true";
    Sandbox::with(&[("p.protocol", text)]).run("stated p.protocol").exits(1);
}
