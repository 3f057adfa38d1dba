//! The general search for lemmas: its switches, and the shapes of system that its heuristics are for.

use crate::lemmas::assert_solvers_accept;
use crate::support::{Ran, Sandbox};

const PAXOS: &str = include_str!("../../examples/paxos/paxos.protocol");
const BROKEN_PAXOS: &str = include_str!("../../examples/paxos/broken_promise.protocol");

/// A replica installs a whole snapshot, which is an element of a sort that stands for tables.
const SNAPSHOTS: &str = "
    sort node
    sort key
    sort value
    sort snapshot
    immutable function entry(snapshot, key): value
    mutable relation written(key, value)
    mutable relation stored(node, key, value)
    init !written(K, V)
    init !stored(N, K, V)
    transition write(k: key, v: value)
      modifies written
      (forall V. !written(k, V)) & (forall K, V. new(written(K, V)) <-> written(K, V) | K = k & V = v)
    transition install(n: node, s: snapshot)
      modifies stored
      (forall K. written(K, entry(s, K))) &
      (forall N, K, V. new(stored(N, K, V)) <-> stored(N, K, V) | N = n & V = entry(s, K))
    safety stored(N, K, V) & stored(M, K, W) -> V = W";

/// No rule reads `delivered`. All that is known of it is what the guard of `deliver` has asked for.
const ECHOES: &str = "
    type Value
    var echo: Value? = none
    var delivered: Value? = none
    rule send(i, v: Value) when echo[i] = none { echo[i] := v }
    rule deliver(i, v: Value) when 2 * count(j. echo[j] = v) > count(j. true) { delivered[i] := v }
    property agree: G (forall i, j. delivered[i] != none & delivered[j] != none -> delivered[i] = delivered[j])";

fn check(name: &str, text: &str, flags: &str) -> (Sandbox, Ran) {
    let sandbox = Sandbox::with(&[(name, text)]);
    let ran = sandbox.run(&format!("check {name} --engine lemmas --disable plain-cubes {flags}"));
    (sandbox, ran)
}

#[test]
fn no_switch_changes_a_verdict() {
    let switches = "causes constant-literals state-literals exploration probing unrolling pairs tables restarts";
    for switch in switches.split(' ') {
        let flags = format!("--disable {switch}");
        assert_eq!(check("p.protocol", PAXOS, &flags).1.first_line(), "HOLDS for every size", "{switch}");
        assert!(check("p.protocol", BROKEN_PAXOS, &flags).1.first_line().starts_with("VIOLATED"), "{switch}");
    }
}

#[test]
fn a_sort_of_tables_changes_no_verdict() {
    let unchecked = SNAPSHOTS.replace("(forall K. written(K, entry(s, K))) &", "");
    // Free entries would break this one too. It holds only because of what the axiom says of the tables.
    let alike = format!("{unchecked}\n axiom entry(S, K) = entry(T, K)");
    for flags in ["", "--disable tables"] {
        for text in [SNAPSHOTS, &alike] {
            let (sandbox, ran) = check("p.pyv", text, &format!("--out proof {flags}"));
            assert_eq!(ran.first_line(), "HOLDS for every size", "{ran:?}");
            assert_solvers_accept(&sandbox, "proof");
        }
        assert!(check("p.pyv", &unchecked, flags).1.first_line().starts_with("VIOLATED"));
    }
}

#[test]
fn an_output_keeps_its_cause_only_while_that_is_stable() {
    let (sandbox, ran) = check("p.protocol", ECHOES, "--out proof");
    assert_eq!(ran.first_line(), "HOLDS for every size", "{ran:?}");
    assert_solvers_accept(&sandbox, "proof");
    let fickle = ECHOES.replace("when echo[i] = none ", "");
    assert!(check("p.protocol", &fickle, "").1.first_line().starts_with("VIOLATED at size 2"));
    assert!(check("p.protocol", &fickle, "--max-size 0").1.first_line().starts_with("UNKNOWN"));
}
