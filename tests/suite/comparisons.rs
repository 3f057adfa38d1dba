//! Refinement, equal actions, observers, and fairness to each value of a parameter.

use crate::proof_ideas::proves;
use crate::support::Sandbox;

/// The exit code of each property, whose evidence is also certified.
fn codes(text: &str, names: &[&str]) -> Vec<i32> {
    let sandbox = Sandbox::with(&[("p.protocol", text)]);
    let code = |name: &&str| {
        let code = sandbox.run(&format!("check p.protocol --property {name} --out {name}")).code;
        sandbox.run(&format!("certify {name}")).exits(0);
        code
    };
    names.iter().map(code).collect()
}

#[test]
fn validated_transactions_refine_atomic_ones() {
    let text = "
        type Value
        shared apply: Value -> Value
        shared cell: Value
        var seen: Value? = none
        var stale: bool = false
        rule read(i) { seen[i] := cell; stale[i] := false }
        rule commit(i) when seen[i] != none & !stale[i] { cell := apply[seen[i]]; for j { stale[j] := true } }
        specification serial { rule atomic { cell := apply[cell] } }
        property serializable: refinement(serial, {cell, apply})";
    proves(text, "hint witness b", (" & !stale[i] {", " {"));
}

#[test]
fn a_specification_adds_no_run_to_another_property() {
    let text = "
        shared n: 0..2 = 0
        rule up when n = 0 { n := 1 }
        specification wild { rule jump(m: 0..3) { n := m } }
        specification still { }
        property small: always(n < 2)
        property moves: F n = 1
        property tame: refinement(wild, n)
        property rests: refinement(still, n)";
    assert_eq!(codes(text, &["small", "moves", "tame", "rests"]), [0, 0, 0, 1]);
}

#[test]
fn equal_actions_have_equal_arguments_but_their_own_choices() {
    let text = "
        type Value
        var kept: Value? = none
        var coin: bool = false
        rule put(i, v: Value) { kept[i] := v }
        rule toss(i, n: 0..2) { coin[i] := any }
        property step: forall a, b. G same_step(a, b) -> G same(kept, a, b)
        property action: forall a, b. G same_action(a, b) -> G same(kept, a, b)
        property choice: forall a, b. G same_action(a, b) -> G same(coin, a, b)";
    assert_eq!(codes(text, &["step", "action", "choice"]), [1, 0, 1]);
}

#[test]
fn a_template_holds_for_each_observer_by_itself() {
    let text = "
        var input, echo, heard: bool = false
        rule tick { for j { input[j] := any; echo[j] := input[j]; heard[j] := exists k. input[k] } }
        property own: forall d. noninterference(input[d], echo[d])
        property others: forall d. noninterference(input[d], heard[d])
        property together: noninterference(input, heard)";
    assert_eq!(codes(text, &["own", "others", "together"]), [0, 1, 0]);
}

#[test]
fn fairness_counts_for_just_the_parameters_that_it_lists() {
    let text = "
        type Value
        var sent: process -> bool = false
        var got: Value -> bool = false
        rule send(i, j) { sent[i][j] := true }
        rule take(i, v: Value) { got[i][v] := true }
        fair send(i, j), take(v)
        property all_sent: forall i, j. i != j -> F sent[i][j]
        property some_take: forall v: Value. F (exists i. got[i][v])
        property all_take: forall i. forall v: Value. F got[i][v]";
    assert_eq!(codes(text, &["all_sent", "some_take", "all_take"]), [0, 0, 1]);
    assert_eq!(codes(&text.replace("send(i, j), take(v)", "send, take"), &["all_sent", "some_take"]), [1, 1]);
}

#[test]
fn fairness_to_a_parameter_that_cannot_have_it_is_refused() {
    for (listed, cause) in [("k", "infinitely many"), ("j", "no parameter `j`"), ("i, i", "listed twice")] {
        let text = format!("var on: bool  rule r(i, k: nat) {{ }}  fair r({listed})  property p: F true");
        let ran = Sandbox::with(&[("p.protocol", &text)]).run("check p.protocol").exits(2);
        assert!(ran.stderr.contains(cause), "{}", ran.stderr);
    }
}

#[test]
fn a_run_belongs_to_one_specification_and_no_other_template_meets_it() {
    let system = "
        shared n: 0..2 = 0
        rule up when n < 2 { n := n + 1 }
        specification low { rule step when n = 0 { n := 1 } }
        specification high { rule step when n = 1 { n := 2 } }";
    let mixed = "property mixed: forall a. exists b. !low_a & !high_a -> (low_b | high_b) & G n_a = n_b";
    assert_eq!(codes(&format!("{system} {mixed}"), &["mixed"]), [1]);
    for joined in ["refinement(low, n) | refinement(high, n)", "always(n < 3) & (n = 0 -> refinement(low, n))"] {
        let text = format!("{system} property p: {joined}");
        let ran = Sandbox::with(&[("p.protocol", &text)]).run("check p.protocol").exits(2);
        assert!(ran.stderr.contains("a property of its own"), "{}", ran.stderr);
    }
}

#[test]
fn alternatives_of_different_types_can_be_the_same_action() {
    let text = "
        shared narrow: bool
        shared n: 0..2 = 0
        rule put(v: 0..1) when narrow { n := v }
        rule put(v: 0..2) when !narrow { n := v }
        property apart: forall a, b. narrow_a & !narrow_b -> !same_action(a, b)
        property alike: forall a, b. G same_action(a, b) -> G n_a = n_b";
    assert_eq!(codes(text, &["apart", "alike"]), [1, 0]);
}

#[test]
fn a_witness_is_fair_to_a_parameter_that_the_property_does_not_depend_on() {
    let text = "
        shared seen: 0..1 -> bool = false
        shared done: bool = false
        rule take(i, v: 0..1) { seen[v] := true }
        fair take(v)
        property ends: F done";
    assert_eq!(codes(text, &["ends"]), [1]);
}
