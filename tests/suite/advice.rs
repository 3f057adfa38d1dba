//! Hand-written advice, and the advice that a search writes.

use crate::support::{Ran, Sandbox};

const INITIAL: &str = "@NFA-explicit\n%Propositions t\n%Initial p\n%Final q\np 1 q\nq 0 q\n";
/// The token moves one process to the right, and stays at the last.
const STEP: &str = "@NFA-explicit\n%Initial p\n%Final r s\np 0#0 p\np 1#0 q\nq 0#1 r\nr 0#0 r\np 1#1 s\n";
const ARRIVES: &str = "forall t1. F (exists i. last(i) & t_t1[i])";
/// One token. The claim and its pending track are set, or else clear with the token at the end.
const ONE_TOKEN: &str = "%Initial a c\n%Final b d\na 011 a\na 111 b\nb 011 b\nc 000 c\nc 100 d";
const MOVES_RIGHT: &str = "%Initial a\n%Final b\na 0--#0-- a\na 1--#0-- b\nb ---#--- b\na -11#-00 b";

fn check(formula: &str, advice: &[(&str, &str)], flags: &str) -> (Sandbox, Ran) {
    let sandbox = Sandbox::with(&[("i", INITIAL), ("s", STEP), ("f", formula)]);
    let mut line = format!("check --formula f --initial-config i --system-transducer s {flags}");
    for (name, text) in advice {
        sandbox.write(name, &format!("@NFA-explicit\n{text}\n"));
        line += &format!(" --{name} {name}");
    }
    let ran = sandbox.run(&line);
    (sandbox, ran)
}

fn tracks(formula: &str) -> Ran {
    let sandbox = Sandbox::with(&[("i", INITIAL), ("s", STEP), ("f", formula)]);
    sandbox.run("tracks --formula f --initial-config i --system-transducer s")
}

#[track_caller]
fn rejected(advice: &[(&str, &str)], condition: &str) -> serde_json::Value {
    assert!(check(ARRIVES, advice, "").1.exits(3).stdout.contains("rejected"));
    let rejection = check(ARRIVES, advice, "--json").1.json()["properties"][0]["rejection"].clone();
    assert_eq!(rejection["condition"], condition, "{rejection}");
    rejection
}

#[test]
fn either_half_or_both_prove() {
    let (invariant, relation) = (("invariant", ONE_TOKEN), ("relation", MOVES_RIGHT));
    for advice in [&[invariant, relation][..], &[invariant], &[relation]] {
        assert_eq!(check(ARRIVES, advice, "").1.exits(0).first_line(), "HOLDS for every size");
    }
}

#[test]
fn a_relation_need_not_be_transitive() {
    let one_step = "%Initial a\n%Final c\na 011#011 a\na 111#011 b\nb 011#111 c\nc 011#011 c\na 011#000 d\nd 011#000 d\nd 111#100 c\na 111#100 c";
    check(ARRIVES, &[("invariant", ONE_TOKEN), ("relation", one_step)], "").1.exits(0);
}

#[test]
fn each_condition_is_rejected_with_its_shortest_word() {
    let start = rejected(&[("invariant", "%Initial a\n%Final b\na 1-- b")], "start");
    assert_eq!(start["words"][0]["letters"], serde_json::json!(["{t_t1}", "{}"]));
    let step = rejected(&[("invariant", "%Initial a\n%Final b\na 1-- b\nb 0-- b")], "step");
    assert_eq!(step["words"][1]["letters"], serde_json::json!(["{}", "{t_t1}"]));
    let nothing = ("relation", "%Initial a\n%Final");
    rejected(&[("invariant", ONE_TOKEN), nothing], "descent");
    rejected(&[nothing], "descent");
    rejected(&[("invariant", ONE_TOKEN), ("relation", "%Initial a\n%Final a\na ---#--- a")], "descent");
    // The claim is never let go, so no step is accepting.
    rejected(&[("invariant", "%Initial a\n%Final b\na 011 a\na 111 b\nb 011 b")], "order");
}

#[test]
fn wrong_advice_for_a_false_formula_is_rejected_and_refuted() {
    let ran =
        check("forall t1. G (exists i. first(i) & t_t1[i])", &[("invariant", "%Initial a\n%Final a\na -- a")], "")
            .1
            .exits(1);
    assert!(ran.first_line() == "VIOLATED at size 2" && ran.stdout.contains("rejected"), "{ran:?}");
}

#[test]
fn a_negated_temporal_operator_needs_named_tracks() {
    let formula = "forall t1. !G (forall i. !(last(i) & t_t1[i]))";
    assert!(check(formula, &[("invariant", ONE_TOKEN)], "").1.exits(2).stderr.contains("%Tracks"));
    check(formula, &[("invariant", &format!("%Tracks t_t1 y1 x1\n{ONE_TOKEN}"))], "").1.exits(0);
    let typo = check(formula, &[("invariant", &format!("%Tracks t_t2 y1 x1\n{ONE_TOKEN}"))], "").1.exits(2);
    assert!(typo.stderr.contains("invariant:2:9: unknown track `t_t2`; did you mean `t_t1`?"), "{typo:?}");
}

#[test]
fn tracks_are_sorted_as_strings() {
    let ran = tracks(&format!("forall t1. {}F (exists i. t_t1[i])", "X ".repeat(9))).exits(0);
    assert!(ran.stdout.contains("%Tracks t_t1 x1 x10 x2 x3 x4 x5 x6 x7 x8 x9 y1\n"), "{ran:?}");
}

#[test]
fn written_advice_passes_when_handed_back() {
    let formulas = [
        ARRIVES,
        "forall a. G X F G X F (exists i. last(i) & t_a[i])",
        "forall a. exists i. F G t_a[i]",
        "exists a. forall b. G (forall i, j. (t_b[i] & t_a[j]) -> i <= j)",
        "forall a. forall i, j. (i < j -> ((F t_a[j]) <-> F (t_a[i] & F t_a[j])))",
    ];
    for formula in formulas {
        let (sandbox, ran) = check(formula, &[], "--out proof");
        ran.exits(0);
        let advice = "--invariant proof/invariant.mata --relation proof/relation.mata";
        let again =
            sandbox.run(&format!("check --formula f --initial-config i --system-transducer s --stats {advice}"));
        assert!(!again.exits(0).stdout.contains("SAT solving"), "{formula} needed a search");
    }
}

#[test]
fn an_invariant_is_shown_in_the_protocols_words() {
    let protocol = "var pc: {idle, want, wait, busy, gone} = idle\nvar up: bool = false
        rule ask(i) when pc[i] = idle { pc[i] := want }\nproperty p: forall a. G (forall i. pc_a[i] != gone)";
    // No value of `pc` has the code 111.
    let invariant = "@NFA-explicit\n%Initial a\n%Final a b c\na 00-0 a\na 0111 b\nb 1110 b\na -1-0 c";
    let sandbox = Sandbox::with(&[("p", protocol), ("a", invariant)]);
    let report = sandbox.run("check --protocol p --invariant a --json").exits(0).json();
    let edges = report["properties"][0]["proof"]["invariant"]["edges"].as_array().unwrap();
    let mut labels: Vec<&str> = edges.iter().map(|edge| edge[1].as_str().unwrap()).collect();
    labels.sort_unstable();
    assert_eq!(labels, ["pc = busy & up", "pc in {idle, want} & !up", "pc in {wait, busy} & !up"]);
}

#[test]
fn a_strategy_needs_no_move_from_a_code_that_is_no_value() {
    let protocol = "var x: {a, b, c} = a\nrule rest { }\nproperty p: exists s. forall t. G (forall i. x_s[i] = x_t[i])";
    let sandbox = Sandbox::with(&[("p", protocol)]);
    sandbox.run("check --protocol p --out proof").exits(0);
    let with_steps = |steps: &str| {
        for (part, edges) in [("domain", "q -- q"), ("step", steps)] {
            let text = format!("@NFA-explicit\n%Tracks x.1_s x.0_s\n%Initial q\n%Final q\n{edges}");
            sandbox.write(&format!("proof/strategy1_{part}.mata"), &text);
        }
        sandbox.run("certify proof")
    };
    with_steps("q 00#00 q\nq 01#01 q\nq 10#10 q").exits(0);
    assert!(with_steps("q 00#00 q\nq 01#01 q").exits(1).stdout.contains("cannot move"));
}

#[test]
fn indices_go_to_the_front_with_the_fewest_alternations() {
    let some = "exists i, j. G (t_a[i] | !t_a[j])";
    let all = "forall k. exists l, m. G (t_a[k] | !t_a[l] | !t_a[m])";
    let mixed = "exists h. forall k, l. F (t_a[h] | !t_a[k] & !t_a[l])";
    let three = "exists i, j, m. G (t_a[i] | !t_a[j] & !t_a[m])";
    for (body, order) in [
        (format!("({some}) & ({all}) & (forall n, o. F (t_a[n] | !t_a[o]))"), "k.2 n.4 i.1 l.3"),
        (format!("({mixed}) & ({three})"), "h.1 i.3 j.4 k.2"),
    ] {
        let text = tracks(&format!("forall a. {body}")).exits(0).stdout;
        assert!(text.contains(&format!("%Tracks t_a {order} ")), "{text}");
    }
}

#[test]
fn each_track_is_explained() {
    let text = tracks(ARRIVES).exits(0).stdout;
    let claim = text.lines().find(|line| line.contains("the prover claims `F"));
    assert!(claim.is_some_and(|line| line.contains("x1") && line.contains("t_t1[i]")), "{text}");
}

#[test]
fn equivalences_are_split_under_next_up_to_a_depth() {
    let nested = |depth| {
        let core = (0..depth).fold("t_a[i]".to_owned(), |inner, _| format!("(t_a[j] <-> {inner})"));
        tracks(&format!("forall a. G F (forall i, j. i < j | X {core})"))
    };
    nested(8).exits(0);
    assert!(nested(9).exits(2).stderr.contains("too large"));
}
