//! The searches for advice, on systems whose answers are known by construction.

use crate::support::{Ran, Sandbox, mata};

fn check(protocol: &str, flags: &str) -> Ran {
    Sandbox::with(&[("p", protocol)]).run(&format!("check --protocol p --timeout 40 {flags}"))
}

fn problem(text: &str, flags: &str) -> Ran {
    Sandbox::with(&[("p", text)]).run(&format!("check --problem p --timeout 40 {flags}"))
}

const TOKEN: &str = "line
    var t: bool = first(i)
    rule pass(i) when t[i] & !last(i) { t[i] := false; t[right(i)] := true }
    rule rest(i) when t[i] & last(i) { }";
const FREE: &str = "line\nvar b: bool\nrule any_change { for i { b[i] := any } }";

#[test]
fn every_engine_proves_safety_and_liveness() {
    for engine in ["sat", "fixpoint", "learn"] {
        for formula in ["forall a. G (exists i. t_a[i])", "forall a. F (forall i. t_a[i] -> last(i))"] {
            check(&format!("{TOKEN}\nproperty p: {formula}"), &format!("--engine {engine}")).exits(0);
        }
    }
}

#[test]
fn views_give_a_quantified_formula() {
    let ran = check(
        &format!("{TOKEN}\nproperty p: forall a. G (forall i, j. t_a[i] & t_a[j] -> i = j)"),
        "--engine views --json",
    );
    let formula = ran.exits(0).json()["properties"][0]["proof"]["formula"].to_string();
    assert!(formula.contains("forall i, j. i < j -> !(t[i] & t[j])"), "{formula}");
}

#[test]
fn max_states_bounds_the_sat_search() {
    // The size is a multiple of three, and the token only visits every third process.
    let text = "Initial { init: s; s -> a t; a -> b n; b -> c n; c -> a n; accepting: c; }
        Transition { init: s; loop: s, e; s -> a t/n; a -> b n/n; b -> c n/n; c -> e n/t; accepting: e; }
        Bad { init: s; s -> s n; s -> e t; accepting: e; }";
    let ran = problem(text, "--engine sat --max-states 2 --max-size 6").gives_up();
    assert!(ran.stdout.contains("up to 2 states") && ran.stdout.contains("up to 6"), "{ran:?}");
    problem(text, "--engine sat --max-states 4").exits(0);
}

#[test]
fn an_existential_trace_sees_the_future_of_earlier_traces_and_nothing_of_later_ones() {
    let cases = [
        ("forall a. exists c. forall i. (b_c[i] <-> G F b_a[i])", "HOLDS for every size"),
        ("forall a. exists c. forall d. G (forall i. b_a[i] & b_d[i] -> b_c[i])", "HOLDS for every size"),
        ("exists c. forall a. G (forall i. b_a[i] <-> X b_c[i])", "VIOLATED at size 1"),
        ("exists c. forall i, j. (i != j -> F G (b_c[i] & !b_c[j]))", "VIOLATED at size 2"),
        ("forall a. exists i. forall j. F (b_a[i] | !b_a[j])", "HOLDS for every size"),
    ];
    for (formula, verdict) in cases {
        assert_eq!(check(&format!("{FREE}\nproperty p: {formula}"), "").first_line(), verdict, "{formula}");
    }
}

#[test]
fn a_formula_that_does_not_fit_is_unknown_with_its_cause() {
    let ran = check(
        &format!("{FREE}\nproperty p: forall a. G (exists i, j. G (b_a[i] -> b_a[j]))"),
        "--max-size 3 --engine sat",
    )
    .gives_up();
    assert!(ran.first_line().contains("`G (!b_a[i] | b_a[j])`"), "{ran:?}");
}

/// Letters `a` and `b` appear in pairs, move about, and vanish in pairs. `leak` adds edges.
fn pairs(leak: &str) -> String {
    format!(
        "Initial {{ init: s; s -> s n; accepting: s; }}
        Transition {{ init: s; loop: s, e; s -> p n/a; p -> e n/b; s -> q a/n; q -> e b/n; q -> e n/a;
            s -> r b/n; r -> e n/b; s -> u n/a; u -> e a/n; s -> v n/b; v -> e b/n; {leak} accepting: e; }}
        Bad {{ init: s; s -> s n; s -> e a; e -> e a; e -> e n; accepting: e; }}"
    )
}

#[test]
fn a_conserved_count_is_inferred_only_where_every_step_keeps_it() {
    let proof = problem(&pairs(""), "--engine sat --max-states 1 --json").exits(0).json();
    assert_eq!(proof["properties"][0]["proof"]["conserved"].as_array().unwrap().len(), 1);
    let leak = "s -> w1 n/n; w1 -> w2 n/n; w2 -> w3 n/n; w3 -> e b/n;";
    problem(&pairs(leak), "--max-size 3 --engine sat --max-states 2").gives_up();
    assert_eq!(problem(&pairs(leak), "").first_line(), "VIOLATED at size 5");
}

#[test]
fn two_traces_share_a_count() {
    let sorting = "line
        var b: bool
        rule swap(i) when b[i] & !last(i) & !b[right(i)] { b[i] := false; b[right(i)] := true }
        rule rest when forall i, j. i < j & b[i] -> b[j] { }
        property p: forall a. forall c. (forall i. b_a[i] <-> b_c[i]) -> F G (forall i. b_a[i] <-> b_c[i])";
    assert!(check(sorting, "").exits(0).stdout.contains("never changes"));
}

#[test]
fn one_job_gives_the_same_output_every_time() {
    let protocol = format!("{TOKEN}\nproperty p: forall a. exists i. F G t_a[i]");
    let first = check(&protocol, "--jobs 1 --json").exits(0).stdout;
    (0..3).for_each(|_| assert_eq!(check(&protocol, "--jobs 1 --json").stdout, first));
}

/// On this case, splr counts more learnt clauses than clauses.
#[test]
fn every_built_in_solver_survives_a_long_series_of_inclusion_queries() {
    let steps = "a 00#00 a;a 10#01 b;a 10#00 b;a 01#01 a;a 11#11 b;a 11#01 b;b 00#11 a;b 10#00 b;b 01#11 a;b 11#10 b";
    let sandbox = Sandbox::with(&[
        ("f", "exists t. forall i. G ((G X !q_t[i]) <-> p_t[i])"),
        ("i", &mata("p q", ("a", "a 00 a;a 10 a"))),
        ("s", &mata("p q", ("a b", steps))),
    ]);
    let flags = "--inclusion sat --disable decomposition --disable compaction --disable premises --jobs 1 --size 3";
    for solver in ["batsat", "varisat", "splr"] {
        let line = format!("check --formula f --initial-config i --system-transducer s {flags} --solver {solver}");
        assert_eq!(sandbox.run(&line).exits(1).first_line(), "VIOLATED at size 3");
    }
}
