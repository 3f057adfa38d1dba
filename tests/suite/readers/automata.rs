//! HOA, Mata and the block format.

use super::{check, separates};
use crate::support::{Ran, Sandbox};

const HEAD: &str = "HOA: v1 States: 2 Start: 0 AP: 1 \"on\"";
const BLINKS: &str = "--BODY-- State: 0 [0] 1 State: 1 {0} [!0] 0 --END--";

#[test]
fn hoa_is_read_as_its_specification_says() {
    for text in [
        format!(
            "HOA: v1 Start: 1 name: \"unfinished\" --ABORT--\n{HEAD} Acceptance: 1 Inf(0) {BLINKS} HOA: v1 --ABORT--"
        ),
        format!("/* a /* b */ c */ {HEAD} /* /* */ Start: 1 */ Acceptance: 1 Inf(0) {BLINKS}"),
        format!("{HEAD} name: \"two\nlines \\\" Start: 1\" tool: x--ABORT-- Acceptance: 1 Inf(!0) {BLINKS}"),
        format!("HOA: v1.1 Start: 0 properties: !complete my.own AP: 1 \"on\" Acceptance: 1 (Inf(0)|f)&t {BLINKS}"),
        "HOA: v1 Alias: @x !0 Alias: @x- !@x Start: 0 AP: 1 \"on\" Acceptance: 0 t \
         --BODY-- State: [@x-] 0 1 State: 1 [@x] 0 --END--"
            .to_owned(),
    ] {
        check(&text, "forall A. on[A] & G (on[A] <-> X !on[A])").exits(0).is_quiet();
        check(&text, "forall A. G on[A]").exits(1);
    }
    let implicit = format!("{HEAD} Acceptance: 0 t --BODY-- State: 0 1 0 State: 1 --END--");
    separates(&implicit, "forall A. G on[A]", "exists A. F !on[A]");
}

#[test]
fn what_hoa_forbids_is_refused() {
    for (rest, cause) in [
        (format!("Acceptance: 1 t --ABORT-- {BLINKS}"), "`--ABORT--` discards"),
        (format!("Acceptance: 1 t // Start: 1\n{BLINKS}"), "only comments"),
        (format!("Acceptance: 1 t /* /* */ {BLINKS}"), "never closed"),
        (format!("Acceptance: 1 Inf(0) Acceptance: 1 Fin(0) {BLINKS}"), "two `Acceptance:`"),
        (format!("Acceptance: 1 t AP: 1 \"off\" {BLINKS}"), "two `AP:`"),
        (format!("Acceptance: 1 !Inf(0) {BLINKS}"), "no negation"),
        (format!("Acceptance: 1 Inf(0 0) {BLINKS}"), "expected `)`"),
        (format!("Acceptance: 1 t Start: 1 0 {BLINKS}"), "expected a header"),
        (format!("Acceptance: 1 t Start: 2 {BLINKS}"), "no state 2"),
        (format!("Acceptance: 1 t Alias: @a 0 Alias: @a !0 {BLINKS}"), "defined twice"),
        (format!("Acceptance: 1 t Alphabet: 1 \"x\" {BLINKS}"), "not supported"),
        (format!("Acceptance: 1 t {BLINKS} {HEAD} Acceptance: 1 t {BLINKS}"), "one automaton"),
        ("Acceptance: 0 t --BODY-- State: 0 [0] 2 --END--".to_owned(), "no state 2"),
        ("Acceptance: 0 t --BODY-- State: [0] 0 [!0] 0 --END--".to_owned(), "a label belongs"),
        ("Acceptance: 0 t --BODY-- State: 0 [0] 0 0 0 --END--".to_owned(), "a label belongs"),
        ("Acceptance: 0 t --BODY-- State: 0 [0] 0 State: 0 [t] 0 --END--".to_owned(), "declared twice"),
    ] {
        check(&format!("{HEAD} {rest}"), "forall A. G on[A]").exits(2).says(cause);
    }
    let unlisted = format!("{HEAD} States: 2 Acceptance: 0 t --BODY-- State: 0 [0] 0 [!0] 1 --END--");
    check(&unlisted, "forall A. G on[A]").exits(0).says("is repeated").says("state 1 has no `State:` line");
}

/// Checks a formula on a system that never moves.
fn still(initial: &str, formula: &str, flags: &str) -> Ran {
    let step = "@NFA-explicit\n%Initial q\n%Final q\nq 0#0 q\nq 1#1 q\n";
    let initial = format!("@NFA-explicit\n%Propositions t\n{initial}");
    let sandbox = Sandbox::with(&[("initial", &initial), ("step", step), ("formula", formula)]);
    sandbox.run(&format!("check --initial-config initial --system-transducer step --formula formula {flags}"))
}

/// A chain of three edges, so that the sizes of the system tell which states are initial and final.
fn chain(initial: &str, accepting: &str) -> String {
    format!("%Initial {initial}\n%Final {accepting}\nq0 1 q1\nq1 1 q2\nq2 1 q3\n")
}

#[test]
fn mata_takes_formulas_over_states() {
    for (initial, accepting, sizes) in [
        ("q0", "q1|q3", [true, false, true]),
        ("q0", "(q2 | q3) | \\false", [false, true, true]),
        ("q0", "\\true", [true, true, true]),
        ("q0", "\\false", [false, false, false]),
        ("q0", "!q1 & !q3", [false, true, false]),
        ("q0", "!q2", [true, false, true]),
        ("q0|q2", "q3", [true, false, true]),
        ("\\true", "q2", [true, true, false]),
        ("(!q0)&!q2", "q3", [false, true, false]),
    ] {
        let exists = |size| still(&chain(initial, accepting), "forall t1. false", &format!("--size {size}")).code == 1;
        assert_eq!([1, 2, 3].map(exists), sizes, "{initial} to {accepting}");
    }
    for accepting in ["q1 & q2", "!q1 | q2", "q1 !q2", "!(q1 | q2)", "!!q1", "q1 |", "(q1", "q1)", "\\maybe", "!\\true"]
    {
        still(&chain("q0", accepting), "forall t1. false", "").exits(2).says("initial:4:");
    }
    still("%Initial q0\n%Final q1 q2\nq0 1 q1|q2\n", "forall t1. false", "").exits(2).says("leads to one state");
    still("%Initial a|b\n%Final (c,d)\na|b 1 (c,d)\n", "forall t1. false", "").exits(1).is_quiet();
}

#[test]
fn likely_slips_in_a_mata_file_get_a_warning() {
    still(&chain("q0", "q33"), "forall t1. false", "").exits(3).says("no edge has the state `q33`; did you mean `q3`?");
    still(&format!("%Tracks t\n{}", chain("q0", "q3")), "forall t1. false", "").exits(1).says("has no effect");
}

#[test]
fn a_formula_that_parahyper_groups_otherwise_gets_both_readings() {
    let ran =
        |body: &str| still(&chain("q0", "q1"), &format!("forall t1. forall i. {body}").replace('@', "t_t1[i]"), "");
    for (body, ours, theirs, code) in [
        ("G @ -> @", "(G @) -> @", "G (@ -> @)", 0),
        ("G (!@ & @ -> @)", "(!@ & @) -> @", "!@ & (@ -> @)", 3),
        ("@ -> @ -> @", "@ -> (@ -> @)", "(@ -> @) -> @", 0),
        ("@ & exists j. j = succ(i) | @", "@ & (exists j. (j = succ(i) | @))", "(@ & (exists j. j = succ(i))) | @", 0),
    ] {
        let readings = format!("reads this as `{ours}`, but ParaHyper reads `{theirs}`").replace('@', "t_t1[i]");
        ran(body).exits(code).says(&readings);
    }
    for body in ["(G @) -> @", "G F (@ | !@ & @ | @)", "@ & @ & G @", "!@ -> exists X. i in X", "@ | forall j. (@ & @)"]
    {
        ran(body).exits(0).is_quiet();
    }
}

#[test]
fn the_mata_export_keeps_to_what_parahyper_reads() {
    let protocol = "line\nvar t: bool = first(i)\nrule wait { }\n\
        rule pass(i) when t[i] & !last(i) { t[i] := false; t[right(i)] := true }\n\
        property p: forall a. G (forall i, j. t_a[i] & i < j -> (!t_a[j] U true) & (i = j R !first(j)))";
    let sandbox = Sandbox::with(&[("p", protocol)]);
    sandbox.run("export --to mata --protocol p --property p --out out").exits(0);
    let step = sandbox.read("out/step.mata");
    let lines: Vec<Vec<&str>> = step.lines().map(|line| line.split(' ').collect()).collect();
    assert_eq!(
        lines[..4].iter().map(|line| line[0]).collect::<Vec<_>>(),
        ["@NFA-explicit", "%States-enum", "%Initial", "%Final"]
    );
    assert!(
        lines[4..].iter().all(|edge| edge.len() == 3 && lines[1].contains(&edge[0]) && lines[1].contains(&edge[2]))
    );
    assert!(sandbox.read("out/initial.mata").contains("\n%States-enum q0"));
    let token = r"(forall|exists) (t1|[a-zA-Z])\.|t_t1\[[a-z]\]|[a-z] = succ\([a-z]\)|[a-z] in [A-Z]|I subseteq I|<?->|[GFXW&|!() ]";
    let formula = sandbox.read("out/formula.hltl");
    assert!(regex::Regex::new(&format!("^({token})*\n$")).unwrap().is_match(&formula), "{formula}");
    let line =
        "check --initial-config out/initial.mata --system-transducer out/step.mata --formula out/formula.hltl --size 3";
    sandbox.run(line).exits(0).is_quiet();
    sandbox.write("out/step.mata", &step.replacen('\n', "\n%Version 1\n%Propositions t\n", 1));
    sandbox.run(line).exits(0).is_quiet();
}

#[test]
fn an_option_of_a_problem_cannot_hide_the_one_that_matters() {
    let run = |bad: &str, options: &str| {
        let text = format!(
            "Initial {{ init: a; a -> a n; accepting: a; }} Transition {{ init: a; loop: a; accepting: a; }}
            Bad {{ init: a; a -> b t; accepting: {bad}; }} {options}"
        );
        Sandbox::with(&[("problem", &text)]).run("check --problem problem")
    };
    run("b", "logLevel: 1; closedUnderTransitions;").exits(0).is_quiet();
    run("b", "logLevel: 1 closedUnderTransitions;").exits(2).says("expected `;`");
    run("b", "closedUnderTransitions: false;").exits(2);
    run("b", "fairness;").exits(0).says("unknown option `fairness`");
    run("c", "").exits(0).says("no edge has the state `c`");
}
