//! Numbers without a bound, and sequences: what a bound on them must not fake, and the commands beside `check`.

use crate::language::verdict;
use crate::support::{Ran, Sandbox, has_python_module, judge};

/// What refutation alone says, with numbers up to 4.
fn refuted(text: &str) -> Ran {
    Sandbox::with(&[("p", text)]).run("check --protocol p --engine sat --max-size 4")
}

/// Each protocol has its property, but a twin has a run that seems to violate it.
#[test]
fn a_bound_fakes_no_violation() {
    let counter = "shared n: nat = 0 shared on: bool = false";
    for text in [
        // Being cut off is not being stuck.
        "rule tick { n := n + 1; on := !on } property p: G F on",
        "rule tick { n := n + 1 } property p: F n = 100",
        "rule tick { n := n + 1 } property p: deadlock_freedom()",
        "rule tick { n := n + 1 } property p: G (n = 4 -> X n = 5)",
        "rule far(k: nat) when k > 100 { on := true } property p: deadlock_freedom()",
        "rule far(k: nat) when k > 100 { on := true } property p: F on",
        // Nor is it an error, or an excuse for an unfair run.
        "rule tick { n := n + 1 } property p: G n >= 0",
        "rule idle { } rule jump { n := n + 100; on := true } fair jump property p: F on",
        "rule idle { } rule far(k: nat) when k > 100 { on := true } fair far property p: F on",
        "rule idle { } rule far(k: nat) when k > 100 { on := true } strongly fair far property p: F on",
        // Quantifiers reach beyond the bound: in a guard, an atom, a start, an axiom, an update and a formula.
        "rule set when forall k: nat. k < 100 { on := true } property p: G !on",
        "property p: G (exists k: int. k < n - 100)",
        "shared m: nat init m = 0 | (forall k: nat. k < 100) property p: G m = 0",
        "const C: bool axiom C -> (forall k: nat. k < 100) property p: G !C",
        "rule set { on := forall k: nat. k < 100 } property p: G !on",
        "rule idle { } property p: exists k: nat. G F k > n + 100",
        // The last entry of a table does not stand for entries that differ.
        "shared t: nat -> bool = false rule set { for k: nat { t[k] := k > 100 }; on := true }
         property p: G (on -> (exists k: nat. t[k]))",
        // A trace that answers another may need larger numbers.
        "rule set(k: nat) { n := k } property p: forall a. exists b. X n_b > n_a + 100",
        "rule tick { n := n + 1 } property p: exists a. F n_a > 100",
    ] {
        let ran = refuted(&format!("{counter} {text}"));
        assert_eq!(ran.code, 3, "{text}: {ran:?}");
        ran.gives_up();
    }
}

#[test]
fn a_bound_fakes_no_proof() {
    let text = "shared n: nat = 0 rule tick { n := n + 1 } property p: G n < 100";
    for flags in ["--max-size 4", "--max-size 4 --size 1", "--max-size 0"] {
        let ran = Sandbox::with(&[("p", text)]).run(&format!("check --protocol p --timeout 2 {flags}"));
        assert!(!ran.exits(3).stdout.contains("holds at every size"));
    }
    assert_eq!(verdict(text), "VIOLATED at size 1");
}

#[test]
fn an_unknown_verdict_says_why_a_bounded_violation_does_not_count() {
    let ran = refuted("shared on: bool = false rule set when forall k: nat. k < 100 { on := true } property p: G !on");
    assert!(ran.first_line().contains("is not shown to move from step 0 to 1"), "{ran:?}");
}

#[test]
fn violations_are_found_with_the_meaning_of_the_language() {
    for text in [
        "shared x: int = 1 rule down { x := x - 2 } property p: G x mod 2 = 1",
        "shared x: int = -1 property p: G x / 2 = -1",
        "shared m: nat? = none property p: G !(m < 0)",
        "shared a, b: nat = 0 rule put(k: nat) when k <= 100 { a := a + k; b := b + k }
         rule cap when a > 300 { a := 300 } property p: G a = b",
        "shared low: nat = 0 shared high: nat = 8 rule narrow(m: nat) when low < m & m < high { high := m }
         property p: G (exists m: nat. low < m & m < high)",
        "shared q: seq of bool = [] rule push { q := append(q, true) } property p: G len(q) < 8",
        "shared q: seq of bool = [] rule draw { q := any } property p: G q != [true, false, true]",
        "shared q: seq of seq of nat = [[]] rule r { q[0] := append(q[0], 2) } property p: G q != [[2, 2]]",
        "shared q: seq of nat = [1, 2, 3] property p: G q[1..2] != [2, 3]",
        "shared t: int -> bool = false rule set(k: int) when k < 0 { t[k] := true } property p: G !t[-2]",
        "shared n: nat = 0 rule up when n < 2 { n := n + 1 } rule idle { } property p: forall k: nat. F n >= k",
    ] {
        assert_eq!(verdict(text), "VIOLATED at size 1", "{text}");
    }
}

#[test]
fn a_nat_below_zero_and_the_end_of_an_empty_sequence_are_errors() {
    for statement in
        ["n := n - 1", "q := tail(q)", "n := head(q)", "q[0] := 1", "q := append(q, n - 1)", "q := q[0..0]"]
    {
        let text =
            format!("shared n: nat = 0 shared q: seq of nat = [] shared on: bool = false rule r {{ {statement} }}");
        let ran = refuted(&format!("{text} property p: G !on")).exits(1);
        assert!(ran.first_line().contains("run-time error"), "{ran:?}");
    }
}

#[test]
fn a_size_at_which_numbers_were_cut_off_is_undecided() {
    let text = "
        var n: nat = 0
        shared begun: nat = 0
        rule up(i) { n[i] := n[i] + 1; if n[i] = 0 { begun := begun + 1 } }
        property p: G begun < 3";
    assert_eq!(verdict(text), "VIOLATED with 3 processes");
}

#[test]
fn a_size_at_which_no_state_breaks_the_property_is_decided() {
    let system = "var n: nat = 0 rule up(i) { n[i] := n[i] + 1 }";
    assert_eq!(verdict(&format!("{system} property p: G count(j. n[j] > 0) < 3")), "VIOLATED at size 3");
    // One process violates this too, but only with a number that is out of reach.
    let far = format!("{system} property p: G (count(j. n[j] > 0) < 2 & forall j. n[j] < 5000000)");
    assert_eq!(verdict(&far), "VIOLATED with 2 processes");
}

#[test]
fn a_least_size_is_claimed_for_two_values_of_another_sort() {
    let text = "
        type Value
        var is_inside: bool = false
        shared n: nat = 0
        rule enter(i) { is_inside[i] := true }
        rule tick { n := n + 1 }
        property p: G (count(j. is_inside[j]) < 2 & (n < 5000000 | forall u: Value, v: Value. u = v))";
    assert!(verdict(text).starts_with("VIOLATED with 2 processes"));
}

#[test]
fn a_twin_decides_a_size_at_which_it_cuts_nothing_off() {
    let counted = "shared n: nat = 0 var on: bool = false rule set(i) when !on[i] { on[i] := true; n := n + 1 }";
    assert_eq!(verdict(&format!("{counted} property p: G n < 3")), "VIOLATED at size 3");
    let at_two =
        |text: String| Sandbox::with(&[("p", &text)]).run("check --protocol p --engine sat --size 2 --max-size 8");
    for property in ["G n < 3", "F n = 2", "forall a. exists b. G n_a = n_b"] {
        assert_eq!(at_two(format!("{counted} property p: {property}")).first_line(), "HOLDS at size 2");
    }
    // A start, a step, a choice, a parameter and a product each leave the bound.
    for more in [
        "shared m: nat rule add when m > 100 { n := 3 }",
        "rule jump when n = 2 { n := 100 }",
        "rule jump when n = 2 { n := {0, 100} }",
        "shared m: nat = 0 rule draw { m := any } rule add when m > 100 { n := 3 }",
        "rule add(k: nat) when k > 100 { n := 3 }",
        "rule add when n * 4611686018427387904 > 4611686018427387904 { n := 3 }",
    ] {
        let ran = at_two(format!("{counted} {more} property p: G n < 3"));
        assert!(matches!(ran.code, 1 | 3), "{more}: {ran:?}");
    }
}

#[test]
fn new_words_give_way_to_declarations() {
    let text = "type nat = 0..1 type seq = bool shared head, tail: nat = 0 shared int: seq = false
                define len(v: nat) = v + 1 rule r { head := 1 - tail } property p: G (len(head) <= 2 & !int)";
    assert_eq!(verdict(text), "HOLDS for every size");
}

#[test]
fn a_wide_range_that_nobody_reads_costs_nothing() {
    let text = "shared wide: 0..1000000 var on: bool = false rule set(i) when forall j. !on[j] { on[i] := true }
                property p: mutual_exclusion(on[i])";
    let ran = Sandbox::with(&[("p", text)]).run("check --protocol p --timeout 5").exits(0);
    assert_eq!(ran.first_line(), "HOLDS for every size");
}

const LOG: &str = "type Value type Entry = record { term: nat, value: Value }
    shared clock: nat = 0 shared seen: nat -> bool = false var log: seq of Entry = []
    rule add(i, v: Value) { log[i] := append(log[i], {term: clock, value: v}); seen[clock] := true; clock := clock + 1 }
    property short: always(len(log[i]) < 3)
    property alike: forall a, b. G (forall i. log_a[i] = log_b[i])";

#[test]
fn a_witness_shows_sequences_and_tables_and_is_certified() {
    let sandbox = Sandbox::with(&[("p", LOG)]);
    let ran = sandbox.run("check --protocol p --property short --out short --html short.html").exits(1);
    for shown in ["[0, 1, 2]", "[Value_0, Value_0, Value_0]", "{0..2: true, 3..: false}"] {
        assert!(ran.stdout.contains(shown) && sandbox.read("short.html").contains(shown), "{shown}: {ran:?}");
    }
    sandbox.run("certify short").exits(0);
    let witness = sandbox.read("short/witness.itf.json");
    for (old, new, code) in
        [("[0, 1, 2]", "[0, 1, 5]", 3), ("3..: false", "3..9: false, 10..: true", 3), ("[0, 1, 2]", "[0, 1", 2)]
    {
        sandbox.write("changed.json", &witness.replace(old, new));
        sandbox.run("replay changed.json --protocol p --property short").exits(code);
    }
}

#[test]
fn paths_refute_a_formula_although_the_numbers_leave_no_loop() {
    let sandbox = Sandbox::with(&[("p", LOG)]);
    let answer = sandbox.run("check --protocol p --property alike --out alike --json").exits(1).json();
    let witness = &answer["properties"][0]["witness"];
    assert!(witness["loop_start"].is_null() && witness["traces"].as_array().unwrap().len() == 2, "{witness}");
    sandbox.run("certify alike").exits(0);
}

#[test]
fn a_lasso_with_numbers_is_certified() {
    let text = "shared q: seq of nat = [] rule push(k: nat) when k > 2 & q = [] { q := [k] } rule pop when q != [] { q := tail(q) }
                property p: F G q = []";
    let sandbox = Sandbox::with(&[("p", text)]);
    sandbox.run("check --protocol p --out out").exits(1);
    sandbox.run("certify out").exits(0);
}

#[test]
fn a_simulation_knows_no_bound() {
    let sandbox = Sandbox::with(&[("p", LOG), ("d", "shared x: nat = 1 rule double { x := 2 * x }")]);
    let ran = sandbox.run("simulate --protocol p --steps 100").exits(0);
    assert!(ran.stdout.contains("{0..99: true, 100..: false}") && !ran.stdout.contains("stuck"), "{ran:?}");
    assert!(sandbox.run("simulate --protocol d --steps 40").exits(0).stdout.contains("1099511627776"));
    assert!(sandbox.run("simulate --protocol d --steps 70").exits(2).stderr.contains("--steps 62"));
}

#[test]
fn only_the_export_to_tla_holds_numbers_without_a_bound() {
    let sandbox = Sandbox::with(&[("p", LOG)]);
    for format in ["smv --size 2", "c --out c", "mata", "dot", "horn", "hoa --size 2", "dimacs --max-states 2"] {
        let ran = sandbox.run(&format!("export --protocol p --property short --to {format}")).exits(2);
        assert!(ran.stderr.contains("without a bound"), "{ran:?}");
    }
    sandbox.run("export --protocol p --to tla --out tla").exits(0);
    assert!(sandbox.read("tla/System.tla").contains("AllNat == Nat"));
    assert!(sandbox.read("tla/System.cfg").contains("AllNat <- SomeNat"));
    if has_python_module("tree_sitter_tlaplus") {
        sandbox.tool("python3", &[&judge("tla.py"), "tla/System.tla"]).exits(0);
    }
}
