//! Where an input has two readings and none is chosen, a verdict needs both to agree.

use crate::fixtures::{LINE, sandbox};
use crate::support::{Ran, Sandbox, mata};

/// Any process may enter and none leaves, so every run gets stuck.
const ENTER: (&str, &str) = ("b", "a 0#0 a;a 1#1 a;a 0#1 b;b 0#0 b;b 1#1 b");
/// The same, but the start may also repeat.
const LINGER: (&str, &str) = ("b c", "a 0#0 d;a 1#1 d;a 0#1 b;d 0#0 d;d 1#1 d;d 0#1 b;b 0#0 b;b 1#1 b;a 0#0 c;c 0#0 c");
const AUTOMATA: &str = "check --initial-config i --system-transducer s --formula f";

fn automata(steps: (&str, &str), formula: &str) -> Sandbox {
    Sandbox::with(&[("i", &mata("c", ("a", "a 0 a"))), ("s", &mata("c", steps)), ("f", formula)])
}

#[track_caller]
fn is_ambiguous(ran: Ran, first: &str, second: &str) {
    let ran = ran.exits(3);
    let shown = format!("UNKNOWN: the input has two readings: {first}, but {second};");
    assert!(ran.first_line().starts_with(&shown), "{ran:?}");
}

#[test]
fn a_stuck_run_of_a_model_counts_however_long_it_is() {
    let model = "MODULE main VAR x : 0..20000; bad : boolean; INIT x = 0 & !bad
        TRANS (x = 0 & next(x) = 0 & !next(bad)) | (next(x) = x + 1 & next(bad))
        LTLSPEC G !bad LTLSPEC F bad";
    let sandbox = Sandbox::with(&[("m", model)]);
    let check = |flags: &str| sandbox.run(&format!("check --quiet --model m --property {flags}"));
    is_ambiguous(check("1"), "HOLDS with --deadlock drop", "VIOLATED with --deadlock stutter");
    check("1 --deadlock drop").exits(0);
    check("2").exits(1);
}

#[test]
fn each_suggestion_chooses_a_reading() {
    let sandbox = automata(LINGER, "mutual_exclusion(c)");
    let (drop, stutter) = ("HOLDS for every size with --deadlock drop", "VIOLATED at size 2 with --deadlock stutter");
    is_ambiguous(sandbox.run(&format!("{AUTOMATA} --out out")), drop, stutter);
    sandbox.run("certify out").exits(2);
    let answer = &sandbox.run(&format!("{AUTOMATA} --json")).json()["properties"][0];
    assert_eq!(answer["doubt"]["cause"], "ambiguous");
    let follow = |suggestion: &serde_json::Value| {
        let words = suggestion["command"].as_array().unwrap()[1..].iter().map(|word| word.as_str().unwrap());
        sandbox.run(&shlex::try_join(words).unwrap()).code
    };
    assert_eq!(answer["suggestions"].as_array().unwrap().iter().map(follow).collect::<Vec<_>>(), [0, 1]);
    sandbox.run(&format!("{AUTOMATA} --size 1")).exits(0);
    sandbox.run(&format!("{AUTOMATA} --size 2")).exits(3);
    automata(ENTER, "mutual_exclusion(c)").run(AUTOMATA).exits(3);
}

#[test]
fn a_deadlock_that_only_a_large_size_has_is_found() {
    let count: String = (1..12).map(|at| format!(";q{at} 0#1 q{}", at + 1)).collect();
    let sandbox = automata(("z q12", &format!("a 0#0 z;z 0#0 z;a 0#1 q1{count}")), "always(!c[i])");
    let stutter = "VIOLATED at size 12 with --deadlock stutter";
    is_ambiguous(sandbox.run(AUTOMATA), "HOLDS for every size with --deadlock drop", stutter);
}

#[test]
fn readings_that_agree_give_a_verdict_that_certify_confirms() {
    let sandbox = automata(LINGER, "stability(c)");
    assert_eq!(sandbox.run(&format!("{AUTOMATA} --out out")).exits(0).first_line(), "HOLDS for every size");
    sandbox.run("certify out").exits(0);

    // A proof that drops stuck runs does not stand for both readings.
    sandbox.write("f", "mutual_exclusion(c)");
    sandbox.run(&format!("{AUTOMATA} --deadlock drop --out dropped")).exits(0);
    sandbox.run("certify dropped").exits(0);
    let manifest =
        sandbox.read("dropped/certificate.json").replace("\"stutter\"", "\"both_readings\": true, \"stutter\"");
    sandbox.write("dropped/certificate.json", &manifest);
    assert!(sandbox.run("certify dropped").exits(3).stdout.contains("two readings"));
    sandbox.run(&format!("{AUTOMATA} --invariant dropped/invariant.mata --relation dropped/relation.mata")).exits(3);
}

#[test]
fn certify_looks_at_both_groupings() {
    let sandbox = automata(("a", "a -#1 a"), "forall t. forall i. (G c_t[i]) -> false");
    sandbox.run(&format!("{AUTOMATA} --out out")).exits(0);
    sandbox.write("out/formula.txt", "forall t. forall i. G c_t[i] -> false");
    assert!(sandbox.run("certify out").exits(3).stdout.contains("two readings"));
}

#[test]
fn a_violation_is_the_smallest_only_if_it_is_so_in_both_readings() {
    let sandbox = automata(LINGER, "forall t. G (forall i. !c_t[i] & first(i))");
    assert_eq!(sandbox.run(&format!("{AUTOMATA} --out out")).exits(1).first_line(), "VIOLATED with 2 processes");
    sandbox.run("certify out").exits(0);
}

#[test]
fn a_witness_with_an_alternation_is_replayed_in_both_readings() {
    let model = "MODULE main VAR x : 0..1; INIT x = 0 TRANS x = 0";
    let sandbox = Sandbox::with(&[("m", model), ("f", "forall A. exists B. F x[A] != x[B]")]);
    sandbox.run("check --model m --formula f --deadlock drop --out out").exits(1);
    let replay = "replay out/result.json --model m --formula f";
    is_ambiguous(sandbox.run(replay), "VIOLATED with --deadlock drop", "HOLDS with --deadlock stutter");
    sandbox.run(&format!("{replay} --deadlock drop")).exits(1);
}

#[test]
fn parahypers_grouping_is_a_reading() {
    let check = |body: &str| {
        let (start, step) = (mata("a b", ("a", "a 00 a")), mata("a b", ("a", "a --#10 a")));
        Sandbox::with(&[("i", &start), ("s", &step), ("f", &format!("forall t1. forall i. {body}"))]).run(AUTOMATA)
    };
    let (ours, theirs) = ("(G a_t1[i]) -> b_t1[i]", "G (a_t1[i] -> b_t1[i])");
    let verdicts = [format!("HOLDS for every size as `{ours}`"), format!("VIOLATED at size 1 as `{theirs}`")];
    is_ambiguous(check("G a_t1[i] -> b_t1[i]"), &verdicts[0], &verdicts[1]);
    check(ours).exits(0);
    check(theirs).exits(1);
    check("true & (G a_t1[i] -> b_t1[i])").exits(3);
    check(&format!("G a_t1[i] -> b_t1[i]{}", " | b_t1[i]".repeat(600))).exits(3);
    // ParaHyper's grouping would leave the second `j` unbound.
    assert_eq!(check("true & exists j. a_t1[j] | !b_t1[j]").exits(0).stderr, "");
}

#[test]
fn a_capital_quantifier_has_two_readings() {
    let model = "MODULE main FROZENVAR a : boolean; b : boolean; c : boolean; INIT !a & !b & !c";
    let check = |formula: &str| Sandbox::with(&[("m", model), ("f", formula)]).run("check --model m --formula f");
    let (loose, tight) = ("HOLDS as `(a[A] & b[A]) = c[A]`", "VIOLATED as `a[A] & (b[A] = c[A])`");
    is_ambiguous(check("Forall A . G (a[A] & b[A] = c[A])"), loose, tight);
    check("Forall A . G ((a[A] & b[A]) = c[A])").exits(0);
    check("forall A . G (a[A] & b[A] = c[A])").exits(1);
    check("Forall A . G (a[A] | b[A] = c[A])").exits(0);
}

#[test]
fn an_input_with_one_reading_is_decided_once() {
    let runs = |line: &str, step: &str| {
        let report = sandbox().run(&format!("check {line} --jobs 1 --stats --json")).json();
        let steps = report["properties"][0]["statistics"]["steps"].as_array().unwrap();
        steps.iter().find(|measure| measure["step"] == step).unwrap()["runs"].clone()
    };
    for line in [&format!("{LINE} --formula unique.hltl"), "--model leak.smv --formula deniable.hltl"] {
        assert_eq!(runs(line, "systems"), runs(&format!("{line} --deadlock drop"), "systems"), "{line}");
    }
}
